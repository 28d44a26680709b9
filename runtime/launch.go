package hpart

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/hpart/hpart/runtime/internal/dispatch"
	"github.com/hpart/hpart/runtime/internal/graph"
	"github.com/hpart/hpart/runtime/internal/launch"
)

// ErrDataLost is wrapped by the error of a launch that failed after it had begun
// to change the caller's buffers. Any other error leaves them as they were.
var ErrDataLost = graph.ErrDataLost

// Run launches a kernel and waits for it. It is Submit and Wait, without their
// goroutine: a small launch of a shape seen before allocates nothing. Managed
// buffers stay on the devices. On a view from [Context.Async], it does not wait.
func (c *Context) Run(k *Kernel, r Range, args ...Arg) error {
	call, err := c.bind(k, r, args)
	if err != nil {
		return err
	}
	return call.Run()
}

// Submit starts a launch. Its errors reach whoever waits. It begins once the earlier
// jobs that conflict with it have ended, and runs beside the others. Two conflict if
// either writes what the other touches: the same bytes of managed memory, or the same
// buffer of ordinary memory.
func (c *Context) Submit(k *Kernel, r Range, args ...Arg) *Job {
	call, err := c.bind(k, r, args)
	if err != nil {
		return &Job{graph.Refused(err)}
	}
	return &Job{call.Submit()}
}

// bind checks a launch. Unless it fails, the call's Run or Submit must follow.
func (c *Context) bind(k *Kernel, r Range, args []Arg) (*dispatch.Call, error) {
	e, err := c.enter()
	if err != nil {
		return nil, err
	}
	split, scheduler, err := c.sharing(k)
	if err != nil {
		e.Leave()
		return nil, err
	}
	o := &c.overrides
	call := e.NewCall()
	call.Request.Split = split
	call.Request.Schedule = scheduler.policy()
	call.Request.Cores = o.Cores
	call.Request.Tactic = o.Tactic
	call.Order = c.order
	call.Order.Unheld = o.Async
	call.Order.After = o.After
	call.Order.Done = o.Done
	if o.Report != nil {
		call.Reporter = (*reporter)(o.Report)
	}
	for i := range args {
		call.Args = append(call.Args, args[i].arg)
	}
	return call, call.Bind(&k.name, (*launch.Range)(&r))
}

// sharing returns the split, which may be empty, and the scheduler for the view's launches of k.
func (c *Context) sharing(k *Kernel) ([]float64, Scheduler, error) {
	if k == nil {
		return nil, "", errors.New("the kernel is nil")
	}
	split, scheduler := c.options.Split, c.options.Scheduler
	if o := &c.overrides; len(o.Split) > 0 || o.Scheduler != "" {
		split, scheduler = o.Split, o.Scheduler
		if err := cmp.Or(c.options.checkScheduler(scheduler), checkSplit(split, len(c.engine.Devices))); err != nil {
			return nil, "", fmt.Errorf("kernel %s: %w", k.name.Kernel, err)
		}
	}
	if scheduler == "" && (len(split) > 0 || c.options.Reproducible) {
		scheduler = Static
	}
	return split, cmp.Or(scheduler, Auto), nil
}
