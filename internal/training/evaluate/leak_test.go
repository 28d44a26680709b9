package evaluate

import (
	"strings"
	"testing"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/fit"
)

func TestAKernelUnderTwoNamesIsHeldOutOnce(t *testing.T) {
	const copies = "kernel void k(global int *x) { x[get_global_id(0)] = 1; }"
	const doubles = "kernel void k(global int *x) { x[get_global_id(0)] *= 2; }"
	row := func(name, kernel, source string) sweepfile.Row {
		r := *simulatedExamples(1, name)[0].Row
		r.Kernel, r.Source, r.Args = kernel, source, []sweepfile.Arg{{Name: "x", Bytes: 4 * r.Size}}
		return r
	}
	examples, err := fit.Examples([]sweepfile.Row{row("small", "", copies), row("large", "k", copies), row("other", "", doubles)})
	if err != nil {
		t.Fatal(err)
	}
	recorded := examples[0]
	recorded.Row = &sweepfile.Row{Program: "launcher", Family: "launcher", Artifact: "compiled", Partial: true}
	folds, _, err := divide(append([]fit.Example{recorded}, examples...), protocol{})
	if err != nil || len(folds) != 2 {
		t.Fatalf("%d folds, %v", len(folds), err)
	}
	for _, f := range folds {
		for _, e := range f.train {
			if (e.Row.Source == doubles) == (f.test[0].Row.Source == doubles) {
				t.Errorf("the fold of %s trains on %s", f.test[0].Row.Program, e.Row.Program)
			}
		}
	}
	if _, _, err := divide(examples[:2], protocol{}); err == nil || !strings.Contains(err.Error(), "at least two") {
		t.Errorf("one kernel under two names: %v", err)
	}
}

func TestTuningNeverSeesASealedFamily(t *testing.T) {
	tuning := protocol{Options: Options{Tuning: true}}
	folds, heldOut, err := divide(simulatedExamples(2, "a", "video"), tuning)
	if err != nil || heldOut != "program" {
		t.Fatalf("held out by %q, %v", heldOut, err)
	}
	for _, f := range folds {
		if len(f.train) != 10 || f.train[0].Row.Family != "a" || len(f.test) != 10 || f.test[0].Row.Family != "a" {
			t.Errorf("a fold trains on %d launches and tests %d of %s", len(f.train), len(f.test), f.test[0].Row.Family)
		}
	}
	if _, _, err := divide(simulatedExamples(2, "video", "geometry"), tuning); err == nil {
		t.Error("only sealed families: no error")
	}
}

func TestAMachineLeftOutMustBeAnother(t *testing.T) {
	examples := simulatedExamples(1, "a", "b")
	if _, _, err := divide(examples, protocol{test: examples}); err == nil || !strings.Contains(err.Error(), "not left out") {
		t.Errorf("got %v", err)
	}
}
