package merge

import (
	"sync"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/measured"
	"github.com/hpart/hpart/runtime/internal/pool"
)

// A Rule says how the private copies of one buffer come together.
type Rule struct {
	// Contested may be written by several pieces; Elements says how to merge it.
	Contested region.Set
	Elements  *Elements
	Operators []Partials
}

// Partials is the bytes whose partial results one operator combines.
type Partials struct {
	Operator
	Bytes region.Set
}

// Fill readies a private copy: it gets the host's bytes in up, and identities in its Partial.
func (r *Rule) Fill(private Source, host []byte, up region.Set, on Threads) {
	on.CopySet(private.Data, private.Origin, host, 0, up)
	for _, op := range r.Operators {
		on.eachSpan(op.Bytes.Intersect(private.Partial), func(span region.Span) {
			op.Reset(private.Data[span.Start-private.Origin : span.End-private.Origin])
		})
	}
}

// Merge brings private copies into the host's memory, which must still be the original.
func (r *Rule) Merge(host []byte, sources []Source, on Threads) {
	for _, source := range sources {
		on.CopySet(host, 0, source.Data, source.Origin, source.Valid.Subtract(r.Contested))
		for _, op := range r.Operators {
			on.eachSpan(op.Bytes.Intersect(source.Partial), func(span region.Span) {
				op.Combine(host[span.Start:span.End], source.Data[span.Start-source.Origin:])
			})
		}
	}
	if len(r.Contested) == 0 {
		return
	}
	blocks := r.Elements.Blocks(r.Contested, chunkBytes/4)
	on.Each(r.Contested.Bytes(), len(blocks), func(i int) {
		scratch := scratches.Get().(*[]byte)
		defer scratches.Put(scratch)
		*scratch = r.Elements.Changes(host, blocks[i], sources, *scratch)
	})
}

var scratches = sync.Pool{New: func() any { return new([]byte) }}

// Threads is the most threads of a pool that work on one copy or merge.
type Threads struct {
	Pool *pool.Pool
	Most int
}

// chunkBytes is what a thread takes at a time: enough to be worth waking it, and within its cache.
const chunkBytes = measured.HostChunkBytes

// Each calls do for each number below n, on as many threads as so many bytes are worth.
func (t Threads) Each(bytes int64, n int, do func(int)) {
	t.Pool.Each(min(t.Most, int(bytes/chunkBytes)), n, do)
}

// CopySet copies the bytes of a buffer that are in set. The two slices start at
// the given offsets of the buffer.
func (t Threads) CopySet(to []byte, toOrigin int64, from []byte, fromOrigin int64, set region.Set) {
	t.eachSpan(set, func(span region.Span) {
		copy(to[span.Start-toOrigin:span.End-toOrigin], from[span.Start-fromOrigin:])
	})
}

// eachSpan calls do, in parallel, for spans that make up set. It cuts them only
// at multiples of chunkBytes from the set's start.
func (t Threads) eachSpan(set region.Set, do func(region.Span)) {
	hull := set.Hull()
	t.Each(set.Bytes(), int((hull.Len()+chunkBytes-1)/chunkBytes), func(i int) {
		chunk := region.Span{Start: hull.Start + int64(i)*chunkBytes, End: hull.Start + int64(i+1)*chunkBytes}
		for _, span := range Within(set, chunk) {
			do(clip(span, chunk))
		}
	})
}
