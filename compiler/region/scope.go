package region

import (
	"github.com/hpart/hpart/internal/arith"
	"github.com/hpart/hpart/internal/sym"
)

// A scope is one work-item in one iteration of some loops. It turns expressions
// into forms and clauses. An expression belongs to the outermost scope in which it
// has one value, so what two work-items are sure to share is the same form for both.
type scope struct {
	*prover
	// common is the same iteration for the whole work-group. It is its own common.
	common *scope
	lane   [3]linear // the local index

	parent  *scope
	iter    *sym.Expr // nil outside all loops
	counter linear

	values   map[*sym.Expr]linear
	tests    map[decision]*clause
	children map[iteration]*scope
	counters map[*sym.Expr]linear
}

type iteration struct {
	iter    *sym.Expr
	counter string
}

// longestLoop is more iterations than any loop makes.
const longestLoop = 1 << 36

// at returns the scope in which a loop has finished so many iterations.
func (s *scope) at(iter *sym.Expr, counter linear) *scope {
	key := iteration{iter, counter.key()}
	child := s.children[key]
	if child != nil {
		return child
	}
	child = &scope{prover: s.prover, lane: s.lane, parent: s, iter: iter, counter: counter}
	child.common = child
	if s.common != s {
		child.common = s.common.at(iter, counter)
	}
	put(&s.children, key, child)
	return child
}

// put stores in a map that it makes at need.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = make(map[K]V)
	}
	(*m)[key] = value
}

// counterOf returns the work-item's own counter for the loop of a Reached.
func (s *scope) counterOf(loop *sym.Expr) linear {
	counter, ok := s.counters[loop]
	if !ok {
		counter = s.some(interval{0, s.lastIteration(loop)})
		put(&s.counters, loop, counter)
	}
	return counter
}

// lastIteration returns an iteration after which the loop of a Reached or Trips cannot come round.
func (s *scope) lastIteration(loop *sym.Expr) int64 {
	const stepped = 64 // a counter that is shifted lasts no longer
	last := int64(longestLoop)
	fails := func(test *sym.Expr, k int64) bool { return s.at(loop.X, constant(k)).test(test, true) == never }
	for _, test := range loop.Y.Conjuncts() {
		if k, ok := s.guessLast(loop.X, test); ok && k < last && fails(test, k) {
			last = k
			continue
		}
		for k := int64(0); k <= min(stepped, last) && !usesData(test); k++ {
			if fails(test, k) {
				last = k
			}
			if test.Newest < loop.X.Serial {
				break
			}
		}
	}
	return last
}

func usesData(x *sym.Expr) bool { return x.Uses&(sym.UsesLoad|sym.UsesUnknown) != 0 }

// guessLast extends the two sides of a comparison in a straight line, to where they meet.
func (s *scope) guessLast(iter, test *sym.Expr) (k int64, ok bool) {
	comparison := test
	if test.Op == sym.Not {
		comparison = test.X
	}
	if comparison.Op != sym.Less && comparison.Op != sym.Equal {
		return 0, false
	}
	gap := func(k int64) linear {
		at := s.at(iter, constant(k))
		return s.sum(at.value(comparison.Y), -1, at.value(comparison.X))
	}
	first := gap(0)
	step := s.sum(first, -1, gap(1))
	if !step.isConstant() || step.constant == 0 || s.sum(gap(1), -1, gap(2)).key() != step.key() {
		return 0, false
	}
	// Turn the gap so that the loop goes on while it is positive.
	if step.constant < 0 {
		first = first.negated()
	}
	if comparison.Op == sym.Less && test != comparison {
		first = first.plus(1)
	}
	return max(0, -arith.FloorDiv(-s.rangeOf(first).hi, abs(step.constant))), true
}

// home returns the scope to which an expression belongs.
func (s *scope) home(x *sym.Expr) *scope {
	for s.iter != nil && x.Newest < s.iter.Serial {
		s = s.parent
	}
	if s.uniform.Holds(x) {
		return s.common
	}
	return s
}

func (s *scope) value(x *sym.Expr) linear {
	if x.Op == sym.Const && finite(x.Value) {
		return constant(x.Value)
	}
	s = s.home(x)
	l, ok := s.values[x]
	if !ok {
		l = s.compute(x)
		put(&s.values, x, l)
	}
	return l
}

// nodeCost is the work of turning one node into a form or a clause.
const nodeCost = 4

func (s *scope) compute(x *sym.Expr) linear {
	s.work -= nodeCost
	if s.work < 0 {
		return s.some(everything)
	}
	if s.launch == nil {
		if l, ok := s.inAnyLaunch(x); ok {
			return l
		}
	}
	switch {
	case x == s.iter:
		return s.counter
	case x.IsGroupID():
		return s.group[x.X.Index]
	case x.Op == sym.Const:
		return s.number(x.Value)
	case x.Op < sym.Item:
		if v, ok := s.launch.uniform(x); ok {
			return s.number(v)
		}
		return s.some(typeRange(x.Type))
	case x.Op >= sym.Less && x.Op <= sym.Reached:
		return s.choose(s.test(x, true), s.test(x, false), constant(1), linear{})
	}
	switch x.Op {
	case sym.Item:
		return s.sum(s.lane[x.Index], s.size[x.Index], s.group[x.Index])
	case sym.Iter:
		return s.some(interval{0, longestLoop})
	case sym.Unknown:
		return s.some(typeRange(x.Type))
	case sym.Sample:
		return s.some(interval{0, s.rangeOf(s.value(x.Y)).hi - 1})
	case sym.Load:
		return s.load(x)
	case sym.Wrap:
		return s.convert(s.value(x.X), x.Type)
	case sym.Narrow:
		return s.narrow(s.value(x.X), x.Type)
	case sym.Select:
		return s.selected(x)
	case sym.Trips:
		return s.trips(x)
	}
	return s.operate(x.Op, s.value(x.X), s.value(x.Y))
}

func (s *scope) number(v int64) linear {
	switch {
	case v >= infinity:
		return s.some(interval{infinity / 2, infinity})
	case v <= -infinity:
		return s.some(interval{-infinity, -infinity / 2})
	}
	return constant(v)
}

// load returns a value from a buffer. If nothing writes the buffer, one place has one value.
func (s *scope) load(x *sym.Expr) linear {
	some := func() linear { return s.some(typeRange(x.Type)) }
	if s.written[s.places[x.Index].Buffer] {
		return some()
	}
	r := typeRange(x.Type)
	return s.once(sym.Load, s.value(x.X), linear{r.lo, []term{{int(x.Index), r.hi}}}, some)
}

func (s *scope) selected(x *sym.Expr) linear {
	holds, fails := s.test(x.X, true), s.test(x.X, false)
	switch {
	case fails == never:
		return s.value(x.Y)
	case holds == never:
		return s.value(x.Z)
	}
	return s.choose(holds, fails, s.value(x.Y), s.value(x.Z))
}

func (s *scope) trips(x *sym.Expr) linear {
	const stepped = 64
	last := s.lastIteration(x)
	survives := func(k linear) bool { return s.at(x.X, k).test(x.Y, false) == never }
	certain := int64(0)
	for certain < min(last, stepped) && survives(constant(certain)) {
		certain++
	}
	if certain == last || certain == stepped && survives(s.some(interval{0, last - 1})) {
		return constant(last)
	}
	i, n := s.declare(interval{certain, last})
	cameRound := anyOf(s.equal(n, constant(certain)), s.at(x.X, n.plus(-1)).test(x.Y, true))
	s.define(i, allOf(s.at(x.X, n).test(x.Y, false), cameRound))
	return n
}

// test returns a clause that holds wherever a condition has the value holds.
func (s *scope) test(x *sym.Expr, holds bool) *clause {
	s = s.home(x)
	key := decision{x, holds}
	c := s.tests[key]
	if c == nil {
		c = s.state(x, holds)
		put(&s.tests, key, c)
	}
	return c
}

func (s *scope) state(x *sym.Expr, holds bool) *clause {
	s.work -= nodeCost
	if s.work < 0 {
		return always
	}
	switch {
	case x.Op == sym.Reached:
		return always // the counter's range says what is known
	case x.Op == sym.Not:
		return s.test(x.X, !holds)
	case x.Op == sym.And && holds, x.Op == sym.Or && !holds:
		return allOf(s.test(x.X, holds), s.test(x.Y, holds))
	case x.Op == sym.And, x.Op == sym.Or:
		return anyOf(s.test(x.X, holds), s.test(x.Y, holds))
	case x.Op == sym.Less && holds:
		return s.below(s.value(x.X), s.value(x.Y))
	case x.Op == sym.Less:
		return s.notAbove(s.value(x.Y), s.value(x.X))
	case x.Op == sym.Equal && holds:
		return s.equal(s.value(x.X), s.value(x.Y))
	case x.Op == sym.Equal:
		return s.unequal(s.value(x.X), s.value(x.Y))
	case holds:
		return s.unequal(s.value(x), linear{})
	}
	return s.equal(s.value(x), linear{})
}
