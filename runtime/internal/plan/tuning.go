package plan

import (
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/measured"
)

// Tuning holds the sizes that shape a pipeline.
type Tuning struct {
	// Threads is how many may copy for one launch.
	Threads        int
	Staged, Pinned Pipeline
}

// A Pipeline is how to move one kind of host memory.
type Pipeline struct {
	// Overhead is the bytes that move in the driver's time for a piece.
	Overhead int64
	// MinPiece and MaxPiece bound the bytes that a piece moves.
	MinPiece, MaxPiece int64
	// Depth is how many pieces are on their way at once.
	Depth int
}

// DefaultTuning returns the measured sizes.
func DefaultTuning(threads int) Tuning {
	return Tuning{
		Threads: threads,
		Staged: Pipeline{
			Overhead: measured.StagedPieceOverhead,
			MinPiece: measured.MinStagedPiece,
			MaxPiece: measured.MaxStagedPiece,
			Depth:    measured.StagedDepth,
		},
		Pinned: Pipeline{
			Overhead: measured.PinnedPieceOverhead,
			MinPiece: measured.MinPinnedPiece,
			MaxPiece: measured.MaxPinnedPiece,
			Depth:    measured.PinnedDepth,
		},
	}
}

// pieceBytes returns the size of the pieces in which to move total bytes.
func (p *Pipeline) pieceBytes(total int64, byCopyEngine bool) int64 {
	bytes := min(max(model.PieceBytes(total, p.Overhead), p.MinPiece), p.MaxPiece)
	if byCopyEngine {
		return measured.CopyEnginePieceFactor * bytes
	}
	return bytes
}
