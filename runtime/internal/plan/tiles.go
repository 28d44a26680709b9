package plan

import (
	"math"
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/model/cost"
	"github.com/hpart/hpart/model/partition"
	"github.com/hpart/hpart/runtime/internal/measured"
	"github.com/hpart/hpart/runtime/internal/schedule"
	"github.com/hpart/hpart/runtime/internal/transfer"
)

// Tiling says when devices get 2-D tiles in place of slabs. The zero value says never.
type Tiling struct {
	// Limit is the part of the slabs' bytes that tiles must stay under. Tiles are
	// dealt out statically, so a caller who would steal work asks for a lower one.
	// Above 1, tiles are taken even where the partitioner prefers slabs.
	Limit float64
	// Platform may be nil. Otherwise Places has a name in it for each device.
	Platform *cost.Platform
	Places   []string
}

const (
	// minTiles is the fewest devices whose boxes need not be slabs.
	minTiles = 3
	// Beyond veryManyTiles, the rest of planning leaves less time for listing the tiles' rows.
	veryManyTiles = 8 * manyDevices
)

// propose returns the partitioner's box for each device.
func (r *Request) propose(resident bool) []region.Slice {
	p := &partition.Problem{
		Kernel: r.Kernel, Launch: r.Launch, Platform: r.Tiling.Platform, Devices: r.Tiling.Places,
		Resident: resident, RunBytes: measured.RunBytes,
	}
	for _, device := range r.Devices {
		p.Shares = append(p.Shares, device.Share)
	}
	if r.Tiling.Limit > 1 {
		return p.Tiles()
	}
	return p.Cut()
}

// draftTiles returns a box for each device of the request and their draft, if tiles move less than
// slabs do, or else nil. The partitioner proposes the tiles, but only a draft knows about
// overlapping arguments, merges and devices that move nothing.
func (b *builder) draftTiles(slabs *draft) ([]region.Slice, *draft) {
	possible := b.Tiling.Limit > 0 && b.Launch.Dims >= 2 && len(b.active) >= minTiles && b.copyingDevices() >= 2
	if !possible || b.tooManyTiles(len(b.active)) {
		return nil, nil
	}
	if b.Tiling.Limit <= 1 && (slabs.cost < measured.RepeatBytes || !slabs.repeatsBytes()) {
		return nil, nil
	}
	boxes := b.propose(false)
	g := b.cutTiles(boxes, slabs.dim, b.onePieceEach())
	if isSlabs(g.boxes) || b.tooManyRuns(len(g.boxes), g.boxes[len(g.boxes)/2]) {
		return nil, nil
	}
	tiles, err := b.draft(g)
	if err != nil || b.movedBytes(tiles) >= b.Tiling.Limit*b.movedBytes(slabs) {
		return nil, nil
	}
	return boxes, tiles
}

// isSlabs reports whether boxes differ in one dimension at most.
func isSlabs(boxes []region.Slice) bool {
	cut := 0
	for dim := range 3 {
		if slices.ContainsFunc(boxes, func(box region.Slice) bool { return box.Lo[dim] > 0 }) {
			cut++
		}
	}
	return cut < 2
}

// runs returns the most runs of bytes that a slice has in any buffer.
func (r *Request) runs(slice region.Slice) (most int) {
	touches, _ := r.touches(slice)
	for _, t := range touches {
		most = max(most, len(t.Read), len(t.Write), len(t.atomic))
	}
	return most
}

// tooManyRuns reports whether listing the rows of some tiles would take too long.
func (r *Request) tooManyRuns(tiles int, typical region.Slice) bool {
	limit := 2 * maxRuns
	if tiles > veryManyTiles {
		limit = maxRuns / 2
	}
	return tiles*r.runs(typical) > limit
}

// tooManyTiles reports, before any are proposed, whether so many tiles would have too many runs.
func (r *Request) tooManyTiles(tiles int) bool {
	if tiles <= veryManyTiles {
		return false
	}
	typical := r.Launch.Whole()
	across := int64(math.Sqrt(float64(tiles)))
	for dim := max(r.Launch.Dims-2, 0); dim < r.Launch.Dims; dim++ {
		group := r.Launch.Local[dim]
		typical.Hi[dim] = min(max(typical.Hi[dim]/group/across, 1)*group, typical.Hi[dim])
	}
	return r.tooManyRuns(tiles, typical)
}

// movedBytes returns what a draft of one piece a device costs, in bytes over links.
func (b *builder) movedBytes(d *draft) float64 {
	var bytes int64
	for i, device := range b.active {
		for _, piece := range d.piecesOf(i) {
			for index, u := range piece.Uses {
				if d.Buffers[index].Strategy >= Deferred {
					bytes += mergeWeight * transfer.Bytes(u.Out)
				}
				if !b.Devices[device].InPlace {
					bytes += transfer.Bytes(u.In) + transfer.Bytes(u.Out) + measured.RunBytes*int64(len(u.Up)+len(u.Down))
				}
			}
		}
	}
	return float64(bytes)
}

// repeatsBytes reports whether enough bytes go to or come from several pieces of a draft
// for another cut to save on them.
func (d *draft) repeatsBytes() bool {
	const negligible = 32 // one in so many of all bytes, with a repeat for each piece
	var all, repeated int64
	for index := range d.Buffers {
		some, several := overlap(len(d.Pieces), func(i int) region.Set {
			u := &d.Pieces[i].Uses[index]
			return u.Up.Union(u.Down)
		})
		all += some.Bytes()
		repeated += several.Bytes()
	}
	return negligible*repeated*int64(len(d.Pieces)) > all
}

// cutTiles cuts the box of each active device along a dimension, into as many
// pieces as counts says, or as there can be.
func (b *builder) cutTiles(boxes []region.Slice, dim int, counts []int64) grid {
	g := grid{dim: dim, homes: []int{0}}
	step := b.step(dim, slices.Max(counts))
	for i, d := range b.active {
		box := boxes[d]
		steps := (box.Hi[dim] - box.Lo[dim] + step - 1) / step
		n := min(counts[i], steps)
		for piece := range n {
			part := box
			part.Lo[dim] = box.Lo[dim] + steps*piece/n*step
			part.Hi[dim] = min(box.Lo[dim]+steps*(piece+1)/n*step, box.Hi[dim])
			g.boxes = append(g.boxes, part)
		}
		g.homes = append(g.homes, len(g.boxes))
	}
	return g
}

// tiled returns a plan of tiles that is ready to run, or nil if slabs are better.
func (b *builder) tiled(slabs *draft) *draft {
	boxes, coarse := b.draftTiles(slabs)
	if coarse == nil {
		return nil
	}
	request := *b.Request
	request.Policy = schedule.Static
	static := *b
	static.Request = &request
	cut := func(counts []int64) grid { return b.cutTiles(boxes, slabs.dim, counts) }
	fine := static.refine(coarse, coarse.runs, static.wantedPieces(), cut)
	err := static.assign(fine)
	if err != nil {
		return nil // cutToFit can make slabs fit
	}
	return fine
}
