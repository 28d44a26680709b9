package launches

// The suite "cpu": native code beside each OpenCL driver for the CPU.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"github.com/hpart/hpart/datasets"
	"github.com/hpart/hpart/internal/bench/timing"
	"github.com/hpart/hpart/internal/plain"
	"github.com/hpart/hpart/internal/training/workload"
	hpart "github.com/hpart/hpart/runtime"
)

const (
	// Native is hpart on the CPU alone, in native code.
	Native   Contender = "native"
	raceTime           = 300 * time.Millisecond
)

// CPUOptions configure RunCPU.
type CPUOptions struct {
	// Programs has names, or just "all". If it is empty, those of the recorded sweeps are taken.
	Programs []string
	// Size picks each program's first, third or fifth size.
	Size Size
	// Budget, unless zero, is the time after which no more programs begin.
	Budget time.Duration
	// Worker returns a new command for a process that calls Serve. If it is nil, starts are not timed.
	Worker   func() *exec.Cmd
	Progress func(text string)
}

// A driver is a CPU device of OpenCL, opened without hpart.
type driver struct {
	info  hpart.Device
	plain *plain.Device
}

// RunCPU times native code and the CPU's drivers. An interrupt ends it after the program at hand.
func RunCPU(ctx context.Context, options CPUOptions) (result *CPUResult, err error) {
	if !slices.Contains(sizes, options.Size) {
		return nil, fmt.Errorf("the suite cpu takes one size, small, medium or large, not %q", options.Size)
	}
	programs, err := cpuPrograms(options.Programs)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	drivers, err := openCPUDrivers()
	if err != nil {
		return nil, err
	}
	w := &worker{out: io.Discard}
	w.ctx, err = hpart.Open(hpart.Options{Devices: "cpu", CPU: hpart.BackendNative})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, w.ctx.Close()) }()
	result = &CPUResult{Processor: w.ctx.Devices()[0].Name, Cores: runtime.NumCPU(), Planned: len(programs)}
	for _, d := range drivers {
		result.Drivers = append(result.Drivers, d.info.Platform+" "+d.info.Driver)
	}
	for _, load := range programs {
		if ctx.Err() != nil || options.Budget > 0 && time.Since(start) > options.Budget {
			break
		}
		options.Progress(load.Name)
		row, err := w.compareOnCPU(load, options.Size, drivers)
		if err == nil && options.Worker != nil {
			err = timeStarts(ctx, options.Worker, row)
		}
		if err != nil {
			return result, fmt.Errorf("%s: %w", load.Name, err)
		}
		result.Rows = append(result.Rows, *row)
	}
	result.WarmLaunch, err = w.warmLaunch()
	return result, err
}

func cpuPrograms(names []string) ([]*workload.Workload, error) {
	if len(names) == 0 {
		names = datasets.Recorded
	}
	all, err := workload.Builtin()
	if slices.Equal(names, []string{"all"}) {
		return all, err
	}
	for _, name := range names {
		if !slices.ContainsFunc(all, func(w *workload.Workload) bool { return w.Name == name }) {
			return nil, fmt.Errorf("there is no program %q", name)
		}
	}
	return slices.DeleteFunc(all, func(w *workload.Workload) bool { return !slices.Contains(names, w.Name) }), err
}

// openCPUDrivers opens the first CPU of each platform.
func openCPUDrivers() (drivers []driver, err error) {
	devices, err := hpart.Devices()
	if err != nil {
		return nil, err
	}
	for _, d := range devices {
		known := slices.ContainsFunc(drivers, func(other driver) bool { return other.info.Platform == d.Platform })
		if d.Type != "cpu" || d.Node != "" || known {
			continue
		}
		if opened, err := plain.Open(d.Platform, d.Name, 0); err == nil { // a CPU with no driver is not there
			drivers = append(drivers, driver{d, opened})
		}
	}
	return drivers, nil
}

// nativeTrial returns a program at size n, with its data, ready for native code.
func (w *worker) nativeTrial(p *program, n int64) (*trial, error) {
	t, err := w.trialAt(p, n)
	if err == nil {
		t.hpartBuffers = t.ordinary
		t.plainBuffers = t.ordinary
	}
	return t, err
}

func nativeProgram(load *workload.Workload) (*program, error) {
	compiled, kernel, err := load.Code.Compile(load.Name)
	if err != nil {
		return nil, err
	}
	return &program{entry: &entry{name: load.Name}, workload: load, analysed: kernel, hpart: hpart.NewProgram(compiled).Kernel(kernel.Name)}, nil
}

// compareOnCPU times a program. Each driver's result is compared with native code's.
func (w *worker) compareOnCPU(load *workload.Workload, size Size, drivers []driver) (row *CPURow, err error) {
	p, err := nativeProgram(load)
	if err != nil {
		return nil, err
	}
	n := load.Sizes[min(2*slices.Index(sizes, size), len(load.Sizes)-1)]
	t, err := w.nativeTrial(p, n)
	if err != nil {
		return nil, err
	}
	if err := t.hpartCall(hpart.Overrides{}, new(timing.Timing))(true); err != nil {
		return nil, err
	}
	t.reference.CopyFrom(t.ordinary)
	runners := []*timing.Runner{t.hpartRunner(Native, hpart.Overrides{})}
	for _, d := range drivers {
		launch, bindErr := t.bindDriver(d)
		if bindErr != nil {
			runners = append(runners, timing.Failed(string(PlainCPU), bindErr))
			continue
		}
		defer func() { err = errors.Join(err, launch.Close()) }()
		runners = append(runners, t.tunedPlain(cpu))
	}
	for _, r := range runners {
		r.Once(false)
	}
	timing.Race{MinRounds: timing.MinRounds, MaxRounds: maxRounds, Deadline: time.Now().Add(raceTime)}.Run(runners...)
	row = &CPURow{Program: load.Name, N: n, Native: runners[0].Timing}
	for _, r := range runners[1:] {
		row.Drivers = append(row.Drivers, r.Timing)
	}
	return row, nil
}

// bindDriver makes a driver the trial's CPU, at its best local size.
func (t *trial) bindDriver(d driver) (*plain.Launch, error) {
	kernel, err := t.program.buildOn(d.plain)
	if err != nil {
		return nil, err
	}
	launch, err := kernel.Bind(t.plainRange([3]int{}), t.plainArgs(t.ordinary), true)
	if err != nil {
		return nil, err
	}
	t.worker.devices[cpu] = d.info
	t.bound[cpu] = launch
	t.size = Small
	tuned, err := t.tune(cpu)
	if err != nil {
		return nil, errors.Join(err, launch.Close())
	}
	launch.Range = t.plainRange(tuned.local)
	return launch, nil
}
