package hpart

import (
	"bytes"
	_ "embed"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/devicetest"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

var programSeeds = flag.Int("programs", 12, "how many random programs to run in each setting")

//go:embed testdata/programs.cl
var stepSource string

var steps = sync.OnceValue(func() *Program {
	return NewProgram(must(compiler.CompileSource("programs.cl", []byte(stepSource), compiler.Options{})).Program)
})

// line and grid keep to one local size, since PoCL compiles a variant for each.
func line(n int) Range    { return Range1D(n).WithLocal(4) }
func grid(x, y int) Range { return Range2D(x, y).WithLocal(4, 1) }

// A twin is memory that a program uses, and what program order makes of it.
type twin struct{ real, want []uint32 }

// A randomProgram runs random steps in a context, and the same one by one in Go.
type randomProgram struct {
	*rand.Rand
	t       *testing.T
	c       *Context
	buffers []twin
	jobs    []*Job
	log     []string
	// tolerated is the one failure that may happen.
	tolerated        error
	compared, failed int
	// queuedOnly says that no launch blocks, and the host writes only in tasks.
	queuedOnly bool
}

const twinSize = 2048

// pick returns random stretches of the given lengths, no two of which overlap.
func (p *randomProgram) pick(lengths ...int) (all []twin) {
	for len(all) < len(lengths) {
		b, n := p.IntN(len(p.buffers)), lengths[len(all)]
		at := p.IntN(twinSize - n + 1)
		if p.IntN(2) == 0 {
			at -= at % 256 // so that some stretches recur
		}
		next := twin{p.buffers[b].real[at : at+n], p.buffers[b].want[at : at+n]}
		if !slices.ContainsFunc(all, func(t twin) bool { return overlap(bytesOf(t.want), bytesOf(next.want)) }) {
			all, p.log = append(all, next), append(p.log, fmt.Sprintf("  buffer %d [%d:%d]", b, at, at+n))
		}
	}
	return all
}

// view returns the context, at times so that what it queues comes after an earlier job, or is timed.
func (p *randomProgram) view() *Context {
	switch p.IntN(8) {
	case 0:
		return p.c.Timed()
	case 1:
		if len(p.jobs) > 0 {
			return p.c.After(p.jobs[max(len(p.jobs)-1-p.IntN(3), 0)])
		}
	}
	return p.c
}

func (p *randomProgram) launch(name string, r Range, args ...Arg) {
	p.launchKernel(steps().Kernel(name), r, args...)
}

func (p *randomProgram) launchKernel(k *Kernel, r Range, args ...Arg) {
	splits := [][]float64{nil, {100, 0}, {0, 100}, {50, 50}, {25, 75}}
	split, how := splits[p.IntN(len(splits))], p.IntN(8)
	if p.queuedOnly {
		how = max(how, 1)
	}
	p.log = append(p.log, fmt.Sprint(k.name, r.Global, split, how))
	switch view := p.view().With(Overrides{Split: split}); how {
	case 0:
		p.check(view.Run(k, r, args...))
	case 1:
		p.jobs = append(p.jobs, view.Submit(k, r, args...))
	default:
		p.check(view.Async().Run(k, r, args...))
	}
}

// check reports whether there was no error.
func (p *randomProgram) check(err error) bool {
	if err != nil && (p.tolerated == nil || !strings.Contains(err.Error(), p.tolerated.Error())) {
		p.t.Fatalf("%v, after %q", err, p.log[max(len(p.log)-30, 0):])
	} else if err != nil {
		p.failed++
	}
	return err == nil
}

func (p *randomProgram) compare(t twin) {
	if !p.check(p.c.Acquire(Reads(t.real))) {
		return
	}
	p.compared++
	for i := range t.want {
		if t.real[i] != t.want[i] {
			p.check(fmt.Errorf("element %d of %d is %#x, want %#x", i, len(t.want), t.real[i], t.want[i]))
		}
	}
}

func (p *randomProgram) kernelStep() {
	n, k := 16<<p.IntN(5), p.Uint32()
	switch p.IntN(10) {
	case 0, 1:
		s := p.pick(n, n)
		if p.IntN(4) == 0 {
			s[0] = s[1]
		}
		p.launch("blend", line(n), Value(k), Buffer(s[0].real), Buffer(s[1].real))
		for i := range n {
			s[1].want[i] = s[1].want[i]*3 + s[0].want[i] + k
		}
	case 2:
		s := p.pick(2 * n)
		p.launch("fill", line(2*n), Value(k), Buffer(s[0].real))
		for i := range s[0].want {
			s[0].want[i] = k*2654435761 + uint32(i)
		}
	case 3:
		s := p.pick(n, 2*n)
		p.launch("keep_odd", line(n), Buffer(s[0].real), Buffer(s[1].real))
		for i, v := range s[0].want {
			if v&1 != 0 {
				s[1].want[2*i] = v >> 1
			}
		}
	case 4:
		const width = 6
		height := 8 << p.IntN(5)
		s := p.pick(width*(height+2), width*(height+2))
		p.launch("relax", grid(width-2, height), Value(int32(width)), Buffer(s[0].real), Buffer(s[1].real))
		relax(width, s[0].want, s[1].want)
	case 5:
		const side, pitch = 8, 32
		s := p.pick((side-1)*pitch+side, (side-1)*pitch+side)
		if p.IntN(2) == 0 { // two tiles of one matrix, whose rows interleave
			m := p.pick(side * pitch)[0]
			s = []twin{m, {m.real[2*side:], m.want[2*side:]}}
		}
		p.launch("turn", grid(side, side), Value(int32(pitch)), Buffer(s[0].real), Buffer(s[1].real))
		for i := range side * side {
			s[1].want[i%side*pitch+i/side] += s[0].want[i/side*pitch+i%side]
		}
	case 6:
		s := p.pick(n, 2*n)
		p.launch("strew", line(n), Value(uint32(2*n)), Buffer(s[0].real), Buffer(s[1].real))
		for i, v := range s[0].want {
			s[1].want[(i*7+int(s[0].want[0]))%(2*n)] = v ^ 5
		}
	case 7:
		s := p.pick(n, 16)
		p.launch("tally", line(n), Buffer(s[0].real), Buffer(s[1].real))
		for _, v := range s[0].want {
			s[1].want[v%16] += 3
		}
	case 8:
		s := p.pick(n, 2*n)
		p.launch("far", line(n), Value(uint32(2*n)), Buffer(s[0].real), Buffer(s[1].real))
		for i, v := range s[0].want {
			s[1].want[2*i] = s[1].want[v%uint32(2*n)|1] + 1
		}
	case 9:
		s := p.pick(8, n)
		p.launch("quads", line(n/4), Buffer(s[0].real), Buffer(s[1].real))
		for i := range s[1].want {
			s[1].want[i] += s[0].want[i/4%8]
		}
	}
}

func relax(width int, in, out []uint32) {
	for at := width; at < len(in)-width; at++ {
		if x := at % width; x > 0 && x < width-1 {
			out[at] = (in[at-1]+in[at+1]+in[at-width]+in[at+width])/4 + 1
		}
	}
}

func (p *randomProgram) hostStep() {
	n, k, kind := 1+p.IntN(600), p.Uint32(), p.IntN(6)
	if p.queuedOnly && (kind == 1 || kind == 2) {
		kind += 2
	}
	s := p.pick(n, n)
	p.log = append(p.log, fmt.Sprint("host ", kind))
	copyPlus := func(to, from []uint32) error {
		for i := range to {
			to[i] = from[i] + k
		}
		return nil
	}
	columns := func(cells []uint32) error {
		for i := range cells {
			if i%32 < 5 {
				cells[i] ^= k
			}
		}
		return nil
	}
	switch kind {
	case 0:
		p.compare(s[0])
	case 1:
		if p.check(p.c.Acquire(Writes(s[0].real).Rows(5, 32))) {
			mustDo(columns(s[0].real), columns(s[0].want))
		}
	case 2:
		if p.check(p.c.Acquire(Overwrites(s[0].real), Reads(s[1].real))) {
			mustDo(copyPlus(s[0].real, s[1].real), copyPlus(s[0].want, s[1].want))
		}
	case 3:
		p.c.Go(func() error { return columns(s[0].real) }, Writes(s[0].real).Rows(5, 32))
		mustDo(columns(s[0].want))
	default:
		p.c.Go(func() error { return copyPlus(s[0].real, s[1].real) }, Overwrites(s[0].real), Reads(s[1].real))
		mustDo(copyPlus(s[0].want, s[1].want))
	}
}

func (p *randomProgram) imageStep() {
	width, height := 4<<p.IntN(2), 8<<p.IntN(3)
	if p.IntN(4) == 0 {
		n := 4 * height
		s := p.pick(n, n)
		p.launchKernel(filters().Kernel("shift"), line(n), Buffer(s[0].real), imageOf(4, s[1]))
		for i, v := range s[0].want {
			s[1].want[(i+int(s[0].want[0]%16))%n] = v
		}
		return
	}
	s := p.pick(width*height, width*height)
	for range 1 + p.IntN(3) {
		p.launchKernel(filters().Kernel("smear"), grid(4, height), imageOf(width, s[0]), imageOf(width, s[1]))
		smear(width, 4, s[0].want, s[1].want)
		s[0], s[1] = s[1], s[0]
	}
}

// randomRect returns a rectangle without its Data, whose sizes are multiples of a unit.
func (p *randomProgram) randomRect(unit int) Rect {
	r := Rect{Width: unit * (1 + p.IntN(max(1024/unit, 2)))}
	if p.IntN(2) == 0 {
		r.Width, r.Height, r.Depth = unit*(1+p.IntN(max(24/unit, 1))), 1+p.IntN(min(256/unit+1, 20)), p.IntN(3)
	}
	return p.respaced(r, unit)
}

// respaced returns a rectangle of the same size, with random pitches.
func (p *randomProgram) respaced(r Rect, unit int) Rect {
	r.RowPitch = r.Width + unit*p.IntN(2)*p.IntN(max(40/unit, 2))
	r.SlicePitch = r.RowPitch*max(r.Height, 1) + unit*p.IntN(2)
	return r
}

// rowsOf returns the offset of each row of a rectangle, and the elements that hold it at any offset below 4.
func rowsOf(r Rect) (offsets []int, elements int) {
	for z := range max(r.Depth, 1) {
		for y := range max(r.Height, 1) {
			offsets = append(offsets, z*r.SlicePitch+y*r.RowPitch)
		}
	}
	return offsets, (offsets[len(offsets)-1]+r.Width)/4 + 2
}

// placed returns a rectangle at an offset of some memory, and the copy's bytes from there on.
func placed(r Rect, t twin, offset int) (Rect, []byte) {
	r.Data = unsafe.Pointer(&bytesOf(t.real)[offset])
	return r, bytesOf(t.want)[offset:]
}

func (p *randomProgram) copyStep() {
	dst := p.randomRect(1 + 3*p.IntN(2))
	src := p.respaced(dst, 1)
	interleaved := p.IntN(4) == 0
	if interleaved { // two columns of one matrix, at times with different steps
		dst.Width, dst.Depth = min(dst.Width, 16), 0
		dst.RowPitch, dst.SlicePitch = 2*dst.Width, 0
		src = dst
		src.RowPitch *= 1 + p.IntN(2)
	}
	dstRows, dstSize := rowsOf(dst)
	srcRows, srcSize := rowsOf(src)
	s, dstAt, srcAt := p.pick(dstSize, srcSize+4), p.IntN(4), p.IntN(4)
	if interleaved {
		s[0], dstAt = s[1], srcAt+dst.Width
	}
	if p.IntN(4) == 0 { // the source is in no memory yet
		p.jobs = append(p.jobs, fillTwin(p.c, s[1], p.Uint32()))
	}
	dst, to := placed(dst, s[0], dstAt)
	src, from := placed(src, s[1], srcAt)
	p.log = append(p.log, fmt.Sprint("copy ", dst, src))
	p.jobs = append(p.jobs, p.view().Copy(dst, src))
	for i := range dstRows {
		copy(to[dstRows[i]:][:dst.Width], from[srcRows[i]:])
	}
}

func (p *randomProgram) fillStep() {
	pattern := bytesOf(randomInts(p.Uint64(), 32))[:1<<p.IntN(8)]
	dst := p.randomRect(len(pattern))
	rows, size := rowsOf(dst)
	dst, to := placed(dst, p.pick(size)[0], p.IntN(4))
	p.log = append(p.log, fmt.Sprint("fill ", dst, len(pattern)))
	p.jobs = append(p.jobs, p.view().Fill(dst, pattern))
	for _, row := range rows {
		copy(to[row:], bytes.Repeat(pattern, dst.Width/len(pattern)))
	}
}

func newRandomProgram(t *testing.T, c *Context, seed uint64, ordinary int) *randomProgram {
	p := &randomProgram{Rand: rand.New(rand.NewPCG(seed, 7)), t: t, c: c, log: []string{fmt.Sprint("seed ", seed)}}
	for b := range 3 + ordinary {
		next := twin{make([]uint32, twinSize), make([]uint32, twinSize)}
		switch {
		case b == 2 && seed%3 == 0:
			next.real = make([]uint32, twinSize+1)[1:]
			mustDo(Manage(c, next.real))
		case b == 2 && seed%3 == 1:
			next.real = must(Alloc[uint32](c, twinSize))
			mustDo(Manage(c, next.real))
		case b < 3:
			next.real = must(AllocManaged[uint32](c, twinSize))
		}
		for i := range next.want {
			next.want[i] = p.Uint32()
		}
		copy(next.real, next.want)
		p.buffers = append(p.buffers, next)
	}
	return p
}

func (p *randomProgram) run() {
	for range 100 {
		switch p.IntN(10) {
		case 0, 1:
			p.hostStep()
		case 2:
			p.copyStep()
		case 3:
			p.fillStep()
		case 4:
			p.imageStep()
		default:
			p.kernelStep()
		}
	}
	for _, b := range p.buffers {
		p.compare(b)
	}
	for _, job := range p.jobs {
		p.check(job.Wait())
	}
	p.check(p.c.Wait())
	for _, b := range p.buffers[:3] {
		p.check(Free(p.c, b.real))
	}
}

func TestRandomProgramsGiveTheResultsOfProgramOrder(t *testing.T) {
	for name, opts := range map[string]Options{
		"as they are":       {},
		"discrete":          {Discrete: true},
		"one in place":      {Discrete: true, InPlace: "first"},
		"evicting":          {Discrete: true, ManagedBytes: 8 << 10},
		"too small":         {Discrete: true, InPlace: "first", ManagedBytes: 2 << 10},
		"sharing, evicted":  {Discrete: true, ManagedBytes: 12 << 10},
		"many queues":       {Discrete: true},
		"on the driver":     {CPU: BackendOpenCL},
		"on both back ends": {},
		"native, evicting":  {Discrete: true, ManagedBytes: 8 << 10, CPU: BackendNative},
	} {
		t.Run(name, func(t *testing.T) {
			objects := opencl.Live()
			c := open(t, opts)
			devices := c.engine.Devices
			if name == "sharing, evicted" && devices[0].Info.Platform == devices[1].Info.Platform {
				mustDo(device.ShareContext(devices...))
			}
			if twin := c.engine.Natives[0]; name == "on both back ends" && twin != nil {
				var shapes atomic.Int32
				devicetest.Inject(twin, func(step devicetest.Step) error {
					if step == devicetest.Build && shapes.Add(1)%2 == 0 {
						return errPlanted
					}
					return nil
				})
			}
			if name == "many queues" {
				imitatedGPU(c)
			}
			for seed := range uint64(*programSeeds) {
				newRandomProgram(t, c, seed, int(seed%2)).run()
			}
			traffic := c.Traffic()
			if last := traffic[1]; last.Kernels == 0 || last.Held != 0 || opts.ManagedBytes > 0 && last.Evictions == 0 {
				t.Errorf("the traffic is %+v", traffic)
			}
			if mustDo(c.Close()); opencl.Live() != objects {
				t.Errorf("%d OpenCL objects outlive the context", opencl.Live()-objects)
			}
		})
	}
}
