package region

import (
	"github.com/hpart/hpart/internal/arith"
	"github.com/hpart/hpart/internal/sym"
)

// arithmetic evaluates x, given its operands a and b.
func (w *walker) arithmetic(x *sym.Expr, a, b linear) linear {
	switch x.Op {
	case sym.Add:
		return w.sum(x, a, 1, b)
	case sym.Sub:
		return w.sum(x, a, -1, b)
	case sym.Mul:
		return w.multiply(x, a, b)
	case sym.Div, sym.Mod:
		return w.truncatedDivision(x, a, b)
	case sym.Shl, sym.Shr:
		return w.shift(x, a, b)
	case sym.BitAnd:
		return w.mask(x, a, b)
	case sym.BitOr, sym.BitXor:
		return w.mixBits(x, a, b)
	}
	return w.extreme(x, a, b)
}

// sum returns a + c*b.
func (w *walker) sum(x *sym.Expr, a linear, c int64, b linear) linear {
	if l, ok := combine(1, a, c, b); ok {
		return l
	}
	return w.within(x, w.rangeOf(a).add(w.rangeOf(b).scale(c)))
}

func (w *walker) multiply(x *sym.Expr, a, b linear) linear {
	switch {
	case a.isConstant():
		return w.sum(x, linear{}, a.constant, b)
	case b.isConstant():
		return w.sum(x, linear{}, b.constant, a)
	}
	step := product(arith.GCD(a.step(), a.constant), arith.GCD(b.step(), b.constant))
	if !finite(step) {
		step = 1
	}
	if _, isSquare := proportion(a, b); isSquare && len(a.terms) > 1 {
		w.unroll(a)
	}
	r := w.rangeOf(a).mul(w.rangeOf(b))
	if closer, ok := w.state.quadraticRange(a, b); ok {
		r = r.meet(closer)
	}
	return w.opaque(x, r, step, 0)
}

// divide returns the quotient, rounded down, and the remainder of l by m > 0, if
// they are linear. If a change to the state would make them so, it asks for that.
func (w *walker) divide(l linear, m int64) (quotient, remainder linear, ok bool) {
	s := w.state
	if q := s.rangeOf(l).floorDiv(m); q.point() {
		return constant(q.lo), l.plus(-q.lo * m), true
	}
	remainder.constant = l.constant
	for _, t := range l.terms {
		if t.coefficient%m == 0 {
			quotient.terms = append(quotient.terms, term{t.variable, t.coefficient / m})
		} else {
			remainder.terms = append(remainder.terms, t)
		}
	}
	q := s.rangeOf(remainder).floorDiv(m)
	if q.point() {
		return quotient.plus(q.lo), remainder.plus(-q.lo * m), true
	}
	if !q.finite() || !s.allFree(remainder) || w.requested() {
		return linear{}, linear{}, false
	}

	// If the remainder is c*(v + shift) plus less than c, and c divides m, then
	// dividing it by m comes to dividing v + shift by m/c.
	t := remainder.top()
	if c := t.coefficient; c > 0 && m%c == 0 && s.variables[t.variable].finite() {
		if shift := s.boxRange(remainder, t.variable).floorDiv(c); shift.point() {
			w.factor(t.variable, m/c, shift.lo)
			return linear{}, linear{}, false
		}
	}
	if q.hi == q.lo+1 {
		w.cut(remainder.plus(1 - q.hi*m))
	}
	return linear{}, linear{}, false
}

// maxFactors ends the factoring of a state. Without it, i/7 and (i+1)/7 would
// each undo what was done for the other, for ever.
const maxFactors = 8

// factor cuts the incomplete first and last rows of n off v + shift, and then
// has the variable replaced by row and column.
func (w *walker) factor(v int, n, shift int64) {
	r := w.state.variables[v].add(interval{shift, shift})
	rows := r.floorDiv(n)
	switch {
	case arith.FloorMod(r.lo, n) != 0 && w.cut(atMost(v, (rows.lo+1)*n-1-shift)):
	case arith.FloorMod(r.hi+1, n) != 0 && w.cut(atMost(v, rows.hi*n-1-shift)):
	case w.forks >= 0 && w.state.factors < maxFactors:
		w.state.factor(v, n, shift)
		w.request.factored = true
	}
}

func (w *walker) truncatedDivision(x *sym.Expr, a, b linear) linear {
	ra, rb := w.rangeOf(a), w.rangeOf(b)
	if rb.lo <= 0 && rb.hi >= 0 {
		// OpenCL lets a division by zero give any value.
		return w.within(x, everything)
	}
	if a.isConstant() && b.isConstant() {
		if x.Op == sym.Div {
			return constant(a.constant / b.constant)
		}
		return constant(a.constant % b.constant)
	}
	if b.isConstant() && b.constant > 0 && ra.lo >= 0 {
		if quotient, remainder, ok := w.divide(a, b.constant); ok {
			if x.Op == sym.Div {
				return quotient
			}
			return remainder
		}
	}
	switch {
	case x.Op == sym.Mod:
		bound := rb.magnitude()
		if finite(bound) {
			bound--
		}
		return w.within(x, ra.hull(interval{}).meet(interval{-bound, bound}))
	case rb.lo > 0 && rb.finite():
		return w.within(x, ra.truncDiv(rb.lo).hull(ra.truncDiv(rb.hi)))
	}
	return w.within(x, interval{-ra.magnitude(), ra.magnitude()})
}

func (w *walker) shift(x *sym.Expr, a, b linear) linear {
	ra, rb := w.rangeOf(a), w.rangeOf(b)
	if rb.lo < 0 {
		return w.within(x, everything)
	}
	power := func(n int64) int64 { return 1 << min(n, 61) }
	least, most := power(rb.lo), power(rb.hi)
	if x.Op == sym.Shl {
		if least == most && finite(least) {
			return w.sum(x, linear{}, least, a)
		}
		return w.within(x, ra.mul(interval{least, most}))
	}
	if !finite(most) {
		return w.within(x, ra.floorDiv(min(least, infinity/2)).hull(interval{max(-1, min(ra.lo, 0)), 0}))
	}
	if least == most {
		if quotient, _, ok := w.divide(a, least); ok {
			return quotient
		}
	}
	return w.within(x, ra.floorDiv(least).hull(ra.floorDiv(most)))
}

// mask evaluates a & b. A constant with one run of ones picks a field:
// a & 0xf0 is a mod 256 - a mod 16.
func (w *walker) mask(x *sym.Expr, a, b linear) linear {
	if a.isConstant() {
		a, b = b, a
	}
	step := int64(1)
	if b.isConstant() {
		if a.isConstant() || b.constant == 0 {
			return constant(a.constant & b.constant)
		}
		step = b.constant & -b.constant
		if above := b.constant + step; above >= 0 && above&(above-1) == 0 && finite(above) {
			upper, ok := a, true
			if above != 0 {
				_, upper, ok = w.divide(a, above)
			}
			if ok {
				if _, lower, ok := w.divide(a, step); ok {
					return w.sum(x, upper, -1, lower)
				}
			}
		}
	}
	ra, rb := w.rangeOf(a), w.rangeOf(b)
	r := bitRange(ra, rb)
	for _, operand := range [...]interval{ra, rb} {
		if operand.lo >= 0 {
			r = r.meet(interval{0, operand.hi})
		}
	}
	return w.opaque(x, r, step, 0)
}

// mixBits evaluates a | b and a ^ b, which keep the bits of the larger operand
// that lie above those of the smaller.
func (w *walker) mixBits(x *sym.Expr, a, b linear) linear {
	if a.isConstant() && b.isConstant() {
		if x.Op == sym.BitOr {
			return w.number(x, a.constant|b.constant, true)
		}
		return w.number(x, a.constant^b.constant, true)
	}
	ra, rb := w.rangeOf(a), w.rangeOf(b)
	if ra.magnitude() < rb.magnitude() {
		a, b = b, a
		ra, rb = rb, ra
	}
	if m := powerAbove(rb.magnitude()); rb.lo >= 0 && finite(m) {
		if arith.GCD(a.step(), a.constant)%m == 0 {
			return w.sum(x, a, 1, b)
		}
		if high, _, ok := w.divide(a, m); ok {
			return w.sum(x, w.variable(name{expr: x, step: 1, modulus: m}, interval{0, m - 1}), m, high)
		}
	}
	return w.within(x, bitRange(ra, rb))
}

// bitRange bounds any bitwise operation on values in a and b.
func bitRange(a, b interval) interval {
	m := powerAbove(max(a.magnitude(), b.magnitude()))
	r := interval{-m, m}
	if finite(m) {
		r.hi--
	}
	if a.lo >= 0 && b.lo >= 0 {
		r.lo = 0
	}
	return r
}

// extreme evaluates Min and Max.
func (w *walker) extreme(x *sym.Expr, a, b linear) linear {
	if d, ok := combine(1, a, -1, b); ok {
		if r := w.rangeOf(d); r.hi <= 0 || r.lo >= 0 {
			if (r.hi <= 0) == (x.Op == sym.Min) {
				return a
			}
			return b
		}
		if w.sharp && len(d.terms) == 1 && w.state.allFree(d) {
			w.cut(d)
		}
	}
	ra, rb := w.rangeOf(a), w.rangeOf(b)
	if x.Op == sym.Min {
		return w.either(x, a, b, interval{min(ra.lo, rb.lo), min(ra.hi, rb.hi)})
	}
	return w.either(x, a, b, interval{max(ra.lo, rb.lo), max(ra.hi, rb.hi)})
}
