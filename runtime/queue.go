package hpart

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/hpart/hpart/runtime/internal/graph"
	"github.com/hpart/hpart/runtime/internal/pipeline"
)

// managedMemory is what placing launches on managed memory keeps. The graph's lock guards it.
type managedMemory struct {
	placing       placing
	samples       []graph.Sample
	before, after []graph.Traffic
}

// queued reports whether the call goes through the graph.
func (c *call) queued() bool {
	return c.order.Unheld || c.order.Done != nil || len(c.order.After) > 0 ||
		slices.ContainsFunc(c.views, func(v graph.View) bool { return v.Buffer != nil })
}

// submit queues the call, and releases it.
func (c *call) submit() *graph.Op {
	g := c.engine.graph
	op, _, err := c.enqueue(nil)
	c.release()
	if err != nil {
		return graph.Refused(err)
	}
	g.Throttle()
	return op
}

// runQueued is Run for a call that goes through the graph.
func (c *call) runQueued() error {
	e := c.engine
	if c.order.Unheld {
		_, _, err := c.enqueue(nil)
		c.release()
		e.graph.Throttle()
		return err
	}
	defer c.release()
	if c.report == nil && e.log != nil {
		c.report = new(Report)
	}
	err := c.runUntilDone()
	if err != nil {
		e.graph.Forgive(c.views)
	} else if c.told {
		if warning := c.salvage.Warning(); warning != "" {
			c.report.Warnings = append(c.report.Warnings, warning)
		}
		c.report.Time = time.Since(c.launch.Start)
		e.logf("%v", c.report)
	}
	return err
}

// runUntilDone waits for a launch. What a device fails runs again on the others, if
// its inputs are intact.
func (c *call) runUntilDone() error {
	e := c.engine
	c.salvage = new(graph.Attempt)
	c.order.Attended = true
	var banned []string
	for failure := error(nil); ; {
		op, l, err := c.enqueue(banned)
		if err != nil {
			return cmp.Or(failure, err)
		}
		g := e.graph
		if err = g.Wait(op); err == nil {
			return nil
		}
		failure = c.blamed(graph.Lost(err))
		d := graph.FailedDevice(err)
		if d < 0 || l == nil || e.options.Reproducible || c.order.Done != nil || banned != nil && banned[d] != "" {
			return failure
		}
		g.Lock()
		pieces := g.Salvage(c.salvage)
		g.Unlock()
		if len(pieces) == 0 {
			return failure
		}
		if banned = c.ban(banned, d, err); len(pieces) < len(l.parts) {
			if c.runRest(l, pieces) != nil {
				return failure
			}
			return nil
		}
	}
}

// runRest runs the pieces that failed on a device that finished its own.
func (c *call) runRest(l *layout, pieces []int) error {
	g := c.engine.graph
	g.Lock()
	c.tag = nil
	op, err := c.enqueueLayout(g, l.shape, l.rest(pieces))
	g.Unlock()
	if err != nil {
		return err
	}
	return g.Wait(op)
}

func (c *call) ban(banned []string, d int, err error) []string {
	if banned == nil {
		banned = make([]string, len(c.engine.devices))
	}
	banned[d], c.warnings = "it failed: "+err.Error(), append(c.warnings, err.Error())
	c.engine.logf("warning: %s: %v", c.kernel.Name, err)
	return banned
}

// enqueue submits the call to devices that have no reason in banned. The layout is nil
// if it was left to the host.
func (c *call) enqueue(banned []string) (op *graph.Op, l *layout, err error) {
	e := c.engine
	g := e.graph
	g.Lock()
	defer g.Unlock()
	if c.shape.Dims == 0 {
		c.tell(nil, nil)
		return g.OnHost(nil, nil, &c.order), nil, nil
	}
	e.collectSamples()
	c.banned = banned
	for urgent := false; op == nil; {
		var s *shape
		if s, err = c.findShape(urgent); err == nil && !s.onHost {
			l, err = c.place(s)
		}
		if !urgent && c.backends.mayRescue(err) {
			urgent = true
			continue
		}
		if err == nil && l == nil {
			return c.enqueueOnHost(g), nil, nil
		} else if err != nil {
			return nil, nil, c.blamed(err)
		}
		if !c.build(s, l) {
			continue
		}
		op, err = c.enqueueLayout(g, s, l)
		switch d := graph.FailedDevice(err); {
		case errors.Is(err, graph.ErrNoRoom):
			// A tuner would plan the same layout anew, and ask for it for ever.
			l.tooLarge, s.placement.untunable = true, true
		case d >= 0 && !e.options.Reproducible:
			c.banned = c.ban(c.banned, d, err)
		case err != nil:
			return nil, nil, c.blamed(err)
		}
	}
	if c.order.Done != nil && *c.order.Done == 0 { // there is no event to carry the failure
		return nil, nil, c.blamed(graph.Lost(g.Wait(op)))
	}
	return op, l, nil
}

func (c *call) enqueueLayout(g *graph.Graph, s *shape, l *layout) (*graph.Op, error) {
	e, q := c.engine, c.describeLaunch(l)
	given := c.shape.Local
	defer func() { c.shape.Local = given }()
	c.shape.Local = s.local
	q.Order, q.Kernel, q.Range, q.Local, q.Args = c.order, c.kernel.Kernel, &c.shape, s.localChoice, c.launch.Args
	q.Attempt, q.Timed = c.salvage, c.tag
	telling := c.report != nil || e.log != nil
	if telling {
		e.managed.before = g.Traffic(e.managed.before[:0])
	}
	op, err := g.Launch(q)
	if err == nil && telling {
		c.tell(s, l)
	}
	return op, err
}

// describeLaunch returns what the graph needs to forecast a layout.
func (c *call) describeLaunch(l *layout) *graph.Launch {
	c.queuedLaunch = graph.Launch{Plan: l.plan, Parts: l.placed, Views: c.views}
	return &c.queuedLaunch
}

// tell reports a launch that has been queued.
func (c *call) tell(s *shape, l *layout) {
	e, m, report := c.engine, &c.engine.managed, c.report
	if report == nil {
		report = new(Report)
	}
	c.launch.Targets = append(c.launch.Targets[:0], make([]pipeline.Target, len(e.devices))...)
	if l == nil {
		c.describe(report, nil)
		return
	}
	m.after = e.graph.Traffic(m.after[:0])
	for d := range c.launch.Targets {
		t := &c.launch.Targets[d]
		t.BytesIn, t.BytesOut = m.after[d].BytesIn-m.before[d].BytesIn, m.after[d].BytesOut-m.before[d].BytesOut
	}
	for _, p := range l.parts {
		t := &c.launch.Targets[p.device]
		t.Items, t.Pieces = t.Items+p.slice.Items(), t.Pieces+1
	}
	leftOut := make([]string, len(e.devices))
	for d := range leftOut {
		leftOut[d] = c.excluded(s, d)
	}
	c.describe(report, &choice{plan: l.plan, local: l.local(), reason: l.reason, leftOut: leftOut, trial: c.trial})
	for _, p := range l.parts {
		report.Devices[p.device].Cores = p.cores
	}
	if c.told = true; c.salvage == nil { // else it is logged when it has ended
		e.logf("%v", report)
	}
}

// enqueueOnHost makes the call a task that brings its buffers home and then runs as a
// launch on ordinary memory does. That serves any kernel, and streams data through
// devices that cannot hold it.
func (c *call) enqueueOnHost(g *graph.Graph) *graph.Op {
	order := c.order
	if order.Unheld {
		c.report = nil // its owner is not waiting for it
	}
	c.told = false // it reports for itself
	c.holders.Add(1)
	order.Ended = func(error) { c.release() }
	return g.OnHost(c.carryOut, c.views, &order)
}
