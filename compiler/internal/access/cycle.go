package access

import (
	"maps"
	"slices"

	"github.com/hpart/hpart/internal/sym"
)

// Values that a loop toggles or swaps come round again after a few iterations. Running
// their recurrences from the first values finds that, and gives each as a choice:
//
//	for (side = 0; ...; side = 1 - side)    // 0, 1, 0: so side = k%2 == 0 ? 0 : 1
//
// The invariant is that a set of placeholders is solved only if their successors depend on
// nothing but the set and what the loop leaves alone.

// A cycle says that the values in iteration end are those in iteration start again.
type cycle struct{ start, end int }

var cycles = [...]cycle{{0, 1}, {1, 2}, {0, 2}, {1, 3}, {0, 3}}

// solveCycles adds to solved the closed forms of the open recurrences that are periodic.
func (a *analysis) solveCycles(open []recurrence, iter *sym.Expr, solved map[*sym.Expr]*sym.Expr) {
	const shallow, longest = 8, 3
	open = slices.DeleteFunc(slices.Clone(open), func(r recurrence) bool { return solved[r.placeholder] != nil || r.next.Depth > shallow })
	needs := make(map[*sym.Expr][]*sym.Expr)
	var values [longest + 1]map[*sym.Expr]*sym.Expr
	values[0] = make(map[*sym.Expr]*sym.Expr)
	for _, r := range open {
		needs[r.placeholder] = varying(r.next, iter)
		values[0][r.placeholder] = r.first
	}
	open = closed(open, needs)
	for k := range longest {
		a.spend(len(open))
		with := maps.Clone(values[k])
		values[k+1] = make(map[*sym.Expr]*sym.Expr)
		for _, r := range open {
			values[k+1][r.placeholder] = a.Replace(r.next, iter.Serial, with)
		}
	}
	for _, c := range cycles {
		differs := func(r recurrence) bool { return values[c.start][r.placeholder] != values[c.end][r.placeholder] }
		phase := a.Op(sym.Mod, a.Op(sym.Sub, iter, a.Const(int64(c.start))), a.Const(int64(c.end-c.start)))
		for _, r := range closed(slices.DeleteFunc(slices.Clone(open), differs), needs) {
			if solved[r.placeholder] != nil {
				continue
			}
			x := values[c.end-1][r.placeholder]
			for k := c.end - 2; k >= c.start; k-- {
				x = a.Select(a.Op(sym.Equal, phase, a.Const(int64(k-c.start))), values[k][r.placeholder], x)
			}
			if c.start > 0 {
				x = a.Select(a.Op(sym.Less, iter, a.Const(1)), r.first, x)
			}
			solved[r.placeholder] = x
		}
	}
}

// varying lists the leaves of x that may differ between the iterations of a loop.
func varying(x, iter *sym.Expr) []*sym.Expr {
	var leaves []*sym.Expr
	x.Walk(make(map[*sym.Expr]bool), func(x *sym.Expr) bool {
		if x.Serial >= iter.Serial {
			leaves = append(leaves, x)
			return false
		}
		return x.Newest >= iter.Serial
	})
	return leaves
}

// closed returns the most recurrences that need no placeholders but one another's.
func closed(set []recurrence, needs map[*sym.Expr][]*sym.Expr) []recurrence {
	for {
		members := make(map[*sym.Expr]bool, len(set))
		for _, r := range set {
			members[r.placeholder] = true
		}
		set = slices.DeleteFunc(set, func(r recurrence) bool {
			return slices.ContainsFunc(needs[r.placeholder], func(x *sym.Expr) bool { return !members[x] })
		})
		if len(set) == len(members) {
			return set
		}
	}
}
