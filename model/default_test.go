package model

import (
	"reflect"
	"testing"

	"github.com/hpart/hpart/features"
)

func TestDefaultIsCurrent(t *testing.T) {
	checked, err := Decode("built-in default", defaultFile)
	if err != nil {
		t.Fatalf("%v; run go generate ./model", err)
	}
	if m := Default(); !reflect.DeepEqual(m, checked) || m.parameters.Head == nil || m.Origin().Launches == 0 {
		t.Error("the default model is not trained")
	}
}

func TestDefaultChoosesEachKindOfSplit(t *testing.T) {
	for _, test := range []struct {
		name      string
		launch    *features.Vector
		low, high float64 // the GPU's share
	}{
		{"a large sum in ordinary memory", streaming(1<<26, 1, features.Ordinary), 0, 0},
		{"a large sum in pinned memory", streaming(1<<26, 1, features.Pinned), 0.2, 0.7},
		{"much arithmetic", streaming(1<<20, 20000, features.Ordinary), 1, 1},
	} {
		if s := sharesOf(Default(), test.launch, server...)[1]; s < test.low || s > test.high {
			t.Errorf("%s: the GPU gets %.2f, want %g to %g", test.name, s, test.low, test.high)
		}
	}
}

func BenchmarkDecodeDefault(b *testing.B) {
	for b.Loop() {
		if _, err := Decode("default.json", defaultFile); err != nil {
			b.Fatal(err)
		}
	}
}
