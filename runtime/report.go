package hpart

import (
	"fmt"
	"strings"
	"time"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/dispatch"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// A Report says how a launch ran. Ask for one with [Overrides].
type Report struct {
	Kernel string `json:"kernel"`
	// Devices has an entry for each of the context's devices, in order.
	Devices []DeviceReport `json:"devices"`
	// Reason says what chose the split, or why there was none.
	Reason    string         `json:"reason"`
	Scheduler Scheduler      `json:"scheduler"`
	Buffers   []BufferReport `json:"buffers"`
	// Tactic is how the launch departed from the usual cores, path or local size, if it did.
	Tactic model.Tactic `json:"tactic,omitempty"`
	// Trial says that the launch tried something other than the best way known.
	Trial bool `json:"trial,omitempty"`
	// Warnings names the failures that the launch recovered from.
	Warnings []string `json:"warnings,omitempty"`
	// Time runs from Submit until the caller's buffers were complete. It leaves out
	// any wait for the C compiler.
	Time time.Duration `json:"time_ns"`
}

// A DeviceReport is one device's part in a launch.
type DeviceReport struct {
	// Number and Name are the [Device]'s.
	Number int    `json:"number"`
	Name   string `json:"name"`
	// Backend is how the device ran its part, or would have.
	Backend Backend `json:"backend"`
	// NotNative says why a CPU that has a native back end did not use it.
	NotNative string `json:"not_native,omitempty"`
	// WorkGroups counts work-items if each device chose its own local size.
	WorkGroups int64 `json:"work_groups"`
	// Share is the device's percentage of the work-items.
	Share float64 `json:"share"`
	// Cores is how many of a CPU's cores ran, if that is not all of them.
	Cores int `json:"cores,omitempty"`
	// Pieces is how many times the kernel was enqueued.
	Pieces int `json:"pieces"`
	// BytesIn and BytesOut are what was copied to and from the device.
	BytesIn  int64 `json:"bytes_in"`
	BytesOut int64 `json:"bytes_out"`
	// Time runs from Submit until the device's last piece was done.
	Time time.Duration `json:"time_ns"`
	// LeftOut says why the device could not run the kernel, if it could not.
	LeftOut string `json:"left_out,omitempty"`
}

// A BufferReport says how a buffer or image was shared between the devices.
type BufferReport struct {
	Name string `json:"name"`
	// Strategy is "unused", "read" (never written), "direct" (each device's
	// writes go straight back), "deferred" (they go back once all have read),
	// "merge" or "partials". Later releases may add others.
	Strategy string `json:"strategy"`
}

// String returns the report in one line.
func (r *Report) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %v", r.Kernel, r.Time.Round(time.Microsecond))
	for _, d := range r.Devices {
		if d.Backend == BackendNative {
			d.Name += ", native"
		}
		switch {
		case d.LeftOut != "":
			fmt.Fprintf(&b, "; %s left out (%s)", d.Name, d.LeftOut)
		case d.WorkGroups > 0 && d.Cores > 0:
			fmt.Fprintf(&b, "; %s, %d cores, %.0f%% (%d bytes in, %d out)", d.Name, d.Cores, d.Share, d.BytesIn, d.BytesOut)
		case d.WorkGroups > 0:
			fmt.Fprintf(&b, "; %s %.0f%% (%d bytes in, %d out)", d.Name, d.Share, d.BytesIn, d.BytesOut)
		}
	}
	separator := "; "
	for _, buffer := range r.Buffers {
		fmt.Fprintf(&b, "%s%s %s", separator, buffer.Name, buffer.Strategy)
		separator = ", "
	}
	fmt.Fprintf(&b, "; %s", r.Reason)
	if r.Tactic != model.NoTactic {
		fmt.Fprintf(&b, ", by the tactic %s", r.Tactic)
	}
	return b.String()
}

// A logReporter writes a line for each call to its context's log.
type logReporter struct{}

func (logReporter) Report(c *dispatch.Call) {
	var r Report
	(*reporter)(&r).Report(c)
	c.Engine.Log.Printf("%v", &r)
}

// A reporter is a report that a call fills in, reusing its slices.
type reporter Report

func (r *reporter) Report(c *dispatch.Call) {
	l, decision := &c.Launch, &c.Decision
	*r = reporter{
		Kernel: l.Kernel.Name, Reason: "the range is empty", Scheduler: schedulers[c.Request.Schedule], Warnings: c.Request.Warnings,
		Devices: r.Devices[:0], Buffers: r.Buffers[:0], Time: time.Since(c.Start),
	}
	for d := range c.Outcomes {
		r.Devices = append(r.Devices, reportDevice(c, d))
	}
	if decision.Plan == nil {
		return
	}
	r.Reason = decision.Reason
	r.Tactic = decision.Tactic
	r.Trial = decision.Trial
	if r.Trial {
		r.Reason = "a trial"
	}
	for i, slot := range l.Slots {
		strategy := plan.Unused
		if slot.Buffer >= 0 {
			strategy = decision.Plan.Buffers[slot.Buffer].Strategy
		}
		if l.Args[i].IsMemory() {
			r.Buffers = append(r.Buffers, BufferReport{Name: l.Kernel.Params[i].Name, Strategy: strategy.String()})
		}
	}
}

func reportDevice(c *dispatch.Call, d int) DeviceReport {
	described, o := &c.Engine.Described[d], &c.Outcomes[d]
	r := DeviceReport{Number: described.Number, Name: described.Name, Backend: backend(described.Native)}
	if c.Decision.Plan == nil {
		return r
	}
	isNative, notNative := c.Code().Backend(d)
	return DeviceReport{
		Number: r.Number, Name: r.Name, Backend: backend(isNative), NotNative: notNative, LeftOut: c.Decision.LeftOut[d],
		WorkGroups: c.Launch.Groups(o.Items, c.Decision.Local), Share: 100 * float64(o.Items) / float64(c.Launch.Range.Whole().Items()),
		Cores: o.Cores, Pieces: o.Pieces, BytesIn: o.BytesIn, BytesOut: o.BytesOut, Time: o.Time,
	}
}
