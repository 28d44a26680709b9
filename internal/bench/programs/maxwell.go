package programs

import (
	_ "embed"
	"errors"
	"fmt"
	"math"

	"github.com/hpart/hpart/internal/plain"
	hpart "github.com/hpart/hpart/runtime"
)

//go:embed kernels/maxwell.cl
var maxwellSource string

// maxwell is a loop of three stencils over three square fields. The electric field starts
// as a standing wave, a product of sines, of which each step changes only the amplitude.
type maxwell struct{ side, steps int }

// The arrays of maxwell.
const (
	ezArray = iota
	hxArray
	hyArray
)

const courant = 0.5 // as in the kernels

func (m maxwell) String() string { return fmt.Sprintf("%d^2 cells, %d steps", m.side, m.steps) }

func (m maxwell) fieldBytes() int { return 4 * m.side * m.side }

func (m maxwell) arrays() []int { return []int{m.fieldBytes(), m.fieldBytes(), m.fieldBytes()} }

// angles returns the sines' steps between cells. Both sines are zero at the walls.
func (m maxwell) angles() (x, y float64) {
	unit := math.Pi / float64(m.side-1)
	return unit * float64(m.side/11), unit * float64(m.side/7)
}

func (m maxwell) input() [][]byte {
	x, y := m.angles()
	return [][]byte{sineGrid(m.side, x, y)}
}

// amplitude returns the wave's at the end. A difference of sin(k i) between neighbours
// is 2 sin(k/2) times the cosine half-way between them.
func (m maxwell) amplitude() float64 {
	x, y := m.angles()
	slopeX := courant * 2 * math.Sin(x/2)
	slopeY := courant * 2 * math.Sin(y/2)
	var hx, hy float64
	ez := 1.0
	for range m.steps {
		hx -= slopeY * ez
		hy += slopeX * ez
		ez += slopeY*hx - slopeX*hy
	}
	return ez
}

func (m maxwell) checker(input [][]byte) func([][]byte) error {
	return scaledChecker(input[ezArray], m.amplitude(), 1e-4)
}

func (m maxwell) sample() (problem, float64) { return maxwell{m.side, 2}, float64(m.steps) / 2 }

// neededBytes counts ez each way. In each step a row of ez crosses the cut, and one of hx crosses back.
func (m maxwell) neededBytes() (data, halos int) { return 2 * m.fieldBytes(), m.steps * 2 * 4 * m.side }

func (m maxwell) onHpart(ctx *hpart.Context, p *hpart.Program, host [][]byte, s setting) error {
	q := newLauncher(ctx, p)
	ez := hpart.Buffer(host[ezArray])
	hx := hpart.Buffer(host[hxArray])
	hy := hpart.Buffer(host[hyArray])
	side := hpart.Value(int32(m.side))
	grid := hpart.Range2D(m.side, m.side)
	ctx.Fill(hpart.RectOf(host[hxArray]), zeroWord)
	ctx.Fill(hpart.RectOf(host[hyArray]), zeroWord)
	for range m.steps {
		q.run("update_hx", s.apply(0, grid), side, ez, hx)
		q.run("update_hy", s.apply(0, grid), side, ez, hy)
		q.run("update_ez", s.apply(1, grid), side, hx, hy, ez)
	}
	return q.read(host[ezArray])
}

func (m maxwell) buffers(d *plain.Device, host [][]byte, inPlace bool) ([]*plain.Buffer, error) {
	return newBuffers(d, host, inPlace)
}

func (m maxwell) knobs() []knob { return []knob{{"magnetic", gridSizes}, {"electric", gridSizes}} }

// byHand sets every argument before the loop.
func (m maxwell) byHand(d *byHand, buffers []*plain.Buffer, _ [][]byte, s setting) error {
	updateHx := d.kernels[0]
	updateHy := d.kernels[1]
	updateEz := d.kernels[2]
	ez := buffers[ezArray]
	hx := buffers[hxArray]
	hy := buffers[hyArray]
	side := int32(m.side)
	if err := errors.Join(updateHx.SetInts(side), updateHy.SetInts(side), updateEz.SetInts(side)); err != nil {
		return err
	}
	q := d.queues[0]
	q.Set(updateHx, 1, ez, hx)
	q.Set(updateHy, 1, ez, hy)
	q.Set(updateEz, 1, hx, hy, ez)
	magnetic := square(m.side, s[0])
	electric := square(m.side, s[1])
	q.Fill(hx, zeroWord)
	q.Fill(hy, zeroWord)
	q.Upload(ez)
	for range m.steps {
		q.Run(updateHx, magnetic, nil)
		q.Run(updateHy, magnetic, nil)
		q.Run(updateEz, electric, nil)
	}
	q.Download(ez)
	return q.Finish()
}
