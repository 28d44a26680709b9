package main

// #include "bridge.h"
import "C"

import (
	"errors"
	"fmt"
	"runtime/cgo"
	"time"
	"unsafe"

	hpart "github.com/hpart/hpart/runtime"
)

// A jobRequest is what hpart_set_jobs has said of the next thing that a thread queues.
type jobRequest struct {
	after []*hpart.Job
	out   **C.hpart_job
	timed bool
}

//export hpartSetJobs
func hpartSetJobs(thread *C.thread_state, count C.size_t, after, out **C.hpart_job, flags C.uint32_t) C.hpart_status {
	takeRequest(thread)
	return serve(thread, func() error {
		_, err := product(count, C.sizeof_uintptr_t)
		switch {
		case err != nil:
			return err
		case flags&^C.HPART_TIMED != 0:
			return fmt.Errorf("the flags %#x need a newer libhpart", flags&^C.HPART_TIMED)
		case count > 0 && after == nil:
			return errors.New("the list of jobs is NULL")
		}
		var jobs []*hpart.Job
		for _, c := range unsafe.Slice(after, count) {
			if c == nil {
				return errors.New("a job in the list is NULL")
			}
			jobs = append(jobs, jobOf(c))
		}
		if len(jobs) > 0 {
			thread.jobs_after = C.uintptr_t(cgo.NewHandle(jobs))
		}
		thread.job, thread.job_flags = out, flags
		return nil
	})
}

// takeRequest returns the thread's request, and clears it.
func takeRequest(thread *C.thread_state) jobRequest {
	r := jobRequest{out: thread.job, timed: thread.job_flags&C.HPART_TIMED != 0}
	if thread.jobs_after != 0 {
		list := cgo.Handle(thread.jobs_after)
		r.after = list.Value().([]*hpart.Job)
		list.Delete()
	}
	thread.jobs_after, thread.job, thread.job_flags = 0, nil, 0
	return r
}

// view returns the view of c on which to queue.
func (r *jobRequest) view(c *hpart.Context) *hpart.Context {
	if r.after != nil {
		c = c.After(r.after...)
	}
	if r.timed {
		c = c.Timed()
	}
	return c
}

// conclude gives the caller a job, if it has asked for it; and if not waits for it, unless it is async.
func (r *jobRequest) conclude(job *hpart.Job, async bool) error {
	err := job.Refusal()
	switch {
	case err != nil:
		return err
	case r.out != nil:
		r.publish(job)
	case !async:
		return job.Wait()
	}
	return nil
}

func (r *jobRequest) publish(job *hpart.Job) {
	c := build(func(b *block) *C.hpart_job { return &place[C.hpart_job](b, 1)[0] })
	c.handle = C.uintptr_t(cgo.NewHandle(job))
	*r.out = c
}

func jobOf(c *C.hpart_job) *hpart.Job { return cgo.Handle(c.handle).Value().(*hpart.Job) }

func serveJob(thread *C.thread_state, c *C.hpart_job, body func(*hpart.Job) error) C.hpart_status {
	return serve(thread, func() error {
		if c == nil {
			return errors.New("the job is NULL")
		}
		return body(jobOf(c))
	})
}

//export hpartJobWait
func hpartJobWait(thread *C.thread_state, c *C.hpart_job) C.hpart_status {
	return serveJob(thread, c, (*hpart.Job).Wait)
}

var jobStates = map[hpart.Status]C.hpart_job_state{
	hpart.Queued: C.HPART_JOB_QUEUED, hpart.Running: C.HPART_JOB_RUNNING, hpart.Complete: C.HPART_JOB_COMPLETE, hpart.Failed: C.HPART_JOB_FAILED,
}

//export hpartJobState
func hpartJobState(thread *C.thread_state, c *C.hpart_job, out *C.hpart_job_state) C.hpart_status {
	return serveJob(thread, c, func(job *hpart.Job) error {
		if out == nil {
			return errors.New("the place for the state is NULL")
		}
		*out = jobStates[job.Status()]
		return nil
	})
}

//export hpartJobNotify
func hpartJobNotify(thread *C.thread_state, c *C.hpart_job, callback C.hpart_callback, argument C.uintptr_t) C.hpart_status {
	return serveJob(thread, c, func(job *hpart.Job) error {
		if callback == nil {
			return errors.New("the callback is NULL")
		}
		job.Notify(func(err error) { C.run_callback(callback, argument, statusOf(err)) })
		return nil
	})
}

var loaded = time.Now()

//export hpartJobTimes
func hpartJobTimes(thread *C.thread_state, c *C.hpart_job, out *C.hpart_times) C.hpart_status {
	return serveJob(thread, c, func(job *hpart.Job) error {
		err := checkRoom("hpart_times", out)
		if err != nil {
			return err
		}
		times := job.Times()
		if times.End.IsZero() {
			return errors.New("the job has no times: it was not timed, or has not ended")
		}
		seconds := func(t time.Time) C.double { return C.double(t.Sub(loaded).Seconds()) }
		*out = C.hpart_times{size: out.size, queued: seconds(times.Queued), start: seconds(times.Start), end: seconds(times.End)}
		return nil
	})
}

//export hpartJobFree
func hpartJobFree(thread *C.thread_state, c *C.hpart_job) C.hpart_status {
	return serveJob(thread, c, func(*hpart.Job) error {
		cgo.Handle(c.handle).Delete()
		C.free(unsafe.Pointer(c))
		return nil
	})
}
