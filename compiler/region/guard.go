package region

import "github.com/hpart/hpart/internal/sym"

// The functions here narrow a state to the executions in which a condition
// holds. They own the state that they are given, and pass next the states that
// together cover those executions: none, if there are none.

// values passes next the form of x - y in each part of s. y may be nil.
// ok is false where the difference is too large to have a form.
func (w *walker) values(s *state, x, y *sym.Expr, next func(s *state, l linear, ok bool)) {
	w.enter(s)
	l, ok := w.difference(x, y)
	if !w.requested() {
		next(s, l, ok)
		return
	}
	again := func(s *state) { w.values(s, x, y, next) }
	switch r := w.request; {
	case r.factored:
		again(s)
	case r.unrolled != nil:
		w.eachIteration(s, *r.unrolled, again)
	case r.cut != nil:
		w.fork(s, *r.cut, again)
	default:
		w.forks--
		for holds, part := range [...]*state{s.clone(), s} {
			w.assume(part, r.condition, holds == 1, func(s *state) {
				s.decisions = append(s.decisions, decision{r.condition, holds == 1})
				again(s)
			})
		}
	}
}

// eachIteration passes next the part of s for each value of a counter. Each may cost as much
// as s might have, but no other loop is taken apart in it.
func (w *walker) eachIteration(s *state, counter int, next func(*state)) {
	forks, work := w.forks, w.work
	w.unrolls = false
	for k := s.variables[counter].lo; k <= s.variables[counter].hi; k++ {
		w.forks, w.work = forks, work
		one := s.clone()
		if one.constrain(atMost(counter, k)) && one.constrain(atMost(counter, k-1).opposite()) {
			next(one)
		}
	}
	w.unrolls = true
}

// fork passes next the part of s where l is at most 0, and then the rest.
func (w *walker) fork(s *state, l linear, next func(*state)) {
	w.forks--
	rest := s.clone()
	w.constrain(s, l, next)
	w.constrain(rest, l.opposite(), next)
}

func (w *walker) constrain(s *state, l linear, next func(*state)) {
	if !s.constrain(l) {
		return
	}
	if test, ok := s.ragged(); ok && w.forks > 0 {
		w.fork(s, test, next)
		return
	}
	next(s)
}

func (w *walker) assume(s *state, x *sym.Expr, holds bool, next func(*state)) {
	w.work--
	if w.work < 0 {
		s.exact = false
		next(s)
		return
	}
	switch {
	case x.Op == sym.Not:
		w.assume(s, x.X, !holds, next)
	case x.Op == sym.And && holds, x.Op == sym.Or && !holds:
		w.assume(s, x.X, holds, func(s *state) { w.assume(s, x.Y, holds, next) })
	case x.Op == sym.And, x.Op == sym.Or:
		w.assumeEither(s, x, holds, next)
	case x.Op == sym.Reached:
		w.assumeReached(s, x, holds, next)
	case x.Op == sym.Less, x.Op == sym.Equal:
		w.compare(s, x.Op, x.X, x.Y, holds, next)
	default:
		w.compare(s, sym.Equal, x, nil, !holds, next)
	}
}

// assumeEither assumes that x.X or x.Y has the value holds.
func (w *walker) assumeEither(s *state, x *sym.Expr, holds bool, next func(*state)) {
	for _, sides := range [...][2]*sym.Expr{{x.X, x.Y}, {x.Y, x.X}} {
		if value, known := w.decideIn(s, sides[0]); known && value == holds {
			next(s)
			return
		} else if known {
			w.assume(s, sides[1], holds, next)
			return
		}
	}
	if w.forks <= 0 || x.X.Op == sym.Unknown || x.Y.Op == sym.Unknown {
		s.exact = false
		next(s)
		return
	}
	w.forks--
	other := s.clone()
	w.assume(s, x.X, holds, next)
	w.assume(other, x.Y, holds, next)
}

func (w *walker) compare(s *state, op sym.Op, x, y *sym.Expr, holds bool, next func(*state)) {
	w.values(s, x, y, func(s *state, d linear, ok bool) {
		switch {
		case !ok:
			s.exact = false
			next(s)
		case op == sym.Less && holds:
			w.constrain(s, d.plus(1), next)
		case op == sym.Less:
			w.constrain(s, d.negated(), next)
		case holds:
			w.constrain(s, d, func(s *state) { w.constrain(s, d.negated(), next) })
		default:
			w.assumeNonzero(s, d, next)
		}
	})
}

func (w *walker) assumeNonzero(s *state, d linear, next func(*state)) {
	below, above := d.plus(1), d.opposite()
	switch r := s.rangeOf(d); {
	case r.lo >= 0:
		w.constrain(s, above, next)
	case r.hi <= 0:
		w.constrain(s, below, next)
	case w.forks > 0 && len(d.terms) == 1 && s.allFree(d):
		w.forks--
		other := s.clone()
		w.constrain(s, below, next)
		w.constrain(other, above, next)
	default:
		s.exact = false
		next(s)
	}
}

// aside runs f in the state s, which it may neither cut nor factor, and then
// resumes the evaluation in progress.
func (w *walker) aside(s *state, f func()) {
	state, forks, request := w.state, w.forks, w.request
	w.enter(s)
	w.forks = -1
	f()
	w.enter(state)
	w.forks, w.request = forks, request
}

func (w *walker) decideIn(s *state, x *sym.Expr) (holds, known bool) {
	w.aside(s, func() { holds, known = w.decide(x) })
	return holds, known
}
