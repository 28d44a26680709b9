package widen

import "github.com/hpart/hpart/compiler/internal/native/ir"

// Chains returns the cycles of the longest chain of dependent operations in one pass through a
// statement with no loop in it. If that is itself a loop, recurrence is what each further trip adds.
func Chains(s *ir.Stmt) (depth, recurrence float64) {
	// The first trips may also count what only feeds a recurrence.
	const trips, settled = 8, 4
	var ends [trips + 1]int
	carried := make([]int, len(s.Next))
	for trip := 1; trip <= trips && (trip == 1 || s.Kind == ir.Loop); trip++ {
		t := timing{within: s, ready: map[*ir.Value]int{}}
		for i := range carried {
			t.ready[s.Results[i]] = carried[i]
		}
		s.Walk(func(inner *ir.Stmt) { ends[trip] = max(ends[trip], t.latest(inner.Args), t.latest(inner.Next)) })
		for i, next := range s.Next {
			carried[i] = t.of(next)
		}
	}
	return float64(ends[1]), float64(ends[trips]-ends[settled]) / (trips - settled)
}

// A timing has the cycle by which each value of one pass is ready.
type timing struct {
	within *ir.Stmt
	ready  map[*ir.Value]int
}

func (t timing) of(v *ir.Value) int {
	const loadLatency = 8
	if cycle, seen := t.ready[v]; seen || t.within.Kind == ir.Loop && v.Pin < t.within.Seq {
		return cycle
	}
	switch {
	case v.IsPhi():
		t.ready[v] = t.latest(v.Inputs()) + 1
	case v.Op == ir.Result:
		t.ready[v] = t.latest(v.Def.Args) + loadLatency
	case len(v.Args) > 0:
		t.ready[v] = t.latest(v.Args) + Latency(v)
	}
	return t.ready[v]
}

func (t timing) latest(values []*ir.Value) (cycle int) {
	for _, v := range values {
		cycle = max(cycle, t.of(v))
	}
	return cycle
}
