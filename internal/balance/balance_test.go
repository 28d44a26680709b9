package balance

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/hpart/hpart/model/cost"
)

func TestSharesFollowSpeedBySize(t *testing.T) {
	steady, slowing := cost.Table{{}, {Size: 1, Seconds: 1}}, cost.Table{{}, {Size: 3, Seconds: 3}, {Size: 4, Seconds: 5}}
	late, flat := cost.Table{{Seconds: 8}, {Size: 100, Seconds: 9}}, cost.Table{{Seconds: 1}, {Size: 50, Seconds: 1}, {Size: 51, Seconds: 2}}
	for _, c := range []struct {
		times []cost.Table
		total float64
		want  []float64
	}{
		{[]cost.Table{steady, slowing, late}, 4, []float64{2, 2, 0}},
		{[]cost.Table{steady, slowing, late}, 12, []float64{7, 5, 0}},
		{[]cost.Table{steady, slowing, late}, 115, []float64{9, 6, 100}},
		{[]cost.Table{steady, flat, flat}, 21, []float64{1, 10, 10}},
		{[]cost.Table{nil, steady}, 5, []float64{5, 0}},
	} {
		byShare := make([]cost.Table, len(c.times))
		for i, table := range c.times {
			for _, p := range table {
				byShare[i] = append(byShare[i], cost.Point{Size: p.Size / c.total, Seconds: p.Seconds})
			}
		}
		for i, share := range Tables(byShare) {
			if !(math.Abs(share*c.total-c.want[i]) < 1e-4) {
				t.Errorf("of %g, device %d gets %g, want %g", c.total, i, share*c.total, c.want[i])
			}
		}
	}
}

func TestStraightCurvesFinishTogetherWhateverTheSlopesSay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	anyTime := func() float64 { return math.Pow(10, -6+4*random.Float64()) }
	for round := range 2000 {
		n := 1 + random.IntN(12)
		fixed, work, shares := make([]float64, n), make([]float64, n), make([]float64, n)
		limit := math.Inf(1)
		for d := range n {
			fixed[d], work[d] = anyTime()/10, anyTime()
			limit = min(limit, fixed[d]+work[d])
		}
		slopeError := []float64{1, 0, 0.3, 50}[round%4]
		Shares(shares, limit, func(d int, seconds float64) Tangent {
			tangent := Straight(fixed[d], work[d], seconds)
			tangent.Slope *= slopeError
			return tangent
		})
		var sum, end float64
		for d, share := range shares {
			sum += share
			if share > 0 {
				end = max(end, fixed[d]+share*work[d])
			}
		}
		for d, share := range shares {
			if !(share >= 0 && math.Abs(sum-1) < 1e-12 && fixed[d]+share*work[d] > end*(1-1e-5)) {
				t.Fatalf("fixed %g, work %g, slopes times %g: the shares are %g", fixed, work, slopeError, shares)
			}
		}
	}
}

func TestStraightCurvesTakeOneStepAndNoAllocation(t *testing.T) {
	var shares [2]float64
	var calls int
	allocations := testing.AllocsPerRun(1, func() {
		calls = 0
		work := [...]float64{6, 24}
		Shares(shares[:], 7, func(d int, seconds float64) Tangent {
			calls++
			return Straight(1, work[d], seconds)
		})
	})
	if math.Abs(shares[0]-0.8) > 1e-12 || calls != 4 || allocations > 0 {
		t.Errorf("the shares are %g, after %d calls and %g allocations", shares, calls, allocations)
	}
}

func TestCurvesThatNeverAddUpKeepTheirProportions(t *testing.T) {
	for _, constant := range [][]float64{{0.1, 0.3}, {1, 3}} {
		shares := make([]float64, 2)
		Shares(shares, 1, func(d int, _ float64) Tangent { return Tangent{Share: constant[d]} })
		if math.Abs(shares[0]-0.25) > 1e-12 || math.Abs(shares[1]-0.75) > 1e-12 {
			t.Errorf("of %g the shares are %g", constant, shares)
		}
	}
}
