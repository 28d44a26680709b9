package region

import "slices"

// A square says that product is x*y, whose factors rise or fall together, as in the index
// of a packed triangle. If they move by d,
//
//	j'*(j' + 1) - j*(j + 1) = d*(j' + j + 1)
//
// and that is at least, or at most, as many times j' + j + 1 as d is sure to be.
type square struct{ x, y, product linear }

// squaresIn returns what holds between the squares from which a form is computed.
func (p *prover) squaresIn(l linear) *clause {
	const few = 8
	if len(p.squares) == 0 {
		return always
	}
	var found []square
	var facts []*clause
	symbols := l.symbols()
	for i := 0; i < len(symbols) && len(found) < few; i++ {
		if s, ok := p.squares[symbols[i]]; ok {
			facts = append(facts, anyOf(p.below(s.x, linear{}), p.below(s.y, linear{}), p.notAbove(linear{}, s.product)))
			for _, other := range found {
				facts = append(facts, p.relate(other, s))
			}
			found = append(found, s)
		}
		for _, operand := range p.symbols[symbols[i]].operands {
			p.work -= len(symbols)
			isListed := func(v int) bool { return slices.Contains(symbols, v) }
			symbols = append(symbols, slices.DeleteFunc(operand.symbols(), isListed)...)
		}
	}
	return allOf(facts...)
}

// relate returns what holds between two squares.
func (p *prover) relate(a, b square) *clause {
	d, dx := p.sum(b.y, -1, a.y), p.sum(b.x, -1, a.x)
	sign, ok := proportion(dx, d)
	if !ok || dx.constant != sign*d.constant {
		return always
	}
	slope, rise := p.sum(a.x, sign, b.y), p.sum(b.product, -1, a.product)
	return anyOf(
		allOf(p.equal(d, linear{}), p.equal(rise, linear{})),
		p.isMultiple(rise, d, slope),
		p.isMultiple(rise.negated(), d.negated(), slope),
	)
}

// proportion returns 1 if two forms have equal terms, and -1 if they have opposite ones.
func proportion(a, b linear) (sign int64, ok bool) {
	if slices.Equal(a.terms, b.terms) {
		return 1, true
	}
	return -1, slices.Equal(a.terms, b.negated().terms)
}

// isMultiple holds wherever times is positive and total is times*each.
func (p *prover) isMultiple(total, times, each linear) *clause {
	twice := p.sum(linear{}, 2, each)
	further := anyOf(
		allOf(p.notAbove(linear{}, each), p.notAbove(twice, total)),
		allOf(p.below(each, linear{}), p.notAbove(total, twice)),
	)
	return anyOf(allOf(p.equal(times, constant(1)), p.equal(total, each)), allOf(p.below(constant(1), times), further))
}

// quadraticRange bounds a*b, if both follow one variable and nothing else. The extremes of
// a parabola are at its ends, or beside the midpoint of its roots.
func (s *state) quadraticRange(a, b linear) (r interval, ok bool) {
	if len(a.terms) != 1 || len(b.terms) != 1 || a.terms[0].variable != b.terms[0].variable {
		return interval{}, false
	}
	span := s.variables[a.terms[0].variable].interval
	if !s.boxRange(a, -1).finite() || !s.boxRange(b, -1).finite() || !span.finite() {
		return interval{}, false
	}
	at := func(v int64) interval {
		v = max(span.lo, min(v, span.hi))
		value := product(a.constant+a.terms[0].coefficient*v, b.constant+b.terms[0].coefficient*v)
		return interval{value, value}
	}
	middle := (-a.constant/a.terms[0].coefficient - b.constant/b.terms[0].coefficient) / 2
	r = at(span.lo).hull(at(span.hi))
	for v := middle - 2; v <= middle+2; v++ {
		r = r.hull(at(v))
	}
	return r, r.finite()
}
