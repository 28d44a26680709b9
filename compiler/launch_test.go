package compiler_test

import (
	"math"
	"testing"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
)

const (
	product = `kernel void k(global const float *a, global const float *b, global float *c, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[y * n + k] * b[k * n + x];
    c[x * n + y] = exp(sum);
}`
	productLaunch = "512x512 n=512 a[262144] b[262144] c[262144]"

	sparse = `kernel void k(global const int *row, global const int *column, global const float *x, global float *y)
{
    float sum = 0;
    for (int j = row[get_global_id(0)]; j < row[get_global_id(0) + 1]; j++)
        sum += x[column[j]];
    y[get_global_id(0)] = sum;
}`
	sparseLaunch = "4 row=[0 20 50 90 100] column[100]"
)

func near(got, want float64) bool { return math.Abs(got-want) <= 1e-9*want }

func TestProfile(t *testing.T) {
	k := compile(t, product).Kernels[0]
	p := region.New(k, parseLaunch(t, k, productLaunch)).Profile()
	if !near(p.Counts[artifact.FloatOp], 1024) || !near(p.Counts[artifact.FloatSpecial], 1) || p.InLoops < 0.99 || p.Guessed != 0 ||
		!near(p.Loads[region.Uniform], 2048) || !near(p.Loads[region.Unit], 2048) || !near(p.Stores[region.Strided], 4) {
		t.Errorf("matrix product: %+v", p)
	}

	k = compile(t, sparse).Kernels[0]
	p = region.New(k, parseLaunch(t, k, sparseLaunch)).Profile()
	if !near(p.Counts[artifact.FloatOp], 25) || !near(p.Loads[region.Irregular], 100) || !near(p.Loads[region.Strided], 100) || p.Guessed < 0.9 {
		t.Errorf("sparse product: %+v", p)
	}
}

func TestMostIterations(t *testing.T) {
	const vast = 1 << 30
	for loops, want := range map[string][2]float64{
		"":                                    {0, 0},
		"for (int j = 0; j < n; j++) s *= 3;": {100, 101},
		"for (int j = 0; j < n && s < 9; j++) s *= 3;":                          {100, 101},
		"for (int j = 0; j < i; j++) s *= 3;":                                   {255, 256},
		"for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) s *= 3;":       {10100, 10400},
		"for (int j = 0; j < length[i]; j++) s *= 3;":                           {vast, math.Inf(1)},
		"while (s < 9) s *= 3;":                                                 {vast, math.Inf(1)},
		"for (int j = 0; j < 2; j++) { again: s *= 3; if (s < 9) goto again; }": {vast, math.Inf(1)},
	} {
		k := compile(t, "kernel void k(global const int *length, global float *x, int n) { int i = get_global_id(0); float s = x[i]; "+loops+" x[i] = s; }").Kernels[0]
		if got := region.MostIterations(k, parseLaunch(t, k, "256 n=100")); got < want[0] || got > want[1] {
			t.Errorf("%s: %v iterations, want %v to %v", loops, got, want[0], want[1])
		}
	}
}

func TestTraffic(t *testing.T) {
	const matrix = 4 << 18
	k := compile(t, product).Kernels[0]
	got := region.New(k, parseLaunch(t, k, productLaunch)).Traffic(region.Slice{Hi: [3]int64{512, 128, 1}})
	for i, want := range []region.Traffic{
		{In: matrix / 4, Window: matrix / 4},
		{In: matrix, Window: matrix},
		{Out: matrix / 4, Window: matrix - 384*4},
	} {
		if got[i] != want {
			t.Errorf("%s: got %+v, want %+v", k.Params[i].Name, got[i], want)
		}
	}
}

func TestProbesNoticeNewIndexData(t *testing.T) {
	k := compile(t, sparse).Kernels[0]
	launch := parseLaunch(t, k, sparseLaunch)
	e := region.New(k, launch)
	e.Footprints(region.Slice{Hi: [3]int64{2, 1, 1}})
	if !e.Probes().Hold(launch.Args) {
		t.Error("the probes do not hold for the data that they were made on")
	}
	for _, other := range []string{"4 row=[0 20 51 90 100]", "4 row[5]"} {
		if e.Probes().Hold(parseLaunch(t, k, other).Args) {
			t.Errorf("the probes hold for %s", other)
		}
	}
}

func BenchmarkBinding(b *testing.B) {
	k := compile(b, product).Kernels[0]
	launch := parseLaunch(b, k, productLaunch)
	half := region.Slice{Hi: [3]int64{256, 512, 1}}
	for name, ask := range map[string]func(*region.Evaluator){
		"footprints": func(e *region.Evaluator) { e.Footprints(half) },
		"traffic":    func(e *region.Evaluator) { e.Traffic(half) },
		"profile":    func(e *region.Evaluator) { e.Profile() },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				ask(region.New(k, launch))
			}
		})
	}
}

// A merge takes whole stores, so it must not be told that a packed member is aligned.
func TestStoresToPackedMembers(t *testing.T) {
	k := compile(t, `typedef struct __attribute__((packed)) { char tag; int v; } P;
		kernel void k(global P *a) { ((global P *)((ulong)a + 5 * get_global_id(0)))->v = 1; }`).Kernels[0]
	launch := parseLaunch(t, k, "8")
	stores := region.New(k, launch).Footprints(launch.Whole())[0].Stores
	if len(stores) != 1 || stores[0].Period != 1 {
		t.Errorf("got %+v", stores)
	}
}
