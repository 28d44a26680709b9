package launches

// What native code costs besides its work: a warm launch, a first build, and a later process's first launch.

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"time"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/bench/timing"
	hpart "github.com/hpart/hpart/runtime"
)

// warmLaunch returns the median seconds of saxpy on 1,024 work-items.
func (w *worker) warmLaunch() (float64, error) {
	const items, batches, calls = 1024, 101, 200
	programs, err := cpuPrograms([]string{"saxpy"})
	if err != nil {
		return 0, err
	}
	p, err := nativeProgram(programs[0])
	if err != nil {
		return 0, err
	}
	t, err := w.nativeTrial(p, items)
	if err != nil {
		return 0, err
	}
	call := t.hpartCall(hpart.Overrides{}, new(timing.Timing))
	batch := &timing.Runner{Call: func(bool) (time.Duration, error) {
		return timing.Time(func() (err error) {
			for i := 0; i < calls && err == nil; i++ {
				err = call(true)
			}
			return err
		})
	}}
	timing.Race{MinRounds: 1, Burst: batches}.Run(batch)
	if batch.Error != "" {
		return 0, errors.New(batch.Error)
	}
	return batch.Median / calls, nil
}

// timeStarts has two new processes launch a program, with no OpenCL driver and one cache, at first empty.
func timeStarts(ctx context.Context, worker func() *exec.Cmd, row *CPURow) (err error) {
	folder, err := os.MkdirTemp("", "hpart-bench")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	for _, seconds := range []*float64{&row.FirstStart, &row.LaterStart} {
		command := worker()
		command.Env = append(command.Environ(), "OCL_ICD_VENDORS="+folder, "OCL_ICD_FILENAMES=", "HPART_CACHE="+folder)
		answer, err := askOnce(ctx, command, request{Action: firstCall, Program: row.Program})
		if err != nil {
			return err
		}
		*seconds = answer.Seconds
	}
	return nil
}

// firstLaunch times what a launcher does at its first call: read the artifact, open a context and launch.
func (w *worker) firstLaunch(name string) (float64, error) {
	programs, err := cpuPrograms([]string{name})
	if err != nil {
		return 0, err
	}
	load := programs[0]
	compiled, kernel, err := load.Code.Compile(name)
	if err != nil {
		return 0, err
	}
	stored := string(artifact.Encode(compiled))
	t, err := w.nativeTrial(&program{entry: &entry{name: name}, workload: load, analysed: kernel}, load.Sizes[0])
	if err != nil {
		return 0, err
	}
	begin := time.Now()
	t.program.hpart = hpart.Embed(stored, "").Kernel(kernel.Name)
	w.ctx, err = hpart.Open(hpart.Options{})
	if err != nil {
		return 0, err
	}
	err = t.hpartCall(hpart.Overrides{}, new(timing.Timing))(true)
	elapsed := time.Since(begin)
	return elapsed.Seconds(), errors.Join(err, w.ctx.Close())
}
