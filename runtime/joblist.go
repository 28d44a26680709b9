package hpart

import (
	"cmp"
	"slices"
	"sync"

	"github.com/hpart/hpart/runtime/internal/graph"
)

// A jobList orders a context's jobs on ordinary memory.
type jobList struct {
	mu sync.Mutex
	// jobs has the unfinished ones, in order.
	jobs  []*Job
	added int64
	lost  losses
}

// await waits for the jobs that a call must follow. It fails if the call touches lost memory.
func (l *jobList) await(c *call) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.jobs)+len(l.lost) == 0 {
		return nil
	}
	own := c.newJob()
	own.number = l.added + 1
	earlier := l.conflicting(own)
	l.mu.Unlock()
	awaitJobs(earlier)
	l.mu.Lock()
	return l.inherited(own)
}

func (l *jobList) conflicting(own *Job) (earlier []*Job) {
	for _, job := range l.jobs {
		if own.state != nil && job.state == own.state || slices.ContainsFunc(own.touched, job.conflicts) {
			earlier = append(earlier, job)
		}
	}
	return earlier
}

func (l *jobList) inherited(job *Job) (err error) {
	for _, t := range job.touched {
		if !t.overwritten {
			err = cmp.Or(err, l.lost.in(t.memory, job.number))
		}
	}
	return err
}

// add lists a job. Unless it may begin at once, it returns a gate: a function that
// waits until it may, and fails if it touches lost memory.
func (l *jobList) add(own *Job) (gate func() error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	earlier := l.conflicting(own)
	l.added++
	own.list, own.number, own.done, l.jobs = l, l.added, make(chan struct{}), append(l.jobs, own)
	if len(earlier) == 0 && l.inherited(own) == nil {
		return nil
	}
	return func() error {
		awaitJobs(earlier)
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.inherited(own)
	}
}

// join lists a job of the graph if it has to be, and says so in its order.
func (l *jobList) join(job *Job, order *graph.Order) {
	if len(job.touched) == 0 && job.state == nil {
		return
	}
	for _, t := range job.touched {
		job.pinner.Pin(&t.memory[0])
	}
	order.Gate, order.Ended = l.add(job), func(err error) { l.remove(job, err) }
}

// remove ends a job.
func (l *jobList) remove(job *Job, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.jobs = slices.DeleteFunc(l.jobs, func(j *Job) bool { return j == job })
	l.record(job, err)
	job.pinner.Unpin()
	job.touched, job.state = nil, nil
	close(job.done)
}

func (l *jobList) all() []*Job {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.jobs)
}

func awaitJobs(jobs []*Job) {
	for _, job := range jobs {
		<-job.done
	}
}

// maxJobs bounds the list, each of whose jobs a new one is compared with.
const maxJobs = 1024

// throttle bounds how far the caller runs ahead of the devices.
func (e *engine) throttle() {
	e.managed.graph.Load().Throttle()
	var oldest []*Job
	if e.jobs.mu.Lock(); len(e.jobs.jobs) > maxJobs {
		oldest = []*Job{e.jobs.jobs[0]}
	}
	e.jobs.mu.Unlock()
	awaitJobs(oldest)
}
