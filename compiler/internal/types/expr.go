package types

import (
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/internal/syntax"
)

// expr checks e. The result may be an lvalue.
func (c *checker) expr(e syntax.Expr) Expr {
	c.descend(e.Range())
	var x Expr
	switch e := e.(type) {
	case *syntax.Name:
		x = c.name(e.Span)
	case *syntax.Literal:
		x = c.literal(e.Span)
	case *syntax.Operands:
		x = c.commaList(e)
	case *syntax.Prefix:
		x = c.prefix(e)
	case *syntax.Postfix:
		x = c.incDec(e.Span, e.End-1, e.Op, e.X)
	case *syntax.Binary:
		x = c.binary(e)
	case *syntax.Conditional:
		x = c.conditional(e)
	case *syntax.Index:
		x = c.index(e)
	case *syntax.Selector:
		x = c.selector(e)
	case *syntax.Call:
		x = c.call(e)
	case *syntax.Cast:
		x = c.cast(e)
	case *syntax.TypeOp:
		x = c.typeOp(e)
	case *syntax.Offsetof:
		x = c.offsetof(e)
	case *syntax.TypesCompatible:
		x = truth(e.Span, Identical(c.typeName(e.A), c.typeName(e.B)))
	case *syntax.Selection:
		x = c.selection(e)
	case *syntax.StmtExpr:
		x = c.statementExpr(e)
	case *syntax.BlockLit:
		x = c.blockLiteral(e)
	default:
		x = c.badf(e.Range().Start, "expected an expression, found '{'")
	}
	c.depth--
	return x
}

// value checks e and reads it.
func (c *checker) value(e syntax.Expr) Expr { return c.load(c.expr(e)) }

// load turns an lvalue into its value, and an array into its address.
func (c *checker) load(x Expr) Expr {
	if !IsLvalue(x) {
		return x
	}
	t, at := x.Type(), x.Range()
	switch {
	case t.Kind == Array:
		if v := RootVar(x); v != nil {
			v.AddrTaken = true
		}
		return &AddrOf{expr{at, c.pointerTo(t.Elem)}, x, true}
	case t.Kind == Void:
		return &Convert{expr{at, Basic(Void)}, &AddrOf{expr{at, c.pointerTo(t)}, x, false}, ToVoid}
	case !t.complete():
		return c.badf(at.Start, "cannot read the incomplete type '%s'", t)
	case t.Atomic:
		return c.badf(at.Start, "read an '%s' with atomic_load", t.unqualified())
	case t.Scalar().Kind == Half:
		c.use(UsesHalf)
	}
	if ref, ok := x.(*VarRef); ok && ref.Var.value != nil && ref.Var.value.exact && t.IsInteger() {
		return &IntConst{expr{at, t.unqualified()}, ref.Var.value.i}
	}
	return &Load{expr{at, t.unqualified()}, x}
}

// RootVar returns the variable that the lvalue x is or is part of, if any.
func RootVar(x Expr) *Var {
	for {
		switch e := x.(type) {
		case *VarRef:
			return e.Var
		case *CompoundLit:
			return e.Var
		case *Member:
			x = e.X
		case *Swizzle:
			x = e.X
		case *Lane:
			x = e.X
		default:
			return nil
		}
	}
}

func (c *checker) name(at Span) Expr {
	name := c.text(at.Start)
	switch meaning := c.lookup(name).(type) {
	case *Var:
		if meaning.Storage == Static {
			c.use(meaning.Type.features())
		}
		return &VarRef{expr{at, meaning.Type}, meaning}
	case *IntConst:
		return &IntConst{expr{at, meaning.typ}, meaning.Value}
	case *Type:
		return c.badf(at.Start, "expected an expression, found the type '%s'", name)
	case nil:
		if x := c.predeclaredValue(name, at); x != nil {
			c.usePredeclaredValue(name, x)
			return x
		}
		if c.predeclaredType(name) != nil {
			return c.badf(at.Start, "expected an expression, found the type '%s'", name)
		}
		if c.builtin(name) == nil {
			return c.undeclared(at.Start, "name")
		}
	}
	return c.badf(at.Start, "the function '%s' can only be called: OpenCL C has no function pointers", name)
}

// undeclared reports the name at tok, unless it has been already.
func (c *checker) undeclared(tok int, what string) Expr {
	if name := c.text(tok); !c.reported[name] {
		c.reported[name] = true
		c.errorf(tok, "undeclared %s '%s'", what, name)
	}
	return bad(Span{Start: tok, End: tok + 1})
}

func (c *checker) commaList(e *syntax.Operands) Expr {
	if x, ok := c.operands[e]; ok {
		return x
	}
	x := c.expr(e.List[0])
	for _, next := range e.List[1:] {
		c.descend(e.Span)
		y := c.value(next)
		x = c.passWide(&Comma{expr{Span{Start: e.List[0].Range().Start, End: next.Range().End}, y.Type()}, c.load(x), y}, y)
	}
	c.depth -= len(e.List) - 1
	return x
}

func (c *checker) deref(at Span, tok int, p Expr) Expr {
	if p.Type().Kind != Pointer {
		return c.badf(tok, "cannot dereference '%s': it is not a pointer", p.Type())
	}
	return &Deref{expr{at, p.Type().Elem}, p}
}

func (c *checker) addressOf(at Span, x Expr) Expr {
	switch x.(type) {
	case *Swizzle, *Lane:
		return c.badf(at.Start, "cannot take the address of a vector's component")
	}
	if k := x.Type().Kind; !IsLvalue(x) || k == Image || k == Sampler || k == BlockPtr {
		return c.badf(at.Start, "cannot take the address of a value of type '%s'", x.Type())
	}
	if x.Type().nesting() >= syntax.MaxNesting {
		c.fatalf(at.Start, "nesting is deeper than the limit of %d levels", syntax.MaxNesting)
	}
	if v := RootVar(x); v != nil {
		v.AddrTaken = true
	}
	return &AddrOf{expr{at, c.pointerTo(x.Type())}, x, false}
}

func (c *checker) index(e *syntax.Index) Expr {
	x := c.expr(e.X)
	if x.Type().Kind != Vector {
		x = c.load(x)
	}
	i := c.value(e.Index)
	if i.Type().Kind == Pointer && x.Type().IsInteger() {
		x, i = i, x
	}
	t := x.Type()
	switch {
	case t.Kind != Pointer && t.Kind != Vector:
		return c.badf(e.Start, "cannot index '%s': it is not an array, pointer or vector", t)
	case !i.Type().IsInteger():
		return c.badf(e.Index.Range().Start, "an index must be an integer, not '%s'", i.Type())
	case t.Kind == Pointer:
		return c.deref(e.Span, e.Start, c.pointerAdd(e.Span, e.Start, x, i, 1))
	}
	if n, ok := i.(*IntConst); ok && n.Value >= 0 && n.Value < t.Len {
		return c.swizzle(e.Span, x, []int{int(n.Value)})
	}
	return &Lane{expr{e.Span, c.partOf(t, t.Elem)}, x, i}
}

func (c *checker) selector(e *syntax.Selector) Expr {
	x := c.expr(e.X)
	if e.Arrow {
		x = c.load(x)
		if x.Type().Kind != Pointer {
			return c.badf(e.Name-1, "'->' needs a pointer, not '%s'", x.Type())
		}
		x = c.deref(e.X.Range(), e.Start, x)
	}
	switch t := x.Type(); t.Kind {
	case Pointer:
		return c.badf(e.Name-1, "'%s' is a pointer: use '->' to reach a member", t.unqualified())
	case Vector:
		lanes := selectLanes(c.text(e.Name), t.Lanes())
		if lanes == nil {
			return c.badf(e.Name, "'%s' has no component '%s'", t.unqualified(), c.text(e.Name))
		}
		return c.swizzle(e.Span, x, lanes)
	}
	path := c.path(x.Type(), e.Name)
	if path == nil {
		return bad(e.Span)
	}
	for _, i := range path {
		f := x.Type().Record.Fields[i]
		t := f.Type.unqualified()
		if f.Type.Kind == Array && !IsLvalue(x) {
			v := c.temporary(x.Type(), x.Range().Start)
			v.HasInit, v.Init = true, []Init{{0, x}}
			x = &CompoundLit{expr{x.Range(), v.Type}, v}
		}
		if IsLvalue(x) {
			t = c.partOf(x.Type(), f.Type)
		}
		x = &Member{expr{e.Span, t}, x, f, f.Offset}
	}
	c.use(x.Type().features() &^ UsesHalf)
	return x
}

// temporary returns the unnamed variable of a compound literal.
func (c *checker) temporary(t *Type, tok int) *Var {
	v := &Var{Type: t, NameTok: tok}
	if c.level == 0 {
		v.Storage = Static
		c.program.Globals = append(c.program.Globals, v)
	} else {
		c.fn.Locals = append(c.fn.Locals, v)
	}
	return v
}

func (c *checker) swizzle(at Span, x Expr, lanes []int) Expr {
	t := x.Type()
	if inner, ok := x.(*Swizzle); ok {
		for i, lane := range lanes {
			// The padding of a 3-lane swizzle is undefined, so any lane serves.
			lanes[i] = inner.Lanes[min(lane, len(inner.Lanes)-1)]
		}
		x = inner.X
	}
	return &Swizzle{expr{at, c.partOf(t, c.vector(t.Elem.Kind, len(lanes)))}, x, lanes}
}

// selectLanes returns the lanes that a name such as xy, s0F or hi picks from a
// vector of n, or nil if it is not valid.
func selectLanes(name string, n int) []int {
	var lanes []int
	if half := (n + 1) / 2; name == "lo" || name == "hi" || name == "even" || name == "odd" {
		for i := range half {
			switch name {
			case "lo":
				lanes = append(lanes, i)
			case "hi":
				lanes = append(lanes, half+i)
			case "even":
				lanes = append(lanes, 2*i)
			default:
				lanes = append(lanes, 2*i+1)
			}
		}
		return lanes
	}
	digits := "xyzw"
	switch {
	case name[0] == 's' || name[0] == 'S':
		digits, name = "0123456789abcdef", strings.ToLower(name[1:])
	case strings.IndexByte("rgba", name[0]) >= 0:
		digits = "rgba"
	}
	for i := range len(name) {
		lane := strings.IndexByte(digits, name[i])
		if lane < 0 || lane >= n {
			return nil
		}
		lanes = append(lanes, lane)
	}
	if !slices.Contains([]int{1, 2, 3, 4, 8, 16}, len(lanes)) {
		return nil
	}
	return lanes
}

func (c *checker) typeOp(e *syntax.TypeOp) Expr {
	var x Expr
	var t *Type
	if e.X != nil {
		x = c.expr(e.X)
		t = x.Type()
		c.seeType(x)
	}
	if e.Type != nil {
		t = c.typeName(e.Type)
	}
	switch {
	case t.Kind == Invalid:
		return bad(e.Span)
	case e.Op == syntax.AsType:
		x = c.load(x)
		if !c.canReinterpret(x, t, e.Start) {
			return bad(e.Span)
		}
		return &Convert{expr{e.Span, t.unqualified()}, x, Bitcast}
	case e.Op == syntax.ConvertVector:
		x = c.load(x)
		if t.Kind != Vector || x.Type().Lanes() != t.Lanes() {
			return c.badf(e.Start, "cannot convert '%s' to '%s'", x.Type(), t)
		}
		b := c.builtin("convert_" + t.unqualified().String())
		if b == nil {
			return c.badf(e.Start, "cannot convert '%s' to '%s'", x.Type(), t)
		}
		return c.addCall(&Call{expr: expr{e.Span, t.unqualified()}, Builtin: b, Args: []Expr{x}, NameTok: e.Start, Lparen: e.Start + 1, Rparen: e.End - 1})
	case e.Op == syntax.VecStep && t.Scalar().Kind <= Double:
		return &IntConst{expr{e.Span, Basic(ULong)}, t.Size() / t.Scalar().Size()}
	case e.Op == syntax.VecStep, !t.complete():
		return c.badf(e.Start, "cannot apply %s to '%s'", c.text(e.Start), t)
	}
	n := &IntConst{expr{e.Span, Basic(ULong)}, t.Size()}
	if e.Op == syntax.Alignof {
		n.Value = alignOf(x, t)
	}
	if x != nil && !IsLvalue(x) && t.Kind == Double && c.program.Uses&UsesWideTypes == 0 {
		c.spellValue(n)
	}
	return n
}

// alignOf returns the alignment of x, or if that is nil of its type t.
func alignOf(x Expr, t *Type) int64 {
	switch x := x.(type) {
	case *VarRef:
		if x.Var.align != 0 {
			return x.Var.align
		}
	case *Member:
		return x.Field.align
	}
	return t.Align()
}

func (c *checker) offsetof(e *syntax.Offsetof) Expr {
	t := c.typeName(e.Type)
	var offset int64
	for _, d := range e.Path {
		if d.Index != nil {
			n, ok := c.intConstant(d.Index, "an index in offsetof")
			if !ok {
				return bad(e.Span)
			}
			if t.Kind != Array {
				return c.badf(d.Tok, "cannot index '%s': it is not an array", t)
			}
			t = t.Elem
			offset += n.Value * t.Size()
			continue
		}
		path := c.path(t, d.Tok)
		if path == nil {
			return bad(e.Span)
		}
		for _, i := range path {
			f := t.Record.Fields[i]
			t, offset = f.Type, offset+f.Offset
		}
	}
	return &IntConst{expr{e.Span, Basic(ULong)}, offset}
}

func (c *checker) selection(e *syntax.Selection) Expr {
	control := c.value(e.X)
	t := control.Type()
	c.seeType(control)
	c.use(t.features() & UsesDouble)
	var chosen, fallback Expr
	for i, name := range e.Types {
		if name == nil {
			fallback = c.expr(e.Values[i])
			continue
		}
		u := c.typeName(name)
		if x := c.expr(e.Values[i]); chosen == nil && Identical(t, u) && !u.Const && !u.Volatile {
			chosen = x
		}
	}
	switch {
	case chosen != nil:
		return chosen
	case fallback != nil:
		return fallback
	}
	return c.badf(e.Start, "_Generic has no case for '%s'", t)
}
