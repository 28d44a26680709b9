// Cholesky factors a covariance matrix, tile by tile. The loops are those of the
// sequential algorithm. Each call only queues a task, and the runtime finds from the
// tiles that they touch which tasks may run at once, and where.
package main

//go:generate hpart compile cholesky.cl --lang go

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"time"

	hpart "github.com/hpart/hpart/runtime"
)

// A matrix holds the lower triangle of count by count tiles, each of side by side
// numbers, column after column.
type matrix struct {
	side, count int
	numbers     []float32
}

func (m *matrix) tile(row, column int) []float32 {
	size := m.side * m.side
	return m.numbers[(row*(row+1)/2+column)*size:][:size]
}

// each visits the entries on and below the diagonal.
func (m *matrix) each(visit func(i, j int, entry *float32)) {
	for j := range m.side * m.count {
		for i := j; i < m.side*m.count; i++ {
			visit(i, j, &m.tile(i/m.side, j/m.side)[j%m.side*m.side+i%m.side])
		}
	}
}

// factor replaces m by the L for which m = L L', and returns the logarithm of its
// determinant.
func factor(ctx *hpart.Context, m *matrix) (logDet float64, err error) {
	queue, b := ctx.Async(), int32(m.side)
	rows := hpart.Range1D(m.side)
	blocks := hpart.Range2D(m.side/4, m.side/4)
	logs := make([]float64, m.count)
	for k := range m.count {
		diagonal := m.tile(k, k)
		err = errors.Join(err, CholeskyFactor(queue, rows.WithLocal(m.side), b, diagonal))
		for i := k + 1; i < m.count; i++ {
			err = errors.Join(err, CholeskySolve(queue, rows, b, diagonal, m.tile(i, k)))
		}
		for j := k + 1; j < m.count; j++ {
			for i := j; i < m.count; i++ {
				err = errors.Join(err, CholeskyUpdate(queue, blocks, b, m.tile(i, k), m.tile(j, k), m.tile(i, j)))
			}
		}
		// A task on the host joins the graph: it runs once this tile is final.
		ctx.Go(func() error {
			for i := range m.side {
				logs[k] += 2 * math.Log(float64(diagonal[i*m.side+i]))
			}
			if math.IsNaN(logs[k]) {
				return errors.New("the matrix is not positive definite")
			}
			return nil
		}, hpart.Reads(diagonal))
		if err != nil {
			return 0, err
		}
	}
	if err := errors.Join(ctx.Acquire(hpart.Reads(m.numbers)), ctx.Wait()); err != nil {
		return 0, err
	}
	for _, part := range logs {
		logDet += part
	}
	return logDet, nil
}

// covariance is that of noisy samples of a smooth signal, at n evenly spaced times.
func covariance(i, j, n int) float64 {
	if i == j {
		return 2
	}
	return math.Exp(-4 * float64(i-j) / float64(n))
}

// residual compares L L' x with the covariance matrix times x, for one rough x.
func residual(l *matrix) float64 {
	n := l.side * l.count
	x := make([]float64, n)
	y := make([]float64, n)
	want := make([]float64, n)
	got := make([]float64, n)
	for i := range x {
		x[i] = math.Sin(float64(i * i))
	}
	l.each(func(i, j int, entry *float32) {
		y[j] += float64(*entry) * x[i]
		want[i] += covariance(i, j, n) * x[j]
		if i != j {
			want[j] += covariance(i, j, n) * x[i]
		}
	})
	l.each(func(i, j int, entry *float32) { got[i] += float64(*entry) * y[j] })
	var difference, length float64
	for i := range got {
		difference = math.Hypot(difference, got[i]-want[i])
		length = math.Hypot(length, want[i])
	}
	return difference / length
}

func run(side, count int) (err error) {
	ctx, err := hpart.Open(hpart.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ctx.Close()) }()
	m := &matrix{side: side, count: count}
	m.numbers, err = hpart.AllocManaged[float32](ctx, count*(count+1)/2*side*side)
	if err != nil {
		return err
	}
	m.each(func(i, j int, entry *float32) { *entry = float32(covariance(i, j, side*count)) })
	if err := ctx.Load(CholeskyProgram); err != nil {
		return err
	}

	start := time.Now()
	logDet, err := factor(ctx, m)
	if err != nil {
		return err
	}
	fmt.Printf("order %d in %v: the log-determinant is %.2f\n", side*count, time.Since(start).Round(time.Millisecond), logDet)
	for d, moved := range ctx.Traffic() {
		fmt.Printf("%d kernels on %s\n", moved.Kernels, ctx.Devices()[d].Name)
	}
	r := residual(m)
	if !(r < 1e-4) {
		return fmt.Errorf("the factor is wrong: its relative residual is %.1e", r)
	}
	fmt.Printf("the factor is right: its relative residual is %.1e\n", r)
	return nil
}

func main() {
	side := flag.Int("side", 256, "the side of a tile: a multiple of 16 that a work-group can have")
	count := flag.Int("tiles", 8, "the tiles along the matrix's side")
	flag.Parse()
	log.SetFlags(0)
	if *side < 16 || *side%16 != 0 || *count < 1 {
		log.Fatal("cholesky: -side must be a multiple of 16, and -tiles positive")
	}
	if err := run(*side, *count); err != nil {
		log.Fatal("cholesky: ", err)
	}
}
