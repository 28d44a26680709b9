package widen

// Prefetching. A processor follows few streams of memory by itself, loses each at the end of a
// page, and drops them while gathers or scatters miss. But a later gang's addresses are known.

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/native/ir"
)

// A Prefetch names the function of access.h that asks for a later gang's bytes. It is "" if none is worth it.
type Prefetch string

const (
	// stream is for an access that each gang makes once, just beyond the last gang's.
	stream Prefetch = "prefetch_stream"
	// leap is for a load that a loop moves on by more than a line.
	leap Prefetch = "prefetch_leap"
	// rows is for a load by which each lane walks its own short row.
	rows Prefetch = "prefetch_rows"
)

const (
	cacheLine = 64
	// maxRecord is the widest stride at which most lines are likely to be used.
	maxRecord = 256
)

// addPrefetches sets the Prefetch of routes. Of accesses to the same lines, only the first gets one.
func addPrefetches(f *ir.Func, routes map[*ir.Stmt]*Route) {
	var prefetched []*sum
	f.Body.Walk(func(s *ir.Stmt) {
		r := routes[s]
		if r == nil || r.Way != Even || len(s.Access.Objects) != 1 || s.Access.Objects[0].Space != ir.Buffer || s.OnlyChecks() {
			return
		}
		address := takeApart(s.Args[0]).withoutAddends()
		sharesLines := func(other *sum) bool {
			distance := other.constant - address.constant
			return slices.Equal(other.terms, address.terms) && max(distance, -distance) < max(r.Stride, -r.Stride, cacheLine)
		}
		if !slices.ContainsFunc(prefetched, sharesLines) {
			r.Prefetch = prefetchFor(s, r.Stride)
		}
		if r.Prefetch != "" {
			prefetched = append(prefetched, address)
		}
	})
}

// isInTile reports whether an access is to a row of a group's tile, beyond which the next group need not go on.
func isInTile(s *ir.Stmt) bool {
	return slices.ContainsFunc(withOperands(s.Args[0]), func(v *ir.Value) bool { return v.Op == ir.LocalID && v.Aux > 0 })
}

func prefetchFor(s *ir.Stmt, stride int64) Prefetch {
	loop, bytes := s.Loop(), s.Access.Bytes()
	switch {
	case max(stride, -stride) > maxRecord:
		return ""
	case s.Kind == ir.Store && stride == bytes: // a processor may fill whole lines without reading them
		return ""
	case loop == nil && isInTile(s):
		return ""
	case loop == nil:
		return stream
	case s.Kind != ir.Load:
		return ""
	}
	step, known := stepIn(loop, s.Args[0], 12)
	switch {
	case stride > 0 && stride <= bytes && (!known || step > cacheLine):
		return leap
	case stride > bytes && known && step == bytes:
		return rows
	}
	return ""
}
