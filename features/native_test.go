package features_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/features"
)

func TestNativeRows(t *testing.T) {
	grouped := launch(4096, 1, floats(4096))
	grouped.Local[0] = 8
	for _, test := range []struct {
		kernel       string
		launch       *region.Launch
		row, gathers float64
	}{
		{"saxpy", launch(1000, 1, floats(1000), floats(1000)), 1000, 0},
		{"rows_first", launch(30, 6400, floats(30*6400), integer(6400)), 6400, 0},
		{"own_element", grouped, 8, 0},
		{"lookup", grouped, 8, 1},
		{"prints", launch(1000, 1), 1, 0},
	} {
		k := compile(t, test.kernel)
		v := features.Extract(k, test.launch, region.New(k, test.launch), nil)
		if row, gathers := v[features.NativeRow], v[features.Native(artifact.TableGather)]; row != test.row || gathers != test.gathers {
			t.Errorf("%s has rows of %g and %g gathers, want %g and %g", test.kernel, row, gathers, test.row, test.gathers)
		}
		k.Native = nil // as in an artifact of version 1
		v = features.Extract(k, test.launch, region.New(k, test.launch), nil)
		if v[features.NativeRow] != 0 {
			t.Errorf("%s has rows of %g without native code", test.kernel, v[features.NativeRow])
		}
	}
}

// ofBody returns the features of 65,536 work-items with n = 100, as a launcher's artifact gives them.
func ofBody(t *testing.T, body string) features.Vector {
	t.Helper()
	text := "kernel void k(global const float *x, global float *y, int n) { int i = get_global_id(0); float a = 0; " + body + " y[i] = a; }"
	result, err := compiler.CompileSource("k.cl", []byte(text), compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	stored, err := artifact.Decode(artifact.Encode(result.Program))
	if err != nil {
		t.Fatal(err)
	}
	k, l := stored.Kernel("k"), launch(1<<16, 1, floats(100<<16), floats(1<<16), integer(100))
	return features.Extract(k, l, region.New(k, l), nil)
}

func TestInstructionsFollowTheLaunch(t *testing.T) {
	for _, test := range []struct {
		body        string
		instruction artifact.Instruction
		want        float64
	}{
		{"for (int k = 0; k < n; k++) a += x[k * 65536 + i];", artifact.VectorLoad, 100},
		{"for (int k = 0; k < n; k++) a += x[k * 65536 + i];", artifact.VectorMultiply, 0},
		{"for (int k = 0; k < 3; k++) for (int j = 0; j < n; j++) a += x[j * 65536 + i];", artifact.VectorLoad, 300},
		{"for (int k = 0; k < n; k++) a += x[i * n + k];", artifact.BufferGather, 25},
		{"float b = x[i]; for (int k = 0; k < n; k++) a = a * a + sqrt(b);", artifact.VectorDivide, 1},
		{"if (n > 100) a = sqrt(x[i]); else a = x[i];", artifact.VectorDivide, 0},
		{"if (n > 100) a = x[i]; else a = sqrt(x[i]);", artifact.VectorDivide, 1},
		{"if (n > 100) return; a = sqrt(x[i]);", artifact.VectorDivide, 1},
		{"if (x[i] > 1) a = sqrt(x[i]); else a = 3 / x[i];", artifact.VectorDivide, 2},
		{"if (i % 7 == 1 || i % 7 > 2) a = sqrt(x[i]);", artifact.VectorDivide, 1},
		{"if (i < 20) a = sqrt(x[i]);", artifact.VectorDivide, 0},
		{"local float t[64]; t[i & 63] = 1; barrier(CLK_LOCAL_MEM_FENCE); a = t[(int)x[i] & 63];", artifact.TinyGather, 1},
		{"for (int k = 0; k < n; k++) if (x[i * n + k] > 0) a += x[i * n + k + 65536];", artifact.BufferGather, 50},
		{"a = vload_half(i, (global const half *)x);", artifact.VectorSimple, 1},
		{"a = vload4((int)x[i], x).w + vload4((int)x[i], x).x;", artifact.VectorStrided, 3},
		{"a = x[3 * i];", artifact.VectorStrided, 1},
		{"a = x[(int)x[i]];", artifact.BufferGather, 1},
		{"a = exp(x[i]);", artifact.VectorStore, 1},
	} {
		v := ofBody(t, test.body)
		if got := v[features.Native(test.instruction)]; math.Abs(got-test.want) > 0.01*max(test.want, 1) {
			t.Errorf("%q has %g of %s, want %g", test.body, got, test.instruction, test.want)
		}
	}
}

func TestOnlyALongRecurrenceStalls(t *testing.T) {
	stalls := func(step string) float64 {
		return ofBody(t, "float b = x[i]; for (int k = 0; k < n; k++) "+step)[features.Native(artifact.Stall)]
	}
	if chained, apart := stalls("a = sqrt(sqrt(a + b));"), stalls("a += sqrt(sqrt(k + b));"); chained < 400 || apart > chained/3 {
		t.Errorf("100 steps stall for %g cycles in a chain, and for %g apart", chained, apart)
	}
}

func TestSharesOfNativeCode(t *testing.T) {
	copying := ofBody(t, "a = x[i];")
	for feature, body := range map[features.Feature]string{
		features.NativeMasked: "if (x[i] > 0) a = exp(x[i + 1]);",
		features.NativeUneven: "a = x[i]; while (a < 9) a = a * a + 1;",
	} {
		if got := ofBody(t, body)[feature]; got < 0.3 || got > 1 || copying[feature] != 0 {
			t.Errorf("%s is %g in %q, and %g in a copy", feature, got, body, copying[feature])
		}
	}
}

func TestLongChainOfArmsIsCounted(t *testing.T) {
	var body strings.Builder
	for k := range 100 {
		fmt.Fprintf(&body, "if (x[i] == %d) a = x[i + %[1]d]; else ", k+1)
	}
	if loads := ofBody(t, body.String()+"a = 1;")[features.Native(artifact.VectorLoad)]; loads < 100 {
		t.Errorf("100 arms have %g loads", loads)
	}
}

func TestWorkItemsThatShareAStretchAllWalkIt(t *testing.T) {
	const text = `kernel void k(global const int *starts, global const float *x, global float *y) {
		int bag = get_global_id(1);
		float sum = 0;
		for (int j = starts[bag]; j < starts[bag + 1]; j++) sum += x[j];
		y[bag * 16 + get_global_id(0)] = sum;
	}`
	result, err := compiler.CompileSource("k.cl", []byte(text), compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	k, l := result.Program.Kernel("k"), launch(16, 100, floats(101), floats(1200), floats(1600))
	v := features.Extract(k, l, region.New(k, l), nil)
	if trips := v[features.Count(artifact.LoopIteration)]; math.Round(trips) != 12 {
		t.Errorf("100 bags of 1,200 elements take %g trips, want 12", trips)
	}
}
