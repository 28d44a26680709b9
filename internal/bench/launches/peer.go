package launches

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hpart/hpart/internal/bench/starpu"
	"github.com/hpart/hpart/internal/bench/timing"
	"github.com/hpart/hpart/internal/training/workload"
)

// maxHarnessStarts keeps a harness that cannot work from using up the budget.
const maxHarnessStarts = 3

// A choice is one way for StarPU to run a trial.
type choice struct {
	blocks, policy int
	time           time.Duration
}

func (w *worker) startHarness() (err error) {
	if w.harness != nil && !w.harness.Dead() {
		return nil
	}
	w.harnessStarts++
	if w.harnessStarts > maxHarnessStarts {
		return errors.New("left out after failing earlier")
	}
	w.harness, err = starpu.Start(w.StarPU, w.Scratch, w.devices[cpu].Name, w.devices[gpu].Name)
	return err
}

// tunedStarPU returns StarPU at its best count of blocks and weight on transfers.
func (t *trial) tunedStarPU() *timing.Runner {
	best, err := t.searchCuts()
	if err == nil {
		how, _ := t.cutInto(best.blocks)
		err = t.worker.harness.Cut(how)
	}
	if err != nil {
		return timing.Failed(string(StarPU), err)
	}
	r := &timing.Runner{Name: string(StarPU)}
	r.Call = func(bool) (time.Duration, error) {
		elapsed, onGPU, err := t.worker.harness.Run(best.policy, t.ordinary)
		if err != nil {
			return 0, err
		}
		r.Setting = fmt.Sprintf("%d of %d blocks on the GPU, beta %g", onGPU, best.blocks, starpu.TransferWeights[best.policy])
		return elapsed, t.check(t.ordinary)
	}
	return r
}

func (t *trial) searchCuts() (best choice, err error) {
	if err := t.worker.startHarness(); err != nil {
		return best, err
	}
	whole := t.plainRange([3]int{})
	launch := starpu.Launch{
		Source: t.program.workload.Code.Source, Kernel: t.program.analysed.Name, Pinned: t.memory == Pinned,
		Dims: whole.Dims, Global: whole.Global, Args: t.plainArgs(t.ordinary),
		Shared: slices.IndexFunc(t.launch.Args, func(a workload.Arg) bool { return a.Param.Name == t.program.shared }),
	}
	t.ordinary.CopyFrom(t.initial)
	if err := t.worker.harness.Load(launch); err != nil {
		return best, err
	}

	try := func(blocks int, policies ...int) {
		how, possible := t.cutInto(blocks)
		if err != nil || !possible {
			return
		}
		t.worker.announce(StarPU)
		if !how.UseCPU {
			policies = policies[:1]
		}
		err = t.worker.harness.Cut(how)
		for i := 0; i < len(policies) && err == nil; i++ {
			c := choice{blocks: blocks, policy: policies[i]}
			c.time, err = timing.WarmLeast(func() (time.Duration, error) {
				elapsed, _, err := t.worker.harness.Run(c.policy, nil)
				return elapsed, err
			})
			if best.blocks == 0 || c.time < best.time {
				best = c
			}
		}
	}
	for _, blocks := range []int{1, 4, 16, 64} {
		try(blocks, 0, 1, 2)
	}
	coarse := best
	try(coarse.blocks/2, coarse.policy)
	try(coarse.blocks*2, coarse.policy)
	if err == nil && best.blocks == 0 {
		err = errors.New("no local size fits the range")
	}
	return best, err
}

// cutInto gives each device the best of its local sizes that fit a block. A CPU
// prefers those that leave no core without a work-group.
func (t *trial) cutInto(blocks int) (how starpu.Cut, possible bool) {
	block := t.plainRange([3]int{})
	last := block.Dims - 1
	if blocks < 1 || block.Global[last]%blocks != 0 {
		return how, false
	}
	block.Global[last] /= blocks
	for d, tuned := range t.tuned {
		fitting := slices.DeleteFunc(slices.Clone(tuned.ranked), func(local [3]int) bool { return block.Global[last]%local[last] != 0 })
		if len(fitting) == 0 {
			return how, false
		}
		busy := slices.IndexFunc(fitting, func(local [3]int) bool {
			return d != cpu || block.Global[last]/local[last] >= t.worker.devices[d].ComputeUnits
		})
		how.Local[d] = fitting[max(busy, 0)]
	}
	how.Blocks = blocks
	how.UseCPU = t.cpuHelps(blocks)
	return how, true
}

// cpuHelps reports whether a scheduler could gain by giving the CPU a block. If the
// CPU needs far longer for one than the GPU for all, transfers at 4 GB/s included,
// calibrating it would only waste seconds.
func (t *trial) cpuHelps(blocks int) bool {
	row := t.newRow(t.memory)
	return row.CPUKernel/float64(blocks) < row.GPUKernel+float64(row.In+row.Out)/4e9+1e-3
}
