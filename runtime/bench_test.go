package hpart

import (
	"fmt"
	"testing"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

const polynomialSource = `
kernel void polynomial(global const float *a, global const float *b, global float *out) {
	size_t i = get_global_id(0);
	float x = a[i], c = b[i], sum = 0;
	for (int k = 0; k < 64; k++)
		sum = sum * x + c;
	out[i] = sum;
}`

// plainLaunch returns what a program without hpart does, with its buffers
// reused: write the inputs, run, read the last buffer. A CPU works in place.
func plainLaunch(tb testing.TB, info *opencl.DeviceInfo, source, name string, items int, buffers ...[]byte) func() {
	context := must(info.NewContext())
	queue, program := must(context.NewQueue(info)), must(context.NewProgram(source))
	must(program.Build(info, ""))
	kernel, chain := must(program.NewKernel(name)), opencl.NewChain()
	chain.Queue = queue
	inPlace, last := info.Type == "cpu", len(buffers)-1
	mems := make([]opencl.Mem, len(buffers))
	for i, host := range buffers {
		if inPlace {
			mems[i] = must(context.WrapBuffer(host))
		} else {
			mems[i] = must(context.NewBuffer(int64(len(host))))
		}
		mustDo(chain.SetHandle(kernel, i, uintptr(mems[i])))
	}
	tb.Cleanup(func() {
		kernel.Release()
		for _, mem := range mems {
			mem.Release()
		}
		program.Release()
		queue.Release()
		context.Release()
	})
	return func() {
		for i := 0; i < last && !inPlace; i++ {
			mustDo(chain.Copy(opencl.ToDevice, mems[i], 0, buffers[i]))
		}
		mustDo(chain.Kernel(kernel, 1, [3]int64{}, [3]int64{int64(items)}, [3]int64{}))
		if !inPlace {
			mustDo(chain.Copy(opencl.ToHost, mems[last], 0, buffers[last]))
		}
		mustDo(chain.Finish(queue))
	}
}

func measure(b *testing.B, name string, launch func()) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		launch()
		launch()
		for b.Loop() {
			launch()
		}
	})
}

// BenchmarkPolynomial times whole calls, host memory to host memory, beside plain
// OpenCL on each device.
func BenchmarkPolynomial(b *testing.B) {
	c := must(Open(Options{}))
	defer func() { mustDo(c.Close()) }()
	kernel := compile(b, polynomialSource)
	for _, n := range []int{1 << 10, 1 << 25} {
		for _, memory := range []string{"ordinary", "pinned"} {
			b.Run(fmt.Sprintf("%d/%s", n, memory), func(b *testing.B) {
				var data [3][]float32
				for i := range data {
					if data[i] = make([]float32, n); memory == "pinned" {
						data[i] = must(Alloc[float32](c, n))
					}
					for j := range data[i] {
						data[i][j] = 0.5
					}
				}
				for _, d := range c.engine.Devices {
					measure(b, "plain-"+d.Info.Type, plainLaunch(b, d.Info, polynomialSource, "polynomial", n, bytesOf(data[0]), bytesOf(data[1]), bytesOf(data[2])))
				}
				measure(b, "hpart", func() { mustDo(c.Run(kernel, Range1D(n), Buffer(data[0]), Buffer(data[1]), Buffer(data[2]))) })
			})
		}
	}
}
