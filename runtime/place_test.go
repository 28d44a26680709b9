package hpart

import (
	"testing"

	"github.com/hpart/hpart/model"
)

const stencilSource = `kernel void stencil(int n, float a, global const float *x, global float *y) {
	int i = get_global_id(0), j = get_global_id(1), at = j * n + i;
	if (i > 0 && j > 0 && i < n - 1 && j < n - 1)
		y[at] = a * (x[at - 1] + x[at + 1] + x[at - n] + x[at + n]);
}`

// pretendGPU tells the model that the second device is a large GPU that was never calibrated.
func pretendGPU(c *Context) *Context {
	c.engine.Calibrations()[0].Device = model.Device{Type: model.CPU, ComputeUnits: 16, ClockMHz: 2100, HostMemory: true, HostCores: 16}
	c.engine.Calibrations()[1].Device = model.Device{Type: model.GPU, ComputeUnits: 132, ClockMHz: 1980, HostCores: 16}
	return c
}

func TestFarSlowerDeviceGetsNoManagedLaunch(t *testing.T) {
	const side, grids = 1024, 8
	c := pretendGPU(open(t, Options{Discrete: true, InPlace: "first", Adapt: AdaptOff}))
	kernel, x := compile(t, stencilSource), must(AllocManaged[float32](c, side*side))
	// The data starts on the host, and independent launches pile up on the GPU.
	for range grids {
		y := must(AllocManaged[float32](c, side*side))
		for range 4 {
			mustDo(c.Async().Run(kernel, Range2D(side, side), Value(int32(side)), Value(float32(1)), Buffer(x), Buffer(y)))
		}
	}
	mustDo(c.Wait())
	if traffic := c.Traffic(); traffic[0].Kernels > 0 {
		t.Errorf("the CPU ran %d kernels, and the GPU %d", traffic[0].Kernels, traffic[1].Kernels)
	}
}
