package partition

import (
	"cmp"
	"math"
	"slices"

	"github.com/hpart/hpart/compiler/region"
)

// A layout puts devices in columns. A column is as wide as its devices' shares
// together, and they divide its height by their shares. One column makes slabs.
type layout struct {
	// Columns lie side by side in dimension across, and are cut in dimension along.
	across, along int
	// order lists the devices column by column, and ends has where each column ends.
	order, ends []int
}

// columns returns the layout that moves least by the kernel's surface.
//
// The areas are given, so only the sums of the tiles' widths and heights can change.
// A column of k tiles and width w adds k*w to the first, and the range's height to
// the second. Some best layout has the devices in order of share (Beaumont, Boudet,
// Rastello and Robert), so it remains to choose where in that order the columns end.
// On a square, shares 4 3 2 1 as (4 3)(2 1) give sums of 2 + 2; as one column, 4 + 1.
func (a *analysis) columns(across, along int) *layout {
	l := &layout{across: across, along: along, order: slices.Clone(a.active)}
	slices.SortStableFunc(l.order, func(i, j int) int { return cmp.Compare(a.shares[j], a.shares[i]) })
	s := a.surface(across, along)
	const tie = 1e-3 // makes tiles square where their shape costs nothing
	perWidth := (s.width + tie) * float64(a.Launch.Global[across])
	perColumn := (s.height + tie) * float64(a.Launch.Global[along])
	n := len(l.order)
	// The first i devices have the shares before[i]. least[i] is the cost of their best layout,
	// whose last column begins at start[i].
	before := make([]float64, n+1)
	least := make([]float64, n+1)
	start := make([]int, n+1)
	tallest := int(min(a.groups(along), int64(n)))
	for end := 1; end <= n; end++ {
		before[end] = before[end-1] + a.shares[l.order[end-1]]
		least[end] = math.Inf(1)
		// A longer prefix never starts its last column earlier.
		for first := max(start[end-1], end-tallest); first < end; first++ {
			cost := least[first] + perColumn + perWidth*float64(end-first)*(before[end]-before[first])
			if cost < least[end] {
				least[end] = cost
				start[end] = first
			}
		}
	}
	for end := n; end > 0; end = start[end] {
		l.ends = append(l.ends, end)
	}
	slices.Reverse(l.ends)
	return l
}

// column returns the devices of the i-th column.
func (l *layout) column(i int) []int {
	if i == 0 {
		return l.order[:l.ends[0]]
	}
	return l.order[l.ends[i-1]:l.ends[i]]
}

// boxes returns a box for each device. Together they hold each work-item once.
func (a *analysis) boxes(l *layout) []region.Slice {
	boxes := make([]region.Slice, len(a.shares))
	widths := make([]float64, len(l.ends))
	for i := range widths {
		for _, d := range l.column(i) {
			widths[i] += a.shares[d]
		}
	}
	var heights []float64
	edges := a.divide(l.across, widths)
	for i := range widths {
		heights = heights[:0]
		for _, d := range l.column(i) {
			heights = append(heights, a.shares[d])
		}
		rows := a.divide(l.along, heights)
		for j, d := range l.column(i) {
			box := a.Launch.Whole()
			box.Lo[l.across], box.Hi[l.across] = edges[i], edges[i+1]
			box.Lo[l.along], box.Hi[l.along] = rows[j], rows[j+1]
			if box.Items() > 0 {
				boxes[d] = box
			}
		}
	}
	return boxes
}

// divide returns the edges of parts of a dimension that are in proportion to
// weights. If there are enough work-groups, each part has some.
func (a *analysis) divide(dim int, weights []float64) []int64 {
	n := int64(len(weights))
	extent := a.Launch.Global[dim]
	step := a.step(dim, n)
	steps := (extent + step - 1) / step
	total := 0.0
	for _, w := range weights {
		total += w
	}
	edges := make([]int64, n+1)
	sum := 0.0
	end := int64(0) // in steps
	for i, w := range weights {
		sum += w
		ideal := int64(math.Round(sum / total * float64(steps)))
		if steps >= n {
			ideal = min(max(ideal, end+1), steps-(n-1-int64(i)))
		}
		end = min(max(ideal, end), steps)
		edges[i+1] = min(end*step, extent)
	}
	edges[n] = extent
	return edges
}

// step returns the work-items between possible cuts into so many parts.
func (a *analysis) step(dim int, parts int64) int64 {
	// A dimension must hold manySteps of a large step, and fewSteps of a small one. Only the
	// first dimension takes steps above smallestStep.
	const manySteps, fewSteps, stepsPerPart, smallestStep = 256, 64, 16, 8
	if a.Launch.Local != [3]int64{1, 1, 1} {
		return max(a.Launch.Local[dim], 1)
	}
	for _, step := range []int64{4096, 256, 32, smallestStep} {
		needed := max(min(step, manySteps), fewSteps, stepsPerPart*parts)
		if (dim == 0 || step == smallestStep) && a.Launch.Global[dim]/step >= needed {
			return step
		}
	}
	return 1
}
