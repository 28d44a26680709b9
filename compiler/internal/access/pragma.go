package access

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/diag"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/arith"
	"github.com/hpart/hpart/internal/sym"
)

// A pragma states the elements of a buffer that each work-item may read or write:
//
//	#pragma hpart reads table[i - radius : i + radius + 1]
//
// It takes the place of what the analysis found. The bounds are in a subset of C
// that Go shares, so Go's parser reads them.

// A statement is the bytes, from start up to end, that one pragma gives a work-item.
type statement struct {
	kind       artifact.AccessKind
	start, end *sym.Expr
}

func (a *analysis) applyPragmas(f *types.Func) {
	analysed := len(a.records)
	for _, pragma := range f.Pragmas {
		if err := a.applyPragma(f, pragma, a.records[:analysed]); err != nil {
			d := a.log.At(diag.Error, a.tokens[pragma.Tok].Pos, "#pragma hpart: %v", err)
			d.Remedy = "write #pragma hpart reads NAME[FIRST : END] or #pragma hpart writes NAME[FIRST : END]"
			a.log.Add(d)
		}
	}
}

func (a *analysis) applyPragma(f *types.Func, pragma types.Pragma, analysed []record) error {
	verb, text, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(pragma.Text, "hpart")), " ")
	kind, ok := map[string]artifact.AccessKind{"reads": artifact.Read, "writes": artifact.Write}[verb]
	if !ok {
		return fmt.Errorf("%q is neither reads nor writes", verb)
	}
	parsed, err := parser.ParseExpr(escapeNames(text))
	slice, ok := parsed.(*ast.SliceExpr)
	if err != nil || !ok || slice.Low == nil || slice.High == nil || slice.Slice3 {
		return fmt.Errorf("cannot read the region %q", text)
	}
	r := pragmaReader{analysis: a, kernel: f}
	buffer, first, end := r.buffer(slice.X), r.integer(slice.Low), r.integer(slice.High)
	if r.err != nil {
		return r.err
	}

	element := buffer.variable.Type.Elem
	grain := max(element.Size(), 1)
	for i := range analysed {
		if old := &a.records[i]; old.object == buffer && old.Kind == kind {
			old.Covered = true
			if kind == artifact.Write {
				grain = arith.GCD(grain, old.grain)
			}
		}
	}
	// Writes are stated in the units that the code stores, which is how results are merged.
	unit := withSpace(&types.Type{Kind: types.Array, Elem: types.Basic(types.UChar), Len: grain}, element)
	units := a.Op(sym.Mul, a.Op(sym.Sub, end, first), a.Const(element.Size()/grain))
	start := a.advance(a.addressOf(buffer), a.Op(sym.Mul, first, a.Const(element.Size())))
	a.noteRun(place{pointer: start, typ: unit, tok: pragma.Tok, partial: true}, artifact.Access{Kind: kind}, units, a.Const(1))
	buffer.stated = append(buffer.stated, statement{kind, start.targets[0].offset, a.Op(sym.Mul, end, a.Const(element.Size()))})
	return nil
}

// escapeNames puts an underscore before each name, so that none is a keyword of Go.
func escapeNames(text string) string {
	var escaped strings.Builder
	inWord := false
	for _, c := range text {
		letter := c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if letter && !inWord {
			escaped.WriteByte('_')
		}
		inWord = letter || '0' <= c && c <= '9'
		escaped.WriteRune(c)
	}
	return escaped.String()
}

// A pragmaReader turns bounds into expressions. It keeps its first error.
type pragmaReader struct {
	*analysis
	kernel *types.Func
	err    error
}

func (r *pragmaReader) fail(err error) *sym.Expr {
	if r.err == nil {
		r.err = err
	}
	return r.Const(0)
}

func nameOf(e ast.Expr) string {
	if name, ok := e.(*ast.Ident); ok {
		return name.Name[1:]
	}
	return ""
}

func (r *pragmaReader) parameter(e ast.Expr) *types.Var {
	if i := slices.IndexFunc(r.kernel.Params, func(p *types.Var) bool { return p.Name == nameOf(e) }); i >= 0 {
		return r.kernel.Params[i]
	}
	return nil
}

func (r *pragmaReader) buffer(e ast.Expr) *object {
	if p := r.parameter(e); p != nil && p.Type.Kind == types.Pointer && isBuffer(r.params[p.Index]) {
		return r.params[p.Index]
	}
	r.fail(fmt.Errorf("%s has no buffer argument named %q", r.kernel.Name, nameOf(e)))
	return nil
}

var pragmaOps = map[token.Token]sym.Op{
	token.ADD: sym.Add, token.SUB: sym.Sub, token.MUL: sym.Mul, token.QUO: sym.Div, token.REM: sym.Mod,
}

func (r *pragmaReader) integer(e ast.Expr) *sym.Expr {
	switch e := e.(type) {
	case *ast.BasicLit:
		if v, err := strconv.ParseInt(e.Value, 0, 64); err == nil {
			return r.Const(v)
		}
	case *ast.ParenExpr:
		return r.integer(e.X)
	case *ast.UnaryExpr:
		if e.Op == token.SUB {
			return r.Op(sym.Sub, r.Const(0), r.integer(e.X))
		}
	case *ast.BinaryExpr:
		if op, ok := pragmaOps[e.Op]; ok {
			return r.Op(op, r.integer(e.X), r.integer(e.Y))
		}
	case *ast.Ident, *ast.SelectorExpr:
		return r.variable(e)
	case *ast.IndexExpr:
		if o := r.buffer(e.X); o != nil && o.variable.Type.Elem.IsInteger() {
			t := o.variable.Type.Elem
			r.serial++
			at := r.Op(sym.Mul, r.integer(e.Index), r.Const(t.Size()))
			return r.New(sym.Node{Op: sym.Load, Type: intType(t), Index: int32(o.param), X: at, Serial: r.serial})
		}
	case *ast.CallExpr:
		return r.function(e)
	}
	return r.fail(errors.New("a bound may use integers, + - * / %, min, max, work-item functions and elements of integer buffers"))
}

func (r *pragmaReader) function(e *ast.CallExpr) *sym.Expr {
	name := nameOf(e.Fun)
	var x *sym.Expr
	switch {
	case len(e.Args) == 0:
		x = r.workItemFunction(name, nil)
	case len(e.Args) == 1:
		x = r.workItemFunction(name, r.integer(e.Args[0]))
	case len(e.Args) == 2 && name == "min":
		x = r.Op(sym.Min, r.integer(e.Args[0]), r.integer(e.Args[1]))
	case len(e.Args) == 2 && name == "max":
		x = r.Op(sym.Max, r.integer(e.Args[0]), r.integer(e.Args[1]))
	}
	if x == nil {
		return r.fail(fmt.Errorf("a bound cannot call %s with %d arguments", name, len(e.Args)))
	}
	return x
}

// variable returns an integer argument, a member of one, or a constant of the kernel.
func (r *pragmaReader) variable(e ast.Expr) *sym.Expr {
	var members []string
	for s, ok := e.(*ast.SelectorExpr); ok; s, ok = e.(*ast.SelectorExpr) {
		members, e = append(members, nameOf(s.Sel)), s.X
	}
	p := r.parameter(e)
	named := func(v *types.Var) bool { return v.Name == nameOf(e) }
	if first := slices.IndexFunc(r.kernel.Locals, named); first >= 0 && (p != nil || slices.ContainsFunc(r.kernel.Locals[first+1:], named)) {
		return r.fail(fmt.Errorf("%s has several variables named %s; rename the one meant here", r.kernel.Name, nameOf(e)))
	}
	if p != nil && (p.Assigned || p.AddrTaken) {
		return r.fail(fmt.Errorf("the kernel may change %s; use a variable that is set just once", p.Name))
	}
	if p == nil {
		if x := r.named[nameOf(e)]; x != nil && len(members) == 0 {
			return x
		}
		return r.fail(fmt.Errorf("%q is neither an argument nor an integer that is set just once, outside any loop", nameOf(e)))
	}
	t, offset := p.Type, int64(0)
	for _, name := range slices.Backward(members) {
		i := -1
		if t.IsRecord() {
			i = slices.IndexFunc(t.Record.Fields, func(f *types.Field) bool { return f.Name == name })
		}
		if i < 0 {
			return r.fail(fmt.Errorf("%s has no member %s", t, name))
		}
		t, offset = t.Record.Fields[i].Type, offset+t.Record.Fields[i].Offset
	}
	if !t.IsInteger() {
		return r.fail(fmt.Errorf("%s is not an integer", p.Name))
	}
	return r.New(sym.Node{Op: sym.Arg, Type: intType(t), Index: int32(p.Index), Value: offset})
}
