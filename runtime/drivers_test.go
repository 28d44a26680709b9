//go:build linux

package hpart

import (
	"strings"
	"testing"
)

// These tests hold faults of particular drivers. "make test-drivers" runs them on others than PoCL.

// Rusticl 22's clFinish does not wait for a queue that has been flushed.
func TestALaunchHasEndedWhenRunReturns(t *testing.T) {
	t.Setenv("HPART_CPU", "opencl")
	const n, rounds = 4096, 500
	c := open(t, Options{Discrete: true, Split: []float64{30, 70}})
	slow := compile(t, `kernel void k(global uint *x, int rounds) {
		uint v = get_global_id(0);
		for (int i = 0; i < rounds; i++) v = v * 1664525u + 1013904223u;
		x[get_global_id(0)] = v;
	}`)
	want := make([]uint32, n)
	for i := range want {
		want[i] = uint32(i)
		for range rounds {
			want[i] = want[i]*1664525 + 1013904223
		}
	}
	for _, x := range [][]uint32{make([]uint32, n), must(AllocManaged[uint32](c, n))} {
		mustDo(c.Run(slow, Range1D(n), Buffer(x), Value(int32(rounds))), c.Acquire(Reads(x)))
		same(t, x, want)
	}
}

// Rusticl 25 and 26 copy the gaps too, if a rectangle has as many rows as its pitch has bytes.
func TestColumnsWithAsManyRowsAsThePitchHasBytes(t *testing.T) {
	t.Setenv("HPART_CPU", "opencl")
	const width = 16
	c := on(open(t, Options{Discrete: true}), 0, 100)
	bump := compile(t, "kernel void k(global uint *x) { x[get_global_id(1) * 16 + get_global_id(0)] += 1; }")
	for rows := 4*width - 1; rows <= 4*width+2; rows++ {
		x := numbered(c, width*(rows+2))
		for range 2 {
			mustDo(c.Run(bump, Range2D(width/2, rows), Buffer(x.real)))
			for i := range rows * width / 2 {
				x.want[i/(width/2)*width+i%(width/2)]++
			}
			x.verify(t, c)
			mustDo(c.Acquire(Writes(x.real[:rows*width]).Rows(2*width, 4*width)))
		}
	}
}

// Rusticl 22's software device ends long loops early.
func TestADeviceIsLeftOutOfLoopsLongerThanItRuns(t *testing.T) {
	c := open(t, Options{CPU: BackendOpenCL, Discrete: true, Split: []float64{50, 50}})
	count := compile(t, "kernel void k(global uint *x, int n) { for (int i = 0; i < n; i++) x[get_global_id(0)] += i; }")
	limited := *c.engine.Devices[0].Info
	limited.MaxIterations = 100
	c.engine.Devices[0].Info = &limited
	for n, takesPart := range map[uint32]bool{90: true, 110: false} {
		var report Report
		x := make([]uint32, 2)
		mustDo(c.With(Overrides{Report: &report}).Run(count, Range1D(2), Buffer(x), Value(n)))
		same(t, x, []uint32{n * (n - 1) / 2, n * (n - 1) / 2})
		if (report.Devices[0].WorkGroups > 0) != takesPart {
			t.Errorf("%d iterations: %v", n, &report)
		}
	}
}

func TestALimitedDeviceGetsNoLoopThatMayOutlastIt(t *testing.T) {
	c := open(t, Options{CPU: BackendOpenCL, Discrete: true})
	limited := *c.engine.Devices[0].Info
	limited.MaxIterations = 100
	c.engine.Devices[0].Info = &limited
	count := compile(t, "kernel void k(global uint *x) { uint n = x[get_global_id(0)]; for (uint i = 0; i < n; i++) x[get_global_id(0)] += i; }")
	var report Report
	x := []uint32{1, 200}
	mustDo(c.With(Overrides{Report: &report}).Run(count, Range1D(2), Buffer(x)))
	same(t, x, []uint32{1, 200 + 200*199/2})
	if !strings.Contains(report.Devices[0].LeftOut, "after 100 iterations") {
		t.Errorf("the device was not left out: %v", &report)
	}
}

// PoCL 5.0 miscompiles some kernels with barriers and loops.
func TestALaunchWaitsForNativeCodeRatherThanRiskItsDriver(t *testing.T) {
	for source, want := range map[string]Backend{
		"kernel void k(global int *x, int n) { for (int i = 0; i < n; i++) { x[get_global_id(0)]++; barrier(CLK_GLOBAL_MEM_FENCE); } }": BackendNative,
		"kernel void k(global int *x, int n) { for (int i = 0; i < n; i++) x[get_global_id(0)]++; }":                                    BackendOpenCL,
	} {
		t.Run(string(want), func(t *testing.T) {
			openGate, _ := gateCompiler(t)
			if want == BackendNative {
				openGate()
			} else {
				defer openGate()
			}
			c := open(t, Options{Devices: oneCPU(t), CacheDir: "off"})
			c.engine.Options.WaitForBuilds = false
			faulty := *c.engine.Devices[0].Info
			faulty.MiscompilesLoopedBarriers = true
			c.engine.Devices[0].Info = &faulty
			var report Report
			x := make([]int32, 64)
			mustDo(c.With(Overrides{Report: &report}).Run(compile(t, source), Range1D(len(x)), Buffer(x), Value(int32(3))))
			if got := report.Devices[0].Backend; got != want || x[63] != 3 {
				t.Errorf("it ran on %s, and gave %d", got, x[63])
			}
		})
	}
}
