package native

import (
	"math/rand/v2"
	"testing"

	"github.com/hpart/hpart/compiler/region"
)

func TestBoxesAreWholeCellsAndCoverTheSliceOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var slice region.Slice
		var cell [3]int64
		for dim := range cell {
			cell[dim] = 1 + random.Int64N(5)
			slice.Lo[dim] = random.Int64N(9)
			slice.Hi[dim] = slice.Lo[dim] + 1 + random.Int64N(1+random.Int64N(24))
		}
		var g grid
		seen := map[[3]uint64]bool{}
		for i := range g.cut(slice, cell, 1+random.Int64N(100)) {
			b := g.box(i)
			for dim := range cell {
				lo, hi := int64(b.Lo[dim]), int64(b.Hi[dim])
				if lo >= hi || lo < slice.Lo[dim] || hi > slice.Hi[dim] || (lo-slice.Lo[dim])%cell[dim] != 0 {
					t.Fatalf("%v in cells of %v has the box %v", slice, cell, b)
				}
			}
			for z := b.Lo[2]; z < b.Hi[2]; z++ {
				for y := b.Lo[1]; y < b.Hi[1]; y++ {
					for x := b.Lo[0]; x < b.Hi[0]; x++ {
						if seen[[3]uint64{x, y, z}] {
							t.Fatalf("%v in cells of %v has %d,%d,%d twice", slice, cell, x, y, z)
						}
						seen[[3]uint64{x, y, z}] = true
					}
				}
			}
		}
		if int64(len(seen)) != slice.Items() {
			t.Fatalf("%v in cells of %v: the boxes have %d work-items", slice, cell, len(seen))
		}
	}
}
