package starpu

import (
	"errors"
	"fmt"
	"time"
)

// Policies names the schedulers of StarPU that suit a graph of tasks.
var Policies = []string{"dmdas", "dmda", "prio", "lws"}

// A Matrix is a lower triangle of tiles, for the tasks of examples/cholesky.
type Matrix struct {
	Source string
	Pinned bool
	// Side is that of a tile, and Count how many tiles the last row has.
	Side, Count int
	// Tiles lie row after row.
	Tiles []byte
	// Solve and Update hold those kernels' local sizes on the CPU, then on the GPU.
	Solve, Update [2][3]int
}

// LoadMatrix gives the harness a copy of m, and calibrates StarPU's models of its tasks.
func (h *Harness) LoadMatrix(m Matrix) error {
	start := int64(len(m.Source))
	h.results = []int64{start + int64(len(m.Tiles))}
	_, err := h.data.WriteAt([]byte(m.Source), 0)
	if err := errors.Join(err, inChunks(h.data.WriteAt, m.Tiles, start)); err != nil {
		return err
	}
	_, _, err = h.ask(fmt.Sprintf("tiles %d %d %d %d %d %d %s %s %s %s", len(m.Source), flag(m.Pinned), m.Side, m.Count, start, h.results[0],
		triple(m.Solve[0]), triple(m.Update[0]), triple(m.Solve[1]), triple(m.Update[1])))
	return err
}

// A Schedule says how StarPU runs a factorization.
type Schedule struct {
	Policy string
	UseCPU bool
	// FetchEarly brings each tile back as soon as it is final, and not at the end.
	FetchEarly bool
}

// Factor times a factorization of the loaded matrix, and says how many tasks the GPU
// took. The factor is copied to result, unless that is nil.
func (h *Harness) Factor(s Schedule, result []byte) (elapsed time.Duration, gpuTasks int, err error) {
	elapsed, gpuTasks, err = h.ask(fmt.Sprintf("factor %s %d %d %d", s.Policy, flag(s.UseCPU), flag(s.FetchEarly), flag(result != nil)))
	if err == nil {
		err = inChunks(h.data.ReadAt, result, h.results[0])
	}
	return elapsed, gpuTasks, err
}
