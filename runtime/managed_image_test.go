package hpart

import (
	_ "embed"
	"slices"
	"sync"
	"testing"

	"github.com/hpart/hpart/compiler"
)

//go:embed testdata/filters.cl
var filterSource string

var filters = sync.OnceValue(func() *Program {
	return NewProgram(must(compiler.CompileSource("filters.cl", []byte(filterSource), compiler.Options{})).Program)
})

// imageOf passes memory as an image of one channel, whose rows are width long.
func imageOf(width int, pixels twin) Arg {
	return Image(ImageLayout{Order: OrderR, Type: UnsignedInt32, Width: width, Height: len(pixels.real) / width}, pixels.real)
}

// smear does what that kernel does, to the first columns of two images.
func smear(width, columns int, in, out []uint32) {
	for at := range out {
		above, below := at, at
		if at >= width {
			above -= width
		}
		if at < len(in)-width {
			below += width
		}
		if at%width < columns {
			out[at] = in[above] + 3*in[at] + in[below]
		}
	}
}

func TestAChainOfFiltersMovesOnlyTheHaloRows(t *testing.T) {
	const width, height, row = 16, 64, 16 * 4
	for name, opts := range map[string]Options{"discrete": {Discrete: true}, "one in place": {Discrete: true, InPlace: "first", CPU: BackendNative}} {
		c := on(open(t, opts), 25, 75).Async()
		in, out := numbered(c, width*height), numbered(c, width*height)
		for step := range 6 {
			got := moved(c, func() {
				mustDo(c.Run(filters().Kernel("smear"), grid(width, height), imageOf(width, in), imageOf(width, out)))
			})[1]
			want := Traffic{BytesIn: row, BytesOut: row, Kernels: 1, Held: got.Held}
			if step == 0 {
				want.BytesIn, want.BytesOut = 49*row, 0
			}
			if got != want {
				t.Fatalf("%s: step %d has %+v, want %+v", name, step, got, want)
			}
			smear(width, width, in.want, out.want)
			in, out = out, in
		}
		if bytesIn, bytesOut := crossing(moved(c, func() { mustDo(blend(c, in, out)) })); bytesIn+bytesOut != 0 {
			t.Errorf("%s: using the images as buffers moved %d bytes in and %d out", name, bytesIn, bytesOut)
		}
		in.verify(t, c)
		out.verify(t, c)
	}
}

func TestAnImageThatIsOnlyMeasured(t *testing.T) {
	c := on(open(t, Options{Discrete: true}), 50, 50).Async()
	pixels, out := numbered(c, 16*5), numbered(c, 8)
	user, end := c.NewJob()
	mustDo(c.After(user).Run(filters().Kernel("measure"), line(8), imageOf(16, pixels), Buffer(out.real)))
	go end(nil)
	mustDo(Free(c, pixels.real))
	twin{out.real, []uint32{5, 5, 5, 5, 5, 5, 5, 5}}.verify(t, c)
}

func TestManyImagesInOneBuffer(t *testing.T) {
	const width, size, count = 4, 32, 20
	c := on(open(t, Options{Discrete: true}), 0, 100).Async()
	all := numbered(c, size*count)
	for i := range count - 1 {
		in, out := all.part(i*size, (i+1)*size), all.part((i+1)*size, (i+2)*size)
		mustDo(c.Run(filters().Kernel("smear"), grid(width, size/width), imageOf(width, in), imageOf(width, out)))
		smear(width, width, in.want, out.want)
	}
	if got := c.Traffic()[1]; got.Held > 4*size*(count+8) || got.BytesOut != 0 {
		t.Errorf("the device has %+v", got)
	}
	all.verify(t, c)
}

// A launch on ordinary memory is the reference, for every kind of image and on some of a CPU's cores.
func TestManagedImagesOfEveryKind(t *testing.T) {
	const n = 10 * 6 * 4
	flip, clamp := compile(t, imageSource), Sampler(false, AddressClamp, FilterNearest)
	for name, c := range map[string]*Context{
		"discrete":           on(open(t, Options{Discrete: true}), 30, 70),
		"in place":           on(open(t, Options{}), 30, 70),
		"one thread":         on(open(t, Options{CPU: BackendOpenCL, Threads: 1}), 30, 70),
		"one thread, apart":  on(open(t, Options{CPU: BackendOpenCL, Threads: 1, Discrete: true}), 30, 70),
		"a launch on a core": open(t, Options{CPU: BackendOpenCL}).With(Overrides{Cores: 1, Split: []float64{30, 70}}),
	} {
		run := func(memory func() []uint32) []uint32 {
			var args []Arg
			for _, layout := range []ImageLayout{rgba(n, 0, 0), rgba(n, 0, 0), rgba(10, 24, 0), rgba(10, 6, 4), rgba(10, 6, 4)} {
				args = append(args, Image(layout, memory()))
			}
			sums, out := memory(), memory()
			mustDo(c.Run(flip.program.Kernel("gather"), Range1D(n), append(args, Buffer(sums))...))
			mustDo(c.Run(flip, Range2D(8, 24), Image(rgba(10, 24, 0), sums), clamp, Image(rgba(10, 24, 0), out)))
			mustDo(c.Run(flip, Range2D(10, 24), Image(rgba(10, 24, 0), out), clamp, Image(rgba(10, 24, 0), out)))
			mustDo(c.Acquire(Reads(out)))
			return out
		}
		got := run(func() []uint32 { return numbered(c, 4*n).real })
		if !slices.Equal(got, run(func() []uint32 { return numbered(c, 4*n).want })) {
			t.Errorf("%s: the results differ", name)
		}
	}
}

func smearTwin(c *Context, width int, in, out twin) {
	mustDo(c.Run(filters().Kernel("smear"), grid(width, len(out.real)/width), imageOf(width, in), imageOf(width, out)))
	smear(width, width, in.want, out.want)
}

// Images of several widths lie over each other, and over what else uses their bytes.
func TestRandomProgramsOnOverlappingImages(t *testing.T) {
	for _, opts := range []Options{{Discrete: true}, {Discrete: true, ManagedBytes: 12 << 10}} {
		c := open(t, opts)
		for seed := range uint64(*programSeeds) {
			p := newRandomProgram(t, c, seed, 0)
			near := func(n int) twin {
				at := 16 * p.IntN(5)
				return p.buffers[2*p.IntN(2)].part(at, at+n)
			}
			for range 100 {
				width := 4 << p.IntN(2)
				in, out := near(4*width), near(4*width)
				switch kind := p.IntN(10); {
				case overlap(bytesOf(in.want), bytesOf(out.want)):
					mustDo(blend(on(c, 50, 50), out, out))
				case kind == 0:
					fillTwin(c, out.part(1, 7), p.Uint32())
				case kind == 1:
					copyTwin(c, out.part(3, 10), in.part(0, 7))
				case kind == 2:
					p.compare(in)
				default:
					columns := 4 * (1 + p.IntN(width/4))
					p.launchKernel(filters().Kernel("smear"), grid(columns, 4), imageOf(width, in), imageOf(width, out))
					smear(width, columns, in.want, out.want)
				}
			}
			for _, b := range p.buffers {
				p.compare(b)
				mustDo(Free(c, b.real))
			}
		}
	}
}

func TestOneMemoryWrittenAsTwoImages(t *testing.T) {
	c := on(open(t, Options{Discrete: true}), 0, 100)
	in, out := numbered(c, 256), numbered(c, 256)
	for _, width := range []int{16, 32, 16} {
		smearTwin(c, width, in, out)
	}
	out.verify(t, c)
}
