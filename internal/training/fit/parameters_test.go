package fit

import (
	"math"
	"testing"

	"github.com/hpart/hpart/model"
)

// The trainer and inference each have their own code for a network.
func TestModelPredictsWhatWasTrained(t *testing.T) {
	examples := simulatedExamples(1, 4)
	p := mustTrain(t, examples, Options{Steps: 20})
	first := p.Head.Networks[0]
	first[len(first)-1].Bias[0] = 100 // beyond logLimit, even in the average
	m := mustModel(t, p)
	for _, s := range newSamples(examples) {
		components := p.Head.Projection.Apply(p.Prior.Inputs(&s.Features, s.devices))
		factors := make([]float64, p.Prior.Factors())
		for _, n := range p.Head.Networks {
			for k, x := range n.Apply(components) {
				factors[k] += x / float64(len(p.Head.Networks))
			}
		}
		for k, x := range factors {
			factors[k] = math.Exp(min(max(x, -logLimit), logLimit))
		}
		var plain, trained model.Forecast
		p.Prior.Predict(&plain, &s.Features, s.devices)
		p.Prior.Correct(&trained, &plain, factors)
		read := m.Predict(&s.Features, s.devices)
		for _, sp := range s.splits {
			if got, want := read.Seconds(sp.shares), trained.Seconds(sp.shares); math.Abs(got/want-1) > 1e-3 {
				t.Fatalf("%s at %v: the model predicts %g s, and the trainer %g s", s.Row.Program, sp.shares, got, want)
			}
		}
	}
}
