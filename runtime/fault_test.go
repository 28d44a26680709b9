package hpart

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/devicetest"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/policy"
)

var errPlanted = errors.New("planted fault")

// inject makes hook that of the d-th device, on each of its back ends. It may be nil.
func inject(c *Context, d int, hook devicetest.Hook) {
	devicetest.Inject(c.engine.Devices[d], hook)
	if native := c.engine.Natives[d]; native != nil {
		devicetest.Inject(native, hook)
	}
}

// plant fails the n-th time that a device takes a step, and reports whether it has.
func plant(c *Context, d int, step devicetest.Step, n int64) (struck func() bool) {
	var count atomic.Int64
	inject(c, d, func(s devicetest.Step) error {
		if s == step && count.Add(1) == n {
			return errPlanted
		}
		return nil
	})
	return func() bool { return count.Load() >= n }
}

// The scenarios add to what their buffers hold, so a piece that took effect twice
// or not at all gives a wrong result.
func TestEachPieceTakesEffectOnceDespiteAFault(t *testing.T) {
	t.Run("copying", func(t *testing.T) { injectFaults(t, open) })
	t.Run("reaching", func(t *testing.T) { injectFaults(t, openReaching) })
}

func injectFaults(t *testing.T, open func(testing.TB, Options) *Context) {
	before := opencl.Live()
	c := shrinkPieces(open(t, Options{Discrete: true, InPlace: "first"}))
	for _, name := range []string{"in place", "scatter", "histogram"} {
		for _, step := range []devicetest.Step{devicetest.Allocate, devicetest.Upload, devicetest.Run, devicetest.Download, devicetest.Finish} {
			if name == "in place" && step != devicetest.Run && step != devicetest.Finish && c.engine.Devices[1].HostAccess != device.NoHostAccess {
				continue // its kernel works on the staging, and needs no buffer and no copy
			}
			t.Run(fmt.Sprint(name, "/", step), func(t *testing.T) {
				strikes := 0
				for _, scheduler := range []Scheduler{Static, Auto, HGuided} {
					for _, n := range []int64{1, 2, 3, 7} {
						c.Forget()
						struck := plant(c, 1, step, n)
						report, err := named(name).run(t, c, Overrides{Split: []float64{30, 70}, Scheduler: scheduler}, false)
						if err != nil {
							t.Fatalf("%s, fault %d: %v", scheduler, n, err)
						}
						if warned := strings.Contains(fmt.Sprint(report.Warnings), "planted"); warned != struck() {
							t.Errorf("%s, fault %d: struck is %v, but the warnings are %q", scheduler, n, struck(), report.Warnings)
						}
						if struck() {
							strikes++
						}
					}
				}
				if strikes == 0 {
					t.Error("no fault struck")
				}
			})
		}
	}
	if mustDo(c.Close()); opencl.Live() != before {
		t.Errorf("%d OpenCL objects leaked", opencl.Live()-before)
	}
}

func TestAFaultAfterInputsWereOverwrittenIsAnError(t *testing.T) {
	c := open(t, Options{Discrete: true, InPlace: "first"})
	// A pinned buffer is downloaded straight over the input, and a device in place
	// writes it as it runs.
	for d, split := range [][]float64{{100, 0}, {0, 100}} {
		plant(c, d, devicetest.Finish, 1)
		if _, err := named("in place").run(t, c, Overrides{Split: split}, true); !errors.Is(err, ErrDataLost) || !errors.Is(err, errPlanted) {
			t.Errorf("device %d: got %v, want lost data and its cause", d, err)
		}
	}
	// Where the output is not an input, the other device can write it again.
	plant(c, 1, devicetest.Finish, 1)
	must(scenarios[0].run(t, c, Overrides{Split: []float64{0, 100}}, true))
}

func TestAFaultInMidDownloadOfALargePiece(t *testing.T) {
	c := shrinkPieces(open(t, Options{Discrete: true}))
	c.engine.Policy.Tuning.Threads = 1
	for _, d := range c.engine.Devices {
		hungry := *d.Info
		hungry.ComputeUnits = items // so that it is given one piece, in many chunks
		d.Info = &hungry
	}
	plant(c, 1, devicetest.Download, 3)
	if _, err := named("in place").run(t, c, Overrides{Split: []float64{50, 50}}, false); !errors.Is(err, ErrDataLost) {
		t.Errorf("got %v, want lost data", err)
	}
	struck := plant(c, 1, devicetest.Download, 3)
	if must(scenarios[0].run(t, c, Overrides{Split: []float64{50, 50}}, false)); !struck() {
		t.Error("no fault struck")
	}
}

func TestADeviceThatCannotBuildIsLeftOut(t *testing.T) {
	var log strings.Builder
	c := open(t, Options{Discrete: true, Log: &log})
	plant(c, 1, devicetest.Build, 1)
	report := must(named("in place").run(t, c, Overrides{Split: []float64{10, 90}}, false))
	if report.Devices[0].Share != 100 || !strings.Contains(report.Devices[1].LeftOut, "planted") || !strings.Contains(log.String(), "warning") {
		t.Errorf("got %v, and the log %q", report, log.String())
	}
}

func TestBuffersAreUntouchedIfEveryDeviceFails(t *testing.T) {
	c := open(t, Options{Discrete: true, Split: []float64{50, 50}})
	plant(c, 0, devicetest.Run, 1)
	plant(c, 1, devicetest.Upload, 1)
	a := randomInts(1, 1<<16) // a GPU may read fewer across the link, with no upload
	err := c.Run(kernels().Kernel("add"), Range1D(len(a)), Buffer(a), Buffer(a), Buffer(a))
	if wantError(t, err, "planted"); errors.Is(err, ErrDataLost) {
		t.Error("no data was lost")
	}
	same(t, a, randomInts(1, len(a)))
}

func TestADeviceThatKeepsFailingStopsBeingAsked(t *testing.T) {
	c, asked := open(t, Options{Discrete: true, Split: []float64{0, 100}}), 0
	inject(c, 1, func(s devicetest.Step) error {
		if s != devicetest.Run {
			return nil
		}
		asked++
		return errPlanted
	})
	a := []int32{1}
	for range 10 {
		mustDo(c.Run(kernels().Kernel("add"), Range1D(1), Buffer(a), Buffer(a), Buffer(a)))
	}
	if a[0] != 1024 || asked != policy.GiveUpAfter {
		t.Errorf("got %d after %d failures", a[0], asked)
	}
}

func TestManyThreadsShareAContext(t *testing.T) {
	c := shrinkPieces(open(t, Options{Discrete: true, InPlace: "first"}))
	var group sync.WaitGroup
	for thread := range 8 {
		group.Go(func() {
			view := c.With(Overrides{Split: []float64{40, 60}, Scheduler: []Scheduler{Static, Auto, Dynamic, HGuided}[thread%4]})
			step, total := slices.Repeat([]int32{int32(thread)}, (8+thread)<<12), make([]int32, (8+thread)<<12)
			for range 10 {
				mustDo(view.Run(kernels().Kernel("add"), Range1D(len(step)), Buffer(step), Buffer(total), Buffer(total)))
			}
			if !slices.Equal(total, slices.Repeat([]int32{int32(10 * thread)}, len(total))) {
				t.Errorf("thread %d has wrong sums", thread)
			}
		})
	}
	group.Wait()
}

func TestJobsThatShareABufferRunInOrder(t *testing.T) {
	c, add := open(t, Options{Discrete: true, Split: []float64{50, 50}}), kernels().Kernel("add")
	a, b := slices.Repeat([]int32{1}, 4096), slices.Repeat([]int32{1}, 4096)
	var jobs []*Job
	for range 10 {
		jobs = append(jobs, c.Submit(add, Range1D(len(a)), Buffer(a), Buffer(b), Buffer(a)), c.Submit(add, Range1D(len(a)), Buffer(a), Buffer(b), Buffer(b)))
	}
	mustDo(c.Run(add, Range1D(len(a)), Buffer(a), Buffer(b), Buffer(a)))
	same(t, a, slices.Repeat([]int32{28657}, len(a))) // the 23rd Fibonacci number
	for _, job := range jobs {
		mustDo(job.Wait())
	}
	wantError(t, c.Submit(add, Range1D(1)).Wait(), "takes 3 arguments")
}
