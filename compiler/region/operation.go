package region

import (
	"github.com/hpart/hpart/internal/arith"
	"github.com/hpart/hpart/internal/sym"
)

// The functions here state integer operations in a theory. Where one operand is a
// constant they are exact: all come down to division by a constant and to choice.

// An operation identifies a symbol, so that equal operations give the same one.
type operation struct {
	op   sym.Op
	x, y string
}

// once returns the result of an operation, which compute gives the first time.
func (p *prover) once(op sym.Op, x, y linear, compute func() linear) linear {
	key := operation{op, x.key(), y.key()}
	result, ok := p.results[key]
	if !ok {
		result = compute()
		p.results[key] = result
	}
	return result
}

func (p *prover) operate(op sym.Op, x, y linear) linear {
	if x.isConstant() && y.isConstant() {
		if v, ok := sym.Apply(op, x.constant, y.constant); ok && finite(v) {
			return constant(v)
		}
	}
	commutes := op == sym.Mul || op == sym.BitAnd || op == sym.BitOr || op == sym.BitXor
	if commutes && x.isConstant() {
		x, y = y, x
	}
	switch op {
	case sym.Add:
		return p.sum(x, 1, y)
	case sym.Sub:
		return p.sum(x, -1, y)
	case sym.Min, sym.Max:
		return p.once(op, x, y, func() linear { return p.extreme(op, x, y) })
	}
	if y.isConstant() {
		if result, ok := p.byConstant(op, x, y.constant); ok {
			return result
		}
	}
	return p.once(op, x, y, func() linear { return p.nonlinearResult(op, x, y) })
}

func (p *prover) byConstant(op sym.Op, x linear, c int64) (linear, bool) {
	const longestShift = 60
	shifts := 0 <= c && c <= longestShift
	switch {
	case op == sym.Mul:
		return p.sum(linear{}, c, x), true
	case op == sym.Shl && shifts:
		return p.sum(linear{}, 1<<c, x), true
	case op == sym.Shr && shifts:
		return p.quotient(x, 1<<c), true
	case op == sym.Div && c > 0:
		return p.truncated(x, c), true
	case op == sym.Mod && c > 0 && p.rangeOf(x).lo >= 0:
		return p.remainder(x, c), true
	case op == sym.Mod && c > 0:
		return p.sum(x, -c, p.truncated(x, c)), true
	case op == sym.BitAnd:
		return p.masked(x, c), true
	case op == sym.BitOr:
		return p.sum(x.plus(c), -1, p.masked(x, c)), finite(x.constant + c)
	case op == sym.BitXor:
		return p.sum(x.plus(c), -2, p.masked(x, c)), finite(x.constant + c)
	}
	return linear{}, false
}

// quotient returns x/m, rounded down.
func (p *prover) quotient(x linear, m int64) linear {
	if r := p.rangeOf(x).floorDiv(m); r.point() {
		return constant(r.lo)
	}
	whole, rest := constant(arith.FloorDiv(x.constant, m)), constant(arith.FloorMod(x.constant, m))
	for _, t := range x.terms {
		if t.coefficient%m == 0 {
			whole.terms = append(whole.terms, term{t.variable, t.coefficient / m})
		} else {
			rest.terms = append(rest.terms, t)
		}
	}
	return p.sum(whole, 1, p.once(sym.Shr, rest, constant(-m), func() linear {
		r := p.rangeOf(rest).floorDiv(m)
		if r.point() {
			return constant(r.lo)
		}
		i, q := p.declare(r, rest)
		remainder := p.sum(rest, -m, q)
		p.define(i, allOf(p.notAbove(linear{}, remainder), p.below(remainder, constant(m))))
		return q
	}))
}

func (p *prover) define(i int, definition *clause) { p.symbols[i].definition = definition }

// truncated returns x/m, rounded towards zero.
func (p *prover) truncated(x linear, m int64) linear {
	if p.rangeOf(x).lo >= 0 {
		return p.quotient(x, m)
	}
	return p.once(sym.Div, x, constant(m), func() linear {
		return p.choose(p.notAbove(linear{}, x), p.below(x, linear{}), p.quotient(x, m), p.quotient(p.sum(x, 1, constant(m-1)), m))
	})
}

// remainder returns x modulo m, which is not negative.
func (p *prover) remainder(x linear, m int64) linear {
	return p.within(p.sum(x, -m, p.quotient(x, m)), interval{0, m - 1})
}

// within returns a form equal to l whose range shows that it lies in r.
func (p *prover) within(l linear, r interval) linear {
	own := p.rangeOf(l)
	if own.within(r) {
		return l
	}
	return p.once(sym.Narrow, l, linear{r.lo, []term{{0, r.hi}}}, func() linear {
		i, v := p.declare(own.meet(r), l)
		p.define(i, p.equal(v, l))
		return v
	})
}

// masked returns x & mask. Each run of ones picks a field: x & 0xf0 is x mod 256 - x mod 16.
func (p *prover) masked(x linear, mask int64) linear {
	if mask < 0 {
		return p.sum(x, -1, p.masked(x, ^mask))
	}
	var fields linear
	for mask != 0 {
		low := mask & -mask
		high := (mask + low) & -(mask + low)
		field := p.remainder(p.quotient(x, low), high/low)
		fields = p.sum(fields, low, field)
		mask &^= high - 1
	}
	return fields
}

// choose returns a where holds does, and b where fails does.
func (p *prover) choose(holds, fails *clause, a, b linear) linear {
	switch {
	case fails == never:
		return a
	case holds == never:
		return b
	}
	// Their common step stays in sight, for the divisions that follow.
	step := max(1, arith.GCD(arith.GCD(a.step(), b.step()), a.constant-b.constant))
	phase := arith.FloorMod(a.constant, step)
	r := p.rangeOf(a).hull(p.rangeOf(b))
	i, v := p.declare(r.add(interval{-phase, -phase}).floorDiv(step), a, b)
	v = p.sum(constant(phase), step, v)
	p.define(i, anyOf(allOf(holds, p.equal(v, a)), allOf(fails, p.equal(v, b))))
	return v
}

func (p *prover) extreme(op sym.Op, x, y linear) linear {
	rx, ry := p.rangeOf(x), p.rangeOf(y)
	if op == sym.Min {
		return p.within(p.choose(p.notAbove(x, y), p.below(y, x), x, y), interval{min(rx.lo, ry.lo), min(rx.hi, ry.hi)})
	}
	return p.within(p.choose(p.notAbove(y, x), p.below(x, y), x, y), interval{max(rx.lo, ry.lo), max(rx.hi, ry.hi)})
}

// convert returns x as a value of a type.
func (p *prover) convert(x linear, t sym.Type) linear {
	r, bounds := p.rangeOf(x), typeRange(t)
	switch {
	case r.finite() && r.within(bounds):
		return x
	case t.Bits < 64:
		return p.remainder(x.plus(-bounds.lo), 1<<t.Bits).plus(bounds.lo)
	}
	return p.once(sym.Wrap, x, constant(bounds.lo), func() linear {
		if r.finite() {
			return p.choose(p.notAbove(linear{}, x), p.below(x, linear{}), x, p.some(interval{infinity / 2, infinity}))
		}
		i, other := p.declare(bounds, x)
		p.symbols[i].nonlinear = true
		return p.keptWithin(x, interval{max(bounds.lo, -infinity/2), infinity / 2}, other)
	})
}

// keptWithin returns x where it lies in r, and other elsewhere.
func (p *prover) keptWithin(x linear, r interval, other linear) linear {
	lo, hi := constant(r.lo), constant(r.hi)
	return p.choose(allOf(p.notAbove(lo, x), p.notAbove(x, hi)), anyOf(p.below(x, lo), p.below(hi, x)), x, other)
}

// narrow returns an operand of mul24.
func (p *prover) narrow(x linear, t sym.Type) linear {
	bounds := typeRange(t)
	return p.once(sym.Narrow, x, constant(bounds.lo), func() linear {
		return p.keptWithin(x, bounds, p.some(interval{-1 << 31, 1<<32 - 1}))
	})
}

// nonlinearResult returns the result of an operation that is not linear.
func (p *prover) nonlinearResult(op sym.Op, x, y linear) linear {
	rx, ry := p.rangeOf(x), p.rangeOf(y)
	natural := rx.lo >= 0 && ry.lo >= 0
	r := everything
	switch {
	case op == sym.Mul:
		r = rx.mul(ry)
	case op == sym.Shl && ry.lo >= 0:
		r = rx.mul(interval{1 << min(ry.lo, 61), 1 << min(ry.hi, 61)})
	case op == sym.Shr && ry.lo >= 0, op == sym.Div && ry.lo > 0:
		r = rx.hull(interval{})
	case op == sym.Mod && ry.lo > 0:
		r = rx.hull(interval{}).meet(interval{-ry.hi, ry.hi})
	case op == sym.BitAnd && natural:
		r = interval{0, min(rx.hi, ry.hi)}
	case op == sym.BitAnd, op == sym.BitOr, op == sym.BitXor:
		r = bitRange(rx, ry)
	}
	// Operands that share no bit are added.
	if op == sym.BitOr || op == sym.BitXor {
		above := func(a linear, rb interval) bool {
			m := powerAbove(rb.hi)
			return rb.lo >= 0 && finite(m) && arith.GCD(a.step(), a.constant)%m == 0
		}
		if above(x, ry) || above(y, rx) {
			return p.sum(x, 1, y)
		}
	}
	i, v := p.declare(r, x, y)
	p.symbols[i].nonlinear = true
	if _, together := proportion(x, y); together && op == sym.Mul {
		put(&p.squares, i, square{x, y, v})
	}
	return v
}
