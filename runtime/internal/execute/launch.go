// Package execute carries out a plan on real devices.
//
// Each piece takes effect exactly once. One that fails is open to another device
// only if the bytes that it reads are as they were and the failed device can no
// longer write the host's memory; otherwise the launch is Lost.
package execute

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/cl"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/schedule"
)

// A Launch is one call of a kernel. Its owner sets the exported fields, calls
// Run, then Resume until it is Complete, then Merge, and in any case Release. It
// can then be used again, and will allocate nothing for a launch of one piece.
type Launch struct {
	Plan   *plan.Plan
	Kernel *artifact.Kernel
	// Range has the launch's sizes, and the data of its value arguments.
	Range *region.Launch
	// Local says who chooses the work-group size.
	Local   LocalChoice
	Args    []Arg
	Buffers []Buffer
	Targets []Target
	Blocks  *device.Blocks
	Tuning  *plan.Tuning
	Start   time.Time
	// Tracing says to wait after each step, and add it to Spans.
	Tracing bool
	Spans   []Span

	queue   schedule.Queue
	done    []bool
	results [][]byte // for each piece and buffer, the private copy to merge
	changed atomic.Bool
	lost    atomic.Bool
	first   worker // the one on the calling goroutine

	mu sync.Mutex // guards Spans and the Targets' outcomes
}

// An Arg says where a parameter points, or holds a sampler's settings.
type Arg struct {
	// Buffer is an index into Buffers, or -1 for a null pointer.
	Buffer  int
	Offset  int64
	Sampler [3]uint32
}

// A Buffer is the data behind a plan.Buffer. It starts out valid on the host
// alone, and is valid there again when the launch has ended.
type Buffer struct {
	Host []byte
	// Image has a zero Kind, unless the buffer is one.
	Image cl.Image
}

// A Target is a device, with the kernel built for it if it is to run any piece.
type Target struct {
	Device *device.Device
	Kernel *device.Kernel
	Outcome

	shared []place // for each Shared buffer, the device's copy
}

// An Outcome is what a device did.
type Outcome struct {
	Items, BytesIn, BytesOut int64
	Pieces                   int
	Time                     time.Duration
	Err                      error
}

// Run runs the pieces on the devices that the plan names.
func (l *Launch) Run() {
	p := l.Plan
	l.done = append(l.done[:0], make([]bool, len(p.Pieces))...)
	l.results = l.results[:0]
	if slices.ContainsFunc(p.Buffers, func(s plan.Sharing) bool { return s.Strategy >= plan.Deferred }) {
		l.results = make([][]byte, len(p.Pieces)*len(p.Buffers))
	}
	l.changed.Store(false)
	l.lost.Store(false)
	l.queue.Reset(p.Policy, p.Starts, p.Devices)

	// The caller's goroutine takes a device with its own memory if there is one:
	// that has copying to do at once, while a goroutine takes time to wake.
	own, others := -1, false
	for d := range p.Devices {
		if p.Devices[d].Lanes > 0 {
			if others = own >= 0; own < 0 || p.Devices[own].Batch {
				own = d
			}
		}
	}
	if others {
		l.runAll(own)
	} else {
		l.runDevice(&l.first, own, p.Devices[own].Lanes, p.Common[own])
	}
}

func (l *Launch) runAll(own int) {
	var group sync.WaitGroup
	for d, part := range l.Plan.Devices {
		if part.Lanes > 0 && d != own {
			group.Go(func() { l.runDevice(new(worker), d, part.Lanes, l.Plan.Common[d]) })
		}
	}
	l.runDevice(&l.first, own, l.Plan.Devices[own].Lanes, l.Plan.Common[own])
	group.Wait()
}

// Resume runs on one device whatever pieces are not done.
func (l *Launch) Resume(target int) {
	p := l.Plan
	devices := make([]schedule.Device, len(p.Devices))
	for !l.Complete() && l.Targets[target].Err == nil {
		first := slices.Index(l.done, false)
		end := first + 1
		for end < len(l.done) && !l.done[end] {
			end++
		}
		devices[target] = schedule.Device{First: first, End: end, Lanes: 1}
		l.queue.Reset(schedule.Static, p.Starts, devices)
		l.runDevice(&l.first, target, 1, p.Cover(first, end))
	}
}

// Complete reports whether every piece is done.
func (l *Launch) Complete() bool { return !slices.Contains(l.done, false) }

// Changed reports whether the host's memory may have been written.
func (l *Launch) Changed() bool { return l.changed.Load() }

// Lost reports whether a piece failed that cannot be run again.
func (l *Launch) Lost() bool { return l.lost.Load() }

// Release frees the private copies.
func (l *Launch) Release() {
	for i, block := range l.results {
		if block != nil {
			l.Blocks.Put(block)
			l.results[i] = nil
		}
	}
}

// runDevice uploads what the device's pieces share, and then runs them.
func (l *Launch) runDevice(w *worker, target, lanes int, common []plan.Use) {
	t := &l.Targets[target]
	t.shared = append(t.shared[:0], make([]place, len(common))...)
	err := w.begin(l, target, l.Tuning.Threads)
	if err == nil {
		err = w.uploadShared(common)
	}
	w.threads = (l.Tuning.Threads + lanes - 1) / lanes
	switch {
	case err != nil:
		w.end(err)
	case lanes == 1:
		w.end(w.drain())
	default:
		l.runLanes(w, lanes)
	}
	for i := range t.shared {
		w.free(&t.shared[i], t.Err != nil)
	}
	w.launch, w.target = nil, nil
}

func (l *Launch) runLanes(w *worker, lanes int) {
	var group sync.WaitGroup
	for range lanes - 1 {
		group.Go(func() {
			var other worker
			err := other.begin(l, w.index, w.threads)
			if err == nil {
				err = other.drain()
			}
			other.end(err)
		})
	}
	w.end(w.drain())
	group.Wait()
}

// failed reports whether a device should claim no more.
func (l *Launch) failed(t *Target) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return t.Err != nil || l.lost.Load()
}

// parallel calls do for each number below n, on up to threads goroutines, of
// which the caller's is thread 0. It stops early once a call fails.
func parallel(threads, n int, do func(thread, i int) error) error {
	var (
		next    atomic.Int64
		failure atomic.Pointer[error]
		group   sync.WaitGroup
	)
	work := func(thread int) {
		for i := int(next.Add(1)) - 1; i < n && failure.Load() == nil; i = int(next.Add(1)) - 1 {
			if err := do(thread, i); err != nil {
				failure.CompareAndSwap(nil, &err)
			}
		}
	}
	for thread := 1; thread < min(threads, n); thread++ {
		group.Go(func() { work(thread) })
	}
	work(0)
	group.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

// each is parallel for work that cannot fail.
func each(threads, n int, do func(thread, i int)) {
	_ = parallel(threads, n, func(thread, i int) error {
		do(thread, i)
		return nil
	})
}
