package access

import (
	"math/bits"
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/sym"
	"github.com/hpart/hpart/compiler/internal/types"
)

// A loop's body is followed once, for an arbitrary iteration k. Each value that
// the loop may change starts as a placeholder; what it has become at the end of
// the body tells its closed form, which then replaces it in all that was recorded:
//
//	for (i = gid; i < n; i += size)    // i is P, then P + size: so P = gid + k*size
//
// A placeholder with no closed form stays as it is, an Unknown.

// A carried is a variable's contents before a loop, and at the top of an iteration.
type carried struct {
	object      *object
	before, top []part
}

func (a *analysis) execLoop(s *types.Loop) {
	if s.Init != nil {
		a.exec(s.Init)
	}
	if c, ok := s.Cond.(*types.IntConst); ok && c.Value == 0 && s.DoWhile {
		e, end := a.enter(), a.open(a.frame.breaks, s)
		a.frame.continues[s] = end
		a.exec(s.Body)
		a.land(end, e.jumps)
		a.exit(e)
		return
	}
	a.depth++
	for !a.guard.Is(0) && !a.tryLoop(s) {
	}
	a.depth--
}

// tryLoop follows a loop. If it turns out to point a pointer at another object,
// tryLoop leaves no trace but to note where it roams, and returns false.
func (a *analysis) tryLoop(s *types.Loop) bool {
	e, end := a.enter(), a.open(a.frame.breaks, s)
	records, blocks, derivations := len(a.records), len(a.blocks), len(a.derivations)
	a.serial++
	iter := a.New(sym.Node{Op: sym.Iter, Serial: a.serial})
	reached := a.unknown(sym.Bool)
	variables := a.loosen(s)
	top := a.Op(sym.And, e.guard, reached)
	a.guard = top
	a.iterate(s, end)

	with, stable := a.solve(s, iter, variables)
	again := a.after(top, a.guard)
	a.undo(end.mark)
	if !stable {
		a.guard, a.jumps, a.records, a.blocks = e.guard, a.jumps[:e.jumps], a.records[:records], a.blocks[:blocks]
		return false
	}
	// What leaves the loop depends on when it is left.
	a.spend(len(a.derivations) - derivations)
	for i := derivations; i < len(a.derivations); i++ {
		a.derivations[i].from = append(a.derivations[i].from, again)
	}
	inside := func(x *sym.Expr) *sym.Expr { return a.Replace(x, iter.Serial, with) }
	again = inside(again)
	with[reached] = a.Op(sym.Reached, iter, again)
	a.spend(len(a.records) - records + len(a.blocks) - blocks)
	for i := records; i < len(a.records); i++ {
		r := &a.records[i]
		r.Offset, r.Size, r.Guard = inside(r.Offset), inside(r.Size), inside(r.Guard)
	}
	for i := blocks; i < len(a.blocks); i++ {
		a.blocks[i].Guard = inside(a.blocks[i].Guard)
	}

	// Whichever way the loop is left, it is in the first iteration not to come round again.
	last := map[*sym.Expr]*sym.Expr{iter: a.Op(sym.Trips, iter, again), with[reached]: a.Const(1)}
	outside := func(x *sym.Expr) *sym.Expr { return a.Replace(inside(x), iter.Serial, last) }
	exits := a.jumps[e.jumps:]
	for _, j := range exits {
		j.result = mapParts(j.result, outside)
		a.spend(len(j.changes))
		for i, c := range j.changes {
			j.changes[i].parts = mapParts(c.parts, outside)
		}
	}
	a.separate(e.guard, exits)
	a.guard = a.Const(0)
	a.land(end, e.jumps)
	a.exit(e)
	return true
}

// iterate follows one iteration, up to the jump back.
func (a *analysis) iterate(s *types.Loop, end *landing) {
	test := func() {
		if s.Cond == nil || a.guard.Is(0) {
			return
		}
		cond, guard := a.test(s.Cond), a.guard
		if cond.Uses&(sym.UsesItems|sym.UsesLoad) != 0 {
			a.count(artifact.DivergentBranch, 1)
		}
		a.guard = a.Op(sym.And, guard, a.Not(cond))
		a.leaveFor(end)
		a.guard = guard
		for _, c := range cond.Conjuncts() {
			a.guard = a.Op(sym.And, a.guard, c)
		}
	}
	a.count(artifact.LoopIteration, 1)
	if !s.DoWhile {
		test()
	}
	e, next := a.enter(), a.open(a.frame.continues, s)
	a.exec(s.Body)
	a.land(next, e.jumps)
	a.exit(e)
	if s.Post != nil && !a.guard.Is(0) {
		a.discard(s.Post)
	}
	if s.DoWhile {
		test()
	}
}

// loosen puts placeholders in the variables that a loop may change.
func (a *analysis) loosen(s *types.Loop) []carried {
	var variables []carried
	for _, o := range a.changedBy(s) {
		if len(o.parts) == 0 {
			continue
		}
		a.spend(len(o.parts))
		c := carried{object: o, before: o.parts}
		roaming := a.roaming[loopVariable{s, o.variable}]
		for _, p := range o.parts {
			if p.pointer != nil && roaming != nil {
				roaming.admit(p.pointer)
			}
		}
		for _, p := range o.parts {
			switch {
			case p.x != nil:
				p.x = a.unknown(p.typ)
			case roaming != nil && roaming.wild:
				p.pointer.escape()
				continue
			case roaming != nil:
				p.pointer = a.roam(roaming)
			default:
				p.pointer = &pointer{slices.Clone(p.pointer.targets)}
				for i := range p.pointer.targets {
					p.pointer.targets[i].offset = a.unknown(sym.Long)
				}
			}
			c.top = append(c.top, p)
		}
		a.set(o, c.top)
		variables = append(variables, c)
	}
	return variables
}

// A recurrence says that a placeholder starts as first and is followed by next.
type recurrence struct {
	placeholder, first, next *sym.Expr
	address                  bool
}

// solve returns the closed forms of the placeholders, given the variables at the
// end of an iteration.
func (a *analysis) solve(s *types.Loop, iter *sym.Expr, variables []carried) (with map[*sym.Expr]*sym.Expr, stable bool) {
	var open []recurrence
	with, stable = make(map[*sym.Expr]*sym.Expr), true
	add := func(r recurrence) {
		if r.next != nil {
			a.derive(r.placeholder, r.first, r.next)
		}
		if r.next == r.placeholder {
			with[r.placeholder] = r.first
		} else if r.next != nil {
			open = append(open, r)
		}
	}
	for _, c := range variables {
		key := loopVariable{s, c.object.variable}
		roams := a.roaming[key] != nil
		for _, p := range c.top {
			first, next := partAt(c.before, p), partAt(c.object.parts, p)
			if a.guard.Is(0) {
				next = p
			}
			switch {
			case p.x != nil:
				add(recurrence{p.x, first.x, next.x, false})
			case roams && !a.roaming[key].admit(next.pointer):
				stable = false
			case roams:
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
				if a.roaming[key] == nil {
					a.roaming[key] = new(roaming)
				}
				a.roaming[key].admit(next.pointer)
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
	for i := range open {
		open[i].next = a.Replace(open[i].next, iter.Serial, with)
	}
	solved := make(map[*sym.Expr]*sym.Expr, len(with))
	for x, replacement := range with {
		if x.Op == sym.Unknown && replacement != x {
			solved[x] = replacement
		}
	}
	for _, r := range open {
		if x := a.closedForm(r, iter); x != nil {
			solved[r.placeholder] = x
		}
	}
	a.solveCycles(open, iter, solved)
	return solved, stable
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

// closedForm returns a placeholder's value in iteration iter, or nil.
func (a *analysis) closedForm(r recurrence, iter *sym.Expr) *sym.Expr {
	t := r.placeholder.Type
	finish := func(x *sym.Expr) *sym.Expr {
		if r.address {
			return x
		}
		if r.next.CanOverflow() || t == sym.Int && r.next.Op == sym.Select {
			return a.Overflow(x)
		}
		return a.Wrap(t, x)
	}
	if step := a.increment(r.next, r.placeholder, new(int)); step != nil {
		first := unwrap(r.first, t)
		if step.Newest < iter.Serial {
			return finish(a.Op(sym.Add, first, a.Op(sym.Mul, iter, step)))
		}
		lo, hi, ok := constantBounds(step)
		if !ok {
			return nil
		}
		unit := a.Const(max(gcd(lo, hi), 1))
		if step.Op != sym.Select || step.Y.Op != sym.Const || step.Z.Op != sym.Const {
			unit = a.Const(1)
		}
		times := func(n int64) *sym.Expr { return a.Op(sym.Mul, iter, a.Const(n/unit.Value)) }
		sum := a.Op(sym.Min, a.Op(sym.Max, a.unknown(sym.Long), times(lo)), times(hi))
		return finish(a.Op(sym.Add, first, a.Op(sym.Mul, sum, unit)))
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
		return finish(a.Op(sym.Shl, r.first, total))
	case next.Op == sym.Shr, next.Op == sym.Div && !t.Signed:
		return a.Op(sym.Shr, r.first, total)
	case next.Op == sym.Div:
		return a.Op(sym.Div, r.first, a.Op(sym.Shl, a.Const(1), total))
	}
	return nil
}

// increment returns d such that x is p + d in the arithmetic of p's type, or nil.
// d may itself depend on p.
func (a *analysis) increment(x, p *sym.Expr, visits *int) *sym.Expr {
	const enough = 1024
	if *visits++; *visits > enough || x.Newest < p.Serial {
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

func gcd(x, y int64) int64 {
	for y != 0 {
		x, y = y, x%y
	}
	return max(x, -x)
}
