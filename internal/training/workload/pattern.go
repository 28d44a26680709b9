package workload

import (
	"math"
	"math/bits"

	hpart "github.com/hpart/hpart/runtime"
)

// A pattern is the contents of a buffer. Every number is a pure function of its
// place, so that buffers fill in parallel and come out the same on any machine.
type pattern struct {
	count int64 // of elements
	local bool
	// image is nil unless the elements are an image's pixels.
	image *hpart.ImageLayout
	// at gives one number of an element; a vector or struct has several lanes.
	// It is nil for zeros.
	at func(seed uint64, element int64, lane int) float64
}

// mix is the finaliser of SplitMix64, applied to the i-th step from seed.
func mix(seed, i uint64) uint64 {
	x := seed + i*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// random returns a number in [0, 1).
func random(seed uint64, element int64, lane int) float64 {
	return float64(int64(mix(seed, uint64(element)+uint64(lane)<<40)>>11)) * 0x1p-53
}

func ramp(count int64, start, step float64) pattern {
	return pattern{count: count, at: func(_ uint64, element int64, _ int) float64 {
		return start + float64(element)*step
	}}
}

func uniform(count int64, low, high float64) pattern {
	return pattern{count: count, at: func(seed uint64, element int64, lane int) float64 {
		return low + (high-low)*random(seed, element, lane)
	}}
}

// permutation shuffles 0..count-1. Each step below is a bijection on the numbers
// under the next power of two, and repeating them until the result falls under
// count keeps it one on those under count.
func permutation(count int64) pattern {
	width := bits.Len64(uint64(count))
	mask := uint64(1)<<width - 1
	return pattern{count: count, at: func(seed uint64, element int64, _ int) float64 {
		x := uint64(element)
		for {
			for range 3 {
				x = (x*0x9e3779b97f4a7c15 + seed) & mask
				x ^= x >> (width/2 + 1)
			}
			if x < uint64(count) {
				return float64(x)
			}
		}
	}}
}

// lattice puts points within jitter of the sites of a cubic lattice of spacing 1.
// Lanes after the third are 1, as a mass or charge.
func lattice(count int64, jitter float64) pattern {
	side := int64(math.Ceil(math.Cbrt(float64(count))))
	strides := [3]int64{1, side, side * side}
	return pattern{count: count, at: func(seed uint64, element int64, lane int) float64 {
		if lane >= len(strides) {
			return 1
		}
		return float64(element/strides[lane]%side) + jitter*(2*random(seed, element, lane)-1)
	}}
}

// csrOffsets gives the rows+1 ascending row starts of a matrix of rows*mean entries.
// Each block of rows has its fair share of entries, cut at random places. A skew
// above 1 bends the cuts, so that a block's last rows get most of its entries.
func csrOffsets(rows, mean int64, skew int) pattern {
	const block = 32
	return pattern{count: rows + 1, at: func(seed uint64, row int64, _ int) float64 {
		first := row / block * block
		if row == first || row == rows {
			return float64(row * mean)
		}
		length := min(block, rows-first)
		place := (float64(row-first) + random(seed, row, 0) - 0.5) / float64(length)
		entries := float64(length * mean)
		for range skew {
			entries *= place
		}
		return float64(first*mean) + math.Floor(entries)
	}}
}

// columns gives perRow column numbers for each row of a square matrix, at most
// band from the diagonal: row after row, or else slot after slot.
func columns(rows, perRow, band int64, bySlot bool) pattern {
	return pattern{count: rows * perRow, at: func(seed uint64, entry int64, _ int) float64 {
		row := entry / perRow
		if bySlot {
			row = entry % rows
		}
		low, high := max(row-band, 0), min(row+band+1, rows)
		return float64(low + int64(float64(high-low)*random(seed, entry, 0)))
	}}
}
