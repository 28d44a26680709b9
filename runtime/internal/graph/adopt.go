package graph

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// An adopted buffer belongs to the user's program between submissions. Each one
// borrows it behind whatever the program has put in its queue, takes the cl_mem for
// the only valid copy, and gives it back before anything that the program enqueues next.
//
// Both handovers must be in the program's queue when the submission returns. One that
// has to wait for the host leaves a stand-in there, and becomes work for the host:
//
//	program's queue   marker ....................................... barrier on a user event
//	graph             await marker -> download -> ... -> upload -> set the user event
//
// Invariant: while such a user event is unset, nothing that the graph needs lies behind
// it. No operation joins the program's queue, and no other queue waits for that one.

// An adoption is what a buffer knows of the user's cl_mem behind it.
type adoption struct {
	// home is the device that it is on; nil for any other buffer.
	home     *deviceState
	readOnly bool
	// closed says that its flags may forbid a copy to or from the host.
	closed bool
	// forgiven has the lost bytes that the program knows of, and may have mended.
	forgiven region.Set
}

// AdoptQueue makes a device, which must not have been used, work in the context of the
// user's queue. The graph retains both.
func (g *Graph) AdoptQueue(d int, queue opencl.Queue, info *opencl.QueueInfo) {
	g.mu.Lock()
	defer g.mu.Unlock()
	dev := g.devices[d]
	dev.handle.UseContext(info.Context)
	if info.Device != info.Root || info.Device.ComputeUnits == dev.handle.Info.ComputeUnits {
		own := *info.Device
		own.UnifiedMemory = dev.handle.Info.UnifiedMemory
		dev.handle.Info = &own
	}
	queue.Retain()
	dev.adopted = dev.newStream(queue, dev.handle.Info)
	dev.adopted.unordered = !info.InOrder
	g.home, g.homeContext = dev, info.Context
}

// AdoptBuffer returns memory that stands for the user's cl_mem, which the graph retains.
// That memory is touched only if other devices or the host use the buffer.
func (g *Graph) AdoptBuffer(mem opencl.Mem) ([]byte, error) {
	if g.home == nil {
		return nil, errors.New("only a context from Adopt can adopt a buffer")
	}
	g.Lock()
	defer g.Unlock()
	info, err := mem.Describe()
	switch {
	case err != nil:
		return nil, fmt.Errorf("the buffer to adopt: %w", err)
	case info.Context != g.homeContext:
		return nil, errors.New("the buffer to adopt: it belongs to another cl_context than the adopted queue")
	case g.registry.adopts(&info):
		return nil, errors.New("the buffer to adopt: it shares memory with one that is already adopted")
	}
	a, err := allocatePages(info.Size)
	if err != nil {
		return nil, err
	}
	b, dev := g.newBuffer(a.memory), g.home
	b.adoption = adoption{home: dev, readOnly: info.ReadOnly, closed: info.HostLimited}
	b.windows[dev.index] = []*window{{buffer: b, device: dev, span: b.all(), memory: device.Foreign(mem, info.Size)}}
	b.whole().wrote(dev.index + 1)
	a.buffer, a.adopted = b, &info
	_, err = g.register(a)
	if err != nil {
		return nil, err
	}
	mem.Retain()
	return a.memory, nil
}

// adopts reports whether some of a cl_mem's memory has been adopted.
func (r *registry) adopts(m *opencl.MemInfo) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.ContainsFunc(r.list, func(a allocation) bool {
		other := a.adopted
		return other != nil && other.Parent == m.Parent && other.Offset < m.Offset+m.Size && m.Offset < other.Offset+other.Size
	})
}

func (r *registry) adoptedBuffers() (all []hostUse) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, a := range r.list {
		if a.adopted != nil {
			all = append(all, hostUse{buffer: a.buffer, set: region.Set{a.buffer.all()}})
		}
	}
	return all
}

// CheckEvents returns an error unless an order's After and Done can be used. It clears Done's event.
func (g *Graph) CheckEvents(order *Order) error {
	if order.Done != nil {
		*order.Done = 0
	}
	if (len(order.After) > 0 || order.Done != nil) && g.home == nil {
		return errors.New("events need a context from Adopt")
	}
	for _, event := range order.After {
		if event == 0 {
			return errors.New("an event to wait for is null")
		}
		if opencl.Event(event).Context() != g.homeContext {
			return errors.New("an event to wait for belongs to another cl_context than the adopted queue")
		}
	}
	return nil
}

// Home returns the device on which the user's cl_mem stands behind a buffer, or -1.
func (b *Buffer) Home() int {
	if b == nil || b.home == nil {
		return -1
	}
	return b.home.index
}

// Forgive is for a blocking launch that has failed, and whose caller knows: later
// submissions take the adopted bytes that it should have written as they find them.
func (g *Graph) Forgive(views []View) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, v := range views {
		if v.Written && v.Buffer.Home() >= 0 {
			forgive([]hostUse{{buffer: v.Buffer, set: region.Set{v.span()}}})
		}
	}
}

func forgive(uses []hostUse) {
	for _, u := range uses {
		for _, l := range u.buffer.lost {
			u.buffer.forgiven = u.buffer.forgiven.Union(common(l.set, u.set))
		}
	}
}

// A handover is the point in the user's queue at which buffers change hands.
type handover struct {
	after []opencl.Event
	done  *uintptr
}

func (h *handover) run(c *opencl.Chain, s *stream) error {
	c.After = append(c.After, h.after...)
	if len(c.After) == 0 && !c.Record && !s.unordered {
		return nil
	}
	c.Record = c.Record || s.unordered
	err := c.Barrier()
	if err != nil {
		return err
	}
	if h.done != nil {
		*h.done = c.GiveAway(c.Events[len(c.Events)-1])
	}
	return nil
}

// handOver submits a handover. If that cannot be enqueued at once, it is left for the
// host, and the result is false.
func (g *Graph) handOver(op *Op, h *handover) bool {
	op.name = "the adopted queue"
	op.stream = g.home.adopted
	op.command = h
	for _, b := range g.submission.adopted {
		op.writes(b.whole(), g.home.index+1)
	}
	if g.standIn != nil && g.standIn.state != over {
		op.after = append(op.after, g.standIn)
	}
	g.submit(op)
	if op.state != held {
		return true
	}
	op.device.open--
	op.device = nil
	op.stream = nil
	op.command = nil
	op.cleared = 0
	return false
}

// mark puts a barrier in the user's queue that is no operation, and returns its event.
func (g *Graph) mark(after ...opencl.Event) (opencl.Event, error) {
	s, c := g.home.adopted, g.chain
	if s.last != nil {
		g.fence(s.last) // later, its event would lie behind this one
	}
	c.Queue = s.queue
	c.After = after
	c.Record = true
	c.Events = nil
	defer func() { c.After, c.Events = nil, nil }()
	if len(after) > 0 && s.unordered { // with a list, a barrier waits for that alone
		err := c.Barrier()
		if err != nil {
			return 0, err
		}
		c.ReleaseEvent(c.Events[0])
	}
	err := c.Barrier()
	if err != nil {
		return 0, err
	}
	_ = c.Flush(s.queue) // a queue that fails here fails the wait too
	return c.Events[len(c.Events)-1], nil
}

// sortEvents divides a wait list between the driver and the host. The host takes those
// that may fail, each with a reference: behind a failed event, PoCL hangs or aborts.
func (g *Graph) sortEvents(after []uintptr) (driver, own []opencl.Event) {
	for _, handle := range after {
		if event := opencl.Event(handle); g.chain.MayFail(event) {
			g.chain.RetainEvent(event)
			own = append(own, event)
		} else {
			driver = append(driver, event)
		}
	}
	return driver, own
}

// awaitEvents waits for events and releases them. It returns the first failure.
func awaitEvents(events []opencl.Event) (failure error) {
	for _, event := range events {
		caller := opencl.NewCaller()
		waited := caller.Await(event)
		if _, err := caller.Ended(event); failure == nil && cmp.Or(err, waited) != nil {
			failure = fmt.Errorf("an event that it waits for has failed: %w", cmp.Or(err, waited))
		}
		caller.ReleaseEvent(event)
	}
	return failure
}

// enterAdopted makes the submission follow the user's queue, and some events of its context.
func (g *Graph) enterAdopted(events []uintptr) {
	after, awaited := g.sortEvents(events)
	if len(awaited) > 0 {
		g.awaitOnHost(awaited)
	}
	g.borrow(after)
}

// awaitOnHost gives the submission a gate that waits for events. The gate itself succeeds,
// since others may rely on the copies behind it.
func (g *Graph) awaitOnHost(events []opencl.Event) {
	s := &g.submission
	var failure error
	gate := g.newOp(nil, "")
	gate.task = func() error {
		failure = awaitEvents(events)
		return nil
	}
	if g.standIn != nil { // one at a time, as in the queue, since each wait takes a thread
		gate.after = append(gate.after, g.standIn)
	}
	g.submit(gate)
	g.standIn, s.gate = gate, gate
	check := g.hostOp("", 0, func() error { return failure })
	g.submit(check)
	s.conditions = append(s.conditions, check)
}

func (g *Graph) borrow(after []opencl.Event) {
	s, h := &g.submission, &handover{after: after}
	for _, b := range s.adopted {
		if len(b.forgiven) > 0 {
			mend := g.newOp(nil, "")
			for at := range b.valid {
				mend.writes(b.part(b.forgiven), at)
			}
			b.forgiven = nil
			g.submit(mend)
		}
	}
	op := g.newOp(g.home, "")
	op.keepsLosses = true
	if !g.handOver(op, h) {
		event, err := g.mark(h.after...)
		op.err = cmp.Or(op.err, inQueue(err))
		if err == nil {
			op.task = func() error { return inQueue(opencl.NewCaller().Await(event)) }
			op.ended = func(error) { g.chain.ReleaseEvent(event) }
		}
	}
	for _, b := range s.adopted {
		b.whole().wrote(g.home.index + 1)
	}
	s.gate = op
}

func inQueue(err error) error {
	if err != nil {
		return fmt.Errorf("the adopted queue: %w", err)
	}
	return nil
}

func (g *Graph) giveBack(done *uintptr) {
	s := &g.submission
	op := g.newOp(g.home, "")
	for _, end := range s.ends {
		op.need(end)
	}
	for _, p := range s.delivered {
		op.reads(p, g.home.index+1)
	}
	// A barrier added later would also wait for the program's own commands.
	op.needsEvent, op.keepsLosses = true, true
	if !g.handOver(op, &handover{done: done}) {
		for _, end := range s.ends {
			if end.state == held {
				end.stream = nil
			}
		}
		op.err, g.standIn = cmp.Or(op.err, inQueue(g.holdQueue(op, done))), op
	}
	s.ends = append(s.ends, op)
}

// holdQueue stops the user's queue until an operation has ended. The queue then goes on
// in any case, since drivers differ in what they do behind a failed event; done fails
// if the operation has.
func (g *Graph) holdQueue(op *Op, done *uintptr) error {
	context, err := g.home.handle.Context()
	if err != nil {
		return err
	}
	var release, outcome opencl.Event
	op.ended = func(err error) {
		g.chain.SetUserEvent(outcome, err == nil)
		g.chain.SetUserEvent(release, true)
	}
	release, err = context.NewEvent()
	if err != nil {
		return err
	}
	barrier, err := g.mark(release)
	if err != nil {
		return err
	}
	g.chain.ReleaseEvent(barrier)
	if done == nil {
		return nil
	}
	outcome, err = context.NewEvent()
	if err == nil {
		*done = g.chain.GiveAway(outcome)
	}
	return err
}

// borrowedEvents returns the events in the user's queue that an operation may follow,
// each with a reference for the caller. They stand in for finishing that queue, which
// would also wait for what the program has enqueued since.
func (g *Graph) borrowedEvents(op *Op) (events []opencl.Event) {
	if op.device.adopted == nil {
		return nil
	}
	for other := op.device.adopted.first; other != nil && other.submission <= op.submission; other = other.later {
		for _, event := range other.events {
			g.chain.RetainEvent(event)
		}
		events = slices.Concat(events, other.events)
	}
	return events
}

// copyClosed enqueues a copy between the host and a cl_mem whose flags may forbid it,
// by way of a buffer of the device's own.
func (c *hostCopy) copyClosed(chain *opencl.Chain) error {
	context, err := c.window.device.handle.Context()
	if err != nil {
		return err
	}
	size, w := bytesOf(c.strides), c.window
	between, err := context.NewBuffer(size)
	if err != nil {
		return err
	}
	defer between.Release() // the driver keeps it for its commands
	done := int64(0)
	for _, s := range c.strides {
		user, onHost := c.sides(s)
		own := packedAt(done, user)
		done += s.bytes()
		if c.direction == opencl.ToHost {
			err = chain.CopyBuffer(w.memory.Mem, w.memory.Size(), user, between, size, own)
		}
		if err == nil {
			err = chain.Transfer(c.direction, between, size, own, c.host.Host[onHost.Offset:], onHost.Pitch)
		}
		if err == nil && c.direction == opencl.ToDevice {
			err = chain.CopyBuffer(between, size, own, w.memory.Mem, w.memory.Size(), user)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
