package native_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler"
	hpart "github.com/hpart/hpart/runtime"
)

func open(t *testing.T, backend hpart.Backend) *hpart.Context {
	t.Helper()
	ctx, err := hpart.Open(hpart.Options{Devices: "cpu", CPU: backend, CacheDir: t.TempDir()})
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := ctx.Close(); err != nil {
			t.Error(err)
		}
	})
	return ctx
}

func randomInts(n int) []int32 {
	random, values := rand.New(rand.NewPCG(uint64(n), 1)), make([]int32, n)
	for i := range values {
		values[i] = int32(random.Uint32())
	}
	return values
}

// agree runs each kernel of a source natively and on the CPU's driver. Its groups end in a gang that is not full.
func agree(t *testing.T, source string) {
	const row, local = 8, 45
	compiled := compile(t, source, compiler.Options{})
	program := hpart.NewProgram(compiled)
	contexts := []*hpart.Context{open(t, hpart.BackendNative), open(t, hpart.BackendOpenCL)}
	for _, k := range compiled.Kernels {
		t.Run(k.Name, func(t *testing.T) {
			t.Parallel()
			for _, groups := range []int{9, 10} {
				n := groups * local
				var results [2][]int32
				for i, ctx := range contexts {
					results[i] = randomInts(row * n)
					err := ctx.Run(program.Kernel(k.Name), hpart.Range{Global: [3]int{n}, Local: [3]int{local}},
						hpart.Buffer(results[i]), hpart.Buffer(randomInts(row*n+1)), hpart.Local(4*local), hpart.Value(int32(n)))
					if err != nil {
						t.Fatal(err)
					}
				}
				for i, want := range results[1] {
					if got := results[0][i]; got != want {
						t.Fatalf("of %d work-items, number %d has %d at %d, and on the driver %d", n, i/row, got, i%row, want)
					}
				}
			}
		})
	}
}

func TestNativeCodeAgreesWithTheDriver(t *testing.T) { agree(t, fixture(t, "agree.cl")) }

func TestGenericPointersFindTheirMemory(t *testing.T) {
	const kernel = `
		void add(int *p, int n, int x) { for (int k = 0; k < n; k++) *p++ += x; }
		kernel void k(global int *out, global const int *in, local int *scratch, int n) {
			int i = get_global_id(0), mine[3] = {1, 2, 3};
			add(mine, in[i] & 3, 5);
			out[i] = mine[0] + mine[1] + mine[2];
			add(out + i, n > 0, 100);
		}`
	program := hpart.NewProgram(compile(t, kernel, compiler.Options{BuildOptions: []string{"-cl-std=CL2.0"}}))
	out := make([]int32, 4)
	err := open(t, hpart.BackendNative).Run(program.Kernel("k"), hpart.Range{Global: [3]int{4}},
		hpart.Buffer(out), hpart.Buffer([]int32{0, 1, 2, 3}), hpart.Local(4), hpart.Value(int32(1)))
	if want := []int32{106, 111, 116, 121}; err != nil || !slices.Equal(out, want) {
		t.Errorf("got %v (%v), want %v", out, err, want)
	}
}

func TestARowWalkSeesItsOwnWritesThroughAnotherArgument(t *testing.T) {
	const kernel = `kernel void k(global int *out, global const int *in, int n) {
		int first = get_global_id(0) * (n + 1);
		for (int j = 0; j < n; j++) out[first + j + 1] = in[first + j] + 1;
	}`
	const items, n = 40, 11
	data := make([]int32, items*(n+1))
	err := open(t, hpart.BackendNative).Run(hpart.NewProgram(compile(t, kernel, compiler.Options{})).Kernel("k"),
		hpart.Range{Global: [3]int{items}}, hpart.Buffer(data), hpart.Buffer(data), hpart.Value(int32(n)))
	for i, got := range data {
		if err != nil || int(got) != i%(n+1) {
			t.Fatalf("element %d is %d (%v)", i, got, err)
		}
	}
}

func TestGeometryOfHalves(t *testing.T) {
	const kernel = `#pragma OPENCL EXTENSION cl_khr_fp16 : enable
		kernel void k(global float *out) {
			half3 x = (half3)(3, 4, 0) * (half)out[0];
			vstore4((float4)(dot(x, x), length(x.xy), normalize(x).x, cross(x, x.zxy).z), 0, out);
		}`
	out := []float32{1, 0, 0, 0}
	err := open(t, hpart.BackendNative).Run(hpart.NewProgram(compile(t, kernel, compiler.Options{})).Kernel("k"), hpart.Range{Global: [3]int{1}}, hpart.Buffer(out))
	if want := []float32{25, 5, 1229.0 / 2048, 9}; err != nil || !slices.Equal(out, want) {
		t.Errorf("got %v (%v), want %v", out, err, want)
	}
}

func TestABoolInMemoryIsZeroOrOne(t *testing.T) {
	const kernel = `kernel void k(global int *out, global const bool *flags) { out[flags[get_global_id(0)]] = 7; }`
	memory := make([]int32, 256)
	err := open(t, hpart.BackendNative).Run(hpart.NewProgram(compile(t, kernel, compiler.Options{})).Kernel("k"),
		hpart.Range{Global: [3]int{2}}, hpart.Buffer(memory[:2]), hpart.Buffer([]uint8{2, 255}))
	if err != nil || memory[1] != 7 || slices.Max(memory[2:]) != 0 {
		t.Errorf("got %v (%v)", memory, err)
	}
}

func TestStrayAccessesAreCaught(t *testing.T) {
	const items = 64
	source := fixture(t, "stray.cl")
	program, ctx := hpart.NewProgram(compile(t, source, compiler.Options{})), open(t, hpart.BackendNative)
	for i, line := range strings.Split(source, "\n") {
		match := regexp.MustCompile(`^KERNEL\((\w+)\).*// => (read|write) (\w+)`).FindStringSubmatch(line)
		if match == nil {
			continue
		}
		t.Run(match[1], func(t *testing.T) {
			t.Parallel()
			for _, far := range []int32{1, -3, 1<<20 + 7, 1<<30 + 1} {
				memory := make([]int32, 3*items)
				var report hpart.Report
				err := ctx.With(hpart.Overrides{Report: &report}).Run(program.Kernel(match[1]), hpart.Range{Global: [3]int{items}, Local: [3]int{items}},
					hpart.Buffer(memory[items:2*items]), hpart.Buffer(slices.Repeat([]int32{far}, items)), hpart.Local(4*items))
				said := strings.Join(report.Warnings, "\n")
				if match[2] == "write" {
					said = fmt.Sprint(err)
				}
				if errors.Is(err, hpart.ErrDataLost) != (match[2] == "write") || !strings.Contains(said, fmt.Sprintf("test.cl:%d", i+1)) || !strings.Contains(said, " "+match[3]) {
					t.Errorf("by %d: the error is %v, and the warnings are %q", far, err, report.Warnings)
				}
				if slices.Max(slices.Concat(memory[:items], memory[2*items:])) != 0 {
					t.Errorf("by %d: memory beside the buffer has changed", far)
				}
			}
		})
	}
}

func TestTheCOfAVersion2ArtifactStillRuns(t *testing.T) {
	stored, err := os.ReadFile("../../artifact/testdata/v2.artifact")
	if err != nil {
		t.Fatal(err)
	}
	type shape struct {
		Width int32
		Shift uint8
	}
	out, bins := make([]float32, 4), make([]uint32, 1)
	err = open(t, hpart.BackendNative).Run(hpart.Embed(string(stored), "").Kernel("rows"), hpart.Range{Global: [3]int{2}},
		hpart.Buffer([]int32{0, 1, 3}), hpart.Buffer([]float32{1, 2, 4}), hpart.Buffer(out), hpart.Buffer(bins), hpart.Value(shape{2, 1}), hpart.Local(4))
	if err != nil || !slices.Equal(out, []float32{0, -1, 0, 6}) || bins[0] != 6 {
		t.Errorf("got %v and %v (%v)", out, bins, err)
	}
}

func TestWorkGroupFunctions(t *testing.T) {
	const kernel = `kernel void k(global int *out, global const int *in) {
		int i = get_global_id(0), x = in[i];
		vstore8((int8)(work_group_reduce_add(x), work_group_scan_inclusive_max(x), work_group_scan_exclusive_min(x),
			work_group_broadcast(x, 3), work_group_all(x), work_group_any(x > 90),
			work_group_scan_exclusive_add((float)x), work_group_reduce_min((ulong)x)), i, out);
	}`
	const local, groups = 21, 4
	in, out := randomInts(local*groups), make([]int32, 8*local*groups)
	for i := range in {
		in[i] = in[i] & 0xffff % 95
	}
	in[local+2] = 0
	program := hpart.NewProgram(compile(t, kernel, compiler.Options{BuildOptions: []string{"-cl-std=CL2.0"}}))
	err := open(t, hpart.BackendNative).Run(program.Kernel("k"), hpart.Range{Global: [3]int{len(in)}, Local: [3]int{local}}, hpart.Buffer(out), hpart.Buffer(in))
	if err != nil {
		t.Fatal(err)
	}
	sum := func(values []int32) (total int32) {
		for _, v := range values {
			total += v
		}
		return total
	}
	truth := map[bool]int32{true: 1}
	for i := range in {
		first := i / local * local
		group, before := in[first:first+local], in[first:i]
		want := []int32{
			sum(group), slices.Max(in[first : i+1]), slices.Min(append([]int32{math.MaxInt32}, before...)),
			group[3], truth[slices.Min(group) > 0], truth[slices.Max(group) > 90], sum(before), slices.Min(group),
		}
		if got := out[8*i:][:8]; !slices.Equal(got, want) {
			t.Fatalf("work-item %d has %v, want %v", i, got, want)
		}
	}
}

func TestASparseRowReadsZeroOnlyWhereItsColumnIsOutside(t *testing.T) {
	const kernel = `kernel void k(global int *y, global const int *starts, global const int *columns, global const int *x) {
		int row = get_global_id(0), sum = 0;
		for (int k = starts[row]; k < starts[row + 1]; k++) sum += x[columns[k]];
		y[row] = sum;
	}`
	const rows, width, length = 700, 5, 50
	compiled := compile(t, kernel, compiler.Options{})
	if source := compiled.Kernels[0].Native.Source; !strings.Contains(source, "scan_words") {
		t.Fatalf("the columns are not scanned:\n%s", source)
	}
	k, ctx := hpart.NewProgram(compiled).Kernel("k"), open(t, hpart.BackendNative)
	starts := make([]int32, rows+1)
	for row := range starts {
		starts[row] = int32(row * width)
	}
	ones := slices.Repeat([]int32{1}, 3*length)
	for _, bad := range []int32{length, -1, math.MinInt32, math.MaxInt32} {
		for _, at := range []int{0, 7, 8, 1023, 1024, 1029, 2500, rows*width - 1} {
			columns, y := slices.Repeat([]int32{length - 1}, rows*width), make([]int32, rows)
			columns[at] = bad
			var report hpart.Report
			err := ctx.With(hpart.Overrides{Report: &report}).Run(k, hpart.Range{Global: [3]int{rows}},
				hpart.Buffer(y), hpart.Buffer(starts), hpart.Buffer(columns), hpart.Buffer(ones[length:2*length]))
			want := slices.Repeat([]int32{width}, rows)
			want[at/width]--
			if err != nil || !slices.Equal(y, want) || len(report.Warnings) != 1 {
				t.Fatalf("with column %d at %d, its row has %d; the error is %v, and the warnings are %q", bad, at, y[at/width], err, report.Warnings)
			}
		}
	}
}

// A build knows its images' formats, so it must not serve a launch that differs only in those.
func TestEachImageFormatGetsItsOwnBuild(t *testing.T) {
	const source = `kernel void k(global float *out, read_only image2d_t in) {
		out[get_global_id(0)] = read_imagef(in, (int2)(get_global_id(0), 0)).x;
	}`
	const width = 70
	ctx, kernel := open(t, hpart.BackendNative), hpart.NewProgram(compile(t, source, compiler.Options{})).Kernel("k")
	pixels := slices.Repeat([]byte{255, 0, 0, 0}, width)
	for _, order := range []hpart.ChannelOrder{hpart.OrderRGBA, hpart.OrderBGRA, hpart.OrderRGBA} {
		out := slices.Repeat([]float32{-1}, width)
		image := hpart.Image(hpart.ImageLayout{Order: order, Type: hpart.UNormInt8, Width: width, Height: 1}, pixels)
		err := ctx.Run(kernel, hpart.Range{Global: [3]int{width}}, hpart.Buffer(out), image)
		red := map[hpart.ChannelOrder]float32{hpart.OrderRGBA: 1, hpart.OrderBGRA: 0}[order]
		if err != nil || slices.Min(out) != red || slices.Max(out) != red {
			t.Errorf("order %#x gives %v (%v), want %v", order, out, err, red)
		}
	}
}

func TestARowThatIsNotWantedMayLieOutside(t *testing.T) {
	const kernel = `kernel void k(global int *out, global const int *wanted, global const int *values, int n) {
		int first = get_global_id(0) * n, sum = 0;
		for (int j = 0; j < n; j++) if (wanted[first + j]) sum += values[first + j];
		out[get_global_id(0)] = sum;
	}`
	const items, n, length = 70, 9, 40*9 + 2
	wanted, values, out, want := make([]int32, items*n), randomInts(length), make([]int32, items), make([]int32, items)
	for i, x := range values {
		wanted[i] = (x | int32(i/(length-1))) & 1
		want[i/n] += wanted[i] * x
	}
	var report hpart.Report
	err := open(t, hpart.BackendNative).With(hpart.Overrides{Report: &report}).Run(hpart.NewProgram(compile(t, kernel, compiler.Options{})).Kernel("k"),
		hpart.Range{Global: [3]int{items}}, hpart.Buffer(out), hpart.Buffer(wanted), hpart.Buffer(values), hpart.Value(int32(n)))
	if err != nil || len(report.Warnings) > 0 || !slices.Equal(out, want) {
		t.Errorf("got %v, want %v; the error is %v, and the warnings are %q", out, want, err, report.Warnings)
	}
}
