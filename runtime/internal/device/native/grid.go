package native

import (
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/internal/abi"
)

// A grid cuts a slice of a launch into boxes of whole cells. It cuts the last dimension
// first, so that a box, and a run of boxes, covers memory that lies together.
//
//	a slice of 100 x 3 in cells of 16 x 1, for 6 boxes:   0-48 and 48-100 of each row
type grid struct {
	slice region.Slice
	// For each dimension: the work-items in a cell, and the slice's cells and boxes.
	cell, cells, boxes [3]int64
}

// cut aims at so many boxes, and returns how many there are.
func (g *grid) cut(slice region.Slice, cell [3]int64, wanted int64) int {
	g.slice, g.cell = slice, cell
	total := int64(1)
	for dim := 2; dim >= 0; dim-- {
		cells := divideUp(slice.Hi[dim]-slice.Lo[dim], cell[dim])
		boxes := wanted
		if cells < wanted || cells < 4*wanted && cells%wanted != 0 { // some would be much larger than others
			boxes = cells
		}
		g.cells[dim], g.boxes[dim] = cells, boxes
		total *= boxes
		wanted = divideUp(wanted, boxes)
	}
	return int(total)
}

// box returns the i-th.
func (g *grid) box(i int) (b abi.Box) {
	rest := int64(i)
	for dim, boxes := range g.boxes {
		b.Lo[dim], b.Hi[dim] = uint64(g.slice.Lo[dim]), uint64(g.slice.Hi[dim])
		if boxes > 1 {
			b.Lo[dim] = g.edge(dim, rest%boxes)
			b.Hi[dim] = g.edge(dim, rest%boxes+1)
			rest /= boxes
		}
	}
	return b
}

// edge returns where the i-th box of a dimension starts.
func (g *grid) edge(dim int, i int64) uint64 {
	cells, boxes := g.cells[dim], g.boxes[dim]
	before := cells/boxes*i + cells%boxes*i/boxes
	return uint64(min(g.slice.Lo[dim]+before*g.cell[dim], g.slice.Hi[dim]))
}

func divideUp(a, b int64) int64 { return (a + b - 1) / b }
