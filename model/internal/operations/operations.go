// Package operations counts a work-item's arithmetic in the unit of a platform's speeds.
package operations

import "github.com/hpart/hpart/compiler/artifact"

// Count returns what a platform's speeds count of a work-item: its floating-point
// operations, or its integer ones if it has hardly any. Beside floating-point ones, those
// are mostly address arithmetic that compilers remove.
func Count(counts *artifact.Counts) float64 {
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
