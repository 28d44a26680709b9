package model

import (
	"math"

	"github.com/hpart/hpart/compiler/region"
)

// This file prices the ways in which a launch's data can cross a device's link.

// PieceBytes returns the size of the pieces in which a pipeline moves total bytes soonest.
// overhead is the bytes that move in the driver's time for a piece.
//
// A driver takes the commands of all queues one at a time, so n pieces cost n times the overhead.
// The first and last piece overlap with nothing, which costs a time in proportion to 1/n. The sum
// is least when a piece is the geometric mean of total and overhead.
func PieceBytes(total, overhead int64) int64 {
	return int64(math.Sqrt(float64(total) * float64(overhead)))
}

// A Bus is a link across which a device's kernels can address the host's pinned memory.
type Bus struct {
	// HeavyOperations for each byte moved keep the device as busy as the bus.
	HeavyOperations float64
	// EngineBytes are enough to hide the copy engine's dearer commands.
	EngineBytes int64
	// TinyBytes cross the bus, however badly, in less time than a copy takes to start.
	TinyBytes int64
	// A work-item can wait for the bus in FewAccesses accesses. ManyItems hide any such wait.
	FewAccesses, ManyItems float64
	// The accesses of Warp work-items are joined into requests, which are mostly headers below RequestBytes.
	Warp         int64
	RequestBytes float64
	// InstructionBytes is the most that one load or store of a work-item moves.
	InstructionBytes int64
}

// IsHeavy reports whether a kernel of so many operations outlasts the copies of its bytes.
func (b *Bus) IsHeavy(operations float64, bytes int64) bool {
	return operations > b.HeavyOperations*float64(bytes)
}

// Copies counts the bytes of a launch that commands copy.
type Copies struct {
	// Pinned and Images are parts of All.
	All, Pinned, Images int64
	// Heavy is IsHeavy's answer for the launch.
	Heavy bool
}

// PrefersCopyEngine estimates whether the device's copy engine moves a launch's data sooner than a
// copy kernel does. The engine leaves all the device to the user's kernel, but is slow on staging that
// the processor's caches hold. A path, if it is one of PathTactics, overrules the estimate.
func (b *Bus) PrefersCopyEngine(c Copies, path Tactic) bool {
	switch {
	case path == ByCopyEngine, path == ByCopyKernel:
		return path == ByCopyEngine
	case 2*c.Images > c.All: // no kernel can copy those
		return true
	}
	return c.All >= b.EngineBytes && (c.Heavy || 2*c.Pinned > c.All)
}

// A BufferUse is how a launch uses one buffer.
type BufferUse struct {
	// Flow is what one work-item does to the buffer.
	Flow region.Flow
	// Items is the launch's work-items, of which RowItems lie side by side in a work-group.
	Items, RowItems int64
	// In and Out are the bytes that copies would move.
	In, Out int64
	// Size is the bytes of the buffer, and LaunchSize those of all the launch's buffers.
	Size, LaunchSize int64
	// Align is what the kernel knows of the alignment of the buffer's elements.
	Align int64
	// Heavy is IsHeavy's answer for the launch.
	Heavy bool
}

// stride returns that of the instructions which access the buffer. An access that is wider
// than its alignment takes several, and each of those leaves gaps between neighbours.
func (b *Bus) stride(u *BufferUse) region.Stride {
	const rounding = 1.001
	flow := &u.Flow
	widest := float64(min(u.Align, b.InstructionBytes))
	if flow.Loads+flow.Stores > rounding*widest*flow.Accesses {
		return max(flow.Worst, region.Strided)
	}
	return flow.Worst
}

// ShouldStream estimates whether a kernel that addresses a buffer across the bus is done sooner
// than one that has it copied. That needs each byte touched about once, and neighbours together.
// A path, if it is one of PathTactics, overrules the estimate.
func (b *Bus) ShouldStream(u *BufferUse, path Tactic) bool {
	const (
		aboutOnce   = 1.25
		fewTimes    = 8
		smallStruct = 16 // bytes
	)
	flow := &u.Flow
	items := float64(u.Items)
	joined := min(u.RowItems, b.Warp)
	repeats := flow.Uniform || flow.Loads*items > aboutOnce*float64(u.In) || flow.Stores*items > aboutOnce*float64(u.Out)
	switch {
	case flow.Worst == region.Irregular, path == ByCopyEngine, path == ByCopyKernel:
		return false
	case path == ByMapping && (flow.Loads+flow.Stores)*items <= fewTimes*float64(u.In+u.Out):
		return true
	case flow.Accesses > b.FewAccesses && items < b.ManyItems:
		return false
	case u.LaunchSize <= b.TinyBytes:
		return true
	case repeats:
		return false
	case b.stride(u) == region.Strided:
		// The first load of a small struct brings its other members into the cache.
		readsAll := flow.Loads*items*aboutOnce >= float64(u.Size)
		return readsAll && flow.Stores == 0 && flow.Loads <= smallStruct && joined == b.Warp
	}
	return u.Heavy || float64(joined)*(flow.Loads+flow.Stores) >= b.RequestBytes*flow.Accesses
}
