package compiler

import (
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/explain"
	"github.com/hpart/hpart/compiler/region"
)

// An Explanation is what `hpart explain` says of a kernel before any launch.
// Its texts are for people, and their wording may change.
type Explanation struct {
	// Blockers keep the kernel on one device. It can be split if there is none.
	Blockers []artifact.Note
	// Buffers has the buffer and image parameters, in order.
	Buffers []BufferUse
	Counts  []Count
}

// A BufferUse says which regions of a buffer a work-item touches, and the
// strategy by which devices are expected to share it.
type BufferUse = explain.Buffer

// A Count is a formula for how often a work-item does something, if it takes every branch.
type Count = explain.Count

// Explain puts the analysis of a kernel into words.
func Explain(k *artifact.Kernel) Explanation { return ExplainLaunch(k, nil) }

// ExplainLaunch is Explain with the blockers of one launch, in place of those of usual launches.
func ExplainLaunch(k *artifact.Kernel, launch *region.Launch) Explanation {
	blockers, buffers, counts := explain.Kernel(k, launch)
	return Explanation{blockers, buffers, counts}
}
