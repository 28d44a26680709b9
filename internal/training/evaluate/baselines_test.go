package evaluate

import (
	"slices"
	"testing"

	"github.com/hpart/hpart/internal/training/fit"
	"github.com/hpart/hpart/model"
)

// A baseline whose best setting is the last that it tries might do better beyond it.
func TestBaselinesPeakWithinTheirSettings(t *testing.T) {
	examples, err := fit.Read([]string{"../../../datasets/sweeps/h100.jsonl.gz"})
	if err != nil {
		t.Fatal(err)
	}
	folds, _, err := divide(examples, protocol{})
	if err != nil {
		t.Fatal(err)
	}
	var launches []*launch
	for _, f := range folds {
		addSecondCalls(f.test)
		f.settings = fit.Settings{Variance: nearlyAll}
		if err := f.formulaBaselines(model.NominalPrior(), fit.Options{Steps: 1}); err != nil {
			t.Fatal(err)
		}
		if err := f.splitBaselines(fit.Options{Steps: 1}); err != nil {
			t.Fatal(err)
		}
		launches = append(launches, f.test...)
	}
	best := bestSettings(launches)
	for name, tried := range map[method]int{roofline: len(cautions), neighbours: len(neighbourCounts)} {
		if best[name]%tried == tried-1 {
			t.Errorf("%s is best at the last of its settings", name)
		}
	}
}

func TestNeighboursMayIgnoreSyntheticKernels(t *testing.T) {
	// Generated twins of each launch, far more of them, have their times the wrong way round.
	f := fold{train: simulatedExamples(1, "a")}
	for range 8 {
		for _, e := range simulatedExamples(1, "synthetic") {
			points := e.Row.Points
			for i := range len(points) / 2 {
				a, b := &points[i], &points[len(points)-1-i]
				a.Seconds, b.Seconds = b.Seconds, a.Seconds
			}
			f.train = slices.Insert(f.train, 0, e)
		}
	}
	for _, e := range simulatedExamples(1, "a") {
		f.test = append(f.test, &launch{Example: &e})
	}
	if err := f.learnLabels(fit.Options{Steps: 1}); err != nil {
		t.Fatal(err)
	}
	if got := bestSettings(f.test).shares(f.test, baselineMethods)[string(neighbours)]; got != 1 {
		t.Errorf("nearest neighbours get %.3f of launches that they have seen", got)
	}
}
