package policy

import (
	"math"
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
	// members has the leader and its followers, and buffers has theirs.
	members []*shape
	buffers []loopBuffer
	// takeovers counts the leaders that it has had since its first. moved is how many times over
	// their searches have moved the data.
	takeovers int
	moved     float64
}

type loopBuffer struct {
	allocation uintptr
	bytes      int64
	written    bool
}

const (
	// takeover is how many times the leader's weight another shape needs to take its place. The
	// factor grows with each takeover, so that noise cannot keep the lead changing.
	takeover = 2
	// maxLoopBuffers bounds a loop that allocates as it goes. The oldest are dropped.
	maxLoopBuffers = 64
	// maxMembers is how many shapes count in the price of the leader's layouts.
	maxMembers = 64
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
	return p.kernels.typical() / float64(max(p.gap, o.launches-p.lastAt, 1))
}

// admits takes in a repeated launch. It reports whether its shape leads, or shares data with a
// leader that is still being launched. Only a shape that is steady, always on the same buffers,
// can lead: the latest layout of any other may be that of other data.
func (o *loop) admits(s *shape, l *launch.Launch, steady bool) bool {
	if steady && o.leader != s && o.isOutweighed(s) {
		o.elect(s)
	}
	switch {
	case o.leader == nil, o.leader == s && !steady:
		return false
	case o.leader != s && (!o.isActive() || !o.shares(l)):
		return false
	}
	o.add(l)
	if len(o.members) < maxMembers && !slices.Contains(o.members, s) {
		o.members = append(o.members, s)
	}
	return true
}

// isActive reports whether the leader is still being launched on the same buffers.
func (o *loop) isActive() bool {
	p := &o.leader.placement
	return o.launches-p.lastAt <= 2*p.gap && p.buffers[0] == p.buffers[1]
}

// isOutweighed reports whether a shape should take the lead.
func (o *loop) isOutweighed(s *shape) bool {
	switch {
	case o.leader == nil:
		return true
	case o.alternates(s):
		return o.weight(s) > math.Pow(takeover, float64(1+o.takeovers))*o.weight(o.leader)
	}
	return o.weight(s) >= takeover*o.weight(o.leader)
}

// alternates reports whether the leader has been launched between a shape's last two launches.
func (o *loop) alternates(s *shape) bool {
	return o.leader != nil && o.leader.placement.lastAt > s.placement.lastAt-s.placement.gap
}

// elect makes a shape the leader: of the same loop if the two alternate, or else of a new one.
func (o *loop) elect(s *shape) {
	if !o.alternates(s) {
		*o = loop{epoch: o.epoch, launches: o.launches, leader: s, buffers: o.buffers[:0]}
		return
	}
	if o.leader.search != nil {
		o.moved = o.leader.search.tuner.Moved
	}
	s.search = nil // it starts from where the data is now
	o.leader = s
	o.takeovers++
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

// priceFollowers adds to the leader's candidates what each would cost its followers, by the model.
// A split that suits one long kernel may not be worth it to the brief ones around it.
func (o *loop) priceFollowers(s *shape) {
	p := &s.placement
	members := o.members
	if o.leader != s {
		members = nil
	}
	if p.priced == len(members) {
		return
	}
	p.priced = len(members)
	p.settled = false
	for i := range p.candidates {
		c := &p.candidates[i]
		c.followers = 0
		for _, other := range members {
			if other != s {
				perStep := float64(p.gap) / float64(other.placement.gap)
				c.followers += perStep * other.lossOn(c.layout)
			}
		}
	}
	p.sort()
}

// lossOn returns how much longer than on its own best layout a shape would take with the shares
// of another's, by the model.
func (s *shape) lossOn(lead *layout) float64 {
	if s.forecast == nil {
		return 0
	}
	own := s.predictedSeconds(s.modelled[0])
	apart := s.placement.moveAll
	shares := make([]float64, len(s.usable))
	for i, t := range lead.targets {
		at, usable := slices.BinarySearch(s.usable, t.Device)
		if !usable || s.blocker != "" && len(lead.targets) > 1 {
			return apart
		}
		shares[at] = lead.shares[i]
	}
	return min(max(s.forecast.Seconds(shares)-own, 0), own+2*apart)
}

// follow returns the layout with which a shape finds its data where the leader leaves it, or
// nil if it has none.
func (s *shape) follow(r *Request, leader *shape) *layout {
	p := &s.placement
	lead := leader.latest
	if lead == nil || len(p.candidates) == 1 || s.policy.Reproducible {
		return nil
	}
	if p.followed != lead {
		p.followed = lead
		p.following = s.worthFollowing(s.likeness(r, leader))
	}
	l := p.following
	if l == nil || !l.hasRoom() {
		return nil
	}
	if s.isReady(r.Launch, l) || !s.latest.hasRoom() {
		return l
	}
	return s.latest // a trial of the leader's must not wait for its build
}

// worthFollowing returns l, unless by the model the shape's own best layout saves much more than
// moving all its data there and back at every step. If the model is wrong, the shape will lead.
func (s *shape) worthFollowing(l *layout) *layout {
	own := s.modelled[0]
	if l != nil && own.hasRoom() && 2*(s.predictedSeconds(own)+s.placement.moveAll) < s.predictedSeconds(l) {
		return own
	}
	return l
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
	l, err := p.lay(asked, smallIndexes)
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
