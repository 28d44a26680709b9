package hpart

import (
	"fmt"
	"strings"
	"time"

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
	Name string `json:"name"`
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
	fmt.Fprintf(&b, "; %s", r.Reason)
	return b.String()
}

// describe fills in a report, reusing its slices.
func (c *call) describe(r *Report, ch *choice) {
	*r = Report{
		Kernel: c.kernel.Name, Reason: "the range is empty", Scheduler: c.scheduler, Warnings: c.warnings,
		Devices: r.Devices[:0], Buffers: r.Buffers[:0], Time: time.Since(c.launch.Start),
	}
	for d := range c.engine.described {
		part := DeviceReport{Name: c.engine.described[d].Name, Backend: c.engine.described[d].Backend}
		if t := &c.launch.Targets[d]; ch != nil {
			part.Backend = backendOf(c.backends.devices[d])
			part.NotNative = c.backends.notNative[d]
			group := ch.local[0] * ch.local[1] * ch.local[2]
			if part.WorkGroups = t.Items / group; c.ragged && t.Items > 0 {
				part.WorkGroups = 1
				for dim, size := range ch.local {
					part.WorkGroups *= (c.shape.Global[dim] + size - 1) / size
				}
			}
			part.Share = 100 * float64(t.Items) / float64(c.shape.Whole().Items())
			part.Pieces, part.BytesIn, part.BytesOut, part.Time, part.LeftOut = t.Pieces, t.BytesIn, t.BytesOut, t.Time, ch.leftOut[d]
			if ch.parts != nil && ch.parts[d] != nil {
				part.Cores = ch.parts[d].Info.ComputeUnits
			}
		}
		r.Devices = append(r.Devices, part)
	}
	if ch == nil {
		return
	}
	if r.Reason, r.Trial = ch.reason, ch.trial; ch.trial {
		r.Reason = "a trial"
	}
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
