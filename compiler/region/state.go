package region

import (
	"slices"

	"github.com/hpart/hpart/internal/arith"
	"github.com/hpart/hpart/internal/sym"
)

// A state describes a set of executions, by work-item and loop iteration: those
// in which each variable lies in its interval and all facts hold.
//
// It always holds every execution that it stands for. While exact is set it
// holds no others, given that its facts hold and its loops get that far.
type state struct {
	variables []variable
	facts     []linear    // each is at most 0
	decisions []decision  // conditions that are known although no fact shows it
	loops     []*sym.Expr // the Reached conditions that have been assumed
	factors   int         // how many variables have been factored
	exact     bool
	arena     *arena
}

// A variable is free if it numbers executions, as a work-item's index does, so
// that each of its values occurs. Otherwise it stands for a value of which only
// the range is known.
type variable struct {
	name
	interval
	free bool
	// parts, once set, has taken the variable's place.
	parts *linear
}

// A name says what a variable stands for: expr is phase + step*variable, or, if
// modulus is not zero, expr modulo that is. If unaddressed is set, the variable is
// the index of the Sample expr before the sampler's addressing mode applies.
type name struct {
	expr                 *sym.Expr
	step, phase, modulus int64
	unaddressed          bool
}

func whole(x *sym.Expr) name { return name{expr: x, step: 1} }

type decision struct {
	condition *sym.Expr
	holds     bool
}

func (s *state) clone() *state {
	c := s.arena.state(len(s.variables) + 2)
	variables := append(c.variables, s.variables...)
	*c = *s
	c.variables = variables
	c.facts = slices.Clone(s.facts)
	c.decisions = slices.Clip(s.decisions)
	c.loops = slices.Clip(s.loops)
	return c
}

func (s *state) find(n name) int {
	for i := range s.variables {
		if s.variables[i].name == n {
			return i
		}
	}
	return -1
}

func (s *state) add(n name, r interval, free bool) int {
	s.variables = append(s.variables, variable{name: n, interval: r, free: free})
	return len(s.variables) - 1
}

// value returns the simplest form of a variable.
func (s *state) value(i int) linear {
	switch v := &s.variables[i]; {
	case v.parts != nil:
		return s.fold(*v.parts)
	case v.point():
		return constant(v.lo)
	}
	return linear{terms: alone(i)}
}

// fold replaces the variables that have a single value.
func (s *state) fold(l linear) linear {
	for _, t := range l.terms {
		if v := &s.variables[t.variable]; v.point() {
			if folded, ok := combine(1, l.without(t.variable), t.coefficient, constant(v.lo)); ok {
				l = folded
			}
		}
	}
	return l
}

// during returns a copy of s that has forgotten all that can change within the
// loop with the given counter, and in which the counter ranges over r.
func (s *state) during(iter *sym.Expr, r interval) (c *state, counter int) {
	c = s.clone()
	for i := range c.variables {
		if x := c.variables[i].expr; x != nil && x.Newest >= iter.Serial {
			c.variables[i].name = name{}
		}
	}
	c.decisions = slices.DeleteFunc(slices.Clone(c.decisions), func(d decision) bool {
		return d.condition.Newest >= iter.Serial
	})
	return c, c.add(whole(iter), r, true)
}

func (s *state) allFree(l linear) bool {
	return !slices.ContainsFunc(l.terms, func(t term) bool { return !s.variables[t.variable].free })
}

// boxRange bounds l by the variables' intervals, leaving out the term in skip.
func (s *state) boxRange(l linear, skip int) interval {
	r := interval{saturate(l.constant), saturate(l.constant)}
	for _, t := range l.terms {
		if t.variable != skip {
			r = r.add(s.variables[t.variable].scale(t.coefficient))
		}
	}
	return r
}

// rangeOf bounds l, using one fact at a time to cancel a variable: from
// i + 512*k - n + 1 <= 0 it follows that 4*i + 2048*k is at most 4*n - 4.
func (s *state) rangeOf(l linear) interval {
	r := s.boxRange(l, -1)
	for _, fact := range s.facts {
		for _, t := range fact.terms {
			c := l.coefficient(t.variable)
			if c == 0 {
				continue
			}
			g := arith.GCD(c, t.coefficient)
			a, b := abs(t.coefficient)/g, abs(c)/g
			if (c > 0) == (t.coefficient > 0) {
				if upper, ok := combine(a, l, -b, fact); ok {
					r.hi = min(r.hi, s.boxRange(upper, -1).floorDiv(a).hi)
				}
			} else if lower, ok := combine(a, l, b, fact); ok {
				r.lo = max(r.lo, s.boxRange(lower, -1).floorDiv(a).lo)
			}
		}
	}
	return r
}

// maxFacts bounds the cost of rangeOf. Forgetting a fact only widens a state.
const maxFacts = 12

// constrain keeps the executions in which l is at most 0, and reports whether
// there may be any.
func (s *state) constrain(l linear) bool {
	if s.boxRange(l, -1).hi <= 0 {
		return true
	}
	if s.rangeOf(l).lo > 0 {
		return false
	}
	s.exact = s.exact && s.allFree(l)
	s.facts = append(s.facts, l)
	for range 2 {
		for _, fact := range slices.Backward(s.facts) {
			if !s.tighten(fact) {
				return false
			}
		}
	}
	s.facts = slices.DeleteFunc(s.facts, func(fact linear) bool { return s.boxRange(fact, -1).hi <= 0 })
	if len(s.facts) > maxFacts {
		s.facts, s.exact = s.facts[1:], false
	}
	return true
}

// tighten narrows each variable of a fact to what the others leave it.
func (s *state) tighten(fact linear) bool {
	for _, t := range fact.terms {
		rest := s.boxRange(fact, t.variable).lo
		if !finite(rest) {
			continue
		}
		v := &s.variables[t.variable]
		if t.coefficient > 0 {
			v.hi = min(v.hi, arith.FloorDiv(-rest, t.coefficient))
		} else {
			v.lo = max(v.lo, -arith.FloorDiv(-rest, -t.coefficient))
		}
		if v.lo > v.hi {
			return false
		}
	}
	return true
}

// ragged finds a fact that cuts into just one value of its top variable, as
// i + 512*k < n cuts only the last k. It returns the test for that value's
// absence: on either side of the test, the fact becomes a matter of intervals.
func (s *state) ragged() (linear, bool) {
	for _, fact := range s.facts {
		fact = s.fold(fact)
		if len(fact.terms) < 2 || !s.allFree(fact) {
			continue
		}
		t := fact.top()
		if excess := s.boxRange(fact, -1); excess.finite() && excess.hi <= abs(t.coefficient) {
			if t.coefficient > 0 {
				return atMost(t.variable, s.variables[t.variable].hi-1), true
			}
			return atMost(t.variable, s.variables[t.variable].lo), true
		}
	}
	return linear{}, false
}

// factor replaces a free variable v by the quotient and remainder of v + shift
// by n. That is exact if the range of v + shift starts and ends on multiples of n.
func (s *state) factor(v int, n, shift int64) {
	r := s.variables[v].add(interval{shift, shift})
	s.exact = s.exact && arith.FloorMod(r.lo, n) == 0 && arith.FloorMod(r.hi+1, n) == 0
	s.factors++
	quotient := s.add(name{}, r.floorDiv(n), true)
	remainder := s.add(name{}, interval{0, n - 1}, true)
	parts := linear{-shift, []term{{quotient, n}, {remainder, 1}}}

	// The old variable keeps its interval, so a form that cannot be rewritten stays true.
	rewrite := func(l linear) linear {
		rewritten, ok := combine(1, l.without(v), l.coefficient(v), parts)
		if !ok {
			s.exact = false
			return l
		}
		return rewritten
	}
	for i, fact := range s.facts {
		s.facts[i] = rewrite(fact)
	}
	for i := range s.variables {
		if old := s.variables[i].parts; old != nil {
			rewritten := rewrite(*old)
			s.variables[i].parts = &rewritten
		}
	}
	s.variables[v].parts = &parts
	s.variables[v].free = false
}
