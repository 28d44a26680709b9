package adaptive

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/fit"
	"github.com/hpart/hpart/model"
	hpart "github.com/hpart/hpart/runtime"
)

func TestFourManagedLaunchesMakeARow(t *testing.T) {
	path := filepath.Join(t.TempDir(), "learned.jsonl")
	b := open(t, func(o *hpart.Options) { o.Learned, o.Adapt = path, hpart.AdaptSplit })
	l := b.launch(Case{"stencil", 1 << 10, Managed})
	l.adapt(4)
	if err := errors.Join(l.err, b.ctx.Close()); err != nil {
		t.Fatal(err)
	}
	if examples, err := fit.Read([]string{path}); err != nil || len(examples) != 1 {
		t.Errorf("got %d rows, %v", len(examples), err)
	}
}

func TestManagedLoopTrainsTheModel(t *testing.T) {
	path := filepath.Join(t.TempDir(), "learned.jsonl")
	b := open(t, func(o *hpart.Options) { o.Learned, o.Adapt = path, hpart.AdaptSplit })
	l := b.launch(Case{"stencil", 1 << 16, Managed})
	l.adapt(600)
	if err := errors.Join(l.err, b.ctx.SaveLearned(path), b.ctx.Close()); err != nil {
		t.Fatal(err)
	}
	examples, err := fit.Read([]string{path})
	if err != nil || len(examples) != 1 || examples[0].Row.Memory != sweepfile.Managed {
		t.Fatalf("two saves gave %d rows, %v", len(examples), err)
	}
	e := &examples[0]
	point := e.Row.Best()
	predicted := func() float64 {
		parameters, err := fit.Train(examples, fit.Options{Steps: 50})
		if err != nil {
			t.Fatal(err)
		}
		m, err := model.New(parameters)
		if err != nil {
			t.Fatal(err)
		}
		forecast := m.Predict(&e.Features, e.Devices())
		return forecast.Seconds(fit.Shares(point))
	}
	first := predicted()
	for _, p := range e.Row.Points {
		for i := range p.Seconds {
			p.Seconds[i] *= 4
		}
	}
	if second := predicted(); second < 1.5*first {
		t.Errorf("times four times as long moved the prediction from %g to %g s", first, second)
	}
}
