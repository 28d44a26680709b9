package region

import (
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/arith"
	"github.com/hpart/hpart/internal/sym"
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
	// Only a kernel with fewAccesses has its loops taken apart.
	fewAccesses = 64
)

// A walk is all that a slice does.
type walk struct {
	slice   Slice
	touches []touch
	// allExact says that reads were tested for exactness, as overwrites always are.
	allExact bool
}

// keptWalks is enough for the whole range and the halves that are compared.
const keptWalks = 6

// touches returns all that a slice does, which is valid until the next call. Unless
// allExact is set, only overwrites need be exact where they could.
//
// Checking, predicting and planning ask about the same few slices, so walks are
// kept, unless one can depend on the contents of buffers.
func (e *Evaluator) touches(slice Slice, scans *scanner, allExact bool) []touch {
	w := &e.walker
	for i := range e.walks {
		if old := &e.walks[i]; old.slice == slice && (old.allExact || !allExact) && !w.sharp {
			return old.touches
		}
	}
	w.slice = slice
	w.scans = scans
	w.loaded = false
	found := e.spare[:0]
	if found == nil {
		found = make([]touch, 0, len(e.kernel.Accesses))
	}
	if slice.Items() > 0 {
		found = e.walk(found, allExact)
	}
	e.spare = found
	if !w.loaded && !w.sharp && len(e.walks) < keptWalks {
		e.walks = append(e.walks, walk{slice, found, allExact})
		e.spare = nil
	}
	return found
}

// walk appends the touches of the walker's slice.
func (e *Evaluator) walk(found []touch, allExact bool) []touch {
	w := &e.walker
	c := cases{walker: w, arena: arenas.Get().(*arena), forks: max(fewestForks, min(mostForks, forksInAll/max(1, len(e.kernel.Accesses))))}
	defer c.arena.release()
	uneven := e.kernel.SeesGroups && e.launch.Uneven() // expressions take all groups to be of one size
	var a *artifact.Access
	add := func(s *state, offset linear, _ bool) {
		var size interval
		w.aside(s, func() { size = w.rangeOf(w.eval(a.Size)) })
		if size.hi <= 0 {
			return
		}
		t := touch{box: newBox(s, offset, size.hi), access: a, store: storeOf(s, a, offset, size)}
		t.exact = (allExact || overwrites(a)) && !a.Partial && size.point() && s.allFree(offset) &&
			s.boxRange(offset, -1).finite() && w.certain(s)
		found = append(found, t)
	}
	for i := range e.kernel.Accesses {
		a = &e.kernel.Accesses[i]
		if a.Covered {
			continue
		}
		if uneven {
			found = append(found, touch{box{length: infinity, clip: Span{0, infinity}}, a, Store{a, 1, 0, 1}})
			continue
		}
		states := c.of(a.Guard)
		c.refill(len(states))
		w.unrolls = len(e.kernel.Accesses) <= fewAccesses
		for _, s := range states {
			w.values(s.clone(), a.Offset, nil, add)
		}
		w.unrolls = false
	}
	return found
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
	return Store{a, period, arith.FloorMod(offset.constant, period), size.lo}
}

// cases finds the states in which guards hold. The guards of a kernel form a
// tree, each being its parent And one more condition, so they share their work.
type cases struct {
	*walker
	arena *arena
	root  [1]*state
	forks int
	known map[*sym.Expr][]*state
}

func (c *cases) refill(states int) {
	c.walker.forks = max(0, c.forks-states)
	c.work = workPerStep
}

// start returns the state of all executions.
func (c *cases) start() []*state {
	if c.root[0] == nil {
		c.root[0] = c.arena.state(0)
	}
	return c.root[:]
}

// of returns the states for a guard. They must be cloned before they are changed.
func (c *cases) of(guard *sym.Expr) []*state {
	if guard.Is(1) {
		return c.start()
	}
	states, ok := c.known[guard]
	if ok {
		return states
	}
	parents, condition := c.start(), guard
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
