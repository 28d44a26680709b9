package graph

import (
	"fmt"
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// A Launch is one call of a kernel. The graph keeps no reference to its slices.
type Launch struct {
	Order
	Kernel *artifact.Kernel
	Range  *region.Launch
	Local  launch.LocalChoice
	Args   []launch.Slot
	// Plan is from plan.Boxes. Parts has an entry for each of its pieces, and Views
	// for each of its buffers.
	Plan  *plan.Plan
	Parts []Part
	Views []View
	// Timed, if not nil, is the Tag of a Sample for each part.
	Timed any
	// Attempt, if not nil, is filled in for Salvage. The order must then be Attended.
	Attempt *Attempt
}

// A Part says where a piece runs.
type Part struct {
	Device int
	// Cores, if not 0, keeps a CPU device to so many.
	Cores  int
	Kernel *device.Kernel
	// Group, unless it is zeros, is a local size to use if the device takes it.
	Group [3]int64
	// Seconds is its estimated time.
	Seconds float64
}

// A use is where a piece finds one of the launch's buffers.
type use struct {
	*bound
	buffer *Buffer
	// offset is where the argument's first byte would be in the buffer.
	offset int64
	at     int
	window *window
	// image is nil unless the argument is one.
	image *image
	// private says that the buffer is the piece's own copy.
	private bool
}

// Launch submits a launch, and returns its event. If it fails, no buffer's contents have
// changed; a *DeviceError then names a device that cannot take its part. The caller must
// hold the Lock.
func (g *Graph) Launch(l *Launch) (*Op, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.awaitTransient()
	s := g.begin(&l.Order)
	defer s.reset()
	views := l.Views
	if slices.ContainsFunc(views, func(v View) bool { return v.Buffer == nil }) {
		views = slices.Clone(views)
	}
	for b := range views {
		g.place(&views[b])
	}
	err := g.prepare(l, views)
	if err != nil {
		g.dropTransient(s.transient, s.blocks)
		return nil, err
	}
	g.enter()
	simple := len(l.Parts) == 1 && s.isSimple() && !g.Poison
	g.submitKernels(l, views, simple)
	g.bookWrites(l)
	g.noteLaunch(l, views)
	if simple && l.Attempt == nil {
		return g.reclaim(s.ends[0]), nil
	}
	if simple {
		return s.ends[0], nil
	}
	for b, v := range views {
		if s.uses[b].private {
			g.scatter(l, b, v)
		}
		for piece := range l.Parts {
			if v.Buffer.transient || v.Buffer.home != nil {
				g.deliver(v.Buffer.bind(&l.Plan.Pieces[piece].Uses[b], l.Plan.Buffers[b].Size, v.Offset).out)
			}
		}
	}
	return g.leave(), nil
}

// submitKernels fetches all that the pieces read, and submits a kernel for each. They become
// the first of the submission's ends. A simple launch's only kernel is its event.
func (g *Graph) submitKernels(l *Launch, views []View, simple bool) {
	s, dev := &g.submission, g.devices[l.Parts[0].Device]
	if len(l.Parts) == 1 && dev.maxCompute() > 1 && len(s.adopted) == 0 && !l.Parts[0].Kernel.Synchronous() {
		timed := dev.eventless() && (l.Timed != nil || l.Profiled || g.Trace != nil)
		s.queue = dev.queueFor(s.uses, l.Plan.Pieces[0].Slice.Items(), timed)
	}
	for i := range s.uses {
		u, piece, b := &s.uses[i], i/len(views), i%len(views)
		if u.private {
			g.gather(u, &l.Plan.Pieces[piece].Uses[b], &l.Plan.Buffers[b], views[b])
		}
		g.fetch(u.in, u.at)
		if u.in != nil && u.at == host {
			u.in.readInPlace = true
			u.buffer.readInPlace = true
		}
	}
	for i := range s.uses {
		if u := &s.uses[i]; u.image != nil && u.image.window != nil {
			g.loadImage(u)
		}
	}
	for piece := range l.Parts {
		op := g.kernelOp(l, piece)
		s.work(op)
		if simple {
			s.conclude(op)
			op.attended = l.Attended
		}
		g.submit(op)
		if op.state == held && s.queue != nil {
			s.queue.book(op)
		}
	}
	if s.queue != nil && len(s.queue.deferred) > 0 { // the kernel is held up
		g.catchUp(s.queue)
	}
	s.queue = nil
}

// bookWrites notes where the results of a launch's kernels will be.
func (g *Graph) bookWrites(l *Launch) {
	s := &g.submission
	if l.Attempt != nil {
		*l.Attempt = Attempt{number: s.number, plan: l.Plan, kernels: slices.Clone(s.ends), whole: len(s.transient)+len(s.adopted) > 0}
	}
	for i := range s.uses {
		u, piece := &s.uses[i], i/len(l.Views)
		left := u.out.wrote(u.at)
		g.poisonStale(u.buffer, left, s.ends[piece])
		if l.Attempt != nil && len(left) > 0 {
			l.Attempt.left = append(l.Attempt.left, leftover{piece, u.at, u.buffer, left})
		}
	}
}

// prepare finds each piece its memory.
func (g *Graph) prepare(l *Launch, views []View) error {
	s := &g.submission
	for piece := range l.Parts {
		for b := range views {
			u, err := g.newUse(l, piece, b, &views[b])
			if err != nil {
				return err
			}
			s.uses = append(s.uses, u)
		}
	}
	if slices.ContainsFunc(s.uses, func(u use) bool { return u.at > host && u.window == nil }) {
		err := g.reserveWindows()
		if err != nil {
			return err
		}
	}
	for i := range s.uses {
		u, v, part := &s.uses[i], &views[i%len(views)], &l.Parts[i/len(views)]
		switch {
		case v.Image.Kind == 0:
		case part.Kernel.Synchronous():
			u.image = &image{format: v.Image}
		default:
			err := g.findImage(u, v)
			if err != nil {
				return u.window.device.refuse(err)
			}
		}
	}
	return nil
}

// newUse says where a piece finds one of the launch's buffers. It lacks a window that is yet to be made.
func (g *Graph) newUse(l *Launch, piece, b int, v *View) (use, error) {
	s, dev := &g.submission, g.devices[l.Parts[piece].Device]
	sharing, planned := &l.Plan.Buffers[b], &l.Plan.Pieces[piece].Uses[b]
	u := use{buffer: v.Buffer, offset: v.Offset, private: g.needsCopy(sharing, v.Buffer, l.Parts)}
	if v.Buffer.readOnly && len(planned.Down)+len(planned.Partial) > 0 {
		return u, fmt.Errorf("it writes %s, a buffer that was made read-only", l.Kernel.Params[sharing.Members[0].Param].Name)
	}
	if u.private {
		block, err := g.Blocks.Get(planned.Window.Len())
		if err != nil {
			return u, err
		}
		s.blocks = append(s.blocks, block)
		u.buffer, u.offset = g.transientBuffer(block), -planned.Window.Start
	}
	u.bound, u.at = u.buffer.bind(planned, sharing.Size, u.offset), dev.memory(u.buffer)
	untouched := u.in == nil && u.out == nil
	switch {
	case v.Image.Kind != 0 && !l.Parts[piece].Kernel.Synchronous():
		u.at = dev.index + 1 // even a CPU's driver needs an image object
		if untouched {       // only an access keeps that object until the kernel has run
			u.bound = &bound{in: u.buffer.part(region.Set{{Start: u.offset, End: u.offset + 1}}), span: u.span}
		}
	case untouched:
		u.at = nowhere
	}
	if u.at > host {
		s.needs = append(s.needs, need{dev, u.buffer, u.span})
		u.window = u.buffer.windowOver(dev.index, u.span)
	}
	if u.window != nil {
		u.window.used = s.number
	}
	return u, nil
}

// reserveWindows gives each use of the launch in hand its window.
func (g *Graph) reserveWindows() error {
	s := &g.submission
	for _, dev := range g.devices {
		err := g.reserve(dev, s.needs)
		if err != nil {
			return dev.refuse(err)
		}
	}
	for i := range s.uses {
		if u := &s.uses[i]; u.at > host {
			u.window = u.buffer.windowOver(u.at-1, u.span)
		}
	}
	return nil
}

// needsCopy reports whether pieces must work on private copies of an argument: for a
// merge, to align it, or because all its buffer is too large for constant memory.
func (g *Graph) needsCopy(s *plan.Sharing, b *Buffer, parts []Part) bool {
	return s.Strategy >= plan.Partials || !s.Aligned && s.PixelSize == 0 || s.Constant && slices.ContainsFunc(parts, func(p Part) bool {
		dev := g.devices[p.Device]
		return dev.memory(b) != host && b.sizeFor(b.all()) > min(dev.handle.Info.ConstantMemory, 64<<10)
	})
}

// poisonStale poisons the host's bytes once a kernel has made them stale, if the graph is to.
func (g *Graph) poisonStale(b *Buffer, stale region.Set, kernel *Op) {
	if !g.Poison || len(stale) == 0 || b.transient || b.home != nil {
		return
	}
	memory := b.Host
	op := g.hostOp("", stale.Bytes(), func() error {
		for _, span := range stale {
			device.PoisonBytes(memory[span.Start:span.End])
		}
		return nil
	})
	op.need(kernel)
	op.writes(b.part(stale), host)
	op.keepsLosses = true
	g.submission.ends = append(g.submission.ends, op)
	g.submit(op)
}
