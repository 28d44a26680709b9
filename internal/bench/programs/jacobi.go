package programs

import (
	"errors"
	"fmt"
	"math"

	"github.com/hpart/hpart/internal/plain"
	hpart "github.com/hpart/hpart/runtime"
)

// jacobi relaxes a square grid for an even number of steps. The grid starts as a
// product of sines, which each step only scales.
type jacobi struct{ side, steps int }

func (j jacobi) String() string { return fmt.Sprintf("%d^2 points, %d steps", j.side, j.steps) }

func (j jacobi) arrays() []int { return []int{4 * j.side * j.side, 4 * j.side * j.side} }

// angle is the sines' step between points, chosen so that a run leaves about a third.
func (j jacobi) angle() float64 {
	unit := math.Pi / float64(j.side-1)
	return unit * math.Ceil(math.Sqrt(2/float64(j.steps))/unit)
}

func (j jacobi) input() [][]byte { return [][]byte{sineGrid(j.side, j.angle(), j.angle())} }

func (j jacobi) checker(input [][]byte) func([][]byte) error {
	return scaledChecker(input[0], math.Pow(math.Cos(j.angle()), float64(j.steps)), 1e-5)
}

func (j jacobi) sample() (problem, float64) { return jacobi{j.side, 4}, float64(j.steps) / 4 }

func (j jacobi) onHpart(ctx *hpart.Context, p *hpart.Program, host [][]byte, s setting) error {
	if err := j.launch(ctx.Async(), p, host, s); err != nil {
		return err
	}
	return ctx.Acquire(hpart.Reads(host[0]))
}

func (j jacobi) launch(ctx *hpart.Context, p *hpart.Program, host [][]byte, s setting) error {
	kernel := p.Kernel("jacobi")
	side := int32(j.side)
	u, next := host[0], host[1]
	grid := s.apply(0, hpart.Range2D(j.side, j.side))
	for range j.steps {
		if err := ctx.Run(kernel, grid, hpart.Value(side), hpart.Value(side), hpart.Buffer(u), hpart.Buffer(next)); err != nil {
			return err
		}
		u, next = next, u
	}
	return nil
}

func (j jacobi) buffers(d *plain.Device, host [][]byte, inPlace bool) ([]*plain.Buffer, error) {
	return newBuffers(d, host, inPlace)
}

func (j jacobi) knobs() []knob { return []knob{{"local", gridSizes}} }

// byHand has a kernel for each direction, so that a step sets no argument.
func (j jacobi) byHand(d *byHand, buffers []*plain.Buffer, _ [][]byte, s setting) error {
	q, side := d.queues[0], int32(j.side)
	if err := errors.Join(d.kernels[0].SetInts(side, side), d.kernels[1].SetInts(side, side)); err != nil {
		return err
	}
	q.Set(d.kernels[0], 2, buffers[0], buffers[1])
	q.Set(d.kernels[1], 2, buffers[1], buffers[0])
	grid := square(j.side, s[0])
	q.Upload(buffers[0])
	for step := range j.steps {
		q.Run(d.kernels[step%2], grid, nil)
	}
	q.Download(buffers[0])
	return q.Finish()
}

// A Halo is what a steady Jacobi step moves when each device has half of the grid.
type Halo struct {
	RowBytes int64 `json:"row_bytes"`
	// In and Out are the bytes for each step, to and from the CPU and then the GPU.
	In  [2]float64 `json:"in"`
	Out [2]float64 `json:"out"`
}

// halo counts over some steps that follow as many others.
func (j jacobi) halo(ctx *hpart.Context, p *hpart.Program, host [][]byte) (*Halo, error) {
	j.steps = 4
	halves := ctx.With(hpart.Overrides{Split: []float64{50, 50}})
	if err := j.launch(halves, p, host, nil); err != nil {
		return nil, err
	}
	before := ctx.Traffic()
	if err := j.launch(halves, p, host, nil); err != nil {
		return nil, err
	}
	h := &Halo{RowBytes: 4 * int64(j.side)}
	for d, after := range ctx.Traffic() {
		h.In[d] = float64(after.BytesIn-before[d].BytesIn) / float64(j.steps)
		h.Out[d] = float64(after.BytesOut-before[d].BytesOut) / float64(j.steps)
	}
	return h, nil
}
