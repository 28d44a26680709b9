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
	// times has one for each cl_profiling_info from queued to end, counted from epoch, if the queue is profiled.
	times [4]time.Duration
	// oneAfter is all the room that after needs in most commands.
	oneAfter [1]*event
}

// work is what a command does. Each part is optional.
type work struct {
	// start recalls the bytes that it touches, gives it to the runtime, and returns its last job.
	start func(*hpart.Context) *hpart.Job
	// alone runs if start gave no job. It is for what the runtime cannot order: it begins when
	// all that the command follows has ended, and nothing that follows is issued before it returns.
	alone func() error
	// launch takes the place of both for a kernel.
	launch *launch
	// holds has what must last until it has ended.
	holds []resource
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
	e.after = e.oneAfter[:0]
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
	if e.queue.isProfiled() || e.work.launch != nil && machine.tally.detailed {
		ctx = machine.timed
		e.times[1] = time.Since(epoch)
	}
	e.status.Store(cl.Submitted)
	if l := e.work.launch; l != nil {
		e.job = l.start(ctx)
		return e.job != nil
	}
	if e.work.start != nil {
		e.job = e.work.startOn(ctx)
	}
	return e.job != nil || e.work.alone == nil
}

func (w *work) startOn(ctx *hpart.Context) *hpart.Job {
	mirroring.RLock()
	defer mirroring.RUnlock()
	return w.start(ctx)
}

func (e *event) runAlone() {
	var d debt
	e.err = e.settleEarlier(&d)
	go d.pay() // the program may wait there for this very command
	if e.err != nil {
		return
	}
	e.status.Store(cl.Running)
	e.times[2] = time.Since(epoch)
	if l := e.work.launch; l != nil {
		e.err = l.runAlone()
	} else {
		e.err = e.work.alone()
	}
	e.times[3] = time.Since(epoch)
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
		for _, r := range e.work.holds {
			d.dropUnlessLast(r)
		}
		if e.queue != nil {
			d.dropUnlessLast(e.queue)
		}
		e.after, e.oneAfter[0] = nil, nil
		e.work, e.job = work{}, nil
		e.status.Store(e.finalStatus())
	})
	return e.err
}

// dropUnlessLast drops a resource that has other holders, and owes that for any other.
func (d *debt) dropUnlessLast(r resource) {
	if r.base().holds.Add(-1) == 0 {
		d.holds = append(d.holds, hold(r))
	}
}

func (e *event) finalStatus() int32 {
	if e.err == nil {
		return cl.Complete
	}
	return int32(statusOf(e.err))
}

// conclude times a command that has ended, and reports a failure of its own.
func (e *event) conclude(d *debt) {
	start, end := e.times[2], e.times[3]
	if e.job != nil && e.times[1] != 0 {
		times := e.job.Times()
		start, end = max(times.Start.Sub(epoch), 0), max(times.End.Sub(epoch), 0)
	}
	if l := e.work.launch; l != nil {
		l.count(end-start, e.err)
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
	start = max(start, e.times[1])
	for _, earlier := range e.after {
		start = max(start, earlier.times[3])
	}
	e.times[2], e.times[3] = start, max(end, start+time.Nanosecond)
}

// watch has the event settled without the program's waiting for it.
func (e *event) watch() {
	if !e.isSettled() && !e.watched.Swap(true) {
		go func() { _ = e.settle() }() // its status has the error
	}
}
