// Package arith has the integer operations that Go lacks.
package arith

// GCD returns the greatest common divisor, which is never negative. That of 0 and 0 is 0.
func GCD(x, y int64) int64 {
	for y != 0 {
		x, y = y, x%y
	}
	return max(x, -x)
}

// FloorDiv divides by a positive m, rounding down.
func FloorDiv(x, m int64) int64 {
	q := x / m
	if x%m < 0 {
		q--
	}
	return q
}

// FloorMod returns the remainder of FloorDiv, which is from 0 to m - 1.
func FloorMod(x, m int64) int64 { return x - m*FloorDiv(x, m) }
