package hpart

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/graph"
	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/pipeline"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// ErrDataLost is wrapped by the error of a launch that failed after it had begun
// to change the caller's buffers. Any other error leaves them as they were.
var ErrDataLost = graph.ErrDataLost

// Run launches a kernel and waits for it. It is Submit and Wait, without their
// goroutine: a small launch of a shape seen before allocates nothing. Managed
// buffers stay on the devices. On a view from [Context.Async], it does not wait.
func (c *Context) Run(k *Kernel, r Range, args ...Arg) error {
	call, err := c.prepare(k, r, args)
	if err != nil {
		return err
	}
	if call.queued() {
		return call.runQueued()
	}
	defer call.release()
	if err := call.engine.graph.Await(call.views, &call.order); err != nil {
		return call.blamed(err)
	}
	return call.carryOut()
}

// Submit starts a launch. Its errors reach whoever waits. It begins once the earlier
// jobs that conflict with it have ended, and runs beside the others. Two conflict if
// either writes what the other touches: the same bytes of managed memory, or the same
// buffer of ordinary memory.
func (c *Context) Submit(k *Kernel, r Range, args ...Arg) *Job {
	call, err := c.prepare(k, r, args)
	if err != nil {
		return &Job{graph.Refused(err)}
	}
	if call.queued() {
		return &Job{call.submit()}
	}
	g := call.engine.graph
	defer call.release()
	g.Lock()
	defer g.Unlock()
	return &Job{call.enqueueOnHost(g)}
}

// blamed names the call's kernel in an error that is not nil.
func (c *call) blamed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("kernel %s: %w", c.kernel.Name, err)
}

// bindOrder takes from the overrides how the call is tied to others.
func (c *call) bindOrder(o *Overrides) error {
	c.order.Unheld, c.order.After, c.order.Done = o.Async, o.After, o.Done
	if c.kernel.KeepsState {
		c.order.State = c.kernel.program
	}
	return c.engine.graph.CheckEvents(&c.order)
}

// A call is one launch on its way. Calls are reused, with their slices.
type call struct {
	engine           *engine
	kernel           *loadedKernel
	split, splitRoom []float64
	scheduler        Scheduler
	cores            int
	report           *Report

	args        []Arg
	shape       region.Launch
	localChoice launch.LocalChoice
	ragged      bool // the local size does not divide the global size
	members     []plan.Member
	buffers     []plan.Buffer
	imageAlias  bool // an image overlaps another argument, and one is written
	key         []byte
	pinner      runtime.Pinner

	backends *backends
	launch   pipeline.Launch
	warnings []string
	// holders counts those who will release the call.
	holders atomic.Int32

	// For a call that goes through the graph:
	views        []graph.View // for each buffer
	order        graph.Order
	queuedLaunch graph.Launch
	salvage      *graph.Attempt // if it may be run again
	banned       []string
	tag          any // of its samples, if it is timed
	trial        bool
	told         bool // its report has been filled in
}

// prepare checks and binds a launch. Unless it fails, release must follow.
func (c *Context) prepare(k *Kernel, r Range, args []Arg) (*call, error) {
	e, err := c.enter()
	if err != nil {
		return nil, err
	}
	next, _ := e.calls.Get().(*call)
	if next == nil {
		next = &call{engine: e}
	}
	next.holders.Store(1)
	next.order = c.order
	next.launch.Start = time.Now()
	if next.kernel, err = e.kernel(k); err == nil {
		if err = next.bind(&c.overrides, r, args); err != nil {
			err = fmt.Errorf("kernel %s: %w", k.name, err)
		}
	}
	if err != nil {
		next.release()
		return nil, err
	}
	return next, nil
}

func (c *call) bind(o *Overrides, r Range, args []Arg) error {
	c.split, c.scheduler, c.report = c.engine.options.Split, c.engine.options.Scheduler, o.Report
	c.cores = o.Cores
	if len(o.Split) > 0 || o.Scheduler != "" {
		if c.splitRoom == nil {
			c.splitRoom = make([]float64, len(c.engine.devices))
		}
		split, err := c.engine.fullSplit(o.Split, c.splitRoom)
		if err := cmp.Or(c.engine.options.checkScheduler(o.Scheduler), err); err != nil {
			return err
		}
		c.split, c.scheduler = split, o.Scheduler
	}
	if c.scheduler == "" {
		if c.scheduler = Auto; len(c.split) > 0 || c.engine.options.Reproducible {
			c.scheduler = Static
		}
	}
	if err := c.bindOrder(o); err != nil {
		return err
	}
	if err := c.bindRange(r); err != nil {
		return err
	}
	if err := c.bindArgs(args); err != nil {
		return err
	}
	return c.bindBuffers()
}

// release drops every reference to the caller's memory.
func (c *call) release() {
	if c.holders.Add(-1) > 0 {
		return
	}
	c.pinner.Unpin()
	clear(c.views)
	c.order, c.queuedLaunch = graph.Order{}, graph.Launch{}
	c.salvage, c.banned, c.tag, c.trial, c.told = nil, nil, nil, false, false
	clear(c.args)
	clear(c.shape.Args)
	clear(c.launch.Buffers)
	c.kernel, c.report, c.warnings, c.launch.Plan = nil, nil, nil, nil
	c.backends = nil
	e := c.engine
	e.calls.Put(c)
	e.leave()
}

// carryOut runs the call on memory that is up to date on the host, and leaves it so.
func (c *call) carryOut() error {
	l := &c.launch
	l.Targets = slices.Grow(l.Targets[:0], len(c.engine.devices))[:len(c.engine.devices)]
	l.Tracing, l.Spans = c.engine.trace != nil, l.Spans[:0]
	ch, err := c.execute()
	if l.Tracing {
		c.writeTrace()
	}
	for _, warning := range c.warnings {
		c.engine.logf("warning: %s: %s", c.kernel.Name, warning)
	}
	if err != nil {
		return fmt.Errorf("kernel %s: %w", c.kernel.Name, err)
	}
	if c.report == nil && c.engine.log != nil {
		c.report = new(Report)
	}
	if c.report != nil {
		c.describe(c.report, ch)
	}
	if c.engine.log != nil {
		c.engine.logf("%v", c.report)
	}
	return nil
}
