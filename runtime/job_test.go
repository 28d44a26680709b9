package hpart

import (
	"errors"
	"runtime"
	"strings"
	"testing"
)

// submitBlend is blend, as a job.
func submitBlend(c *Context, in, out twin) *Job {
	for i := range out.want {
		out.want[i] = out.want[i]*3 + in.want[i] + 9
	}
	return c.Submit(steps().Kernel("blend"), line(len(out.real)), Value(uint32(9)), Buffer(in.real), Buffer(out.real))
}

func ordinaryTwin(n int) twin { return twin{make([]uint32, n), make([]uint32, n)} }

// eachKindOfJob calls test with each way to make a job that writes some memory.
func eachKindOfJob(t *testing.T, test func(t *testing.T, c *Context, x twin, submit func(view *Context) *Job)) {
	for name, opts := range map[string]Options{"in place": {}, "discrete": {Discrete: true}, "as a GPU": {Discrete: true}} {
		c := open(t, opts)
		if name == "as a GPU" {
			imitatedGPU(c)
			c.engine.Graph.Poison = false // so that a kernel is its launch's event
		}
		for memory, x := range map[string]func() twin{"managed": func() twin { return numbered(c, 64) }, "ordinary": func() twin { return ordinaryTwin(64) }} {
			for kind, submit := range map[string]func(*Context, twin) *Job{
				"whole": func(view *Context, x twin) *Job { return submitBlend(on(view, 0, 100), x, x) },
				"split": func(view *Context, x twin) *Job { return submitBlend(on(view, 50, 50), x, x) },
				"mixed": func(view *Context, x twin) *Job { return submitBlend(on(view, 0, 100), numbered(c, 64), x) },
				"copy": func(view *Context, x twin) *Job {
					from := numbered(c, 64)
					mustDo(blend(on(c, 0, 100), from, from))
					return copyTwin(view, x, from)
				},
				"write": func(view *Context, x twin) *Job { return copyTwin(view, x, numberedOrdinary(64)) },
				"fill":  func(view *Context, x twin) *Job { return fillTwin(view, x, 77) },
				"task": func(view *Context, x twin) *Job {
					x.want[0]++
					return view.Go(func() error { x.real[0]++; return nil }, Writes(x.real))
				},
			} {
				t.Run(name+"/"+memory+"/"+kind, func(t *testing.T) {
					x := x()
					test(t, c, x, func(view *Context) *Job { return submit(view, x) })
				})
			}
		}
	}
}

func TestAJobEndsThoughNobodyWaitsForIt(t *testing.T) {
	eachKindOfJob(t, func(t *testing.T, c *Context, x twin, submit func(*Context) *Job) {
		ended := make(chan error)
		job := submit(c)
		for range 2 { // the second time, it has ended
			job.Notify(func(err error) { ended <- errors.Join(err, c.Acquire(Reads(x.real))) })
			mustDo(<-ended)
		}
		for polled := submit(c); polled.Status() != Complete; {
			runtime.Gosched()
		}
		other := numbered(c, 64)
		stamped := make(chan struct{})
		c.After(submit(c)).Go(func() error { close(stamped); return nil }, Reads(other.real))
		<-stamped
		x.verify(t, c)
	})
}

func TestAJobWaitsForThoseThatItComesAfter(t *testing.T) {
	eachKindOfJob(t, func(t *testing.T, c *Context, x twin, submit func(*Context) *Job) {
		user, end := c.NewJob()
		job := submit(c.After(nil, user))
		marker := c.After(job).Marker()
		y := numbered(c, 64)
		mustDo(blend(c, y, y))
		if user.Status() != Running || job.Status() != Queued || marker.Status() != Queued {
			t.Errorf("the statuses are %v, %v and %v", user.Status(), job.Status(), marker.Status())
		}
		end(nil)
		end(errPlanted)
		mustDo(marker.Wait(), user.Wait())
		if job.Status() != Complete {
			t.Errorf("its status is %v after the marker's end", job.Status())
		}
		x.verify(t, c)

		user, end = c.NewJob()
		job = submit(c.After(user))
		end(errPlanted)
		if err := c.Acquire(Reads(x.real)); !errors.Is(err, errPlanted) || !errors.Is(err, ErrDataLost) {
			t.Errorf("its results give %v", err)
		}
		if err := job.Wait(); !errors.Is(err, errPlanted) || job.Status() != Failed {
			t.Errorf("it gives %v, with status %v", err, job.Status())
		}
		_ = c.Wait() // a task's failure is there too
	})
}

func TestAWaitingJobDoesNotHoldUpOtherReadersOfItsInput(t *testing.T) {
	c := on(open(t, Options{Discrete: true}), 0, 100)
	in, first, second := numbered(c, 64), ordinaryTwin(64), numbered(c, 64)
	user, end := c.NewJob()
	job := submitBlend(c.After(user), in, first)
	mustDo(blend(c, in, second))
	end(nil)
	mustDo(job.Wait())
	first.verify(t, c)
	second.verify(t, c)
}

func TestTimedJobsHaveTimesInTheirOrder(t *testing.T) {
	eachKindOfJob(t, func(t *testing.T, c *Context, x twin, submit func(*Context) *Job) {
		user, end := c.NewJob()
		first := submit(c.Timed().After(user))
		second := submit(c.After(first).Timed())
		marker := c.Timed().After(second).Marker()
		untimed := submit(c)
		if first.Times() != (Times{}) {
			t.Errorf("a job that has not begun has %v", first.Times())
		}
		end(nil)
		mustDo(marker.Wait(), untimed.Wait())
		a, b, m := first.Times(), second.Times(), marker.Times()
		if a.Queued.IsZero() || a.Start.Before(m.Queued) || a.End.Before(a.Start) || a.End.Equal(a.Start) && !strings.HasSuffix(t.Name(), "managed/fill") || b.Start.Before(a.End) || m.End.Before(b.End) || untimed.Times() != (Times{}) {
			t.Errorf("the times are %v, %v and %v, and untimed %v", a, b, m, untimed.Times())
		}
		x.verify(t, c)
	})
}

func TestABlockingLaunchComesAfterJobsOfAnyContext(t *testing.T) {
	c, other := open(t, Options{}), open(t, Options{})
	x, proceed := ordinaryTwin(64), make(chan error)
	task := other.Go(func() error { x.real[0] = 5; return <-proceed })
	x.want[0] = 5
	go close(proceed)
	mustDo(blend(c.After(task), x, x))
	same(t, x.real, x.want)
	wantError(t, blend(c.After(other.Go(nil)), x, x), "nil")
	wantError(t, other.Wait(), "nil")
}

func TestCloseFailsTheJobsThatTheUserLeftOpen(t *testing.T) {
	c := open(t, Options{})
	user, end := c.NewJob()
	x := ordinaryTwin(64)
	job := submitBlend(c.After(user), x, x)
	mustDo(c.Close())
	end(nil)
	wantError(t, job.Wait(), "closed")
	late, end := c.NewJob()
	end(nil)
	wantError(t, late.Wait(), "closed")
}

// If queueing waited for the user's job, this test would not end.
func TestMuchCanBeQueuedBehindAUserJob(t *testing.T) {
	c := on(open(t, Options{Discrete: true}), 0, 100).Async()
	x, host, images := numbered(c, 1100), numberedOrdinary(1100), numbered(c, 32*12)
	first, second := images.part(0, 32), images.part(32, 64)
	smearTwin(c, 4, second, first)
	user, end := c.NewJob()
	user.Notify(nil)
	for i := range x.real {
		copyTwin(c.After(user), x.part(i, i+1), host.part(i, i+1))
	}
	for i := range 11 {
		smearTwin(c.After(user), 4, images.part(32*i, 32*i+32), images.part(32*i+32, 32*i+64))
	}
	first.verify(t, c) // a held launch only reads it
	end(nil)
	x.verify(t, c)
	images.verify(t, c)
}

func TestAViewForgetsTheJobsThatHaveSucceeded(t *testing.T) {
	view := open(t, Options{})
	for range 10 {
		view = view.After(view.Marker())
	}
	if len(view.order.Jobs) > 1 {
		t.Errorf("it keeps %d jobs", len(view.order.Jobs))
	}
}
