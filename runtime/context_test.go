package hpart

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

func TestMistakesAreClearErrors(t *testing.T) {
	c := open(t, Options{})
	x, y := Buffer(make([]float32, 64)), make([]float32, 64)
	good := []Arg{Value(float32(2)), x, Buffer(y)}
	for _, test := range []struct {
		r    Range
		args []Arg
		want string
	}{
		{Range1D(64), good[:2], "takes 3 arguments (a, x, y), and got 2"},
		{Range1D(64), []Arg{Value(2.0), x, x}, "argument a: a float has 4 bytes, and got 8"},
		{Range1D(64), []Arg{x, x, x}, "argument a: it must be a value, and got a buffer"},
		{Range1D(64), []Arg{good[0], {}, x}, "argument x: it must be a buffer, and got nothing"},
		{Range1D(64), []Arg{good[0], RawBuffer(nil, 8), x}, "null pointer"},
		{Range1D(65), good, "too small"},
		{Range1D(64).WithOffset(1), good, "too small"},
		{Range1D(-1), good, "negative"},
		{Range1D(64).WithLocal(7), good, "64 is not a multiple of the local size 7"},
		{Range1D(64).WithLocal(8, 8), good, "but no global size"},
		{Range2D(8, 8).WithLocal(8), good, "but no local size"},
		{Range{Global: [3]int{0, 8}}, good, "is 0 in dimension 0"},
		{Range3D(1<<30, 1<<30, 1<<30), good, "too large"},
	} {
		wantError(t, c.Run(kernels().Kernel("saxpy"), test.r, test.args...), test.want)
	}
	shifted := compile(t, "kernel void shifted(global const int *by, global int *out) { out[get_global_id(0) + by[0]] = 1; }")
	wantError(t, c.Run(shifted, Range1D(32), Buffer([]int32{33}), x), "too small")
	sums := kernels().Kernel("group_sums")
	wantError(t, c.Run(sums, Range1D(64).WithLocal(64), x, Local(1<<30), x), "bytes of local memory")
	wantError(t, c.Run(sums, Range1D(1<<16).WithLocal(1<<16), x, Local(4), x), "work-group of 65536 is too large")
	wantError(t, c.Run(kernels().Kernel("absent"), Range1D(1)), `no kernel "absent"`)
	wantError(t, c.Run(Embed("junk", "").Kernel("k"), Range1D(1)), "artifact")
	wantError(t, c.Run(nil, Range1D(1)), "nil")
	wantError(t, c.With(Overrides{Split: []float64{100}}).Run(kernels().Kernel("saxpy"), Range1D(64), good...), "1 shares")
	wantError(t, Free(c, y), "did not come from")
	mustDo(c.Run(kernels().Kernel("saxpy"), Range2D(8, 0), good...), c.Close())
	wantError(t, c.Run(kernels().Kernel("saxpy"), Range1D(64), good...), "closed")
}

func TestBadOptions(t *testing.T) {
	devices := testDevices(t)
	for want, opts := range map[string]Options{
		`no device matches "abacus"`: {Devices: "abacus"},
		"add up to 60":               {Devices: devices, Split: []float64{30, 30}},
		"unknown scheduler":          {Scheduler: "fastest"},
		"only in discrete mode":      {InPlace: "0"},
		"absent.json":                {Model: filepath.Join(t.TempDir(), "absent.json")},
	} {
		_, err := Open(opts)
		wantError(t, err, want)
	}
}

func TestTheEnvironmentSetsDefaults(t *testing.T) {
	log := filepath.Join(t.TempDir(), "a log")
	t.Setenv("HPART_DEVICES", testDevices(t))
	t.Setenv("HPART_SPLIT", "25,75")
	t.Setenv("HPART_LOG", log)
	c := must(Open(Options{CacheDir: "off"}))
	report := must(named("in place").run(t, c, Overrides{}, false))
	mustDo(c.Close())
	if text := string(must(os.ReadFile(log))); !strings.Contains(text, " 25% ") || !strings.Contains(text, " 75% ") {
		t.Errorf("the log is %q", text)
	}
	for _, key := range []string{`"devices":[{"number":`, `"work_groups":65536`, `"bytes_in":`, `"bytes_out":`, `"reason":`} {
		if text := string(must(json.Marshal(report))); !strings.Contains(text, key) {
			t.Errorf("no %s in %s", key, text)
		}
	}
}

const fillSource = "kernel void fill(global int *out) { out[get_global_id(0)] = 1; }"

// fill returns the program of fillSource, changed by edit.
func fill(t *testing.T, edit func(*artifact.Program)) *Kernel {
	k := compile(t, fillSource)
	edit(must(k.program.source.Decode()))
	return k
}

func TestDevicesThatDifferFromTheAnalysisAreLeftOut(t *testing.T) {
	c, out := open(t, Options{CPU: BackendOpenCL}), Buffer(make([]int32, 1))
	assume := func(a artifact.Assumption) func(*artifact.Program) {
		return func(p *artifact.Program) { p.Assumptions = append(p.Assumptions, a) }
	}
	for want, edit := range map[string]func(*artifact.Program){
		"assumes that cl_khr_none is defined":       assume(artifact.Assumption{Macro: "cl_khr_none", Defined: true}),
		"__OPENCL_VERSION__ is from 100 to 100":     assume(artifact.Assumption{Macro: "__OPENCL_VERSION__", Defined: true, Min: 100, Max: 100}),
		"devices on which __FILE__ is not defined":  assume(artifact.Assumption{Macro: "__FILE__"}),
		"the program needs 9.0":                     func(p *artifact.Program) { p.Language = 900 },
		"undeclared identifier 'only_in_build_log'": func(p *artifact.Program) { p.Source += "\nconstant int x = only_in_build_log;" },
	} {
		wantError(t, c.Run(fill(t, edit), Range1D(1), out), want)
	}

	var report Report
	bare := *c.engine.Devices[0].Info
	bare.Extensions = nil
	c.engine.Devices[0].Info = &bare
	needy := fill(t, assume(artifact.Assumption{Macro: "cl_khr_byte_addressable_store", Defined: true}))
	mustDo(c.With(Overrides{Split: []float64{100, 0}, Report: &report}).Run(needy, Range1D(1), out))
	if report.Devices[0].LeftOut == "" || report.Devices[1].WorkGroups != 1 {
		t.Errorf("got %v", &report)
	}
}

// second gives the second device of c a name of its own, and returns that.
func second(c *Context) string {
	c.engine.Described[1].Name = "second"
	return "second"
}

func TestAKernelMayHaveABuiltinsName(t *testing.T) {
	c := open(t, Options{Discrete: true, Split: []float64{50, 50}})
	for _, name := range []string{"step", "dot"} {
		out := make([]int32, 4)
		mustDo(c.Run(compile(t, strings.Replace(fillSource, "fill", name, 1)), Range1D(len(out)), Buffer(out)))
		same(t, out, []int32{1, 1, 1, 1})
	}
}

func TestVariants(t *testing.T) {
	var report Report
	c := open(t, Options{Discrete: true}).With(Overrides{Split: []float64{50, 50}, Report: &report})
	k, out := compile(t, fillSource), make([]int32, 4)
	run := func(v Variant) []int32 {
		v.Devices = second(c)
		mustDo(c.Load(k.program, v), c.Run(k, Range1D(len(out)), Buffer(out)))
		return out
	}
	// Only a test would let variants compute different values.
	twos := compile(t, strings.Replace(fillSource, "= 1", "= 2", 1)).program
	same(t, run(Variant{Program: twos, Options: []string{"-cl-mad-enable"}}), []int32{1, 1, 2, 2})
	clear(out)
	same(t, run(Variant{Binary: must(c.Binary(twos, 1))}), []int32{1, 1, 2, 2})
	clear(out)
	backwards := compile(t, strings.Replace(fillSource, "out[", "out[3 - ", 1)).program
	if same(t, run(Variant{Program: backwards}), []int32{1, 1, 1, 1}); !strings.Contains(report.Reason, "variants write different bytes") {
		t.Errorf("got %v", &report)
	}

	for want, v := range map[string]Variant{
		"other parameters":     {Program: compile(t, "kernel void fill(int n) {}").program},
		"already preprocessed": {Options: []string{"-DX=1"}},
		"the build failed":     {Options: []string{"-cl-no-such-option"}},
	} {
		v.Devices = second(c)
		wantError(t, c.Load(k.program, v), want)
	}
}

func TestTheModelChoosesAmongTheCPUsVariants(t *testing.T) {
	// Each marks its result, and is quick for one of the values of n.
	source := func(mark int, trips string) *Kernel {
		return compile(t, fmt.Sprintf(`kernel void k(global float *out, int n) {
			float x = get_global_id(0);
			for (int i = 0; i < %s; i++) x = sqrt(x + 1);
			out[get_global_id(0)] = x < 0 ? x : %d; }`, trips, mark))
	}
	k, other, out := source(1, "n"), source(2, "200 - n"), make([]float32, 4096)
	c := open(t, Options{CPU: BackendNative}).With(Overrides{Split: []float64{100, 0}})
	mustDo(c.Load(k.program, Variant{Devices: "cpu"}, Variant{Devices: "cpu", Program: other.program}))
	for n, want := range map[int32]float32{10: 1, 190: 2} {
		if mustDo(c.Run(k, Range1D(len(out)), Buffer(out), Value(n))); out[0] != want {
			t.Errorf("with n = %d, variant %g ran", n, out[0])
		}
	}
}

func TestADamagedCacheEntryIsRebuilt(t *testing.T) {
	dir, k := t.TempDir(), compile(t, fillSource)
	c := open(t, Options{Devices: twoCPUs(t), Split: []float64{0, 100}, CPU: BackendOpenCL})
	c.engine.Devices[1].Cache = &device.Cache{Dir: dir}
	launch := func() (path string, entry os.FileInfo) {
		out := make([]int32, 1)
		mustDo(c.Run(k, Range1D(1), Buffer(out)))
		same(t, out, []int32{1})
		c.Unload(k.program)
		path = must(filepath.Glob(filepath.Join(dir, "*.bin")))[0]
		return path, must(os.Stat(path))
	}
	path, first := launch()
	objects := opencl.Live()
	if _, again := launch(); !os.SameFile(first, again) {
		t.Error("a sound entry was written again")
	}
	mustDo(os.Truncate(path, first.Size()/2))
	if _, healed := launch(); healed.Size() <= first.Size()/2 || opencl.Live() != objects {
		t.Errorf("the entry has %d bytes, and %d objects leaked", healed.Size(), opencl.Live()-objects)
	}
}

func TestALocalSizeIsChosenForAKernelThatSeesIt(t *testing.T) {
	k := compile(t, "kernel void sizes(global int *out) { out[get_global_id(0)] = get_local_size(0); }")
	out := make([]int32, 1000)
	mustDo(open(t, Options{Discrete: true, Split: []float64{13, 87}}).Run(k, Range1D(len(out)), Buffer(out)))
	same(t, out, slices.Repeat([]int32{250}, len(out)))
}
