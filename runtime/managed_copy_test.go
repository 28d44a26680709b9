package hpart

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/devicetest"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// copyTwin queues a copy, and does the same to the copies.
func copyTwin(c *Context, dst, src twin) *Job {
	copy(dst.want, src.want)
	return c.Copy(RectOf(dst.real), RectOf(src.real))
}

func fillTwin(c *Context, dst twin, value uint32) *Job {
	for i := range dst.want {
		dst.want[i] = value
	}
	return c.Fill(RectOf(dst.real), bytesOf([]uint32{value}))
}

func numberedOrdinary(n int) twin {
	t := ordinaryTwin(n)
	copy(bytesOf(t.real), bytesOf(randomInts(uint64(n)+1, n)))
	copy(t.want, t.real)
	return t
}

func crossing(all []Traffic) (in, out int64) {
	for _, t := range all {
		in, out = in+t.BytesIn, out+t.BytesOut
	}
	return in, out
}

func TestCopiesAndFillsStayOnTheDevices(t *testing.T) {
	const n, size = 1024, 4096
	c := on(open(t, Options{Discrete: true}), 25, 75).Async()
	x, y, host := numbered(c, n), numbered(c, n), numberedOrdinary(n)
	for _, step := range []struct {
		name    string
		do      func() error
		in, out int64
	}{
		{"a fill", func() error { return fillTwin(c, x, 0x01020304).Wait() }, 0, 0},
		{"a copy of what was filled", func() error { return copyTwin(c, y.part(1, n), x.part(0, n-1)).Wait() }, 0, 0},
		{"a fill of the rest", func() error { return fillTwin(c, y.part(0, 1), 5).Wait() }, 0, 0},
		{"a launch on what was filled", func() error { return blend(c, y, x) }, 0, 0},
		{"a copy", func() error { return copyTwin(c, y, x).Wait() }, 0, 0},
		{"a launch on the copy", func() error { return blend(c, y, x) }, 0, 0},
		{"a write", func() error { return copyTwin(c, y, host).Wait() }, size, 0},
		{"a launch on what was written", func() error { return blend(c, y, x) }, 0, 0},
		{"a read", func() error { return copyTwin(c, host, x).Wait() }, 0, size},
		{"acquiring what was read", func() error { return c.Acquire(Reads(x.real)) }, 0, size},
		{"a read of what the host has", func() error { return copyTwin(c, host, x).Wait() }, 0, 0},
		{"acquiring a fill", func() error { return errors.Join(fillTwin(c, y, 7).Wait(), c.Acquire(Reads(y.real))) }, 0, 0},
	} {
		if in, out := crossing(moved(c, func() { mustDo(step.do()) })); in != step.in || out != step.out {
			t.Errorf("%s moved %d bytes in and %d out, want %d and %d", step.name, in, out, step.in, step.out)
		}
	}
	same(t, host.real, host.want)
	x.verify(t, c)
	y.verify(t, c)
}

func TestAWriteGoesToTheHostWhereTheCPUReadsIt(t *testing.T) {
	c := open(t, Options{Discrete: true, InPlace: "first"})
	in, out, host := numbered(c, 1024), numbered(c, 1024), numberedOrdinary(1024)
	mustDo(blend(on(c, 0, 100), in, out), blend(on(c, 25, 75), in, out))
	got := moved(c, func() { mustDo(copyTwin(c, in, host).Wait(), blend(on(c, 25, 75), in, out)) })
	if got[1].BytesIn != 3072 || got[1].BytesOut != 0 {
		t.Errorf("the device has %+v", got[1])
	}
	out.verify(t, c)
}

// A carriers is a back end that counts the bytes of its transfers, by what carries them.
type carriers struct {
	device.Backend
	engine, kernel atomic.Int64
}

func countCarriers(d *device.Device) *carriers {
	c := &carriers{Backend: d.Backend}
	d.Backend = c
	return c
}

func (c *carriers) Transfer(chain *opencl.Chain, t device.Transfer) error {
	if t.Via == nil {
		c.engine.Add(t.Width * t.Count)
	} else {
		c.kernel.Add(t.Width * t.Count)
	}
	return c.Backend.Transfer(chain, t)
}

func TestLargeCopiesGoThroughStaging(t *testing.T) {
	t.Run("by the copy engine", func(t *testing.T) { stageLargeCopies(t, open(t, Options{Discrete: true})) })
	t.Run("by the copy kernel", func(t *testing.T) { stageLargeCopies(t, openReaching(t, Options{Discrete: true})) })
}

func stageLargeCopies(t *testing.T, c *Context) {
	const n, width, pitch = 1<<20 + 12, 1000, 1024
	c = on(c, 0, 100)
	gpu := c.engine.Devices[1]
	carried := countCarriers(gpu)
	batches := 0
	inject(c, 1, func(s devicetest.Step) error {
		if s == devicetest.Stage {
			batches++
		}
		return nil
	})
	x, host, rows := numbered(c, n), numberedOrdinary(n), ordinaryTwin(n/pitch*width)
	readRows := func() error {
		for row := range n / pitch {
			copy(rows.want[row*width:], x.want[row*pitch:][:width])
		}
		return c.Copy(RectOfRows(rows.real, width, width), RectOfRows(x.real, width, pitch)).Wait()
	}
	for i, step := range []func() error{
		func() error { return blend(c, x, x) },
		readRows,
		func() error { return copyTwin(c, x, host).Wait() },
		func() error { return errors.Join(blend(c, x, x), copyTwin(c, host, x).Wait()) },
		func() error { return c.Acquire(Reads(x.real)) },
	} {
		batches = 0
		if mustDo(step()); batches < 8 {
			t.Errorf("step %d took %d batches", i, batches)
		}
	}
	engine, kernel := carried.engine.Load(), carried.kernel.Load()
	if gpu.HasCopyKernel() && gpu.Info.WritesSideBySide && engine > 0 || !gpu.HasCopyKernel() && kernel > 0 {
		t.Errorf("the copy engine carried %d bytes, and the copy kernel %d", engine, kernel)
	}
	same(t, rows.real, rows.want)
	same(t, host.real, host.want)
	x.verify(t, c)

	for _, step := range []devicetest.Step{devicetest.Stage, devicetest.Download, devicetest.Finish} {
		mustDo(blend(c, x, x))
		plant(c, 1, step, 3)
		if err := copyTwin(c, host, x).Wait(); !errors.Is(err, errPlanted) || !errors.Is(err, ErrDataLost) {
			t.Errorf("%s: got %v", step, err)
		}
		mustDo(c.Wait())
		x.verify(t, c)
	}
}

// Several copies are in flight at once, beside kernels. Only some suit the copy kernel.
func TestLargeCopiesOfAnyAlignmentAndPitch(t *testing.T) {
	const n, copies = 3 << 20, 40
	c := imitatedGPU(openReaching(t, Options{Discrete: true, InPlace: "first"}))
	carried := countCarriers(c.engine.Devices[1])
	random := rand.New(rand.NewPCG(1, 2))
	x, host := numbered(c, n), numberedOrdinary(n)
	mustDo(blend(c, x, x))
	for range copies {
		unit := []int{1, 4, 4}[random.IntN(3)] // four words are a cell
		rows, width := 1, (1<<18+1+random.IntN(1<<20))/unit*unit
		if random.IntN(2) == 0 {
			rows = 2 + random.IntN(300)
			width = width / rows / unit * unit
		}
		pitch := width + unit*random.IntN(50)
		cut := func(whole twin) twin {
			start := random.IntN(n-rows*pitch) / unit * unit
			return whole.part(start, start+(rows-1)*pitch+width)
		}
		to, from := cut(x), cut(host)
		if random.IntN(2) == 0 {
			to, from = from, to
		}
		for row := range rows {
			copy(to.want[row*pitch:][:width], from.want[row*pitch:])
		}
		mustDo(c.Copy(RectOfRows(to.real, width, pitch), RectOfRows(from.real, width, pitch)).Refusal())
		if random.IntN(3) == 0 {
			part := cut(x).part(0, 1<<17)
			mustDo(blend(c, part, part))
		}
	}
	mustDo(c.Wait())
	same(t, host.real, host.want)
	x.verify(t, c)
	if c.engine.Devices[1].Info.WritesSideBySide && (carried.engine.Load() == 0 || carried.kernel.Load() == 0) {
		t.Errorf("the copy engine carried %d bytes, and the copy kernel %d", carried.engine.Load(), carried.kernel.Load())
	}
}

func TestMoreSmallReadsThanTheBounceBufferHolds(t *testing.T) {
	const n, reads = 200 << 10, 8
	c := imitatedGPU(open(t, Options{Discrete: true}))
	x, host := numbered(c, n), ordinaryTwin(n*reads)
	for i := range reads {
		mustDo(blend(c, x, x), copyTwin(c, host.part(i*n, (i+1)*n), x).Err())
	}
	mustDo(c.Wait())
	same(t, host.real, host.want)
}

func TestManyFillsOfOneBuffer(t *testing.T) {
	c := on(open(t, Options{Discrete: true}), 0, 100)
	x := numbered(c, 1024)
	for i := range 40 {
		fillTwin(c, x.part(16*i, 16*i+20), uint32(i))
		if i%3 == 0 {
			mustDo(blend(c, x.part(16*i, 16*i+8), x.part(1000, 1008)))
		}
	}
	x.verify(t, c)
}

func TestMisuseOfCopyAndFill(t *testing.T) {
	c := open(t, Options{})
	x := numbered(c, 64)
	all, start := RectOf(x.real), unsafe.Pointer(&x.real[0])
	for text, job := range map[string]*Job{
		"source is 256x1x1 bytes, and its destination 8x1x1": c.Copy(RectOf(x.real[:2]), all),
		"overlap":                         c.Copy(RectOf(x.real[:8]), RectOf(x.real[7:15])),
		"source: it is a null pointer":    c.Copy(all, Rect{Width: 256}),
		"negative":                        c.Copy(Rect{Data: start, Width: 4, Depth: -1}, all),
		"rows of 8 bytes cannot lie 4":    c.Copy(Rect{Data: start, Width: 8, Height: 2, RowPitch: 4}, all),
		"rows of 12 bytes cannot lie":     c.Copy(RectOfRows(x.real, 3, 0), all),
		"slices of 16 bytes cannot lie 8": c.Copy(Rect{Data: start, Width: 8, Height: 2, Depth: 2, SlicePitch: 8}, all),
		"too large":                       c.Fill(Rect{Data: start, Width: 4, Height: math.MaxInt, Depth: math.MaxInt}, []byte{1}),
		"4 bytes past the end":            c.Fill(Rect{Data: start, Width: 4, Height: 2, RowPitch: 256}, []byte{1}),
		"and not 3":                       c.Fill(all, make([]byte, 3)),
		"and not 0":                       c.Fill(all, nil),
		"multiples of the pattern's 8":    c.Fill(RectOfRows(x.real, 2, 3), make([]byte, 8)),
	} {
		wantError(t, job.Refusal(), text)
	}
	mustDo(c.Wait())
	told := c.Copy(all, Rect{})
	c.Fill(all, nil)
	wantError(t, told.Wait(), "source is 0x1x1")
	wantError(t, c.Wait(), "and not 0")
	mustDo(c.Copy(Rect{}, Rect{}).Wait(), c.Fill(RectOf(x.real[:0]), []byte{1}).Wait(), c.Wait())
	x.verify(t, c)
}

// residentBytes returns the memory that the process holds.
func residentBytes() int {
	return must(strconv.Atoi(strings.Fields(string(must(os.ReadFile("/proc/self/statm"))))[1])) * os.Getpagesize()
}

func TestABufferTakesHostMemoryOnlyWhenItIsNeeded(t *testing.T) {
	const size = 512 << 20
	if runtime.GOOS != "linux" {
		t.Skip("only Linux says what is resident")
	}
	c := on(open(t, Options{Discrete: true, ManagedBytes: 1 << 20}), 0, 100)
	warm := numbered(c, 64)
	mustDo(blend(c, warm, warm))
	before := residentBytes()
	large := must(AllocManaged[uint32](c, size/4))
	x := twin{large[size/8:][:64], slices.Repeat([]uint32{5}, 64)}
	mustDo(c.Fill(RectOf(large), bytesOf([]uint32{5})).Wait(), blend(c, x, x))
	x.verify(t, c)
	if grown := residentBytes() - before; grown > size/4 {
		t.Errorf("the process has grown by %d bytes", grown)
	}
}

func TestAVersionChangesWithTheBytes(t *testing.T) {
	c := on(open(t, Options{Discrete: true}), 50, 50)
	x, other, g := numbered(c, 128), numbered(c, 64), c.engine.Graph
	index, seen := x.part(0, 64), map[uint64]bool{}
	view := must(g.Find(bytesOf(index.real)))
	check := func(name string, wantNew, wantSettled bool) {
		g.Lock()
		defer g.Unlock()
		version, settled := g.Version(view)
		if seen[version] == wantNew || settled != wantSettled {
			t.Errorf("after %s the version is new: %t, and settled: %t", name, !seen[version], settled)
		}
		if seen[version] = true; settled {
			mustDo(g.ReadContents(view))
			same(t, index.real, index.want)
		}
	}
	check("nothing", true, true)
	mustDo(blend(c, index, other), stamp(c, x.part(64, 128)), c.Acquire(Reads(x.real)))
	check("reads, and a write beside it", false, true)
	for name, write := range map[string]func() error{
		"a launch":  func() error { return blend(c, other, index) },
		"a fill":    func() error { return fillTwin(c, x.part(60, 70), 3).Wait() },
		"a copy":    func() error { return copyTwin(c, index, other).Wait() },
		"acquiring": func() error { return c.Acquire(Writes(x.real[63:])) },
	} {
		for range 2 {
			mustDo(write())
			check(name, true, true)
		}
	}
	for name, write := range map[string]func(*Context) *Job{
		"a held launch": func(view *Context) *Job { return submitBlend(view, other, index) },
		"a held fill":   func(view *Context) *Job { return fillTwin(view, index, 4) },
	} {
		user, end := c.NewJob()
		job := write(c.After(user))
		check(name, true, false)
		end(nil)
		mustDo(job.Wait())
		check(name+" has ended", false, true)
	}
}

func TestADeviceThatIsAloneGetsAWriteAtOnce(t *testing.T) {
	first, _, _ := strings.Cut(testDevices(t), ",")
	c := open(t, Options{Discrete: true, Devices: first})
	x := numbered(c, 64)
	mustDo(copyTwin(c, x, numberedOrdinary(64)).Wait())
	if got := c.Traffic()[0]; got.BytesIn != 256 {
		t.Errorf("the device has %+v", got)
	}
	x.verify(t, c)
}

func TestAFillReachesALaunchOnOneColumn(t *testing.T) {
	const side = 100
	k := compile(t, "kernel void k(global uint *y, int w, int c) { y[get_global_id(0) * w + c] += c; }")
	for _, opts := range []Options{{}, {Discrete: true}} {
		c := on(open(t, opts), 0, 100).Async()
		x := numbered(c, side*side)
		fillTwin(c, x.part(0, 90*side), 0x01020304)
		mustDo(stamp(c, x.part(20*side+8, 20*side+16)))
		for _, column := range []int{9, 3, 99} {
			mustDo(c.Run(k, line(side), Buffer(x.real), Value[int32](side), Value(int32(column))))
			for row := range side {
				x.want[row*side+column] += uint32(column)
			}
		}
		x.verify(t, c)
	}
}

// Each column that is copied leaves a filled matrix in more runs. What a copy allocates stands for its work.
func TestACopyOfAColumnCostsNoMoreForThoseBeforeIt(t *testing.T) {
	const rows, columns = 256, 512
	c := on(open(t, Options{Discrete: true}), 50, 50)
	x, y := must(AllocManaged[int32](c, rows*columns)), must(AllocManaged[int32](c, rows*columns))
	mustDo(c.Run(compile(t, "kernel void k(global int *x) { x[get_global_id(0)] = 1; }"), Range1D(len(x)), Buffer(x)))
	c.Fill(RectOf(y), []byte{0})
	column := func(s []int32, i int) Rect { return RectOfRows(s[i:len(s)-columns+i+1], 1, columns) }
	var allocated [4]uint64
	for quarter := range allocated {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for i := quarter * columns / 4; i < (quarter+1)*columns/4; i += 2 {
			c.Copy(column(y, i), column(x, i))
		}
		mustDo(c.Wait())
		runtime.ReadMemStats(&after)
		allocated[quarter] = after.TotalAlloc - before.TotalAlloc
	}
	if allocated[3] > 2*allocated[0] {
		t.Errorf("the four quarters of the columns allocated %v bytes", allocated)
	}
	mustDo(c.Acquire(Reads(y)))
	for i, v := range y {
		if v != int32(1-i%2) {
			t.Fatalf("y[%d] is %d", i, v)
		}
	}
}
