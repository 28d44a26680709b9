package launches

import (
	"errors"
	"fmt"
	"time"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/bench/timing"
	"github.com/hpart/hpart/internal/icd"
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
	ordinary, initial, reference workload.Buffers

	// What follows is for the kind of memory in use.
	memory                     Memory
	hpartBuffers, plainBuffers workload.Buffers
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
	t.ordinary, errs[0] = w.ordinary.Carve(t.launch, false)
	t.initial, errs[1] = w.initial.Carve(t.launch, true)
	t.reference, errs[2] = w.reference.Carve(t.launch, true)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	for i, buffer := range t.ordinary {
		if buffer != nil {
			t.launch.Args[i].Fill(buffer)
		}
	}
	t.initial.CopyFrom(t.ordinary)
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
	t.ordinary.CopyFrom(t.initial)
	t.memory = memory
	t.hpartBuffers = t.ordinary
	t.plainBuffers = t.ordinary
	if memory == Pinned {
		t.hpartBuffers, err = t.worker.hpartPinned.Carve(t.launch, false)
		if err != nil {
			return err
		}
		t.plainBuffers, err = t.worker.plainPinned.Carve(t.launch, false)
		if err != nil {
			return err
		}
		t.hpartBuffers.CopyFrom(t.ordinary)
		t.plainBuffers.CopyFrom(t.ordinary)
	}
	for d, kernel := range t.program.plain {
		// A call in place maps nothing, which only a real CPU forgives. Under hpart exec there is none.
		inPlace := d == cpu && !icd.Bypassed()
		t.bound[d], err = kernel.Bind(t.plainRange(t.tuned[d].local), t.plainArgs(t.plainBuffers), inPlace)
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

func (t *trial) plainArgs(data workload.Buffers) []plain.Arg {
	args := make([]plain.Arg, len(t.launch.Args))
	for i, a := range t.launch.Args {
		switch a.Param.Kind {
		case artifact.Value:
			args[i].Value = a.Data
		case artifact.Local:
			args[i].Local = int(a.Bytes)
		case artifact.Image:
			image := &plain.Image{Order: uint32(a.Image.Order), Type: uint32(a.Image.Type), Pixels: data[i]}
			image.Width, image.Height, image.Depth = a.Image.Width, a.Image.Height, a.Image.Depth
			args[i] = plain.Arg{Image: image, In: !a.IsOutput(), Out: a.IsOutput()}
		default:
			args[i] = plain.Arg{Buffer: data[i], In: !a.IsOutput() || a.Param.Name == t.program.updated, Out: a.IsOutput()}
		}
	}
	return args
}

func (t *trial) check(data workload.Buffers) error {
	if err := t.program.workload.CompareAll(t.launch, data, t.reference); err != nil {
		return fmt.Errorf("%w: %w", timing.ErrWrong, err)
	}
	return nil
}

// timed returns a runner's call, which resets the outputs in data, times run and checks them.
func (t *trial) timed(data workload.Buffers, run func(sample bool) error) func(bool) (time.Duration, error) {
	return func(sample bool) (time.Duration, error) {
		data.CopyFrom(t.initial)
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
	shape, args := t.launch.On(t.hpartBuffers)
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
