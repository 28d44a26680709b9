package types

import (
	"cmp"

	"github.com/hpart/hpart/compiler/internal/syntax"
)

// Integer expressions are folded as they are built. Where the language demands
// a constant, clang also computes with floats, as in "int a[(int)(N * 0.5f)]";
// evaluate does that. Its results never replace an expression that runs, since
// a device may round differently.

// A constant is the value of an expression: i if its type is an integer, else f.
type constant struct {
	i     int64
	f     float64
	exact bool // it was an IntConst
}

func truth(at Span, b bool) Expr { return &IntConst{expr{at, Basic(Int)}, bit(b)} }

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// intConstant checks e, which must be an integer constant. An error calls it what.
func (c *checker) intConstant(e syntax.Expr, what string) (*IntConst, bool) {
	x := c.value(e)
	if v, ok := evaluate(x); ok && x.Type().IsInteger() {
		n := &IntConst{expr{e.Range(), x.Type()}, v.i}
		if _, folded := x.(*IntConst); !folded {
			c.spellValue(n)
		}
		return n, true
	}
	spoilt := false
	Inspect(x, func(n Node) bool {
		if part, ok := n.(Expr); ok && isBad(part) {
			spoilt = true
		}
		return !spoilt
	})
	if !spoilt {
		c.errorf(e.Range().Start, "%s must be an integer constant", what)
	}
	return nil, false
}

func foldUnary(op Op, v int64, t *Type) int64 {
	switch op {
	case Neg:
		return t.Wrap(-v)
	case BitNot:
		return t.Wrap(^v)
	}
	return bit(v == 0)
}

func compareInts(a, b int64, signed bool) int {
	if signed {
		return cmp.Compare(a, b)
	}
	return cmp.Compare(uint64(a), uint64(b))
}

// holds reports whether the comparison op is true of operands that order so.
func holds(op Op, order int) bool {
	return [...]bool{Eq: order == 0, Ne: order != 0, Lt: order < 0, Le: order <= 0, Gt: order > 0, Ge: order >= 0}[op]
}

// foldBinary computes a op b in the integer type t. It fails on division by zero.
func foldBinary(op Op, a, b int64, t *Type) (int64, bool) {
	signed, count := t.IsSigned(), b&(8*t.Size()-1)
	if (op == Div || op == Rem) && b == 0 {
		return 0, false
	}
	var v int64
	switch {
	case op == Add:
		v = a + b
	case op == Sub:
		v = a - b
	case op == Mul:
		v = a * b
	case op == Div && signed:
		v = a / b
	case op == Div:
		v = int64(uint64(a) / uint64(b))
	case op == Rem && signed:
		v = a % b
	case op == Rem:
		v = int64(uint64(a) % uint64(b))
	case op == And:
		v = a & b
	case op == Or:
		v = a | b
	case op == Xor:
		v = a ^ b
	case op == Shl:
		v = a << count
	case op == Shr && signed:
		v = a >> count
	case op == Shr:
		v = int64(uint64(a) >> count)
	default:
		v = bit(holds(op, compareInts(a, b, signed)))
	}
	return t.Wrap(v), true
}

// round rounds v to the precision of t, taking half as float.
func round(v float64, t *Type) float64 {
	if t.Kind == Double {
		return v
	}
	return float64(float32(v))
}

func (v constant) isTrue() bool { return v.i != 0 || v.f != 0 }

func convertConstant(v constant, from, to *Type) constant {
	switch {
	case to.Kind == Bool:
		return constant{i: bit(v.isTrue())}
	case from.IsFloat() && to.IsFloat():
		return constant{f: round(v.f, to)}
	case from.IsFloat():
		return constant{i: to.Wrap(int64(v.f))}
	case to.IsInteger():
		return constant{i: to.Wrap(v.i)}
	case from.Kind == ULong:
		return constant{f: round(float64(uint64(v.i)), to)}
	}
	return constant{f: round(float64(v.i), to)}
}

// evaluate returns the value of a scalar expression, if it is constant.
func evaluate(e Expr) (constant, bool) {
	if !e.Type().IsArithmetic() {
		return constant{}, false
	}
	switch e := e.(type) {
	case *IntConst:
		return constant{i: e.Value, exact: true}, true
	case *FloatConst:
		return constant{f: e.Value}, true
	case *Load:
		if ref, ok := e.X.(*VarRef); ok && ref.Var.value != nil {
			return *ref.Var.value, true
		}
	case *Convert:
		if v, ok := evaluate(e.X); ok && e.Kind != Bitcast {
			return convertConstant(v, e.X.Type(), e.typ), true
		}
	case *Unary:
		v, ok := evaluate(e.X)
		switch {
		case e.Op == Not:
			return constant{i: bit(!v.isTrue())}, ok
		case e.typ.IsFloat():
			return constant{f: -v.f}, ok
		}
		return constant{i: foldUnary(e.Op, v.i, e.typ)}, ok
	case *Binary:
		return evaluateBinary(e)
	case *Logical:
		v, ok := evaluate(e.X)
		if ok && v.isTrue() == (e.Op == LogAnd) {
			v, ok = evaluate(e.Y)
		}
		return constant{i: bit(v.isTrue())}, ok
	case *Cond:
		v, ok := evaluate(e.Cond)
		switch {
		case !ok:
		case !v.isTrue():
			v, ok = evaluate(e.Else)
		case e.Then != nil:
			v, ok = evaluate(e.Then)
		default:
			v = convertConstant(v, e.Cond.Type(), e.typ)
		}
		v.exact = false
		return v, ok
	case *Comma:
		if _, ok := evaluate(e.X); ok {
			return evaluate(e.Y)
		}
	}
	return constant{}, false
}

func evaluateBinary(e *Binary) (constant, bool) {
	a, ok := evaluate(e.X)
	if !ok {
		return a, false
	}
	b, ok := evaluate(e.Y)
	if !ok {
		return b, false
	}
	if t := e.X.Type(); t.IsInteger() {
		v, ok := foldBinary(e.Op, a.i, b.i, t)
		return constant{i: v}, ok
	}
	if e.Op.IsComparison() {
		return constant{i: bit(holds(e.Op, cmp.Compare(a.f, b.f)))}, true
	}
	v := [...]float64{Add: a.f + b.f, Sub: a.f - b.f, Mul: a.f * b.f, Div: a.f / b.f}[e.Op]
	return constant{f: round(v, e.typ)}, true
}

// constantAddress evaluates a pointer that is built from an integer constant,
// such as &((T *)0)->m, or the address of such an lvalue.
func constantAddress(e Expr) (int64, bool) {
	switch e := e.(type) {
	case *Convert:
		if n, ok := e.X.(*IntConst); ok && e.Kind == IntToPtr {
			return n.Value, true
		}
		if e.Kind == PtrToPtr {
			return constantAddress(e.X)
		}
	case *AddrOf:
		return constantAddress(e.X)
	case *Deref:
		return constantAddress(e.Ptr)
	case *Member:
		base, ok := constantAddress(e.X)
		return base + e.Offset, ok
	case *PtrAdd:
		if n, isConst := e.Index.(*IntConst); isConst {
			base, ok := constantAddress(e.Ptr)
			return base + n.Value*e.Scale, ok
		}
	}
	return 0, false
}

// requireConstantInits reports the first part of inits that needs a running kernel.
func (c *checker) requireConstantInits(inits []Init, what string) bool {
	ok := true
	inspectInits(inits, func(n Node) bool {
		fine := true
		switch n := n.(type) {
		case *BlockLit:
			return false
		case *Assign, *OpAssign, *IncDec, *StmtExpr:
			fine = false
		case *Call:
			fine = n.Builtin != nil && (n.Builtin.Class == ClassAsType || n.Builtin.Class == ClassMath || n.Builtin.Class == ClassHint)
		case *Load:
			_, literal := n.X.(*CompoundLit)
			fine = literal || n.X.Type().Const || n.X.Type().Space == Constant || isBad(n)
		}
		if ok && !fine {
			c.errorf(n.Range().Start, "%s must be constant", what)
			ok = false
		}
		return ok
	})
	return ok
}
