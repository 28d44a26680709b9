package hpart

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hpart/hpart/runtime/internal/device"
)

// numbered returns managed memory that holds random numbers, and a copy of them.
func numbered(c *Context, n int) twin {
	t := twin{must(AllocManaged[uint32](c, n)), make([]uint32, n)}
	for i, v := range randomInts(uint64(n), n) {
		t.real[i], t.want[i] = uint32(v), uint32(v)
	}
	return t
}

func (t twin) part(from, to int) twin { return twin{t.real[from:to], t.want[from:to]} }

func (t twin) verify(tb testing.TB, c *Context) {
	tb.Helper()
	if err := c.Acquire(Reads(t.real)); err != nil {
		tb.Fatal(err)
	}
	same(tb, t.real, t.want)
}

func on(c *Context, split ...float64) *Context { return c.With(Overrides{Split: split}) }

// blend launches that kernel, and does the same to the copies.
func blend(c *Context, in, out twin) error {
	for i := range out.want {
		out.want[i] = out.want[i]*3 + in.want[i] + 9
	}
	return c.Run(steps().Kernel("blend"), line(len(out.real)), Value(uint32(9)), Buffer(in.real), Buffer(out.real))
}

func stamp(c *Context, out twin) error {
	for i := range out.want {
		out.want[i] = 2654435761 + uint32(i)
	}
	return c.Run(steps().Kernel("fill"), line(len(out.real)), Value(uint32(1)), Buffer(out.real))
}

// moved returns what the devices' totals grow by during do.
func moved(c *Context, do func()) []Traffic {
	before := c.Traffic()
	do()
	after := c.Traffic()
	for d, t := range before {
		after[d].BytesIn, after[d].BytesOut = after[d].BytesIn-t.BytesIn, after[d].BytesOut-t.BytesOut
		after[d].BytesDirect, after[d].Kernels = after[d].BytesDirect-t.BytesDirect, after[d].Kernels-t.Kernels
	}
	return after
}

func TestASteadyJacobiStepMovesOnlyTheHaloRows(t *testing.T) {
	const width, height, halo = 130, 66, 128 * 4
	for _, name := range []string{"discrete", "one in place", "one context"} {
		opts := Options{Discrete: true, Split: []float64{25, 75}}
		want := []Traffic{{BytesIn: halo, BytesOut: halo}, {BytesIn: halo, BytesOut: halo}}
		if name == "one in place" {
			opts.InPlace, want[0] = "first", Traffic{}
		}
		c := open(t, opts).Async()
		if devices := c.engine.Devices; name == "one context" && devices[0].Info.Platform == devices[1].Info.Platform {
			mustDo(device.ShareContext(devices...))
			want[0].BytesDirect, want[1].BytesDirect = halo, halo
		}
		u, next := numbered(c, width*height), numbered(c, width*height)
		for step := range 20 {
			got := moved(c, func() {
				mustDo(c.Run(steps().Kernel("relax"), grid(width-2, height-2), Value(int32(width)), Buffer(u.real), Buffer(next.real)))
			})
			for d := range got {
				if want[d].Held, want[d].Kernels = got[d].Held, 1; step >= 2 && got[d] != want[d] {
					t.Fatalf("%s: in step %d device %d has %+v, want %+v", name, step, d, got[d], want[d])
				}
			}
			relax(width, u.want, next.want)
			u, next = next, u
		}
		u.verify(t, c)
	}
}

func TestOnlyStaleBytesMove(t *testing.T) {
	c := on(open(t, Options{Discrete: true}), 0, 100)
	x, y := numbered(c, 1024), numbered(c, 1024)
	for _, step := range []struct {
		name    string
		do      func() error
		in, out int64
	}{
		{"a launch that overwrites", func() error { return stamp(c, y) }, 0, 0},
		{"the first read of x", func() error { return blend(c, x, y) }, 4096, 0},
		{"the second", func() error { return blend(c, x, y) }, 0, 0},
		{"reading some of y", func() error { return c.Acquire(Reads(y.real[:100])) }, 0, 400},
		{"reading more", func() error { return c.Acquire(Reads(y.real[:150]), Reads(x.real)) }, 0, 200},
		{"writing a tile of x", func() error { return c.Acquire(Writes(x.real[8:]).Rows(4, 128)) }, 0, 0},
		{"the launch after it", func() error { return blend(c, x, y) }, 8 * 16, 0},
		{"overwriting y", func() error { return c.Acquire(Overwrites(y.real)) }, 0, 0},
	} {
		if got := moved(c, func() { mustDo(step.do()) })[1]; got.BytesIn != step.in || got.BytesOut != step.out {
			t.Errorf("%s moved %d bytes in and %d out, want %d and %d", step.name, got.BytesIn, got.BytesOut, step.in, step.out)
		}
	}
}

func TestAReportCountsWhatAManagedLaunchMoves(t *testing.T) {
	var report Report
	c := open(t, Options{Discrete: true}).With(Overrides{Split: []float64{25, 75}, Report: &report})
	x, y := numbered(c, 1024), numbered(c, 1024)
	for _, want := range []int64{2 * 3072, 0} {
		mustDo(blend(c, x, y))
		if d := report.Devices[1]; d.BytesIn != want || d.BytesOut != 0 || d.Share != 75 || report.Buffers[1].Strategy != "direct" {
			t.Errorf("got %+v, want %d bytes in", report, want)
		}
	}
}

func TestDiscreteModeSpoilsWhatTheHostDidNotAcquire(t *testing.T) {
	c := open(t, Options{Discrete: true})
	x := numbered(c, 64)
	mustDo(stamp(c, x.part(0, 32)))
	same(t, x.real, slices.Concat(slices.Repeat([]uint32{0xFFFFFFFF}, 32), x.want[32:]))
	x.verify(t, c)
}

func TestAFullDeviceEvictsWhatItUsedLongestAgo(t *testing.T) {
	const size = 4096
	c := on(open(t, Options{Discrete: true, ManagedBytes: 3 * size}), 100, 0).Async()
	var all []twin
	for range 4 {
		all = append(all, numbered(c, size/4))
	}
	for _, step := range []struct {
		buffer  int
		in, out int64
	}{{0, size, 0}, {1, size, 0}, {2, size, 0}, {0, 0, 0}, {3, size, size}, {0, 0, 0}, {2, 0, 0}, {1, size, size}} {
		got := moved(c, func() { mustDo(blend(c, all[step.buffer], all[step.buffer])) })[0]
		if got.BytesIn != step.in || got.BytesOut != step.out || got.Held > 3*size {
			t.Errorf("%+v: got %+v", step, got)
		}
	}
	for _, b := range all {
		b.verify(t, c)
	}
}

func TestDataLargerThanADevice(t *testing.T) {
	const n = 1 << 14
	t.Run("is spread over two", func(t *testing.T) {
		c := open(t, Options{Discrete: true, ManagedBytes: 3 * n})
		x := numbered(c, n)
		mustDo(blend(c, x, x))
		for d, got := range moved(c, func() { mustDo(blend(c, x, x)) }) {
			if got.Kernels != 1 || got.BytesIn != 0 || got.Held > 3*n {
				t.Errorf("device %d: %+v", d, got)
			}
		}
		x.verify(t, c)
	})
	t.Run("or else stays on the host", func(t *testing.T) {
		c := open(t, Options{Discrete: true, ManagedBytes: n}).Async()
		x := numbered(c, n)
		mustDo(stamp(c, x.part(0, 256)), blend(c, x, x), blend(c, x.part(0, 256), x.part(256, 512)))
		x.verify(t, c)
	})
}

func TestALoopSettlesOnItsDevices(t *testing.T) {
	c := open(t, Options{Discrete: true, Adapt: AdaptOff})
	x, y := numbered(c, 256), numbered(c, 256)
	mustDo(blend(on(c, 0, 100), x, y))
	got := moved(c, func() {
		for range 50 {
			mustDo(blend(c, x, y))
		}
	})
	if bytes := got[0].BytesIn + got[1].BytesIn; bytes > 2048 {
		t.Errorf("%d bytes moved", bytes)
	}
	y.verify(t, c)
}

func TestManyPendingTilesComeHomeOnce(t *testing.T) {
	const tile, tiles = 1 << 16, 13
	c := on(open(t, Options{Discrete: true}), 0, 100).Async()
	x, proceed := numbered(c, tile*tiles), make(chan error)
	c.Go(func() error { return <-proceed }, Writes(x.real))
	for i := range tiles {
		mustDo(stamp(c, x.part(i*tile, (i+1)*tile)))
	}
	got := moved(c, func() {
		job := c.Go(func() error { return nil }, Reads(x.real))
		close(proceed)
		mustDo(job.Wait())
	})
	if x.verify(t, c); got[1].BytesOut != 4*tile*tiles {
		t.Errorf("%d bytes came home", got[1].BytesOut)
	}
}

func TestABufferForgetsOldRegions(t *testing.T) {
	c := on(open(t, Options{Discrete: true}), 100, 0).Async()
	x := numbered(c, 4096)
	for i := range 1500 { // each overlaps all the others
		mustDo(blend(c, x.part(i, i+2048), x.part(i, i+2048)))
	}
	x.verify(t, c)
}

func TestAnUntouchedArgumentTakesNoRoom(t *testing.T) {
	c := on(open(t, Options{Discrete: true}), 100, 0).Async()
	k := compile(t, `kernel void given(global uint *maybe, global uint *out) { out[get_global_id(0)] = maybe ? 1 : 2; }`)
	unused, out, proceed := numbered(c, 1024), numbered(c, 4), make(chan error)
	c.Go(func() error { return <-proceed }, Writes(out.real))
	mustDo(c.Run(k, line(4), Buffer(unused.real), Buffer(out.real)))
	if held := c.Traffic()[0].Held; held != 16 {
		t.Errorf("the device holds %d bytes", held)
	}
	mustDo(Free(c, unused.real))
	close(proceed)
	twin{out.real, []uint32{1, 1, 1, 1}}.verify(t, c)
}

func TestUntouchedArgumentsHaveAddressesOfTheirOwn(t *testing.T) {
	k := compile(t, `kernel void same(global uint *a, global uint *b, global uint *out) { out[get_global_id(0)] = a == b; }`)
	for _, opts := range []Options{{}, {CPU: BackendOpenCL}, {Discrete: true}} {
		c := on(open(t, opts), 50, 50)
		x, y, out := numbered(c, 1024), numbered(c, 1024), numbered(c, 8)
		for _, test := range []struct {
			b    []uint32
			want uint32
		}{{y.real, 0}, {x.real[:512], 1}, {x.real[1:], 0}, {x.real[512:], 0}, {make([]uint32, 1), 0}} {
			mustDo(c.Run(k, line(8), Buffer(x.real[:512]), Buffer(test.b), Buffer(out.real)))
			twin{out.real, slices.Repeat([]uint32{test.want}, 8)}.verify(t, c)
		}
	}
}

func TestAnImageCanLieInManagedMemory(t *testing.T) {
	c := open(t, Options{Discrete: true}).Async()
	k := compile(t, `kernel void copy(read_only image2d_t in, global uint *out) {
		int x = get_global_id(0), y = get_global_id(1);
		out[8 * y + x] = read_imageui(in, (int2)(x, y)).x;
	}`)
	pixels, out := numbered(c, 256), numbered(c, 64)
	layout := ImageLayout{Order: OrderRGBA, Type: UnsignedInt32, Width: 8, Height: 8}
	mustDo(stamp(c, pixels), c.Run(k, grid(8, 8), Image(layout, pixels.real), Buffer(out.real)))
	for i := range out.want {
		out.want[i] = pixels.want[4*i]
	}
	mustDo(blend(c, out, out))
	out.verify(t, c)
}

func TestMisuseOfManagedMemory(t *testing.T) {
	c := open(t, Options{Discrete: true}).Async()
	x, k := numbered(c, 64), steps().Kernel("fill")
	mustDo(stamp(c, x))
	start := Buffer(x.real).arg.Data
	wantError(t, c.Run(k, line(128), Value(uint32(1)), Buffer(x.real)), "out")
	wantError(t, c.Run(k, line(64), Value(uint32(1)), RawBuffer(start, 260)), "4 bytes past the end")
	wantError(t, c.Acquire(RawUse(start, 260, Read)), "4 bytes past the end")
	wantError(t, c.Acquire(RawUse(start, 4, 0)), "access")
	wantError(t, c.Acquire(Reads(x.real), RawUse(nil, 4, Read)), "use 2: it is a null pointer")
	wantError(t, c.Acquire(Reads(x.real).Rows(3, 2)), "rows of 3")
	wantError(t, c.Go(func() error { return nil }, Reads(x.real).Rows(8, 4)).Err(), "rows of 8")
	wantError(t, c.Go(nil).Wait(), "nil")
	wantError(t, c.Wait(), "rows of 8")
	wantError(t, Free(c, x.real[1:]), "did not come from")
	wantError(t, c.With(Overrides{Done: new(uintptr)}).Run(k, line(64), Value(uint32(1)), Buffer(x.real)), "Adopt")
	_, err := AllocManaged[int](c, -1)
	wantError(t, err, "-1")
	mustDo(c.Run(k, Range{}, Value(uint32(1)), Buffer(x.real)), c.Acquire(), c.Acquire(Reads(x.real).Rows(0, 1)), c.Wait())
	x.verify(t, c)

	job := c.Submit(k, line(64), Value(uint32(1)), Buffer(x.real))
	mustDo(c.Close(), job.Wait())
	wantError(t, c.Wait(), "closed")
	wantError(t, c.Acquire(), "closed")
	wantError(t, c.Go(func() error { return nil }).Wait(), "closed")
}

func TestUnloadWaitsForQueuedLaunches(t *testing.T) {
	c := open(t, Options{Discrete: true}).Async()
	x := numbered(c, 64)
	for i := range 20 {
		mustDo(blend(on(c, float64(i%2*100), float64(100-i%2*100)).Async(), x, x))
	}
	c.Unload(steps())
	mustDo(blend(c, x, x))
	x.verify(t, c)
}

func TestATraceShowsTheGraph(t *testing.T) {
	var log bytes.Buffer
	path := filepath.Join(t.TempDir(), "trace.json")
	c := on(open(t, Options{Discrete: true, Trace: path, Log: &log}), 50, 50).Async()
	x := numbered(c, 64)
	mustDo(blend(c, x, x), c.Go(func() error { return nil }, Reads(x.real)).Wait())
	var events []struct{ Name string }
	mustDo(json.Unmarshal(must(os.ReadFile(path)), &events))
	counts := map[string]int{}
	for _, e := range events {
		counts[e.Name]++
	}
	if counts["upload"] != 2 || counts["blend"] != 2 || counts["download"] != 2 || counts["task"] != 1 || !bytes.Contains(log.Bytes(), []byte("128 bytes in")) {
		t.Errorf("the trace has %v, and the log %q", counts, &log)
	}
}

func TestExistingMemoryCanBeManagedAndGivenBack(t *testing.T) {
	c := on(open(t, Options{Discrete: true}), 50, 50).Async()
	all, kept := ordinaryTwin(256), ordinaryTwin(64)
	mustDo(stamp(c, all), c.Wait())
	x := all.part(65, 193)
	mustDo(Manage(c, x.real), Manage(c, kept.real), Manage(c, []int(nil)), blend(c, x, x), stamp(c, kept))
	if got := moved(c, func() { mustDo(blend(c, x, x)) }); got[0].BytesIn+got[1].BytesIn+got[0].BytesOut != 0 {
		t.Errorf("the second launch moved %+v", got)
	}
	wantError(t, Manage(c, all.real), "overlaps")
	wantError(t, Manage(c, must(Alloc[int](c, 8))[1:]), "overlaps")
	wantError(t, c.RawManage(nil, 8), "null")
	wantError(t, c.Acquire(Reads(all.real[:66])), "260 bytes before a managed buffer")
	mustDo(c.Acquire(Reads(all.real[:65])), Free(c, x.real))
	same(t, all.real, all.want)
	mustDo(c.Close())
	same(t, kept.real, kept.want)
}

func TestManageFollowsTheJobsOnOrdinaryMemory(t *testing.T) {
	c := open(t, Options{Discrete: true})
	x := ordinaryTwin(64)
	user, end := c.NewJob()
	job := copyTwin(c.After(user), x, numbered(c, 64))
	go end(errPlanted)
	wantError(t, Manage(c, x.real), "planted")
	wantError(t, job.Wait(), "planted")
	mustDo(Manage(c, x.real))
}
