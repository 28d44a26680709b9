package features_test

import (
	"testing"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/features"
)

func TestOnlyBranchesThatPartAGroupDiverge(t *testing.T) {
	for body, diverges := range map[string]bool{
		"if (a > 0) x[i] = 1;":                                   false,
		"x[i] = a * a > 2 ? x[i] : sin(x[i]);":                   false,
		"if (in[0] > 0) x[i] = 1;":                               false,
		"if (get_group_id(0) % 2) x[i] = 1;":                     false,
		"switch ((int)a) { case 1: x[i] = 1; }":                  false,
		"for (int j = 0; j < counts[0]; j++) x[i] += 1;":         false,
		"if (a > i) x[i] = 1;":                                   true,
		"x[i] = in[i] > 0 ? x[i] : sin(x[i]);":                   true,
		"switch ((int)in[i]) { case 1: x[i] = 1; }":              true,
		"for (int j = 0; j < counts[i]; j++) x[i] += 1;":         true,
		"float s = in[i] > 0; if (s > a) x[i] = 1;":              true,
		"x[i] = positive(a) + positive(in[i]); /* both kinds */": true,
	} {
		text := `float positive(float v) { if (v > 0) return v; return 0; }
			kernel void k(global float *x, global const float *in, global const int *counts, float a) {
				int i = get_global_id(0);` + body + "}"
		result, err := compiler.CompileSource("test.cl", []byte(text), compiler.Options{})
		if err != nil {
			t.Fatal(err)
		}
		k, l := result.Program.Kernel("k"), launch(1024, 1, floats(1024), floats(1024), floats(1024), integer(0))
		l.Local[0] = 64
		v := features.Extract(k, l, region.New(k, l), nil)
		if n := v[features.Count(artifact.DivergentBranch)]; (n > 0) != diverges {
			t.Errorf("%s has %g divergent branches", body, n)
		}
	}
}
