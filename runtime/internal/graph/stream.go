package graph

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A stream is an in-order queue, and the operations in it that are not known to
// have ended.
//
// Events cost time on a device, so most commands get none. When one turns out to be
// needed, that of a later command stands in for it, or a barrier is added to get one.
type stream struct {
	device *deviceState
	number int
	queue  opencl.Queue
	info   *opencl.DeviceInfo
	// unordered says that the queue is the user's, and out of order. It is given
	// only barriers.
	unordered bool
	// timed says that it is kept for the operations whose times are wanted.
	timed bool
	// computes says that it is one of the device's queues for kernels.
	computes bool

	first, last *Op
	// booked counts the kernels that are held up, and will join it. latestID is the highest id
	// among all that have joined it or been booked.
	booked, latestID int64
	// sequence counts the operations given to it, and flushed those sent on.
	sequence, flushed int64
	// follows has, for each stream of the device, the last operation that this one
	// has been made to wait for.
	follows []int64
	// fenced is the last operation with an event.
	fenced      *Op
	thread      submitThread
	smallCopier *device.SmallCopier
	// deferred has uploads that the small copier is about to take.
	deferred []*Op

	// prompt ends operations one by one, for others that they hold up. lazy waits only
	// for the last that holds a kernel's lock, and so is seldom woken.
	prompt, lazy watcher

	// lockWaiters has the operations for which a goroutine is acquiring a kernel's lock.
	lockWaiters map[*device.KernelLock][]*Op
}

// A watcher is a goroutine that sees to the end of a stream's operations, up to one.
type watcher struct {
	upTo   *Op
	wanted *sync.Cond // nil until it has started
}

// nap keeps the lazy watcher from taking a core at each of many short kernels.
const nap = time.Millisecond

// A command is what an operation gives its device's back end. For a synchronous operation,
// chain and s are nil, and the graph may be unlocked.
type command interface {
	run(chain *opencl.Chain, s *stream) error
}

// fenceEvery is the most operations in a row without an event.
const fenceEvery = 256

func (dev *deviceState) newStream(queue opencl.Queue, info *opencl.DeviceInfo) *stream {
	s := &stream{device: dev, number: len(dev.streams), queue: queue, info: info, lockWaiters: map[*device.KernelLock][]*Op{}}
	dev.streams = append(dev.streams, s)
	for _, other := range dev.streams {
		other.follows = append(other.follows, make([]int64, len(dev.streams)-len(other.follows))...)
	}
	return s
}

// issue enqueues an operation, all of whose predecessors have ended or are in
// queues of its device.
func (g *Graph) issue(op *Op) {
	s, timed, err := op.stream, g.wantsTimes(op), error(nil)
	if s == nil {
		s, err = op.device.streamFor(op, timed)
	}
	if err != nil {
		g.skip(op, g.failed(op, err))
		return
	}
	if len(s.deferred) > 0 && op.step == kernelStep && g.sendDeferred(s) != nil {
		op.cleared = 0 // it must not run without its input
		g.advance(op)
		return
	}
	if op.lock != nil && !g.acquireLock(op, s) {
		return
	}
	if op.bounces() {
		op.beginBounce()
	}
	waits, err := g.waitsFor(op, s)
	record := timed || s.wantsEvent(op)
	if len(waits) > 0 || err != nil {
		s.thread.streak, s.thread.hurried = 0, false
	}
	if len(waits) == 0 && err == nil && g.handToThread(op, s, record) {
		g.lastHandedOver = s
	} else if len(waits) > 0 || err != nil || record || !g.deferUpload(op, s) {
		g.catchUp(s)
		if timed {
			op.queued = time.Since(g.epoch)
		}
		g.enqueue(op, s, waits, record, err)
	}
	s.add(op)
	if !s.device.handle.Info.StartsUnflushed {
		g.flush(s)
	}
	if op.ended != nil || op.watched || op.err != nil || op.locked && op.lock.Wanted() {
		g.watch(op)
	} else if op.locked && !op.attended {
		g.assign(&s.lazy, op)
	}
	g.recycle(op)
	g.movedOn(op)
}

// add enters an operation that has been enqueued.
func (s *stream) add(op *Op) {
	op.unbook()
	s.latestID = max(s.latestID, op.id)
	s.sequence++
	op.state = started
	op.stream = s
	op.sequence = s.sequence
	if s.last == nil {
		s.first = op
	} else {
		s.last.later = op
	}
	s.last = op
	if len(op.events) > 0 {
		s.fenced = op
	}
}

// waitsFor returns the events in other queues that an operation needs, if it joins s.
func (g *Graph) waitsFor(op *Op, s *stream) (_ []opencl.Event, err error) {
	g.waits = g.waits[:0]
	for _, earlier := range op.after {
		if earlier.state == over || earlier.stream == s {
			continue
		}
		earlier.demanded()
		if earlier.sequence <= s.follows[earlier.stream.number] {
			continue
		}
		fence := g.fence(earlier)
		if len(fence.events) == 0 {
			err = fence.err
			continue
		}
		g.waits, s.follows[earlier.stream.number] = append(g.waits, fence.events[len(fence.events)-1]), fence.sequence
		g.flush(earlier.stream)
	}
	return g.waits, err
}

// enqueue puts an operation's commands in a queue, unless it has already failed.
func (g *Graph) enqueue(op *Op, s *stream, waits []opencl.Event, record bool, err error) {
	c := g.chain
	c.Queue = s.queue
	c.After = waits
	c.Record = record
	c.Events = op.events
	sent := false
	if err == nil {
		sent, err = g.bySmallCopier(op, s)
	}
	if err == nil && !sent {
		err = op.command.run(c, s)
	}
	if err != nil {
		op.err = g.failed(op, err)
		// What has been enqueued may yet run, and must be waited for.
		c.Record = true
		if c.Barrier() != nil {
			clear(s.follows)
		}
	}
	op.events = c.Events
	c.After = nil
	c.Events = nil
}

// wantsEvent reports whether an operation's event is needed, or likely to be.
func (s *stream) wantsEvent(op *Op) bool {
	if op.step == kernelStep && op.kernel.demand > 0 {
		op.kernel.demand--
		return true
	}
	return !s.device.eventless() || op.needsEvent || (s.sequence+1)%fenceEvery == 0 || op.step == downloadStep && (!op.attended || op.isStage) || s == s.device.up ||
		slices.ContainsFunc(op.blocked, func(other *Op) bool { return other.device != op.device || other.synchronous })
}

func (g *Graph) failed(op *Op, err error) error {
	return op.device.blame(fmt.Errorf("%s: %w", cmp.Or(op.name, string(op.step)), err))
}

func (g *Graph) flush(s *stream) {
	if s.flushed < s.sequence {
		s.flushed = s.sequence
		_ = g.chain.Flush(s.queue) // a queue that fails here fails the wait too
	}
}

// fence returns the first operation, from op on in its stream, that has an event.
// If no event can be had, it returns the last, marked as failed.
func (g *Graph) fence(op *Op) *Op {
	s := op.stream
	if s.fenced == nil || s.fenced.sequence < op.sequence {
		g.catchUp(s)
	}
	if s.fenced != nil && s.fenced.sequence >= op.sequence {
		for len(op.events) == 0 {
			op = op.later
		}
		return op
	}
	c, last := g.chain, s.last
	c.Queue = s.queue
	c.After = nil
	c.Record = true
	c.Events = last.events
	err := c.Barrier()
	if err != nil {
		last.err = cmp.Or(last.err, g.failed(last, err))
		return last
	}
	last.events = c.Events
	c.Events = nil
	s.fenced = last
	s.flushed = 0
	return last
}

// watch has an operation ended as soon as it has run.
func (g *Graph) watch(op *Op) {
	op.demanded()
	g.assign(&op.stream.prompt, g.fence(op))
}

func (g *Graph) assign(w *watcher, op *Op) {
	if w.upTo == nil || w.upTo.sequence < op.sequence {
		w.upTo = op
	}
	if w.wanted != nil {
		w.wanted.Signal()
		return
	}
	w.wanted = sync.NewCond(&g.mu)
	s := op.stream
	g.watchers.Go(func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		for !g.closed {
			if w.upTo.state == over {
				w.wanted.Wait()
				continue
			}
			if w == &s.lazy {
				g.mu.Unlock()
				time.Sleep(nap)
				g.mu.Lock()
				if w.upTo.state != over {
					g.awaitFence(g.fence(w.upTo))
				}
				continue
			}
			g.awaitFence(g.fence(s.first))
		}
	})
}

// awaitFence releases the lock until an operation has run, and ends it. It must have an
// event, or be the last in its queue. Beside a busy submit thread it may return sooner.
func (g *Graph) awaitFence(op *Op) {
	if s := g.busyStream(op.device); s != nil && len(op.events) > 0 && op.err == nil {
		g.pollBeside(s)
		return
	}
	var caller *opencl.Caller
	if last := len(g.callers) - 1; last >= 0 {
		caller, g.callers = g.callers[last], g.callers[:last]
	} else {
		caller = opencl.NewCaller()
	}
	var event opencl.Event
	if len(op.events) > 0 {
		event = op.events[len(op.events)-1]
		caller.RetainEvent(event)
	}
	s, streams, err, flag := op.stream, op.device.streams, op.err, op.completionFlag()
	if event != 0 {
		g.flush(s)
	}
	g.free.ops.fill()
	g.free.copies.fill()
	g.mu.Unlock()

	var waited error
	if event != 0 {
		waited = caller.Await(event)
	} else if !arrives(flag) {
		waited = caller.Finish(s.queue)
	}
	if waited != nil || err != nil {
		// A command can fail before those that it follows have ended.
		for _, other := range streams {
			if other != s.device.adopted {
				waited = cmp.Or(waited, caller.Finish(other.queue))
			}
		}
		g.mu.Lock()
		borrowed := g.borrowedEvents(op)
		g.mu.Unlock()
		for _, event := range borrowed {
			waited = cmp.Or(waited, caller.Await(event))
			caller.ReleaseEvent(event)
		}
	}

	g.mu.Lock()
	g.callers = append(g.callers, caller)
	if event != 0 {
		g.releaseEvents(s.device, event)
	}
	g.retire(op, waited)
	g.drain()
}

// poll ends the device's operations that have run, as far as their events tell.
func (g *Graph) poll(dev *deviceState) {
	for _, s := range dev.streams {
		for s.fenced != nil {
			op := s.first
			for len(op.events) == 0 {
				op = op.later
			}
			ended, err := g.chain.Ended(op.events[len(op.events)-1])
			if err != nil || op.err != nil {
				g.watch(op)
			}
			if err != nil || op.err != nil || !ended {
				break
			}
			g.retire(op, nil)
		}
	}
	g.drain()
}

// retire ends an operation that has run, and all that it followed. If the wait for
// it failed, so has each of them that has no event to say otherwise.
func (g *Graph) retire(upTo *Op, waited error) {
	for s := upTo.stream; upTo.state != over; {
		op := s.first
		for _, earlier := range op.after {
			if earlier.state != over {
				g.retire(earlier, waited)
			}
		}
		s.first, op.later = op.later, nil
		if s.first == nil {
			s.last = nil
		}
		if s.fenced == op {
			s.fenced = nil
		}
		g.judge(op, waited)
		if op.bounces() {
			op.endBounce()
		}
		g.measure(op)
		g.releaseEvents(op.device, op.events...)
		op.events = nil
		op.releaseLock()
		g.finish(op)
		clearIfOver(op)
	}
}

// outcome returns the failure of an operation whose wait has succeeded.
func (g *Graph) outcome(op *Op) error {
	events := op.events
	if op.device.eventless() {
		events = nil // the wait would have failed
	}
	if op.step == kernelStep {
		return op.device.handle.Backend.Outcome(&g.chain.Caller, events)
	}
	return g.chain.Outcome(events...)
}

// judge finds whether an operation that has run has failed.
func (g *Graph) judge(op *Op, waited error) {
	var own error
	switch {
	case waited == nil:
		own = g.outcome(op)
	case len(op.events) == 0:
		own = waited
	default:
		for _, event := range op.events {
			if ended, err := g.chain.Ended(event); err != nil || !ended {
				own = cmp.Or(own, err, waited)
			}
		}
	}
	op.err = cmp.Or(op.err, op.inherited())
	if op.err == nil && own != nil {
		op.err = g.failed(op, own)
	}
	if op.err == nil && op.step == kernelStep {
		op.device.succeed()
	}
}
