package hpart

import (
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/model"
)

// neighbours needs a warp if step is not 0. Any device runs it without harm.
const neighbours = `kernel void k(global int *a, int step)
{
    local int t[64];
    t[get_local_id(0)] = 1;
    a[get_global_id(0)] = t[get_local_id(0) ^ step];
}`

// openWithGPUs returns a context on a CPU, a discrete GPU and an integrated one, all played by the CPU.
func openWithGPUs(t *testing.T, opts Options) *Context {
	cpu := oneCPU(t)
	opts.Devices, opts.Discrete = strings.Join([]string{cpu, cpu, cpu}, ","), true
	c := open(t, opts)
	for d, unified := range map[int]bool{1: false, 2: true} {
		info := *c.engine.Devices[d].Info
		info.UnifiedMemory = unified
		c.engine.Devices[d].Info = &info
		c.engine.Calibrations()[d].Type = model.GPU
	}
	return c
}

func TestAnUnprovedLaunchStaysOnTheDiscreteGPU(t *testing.T) {
	const n = 64 * 30
	k, ones := compile(t, neighbours), slices.Repeat([]int32{1}, n)
	c := openWithGPUs(t, Options{Split: []float64{40, 20, 40}})
	for memory, a := range map[string][]int32{"ordinary": make([]int32, n), "managed": must(AllocManaged[int32](c, n))} {
		// The answer for one value of step must not be taken for the other.
		for _, step := range []int32{0, 1, 0, 1} {
			var report Report
			mustDo(c.With(Overrides{Report: &report}).Run(k, Range1D(n).WithLocal(64), Buffer(a), Value(step)))
			for d, device := range report.Devices {
				if want := step == 0 || d == 1; (device.WorkGroups > 0) != want {
					t.Errorf("%s memory, step %d: device %d ran %d groups (%s)", memory, step, d, device.WorkGroups, report.Reason)
				}
			}
			if step == 0 {
				mustDo(c.Acquire(Reads(a)))
				same(t, a, ones)
			}
		}
	}
}

func TestNoTrialTakesAnUnprovedLaunchOffTheGPU(t *testing.T) {
	const n = 64 * 1024
	k, c := compile(t, neighbours), openWithGPUs(t, Options{})
	for memory, a := range map[string][]int32{"ordinary": make([]int32, n), "managed": must(AllocManaged[int32](c, n))} {
		for call := range 40 {
			var report Report
			mustDo(c.With(Overrides{Report: &report}).Run(k, Range1D(n).WithLocal(64), Buffer(a), Value(int32(1))))
			if report.Devices[1].WorkGroups != n/64 {
				t.Fatalf("%s memory, call %d: %v", memory, call, &report)
			}
		}
	}
}

func TestOverlappingArgumentsAreProvedTogether(t *testing.T) {
	const n = 4096
	k := compile(t, "kernel void k(global const int *in, global int *out) { out[get_global_id(0)] = in[get_global_id(0) ^ 1]; }")
	c, a, b := openWithGPUs(t, Options{Split: []float64{50, 50, 0}}), make([]int32, n), make([]int32, n)
	for _, out := range [][]int32{b, a} {
		var report Report
		mustDo(c.With(Overrides{Report: &report}).Run(k, Range1D(n), Buffer(a), Buffer(out)))
		if inPlace := &out[0] == &a[0]; (report.Devices[0].Share == 0) != inPlace {
			t.Errorf("in place is %v: %v", inPlace, &report)
		}
	}
}

// A later kernel of the program may need a warp, and must run where the variables are.
func TestProgramScopeVariablesGoToTheDiscreteGPU(t *testing.T) {
	result := must(compiler.CompileSource("k.cl", []byte("kernel void k(global int *a) { a[0] = 1; }"), compiler.Options{}))
	result.Program.Kernels[0].KeepsState = true // not every driver has such variables
	var report Report
	c := openWithGPUs(t, Options{}).With(Overrides{Report: &report})
	mustDo(c.Run(NewProgram(result.Program).Kernel("k"), Range1D(1), Buffer(make([]int32, 1))))
	if report.Devices[1].Share != 100 {
		t.Error(&report)
	}
}
