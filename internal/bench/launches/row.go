package launches

// Measuring the rows of a trial.

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hpart/hpart/internal/bench/timing"
	hpart "github.com/hpart/hpart/runtime"
)

// measure sends a row for each kind of memory.
func (t *trial) measure(memories []Memory, allowance time.Duration) error {
	start := time.Now()
	if err := t.prepare(); err != nil {
		return err
	}
	for i, memory := range memories {
		row := t.newRow(memory)
		row.TooLong = t.tuned[cpu].hopeless && t.tuned[gpu].hopeless
		if !row.TooLong {
			if err := t.use(memory); err != nil {
				return err
			}
			t.fill(row, start.Add(time.Duration(i+1)*allowance), allowance/2)
		}
		t.worker.send(reply{Row: row})
	}
	if t.worker.Cold {
		return t.saveReference()
	}
	return nil
}

// prepare tunes plain OpenCL, and takes the reference result from the GPU unless that is too slow.
func (t *trial) prepare() (err error) {
	for d := range t.tuned {
		t.worker.announce("")
		t.tuned[d], err = t.tune(d)
		if err != nil {
			return fmt.Errorf("%s: %w", plainOn[d], err)
		}
		t.bound[d].Range = t.plainRange(t.tuned[d].local)
	}
	d := gpu
	if t.tuned[gpu].hopeless {
		d = cpu
	}
	if t.tuned[d].hopeless {
		return nil
	}
	t.ordinary.CopyFrom(t.initial)
	err = t.bound[d].Call()
	t.reference.CopyFrom(t.ordinary)
	return err
}

func (t *trial) newRow(memory Memory) *Row {
	row := &Row{
		Program: t.program.name, Class: t.program.class, Size: t.size, N: t.program.at(t.size), Memory: memory,
		Bytes: t.launch.Bytes(), CPUKernel: t.tuned[cpu].kernel.Seconds(), GPUKernel: t.tuned[gpu].kernel.Seconds(),
	}
	for _, a := range t.plainArgs(t.ordinary) {
		if a.In {
			row.In += int64(len(a.Buffer))
		}
		if a.Out {
			row.Out += int64(len(a.Buffer))
		}
	}
	return row
}

// fill tunes the wanted contenders, and times them until the deadline, or for
// atLeast if tuning has left less.
func (t *trial) fill(row *Row, deadline time.Time, atLeast time.Duration) {
	row.Timings = map[Contender]*timing.Timing{}
	var runners []*timing.Runner
	for _, c := range t.wanted {
		if estimate := t.tooSlow(c); estimate > 0 {
			row.Timings[c] = &timing.Timing{Estimate: estimate.Seconds()}
			continue
		}
		t.worker.announce(c)
		r := t.newRunner(c, runners)
		overran := begin(r, t.worker.Longest, t.tuned[cpu].kernel)
		if c == Auto {
			t.learn(r)
		} else if overran { // Auto is always measured: leaving out its bad rows would flatter the means.
			t.overran[c] = r.Least
		}
		runners = append(runners, r)
		row.Timings[c] = &r.Timing
	}
	race := timing.Race{MinRounds: timing.MinRounds, MaxRounds: maxRounds}
	race.Deadline = time.Now().Add(max(time.Until(deadline), atLeast))
	race.Turn = func(r *timing.Runner) bool {
		t.worker.announce(Contender(r.Name))
		return true
	}
	race.Run(runners...)
	t.worker.announce("")
	// A whole call that beat the kernel's time shows that tuning was disturbed.
	for d, kernel := range []*float64{&row.CPUKernel, &row.GPUKernel} {
		if row.Best(plainOn[d]) > 0 {
			*kernel = min(*kernel, row.Timings[plainOn[d]].Low)
		}
	}
}

// begin makes a runner's first call, and reports whether it needs more than longest.
// Such a runner retires with one sample. A slow first call may be a driver's compiling,
// so a second decides, unless the CPU's share of cpuAlone explains the first.
func begin(r *timing.Runner, longest, cpuAlone time.Duration) (overran bool) {
	elapsed := r.Once(false)
	if elapsed <= longest {
		return false
	}
	explained := r.Report != nil && len(r.Report.Devices) > 0 &&
		r.Report.Devices[cpu].Share/100*cpuAlone.Seconds() >= 0.7*elapsed.Seconds()
	if !explained {
		elapsed = r.Once(true)
	}
	if elapsed <= longest {
		return false
	}
	r.Samples = []float64{elapsed.Seconds()}
	r.Retired = true
	return true
}

// settleTime is for how long Auto runs untimed, so that its first trials are over before the race.
const settleTime = 150 * time.Millisecond

// learn makes Auto's calls 2 to earlyCalls, keeps their times apart from the steady state's, and lets it settle.
func (t *trial) learn(r *timing.Runner) {
	if r.Retired {
		return
	}
	r.Sample(earlyCalls - 1)
	r.Learning, r.Samples = r.Samples, nil
	call := t.hpartCall(hpart.Overrides{}, new(timing.Timing))
	_, _ = timing.Repeat(settleTime, func() error { return call(true) }) // the race meets any failure again
}

// tooSlow returns the estimated time of a contender that should not be run, or else 0.
func (t *trial) tooSlow(c Contender) time.Duration {
	for d, tuned := range t.tuned {
		onDriver := t.worker.devices[d].Backend != hpart.BackendNative // the estimate is the driver's
		if tuned.hopeless && (c == plainOn[d] || c == hpartOn[d] && onDriver) {
			return tuned.kernel
		}
	}
	return t.overran[c]
}

// newRunner tunes a contender. The earlier ones have made their first calls.
func (t *trial) newRunner(c Contender, earlier []*timing.Runner) *timing.Runner {
	switch c {
	case PlainCPU, PlainGPU:
		return t.tunedPlain(slices.Index(plainOn[:], c))
	case HpartCPU:
		return t.hpartRunner(c, split(0))
	case HpartGPU:
		return t.hpartRunner(c, split(100))
	case BestSplit:
		return t.bestSplit(earlier)
	case StarPU:
		return t.tunedStarPU()
	}
	return t.hpartRunner(c, hpart.Overrides{Scheduler: hpart.Scheduler(c)})
}

// warm makes the drivers compile what the trial will launch: PoCL compiles a kernel
// again for each local size, and for small and large ranges. Other workers share
// the machine, so no time is known, and what may take seconds is left alone.
func (t *trial) warm() error {
	heavy := t.size == Large && t.program.class == ComputeBound
	var err error
	for d, launch := range t.bound {
		if t.worker.devices[d].Type != "cpu" {
			continue
		}
		t.worker.announce("")
		if t.size != Small {
			err = errors.Join(err, launch.Compute(t.stripes(d, 1)...))
		}
		for _, local := range t.localSizes(d) {
			if !heavy {
				_ = launch.Compute(t.plainRange(local)) // a local size may be too large for the kernel
			}
		}
	}
	if heavy {
		return err
	}
	calls := []hpart.Overrides{split(0), split(50), split(100)}
	for _, c := range selected(t.wanted, schedulers) {
		calls = append(calls, hpart.Overrides{Scheduler: hpart.Scheduler(c)})
	}
	for _, o := range calls {
		t.worker.announce("")
		err = errors.Join(err, t.hpartCall(o, new(timing.Timing))(true))
	}
	return err
}
