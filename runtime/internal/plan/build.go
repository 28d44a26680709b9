package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/hpart/hpart/runtime/internal/measured"
	"github.com/hpart/hpart/runtime/internal/schedule"
)

const (
	maxPieces = 4096
	// maxRuns bounds pieces times runs of bytes, and so the time to plan.
	maxRuns = 1 << 17
)

// Build plans a launch. The error is an *Obstacle or a *NoRoom.
//
// It first cuts one slab for each device, along the dimension that moves least, or
// one tile if that moves less. It then cuts those into pieces, so that copies overlap
// kernels and schedulers have something to deal out, unless that costs too many more
// bytes; and further still if a device could not hold them.
func Build(r *Request) (*Plan, error) {
	b := newBuilder(r)
	b.traffic = b.findTraffic()
	d, err := b.choose()
	if err != nil {
		return nil, err
	}
	if d.boxes != nil { // tiles are chosen only once they are assigned
		return d.Plan, nil
	}
	err = b.assign(d)
	if err != nil {
		return b.cutToFit(d, err)
	}
	return d.Plan, nil
}

type builder struct {
	*Request
	active  []int // devices with a share
	traffic traffic
}

func newBuilder(r *Request) builder {
	b := builder{Request: r}
	for d := range r.Devices {
		if r.Devices[d].Share > 0 {
			b.active = append(b.active, d)
		}
	}
	return b
}

// copyingDevices counts the active devices that have memory of their own.
func (b *builder) copyingDevices() (n int) {
	for _, d := range b.active {
		if !b.Devices[d].InPlace {
			n++
		}
	}
	return n
}

// onePieceEach returns a count of 1 for each active device.
func (b *builder) onePieceEach() []int64 { return slices.Repeat([]int64{1}, len(b.active)) }

// choose returns the draft to run.
func (b *builder) choose() (*draft, error) {
	if b.OnePiece || b.WholeBuffers {
		return b.draft(b.uncut())
	}
	counts := b.wantedPieces()
	alone := len(b.active) == 1
	if alone && counts[0] == 1 {
		return b.draft(b.uncut())
	}
	slabs, err := b.bestDimension()
	if err != nil && alone {
		return b.draft(b.uncut())
	}
	if err != nil {
		return nil, err
	}
	cut := func(counts []int64) grid { return b.cut(slabs.dim, counts) }
	if alone {
		whole, _ := b.draft(b.uncut()) // one piece meets no obstacle
		return b.refine(whole, slabs.runs, counts, cut), nil
	}
	tiled := b.tiled(slabs)
	if tiled != nil {
		return tiled, nil
	}
	return b.refine(slabs, slabs.runs, counts, cut), nil
}

// wantedPieces returns how many pieces each active device would like its slab in.
func (b *builder) wantedPieces() []int64 {
	const (
		// dynamicPieces is the grid that a dynamic scheduler gets if the data asks for no finer.
		dynamicPieces = 32
		// Under Steal, a pipeline of stealablePieces is fine enough as it is.
		stealablePieces = 4
	)
	dynamic := b.Policy != schedule.Static && len(b.active) > 1
	// A dynamic scheduler may give any piece to any device, so each must suit all.
	anyCopies := b.copyingDevices() > 0
	minItems := int64(1)
	for _, d := range b.active {
		minItems = max(minItems, b.Devices[d].MinItems)
	}
	counts := make([]int64, len(b.active))
	for i, d := range b.active {
		device := &b.Devices[d]
		pipelined := anyCopies
		if !dynamic {
			pipelined = !device.InPlace && !b.traffic.isNearlyAllStreamed()
			minItems = max(device.MinItems, 1)
		}
		n := int64(0)
		if pipelined {
			bytes := int64(float64(b.traffic.total()) * device.Share)
			n = bytes / b.pipeline().pieceBytes(bytes, b.traffic.byCopyEngine)
		}
		if dynamic && (b.Policy != schedule.Steal || device.InPlace || n < stealablePieces) {
			n = max(n, int64(math.Ceil(dynamicPieces*device.Share)))
		}
		items := int64(float64(b.Launch.Whole().Items()) * device.Share)
		counts[i] = max(1, min(n, items/minItems, maxPieces))
	}
	return counts
}

// refine returns the finest grid, up to counts, that moves little more than coarse. runs is
// the most runs of bytes that a piece is expected to have.
func (b *builder) refine(coarse *draft, runs int, counts []int64, cut func(counts []int64) grid) *draft {
	const affordable = 1.3 // times the cost of coarse
	for sum(counts) > int64(len(counts)) {
		if sum(counts)*int64(runs) <= maxRuns {
			fine, err := b.draft(cut(counts))
			if err == nil && fine.cost <= affordable*coarse.cost+measured.RepeatBytes {
				return fine
			}
		}
		for i := range counts {
			counts[i] = (counts[i] + 3) / 4
		}
	}
	return coarse
}

func sum(counts []int64) (total int64) {
	for _, n := range counts {
		total += n
	}
	return total
}

// bestDimension returns the cheapest cut into one slab a device; for a single
// device, into halves.
func (b *builder) bestDimension() (best *draft, err error) {
	// A later dimension keeps rows whole, which suits caches. It comes first, and wins a near tie.
	const nearTie, imbalanceWeight = 1.05, 2
	counts := b.onePieceEach()
	if len(counts) == 1 {
		counts[0] = 2
	}
	least := math.Inf(1)
	for _, dim := range b.dimensions(counts) {
		g := b.cut(dim, counts)
		if g.pieces() < 2 {
			continue
		}
		candidate, obstacle := b.draft(g)
		if obstacle != nil {
			err = obstacle
			continue
		}
		cost := (candidate.cost + 1) * (1 + imbalanceWeight*b.imbalance(g))
		if cost*nearTie < least {
			best, least = candidate, cost
		}
		if least <= nearTie*b.leastCost() {
			break // a slab of columns has a run in every row, and takes milliseconds to draft
		}
	}
	switch {
	case best != nil:
		return best, nil
	case err == nil:
		err = &Obstacle{Reason: "the range is a single work-group"}
	}
	return nil, err
}

// leastCost returns about the cost of a cut in which no byte goes to two devices.
func (b *builder) leastCost() float64 {
	copied := 0.0
	for _, d := range b.active {
		if !b.Devices[d].InPlace {
			copied += b.Devices[d].Share
		}
	}
	return copied * float64(b.traffic.total()) * (1 + 1.0/allocationDiscount)
}

// manyDevices is the number beyond which drafting every dimension takes too long.
const manyDevices = 16

// dimensions returns those to try for slabs, the last first. For many devices it
// goes by one slab of each dimension, and leaves out those with far more runs of bytes than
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
