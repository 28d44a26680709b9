package access

import (
	"cmp"
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/internal/sym"
)

// A variable that a loop tests before it moves it may keep to a range, as a ring's index
// and a stack's depth do:
//
//	if (++at == size) at = 0;    // 0 <= at <= size - 1
//
// The ends are guessed from the tests. A guess is kept if no iteration can leave the range,
// and is used where the launch shows that the first value lies in it.

// maxRanges bounds the guesses about ranges in one kernel.
const maxRanges = 128

// solveRanges holds the open recurrences that have no exact form within their ranges. again is
// the condition for another iteration.
func (a *analysis) solveRanges(open []recurrence, iter, again *sym.Expr, solved map[*sym.Expr]*sym.Expr) {
	const shallow = 40
	for _, r := range open {
		form := cmp.Or(solved[r.placeholder], r.placeholder)
		if r.address || r.next.Depth > shallow || !a.wanders(r, iter, form) {
			continue
		}
		lo, hi := a.findRange(r, iter, again)
		if lo != nil {
			held := a.Op(sym.Min, a.Op(sym.Max, form, lo), hi)
			solved[r.placeholder] = a.Select(a.between(r.first, lo, hi), held, form)
		}
	}
}

// wanders reports whether a recurrence has no form, or only bounds: it is assigned, or the data
// says how many small steps it has taken. Bounds would hide the stride of any other.
func (a *analysis) wanders(r recurrence, iter, form *sym.Expr) bool {
	if form == r.placeholder {
		return true
	}
	if form.Uses&sym.UsesUnknown == 0 || r.first.Uses&sym.UsesItems != 0 {
		return false
	}
	step := a.increment(r.next, r.placeholder, new(int))
	if step == nil {
		return true
	}
	isData := func(x *sym.Expr) bool { return x != r.placeholder }
	_, _, small := constantBounds(step)
	return small && slices.ContainsFunc(varying(step, iter), isData)
}

func (a *analysis) between(x, lo, hi *sym.Expr) *sym.Expr {
	return a.Op(sym.And, a.atMost(lo, x), a.atMost(x, hi))
}

// findRange returns a range that no iteration takes a recurrence out of, or nils.
func (a *analysis) findRange(r recurrence, iter, again *sym.Expr) (lo, hi *sym.Expr) {
	goesOn := a.Const(1)
	for _, test := range again.Conjuncts() {
		if slices.Contains(varying(test, iter), r.placeholder) {
			goesOn = a.Op(sym.And, goesOn, test)
		}
	}
	limits := limitsOn(r.placeholder, iter, r.next, goesOn)
	if !goesOn.Is(1) && r.next.Op != sym.Select {
		limits = append(limits, r.first) // as on the way up a heap
	}
	for _, limit := range limits {
		for _, ends := range [...][2]int64{{0, -1}, {0, 0}, {-1, -1}, {-1, 0}} {
			if a.ranges == maxRanges {
				return nil, nil
			}
			a.ranges++
			lo, hi = a.Const(ends[0]), a.Op(sym.Add, limit, a.Const(ends[1]))
			if !region.Possible(a.between(r.first, lo, hi)) {
				continue
			}
			inside := a.Op(sym.And, a.between(r.placeholder, lo, hi), goesOn)
			leaves := a.Op(sym.And, inside, a.Not(a.between(r.next, lo, hi)))
			if !region.Possible(leaves) {
				return lo, hi
			}
		}
	}
	return nil, nil
}

// limitsOn lists what some expressions compare a placeholder with, of that which the loop leaves alone.
func limitsOn(placeholder, iter *sym.Expr, exprs ...*sym.Expr) []*sym.Expr {
	var limits []*sym.Expr
	consider := func(moving, limit *sym.Expr) {
		mayBeTop := limit.Newest < iter.Serial && (limit.Op != sym.Const || limit.Value > 0)
		if mayBeTop && !slices.Contains(limits, limit) && slices.Contains(varying(moving, iter), placeholder) {
			limits = append(limits, limit)
		}
	}
	seen := make(map[*sym.Expr]bool)
	for _, x := range exprs {
		x.Walk(seen, func(x *sym.Expr) bool {
			if x.Op == sym.Less || x.Op == sym.Equal || x.Op == sym.Min {
				consider(x.X, x.Y)
				consider(x.Y, x.X)
			}
			return x.Newest >= iter.Serial
		})
	}
	return limits
}
