package ir

import (
	"math"
	"math/bits"
)

// fold returns the constant that an operation on constants gives, or nil if it
// is left to the processor.
func (b *Builder) fold(op Op, t Type, args []*Value) *Value {
	for _, arg := range args {
		if arg.Op != Const {
			return nil
		}
	}
	x, y := args[0], args[len(args)-1]
	switch {
	case op == Bitcast:
		return b.Const(t, x.Aux)
	case op == ConvertS || op == ConvertU:
		return b.foldConversion(op == ConvertS, t, x)
	case op == Neg:
		return b.Const(t, x.Aux^1<<(t.Bits()-1))
	case op == Select:
		return nil
	case x.Type.IsFloat():
		return b.foldFloat(op, t, x.Float(), y.Float())
	}
	return b.foldInteger(op, t, x, y)
}

func (b *Builder) foldConversion(signed bool, t Type, x *Value) *Value {
	switch {
	case x.Type.IsFloat() && t.IsFloat():
		return b.Float(t, x.Float())
	case x.Type.IsFloat():
		f, half := x.Float(), math.Ldexp(1, int(t.Bits())-1)
		if signed && math.Abs(f) < half {
			return b.Int(t, int64(f))
		}
		if !signed && f >= 0 && f < 2*half {
			return b.Const(t, uint64(f))
		}
		return nil
	case t == F32 && signed:
		return b.Float(t, float64(float32(x.Int())))
	case t == F32:
		return b.Float(t, float64(float32(x.Aux)))
	case t == F64 && signed:
		return b.Float(t, float64(x.Int()))
	case t == F64:
		return b.Float(t, float64(x.Aux))
	case signed:
		return b.Int(t, x.Int())
	}
	return b.Const(t, x.Aux)
}

// foldFloat works in doubles, whose results round to the right floats for these operations.
func (b *Builder) foldFloat(op Op, t Type, x, y float64) *Value {
	if math.IsNaN(x) || math.IsNaN(y) {
		return nil
	}
	switch op {
	case Add:
		return b.Float(t, x+y)
	case Sub:
		return b.Float(t, x-y)
	case Mul:
		return b.Float(t, x*y)
	case DivS:
		return b.Float(t, x/y)
	case Abs:
		return b.Float(t, math.Abs(x))
	case Eq:
		return b.Bool(x == y)
	case Ne:
		return b.Bool(x != y)
	case LtS:
		return b.Bool(x < y)
	case LeS:
		return b.Bool(x <= y)
	}
	return nil
}

func (b *Builder) foldInteger(op Op, t Type, first, second *Value) *Value {
	x, y := first.Aux, second.Aux
	sx, sy := first.Int(), second.Int()
	switch op {
	case Add:
		return b.Const(t, x+y)
	case Sub:
		return b.Const(t, x-y)
	case Mul:
		return b.Const(t, x*y)
	case DivS:
		if sy == 0 {
			return first
		}
		return b.Int(t, sx/sy)
	case DivU:
		return b.Const(t, x/max(y, 1))
	case MulHigh:
		return b.Const(t, x*y>>32)
	case And:
		return b.Const(t, x&y)
	case Or:
		return b.Const(t, x|y)
	case Xor:
		return b.Const(t, x^y)
	case Shl:
		return b.Const(t, x<<y)
	case ShrS:
		return b.Int(t, sx>>y)
	case ShrU:
		return b.Const(t, x>>y)
	case MinS:
		return b.Int(t, min(sx, sy))
	case MinU:
		return b.Const(t, min(x, y))
	case MaxS:
		return b.Int(t, max(sx, sy))
	case MaxU:
		return b.Const(t, max(x, y))
	case Eq:
		return b.Bool(x == y)
	case Ne:
		return b.Bool(x != y)
	case LtS:
		return b.Bool(sx < sy)
	case LtU:
		return b.Bool(x < y)
	case LeS:
		return b.Bool(sx <= sy)
	case LeU:
		return b.Bool(x <= y)
	case Not:
		return b.Bool(x == 0)
	case Clz:
		return b.Const(t, t.Bits()-uint64(bits.Len64(x)))
	case Popcount:
		return b.Int(t, int64(bits.OnesCount64(x)))
	case Pack:
		return b.Const(t, y<<32|x)
	}
	return nil
}
