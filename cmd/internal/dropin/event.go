package dropin

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	hpart "github.com/hpart/hpart/runtime"
)

// A command is issued to the runtime as soon as those that it follows have been issued, not
// when they have ended: the runtime keeps it behind any with which it shares bytes. A user
// event counts as issued once it is set, so what waits for one is held back here, and
// commands that do not wait for it overtake it.
//
//	enqueued -> issued -> settled
//
// To settle an event is to wait for those that it follows and for its own job, and then to
// give it its final status. Whoever needs that does it, on the program's thread if that waits
// anyway. So a command that nobody asks about wakes no thread.

// An event is a command of a queue, or a user event.
type event struct {
	object
	context *context
	// queue is nil for a user event.
	queue *queue
	kind  uint32
	work  work
	// after has what the command follows, until it is settled. The first listed are its wait list.
	after  []*event
	listed int

	// order guards these.
	issued, failed bool
	blockers       int
	followers      []*event

	// issuing ends when job or err has been set.
	issuing sync.WaitGroup
	job     *hpart.Job
	err     error

	settling sync.Once
	watched  atomic.Bool
	status   atomic.Int32
	// times has one for each cl_profiling_info from queued to end, if the queue is profiled.
	times [4]time.Time
}

// work is what a command does. Each part is optional.
type work struct {
	// start gives it to the runtime, and returns its last job.
	start func(*hpart.Context) *hpart.Job
	// alone runs if start gave no job. It is for what the runtime cannot order: it begins when
	// all that the command follows has ended, and nothing that follows is issued before it returns.
	alone func() error
	// ended is told the outcome.
	ended func(hpart.Times, error)
	// holds has what must last until then.
	holds []resource
	// timed asks for exact times.
	timed bool
}

// order guards what commands follow each other.
var order sync.Mutex

func (*event) invalid() cl.Status { return cl.InvalidEvent }

// destroy drops what a published event holds.
func (e *event) destroy() {
	if e.queue != nil {
		drop(e.queue)
	} else {
		drop(e.context)
	}
}

func newEvent(c *context, kind uint32, status int32) *event {
	e := &event{context: c, kind: kind}
	e.status.Store(status)
	e.issuing.Add(1)
	return e
}

func (e *event) isSettled() bool { return e.status.Load() <= cl.Complete }

// follow puts the command after another. It needs order held.
func (e *event) follow(earlier *event) {
	e.after = append(e.after, earlier)
	if !earlier.issued {
		e.blockers++
		earlier.followers = append(earlier.followers, e)
	}
}

// issue issues commands that nothing blocks, and all that only they blocked.
func issue(ready ...*event) {
	for len(ready) > 0 {
		e := ready[0]
		ready = ready[1:]
		if e.start() {
			ready = append(ready, e.unblock()...)
			continue
		}
		go func() {
			e.runAlone()
			issue(e.unblock()...)
		}()
	}
}

// start reports whether the command has been issued, and does not have to run alone.
func (e *event) start() bool {
	if e.failed { // nothing writes it while the command is ready
		e.err = cl.ExecStatusErrorForEventsInWaitList
		return true
	}
	ctx := machine.untimed
	if e.queue.isProfiled() || e.work.timed {
		ctx = machine.timed
		e.times[1] = time.Now()
	}
	e.status.Store(cl.Submitted)
	if e.work.start != nil {
		e.job = e.work.start(ctx)
	}
	return e.job != nil || e.work.alone == nil
}

func (e *event) runAlone() {
	var d debt
	e.err = e.settleEarlier(&d)
	go d.pay() // the program may wait there for this very command
	if e.err != nil {
		return
	}
	e.status.Store(cl.Running)
	e.times[2] = time.Now()
	e.err = e.work.alone()
	e.times[3] = time.Now()
}

// unblock notes that the event has been issued, and returns the commands that are now ready.
// Those that were waiting for an event that has failed will fail too.
func (e *event) unblock() (ready []*event) {
	defer e.issuing.Done()
	order.Lock()
	defer order.Unlock()
	e.issued, e.failed = true, e.err != nil
	for _, follower := range e.followers {
		follower.failed = follower.failed || e.failed
		follower.blockers--
		if follower.blockers == 0 {
			ready = append(ready, follower)
		}
	}
	e.followers = nil
	return ready
}

// A debt is what settling has left to do. It calls the program, which may call OpenCL or exit,
// so it waits until this goroutine is settling nothing.
type debt struct {
	failed []*event
	holds  []resource
}

func (d *debt) pay() {
	for _, e := range d.failed {
		e.context.notifyOf(e.err)
	}
	for _, r := range d.holds {
		drop(r)
	}
}

// settle returns once the event has its final status.
func (e *event) settle() error {
	var d debt
	defer d.pay()
	return e.settleOwing(&d)
}

// settleEarlier settles what the command follows. It fails if one in the wait list has.
func (e *event) settleEarlier(d *debt) (err error) {
	for i, earlier := range e.after {
		if earlier.settleOwing(d) != nil && i < e.listed {
			err = cl.ExecStatusErrorForEventsInWaitList
		}
	}
	return err
}

func (e *event) settleOwing(d *debt) error {
	e.settling.Do(func() {
		e.issuing.Wait()
		earlier := e.settleEarlier(d)
		if e.job != nil {
			e.err = e.job.Wait()
		}
		e.err = cmp.Or(e.err, earlier)
		if e.queue != nil {
			e.conclude(d)
		}
		// Memory goes first, so that a program which sees the status and releases it calls its destructor itself.
		d.holds = append(d.holds, dropUnlessLast(e.work.holds)...)
		e.after, e.work, e.job = nil, work{}, nil
		e.status.Store(e.finalStatus())
	})
	return e.err
}

// dropUnlessLast drops the resources that have other holders, and returns the rest.
func dropUnlessLast(resources []resource) (last []resource) {
	for _, r := range resources {
		if r.base().holds.Add(-1) == 0 {
			last = append(last, hold(r))
		}
	}
	return last
}

func (e *event) finalStatus() int32 {
	if e.err == nil {
		return cl.Complete
	}
	return int32(statusOf(e.err))
}

// conclude times a command that has ended, and reports a failure of its own.
func (e *event) conclude(d *debt) {
	times := hpart.Times{Start: e.times[2], End: e.times[3]}
	if e.job != nil && !e.times[1].IsZero() {
		times = e.job.Times()
	}
	if e.work.ended != nil {
		e.work.ended(times, e.err)
	}
	if e.err != nil && !errors.Is(e.err, cl.ExecStatusErrorForEventsInWaitList) {
		e.queue.failure.Store(int32(statusOf(e.err)))
		complain(e.err)
		d.failed = append(d.failed, e)
	}
	if !e.queue.isProfiled() {
		return
	}
	// The runtime may overlap commands that OpenCL has in order, so each begins after those it follows.
	start := latest(times.Start, e.times[1])
	for _, earlier := range e.after {
		start = latest(start, earlier.times[3])
	}
	e.times[2], e.times[3] = start, latest(times.End, start.Add(time.Nanosecond))
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// watch has the event settled without the program's waiting for it.
func (e *event) watch() {
	if !e.isSettled() && !e.watched.Swap(true) {
		go func() { _ = e.settle() }() // its status has the error
	}
}
