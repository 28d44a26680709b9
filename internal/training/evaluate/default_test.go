package evaluate

import (
	"slices"
	"testing"

	"github.com/hpart/hpart/datasets"
	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/fit"
	"github.com/hpart/hpart/internal/training/sweep"
	"github.com/hpart/hpart/model"
)

// The default model was trained on these sweeps, so this says nothing of unseen
// programs. It notices when the compiler's counts drift from those that it learnt.
func TestDefaultStillFitsItsSweeps(t *testing.T) {
	t.Run("native", func(t *testing.T) { checkDefault(t, "h100-native.jsonl.gz") })
	t.Run("driver", func(t *testing.T) { checkDefault(t, "h100.jsonl.gz") })
}

func checkDefault(t *testing.T, file string) {
	rows, err := sweep.Read("../../../datasets/sweeps/" + file)
	if err != nil {
		t.Fatal(err)
	}
	examples, err := fit.Examples(slices.DeleteFunc(rows, func(r sweepfile.Row) bool { return r.Synthetic }))
	if err != nil {
		t.Fatal(err)
	}
	var f fold
	programs := map[string]bool{}
	for i := range examples {
		programs[examples[i].Row.Program] = true
		f.test = append(f.test, &launch{Example: &examples[i]})
	}
	if i := slices.IndexFunc(datasets.Recorded, func(name string) bool { return !programs[name] }); i >= 0 {
		t.Errorf("the sweep lacks %s", datasets.Recorded[i])
	}
	f.choose(model.Default())
	if err := f.record(roofline, model.Parameters{Prior: model.NominalPrior()}); err != nil {
		t.Fatal(err)
	}
	r := summarise(f.test)
	t.Logf("%.3f of the oracle; chosen %v, best %v; times within %.2f", r.OracleShare, r.Chosen, r.Best, r.TimeError)
	if r.OracleShare < 0.93 || r.Chosen[cpuAlone] == 0 || r.Chosen[gpuAlone] == 0 || r.Chosen[mix] == 0 {
		t.Errorf("the default gets %.3f of the oracle and chooses %v; run go generate ./model", r.OracleShare, r.Chosen)
	}
}
