package plan

import (
	"math"
	"slices"

	"github.com/hpart/hpart/compiler/region"
)

// Tuning holds the sizes that shape a pipeline.
type Tuning struct {
	// Threads is how many may copy for one launch.
	Threads        int
	Staged, Pinned Pipeline
}

// A Pipeline is how to move one kind of host memory.
//
// A driver takes the commands of all queues one at a time, so n pieces cost n
// times a fixed overhead; and the first and last piece overlap with nothing,
// which costs a time in proportion to 1/n. The sum is least when a piece is the
// geometric mean of the total and Overhead.
type Pipeline struct {
	// Overhead is the bytes that move in the driver's time for a piece.
	Overhead int64
	// MinPiece and MaxPiece bound the bytes that a piece moves.
	MinPiece, MaxPiece int64
	// Depth is how many pieces are on their way at once.
	Depth int
}

// DefaultTuning was measured with an H100 on PCIe 5.
func DefaultTuning(threads int) Tuning {
	return Tuning{
		Threads: threads,
		Staged:  Pipeline{Overhead: 160 << 10, MinPiece: 2 << 20, MaxPiece: 4 << 20, Depth: 10},
		Pinned:  Pipeline{Overhead: 384 << 10, MinPiece: 4 << 20, MaxPiece: 12 << 20, Depth: 6},
	}
}

// piece returns the bytes in a piece. A copy engine's calls cost more, so its
// pieces are twice as large.
func (p *Pipeline) piece(total int64, engine bool) int64 {
	piece := min(max(int64(math.Sqrt(float64(total)*float64(p.Overhead))), p.MinPiece), p.MaxPiece)
	if engine {
		return 2 * piece
	}
	return piece
}

// A load is what a device with its own memory would move for the whole launch.
type load struct {
	staged, pinned int64
	// copied is the part of both that is in buffers which do not stream.
	copied int64
	// stagedOut is the part of staged that comes back.
	stagedOut int64
	streams   []bool // for each buffer, if any device AddressesPinned
	heavy     bool
	// engine says that a copy engine will do most of the moving.
	engine bool
}

const (
	// heavyOperations for each byte moved keep a GPU as busy as its link.
	heavyOperations = 200
	// tinyBytes cross a link, however badly, in less time than a copy takes to start.
	tinyBytes = 96 << 10
	// cacheBytes of results can be expected to stay in the processor's caches.
	cacheBytes = 8 << 20
)

func (b *builder) measure() {
	moves := slices.ContainsFunc(b.active, func(d int) bool { return !b.Devices[d].InPlace })
	size := int64(0)
	for i := range b.Buffers {
		size += b.Buffers[i].Size
	}
	if b.engine = true; !moves || b.WholeBuffers {
		b.staged = size
		return
	}
	traffic := b.Evaluators[0].Traffic(b.Launch.Whole())
	var profile region.Profile
	if slices.ContainsFunc(b.active, func(d int) bool { return b.Devices[d].AddressesPinned }) {
		profile, b.streams = b.Evaluators[0].Profile(), make([]bool, len(b.Buffers))
	}
	for i := range b.Buffers {
		buffer := &b.Buffers[i]
		var in, out int64
		for _, m := range buffer.Members {
			in, out = in+traffic[m.Param].In, out+traffic[m.Param].Out
		}
		if in, out = min(in, buffer.Size), min(out, buffer.Size); buffer.Pinned {
			b.pinned += in + out
		} else {
			b.staged, b.stagedOut = b.staged+in+out, b.stagedOut+out
		}
		if b.streams != nil && b.isStream(buffer, profile.Flows, in, out, size <= tinyBytes) {
			b.streams[i] = true
		} else {
			b.copied += in + out
		}
	}
	if b.streams == nil {
		return
	}
	operations := 0.0
	for _, count := range profile.Counts {
		operations += count
	}
	b.heavy = operations*float64(b.Launch.Whole().Items()) > heavyOperations*float64(b.staged+b.pinned)
	b.engine = b.heavy
}

// isStream estimates whether a kernel that addresses a buffer across the link would
// be done sooner than one that has it copied.
func (b *builder) isStream(buffer *Buffer, flows []region.Flow, in, out int64, tiny bool) bool {
	const (
		fewAccesses = 16      // of one work-item, each of which may wait for the link
		manyItems   = 1 << 15 // hide any such wait
		warp        = 32      // work-items whose accesses are joined
		request     = 128     // bytes, below which the link's packets are mostly headers
		slack       = 1.25
	)
	var all region.Flow
	for _, m := range buffer.Members {
		flow, param := &flows[m.Param], &b.Kernel.Params[m.Param]
		if flow.Worst == region.Irregular || param.Whole || param.Declared {
			return false
		}
		all.Loads, all.Stores, all.Accesses = all.Loads+flow.Loads, all.Stores+flow.Stores, all.Accesses+flow.Accesses
		all.Worst, all.Uniform = max(all.Worst, flow.Worst), all.Uniform || flow.Uniform
	}
	items, row := float64(b.Launch.Whole().Items()), min(b.Launch.Global[0], warp)
	if !b.FreeLocal && b.Launch.Dims > 1 {
		row = min(row, b.Launch.Local[0])
	}
	switch {
	case buffer.PixelSize != 0 || len(b.Evaluators) > 1 || all.Accesses > fewAccesses && items < manyItems:
		return false
	case tiny:
		return true
	case all.Uniform || all.Loads*items > slack*float64(in) || all.Stores*items > slack*float64(out):
		return false
	case all.Worst == region.Strided:
		// The members of small structs: the first load brings the others into the cache.
		return all.Stores == 0 && all.Loads <= 16 && row == warp && all.Loads*items*slack >= float64(buffer.Size)
	}
	return float64(row)*(all.Loads+all.Stores) >= request*all.Accesses
}

// pipeline returns the bytes in a piece, and how many run at once, for a device
// with its own memory and that share of the launch.
func (b *builder) pipeline(share float64) (piece int64, depth int) {
	p := &b.Tuning.Staged
	if b.pinned > 8*b.staged {
		p = &b.Tuning.Pinned
	}
	return p.piece(int64(float64(b.staged+b.pinned)*share), b.engine), p.Depth
}

// overlapsItself reports whether the kernel's own accesses carry nearly everything,
// straight from and to the caller's memory, so that pieces would overlap nothing more.
func (b *builder) overlapsItself() bool {
	return b.streams != nil && 16*(b.copied+b.staged) < b.pinned
}

// markStreams finds the buffers that kernels address across the link. Beside large
// copies, in a pipeline, none does: the copy kernel then keeps both directions busy.
func (b *builder) markStreams(d *draft) {
	if d.Heavy, d.BypassCache = b.heavy, b.stagedOut > cacheBytes; b.streams == nil {
		return
	}
	if len(d.Pieces) > 2*len(b.active) && !b.heavy && 8*b.copied > b.staged+b.pinned {
		return
	}
	for i := range d.Buffers {
		s := &d.Buffers[i]
		s.Streams = b.streams[i] && !s.Shared && !s.Constant && (s.Strategy == Read || s.Strategy == Direct)
	}
}
