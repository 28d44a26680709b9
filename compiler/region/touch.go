package region

import (
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/sym"
)

// A touch is the bytes that an access reaches in one part of a slice.
type touch struct {
	box
	access *artifact.Access
	store  Store
}

// The cost of a slice is bounded by how often a step may cut a state, which is
// shared out among the accesses, and by the nodes that a step may evaluate.
const (
	fewestForks, mostForks, forksInAll = 4, 32, 2048
	workPerStep                        = 50_000
)

// touches passes found all that a slice does. Only accesses for which
// wantExact is true can have exact boxes.
func (e *Evaluator) touches(slice Slice, scans *scanner, wantExact func(*artifact.Access) bool, found func(touch)) {
	if slice.Items() == 0 {
		return
	}
	w := &e.walker
	w.slice, w.scans = slice, scans
	c := cases{walker: w, forks: max(fewestForks, min(mostForks, forksInAll/max(1, len(e.kernel.Accesses))))}
	uneven := e.unevenGroups()
	for i := range e.kernel.Accesses {
		a := &e.kernel.Accesses[i]
		if a.Covered {
			continue
		}
		if uneven {
			found(touch{box{length: infinity, clip: Span{0, infinity}}, a, Store{a, 1, 0, 1}})
			continue
		}
		states := c.of(a.Guard)
		c.refill(len(states))
		for _, s := range states {
			w.values(s.clone(), a.Offset, nil, func(s *state, offset linear, _ bool) {
				var size interval
				w.aside(s, func() { size = w.rangeOf(w.eval(a.Size)) })
				if size.hi <= 0 {
					return
				}
				t := touch{box: newBox(s, offset, size.hi), access: a, store: storeOf(s, a, offset, size)}
				t.exact = wantExact(a) && !a.Partial && size.point() && s.allFree(offset) &&
					s.boxRange(offset, -1).finite() && w.certain(s)
				found(t)
			})
		}
	}
}

// unevenGroups reports whether the last work-groups are smaller than the others,
// and the kernel can tell. Expressions take all to be of one size.
func (e *Evaluator) unevenGroups() bool {
	for d, global := range e.launch.Global {
		if e.kernel.SeesGroups && global%max(1, e.launch.Local[d]) != 0 {
			return true
		}
	}
	return false
}

func storeOf(s *state, a *artifact.Access, offset linear, size interval) Store {
	if !size.point() {
		return Store{a, 1, 0, 1}
	}
	period := offset.step()
	if period == 0 {
		return Store{a, 0, offset.constant, size.lo}
	}
	if !s.boxRange(offset, -1).finite() {
		period &= -period // what wrapping at 2^64 leaves of it
	}
	return Store{a, period, floorMod(offset.constant, period), size.lo}
}

// cases finds the states in which guards hold. The guards of a kernel form a
// tree, each being its parent And one more condition, so they share their work.
type cases struct {
	*walker
	forks int
	known map[*sym.Expr][]*state
}

func (c *cases) refill(states int) {
	c.walker.forks, c.work = max(0, c.forks-states), workPerStep
}

// of returns the states for a guard. They must be cloned before they are changed.
func (c *cases) of(guard *sym.Expr) []*state {
	if guard.Is(1) {
		return []*state{{exact: true}}
	}
	states, ok := c.known[guard]
	if ok {
		return states
	}
	parents, condition := []*state{{exact: true}}, guard
	if guard.Op == sym.And {
		parents, condition = c.of(guard.X), guard.Y
	}
	c.refill(len(parents))
	for _, s := range parents {
		c.assume(s.clone(), condition, true, func(s *state) { states = append(states, s) })
	}
	if c.known == nil {
		c.known = make(map[*sym.Expr][]*state)
	}
	c.known[guard] = states
	return states
}
