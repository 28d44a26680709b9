// Package launches times whole calls of a fixed list of programs, from host buffer to
// host buffer, through hpart, plain OpenCL and StarPU. docs/benchmarks.md gives
// the method.
package launches

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/hpart/hpart/internal/bench/timing"
	"github.com/hpart/hpart/internal/wholefile"
)

// order puts the large launches, on which most targets rest, before the medium
// ones, in case the budget ends.
var order = []Size{Small, Large, Medium}

// allowances is the time that a row of each size gets if the budget has room.
var allowances = map[Size]time.Duration{Small: 300 * time.Millisecond, Medium: 700 * time.Millisecond, Large: 4 * time.Second}

// maxCrashes is how often a contender may crash or hang a worker before it is dropped.
const maxCrashes = 3

type run struct {
	options  *Options
	setup    setup
	result   *Result
	worker   process
	crashes  map[Contender]int
	deadline time.Time
	// coldTime is what the cold starts of the rows so far have taken.
	coldTime time.Duration
}

// Run measures every selected program at one size before any at the next. If ctx
// or the budget ends, it returns the rows so far and no error. What failed in
// them is listed by [Result.Failures].
func Run(ctx context.Context, options Options) (*Result, error) {
	if err := options.prepare(); err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "hpart-bench")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	r := &run{
		options: &options, crashes: map[Contender]int{},
		setup:  setup{Devices: options.Devices, StarPU: options.StarPU, Scratch: scratch, Longest: options.Longest, Cold: options.Cold},
		result: &Result{Format: format, Version: version, Recorded: time.Now().UTC().Truncate(time.Second)},
	}
	if options.Budget > 0 {
		r.deadline = time.Now().Add(options.Budget)
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, r.deadline)
		defer cancel()
	}
	r.worker = process{command: options.Worker, setup: r.setup}
	defer r.worker.Stop()

	err = r.measureAll(ctx)
	switch {
	case ctx.Err() != nil && len(r.result.Rows) == 0:
		return nil, errors.New("the run ended before anything was measured")
	case ctx.Err() != nil && errors.Is(err, ctx.Err()):
		err = nil
	}
	return r.result, err
}

// prepare fills in defaults, and finds the faults that would otherwise show only after minutes.
func (o *Options) prepare() error {
	if err := o.Check(); err != nil {
		return err
	}
	o.Sizes = selected(o.Sizes, order)
	o.Memories = selected(o.Memories, memories)
	o.Contenders = selected(o.Contenders, contenders)
	o.Longest = cmp.Or(o.Longest, 250*time.Millisecond)
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	if o.StarPU == "" {
		o.Contenders = slices.DeleteFunc(o.Contenders, func(c Contender) bool { return c == StarPU })
		return checkOutput(o.Output)
	}
	path, err := filepath.Abs(o.StarPU)
	if err == nil {
		o.StarPU, err = exec.LookPath(path)
	}
	if err != nil {
		return fmt.Errorf("the StarPU harness: %w", err)
	}
	return checkOutput(o.Output)
}

// checkOutput makes sure that path can be written, and holds nothing but an earlier result.
func checkOutput(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		if _, err := Load(path); err != nil {
			return fmt.Errorf("%w; it will not be overwritten", err)
		}
	}
	return wholefile.Check(path)
}

func (r *run) measureAll(ctx context.Context) error {
	o, programs := r.options, r.options.entries()
	r.result.Planned = len(programs) * len(o.Sizes) * len(o.Memories)
	if err := r.worker.start(ctx); err != nil {
		return err
	}
	o.Progress(fmt.Sprintf("building %d programs", len(programs)))
	r.warm(ctx, programs)

	last, err := r.worker.ask(ctx, request{Action: describe}, nil)
	if err != nil {
		return err
	}
	r.result.Machine = *last.Machine
	r.result.Machine.Build = o.Build

	var wanted time.Duration
	for _, size := range o.Sizes {
		wanted += allowances[size] * time.Duration(len(programs)*len(o.Memories))
	}
	for _, size := range o.Sizes {
		for _, e := range programs {
			o.Progress(fmt.Sprintf("row %d of %d: %s, %s", len(r.result.Rows)+1, r.result.Planned, e.name, size))
			allowance := allowances[size]
			if o.Budget > 0 {
				// Rows overrun by up to a round, so some of the budget is held back.
				left := max(time.Until(r.deadline)-r.coldTimeAhead(), 0)
				allowance = time.Duration(float64(allowance) * min(1, 0.8*float64(left)/float64(wanted)))
			}
			wanted -= allowances[size] * time.Duration(len(o.Memories))
			if err := r.measure(ctx, &e, size, allowance); err != nil {
				return err
			}
		}
	}
	return nil
}

// coldTimeAhead estimates what the remaining rows' cold starts will take.
func (r *run) coldTimeAhead() time.Duration {
	done := len(r.result.Rows)
	return r.coldTime / time.Duration(max(done, 1)) * time.Duration(r.result.Planned-done)
}

// warm fills the drivers' caches on disk, in several processes, since a driver
// builds one program at a time. Its failures show again when they are measured.
func (r *run) warm(ctx context.Context, programs []entry) {
	if budget := r.options.Budget; budget > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, budget/4)
		defer cancel()
	}
	names := make(chan string, len(programs))
	for _, e := range programs {
		names <- e.name
	}
	close(names)
	var group sync.WaitGroup
	for range min(runtime.NumCPU(), len(programs)) {
		group.Go(func() {
			p := process{command: r.options.Worker, setup: r.setup}
			defer p.Stop()
			for name := range names {
				job := request{Action: warm, Program: name, Sizes: r.options.Sizes, Contenders: r.options.Contenders}
				_, _ = p.ask(ctx, job, nil)
			}
		})
	}
	group.Wait()
}

// measure adds the rows of a program at a size. A contender that crashes or hangs
// the worker is recorded as failed, and the others start again without it.
func (r *run) measure(ctx context.Context, e *entry, size Size, allowance time.Duration) error {
	job := request{Action: measure, Program: e.name, Sizes: []Size{size}, Memories: r.options.Memories, Allowance: allowance}
	failed := map[Contender]string{}
	var saveErr error
	add := func(row Row) {
		for c, cause := range failed {
			if row.Timings != nil {
				row.Timings[c] = &timing.Timing{Error: cause}
			}
		}
		row.Floor, row.StagedFloor = floors(&row, &r.result.Machine)
		job.Memories = job.Memories[1:]
		r.result.Rows = append(r.result.Rows, row)
		r.result.Summary = summarise(r.result.Rows)
		saveErr = r.result.save(r.options.Output)
	}
	for len(job.Memories) > 0 && saveErr == nil {
		job.Contenders = nil
		for _, c := range r.options.Contenders {
			switch {
			case c == StarPU && !e.blocks:
			case r.crashes[c] >= maxCrashes:
				failed[c] = cmp.Or(failed[c], "left out after crashing or hanging earlier")
			case failed[c] == "":
				job.Contenders = append(job.Contenders, c)
			}
		}
		// Saving waits for the worker to be idle, so that it disturbs no timing.
		var rows []Row
		last, err := r.worker.ask(ctx, job, func(row Row) { rows = append(rows, row) })
		for _, row := range rows {
			if r.options.Cold && err == nil {
				start := time.Now()
				r.startCold(ctx, &row)
				r.coldTime += time.Since(start)
			}
			add(row)
		}
		switch {
		case ctx.Err() != nil:
			return cmp.Or(saveErr, ctx.Err())
		case err != nil && slices.Contains(job.Contenders, last.Running):
			r.options.Progress(fmt.Sprintf("%s failed: %v", last.Running, err))
			failed[last.Running] = err.Error()
			r.crashes[last.Running]++
		case err != nil:
			for _, memory := range job.Memories {
				add(Row{Program: e.name, Class: e.class, Size: size, N: e.at(size), Memory: memory, Error: err.Error()})
			}
		}
	}
	return saveErr
}
