// Package programs times whole runs of programs of many launches on hpart, beside
// hand-written OpenCL on each single device and beside StarPU. docs/benchmarks.md
// gives the method.
package programs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/internal/bench/pair"
	"github.com/hpart/hpart/internal/bench/starpu"
	"github.com/hpart/hpart/internal/bench/timing"
	"github.com/hpart/hpart/internal/plain"
	hpart "github.com/hpart/hpart/runtime"
)

// Options say what to measure. The zero value is everything but StarPU.
type Options struct {
	// Programs and Sizes hold names.
	Programs, Sizes []string
	// Devices lists a CPU and one other device.
	Devices string
	// StarPU is the path of the StarPU harness, if there is one.
	StarPU string
	// Budget, if not zero, cuts the rounds to fit, and starts no row once it is spent.
	Budget time.Duration
	// Progress, if not nil, gets each row as it ends.
	Progress func(text string)
}

// Check reports names that are unknown.
func (o *Options) Check() error {
	var names []string
	for _, p := range catalogue {
		names = append(names, p.name)
	}
	return errors.Join(timing.CheckNames("program", o.Programs, names), timing.CheckNames("size", o.Sizes, sizeNames))
}

// A session holds what the rows of a run share.
type session struct {
	Options
	*pair.Pair
	programs []*built
	harness  *starpu.Harness
	scratch  string
	pinned   []byte
}

// A built program is ready for every contender.
type built struct {
	program
	compiled *hpart.Program
	byHand   [2]byHand
}

// maxQueues is the most that a hand-written version computes on. It has one more
// for copies.
const maxQueues = 16

// byHand is what a hand-written version has on one device.
type byHand struct {
	kernels []*plain.Kernel
	queues  []*plain.Queue
}

// Run measures each program at each size. Once ctx ends it returns the rows so far.
func Run(ctx context.Context, o Options) (result *Result, err error) {
	start := time.Now()
	if err := o.Check(); err != nil {
		return nil, err
	}
	if o.StarPU != "" {
		if _, err := exec.LookPath(o.StarPU); err != nil {
			return nil, fmt.Errorf("the StarPU harness: %w", err)
		}
	}
	if len(o.Sizes) == 0 {
		o.Sizes = sizeNames[1:]
	}
	s := &session{Options: o}
	s.Pair, err = pair.Open(o.Devices)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	if err := s.build(); err != nil {
		return nil, err
	}
	result = &Result{Cores: runtime.NumCPU(), CPU: s.Pair.Devices[pair.CPU], GPU: s.Pair.Devices[pair.GPU], Planned: len(o.Sizes) * len(s.programs)}
	// Each size gets twice the time of the one below.
	weight := func(size string) time.Duration { return 1 << slices.Index(sizeNames, size) }
	var weightLeft time.Duration
	for _, size := range o.Sizes {
		weightLeft += weight(size) * time.Duration(len(s.programs))
	}
	for _, size := range o.Sizes {
		for _, p := range s.programs {
			allowance := weight(size) * time.Second
			if o.Budget > 0 {
				allowance = (o.Budget - time.Since(start)) / weightLeft * weight(size)
			}
			weightLeft -= weight(size)
			if allowance <= 0 || ctx.Err() != nil {
				return result, nil
			}
			row := Row{Program: p.name, Size: size, Problem: p.problems[size].String(), Timings: map[string]*timing.Timing{}}
			if err := s.measure(ctx, p, &row, time.Now().Add(allowance)); errors.Is(err, context.Canceled) {
				return result, nil
			} else if err != nil {
				row.Error = err.Error()
			}
			result.Rows = append(result.Rows, row)
			if o.Progress != nil {
				o.Progress(row.details())
			}
		}
	}
	return result, nil
}

// build builds the chosen programs for hpart and for plain OpenCL, side by side.
func (s *session) build() error {
	var group errgroup.Group
	for _, p := range catalogue {
		if len(s.Programs) > 0 && !slices.Contains(s.Programs, p.name) {
			continue
		}
		result, err := compiler.CompileSource(p.name+".cl", []byte(p.source), compiler.Options{})
		if err != nil {
			return err
		}
		s.programs = append(s.programs, &built{program: p, compiled: hpart.NewProgram(result.Program)})
	}
	for _, p := range s.programs {
		group.Go(func() error { return s.Context.Load(p.compiled) })
	}
	for d, device := range s.Plain {
		group.Go(func() (err error) {
			queues := make([]*plain.Queue, maxQueues+1)
			for i := 0; i < len(queues) && err == nil; i++ {
				queues[i], err = device.NewQueue()
			}
			for i := 0; i < len(s.programs) && err == nil; i++ {
				p := s.programs[i]
				p.byHand[d].queues = queues
				p.byHand[d].kernels, err = device.BuildKernels(p.source, p.kernels...)
			}
			return err
		})
	}
	return group.Wait()
}

func (s *session) close() error {
	if s.harness != nil {
		s.harness.Close()
	}
	return errors.Join(os.RemoveAll(s.scratch), s.Context.Close())
}
