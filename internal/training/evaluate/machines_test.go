package evaluate

import (
	"strings"
	"testing"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/fit"
)

func TestAMachineLeftOutIsNeverTrainedOn(t *testing.T) {
	train, test := simulatedExamples(2, "a", "b", "video", "synthetic"), simulatedExamples(2, "a", "b", "video")
	for _, e := range test {
		e.Row.Machine.Cores = 2
	}
	test[0].Row.Partial = true
	opts := protocol{test: test, training: fit.Options{Steps: 10}}
	folds, _, err := divide(train, opts)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range folds {
		for _, e := range f.train {
			if e.Row.Machine.Cores == 2 || e.Row.Family == f.test[0].Row.Family {
				t.Fatalf("the fold of %s trains on %s with %d cores", f.test[0].Row.Family, e.Row.Program, e.Row.Machine.Cores)
			}
		}
	}
	r, err := crossValidate(train, opts)
	if err != nil {
		t.Fatal(err)
	}
	if r.Launches != len(test)-1 || len(r.Machines) != 1 || r.Machines[0] == r.TrainedOn[0] || len(r.Baselines) != len(baselineMethods) {
		t.Errorf("%d launches on %v, trained on %v, with baselines %v", r.Launches, r.Machines, r.TrainedOn, r.Baselines)
	}
}

func TestALoneDeviceCountsInNoShare(t *testing.T) {
	examples := simulatedExamples(1, "a", "b")
	paired := len(examples)
	for _, e := range examples {
		row := *e.Row
		row.Machine.Devices = row.Machine.Devices[:1]
		row.Points = []sweepfile.Point{{Split: []int{100}, Seconds: row.Points[0].Seconds, Devices: []sweepfile.Use{{Share: 1}}}}
		examples = append(examples, fit.Example{Row: &row, Features: e.Features})
	}
	for want, examples := range map[string][]fit.Example{"simulated GPU": examples, "in place)": examples[paired:]} {
		r, err := crossValidate(examples, protocol{training: fit.Options{Steps: 10}})
		if err != nil {
			t.Fatal(err)
		}
		lone := r.Lone[examples[len(examples)-1].Row.Machine.ID()]
		if r.Launches != paired || len(r.Machines) != 1 || !strings.Contains(r.Machines[0], want) {
			t.Errorf("%d launches on %v are scored", r.Launches, r.Machines)
		}
		if lone.Model.Launches != paired/2 || lone.Prior.Median <= 1 || *lone.Model == *lone.Prior {
			t.Errorf("the model is off by %+v, and its prior by %+v", lone.Model, lone.Prior)
		}
	}
}
