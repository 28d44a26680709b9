package execute

import (
	"time"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/merge"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// Merge brings the pieces' private copies into the host's memory, which until
// now has been the untouched original. Every piece must be done.
func (l *Launch) Merge() {
	for b := range l.Plan.Buffers {
		if l.Plan.Buffers[b].Strategy >= plan.Deferred {
			start := time.Now()
			if l.mergeBuffer(b); l.Tracing {
				l.Spans = append(l.Spans, Span{Step: Merge, Target: len(l.Targets), Start: start, End: time.Now(), Amount: l.Plan.Buffers[b].Size})
			}
		}
	}
}

func (l *Launch) mergeBuffer(b int) {
	s, host, threads := &l.Plan.Buffers[b], l.Buffers[b].Host, l.Tuning.Threads
	var sources []merge.Source
	for i := range l.Plan.Pieces {
		use := &l.Plan.Pieces[i].Uses[b]
		result, origin := l.results[i*len(l.Buffers)+b], use.Window.Start
		copySet(threads, host, 0, result, origin, use.Down.Subtract(s.Contested))
		for _, op := range s.Operators {
			eachSpan(threads, op.Bytes.Intersect(use.Partial), func(span region.Span) {
				op.Combine(host[span.Start:span.End], result[span.Start-origin:])
			})
		}
		sources = append(sources, merge.Source{Data: result, Origin: origin, Valid: use.Down})
	}
	if len(s.Contested) == 0 {
		return
	}
	blocks, scratch := s.Elements.Blocks(s.Contested, hostChunk/4), make([][]byte, threads)
	each(min(threads, int(s.Contested.Bytes()/hostChunk)), len(blocks), func(thread, i int) {
		scratch[thread] = s.Elements.Changes(host, blocks[i], sources, scratch[thread])
	})
}
