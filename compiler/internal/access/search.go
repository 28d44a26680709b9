package access

import (
	"cmp"
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/internal/sym"
)

// A bisection's variables have no closed form, but they have bounds:
//
//	for (lo = 0, hi = 20; hi > lo + 1;) { m = (lo + hi)/2; if (...) lo = m; else hi = m; }    // 0 <= lo <= 19
//
// These are found as in Houdini: guess many, drop those that the first values or an
// iteration can break, given the rest, and repeat. What remains holds by induction.

const (
	maxSearches = 16 // loops of one kernel for which bounds are sought
	// modest bounds the first values for which the bounds are claimed, so that no sum overflows.
	modest = 1 << 28
)

// A guess says that the sum of weights[i] times the i-th variable is at most slack plus
// the sum of limits[i] times its first value.
type guess struct {
	weights, limits [2]int64
	slack           int64
}

// guesses lists those about two variables. Tighter ones come first.
func guesses() []guess {
	var all []guess
	for own := range 2 {
		pair := func(mine, other int64) (p [2]int64) {
			p[own], p[1-own] = mine, other
			return p
		}
		for _, sign := range [...]int64{1, -1} {
			all = append(all, guess{pair(sign, 0), pair(sign, 0), 0})
			for slack := int64(-1); slack <= 1; slack++ {
				all = append(all, guess{pair(sign, 0), pair(0, sign), slack})
			}
		}
		// A position and the length, or the half length, of what is left.
		for times := int64(1); times <= 2; times++ {
			all = append(all, guess{pair(1, times), pair(1, times), 0}, guess{pair(1, 0), pair(1, times), -1}, guess{pair(1, 0), pair(1, times), 0})
		}
	}
	return all
}

// limit returns the right side of a guess.
func (a *analysis) limit(g guess, firsts [2]*sym.Expr) *sym.Expr {
	return a.Op(sym.Add, a.weigh(g.limits, firsts), a.Const(g.slack))
}

func (a *analysis) weigh(weights [2]int64, x [2]*sym.Expr) *sym.Expr {
	return a.Op(sym.Add, a.Op(sym.Mul, x[0], a.Const(weights[0])), a.Op(sym.Mul, x[1], a.Const(weights[1])))
}

func (a *analysis) atMost(x, y *sym.Expr) *sym.Expr { return a.Not(a.Op(sym.Less, y, x)) }

// inRange returns the condition that x is a value of t, and no larger than bound either way.
func (a *analysis) inRange(x *sym.Expr, t sym.Type, bound int64) *sym.Expr {
	lo, hi := t.Bounds()
	return a.Op(sym.And, a.atMost(a.Const(max(lo, -bound)), x), a.atMost(x, a.Const(min(hi, bound))))
}

// otherEnd returns the one other recurrence that r's values are made from, if one of the two halves something.
func otherEnd(r recurrence, open []recurrence, iter *sym.Expr) (other recurrence, found bool) {
	const shallow = 16
	var others []recurrence
	halves, foreign := false, r.address || r.next.Depth > 4*shallow
	visit := func(x *sym.Expr) bool {
		halves = halves || x.Op == sym.Div && x.Y.Is(2) || x.Op == sym.Shr && x.Y.Is(1)
		if x.Serial < iter.Serial || x.IsCondition() {
			return x.Newest >= iter.Serial && !x.IsCondition()
		}
		i := slices.IndexFunc(open, func(o recurrence) bool { return o.placeholder == x && !o.address })
		if i < 0 {
			foreign = true
		} else if x != r.placeholder {
			others = append(others, open[i])
		}
		return false
	}
	seen := make(map[*sym.Expr]bool)
	if !foreign {
		r.next.Walk(seen, visit)
	}
	if len(others) == 1 {
		others[0].next.Walk(seen, visit)
	}
	if foreign || !halves || len(others) != 1 {
		return recurrence{}, false
	}
	return others[0], true
}

// solveSearches adds to solved the bounds of the open recurrences that bisect. again is
// the condition for another iteration.
func (a *analysis) solveSearches(open []recurrence, iter, again *sym.Expr, solved map[*sym.Expr]*sym.Expr) {
	for _, r := range open {
		if solved[r.placeholder] != nil || a.searches == maxSearches {
			continue
		}
		other, ok := otherEnd(r, open, iter)
		if !ok {
			continue
		}
		a.searches++
		pair := [2]recurrence{r, other}
		forms := [2]*sym.Expr{r.placeholder, other.placeholder}
		tests := testsOn(again, iter, r.placeholder, other.placeholder)
		// With no test to say which end is the lower, as in a do-while, each order has its own bounds.
		orders := []slope{unordered}
		if len(tests) == 0 {
			orders = []slope{unordered, rising, falling}
		}
		for _, order := range orders {
			kept := a.induce(pair, iter, tests, order)
			for i := range pair {
				forms[i] = a.bounded(pair, i, kept, order, forms[i])
			}
		}
		for i, r := range pair {
			if forms[i] != r.placeholder && solved[r.placeholder] == nil {
				solved[r.placeholder] = forms[i]
			}
		}
	}
}

// testsOn returns the conjuncts of again that change with nothing but some placeholders.
func testsOn(again, iter *sym.Expr, placeholders ...*sym.Expr) []*sym.Expr {
	isOther := func(x *sym.Expr) bool { return !slices.Contains(placeholders, x) }
	return slices.DeleteFunc(again.Conjuncts(), func(test *sym.Expr) bool {
		return slices.ContainsFunc(varying(test, iter), isOther)
	})
}

// A slope is what is supposed about a pair's first values.
type slope int

const (
	unordered slope = iota
	rising
	falling
)

// supposed returns the condition that the first values are modest, and in an order.
func (a *analysis) supposed(pair [2]recurrence, firsts [2]*sym.Expr, order slope) *sym.Expr {
	small := a.Op(sym.And, a.inRange(firsts[0], pair[0].placeholder.Type, modest), a.inRange(firsts[1], pair[1].placeholder.Type, modest))
	switch order {
	case rising:
		return a.Op(sym.And, small, a.Op(sym.Less, firsts[0], firsts[1]))
	case falling:
		return a.Op(sym.And, small, a.Op(sym.Less, firsts[1], firsts[0]))
	}
	return small
}

// induce returns the guesses that hold after every iteration, if the first values are as
// supposed. The loop goes on only while the tests hold.
func (a *analysis) induce(pair [2]recurrence, iter *sym.Expr, tests []*sym.Expr, order slope) []guess {
	var firsts, tops, nexts [2]*sym.Expr
	atTop, atFirst := make(map[*sym.Expr]*sym.Expr), make(map[*sym.Expr]*sym.Expr)
	for i, r := range pair {
		firsts[i] = r.first
		tops[i] = a.unknown(sym.Int)
		if r.first.Op != sym.Const {
			firsts[i] = a.unknown(sym.Int)
		}
		atTop[r.placeholder] = tops[i]
		atFirst[r.placeholder] = firsts[i]
	}
	premise := a.supposed(pair, firsts, order)
	if premise.Is(0) {
		return nil
	}
	// If the loop repeats at all, its tests held for the first values.
	for _, test := range tests {
		premise = a.Op(sym.And, premise, a.Replace(test, iter.Serial, atFirst))
	}
	round, fits := premise, a.Const(1)
	for _, test := range tests {
		round = a.Op(sym.And, round, a.Replace(test, iter.Serial, atTop))
	}
	for i, r := range pair {
		nexts[i] = a.Replace(r.next, iter.Serial, atTop)
		round = a.Op(sym.And, round, a.inRange(tops[i], r.placeholder.Type, 4*modest-1))
		fits = a.Op(sym.And, fits, a.inRange(nexts[i], r.placeholder.Type, 4*modest-1))
	}

	holds := func(g guess, x [2]*sym.Expr) *sym.Expr { return a.atMost(a.weigh(g.weights, x), a.limit(g, firsts)) }
	breaks := func(given, claim *sym.Expr) bool {
		return region.Possible(a.Op(sym.And, given, a.Not(claim)))
	}
	kept := slices.DeleteFunc(guesses(), func(g guess) bool { return breaks(premise, holds(g, firsts)) })
	for {
		given, before := round, len(kept)
		for _, g := range kept {
			given = a.Op(sym.And, given, holds(g, tops))
		}
		kept = slices.DeleteFunc(kept, func(g guess) bool { return breaks(given, holds(g, nexts)) })
		if len(kept) < before {
			continue
		}
		if breaks(given, fits) {
			return nil
		}
		return kept
	}
}

// bounded returns the i-th of a pair's placeholders, held within the bounds that guesses give it.
// Where they give none, or the first values are not as supposed, it is otherwise.
func (a *analysis) bounded(pair [2]recurrence, i int, kept []guess, order slope, otherwise *sym.Expr) *sym.Expr {
	r, firsts := pair[i], [2]*sym.Expr{pair[0].first, pair[1].first}
	var lo, hi *sym.Expr
	var last guess
	for _, g := range kept {
		if g.weights[1-i] != 0 || g.weights == last.weights && g.limits == last.limits {
			continue
		}
		last = g
		if limit := a.limit(g, firsts); g.weights[i] > 0 {
			hi = a.Op(sym.Min, cmp.Or(hi, limit), limit)
		} else {
			limit = a.Op(sym.Sub, a.Const(0), limit)
			lo = a.Op(sym.Max, cmp.Or(lo, limit), limit)
		}
	}
	if lo == nil || hi == nil {
		return otherwise
	}
	// Before the loop has come round, the value is the first.
	held := a.Op(sym.Min, a.Op(sym.Max, r.placeholder, a.Op(sym.Min, lo, r.first)), a.Op(sym.Max, hi, r.first))
	return a.Select(a.supposed(pair, firsts, order), held, otherwise)
}
