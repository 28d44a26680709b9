package hpart

import (
	"slices"
	"testing"
)

const imageSource = `
kernel void flip(read_only image2d_t in, sampler_t sampler, write_only image2d_t out) {
	int2 at = (int2)(get_global_id(0), get_global_id(1));
	write_imagei(out, at, read_imagei(in, sampler, (int2)(at.x + 1, get_image_height(in) - 1 - at.y)));
}

kernel void gather(read_only image1d_t a, read_only image1d_buffer_t b, read_only image1d_array_t c,
		read_only image2d_array_t d, read_only image3d_t e, global int4 *out) {
	int i = get_global_id(0);
	out[i] = read_imagei(a, i) + read_imagei(b, i) + read_imagei(c, (int2)(i % 10, i / 10))
		+ read_imagei(d, (int4)(i % 10, i / 10 % 6, i / 60, 0)) + read_imagei(e, (int4)(i % 10, i / 10 % 6, i / 60, 0));
}`

func rgba(width, height, depth int) ImageLayout {
	return ImageLayout{Order: OrderRGBA, Type: SignedInt32, Width: width, Height: height, Depth: depth}
}

func TestImages(t *testing.T) {
	flip := compile(t, imageSource)
	for mode, opts := range map[string]Options{"discrete": {Discrete: true}, "in place": {}, "on the driver": {CPU: BackendOpenCL}, "native apart": {Discrete: true, CPU: BackendNative}} {
		var report Report
		c := shrinkPieces(open(t, opts)).With(Overrides{Split: []float64{30, 70}, Report: &report})
		const width, height = 96, 80
		clamp := Sampler(false, AddressClampToEdge, FilterNearest)
		flipped := func(in, out []int32, columns int) []int32 {
			want := slices.Clone(out)
			for y := range height {
				for x := range columns {
					copy(want[4*(y*width+x):][:4], in[4*((height-1-y)*width+min(x+1, width-1)):])
				}
			}
			return want
		}

		t.Run(mode+"/written", func(t *testing.T) {
			for _, columns := range []int{width, width - 32} {
				in, out := randomInts(1, 4*width*height), randomInts(2, 4*width*height)
				want := flipped(in, out, columns)
				mustDo(c.Run(flip, Range2D(columns, height), Image(rgba(width, height, 0), in), clamp, Image(rgba(width, height, 0), out)))
				if same(t, out, want); report.Devices[0].WorkGroups == 0 || report.Devices[1].WorkGroups == 0 {
					t.Errorf("not split: %v", &report)
				}
			}
		})
		t.Run(mode+"/onto itself", func(t *testing.T) {
			pixels := randomInts(1, 4*width*height)
			want, image := flipped(pixels, pixels, width), Image(rgba(width, height, 0), pixels)
			mustDo(c.Run(flip, Range2D(width, height), image, clamp, image))
			same(t, pixels, want)
		})
		t.Run(mode+"/every kind", func(t *testing.T) {
			const n = 10 * 6 * 4
			var args []Arg
			out, want := make([]int32, 4*n), make([]int32, 4*n)
			for i, layout := range []ImageLayout{rgba(n, 0, 0), rgba(n, 0, 0), rgba(10, 24, 0), rgba(10, 6, 4), rgba(10, 6, 4)} {
				pixels := randomInts(uint64(i), 4*n)
				for j, v := range pixels {
					want[j] += v
				}
				args = append(args, Image(layout, pixels))
			}
			mustDo(c.Run(flip.program.Kernel("gather"), Range1D(n), append(args, Buffer(out))...))
			same(t, out, want)
		})
		t.Run(mode+"/wrong", func(t *testing.T) {
			good := Image(rgba(2, 2, 0), make([]int32, 16))
			for text, args := range map[string][]Arg{
				"has 64 bytes, and got 60": {Image(rgba(2, 2, 0), make([]int32, 15)), clamp, good},
				"has 2 dimensions":         {Image(rgba(4, 0, 0), make([]int32, 16)), clamp, good},
				"not an image format":      {Image(ImageLayout{Width: 2, Height: 2}, make([]int32, 16)), clamp, good},
				"unknown addressing":       {good, Sampler(false, 0, FilterNearest), good},
			} {
				wantError(t, c.Run(flip, Range2D(2, 2), args...), text)
			}
		})
	}
}

// PoCL aborts if a sub-device's queue copies an image.
func TestImagesOnSomeOfACPUsCores(t *testing.T) {
	const width, height = 96, 80
	flip, clamp := compile(t, imageSource), Sampler(false, AddressClampToEdge, FilterNearest)
	in, want := randomInts(1, 4*width*height), make([]int32, 4*width*height)
	for i := range width * height {
		x, y := i%width, i/width
		copy(want[4*i:][:4], in[4*((height-1-y)*width+min(x+1, width-1)):])
	}
	for _, c := range []*Context{
		open(t, Options{CPU: BackendOpenCL, Threads: 1}),
		open(t, Options{CPU: BackendOpenCL, Threads: 1, Discrete: true}),
		open(t, Options{CPU: BackendOpenCL}).With(Overrides{Cores: 1, Split: []float64{30, 70}}),
	} {
		out := randomInts(2, len(in))
		mustDo(c.Run(flip, Range2D(width, height), Image(rgba(width, height, 0), in), clamp, Image(rgba(width, height, 0), out)))
		same(t, out, want)
	}
}
