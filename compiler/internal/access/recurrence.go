package access

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/arith"
	"github.com/hpart/hpart/internal/sym"
)

// A recurrence says that a placeholder starts as first and is followed by next.
type recurrence struct {
	placeholder, first, next *sym.Expr
	address                  bool
}

// recurrences compares the variables at the end of an iteration with those at its top.
// It returns the placeholders that change, and the values of those that do not.
func (a *analysis) recurrences(s *types.Loop, iter *sym.Expr, variables []carried) (open []recurrence, with map[*sym.Expr]*sym.Expr, stable bool) {
	with, stable = make(map[*sym.Expr]*sym.Expr), true
	add := func(r recurrence) {
		if r.next != nil {
			a.derive(r.placeholder, r.first, r.next)
		}
		if r.next == r.placeholder {
			with[r.placeholder] = r.first
		} else if r.next != nil && !r.placeholder.Type.Float {
			open = append(open, r)
		}
	}
	for _, c := range variables {
		key := loopVariable{s, c.object.variable}
		retargeted := a.pointees[key] != nil
		for _, p := range c.top {
			first, next := partAt(c.before, p), partAt(c.object.parts, p)
			if a.guard.Is(0) {
				next = p
			}
			switch {
			case p.x != nil:
				add(recurrence{p.x, first.x, next.x, false})
			case retargeted && !a.pointees[key].admit(next.pointer):
				stable = false
			case retargeted:
				var selector, offset recurrence
				selector.placeholder, offset.placeholder = a.takeApart(p.pointer)
				selector.first, offset.first = a.takeApart(first.pointer)
				selector.next, offset.next = a.takeApart(next.pointer)
				offset.address = true
				add(selector)
				add(offset)
			case sameObjects(p.pointer, next.pointer):
				for i, t := range p.pointer.targets {
					add(recurrence{t.offset, first.pointer.targets[i].offset, next.pointer.targets[i].offset, true})
				}
			default:
				if a.pointees[key] == nil {
					a.pointees[key] = new(pointeeSet)
				}
				a.pointees[key].admit(next.pointer)
				stable = false
			}
		}
	}
	// A pointer that had no placeholder comes round again as a wild one.
	for _, o := range a.changedBy(s) {
		i := slices.IndexFunc(variables, func(c carried) bool { return c.object == o })
		for _, p := range o.parts {
			if p.pointer != nil && (i < 0 || partAt(variables[i].top, p).pointer == nil) {
				p.pointer.escape()
			}
		}
	}
	unchanged := maps.Clone(with)
	for i := range open {
		open[i].next = a.Replace(open[i].next, iter.Serial, unchanged)
	}
	return open, with, stable
}

// solve adds the forms of the open recurrences to solved. It returns what solveGuardedSteps does.
func (a *analysis) solve(open []recurrence, iter, again *sym.Expr, solved map[*sym.Expr]*sym.Expr) (sharpening []*sym.Expr) {
	again = a.Replace(again, iter.Serial, maps.Clone(solved))
	sharpening = a.solveGuardedSteps(open, iter, solved)
	for _, r := range open {
		if solved[r.placeholder] != nil {
			continue
		}
		if x := a.closedForm(r, iter); x != nil {
			solved[r.placeholder] = x
		}
	}
	a.solveCycles(open, iter, solved)
	a.solveSearches(open, iter, again, solved)
	a.solveAssignments(open, iter, again, solved)
	a.solveRanges(open, iter, again, solved)
	return sharpening
}

// assume simplifies the addresses of the records whose guards include a condition.
func (a *analysis) assume(condition *sym.Expr, records []record) {
	with, parts := map[*sym.Expr]*sym.Expr{condition: a.Const(1)}, condition.Conjuncts()
	for i := range records {
		r := &records[i]
		conditions := r.Guard.Conjuncts()
		a.spend(len(conditions))
		if !slices.ContainsFunc(parts, func(c *sym.Expr) bool { return !slices.Contains(conditions, c) }) {
			r.Offset = a.Replace(r.Offset, condition.Newest, with)
		}
	}
}

// partAt returns the part with the place and type of like, or the zero part.
func partAt(parts []part, like part) part {
	for _, p := range parts {
		if p.offset == like.offset && p.typ == like.typ {
			return p
		}
	}
	return part{}
}

func sameObjects(p, q *pointer) bool {
	return q != nil && slices.EqualFunc(p.targets, q.targets, func(t, u target) bool {
		return t.object == u.object && t.when == u.when
	})
}

// overflows reports whether the recurrence is in arithmetic on ints, which does not wrap.
func (r recurrence) overflows() bool {
	return !r.address && (r.next.CanOverflow() || r.placeholder.Type == sym.Int && r.next.Op == sym.Select)
}

// converted returns x as a value of a recurrence's variable.
func (a *analysis) converted(r recurrence, x *sym.Expr) *sym.Expr {
	switch {
	case r.address:
		return x
	case r.overflows():
		return a.Overflow(x)
	}
	return a.Wrap(r.placeholder.Type, x)
}

// stepped returns the value of a recurrence's variable once it has grown by so much.
func (a *analysis) stepped(r recurrence, growth *sym.Expr) *sym.Expr {
	return a.converted(r, a.Op(sym.Add, unwrap(r.first, r.placeholder.Type), growth))
}

// closedForm returns a placeholder's value in iteration iter, or nil.
func (a *analysis) closedForm(r recurrence, iter *sym.Expr) *sym.Expr {
	t := r.placeholder.Type
	if step := a.increment(r.next, r.placeholder, new(int)); step != nil {
		if step.Newest < iter.Serial {
			return a.stepped(r, a.Op(sym.Mul, iter, step))
		}
		lo, hi, ok := constantBounds(step)
		if !ok {
			return nil
		}
		unit := a.Const(max(arith.GCD(lo, hi), 1))
		if step.Op != sym.Select || step.Y.Op != sym.Const || step.Z.Op != sym.Const {
			unit = a.Const(1)
		}
		times := func(n int64) *sym.Expr { return a.Op(sym.Mul, iter, a.Const(n/unit.Value)) }
		sum := a.Op(sym.Min, a.Op(sym.Max, a.unknown(sym.Long), times(lo)), times(hi))
		return a.stepped(r, a.Op(sym.Mul, sum, unit))
	}

	if r.next.Op == sym.Min || r.next.Op == sym.Max {
		return a.saturating(r, iter)
	}

	next := r.next
	if next.Op == sym.Wrap && next.Type == t {
		next = next.X
	}
	if next.X != r.placeholder || next.Y == nil || next.Y.Op != sym.Const || next.Y.Value <= 0 || r.address {
		return nil
	}
	shift := next.Y.Value
	if next.Op == sym.Mul || next.Op == sym.Div {
		if shift&(shift-1) != 0 {
			return nil
		}
		shift = int64(bits.TrailingZeros64(uint64(shift)))
	}
	total := a.Op(sym.Mul, iter, a.Const(shift))
	switch {
	case next.Op == sym.Mul:
		return a.converted(r, a.Op(sym.Shl, r.first, total))
	case next.Op == sym.Shr, next.Op == sym.Div && !t.Signed:
		return a.Op(sym.Shr, r.first, total)
	case next.Op == sym.Div:
		return a.Op(sym.Div, r.first, a.Op(sym.Shl, a.Const(1), total))
	}
	return nil
}

// saturating is closedForm for y = min(y + 1, last) and y = max(y - 1, 0).
func (a *analysis) saturating(r recurrence, iter *sym.Expr) *sym.Expr {
	moved, limit := r.next.X, r.next.Y
	if !moved.CanOverflow() || limit.Newest >= iter.Serial {
		return nil
	}
	step := a.increment(moved, r.placeholder, new(int))
	if step == nil || step.Op != sym.Const || (step.Value > 0) != (r.next.Op == sym.Min) {
		return nil
	}
	unlimited := a.Overflow(a.Op(sym.Add, r.first, a.Op(sym.Mul, iter, step)))
	return a.Select(a.Op(sym.Less, iter, a.Const(1)), r.first, a.Op(r.next.Op, unlimited, limit))
}

// increment returns d such that x is p + d in the arithmetic of p's type, or nil.
// d may itself depend on p.
func (a *analysis) increment(x, p *sym.Expr, visits *int) *sym.Expr {
	const enough = 1024
	*visits++
	if *visits > enough || x.Newest < p.Serial {
		return nil
	}
	switch x.Op {
	case sym.Unknown:
		if x == p {
			return a.Const(0)
		}
	case sym.Wrap:
		if x.Type.Bits >= p.Type.Bits {
			return a.increment(x.X, p, visits)
		}
	case sym.Add, sym.Sub:
		if d := a.increment(x.X, p, visits); d != nil {
			return a.Op(x.Op, d, x.Y)
		}
		if d := a.increment(x.Y, p, visits); d != nil && x.Op == sym.Add {
			return a.Op(sym.Add, d, x.X)
		}
	case sym.Select:
		if d, e := a.increment(x.Y, p, visits), a.increment(x.Z, p, visits); d != nil && e != nil {
			return a.Select(x.X, d, e)
		}
	}
	return nil
}

// constantBounds bounds a choice between small constants.
func constantBounds(x *sym.Expr) (lo, hi int64, ok bool) {
	const small = 1 << 20
	switch {
	case x.Op == sym.Const:
		return x.Value, x.Value, -small < x.Value && x.Value < small
	case x.IsCondition():
		return 0, 1, true
	case x.Op == sym.Select && (x.Y.Op == sym.Const || x.Z.Op == sym.Const):
		lo, hi, ok = constantBounds(x.Y)
		otherLo, otherHi, otherOK := constantBounds(x.Z)
		return min(lo, otherLo), max(hi, otherHi), ok && otherOK
	case x.Op == sym.Add && x.Y.Op == sym.Const:
		lo, hi, ok = constantBounds(x.X)
		return lo + x.Y.Value, hi + x.Y.Value, ok && -small < x.Y.Value && x.Y.Value < small
	}
	return 0, 0, false
}
