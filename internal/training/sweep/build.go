package sweep

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/workload"
	"github.com/hpart/hpart/model"
	hpart "github.com/hpart/hpart/runtime"
)

// A build takes longer than all the timings of most kernels, so builds go on all cores before
// any timing. They only save time: an error shows again when its program is measured.

// builders returns how many processes build at once. Each holds a context on every GPU.
func builders() int { return min(runtime.NumCPU(), 16) }

// build has many workers fill the caches on disk with the tasks' programs, and then the
// measuring worker load them. The others have all gone when it returns.
func (s *sweep) build(ctx context.Context, tasks []task) {
	var programs []*series
	for _, t := range tasks {
		if !slices.Contains(programs, t.series) {
			programs = append(programs, t.series)
		}
	}
	if len(programs) < 2 {
		return
	}
	queue := make(chan *series)
	var group sync.WaitGroup
	for range min(builders(), len(programs)) {
		group.Go(func() {
			builder := process{options: &s.Options}
			defer builder.Stop()
			for p := range queue {
				if ctx.Err() == nil && builder.ensure(ctx) == nil {
					_, _ = builder.exchange(ctx, request{Action: build, Row: p.stub, Sizes: p.sizes, Unload: true}, s.Timeout, nil)
				}
			}
		})
	}
	var stubs []sweepfile.Row
	for _, p := range programs {
		queue <- p
		stubs = append(stubs, p.stub)
		s.report("building " + p.stub.Program)
	}
	close(queue)
	group.Wait()
	if ctx.Err() == nil && s.worker.ensure(ctx) == nil {
		_, _ = s.worker.exchange(ctx, request{Action: load, Programs: stubs}, s.Timeout, nil)
	}
}

// A program is a compiled workload.
type program struct {
	workload *workload.Workload
	kernel   *artifact.Kernel
	loaded   *hpart.Program
	runnable *hpart.Kernel
}

func programKey(row *sweepfile.Row) string { return codeKey(row) + row.Workload }

func newProgram(ctx *hpart.Context, row *sweepfile.Row) (*program, error) {
	parsed, err := workload.Parse(row.Program, []byte(row.Workload))
	if err != nil {
		return nil, err
	}
	parsed.Code = codeOf(row)
	compiled, kernel, err := parsed.Code.Compile(row.Program)
	if err != nil {
		return nil, err
	}
	loaded := hpart.NewProgram(compiled)
	if err := ctx.Load(loaded); err != nil {
		return nil, err
	}
	return &program{parsed, kernel, loaded, loaded.Kernel(kernel.Name)}, nil
}

// compile returns a row's program, which the worker keeps until unload.
func (w *worker) compile(row *sweepfile.Row) (*program, error) {
	key := programKey(row)
	if p := w.programs[key]; p != nil {
		return p, nil
	}
	w.send(reply{Building: true})
	defer w.send(reply{})
	p, err := newProgram(w.ctx, row)
	if err == nil {
		w.programs[key] = p
	}
	return p, err
}

// load is compile for many rows, on all cores.
func (w *worker) load(rows []sweepfile.Row) {
	w.send(reply{Building: true})
	programs := make([]*program, len(rows))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range rows {
		group.Go(func() (err error) {
			programs[i], err = newProgram(w.ctx, &rows[i])
			return err
		})
	}
	_ = group.Wait()
	for i, p := range programs {
		w.programs[programKey(&rows[i])] = p
	}
}

func (w *worker) unload(row *sweepfile.Row) {
	key := programKey(row)
	w.ctx.Unload(w.programs[key].loaded)
	delete(w.programs, key)
}

// build runs a program for what a CPU compiles only at a launch: native code for each local size
// and set of proved bounds, and on PoCL a variant for each local size and for small and large
// ranges. It takes the sizes that should be quick, for a limited time.
func (w *worker) build(p *program, sizes []int64) error {
	deadline := time.Now().Add(10 * time.Second)
	quick := effort{Operations: 1e9, Bytes: 40 << 20}
	for _, size := range sizes {
		launch, err := p.workload.At(p.kernel, size)
		if err != nil {
			return err
		}
		if effortOf(p.kernel, launch).over(quick) > 1 {
			break
		}
		c, err := w.prepare(p, launch)
		if err != nil {
			return err
		}
		for _, split := range grid(len(w.ctx.Devices())) {
			if !mayCompile(w.ctx.Devices(), launch, split) {
				continue
			}
			if _, _, err := c.run(split, model.NoTactic); err != nil || time.Now().After(deadline) {
				return err
			}
		}
	}
	return nil
}

// mayCompile reports whether a split may need code that the others do not.
func mayCompile(devices []hpart.Device, launch *workload.Launch, split []int) bool {
	const manyItems = 1 << 16
	items := int64(1)
	for _, extent := range launch.Global {
		items *= extent
	}
	for d, percent := range split {
		if devices[d].Type != "cpu" || percent == 0 {
			continue
		}
		// A driver's local sizes vary most among the slices of small ranges.
		onDriver := devices[d].Backend != hpart.BackendNative
		if percent == 100 || onDriver && (items <= manyItems || slices.Contains(split, 10)) {
			return true
		}
	}
	return false
}
