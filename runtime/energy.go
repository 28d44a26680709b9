package hpart

import (
	"fmt"
	"strings"
	"time"

	"github.com/hpart/hpart/runtime/internal/telemetry"
)

// Energy is what the machine's counters saw over some time. A counter covers a whole
// GPU or processor, so it includes idling and the work of other processes.
type Energy struct {
	Time time.Duration `json:"time_ns"`
	// Joules is the sum over Counters.
	Joules   float64         `json:"joules"`
	Counters []EnergyCounter `json:"counters"`
	// NotCounted names what else used energy, each with the reason.
	NotCounted []string `json:"not_counted"`
}

// An EnergyCounter is one counter's part of an Energy.
type EnergyCounter struct {
	Name   string  `json:"name"`
	Joules float64 `json:"joules"`
}

// String returns the energy in one line, with what was not counted.
func (e Energy) String() string {
	var b strings.Builder
	if len(e.Counters) == 0 {
		b.WriteString("no energy was counted")
	} else {
		fmt.Fprintf(&b, "%.4g J in %v", e.Joules, e.Time.Round(time.Millisecond))
	}
	for _, c := range e.Counters {
		fmt.Fprintf(&b, "; %s %.4g J", c.Name, c.Joules)
	}
	fmt.Fprintf(&b, "; not counted: %s", strings.Join(e.NotCounted, ", "))
	return b.String()
}

// A Meter measures energy from the moment that it was made. It is safe for
// concurrent use, and needs no closing.
type Meter struct{ meter *telemetry.EnergyMeter }

// Meter starts to measure the energy of the host's processors, and of every NVIDIA
// GPU of the same model as one of the context's.
func (c *Context) Meter() *Meter {
	var consumers []telemetry.Consumer
	for _, d := range c.Devices() {
		consumers = append(consumers, telemetry.Consumer{Name: d.Name, Type: d.Type, Platform: d.Platform, Node: d.Node})
	}
	return &Meter{telemetry.NewEnergyMeter(consumers)}
}

// Read returns the energy so far. A GPU's counter moves only every 20 to 100 ms, so
// measure a second or more. RAPL's can wrap in a few minutes: over a longer time,
// call Read at least once a minute.
func (m *Meter) Read() Energy {
	elapsed, readings, notCounted := m.meter.Read()
	e := Energy{Time: elapsed, Counters: []EnergyCounter{}, NotCounted: notCounted}
	for _, r := range readings {
		e.Joules += r.Joules
		e.Counters = append(e.Counters, EnergyCounter(r))
	}
	return e
}
