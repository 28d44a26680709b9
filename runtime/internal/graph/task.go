package graph

import (
	"cmp"
	"slices"

	"github.com/hpart/hpart/compiler/region"
)

// A Use is bytes of a buffer that the host needs.
type Use struct {
	Buffer *Buffer
	Set    region.Set
	// Read says that it needs their contents, and Write that it replaces them.
	Read, Write bool
}

// Task submits work for the host, and returns the operation that ends with it. With
// no work, the end of that operation gives the caller the bytes, and the caller must
// wait for it.
func (g *Graph) Task(name string, work func() error, uses []Use, order *Order) *Op {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := g.begin()
	defer s.reset()
	for _, u := range uses {
		if u.Buffer.tidy(); u.Buffer.home != nil && !slices.Contains(s.adopted, u.Buffer) {
			s.adopted = append(s.adopted, u.Buffer)
		}
	}
	s.attended = work == nil
	g.enter(order)
	parts := make([]*part, len(uses))
	for i, u := range uses {
		if parts[i] = u.Buffer.part(u.Set); u.Read {
			g.fetch(parts[i], host)
		}
	}
	op := g.newOp(nil, taskStep)
	op.need(s.verdict)
	if op.name, op.task = name, work; name == "" {
		op.step = ""
	} else {
		g.tasks++
	}
	for i, u := range uses {
		if u.Read {
			op.reads(parts[i], host)
		}
	}
	for i, u := range uses {
		if u.Write {
			op.writes(parts[i], host)
		}
	}
	alone := s.gate == nil && order.Done == nil
	if alone {
		op.driven, op.unheld, op.ended = work == nil, order.Unheld, order.Ended
	}
	s.ends = append(s.ends, op)
	g.submit(op)
	for i, u := range uses {
		if u.Write {
			parts[i].wrote(host)
		}
	}
	if alone {
		return op
	}
	for i, u := range uses {
		if u.Write && u.Buffer.home != nil && parts[i] != nil {
			g.deliver(parts[i])
		}
	}
	return g.leave(order)
}

// A Claim is a Use of one stretch.
type Claim struct {
	Buffer      *Buffer
	Span        region.Span
	Read, Write bool
}

// Grant does what a Task without work would, if the host has the bytes already and
// nothing is in the way. It reports whether that was so, and otherwise changes nothing.
func (g *Graph) Grant(claims []Claim) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	var few [8]*part
	parts := few[:0]
	for _, c := range claims {
		p := c.Buffer.part(region.Set{c.Span})
		if c.Buffer.home != nil || c.Buffer.damaged() || c.Read && len(p.missing(host)) > 0 || (access{p, host, c.Write}).isHeldUp() {
			return false
		}
		parts = append(parts, p)
	}
	for i, p := range parts {
		if claims[i].Write {
			p.wrote(host)
		}
	}
	return true
}

// enter submits what all the operations of a submission follow.
func (g *Graph) enter(order *Order) {
	s := &g.submission
	after, awaited := g.sortEvents(order.After)
	if gate := order.Gate; gate != nil || len(awaited) > 0 {
		// The gate itself succeeds, since others may rely on the copies behind it.
		var verdict error
		op := g.newOp(nil, "")
		op.task = func() error {
			if verdict = awaitEvents(awaited); gate != nil {
				verdict = cmp.Or(verdict, gate())
			}
			return nil
		}
		if len(awaited) > 0 { // one at a time, as in the queue, since each wait takes a thread
			if g.standIn != nil {
				op.after = append(op.after, g.standIn)
			}
			g.standIn = op
		}
		g.submit(op)
		s.gate = op
		s.verdict = g.hostOp("", 0, func() error { return verdict })
		g.submit(s.verdict)
	}
	if len(s.adopted) > 0 || len(order.After) > 0 {
		g.borrow(after)
	}
}

// leave returns an operation that follows all those of the submission.
func (g *Graph) leave(order *Order) *Op {
	s := &g.submission
	if len(s.adopted) > 0 || order.Done != nil {
		g.giveBack(order.Done)
	}
	op := g.newOp(nil, "")
	for _, end := range s.ends {
		op.need(end)
	}
	for _, b := range s.passing {
		for at := range b.valid {
			op.writes(b.part(region.Set{b.all()}), at)
		}
		op.amount += b.allocated()
	}
	for _, block := range s.blocks {
		op.amount += int64(len(block))
	}
	if op.amount > 0 {
		g.passing = append(g.passing, op)
	}
	passing, blocks, ended := s.passing, s.blocks, order.Ended
	if op.unheld, op.driven = order.Unheld, len(passing) == 0 && ended == nil; !op.driven {
		op.ended = func(err error) {
			for _, b := range passing {
				g.release(b)
			}
			for _, block := range blocks {
				g.Blocks.Put(block)
			}
			if ended != nil {
				ended(err)
			}
		}
	}
	g.submit(op)
	return op
}
