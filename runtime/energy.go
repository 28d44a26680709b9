package hpart

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/energy"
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
type Meter struct {
	start      time.Time
	notCounted []string

	mu       sync.Mutex
	counters []meterCounter
}

type meterCounter struct {
	energy.Counter
	last, joules float64
	err          error
}

var listGPUs = sync.OnceValues(func() ([]energy.GPU, error) { return energy.NVML("libnvidia-ml.so.1") })

// Meter starts to measure the energy of the host's processors, and of every NVIDIA
// GPU of the same model as one of the context's.
func (c *Context) Meter() *Meter { return newMeter(c.Devices(), energy.Powercap, listGPUs) }

func newMeter(devices []Device, powercap string, gpus func() ([]energy.GPU, error)) *Meter {
	m := &Meter{}
	miss := func(what string, why any) {
		if text := fmt.Sprintf("%s (%v)", what, why); !slices.Contains(m.notCounted, text) {
			m.notCounted = append(m.notCounted, text)
		}
	}
	counters, err := energy.RAPL(powercap)
	if err != nil {
		miss("the CPU and its memory", err)
	} else if !slices.ContainsFunc(counters, func(c energy.Counter) bool { return strings.HasPrefix(c.Name, "memory") }) {
		miss("the host's memory", "RAPL has no counter for it")
	}
	for _, d := range devices {
		switch {
		case d.Node != "":
			miss(d.Node, "another machine")
		case d.Type == "cpu":
		case !opencl.PlatformCapabilities(d.Platform).NVML:
			miss(d.Name, "hpart knows no counter for it")
		default:
			listed, err := gpus()
			found := false
			for _, gpu := range listed {
				if gpu.Model == d.Name && gpu.Joules != nil {
					if found = true; !slices.ContainsFunc(counters, func(c energy.Counter) bool { return c.Name == gpu.Name }) {
						counters = append(counters, gpu.Counter)
					}
				}
			}
			if err != nil {
				miss(d.Name, err)
			} else if !found {
				miss(d.Name, "NVML has no counter for it")
			}
		}
	}
	miss("the rest of the machine", "board, disks, fans and power supply")
	for _, counter := range counters {
		last, err := counter.Joules()
		m.counters = append(m.counters, meterCounter{Counter: counter, last: last, err: err})
	}
	m.start = time.Now()
	return m
}

// Read returns the energy so far. A GPU's counter moves only every 20 to 100 ms, so
// measure a second or more. RAPL's can wrap in a few minutes: over a longer time,
// call Read at least once a minute.
func (m *Meter) Read() Energy {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := Energy{Time: time.Since(m.start), Counters: []EnergyCounter{}}
	for i := range m.counters {
		c, now := &m.counters[i], 0.0
		if c.err == nil {
			now, c.err = c.Joules()
		}
		if c.err != nil {
			e.NotCounted = append(e.NotCounted, fmt.Sprintf("%s (%v)", c.Name, c.err))
			continue
		}
		c.joules, c.last = c.joules+c.Since(c.last, now), now
		e.Joules, e.Counters = e.Joules+c.joules, append(e.Counters, EnergyCounter{c.Name, c.joules})
	}
	e.NotCounted = append(e.NotCounted, m.notCounted...)
	return e
}
