package hpart

import (
	"slices"
	"sync"
)

// A Job is a launch that has been submitted.
type Job struct {
	done chan struct{}
	err  error
	// Until it is done:
	memory  [][]byte
	written []bool
	state   *loadedProgram // if it uses program-scope variables
}

// Submit starts a launch. Its errors reach whoever waits. It begins once the
// earlier jobs of the context that share a written buffer with it have ended,
// and runs beside the others.
func (c *Context) Submit(k *Kernel, r Range, args ...Arg) *Job {
	job := &Job{done: make(chan struct{})}
	call, err := c.prepare(k, r, args)
	if err != nil {
		job.err = err
		close(job.done)
		return job
	}
	for b, buffer := range call.launch.Buffers {
		job.memory, job.written = append(job.memory, buffer.Host), append(job.written, call.writes(b))
	}
	if call.kernel.KeepsState {
		job.state = call.kernel.program
	}
	jobs := &call.engine.jobs
	before := jobs.before(call, job)
	go func() {
		for _, earlier := range before {
			<-earlier.done
		}
		job.err = call.complete()
		jobs.remove(job)
		close(job.done)
	}()
	return job
}

// Wait blocks until the launch has ended and its buffers are complete. It may be
// called any number of times.
func (j *Job) Wait() error {
	<-j.done
	return j.err
}

// A jobList is a context's unfinished jobs.
type jobList struct {
	mu   sync.Mutex
	jobs []*Job
}

// before returns the jobs that a call must wait for, and then adds the call's
// own job, if it has one.
func (l *jobList) before(c *call, own *Job) (earlier []*Job) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, job := range l.jobs {
		if job.conflicts(c) {
			earlier = append(earlier, job)
		}
	}
	if own != nil {
		l.jobs = append(l.jobs, own)
	}
	return earlier
}

func (j *Job) conflicts(c *call) bool {
	for i, memory := range j.memory {
		for b, buffer := range c.launch.Buffers {
			if overlap(memory, buffer.Host) && (j.written[i] || c.writes(b)) {
				return true
			}
		}
	}
	return c.kernel.KeepsState && j.state == c.kernel.program
}

func (l *jobList) remove(job *Job) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.jobs = slices.DeleteFunc(l.jobs, func(j *Job) bool { return j == job })
	job.memory, job.written, job.state = nil, nil, nil
}
