package pipeline

import (
	"sync"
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
	s, host := &l.Plan.Buffers[b], l.Buffers[b].Host
	var sources []merge.Source
	for i := range l.Plan.Pieces {
		use := &l.Plan.Pieces[i].Uses[b]
		result, origin := l.results[i*len(l.Buffers)+b], use.Window.Start
		l.copySet(host, 0, result, origin, use.Down.Subtract(s.Contested))
		for _, op := range s.Operators {
			l.eachSpan(op.Bytes.Intersect(use.Partial), func(span region.Span) {
				op.Combine(host[span.Start:span.End], result[span.Start-origin:])
			})
		}
		sources = append(sources, merge.Source{Data: result, Origin: origin, Valid: use.Down})
	}
	if len(s.Contested) == 0 {
		return
	}
	blocks := s.Elements.Blocks(s.Contested, hostChunk/4)
	l.Pool.Each(min(l.Tuning.Threads, int(s.Contested.Bytes()/hostChunk)), len(blocks), func(i int) {
		scratch := scratches.Get().(*[]byte)
		defer scratches.Put(scratch)
		*scratch = s.Elements.Changes(host, blocks[i], sources, *scratch)
	})
}

var scratches = sync.Pool{New: func() any { return new([]byte) }}

// hostChunk is the bytes that a thread takes at a time when it copies or merges
// within the host's memory: enough to be worth waking it, and within its cache.
const hostChunk = 256 << 10

// copySet copies the bytes of a buffer that are in set. The two slices start at
// the given offsets of the buffer.
func (l *Launch) copySet(to []byte, toOrigin int64, from []byte, fromOrigin int64, set region.Set) {
	l.eachSpan(set, func(span region.Span) {
		copy(to[span.Start-toOrigin:span.End-toOrigin], from[span.Start-fromOrigin:])
	})
}

// eachSpan calls do, in parallel, for spans that make up set. It cuts them only
// at multiples of hostChunk from the set's start.
func (l *Launch) eachSpan(set region.Set, do func(region.Span)) {
	hull := set.Hull()
	l.Pool.Each(min(l.Tuning.Threads, int(set.Bytes()/hostChunk)), int((hull.Len()+hostChunk-1)/hostChunk), func(i int) {
		chunk := region.Span{Start: hull.Start + int64(i)*hostChunk, End: hull.Start + int64(i+1)*hostChunk}
		for _, span := range merge.Within(set, chunk) {
			do(region.Span{Start: max(span.Start, chunk.Start), End: min(span.End, chunk.End)})
		}
	})
}
