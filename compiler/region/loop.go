package region

import (
	"github.com/hpart/hpart/internal/arith"
	"github.com/hpart/hpart/internal/sym"
)

// lastIteration bounds a loop's counter: it returns a k at which again fails for
// every execution of s, or infinity.
//
// The k is guessed as if nothing wrapped, and then checked with all conversions
// in force, so a wrong guess costs precision only. For i = gid + 512*k and the
// test i < 4900, the guess from gid >= 0 is 10, and gid + 5120 < 4900 never holds.
func (w *walker) lastIteration(s *state, iter, again *sym.Expr) int64 {
	last := int64(infinity)
	for _, test := range again.Conjuncts() {
		fails := func(k int64) bool {
			at, _ := s.during(iter, interval{k, k})
			holds, known := w.decideIn(at, test)
			return known && !holds
		}
		if test.Newest < iter.Serial {
			if fails(0) {
				return 0
			}
			continue
		}
		if k, ok := w.guessLast(s, iter, test); ok && fails(k) {
			last = min(last, k)
			continue
		}
		if test.Uses&(sym.UsesUnknown|sym.UsesLoad) != 0 {
			continue
		}
		// A counter that is shifted lasts 64 iterations at most; others get a rough bound.
		const stepped, longest = 64, 1 << 32
		for k := int64(0); k < min(last, longest); k += max(1, k/stepped*stepped) {
			if fails(k) {
				last = k
			}
		}
	}
	return last
}

// guessLast solves a comparison that is linear in the counter.
func (w *walker) guessLast(s *state, iter, test *sym.Expr) (k int64, ok bool) {
	s, counter := s.during(iter, interval{0, infinity})
	trust := w.trust
	w.trust = true
	d, ok := w.shortfall(s, counter, test)
	w.trust = trust
	step, start := d.coefficient(counter), s.rangeOf(d.without(counter)).lo
	if !ok || step <= 0 || !finite(start) {
		return 0, false
	}
	return max(0, -arith.FloorDiv(start, step)), true
}

// shortfall returns a form that is negative while a loop's test holds. For a test of
// equality, it is so only until the two sides meet.
func (w *walker) shortfall(s *state, counter int, test *sym.Expr) (d linear, ok bool) {
	comparison := test
	if test.Op == sym.Not {
		comparison = test.X
	}
	if comparison.Op != sym.Less && comparison.Op != sym.Equal {
		return linear{}, false
	}
	w.aside(s, func() { d, ok = w.difference(comparison.X, comparison.Y) })
	switch {
	case comparison.Op == sym.Equal && d.coefficient(counter) < 0:
		d = d.negated()
	case comparison.Op == sym.Less && test != comparison:
		d = d.negated().plus(-1)
	}
	return d, ok
}

// unroll asks for the iterations of a short loop to be taken one by one, if its counter makes the longest
// steps in a form of which only a range will be kept. That of all iterations would tell nothing about a slice:
//
//	x[column[k*n + i]]    value[start[k] + i]    a[(k*n + i)*(k*n + i + 1)/2]
func (w *walker) unroll(l linear) bool {
	const shortLoop = 64
	if !w.unrolls || w.forks < 0 || w.requested() || l.isConstant() {
		return false
	}
	counter := l.top().variable
	v := &w.state.variables[counter]
	if v.expr == nil || v.expr.Op != sym.Iter || !v.free || v.hi-v.lo >= shortLoop {
		return false
	}
	w.request.unrolled = &counter
	return true
}

// survives reports whether again holds in all executions of s throughout the
// first n iterations.
func (w *walker) survives(s *state, iter, again *sym.Expr, n int64) bool {
	if n == 0 {
		return true
	}
	if !finite(n) {
		return false
	}
	const stepped = 64
	holdsIn := func(r interval) bool {
		at, _ := s.during(iter, r)
		holds, known := w.decideIn(at, again)
		return known && holds
	}
	if holdsIn(interval{0, n - 1}) {
		return true
	}
	for k := range n {
		if n > stepped || !holdsIn(interval{k, k}) {
			return false
		}
	}
	return true
}

func (w *walker) assumeReached(s *state, x *sym.Expr, holds bool, next func(*state)) {
	if !holds || s.find(whole(x.X)) >= 0 {
		s.exact = false
		next(s)
		return
	}
	s.add(whole(x.X), interval{0, w.lastIteration(s, x.X, x.Y)}, true)
	s.loops = append(s.loops, x)
	next(s)
}

func (w *walker) trips(x *sym.Expr) linear {
	s := w.state
	last := w.lastIteration(s, x.X, x.Y)
	if w.survives(s, x.X, x.Y, last) {
		return constant(last)
	}
	trips := w.within(x, interval{0, last})
	if finite(last) && x.Uses&(sym.UsesLoad|sym.UsesUnknown) != 0 {
		w.limitTrips(x, trips, last)
	}
	return trips
}

// limitTrips tells the state that a loop's tests held in the iteration before its last. So
// after "j = i; while (j > 0 && ...) j--", j is not negative, whatever i is.
func (w *walker) limitTrips(x *sym.Expr, trips linear, last int64) {
	s := w.state
	for _, test := range x.Y.Conjuncts() {
		if isOrder := test.Op == sym.Less || test.Op == sym.Not && test.X.Op == sym.Less; !isOrder {
			continue
		}
		inLoop, counter := s.during(x.X, interval{0, last})
		d, ok := w.shortfall(inLoop, counter, test)
		step := d.coefficient(counter)
		if !ok || step <= 0 || len(d.terms) < 2 || d.terms[len(d.terms)-1].variable != counter {
			continue // it is a plain bound, or has variables that s lacks
		}
		before := d.without(counter).plus(1 - step)
		fact, ok := combine(1, before, step, trips)
		if ok && s.rangeOf(before).hi <= 0 {
			s.constrain(fact)
		}
	}
}

// certain reports whether every combination of the values of the state's free
// variables is an execution that happens.
func (w *walker) certain(s *state) bool {
	if !s.exact || len(s.facts) > 0 {
		return false
	}
	for _, loop := range s.loops {
		last := s.rangeOf(s.value(s.find(whole(loop.X)))).hi
		if !w.survives(s, loop.X, loop.Y, last) {
			return false
		}
	}
	return true
}
