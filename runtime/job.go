package hpart

import (
	"slices"
	"time"

	"github.com/hpart/hpart/runtime/internal/graph"
)

// A Job is the event of a launch, a task, a copy or a fill that has been queued.
type Job struct{ op *graph.Op }

// Wait blocks until the job has ended. Its ordinary buffers are then complete, and
// its managed ones wherever it left them. It may be called any number of times.
//
// Once it has returned a failure, the ordinary and adopted memory that the job should
// have written no longer counts as lost: mending it is the caller's business.
func (j *Job) Wait() error { return j.op.Wait() }

// Err does not block. It returns what Wait would if the job is known to have ended, as
// one that was refused has, and otherwise nil.
func (j *Job) Err() error { return j.op.Err() }

// Refusal returns the error of a job that was never queued, as for a wrong argument, and otherwise nil.
func (j *Job) Refusal() error { return j.op.Refusal() }

// Status says how far a job has got.
type Status int

// The statuses. A job is Running once a device's driver, or a thread, has it.
const (
	Queued   = Status(graph.Queued)
	Running  = Status(graph.Running)
	Complete = Status(graph.Complete)
	Failed   = Status(graph.Failed)
)

// Status does not block. Asking again and again is enough to see the job end.
func (j *Job) Status() Status { return Status(j.op.Status()) }

// Notify has f called with what Err returns, on a goroutine of its own, once the job has ended.
// A nil f is ignored.
func (j *Job) Notify(f func(error)) { j.op.Notify(f) }

// Times says when a job was queued, and when its work started and ended.
type Times struct{ Queued, Start, End time.Time }

// Times returns zeros unless the job has ended, and came from a [Context.Timed] view.
func (j *Job) Times() Times { return Times(j.op.Times()) }

// Timed returns a view of c whose jobs have [Job.Times]. On a GPU, that slows each by microseconds.
func (c *Context) Timed() *Context {
	return c.view(func(v *Context) { v.order.Profiled = true })
}

// After returns a view of c whose launches, tasks, copies and fills begin only once some
// jobs have ended. If one of those fails, so do they, and what they write counts as lost.
func (c *Context) After(jobs ...*Job) *Context {
	return c.view(func(v *Context) {
		v.order.Jobs = slices.DeleteFunc(slices.Clone(v.order.Jobs), (*graph.Op).HasSucceeded)
		for _, job := range jobs {
			if job != nil && v.engine != nil {
				v.order.Jobs = append(v.order.Jobs, v.engine.Graph.Import(job.op))
			}
		}
	})
}

func (c *Context) view(change func(*Context)) *Context {
	if c == nil {
		return nil
	}
	v := *c
	change(&v)
	return &v
}

// Marker returns a job that does nothing: c.After(jobs...).Marker() ends when they all have.
func (c *Context) Marker() *Job {
	return c.queue(func(g *graph.Graph) *graph.Op { return g.Marker(c.order) })
}

// NewJob returns a job that ends, with err, at the first call of end. Until then, whatever
// waits for a job that comes [Context.After] it waits too, as a launch does for which a
// device must free or move such a job's memory. Close fails it.
func (c *Context) NewJob() (job *Job, end func(err error)) {
	job = c.queue(func(g *graph.Graph) *graph.Op { return g.NewUserOp() })
	return job, job.op.End
}

func (c *Context) queue(submit func(*graph.Graph) *graph.Op) *Job {
	e, err := c.enter()
	if err != nil {
		return &Job{graph.Refused(err)}
	}
	defer e.Leave()
	return &Job{submit(e.Graph)}
}
