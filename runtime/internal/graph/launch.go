package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/pipeline"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// A Launch is one call of a kernel. The graph keeps no reference to its slices.
type Launch struct {
	Order
	Kernel *artifact.Kernel
	Range  *region.Launch
	Local  pipeline.LocalChoice
	Args   []pipeline.Arg
	// Plan is from plan.Boxes. Parts has an entry for each of its pieces, and Views
	// for each of its buffers.
	Plan  *plan.Plan
	Parts []Part
	Views []View
	// Timed, if not nil, is the Tag of a Sample for each part.
	Timed any
	// Attempt, if not nil, is filled in for Salvage. The caller must then wait.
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

// A View is where an argument lies: in a buffer, or if that is nil in ordinary
// memory, which is to be up to date when the launch has ended.
type View struct {
	Buffer *Buffer
	Offset int64
	Host   []byte
}

// Order ties a launch or a task to things outside the graph.
type Order struct {
	// Gate, if not nil, returns once it may begin, or why it must not.
	Gate func() error
	// Ended, if not nil, is called at its end. It must not call the graph.
	Ended func(error)
	// Unheld says that its failure goes to WaitAll.
	Unheld bool
	// After and Done are events of the adopted queue's context.
	After []uintptr
	Done  *uintptr
}

// A submission is the launch or task in hand.
type submission struct {
	number int64
	// gate precedes each of its operations.
	gate *Op
	// verdict, if not nil, fails when its kernels or its task must not run.
	verdict *Op
	// queue, if not nil, is for its kernel and small copies.
	queue *stream
	// attended says that the submitter will wait for it at once.
	attended bool
	// ends has those that no other of them follows.
	ends []*Op
	// uses has an entry for each piece and buffer.
	uses  []use
	needs []need
	// passing has the buffers that last for it alone, and blocks the memory of some.
	passing []*Buffer
	blocks  [][]byte
	adopted []*Buffer
	// delivered has what it writes of those.
	delivered []*part
}

// A use is where a piece finds one of the launch's buffers.
type use struct {
	*bound
	buffer *Buffer
	// offset is where the argument's first byte would be in the buffer.
	offset int64
	at     int
	window *window
	// private says that the buffer is the piece's own copy.
	private bool
}

func (g *Graph) begin() *submission {
	s := &g.submission
	s.number++
	return s
}

// reset drops the submission's references.
func (s *submission) reset() {
	clear(s.ends)
	clear(s.uses)
	clear(s.needs)
	*s = submission{number: s.number, ends: s.ends[:0], uses: s.uses[:0], needs: s.needs[:0]}
}

// Launch submits a launch, and returns the operation that ends with it. If it fails,
// no buffer's contents have changed; a *DeviceError then names a device that cannot
// take its part.
func (g *Graph) Launch(l *Launch) (*Op, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.awaitPassing()
	s := g.begin()
	defer s.reset()
	views := l.Views
	if slices.ContainsFunc(views, func(v View) bool { return v.Buffer == nil }) {
		views = slices.Clone(views)
	}
	for b := range views {
		if v := &views[b]; v.Buffer == nil {
			v.Buffer, v.Offset = g.passingBuffer(v.Host), 0
		} else if v.Buffer.tidy(); v.Buffer.home != nil && !slices.Contains(s.adopted, v.Buffer) {
			s.adopted = append(s.adopted, v.Buffer)
		}
	}
	if err := g.prepare(l, views); err != nil {
		for _, b := range s.passing {
			g.release(b)
		}
		for _, block := range s.blocks {
			g.Blocks.Put(block)
		}
		return nil, err
	}
	g.enter(&l.Order)
	if n := g.nodes[l.Parts[0].Device]; len(l.Parts) == 1 && n.maxCompute > 1 && len(s.adopted) == 0 && l.Parts[0].Kernel.Native == nil {
		s.queue = n.queueFor(s.uses, n.eventless && (l.Timed != nil || g.Trace != nil))
	}

	// All that the pieces read is fetched before any of their writes is booked.
	for i := range s.uses {
		u, piece, b := &s.uses[i], i/len(views), i%len(views)
		if u.private {
			g.gather(u, &l.Plan.Pieces[piece].Uses[b], &l.Plan.Buffers[b], views[b])
		}
		g.fetch(u.in, u.at)
	}
	alone := len(l.Parts) == 1 && len(s.passing) == 0 && s.gate == nil && l.Ended == nil && l.Done == nil && !g.Poison
	for piece := range l.Parts {
		op := g.kernelOp(l, piece)
		op.need(s.verdict)
		op.unheld, op.attended = alone && l.Unheld, alone && l.Attempt != nil
		s.ends = append(s.ends, op)
		g.submit(op)
	}
	if s.queue != nil && len(s.queue.aside) > 0 { // the kernel is held up
		g.catchUp(s.queue)
	}
	s.queue = nil
	if l.Attempt != nil {
		*l.Attempt = Attempt{number: s.number, plan: l.Plan, kernels: slices.Clone(s.ends), whole: len(s.passing)+len(s.adopted) > 0}
	}
	for i := range s.uses {
		u, piece := &s.uses[i], i/len(views)
		left := u.out.wrote(u.at)
		if g.spoil(u.buffer, left, s.ends[piece]); l.Attempt != nil && len(left) > 0 {
			l.Attempt.left = append(l.Attempt.left, leftover{piece, u.at, u.buffer, left})
		}
	}
	if alone {
		return s.ends[0], nil
	}
	for b, v := range views {
		if s.uses[b].private {
			g.scatter(l, b, v)
		}
		for i := b; i < len(s.uses); i += len(views) {
			if u := &s.uses[i]; u.out != nil && (v.Buffer.passing || v.Buffer.home != nil) {
				g.deliver(v.Buffer.bind(&l.Plan.Pieces[i/len(views)].Uses[b], l.Plan.Buffers[b].Size, v.Offset).out)
			}
		}
	}
	return g.leave(&l.Order), nil
}

// maxPassing bounds the bytes that unfinished launches hold for themselves.
const maxPassing = 256 << 20

// awaitPassing waits until little memory is in buffers that last for one launch. They
// must not crowd out data that will be used again.
func (g *Graph) awaitPassing() {
	for limit := min(maxPassing, slices.Min(g.Capacity)/4); len(g.passing) > 0; {
		g.passing = slices.DeleteFunc(g.passing, func(op *Op) bool { return op.state == over })
		total := int64(0)
		for _, op := range g.passing {
			total += op.amount
		}
		if total <= limit {
			return
		}
		g.wait(g.passing[0], over)
	}
}

func (g *Graph) passingBuffer(memory []byte) *Buffer {
	b := g.NewBuffer(memory)
	b.passing, g.submission.passing = true, append(g.submission.passing, b)
	return b
}

// prepare finds each piece its memory.
func (g *Graph) prepare(l *Launch, views []View) error {
	s, short := &g.submission, false
	for piece, part := range l.Parts {
		n := g.nodes[part.Device]
		for b, v := range views {
			sharing, planned := &l.Plan.Buffers[b], &l.Plan.Pieces[piece].Uses[b]
			if v.Buffer.readOnly && len(planned.Down)+len(planned.Partial) > 0 {
				return fmt.Errorf("it writes %s, a buffer that was made read-only", l.Kernel.Params[sharing.Members[0].Param].Name)
			}
			u := use{buffer: v.Buffer, offset: v.Offset, private: g.needsCopy(sharing, v.Buffer, l.Parts)}
			if u.private {
				block, err := g.Blocks.Get(planned.Window.Len())
				if err != nil {
					return err
				}
				s.blocks, u.buffer, u.offset = append(s.blocks, block), g.passingBuffer(block), -planned.Window.Start
			}
			u.bound, u.at = u.buffer.bind(planned, sharing.Size, u.offset), n.memory(u.buffer)
			if u.in == nil && u.out == nil {
				u.at = nowhere
			} else if u.at != host {
				s.needs = append(s.needs, need{n, u.buffer, u.span})
				if u.window = u.buffer.windowOver(n.index, u.span); u.window != nil {
					u.window.used = s.number
				} else {
					short = true
				}
			}
			s.uses = append(s.uses, u)
		}
	}
	if !short {
		return nil
	}
	for _, n := range g.nodes {
		err := g.reserve(n, s.needs)
		if errors.Is(err, ErrNoRoom) {
			return &DeviceError{Device: n.index, Name: n.name, Err: err}
		} else if err != nil {
			return n.blame(err)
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
	return s.Strategy >= plan.Partials || !s.Aligned || s.Constant && slices.ContainsFunc(parts, func(p Part) bool {
		n := g.nodes[p.Device]
		return n.memory(b) != host && b.sizeFor(b.all()) > min(n.device.Info.ConstantMemory, 64<<10)
	})
}

// spoil poisons the host's bytes once a kernel has made them stale, if the graph is to.
func (g *Graph) spoil(b *Buffer, stale region.Set, kernel *Op) {
	if !g.Poison || len(stale) == 0 || b.passing || b.home != nil {
		return
	}
	memory := b.Host
	op := g.hostOp("", stale.Bytes(), func() error {
		for _, span := range stale {
			for i := span.Start; i < span.End; i++ {
				memory[i] = 0xFF
			}
		}
		return nil
	})
	op.need(kernel)
	op.writes(b.part(stale), host)
	op.spoils = true
	g.submission.ends = append(g.submission.ends, op)
	g.submit(op)
}

// deliver brings results to where the user will look for them.
func (g *Graph) deliver(p *part) {
	at := host
	if p.buffer.home != nil {
		at = p.buffer.home.index + 1
	}
	if g.fetch(p, at); at == host {
		op := g.newOp(nil, "")
		op.reads(p, host)
		g.submission.ends = append(g.submission.ends, op)
		g.submit(op)
	} else {
		g.submission.delivered = append(g.submission.delivered, p)
	}
}
