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
	comparison := test
	if test.Op == sym.Not {
		comparison = test.X
	}
	if comparison.Op != sym.Less && comparison.Op != sym.Equal {
		return 0, false
	}
	s, counter := s.during(iter, interval{0, infinity})
	var d linear
	w.aside(s, func() {
		trust := w.trust
		w.trust = true
		d, ok = w.difference(comparison.X, comparison.Y)
		w.trust = trust
	})
	// Turn d so that the loop goes on while it is negative.
	switch {
	case comparison.Op == sym.Equal && d.coefficient(counter) < 0:
		d = d.negated()
	case comparison.Op == sym.Less && test != comparison:
		d = d.negated().plus(-1)
	}
	step, start := d.coefficient(counter), s.rangeOf(d.without(counter)).lo
	if !ok || step <= 0 || !finite(start) {
		return 0, false
	}
	return max(0, -arith.FloorDiv(start, step)), true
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
	return w.within(x, interval{0, last})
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
