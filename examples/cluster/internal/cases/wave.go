package cases

import (
	"math"

	"github.com/hpart/hpart/model/partition"
	hpart "github.com/hpart/hpart/runtime"
)

const (
	radius           = 4
	courant2 float32 = 0.25
)

// A wave stays on the devices. Between steps they exchange borders of four points.
type wave struct {
	side, pitch, steps int
	other, now         []float32
}

func newWave(ctx *hpart.Context, side int) (Case, error) {
	w := &wave{side: side, pitch: side + 2*radius}
	grids, err := managed(ctx, w.start(), w.start())
	if err != nil {
		return nil, err
	}
	w.other, w.now = grids[0], grids[1]
	return w, nil
}

// start returns ripples everywhere, so that a stale border would show wherever it lies.
func (w *wave) start() []float32 {
	grid := make([]float32, w.pitch*w.pitch)
	for y := radius; y < radius+w.side; y++ {
		for x := radius; x < radius+w.side; x++ {
			grid[y*w.pitch+x] = float32(math.Sin(0.7*float64(x) + 0.4*float64(y)))
		}
	}
	return grid
}

func (w *wave) size() hpart.Range {
	return hpart.Range{Global: [3]int{w.side, w.side}, Local: [3]int{64, 8}}
}

func (w *wave) Compute(ctx *hpart.Context) error {
	return CasesWave(ctx, w.size(), w.other, w.now, int32(w.pitch), courant2)
}

func (w *wave) Step(ctx *hpart.Context) error {
	err := w.Compute(ctx)
	w.other, w.now = w.now, w.other
	w.steps++
	return err
}

func (w *wave) Check(ctx *hpart.Context) error {
	if err := ctx.Acquire(hpart.Reads(w.now)); err != nil {
		return err
	}
	weights := [...]float32{-205.0 / 144, 8.0 / 5, -1.0 / 5, 8.0 / 315, -1.0 / 560} // ring 0 counts its point four times
	other, now := w.start(), w.start()
	for range w.steps {
		for y := radius; y < radius+w.side; y++ {
			for i := y*w.pitch + radius; i < y*w.pitch+radius+w.side; i++ {
				var laplacian float32
				for r, weight := range weights {
					laplacian += weight * (now[i-r] + now[i+r] + now[i-r*w.pitch] + now[i+r*w.pitch])
				}
				other[i] = 2*now[i] - other[i] + courant2*laplacian
			}
		}
		other, now = now, other
	}
	for i := range now {
		if err := near("point", i, float64(w.now[i]), float64(now[i]), 1e-3); err != nil {
			return err
		}
	}
	return nil
}

func (w *wave) Problem() (*partition.Problem, error) {
	p, err := problem("wave", w.size(), 4*len(w.other), 4*len(w.now), int32(w.pitch), courant2)
	if err == nil {
		p.Resident, p.Feeds = true, map[int]int{0: 1}
	}
	return p, err
}
