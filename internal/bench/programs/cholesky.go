package programs

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hpart/hpart/internal/plain"
	hpart "github.com/hpart/hpart/runtime"
)

// cholesky factors a matrix of count by count tiles. The lower triangle of tiles
// lies row after row in one array.
//
// The matrix is I + u u', whose factor is known. With t[j] = 1 + u[0]² + … + u[j-1]²,
//
//	L[j][j] = sqrt(t[j+1] / t[j])    L[i][j] = u[i] u[j] / sqrt(t[j] t[j+1])
type cholesky struct{ side, count int }

func (c cholesky) String() string {
	return fmt.Sprintf("order %d, tiles of %d", c.side*c.count, c.side)
}

func tileNumber(row, column int) int { return row*(row+1)/2 + column }

func (c cholesky) arrays() []int { return []int{4 * c.side * c.side * tileNumber(c.count, 0)} }

// vector returns u. It is long enough for every task to change its tile by far more
// than the error allowed.
func (c cholesky) vector() []float64 {
	u := make([]float64, c.side*c.count)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range u {
		u[i] = math.Copysign(2+2*random.Float64(), random.NormFloat64()) / math.Sqrt(float64(len(u)))
	}
	return u
}

// tiled returns the array for a matrix.
func (c cholesky) tiled(entry func(i, j int) float64) []byte {
	array := make([]byte, c.arrays()[0])
	tiles := c.tiles([][]byte{array})
	_ = inParallel(c.side*c.count, func(from, to int) error { // it cannot fail
		for j := from; j < to; j++ {
			for row := j / c.side; row < c.count; row++ {
				column := numbers[float32](tiles[tileNumber(row, j/c.side)])[j%c.side*c.side:]
				for i := range c.side {
					column[i] = float32(entry(row*c.side+i, j))
				}
			}
		}
		return nil
	})
	return array
}

func (c cholesky) input() [][]byte {
	u := c.vector()
	return [][]byte{c.tiled(func(i, j int) float64 {
		if i == j {
			return 1 + u[i]*u[j]
		}
		return u[i] * u[j]
	})}
}

func (c cholesky) checker([][]byte) func([][]byte) error {
	u, t := c.vector(), []float64{1}
	for j := range u {
		t = append(t, t[j]+u[j]*u[j])
	}
	want := numbers[float32](c.tiled(func(i, j int) float64 {
		switch {
		case i < j:
			return 0
		case i == j:
			return math.Sqrt(t[j+1] / t[j])
		}
		return u[i] * u[j] / math.Sqrt(t[j]*t[j+1])
	}))
	return func(host [][]byte) error {
		return compare(numbers[float32](host[0]), func(i int) (float64, float64) {
			return float64(want[i]), 3e-4 * math.Abs(float64(want[i]))
		})
	}
}

func (c cholesky) tasks() int { return c.count * (c.count + 1) * (c.count + 2) / 6 }

func (c cholesky) sample() (problem, float64) {
	corner := cholesky{c.side, 3}
	return corner, math.Pow(float64(c.count)/float64(corner.count), 3)
}

func (c cholesky) onHpart(ctx *hpart.Context, p *hpart.Program, host [][]byte, s setting) (err error) {
	queue := ctx.Async()
	tiles := c.tiles(host)
	side := hpart.Value(int32(c.side))
	factor := p.Kernel("factor")
	solve := p.Kernel("solve")
	update := p.Kernel("update")
	rows := s.apply(solveKnob, hpart.Range1D(c.side))
	blocks := s.apply(updateKnob, hpart.Range2D(c.side/4, c.side/4))
	tile := func(row, column int) hpart.Arg { return hpart.Buffer(tiles[tileNumber(row, column)]) }
	for step := 0; step < c.count && err == nil; step++ {
		err = queue.Run(factor, hpart.Range1D(c.side).WithLocal(c.side), side, tile(step, step))
		for row := step + 1; row < c.count && err == nil; row++ {
			err = queue.Run(solve, rows, side, tile(step, step), tile(row, step))
		}
		for column := step + 1; column < c.count; column++ {
			for row := column; row < c.count && err == nil; row++ {
				err = queue.Run(update, blocks, side, tile(row, step), tile(column, step), tile(row, column))
			}
		}
	}
	return errors.Join(err, ctx.Acquire(hpart.Reads(host[0])))
}

func (c cholesky) tiles(host [][]byte) [][]byte {
	return slices.Collect(slices.Chunk(host[0], 4*c.side*c.side))
}

func (c cholesky) buffers(d *plain.Device, host [][]byte, inPlace bool) ([]*plain.Buffer, error) {
	return newBuffers(d, c.tiles(host), inPlace)
}

// The knobs of cholesky.
const (
	queueKnob = iota
	solveKnob
	updateKnob
)

func (c cholesky) knobs() []knob {
	return []knob{
		queueKnob:  {"queues", [][3]int{{8}, {1}, {4}, {maxQueues}}},
		solveKnob:  {"solve", [][3]int{{32, 1, 1}, {}, {64, 1, 1}, {128, 1, 1}}},
		updateKnob: {"update", [][3]int{{16, 8, 1}, {}, {8, 8, 1}, {16, 16, 1}, {32, 4, 1}, {64, 4, 1}}},
	}
}

// byHand deals the rows of tiles to several queues, since no task fills a GPU. Only
// its row's queue writes a tile, and other queues read it only once it is final, so
// one event for each tile orders everything.
func (c cholesky) byHand(d *byHand, buffers []*plain.Buffer, _ [][]byte, s setting) (err error) {
	factor := d.kernels[0]
	solve := d.kernels[1]
	update := d.kernels[2]
	queues := d.queues[:s[queueKnob][0]]
	for _, kernel := range d.kernels {
		if err := kernel.SetInts(int32(c.side)); err != nil {
			return err
		}
	}
	group := line(c.side, [3]int{c.side, 1, 1})
	rows := line(c.side, s[solveKnob])
	blocks := square(c.side/4, s[updateKnob])
	final := make([]plain.Event, len(buffers))
	task := func(step, row, column int) {
		q := queues[row%len(queues)]
		own := tileNumber(row, column)
		other := tileNumber(column, step)
		if step == 0 {
			q.Upload(buffers[own])
		}
		if column%len(queues) != row%len(queues) {
			q.After(final[other])
		}
		var done *plain.Event
		if len(queues) > 1 {
			done = &final[own]
		}
		switch {
		case column > step:
			q.Set(update, 1, buffers[tileNumber(row, step)], buffers[other], buffers[own])
			q.Run(update, blocks, nil)
		case row > step:
			q.Set(solve, 1, buffers[other], buffers[own])
			q.Run(solve, rows, done)
		default:
			q.Set(factor, 1, buffers[own])
			q.Run(factor, group, done)
		}
	}
	for step := range c.count {
		for column := step; column < c.count; column++ {
			for row := column; row < c.count; row++ {
				task(step, row, column)
			}
		}
	}
	// A copy to ordinary memory may block, so these follow all the kernels. They have a
	// queue of their own, so that they overlap them nevertheless.
	home := d.queues[maxQueues]
	if len(queues) == 1 {
		home = queues[0]
	}
	for column := range c.count {
		for row := column; row < c.count; row++ {
			home.After(final[tileNumber(row, column)])
			home.Download(buffers[tileNumber(row, column)])
		}
	}
	for _, q := range d.queues {
		err = errors.Join(err, q.Finish())
	}
	for i := range final {
		err = errors.Join(err, final[i].Release())
	}
	return err
}
