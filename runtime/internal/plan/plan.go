// Package plan decides how a launch is cut into pieces, and what moves for each.
// It makes no OpenCL call and sees no address, so a plan can be cached by the
// launch's shape.
//
// A plan is this graph of copy, run and merge steps:
//
//	                 +-> piece: copy in -> run -> copy out -+
//	copy shared in --+-> piece: copy in -> run -> copy out -+--> merge
//	(for each device)+-> ...                                +
//
// Any device can run any piece, in any order, at the same time as any other:
// schedulers and recovery from faults rest on that. A piece writes only to windows
// of its own, or in place to bytes that no other piece touches.
package plan

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/merge"
	"github.com/hpart/hpart/runtime/internal/schedule"
	"github.com/hpart/hpart/runtime/internal/transfer"
)

// A Request is a launch to plan.
type Request struct {
	// Kernel is the kernel. Evaluators has one for it, then one for each variant.
	Kernel     *artifact.Kernel
	Evaluators []*region.Evaluator
	Launch     *region.Launch
	// FreeLocal says that slices may be cut anywhere, not only between groups.
	FreeLocal bool
	Buffers   []Buffer
	Devices   []Device
	Policy    schedule.Policy
	// OnePiece forbids any cut. Only one device may have a share.
	OnePiece bool
	// WholeBuffers moves all of each buffer, whatever the analysis says. It implies OnePiece.
	WholeBuffers bool
	// DistrustPragmas gives whole windows to buffers whose regions a pragma declared, so
	// that a wrong region reads poison and does not crash.
	DistrustPragmas bool
	// Along, if not 0, is one more than the only dimension in which to cut.
	Along int
	// Path, if it is one of model.PathTactics, overrules the formulas where a device has that path.
	Path   model.Tactic
	Tuning Tuning
	Tiling Tiling
}

// A Buffer is a stretch of host memory: one argument, or several that overlap.
type Buffer struct {
	Size    int64
	Members []Member
	// Anchor is an offset that must be aligned on a device as a cl_mem is.
	Anchor int64
	Pinned bool
	// Aligned says that the kernel can use the host's memory as it lies.
	Aligned bool
	// PixelSize is zero unless the buffer is an image.
	PixelSize int64
}

// A Member is a parameter that points into a buffer.
type Member struct {
	Param  int
	Offset int64
}

// A Device is what planning needs to know of a device.
type Device struct {
	// Share is the device's part of the work, from 0 to 1.
	Share float64
	// InPlace says that the device addresses host memory.
	InPlace bool
	// AddressesPinned says that a device with memory of its own may address the host's pinned memory too.
	AddressesPinned bool
	// MinItems is the fewest work-items that keep the device busy.
	MinItems                              int64
	Memory, MaxAllocation, ConstantMemory int64
}

// Strategy says how pieces share a buffer.
type Strategy int

// The strategies. From Deferred on, pieces work on private copies and the host's
// memory stays as it is until all have ended.
const (
	Unused   Strategy = iota
	Read              // no piece writes it
	Direct            // what a piece writes, no other touches
	Deferred          // writes are disjoint, but others may read there
	Partials          // pieces apply one atomic operator to the same bytes
	Merge             // pieces may write the same bytes
)

func (s Strategy) String() string {
	return [...]string{"unused", "read", "direct", "deferred", "partials", "merge"}[s]
}

// A Plan is how to run a launch. It never changes once built.
type Plan struct {
	Pieces []Piece
	// Starts has the number of work-items before each piece, and then the total.
	Starts  []int64
	Buffers []Sharing
	Policy  schedule.Policy
	Devices []schedule.Assignment
	// Common has, for each device and buffer, the use that covers every piece
	// that the device may run. It is filled in for Shared buffers only.
	Common [][]Use

	// BatchBytes is about the size of a staging batch, and the most in one copy.
	BatchBytes int64
	// ByCopyEngine says that the driver makes the copies, and not the copy kernel.
	ByCopyEngine bool
	// BypassCache says that the staged results are too many to stay in the processor's caches.
	BypassCache bool
}

// HasPathOf reports whether two plans for one launch move its data in the same way.
func (p *Plan) HasPathOf(other *Plan) bool {
	return p.ByCopyEngine == other.ByCopyEngine && slices.EqualFunc(p.Buffers, other.Buffers, func(a, b Sharing) bool { return a.Streams == b.Streams })
}

// A Piece is a slice of the launch, with a Use for each buffer.
type Piece struct {
	Slice region.Slice
	Uses  []Use
	// Rereads says that some bytes go both up and straight back, so that the
	// piece cannot run again once it has begun to write the host's memory.
	Rereads bool
}

// A Use is what one piece needs of one buffer.
type Use struct {
	// Window is the part of the buffer that the device holds. To keep the
	// buffer's alignment, it may start before offset 0.
	Window region.Span
	// Up must hold the host's values before the run; Down may have changed after
	// it. Partial starts as an identity, and is in neither.
	Up, Down, Partial region.Set
	// In and Out cover Up and Down, each with Partial.
	In, Out []transfer.Copy
}

// Private describes a private copy of the use's window.
func (u *Use) Private(block []byte) merge.Source {
	return merge.Source{Data: block, Origin: u.Window.Start, Valid: u.Down, Partial: u.Partial}
}

// Sharing is how the pieces share one buffer.
type Sharing struct {
	Buffer
	Strategy Strategy
	// Constant says that a __constant parameter points into it.
	Constant bool
	// Shared says that a device holds one read-only copy for all its pieces.
	Shared bool
	// Streams says that the kernel touches each byte about once, and neighbours
	// together, so that it can as well do so across the link.
	Streams bool
	// Rule says how to merge. Its Contested bytes are in the Down of several pieces.
	merge.Rule
}

// InPlace reports whether a device that addresses host memory can use it as it is.
func (s *Sharing) InPlace() bool { return s.Aligned && s.Strategy < Deferred }

// An Obstacle is why a launch cannot be split.
type Obstacle struct {
	Reason string
	Access *artifact.Access // the one at fault, if any
}

func (o *Obstacle) Error() string { return o.Reason }

// NoRoom says that a device's memory cannot hold even its smallest piece.
type NoRoom struct {
	Device int
	Reason string
}

func (n *NoRoom) Error() string { return n.Reason }

// Cover returns the uses of the Shared buffers that serve the pieces from first
// up to end.
func (p *Plan) Cover(first, end int) []Use {
	uses := make([]Use, len(p.Buffers))
	for b := range p.Buffers {
		if !p.Buffers[b].Shared || first == end {
			continue
		}
		var spans []region.Span
		window := region.Span{}
		for _, piece := range p.Pieces[first:end] {
			use := &piece.Uses[b]
			if len(use.Up) > 0 || window.Len() == 0 {
				if len(spans) == 0 {
					window = use.Window
				}
				spans = append(spans, use.Up...)
				window = region.Span{Start: min(window.Start, use.Window.Start), End: max(window.End, use.Window.End)}
			}
		}
		up := region.NewSet(spans...)
		uses[b] = Use{Window: window, Up: up, In: transfer.Copies(up, p.BatchBytes, p.Buffers[b].PixelSize == 0)}
	}
	return uses
}
