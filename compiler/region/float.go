package region

import (
	"math"

	"github.com/hpart/hpart/internal/sym"
)

// Floats are bounded by interval arithmetic. Each operation is widened by more than any
// device's error, and a sum by that of its operands, so the bounds also hold where a compiler
// contracts or reorders the operations, as -cl-fast-relaxed-math lets it.

// A floatRange is the floats from lo to hi. If both are infinite it includes NaN.
type floatRange struct{ lo, hi float64 }

var anyFloat = floatRange{math.Inf(-1), math.Inf(1)}

const (
	relativeError = 0x1p-21 // 4 ulp of a float; a division may be off by 2.5
	// Operands beyond these could overflow, or be flushed to zero, in some order of the operations.
	largestFloat, smallestFloat = 0x1p40, 0x1p-40
)

func (r floatRange) magnitude() float64 { return max(math.Abs(r.lo), math.Abs(r.hi)) }

// widened allows for the error of an operation on numbers of some magnitude.
func (r floatRange) widened(magnitude float64) floatRange {
	if magnitude < largestFloat {
		slack := magnitude*relativeError + smallestFloat
		return floatRange{r.lo - slack, r.hi + slack}
	}
	return anyFloat
}

// integers returns the integers from the floor of lo to the floor of hi.
func (r floatRange) integers() interval {
	if r.magnitude() < largestFloat {
		return interval{int64(math.Floor(r.lo)), int64(math.Floor(r.hi))}
	}
	return everything
}

// unknownRange bounds an Unknown.
func (w *walker) unknownRange(x *sym.Expr) interval {
	bounds := typeRange(x.Type)
	if x.X == nil {
		return bounds
	}
	r := w.floatRangeOf(x.X)
	rounded := floatRange{r.lo, math.Ceil(r.hi)}.integers()
	if rounded.within(bounds) {
		return rounded
	}
	return bounds
}

func (w *walker) floatRangeOf(x *sym.Expr) floatRange {
	w.work--
	if w.work < 0 {
		return anyFloat
	}
	switch x.Op {
	case sym.FloatConst:
		return nearFloat(math.Float64frombits(uint64(x.Value)))
	case sym.Arg:
		return w.floatArgument(x)
	case sym.ToFloat:
		integers := w.rangeOf(w.eval(x.X))
		r := floatRange{float64(integers.lo), float64(integers.hi)}
		return r.widened(r.magnitude())
	case sym.Select:
		return w.chooseFloat(x)
	case sym.FloatAdd, sym.FloatSub, sym.FloatMul, sym.FloatDiv, sym.FloatMin, sym.FloatMax:
		return floatArithmetic(x.Op, w.floatRangeOf(x.X), w.floatRangeOf(x.Y))
	}
	return anyFloat
}

// nearFloat allows for a double that a device takes as a float.
func nearFloat(v float64) floatRange { return floatRange{v, v}.widened(math.Abs(v)) }

func (w *walker) floatArgument(x *sym.Expr) floatRange {
	asInteger := *x
	asInteger.Type.Signed = true
	bits, given := w.launch.uniform(&asInteger)
	switch {
	case !given:
		return anyFloat
	case x.Type.Bits == 32:
		return nearFloat(float64(math.Float32frombits(uint32(bits))))
	}
	return nearFloat(math.Float64frombits(uint64(bits)))
}

func (w *walker) chooseFloat(x *sym.Expr) floatRange {
	switch holds, known := w.decideOrFork(x.X); {
	case known && holds:
		return w.floatRangeOf(x.Y)
	case known:
		return w.floatRangeOf(x.Z)
	}
	a, b := w.floatRangeOf(x.Y), w.floatRangeOf(x.Z)
	return floatRange{min(a.lo, b.lo), max(a.hi, b.hi)}
}

func floatArithmetic(op sym.Op, a, b floatRange) floatRange {
	operands := max(a.magnitude(), b.magnitude())
	switch {
	case op == sym.FloatMin:
		return floatRange{min(a.lo, b.lo), min(a.hi, b.hi)}
	case op == sym.FloatMax:
		return floatRange{max(a.lo, b.lo), max(a.hi, b.hi)}
	case operands >= largestFloat, op == sym.FloatDiv && b.lo <= 0 && b.hi >= 0:
		return anyFloat
	case op == sym.FloatAdd:
		return floatRange{a.lo + b.lo, a.hi + b.hi}.widened(2 * operands)
	case op == sym.FloatSub:
		return floatRange{a.lo - b.hi, a.hi - b.lo}.widened(2 * operands)
	case op == sym.FloatDiv:
		b = floatRange{1 / b.hi, 1 / b.lo}
	}
	r := floatRange{min(a.lo*b.lo, a.lo*b.hi, a.hi*b.lo, a.hi*b.hi), max(a.lo*b.lo, a.lo*b.hi, a.hi*b.lo, a.hi*b.hi)}
	return r.widened(r.magnitude())
}
