package evaluate

import (
	"slices"
	"testing"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/training/internal/fit"
	"github.com/hpart/hpart/training/internal/sweep"
)

// The default model was trained on this sweep, so this says nothing of unseen
// programs. It notices when the compiler's counts drift from those that it learnt.
func TestDefaultStillFitsItsSweep(t *testing.T) {
	rows, err := sweep.Read("../../datasets/sweeps/h100.jsonl.gz")
	if err != nil {
		t.Fatal(err)
	}
	examples, err := fit.Examples(slices.DeleteFunc(rows, func(r sweep.Row) bool { return r.Synthetic }))
	if err != nil {
		t.Fatal(err)
	}
	var launches []*launch
	for i := range examples {
		l := &launch{Example: &examples[i]}
		l.forecast = model.Default().Predict(&l.Features, l.Devices())
		l.chosen = l.pick(&l.forecast)
		launches = append(launches, l)
	}
	r := summarise(launches)
	if r.OracleShare < 0.95 || r.Chosen[cpuAlone] == 0 || r.Chosen[gpuAlone] == 0 || r.Chosen[mix] == 0 {
		t.Errorf("the default gets %.3f of the oracle and chooses %v; run go generate ./model", r.OracleShare, r.Chosen)
	}
}
