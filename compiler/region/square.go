package region

import "slices"

// factors says that product is x*y.
type factors struct{ x, y, product linear }

// relateSquares returns what holds between a product and the earlier ones like it, as
// those in the index of a packed triangle are. If both factors move by d,
//
//	j'*(j' + 1) - j*(j + 1) = d*(j' + j + 1)
//
// and that is at least, or at most, as many times j' + j + 1 as d is sure to be.
func (p *prover) relateSquares(f factors) *clause {
	const latest = 8
	if _, ok := proportion(f.x.terms, f.y.terms); !ok {
		return nil
	}
	facts := []*clause{anyOf(p.below(f.x, linear{}), p.below(f.y, linear{}), p.notAbove(linear{}, f.product))}
	for _, old := range p.squares[max(0, len(p.squares)-latest):] {
		d, dx := p.sum(f.y, -1, old.y), p.sum(f.x, -1, old.x)
		sign, ok := proportion(dx.terms, d.terms)
		if !ok || dx.constant != sign*d.constant {
			continue
		}
		slope, rise := p.sum(old.x, sign, f.y), p.sum(f.product, -1, old.product)
		facts = append(facts, anyOf(
			allOf(p.equal(d, linear{}), p.equal(rise, linear{})),
			p.isMultiple(rise, d, slope),
			p.isMultiple(rise.negated(), d.negated(), slope),
		))
	}
	p.squares = append(p.squares, f)
	return allOf(facts...)
}

// proportion returns 1 if two lists of terms are equal, and -1 if they are opposite.
func proportion(a, b []term) (sign int64, ok bool) {
	if slices.Equal(a, b) {
		return 1, true
	}
	return -1, slices.Equal(a, linear{terms: b}.negated().terms)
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
