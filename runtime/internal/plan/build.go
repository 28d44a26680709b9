package plan

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/schedule"
	"github.com/hpart/hpart/runtime/internal/transfer"
)

const (
	maxPieces = 4096
	// maxRuns bounds pieces times runs of bytes, and so the time to plan.
	maxRuns = 1 << 17
	// flexiblePieces is the grid that a scheduler gets if data asks for no finer.
	flexiblePieces = 32
	// repeatBytes is how much may go up more than once before a buffer is Shared.
	repeatBytes = 256 << 10
	// runBytes is what it costs to start one more run of bytes within a copy.
	runBytes = 128
	// affordable is how much more than one piece a device a finer grid may move.
	affordable = 1.3
)

// Build plans a launch. The error is an *Obstacle or a *NoRoom.
//
// It first cuts one slab for each device, along the dimension that moves least, or
// one tile if that moves less. It then cuts those into pieces, so that copies overlap
// kernels and schedulers have something to deal out, unless that costs too many more
// bytes; and further still if a device could not hold them.
func Build(r *Request) (*Plan, error) {
	b := builder{Request: r}
	for d := range r.Devices {
		if r.Devices[d].Share > 0 {
			b.active = append(b.active, d)
		}
	}
	b.measure()
	plan, err := b.choose()
	if err != nil {
		return nil, err
	}
	if plan.boxes != nil { // tiles are chosen only once they are assigned
		return plan.Plan, nil
	}
	if err := b.assign(plan); err != nil {
		return b.stream(plan, err)
	}
	return plan.Plan, nil
}

type builder struct {
	*Request
	active []int // devices with a share
	load
}

// A draft is a plan that is being compared with others.
type draft struct {
	*Plan
	grid
	cost float64 // in bytes over a link
	runs int     // the most in any use
}

// wanted returns how many pieces each active device would like its slab in.
func (b *builder) wanted() []int64 {
	flexible := b.Policy != schedule.Static && len(b.active) > 1
	moves, minItems := false, int64(1)
	for _, d := range b.active {
		moves, minItems = moves || !b.Devices[d].InPlace, max(minItems, b.Devices[d].MinItems)
	}
	counts := make([]int64, len(b.active))
	for i, d := range b.active {
		device := &b.Devices[d]
		n := int64(0)
		if !device.InPlace || flexible && moves {
			if piece, _ := b.pipeline(device.Share); flexible || !b.overlapsItself() {
				n = int64(float64(b.staged+b.pinned)*device.Share) / piece
			}
		}
		// Under Steal, a pipeline's own pieces are fine enough.
		if flexible && (b.Policy != schedule.Steal || device.InPlace || n < 4) {
			n = max(n, int64(math.Ceil(flexiblePieces*device.Share)))
		}
		if !flexible {
			minItems = max(device.MinItems, 1)
		}
		items := int64(float64(b.Launch.Whole().Items()) * device.Share)
		counts[i] = max(1, min(n, items/minItems, maxPieces))
	}
	return counts
}

func (b *builder) choose() (*draft, error) {
	if b.OnePiece || b.WholeBuffers {
		return b.draft(b.uncut())
	}
	counts := b.wanted()
	if len(b.active) == 1 && counts[0] == 1 {
		return b.draft(b.uncut())
	}
	coarse, err := b.bestDimension()
	dim, runs := 0, 0
	if err == nil {
		dim, runs = coarse.dim, coarse.runs
	}
	if len(b.active) == 1 {
		whole, _ := b.draft(b.uncut()) // one piece meets no obstacle
		if coarse = whole; err != nil {
			return whole, nil
		}
	} else if err != nil {
		return nil, err
	} else if tiled := b.tiled(coarse); tiled != nil {
		return tiled, nil
	}
	return b.refine(coarse, runs, counts, func(counts []int64) grid { return b.cut(dim, counts) }), nil
}

// refine returns the finest grid, up to counts, that moves little more than coarse.
func (b *builder) refine(coarse *draft, runs int, counts []int64, cut func(counts []int64) grid) *draft {
	for {
		total := int64(0)
		for _, n := range counts {
			total += n
		}
		if total == int64(len(counts)) {
			return coarse
		}
		if total*int64(runs) <= maxRuns {
			if fine, err := b.draft(cut(counts)); err == nil && fine.cost <= affordable*coarse.cost+repeatBytes {
				return fine
			}
		}
		for i := range counts {
			counts[i] = (counts[i] + 3) / 4
		}
	}
}

// bestDimension returns the cheapest cut into one slab a device; for a single
// device, into halves.
func (b *builder) bestDimension() (best *draft, err error) {
	counts := slices.Repeat([]int64{1}, len(b.active))
	if len(counts) == 1 {
		counts[0] = 2
	}
	least := math.Inf(1)
	for _, dim := range b.dimensions(counts) {
		g := b.cut(dim, counts)
		if len(g.cuts) < 3 {
			continue
		}
		candidate, obstacle := b.draft(g)
		if obstacle != nil {
			err = obstacle
			continue
		}
		// A later dimension keeps rows whole, which suits caches: it wins a near tie.
		if cost := (candidate.cost + 1) * (1 + 2*b.imbalance(g)); cost*1.05 < least {
			best, least = candidate, cost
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

// draft works out what moves for each piece of a grid.
func (b *builder) draft(g grid) (*draft, error) {
	n := g.pieces()
	d := &draft{grid: g, Plan: &Plan{Pieces: make([]Piece, n), Starts: make([]int64, n+1), Buffers: make([]Sharing, len(b.Buffers))}}
	touches := make([][]touch, n)
	for i := range d.Pieces {
		slice := g.slice(b.Launch, i)
		d.Pieces[i] = Piece{Slice: slice, Uses: make([]Use, len(b.Buffers))}
		d.Starts[i+1] = d.Starts[i] + slice.Items()
		var agree bool
		if b.WholeBuffers {
			touches[i] = b.everything()
		} else if touches[i], agree = b.touches(slice); !agree && n > 1 {
			return nil, &Obstacle{Reason: "the kernel's variants write different bytes for the same work-groups"}
		}
	}
	// A multiple of every pixel's size.
	d.BatchBytes = max(b.Tuning.Staged.piece(b.staged, b.engine)/768*768, 768)
	column := make([]*touch, n)
	for index := range b.Buffers {
		for i := range column {
			column[i] = &touches[i][index]
		}
		var err error
		if d.Buffers[index], err = b.share(index, d.Pieces, column); err != nil {
			return nil, err
		}
		b.price(d, index)
	}
	return d, nil
}

// everything is the touches of a kernel about which nothing is known.
func (b *builder) everything() []touch {
	touches := make([]touch, len(b.Buffers))
	for i, buffer := range b.Buffers {
		touches[i].Read = region.Set{{End: buffer.Size}}
		for _, m := range buffer.Members {
			if !b.Kernel.Params[m.Param].ReadOnly {
				touches[i].Write = touches[i].Read
			}
		}
	}
	return touches
}

// price places each use of a buffer, and adds what they move to the cost.
func (b *builder) price(d *draft, index int) {
	s := &d.Buffers[index]
	var moved, window, calls, runs int64
	for i := range d.Pieces {
		u := &d.Pieces[i].Uses[index]
		b.place(s, u, d.BatchBytes)
		d.Pieces[i].Rereads = d.Pieces[i].Rereads || s.Strategy == Direct && u.Up.Overlaps(u.Down)
		d.runs = max(d.runs, len(u.Up), len(u.Down))
		bytes := transfer.Bytes(u.In) + transfer.Bytes(u.Out)
		moved, window = moved+bytes, max(window, u.Window.Len())
		runs += int64(len(u.Up) + len(u.Down))
		calls += max(0, int64(len(u.In)+len(u.Out))-bytes/d.BatchBytes-8)
		if s.Strategy >= Deferred {
			moved += 2 * transfer.Bytes(u.Out)
		}
	}
	if s.Strategy == Read && len(d.Pieces) > len(b.active) {
		needed, _ := overlap(len(d.Pieces), func(i int) region.Set { return d.Pieces[i].Uses[index].Up })
		once := transfer.Bytes(transfer.Copies(needed, d.BatchBytes, true))
		all := once * int64(len(b.active))
		if d.boxes != nil {
			once = d.sharedBytes(index)
			all = once
		}
		if s.Shared = moved+calls*transfer.CallBytes > once+once/4+repeatBytes || s.PixelSize != 0; s.Shared {
			moved, calls, runs = min(moved, all), 0, int64(len(needed))
		}
	}
	if s.PixelSize != 0 && s.Strategy >= Direct && len(d.Pieces) > 2 {
		moved += s.Size * int64(len(d.Pieces)-len(b.active)) / 16 // each piece in flight needs a whole image
	}
	d.cost += float64(moved + calls*transfer.CallBytes + runs*runBytes + window/16)
}

// assign gives each device its pieces, depth and shared copies, and checks that
// it has room for them.
func (b *builder) assign(d *draft) error {
	if len(d.Pieces) > len(b.active) && len(b.active) > 1 {
		d.Policy = b.Policy
	}
	b.markStreams(d)
	d.Devices, d.Common = make([]schedule.Assignment, len(b.Devices)), make([][]Use, len(b.Devices))
	for i, index := range b.active {
		device, to := &b.Devices[index], &d.Devices[index]
		*to = schedule.Assignment{First: d.homes[i], End: d.homes[i+1], Power: device.Share, Batch: device.InPlace}
		first, end := to.First, to.End
		if d.Policy != schedule.Static {
			first, end = 0, len(d.Pieces)
		}
		for s := range d.Buffers {
			to.Batch = to.Batch && d.Buffers[s].InPlace()
		}
		_, depth := b.pipeline(device.Share)
		to.Depth = min(depth, end-first)
		if device.InPlace {
			to.Depth = min(to.Depth, 1)
		}
		d.Common[index] = d.Cover(first, end)
		if to.Batch || first == end {
			continue
		}
		fit, err := b.room(d, device, d.Common[index], d.Pieces[first:end])
		if err != nil {
			return &NoRoom{Device: index, Reason: err.Error()}
		}
		to.Depth = int(min(int64(to.Depth), fit))
	}
	return nil
}

// room returns how many of the pieces the device can hold at once.
func (b *builder) room(d *draft, device *Device, common []Use, pieces []Piece) (int64, error) {
	var shared, each int64
	for index := range d.Buffers {
		s := &d.Buffers[index]
		if device.InPlace && s.PixelSize == 0 {
			continue // it uses the host's memory, or a copy in it
		}
		size := common[index].Window.Len()
		for i := 0; !s.Shared && i < len(pieces); i++ {
			size = max(size, pieces[i].Uses[index].Window.Len())
		}
		name := b.Kernel.Params[s.Members[0].Param].Name
		switch {
		case s.Constant && size > device.ConstantMemory:
			return 0, fmt.Errorf("%s needs %d bytes of constant memory, and it has %d", name, size, device.ConstantMemory)
		case size > device.MaxAllocation:
			return 0, fmt.Errorf("%s needs %d bytes at once, and its largest buffer is %d", name, size, device.MaxAllocation)
		case s.Shared:
			shared += size
		default:
			each += size
		}
	}
	if shared+each > device.Memory {
		return 0, fmt.Errorf("the launch needs %d bytes at once, and it has %d", shared+each, device.Memory)
	}
	// A depth above one leaves room for the pool's rounding, and for others.
	return max(1, (device.Memory/2-shared)/max(each, 1)), nil
}

// stream cuts ever finer, whatever it costs, until the pieces fit the devices.
func (b *builder) stream(d *draft, noRoom error) (*Plan, error) {
	if b.OnePiece || b.WholeBuffers {
		return nil, noRoom
	}
	coarse, err := b.bestDimension()
	if err != nil {
		return nil, noRoom
	}
	counts := make([]int64, len(b.active))
	for i := range counts {
		counts[i] = max(int64(d.homes[i+1]-d.homes[i]), 1)
	}
	for previous := 0; slices.Max(counts) <= maxPieces; {
		finer, err := b.draft(b.cut(coarse.dim, counts))
		var obstacle *Obstacle
		if errors.As(err, &obstacle) || len(finer.Pieces) == previous {
			break
		}
		if b.assign(finer) == nil {
			return finer.Plan, nil
		}
		for i := range finer.Buffers {
			finer.Buffers[i].Shared = false
		}
		if noRoom = b.assign(finer); noRoom == nil {
			return finer.Plan, nil
		}
		if previous = len(finer.Pieces); previous*finer.runs > 8*maxRuns {
			break
		}
		for i := range counts {
			counts[i] *= 2
		}
	}
	return nil, noRoom
}
