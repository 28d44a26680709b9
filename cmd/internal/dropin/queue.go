package dropin

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
)

type queue struct {
	object
	context    *context
	flags      uint64
	properties []uint64
	// failure is the status of a command that has failed since the last clFinish, or 0.
	failure atomic.Int32

	// order guards these. Every later command follows barrier, which in order is the last
	// command. open has those since, which may not be settled.
	barrier  *event
	open     []*event
	commands int
}

// queues has those that the program or a command holds. order guards it.
var queues = map[*queue]bool{}

func (*queue) invalid() cl.Status { return cl.InvalidCommandQueue }

func (q *queue) destroy() {
	order.Lock()
	delete(queues, q)
	order.Unlock()
	drop(q.context)
}

func (q *queue) abandon() { watchQueues() }

func (q *queue) isProfiled() bool { return q.flags&cl.QueueProfilingEnable != 0 }

// last returns events that end only when all of the queue's commands have. It needs order held.
func (q *queue) last() []*event {
	if q.barrier == nil {
		return slices.Clone(q.open)
	}
	return append(slices.Clip(q.open), q.barrier)
}

// watchQueues has every command settled once it ends, so that what it holds is freed.
func watchQueues() {
	order.Lock()
	defer order.Unlock()
	for q := range queues {
		for _, e := range q.last() {
			e.watch()
		}
	}
}

// waits is the parameters with which every command ends.
type waits struct {
	after list[handle]
	event *handle
}

// A command is one that has been checked as far as all are alike.
type command struct {
	*queue
	after []*event
	event *handle
}

// takesEmptyWaitList is as lenient as the best device's driver.
var takesEmptyWaitList = sync.OnceValue(func() bool { return machine.best != nil && machine.best.TakesEmptyWaitList() })

func newCommand(h handle, w waits) (command, error) {
	q, err := find[*queue](h)
	if err != nil {
		return command{}, err
	}
	if !w.after.isSound() && (w.after.count > 0 || !takesEmptyWaitList()) {
		return command{}, cl.InvalidEventWaitList
	}
	after, err := findEvents(w.after.items(), cl.InvalidEventWaitList)
	if len(after) > 0 && after[0].context != q.context {
		err = cl.InvalidContext
	}
	return command{queue: q, after: after, event: w.event}, err
}

// watchEvery bounds the commands that have ended and are not settled, for a program that never waits.
const watchEvery = 256

// enqueue adds the command to its queue. If it is blocking, its error is the command's.
func (c command) enqueue(kind uint32, blocking bool, w work) error {
	q := c.queue
	e := newEvent(q.context, kind, cl.Queued)
	for _, r := range w.holds {
		hold(r)
	}
	e.queue, e.work, e.listed = hold(q), w, len(c.after)
	if q.isProfiled() {
		e.times[0] = time.Since(epoch)
	}
	if c.event != nil {
		hold(q)
		*c.event = publish(e)
	}
	ready, watch := q.add(e, c.after)
	if ready {
		issue(e)
	}
	if blocking {
		err := e.settle()
		if err != nil {
			return statusOf(err) // conclude has reported it
		}
	}
	if watch {
		e.watch()
	}
	return nil
}

// add puts a command after its wait list and the queue's earlier commands. It reports whether
// they have all been issued, and whether it is time to settle them.
func (q *queue) add(e *event, listed []*event) (ready, watch bool) {
	order.Lock()
	defer order.Unlock()
	for _, earlier := range listed {
		e.follow(earlier)
		e.failed = e.failed || earlier.issued && earlier.failed
	}
	if q.barrier != nil {
		e.follow(q.barrier)
	}
	followsAll := len(listed) == 0 && (e.kind == cl.CommandMarker || e.kind == cl.CommandBarrier)
	if followsAll {
		for _, earlier := range q.open {
			e.follow(earlier)
		}
		q.open = nil
	}
	if q.flags&cl.QueueOutOfOrderExecModeEnable == 0 || e.kind == cl.CommandBarrier {
		q.barrier = e
	} else {
		q.open = append(q.open, e)
	}
	q.commands++
	watch = q.commands%watchEvery == 0
	if watch {
		q.open = slices.DeleteFunc(q.open, (*event).isSettled)
		for _, earlier := range q.open {
			earlier.watch()
		}
	}
	return e.blockers == 0, watch
}

// settleUnheld settles every command that no user event holds back.
func settleUnheld() {
	var unheld []*event
	held := map[*event]bool{}
	var visit func(e *event) bool
	visit = func(e *event) bool {
		if isHeld, seen := held[e]; seen {
			return isHeld
		}
		isHeld := !e.issued && e.queue == nil
		if !e.issued {
			for _, earlier := range e.after {
				isHeld = visit(earlier) || isHeld
			}
		}
		held[e] = isHeld
		if !isHeld {
			unheld = append(unheld, e)
		}
		return isHeld
	}
	order.Lock()
	for q := range queues {
		for _, e := range q.last() {
			visit(e)
		}
	}
	order.Unlock()
	for _, e := range unheld {
		_ = e.settle() // conclude has reported it
	}
	awaitCallbacks()
}
