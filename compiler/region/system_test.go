package region

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// hasSolution tries every point within the bounds.
func hasSolution(s *system, point []int64) bool {
	if len(point) < len(s.bounds) {
		b := s.bounds[len(point)]
		for v := b.lo; v <= b.hi; v++ {
			if hasSolution(s, append(point, v)) {
				return true
			}
		}
		return false
	}
	return !slices.ContainsFunc(s.rows, func(r row) bool {
		sum := r.constant
		for v, f := range r.factors {
			sum += f * point[v]
		}
		return sum < 0
	})
}

func TestSystemsAgreeWithSearch(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	const systems = 5000
	solved := 0
	for range systems {
		work := 1 << 20
		s := &system{work: &work}
		for range 2 + dice.IntN(3) {
			lo := dice.Int64N(9) - 6
			s.bounds = append(s.bounds, interval{lo, lo + dice.Int64N(9)})
		}
		for range 1 + dice.IntN(3) {
			r := row{dice.Int64N(41) - 20, make([]int64, len(s.bounds))}
			for v := range r.factors {
				r.factors[v] = dice.Int64N(19) - 9
			}
			opposite, _ := r.mix(-1, r, 0)
			opposite.constant += []int64{0, 1, 3, 100}[dice.IntN(4)]
			s.rows = append(s.rows, r, opposite)
		}
		want := hasSolution(s, nil)
		if got := s.clone().solvable(); got != want {
			t.Fatalf("solvable is %v for %v within %v", got, s.rows, s.bounds)
		}
		if want {
			solved++
		}
	}
	if solved < systems/10 || solved > systems*9/10 {
		t.Errorf("%d of %d systems have solutions, which tests too little", solved, systems)
	}
}
