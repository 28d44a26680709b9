package graph

import (
	"runtime"
	"slices"
	"time"
)

// The last operation of a submission is its event: users wait for it, ask how far it has
// got, and make later submissions follow it.

// A job is what the last operation of a submission keeps of it. Most need none.
type job struct {
	last *Op
	// number, if not 0, is its place among the jobs on ordinary memory.
	number  int64
	touches []touch
	state   any
	pinner  runtime.Pinner
	// attended says that the call which made it returns its failure.
	attended bool
	// adopted has the adopted bytes that it writes. Only the first Wait ends their loss,
	// since by the next they may have been lost by another job.
	adopted []hostUse
	profile *profile
}

// A profile is when a job was queued, and the hull of its work's times, counted from the graph's start.
type profile struct{ queued, start, end time.Duration }

func (p *profile) cover(start, end time.Duration) {
	start = max(start, p.queued)
	if p.end == 0 || start < p.start {
		p.start = start
	}
	p.end = max(p.end, start, end)
}

// Refused returns the event of something that has failed before it was submitted.
func Refused(err error) *Op { return &Op{state: over, err: err, refused: true} }

// Wait returns once the operation has ended. The ordinary and adopted memory that it
// should have written then no longer counts as lost.
func (op *Op) Wait() error {
	g := op.graph
	if g == nil {
		return op.err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.wait(op, over)
	if op.err != nil && op.job != nil {
		g.ordinary.forgive(op.job)
		forgive(op.job.adopted)
		op.job.adopted = nil
	}
	return op.report()
}

// report returns the failure of an operation that has ended to the user.
func (op *Op) report() error {
	if op.err != nil && op.reportedOnce {
		g := op.graph
		g.failures = slices.DeleteFunc(g.failures, func(other *Op) bool { return other == op })
	}
	return lostOnDevice(op.err)
}

// Refusal is Err for an operation that was refused, and otherwise nil.
func (op *Op) Refusal() error {
	if !op.refused {
		return nil
	}
	return op.Err()
}

// Err returns the operation's failure if it is known to have ended, and otherwise nil.
func (op *Op) Err() error {
	g := op.graph
	if g == nil {
		return op.err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if op.state != over {
		return nil
	}
	return op.report()
}

// HasSucceeded reports whether the operation is known to have ended well.
func (op *Op) HasSucceeded() bool {
	g := op.graph
	if g == nil {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return op.state == over && op.err == nil
}

// Status says how far a submission has got.
type Status int

// The statuses.
const (
	Queued Status = iota
	Running
	Complete
	Failed
)

// Status also sees to it that the operation ends without anybody waiting for it.
func (op *Op) Status() Status {
	g := op.graph
	if g == nil {
		return Failed
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.watchToEnd(op)
	switch {
	case op.state == over && op.err != nil:
		return Failed
	case op.state == over:
		return Complete
	case op.state == started || slices.ContainsFunc(op.after, op.isBegunWork):
		return Running
	}
	return Queued
}

// isBegunWork reports whether another operation is a kernel or a copy of op's submission, and has started.
func (op *Op) isBegunWork(other *Op) bool {
	return other.submission == op.submission && other.works && other.state != held
}

// watchToEnd has an operation ended as soon as it can be, though nobody waits for it.
func (g *Graph) watchToEnd(op *Op) {
	op.driven, op.watched = false, true
	if op.state == held && op.cleared < len(op.after) {
		op = op.after[op.cleared]
	}
	if op.state == started && op.stream != nil {
		g.watch(op)
	}
}

// Notify has f called on a goroutine of its own once the operation has ended.
func (op *Op) Notify(f func(error)) {
	if f == nil {
		return
	}
	g := op.graph
	if g == nil {
		go f(op.err)
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if op.state == over {
		go f(lostOnDevice(op.err))
		return
	}
	earlier := op.ended
	op.ended = func(err error) {
		if earlier != nil {
			earlier(err)
		}
		go f(lostOnDevice(err))
	}
	g.watchToEnd(op)
}

// Times says when a submission was made, and when its work started and ended.
type Times struct{ Queued, Start, End time.Time }

// Times returns zeros unless the operation has ended, and its order was Profiled.
func (op *Op) Times() Times {
	g := op.graph
	if g == nil {
		return Times{}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if op.state != over || op.job == nil || op.job.profile == nil {
		return Times{}
	}
	p := op.job.profile
	return Times{g.epoch.Add(p.queued), g.epoch.Add(p.start), g.epoch.Add(p.end)}
}

// endJob notes that a job's last operation has ended.
func (g *Graph) endJob(j *job, err error) {
	if j.number != 0 {
		g.ordinary.remove(j, err)
	}
	if j.profile != nil && j.profile.end == 0 { // it had no work, or none that ran
		now := time.Since(g.epoch)
		j.profile.cover(now, now)
	}
}

// Marker submits an operation that only follows its order.
func (g *Graph) Marker(order Order) *Op {
	g.Lock()
	defer g.Unlock()
	return g.task(nil, nil, nil, &order)
}

// NewUserOp returns an operation that runs until its End. WaitAll does not wait for it,
// but for those that follow it.
func (g *Graph) NewUserOp() *Op {
	g.mu.Lock()
	defer g.mu.Unlock()
	op := &Op{graph: g, state: started, err: g.refusal}
	if op.err != nil {
		op.state = over
	} else {
		g.userOps[op] = true
	}
	return op
}

// End ends an operation from NewUserOp, unless it has ended.
func (op *Op) End(err error) {
	g := op.graph
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.endUserOp(op, err)
}

func (g *Graph) endUserOp(op *Op, err error) {
	if !g.userOps[op] {
		return
	}
	delete(g.userOps, op)
	op.state, op.err = over, err
	if op.ended != nil {
		op.ended(err)
		op.ended = nil
	}
	g.movedOn(op)
	g.drain()
}

// FailUserOps fails the open operations from NewUserOp, and all that it returns from now on.
func (g *Graph) FailUserOps(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.refusal = err
	for op := range g.userOps {
		g.endUserOp(op, err)
	}
}

// awaitsUser reports whether an open operation may end only when the user's program lets it.
func (g *Graph) awaitsUser() bool { return g.tasks+len(g.userOps) > 0 }

// Import returns an operation that the graph's may follow, for one of any graph.
func (g *Graph) Import(op *Op) *Op {
	if op.graph == nil || op.graph == g {
		return op
	}
	own := g.NewUserOp()
	op.Notify(own.End)
	return own
}
