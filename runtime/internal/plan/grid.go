package plan

import (
	"math"

	"github.com/hpart/hpart/compiler/region"
)

// A grid cuts a launch, or each of its tiles, into slabs along one dimension.
type grid struct {
	dim int
	// Piece i is the work-items from cuts[i] up to cuts[i+1].
	cuts []int64
	// boxes takes the place of cuts in a grid of tiles.
	boxes []region.Slice
	// The pieces from homes[i] up to homes[i+1] belong to the i-th active device.
	homes []int
}

func (g *grid) pieces() int { return g.homes[len(g.homes)-1] }

func (g *grid) slice(launch *region.Launch, piece int) region.Slice {
	if g.boxes != nil {
		return g.boxes[piece]
	}
	slice := launch.Whole()
	slice.Lo[g.dim], slice.Hi[g.dim] = g.cuts[piece], g.cuts[piece+1]
	return slice
}

func (b *builder) uncut() grid {
	return grid{cuts: []int64{0, b.Launch.Global[0]}, homes: []int{0, 1}}
}

// step returns the work-items between possible cuts. Where the local size is
// free, it is a power of two, so that every device finds a good one that divides
// its slices.
func (b *builder) step(dim int, pieces int64) int64 {
	// A dimension must hold manySteps of a large step. Small steps matter more to the local size,
	// so fewSteps of those will do, though the shares then fit less well.
	const manySteps, fewSteps, stepsPerPiece = 256, 64, 4
	if !b.FreeLocal {
		return b.Launch.Local[dim]
	}
	steps := []int64{4096, 256, 32, 8}
	if dim > 0 {
		steps = steps[len(steps)-1:]
	}
	for _, step := range steps {
		if b.Launch.Global[dim]/step >= max(min(step, manySteps), fewSteps, stepsPerPiece*pieces) {
			return step
		}
	}
	return 1
}

// cut gives each active device its share of a dimension, in as many pieces as
// counts says, or as there can be. If there is enough work, each device gets some.
func (b *builder) cut(dim int, counts []int64) grid {
	extent := b.Launch.Global[dim]
	// Devices' slabs end on coarse steps, so where they end does not depend on how they are cut.
	coarse := b.step(dim, int64(len(counts)))
	fine := b.step(dim, sum(counts))
	steps := (extent + coarse - 1) / coarse
	g := grid{dim: dim, cuts: []int64{0}, homes: []int{0}}
	start, share := int64(0), 0.0
	for i, d := range b.active {
		share += b.Devices[d].Share
		end := int64(math.Round(share * float64(steps)))
		later := int64(len(b.active) - 1 - i) // devices
		switch {
		case later == 0:
			end = steps
		case steps >= int64(len(b.active)):
			end = min(max(end, start+1), steps-later)
		default:
			end = min(max(end, 1), steps-1)
		}
		end = max(end, start)
		from := start * coarse
		to := min(end*coarse, extent)
		length := (to - from + fine - 1) / fine
		n := min(counts[i], length)
		for piece := int64(1); piece <= n; piece++ {
			g.cuts = append(g.cuts, min(from+(length/n*piece+length%n*piece/n)*fine, to))
		}
		g.homes = append(g.homes, len(g.cuts)-1)
		start = end
	}
	return g
}

// imbalance returns how far a grid is from the devices' shares, from 0 to 2. For
// one device, it is how far the dimension is from allowing a pipeline.
func (b *builder) imbalance(g grid) (total float64) {
	if len(b.active) == 1 {
		return float64(b.step(g.dim, 2)) / float64(b.Launch.Global[g.dim])
	}
	for i, d := range b.active {
		got := float64(g.cuts[g.homes[i+1]]-g.cuts[g.homes[i]]) / float64(b.Launch.Global[g.dim])
		total += math.Abs(got - b.Devices[d].Share)
	}
	return total
}
