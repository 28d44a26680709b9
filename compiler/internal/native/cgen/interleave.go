package cgen

// The order of the values of one slot. They come as whole chains, such as one exp after
// another for a float4, and a processor looks too short a way ahead to overlap those.

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/widen"
)

// lookAhead is the operations by which a value may move up. More would hold too many registers.
const lookAhead = 80

// interleave reorders values, arguments first, so that each is the one that would wait least.
func (p *Plan) interleave(values []*ir.Value) (ordered []*ir.Value) {
	const operationsPerCycle = 2
	ready := map[*ir.Value]int{} // in operations
	pending := map[*ir.Value]bool{}
	for _, v := range values {
		pending[v] = true
	}
	// timing returns when v's named operands are ready, its operations, and their latency.
	var timing func(v *ir.Value) (start, operations, latency int)
	timing = func(v *ir.Value) (start, operations, latency int) {
		for _, arg := range v.Args {
			switch {
			case pending[arg]:
				start = 1 << 30
			case p.values[arg].inline:
				s, o, l := timing(arg)
				start, operations, latency = max(start, s), operations+o, max(latency, l)
			default:
				start = max(start, ready[arg])
			}
		}
		if p.Shapes.Of(v).Varying() {
			return start, operations + 1, latency + operationsPerCycle*widen.Latency(v)
		}
		return start, operations, latency
	}
	for now := 0; len(values) > 0; {
		best, earliest := 0, 1<<30
		for i, passed := 0, 0; i < len(values) && passed <= lookAhead && earliest > now; i++ {
			start, operations, _ := timing(values[i])
			if start < earliest {
				best, earliest = i, start
			}
			passed += max(operations, 1)
		}
		v := values[best]
		_, operations, latency := timing(v)
		ready[v] = max(now, earliest) + latency
		now = max(now, earliest) + operations*max(p.Registers[0], 1)
		delete(pending, v)
		ordered = append(ordered, v)
		values = slices.Delete(values, best, best+1)
	}
	return ordered
}
