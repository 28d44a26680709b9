//go:build linux

package builtins

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/x448/float16"

	"github.com/hpart/hpart/internal/abi"
	"github.com/hpart/hpart/internal/plain"
	hpart "github.com/hpart/hpart/runtime"
	"github.com/hpart/hpart/training/internal/conformance/bare"
)

// orders gives the components that each channel stands for, from the lowest bits on.
var orders = map[hpart.ChannelOrder]string{
	hpart.OrderR: "r", hpart.OrderA: "a", hpart.OrderRG: "r g", hpart.OrderRA: "r a", hpart.OrderRGB: "b g r",
	hpart.OrderRGBA: "r g b a", hpart.OrderBGRA: "b g r a", hpart.OrderARGB: "a r g b", hpart.OrderABGR: "a b g r",
	hpart.OrderIntensity: "rgba", hpart.OrderLuminance: "rgb", hpart.OrderDepth: "r", hpart.OrderSRGBA: "r g b a", hpart.OrderSBGRA: "b g r a",
}

// A picture is an image, and the specification's rules for it.
type picture struct {
	hpart.ImageLayout
	pixels []byte
}

func newPicture(layout hpart.ImageLayout, dice *rand.Rand) picture {
	p := picture{layout, make([]byte, layout.PixelSize()*layout.Width*layout.Height*layout.Depth)}
	for i := range p.pixels {
		p.pixels[i] = byte(dice.Uint32())
	}
	return p
}

func (p picture) arg() bare.Arg {
	return bare.Arg{Pixels: p.pixels, Layout: [6]uint32{
		uint32(p.Width), uint32(p.Height), uint32(p.Depth), uint32(p.Order), uint32(p.Type), uint32(p.PixelSize()),
	}}
}

func (p picture) isSigned() bool { return p.Type >= hpart.SignedInt8 && p.Type <= hpart.SignedInt32 }
func (p picture) isUnsigned() bool {
	return p.Type >= hpart.UnsignedInt8 && p.Type <= hpart.UnsignedInt32
}

// at returns a pixel's colour, or the border's.
func (p picture) at(x, y, z int) [4]float64 {
	data := make([]byte, p.PixelSize())
	if x >= 0 && x < p.Width && y >= 0 && y < p.Height && z >= 0 && z < p.Depth {
		copy(data, p.pixels[((z*p.Height+y)*p.Width+x)*len(data):])
	}
	slices.Reverse(data)
	rest := new(big.Int).SetBytes(data)
	colour := [4]float64{3: 1}
	channels := strings.Fields(orders[p.Order])
	packed := map[hpart.ChannelType][]uint{hpart.UNormShort565: {5, 6, 5}, hpart.UNormShort555: {5, 5, 5}, hpart.UNormInt101010: {10, 10, 10}}
	for i, components := range channels {
		width := uint(8 * len(data) / len(channels))
		if widths := packed[p.Type]; widths != nil {
			width = widths[i]
		}
		v := p.channel(low(rest, width), width)
		rest = down(rest, width)
		if (p.Order == hpart.OrderSRGBA || p.Order == hpart.OrderSBGRA) && components != "a" {
			v = map[bool]float64{true: v / 12.92, false: math.Pow((v+0.055)/1.055, 2.4)}[v <= 0.04045]
		}
		for _, c := range components {
			colour[strings.IndexRune("rgba", c)] = v
		}
	}
	return colour
}

func (p picture) channel(bits uint64, width uint) float64 {
	signed := float64(int64(bits<<(64-width)) >> (64 - width))
	switch {
	case p.Type <= hpart.SNormInt16:
		return max(-1, signed/float64(uint64(1)<<(width-1)-1))
	case p.Type <= hpart.UNormInt101010:
		return float64(bits) / float64(uint64(1)<<width-1)
	case p.isSigned():
		return signed
	case p.isUnsigned():
		return float64(bits)
	case p.Type == hpart.HalfFloat:
		return float64(float16.Frombits(uint16(bits)).Float32())
	}
	return float64(math.Float32frombits(uint32(bits)))
}

func layouts() (all []hpart.ImageLayout) {
	for order := range orders {
		for kind := hpart.SNormInt8; kind <= hpart.Float; kind++ {
			layout := hpart.ImageLayout{Order: order, Type: kind, Width: 37, Height: 2, Depth: 1}
			isSRGB := order == hpart.OrderSRGBA || order == hpart.OrderSBGRA
			if layout.PixelSize() > 0 && (!isSRGB || kind == hpart.UNormInt8) {
				all = append(all, layout)
			}
		}
	}
	return all
}

func near(got, want, tolerance float64) bool {
	return same(got, want) || math.Abs(got-want) <= tolerance
}

// copyKernel reads a pixel, and writes it with a gain, in the same place or mirrored.
const copyKernel = `
	constant sampler_t sampler = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
	kernel void test(read_only image2d_t from, write_only image2d_t to, global double4 *out, int kind, int gain, int mirrored) {
		int width = get_image_width(from), i = get_global_id(0), column = i % (width + 2) - 1;
		int2 at = (int2)(mirrored ? width - 1 - column : column, i / (width + 2));
		bool inside = at.x >= 0 && at.x < width;
		if (kind == 0) {
			float4 c = read_imagef(from, sampler, at);
			out[i] = convert_double4(c);
			if (inside) write_imagef(to, at, c * (float)gain);
		} else if (kind == 1) {
			int4 c = read_imagei(from, sampler, at);
			out[i] = convert_double4(c);
			if (inside) write_imagei(to, at, mad_sat(c, (int4)gain, (int4)0));
		} else {
			uint4 c = read_imageui(from, sampler, at);
			out[i] = convert_double4(c);
			if (inside) write_imageui(to, at, mad_sat(c, (uint4)gain, (uint4)0));
		}
	}`

// limits returns the range of the values that the format holds, and half of the widest gap between them.
func (p picture) limits() (least, most, slack float64) {
	width := uint(8 * p.PixelSize() / len(strings.Fields(orders[p.Order])))
	switch {
	case p.Order == hpart.OrderRGB, p.Order == hpart.OrderSRGBA, p.Order == hpart.OrderSBGRA:
		return 0, 1, 0.005
	case p.Type <= hpart.SNormInt16:
		return -1, 1, 1e-6
	case p.Type <= hpart.UNormInt16:
		return 0, 1, 1e-6
	case p.isSigned():
		return p.channel(1<<(width-1), width), p.channel(1<<(width-1)-1, width), 0
	case p.isUnsigned():
		return 0, p.channel(1<<width-1, width), 0
	}
	return math.Inf(-1), math.Inf(1), 0
}

func TestImageFormats(t *testing.T) {
	t.Parallel()
	program := build(t, bare.Toolchains(widest())[0], copyKernel)
	dice := rand.New(rand.NewPCG(7, 8))
	for _, layout := range layouts() {
		for mirrored := range 2 {
			from, to := newPicture(layout, dice), newPicture(layout, dice)
			kind := slices.Index([]bool{!from.isSigned() && !from.isUnsigned(), from.isSigned(), from.isUnsigned()}, true)
			gain := 1 + mirrored
			out := make([][4]float64, (layout.Width+2)*layout.Height)
			args := append([]bare.Arg{from.arg(), to.arg()}, bare.Args(buffer(out), value(kind), value(gain), value(mirrored))...)
			if err := program.Run(line(len(out)), args, 0); err != nil {
				t.Fatalf("%#x: %v", layout, err)
			}
			for i, got := range out {
				x, y := i%(layout.Width+2)-1, i/(layout.Width+2)
				if mirrored == 1 {
					x = layout.Width - 1 - x
				}
				checkPixel(t, from, to, x, y, got, float64(gain))
			}
		}
	}
}

func checkPixel(t *testing.T, from, to picture, x, y int, got [4]float64, gain float64) {
	want, written := from.at(x, y, 0), to.at(x, y, 0)
	least, most, slack := from.limits()
	for c := range got {
		if !near(got[c], want[c], min(slack, 3e-7)) {
			t.Fatalf("%#x: pixel %d, %d reads as %v, not %v", from.ImageLayout, x, y, got, want)
		}
		stored := max(least, min(want[c]*gain, most))
		switch {
		case x < 0 || x >= from.Width || !strings.Contains(orders[from.Order], "rgba"[c:c+1]):
			continue
		case from.Type == hpart.HalfFloat:
			stored = float64(float16.Fromfloat32(float32(stored)).Float32())
		case from.Type == hpart.Float:
			stored = float64(float32(stored))
		}
		if !near(written[c], stored, slack) {
			t.Fatalf("%#x: %v times %v is written as %v", from.ImageLayout, want, gain, written)
		}
	}
}

// taps returns the pixels that a coordinate reaches along one axis, with their weights.
func taps(s plain.Sampler, coordinate float64, size int) map[int]float64 {
	mode := hpart.Addressing(s.Addressing)
	if s.Normalized != 0 {
		coordinate *= float64(size)
	}
	place := func(i int) int {
		switch mode {
		case hpart.AddressClampToEdge:
			return max(0, min(i, size-1))
		case hpart.AddressRepeat:
			return (i%size + size) % size
		case hpart.AddressMirroredRepeat:
			i = (i%(2*size) + 2*size) % (2 * size)
			return min(i, 2*size-1-i)
		}
		return i
	}
	if hpart.Filter(s.Filter) == hpart.FilterNearest {
		return map[int]float64{place(int(math.Floor(coordinate))): 1}
	}
	below := math.Floor(coordinate - 0.5)
	all := map[int]float64{place(int(below)): 1 - (coordinate - 0.5 - below)}
	all[place(int(below)+1)] += coordinate - 0.5 - below
	return all
}

func samplers() (all []plain.Sampler) {
	for mode := hpart.AddressClampToEdge; mode <= hpart.AddressMirroredRepeat; mode++ {
		for _, filter := range []hpart.Filter{hpart.FilterNearest, hpart.FilterLinear} {
			all = append(all, plain.Sampler{Normalized: 1, Addressing: uint32(mode), Filter: uint32(filter)})
			if mode < hpart.AddressRepeat {
				all = append(all, plain.Sampler{Addressing: uint32(mode), Filter: uint32(filter)})
			}
		}
	}
	return all
}

func TestSamplers(t *testing.T) {
	t.Parallel()
	const source = `
		kernel void test(read_only image1d_t a, read_only image1d_array_t b, read_only image2d_t c, read_only image2d_array_t d,
				read_only image3d_t e, sampler_t s, global const float4 *places, global float4 *out) {
			size_t i = get_global_id(0);
			float4 p = places[i];
			out[5 * i] = read_imagef(a, s, p.x);
			out[5 * i + 1] = read_imagef(b, s, p.xy);
			out[5 * i + 2] = read_imagef(c, s, p.xy);
			out[5 * i + 3] = read_imagef(d, s, p);
			out[5 * i + 4] = read_imagef(e, s, p);
		}`
	program := build(t, bare.Toolchains(widest())[0], source)
	dice := rand.New(rand.NewPCG(9, 10))
	sampled := []int{1, 1, 2, 2, 3}
	var pictures []picture
	var images []bare.Arg
	for _, size := range [][3]int{{5, 1, 1}, {5, 3, 1}, {5, 3, 1}, {5, 3, 4}, {5, 3, 4}} {
		p := newPicture(hpart.ImageLayout{Order: hpart.OrderRGBA, Type: hpart.UNormInt8, Width: size[0], Height: size[1], Depth: size[2]}, dice)
		pictures = append(pictures, p)
		images = append(images, p.arg())
	}
	places := make([][4]float32, 300)
	for i := range places {
		for axis := range 3 {
			places[i][axis] = (float32(dice.IntN(576)) - 159.5) / 64 // exact, and never on a pixel's edge
		}
	}
	for _, s := range samplers() {
		out := make([][4]float32, len(pictures)*len(places))
		args := slices.Concat(images, bare.Args(plain.Arg{Sampler: &s}, buffer(places), buffer(out)))
		if err := program.Run(line(len(places)), args, 0); err != nil {
			t.Fatal(err)
		}
		for i, got := range out {
			kind, place := i%len(pictures), places[i/len(pictures)]
			want := pictures[kind].sample(s, sampled[kind], place)
			for c := range got {
				if !near(float64(got[c]), want[c], 1e-5) {
					t.Fatalf("sampler %#x reads image %d at %v as %v, not %v", s, kind, place, got, want)
				}
			}
		}
	}
}

// sample applies s to the first dims coordinates. Any other is a layer.
func (p picture) sample(s plain.Sampler, dims int, place [4]float32) (colour [4]float64) {
	var axes [3]map[int]float64
	for axis, size := range []int{p.Width, p.Height, p.Depth} {
		axes[axis] = map[int]float64{max(0, min(int(math.RoundToEven(float64(place[axis]))), size-1)): 1}
		if axis < dims {
			axes[axis] = taps(s, float64(place[axis]), size)
		}
	}
	for x, a := range axes[0] {
		for y, b := range axes[1] {
			for z, c := range axes[2] {
				for k, v := range p.at(x, y, z) {
					colour[k] += a * b * c * v
				}
			}
		}
	}
	return colour
}

// knowing returns the variant for a kernel whose first parameters are images with these layouts.
func knowing(images ...hpart.ImageLayout) (variant abi.Variant) {
	for i, layout := range images {
		variant.KnowFormat(i, uint32(layout.Order), uint32(layout.Type), uint32(layout.PixelSize()))
	}
	return variant
}

var allFormatsFlag = flag.Bool("formats", false, "build for every image format, not only for one of each pixel size")

// The tests above hold the general build against the specification. One that knows the format must give the same bytes.
func TestKnownFormatsChangeNothing(t *testing.T) {
	t.Parallel()
	const source = `
		constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE, border = CLK_ADDRESS_CLAMP, linear = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
		kernel void test(read_only image2d_t from, write_only image2d_t row, write_only image2d_t mirrored, global uint4 *out) {
			int x = get_global_id(0), y = get_global_id(1), width = get_image_width(from);
			out += 4 * (y * width + x);
			float4 c = read_imagef(from, edge, (int2)(x - 2, y + 1));
			out[0] = as_uint4(c);
			out[1] = as_uint4(read_imagef(from, border, (int2)(x + 3, y - 1)));
			out[2] = as_uint4(read_imagef(from, edge, (int2)(width - x, y)));
			float4 mixed = read_imagef(from, linear, (float2)(0.9f * x, y + 0.25f));
			out[3] = select(as_uint4(mixed), (uint4)0, isnan(mixed));
			if (x != 20)
				write_imagef(row, (int2)(x, y), c);
			write_imagef(mirrored, (int2)(width - 1 - x, y), c.wzyx);
		}`
	toolchain := bare.Toolchains(widest())[0]
	general := build(t, toolchain, source)
	formats := []hpart.ImageLayout{
		{Order: hpart.OrderR, Type: hpart.UNormInt8}, {Order: hpart.OrderRG, Type: hpart.SignedInt8}, {Order: hpart.OrderBGRA, Type: hpart.UNormInt8},
		{Order: hpart.OrderRGBA, Type: hpart.HalfFloat}, {Order: hpart.OrderRGBA, Type: hpart.Float},
	}
	if *allFormatsFlag {
		formats = layouts()
	}
	for _, layout := range formats {
		layout.Width = 77
		layout.Height = 3
		layout.Depth = 1
		outputs := func(program *bare.Program) []byte {
			dice := rand.New(rand.NewPCG(13, 14))
			from, row, mirrored := newPicture(layout, dice), newPicture(layout, dice), newPicture(layout, dice)
			out := make([]byte, 64*layout.Width*layout.Height)
			args := append([]bare.Arg{from.arg(), row.arg(), mirrored.arg()}, bare.Args(buffer(out))...)
			if err := program.Run(plain.Range{Dims: 2, Global: [3]int{layout.Width, layout.Height}}, args, 0); err != nil {
				t.Fatalf("%#x: %v", layout, err)
			}
			return slices.Concat(out, row.pixels, mirrored.pixels)
		}
		if !bytes.Equal(outputs(buildVariant(t, toolchain, source, knowing(layout, layout, layout))), outputs(general)) {
			t.Errorf("%#x: knowing the format changes the results", layout)
		}
	}
}

// A device may hold only some rows of an image. The harness ends a run that passes their end.
func TestImagesStayInTheirMemory(t *testing.T) {
	t.Parallel()
	const source = `
		kernel void test(read_only image2d_t from, write_only image2d_t to) {
			int2 at = (int2)((int)get_global_id(0) - 3, (int)get_global_id(1) - 1);
			write_imageui(to, at, read_imageui(from, at));
		}`
	general := build(t, bare.Toolchains(widest())[0], source)
	dice := rand.New(rand.NewPCG(11, 12))
	for _, kind := range []hpart.ChannelType{hpart.UnsignedInt8, hpart.UnsignedInt16, hpart.UnsignedInt32} {
		for _, order := range []hpart.ChannelOrder{hpart.OrderR, hpart.OrderRGBA} {
			rows := hpart.ImageLayout{Order: order, Type: kind, Width: 21, Height: 2, Depth: 1}
			known := buildVariant(t, bare.Toolchains(widest())[0], source, knowing(rows, rows))
			for turn := range 4 {
				program := []*bare.Program{general, known}[turn%2]
				height := []int{4, 1 << 30}[turn/2] // the tall image is too large for offsets of 32 bits
				args := []bare.Arg{newPicture(rows, dice).arg(), newPicture(rows, dice).arg()}
				for i := range args {
					args[i].Layout[1] = uint32(height)
					args[i].Skipped = rows.Width * rows.PixelSize()
				}
				name := fmt.Sprintf("%#x of height %d", rows, height)
				if err := program.Run(plain.Range{Dims: 2, Global: [3]int{32, 6}}, args, 0); !errors.Is(err, bare.ErrOutside) {
					t.Fatalf("%s: got %v, not a report of the writes outside", name, err)
				}
				if !bytes.Equal(args[0].Pixels, args[1].Pixels) {
					t.Errorf("%s: the rows were not copied", name)
				}
			}
		}
	}
}
