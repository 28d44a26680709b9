// Package pipeline carries out a plan on real devices.
//
// Each piece takes effect exactly once. One that fails is open to another device
// only if the bytes that it reads are as they were and the failed device can no
// longer write the host's memory; otherwise the launch is Lost.
package pipeline

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/pool"
	"github.com/hpart/hpart/runtime/internal/schedule"
)

// A Launch is one call of a kernel. Its owner sets the exported fields, calls
// Run, then Resume until it is Complete, then Merge, and in any case Release. It
// can then be used again, and will allocate nothing unless it merges.
type Launch struct {
	Plan   *plan.Plan
	Kernel *artifact.Kernel
	// Range has the launch's sizes, and the data of its value arguments.
	Range *region.Launch
	// Local says who chooses the work-group size.
	Local   LocalChoice
	Args    []Arg
	Buffers []Buffer
	// ImageAlias says that an image overlaps another argument, and one of them is written.
	ImageAlias bool
	Targets    []Target
	Blocks     *device.Blocks
	Tuning     *plan.Tuning
	Pool       *pool.Pool
	Start      time.Time
	// Tracing says to wait after each step, and add it to Spans.
	Tracing bool
	Spans   []Span
	// Strays is what native code has tried outside its memory, since Run began.
	Strays native.Strays

	queue   schedule.Scheduler
	done    []bool
	results [][]byte // for each piece and buffer, the private copy to merge
	changed atomic.Bool
	lost    atomic.Bool
	helpers int // how many of the crew may work for it
	// mixed says that both native code and a driver have pieces.
	mixed bool

	pipelines  []*pipeline    // for each target, when its driver runs the kernel
	workers    []*worker      // and when native code does
	aside      sync.WaitGroup // those on other goroutines
	unfinished atomic.Int32   // their number
	watch      pool.Poller

	mu sync.Mutex // guards Spans and Strays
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
	Image opencl.Image
	// SuitsNative says that native code can use Host as it lies, even if a driver cannot.
	SuitsNative bool
}

// A Target is a device, with the kernel built for it if it is to run any piece.
type Target struct {
	Device *device.Device
	Kernel *device.Kernel
	Outcome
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
	l.Strays = native.Strays{}
	l.queue.Reset(p.Policy, p.Starts, p.Devices)

	own, active := l.shareThreads()
	for d, part := range p.Devices {
		if part.Depth > 0 && d != own {
			l.runAside(d)
		}
	}
	l.run(own, p.Devices[own].Depth, p.Common[own])
	if active > 1 {
		l.watch.Until(func() bool { return l.unfinished.Load() == 0 })
		l.aside.Wait()
	}
}

// shareThreads says how the devices use the host's threads. It returns the device that the
// caller's goroutine drives, and how many have pieces.
//
// That is one with its own memory if there is one, which needs attention throughout.
// A CPU only has to be set going first.
func (l *Launch) shareThreads() (own, active int) {
	p, natives := l.Plan, 0
	own = -1
	for d, part := range p.Devices {
		if part.Depth == 0 {
			continue
		}
		active++
		if l.isNative(d) {
			natives++
		}
		if own < 0 || l.isNative(own) || p.Devices[own].Batch && !l.isNative(d) {
			own = d
		}
	}
	l.mixed = natives > 0 && natives < active
	l.helpers = l.Tuning.Threads - 1
	if l.mixed {
		l.helpers-- // a worker has a thread of its own
	}
	for d, part := range p.Devices {
		if part.Depth > 0 && part.Batch && d != own && !l.isNative(d) {
			// Its driver wants the cores too.
			l.helpers = min(l.helpers, int(float64(l.Tuning.Threads)*(1-part.Power)))
		}
	}
	return own, active
}

func (l *Launch) isNative(target int) bool { return l.Targets[target].Kernel.Native != nil }

func (l *Launch) pipeline(target int) *pipeline {
	for len(l.pipelines) <= target {
		l.pipelines = append(l.pipelines, nil)
	}
	if l.pipelines[target] == nil {
		p := &pipeline{launch: l, index: target}
		p.runAside = func() {
			if part := &l.Plan.Devices[target]; !p.started {
				p.start(part.Depth, l.Plan.Common[target])
			}
			p.finish()
			l.unfinished.Add(-1)
			l.aside.Done()
		}
		l.pipelines[target] = p
	}
	return l.pipelines[target]
}

func (l *Launch) run(target, lanes int, common []plan.Use) {
	if l.isNative(target) {
		l.worker(target).run(common)
		return
	}
	p := l.pipeline(target)
	p.start(lanes, common)
	p.finish()
}

// runAside runs a device's pieces on another goroutine.
func (l *Launch) runAside(target int) {
	l.unfinished.Add(1)
	l.aside.Add(1)
	if l.isNative(target) {
		l.Pool.Go(&l.worker(target).runAside)
		return
	}
	p, part := l.pipeline(target), &l.Plan.Devices[target]
	if p.started = part.Batch && !l.Tracing; p.started {
		p.start(part.Depth, l.Plan.Common[target])
	}
	l.Pool.Go(&p.runAside)
}

// Resume runs on one device whatever pieces are not done.
func (l *Launch) Resume(target int) {
	p := l.Plan
	devices := make([]schedule.Assignment, len(p.Devices))
	for !l.Complete() && l.Targets[target].Err == nil && !l.Lost() {
		first := slices.Index(l.done, false)
		end := first + 1
		for end < len(l.done) && !l.done[end] {
			end++
		}
		devices[target] = schedule.Assignment{First: first, End: end, Depth: 1}
		l.queue.Reset(schedule.Static, p.Starts, devices)
		l.run(target, 1, p.Cover(first, end))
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
