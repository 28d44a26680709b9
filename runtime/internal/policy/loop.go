package policy

import (
	"slices"

	"github.com/hpart/hpart/runtime/internal/launch"
)

// A loop is the shapes that are launched again and again on managed buffers which they share.
//
// They cannot each look for their own best layout, or the data would go back and forth. The one
// that takes most time leads. Its search judges a layout by the time from one of its launches to
// the next, and so by what it does to the whole loop. The others take the same shares. When the
// program enters another phase, another shape comes to lead.
type loop struct {
	epoch int64
	// launches counts all those on resident data.
	launches int
	leader   *shape
	// buffers has those of the leader and its followers.
	buffers []loopBuffer
}

type loopBuffer struct {
	allocation uintptr
	bytes      int64
	written    bool
}

const (
	// takeover is how many times the leader's weight another shape needs to take its place.
	takeover = 2
	// maxLoopBuffers bounds a loop that allocates as it goes. The oldest are dropped.
	maxLoopBuffers = 64
)

// count notes a launch of a shape.
func (o *loop) count(s *shape) {
	if o.epoch != s.epoch {
		*o = loop{epoch: s.epoch, launches: o.launches}
	}
	o.launches++
	s.placement.gap = o.launches - s.placement.lastAt
	s.placement.lastAt = o.launches
}

// weight returns the seconds that a shape has lately taken for each launch of any.
func (o *loop) weight(s *shape) float64 {
	p := &s.placement
	return p.kernels.median() / float64(max(p.gap, o.launches-p.lastAt, 1))
}

// admits takes in a repeated launch, which may make its shape the leader. It reports whether
// the shape leads, or shares data with a leader that is still being launched.
func (o *loop) admits(s *shape, l *launch.Launch) bool {
	if o.leader == nil || o.weight(s) > takeover*o.weight(o.leader) || o.weight(o.leader) == 0 && !o.isActive() {
		o.elect(s)
	}
	if o.leader != s && (!o.isActive() || !o.shares(l)) {
		return false
	}
	o.add(l)
	return true
}

func (o *loop) isActive() bool {
	p := &o.leader.placement
	return o.launches-p.lastAt <= 2*p.gap
}

func (o *loop) elect(s *shape) {
	if o.leader == s {
		return
	}
	p := &s.placement
	if o.leader != nil && o.leader.placement.lastAt > p.lastAt-p.gap {
		s.search = nil // the two alternate, so it starts from where the data is now
	} else {
		o.buffers = o.buffers[:0]
	}
	o.leader = s
}

// shares reports whether a launch and the loop have a buffer in common that one of them writes.
func (o *loop) shares(l *launch.Launch) bool {
	for b := range l.Memory {
		if known := o.find(&l.Memory[b]); known != nil && (known.written || l.Memory[b].Written) {
			return true
		}
	}
	return false
}

func (o *loop) find(m *launch.Memory) *loopBuffer {
	for i := range o.buffers {
		if o.buffers[i].allocation == m.Allocation {
			return &o.buffers[i]
		}
	}
	return nil
}

func (o *loop) add(l *launch.Launch) {
	for b := range l.Memory {
		m := &l.Memory[b]
		if m.Kind != launch.Managed {
			continue
		}
		if known := o.find(m); known != nil {
			known.bytes = max(known.bytes, int64(len(m.Host)))
			known.written = known.written || m.Written
			continue
		}
		if len(o.buffers) == maxLoopBuffers {
			o.buffers = slices.Delete(o.buffers, 0, 1)
		}
		o.buffers = append(o.buffers, loopBuffer{m.Allocation, int64(len(m.Host)), m.Written})
	}
}

// bytes returns the size of the data that moves when the leader's layout changes.
func (o *loop) bytes() (total int64) {
	for _, b := range o.buffers {
		total += b.bytes
	}
	return total
}

// follow returns the layout with which a shape finds its data where the leader leaves it, or
// nil if it has none. The shape's own fastest layout takes its place only if it saves more than
// moving all its data there and back, at every step.
func (s *shape) follow(r *Request, leader *shape) *layout {
	p := &s.placement
	lead := leader.latest
	if lead == nil || len(p.candidates) == 1 || s.policy.Reproducible {
		return nil
	}
	if p.followed != lead {
		p.followed = lead
		p.following = s.likeness(r, leader)
	}
	l := p.following
	if l == nil || l.tooLarge {
		return nil
	}
	seconds := s.expectedSeconds(l)
	if own := &p.candidates[0]; !own.tooLarge && 2*(own.total()+p.moveAll) < seconds && s.isReady(r.Launch, own.layout) {
		return own.layout
	}
	return l
}

// expectedSeconds returns a layout's time: as measured if it is a candidate, or else the model's.
func (s *shape) expectedSeconds(l *layout) float64 {
	if c := s.placement.candidateOf(l); c != nil {
		return c.total()
	}
	return slices.Max(l.seconds) + l.exchange
}

// likeness returns the shape's layout that has the shares of the leader's, or nil.
func (s *shape) likeness(r *Request, leader *shape) *layout {
	lead := leader.latest
	asked := split{shares: make([]float64, len(s.devices))}
	for i, t := range lead.targets {
		if s.leftOut[t.Device] != "" {
			return nil
		}
		asked.shares[t.Device] = lead.shares[i]
	}
	for _, c := range s.placement.candidates {
		if len(c.targets) == 1 && asked.shares[c.targets[0].Device] == 1 {
			return c.layout
		}
	}
	p := s.planner(r)
	asked.cores = p.limitedCores()
	if leader.dims == s.dims {
		asked.along = lead.cutAlong()
	}
	l, err := p.lay(asked, true)
	if err != nil {
		return nil
	}
	l.reason = byLeader
	return l
}

// cutAlong returns one more than the only dimension in which a resident layout is cut, or else 0.
func (l *layout) cutAlong() (along int) {
	for _, piece := range l.plan.Pieces {
		for dim, lo := range piece.Slice.Lo {
			if lo > 0 && along != 0 && along != dim+1 {
				return 0
			} else if lo > 0 {
				along = dim + 1
			}
		}
	}
	return along
}
