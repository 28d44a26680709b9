package pipeline

import (
	"time"

	"github.com/hpart/hpart/runtime/internal/merge"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// Merge brings the pieces' private copies into the host's memory, which until
// now has been the untouched original. Every piece must be done.
func (l *Launch) Merge() {
	for b := range l.Plan.Buffers {
		if l.Plan.Buffers[b].Strategy >= plan.Deferred {
			start := time.Now()
			l.mergeBuffer(b)
			if l.Tracing {
				l.Spans = append(l.Spans, Span{Step: Merge, Target: len(l.Targets), Start: start, End: time.Now(), Amount: l.Plan.Buffers[b].Size})
			}
		}
	}
}

func (l *Launch) mergeBuffer(b int) {
	sources := make([]merge.Source, len(l.Plan.Pieces))
	for i := range sources {
		sources[i] = l.Plan.Pieces[i].Uses[b].Private(l.results[i*len(l.Buffers)+b])
	}
	l.Plan.Buffers[b].Merge(l.Buffers[b].Host, sources, l.threads())
}

func (l *Launch) threads() merge.Threads { return merge.Threads{Pool: l.Pool, Most: l.Tuning.Threads} }

// fillBlock readies a private copy of a use's window.
func (l *Launch) fillBlock(block []byte, b int, use *plan.Use) {
	l.Plan.Buffers[b].Fill(use.Private(block), l.Buffers[b].Host, use.Up, l.threads())
}
