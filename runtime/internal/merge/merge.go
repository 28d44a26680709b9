// Package merge joins the results of pieces that wrote to private copies of one
// buffer.
//
// Where several pieces may have written, the one that did shows by differing from
// the original. A difference takes the whole stored element with it: if two pieces
// store to one int, the result is one of their values and never a mix of bytes.
//
//	original 00 00 | 11 11    piece A 00 07 | 11 11    piece B 05 00 | 11 22
//	result   05 00 | 11 22    (bytewise, the first element would be 05 07)
package merge

import (
	"encoding/binary"
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/internal/arith"
)

// A Source is one piece's copy of the buffer from offset Origin on. The piece may have
// written the bytes in Valid, and has a partial result of atomics in Partial. No others
// mean anything.
type Source struct {
	Data           []byte
	Origin         int64
	Valid, Partial region.Set
}

// Within returns the spans of set that overlap span. They are not clipped to it.
func Within(set region.Set, span region.Span) region.Set {
	first, _ := slices.BinarySearchFunc(set, span.Start, func(s region.Span, at int64) int {
		if s.End <= at {
			return -1
		}
		return 1
	})
	end := first
	for end < len(set) && set[end].Start < span.End {
		end++
	}
	return set[first:end]
}

// Elements says where stored elements may begin or end.
type Elements struct {
	period int64   // 0 if no store repeats
	cuts   []int64 // sorted offsets within the period
	fixed  []int64 // sorted offsets within the buffer
}

// maxPeriod bounds the table of cuts.
const maxPeriod = 1 << 12

// NewElements returns the boundaries of all the stores.
func NewElements(stores []region.Store) *Elements {
	e := &Elements{}
	var divisor int64
	for _, s := range stores {
		if s.Period == 0 {
			e.fixed = append(e.fixed, s.Phase, s.Phase+s.Size)
			continue
		}
		divisor = arith.GCD(arith.GCD(divisor, s.Period), arith.GCD(s.Phase, s.Size))
		e.period = max(e.period, 1)
		if e.period <= maxPeriod {
			e.period = e.period / arith.GCD(e.period, s.Period) * min(s.Period, maxPeriod+1)
		}
		if s.Period > maxPeriod {
			e.period = maxPeriod + 1
		}
	}
	if e.period > maxPeriod {
		e.period, e.cuts = divisor, []int64{0}
	} else {
		for _, s := range stores {
			for at := int64(0); s.Period != 0 && at < e.period; at += s.Period {
				e.cuts = append(e.cuts, mod(at+s.Phase, e.period), mod(at+s.Phase+s.Size, e.period))
			}
		}
	}
	slices.Sort(e.cuts)
	slices.Sort(e.fixed)
	e.cuts, e.fixed = slices.Compact(e.cuts), slices.Compact(e.fixed)
	e.shorten()
	return e
}

// shorten gives evenly spaced cuts the period of one element.
func (e *Elements) shorten() {
	n := int64(len(e.cuts))
	if n < 2 || e.period%n != 0 {
		return
	}
	for i, cut := range e.cuts {
		if cut != e.cuts[0]+int64(i)*(e.period/n) {
			return
		}
	}
	e.period, e.cuts = e.period/n, e.cuts[:1]
}

// At returns the element that holds an offset, clipped to limits.
func (e *Elements) At(offset int64, limits region.Span) region.Span {
	if e.period != 0 {
		base := offset - mod(offset, e.period)
		next, _ := slices.BinarySearch(e.cuts, offset-base+1)
		start, end := e.cuts[len(e.cuts)-1]-e.period, e.cuts[0]+e.period
		if next > 0 {
			start = e.cuts[next-1]
		}
		if next < len(e.cuts) {
			end = e.cuts[next]
		}
		limits = clip(limits, region.Span{Start: base + start, End: base + end})
	}
	next, _ := slices.BinarySearch(e.fixed, offset+1)
	if next > 0 {
		limits.Start = max(limits.Start, e.fixed[next-1])
	}
	if next < len(e.fixed) {
		limits.End = min(limits.End, e.fixed[next])
	}
	return limits
}

// Blocks cuts set into spans of about size bytes, between elements.
func (e *Elements) Blocks(set region.Set, size int64) (blocks []region.Span) {
	for _, rest := range set {
		for rest.Len() > size {
			end := e.At(rest.Start+size-1, rest).End
			blocks = append(blocks, region.Span{Start: rest.Start, End: end})
			rest.Start = end
		}
		if rest.Len() > 0 {
			blocks = append(blocks, rest)
		}
	}
	return blocks
}

// Changes applies to one of Blocks' spans of host whatever the sources changed.
// It keeps the span's original bytes in scratch, which it returns for reuse.
func (e *Elements) Changes(host []byte, block region.Span, sources []Source, scratch []byte) []byte {
	original := append(scratch[:0], host[block.Start:block.End]...)
	for _, source := range sources {
		for _, span := range Within(source.Valid, block) {
			span = clip(span, block)
			e.apply(span, host[span.Start:span.End], original[span.Start-block.Start:], source.Data[span.Start-source.Origin:])
		}
	}
	return original
}

// apply copies to result the elements of span in which changed differs from
// original. All three slices start at span.Start.
func (e *Elements) apply(span region.Span, result, original, changed []byte) {
	wordwise := len(e.cuts) == 1 && 8%e.period == 0 && !e.fixedInside(span)
	for i := 0; i < len(result); {
		switch left := len(result) - i; {
		case wordwise && left >= 8 && mod(span.Start+int64(i), e.period) == e.cuts[0]:
			blend(result[i:i+left&^7], original[i:], changed[i:], uint(e.period))
			i += left &^ 7
		case left >= 8 && binary.LittleEndian.Uint64(original[i:]) == binary.LittleEndian.Uint64(changed[i:]) && !wordwise:
			i += 8
		case original[i] == changed[i]:
			i++
		default:
			element := e.At(span.Start+int64(i), span)
			start, end := element.Start-span.Start, element.End-span.Start
			copy(result[start:end], changed[start:end])
			i = int(end)
		}
	}
}

// fixedInside reports whether a fixed cut adds to the one repeating cut in span.
func (e *Elements) fixedInside(span region.Span) bool {
	for _, cut := range e.fixed {
		if cut > span.Start && cut < span.End && mod(cut, e.period) != e.cuts[0] {
			return true
		}
	}
	return false
}

// blend is apply for whole words of elements of 1, 2, 4 or 8 bytes. It has no
// branch, since a scatter's changes are as unpredictable as can be.
func blend(result, original, changed []byte, size uint) {
	top := 8*size - 1
	var high uint64 // the top bit of each element
	for bit := top; bit < 64; bit += top + 1 {
		high |= 1 << bit
	}
	original, changed = original[:len(result)], changed[:len(result)]
	for i := 0; i+8 <= len(result); i += 8 {
		value := binary.LittleEndian.Uint64(changed[i:])
		difference := value ^ binary.LittleEndian.Uint64(original[i:])
		differs := (difference&^high + ^high | difference) & high
		mask := differs - differs>>(top&63) | differs
		binary.LittleEndian.PutUint64(result[i:], binary.LittleEndian.Uint64(result[i:])&^mask|value&mask)
	}
}

func clip(a, b region.Span) region.Span {
	return region.Span{Start: max(a.Start, b.Start), End: min(a.End, b.End)}
}

func mod(a, m int64) int64 { return (a%m + m) % m }
