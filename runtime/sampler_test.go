package hpart

import (
	"fmt"
	"testing"
)

const resampleSource = `
kernel void resample(read_only image2d_t in, sampler_t sampler, float2 scale, float shift, global int4 *out) {
	int2 at = (int2)(get_global_id(0), get_global_id(1));
	out[at.y * get_global_size(0) + at.x] = as_int4(read_imagef(in, sampler, (convert_float2(at) + shift) * scale));
}`

// Each device gets only the rows that its sampler can reach, and reads what the whole image would give.
func TestSampledImagesMoveByRows(t *testing.T) {
	const width, height = 256, 512
	resample := compile(t, resampleSource)
	pixels := make([]float32, 4*width*height)
	for i, v := range randomInts(1, len(pixels)) {
		pixels[i] = float32(v % 1000)
	}
	image := Image(ImageLayout{Order: OrderRGBA, Type: Float, Width: width, Height: height}, pixels)
	for _, cpu := range []Backend{BackendOpenCL, BackendNative} {
		whole, parts := open(t, Options{CPU: cpu}), open(t, Options{Devices: twoCPUs(t), CPU: cpu, Discrete: true}) // a GPU interpolates coarsely
		for addressing := AddressClampToEdge; addressing <= AddressMirroredRepeat; addressing++ {
			for _, filter := range []Filter{FilterNearest, FilterLinear} {
				t.Run(fmt.Sprintf("%s/%#x/%#x", cpu, addressing, filter), func(t *testing.T) {
					normalized, scale := addressing >= AddressRepeat, [2]float32{1, 1.03}
					if normalized {
						scale = [2]float32{1.0 / width, 1.03 / height}
					}
					run := func(c *Context, o Overrides) []int32 {
						out := make([]int32, len(pixels))
						mustDo(c.With(o).Run(resample, Range2D(width, height),
							image, Sampler(normalized, addressing, filter), Value(scale), Value(float32(-3.3)), Buffer(out)))
						return out
					}
					var report Report
					same(t, run(parts, Overrides{Split: []float64{30, 70}, Report: &report}), run(whole, Overrides{Split: []float64{100, 0}}))
					const size = 16 * width * height
					if first, second := report.Devices[0].BytesIn, report.Devices[1].BytesIn; first == 0 || first+second > size*11/10 {
						t.Errorf("%d and %d bytes went up, for an image of %d", first, second, size)
					}
				})
			}
		}
	}
}
