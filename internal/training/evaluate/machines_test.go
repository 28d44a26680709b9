package evaluate

import (
	"testing"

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
