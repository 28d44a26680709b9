package types

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/syntax"
)

var binaryOps = [...]Op{
	syntax.Plus: Add, syntax.Minus: Sub, syntax.Star: Mul, syntax.Slash: Div, syntax.Percent: Rem,
	syntax.Amp: And, syntax.Bar: Or, syntax.Caret: Xor, syntax.Shl: Shl, syntax.Shr: Shr,
	syntax.Eq: Eq, syntax.Ne: Ne, syntax.Lt: Lt, syntax.Le: Le, syntax.Gt: Gt, syntax.Ge: Ge,
	syntax.AndAnd: LogAnd, syntax.OrOr: LogOr,
}

// isScalar reports whether a value of type t can be compared with zero.
func (t *Type) isScalar() bool {
	return t.IsArithmetic() || t.Kind == Pointer || t.Kind == BlockPtr
}

// maskType returns the type that comparing two values of type t gives.
func (c *checker) maskType(t *Type) *Type {
	if t.Kind != Vector {
		return Basic(Int)
	}
	return c.vector(integerOfSize(t.Elem.Size(), true).Kind, t.Lanes())
}

func (c *checker) prefix(e *syntax.Prefix) Expr {
	switch e.Op {
	case syntax.Inc, syntax.Dec:
		return c.incDec(e.Span, e.Start, e.Op, e.X)
	case syntax.Amp:
		return c.addressOf(e.Span, c.expr(e.X))
	case syntax.Star:
		return c.deref(e.Span, e.Start, c.value(e.X))
	}
	x := c.value(e.X)
	switch t := x.Type(); {
	case e.Op == syntax.Bang && (t.isScalar() || t.Kind == Vector):
		return unary(expr{e.Span, c.maskType(t)}, Not, x)
	case e.Op == syntax.Plus && t.Scalar().IsArithmetic():
		return c.promote(x)
	case e.Op == syntax.Minus && t.Scalar().IsArithmetic():
		x = c.promote(x)
		return c.combineWide(unary(expr{e.Span, x.Type()}, Neg, x), Neg, x, nil)
	case e.Op == syntax.Tilde && t.Scalar().IsInteger():
		x = c.promote(x)
		return c.combineWide(unary(expr{e.Span, x.Type()}, BitNot, x), BitNot, x, nil)
	}
	return c.badf(e.Start, "cannot apply '%s' to '%s'", c.text(e.Start), x.Type())
}

// unary builds a Unary, or folds it.
func unary(e expr, op Op, x Expr) Expr {
	switch x := x.(type) {
	case *IntConst:
		return &IntConst{e, foldUnary(op, x.Value, e.typ)}
	case *FloatConst:
		if op == Neg {
			return &FloatConst{e, -x.Value}
		}
	}
	return &Unary{e, op, x}
}

// checkWritable reports at tok if x cannot be assigned to.
func (c *checker) checkWritable(x Expr, tok int) bool {
	t, v := x.Type(), RootVar(x)
	switch {
	case t.Kind == Invalid:
	case !IsLvalue(x):
		c.errorf(tok, "cannot assign to a value that is not a variable or in memory")
	case t.Kind == Array, !t.complete(), t.Kind == Image, t.Kind == Sampler, t.Kind == Pipe, t.Kind == BlockPtr:
		c.errorf(tok, "cannot assign to an object of type '%s'", t)
	case t.Atomic:
		c.errorf(tok, "write an '%s' with atomic_store or atomic_init", t.unqualified())
	case t.Const, t.Space == Constant, t.IsRecord() && t.Record.hasConst:
		c.errorf(tok, "cannot assign to a read-only object of type '%s'", t)
	case repeatsLane(x):
		c.errorf(tok, "cannot assign to a swizzle that repeats a component")
	default:
		if v != nil {
			v.Assigned = true
		}
		if t.Scalar().Kind == Half {
			c.use(UsesHalf)
		}
		return true
	}
	return false
}

func repeatsLane(x Expr) bool {
	if s, ok := x.(*Swizzle); ok {
		for i, lane := range s.Lanes {
			if slices.Contains(s.Lanes[:i], lane) {
				return true
			}
		}
	}
	return false
}

func (c *checker) incDec(at Span, tok int, op syntax.Sym, operand syntax.Expr) Expr {
	x := c.expr(operand)
	if !c.checkWritable(x, tok) {
		return bad(at)
	}
	t, delta := x.Type().unqualified(), int64(1)
	switch {
	case t.Kind == Pointer:
		delta = c.stride(t, tok)
	case !t.IsArithmetic() && !t.Scalar().IsInteger():
		return c.badf(tok, "cannot apply '%s' to '%s'", c.text(tok), t)
	}
	if op == syntax.Dec {
		delta = -delta
	}
	return &IncDec{expr{at, t}, x, delta, tok != at.Start}
}

// stride returns the size of what the pointer type t points to.
func (c *checker) stride(t *Type, tok int) int64 {
	if !t.Elem.complete() && t.Elem.Kind != Void {
		c.errorf(tok, "arithmetic on a pointer to the incomplete type '%s'", t.Elem)
	}
	return t.Elem.Size()
}

func (c *checker) pointerAdd(at Span, tok int, p, i Expr, sign int64) Expr {
	c.narrowWide(i, Basic(Long))
	return &PtrAdd{expr{at, p.Type()}, p, i, sign * c.stride(p.Type(), tok)}
}

func (c *checker) binary(e *syntax.Binary) Expr {
	if e.Op == syntax.Assign || e.Compound {
		return c.assignment(e)
	}
	x, y := c.value(e.X), c.value(e.Y)
	switch result := c.operate(e, x, y); e.Op {
	case syntax.Comma:
		return c.passWide(result, y)
	case syntax.AndAnd, syntax.OrOr:
		return result
	default:
		return c.combineWide(result, binaryOps[e.Op], x, y)
	}
}

// operate applies the operator of e to two values.
func (c *checker) operate(e *syntax.Binary, x, y Expr) Expr {
	if e.Op == syntax.Comma {
		return &Comma{expr{e.Span, y.Type()}, x, y}
	}
	op, tx, ty := binaryOps[e.Op], x.Type(), y.Type()
	switch {
	case (op == LogAnd || op == LogOr) && tx.isScalar() && ty.isScalar():
		return logical(e.Span, op, x, y)
	case tx.Kind >= Pointer || ty.Kind >= Pointer:
		return c.pointerOperation(e, op, x, y)
	}
	t := c.operandType(e.OpTok, op, tx, ty)
	if t.Kind == Invalid {
		return bad(e.Span)
	}
	x, y = c.convert(x, t), c.rightOperand(op, y, t)
	result := t
	if op >= Eq {
		result = c.maskType(t)
	}
	if a, ok := x.(*IntConst); ok {
		if b, ok := y.(*IntConst); ok {
			if v, ok := foldBinary(op, a.Value, b.Value, t); ok {
				return &IntConst{expr{e.Span, result}, v}
			}
		}
	}
	return &Binary{expr{e.Span, result}, op, x, y}
}

func (c *checker) rightOperand(op Op, y Expr, t *Type) Expr {
	if op == Shl || op == Shr {
		return c.promote(y)
	}
	return c.convert(y, t)
}

// operandType returns the type in which op, written at tok, is computed.
func (c *checker) operandType(tok int, op Op, x, y *Type) *Type {
	ok := x.Scalar().IsArithmetic() && y.Scalar().IsArithmetic()
	if op >= Rem && op <= Shr {
		ok = x.Scalar().IsInteger() && y.Scalar().IsInteger()
	}
	switch {
	case !ok:
	case op != Shl && op != Shr:
		return c.commonType(tok, x, y)
	case y.Kind != Vector || x.Lanes() == y.Lanes():
		return promoted(x)
	}
	c.errorf(tok, "cannot apply '%s' to '%s' and '%s'", c.text(tok), x, y)
	return Basic(Invalid)
}

func logical(at Span, op Op, x, y Expr) Expr {
	if a, ok := x.(*IntConst); ok {
		if (a.Value != 0) == (op == LogOr) {
			return truth(at, op == LogOr)
		}
		if b, ok := y.(*IntConst); ok {
			return truth(at, b.Value != 0)
		}
	}
	return &Logical{expr{at, Basic(Int)}, op, x, y}
}

func (c *checker) pointerOperation(e *syntax.Binary, op Op, x, y Expr) Expr {
	tx, ty := x.Type(), y.Type()
	px, py := tx.Kind == Pointer, ty.Kind == Pointer
	switch {
	case op == Add && px && ty.IsInteger():
		return c.pointerAdd(e.Span, e.OpTok, x, y, 1)
	case op == Add && py && tx.IsInteger():
		return c.pointerAdd(e.Span, e.OpTok, y, x, 1)
	case op == Sub && px && ty.IsInteger():
		return c.pointerAdd(e.Span, e.OpTok, x, y, -1)
	case op == Sub && px && py && Identical(tx.Elem, ty.Elem):
		if t := c.commonPointer(x, y); t != nil {
			return &PtrDiff{expr{e.Span, Basic(Long)}, c.convert(x, t), c.convert(y, t), max(c.stride(tx, e.OpTok), 1)}
		}
	case op.IsComparison():
		if t := c.commonPointer(x, y); t != nil {
			return &Binary{expr{e.Span, Basic(Int)}, op, c.convert(x, t), c.convert(y, t)}
		}
	}
	return c.badf(e.OpTok, "cannot apply '%s' to '%s' and '%s'", c.text(e.OpTok), tx, ty)
}

// commonPointer returns the type in which two pointers, or a pointer and an
// integer, are compared or chosen between. It is nil if there is none.
func (c *checker) commonPointer(x, y Expr) *Type {
	tx, ty := x.Type(), y.Type()
	switch {
	case tx.Kind == Opaque && (Identical(tx, ty) || isNull(y)), tx.Kind == Pointer && (ty.IsInteger() || isNull(y)):
		return tx
	case ty.Kind == Opaque && isNull(x), ty.Kind == Pointer && (tx.IsInteger() || isNull(x)):
		return ty
	case tx.Kind != Pointer || ty.Kind != Pointer:
		return nil
	}
	a, b := tx.Elem, ty.Elem
	if !encloses(a.Space, b.Space) {
		a, b = b, a
	}
	if !encloses(a.Space, b.Space) {
		return nil
	}
	elem := a
	if !Identical(a, b) {
		elem = c.qualify(Basic(Void), a.quals())
	}
	return c.pointerTo(c.qualify(elem, quals{isConst: b.Const, isVolatile: b.Volatile}))
}

func (c *checker) assignment(e *syntax.Binary) Expr {
	lhs := c.expr(e.X)
	rhs := c.value(e.Y)
	if !c.checkWritable(lhs, e.OpTok) {
		return bad(e.Span)
	}
	t := lhs.Type().unqualified()
	if !e.Compound {
		return &Assign{expr{e.Span, t}, lhs, c.assignTo(rhs, t, "assignment")}
	}
	n := &OpAssign{expr: expr{e.Span, t}, Op: binaryOps[e.Op], LHS: lhs, RHS: rhs, Comp: t}
	if t.Kind == Pointer && rhs.Type().IsInteger() && (n.Op == Add || n.Op == Sub) {
		n.Scale = c.stride(t, e.OpTok)
		if n.Op == Sub {
			n.Scale = -n.Scale
		}
		c.narrowWide(rhs, Basic(Long))
		return n
	}
	n.Comp = c.operandType(e.OpTok, n.Op, t, rhs.Type())
	switch {
	case n.Comp.Kind == Invalid:
		return bad(e.Span)
	case n.Comp.Lanes() != t.Lanes():
		return c.badf(e.OpTok, "cannot convert '%s' to '%s' in this assignment", n.Comp, t)
	}
	n.RHS = c.rightOperand(n.Op, rhs, n.Comp)
	c.assignWide(n, rhs)
	return n
}

func (c *checker) conditional(e *syntax.Conditional) Expr {
	cond := c.value(e.Cond)
	then := cond
	if e.Then != nil {
		then = c.value(e.Then)
	}
	other := c.value(e.Else)
	var t *Type
	switch tc := cond.Type(); {
	case isBad(then) || isBad(other):
		return bad(e.Span)
	case tc.Kind == Vector && tc.Elem.IsInteger():
		t = c.selectType(e.Question, tc, then.Type(), other.Type())
	case tc.IsFloat():
		return c.badf(e.Cond.Range().Start, "the condition of '?:' cannot be a '%s': compare it with 0", tc)
	case tc.isScalar():
		t = c.choiceType(e.Question, then, other)
	default:
		return c.badf(e.Cond.Range().Start, "a condition must be a scalar or an integer vector, not '%s'", tc)
	}
	if t.Kind == Invalid {
		return bad(e.Span)
	}
	n := &Cond{expr: expr{e.Span, t}, Cond: cond, Else: c.convert(other, t)}
	if k, ok := cond.(*IntConst); ok {
		if k.Value != 0 {
			return c.combineWide(c.convert(then, t), choice, then, other)
		}
		return c.combineWide(n.Else, choice, then, other)
	}
	if e.Then != nil {
		n.Then = c.convert(then, t)
	} else {
		c.seeType(cond)
	}
	return c.combineWide(n, choice, then, other)
}

// choiceType returns the type of a ?: whose condition is a scalar.
func (c *checker) choiceType(tok int, x, y Expr) *Type {
	tx, ty := x.Type(), y.Type()
	switch {
	case tx.Scalar().IsArithmetic() && ty.Scalar().IsArithmetic():
		return c.commonType(tok, tx, ty)
	case tx.Kind == Void || ty.Kind == Void:
		return Basic(Void)
	case Identical(tx, ty):
		return tx
	}
	if t := c.commonPointer(x, y); t != nil {
		return t
	}
	c.errorf(tok, "'?:' cannot choose between '%s' and '%s'", tx, ty)
	return Basic(Invalid)
}

// selectType returns the type of a ?: whose condition is a vector. Two scalars
// are not promoted first.
func (c *checker) selectType(tok int, cond, x, y *Type) *Type {
	t := Basic(Invalid)
	switch {
	case !x.Scalar().IsArithmetic() || !y.Scalar().IsArithmetic():
		c.errorf(tok, "'?:' cannot choose between '%s' and '%s'", x, y)
		return t
	case x.Kind == Vector || y.Kind == Vector:
		t = c.commonType(tok, x, y)
	default:
		t = c.vector(max(x.Kind, y.Kind, Char), cond.Lanes())
	}
	if t.Lanes() != cond.Lanes() || t.Size() != cond.Size() {
		c.errorf(tok, "the condition '%s' and the result '%s' must have lanes of the same number and size", cond, t)
		return Basic(Invalid)
	}
	return t
}
