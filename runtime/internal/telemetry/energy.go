package telemetry

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A Consumer is a device whose energy is wanted.
type Consumer struct{ Name, Type, Platform, Node string }

// An EnergyMeter measures energy from the moment that it was made. It is safe for concurrent use.
type EnergyMeter struct {
	start      time.Time
	notCounted []string

	mu     sync.Mutex
	totals []runningTotal
}

// A runningTotal sums the increments of a counter, which may wrap.
type runningTotal struct {
	counter
	last, joules float64
	// err is the first failure to read the counter, after which it is not read again.
	err error
}

// An EnergyReading is what one counter has counted.
type EnergyReading struct {
	Name   string
	Joules float64
}

var listGPUs = sync.OnceValues(func() ([]nvmlGPU, error) { return nvmlGPUs("libnvidia-ml.so.1") })

// NewEnergyMeter starts to measure the host's processors, through RAPL, and every NVIDIA
// GPU of the same model as one of the consumers, through NVML.
func NewEnergyMeter(consumers []Consumer) *EnergyMeter {
	return newEnergyMeter(consumers, powercapDir, listGPUs)
}

func newEnergyMeter(consumers []Consumer, powercap string, gpus func() ([]nvmlGPU, error)) *EnergyMeter {
	m := &EnergyMeter{}
	m.addHost(powercap)
	for _, c := range consumers {
		switch {
		case c.Node != "":
			m.omit(c.Node, "another machine")
		case c.Type == "cpu":
		case !opencl.PlatformCapabilities(c.Platform).NVML:
			m.omit(c.Name, "hpart knows no counter for it")
		default:
			m.addGPUs(c.Name, gpus)
		}
	}
	m.omit("the rest of the machine", "board, disks, fans and power supply")
	for i := range m.totals {
		t := &m.totals[i]
		t.last, t.err = t.Joules()
	}
	m.start = time.Now()
	return m
}

func (m *EnergyMeter) addHost(powercap string) {
	counters, err := raplCounters(powercap)
	if err != nil {
		m.omit("the CPU and its memory", err)
		return
	}
	if !slices.ContainsFunc(counters, func(c counter) bool { return strings.HasPrefix(c.Name, "memory") }) {
		m.omit("the host's memory", "RAPL has no counter for it")
	}
	for _, c := range counters {
		m.totals = append(m.totals, runningTotal{counter: c})
	}
}

// addGPUs adds the counter of each GPU of a model, once.
func (m *EnergyMeter) addGPUs(model string, list func() ([]nvmlGPU, error)) {
	gpus, err := list()
	if err != nil {
		m.omit(model, err)
		return
	}
	found := false
	for _, gpu := range gpus {
		if gpu.Model != model || gpu.Joules == nil {
			continue
		}
		found = true
		if !slices.ContainsFunc(m.totals, func(t runningTotal) bool { return t.Name == gpu.Name }) {
			m.totals = append(m.totals, runningTotal{counter: gpu.counter})
		}
	}
	if !found {
		m.omit(model, "NVML has no counter for it")
	}
}

// omit notes something that uses energy and has no counter.
func (m *EnergyMeter) omit(what string, why any) {
	text := fmt.Sprintf("%s (%v)", what, why)
	if !slices.Contains(m.notCounted, text) {
		m.notCounted = append(m.notCounted, text)
	}
}

// Read returns the time and the energy so far, and what was not counted, each with the reason.
func (m *EnergyMeter) Read() (elapsed time.Duration, readings []EnergyReading, notCounted []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	elapsed = time.Since(m.start)
	for i := range m.totals {
		t := &m.totals[i]
		var now float64
		if t.err == nil {
			now, t.err = t.Joules()
		}
		if t.err != nil {
			notCounted = append(notCounted, fmt.Sprintf("%s (%v)", t.Name, t.err))
			continue
		}
		t.joules += t.Since(t.last, now)
		t.last = now
		readings = append(readings, EnergyReading{t.Name, t.joules})
	}
	return elapsed, readings, append(notCounted, m.notCounted...)
}
