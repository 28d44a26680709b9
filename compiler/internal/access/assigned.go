package access

import (
	"cmp"
	"maps"

	"github.com/hpart/hpart/internal/sym"
)

// A variable that a loop assigns without stepping it has its first value, or the one from the
// last iteration j in which it was assigned. Those assigned under one condition share their j:
//
//	if (c) { found = true; at = 8*i + k; }    // found is c(j), and at is c(j) ? 8*i + j : first

// An assignment says that a recurrence's next value is x where a condition holds, and else unchanged.
type assignment struct {
	recurrence
	x *sym.Expr
}

// solveAssignments adds to solved the forms of flags and of assigned variables. again is the
// condition for another iteration.
func (a *analysis) solveAssignments(open []recurrence, iter, again *sym.Expr, solved map[*sym.Expr]*sym.Expr) {
	const shallow = 32
	known := maps.Clone(solved)
	var conditions []*sym.Expr
	groups := make(map[*sym.Expr][]assignment)
	for _, r := range open {
		if solved[r.placeholder] != nil {
			continue
		}
		r.next = a.Replace(r.next, iter.Serial, known)
		if r.next.Depth > shallow {
			continue
		}
		when, x := a.asAssignment(r.next, r.placeholder, new(int))
		if r.first.IsCondition() {
			switch unset, set := a.nextGiven(r, a.Const(0)), a.nextGiven(r, a.Const(1)); {
			case unset.Is(0) && set.IsCondition():
				solved[r.placeholder] = a.stillSet(r, iter, set)
				continue
			case set.Is(1) && unset.IsCondition():
				when, x = unset, set
			}
		}
		if x == nil || !hasBounds(x, iter) {
			continue
		}
		if groups[when] == nil {
			conditions = append(conditions, when)
		}
		groups[when] = append(groups[when], assignment{r, x})
	}
	for _, when := range conditions {
		a.solveAssigned(groups[when], when, iter, a.Replace(again, iter.Serial, known), solved)
	}
}

// solveAssigned solves the assignments under one condition.
func (a *analysis) solveAssigned(group []assignment, when, iter, again *sym.Expr, solved map[*sym.Expr]*sym.Expr) {
	const shallow = 16
	previous := a.Op(sym.Sub, iter, a.Const(1))
	if !when.Is(1) {
		previous = a.upTo(previous, group[0].placeholder)
	}
	exprs := []*sym.Expr{when}
	bounded := false
	for _, g := range group {
		exprs = append(exprs, g.x)
		bounded = bounded || g.x.Uses&sym.UsesUnknown != 0 && !g.x.IsCondition()
	}
	// What has only bounds gets closer ones from the loop's test, as a bisection's middle does.
	if bounded && again.Depth <= shallow {
		exprs[0] = a.Op(sym.And, when, again)
	}
	then := a.inIteration(iter, previous, exprs...)
	assigned := a.Op(sym.And, a.Op(sym.Less, a.Const(0), iter), then[0])
	for i, g := range group {
		solved[g.placeholder] = a.either(assigned, then[i+1], g.first)
	}
}

// nextGiven returns the value that follows x in a recurrence.
func (a *analysis) nextGiven(r recurrence, x *sym.Expr) *sym.Expr {
	return a.Replace(r.next, r.placeholder.Serial, map[*sym.Expr]*sym.Expr{r.placeholder: x})
}

// stillSet returns the form of a flag that stays set while a test holds. That has then held
// all along, and so at first and at last.
func (a *analysis) stillSet(r recurrence, iter, test *sym.Expr) *sym.Expr {
	begun, previous := a.Op(sym.Less, a.Const(0), iter), a.Op(sym.Sub, iter, a.Const(1))
	ends := a.Op(sym.And, a.inIteration(iter, a.Const(0), test)[0], a.inIteration(iter, previous, test)[0])
	between := a.unknown(sym.Bool)
	a.derive(between, r.placeholder)
	return a.Op(sym.And, r.first, a.Select(begun, a.Op(sym.And, ends, between), a.Const(1)))
}

// asAssignment takes apart a choice between a placeholder and other values. x is nil if there are none.
func (a *analysis) asAssignment(next, placeholder *sym.Expr, visits *int) (when, x *sym.Expr) {
	const enough = 64
	*visits++
	switch {
	case next == placeholder:
		return a.Const(0), nil
	case next.Op != sym.Select || *visits > enough:
		return a.Const(1), next
	}
	thenWhen, then := a.asAssignment(next.Y, placeholder, visits)
	elseWhen, otherwise := a.asAssignment(next.Z, placeholder, visits)
	x = cmp.Or(then, otherwise)
	if then != nil && otherwise != nil {
		x = a.Select(next.X, then, otherwise)
	}
	return a.Select(next.X, thenWhen, elseWhen), x
}

// hasBounds reports whether x may have bounds, whatever the Unknowns of a loop are.
func hasBounds(x, iter *sym.Expr) bool {
	tells := true
	x.Walk(make(map[*sym.Expr]bool), func(x *sym.Expr) bool {
		if x.Op == sym.Select && x.Y.Op == sym.Min {
			return false // bounds under a premise that the launch checks
		}
		bounded := x.Newest < iter.Serial || x.IsCondition() || x.Op == sym.Mod || x.Op == sym.BitAnd || x.Op == sym.Min || x.Op == sym.Trips
		tells = tells && (bounded || x.Op != sym.Unknown)
		return tells && !bounded
	})
	return tells
}
