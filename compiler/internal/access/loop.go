package access

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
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
	filled := a.fill(s)
	for !a.guard.Is(0) && !a.tryLoop(s) {
	}
	for _, c := range filled {
		a.set(c.object, c.parts)
	}
	a.depth--
}

// tryLoop follows a loop. If it turns out to point a pointer at another object,
// tryLoop leaves no trace but to note its pointees, and returns false.
func (a *analysis) tryLoop(s *types.Loop) bool {
	e, end := a.enter(), a.open(a.frame.breaks, s)
	records, derivations := len(a.records), len(a.derivations)
	blocks, edges := len(a.blocks), len(a.edges)
	a.serial++
	iter := a.New(sym.Node{Op: sym.Iter, Serial: a.serial})
	reached := a.unknown(sym.Bool)
	a.derive(reached)
	variables := a.insertPlaceholders(s)
	top := a.Op(sym.And, e.guard, reached)
	a.guard = top
	a.countEdge(s.Span, e.guard)
	a.iterate(s, end)

	open, with, stable := a.recurrences(s, iter, variables)
	again := a.after(top, a.guard)
	a.undo(end.mark)
	if !stable {
		a.guard = e.guard
		a.jumps = a.jumps[:e.jumps]
		a.records = a.records[:records]
		a.blocks = a.blocks[:blocks]
		a.edges = a.edges[:edges]
		return false
	}
	sharpening := a.solve(open, iter, again, with)
	// An Unknown that is derived in the loop also depends on again, which ends the loop.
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
		r.Offset = inside(r.Offset)
		r.Size = inside(r.Size)
		r.Guard = inside(r.Guard)
	}
	for _, condition := range sharpening {
		a.assume(condition, a.records[records:])
	}
	if _, endless := s.Cond.(*types.IntConst); s.DoWhile || s.Cond == nil || endless {
		a.noteLastTest(iter, again, a.records[records:])
	}
	a.unrollRecords(with[reached], records)
	for i := blocks; i < len(a.blocks); i++ {
		a.blocks[i].Guard = inside(a.blocks[i].Guard)
	}
	for i := edges; i < len(a.edges); i++ {
		a.edges[i].From = inside(a.edges[i].From)
		a.edges[i].To = inside(a.edges[i].To)
	}

	// Every exit is taken in the first iteration in which again fails, which is Trips.
	last := a.lastValues(open, with[reached], inside)
	outside := func(x *sym.Expr) *sym.Expr { return a.Replace(inside(x), iter.Serial, last) }
	exits := a.jumps[e.jumps:]
	for _, j := range exits {
		j.result = mapParts(j.result, outside)
		a.spend(len(j.changes))
		for i, c := range j.changes {
			j.changes[i].parts = mapParts(c.parts, outside)
		}
	}
	a.separate(e.guard, exits, func(j *jump) *sym.Expr {
		const shallow = 24
		if again.Depth > shallow {
			return nil
		}
		return outside(a.after(top, j.guard))
	})
	a.guard = a.Const(0)
	a.land(end, e.jumps)
	a.exit(e)
	return true
}

// lastValues returns what a loop's counter and unsolved placeholders are in the iteration that
// leaves it. A short loop is run to its end for those that it builds from tests and small
// fields, as in code = 2*code + (a < b). inside puts the solved forms into an expression.
func (a *analysis) lastValues(open []recurrence, reached *sym.Expr, inside func(*sym.Expr) *sym.Expr) map[*sym.Expr]*sym.Expr {
	const shallow = 12
	iter := reached.X
	last := map[*sym.Expr]*sym.Expr{iter: a.Op(sym.Trips, iter, reached.Y), reached: a.Const(1)}
	for _, r := range open {
		if r.next.Depth > shallow || inside(r.placeholder) != r.placeholder {
			continue
		}
		r.next = inside(r.next)
		if !hasBounds(a.nextGiven(r, r.first), iter) {
			continue
		}
		trips := a.fixedTrips(reached)
		if trips < 0 {
			break
		}
		x := r.first
		for k := range int64(trips) {
			round := a.inIteration(iter, a.Const(k), r.next, r.placeholder)
			x = a.Replace(round[0], round[1].Serial, map[*sym.Expr]*sym.Expr{round[1]: x})
		}
		last[r.placeholder] = a.shallow(x, r.placeholder.Type)
	}
	return last
}

// noteLastTest serves a loop that is tested after its body, and that work-items leave at
// different times. It adds to the guards that the test held in the iteration before.
func (a *analysis) noteLastTest(iter, again *sym.Expr, records []record) {
	const shallow = 16
	before := map[*sym.Expr]*sym.Expr{iter: a.Op(sym.Sub, iter, a.Const(1))}
	for _, test := range again.Conjuncts() {
		if test.Uses&sym.UsesItems == 0 || test.Uses&(sym.UsesLoad|sym.UsesUnknown) != 0 || test.Newest != iter.Serial || test.Depth > shallow {
			continue
		}
		cameRound := a.Op(sym.Or, a.Op(sym.Less, iter, a.Const(1)), a.Replace(test, iter.Serial, before))
		a.spend(len(records))
		for i := range records {
			if r := &records[i]; r.Kind != artifact.Wait && r.Offset.Newest >= iter.Serial {
				r.Guard = a.Op(sym.And, r.Guard, cameRound)
			}
		}
	}
}

// iterate follows one iteration, up to the jump back.
func (a *analysis) iterate(s *types.Loop, end *landing) {
	test := func() {
		if s.Cond == nil || a.guard.Is(0) {
			return
		}
		cond, guard := a.test(s.Cond), a.guard
		if cond.Uses&(sym.UsesItems|sym.UsesLoad) != 0 && !a.uniform[s.Cond] {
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

// insertPlaceholders puts placeholders in the variables that a loop may change.
func (a *analysis) insertPlaceholders(s *types.Loop) []carried {
	var variables []carried
	for _, o := range a.changedBy(s) {
		if len(o.parts) == 0 {
			continue
		}
		a.spend(len(o.parts))
		c := carried{object: o, before: o.parts}
		pointees := a.pointees[loopVariable{s, o.variable}]
		for _, p := range o.parts {
			if p.pointer != nil && pointees != nil {
				pointees.admit(p.pointer)
			}
		}
		for _, p := range o.parts {
			switch {
			case p.x != nil:
				p.x = a.unknown(p.typ)
			case p.pointer == nowhere, pointees != nil && pointees.wild:
				p.pointer.escape()
				continue
			case pointees != nil:
				p.pointer = a.anyPointee(pointees)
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
