package launches

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/bench/timing"
	"github.com/hpart/hpart/internal/plain"
	"github.com/hpart/hpart/internal/training/workload"
	hpart "github.com/hpart/hpart/runtime"
)

// A trial is a program at one size, with its data.
type trial struct {
	worker  *worker
	program *program
	size    Size
	launch  *workload.Launch
	wanted  []Contender

	// Only outputs have initial contents and a reference result.
	ordinary, initial, reference buffers

	// What follows is for the kind of memory in use.
	memory                     Memory
	hpartBuffers, plainBuffers buffers
	bound                      [2]*plain.Launch

	tuned [2]tuning
	// overran has the time of each contender that took far too long on the other kind of memory.
	overran map[Contender]time.Duration
}

// The contenders that use one device each.
var (
	plainOn = [2]Contender{PlainCPU, PlainGPU}
	hpartOn = [2]Contender{HpartCPU, HpartGPU}
)

const maxRounds = 15

// The default options are judged by the total time of calls 2 to earlyCalls, and 2 to coldCalls.
const earlyCalls, coldCalls = 12, 100

var schedulers = []Contender{Static, Dynamic, HGuided, Auto}

func (w *worker) newTrial(p *program, size Size, wanted []Contender) (*trial, error) {
	t, err := w.trialAt(p, p.at(size))
	if err != nil {
		return nil, err
	}
	t.size, t.wanted = size, wanted
	return t, t.use(Ordinary)
}

// trialAt returns a program with its data for the workload's size n.
func (w *worker) trialAt(p *program, n int64) (t *trial, err error) {
	t = &trial{worker: w, program: p, overran: map[Contender]time.Duration{}}
	t.launch, err = p.workload.At(p.analysed, n)
	if err != nil {
		return nil, err
	}
	var errs [3]error
	t.ordinary, errs[0] = w.ordinary.carve(t.launch, false)
	t.initial, errs[1] = w.initial.carve(t.launch, true)
	t.reference, errs[2] = w.reference.carve(t.launch, true)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	for i, buffer := range t.ordinary {
		if buffer != nil {
			t.launch.Args[i].Fill(buffer)
		}
	}
	t.initial.copyFrom(t.ordinary)
	return t, nil
}

// use moves the trial to a kind of memory.
func (t *trial) use(memory Memory) (err error) {
	if memory == t.memory {
		return nil
	}
	if err := t.unbind(); err != nil {
		return err
	}
	t.ordinary.copyFrom(t.initial)
	t.memory = memory
	t.hpartBuffers = t.ordinary
	t.plainBuffers = t.ordinary
	if memory == Pinned {
		t.hpartBuffers, err = t.worker.hpartPinned.carve(t.launch, false)
		if err != nil {
			return err
		}
		t.plainBuffers, err = t.worker.plainPinned.carve(t.launch, false)
		if err != nil {
			return err
		}
		t.hpartBuffers.copyFrom(t.ordinary)
		t.plainBuffers.copyFrom(t.ordinary)
	}
	for d, kernel := range t.program.plain {
		t.bound[d], err = kernel.Bind(t.plainRange(t.tuned[d].local), t.plainArgs(t.plainBuffers), d == cpu)
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) unbind() (err error) {
	for d, launch := range t.bound {
		if launch != nil {
			err = errors.Join(err, launch.Close())
			t.bound[d] = nil
		}
	}
	return err
}

// plainRange returns the launch's range, with local if it has no local size of its own.
func (t *trial) plainRange(local [3]int) plain.Range {
	r := plain.Range{Dims: len(t.launch.Global), Global: triple(t.launch.Global), Local: local}
	if len(t.launch.Local) > 0 {
		r.Local = triple(t.launch.Local)
	}
	return r
}

func triple(sizes []int64) [3]int {
	full := [3]int{1, 1, 1}
	for d, size := range sizes {
		full[d] = int(size)
	}
	return full
}

func (t *trial) plainArgs(data buffers) []plain.Arg {
	args := make([]plain.Arg, len(t.launch.Args))
	for i, a := range t.launch.Args {
		switch a.Param.Kind {
		case artifact.Value:
			args[i].Value = a.Data
		case artifact.Local:
			args[i].Local = int(a.Bytes)
		default:
			args[i] = plain.Arg{Buffer: data[i], In: !a.IsOutput() || a.Param.Name == t.program.updated, Out: a.IsOutput()}
		}
	}
	return args
}

func (t *trial) check(data buffers) error {
	for i, want := range t.reference {
		if want == nil {
			continue
		}
		if err := t.program.workload.Compare(&t.launch.Args[i], data[i], want); err != nil {
			return fmt.Errorf("%w: %w", timing.ErrWrong, err)
		}
	}
	return nil
}

// timed returns a runner's call, which resets the outputs in data, times run and checks them.
func (t *trial) timed(data buffers, run func(sample bool) error) func(bool) (time.Duration, error) {
	return func(sample bool) (time.Duration, error) {
		data.copyFrom(t.initial)
		elapsed, err := timing.Time(func() error { return run(sample) })
		if err == nil {
			err = t.check(data)
		}
		return elapsed, err
	}
}

func (t *trial) plainRunner(d int) *timing.Runner {
	launch := t.bound[d]
	return &timing.Runner{Name: string(plainOn[d]), Call: t.timed(t.plainBuffers, func(bool) error { return launch.Call() })}
}

func (t *trial) hpartRunner(name Contender, o hpart.Overrides) *timing.Runner {
	r := &timing.Runner{Name: string(name)}
	run := t.hpartCall(o, &r.Timing)
	r.Call = t.timed(t.hpartBuffers, run)
	return r
}

// hpartCall returns a launch through hpart. A call that is not a sample leaves a report in into.
func (t *trial) hpartCall(o hpart.Overrides, into *timing.Timing) func(sample bool) error {
	var shape hpart.Range
	for d, items := range t.launch.Global {
		shape.Global[d] = int(items)
	}
	for d, items := range t.launch.Local {
		shape.Local[d] = int(items)
	}
	var args []hpart.Arg
	for _, a := range t.plainArgs(t.hpartBuffers) {
		switch {
		case a.Value != nil:
			args = append(args, hpart.RawValue(a.Value))
		case a.Buffer == nil:
			args = append(args, hpart.Local(a.Local))
		default:
			args = append(args, hpart.Buffer(a.Buffer))
		}
	}
	quiet := t.worker.ctx.With(o)
	into.Report = new(hpart.Report)
	o.Report = into.Report
	reporting := t.worker.ctx.With(o)
	return func(sample bool) error {
		if sample {
			return quiet.Run(t.program.hpart, shape, args...)
		}
		if err := reporting.Run(t.program.hpart, shape, args...); err != nil {
			return err
		}
		return detour(o.Report)
	}
}

// detour returns an error if a launch had to do without a device, and so is not what it is listed as.
func detour(report *hpart.Report) error {
	for _, d := range report.Devices {
		if d.LeftOut != "" {
			return fmt.Errorf("%s was left out: %s", d.Name, d.LeftOut)
		}
	}
	if len(report.Warnings) > 0 {
		return errors.New(report.Warnings[0])
	}
	return nil
}

// split gives the GPU a percentage, and the CPU the rest.
func split(percent int) hpart.Overrides {
	return hpart.Overrides{Split: []float64{float64(100 - percent), float64(percent)}, Scheduler: hpart.Static}
}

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

// prepare tunes plain OpenCL, and takes the reference result from the faster kernel.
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
	if t.tuned[cpu].kernel < t.tuned[gpu].kernel {
		d = cpu
	}
	if t.tuned[d].hopeless {
		return nil
	}
	t.ordinary.copyFrom(t.initial)
	err = t.bound[d].Call()
	t.reference.copyFrom(t.ordinary)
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
			learn(r)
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

// learn makes calls 2 to earlyCalls, and keeps their times apart from the steady state's.
func learn(r *timing.Runner) {
	if !r.Retired {
		r.Sample(earlyCalls - 1)
		r.Learning, r.Samples = r.Samples, nil
	}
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
