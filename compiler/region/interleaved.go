package region

import (
	"slices"

	"github.com/hpart/hpart/internal/arith"
)

// A lattice that is an array of structs has each member written by another neighbour. Filling
// the gaps of each member's box would make slices overlap by a row. So gaps are filled only
// in the core, where this slice writes every member, and the fringe is listed run by run:
//
//	records    0    1    2    3    4    5
//	slice 0    ab   ab   a.
//	slice 1              .b   ab   ab   a.

// The most runs in a fringe, and the most boxes for which one is sought.
const maxFringe, maxMembers = 1 << 16, 256

// interleaved returns the bytes that some writes may and must touch, if they are members of
// records too many to list, and have a narrow fringe. The boxes are fused and limited.
func interleaved(boxes []box) (may, must Set, ok bool) {
	i := slices.IndexFunc(boxes, func(b box) bool { return b.isTooFine(false) })
	if i < 0 {
		return nil, nil, false
	}
	record := boxes[i].dims[0].stride
	if len(boxes) > maxMembers || slices.ContainsFunc(boxes, func(b box) bool { return !b.isMember(record) }) {
		return nil, nil, false
	}
	core := coreOf(boxes, record)
	var fringe []box
	var runs, bytes, widest int64
	for _, b := range boxes {
		for _, span := range b.hull().Subtract(core) {
			part := b
			part.clip = span
			part.limit(span.End)
			fringe = append(fringe, part)
			runs = saturate(runs + part.runs())
			bytes += span.Len()
			widest = max(widest, span.Len())
		}
	}
	if widest <= record || runs > maxFringe || bytes > core.Bytes()*int64(len(boxes))/2 {
		return nil, nil, false
	}
	may, must = list(fringe)
	return may.Union(core), must, true
}

// coreOf returns the bytes that lie between the first and the last write of every member.
func coreOf(boxes []box, record int64) Set {
	core := Set{{End: infinity}}
	for _, member := range boxes {
		var reach Set
		for _, b := range boxes {
			if arith.FloorMod(member.start-b.start, record) < b.length {
				reach = reach.Union(b.hull())
			}
		}
		core = core.Intersect(reach)
	}
	return core
}

// isMember reports whether the box has the same part of each record that it touches.
func (b *box) isMember(record int64) bool {
	return b.length < record && !slices.ContainsFunc(b.dims, func(d dim) bool { return d.stride%record != 0 })
}

// hull returns the bytes from the box's first to its last.
func (b *box) hull() Set {
	return NewSet(Span{max(b.start, b.clip.Start), min(b.start+b.extent(b.dims), b.clip.End)})
}
