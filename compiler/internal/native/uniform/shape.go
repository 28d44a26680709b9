package uniform

import (
	"fmt"

	"github.com/hpart/hpart/compiler/internal/native/ir"
)

// Kind says how much is known of the way a value changes from lane to lane.
type Kind uint8

// The kinds, from the most known to the least.
const (
	// Steps: it grows by exactly Stride, wrapping around, so its first lane says all.
	Steps Kind = iota
	// Mostly: it usually grows by Stride, as min(i, n) does. That is worth a test as the kernel runs.
	Mostly
	Varies
)

// A Shape describes a value over a gang. The zero Shape is that of a uniform value.
type Shape struct {
	Kind   Kind
	Stride int64
}

var varies = Shape{Kind: Varies}

// Uniform reports whether all lanes are equal.
func (s Shape) Uniform() bool { return s == Shape{} }

// Varying reports whether the value needs a vector.
func (s Shape) Varying() bool { return s.Kind != Steps }

func (s Shape) String() string {
	switch {
	case s.Uniform():
		return "uniform"
	case s.Kind == Varies:
		return "varies"
	case s.Kind == Mostly:
		return fmt.Sprintf("mostly steps by %d", s.Stride)
	}
	return fmt.Sprintf("steps by %d", s.Stride)
}

// meet returns what holds of a value that may have either shape.
func meet(a, b Shape) Shape {
	if a.Stride != b.Stride || a.Kind == Varies || b.Kind == Varies {
		return varies
	}
	return Shape{max(a.Kind, b.Kind), a.Stride}
}

// guess returns a stride for a value that is one operand in some lanes, and the other in the rest.
func guess(a, b Shape) Shape {
	switch {
	case a.Kind == Varies || b.Kind == Varies:
	case a.Stride == 0:
		return Shape{Mostly, b.Stride}
	case b.Stride == 0 || a.Stride == b.Stride:
		return Shape{Mostly, a.Stride}
	}
	return varies
}

// transfer returns the shape of a pure value from those of its arguments.
func transfer(v *ir.Value, args []Shape) Shape {
	worst, level := Steps, true
	for _, arg := range args {
		worst = max(worst, arg.Kind)
		level = level && arg.Stride == 0
	}
	switch {
	case worst == Steps && level:
		return Shape{}
	case v.Type != ir.I32 && v.Type != ir.I64:
		return varies
	case v.Op == ir.Select && args[0].Uniform() && args[1].Stride == args[2].Stride:
		return meet(args[1], args[2])
	case v.Op == ir.Select:
		return guess(args[1], args[2])
	case worst == Varies:
		return varies
	case level:
		return Shape{Kind: Mostly}
	}
	shape := stepping(v, worst, args[0], args[len(args)-1])
	shape.Stride = ir.Signed(v.Type, uint64(shape.Stride))
	return shape
}

// stepping is transfer for an integer operation on operands that have strides.
func stepping(v *ir.Value, kind Kind, x, y Shape) Shape {
	last := v.Args[len(v.Args)-1]
	switch v.Op {
	case ir.Add:
		return Shape{kind, x.Stride + y.Stride}
	case ir.Sub:
		return Shape{kind, x.Stride - y.Stride}
	case ir.Foreign:
		return x
	case ir.ConvertS, ir.ConvertU:
		if v.Type == ir.I32 {
			return x
		}
		return Shape{Mostly, x.Stride}
	case ir.MinS, ir.MinU, ir.MaxS, ir.MaxU:
		return guess(x, y)
	case ir.DivS, ir.DivU, ir.ShrS, ir.ShrU:
		if y.Stride == 0 && x.Stride >= -4 && x.Stride <= 4 && (last.Op != ir.Const || last.Aux > 3) {
			return Shape{Kind: Mostly}
		}
	case ir.And:
		switch {
		case last.Op != ir.Const, last.Aux&15 == 15:
			return guess(x, y)
		case last.Aux&15 == 0:
			return Shape{Kind: Mostly}
		}
	}
	switch {
	case last.Op != ir.Const:
	case v.Op == ir.Mul:
		return Shape{kind, x.Stride * last.Int()}
	case v.Op == ir.Shl:
		return Shape{kind, x.Stride << last.Aux}
	}
	return varies
}
