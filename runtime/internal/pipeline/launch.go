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
	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/pool"
	"github.com/hpart/hpart/runtime/internal/schedule"
)

// A Launch is one call of a kernel. Its owner sets the exported fields, calls
// Run, then Resume until it is Complete, then Merge, and in any case Release. The
// Launch can then be used again, and will allocate nothing unless it merges.
type Launch struct {
	Plan   *plan.Plan
	Kernel *artifact.Kernel
	// Range has the launch's sizes, and the data of its value arguments.
	Range *region.Launch
	// Local says who chooses the work-group size.
	Local   launch.LocalChoice
	Args    []launch.Slot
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

	scheduler schedule.Scheduler
	done      []bool   // for each piece
	results   [][]byte // for each piece and buffer, the private copy to merge
	changed   atomic.Bool
	lost      atomic.Bool
	// helpers is how many of the pool's workers may pack and unpack staging.
	helpers int
	// mixed says that both native code and a driver have pieces.
	mixed bool

	slots []*slot // for each target
	// background and unfinished both count the runners on other goroutines: the first to
	// sleep on, the second to poll.
	background sync.WaitGroup
	unfinished atomic.Int32
	poller     pool.Poller

	mu sync.Mutex // guards Spans and Strays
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
	// Group, unless it is zeros, is a local size that divides each of the device's pieces, to
	// use if the driver takes it.
	Group [3]int64
	Outcome
}

// An Outcome is what a device did.
type Outcome struct {
	Items, BytesIn, BytesOut int64
	Pieces                   int
	Time                     time.Duration
	Err                      error
}

// A runner takes one target through the pieces that the scheduler deals it, and records the target's Outcome.
type runner interface {
	// start does what needs no waiting. Up to depth pieces may be in flight at once, and
	// common has the uses of the Shared buffers.
	start(depth int, common []plan.Use)
	// finish does the rest. It may be called on another goroutine than start.
	finish()
}

// A slot keeps a target's runners from one launch to the next.
type slot struct {
	launch *Launch
	target int

	pipeline    *pipeline
	synchronous *synchronousRunner
	// started says that the runner's start has been called already, when background is.
	started bool
	// background is runInBackground. Being made once, it lets a go statement allocate nothing.
	background func()
}

func (l *Launch) slot(target int) *slot {
	for len(l.slots) <= target {
		s := &slot{launch: l, target: len(l.slots)}
		s.background = s.runInBackground
		l.slots = append(l.slots, s)
	}
	return l.slots[target]
}

// runner returns the one that suits the target's back end, which may differ between launches.
func (s *slot) runner() runner {
	if s.launch.isSynchronous(s.target) {
		if s.synchronous == nil {
			s.synchronous = &synchronousRunner{launch: s.launch, index: s.target}
		}
		return s.synchronous
	}
	if s.pipeline == nil {
		s.pipeline = &pipeline{launch: s.launch, index: s.target}
	}
	return s.pipeline
}

// start starts the runner as the plan says.
func (s *slot) start() {
	p := s.launch.Plan
	s.runner().start(p.Devices[s.target].Depth, p.Common[s.target])
}

func (s *slot) runInBackground() {
	if !s.started {
		s.start()
	}
	s.runner().finish()
	s.launch.unfinished.Add(-1)
	s.launch.background.Done()
}

func (l *Launch) isSynchronous(target int) bool { return l.Targets[target].Kernel.Synchronous() }

// Run runs the pieces on the devices that the plan names.
func (l *Launch) Run() {
	l.reset()
	own, active := l.shareThreads()
	for d := range l.Plan.Devices {
		if l.Plan.Devices[d].Depth > 0 && d != own {
			l.startInBackground(d)
		}
	}
	s := l.slot(own)
	s.start()
	s.runner().finish()
	if active > 1 {
		l.poller.Until(func() bool { return l.unfinished.Load() == 0 })
		l.background.Wait()
	}
}

func (l *Launch) reset() {
	p := l.Plan
	l.done = zeroed(l.done, len(p.Pieces))
	l.results = l.results[:0]
	if slices.ContainsFunc(p.Buffers, func(s plan.Sharing) bool { return s.Strategy >= plan.Deferred }) {
		l.results = make([][]byte, len(p.Pieces)*len(p.Buffers))
	}
	l.changed.Store(false)
	l.lost.Store(false)
	l.Strays = native.Strays{}
	l.scheduler.Reset(p.Policy, p.Starts, p.Devices)
}

// zeroed returns n zero elements, in s if it has room.
func zeroed[T any](s []T, n int) []T { return append(s[:0], make([]T, n)...) }

// shareThreads decides how the devices use the host's threads. It returns the device that the
// caller's goroutine drives, and how many devices have pieces.
//
// The caller drives a device with its own memory if there is one, since that needs attention
// throughout. A CPU only has to be set going first.
func (l *Launch) shareThreads() (own, active int) {
	devices := l.Plan.Devices
	own = -1
	synchronous := 0
	for d := range devices {
		if devices[d].Depth == 0 {
			continue
		}
		active++
		if l.isSynchronous(d) {
			synchronous++
		}
		if own < 0 || l.isSynchronous(own) || devices[own].Batch && !l.isSynchronous(d) {
			own = d
		}
	}
	l.mixed = synchronous > 0 && synchronous < active
	l.helpers = l.Tuning.Threads - 1
	if l.mixed {
		l.helpers-- // a synchronous runner has a thread of its own
	}
	for d, a := range devices {
		if a.Depth > 0 && a.Batch && d != own && !l.isSynchronous(d) {
			// This CPU's driver wants the cores too.
			l.helpers = min(l.helpers, int(float64(l.Tuning.Threads)*(1-a.Power)))
		}
	}
	return own, active
}

// startInBackground runs a device's pieces on another goroutine. A CPU is set going at once,
// on the caller's.
func (l *Launch) startInBackground(target int) {
	l.unfinished.Add(1)
	l.background.Add(1)
	s := l.slot(target)
	s.started = l.Plan.Devices[target].Batch && !l.Tracing
	if s.started {
		s.start()
	}
	l.Pool.Go(&s.background)
}

// Resume runs on one device whatever pieces are not done.
func (l *Launch) Resume(target int) {
	p := l.Plan
	assignments := make([]schedule.Assignment, len(p.Devices))
	for !l.Complete() && l.Targets[target].Err == nil && !l.Lost() {
		first := slices.Index(l.done, false)
		end := first + 1
		for end < len(l.done) && !l.done[end] {
			end++
		}
		assignments[target] = schedule.Assignment{First: first, End: end, Depth: 1}
		l.scheduler.Reset(schedule.Static, p.Starts, assignments)
		r := l.slot(target).runner()
		r.start(1, p.Cover(first, end))
		r.finish()
	}
}

// slice returns the work-items of the adjacent pieces from first up to end.
func (l *Launch) slice(first, end int) region.Slice {
	return region.Slice{Lo: l.Plan.Pieces[first].Slice.Lo, Hi: l.Plan.Pieces[end-1].Slice.Hi}
}

// invocation returns what is common to every back end's run of some pieces.
func (l *Launch) invocation(t *Target, first, end int, windows []device.Window) device.Invocation {
	return device.Invocation{
		Kernel: l.Kernel, Built: t.Kernel, Range: l.Range, Slice: l.slice(first, end),
		Args: l.Args, Windows: windows, Local: l.Local, Group: t.Group, Info: t.Device.Info,
	}
}

// markDone records that some pieces have taken effect, and adds them to an outcome.
func (l *Launch) markDone(first, end int, outcome *Outcome) {
	for i := first; i < end; i++ {
		l.done[i] = true
	}
	outcome.Items += l.slice(first, end).Items()
	outcome.Pieces++
	outcome.Time = time.Since(l.Start)
}

// rereads reports whether any of some pieces reads bytes that it also writes.
func (l *Launch) rereads(first, end int) bool {
	return slices.ContainsFunc(l.Plan.Pieces[first:end], func(p plan.Piece) bool { return p.Rereads })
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
