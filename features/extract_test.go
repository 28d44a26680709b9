package features_test

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"testing"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/features"
)

const source = `
kernel void saxpy(global const float *x, global float *y) {
	size_t i = get_global_id(0);
	y[i] += 2.0f * x[i];
}
kernel void gemv(global const float *a, global const float *x, global float *y, int n) {
	int row = get_global_id(0);
	float sum = 0;
	for (int j = 0; j < n; j++) sum += a[row * n + j] * x[j];
	y[row] = sum;
}
kernel void rows_first(global float *out, int width) {
	out[get_global_id(0) * width + get_global_id(1)] = 1;
}
kernel void interior(global float *out, int width) {
	out[(get_global_id(1) + 1) * width + get_global_id(0) + 1] = 1;
}
kernel void csr(global const int *starts, global const float *values, global float *y) {
	int row = get_global_id(0);
	float sum = 0;
	for (int j = starts[row]; j < starts[row + 1]; j++) sum += values[j];
	y[row] = sum;
}
kernel void scatter(global const int *where, global float *out) {
	out[where[get_global_id(0)]] = 1;
}
kernel void own_element(global int *x) {
	local int t[256];
	t[get_local_id(0)] = x[get_global_id(0)];
	barrier(CLK_LOCAL_MEM_FENCE);
	x[get_global_id(0)] = t[0];
}
kernel void lookup(global int *x) {
	local int t[256];
	t[get_local_id(0)] = x[get_global_id(0)];
	barrier(CLK_LOCAL_MEM_FENCE);
	int v = x[get_global_id(0)] & 7;
	x[get_global_id(0)] = t[v & 7];
}
kernel void prints(void) { printf("%d\n", (int)get_global_id(0)); }
`

func compile(t testing.TB, name string) *artifact.Kernel {
	t.Helper()
	result, err := compiler.CompileSource("test.cl", []byte(source), compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result.Program.Kernel(name)
}

func launch(x, y int64, args ...region.Arg) *region.Launch {
	l := &region.Launch{Dims: 1, Global: [3]int64{x, y, 1}, Local: [3]int64{1, 1, 1}, Args: args}
	if y > 1 {
		l.Dims = 2
	}
	return l
}

func floats(n int64) region.Arg { return region.Arg{Size: 4 * n} }

func integer(n uint32) region.Arg { return region.Arg{Data: binary.LittleEndian.AppendUint32(nil, n)} }

func TestExtract(t *testing.T) {
	type want = map[features.Feature]float64
	for _, test := range []struct {
		kernel string
		launch *region.Launch
		memory []features.Memory
		want   want
	}{
		{"saxpy", launch(1001, 1, floats(1001), floats(1001)), []features.Memory{features.Pinned}, want{
			features.WorkItems: 1001, features.Slabs: 1001, features.LoadUnit: 8, features.StoreUnit: 4, features.InLoops: 0,
			features.InSplit: 8008, features.InWhole: 0, features.OutSplit: 4004, features.OutWhole: 0,
			features.PinnedIn: 0.5, features.PinnedOut: 0, features.Footprint: 8008, features.Transfers: 3,
		}},
		{"saxpy", launch(1, 1, floats(1), floats(1)), nil, want{features.Slabs: 1, features.InWhole: 8, features.InSplit: 0}},
		{"saxpy", launch(0, 1, floats(0), floats(0)), nil, want{features.WorkItems: 0, features.Footprint: 0}},
		{"gemv", launch(1000, 1, floats(1000*50), floats(50), floats(1000), integer(50)), nil, want{
			features.Count(artifact.LoopIteration): 50, features.LoadStrided: 200, features.LoadUniform: 200,
			features.InSplit: 200000, features.InWhole: 200, features.OutSplit: 4000, features.MergeBytes: 0, features.StreamBytes: 4000,
		}},
		{"rows_first", launch(30, 6400, floats(30*6400), integer(6400)), nil, want{
			features.Slabs: 30, features.Dimensions: 2, features.InSplit: 0, features.OutSplit: 30 * 6400 * 4,
		}},
		{"interior", launch(30, 30, floats(32*32), integer(32)), nil, want{features.GappedBytes: 30 * 30 * 4}},
		{"csr", launch(100, 1, floats(101), floats(2000), floats(100)), nil, want{features.IndexBytes: 404, features.GappedBytes: 0}},
		{"scatter", launch(10000, 1, floats(10000), floats(50000)), nil, want{
			features.StoreIrregular: 4, features.InSplit: 4e4, features.InWhole: 2e5, features.OutWhole: 2e5, features.MergeBytes: 2e5,
			features.GatherBytes: 2e5,
		}},
	} {
		k := compile(t, test.kernel)
		v := features.Extract(k, test.launch, region.New(k, test.launch), test.memory)
		for f, want := range test.want {
			if !(math.Abs(v[f]-want) <= 1e-6) {
				t.Errorf("%s over %v: %v is %g, want %g", test.kernel, test.launch.Global, f, v[f], want)
			}
		}
	}
}

func TestVersionFollowsTheList(t *testing.T) {
	var v features.Vector
	if n := len(v.Map()); n != len(v) {
		t.Errorf("%d names for %d features", n, len(v))
	}
	sum := crc32.NewIEEE()
	for f := range v {
		sum.Write([]byte(features.Feature(f).String() + "\n"))
	}
	if got, want := fmt.Sprintf("version %d: %08x", features.Version, sum.Sum32()), "version 3: 6ad4c4d4"; got != want {
		t.Errorf("the list is %s, but was %s; a changed list needs a new Version", got, want)
	}
}

func BenchmarkExtract(b *testing.B) {
	k := compile(b, "gemv")
	l := launch(4096, 1, floats(4096*4096), floats(4096), floats(4096), integer(4096))
	e := region.New(k, l)
	b.ReportAllocs()
	for b.Loop() {
		features.Extract(k, l, e, nil)
	}
}
