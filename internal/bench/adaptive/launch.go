// Package adaptive measures how well the runtime learns: from a wrong model, under a
// load that starts and stops, and in its choice of a subset of devices and cores.
package adaptive

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/bench/pair"
	"github.com/hpart/hpart/internal/bench/timing"
	hpart "github.com/hpart/hpart/runtime"
)

//go:embed kernels.cl
var source []byte

//go:embed heldout.cl
var heldOutSource []byte

var compiled = sync.OnceValues(func() (*artifact.Program, error) {
	result, err := compiler.CompileSource("kernels.cl", slices.Concat(source, heldOutSource), compiler.Options{})
	if err != nil {
		return nil, err
	}
	return result.Program, nil
})

// Options configure a benchmark.
type Options struct {
	// Devices names a CPU and then one other device. The default is the first of each.
	Devices string
	// Budget, unless zero, is the time after which no more cases begin.
	Budget time.Duration
	// Shrink divides every size by so many powers of two, for small machines.
	Shrink int
	// HeldOut takes other kernels, sizes and seeds than those on which the runtime was tuned.
	HeldOut  bool
	Progress func(text string)
}

func (o *Options) progress(format string, args ...any) {
	if o.Progress != nil {
		o.Progress(fmt.Sprintf(format, args...))
	}
}

// machine returns the two devices, and the options that open them.
func (o *Options) machine() (devices [2]hpart.Device, options hpart.Options, err error) {
	devices, err = pair.Choose(o.Devices)
	if err != nil {
		return devices, options, err
	}
	options = pair.Options(devices)
	ctx, err := hpart.Open(options)
	if err != nil {
		return devices, options, err
	}
	return [2]hpart.Device(ctx.Devices()), options, ctx.Close()
}

// A bench is a context, with the program built and two buffers of each kind.
type bench struct {
	ctx     *hpart.Context
	program *hpart.Program
	buffers map[Memory][2][]uint32
}

func openBench(options hpart.Options) (*bench, error) {
	program, err := compiled()
	if err != nil {
		return nil, err
	}
	options.WaitForBuilds = true
	ctx, err := hpart.Open(options)
	if err != nil {
		return nil, err
	}
	b := &bench{ctx: ctx, program: hpart.NewProgram(program), buffers: map[Memory][2][]uint32{}}
	if err := ctx.Load(b.program); err != nil {
		return nil, errors.Join(err, ctx.Close())
	}
	return b, nil
}

// memory returns the case's two buffers.
func (b *bench) memory(c Case) (x, y []uint32, err error) {
	both := b.buffers[c.Memory]
	for i := 0; i < 2 && len(both[i]) < c.Items && err == nil; i++ {
		if c.Memory == Ordinary {
			both[i] = make([]uint32, c.Items)
			continue
		}
		if both[i] != nil {
			if err := hpart.Free(b.ctx, both[i]); err != nil {
				return nil, nil, err
			}
		}
		if c.Memory == Pinned {
			both[i], err = hpart.Alloc[uint32](b.ctx, c.Items)
		} else {
			both[i], err = hpart.AllocManaged[uint32](b.ctx, c.Items)
		}
	}
	b.buffers[c.Memory] = both
	if err != nil {
		return nil, nil, err
	}
	return both[0][:c.Items], both[1][:c.Items], nil
}

// A launch is a case that is ready to run. After its first error it does nothing.
type launch struct {
	Case
	*bench
	x, y   []uint32
	report hpart.Report
	err    error
	// calls has those under the auto scheduler, since it was last emptied.
	calls []Call
}

// A Call is one that the runtime laid out.
type Call struct {
	Timed
	Trial bool `json:"trial,omitempty"`
	// Done is when each device finished, in seconds.
	Done [2]float64 `json:"done"`
}

func (b *bench) launch(c Case) *launch {
	l := &launch{Case: c, bench: b}
	l.x, l.y, l.err = b.memory(c)
	if l.err == nil {
		l.fill()
	}
	return l
}

func (l *launch) fill() {
	l.err = l.ctx.Acquire(hpart.Overwrites(l.x), hpart.Overwrites(l.y))
	if l.err == nil {
		for i := range l.x {
			l.x[i] = input(i)
		}
		clear(l.y)
	}
}

// call runs once, and returns the time, or an hour after an error. On managed memory the
// buffers then trade places, as in a loop whose every step reads what the last wrote.
func (l *launch) call(o hpart.Overrides) (elapsed time.Duration) {
	if l.err != nil {
		return time.Hour
	}
	o.Report = &l.report
	ctx := l.ctx.With(o)
	kernel := l.program.Kernel(l.Kernel)
	elapsed, l.err = timing.Time(func() error {
		return ctx.Run(kernel, hpart.Range1D(l.Items).WithLocal(group), hpart.Value(uint32(l.Items)), hpart.Buffer(l.x), hpart.Buffer(l.y))
	})
	if l.Memory == Managed && !l.counts() {
		l.x, l.y = l.y, l.x
	}
	return elapsed
}

// check runs once more on fresh data, and compares with the host's own result: every
// word of a small launch, and some of each work-group of a large one.
func (l *launch) check(o hpart.Overrides) {
	if l.err != nil {
		return
	}
	l.fill()
	y := l.y
	l.call(o)
	if l.err == nil {
		l.err = l.ctx.Acquire(hpart.Reads(y))
	}
	for i := 0; i < len(y) && l.err == nil; i += min(1+len(y)>>16, group-1) {
		if y[i] != l.want(i) {
			l.err = fmt.Errorf("word %d is %d and should be %d, after %v", i, y[i], l.want(i), &l.report)
		}
	}
}

// A Way is a fixed way to run a launch.
type Way struct {
	// CPU is the CPU's percentage, and Cores how many of them run it; 0 is all.
	CPU   float64 `json:"cpu_share"`
	Cores int     `json:"cores,omitempty"`
}

func (w Way) String() string {
	cores := ""
	if w.Cores > 0 {
		cores = fmt.Sprintf("/%d", w.Cores)
	}
	switch w.CPU {
	case 0:
		return "gpu"
	case 100:
		return "cpu" + cores
	}
	return fmt.Sprintf("cpu%s %.0f%%", cores, w.CPU)
}

func (l *launch) overrides(w Way) hpart.Overrides {
	return hpart.Overrides{Split: []float64{w.CPU, 100 - w.CPU}[:len(l.ctx.Devices())], Cores: w.Cores}
}

// adapt makes calls under the auto scheduler. It returns their seconds, and the way
// of the last that was not a trial.
func (l *launch) adapt(calls int) (seconds []float64, way Way) {
	for range calls {
		seconds = append(seconds, l.call(hpart.Overrides{}).Seconds())
		if l.err != nil {
			continue
		}
		cpu := &l.report.Devices[pair.CPU]
		call := Call{Timed: Timed{Way{cpu.Share, cpu.Cores}, seconds[len(seconds)-1]}, Trial: l.report.Trial}
		for d, part := range l.report.Devices {
			call.Done[d] = part.Time.Seconds()
		}
		l.calls = append(l.calls, call)
		if !call.Trial {
			way = call.Way
		}
	}
	return seconds, way
}

// settled returns the way that the runtime keeps to now. A trial may be under way,
// which must not count as learning: after one, it is the last way seen.
func (l *launch) settled(last Way) Way {
	if _, way := l.adapt(1); l.err == nil && !l.report.Trial {
		return way
	}
	return last
}

// runners returns a runner for each way.
func (l *launch) runners(ways []Way) (runners []*timing.Runner) {
	for _, way := range ways {
		o := l.overrides(way)
		runners = append(runners, &timing.Runner{Call: func(bool) (time.Duration, error) { return l.call(o), nil }})
	}
	return runners
}

// race returns the median seconds of each way, over rounds of one burst each.
func (l *launch) race(ways []Way, rounds, burst int) (medians []float64) {
	runners := l.runners(ways)
	timing.Race{MinRounds: rounds, Burst: burst}.Run(runners...)
	for _, r := range runners {
		medians = append(medians, r.Median)
	}
	return medians
}

// fastest returns the best of some ways, and its median time.
func (l *launch) fastest(ways []Way, rounds, burst int) (Way, float64) {
	medians := l.race(ways, rounds, burst)
	return ways[slices.Index(medians, slices.Min(medians))], slices.Min(medians)
}
