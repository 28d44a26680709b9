package region

import (
	"cmp"
	"slices"

	"github.com/hpart/hpart/internal/arith"
)

// A box is a strided set of bytes: the runs of length bytes that start at
// start + i*stride + j*stride' + ..., as far as they lie within clip.
type box struct {
	start, length int64
	dims          []dim // by rising stride, all above length
	clip          Span
	exact         bool // every byte of the box is touched
}

type dim struct{ stride, count int64 }

const (
	// maxRuns bounds the spans that one box becomes.
	maxRuns = 1 << 15
	// Beyond manyRuns, strides up to fineStride cost more to list than to fill.
	manyRuns, fineStride = 1 << 10, 128
)

// newBox returns the bytes that accesses of size bytes at offset touch in s.
// The caller says whether it is exact.
func newBox(s *state, offset linear, size int64) box {
	reach, r := s.boxRange(offset, -1), s.rangeOf(offset)
	if !r.finite() || !finite(size) {
		// The address may have wrapped, so not even one bound holds.
		return box{length: infinity, clip: Span{0, infinity}}
	}
	b := box{start: reach.lo, length: size, clip: Span{r.lo, r.hi + size}}
	if !reach.finite() {
		b.start = b.clip.Start
		b.length = b.clip.Len()
		return b
	}
	var few [4]dim
	dims := few[:0]
	for _, t := range offset.terms {
		v := &s.variables[t.variable]
		dims = append(dims, dim{abs(t.coefficient), v.hi - v.lo + 1})
	}
	slices.SortFunc(dims, func(p, q dim) int { return cmp.Compare(p.stride, q.stride) })
	b.setDims(dims)
	return b
}

// normalize merges the dimensions that continue one another, keeping the bytes.
func (b *box) normalize() { b.setDims(b.dims) }

// setDims gives the box a normalized copy of some dimensions.
func (b *box) setDims(from []dim) {
	var dims []dim
	for _, d := range from {
		last := len(dims) - 1
		switch {
		case d.count <= 1:
		case last < 0 && d.stride <= b.length:
			b.length += d.stride * (d.count - 1)
		case last >= 0 && d.stride%dims[last].stride == 0 && d.stride/dims[last].stride <= dims[last].count:
			dims[last].count += d.stride / dims[last].stride * (d.count - 1)
		default:
			dims = append(dims, d)
		}
	}
	b.dims = dims
}

// extent returns the distance from the start of the first run to the end of the
// last, over the given inner dimensions.
func (b *box) extent(dims []dim) int64 {
	n := b.length
	for _, d := range dims {
		n += d.stride * (d.count - 1)
	}
	return n
}

// limit clips the box to a buffer, and drops the outer rows that lie outside.
func (b *box) limit(size int64) {
	b.clip = Span{max(b.clip.Start, 0), min(b.clip.End, size)}
	if len(b.dims) == 0 || b.clip.Len() <= 0 {
		return
	}
	b.dims = slices.Clone(b.dims)
	outer := &b.dims[len(b.dims)-1]
	inner := b.extent(b.dims[:len(b.dims)-1])
	first := max(0, arith.FloorDiv(b.clip.Start-b.start-inner, outer.stride)+1)
	last := min(outer.count-1, arith.FloorDiv(b.clip.End-1-b.start, outer.stride))
	if first > last {
		b.clip = Span{}
		return
	}
	b.start = b.start + first*outer.stride
	outer.count = last - first + 1
}

func (b *box) runs() int64 {
	n := int64(1)
	for _, d := range b.dims {
		n = product(n, d.count)
	}
	return n
}

// coarsen fills the finest gaps until the box has few enough runs to list.
func (b *box) coarsen(keepFine bool) {
	for b.isTooFine(keepFine) {
		b.length = b.extent(b.dims[:1])
		b.dims = b.dims[1:]
		b.exact = false
		b.normalize()
	}
}

// isTooFine reports whether the box has too many runs to list.
func (b *box) isTooFine(keepFine bool) bool {
	n := b.runs()
	return n > maxRuns || n > manyRuns && !keepFine && b.dims[0].stride <= fineStride
}

// bytes estimates the size of the box.
func (b *box) bytes() int64 { return max(0, min(product(b.runs(), b.length), b.clip.Len())) }

// set lists the box's runs.
func (b *box) set() Set {
	if b.clip.Len() <= 0 {
		return nil
	}
	spans := make([]Span, 1, b.runs())
	spans[0] = Span{b.start, b.start + b.length}
	for _, d := range b.dims {
		row := spans
		for i := int64(1); i < d.count; i++ {
			for _, span := range row {
				spans = append(spans, Span{span.Start + i*d.stride, span.End + i*d.stride})
			}
		}
	}
	for i, span := range spans {
		spans[i] = Span{max(span.Start, b.clip.Start), min(span.End, b.clip.End)}
	}
	return NewSet(spans...)
}

// fuse joins the boxes that differ only by a shift within their runs, as the
// members of a struct and the taps of a filter do. It reuses the slice.
func fuse(boxes []box) []box {
	slices.SortFunc(boxes, func(a, b box) int { return cmp.Compare(a.start, b.start) })
	const lookBack = 16
	fused := boxes[:0]
	for _, b := range boxes {
		recent := fused[max(0, len(fused)-lookBack):]
		i := slices.IndexFunc(recent, func(a box) bool {
			return a.exact == b.exact && b.start <= a.start+a.length && slices.Equal(a.dims, b.dims) &&
				(!a.exact || a.unclipped() && b.unclipped())
		})
		if i < 0 {
			fused = append(fused, b)
			continue
		}
		a := &recent[i]
		a.length = max(a.length, b.start+b.length-a.start)
		a.clip = Span{min(a.clip.Start, b.clip.Start), max(a.clip.End, b.clip.End)}
	}
	for i := range fused {
		fused[i].normalize()
	}
	return fused
}

func (b *box) unclipped() bool { return b.clip == Span{b.start, b.start + b.extent(b.dims)} }
