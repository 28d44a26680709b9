package hpart

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/devicetest"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/graph"
)

// If anything but their bytes ordered these launches, the test would not end.
func TestAStalledTaskHoldsUpOnlyWhatNeedsItsBytes(t *testing.T) {
	const side, pitch = 8, 16
	for _, opts := range []Options{{}, {Discrete: true}} {
		c := on(open(t, opts), 0, 100)
		matrix, in := numbered(c, side*pitch), numbered(c, side*pitch)
		left, right := matrix.part(0, side*pitch-side), matrix.part(side, side*pitch)
		turn := func(out twin) *Job {
			for i := range side * side {
				out.want[i%side*pitch+i/side] += in.want[i/side*pitch+i%side]
			}
			return c.Submit(steps().Kernel("turn"), grid(side, side), Value(int32(pitch)), Buffer(in.real), Buffer(out.real))
		}
		proceed := make(chan struct{})
		c.Go(func() error {
			<-proceed
			left.real[0] = 7
			return nil
		}, Writes(left.real).Rows(side, pitch), Reads(in.real))
		left.want[0] = 7
		stalled := turn(left)
		mustDo(turn(right).Wait(), c.Acquire(Reads(right.real).Rows(side, pitch)))
		same(t, right.real[:side], right.want[:side])
		close(proceed)
		mustDo(stalled.Wait())
		matrix.verify(t, c)
	}
}

func TestLaunchesBehindOneTaskSpreadOverQueues(t *testing.T) {
	const chains, length = 4, 3
	c := imitatedGPU(open(t, Options{Discrete: true}))
	if !c.engine.Devices[1].Info.WritesSideBySide {
		t.Skip("the device has one queue for kernels")
	}
	kernels := map[int]int{} // by queue
	c.engine.Graph.Trace = func(s graph.Span) {
		if s.Name == "blend" {
			kernels[s.Queue]++
		}
	}
	in, proceed := numbered(c, 64), make(chan struct{})
	c.Go(func() error {
		<-proceed
		return nil
	}, Writes(in.real))
	var results []twin
	for range chains {
		results = append(results, numbered(c, 64))
	}
	for range length {
		for _, out := range results {
			mustDo(blend(c, in, out))
		}
	}
	close(proceed)
	mustDo(c.Wait())
	if !slices.Equal(slices.Collect(maps.Values(kernels)), slices.Repeat([]int{length}, chains)) {
		t.Errorf("the queues ran %v kernels", kernels)
	}
	for _, out := range results {
		out.verify(t, c)
	}
}

func TestIndependentLaunchesUseBothDevices(t *testing.T) {
	if devices := open(t, Options{}).Devices(); devices[0].Name != devices[1].Name {
		t.Skip("the slower device may rightly get nothing")
	}
	c := open(t, Options{Discrete: true, Adapt: AdaptOff}).Async()
	k := compile(t, `kernel void spin(global uint *x) {
		for (int i = 0; i < 4000000; i++)
			x[0] = x[0] * x[0] + 1;
	}`)
	x := numbered(c, 32*8)
	mustDo(c.Load(k.program))
	for d, got := range moved(c, func() {
		for i := range 8 {
			mustDo(c.Run(k, Range1D(1), Buffer(x.real[32*i:][:1])))
		}
	}) {
		if got.Kernels == 0 {
			t.Errorf("device %d got nothing", d)
		}
	}
	mustDo(c.Wait())
}

func TestATasksErrorReachesWhoeverNeedsItsBytes(t *testing.T) {
	c := on(open(t, Options{Discrete: true}), 50, 50).Async()
	x, y, z := numbered(c, 64), numbered(c, 64), numbered(c, 64)
	task := c.Go(func() error { return errPlanted }, Writes(x.real[:8]))
	mustDo(blend(c, x, y), blend(c, z, z))
	next := c.Go(func() error { panic("its input is lost") }, Reads(y.real))
	for i, err := range []error{task.Wait(), next.Wait(), c.Acquire(Reads(y.real[:1])), c.Acquire(Writes(x.real)), c.Wait()} {
		if !errors.Is(err, errPlanted) || (i == 2 || i == 3) && !errors.Is(err, ErrDataLost) {
			t.Errorf("waiter %d got %v", i, err)
		}
	}
	mustDo(c.Wait())
	x.part(8, 64).verify(t, c)
	y.part(32, 64).verify(t, c)
	z.verify(t, c)

	mustDo(stamp(c, x), stamp(c, y), blend(c, x, y))
	y.verify(t, c)
	mustDo(c.Wait())
}

func TestAnAsyncLaunchOnOrdinaryMemoryReportsToWait(t *testing.T) {
	c := open(t, Options{Discrete: true, Reproducible: true, Split: []float64{100, 0}}).Async()
	x := twin{make([]uint32, 64), make([]uint32, 64)}
	mustDo(stamp(c, x), blend(c, x, x), c.Wait())
	same(t, x.real, x.want)
	plant(c, 0, devicetest.Run, 1)
	mustDo(stamp(c, x))
	if err := c.Wait(); !errors.Is(err, errPlanted) {
		t.Errorf("got %v", err)
	}
}

func TestABlockingLaunchSurvivesAFaultIfItsInputsDo(t *testing.T) {
	for _, step := range []devicetest.Step{devicetest.Build, devicetest.Allocate, devicetest.Upload, devicetest.Run, devicetest.Finish} {
		var report Report
		c := open(t, Options{Discrete: true}).With(Overrides{Split: []float64{50, 50}, Report: &report})
		in, out := numbered(c, 6*18), numbered(c, 6*18)
		inject(c, 1, func(s devicetest.Step) error {
			if s == step {
				return errPlanted
			}
			return nil
		})
		bins := numbered(c, 16)
		for i, launch := range []func() error{
			func() error { return blend(c, in, out) }, // its inputs are still on the host
			func() error {
				for _, v := range in.want {
					bins.want[v%16] += 3
				}
				return c.Run(steps().Kernel("tally"), line(len(in.real)), Buffer(in.real), Buffer(bins.real))
			},
		} {
			if mustDo(launch()); i == 0 && len(report.Warnings) == 0 || report.Devices[0].Share != 100 {
				t.Errorf("%s: %+v", step, report)
			}
		}
		out.verify(t, c)
		bins.verify(t, c)
	}
}

func TestADeadDeviceLosesOnlyWhatItAloneHeld(t *testing.T) {
	c := open(t, Options{Discrete: true})
	var dead atomic.Bool
	inject(c, 1, func(devicetest.Step) error {
		if dead.Load() {
			return errPlanted
		}
		return nil
	})
	x, y, z := numbered(c, 64), numbered(c, 64), numbered(c, 64)
	mustDo(blend(on(c, 0, 100), x, y))
	dead.Store(true)
	for range 3 {
		if err := c.Acquire(Reads(y.real)); !errors.Is(err, errPlanted) || !errors.Is(err, ErrDataLost) {
			t.Fatalf("got %v", err)
		}
	}
	wantError(t, blend(on(c, 100, 0), y, z), c.Devices()[1].Name)
	mustDo(stamp(on(c, 0, 100).Async(), y), blend(on(c, 50, 50).Async(), x, y), c.Wait())
	y.verify(t, c)
}

func TestAFailedDownloadIsTriedAgain(t *testing.T) {
	c := on(open(t, Options{Discrete: true}), 0, 100)
	x := numbered(c, 64)
	mustDo(stamp(c, x))
	plant(c, 1, devicetest.Download, 1)
	wantError(t, c.Acquire(Reads(x.real)), "planted")
	x.verify(t, c)
}

// failAtRandom fails one in 60 of a device's steps.
func failAtRandom(c *Context, d int) {
	var mu sync.Mutex
	faults := rand.New(rand.NewPCG(1, 1))
	inject(c, d, func(s devicetest.Step) error {
		mu.Lock()
		defer mu.Unlock()
		if s != devicetest.Build && faults.IntN(60) == 0 {
			return errPlanted
		}
		return nil
	})
}

// Whatever fails, and when, the host gets either an error or the right bytes.
func TestRandomFaultsNeverGiveWrongBytes(t *testing.T) {
	objects := opencl.Live()
	for _, opts := range []Options{
		{Discrete: true, InPlace: "first"}, {Discrete: true, ManagedBytes: 8 << 10}, {Discrete: true}, {Discrete: true, InPlace: "first", CPU: BackendNative},
	} {
		c := open(t, opts)
		if devices := c.engine.Devices; opts.InPlace == "" && opts.ManagedBytes == 0 && devices[0].Info.Platform == devices[1].Info.Platform {
			mustDo(device.ShareContext(devices...))
		}
		failAtRandom(c, 1)
		var good, lost int
		for seed := range uint64(*programSeeds) {
			p := newRandomProgram(t, c, seed, 0)
			p.tolerated = errPlanted
			p.run()
			good, lost = good+p.compared, lost+p.failed
		}
		if good == 0 || lost == 0 {
			t.Errorf("%d comparisons and %d failures", good, lost)
		}
		mustDo(c.Close())
	}
	if opencl.Live() != objects {
		t.Errorf("%d OpenCL objects outlive the contexts", opencl.Live()-objects)
	}
}

// A long chain on a GPU is enqueued by a second goroutine.
func TestTheSubmitThreadKeepsOrderAndFailures(t *testing.T) {
	c := imitatedGPU(open(t, Options{Discrete: true}))
	x, y := numbered(c, 64), numbered(c, 64)
	chain := func(n int) {
		for i := range n {
			if mustDo(blend(c, x, y), blend(c, y, x)); i%700 == 699 {
				y.part(0, 4).verify(t, c)
			}
		}
	}
	chain(2500)
	x.verify(t, c)
	mustDo(c.Wait())
	plant(c, 1, devicetest.Run, 150)
	chain(200)
	wantError(t, c.Acquire(Reads(x.real)), "planted")
	wantError(t, c.Wait(), "planted")
}

func TestGoroutinesShareAGraph(t *testing.T) {
	c := open(t, Options{Discrete: true, InPlace: "first", ManagedBytes: 24 << 10})
	var group sync.WaitGroup
	for seed := range uint64(4) {
		group.Go(func() {
			t.Run(fmt.Sprint(seed), func(t *testing.T) { newRandomProgram(t, c, 100+seed, int(seed%2)).run() })
		})
	}
	group.Wait()
}
