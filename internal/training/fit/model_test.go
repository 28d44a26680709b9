package fit

import (
	"math"
	"testing"

	"github.com/hpart/hpart/model"
)

// The trainer corrects a stored forecast, where inference predicts in one call.
func TestModelPredictsWhatWasTrained(t *testing.T) {
	examples := simulatedExamples(1, 4)
	p := mustTrain(t, examples, Options{Steps: 20})
	stored, err := mustModel(t, p).Encode()
	if err != nil {
		t.Fatal(err)
	}
	m, err := model.Decode("trained", stored)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range newSamples(examples) {
		factors := make([]float64, model.NumFactors)
		p.Head.Factors(factors, p.Prior.Inputs(&s.Features, s.devices))
		var plain, trained model.Forecast
		p.Prior.Predict(&plain, &s.Features, s.devices)
		trained.Correct(&plain, factors)
		read := m.Predict(&s.Features, s.devices)
		for _, sp := range s.splits {
			got, want := read.Seconds(sp.shares), trained.Seconds(sp.shares)
			if math.Abs(got/want-1) > 1e-3 {
				t.Fatalf("%s at %v: the model predicts %g s, and the trainer %g s", s.Row.Program, sp.shares, got, want)
			}
		}
	}
}
