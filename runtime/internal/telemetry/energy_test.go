package telemetry

import (
	"errors"
	"strings"
	"testing"
)

func TestMeterSaysWhatItDidNotCount(t *testing.T) {
	var total float64
	var broken error
	gpus := func() ([]nvmlGPU, error) {
		read := func() (float64, error) { return total, broken }
		return []nvmlGPU{
			{Model: "Fast", counter: counter{Name: "GPU 0", Joules: read}},
			{Model: "Unused", counter: counter{Name: "GPU 1", Joules: read}},
			{Model: "Old"},
		}, nil
	}
	fast := Consumer{Name: "Fast", Type: "gpu", Platform: "NVIDIA CUDA"}
	m := newEnergyMeter([]Consumer{
		{Name: "Xeon", Type: "cpu"}, fast, fast, {Name: "Old", Type: "gpu", Platform: "NVIDIA CUDA"},
		{Name: "Radeon", Type: "gpu"}, {Type: "cpu", Node: "far:1"},
	}, t.TempDir(), gpus)
	total = 2
	m.Read()
	total = 5
	_, readings, notCounted := m.Read()
	if len(readings) != 1 || readings[0].Joules != 5 {
		t.Errorf("got %v", readings)
	}
	for _, want := range []string{"the CPU and its memory (", "Old (", "Radeon (", "far:1 (", "the rest of the machine"} {
		if !strings.Contains(strings.Join(notCounted, ", "), want) {
			t.Errorf("%q is missing from: %v", want, notCounted)
		}
	}
	broken = errors.New("it fell off the bus")
	_, readings, notCounted = m.Read()
	if len(readings) != 0 || notCounted[0] != "GPU 0 (it fell off the bus)" {
		t.Errorf("got %v, and not %v", readings, notCounted)
	}
}
