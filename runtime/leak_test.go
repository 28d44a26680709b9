//go:build !race

package hpart

import (
	"runtime"
	"runtime/pprof"
	"testing"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

func TestAWarmLaunchAllocatesNothing(t *testing.T) {
	c, saxpy := open(t, Options{Discrete: true, InPlace: "first"}), kernels().Kernel("saxpy")
	x, y, a := make([]float32, 1024), make([]float32, 1024), float32(0)
	for _, split := range [][]float64{{100, 0}, {0, 100}} {
		view := c.With(Overrides{Split: split})
		launch := func() {
			a++ // a value that no region depends on must not make a new plan
			if err := view.Run(saxpy, Range1D(len(x)), Value(a), Buffer(x), Buffer(y)); err != nil {
				t.Fatal(err)
			}
		}
		launch()
		objects := opencl.Live()
		if n := testing.AllocsPerRun(100, launch); n != 0 || opencl.Live() != objects {
			t.Errorf("split %v: %v allocations a launch, and %d new OpenCL objects", split, n, opencl.Live()-objects)
		}
	}
}

func TestAWarmPipelineAllocatesNothing(t *testing.T) {
	for _, open := range []func(testing.TB, Options) *Context{open, openReaching} {
		c, saxpy := open(t, Options{Discrete: true, InPlace: "first"}), kernels().Kernel("saxpy")
		x, y, report := make([]float32, 1<<20), make([]float32, 1<<20), new(Report)
		view := c.With(Overrides{Split: []float64{20, 80}, Report: report})
		launch := func() { mustDo(view.Run(saxpy, Range1D(len(x)), Value[float32](2), Buffer(x), Buffer(y))) }
		launch()
		if n := testing.AllocsPerRun(10, launch); n != 0 || report.Devices[1].Pieces < 2 {
			t.Errorf("%v allocations for a launch of %d pieces", n, report.Devices[1].Pieces)
		}
	}
}

func TestManyLaunchesLeakNothing(t *testing.T) {
	launches := 100_000
	if testing.Short() {
		launches = 10_000
	}
	closed := opencl.Live()
	c, add := open(t, Options{Discrete: true, InPlace: "first"}), kernels().Kernel("add")
	views := []*Context{c.With(Overrides{Split: []float64{100, 0}}), c.With(Overrides{Split: []float64{0, 100}}), c.With(Overrides{Split: []float64{50, 50}})}
	ones, totals := make([]int32, 16), make([]int32, 16)
	ones[0] = 1
	type usage struct{ objects, heap, threads, goroutines int64 }
	run := func(n int) usage {
		for i := range n {
			// A new offset is a new shape, so the cache of plans overflows.
			mustDo(views[i%3].Run(kernels().Kernel("optional"), Range1D(2).WithOffset(1+i%7), Buffer([]int32(nil)), Buffer(make([]int32, 16+i%100))))
			mustDo(views[i%2].Run(add, Range1D(2), Buffer(ones), Buffer(totals), Buffer(totals)))
		}
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return usage{opencl.Live(), int64(memory.HeapAlloc), int64(pprof.Lookup("threadcreate").Count()), int64(runtime.NumGoroutine())}
	}
	warm, after := run(1000), run(launches/2)
	if after.objects > warm.objects || after.heap > warm.heap+1<<20 || after.threads > warm.threads+8 || after.goroutines > warm.goroutines+2 {
		t.Errorf("from %+v to %+v", warm, after)
	}
	if want := int32(1000 + launches/2); totals[0] != want {
		t.Errorf("counted %d launches, want %d", totals[0], want)
	}
	if mustDo(c.Close()); opencl.Live() != closed {
		t.Errorf("%d OpenCL objects outlive the context", opencl.Live()-closed)
	}
}
