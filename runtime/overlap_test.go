package hpart

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/hpart/hpart/runtime/internal/device/devicetest"
)

// A trip is what a plain OpenCL program does with a kernel: it writes two buffers, blends one
// into the other, and reads that.
type trip struct{ x, y, hostX, hostY, result twin }

func newTrip(c *Context, n int) *trip {
	return &trip{numbered(c, n), numbered(c, n), numberedOrdinary(n), numberedOrdinary(n+1).part(1, n+1), ordinaryTwin(n)}
}

// run has all queued before any of it starts.
func (p *trip) run(c *Context) error {
	gate, open := c.NewJob()
	held := c.After(gate)
	jobs := []*Job{copyTwin(held, p.x, p.hostX), copyTwin(held, p.y, p.hostY), submitBlend(c, p.x, p.y), copyTwin(c, p.result, p.y)}
	open(nil)
	var errs []error
	for _, job := range jobs {
		errs = append(errs, job.Wait())
	}
	return errors.Join(errs...)
}

func TestAKernelBeginsWhileItsInputsAreStillBeingWritten(t *testing.T) {
	c := imitatedGPU(open(t, Options{Discrete: true}))
	c.engine.Graph.Poison = false // its tasks would come between the steps
	p := newTrip(c, 6<<20+256)
	mustDo(p.run(c))
	var mu sync.Mutex
	var steps []devicetest.Step
	inject(c, 1, func(s devicetest.Step) error {
		mu.Lock()
		defer mu.Unlock()
		steps = append(steps, s)
		return nil
	})
	got := moved(c, func() { mustDo(p.run(c)) })[1]
	if size := int64(4 * len(p.x.real)); got.BytesIn != 2*size || got.BytesOut != size || got.Kernels < 4 {
		t.Errorf("the device has %+v", got)
	}
	if !slices.Contains(steps[slices.Index(steps, devicetest.Run):], devicetest.Upload) {
		t.Errorf("the steps were %v", steps)
	}
	same(t, p.result.real, p.result.want)
	p.x.verify(t, c)
	p.y.verify(t, c)
}

func TestAFaultInOneStageReachesTheRead(t *testing.T) {
	c := imitatedGPU(open(t, Options{Discrete: true}))
	p := newTrip(c, 2<<20+256)
	mustDo(p.run(c))
	for _, step := range []devicetest.Step{devicetest.Stage, devicetest.Upload, devicetest.Run, devicetest.Download} {
		plant(c, 1, step, 2)
		if err := p.run(c); !errors.Is(err, errPlanted) {
			t.Errorf("%s: got %v", step, err)
		}
		inject(c, 1, nil)
		_ = c.Wait() // it has the same failure
		mustDo(p.run(c))
		same(t, p.result.real, p.result.want)
	}
}

func TestWritesFollowALaunchThatChangesDevice(t *testing.T) {
	c := open(t, Options{Discrete: true, InPlace: "first"})
	p := newTrip(c, 1024)
	mustDo(p.run(on(c, 100, 0)), p.run(on(c, 0, 100)))
	got := moved(c, func() { mustDo(copyTwin(c, p.x, p.hostX).Wait()) })
	if got[1].BytesIn != 4096 {
		t.Errorf("the device has %+v", got[1])
	}
}

func TestAWriteAfterAFillGoesWhereTheLastLaunchRan(t *testing.T) {
	c := open(t, Options{Discrete: true, InPlace: "first"})
	const n = 1 << 17 // a small write is made at once, on the host
	p := newTrip(c, n)
	mustDo(p.run(on(c, 0, 100)), fillTwin(c, p.x, 0).Wait())
	got := moved(c, func() { mustDo(copyTwin(c, p.x, p.hostX).Wait()) })
	if got[1].BytesIn != 4*n {
		t.Errorf("the device has %+v", got[1])
	}
	p.x.verify(t, c)
}

func TestACopyLeavesARectOnHostThere(t *testing.T) {
	c := on(open(t, Options{Discrete: true}), 0, 100)
	for _, n := range []int{64, 1 << 17} {
		x, own := numbered(c, n), numbered(c, n)
		onHost := RectOf(own.real)
		onHost.OnHost = true
		mustDo(blend(c, x, own), c.Copy(RectOf(x.real), onHost).Wait())
		same(t, own.real, own.want)
		copy(x.want, own.want)
		own.real[0], own.want[0] = 5, 5
		for _, change := range []func() error{func() error { return blend(c, own, x) }, func() error { return fillTwin(c, x, 3).Wait() }} {
			mustDo(change(), c.Copy(onHost, RectOf(x.real)).Wait())
			same(t, own.real, x.want)
		}
	}
}

func TestRandomLargeCopiesAndLaunchesKeepTheirOrder(t *testing.T) {
	const n, steps = 3 << 20, 30
	c := imitatedGPU(openReaching(t, Options{Discrete: true, InPlace: "first"}))
	c.engine.Graph.Poison = false
	managed := []twin{numbered(c, n), numbered(c, n)}
	own := []twin{numberedOrdinary(n), numberedOrdinary(n + 1), numbered(c, n)}
	random := rand.New(rand.NewPCG(1, 2))
	for range steps {
		length := n - 256*random.IntN(n/256/3)
		some := func(of twin) twin {
			first := 256 * random.IntN((n-length)/256+1)
			return of.part(first, first+length)
		}
		transfer := func(to, from twin, toHost bool) {
			copy(to.want, from.want)
			target, source := RectOf(to.real), RectOf(from.real)
			target.OnHost, source.OnHost = toHost, !toHost
			mustDo(c.Copy(target, source).Refusal())
		}
		first := random.IntN(2)
		x, y := some(managed[first]), some(managed[1-first])
		for _, input := range []twin{x, y}[:random.IntN(3)] {
			transfer(input, some(own[random.IntN(3)]), false)
		}
		mustDo(blend([]*Context{c, c, on(c, 30, 70), on(c)}[random.IntN(4)], x, y))
		transfer(some(own[random.IntN(3)]), y, true)
	}
	mustDo(c.Wait())
	for _, each := range own {
		same(t, each.real, each.want)
	}
	for _, each := range managed {
		each.verify(t, c)
	}
}
