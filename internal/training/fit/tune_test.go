package fit

import (
	"slices"
	"testing"

	"github.com/hpart/hpart/internal/training/simulated"
)

func familyExamples(families ...string) []Example {
	rows, vectors := simulated.Sweep(1, 2, families...)
	examples := make([]Example, len(rows))
	for i := range rows {
		examples[i] = Example{Row: &rows[i], Features: vectors[i]}
	}
	return examples
}

func TestInnerFoldsKeepFamiliesApart(t *testing.T) {
	examples := familyExamples("a", "b", "c", "d", "synthetic")
	examples[0].Row.Partial = true
	tested := 0
	for _, f := range divide(examples) {
		for _, s := range f.test {
			tested++
			if s.Row.Synthetic || s.Row.Partial || slices.ContainsFunc(f.fit.samples, func(o sample) bool { return o.Row.Family == s.Row.Family }) {
				t.Fatalf("%s is scored where it must not be", s.Row.Program)
			}
		}
	}
	if tested != 79 {
		t.Errorf("%d launches are scored, want 79", tested)
	}
}

func TestTuningFollowsTheExamples(t *testing.T) {
	// Generated kernels whose times are the wrong way round should count for little.
	examples := familyExamples("a", "b", "c", "synthetic", "synthetic", "synthetic")
	for _, e := range examples {
		if points := e.Row.Points; e.Row.Synthetic {
			for i := range len(points) / 2 {
				a, b := &points[i], &points[len(points)-1-i]
				a.Seconds, b.Seconds = b.Seconds, a.Seconds
			}
		}
	}
	first, err := Tune(examples, Options{Steps: 10})
	if err != nil || first.Synthetic >= untuned().Synthetic {
		t.Errorf("got %+v, %v", first, err)
	}
	if again, _ := Tune(examples, Options{Steps: 10}); again != first {
		t.Errorf("got %+v, then %+v", first, again)
	}
}
