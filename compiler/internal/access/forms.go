package access

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hpart/hpart/internal/sym"
)

// The forms here are for variables that a loop changes only in some iterations, or sets
// anew. Each gives the value at the top of iteration k, with an Unknown for what the
// data decides:
//
//	if (c) at += pitch;    // first + n*pitch, for some n from 0 to k
//	if (c) best = k;       // j for some j below k at which c held, or else first

// inIteration returns expressions of a loop's body as they are when its counter is k.
// What the body leaves unknown gets new names, since it may differ there.
func (a *analysis) inIteration(iter, k *sym.Expr, exprs ...*sym.Expr) []*sym.Expr {
	var leaves []*sym.Expr
	seen := make(map[*sym.Expr]bool)
	for _, x := range exprs {
		x.Walk(seen, func(x *sym.Expr) bool {
			if x.Serial > iter.Serial {
				leaves = append(leaves, x)
			}
			return x.Newest >= iter.Serial
		})
	}
	a.spend(len(seen))
	slices.SortFunc(leaves, func(x, y *sym.Expr) int { return cmp.Compare(x.Serial, y.Serial) })
	with := map[*sym.Expr]*sym.Expr{iter: k}
	for _, leaf := range leaves {
		n := leaf.Node
		a.serial++
		n.Serial = a.serial
		n.X = a.Replace(n.X, iter.Serial, with)
		with[leaf] = a.New(n)
		if n.Op == sym.Unknown {
			a.derive(with[leaf], leaf, k)
		}
	}
	moved := make([]*sym.Expr, len(exprs))
	for i, x := range exprs {
		moved[i] = a.Replace(x, iter.Serial, with)
	}
	return moved
}

// upTo returns some number from 0 to limit, which follows from a placeholder's history.
func (a *analysis) upTo(limit, history *sym.Expr) *sym.Expr {
	n := a.unknown(sym.Long)
	a.derive(n, history)
	return a.Op(sym.Min, a.Op(sym.Max, n, a.Const(0)), limit)
}

// A guardedStep is a recurrence that adds an invariant step where a condition holds.
type guardedStep struct {
	recurrence
	when, step *sym.Expr
}

// asGuardedStep takes apart an increment that is a choice between 0 and one invariant step.
func (a *analysis) asGuardedStep(x, iter *sym.Expr) (when, step *sym.Expr) {
	switch {
	case x.Is(0):
		return x, nil
	case x.Newest < iter.Serial:
		return a.Const(1), x
	case x.IsCondition():
		return x, a.Const(1)
	case x.Op != sym.Select || x.Y.Op == sym.Select && x.Z.Op == sym.Select:
		return nil, nil
	}
	thenWhen, thenStep := a.asGuardedStep(x.Y, iter)
	elseWhen, elseStep := a.asGuardedStep(x.Z, iter)
	if thenWhen == nil || elseWhen == nil || thenStep != nil && elseStep != nil && thenStep != elseStep {
		return nil, nil
	}
	return a.Select(x.X, thenWhen, elseWhen), cmp.Or(thenStep, elseStep)
}

// multiples takes apart an increment that adds one invariant step up to most times.
// It returns no step and a negative most for any other.
func multiples(x, iter *sym.Expr, visits *int) (step *sym.Expr, most int64) {
	const enough = 256
	*visits++
	first, second := x.X, x.Y
	switch {
	case x.Is(0):
		return nil, 0
	case *visits > enough:
		return nil, -1
	case x.Op == sym.Select && x.Newest >= iter.Serial:
		first, second = x.Y, x.Z
	case x.Op == sym.Add && (x.Newest >= iter.Serial || x.X == x.Y):
	case x.Newest < iter.Serial:
		return x, 1
	default:
		return nil, -1
	}
	step, most = multiples(first, iter, visits)
	other, more := multiples(second, iter, visits)
	switch {
	case most < 0, more < 0, step != nil && other != nil && step != other:
		return nil, -1
	case x.Op == sym.Add:
		return cmp.Or(step, other), most + more
	}
	return cmp.Or(step, other), max(most, more)
}

// solveGuardedSteps solves the recurrences that step under a condition. Those under the same
// condition share their count. It returns the conditions under which a count is better known.
func (a *analysis) solveGuardedSteps(open []recurrence, iter *sym.Expr, solved map[*sym.Expr]*sym.Expr) (sharpening []*sym.Expr) {
	var conditions []*sym.Expr
	groups := make(map[*sym.Expr][]guardedStep)
	for _, r := range open {
		increment := a.increment(r.next, r.placeholder, new(int))
		if increment == nil || increment.Newest < iter.Serial {
			continue
		}
		when, step := a.asGuardedStep(increment, iter)
		if when == nil || step == nil {
			if step, most := multiples(increment, iter, new(int)); step != nil && step.Op != sym.Const {
				count := a.upTo(a.Op(sym.Mul, iter, a.Const(most)), r.placeholder)
				solved[r.placeholder] = a.stepped(r, a.Op(sym.Mul, count, step))
			}
			continue
		}
		if groups[when] == nil {
			conditions = append(conditions, when)
		}
		groups[when] = append(groups[when], guardedStep{r, when, step})
	}
	for _, when := range conditions {
		group := groups[when]
		after := func(count *sym.Expr) map[*sym.Expr]*sym.Expr {
			values := make(map[*sym.Expr]*sym.Expr)
			for _, g := range group {
				values[g.placeholder] = a.stepped(g.recurrence, a.Op(sym.Mul, count, g.step))
			}
			return values
		}
		count := a.upTo(iter, when)
		// A bounds test on the stepped values fails for good, so while it holds, it always has.
		if isConvex(when, iter, group) {
			always := a.Op(sym.And, a.Replace(when, iter.Serial, after(a.Const(0))), a.Replace(when, iter.Serial, after(iter)))
			count = a.Select(always, iter, count)
			solved[when] = always
			sharpening = append(sharpening, always)
		} else if test, period := a.periodicTest(when, iter, open); test != nil {
			count = a.Select(test, a.Op(sym.Min, count, a.Op(sym.Div, iter, period)), count)
			sharpening = append(sharpening, test)
		}
		maps.Copy(solved, after(count))
	}
	return sharpening
}

// isConvex reports whether a condition depends only on a group's values, and holds
// for all counts between two for which it holds.
func isConvex(when, iter *sym.Expr, group []guardedStep) bool {
	const shallow = 12
	var isLinear func(x *sym.Expr) bool
	isLinear = func(x *sym.Expr) bool {
		switch {
		case x.Newest < iter.Serial:
			return true
		case x.CanOverflow():
			return isLinear(x.X)
		case x.Op == sym.Add, x.Op == sym.Sub, x.Op == sym.Mul && min(x.X.Newest, x.Y.Newest) < iter.Serial:
			return isLinear(x.X) && isLinear(x.Y)
		}
		return slices.ContainsFunc(group, func(g guardedStep) bool { return g.placeholder == x && g.overflows() })
	}
	return when.Depth <= shallow && !slices.ContainsFunc(when.Conjuncts(), func(c *sym.Expr) bool {
		if c.Op == sym.Not {
			c = c.X
		}
		return c.Newest >= iter.Serial && (c.Op != sym.Less || !isLinear(c.X) || !isLinear(c.Y))
	})
}
