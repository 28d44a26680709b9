package graph

import (
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/pool"
)

// A submitThread enqueues a stream's kernels on a goroutine of its own.
//
// A driver takes longer to enqueue a short kernel than the device does to run it, so a
// chain of them goes at the host's speed. With a submit thread, that is the driver's speed
// alone: the next launch is planned while the last is being enqueued. The two cores share
// as little as they can, since each cache line that changes hands costs 2% of an enqueue.
//
// Invariant: nothing else is enqueued in the stream while the thread has work. What it
// has not yet been seen to do counts as started, and as having no event.
//
// The latest stream's thread also releases the events of what ends meanwhile. If another thread
// did, NVIDIA's driver would start one of its own for good, and every later enqueue in the context
// would take up to twice as long.
type submitThread struct {
	// streak counts the plain launches in a row. The last multiple of burst was at mark,
	// and hurried says that it came soon after the one before.
	streak  int
	mark    time.Duration
	hurried bool
	// pending has the operations that were given to it, after the first taken of them.
	pending []*Op
	taken   int64
	// spent has the events that it is yet to be given to release.
	spent []opencl.Event
	// idlePolls counts the calls of pollBeside in a row in which it has enqueued nothing.
	idlePolls int

	// repeats are the latest different launches, of which oldest is replaced next.
	repeats     [maxRepeats]repeat
	oldest      int
	fingerprint []int64

	*ringBuffer // nil until it has started
}

// A repeat is a launch that a loop may make again. It then gives the thread the same
// command, which is still in that core's cache, and whose arguments are still set.
type repeat struct {
	fingerprint []int64
	// command is nil until the second time. From then on it is the thread's.
	command *kernelCommand
}

// A ringBuffer is what a submit thread shares with the graph. The n-th launch has
// the place n%ringLength.
type ringBuffer struct {
	wake     chan struct{}
	entries  [ringLength]entry
	outcomes [ringLength]outcome

	given atomic.Int64
	_     [cacheLine]byte
	done  atomic.Int64
	_     [cacheLine]byte
	awake atomic.Bool
}

type entry struct {
	command *kernelCommand
	record  bool
	// spent, unless it is 0, is an event to release.
	spent opencl.Event
}

// An outcome is zero unless the launch has an event, or failed.
type outcome struct {
	events []opencl.Event
	err    error
}

// A Pace says when a submit thread pays.
type Pace struct {
	// Interval is the most time between two launches of a burst.
	Interval time.Duration
	// WakeEnqueues is about how many enqueues waking the thread takes. The submitter makes
	// those itself, unless there are none.
	WakeEnqueues int
}

const (
	cacheLine = 128
	// A submit thread starts after a burst of launches at the graph's Pace, and once idle
	// stays awake for patience.
	burst    = 4
	patience = 200 * time.Microsecond
	// A submitter naps while a thread has more than maxPending launches to enqueue.
	maxPending = 1024
	ringLength = 2 * maxPending
	// maxRepeats is the longest loop whose launches are recognised. Conjugate gradients have 14.
	maxRepeats = 32
	// collectEvery is how many launches are given between looks at the thread's progress.
	collectEvery = 32
	// A sleep can last a millisecond, and so do worthSleeping enqueues.
	worthSleeping = 384
	// A driver that has been waited for so long has a full queue, and may take far longer than a sleep.
	stalled = 5 * time.Millisecond
)

// handToThread gives an operation that waits for no event to the stream's thread, if that pays.
func (g *Graph) handToThread(op *Op, s *stream, record bool) bool {
	t, dev := &s.thread, s.device
	c, ok := op.command.(*kernelCommand)
	if !ok || !dev.eventless() || s == dev.adopted || s.timed || op.ended != nil || op.attended {
		t.streak, t.hurried = 0, false
		return false
	}
	t.streak++
	if t.streak%burst == 1 {
		last := t.mark
		t.mark = time.Since(g.epoch)
		t.hurried = t.streak > 1 && t.mark-last < burst*g.Pace.Interval && (t.hurried || runtime.GOMAXPROCS(0) > 1)
	}
	if t.streak%collectEvery == 0 || !t.hurried || len(t.pending) > 0 && !t.awake.Load() {
		g.collect(s)
	}
	if len(t.pending) == 0 && (!t.hurried || !g.wakeThread(s) && g.Pace.WakeEnqueues > 0) {
		return false
	}
	if len(t.pending) == ringLength || c.locate() != nil {
		return false
	}
	if known := t.recognize(c); known == nil {
		op.command, op.handedOver = nil, c
	} else if c != known {
		c = known // the operation's own is recycled at once
	} else {
		op.command = nil
	}
	given := t.taken + int64(len(t.pending))
	t.entries[given%ringLength] = entry{c, record, t.nextSpent()}
	t.pending = append(t.pending, op)
	t.given.Store(given + 1)
	g.wakeThread(s)
	return true
}

func (t *submitThread) nextSpent() (event opencl.Event) {
	if last := len(t.spent) - 1; last >= 0 {
		event, t.spent = t.spent[last], t.spent[:last]
	}
	return event
}

// busyStream returns the device's stream whose thread may be enqueuing, or nil.
func (g *Graph) busyStream(dev *deviceState) *stream {
	if s := g.lastHandedOver; s != nil && s.device == dev && len(s.thread.pending) > 0 {
		return s
	}
	return nil
}

// releaseEvents releases some events of a device, or leaves that to a busy thread.
func (g *Graph) releaseEvents(dev *deviceState, events ...opencl.Event) {
	if s := g.busyStream(dev); s != nil {
		s.thread.spent = append(s.thread.spent, events...)
		return
	}
	for _, event := range events {
		g.chain.ReleaseEvent(event)
	}
}

// pollBeside releases the lock for a moment, and then ends what has run on the device of a busy stream.
func (g *Graph) pollBeside(s *stream) {
	const moment = 20 * time.Microsecond
	t := &s.thread
	sleeps := len(t.pending) > worthSleeping || t.idlePolls > int(stalled/moment)
	taken := t.taken
	g.mu.Unlock()
	if sleeps {
		time.Sleep(moment)
	} else {
		for spins, start := 1, time.Now(); time.Since(start) < moment; spins++ {
			pool.Spin(spins)
		}
	}
	g.mu.Lock()
	g.collect(s)
	t.idlePolls++
	if t.taken > taken {
		t.idlePolls = 0
	}
	g.poll(s.device)
}

// recognize returns the thread's command for a launch that it has had before, or nil.
func (t *submitThread) recognize(c *kernelCommand) *kernelCommand {
	t.fingerprint = c.fingerprint(t.fingerprint[:0])
	for i := range t.repeats {
		if r := &t.repeats[i]; slices.Equal(r.fingerprint, t.fingerprint) {
			if r.command == nil {
				r.command, c.uses = c, nil
			}
			return r.command
		}
	}
	r := &t.repeats[t.oldest]
	r.fingerprint, t.fingerprint = t.fingerprint, r.fingerprint
	r.command = nil
	t.oldest = (t.oldest + 1) % len(t.repeats)
	return nil
}

// wakeThread reports whether the thread is awake, and if not wakes it.
func (g *Graph) wakeThread(s *stream) bool {
	t := &s.thread
	if t.ringBuffer == nil {
		b := &ringBuffer{wake: make(chan struct{}, 1)}
		t.ringBuffer = b
		g.watchers.Go(func() { b.run(s.queue, s.info) })
	}
	if t.awake.Load() {
		return true
	}
	select {
	case t.wake <- struct{}{}:
	default:
	}
	return false
}

func (b *ringBuffer) run(queue opencl.Queue, info *opencl.DeviceInfo) {
	chain, done := opencl.NewChain(), int64(0)
	chain.Queue = queue
	for range b.wake {
		for b.awake.Store(true); b.awaitMore(done); {
			for given := b.given.Load(); done < given; done++ {
				next := b.entries[done%ringLength]
				if next.spent != 0 {
					chain.ReleaseEvent(next.spent)
				}
				chain.Record, chain.Events = next.record, nil
				err := next.command.start(chain, info)
				if err != nil || len(chain.Events) > 0 {
					b.outcomes[done%ringLength] = outcome{chain.Events, err}
				}
				b.done.Store(done + 1)
			}
		}
	}
}

// awaitMore reports whether more than done launches were given within the thread's patience.
// If not, it is no longer awake.
func (b *ringBuffer) awaitMore(done int64) bool {
	if b.given.Load() > done {
		return true
	}
	for spins, start := 1, time.Now(); b.given.Load() == done && time.Since(start) < patience; spins++ {
		pool.Spin(spins)
	}
	if b.given.Load() == done {
		// One that is given from now on comes with a call to wake.
		b.awake.Store(false)
		if b.given.Load() == done {
			return false
		}
		b.awake.Store(true)
	}
	return true
}

// collect takes over the events and failures of what the thread has enqueued.
func (g *Graph) collect(s *stream) {
	t := &s.thread
	if len(t.pending) == 0 {
		return
	}
	for done := t.done.Load(); t.taken < done; t.taken++ {
		op, result := t.pending[0], &t.outcomes[t.taken%ringLength]
		t.pending[0], t.pending = nil, t.pending[1:]
		if len(result.events) > 0 {
			op.events = result.events
			s.fenced = op
			result.events = nil
		}
		if result.err != nil {
			op.err, result.err = g.failed(op, result.err), nil
		}
		if op.handedOver != nil {
			op.command, op.handedOver = op.handedOver, nil
			g.recycle(op)
		}
	}
	for len(t.pending) == 0 && len(t.spent) > 0 {
		g.chain.ReleaseEvent(t.nextSpent())
	}
}

// catchUp waits until all that counts as started in a stream has been enqueued.
func (g *Graph) catchUp(s *stream) {
	if len(s.deferred) > 0 {
		_ = g.sendDeferred(s) // the operations keep it
	}
	if len(s.thread.pending) == 0 {
		return
	}
	for spins, start := 1, time.Now(); len(s.thread.pending) > 0; spins++ {
		if len(s.thread.pending) > worthSleeping || time.Since(start) > stalled {
			time.Sleep(50 * time.Microsecond)
		}
		pool.Spin(spins)
		g.collect(s)
	}
}

// yieldToThread releases the lock while a thread is full. It polls, since waking it
// would take the thread's time.
func (g *Graph) yieldToThread() {
	for g.lastHandedOver != nil && len(g.lastHandedOver.thread.pending) > maxPending {
		g.mu.Unlock()
		time.Sleep(100 * time.Microsecond)
		g.mu.Lock()
		g.collect(g.lastHandedOver)
	}
}
