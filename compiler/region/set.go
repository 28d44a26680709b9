package region

import (
	"cmp"
	"slices"
)

// A Span is the bytes from Start up to, but without, End.
type Span struct{ Start, End int64 }

// Len returns the number of bytes.
func (s Span) Len() int64 { return s.End - s.Start }

// A Set is a set of bytes: spans in order, none empty and no two touching.
// Its methods never change it, and their results may share its memory.
type Set []Span

// NewSet returns the union of spans, which it may reorder and reuse.
func NewSet(spans ...Span) Set {
	byStart := func(a, b Span) int { return cmp.Compare(a.Start, b.Start) }
	if !slices.IsSortedFunc(spans, byStart) {
		slices.SortFunc(spans, byStart)
	}
	set := Set(spans[:0])
	for _, span := range spans {
		set = set.extend(span, 0)
	}
	return set
}

// extend appends a span that starts no earlier than the last one.
func (s Set) extend(span Span, gap int64) Set {
	if span.Len() <= 0 {
		return s
	}
	if last := len(s) - 1; last >= 0 && span.Start-s[last].End <= gap {
		s[last].End = max(s[last].End, span.End)
		return s
	}
	return append(s, span)
}

// Bytes returns the size of the set.
func (s Set) Bytes() int64 {
	var n int64
	for _, span := range s {
		n += span.Len()
	}
	return n
}

// Hull returns the smallest span that holds the set.
func (s Set) Hull() Span {
	if len(s) == 0 {
		return Span{}
	}
	return Span{s[0].Start, s[len(s)-1].End}
}

// Union returns the bytes in either set.
func (s Set) Union(t Set) Set {
	if len(s) == 0 {
		return t
	}
	if len(t) == 0 {
		return s
	}
	union := make(Set, 0, max(len(s), len(t)))
	for len(s) > 0 || len(t) > 0 {
		if len(s) == 0 || len(t) > 0 && t[0].Start < s[0].Start {
			s, t = t, s
		}
		union, s = union.extend(s[0], 0), s[1:]
	}
	return union
}

// common yields the spans that two sets share, in order.
func (s Set) common(t Set, yield func(Span) bool) {
	if a, b := s.Hull(), t.Hull(); a.End <= b.Start || b.End <= a.Start {
		return
	}
	for len(s) > 0 && len(t) > 0 {
		if span := (Span{max(s[0].Start, t[0].Start), min(s[0].End, t[0].End)}); span.Len() > 0 && !yield(span) {
			return
		}
		if s[0].End < t[0].End {
			s = s[1:]
		} else {
			t = t[1:]
		}
	}
}

// Intersect returns the bytes in both sets.
func (s Set) Intersect(t Set) (both Set) {
	s.common(t, func(span Span) bool {
		both = append(both, span)
		return true
	})
	return both
}

// Overlaps reports whether the sets share a byte.
func (s Set) Overlaps(t Set) (found bool) {
	s.common(t, func(Span) bool {
		found = true
		return false
	})
	return found
}

// Subtract returns the bytes of s that are not in t.
func (s Set) Subtract(t Set) Set {
	if len(t) == 0 {
		return s
	}
	var rest Set
	for _, span := range s {
		for len(t) > 0 && t[0].End <= span.Start {
			t = t[1:]
		}
		for _, hole := range t {
			if hole.Start >= span.End {
				break
			}
			rest = rest.extend(Span{span.Start, hole.Start}, 0)
			span.Start = hole.End
		}
		rest = rest.extend(span, 0)
	}
	return rest
}

// Shift returns the set moved by n bytes.
func (s Set) Shift(n int64) Set {
	if n == 0 || len(s) == 0 {
		return s
	}
	moved := make(Set, len(s))
	for i, span := range s {
		moved[i] = Span{span.Start + n, span.End + n}
	}
	return moved
}

// Coalesce returns the set with every gap of up to gap bytes filled.
func (s Set) Coalesce(gap int64) Set {
	if len(s) < 2 {
		return s
	}
	var filled Set
	for _, span := range s {
		filled = filled.extend(span, gap)
	}
	return filled
}
