package hpart

import (
	"fmt"
	"runtime"
	"sync"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/graph"
)

// A Job is a launch or a task that has been submitted.
type Job struct {
	// A job is an operation of the graph, or else ends with err when done is closed.
	graph *graph.Graph
	op    *graph.Op
	done  chan struct{}
	err   error
	// adopted has the adopted bytes that it writes. Only the first Wait ends their loss,
	// since by the next they may have been lost by another job.
	adopted []graph.Use
	told    sync.Once

	// If it touches ordinary memory, its list and its number there:
	list   *jobList
	number int64
	// attended says that the call which made it returns its failure.
	attended bool
	// Until it is done:
	touched []touch
	pinner  runtime.Pinner
	state   *loadedProgram // if it uses program-scope variables
}

// A touch is ordinary memory that a job uses.
type touch struct {
	memory []byte
	// overwritten says that it writes all of it, and reads none.
	written, overwritten bool
}

func failedJob(err error) *Job { return &Job{err: err} }

// Submit starts a launch. Its errors reach whoever waits. It begins once the earlier
// jobs that conflict with it have ended, and runs beside the others. Two conflict if
// either writes what the other touches: the same bytes of managed memory, or the same
// buffer of ordinary memory.
func (c *Context) Submit(k *Kernel, r Range, args ...Arg) *Job {
	call, err := c.prepare(k, r, args)
	if err != nil {
		return failedJob(err)
	}
	if call.queued() {
		return call.submit()
	}
	job, jobs := call.newJob(), &call.engine.jobs
	gate := jobs.add(job)
	go func() {
		defer call.release()
		if gate != nil {
			job.err = call.blamed(gate())
		}
		if job.err == nil {
			job.err = call.carryOut()
		}
		jobs.remove(job, job.err)
	}()
	return job
}

// blamed names the call's kernel in an error that is not nil.
func (c *call) blamed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("kernel %s: %w", c.kernel.Name, err)
}

// newJob returns a job that touches the call's ordinary memory.
func (c *call) newJob() *Job {
	job := &Job{attended: c.salvage != nil}
	for b, view := range c.views {
		if view.Buffer == nil {
			job.touched = append(job.touched, touch{memory: view.Host, written: c.writes(b)})
		}
	}
	if c.kernel.KeepsState {
		job.state = c.kernel.program
	}
	return job
}

// writtenAdopted returns the arguments in adopted buffers that the call writes.
func (c *call) writtenAdopted() (all []graph.Use) {
	for b, view := range c.views {
		if view.Buffer.Home() >= 0 && c.writes(b) {
			all = append(all, wholeOf(view))
		}
	}
	return all
}

func wholeOf(v graph.View) graph.Use {
	return graph.Use{Buffer: v.Buffer, Set: region.Set{{Start: v.Offset, End: v.Offset + int64(len(v.Host))}}}
}

func (j *Job) conflicts(other touch) bool {
	for _, t := range j.touched {
		if overlap(t.memory, other.memory) && (t.written || other.written) {
			return true
		}
	}
	return false
}

// Wait blocks until the job has ended. Its ordinary buffers are then complete, and
// its managed ones wherever it left them. It may be called any number of times.
//
// Once it has returned a failure, the ordinary and adopted memory that the job should
// have written no longer counts as lost: mending it is the caller's business.
func (j *Job) Wait() error {
	err := j.wait()
	if err == nil {
		return nil
	}
	if j.list != nil {
		j.list.forgive(j)
	}
	if j.graph != nil {
		j.told.Do(func() { j.graph.Forgive(j.adopted) })
	}
	return err
}

func (j *Job) wait() error {
	if j.op != nil {
		return lostOnDevice(j.graph.Wait(j.op))
	}
	if j.done != nil {
		<-j.done
	}
	return j.err
}

// Err does not block. It returns what Wait would if the job is known to have ended, as
// one that was refused has, and otherwise nil.
func (j *Job) Err() error {
	if j.op != nil {
		return lostOnDevice(j.graph.Err(j.op))
	}
	if j.done != nil {
		select {
		case <-j.done:
		default:
			return nil
		}
	}
	return j.err
}
