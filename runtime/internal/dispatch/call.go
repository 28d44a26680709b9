package dispatch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/graph"
	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/policy"
	"github.com/hpart/hpart/runtime/internal/program"
)

// A Call is one launch on its way. Its owner sets the exported fields that say so, calls Bind,
// and then Run or Submit. Calls are reused with their slices, so that a small launch of a shape
// seen before allocates nothing.
type Call struct {
	Engine *Engine
	// The owner sets Args, Order and Reporter, and of Request the Split, Schedule, Cores and Tactic.
	Args     []launch.Arg
	Order    graph.Order
	Reporter Reporter
	Request  policy.Request

	// A Reporter reads these. Decision has no Plan if the range is empty.
	Launch   launch.Launch
	Decision policy.Decision
	// Outcomes has an entry for each device.
	Outcomes []Outcome
	// Start is when the call began, moved on by any wait for the C compiler.
	Start time.Time

	kernel *loadedKernel
	views  []graph.View // for each buffer
	// sizes is the launch's Range with the decision's local size.
	sizes region.Launch
	// failure is the first error after which data was missing.
	failure error
	// logged counts the warnings that the log has.
	logged int
	// holders counts those who will release the call.
	holders atomic.Int32

	host     hostCall
	resident residentCall
}

// An Outcome is what one device did.
type Outcome struct {
	Items, BytesIn, BytesOut int64
	Pieces                   int
	// Cores is 0 unless only some ran.
	Cores int
	Time  time.Duration
}

// A Reporter is told how a call ran.
type Reporter interface{ Report(c *Call) }

// NewCall returns a call, which takes over the caller's Enter.
func (e *Engine) NewCall() *Call {
	c, _ := e.calls.Get().(*Call)
	if c == nil {
		c = &Call{Engine: e, Outcomes: make([]Outcome, len(e.Devices))}
		c.Request.Launch = &c.Launch
		c.resident.call = c
	}
	e.launches.Add(1)
	c.holders.Store(1)
	c.Start = e.opened.Add(time.Since(e.opened)) // time.Now reads two clocks
	return c
}

// Bind checks the call. If it fails, the call is released.
func (c *Call) Bind(name *Name, r *launch.Range) (err error) {
	c.kernel, err = c.Engine.kernel(name)
	if err == nil {
		err = c.blamed(c.bind(r))
	}
	if err != nil {
		c.release()
	}
	return err
}

func (c *Call) bind(r *launch.Range) error {
	e := c.Engine
	if c.kernel.KeepsState {
		c.Order.State = c.kernel.Program
	}
	if err := e.Graph.CheckEvents(&c.Order); err != nil {
		return err
	}
	options := launch.Options{FixLocal: e.Options.Reproducible, Blind: e.Options.Reference}
	if err := c.Launch.Bind(c.kernel.Kernel.Kernel, r, c.Args, options, (*locator)(c)); err != nil {
		return err
	}
	for b := range c.views {
		memory := &c.Launch.Memory[b]
		c.views[b].Written = memory.Written
		c.views[b].Image = program.DriverImage(memory)
	}
	return nil
}

// A locator finds a call's buffers in the graph, and keeps their views.
type locator Call

func (c *locator) Locate(host []byte) (launch.Place, error) {
	view, err := c.Engine.Graph.Find(host)
	c.views = append(c.views, view)
	place := launch.Place{Pinned: view.Pinned, Allocation: uintptr(unsafe.Pointer(view.Buffer)), Offset: view.Offset, Home: view.Buffer.Home()}
	if place.Home >= 0 {
		place.Kind = launch.Adopted
	} else if view.Buffer != nil {
		place.Kind = launch.Managed
	}
	return place, err
}

// Run carries the call out and releases it. It waits unless the call's Order is Unheld.
func (c *Call) Run() error {
	if c.Order.Unheld {
		_, err := c.submitQueued()
		return err
	}
	defer c.release()
	if c.isQueued() {
		return c.runQueued()
	}
	if err := c.Engine.Graph.Await(c.views, &c.Order); err != nil {
		return c.blamed(err)
	}
	return c.runOnHost()
}

// Submit starts the call, and releases it.
func (c *Call) Submit() *graph.Op {
	if c.isQueued() {
		op, err := c.submitQueued()
		if err != nil {
			return graph.Refused(err)
		}
		return op
	}
	g := c.Engine.Graph
	defer c.release()
	g.Lock()
	defer g.Unlock()
	return c.queueOnHost()
}

// isQueued reports whether the call is for the graph.
func (c *Call) isQueued() bool {
	return c.Order.Unheld || c.Order.Done != nil || len(c.Order.After) > 0 ||
		slices.ContainsFunc(c.views, func(v graph.View) bool { return v.Buffer != nil })
}

// errRetry says that an attempt has left the launch's inputs as they were, and that the policy
// has been told why it failed.
var errRetry = errors.New("the launch is to be decided again")

// retry makes attempts with one engine until one ends the launch. Each that does not has ruled
// out a device or a layout, so there are only so many.
func (c *Call) retry(attempt func(*Call) error) error {
	for {
		if err := attempt(c); !errors.Is(err, errRetry) {
			return c.blamed(err)
		}
	}
}

// decide asks the policy. resident is nil for data on the host.
func (c *Call) decide(resident policy.Residency) error {
	r := &c.Request
	r.Resident = resident
	r.Held = len(c.Order.After) > 0
	r.Now = c.Start.Sub(c.Engine.opened)
	err := c.kernel.policy.Decide(r, &c.Decision)
	c.Start = c.Start.Add(r.Waited) // schedulers judge speed by it
	r.Waited = 0
	if err != nil {
		return cmp.Or(c.failure, c.explained(err))
	}
	c.sizes = c.Launch.Range
	c.sizes.Local = c.Decision.Local
	return nil
}

func (c *Call) explained(err error) error {
	var none *policy.NoDevice
	if errors.As(err, &none) {
		return c.Engine.NoDevice(none.Reasons)
	}
	return err
}

// Code returns that of the call's decision.
func (c *Call) Code() *program.Code { return c.Decision.Code.(*program.Code) }

// fail notes that a device has failed the call, and leaves it out of any further attempt.
func (c *Call) fail(d int, err error, warning string) {
	r := &c.Request
	if r.Failed == nil {
		r.Failed = make([]string, len(c.Engine.Devices))
	}
	r.Failed[d] = "it failed: " + err.Error()
	c.Decision.Fail(d, r.Failed[d])
	c.warn(warning)
}

func (c *Call) warn(warning string) {
	if warning != "" {
		c.Request.Warnings = append(c.Request.Warnings, warning)
	}
}

func (c *Call) logWarnings() {
	for ; c.logged < len(c.Request.Warnings); c.logged++ {
		c.Engine.Log.Printf("warning: %s: %s", c.kernel.Name, c.Request.Warnings[c.logged])
	}
}

// isWatched reports whether anyone wants the call's Outcomes.
func (c *Call) isWatched() bool { return c.Reporter != nil || c.Engine.config.LogReporter != nil }

// report tells of a call that has ended, or been queued, without an error.
func (c *Call) report() {
	for _, reporter := range [...]Reporter{c.Reporter, c.Engine.config.LogReporter} {
		if reporter != nil {
			reporter.Report(c)
		}
	}
}

// blamed names the call's kernel in an error that is not nil.
func (c *Call) blamed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("kernel %s: %w", c.kernel.Name, err)
}

// release drops every reference to the caller's memory, once the call has no other holder.
func (c *Call) release() {
	if c.holders.Add(-1) > 0 {
		return
	}
	c.Launch.Release()
	clear(c.Args)
	c.Args = c.Args[:0]
	clear(c.views)
	c.views = c.views[:0]
	c.host.release()
	c.resident.release()
	c.Order = graph.Order{}
	c.Decision = policy.Decision{}
	c.Request.Failed = nil
	c.Request.Warnings = nil
	c.Reporter = nil
	c.kernel = nil
	c.failure = nil
	c.logged = 0
	e := c.Engine
	e.calls.Put(c)
	e.Leave()
}
