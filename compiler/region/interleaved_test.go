package region

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// Each member of a record is written by the work-item some way off. Three slices together write every
// byte that the boxes have, no two the same, and each all that it says it must.
func TestSlicesOfAnArrayOfStructsKeepApart(t *testing.T) {
	const items, size = 3000, 1 << 30
	dice := rand.New(rand.NewPCG(3, 4))
	for range 40 {
		members := 2 + dice.Int64N(6)
		record := 4 * (members + dice.Int64N(3))
		shifts := []int64{0, 300}
		for range members - 2 {
			shifts = append(shifts, dice.Int64N(300))
		}
		var others Set
		for slice := range int64(3) {
			var boxes []box
			for member, shift := range shifts {
				start := (slice*items+shift)*record + 4*int64(member)
				clip := Span{start, start + (items-1)*record + 4}
				boxes = append(boxes, box{start, 4, []dim{{record, items}}, clip, dice.IntN(4) > 0})
			}
			all, exact := list(boxes)
			may, must := written(slices.Clone(boxes), size, true)
			if len(all.Subtract(may)) > 0 || len(must.Subtract(exact)) > 0 || may.Overlaps(others) {
				t.Fatalf("slice %d of records of %d bytes, with shifts %v", slice, record, shifts)
			}
			others = others.Union(may)
		}
	}
}
