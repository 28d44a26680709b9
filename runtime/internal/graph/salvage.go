package graph

import (
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// An Attempt is what is needed to run a failed launch again.
//
// A launch that replaces bytes on a device leaves the host's old ones where they are.
// So until anything else is submitted, the host can take them back; and a piece whose
// inputs cannot be had fails again without running, as any reader of lost bytes does.
type Attempt struct {
	number  int64
	plan    *plan.Plan
	kernels []*Op
	left    []leftover
	merges  []pendingMerge
	// whole says that the launch has more to it than its kernels, so that no piece can
	// be run again alone.
	whole bool
}

// A leftover is bytes that the host had until a piece replaced them in another memory.
type leftover struct {
	piece, at int
	buffer    *Buffer
	set       region.Set
}

// A pendingMerge would replace inputs, which were sound on the host if probe succeeded.
type pendingMerge struct {
	buffer    int
	op, probe *Op
	inputs    *part
}

// Salvage restores what it can of the inputs of a launch that has failed, and returns
// the pieces that have to run again. It returns none if that cannot give the right result.
// The caller must hold the Lock.
func (g *Graph) Salvage(a *Attempt) (pieces []int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	undisturbed := g.submission.number == a.number
	for piece, op := range a.kernels {
		if a.whole || op.err != nil {
			pieces = append(pieces, piece)
		}
	}
	if !a.whole {
		for _, l := range a.left {
			if undisturbed && a.kernels[l.piece].err != nil {
				p := l.buffer.part(l.set)
				p.wrote(host)
				l.buffer.written(l.at, l.set, nil)
			}
		}
		return pieces
	}
	for b, sharing := range a.plan.Buffers {
		i := slices.IndexFunc(a.merges, func(m pendingMerge) bool { return m.buffer == b })
		if i >= 0 && undisturbed && a.merges[i].op.err != nil && a.merges[i].probe.err == nil {
			continue
		}
		if sharing.Strategy >= plan.Deferred || slices.ContainsFunc(a.plan.Pieces, func(p plan.Piece) bool { return p.Uses[b].Up.Overlaps(p.Uses[b].Down) }) {
			return nil
		}
	}
	for _, m := range a.merges {
		if m.inputs != nil && undisturbed && m.probe.err == nil {
			m.inputs.buffer.written(host, m.inputs.set, nil)
		}
	}
	return pieces
}
