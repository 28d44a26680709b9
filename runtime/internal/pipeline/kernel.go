package pipeline

import (
	"unsafe"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// enqueueKernel follows a trip's uploads with its kernel.
func (p *pipeline) enqueueKernel(t *trip, step *stepper) error {
	l, q := p.launch, t.queue
	if err := q.FlushStrips(); err != nil {
		return err
	}
	if err := p.takeTurn(t); err != nil {
		return err
	}
	call := Invocation{
		Kernel: l.Kernel, Range: l.Range, Local: l.Local, Args: l.Args,
		Device: p.target.Device, Info: p.target.Device.Info, Built: p.target.Kernel, Instance: p.kernel, Caller: q.Caller,
	}
	slice, local := t.runs.slice(l.Plan), l.Range.Local
	p.site = site{p, t}
	if err := call.Enqueue(&p.site, slice); err != nil {
		return err
	}
	return step.end(Kernel, max(slice.Items()/(local[0]*local[1]*local[2]), 1))
}

// takeTurn waits until a kernel that must take turns may run.
func (p *pipeline) takeTurn(t *trip) error {
	turn := p.target.Kernel.Lock
	if turn == nil {
		return nil
	}
	if p.holder == nil {
		turn.Lock()
	} else if q := p.holder.queue; q != t.queue {
		if err := q.Finish(q.Handle); err != nil {
			return err
		}
	}
	p.holder = t
	return nil
}

func (p *pipeline) passTurn() {
	p.holder = nil
	p.target.Kernel.Lock.Unlock()
}

// A site is the Site of a trip's kernel.
type site struct {
	*pipeline
	trip *trip
}

func (s *site) Locate(buffer int) (opencl.Mem, int64, error) {
	at, host := &s.trip.runs.places[buffer], s.launch.Buffers[buffer].Host
	if s.launch.Plan.Buffers[buffer].Shared {
		at = &s.shared.places[buffer]
	}
	switch {
	case at.memory.Mem != 0:
		return at.memory.Mem, -at.origin, nil
	case at.block != nil:
		host = at.block
	case at.view.Len() > 0:
		host = s.trip.staging[s.trip.views+at.view.Start:]
	}
	anchor, address, err := s.trip.queue.Anchor()
	return anchor, int64(uintptr(unsafe.Pointer(&host[0]))-address) - at.origin, err
}

func (s *site) Start(kernel opencl.Kernel, size, local [3]int64) error {
	l, t, q := s.launch, s.trip, s.trip.queue
	wantEvent := !s.target.Device.Info.FinishReportsFaults
	event, err := q.Run(q.Handle, kernel, l.Range.Dims, l.Range.Offset, size, local, wantEvent)
	if err != nil {
		return err
	}
	if wantEvent {
		t.events = append(t.events, event)
	}
	for b, at := range t.runs.places {
		inPlace := at.memory.Mem == 0 && at.block == nil && at.view.Len() == 0
		t.runs.exposed = t.runs.exposed || inPlace && l.Plan.Buffers[b].Strategy == plan.Direct
	}
	return nil
}
