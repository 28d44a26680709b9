package graph

import (
	"iter"
	"math/bits"
	"slices"
	"sort"

	"github.com/hpart/hpart/compiler/region"
)

// A partIndex finds the parts that may share a byte with a new one, without looking at
// the others. Hulls alone would not do: those of a matrix's columns all overlap.
//
// So each part is summed up as a band, and parts whose bands have the same pitch and about
// the same width stand in one list, in order of their bands' starts.
type partIndex []bandList

// A band is the bytes from start to start+width, and again every pitch bytes unless that is 0.
//
//	{100-108, 500-508, 900-904}   pitch 400, start 100, width 8
//	{100-108, 500-508}            pitch 0, start 100, width 408
type band struct{ pitch, start, width int64 }

// bandOf returns a band that holds a set.
func bandOf(set region.Set) band {
	hull := set.Hull()
	if len(set) < 3 {
		return band{0, hull.Start, hull.Len()}
	}
	pitch, row, width := set[1].Start-hull.Start, hull.Start, int64(0)
	for _, span := range set {
		if span.Start-row >= pitch {
			row += pitch
		}
		if span.Start-row >= pitch { // it skips rows, and only then is worth a division
			row = span.Start - (span.Start-row)%pitch
		}
		width = max(width, span.End-row)
	}
	if width >= pitch {
		return band{0, hull.Start, hull.Len()}
	}
	return band{pitch, hull.Start % pitch, width}
}

// A bandList has parts whose bands have one pitch, and are narrower than limit.
type bandList struct {
	pitch, limit int64
	parts        []*part
}

// from returns the position of the first part whose band starts at an offset or later.
func (l *bandList) from(offset int64) int {
	return sort.Search(len(l.parts), func(i int) bool { return l.parts[i].band.start >= offset })
}

func (x *partIndex) add(p *part) {
	limit := int64(1) << bits.Len64(uint64(p.band.width))
	i := slices.IndexFunc(*x, func(l bandList) bool { return l.pitch == p.band.pitch && l.limit == limit })
	if i < 0 {
		i = len(*x)
		*x = append(*x, bandList{pitch: p.band.pitch, limit: limit})
	}
	l := &(*x)[i]
	l.parts = slices.Insert(l.parts, l.from(p.band.start+1), p)
}

// candidates yields, once each, all the parts that share a byte with p, and some others.
func (x partIndex) candidates(p *part) iter.Seq[*part] {
	return func(yield func(*part) bool) {
		for i := range x {
			for _, parts := range x[i].candidates(p) {
				for _, other := range parts {
					if !yield(other) {
						return
					}
				}
			}
		}
	}
}

// candidates returns two stretches of the list, since a band may wrap around its pitch.
func (l *bandList) candidates(p *part) [2][]*part {
	start, width := p.hull.Start, p.hull.Len()
	if p.band.pitch == l.pitch {
		start, width = p.band.start, p.band.width
	}
	start, width = start-l.limit, width+l.limit
	if l.pitch == 0 {
		return [2][]*part{l.parts[l.from(start):l.from(start+width)]}
	}
	if width >= l.pitch {
		return [2][]*part{l.parts}
	}
	start = (start + l.pitch) % l.pitch
	return [2][]*part{l.parts[l.from(start):l.from(start+width)], l.parts[:l.from(start+width-l.pitch)]}
}
