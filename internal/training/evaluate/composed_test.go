package evaluate

import (
	"math"
	"strings"
	"testing"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/fit"
	"github.com/hpart/hpart/model"
)

// withResidentRows calibrates the examples' GPU, and adds a row on managed memory for each size.
func withResidentRows(examples []fit.Example) []fit.Example {
	devices := append([]sweepfile.Device(nil), examples[0].Row.Machine.Devices...)
	devices[composedGPU].Rates = model.Rates{Pinned: 12e9}
	for _, e := range examples {
		e.Row.Machine.Devices = devices
		if row := *e.Row; row.Memory == sweepfile.Pinned {
			row.Memory, row.Partial, row.Workload = sweepfile.Managed, true, "swept"
			row.Points = []sweepfile.Point{{Split: []int{0, 100}, Seconds: []float64{row.Points[10].Median() / 4}}}
			examples = append(examples, fit.Example{Row: &row, Features: e.Features})
		}
	}
	return examples
}

func TestComposingStretchesEachStage(t *testing.T) {
	const megabytes = 1e6
	machine := sweepfile.Machine{Devices: []sweepfile.Device{
		{Device: model.Device{Type: model.CPU, HostMemory: true, Rates: model.Rates{Flops: 8, Latency: 1e-3}}},
		{Device: model.Device{Type: model.GPU, Rates: model.Rates{Flops: 50, Pinned: 48e9}}},
	}}
	row := &sweepfile.Row{Machine: machine, Points: []sweepfile.Point{
		{Split: []int{100, 0}, Seconds: []float64{0.101}, Devices: []sweepfile.Use{{Share: 1}, {}}},
		{Split: []int{50, 50}, Skipped: sweepfile.Hopeless, Estimate: 0.05},
		{Split: []int{0, 100}, Seconds: []float64{0.012}, Devices: []sweepfile.Use{{}, {Share: 1, BytesIn: 480 * megabytes}}},
	}}
	resident := &sweepfile.Row{Machine: machine, Memory: sweepfile.Managed, Workload: "swept", Points: []sweepfile.Point{
		{Split: []int{0, 100}, Seconds: []float64{0.004}, Upload: 0.01},
	}}
	launches := []*launch{{Example: &fit.Example{Row: row}}}
	if composed := compose(launches, nil); len(composed) > 0 {
		t.Error("a launch is composed without its kernel's time")
	}
	composed := compose(launches, []fit.Example{{Row: resident}})
	// The desktop's GPU waits 40 ms for its link, and the laptop's 100 ms for its kernel.
	for i, want := range [][]float64{{0.201, 0.102, 0.042}, {0.401, 0.202, 0.102}} {
		for j, p := range composed[i].Row.Points {
			if math.Abs(p.Median()-want[j]) > 1e-3 {
				t.Errorf("%s at %v takes %g s, want %g", composed[i].simulated, p.Split, p.Median(), want[j])
			}
		}
	}
	desktop := composed[0].Row.Machine.Devices
	if desktop[0].Rates.Flops != 4 || desktop[1].Rates.Flops != 10 || math.Abs(desktop[1].Rates.Pinned-12e9) > 1 || machine.Devices[1].Rates.Flops != 50 {
		t.Errorf("the desktop has %+v, and the measured machine %+v", desktop, machine.Devices)
	}
}

func TestSimulatedMachinesAreScoredApart(t *testing.T) {
	examples := withResidentRows(simulatedExamples(1, "a", "b"))
	r, err := crossValidate(examples, protocol{training: fit.Options{Steps: 10}})
	if err != nil {
		t.Fatal(err)
	}
	if r.Launches != 20 || len(r.Machines) != 1 || len(r.TrainedOn) != 1 || len(r.Simulated) != len(compositions) {
		t.Fatalf("%d launches on %v, trained on %v, and %d simulated machines", r.Launches, r.Machines, r.TrainedOn, len(r.Simulated))
	}
	var page strings.Builder
	if err := r.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	for name, s := range r.Simulated {
		if !strings.Contains(page.String(), name) || !strings.Contains(strings.Join(r.Table(), "\n"), name) {
			t.Errorf("the report or the table lacks the %s", name)
		}
		if s.Launches != 20 || len(s.Baselines) != len(baselineMethods) {
			t.Errorf("%s has %d launches, and the baselines %v", name, s.Launches, s.Baselines)
		}
	}
}
