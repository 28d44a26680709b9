package lower

// Operators and conversions, with OpenCL's meaning.

import (
	"math/bits"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/types"
)

// signedOp returns op, which is for signed numbers, or its twin if t has no sign.
func signedOp(t *types.Type, op ir.Op) ir.Op {
	if t.IsSigned() || t.IsFloat() {
		return op
	}
	return op + 1
}

// An operand is a value, and its two factors if it is a floating product that may be fused.
type operand struct {
	values, left, right []*ir.Value
}

func (l *lowering) operand(e types.Expr) operand {
	product, ok := e.(*types.Binary)
	if kind := e.Type().Scalar().Kind; !ok || product.Op != types.Mul || kind != types.Float && kind != types.Double {
		return operand{values: l.value(e)}
	}
	left := l.value(product.X)
	right := l.value(product.Y)
	return operand{lanewise(e.Type(), func(i int) *ir.Value { return l.Op(ir.Mul, left[i], right[i]) }), left, right}
}

// combine applies a binary operator to operands of type t. It fuses a product
// into a sum where clang would, so that results equal those of CPU drivers.
func (l *lowering) combine(e types.Expr, op types.Op, t, result *types.Type, x, y operand) []*ir.Value {
	fuses := (op == types.Add || op == types.Sub) && (x.left != nil || y.left != nil) &&
		!l.exact && !l.inLibrary && l.source.Contracts(e.Range().Start)
	signed := func(v *ir.Value) *ir.Value {
		if op == types.Sub {
			return l.Op(ir.Neg, v)
		}
		return v
	}
	return lanewise(result, func(i int) *ir.Value {
		a, b := lane(x.values, i), lane(y.values, i)
		switch {
		case fuses && x.left != nil:
			return l.Op(ir.Mad, x.left[i], x.right[i], signed(b))
		case fuses:
			return l.Op(ir.Mad, signed(y.left[i]), y.right[i], a)
		case op.IsComparison():
			return l.truth(l.compare(op, t.Scalar(), a, b), result)
		case op == types.LogAnd:
			return l.truth(l.Op(ir.And, l.isTrue(a), l.isTrue(b)), result)
		case op == types.LogOr:
			return l.truth(l.Op(ir.Or, l.isTrue(a), l.isTrue(b)), result)
		}
		return l.binary(op, t.Scalar(), a, b)
	})
}

func (l *lowering) compare(op types.Op, t *types.Type, x, y *ir.Value) *ir.Value {
	switch op {
	case types.Eq:
		return l.Op(ir.Eq, x, y)
	case types.Ne:
		return l.Op(ir.Ne, x, y)
	case types.Lt:
		return l.Op(signedOp(t, ir.LtS), x, y)
	case types.Le:
		return l.Op(signedOp(t, ir.LeS), x, y)
	case types.Gt:
		return l.Op(signedOp(t, ir.LtS), y, x)
	}
	return l.Op(signedOp(t, ir.LeS), y, x)
}

var plainOps = map[types.Op]ir.Op{
	types.Add: ir.Add, types.Sub: ir.Sub, types.Mul: ir.Mul, types.And: ir.And, types.Or: ir.Or, types.Xor: ir.Xor,
}

func (l *lowering) binary(op types.Op, t *types.Type, x, y *ir.Value) *ir.Value {
	switch op {
	case types.Div:
		return l.round(l.Op(signedOp(t, ir.DivS), x, y), t)
	case types.Rem:
		if y.Op == ir.Const && !t.IsSigned() && bits.OnesCount64(y.Aux) == 1 {
			return l.OpInt(ir.And, x, y.Int()-1)
		}
		return l.Op(ir.Sub, x, l.Op(ir.Mul, l.Op(signedOp(t, ir.DivS), x, y), y))
	case types.Shl, types.Shr:
		count := l.Typed(ir.ConvertU, x.Type, l.OpInt(ir.And, y, 8*t.Size()-1))
		if op == types.Shr {
			return l.Op(signedOp(t, ir.ShrS), x, count)
		}
		return l.wrap(l.Op(ir.Shl, x, count), t)
	case types.And, types.Or, types.Xor:
		return l.Op(plainOps[op], x, y)
	}
	return l.round(l.Op(plainOps[op], x, y), t)
}

// round reduces a value to what a scalar of type t can hold.
func (l *lowering) round(v *ir.Value, t *types.Type) *ir.Value {
	if t.Kind == types.Half {
		return l.fromStored(l.toStored(v, t), t)
	}
	return l.wrap(v, t)
}

func (l *lowering) unary(op types.Op, t *types.Type, x *ir.Value) *ir.Value {
	switch {
	case op == types.Not:
		return l.truth(l.Op(ir.Not, l.isTrue(x)), t)
	case op == types.BitNot:
		return l.wrap(l.OpInt(ir.Xor, x, -1), t.Scalar())
	case x.Type.IsFloat():
		return l.Op(ir.Neg, x)
	}
	return l.wrap(l.Op(ir.Sub, l.Int(x.Type, 0), x), t.Scalar())
}

// convert is C's conversion between scalars.
func (l *lowering) convert(v *ir.Value, from, to *types.Type) *ir.Value {
	switch {
	case from.Kind == to.Kind:
		return v
	case to.Kind == types.Bool:
		return l.truth(l.isTrue(v), to)
	case to.Kind == types.Half && from.Kind == types.Double:
		return l.fromStored(l.library("to_half_rte", typed{v, from}), to)
	case from.IsFloat() && to.IsInteger() && to.Size() >= 4:
		return l.Typed(signedOp(to, ir.ConvertS), heldType(to), v)
	case from.Size() < 4 && to.IsFloat():
		return l.round(l.Typed(ir.ConvertS, heldType(to), v), to)
	case from.IsInteger() && to.IsInteger() && from.Size() < to.Size() && to.Size() < 4 && (to.IsSigned() || !from.IsSigned()):
		return v
	}
	return l.round(l.Typed(signedOp(from, ir.ConvertS), heldType(to), v), to)
}

func (l *lowering) convertAll(values []*ir.Value, from, to *types.Type) []*ir.Value {
	return lanewise(to, func(i int) *ir.Value { return l.convert(lane(values, i), from.Scalar(), to.Scalar()) })
}

func (l *lowering) conversion(e *types.Convert) []*ir.Value {
	from, to := e.X.Type(), e.Type()
	if e.Kind == types.ToVoid {
		l.discard(e.X)
		return nil
	}
	values := l.value(e.X)
	switch e.Kind {
	case types.PtrToPtr:
		return values
	case types.Bitcast:
		return l.reinterpret(values, from, to, 0)
	case types.IntToPtr:
		address := l.convert(values[0], from, types.Basic(types.ULong))
		if address.IsConst(0) {
			return []*ir.Value{address}
		}
		return []*ir.Value{l.Op(ir.Foreign, address)}
	case types.ToOpaque:
		return []*ir.Value{l.Typed(ir.ConvertU, l.typesOf(to)[0], values[0])}
	}
	return l.convertAll(values, from, to)
}
