package launches

// Cold starts: what a program gets from its first calls, in a new process whose caches are empty.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/hpart/hpart/internal/bench/pair"
	"github.com/hpart/hpart/internal/bench/timing"
	"github.com/hpart/hpart/internal/training/child"
	"github.com/hpart/hpart/internal/training/workload"
	hpart "github.com/hpart/hpart/runtime"
)

// coldLimit ends a cold start that has not made all its calls so long after the first.
const coldLimit = 20 * time.Second

// A Cold is a row's first calls. Each timing is from a process of its own, and its
// samples are all of that process's calls, the first included.
type Cold struct {
	// Auto has the default options.
	Auto timing.Timing `json:"auto"`
	// Held is hpart on Device alone, which was the better one in the steady state.
	Held   timing.Timing `json:"held"`
	Device Contender     `json:"device"`
}

// slowdown returns the total time of Auto's calls 2 to last, over that of Held's. It is
// NaN if Held did not get that far, and infinite if only Auto did not.
func (c *Cold) slowdown(last int) float64 {
	switch {
	case c == nil || c.Held.Error != "" || len(c.Held.Samples) < last:
		return math.NaN()
	case c.Auto.Error != "" || len(c.Auto.Samples) < last:
		return math.Inf(1)
	}
	return timing.Sum(c.Auto.Samples[1:last]) / timing.Sum(c.Held.Samples[1:last])
}

// startCold fills in row.Cold, if the row has a better device. The idle worker has
// saved the right result.
func (r *run) startCold(ctx context.Context, row *Row) {
	better, ok := row.betterDevice()
	if !ok {
		return
	}
	cold := &Cold{Device: better}
	job := request{
		Action: coldStart, Setup: r.setup, Pair: [2]hpart.Device{r.result.Machine.CPU, r.result.Machine.GPU},
		Program: row.Program, Sizes: []Size{row.Size}, Memories: []Memory{row.Memory},
	}
	measure := func(c Contender) timing.Timing {
		job.Contenders = []Contender{c}
		answer, err := askCold(ctx, r.options.Worker, job)
		if err != nil {
			return timing.Timing{Error: err.Error()}
		}
		return *answer.Timing
	}
	cold.Auto = measure(Auto)
	cold.Held = measure(cold.Device)
	if ctx.Err() == nil {
		row.Cold = cold
	}
}

// askCold has a new worker do a job, with hpart's and the drivers' caches empty.
func askCold(ctx context.Context, worker func() *exec.Cmd, job request) (answer reply, err error) {
	folder, err := os.MkdirTemp(job.Setup.Scratch, "caches")
	if err != nil {
		return answer, err
	}
	defer func() { _ = os.RemoveAll(folder) }() // a build that outlived the worker may still write there
	command := worker()
	command.Env = command.Environ()
	for _, name := range []string{"HPART_CACHE", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "XDG_CACHE_HOME"} {
		command.Env = append(command.Env, name+"="+filepath.Join(folder, name))
	}
	return askOnce(ctx, command, job)
}

// askOnce starts a worker for one job that has one reply.
func askOnce(ctx context.Context, command *exec.Cmd, job request) (answer reply, err error) {
	var worker child.Process[reply]
	if err := worker.Start(command); err != nil {
		return answer, err
	}
	defer worker.Stop()
	if err := worker.Send(job); err != nil {
		return answer, err
	}
	answer, err = worker.Receive(ctx, otherTimeout)
	if answer.Error != "" {
		err = errors.New(answer.Error)
	}
	return answer, err
}

// coldStart makes the first calls of a process that has opened no device yet.
func (w *worker) coldStart(job request) (_ *timing.Timing, err error) {
	w.setup = job.Setup
	p, compiled, err := compile(job.Program)
	if err != nil {
		return nil, err
	}
	p.hpart = hpart.NewProgram(compiled).Kernel(p.analysed.Name)
	t, err := w.trialAt(p, p.at(job.Sizes[0]))
	if err != nil {
		return nil, err
	}
	if err := t.loadReference(); err != nil {
		return nil, err
	}
	w.ctx, err = hpart.Open(pair.Options(job.Pair))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, w.ctx.Close()) }()
	t.hpartBuffers = t.ordinary
	if job.Memories[0] == Pinned {
		w.hpartPinned = workload.PinnedArena(w.ctx)
		t.hpartBuffers, err = w.hpartPinned.Carve(t.launch, false)
		if err != nil {
			return nil, err
		}
		t.hpartBuffers.CopyFrom(t.ordinary)
	}
	var overrides hpart.Overrides
	if d := slices.Index(hpartOn[:], job.Contenders[0]); d >= 0 {
		overrides = split(100 * d)
	}
	r := t.hpartRunner(job.Contenders[0], overrides)
	r.Report = nil // every call is a sample, and makes none
	r.Sample(1)
	for start := time.Now(); len(r.Samples) < coldCalls && !r.Retired && time.Since(start) < coldLimit; {
		r.Sample(1)
	}
	r.Settle()
	return &r.Timing, nil
}

func (t *trial) referencePath() string { return filepath.Join(t.worker.Scratch, "reference") }

// saveReference keeps the right outputs for the cold starts, which must not run plain OpenCL to get them.
func (t *trial) saveReference() error {
	return os.WriteFile(t.referencePath(), slices.Concat(t.reference...), 0o666)
}

func (t *trial) loadReference() error {
	file, err := os.Open(t.referencePath())
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // only read
	for _, output := range t.reference {
		if _, err := io.ReadFull(file, output); err != nil {
			return fmt.Errorf("reading the right result: %w", err)
		}
	}
	return nil
}
