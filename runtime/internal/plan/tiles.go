package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/model/cost"
	"github.com/hpart/hpart/model/partition"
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

// propose returns the partitioner's box for each device.
func (r *Request) propose(resident bool) []region.Slice {
	p := &partition.Problem{
		Kernel: r.Kernel, Launch: r.Launch, Platform: r.Tiling.Platform, Devices: r.Tiling.Places,
		Resident: resident, RunBytes: runBytes,
	}
	for _, device := range r.Devices {
		p.Shares = append(p.Shares, device.Share)
	}
	if r.Tiling.Limit > 1 {
		return p.Tiles()
	}
	return p.Cut()
}

// tiles returns a box for each device of the request, if tiles move less than the
// slabs that are drafted, or else nil. The partitioner proposes them, but only a draft
// knows about overlapping arguments, merges and devices that move nothing.
func (b *builder) tiles(slabs *draft) ([]region.Slice, *draft) {
	moving := 0
	for _, d := range b.active {
		if !b.Devices[d].InPlace {
			moving++
		}
	}
	if b.Tiling.Limit <= 0 || b.Launch.Dims < 2 || len(b.active) < 3 || moving < 2 || b.hopeless(len(b.active)) {
		return nil, nil
	}
	if b.Tiling.Limit <= 1 && (slabs.cost < repeatBytes || !slabs.repeats()) {
		return nil, nil
	}
	boxes := b.propose(false)
	g := b.cutTiles(boxes, slabs.dim, slices.Repeat([]int64{1}, len(b.active)))
	if isSlabs(g.boxes) || b.tooManyRuns(len(g.boxes), g.boxes[len(g.boxes)/2]) {
		return nil, nil
	}
	if tiled, err := b.draft(g); err == nil && b.moved(tiled) < b.Tiling.Limit*b.moved(slabs) {
		return boxes, tiled
	}
	return nil, nil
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

// tooManyRuns reports whether listing the rows of some tiles would take too long. With
// very many devices, the rest of planning leaves less time for it.
func (r *Request) tooManyRuns(tiles int, typical region.Slice) bool {
	limit := 2 * maxRuns
	if tiles > 8*manyDevices {
		limit = maxRuns / 2
	}
	return tiles*r.runs(typical) > limit
}

// hopeless reports, before any are proposed, that many tiles would have too many runs.
func (r *Request) hopeless(tiles int) bool {
	if tiles <= 8*manyDevices {
		return false
	}
	typical, across := r.Launch.Whole(), int64(math.Sqrt(float64(tiles)))
	for dim := max(r.Launch.Dims-2, 0); dim < r.Launch.Dims; dim++ {
		group := r.Launch.Local[dim]
		typical.Hi[dim] = min(max(typical.Hi[dim]/group/across, 1)*group, typical.Hi[dim])
	}
	return r.tooManyRuns(tiles, typical)
}

// moved returns what a draft of one piece a device costs, in bytes over links.
func (b *builder) moved(d *draft) float64 {
	var bytes int64
	for i, device := range b.active {
		for _, piece := range d.Pieces[d.homes[i]:d.homes[i+1]] {
			for index, u := range piece.Uses {
				if d.Buffers[index].Strategy >= Deferred {
					bytes += 2 * transfer.Bytes(u.Out)
				}
				if !b.Devices[device].InPlace {
					bytes += transfer.Bytes(u.In) + transfer.Bytes(u.Out) + runBytes*int64(len(u.Up)+len(u.Down))
				}
			}
		}
	}
	return float64(bytes)
}

// repeats reports whether enough bytes go to or come from several pieces of a draft
// for another cut to save on them.
func (d *draft) repeats() bool {
	var all, repeated int64
	for index := range d.Buffers {
		some, several := overlap(len(d.Pieces), func(i int) region.Set { return d.Pieces[i].Uses[index].Up.Union(d.Pieces[i].Uses[index].Down) })
		all, repeated = all+some.Bytes(), repeated+several.Bytes()
	}
	return 32*repeated*int64(len(d.Pieces)) > all
}

// cutTiles cuts the box of each active device along a dimension, into as many
// pieces as counts says, or as there can be.
func (b *builder) cutTiles(boxes []region.Slice, dim int, counts []int64) grid {
	g := grid{dim: dim, homes: []int{0}}
	step := b.step(dim, slices.Max(counts))
	for i, d := range b.active {
		box := boxes[d]
		steps := (box.Hi[dim] - box.Lo[dim] + step - 1) / step
		for n, piece := min(counts[i], steps), int64(0); piece < n; piece++ {
			part := box
			part.Lo[dim], part.Hi[dim] = box.Lo[dim]+steps*piece/n*step, min(box.Lo[dim]+steps*(piece+1)/n*step, box.Hi[dim])
			g.boxes = append(g.boxes, part)
		}
		g.homes = append(g.homes, len(g.boxes))
	}
	return g
}

// tiled returns a plan of tiles that is ready to run, or nil if slabs are better.
func (b *builder) tiled(slabs *draft) *draft {
	boxes, coarse := b.tiles(slabs)
	if coarse == nil {
		return nil
	}
	static := *b
	request := *b.Request
	request.Policy, static.Request = schedule.Static, &request
	fine := static.refine(coarse, coarse.runs, static.wanted(), func(counts []int64) grid { return b.cutTiles(boxes, slabs.dim, counts) })
	if static.assign(fine) != nil {
		return nil // slabs can be streamed
	}
	return fine
}

// sharedBytes returns what goes up of a buffer if each device gets one copy of all
// that its own pieces need.
func (d *draft) sharedBytes(index int) (bytes int64) {
	for i, first := range d.homes[:len(d.homes)-1] {
		pieces := d.Pieces[first:d.homes[i+1]]
		needed, _ := overlap(len(pieces), func(i int) region.Set { return pieces[i].Uses[index].Up })
		bytes += transfer.Bytes(transfer.Copies(needed, d.BatchBytes, true))
	}
	return bytes
}

// manyDevices is the number beyond which drafting every dimension takes too long.
const manyDevices = 16

// dimensions returns those to try for slabs, the last first. For many devices it
// goes by one slab of each, and leaves out those with far more runs of bytes than
// the best has: a slab of columns has a run in every row.
func (b *builder) dimensions(counts []int64) []int {
	if b.Along > 0 {
		return []int{b.Along - 1}
	}
	var dims []int
	for dim := b.Launch.Dims - 1; dim >= 0; dim-- {
		dims = append(dims, dim)
	}
	if len(b.active) <= manyDevices || len(dims) == 1 {
		return dims
	}
	var runs [3]int
	dims = slices.DeleteFunc(dims, func(dim int) bool {
		g := b.cut(dim, counts)
		runs[dim] = g.pieces() * b.runs(g.slice(b.Launch, g.pieces()/2))
		return g.pieces() < 2
	})
	if len(dims) == 0 {
		return nil
	}
	best := slices.MinFunc(dims, func(x, y int) int { return cmp.Compare(runs[x], runs[y]) })
	return slices.DeleteFunc(dims, func(dim int) bool { return runs[dim] > max(maxRuns, 4*runs[best]) })
}

// Cut is Slabs for data that stays on the devices: it returns tiles if the request's
// Tiling allows them and their halos are smaller, and places either on its platform.
// Boxes may still find an obstacle in the result.
func Cut(r *Request) ([]region.Slice, error) {
	b := builder{Request: r}
	for d, device := range r.Devices {
		if device.Share > 0 {
			b.active = append(b.active, d)
		}
	}
	if r.Tiling.Limit <= 0 || len(b.active) < 3 || r.hopeless(len(b.active)) {
		return b.slabs()
	}
	boxes := r.propose(true)
	used := slices.DeleteFunc(slices.Clone(boxes), func(box region.Slice) bool { return box.Items() == 0 })
	if len(used) < 3 || isSlabs(used) && r.Tiling.Platform == nil || r.tooManyRuns(len(used), used[len(used)/2]) {
		return Slabs(r)
	}
	// The partitioner knows nothing of obstacles and merges.
	proposed, err := Boxes(r, used)
	if err != nil || slices.ContainsFunc(proposed.Buffers, func(s Sharing) bool { return s.Strategy >= Deferred }) {
		return Slabs(r)
	}
	return boxes, nil
}

// slabs is Slabs, but drafts nothing if many devices leave one dimension to choose from.
func (b *builder) slabs() ([]region.Slice, error) {
	counts := slices.Repeat([]int64{1}, len(b.active))
	dims := b.dimensions(counts)
	if len(b.active) <= manyDevices || len(dims) != 1 {
		return Slabs(b.Request)
	}
	g, slabs := b.cut(dims[0], counts), make([]region.Slice, len(b.Devices))
	for i, d := range b.active {
		if g.homes[i] < g.homes[i+1] {
			slabs[d] = g.slice(b.Launch, g.homes[i])
		}
	}
	return slabs, nil
}
