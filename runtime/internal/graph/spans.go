package graph

import (
	"sort"

	"github.com/hpart/hpart/compiler/region"
)

func meet(a, b region.Span) bool { return a.Start < b.End && b.Start < a.End }

func hull(a, b region.Span) region.Span {
	return region.Span{Start: min(a.Start, b.Start), End: max(a.End, b.End)}
}

// within returns the spans of a set that share a byte with span. They are not clipped to it.
func within(set region.Set, span region.Span) region.Set {
	first := sort.Search(len(set), func(i int) bool { return set[i].End > span.Start })
	set = set[first:]
	return set[:sort.Search(len(set), func(i int) bool { return set[i].Start >= span.End })]
}

// common is Intersect, in a time that depends on the sets' overlap alone. It may return a.
func common(a, b region.Set) region.Set {
	if len(a) == 0 || len(b) == 0 {
		return nil
	}
	hull := a.Hull()
	b = within(b, hull)
	if len(b) == 1 && b[0].Start <= hull.Start && hull.End <= b[0].End {
		return a
	}
	return within(a, b.Hull()).Intersect(b)
}
