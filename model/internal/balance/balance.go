// Package balance divides work among devices whose speed depends on its size.
package balance

import (
	"math"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/model/cost"
)

// Shares divides a total size among devices so that they finish together. Each has
// a table of its time by size. The shares sum to 1, and a device that would not have
// started by the end gets 0.
//
// The sizes that the devices get through in a time t rise with t, so a bisection
// finds the t at which they add up. With 12 units, a device that takes 1 s a unit,
// and one that takes 1 s a unit up to 3 and then 2 s, t is 7: the sizes are 7 and 5.
func Shares(times []cost.Table, total float64) []float64 {
	sizes := func(t float64, into []float64) (sum float64) {
		for i, table := range times {
			into[i] = min(table.Size(t), total)
			sum += into[i]
		}
		return sum
	}
	low, high := 0.0, math.Inf(1)
	for _, table := range times {
		high = min(high, table.Seconds(total))
	}
	high = high*(1+1e-9) + 1e-30 // past rounding, so that some device is through
	below, above := make([]float64, len(times)), make([]float64, len(times))
	for step := 0; step < 60 && high-low > 1e-7*high; step++ {
		if middle := (low + high) / 2; sizes(middle, above) < total {
			low = middle
		} else {
			high = middle
		}
	}
	// Where tables are flat the sum jumps past the total, so mix the two sides.
	least, most := sizes(low, below), sizes(high, above)
	mix := 1.0
	if least < total && most > least {
		mix = (total - least) / (most - least)
	}
	for i := range above {
		above[i] = below[i] + mix*(above[i]-below[i])
	}
	return Normalized(above)
}

// Normalized scales weights to sum to 1. If all are 0, the first gets everything.
func Normalized(weights []float64) []float64 {
	sum := 0.0
	for _, w := range weights {
		sum += w
	}
	for i := range weights {
		if sum > 0 {
			weights[i] /= sum
		} else if i == 0 {
			weights[i] = 1
		}
	}
	return weights
}

// Operations returns what a platform's speeds count of a work-item: its floating-point
// operations, or its integer ones if it has hardly any. Beside floating-point ones, those
// are mostly address arithmetic that compilers remove.
func Operations(counts *artifact.Counts) float64 {
	var integer, floating float64
	for op, n := range counts[:artifact.NativeSpecial+1] {
		if op <= int(artifact.IntDivide) {
			integer += n
		} else {
			floating += n
		}
	}
	if 8*floating < integer {
		return integer
	}
	return max(floating, 1)
}
