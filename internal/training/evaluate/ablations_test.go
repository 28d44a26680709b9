package evaluate

import (
	"slices"
	"testing"

	"github.com/hpart/hpart/internal/training/fit"
	"github.com/hpart/hpart/model"
)

func TestNoRateReachesTheAblationWithoutCalibration(t *testing.T) {
	opts := protocol{training: fit.Options{Steps: 10}}
	choices := func(gpu model.Rates) (calibrated, withheld []int) {
		examples := simulatedExamples(3, "a", "b")
		for _, e := range examples {
			e.Row.Machine.Devices = slices.Clone(e.Row.Machine.Devices)
			e.Row.Machine.Devices[1].Rates = gpu
		}
		folds, _, err := divide(examples, opts)
		if err != nil {
			t.Fatal(err)
		}
		if err := folds[0].run(opts); err != nil {
			t.Fatal(err)
		}
		for _, l := range folds[0].test {
			calibrated = append(calibrated, l.chosen)
			withheld = append(withheld, l.others[noCalibration][0])
		}
		return calibrated, withheld
	}
	fast, fastWithheld := choices(model.Rates{Flops: 3e12, Pinned: 12e9, Ordinary: 5e9, Latency: 1e-4})
	slow, slowWithheld := choices(model.Rates{Flops: 1e3, Pinned: 1e3, Ordinary: 1e3, Latency: 1e3})
	if slices.Equal(fast, slow) {
		t.Fatal("the rates do not matter even to the whole model")
	}
	if !slices.Equal(fastWithheld, slowWithheld) {
		t.Errorf("the rates change the choices from %v to %v", fastWithheld, slowWithheld)
	}
}
