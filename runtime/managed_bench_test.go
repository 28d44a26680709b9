package hpart

import (
	"strconv"
	"testing"

	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/graph"
)

// secondDevice opens the second test device alone.
func secondDevice(b *testing.B) *Context {
	devices := open(b, Options{}).Devices()
	return open(b, Options{Devices: strconv.Itoa(devices[1].Number)})
}

// BenchmarkQueuedLaunch times a chain of tiny kernels that nobody waits for, beside the
// same in plain OpenCL.
func BenchmarkQueuedLaunch(b *testing.B) {
	const n = 1024
	b.Run("plain", func(b *testing.B) {
		p := newHostProgram(b)
		program := must(p.context.NewProgram(stepSource))
		defer program.Release()
		must(program.Build(p.device, ""))
		k, mems, value := must(program.NewKernel("blend")), [2]opencl.Mem{p.buffer(b, n), p.buffer(b, n)}, make([]byte, 64)
		defer k.Release()
		run := func(i int) {
			mustDo(p.SetHandle(k, 1, uintptr(mems[i%2])), p.SetHandle(k, 2, uintptr(mems[1-i%2])))
			mustDo(p.Kernel(k, 1, [3]int64{}, [3]int64{n}, [3]int64{256}))
		}
		mustDo(p.SetValue(k, 0, value[:4]))
		timeQueued(b, run, func() error { return p.Finish(p.Queue) })
	})
	for name, c := range map[string]*Context{"one device": secondDevice(b), "two devices": open(b, Options{})} {
		b.Run(name, func(b *testing.B) {
			c, k := c.Async(), steps().Kernel("blend")
			buffers := [2][]uint32{numbered(c, n).real, numbered(c, n).real}
			timeQueued(b, func(i int) {
				mustDo(c.Run(k, Range1D(n).WithLocal(256), Value(uint32(1)), Buffer(buffers[i%2]), Buffer(buffers[1-i%2])))
			}, c.Wait)
		})
	}
}

// idleBackend runs no kernel.
type idleBackend struct{ device.Backend }

func (idleBackend) Run(chain *opencl.Chain, _ *device.Invocation, _ [3]int64) (native.Strays, error) {
	if chain.Record {
		return native.Strays{}, chain.Barrier()
	}
	return native.Strays{}, nil
}

// BenchmarkQueuedLoop times what the host spends on a loop of three kernels on a GPU, the driver aside.
func BenchmarkQueuedLoop(b *testing.B) {
	const n = 1 << 20
	c := imitatedGPU(open(b, Options{Discrete: true, InPlace: "first"}))
	c.engine.Graph.Poison = false
	c.engine.Graph.Pace = graph.Pace{}
	gpu := c.engine.Devices[1]
	gpu.Backend = idleBackend{gpu.Backend}
	gpu.Info.NeedsKernelLock = false
	var kernels [3]*Kernel
	var grids [3][]float32
	for i := range kernels {
		kernels[i] = compile(b, `kernel void k(int w, float c, global const float *x, global const float *y, global float *z) {
			int i = get_global_id(1) * w + get_global_id(0);
			z[i] += c * (x[i] - y[max(i - w, 0)]);
		}`)
		grids[i] = must(AllocManaged[float32](c, n))
	}
	timeQueued(b, func(i int) {
		mustDo(c.Run(kernels[i%3], Range2D(1024, n/1024), Value[int32](1024), Value[float32](2),
			Buffer(grids[(i+1)%3]), Buffer(grids[(i+2)%3]), Buffer(grids[i%3])))
	}, c.Wait)
}

func timeQueued(b *testing.B, run func(i int), wait func() error) {
	for i := range 100 {
		run(i)
	}
	mustDo(wait())
	b.ReportAllocs()
	b.ResetTimer()
	for i := range b.N {
		run(i)
	}
	mustDo(wait())
}

// BenchmarkRoundTrip times a launch whose small result the host reads and changes.
func BenchmarkRoundTrip(b *testing.B) {
	c, k := secondDevice(b).Async(), steps().Kernel("blend")
	x, y := numbered(c, 256).real, numbered(c, 256).real
	timeQueued(b, func(int) {
		mustDo(c.Run(k, Range1D(256).WithLocal(256), Value(uint32(1)), Buffer(x), Buffer(y)), c.Acquire(Writes(x), Writes(y)))
	}, c.Wait)
}

// BenchmarkSmallCopies times what the host spends on the smallest of each.
func BenchmarkSmallCopies(b *testing.B) {
	c := secondDevice(b)
	x, y, host := RectOf(numbered(c, 64).real), RectOf(numbered(c, 64).real), RectOf(make([]uint32, 64))
	for name, submit := range map[string]func() *Job{
		"write": func() *Job { return c.Copy(x, host) },
		"read":  func() *Job { return c.Copy(host, x) },
		"copy":  func() *Job { return c.Copy(y, x) },
		"fill":  func() *Job { return c.Fill(y, []byte{1}) },
	} {
		b.Run(name, func(b *testing.B) { timeQueued(b, func(int) { submit() }, c.Wait) })
	}
}

// BenchmarkColumns times a launch on each column of a matrix, the even ones first.
func BenchmarkColumns(b *testing.B) {
	const n = 1000
	k := compile(b, "kernel void k(global int *y, int w, int c) { y[get_global_id(0) * w + c] += 1; }")
	for name, opts := range map[string]Options{"in place": {}, "discrete": {Discrete: true}} {
		b.Run(name, func(b *testing.B) {
			c := on(open(b, opts), 0, 100)
			for b.Loop() {
				y := must(AllocManaged[int32](c, n*n))
				c.Fill(RectOf(y), []byte{0})
				for i := range int32(n) {
					mustDo(c.Run(k, Range1D(n), Buffer(y), Value[int32](n), Value(2*i%n+2*i/n)))
				}
				mustDo(Free(c, y))
			}
		})
	}
}
