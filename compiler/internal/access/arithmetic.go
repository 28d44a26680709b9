package access

import (
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// unwrap drops a conversion that makes no difference modulo the size of t.
func unwrap(x *sym.Expr, t sym.Type) *sym.Expr {
	if x.Op == sym.Wrap && x.Type.Bits >= t.Bits {
		return x.X
	}
	return x
}

// modular applies an operation that commutes with wrapping. Only the last
// conversion of a chain is kept, so (i - 1u) + 2u is known not to wrap at i = 0.
func (a *analysis) modular(op sym.Op, x, y *sym.Expr, t sym.Type) *sym.Expr {
	return a.Wrap(t, a.unwrapped(op, x, y, t))
}

// unwrapped returns a value that equals x op y modulo the size of t.
func (a *analysis) unwrapped(op sym.Op, x, y *sym.Expr, t sym.Type) *sym.Expr {
	x, y = unwrap(x, t), unwrap(y, t)
	if op == sym.Mul && x.Op == sym.Const {
		x, y = y, x
	}
	return a.Op(op, x, y)
}

var modularOps = map[types.Op]sym.Op{
	types.Add: sym.Add, types.Sub: sym.Sub, types.Mul: sym.Mul,
	types.And: sym.BitAnd, types.Or: sym.BitOr, types.Xor: sym.BitXor,
}

// binary applies an operator to x and y, of the given types.
func (a *analysis) binary(op types.Op, x, y value, xType, yType, result *types.Type) value {
	a.countArithmetic(xType, (op == types.Div || op == types.Rem) && (y.x == nil || y.x.Op != sym.Const))
	switch {
	case xType.Kind == types.Pointer:
		return value{x: a.comparePointers(op, x, y, xType)}
	case op.IsComparison() && result.Kind != types.Vector && !xType.IsInteger():
		return value{x: a.unknown(sym.Bool)}
	case result.Scalar().IsFloat():
		return a.floatLanes(result, func(i int) *sym.Expr {
			return a.floatOp(floatOps[op], a.floatLane(x, xType, i), a.floatLane(y, yType, i))
		})
	case !xType.Scalar().IsInteger() || op == types.LogAnd || op == types.LogOr:
		return a.anything(result)
	}
	t := intType(xType.Scalar())
	return a.lanes(result, func(i int) *sym.Expr {
		x, y := a.lane(x, xType, i), a.lane(y, yType, i)
		switch {
		case !op.IsComparison():
			return a.operate(op, x, y, t)
		case result.Kind == types.Vector:
			return a.Select(a.compare(op, x, y), a.Const(-1), a.Const(0))
		}
		return a.compare(op, x, y)
	})
}

func (a *analysis) operate(op types.Op, x, y *sym.Expr, t sym.Type) *sym.Expr {
	switch op {
	case types.Div, types.Rem:
		result := a.Op(sym.Div, x, y)
		if op == types.Rem {
			result = a.Op(sym.Mod, x, y)
		}
		if y.Op == sym.Const && y.Value > 0 || y.Op == sym.LocalSize || y.Op == sym.GlobalSize {
			return result
		}
		return a.Wrap(t, result) // a division by zero gives any value of the type
	case types.Shl, types.Shr:
		count := a.Op(sym.BitAnd, y, a.Const(int64(t.Bits)-1))
		switch {
		case op == types.Shr:
			return a.Op(sym.Shr, x, count)
		case count.Op == sym.Const && count.Value < 63:
			return a.modular(sym.Mul, x, a.Const(1<<count.Value), t)
		}
		return a.Wrap(t, a.Op(sym.Shl, unwrap(x, t), count))
	case types.Add, types.Sub, types.Mul:
		if t == sym.Int {
			return a.Overflow(a.unwrapped(modularOps[op], x, y, t))
		}
	case types.And, types.Or:
		if x.IsCondition() && y.IsCondition() {
			if op == types.And {
				return a.Op(sym.And, x, y)
			}
			return a.Op(sym.Or, x, y)
		}
	}
	return a.modular(modularOps[op], x, y, t)
}

func (a *analysis) compare(op types.Op, x, y *sym.Expr) *sym.Expr {
	const nesting = 3
	switch op {
	case types.Eq:
		return a.Op(sym.Equal, x, y)
	case types.Ne:
		return a.Not(a.Op(sym.Equal, x, y))
	case types.Lt:
		return a.less(x, y, nesting)
	case types.Gt:
		return a.less(y, x, nesting)
	case types.Le:
		return a.notLess(y, x, nesting)
	}
	return a.notLess(x, y, nesting)
}

// less returns x < y. It makes i < min(end, n) two conditions, each of them linear.
func (a *analysis) less(x, y *sym.Expr, nesting int) *sym.Expr {
	switch {
	case nesting > 0 && y.Op == sym.Min:
		return a.Op(sym.And, a.less(x, y.X, nesting-1), a.less(x, y.Y, nesting-1))
	case nesting > 0 && x.Op == sym.Max:
		return a.Op(sym.And, a.less(x.X, y, nesting-1), a.less(x.Y, y, nesting-1))
	}
	return a.Op(sym.Less, x, y)
}

// notLess returns x >= y, as less does x < y.
func (a *analysis) notLess(x, y *sym.Expr, nesting int) *sym.Expr {
	switch {
	case nesting > 0 && x.Op == sym.Min:
		return a.Op(sym.And, a.notLess(x.X, y, nesting-1), a.notLess(x.Y, y, nesting-1))
	case nesting > 0 && y.Op == sym.Max:
		return a.Op(sym.And, a.notLess(x, y.X, nesting-1), a.notLess(x, y.Y, nesting-1))
	}
	return a.Not(a.Op(sym.Less, x, y))
}

func (a *analysis) comparePointers(op types.Op, x, y value, t *types.Type) *sym.Expr {
	isNull := func(v value) bool { return v.pointer != nil && v.pointer != nowhere && len(v.pointer.targets) == 0 }
	if isNull(x) && (op == types.Eq || op == types.Ne) {
		x, y = y, x
	}
	switch {
	case op == types.Eq && isNull(y):
		return a.Not(a.truth(x, t))
	case op == types.Ne && isNull(y):
		return a.truth(x, t)
	}
	if d := a.distance(x.pointer, y.pointer); d != nil {
		return a.compare(op, d, a.Const(0))
	}
	return a.unknown(sym.Bool)
}

// integerBuiltin evaluates the integer functions that addresses are made with.
func (a *analysis) integerBuiltin(c *types.Call, args []value) value {
	t := c.Type()
	if !t.Scalar().IsInteger() {
		return a.anything(t)
	}
	typ := intType(t.Scalar())
	return a.lanes(t, func(i int) *sym.Expr {
		arg := func(n int) *sym.Expr { return a.lane(args[n], c.Args[n].Type(), i) }
		switch c.Builtin.Name {
		case "min":
			return a.Op(sym.Min, arg(0), arg(1))
		case "max":
			return a.Op(sym.Max, arg(0), arg(1))
		case "clamp":
			return a.Op(sym.Min, a.Op(sym.Max, arg(0), arg(1)), arg(2))
		case "abs":
			return a.magnitude(arg(0))
		case "abs_diff":
			return a.magnitude(a.Op(sym.Sub, arg(0), arg(1)))
		case "add_sat":
			return a.saturate(a.Op(sym.Add, arg(0), arg(1)), typ)
		case "sub_sat":
			return a.saturate(a.Op(sym.Sub, arg(0), arg(1)), typ)
		case "hadd":
			return a.Op(sym.Shr, a.Op(sym.Add, arg(0), arg(1)), a.Const(1))
		case "rhadd":
			return a.Op(sym.Shr, a.Op(sym.Add, a.Op(sym.Add, arg(0), arg(1)), a.Const(1)), a.Const(1))
		case "mul24":
			return a.mul24(arg(0), arg(1), typ)
		case "mad24":
			return a.modular(sym.Add, a.mul24(arg(0), arg(1), typ), arg(2), typ)
		case "clz", "ctz", "popcount":
			return a.Op(sym.Min, a.unknown(sym.Type{Bits: 8}), a.Const(int64(typ.Bits)))
		}
		return a.unknown(typ)
	})
}

// mul24 is a product if its operands fit in 24 bits. If not, devices differ.
func (a *analysis) mul24(x, y *sym.Expr, t sym.Type) *sym.Expr {
	narrow := func(x *sym.Expr) *sym.Expr {
		return a.New(sym.Node{Op: sym.Narrow, Type: sym.Type{Bits: 24, Signed: t.Signed}, X: x})
	}
	return a.modular(sym.Mul, narrow(x), narrow(y), t)
}

func (a *analysis) magnitude(x *sym.Expr) *sym.Expr {
	return a.Op(sym.Max, a.Op(sym.Max, x, a.Op(sym.Sub, a.Const(0), x)), a.Const(0))
}

func (a *analysis) saturate(x *sym.Expr, t sym.Type) *sym.Expr {
	lo, hi := t.Bounds()
	top := a.Const(hi)
	if t == sym.Ulong {
		top = a.Wrap(t, a.Const(-1))
	}
	return a.Op(sym.Min, a.Op(sym.Max, x, a.Const(lo)), top)
}
