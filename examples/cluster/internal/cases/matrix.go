package cases

import (
	"math/rand/v2"

	"github.com/hpart/hpart/model/partition"
	hpart "github.com/hpart/hpart/runtime"
)

// A matrix product starts and ends in the host's ordinary memory.
type matrix struct {
	n       int
	a, b, c []float32
	// kept are copies that stay on the devices, for Compute.
	kept [][]float32
}

func newMatrix(_ *hpart.Context, n int) (Case, error) {
	random := rand.New(rand.NewPCG(1, 2))
	m := &matrix{n: n, a: make([]float32, n*n), b: make([]float32, n*n), c: make([]float32, n*n)}
	for i := range m.a {
		// With small integers every sum is exact.
		m.a[i] = float32(random.IntN(9) - 4)
		m.b[i] = float32(random.IntN(9) - 4)
	}
	return m, nil
}

func (m *matrix) size() hpart.Range {
	return hpart.Range{Global: [3]int{m.n / 16, m.n}, Local: [3]int{1, 16}}
}

func (m *matrix) Step(ctx *hpart.Context) error {
	return CasesMultiply(ctx, m.size(), m.a, m.b, m.c, int32(m.n))
}

func (m *matrix) Compute(ctx *hpart.Context) (err error) {
	if m.kept == nil {
		m.kept, err = managed(ctx, m.a, m.b, m.c)
		if err != nil {
			return err
		}
	}
	return CasesMultiply(ctx, m.size(), m.kept[0], m.kept[1], m.kept[2], int32(m.n))
}

// Check compares c x with a (b x) for a random x, which takes n² operations.
func (m *matrix) Check(*hpart.Context) error {
	times := func(matrix []float32, x []float64) []float64 {
		y := make([]float64, m.n)
		for i, value := range matrix {
			y[i/m.n] += float64(value) * x[i%m.n]
		}
		return y
	}
	random := rand.New(rand.NewPCG(3, 4))
	x := make([]float64, m.n)
	for i := range x {
		x[i] = float64(1 + random.IntN(1<<16))
	}
	want := times(m.a, times(m.b, x))
	for row, got := range times(m.c, x) {
		if err := near("the checksum of row", row, got, want[row], 0); err != nil {
			return err
		}
	}
	return nil
}

func (m *matrix) Problem() (*partition.Problem, error) {
	return problem("multiply", m.size(), 4*len(m.a), 4*len(m.b), 4*len(m.c), int32(m.n))
}
