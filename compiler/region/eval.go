package region

import (
	"github.com/hpart/hpart/internal/arith"
	"github.com/hpart/hpart/internal/sym"
)

// A walker evaluates expressions to linear forms over a state's variables.
//
// With the launch's scalars known, y*width + x is linear, and so describes a
// strided box. An operation that is not linear over the whole state is dealt
// with in one of three ways: the state is cut in two along the place where the
// operation bends (i-1 as a uint, at i = 0); a variable is factored (i becomes
// width*y + x for i/width); or the result becomes a new variable, of which
// only the range is known. The last is always possible and always safe.
type walker struct {
	launch *Launch
	slice  Slice
	scans  *scanner // nil if buffer contents are not to be consulted

	// loaded says that a value from a buffer was asked for.
	loaded bool

	state *state
	memo  []memoEntry
	now   uint32

	forks   int     // how many more times the current step may cut a state; if negative, it may not factor either
	request request // what eval needs done to the state before it is tried again
	sharp   bool    // cut states at min and max too, which is slower and more often exact
	unrolls bool    // an address is being evaluated, for which a loop may be taken apart
	trust   bool    // take conversions not to wrap; for guesses only
	work    int     // nodes that may still be evaluated before all results are widened
}

type memoEntry struct {
	value linear
	when  uint32
}

// A request has at most one of its fields set.
type request struct {
	cut       *linear
	condition *sym.Expr
	factored  bool
	unrolled  *int // a loop's counter, among the state's variables
}

func (w *walker) enter(s *state) {
	w.state, w.request = s, request{}
	w.now++
}

func (w *walker) requested() bool { return w.request != request{} }

// cut asks for the state to be cut where l passes 0, if that is affordable.
func (w *walker) cut(l linear) bool {
	if w.forks > 0 && !w.requested() {
		kept := l // so that l reaches the heap only here
		w.request.cut = &kept
	}
	return w.requested()
}

// opaque returns a variable for x, whose values lie in r and are congruent to
// phase modulo step.
func (w *walker) opaque(x *sym.Expr, r interval, step, phase int64) linear {
	if r.point() {
		return constant(r.lo)
	}
	step = max(step, 1)
	phase = arith.FloorMod(phase, step)
	steps := r.add(interval{step - 1 - phase, -phase}).floorDiv(step)
	if steps.lo > steps.hi {
		// No execution evaluates x here, so any value will do.
		steps.hi = steps.lo
	}
	l, ok := combine(step, w.variable(name{expr: x, step: step, phase: phase}, steps), 1, constant(phase))
	if !ok {
		return w.variable(whole(x), everything)
	}
	return l
}

// variable returns the named variable, which lies in r.
func (w *walker) variable(n name, r interval) linear {
	s := w.state
	i := s.find(n)
	if i < 0 {
		i = s.add(n, r, false)
	} else if both := s.variables[i].meet(r); both.lo <= both.hi {
		s.variables[i].interval = both
	}
	return s.value(i)
}

func (w *walker) within(x *sym.Expr, r interval) linear { return w.opaque(x, r, 1, 0) }

func (w *walker) rangeOf(l linear) interval { return w.state.rangeOf(l) }

func typeRange(t sym.Type) interval {
	lo, hi := t.Bounds()
	return interval{saturate(lo), saturate(hi)}
}

// number returns the form of x, given its value. One that did not fit is a
// ulong above every long.
func (w *walker) number(x *sym.Expr, v int64, fit bool) linear {
	switch {
	case !fit || v >= infinity:
		return w.within(x, interval{infinity / 2, infinity})
	case v <= -infinity:
		return w.within(x, interval{-infinity, -infinity / 2})
	}
	return constant(v)
}

func (w *walker) eval(x *sym.Expr) linear {
	if x.Op == sym.Const && finite(x.Value) {
		return constant(x.Value)
	}
	if m := &w.memo[x.ID]; m.when == w.now {
		return m.value
	}
	l := w.compute(x)
	w.memo[x.ID] = memoEntry{l, w.now}
	return l
}

func (w *walker) compute(x *sym.Expr) linear {
	w.work--
	if w.work < 0 && x.Op > sym.Load {
		return w.within(x, everything)
	}
	switch x.Op {
	case sym.Const:
		return w.number(x, x.Value, true)
	case sym.Item:
		i := w.state.find(whole(x))
		if i < 0 {
			i = w.state.add(whole(x), interval{w.slice.Lo[x.Index], w.slice.Hi[x.Index] - 1}, true)
		}
		return w.state.value(i)
	case sym.Iter:
		return w.variable(whole(x), interval{0, infinity})
	case sym.Unknown:
		return w.within(x, w.unknownRange(x))
	case sym.Sample:
		return w.sample(x)
	case sym.Load:
		return w.load(x)
	case sym.Wrap:
		return w.wrap(x)
	case sym.Narrow:
		if l := w.eval(x.X); w.trust || w.rangeOf(l).within(typeRange(x.Type)) {
			return l
		}
		return w.within(x, interval{-1 << 31, 1<<32 - 1})
	case sym.Select:
		return w.choose(x)
	case sym.Trips:
		return w.trips(x)
	case sym.Less, sym.Equal, sym.Not, sym.And, sym.Or, sym.Reached:
		switch holds, known := w.decideOrFork(x); {
		case !known:
			return w.within(x, interval{0, 1})
		case holds:
			return constant(1)
		}
		return constant(0)
	}
	if x.Op < sym.Item {
		if v, ok := w.launch.uniform(x); ok {
			return w.number(x, v, true)
		}
		return w.within(x, typeRange(x.Type))
	}
	return w.arithmetic(x, w.eval(x.X), w.eval(x.Y))
}

func (w *walker) wrap(x *sym.Expr) linear {
	l := w.eval(x.X)
	r, bounds := w.rangeOf(l), typeRange(x.Type)
	if w.trust || r.finite() && r.within(bounds) {
		return l
	}
	if x.Type.Bits == 64 {
		if !x.Type.Signed && r.finite() {
			if r.hi < 0 {
				return w.number(x, 0, false)
			}
			if w.state.allFree(l) {
				w.cut(l.plus(1))
			}
		}
		return w.within(x, bounds)
	}
	period := int64(1) << x.Type.Bits
	turns, rest, ok := w.divide(l.plus(-bounds.lo), period)
	if ok && (!x.CanOverflow() || turns.isConstant() && turns.constant == 0) {
		return rest.plus(bounds.lo)
	}
	if x.CanOverflow() {
		bounds = everything
	}
	return w.opaque(x, bounds, arith.GCD(l.step(), period), l.constant)
}

func (w *walker) choose(x *sym.Expr) linear {
	if holds, known := w.decideOrFork(x.X); known {
		if holds {
			return w.eval(x.Y)
		}
		return w.eval(x.Z)
	}
	a, b := w.eval(x.Y), w.eval(x.Z)
	return w.either(x, a, b, w.rangeOf(a).hull(w.rangeOf(b)))
}

// either returns a variable for x, which equals a or b and lies in r.
func (w *walker) either(x *sym.Expr, a, b linear, r interval) linear {
	return w.opaque(x, r, arith.GCD(arith.GCD(a.step(), b.step()), a.constant-b.constant), a.constant)
}

func (w *walker) decideOrFork(condition *sym.Expr) (holds, known bool) {
	holds, known = w.decide(condition)
	if !known && w.forks > 0 && !w.requested() {
		w.request.condition = condition
	}
	return holds, known
}

// decide reports whether a condition has one value throughout the state, and which.
func (w *walker) decide(x *sym.Expr) (holds, known bool) {
	for _, d := range w.state.decisions {
		if d.condition == x {
			return d.holds, true
		}
	}
	w.work--
	if w.work < 0 {
		return false, false
	}
	switch x.Op {
	case sym.Reached:
		return false, false
	case sym.Not:
		holds, known = w.decide(x.X)
		return !holds, known
	case sym.And, sym.Or:
		absorbing := x.Op == sym.Or
		a, aKnown := w.decide(x.X)
		if aKnown && a == absorbing {
			return absorbing, true
		}
		b, bKnown := w.decide(x.Y)
		return b, bKnown && (aKnown || b == absorbing)
	case sym.Less, sym.Equal:
		d, ok := w.difference(x.X, x.Y)
		if !ok {
			return false, false
		}
		r := w.rangeOf(d)
		if x.Op == sym.Less {
			return r.hi < 0, r.hi < 0 || r.lo >= 0
		}
		return r == interval{}, r == interval{} || r.hi < 0 || r.lo > 0
	}
	r := w.rangeOf(w.eval(x))
	return r.lo != 0, r.point()
}

// difference returns x - y, where y may be nil.
func (w *walker) difference(x, y *sym.Expr) (linear, bool) {
	if y == nil {
		return w.eval(x), true
	}
	return combine(1, w.eval(x), -1, w.eval(y))
}
