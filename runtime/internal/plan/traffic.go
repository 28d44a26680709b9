package plan

import (
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/measured"
)

// A traffic is what a device with its own memory would move for the whole launch, and how.
type traffic struct {
	// staged and pinned are the bytes of ordinary and of pinned memory, both ways.
	staged, pinned int64
	// stagedOut is the part of staged that comes back.
	stagedOut int64
	// streams says of each buffer whether kernels should address it across the link. It is
	// nil if no device can.
	streams []bool
	// copied is the bytes of the buffers that do not stream, if any can.
	copied int64
	// heavy says that the kernel outlasts its copies.
	heavy bool
	// byCopyEngine is Plan.ByCopyEngine.
	byCopyEngine bool
}

func (t *traffic) total() int64 { return t.staged + t.pinned }

var bus = model.Bus{
	HeavyOperations:  measured.HeavyOperations,
	TinyBytes:        measured.TinyBytes,
	FewAccesses:      measured.FewAccesses,
	ManyItems:        measured.ManyItems,
	Warp:             measured.WarpItems,
	RequestBytes:     measured.RequestBytes,
	EngineBytes:      measured.EngineBytes,
	InstructionBytes: measured.InstructionBytes,
}

// findTraffic works out the launch's traffic. Where none is needed or known, it is all buffers, staged.
func (b *builder) findTraffic() traffic {
	size := int64(0)
	for i := range b.Buffers {
		size += b.Buffers[i].Size
	}
	addressesPinned := slices.ContainsFunc(b.active, func(d int) bool { return b.Devices[d].AddressesPinned })
	t := traffic{byCopyEngine: !addressesPinned}
	if b.copyingDevices() == 0 || b.WholeBuffers {
		t.staged = size
		return t
	}
	params := b.Evaluators[0].Traffic(b.Launch.Whole())
	uses := make([]model.BufferUse, len(b.Buffers))
	for i := range b.Buffers {
		buffer, use := &b.Buffers[i], &uses[i]
		*use = model.BufferUse{Size: buffer.Size, LaunchSize: size}
		for _, m := range buffer.Members {
			use.In = min(use.In+params[m.Param].In, buffer.Size)
			use.Out = min(use.Out+params[m.Param].Out, buffer.Size)
		}
		if buffer.Pinned {
			t.pinned += use.In + use.Out
		} else {
			t.staged += use.In + use.Out
			t.stagedOut += use.Out
		}
	}
	if addressesPinned {
		b.choosePaths(&t, uses)
	}
	return t
}

// choosePaths says which buffers stream, and what copies the others. uses has each buffer's sizes.
func (b *builder) choosePaths(t *traffic, uses []model.BufferUse) {
	profile := b.Evaluators[0].Profile()
	operations := 0.0
	for _, count := range profile.Counts {
		operations += count
	}
	t.heavy = bus.IsHeavy(operations*float64(b.Launch.Whole().Items()), t.total())
	t.streams = make([]bool, len(b.Buffers))
	copies := model.Copies{Heavy: t.heavy}
	for i, use := range uses {
		buffer := &b.Buffers[i]
		use.Heavy = t.heavy
		t.streams[i] = b.shouldStream(buffer, profile.Flows, use)
		if t.streams[i] {
			continue
		}
		copies.All += use.In + use.Out
		if buffer.Pinned {
			copies.Pinned += use.In + use.Out
		}
		if buffer.PixelSize != 0 {
			copies.Images += use.In + use.Out
		}
	}
	t.copied = copies.All
	if t.hasLargeCopies() { // a launch that is long enough for the copy engine then streams nothing
		copies.All = t.total()
		copies.Pinned = t.pinned
	}
	t.byCopyEngine = bus.PrefersCopyEngine(copies, b.Path)
}

// shouldStream reports whether kernels can address a buffer across the link, and would be done
// sooner that way. flows has one for each parameter, and use has the buffer's sizes.
func (b *builder) shouldStream(buffer *Buffer, flows []region.Flow, use model.BufferUse) bool {
	if buffer.PixelSize != 0 || len(b.Evaluators) > 1 {
		return false
	}
	for _, m := range buffer.Members {
		param := &b.Kernel.Params[m.Param]
		if param.Whole || param.Declared {
			return false
		}
		use.Align = max(use.Align, param.Type.Align, param.CastAlign)
		flow := &flows[m.Param]
		use.Flow.Loads += flow.Loads
		use.Flow.Stores += flow.Stores
		use.Flow.Accesses += flow.Accesses
		use.Flow.Worst = max(use.Flow.Worst, flow.Worst)
		use.Flow.Uniform = use.Flow.Uniform || flow.Uniform
	}
	use.Items = b.Launch.Whole().Items()
	use.RowItems = b.Launch.Global[0]
	if !b.FreeLocal && b.Launch.Dims > 1 {
		use.RowItems = min(use.RowItems, b.Launch.Local[0])
	}
	return bus.ShouldStream(&use, b.Path)
}

// pipeline returns the one for the kind of memory that most of the traffic is in.
func (b *builder) pipeline() *Pipeline {
	const mostly = 8
	if b.traffic.pinned > mostly*b.traffic.staged {
		return &b.Tuning.Pinned
	}
	return &b.Tuning.Staged
}

// isNearlyAllStreamed reports whether the kernel's own accesses carry nearly everything,
// straight from and to the caller's memory, so that pieces would overlap nothing more.
func (t *traffic) isNearlyAllStreamed() bool {
	const nearlyAll = 16
	return t.streams != nil && nearlyAll*(t.copied+t.staged) < t.pinned
}

// hasLargeCopies reports whether copies, and not the kernel, take much of the launch's time.
func (t *traffic) hasLargeCopies() bool {
	const part = 8
	return !t.heavy && part*t.copied > t.total()
}

// markStreams finds the buffers that kernels address across the link. Beside large
// copies, in a pipeline, none does: the copies then keep both directions busy.
func (b *builder) markStreams(d *draft) {
	t := &b.traffic
	pipelined := len(d.Pieces) > 2*len(b.active)
	if t.streams == nil || pipelined && t.hasLargeCopies() {
		return
	}
	for i := range d.Buffers {
		s := &d.Buffers[i]
		s.Streams = t.streams[i] && !s.Shared && !s.Constant && (s.Strategy == Read || s.Strategy == Direct)
	}
}
