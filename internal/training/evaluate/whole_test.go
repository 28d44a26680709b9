package evaluate

import (
	"slices"
	"testing"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/fit"
	"github.com/hpart/hpart/internal/training/simulated"
	"github.com/hpart/hpart/model"
)

func TestTacticsAreLearntWhereTheyGain(t *testing.T) {
	rows, vectors := simulated.Sweep(1, 4, "a", "b", "c", "d", "e", "f", "g", "h", "held out")
	simulated.AddTactics(1, rows)
	var f fold
	for i := range rows {
		if e := (fit.Example{Row: &rows[i], Features: vectors[i]}); e.Row.Family == "held out" {
			f.test = append(f.test, &launch{Example: &e, family: e.Row.Program})
		} else {
			f.train = append(f.train, e)
		}
	}
	trained, err := fit.Train(f.train, fit.Options{Steps: 100})
	if err != nil {
		t.Fatal(err)
	}
	if trained.Tactician == nil || !slices.Equal(trained.Tactician.Tactics, []model.Tactic{model.ByMapping}) {
		t.Fatalf("training kept %+v, want only the tactic that gains", trained.Tactician)
	}
	m, err := model.New(trained)
	if err != nil {
		t.Fatal(err)
	}
	stored, err := m.Encode()
	if err != nil {
		t.Fatal(err)
	}
	m, err = model.Decode("trained", stored)
	if err != nil {
		t.Fatal(err)
	}
	f.choose(m)
	on := func(memory sweepfile.Memory) *WholeChoice {
		return wholeChoice(filter(f.test, func(l *launch) bool { return l.Row.Memory == memory }))
	}
	if w := on(sweepfile.Pinned); w.OverSplit < 1.03 || w.Tactics["mapping"] == 0 || w.OverFixed < 1 {
		t.Errorf("on pinned memory: %+v", w)
	}
	if w := on(sweepfile.Ordinary); w.OverSplit != 1 || len(w.Tactics) > 0 {
		t.Errorf("on ordinary memory: %+v", w)
	}
}
