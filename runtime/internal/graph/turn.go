package graph

import "github.com/hpart/hpart/runtime/internal/device"

// A hold is a stream's possession of a kernel's turn; see device.Kernel. Kernels in
// one queue run one at a time, so they can share it.
type hold struct {
	turn *device.KernelLock
	// waiting is not empty while a goroutine is trying to get the turn.
	waiting     []*Op
	users, uses int
}

// fairUses is how many kernels may run on one hold before it yields to others.
const fairUses = 16

// takeTurn reports whether an operation may be enqueued now. If not, it will be
// looked at again.
func (g *Graph) takeTurn(op *Op, s *stream) bool {
	h := s.holds[op.turn]
	if h == nil {
		h = &hold{turn: op.turn}
		if s.holds[op.turn] = h; !h.turn.TryLock() {
			h.waiting = []*Op{op}
			g.hasten()
			g.watchers.Go(func() { g.awaitTurn(h, s) })
			return false
		}
	} else if len(h.waiting) > 0 {
		h.waiting = append(h.waiting, op)
		return false
	}
	if op.hold, h.users, h.uses = h, h.users+1, h.uses+1; h.uses >= fairUses && h.turn.Wanted() {
		delete(s.holds, op.turn)
	}
	return true
}

// hasten has turns given up as soon as their kernels have run.
func (g *Graph) hasten() {
	for _, n := range g.nodes {
		for _, s := range n.streams {
			if op := s.lazy.upTo; op != nil && op.state != over {
				g.watch(op)
			}
		}
	}
}

func (g *Graph) awaitTurn(h *hold, s *stream) {
	h.turn.Lock()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ready, h.waiting = append(g.ready, h.waiting...), nil
	h.users++
	g.drain()
	h.release(s)
}

func (op *Op) releaseTurn() {
	if op.hold != nil {
		op.hold.release(op.stream)
		op.hold = nil
	}
}

func (h *hold) release(s *stream) {
	if h.users--; h.users > 0 {
		return
	}
	if s.holds[h.turn] == h {
		delete(s.holds, h.turn)
	}
	h.turn.Unlock()
}
