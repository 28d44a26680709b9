package hpart

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/execute"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// ErrDataLost is wrapped by the error of a launch that failed after it had begun
// to change the caller's buffers. Any other error leaves them as they were.
var ErrDataLost = errors.New("the buffers that the kernel writes are left incomplete")

// Run launches a kernel and waits for it. It is Submit and Wait, without their
// goroutine: a small launch of a shape seen before allocates nothing.
func (c *Context) Run(k *Kernel, r Range, args ...Arg) error {
	call, err := c.prepare(k, r, args)
	if err != nil {
		return err
	}
	for _, earlier := range call.engine.jobs.before(call, nil) {
		<-earlier.done
	}
	return call.complete()
}

// A call is one launch on its way. Calls are reused, with their slices.
type call struct {
	engine    *engine
	kernel    *loadedKernel
	split     []float64
	scheduler Scheduler
	report    *Report

	args        []Arg
	shape       region.Launch
	localChoice execute.LocalChoice
	ragged      bool // the local size does not divide the global size
	members     []plan.Member
	buffers     []plan.Buffer
	imageAlias  bool // an image overlaps another argument, and one is written
	key         []byte
	pinner      runtime.Pinner

	launch   execute.Launch
	warnings []string
}

// prepare checks and binds a launch. Unless it fails, complete must follow.
func (c *Context) prepare(k *Kernel, r Range, args []Arg) (*call, error) {
	e, err := c.enter()
	if err != nil {
		return nil, err
	}
	next, _ := e.calls.Get().(*call)
	if next == nil {
		next = &call{engine: e}
	}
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
	if len(o.Split) > 0 || o.Scheduler != "" {
		c.split, c.scheduler = o.Split, o.Scheduler
		if err := cmp.Or(c.engine.options.checkScheduler(c.scheduler), checkSplit(c.split, len(c.engine.devices))); err != nil {
			return err
		}
	}
	if c.scheduler == "" {
		if c.scheduler = Auto; len(c.split) > 0 || c.engine.options.Reproducible {
			c.scheduler = Static
		}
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
	c.pinner.Unpin()
	clear(c.args)
	clear(c.shape.Args)
	clear(c.launch.Buffers)
	c.kernel, c.report, c.warnings, c.launch.Plan = nil, nil, nil, nil
	e := c.engine
	e.calls.Put(c)
	e.leave()
}

// complete carries the call out, and releases it.
func (c *call) complete() error {
	defer c.release()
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

// giveUpAfter is how many launches in a row must see a device fail before their
// shape stops being offered to it.
const giveUpAfter = 3

// execute returns the choice that ran, or nil for an empty range.
func (c *call) execute() (ch *choice, err error) {
	if c.shape.Dims == 0 {
		return nil, nil
	}
	c.makeKey()
	if ch = c.cached(); ch == nil {
		if ch, err = c.choose(nil); err != nil {
			return nil, err
		}
		c.remember(ch)
		c.warnings = slices.Clip(ch.buildFailures)
	}
	banned, err := c.attempt(ch)
	if banned == nil {
		ch.failures.Store(0)
		return ch, err
	}
	// Nothing has changed yet, so the others can have a plan that suits them.
	persistent := ch.failures.Add(1) >= giveUpAfter
	for banned != nil {
		if ch, err = c.choose(banned); err != nil {
			return nil, err
		}
		banned, err = c.attempt(ch)
	}
	if persistent && err == nil {
		c.remember(ch)
	}
	return ch, err
}

// attempt runs a choice. If a device fails before the caller's memory has changed,
// it returns each device's reason to be left out of the next attempt.
func (c *call) attempt(ch *choice) (banned []string, err error) {
	e, l := c.engine, &c.launch
	if len(ch.plan.Pieces) > len(e.devices) {
		e.pipelines <- struct{}{}
		defer func() { <-e.pipelines }()
	}
	given := c.shape.Local
	defer func() { c.shape.Local = given }()
	c.shape.Local = ch.local
	l.Plan, l.Kernel, l.Range, l.Local, l.Blocks, l.Tuning = ch.plan, c.kernel.Kernel, &c.shape, ch.localChoice, e.blocks, &e.tuning
	for d := range l.Targets {
		t := &l.Targets[d]
		t.Device, t.Kernel, t.Outcome = e.devices[d], ch.kernels[d], execute.Outcome{}
	}
	defer l.Release()
	l.Run()
	if !l.Complete() && l.Changed() && !e.options.Reproducible {
		c.resume(ch)
	}

	var failures []error
	for d := range l.Targets {
		if err := l.Targets[d].Err; err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", e.described[d].Name, err))
			c.warnings = append(c.warnings, fmt.Sprintf("%s failed: %v", e.described[d].Name, err))
		}
	}
	switch {
	case l.Complete():
		l.Merge()
		return nil, nil
	case l.Changed() || len(failures) == 0:
		return nil, fmt.Errorf("%w: %w", ErrDataLost, errors.Join(failures...))
	case e.options.Reproducible:
		return nil, errors.Join(failures...)
	}
	banned = slices.Clone(ch.leftOut)
	for d := range l.Targets {
		if err := l.Targets[d].Err; err != nil {
			banned[d] = "it failed: " + err.Error()
		}
	}
	return banned, nil
}

// resume offers the unfinished pieces to each sound device in turn: those that
// have done most of this launch first.
func (c *call) resume(ch *choice) {
	if c.kernel.KeepsState || c.imageAlias {
		return // its inputs are on the failed device, or have been overwritten
	}
	l := &c.launch
	var order []int
	for d := range l.Targets {
		if ch.leftOut[d] == "" {
			order = append(order, d)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(l.Targets[b].Items, l.Targets[a].Items) })
	for _, d := range order {
		if t := &l.Targets[d]; t.Err == nil && !l.Lost() && !l.Complete() {
			if t.Kernel, t.Err = c.kernel.on(d); t.Err == nil {
				l.Resume(d)
			}
		}
	}
}

// describe fills in a report, reusing its slices.
func (c *call) describe(r *Report, ch *choice) {
	*r = Report{
		Kernel: c.kernel.Name, Reason: "the range is empty", Scheduler: c.scheduler, Warnings: c.warnings,
		Devices: r.Devices[:0], Buffers: r.Buffers[:0], Time: time.Since(c.launch.Start),
	}
	for d := range c.engine.described {
		part := DeviceReport{Name: c.engine.described[d].Name}
		if t := &c.launch.Targets[d]; ch != nil {
			group := ch.local[0] * ch.local[1] * ch.local[2]
			if part.WorkGroups = t.Items / group; c.ragged && t.Items > 0 {
				part.WorkGroups = 1
				for dim, size := range ch.local {
					part.WorkGroups *= (c.shape.Global[dim] + size - 1) / size
				}
			}
			part.Share = 100 * float64(t.Items) / float64(c.shape.Whole().Items())
			part.Pieces, part.BytesIn, part.BytesOut, part.Time, part.LeftOut = t.Pieces, t.BytesIn, t.BytesOut, t.Time, ch.leftOut[d]
		}
		r.Devices = append(r.Devices, part)
	}
	if ch == nil {
		return
	}
	r.Reason = ch.reason
	for i := range c.args {
		if kind := c.args[i].kind; kind == bufferArg || kind == imageArg {
			strategy := plan.Unused
			if b := c.launch.Args[i].Buffer; b >= 0 {
				strategy = ch.plan.Buffers[b].Strategy
			}
			r.Buffers = append(r.Buffers, BufferReport{Name: c.kernel.Params[i].Name, Strategy: strategy.String()})
		}
	}
}
