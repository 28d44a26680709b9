package hpart

import (
	"slices"
	"testing"
	"time"

	"github.com/hpart/hpart/runtime/internal/device/devicetest"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/graph"
)

// imitatedGPU gives an unused context's CPU drivers the capabilities of a GPU's: many queues, few
// events, and a submit thread for every chain. It returns a view that queues launches on the second device.
func imitatedGPU(c *Context) *Context {
	c.engine.Graph.Pace = graph.Pace{Interval: time.Hour}
	for _, d := range c.engine.Devices {
		if d.Info.WritesSideBySide {
			info := *d.Info
			info.KernelQueues, info.FinishReportsFaults = 16, true
			d.Info = &info
		}
	}
	return on(c, 0, 100).Async()
}

func TestSmallResultsComeByTheSmallCopier(t *testing.T) {
	c := imitatedGPU(openReaching(t, Options{Discrete: true, InPlace: "first"}))
	copier := c.engine.Devices[1].NewSmallCopier()
	if copier == nil {
		t.Fatal("the device has no small copier")
	}
	copier.Release()
	c.engine.Graph.Poison = false // its tasks would hold up the downloads
	x, y := numbered(c, 1024), numbered(c, 1024)
	for round := range 150 {
		mustDo(blend(c, x, y), blend(c, y, x))
		x.part(round, 300).verify(t, c)
		y.verify(t, c)
	}
	// The host changes both, so the launch has two uploads.
	change := func(round int) {
		for _, part := range []twin{x.part(round, 300), y.part(0, 100+round)} {
			mustDo(c.Acquire(Writes(part.real)))
			part.real[0], part.want[0] = uint32(round), uint32(round)
			part.real[len(part.real)-1]++
			part.want[len(part.want)-1]++
		}
	}
	for round := range 40 {
		change(round)
		mustDo(blend(c, x, y))
		y.verify(t, c)
	}
	change(0)
	plant(c, 1, devicetest.Upload, 1)
	mustDo(blend(c, x, y))
	wantError(t, c.Acquire(Reads(y.real)), "planted")
	wantError(t, c.Wait(), "planted")
	mustDo(stamp(c, y), blend(c, y, x))
	plant(c, 1, devicetest.Download, 1)
	wantError(t, c.Acquire(Reads(x.real)), "planted")
	x.verify(t, c)
	plant(c, 1, devicetest.Run, 1)
	mustDo(blend(c, y, x))
	wantError(t, c.Acquire(Reads(x.real)), "planted")
	wantError(t, c.Wait(), "planted")
}

func TestRandomProgramsWithASmallCopier(t *testing.T) {
	for _, faults := range []bool{false, true} {
		c := openReaching(t, Options{Discrete: true, InPlace: "first"})
		imitatedGPU(c)
		if c.engine.Graph.Poison = false; faults {
			failAtRandom(c, 1)
		}
		for seed := range uint64(*programSeeds) {
			p := newRandomProgram(t, c, seed, 0)
			if faults {
				p.tolerated = errPlanted
			}
			p.run()
		}
	}
}

func TestALongChainLeavesNoEvents(t *testing.T) {
	c := imitatedGPU(open(t, Options{Discrete: true}))
	x, y := numbered(c, 64), numbered(c, 64)
	chain := func(steps int) int64 {
		for range steps {
			mustDo(blend(c, x, y), blend(c, y, x))
		}
		x.verify(t, c)
		mustDo(c.Wait())
		return opencl.Live()
	}
	if before, after := chain(300), chain(3000); after > before {
		t.Errorf("%d objects are left", after-before)
	}
}

// The submit thread repeats a command that it knows, so all that tells two launches apart must count.
func TestTheSubmitThreadTellsItsLaunchesApart(t *testing.T) {
	const n = 128
	c := imitatedGPU(open(t, Options{Discrete: true}))
	k := compile(t, `kernel void stir(uint a, global uint *x) { size_t i = get_global_id(0); x[i] = x[i] * 3 + a + get_global_size(0); }`)
	for _, period := range []int{1, 2, 3, 7, 33} {
		x, want := must(AllocManaged[uint32](c, 3*n)), make([]uint32, 3*n)
		for i := range 600 {
			// One thing varies at a time: the value, the place, the offset or the size.
			v := [4]int{}
			v[i/150] = i % period
			r := Range1D(n/2 + v[3])
			r.Offset[0] = v[2]
			mustDo(c.Run(k, r, Value(uint32(v[0])), Buffer(x[v[1]:][:n])))
			for j := range r.Global[0] {
				at := &want[v[1]+v[2]+j]
				*at = *at*3 + uint32(v[0]+r.Global[0])
			}
		}
		if mustDo(c.Acquire(Reads(x))); !slices.Equal(x, want) {
			t.Errorf("a period of %d gives wrong results", period)
		}
		mustDo(Free(c, x)) // the next buffer may get the same handle
	}
}
