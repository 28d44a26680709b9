package graph

import (
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/pool"
)

// A feeder enqueues a stream's kernels on a goroutine of its own.
//
// A driver takes longer to enqueue a short kernel than the device does to run it, so a
// chain of them goes at the host's speed. With a feeder, that is the driver's speed
// alone: the next launch is planned while the last is being enqueued. The two cores
// share as little as they can, since each line that changes hands costs 2% of an enqueue.
//
// Invariant: nothing else is enqueued in the stream while the feeder has work. What it
// has not yet been seen to do counts as started, and as having no event.
type feeder struct {
	// streak counts the plain launches in a row. The last multiple of burst was at mark,
	// and hurried says that it came soon after the one before.
	streak  int
	mark    time.Duration
	hurried bool
	// fed has the operations that were given to it, after the first taken of them.
	fed   []*Op
	taken int64

	// repeats are the latest different launches, of which oldest is replaced next.
	repeats [4]repeat
	oldest  int
	print   []int64

	*belt // nil until it has started
}

// A repeat is a launch that a loop may make again. It then gives the feeder the same
// command, which is still in that core's cache, and whose arguments are still set.
type repeat struct {
	print []int64
	// command is nil until the second time. From then on it is the feeder's.
	command *kernelCommand
}

// A belt is what a feeder's goroutine shares with the graph. The n-th launch has
// the place n%beltLength.
type belt struct {
	wake     chan struct{}
	meals    [beltLength]meal
	outcomes [beltLength]outcome

	given atomic.Int64
	_     [cacheLine]byte
	done  atomic.Int64
	_     [cacheLine]byte
	awake atomic.Bool
}

type meal struct {
	command *kernelCommand
	record  bool
}

// An outcome is zero unless the launch has an event, or failed.
type outcome struct {
	events []opencl.Event
	err    error
}

const (
	cacheLine = 128
	// A feeder starts after a burst of launches within burstTime, and once idle stays
	// awake for patience.
	burst     = 4
	burstTime = burst * 30 * time.Microsecond
	patience  = 200 * time.Microsecond
	// A submitter naps while a feeder has more than fullFeeder launches to enqueue.
	fullFeeder = 1024
	beltLength = 2 * fullFeeder
	// collectEvery is how many launches are given between looks at the feeder's progress.
	collectEvery = 32
)

// feed gives an operation that waits for no event to the stream's feeder, if that pays.
func (g *Graph) feed(op *Op, s *stream, record bool) bool {
	f, n := &s.feeder, s.node
	c, ok := op.command.(*kernelCommand)
	if !ok || !n.eventless || s == n.adopted || s.timed || op.ended != nil || op.attended {
		f.streak, f.hurried = 0, false
		return false
	}
	if f.streak++; f.streak%burst == 1 {
		last := f.mark
		f.mark = time.Since(g.epoch)
		f.hurried = f.streak > 1 && (n.imitates || f.mark-last < burstTime && (f.hurried || runtime.GOMAXPROCS(0) > 1))
	}
	if f.streak%collectEvery == 0 || !f.hurried || len(f.fed) > 0 && !f.awake.Load() {
		g.collect(s)
	}
	if len(f.fed) == 0 && (!f.hurried || !g.rouse(s) && !n.imitates) || len(f.fed) == beltLength || c.locate() != nil {
		return false
	}
	if known := f.recognize(c); known == nil {
		op.command, op.fed = nil, c
	} else if c != known {
		c = known // the operation's own is recycled at once
	} else {
		op.command = nil
	}
	given := f.taken + int64(len(f.fed))
	f.meals[given%beltLength], f.fed = meal{c, record}, append(f.fed, op)
	f.given.Store(given + 1)
	g.rouse(s)
	return true
}

// recognize returns the feeder's command for a launch that it has had before, or nil.
func (f *feeder) recognize(c *kernelCommand) *kernelCommand {
	f.print = c.fingerprint(f.print[:0])
	for i := range f.repeats {
		if r := &f.repeats[i]; slices.Equal(r.print, f.print) {
			if r.command == nil {
				r.command, c.uses = c, nil
			}
			return r.command
		}
	}
	r := &f.repeats[f.oldest]
	r.print, r.command, f.print, f.oldest = f.print, nil, r.print, (f.oldest+1)%len(f.repeats)
	return nil
}

// rouse reports whether the feeder is awake, and if not wakes it. That can take as long as
// thirty enqueues, which the submitter had better make itself.
func (g *Graph) rouse(s *stream) bool {
	f := &s.feeder
	if f.belt == nil {
		b := &belt{wake: make(chan struct{}, 1)}
		f.belt = b
		g.watchers.Go(func() { b.run(s.queue, s.info) })
	}
	if f.awake.Load() {
		return true
	}
	select {
	case f.wake <- struct{}{}:
	default:
	}
	return false
}

func (b *belt) run(queue opencl.Queue, info *opencl.DeviceInfo) {
	chain, done := opencl.NewChain(), int64(0)
	chain.Queue = queue
	for range b.wake {
		for b.awake.Store(true); b.awaitMore(done); {
			for given := b.given.Load(); done < given; done++ {
				next := b.meals[done%beltLength]
				chain.Record, chain.Events = next.record, nil
				if err := next.command.start(chain, info); err != nil || len(chain.Events) > 0 {
					b.outcomes[done%beltLength] = outcome{chain.Events, err}
				}
				b.done.Store(done + 1)
			}
		}
	}
}

// awaitMore reports whether more than done launches were given within the feeder's patience.
// If not, it is no longer awake.
func (b *belt) awaitMore(done int64) bool {
	if b.given.Load() > done {
		return true
	}
	for turn, start := 1, time.Now(); b.given.Load() == done && time.Since(start) < patience; turn++ {
		pool.Spin(turn)
	}
	if b.given.Load() == done {
		// One that is given from now on comes with a call to wake.
		if b.awake.Store(false); b.given.Load() == done {
			return false
		}
		b.awake.Store(true)
	}
	return true
}

// collect takes over the events and failures of what the feeder has enqueued.
func (g *Graph) collect(s *stream) {
	f := &s.feeder
	if len(f.fed) == 0 {
		return
	}
	for done := f.done.Load(); f.taken < done; f.taken++ {
		op, result := f.fed[0], &f.outcomes[f.taken%beltLength]
		f.fed[0], f.fed = nil, f.fed[1:]
		if len(result.events) > 0 {
			op.events, s.fenced, result.events = result.events, op, nil
		}
		if result.err != nil {
			op.err, result.err = g.failed(op, result.err), nil
		}
		if op.fed != nil {
			op.command, op.fed = op.fed, nil
			g.recycle(op)
		}
	}
}

// catchUp waits until all that counts as started in a stream has been enqueued.
func (g *Graph) catchUp(s *stream) {
	// A sleep can last a millisecond. A driver whose queue is full may take much longer.
	const worthSleeping, stalled = 384, 5 * time.Millisecond
	if len(s.aside) > 0 {
		_ = g.sendAside(s) // the operations keep it
	}
	if len(s.feeder.fed) == 0 {
		return
	}
	for turn, start := 1, time.Now(); len(s.feeder.fed) > 0; turn++ {
		if len(s.feeder.fed) > worthSleeping || time.Since(start) > stalled {
			time.Sleep(50 * time.Microsecond)
		}
		pool.Spin(turn)
		g.collect(s)
	}
}

// yieldToFeeders releases the lock while a feeder is full. It polls, since waking it
// would take the feeder's time.
func (g *Graph) yieldToFeeders() {
	for g.feeding != nil && len(g.feeding.feeder.fed) > fullFeeder {
		g.mu.Unlock()
		time.Sleep(100 * time.Microsecond)
		g.mu.Lock()
		g.collect(g.feeding)
	}
}
