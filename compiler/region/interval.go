package region

import (
	"math/bits"

	"github.com/hpart/hpart/internal/arith"
)

// infinity is where arithmetic saturates. A lower bound of -infinity or an upper
// bound of infinity is no bound; the sum of two values never overflows an int64.
const infinity = 1 << 61

// An interval is the integers from lo to hi, both included.
type interval struct{ lo, hi int64 }

var everything = interval{-infinity, infinity}

func saturate(v int64) int64 { return max(-infinity, min(v, infinity)) }

func finite(v int64) bool { return -infinity < v && v < infinity }

func (a interval) finite() bool { return finite(a.lo) && finite(a.hi) }

func (a interval) point() bool { return a.lo == a.hi && finite(a.lo) }

func (a interval) within(b interval) bool { return b.lo <= a.lo && a.hi <= b.hi }

func (a interval) hull(b interval) interval { return interval{min(a.lo, b.lo), max(a.hi, b.hi)} }

func (a interval) meet(b interval) interval { return interval{max(a.lo, b.lo), min(a.hi, b.hi)} }

func (a interval) magnitude() int64 { return max(abs(a.lo), abs(a.hi)) }

func (a interval) add(b interval) interval {
	sum := interval{saturate(a.lo + b.lo), saturate(a.hi + b.hi)}
	if a.lo == -infinity || b.lo == -infinity {
		sum.lo = -infinity
	}
	if a.hi == infinity || b.hi == infinity {
		sum.hi = infinity
	}
	return sum
}

func (a interval) scale(c int64) interval {
	if c < 0 {
		return interval{product(a.hi, c), product(a.lo, c)}
	}
	return interval{product(a.lo, c), product(a.hi, c)}
}

func (a interval) mul(b interval) interval { return a.scale(b.lo).hull(a.scale(b.hi)) }

// floorDiv divides by m, which is positive, rounding down.
func (a interval) floorDiv(m int64) interval {
	q := interval{arith.FloorDiv(a.lo, m), arith.FloorDiv(a.hi, m)}
	if a.lo == -infinity {
		q.lo = -infinity
	}
	if a.hi == infinity {
		q.hi = infinity
	}
	return q
}

// truncDiv divides by m, which is positive, rounding towards zero.
func (a interval) truncDiv(m int64) interval {
	q := a.floorDiv(m)
	if finite(a.lo) {
		q.lo = a.lo / m
	}
	if finite(a.hi) {
		q.hi = a.hi / m
	}
	return q
}

// product multiplies, saturating.
func product(x, y int64) int64 {
	hi, lo := bits.Mul64(uint64(abs(x)), uint64(abs(y)))
	if hi != 0 || lo > infinity {
		lo = infinity
	}
	if (x < 0) != (y < 0) {
		return -int64(lo)
	}
	return int64(lo)
}

func abs(v int64) int64 { return max(v, -v) }

// powerAbove returns the smallest power of two above v, or infinity.
func powerAbove(v int64) int64 { return min(int64(1)<<bits.Len64(uint64(v)), infinity) }
