package dispatch

import (
	"errors"
	"math"
	"slices"

	"github.com/hpart/hpart/runtime/internal/graph"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/policy"
)

// A residentCall is what a call keeps for the graph.
type residentCall struct {
	call   *Call
	launch graph.Launch
	parts  []graph.Part
	// op ends with the launch. cameHome says that it is a task, which runs the pipeline and reports.
	op       *graph.Op
	cameHome bool
	// attempt is nil unless the caller waits, so that pieces which fail can be run again.
	attempt *graph.Attempt

	forecast graph.Forecast
	outlook  policy.Outlook
}

func (r *residentCall) release() {
	r.launch = graph.Launch{}
	r.op = nil
	r.cameHome = false
	r.attempt = nil
}

// queueState is what an engine keeps for launches in the graph, whose lock guards it.
type queueState struct {
	samples       []graph.Sample
	before, after []graph.Traffic
	idle          []*timing
}

// submitQueued queues the call, and releases it.
func (c *Call) submitQueued() (*graph.Op, error) {
	g := c.Engine.Graph
	err := c.retry((*Call).enqueue)
	c.finishQueued(err)
	op := c.resident.op
	c.release()
	g.Throttle()
	return op, err
}

// runQueued queues the call and waits for it.
func (c *Call) runQueued() error {
	r := &c.resident
	r.attempt = new(graph.Attempt)
	c.Order.Attended = true
	err := c.retry((*Call).attemptQueued)
	if err != nil {
		c.Engine.Graph.Forgive(c.views)
	} else if !r.cameHome {
		c.warn(r.attempt.Warning())
	}
	c.finishQueued(err)
	return err
}

func (c *Call) finishQueued(err error) {
	if c.resident.cameHome {
		return
	}
	c.logWarnings()
	if err == nil {
		c.report()
	}
}

// attemptQueued is enqueue, and then waits. What a device fails runs again on the others, if its
// inputs are intact.
func (c *Call) attemptQueued() error {
	if err := c.enqueue(); err != nil {
		return err
	}
	g, r := c.Engine.Graph, &c.resident
	err := g.Wait(r.op)
	if r.cameHome || c.Decision.Plan == nil {
		return graph.Lost(err)
	}
	if err == nil {
		c.Decision.Succeed()
		return nil
	}
	c.failure = graph.Lost(err)
	d := graph.FailedDevice(err)
	if d < 0 || c.Engine.Options.Reproducible || c.Order.Done != nil || c.Request.Failed != nil && c.Request.Failed[d] != "" {
		return c.failure
	}
	g.Lock()
	pieces := g.Salvage(r.attempt)
	g.Unlock()
	if len(pieces) == 0 {
		return c.failure
	}
	c.fail(d, err, err.Error())
	if len(pieces) == len(c.Decision.Targets) {
		return errRetry
	}
	if c.runRest(pieces) != nil {
		return c.failure
	}
	return nil
}

// runRest runs the pieces that failed on a device that finished its own.
func (c *Call) runRest(pieces []int) error {
	g, d := c.Engine.Graph, &c.Decision
	heir := 0
	for slices.Contains(pieces, heir) {
		heir++
	}
	rest := &plan.Plan{Buffers: d.Plan.Buffers}
	targets := slices.Clone(d.Targets)
	var parts []graph.Part
	for _, i := range pieces {
		rest.Pieces = append(rest.Pieces, d.Plan.Pieces[i])
		parts = append(parts, c.resident.parts[heir])
		targets[i] = targets[heir]
	}
	d.Targets = targets
	g.Lock()
	err := c.launchInGraph(rest, parts, nil)
	g.Unlock()
	if err != nil {
		return err
	}
	return g.Wait(c.resident.op)
}

// enqueue decides, and submits the launch to the graph.
func (c *Call) enqueue() error {
	e, d := c.Engine, &c.Decision
	g, r := e.Graph, &c.resident
	g.Lock()
	defer g.Unlock()
	clear(c.Outcomes)
	if c.Launch.Range.Dims == 0 {
		r.op = g.OnHost(nil, nil, &c.Order)
		return nil
	}
	e.collectSamples()
	c.Request.CopiedIn, c.Request.CopiedOut = graph.Transit(c.Launch.Kernel.Kernel, c.views)
	if err := c.decide(r); err != nil {
		return err
	}
	if d.Plan == nil {
		r.cameHome = true
		r.op = c.queueOnHost()
		return nil
	}
	r.parts = r.parts[:0]
	for i, t := range d.Targets {
		kernel, _ := c.Code().Kernel(t.Device) // the policy has seen it built
		r.parts = append(r.parts, graph.Part{Device: t.Device, Cores: t.Cores, Kernel: kernel, Group: t.Local, Seconds: d.Seconds(i)})
	}
	pieces := d.Plan
	if d.Stages != nil && r.attempt == nil && g.MayOverlap(r.parts[0].Device) { // only whole launches can be salvaged
		pieces = d.Stages
		r.parts[0].Seconds /= float64(len(pieces.Pieces))
		r.parts = slices.Repeat(r.parts, len(pieces.Pieces))
	}
	err := c.launchInGraph(pieces, r.parts, e.queue.timingOf(d, len(r.parts)))
	switch failed := graph.FailedDevice(err); {
	case errors.Is(err, graph.ErrNoRoom):
		d.NoRoom()
		return errRetry
	case failed >= 0 && !e.Options.Reproducible:
		c.fail(failed, err, err.Error())
		return errRetry
	case err != nil:
		return err
	case c.Order.Done != nil && *c.Order.Done == 0: // there is no event to carry the failure
		return graph.Lost(g.Wait(r.op))
	}
	if r.attempt != nil {
		return nil
	}
	d.Succeed() // a later failure reaches the policy from the graph
	if d.Lead >= 0 {
		g.AwaitSamples(d.Lead)
	}
	return nil
}

// launchInGraph submits some pieces, and adds what that moves to the call's outcomes.
func (c *Call) launchInGraph(p *plan.Plan, parts []graph.Part, timed *timing) (err error) {
	g, q, r := c.Engine.Graph, &c.Engine.queue, &c.resident
	r.launch = graph.Launch{
		Order: c.Order, Kernel: c.Launch.Kernel.Kernel, Range: &c.sizes, Local: c.Decision.LocalChoice, Args: c.Launch.Slots,
		Plan: p, Parts: parts, Views: c.views, Attempt: r.attempt,
	}
	if timed != nil {
		r.launch.Timed = timed
	}
	if !c.isWatched() {
		r.op, err = g.Launch(&r.launch)
		return err
	}
	q.before = g.Traffic(q.before[:0])
	r.op, err = g.Launch(&r.launch)
	q.after = g.Traffic(q.after[:0])
	for d := range c.Outcomes {
		o := &c.Outcomes[d]
		*o = Outcome{
			BytesIn:  o.BytesIn + q.after[d].BytesIn - q.before[d].BytesIn,
			BytesOut: o.BytesOut + q.after[d].BytesOut - q.before[d].BytesOut,
		}
	}
	for i, t := range c.Decision.Targets {
		c.Outcomes[t.Device].Items += c.Decision.Plan.Pieces[i].Slice.Items()
		c.Outcomes[t.Device].Pieces++
	}
	if p == c.Decision.Stages {
		c.Outcomes[parts[0].Device].Pieces = len(parts)
	}
	c.noteTargets(c.Decision.Targets)
	return err
}

// queueOnHost makes the call a task that brings its buffers home and then runs the pipeline.
// That serves any kernel, and streams data through devices that cannot hold it.
func (c *Call) queueOnHost() *graph.Op {
	order := c.Order
	if order.Unheld {
		c.Reporter = nil // its owner is not waiting for it
	}
	c.holders.Add(1)
	order.Ended = func(error) { c.release() }
	return c.Engine.Graph.OnHost(c.runOnHost, c.views, &order)
}

// A timing collects the samples of one launch's targets.
type timing struct {
	decision policy.Decision
	sample   policy.Sample
	pending  int
}

// timingOf returns the tag for the samples of a decision's parts, or nil if it is not timed.
func (q *queueState) timingOf(d *policy.Decision, parts int) *timing {
	if !d.Timed {
		return nil
	}
	if len(q.idle) == 0 {
		q.idle = append(q.idle, new(timing))
	}
	t := q.idle[len(q.idle)-1]
	q.idle = q.idle[:len(q.idle)-1]
	t.decision = *d
	t.pending = parts
	t.sample = policy.Sample{Times: append(t.sample.Times[:0], make([]float64, len(d.Targets))...), End: math.Inf(-1)}
	return t
}

// flushSamples is collectSamples for a caller who lacks the graph's lock.
func (e *Engine) flushSamples() {
	e.Graph.Lock()
	defer e.Graph.Unlock()
	e.collectSamples()
}

// collectSamples gives the policy the times that have been measured since the last launch.
func (e *Engine) collectSamples() {
	q := &e.queue
	q.samples = e.Graph.Samples(q.samples[:0])
	for _, sample := range q.samples {
		t := sample.Tag.(*timing)
		target := min(sample.Part, len(t.sample.Times)-1) // stages have all the same
		t.sample.Times[target] += sample.Seconds
		t.sample.End = max(t.sample.End, sample.End)
		t.pending--
		if t.pending == 0 {
			t.decision.Observe(&t.sample)
			t.decision = policy.Decision{}
			q.idle = append(q.idle, t)
		}
	}
	clear(q.samples)
}
