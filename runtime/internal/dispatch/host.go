package dispatch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/graph"
	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/pipeline"
	"github.com/hpart/hpart/runtime/internal/policy"
	"github.com/hpart/hpart/runtime/internal/program"
)

// A hostCall is what a call keeps for the pipeline.
type hostCall struct {
	launch pipeline.Launch
	sample policy.Sample
	// allocations has each target's count before a timed attempt.
	allocations []int64
}

func (h *hostCall) release() {
	clear(h.launch.Buffers)
	h.launch.Plan = nil
}

// runOnHost runs the call on memory that is up to date on the host, and leaves it so.
func (c *Call) runOnHost() (err error) {
	e := c.Engine
	c.Decision.Plan = nil
	if c.Launch.Range.Dims > 0 {
		c.bindPipeline()
		err = c.retry((*Call).attemptOnHost)
		c.warn(c.host.launch.Strays.Warning())
	}
	if e.timeline != nil && c.Launch.Range.Dims > 0 {
		if err := e.timeline.addLaunch(c.kernel.Name, c.host.launch.Spans); err != nil {
			c.warn(fmt.Sprintf("the trace: %v", err))
		}
	}
	c.logWarnings()
	if err == nil && c.isWatched() {
		c.collectOutcomes()
		c.report()
	}
	return err
}

// bindPipeline fills in what all of the call's attempts have in common.
func (c *Call) bindPipeline() {
	e := c.Engine
	l := &c.host.launch
	l.Kernel = c.kernel.Kernel.Kernel.Kernel
	l.Range = &c.sizes
	l.Args = c.Launch.Slots
	l.ImageAlias = c.Launch.ImageAlias
	l.Blocks = e.blocks
	l.Tuning = &e.Policy.Tuning
	l.Pool = &e.workers
	l.Tracing = e.timeline != nil
	l.Spans = l.Spans[:0]
	l.Strays = native.Strays{}
	l.Targets = slices.Grow(l.Targets[:0], len(e.Devices))[:len(e.Devices)]
	l.Buffers = l.Buffers[:0]
	for b := range c.Launch.Memory {
		m := &c.Launch.Memory[b]
		l.Buffers = append(l.Buffers, pipeline.Buffer{Host: m.Host, Image: program.DriverImage(m), SuitsNative: m.SuitsNative})
	}
}

// attemptOnHost decides and runs. If a device fails before the caller's memory has changed, the
// others get a plan that suits them. If it fails later, they take over its pieces.
func (c *Call) attemptOnHost() error {
	e := c.Engine
	l := &c.host.launch
	asked := time.Since(c.Start)
	if err := c.decide(nil); err != nil {
		return err
	}
	d := &c.Decision
	begun := asked
	if d.Planned {
		begun = time.Since(c.Start)
	}
	if len(d.Plan.Pieces) > len(e.Devices) {
		e.pipelines <- struct{}{}
		defer func() { <-e.pipelines }()
	}
	c.aimPipeline()
	defer l.Release()
	l.Run()
	if !l.Complete() && l.Changed() && l.Strays.Write == nil && !e.Options.Reproducible {
		c.resume()
	}
	failures := c.collectFailures()
	switch {
	case l.Strays.Write != nil: // on a driver, the same write would do harm
		return fmt.Errorf("%w; %w", l.Strays.Err(), graph.ErrDataLost)
	case l.Complete():
		l.Merge()
	case l.Changed() || failures == nil:
		return fmt.Errorf("%w: %w", graph.ErrDataLost, failures)
	case e.Options.Reproducible:
		return failures
	default:
		return errRetry
	}
	if failures == nil {
		d.Succeed()
		if d.Timed {
			c.observeOnHost(asked, begun)
		}
	}
	return nil
}

// aimPipeline gives the pipeline the call's decision.
func (c *Call) aimPipeline() {
	h, d, code := &c.host, &c.Decision, c.Code()
	l := &h.launch
	l.Plan = d.Plan
	l.Local = d.LocalChoice
	l.Start = c.Start
	for device := range l.Targets {
		l.Targets[device] = pipeline.Target{Device: code.Device(policy.Target{Device: device})}
	}
	h.allocations = h.allocations[:0]
	for _, t := range d.Targets {
		target := &l.Targets[t.Device]
		if d.Timed {
			h.allocations = append(h.allocations, target.Device.Allocations())
		}
		target.Device = code.Device(t)
		target.Kernel, _ = code.Kernel(t.Device) // the policy has seen it built
		target.Group = t.Local
	}
}

// resume offers the unfinished pieces to each sound device in turn: those that have done most
// of this launch first.
func (c *Call) resume() {
	if c.kernel.KeepsState || c.Launch.ImageAlias {
		return // its inputs are on the failed device, or have been overwritten
	}
	l := &c.host.launch
	var order []int
	for d, reason := range c.Decision.LeftOut {
		if reason == "" {
			order = append(order, d)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(l.Targets[b].Items, l.Targets[a].Items) })
	for _, d := range order {
		t := &l.Targets[d]
		if t.Err != nil || l.Lost() || l.Complete() {
			continue
		}
		t.Kernel, t.Err = c.Code().Kernel(d)
		if t.Err == nil {
			l.Resume(d)
		}
	}
}

// collectFailures notes each device that has failed, and returns their errors.
func (c *Call) collectFailures() error {
	var all []error
	for d := range c.host.launch.Targets {
		if err := c.host.launch.Targets[d].Err; err != nil {
			name := c.Engine.Described[d].Name
			all = append(all, fmt.Errorf("%s: %w", name, err))
			c.fail(d, err, fmt.Sprintf("%s failed: %v", name, err))
		}
	}
	return errors.Join(all...)
}

// observeOnHost gives the policy the times of an attempt, which asked for its decision and began
// to run so long after the call's start.
func (c *Call) observeOnHost(asked, begun time.Duration) {
	h := &c.host
	s := &h.sample
	s.Seconds = (time.Since(c.Start) - begun).Seconds()
	s.Overhead = (begun - asked).Seconds()
	s.Times, s.Shares, s.Allocated = s.Times[:0], s.Shares[:0], s.Allocated[:0]
	items := float64(c.sizes.Whole().Items())
	for i, t := range c.Decision.Targets {
		outcome := &h.launch.Targets[t.Device]
		whole := c.Code().Device(policy.Target{Device: t.Device})
		s.Times = append(s.Times, (outcome.Time - begun).Seconds())
		s.Shares = append(s.Shares, float64(outcome.Items)/items)
		s.Allocated = append(s.Allocated, whole.Allocations() != h.allocations[i])
	}
	c.Decision.Observe(s)
}

func (c *Call) collectOutcomes() {
	clear(c.Outcomes)
	if c.Decision.Plan == nil {
		return
	}
	for d := range c.Outcomes {
		t := &c.host.launch.Targets[d]
		c.Outcomes[d] = Outcome{Items: t.Items, BytesIn: t.BytesIn, BytesOut: t.BytesOut, Pieces: t.Pieces, Time: t.Time}
	}
	c.noteTargets(c.Decision.Targets)
}

// noteTargets completes the outcomes with the cores of the targets, and the decision with any
// local size that took the place of the one that the kernel would have seen.
func (c *Call) noteTargets(targets []policy.Target) {
	for _, t := range targets {
		c.Outcomes[t.Device].Cores = t.Cores
		k, _ := c.Code().Kernel(t.Device)
		if c.Decision.LocalChoice == launch.Fixed && k.MayRun(t.Local) {
			c.Decision.Local = t.Local
		}
		if local := c.Decision.Tactic.Local(); local[0] > 0 && !k.MayRun(local) { // the driver has refused it
			c.Decision.Tactic = model.NoTactic
		}
	}
}
