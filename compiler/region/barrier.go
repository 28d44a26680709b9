package region

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/sym"
)

// Two steps are ordered if either work-item passes a barrier on the way from the first to
// the second. Most barriers show that by their guards alone: one whose conditions are all
// among a step's own is passed by whoever takes the step. For the others, the proof may
// assume that they were missed:
//
//	if (s > 32) barrier(...);    // t[lid + s] and the next iteration's t[lid] meet only if s <= 32

// A step is an artifact.Step with what the proof looks up.
type step struct {
	*artifact.Step
	place Place
	index int
	// conditions are the guard's conjuncts, and loops the Reached among them, outermost first.
	conditions, loops []*sym.Expr
	// The indexes of the nearest barriers that every work-item taking the step passes; or -1 and len(steps).
	barrierBefore, barrierAfter int
}

func (p *prover) readSteps() {
	k := p.kernel
	memories := len(k.Params) + len(k.Locals)
	p.places = slices.Clip(p.places)
	for i := len(p.places); i < memories; i++ {
		p.places = append(p.places, Place{Buffer: i})
	}
	p.written = make([]bool, memories)
	for i := range k.Steps {
		if s := &k.Steps[i]; s.Kind == artifact.Write || s.Kind == artifact.Atomic {
			p.written[p.places[s.Memory].Buffer] = true
		}
	}
	p.steps = make([]step, 0, len(k.Steps))
	for i := range k.Steps {
		s := step{Step: &k.Steps[i], index: len(p.steps)}
		if s.Kind != artifact.Wait {
			s.place = p.places[s.Memory]
			if !p.written[s.place.Buffer] {
				continue
			}
		}
		s.conditions = s.Guard.Conjuncts()
		for _, c := range s.conditions {
			if c.Op == sym.Reached {
				s.loops = append(s.loops, c)
			}
		}
		p.steps = append(p.steps, s)
		if s.Kind == artifact.Wait {
			p.barriers = append(p.barriers, &p.steps[s.index])
		}
	}
	for i := range p.steps {
		p.findBarriers(&p.steps[i])
	}
}

func (p *prover) findBarriers(s *step) {
	s.barrierBefore = -1
	s.barrierAfter = len(p.steps)
	next, _ := slices.BinarySearchFunc(p.barriers, s.index, func(b *step, index int) int { return b.index - index })
	passed := func(b *step) bool { return among(b.conditions, s.conditions) }
	if i := slices.IndexFunc(p.barriers[next:], passed); i >= 0 {
		s.barrierAfter = p.barriers[next+i].index
	}
	for _, b := range slices.Backward(p.barriers[:next]) {
		if passed(b) {
			s.barrierBefore = b.index
			break
		}
	}
}

// among reports whether all of some conditions are among others.
func among(some, others []*sym.Expr) bool {
	return !slices.ContainsFunc(some, func(c *sym.Expr) bool { return !slices.Contains(others, c) })
}

func (s *step) isIn(loop *sym.Expr) bool { return slices.Contains(s.loops, loop) }

func (p *prover) holdsBarrier(loop *sym.Expr) bool {
	return slices.ContainsFunc(p.barriers, func(b *step) bool { return b.isIn(loop) })
}

// alwaysHasBarrier reports whether the guards alone show a barrier between the steps of a meeting.
func (p *prover) alwaysHasBarrier(m meeting) bool {
	a, b := m.steps[0], m.steps[1]
	if !m.carried {
		return a.barrierAfter < b.index || b.barrierBefore > a.index
	}
	loop := a.loops[m.shared]
	return slices.ContainsFunc(p.barriers, func(barrier *step) bool {
		onTheWay := barrier.index > a.index || barrier.index < b.index
		own := barrier.index == a.barrierAfter || barrier.index == b.barrierBefore
		return own && barrier.isIn(loop) || onTheWay && barrier.isInEveryRound(loop)
	})
}

// isInEveryRound reports whether a loop cannot come round without taking the step.
func (s *step) isInEveryRound(loop *sym.Expr) bool {
	return s.isIn(loop) && among(s.conditions[slices.Index(s.conditions, loop)+1:], loop.Y.Conjuncts())
}

// noBarrierBetween says that the work-items of a meeting miss the barriers nearest to their steps.
func (p *prover) noBarrierBetween(m meeting, scopes [2][]*scope) *clause {
	a, b := m.steps[0], m.steps[1]
	var missed []*clause
	for _, barrier := range p.barriers {
		p.work--
		followsA, precedesB := barrier.index > a.index, barrier.index < b.index
		first := m.shared // of the loops that the way from one step to the other leaves or enters
		if m.carried {
			if !barrier.isIn(a.loops[first]) {
				continue
			}
			if barrier.isInEveryRound(a.loops[first]) {
				missed = append(missed, p.equal(scopes[0][first+1].counter.plus(1), scopes[1][first+1].counter))
			}
			first++
		} else if !followsA || !precedesB {
			followsA, precedesB = false, false
		} else if first < len(a.loops) && barrier.isIn(a.loops[first]) {
			precedesB = false // the loop's first iteration may have come before a
		}
		if followsA {
			missed = append(missed, misses(barrier, 0, a.conditions, sharedScope(barrier, a, scopes[0])))
		}
		if precedesB {
			missed = append(missed, misses(barrier, 0, b.conditions, sharedScope(barrier, b, scopes[1])))
		}
		for depth := first; depth < len(a.loops) && barrier.isIn(a.loops[depth]) && !b.isIn(a.loops[depth]); depth++ {
			loop, s := a.loops[depth], scopes[0][depth+1]
			next := s.parent.at(loop.X, s.counter.plus(1))
			missed = append(missed, anyOf(s.test(loop.Y, false), missesIn(barrier, loop, nil, next)))
		}
		for depth := first; depth < len(b.loops) && barrier.isIn(b.loops[depth]) && !a.isIn(b.loops[depth]); depth++ {
			loop, s := b.loops[depth], scopes[1][depth+1]
			previous := s.parent.at(loop.X, s.counter.plus(-1))
			missed = append(missed, anyOf(p.equal(s.counter, linear{}), missesIn(barrier, loop, loop.Y.Conjuncts(), previous)))
		}
	}
	return allOf(missed...)
}

// sharedScope returns a step's scope in the innermost loop that also holds a barrier.
func sharedScope(barrier, s *step, scopes []*scope) *scope {
	depth := 0
	for depth < len(s.loops) && barrier.isIn(s.loops[depth]) {
		depth++
	}
	return scopes[depth]
}

// misses says that one of a barrier's conditions fails, counting from the index first and
// leaving out those in known. It enters the barrier's other loops at their first iteration.
func misses(barrier *step, first int, known []*sym.Expr, s *scope) *clause {
	var fails []*clause
	for _, c := range barrier.conditions[first:] {
		switch {
		case slices.Contains(known, c):
		case c.Op == sym.Reached:
			s = s.at(c.X, linear{})
		default:
			fails = append(fails, s.test(c, false))
		}
	}
	return anyOf(fails...)
}

// missesIn is misses for an iteration of one of the barrier's loops that is known to begin.
func missesIn(barrier *step, loop *sym.Expr, known []*sym.Expr, s *scope) *clause {
	return misses(barrier, slices.Index(barrier.conditions, loop)+1, known, s)
}

// diverges reports whether the launch's sizes may let one work-item reach a barrier and
// keep another from it. A condition on data is taken to hold for both or neither.
func (p *prover) diverges(barrier *step) bool {
	bySizes := func(c *sym.Expr) bool { return c.Op != sym.Reached && c.Uses&sym.UsesItems != 0 && !usesData(c) }
	if !slices.ContainsFunc(barrier.conditions, bySizes) {
		return false
	}
	p.start()
	depth := len(barrier.loops)
	scopes, _ := p.enter(meeting{steps: [2]*step{barrier, barrier}, shared: depth}, nil)
	var fails []*clause
	for _, c := range barrier.conditions {
		if bySizes(c) && !p.uniform.Holds(c) {
			fails = append(fails, scopes[1][depth].test(c, false))
		}
	}
	if len(fails) == 0 {
		return false
	}
	_, may := p.consistent(p.work, anyOf(fails...), scopes[0][depth].test(barrier.Guard, true), p.distinct)
	return may
}
