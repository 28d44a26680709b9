package pipeline

import (
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/measured"
)

const chunkBytes = measured.StagingChunkBytes

// startStaging starts packing a batch's uploads, or unpacking its downloads. It does a
// little at once, and gives more to the worker pool as the batch's task.
func (p *pipeline) startStaging(b *batch, copies []boundCopy) {
	b.span = region.Span{Start: b.size}
	for i := range copies {
		if c := &copies[i]; c.isStaged() {
			b.span.Start = min(b.span.Start, c.At)
			b.span.End = max(b.span.End, c.Span().End)
		}
	}
	chunks := int(max(b.span.End-b.span.Start+chunkBytes-1, 0) / chunkBytes)
	if chunks*chunkBytes <= measured.SoloCopyBytes {
		for chunk := range chunks {
			b.Do(chunk)
		}
		return
	}
	l := p.launch
	if !p.holdsPool {
		p.holdsPool = true
		l.Pool.Hold()
	}
	l.Pool.Start(&b.task, b, chunks, l.helpers)
}

// Do packs or unpacks one chunk of the batch's span. It is part of pool.Work.
func (b *batch) Do(chunk int) {
	start := b.span.Start + int64(chunk)*chunkBytes
	span := region.Span{Start: start, End: min(start+chunkBytes, b.span.End)}
	copies := b.uploads
	if b.unpack {
		copies = b.downloads
	}
	for i := range copies {
		c := &copies[i]
		switch {
		case !c.isStaged():
		case b.unpack:
			c.Unpack(b.staging, span, b.bypass)
		default:
			c.Pack(b.staging, span, b.bypass)
		}
	}
}
