package graph

import (
	"iter"
	"slices"
	"sort"

	"github.com/hpart/hpart/compiler/region"
)

// A ledger is a set of bytes that changes in place, in a time that depends on the change
// and hardly on the set. Every other column of a matrix makes a set of a million spans.
type ledger struct {
	// chunks hold its spans, in order. None is empty, and no two spans touch.
	chunks []region.Set
}

// maxChunk bounds the spans that one change has to move.
const maxChunk = 128

// seek returns the position of the first span that ends after an offset. If there is
// none, c is the number of chunks.
func (l *ledger) seek(offset int64) (c, i int) {
	c = sort.Search(len(l.chunks), func(c int) bool { return l.chunks[c][len(l.chunks[c])-1].End > offset })
	if c < len(l.chunks) {
		chunk := l.chunks[c]
		i = sort.Search(len(chunk), func(i int) bool { return chunk[i].End > offset })
	}
	return c, i
}

// overlapping yields the ledger's spans that share a byte with span.
func (l *ledger) overlapping(span region.Span) iter.Seq[region.Span] {
	return func(yield func(region.Span) bool) {
		for c, i := l.seek(span.Start); c < len(l.chunks); c, i = c+1, 0 {
			for _, own := range l.chunks[c][i:] {
				if own.Start >= span.End || !yield(own) {
					return
				}
			}
		}
	}
}

// compare reports whether the ledger has all of a span's bytes, and whether it has any.
func (l *ledger) compare(span region.Span) (all, some bool) {
	for own := range l.overlapping(span) {
		return own.Start <= span.Start && span.End <= own.End, true
	}
	return false, false
}

// common returns the bytes of a set that the ledger has. It may return the set itself.
func (l *ledger) common(set region.Set) (both region.Set) {
	all, some := l.compare(set.Hull())
	if all {
		return set
	}
	if !some {
		return nil
	}
	for _, span := range set {
		for own := range l.overlapping(span) {
			both = append(both, region.Span{Start: max(own.Start, span.Start), End: min(own.End, span.End)})
		}
	}
	return both
}

// missing returns the bytes of a set that the ledger lacks. It may return the set itself.
func (l *ledger) missing(set region.Set) region.Set {
	all, some := l.compare(set.Hull())
	if all {
		return nil
	}
	if !some {
		return set
	}
	return set.Subtract(l.common(set))
}

func (l *ledger) isEmpty() bool { return len(l.chunks) == 0 }

func (l *ledger) add(set region.Set) {
	for _, span := range set {
		for own := range l.overlapping(region.Span{Start: span.Start - 1, End: span.End + 1}) {
			span = hull(span, own)
		}
		l.replace(span, span)
	}
}

func (l *ledger) remove(set region.Set) {
	for _, span := range set {
		around, found := span, false
		for own := range l.overlapping(span) {
			around, found = hull(around, own), true
		}
		rest := make([]region.Span, 0, 2)
		if around.Start < span.Start {
			rest = append(rest, region.Span{Start: around.Start, End: span.Start})
		}
		if span.End < around.End {
			rest = append(rest, region.Span{Start: span.End, End: around.End})
		}
		if found {
			l.replace(around, rest...)
		}
	}
}

// replace puts some spans, which lie within old, in the place of the ledger's spans within it.
func (l *ledger) replace(old region.Span, spans ...region.Span) {
	if len(l.chunks) == 0 {
		l.chunks = append(l.chunks, slices.Clone(spans))
		return
	}
	first, i := l.seek(old.Start)
	if first == len(l.chunks) {
		first, i = first-1, len(l.chunks[first-1])
	}
	last, end := l.seek(old.End)
	if last > first {
		if last < len(l.chunks) {
			l.chunks[last] = l.chunks[last][end:]
		}
		l.chunks = slices.Delete(l.chunks, first+1, last)
		end = len(l.chunks[first])
	}
	chunk := slices.Replace(l.chunks[first], i, end, spans...)
	switch half := len(chunk) / 2; {
	case len(chunk) == 0:
		l.chunks = slices.Delete(l.chunks, first, first+1)
	case len(chunk) > maxChunk:
		l.chunks = slices.Replace(l.chunks, first, first+1, chunk[:half], slices.Clone(chunk[half:]))
	default:
		l.chunks[first] = chunk
	}
}
