package rewrite

// Pointer shifts. A device may hold only a window of a buffer; the kernel's
// first statements move each pointer back to where the whole buffer would start.
//
// The parameter itself is assigned, which works for every form of declarator
// and keeps its qualifiers, restrict above all.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/internal/token"
	"github.com/hpart/hpart/compiler/internal/types"
)

// buffers returns the parameters of a kernel that get a shift.
func buffers(f *types.Func) []*types.Var {
	var list []*types.Var
	for _, v := range f.Params {
		if t := v.Type; f.Kernel && t.Kind == types.Pointer && (t.Elem.Space == types.Global || t.Elem.Space == types.Constant) {
			list = append(list, v)
		}
	}
	return list
}

func shiftName(v *types.Var) string { return fmt.Sprintf("@shift%d", v.Index) }

func (r *rewriter) shiftPointers(f *types.Func) {
	var statements strings.Builder
	for _, v := range buffers(f) {
		param := f.Def.Params[v.Index]
		if param.NameTok < 0 {
			continue
		}
		target := asciiName(v.Name)
		passed := target
		if v.Type.Const && !r.removeConst(param) {
			// The const is in a typedef: declare the user's name anew.
			target = r.spell(param.Start, param.End)
			passed = r.hidden(fmt.Sprintf("@window%d", v.Index))
			r.replace(param.NameTok, passed)
		}
		fmt.Fprintf(&statements, " %s = (__%s void *)((__%[2]s char *)%s + %s);", target, v.Type.Elem.Space, passed, r.hidden(shiftName(v)))
	}
	if statements.Len() > 0 {
		r.edit(r.firstStatement(f.Def)).statements = statements.String()[1:]
	}
}

// removeConst drops the const of "*const p" or "p[const]", and reports whether
// there was one. The checker has already seen that p is never assigned.
func (r *rewriter) removeConst(param types.ParamDecl) bool {
	var found []int
	collect := func(from, step int, stop ...string) (stopped bool) {
		for i := from; i >= param.Start && i < param.End; i += step {
			if text := r.tokens[i].Text; slices.Contains(stop, text) {
				return text == stop[0]
			} else if text == "const" || text == "__const" || text == "__const__" {
				found = append(found, i)
			}
		}
		return false
	}
	next := param.NameTok + 1
	for parens := 1; r.is(next, ")") && r.is(param.NameTok-parens, "("); parens++ {
		next++
	}
	if r.is(next, "[") {
		collect(next, 1, "]", "(")
	} else if !collect(param.NameTok-1, -1, "*", ")") {
		return false
	}
	for _, tok := range found {
		r.replace(tok, "")
	}
	return len(found) > 0
}

// firstStatement returns the token before which a statement may go: after the
// pragmas and label declarations that must open a block, and before a loop's
// own pragmas, which must touch their loop.
func (r *rewriter) firstStatement(def *types.FuncDecl) int {
	for i := def.Lbrace + 1; ; i++ {
		switch t := r.tokens[i]; {
		case r.is(i, "__label__"):
			for !r.is(i, ";") {
				i++
			}
		case t.Kind != token.Pragma, !opensBlock(t):
			return i
		}
	}
}

func opensBlock(pragma token.Token) bool {
	return slices.Contains([]string{"OPENCL", "STDC", "float_control", "hpart"}, pragmaName(pragma)) ||
		strings.HasPrefix(pragma.Text, "clang fp")
}
