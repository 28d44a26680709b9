package programs

import (
	_ "embed"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/hpart/hpart/internal/plain"
	hpart "github.com/hpart/hpart/runtime"
)

//go:embed kernels/cg.cl
var cgSource string

// cg solves a sparse system by conjugate gradients. The matrix joins each point of a square
// grid to its neighbours by uneven weights, and the kernels see only its compressed rows.
// The right-hand side is made from a known solution.
type cg struct{ side, iterations int }

// The arrays of cg. The residual starts as the right-hand side. The squared residual
// of the iterations alternates between two arrays.
const (
	startArray = iota
	columnArray
	valueArray
	residualArray
	solutionArray
	directionArray
	productArray
	partialArray
	pqArray
	evenRRArray
	oddRRArray
)

const dotGroup, dotEach = 256, 16 // as in the kernels

// cgKernels has a kernel object for each launch of two iterations, so that the
// hand-written loop sets no argument.
var cgKernels = []string{
	"product", "partial_dots", "total", "advance", "partial_dots", "total", "redirect",
	"product", "partial_dots", "total", "advance", "partial_dots", "total", "redirect",
}

func (c cg) String() string { return fmt.Sprintf("%d rows, %d iterations", c.rows(), c.iterations) }

func (c cg) rows() int { return c.side * c.side }

func (c cg) partials() int { return c.rows() / (dotGroup * dotEach) }

func (c cg) arrays() []int {
	vector := 4 * c.rows()
	entries := 4 * (5*c.rows() - 4*c.side)
	return []int{vector + 4, entries, entries, vector, vector, vector, vector, 4 * c.partials(), 4, 4, 4}
}

func (c cg) solution() []float32 {
	x := make([]float32, c.rows())
	random := rand.New(rand.NewPCG(1, 2))
	for i := range x {
		x[i] = random.Float32()
	}
	return x
}

func (c cg) input() [][]byte {
	var input [][]byte
	for _, size := range c.arrays()[:solutionArray] {
		input = append(input, make([]byte, size))
	}
	starts := numbers[int32](input[startArray])
	columns := numbers[int32](input[columnArray])
	values := numbers[float32](input[valueArray])
	b := numbers[float32](input[residualArray])
	x := c.solution()
	// This much more on the diagonal lets the iterations gain about four digits, and no more.
	shift := float32(6 * math.Pow(5/float64(c.iterations), 2))
	entry := 0
	for row := range x {
		add := func(column int, value float32) {
			columns[entry] = int32(column)
			values[entry] = value
			b[row] += value * x[column]
			entry++
		}
		diagonal := shift
		for _, column := range [4]int{row - c.side, row - 1, row + 1, row + c.side} {
			if column < 0 || column >= len(x) || column/c.side != row/c.side && column%c.side != row%c.side {
				continue
			}
			weight := 0.5 + float32((row+column)%17)/32
			diagonal += weight
			add(column, -weight)
		}
		add(row, diagonal)
		starts[row+1] = int32(entry)
	}
	return input
}

func (c cg) checker([][]byte) func([][]byte) error {
	want := c.solution()
	return func(host [][]byte) error {
		return compare(numbers[float32](host[solutionArray]), func(i int) (float64, float64) { return float64(want[i]), 5e-4 })
	}
}

func (c cg) sample() (problem, float64) { return cg{c.side, 2}, float64(c.iterations) / 2 }

// neededBytes counts the system and its solution. In each iteration a row of the grid
// crosses the cut each way, and so do two dot products' partial sums and their totals.
func (c cg) neededBytes() (data, halos int) {
	for _, size := range c.arrays()[:solutionArray+1] {
		data += size
	}
	return data, c.iterations * 2 * 4 * (c.side + c.partials() + 1)
}

// The knobs of cg.
const (
	productKnob = iota
	vectorKnob
)

func (c cg) knobs() []knob {
	return []knob{productKnob: {"product", lineSizes}, vectorKnob: {"vectors", lineSizes}}
}

func (c cg) onHpart(ctx *hpart.Context, p *hpart.Program, host [][]byte, s setting) error {
	q := newLauncher(ctx, p)
	var a []hpart.Arg
	for _, array := range host {
		a = append(a, hpart.Buffer(array))
	}
	dot := func(u, v, result int) {
		q.run("partial_dots", hpart.Range1D(c.rows()/dotEach).WithLocal(dotGroup), a[u], a[v], a[partialArray])
		q.run("total", hpart.Range1D(dotGroup).WithLocal(dotGroup), hpart.Value(int32(c.partials())), a[partialArray], a[result])
	}
	rows := s.apply(productKnob, hpart.Range1D(c.rows()))
	vectors := s.apply(vectorKnob, hpart.Range1D(c.rows()))
	ctx.Fill(hpart.RectOf(host[solutionArray]), zeroWord)
	dot(residualArray, residualArray, evenRRArray)
	ctx.Copy(hpart.RectOf(host[directionArray]), hpart.RectOf(host[residualArray]))
	for i := range c.iterations {
		rr, nextRR := evenRRArray+i%2, oddRRArray-i%2
		q.run("product", rows, a[startArray], a[columnArray], a[valueArray], a[directionArray], a[productArray])
		dot(directionArray, productArray, pqArray)
		q.run("advance", vectors, a[rr], a[pqArray], a[directionArray], a[productArray], a[solutionArray], a[residualArray])
		dot(residualArray, residualArray, nextRR)
		q.run("redirect", vectors, a[rr], a[nextRR], a[residualArray], a[directionArray])
	}
	return q.read(host[solutionArray])
}

func (c cg) buffers(d *plain.Device, host [][]byte, inPlace bool) ([]*plain.Buffer, error) {
	return newBuffers(d, host, inPlace)
}

func (c cg) byHand(d *byHand, b []*plain.Buffer, _ [][]byte, s setting) error {
	q := d.queues[0]
	perIteration := len(cgKernels) / 2
	for parity := range 2 {
		k := d.kernels[parity*perIteration:]
		rr, nextRR := b[evenRRArray+parity], b[oddRRArray-parity]
		if err := errors.Join(k[2].SetInts(int32(c.partials())), k[5].SetInts(int32(c.partials()))); err != nil {
			return err
		}
		q.Set(k[0], 0, b[startArray], b[columnArray], b[valueArray], b[directionArray], b[productArray])
		q.Set(k[1], 0, b[directionArray], b[productArray], b[partialArray])
		q.Set(k[2], 1, b[partialArray], b[pqArray])
		q.Set(k[3], 0, rr, b[pqArray], b[directionArray], b[productArray], b[solutionArray], b[residualArray])
		q.Set(k[4], 0, b[residualArray], b[residualArray], b[partialArray])
		q.Set(k[5], 1, b[partialArray], nextRR)
		q.Set(k[6], 0, rr, nextRR, b[residualArray], b[directionArray])
	}
	group := [3]int{dotGroup, 1, 1}
	dots := line(c.rows()/dotEach, group)
	total := line(dotGroup, group)
	vectors := line(c.rows(), s[vectorKnob])
	ranges := []*plain.Range{line(c.rows(), s[productKnob]), dots, total, vectors, dots, total, vectors}

	q.Fill(b[solutionArray], zeroWord)
	for _, input := range b[:solutionArray] {
		q.Upload(input)
	}
	// An odd iteration's second dot product is the one that the first iteration needs.
	q.Run(d.kernels[perIteration+4], dots, nil)
	q.Run(d.kernels[perIteration+5], total, nil)
	q.Copy(b[directionArray], b[residualArray])
	for launch := range c.iterations * perIteration {
		q.Run(d.kernels[launch%len(d.kernels)], ranges[launch%perIteration], nil)
	}
	q.Download(b[solutionArray])
	return q.Finish()
}
