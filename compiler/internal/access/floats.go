package access

import (
	"math"

	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// In a kernel that reads an image, floats are followed too, since coordinates are made of them:
//
//	read_imagef(in, sampler, (float2)(x + 0.5f, y*scale))    // the rows around y*scale
//
// So they are in one that converts a float to an integer, but there only for whole.go.
// A float's expression only bounds it: package region allows for each device's rounding.
// A float that is not followed has a nil expression, and so has whatever is computed from it.

var floatOps = map[types.Op]sym.Op{
	types.Add: sym.FloatAdd, types.Sub: sym.FloatSub, types.Mul: sym.FloatMul, types.Div: sym.FloatDiv,
}

func floatType(t *types.Type) sym.Type { return sym.Type{Bits: uint8(8 * t.Size()), Float: true} }

func (a *analysis) floatConst(v float64) *sym.Expr {
	return a.New(sym.Node{Op: sym.FloatConst, Value: int64(math.Float64bits(v))})
}

func (a *analysis) floatOp(op sym.Op, x, y *sym.Expr) *sym.Expr {
	if x == nil || y == nil {
		return nil
	}
	return a.Op(op, x, y)
}

// someFloat returns x or, if that is nil, a new Unknown of type t.
func (a *analysis) someFloat(x *sym.Expr, t *types.Type) *sym.Expr {
	if x == nil {
		return a.unknown(floatType(t))
	}
	return x
}

// rounded returns the float x, rounded either way to an integer of type t.
func (a *analysis) rounded(x *sym.Expr, t sym.Type) *sym.Expr {
	if !a.readsImage {
		return a.amongWhole(x, t)
	}
	a.serial++
	return a.New(sym.Node{Op: sym.Unknown, Type: t, Serial: a.serial, X: x})
}

// floatLane returns lane i of a vector of floats of type t, or a scalar itself.
func (a *analysis) floatLane(v value, t *types.Type, i int) *sym.Expr {
	like := part{typ: floatType(t.Scalar())}
	if t.Kind == types.Vector {
		like.offset = int64(i) * t.Elem.Size()
	}
	return partAt(v.parts, like).x
}

// floatLanes builds a scalar or vector of the floating type t. Halves round too coarsely
// to be followed, and no coordinate has more than four lanes.
func (a *analysis) floatLanes(t *types.Type, lane func(i int) *sym.Expr) value {
	const widest, shallow = 4, 24
	scalar := t.Scalar()
	if !a.followsFloats || scalar.Kind == types.Half || t.Lanes() > widest {
		return value{}
	}
	var parts []part
	for i := range t.Lanes() {
		if x := lane(i); x != nil && x.Depth <= shallow {
			parts = append(parts, part{offset: int64(i) * scalar.Size(), typ: floatType(scalar), x: x})
		}
	}
	return value{parts: parts}
}

// convertFloats is convert where either type is floating.
func (a *analysis) convertFloats(v value, from, to *types.Type) value {
	switch {
	case to.Scalar().IsInteger():
		return a.lanes(to, func(i int) *sym.Expr { return a.rounded(a.floatLane(v, from, i), intType(to.Scalar())) })
	case from.Scalar().IsInteger():
		return a.floatLanes(to, func(i int) *sym.Expr { return a.New(sym.Node{Op: sym.ToFloat, X: a.lane(v, from, i)}) })
	}
	return a.floatLanes(to, func(i int) *sym.Expr {
		x := a.floatLane(v, from, i)
		if from.Scalar().Size() > to.Scalar().Size() {
			return a.floatOp(sym.FloatMul, x, a.floatConst(1)) // an operation allows for rounding and overflow
		}
		return x
	})
}

// floatBuiltin returns lane i of the result of a function that coordinates are made with.
func (a *analysis) floatBuiltin(c *types.Call, args []value, i int) *sym.Expr {
	arg := func(n int) *sym.Expr { return a.floatLane(args[n], c.Args[n].Type(), i) }
	// fmin and fmax bound even a float that is not followed.
	extreme := func(op sym.Op, x, y *sym.Expr) *sym.Expr {
		if x == nil && y == nil {
			return nil
		}
		t := c.Type().Scalar()
		return a.Op(op, a.someFloat(x, t), a.someFloat(y, t))
	}
	switch c.Builtin.Name {
	case "mad", "fma":
		return a.floatOp(sym.FloatAdd, a.floatOp(sym.FloatMul, arg(0), arg(1)), arg(2))
	case "fmin":
		return extreme(sym.FloatMin, arg(0), arg(1))
	case "fmax":
		return extreme(sym.FloatMax, arg(0), arg(1))
	case "clamp":
		return extreme(sym.FloatMin, extreme(sym.FloatMax, arg(0), arg(1)), arg(2))
	case "floor", "ceil", "trunc", "round", "rint":
		x := arg(0)
		if x == nil || !a.readsImage {
			return x // it lies between the same whole numbers
		}
		return a.New(sym.Node{Op: sym.ToFloat, X: a.rounded(x, sym.Long)})
	}
	return nil
}
