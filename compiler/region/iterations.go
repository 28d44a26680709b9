package region

import (
	"math"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/sym"
)

// MostIterations returns a number of iterations, summed over all loops, that no work-item
// of a launch exceeds whatever the buffers hold. It is vast if only the data ends a loop.
func MostIterations(k *artifact.Kernel, l *Launch) float64 {
	p := &prover{kernel: k, launch: l, places: l.Places}
	p.work = proofWork
	p.readSteps()
	p.start()
	var sum float64
	for i := range k.Blocks {
		block := &k.Blocks[i]
		if count := block.Counts[artifact.LoopIteration]; count > 0 {
			sum += count * p.mostVisits(block.Guard)
		}
	}
	return sum
}

// mostVisits bounds how often a work-item starts an iteration that has this guard.
func (p *prover) mostVisits(guard *sym.Expr) float64 {
	conditions := guard.Conjuncts()
	if len(conditions) == 0 || conditions[len(conditions)-1].Op != sym.Reached {
		return math.Inf(1) // a loop that is made of gotos, or that one enters
	}
	visits, s := 1.0, p.items[0]
	for _, c := range conditions {
		if c.Op == sym.Reached {
			visits *= float64(s.lastIteration(c) + 1)
			s = s.at(c.X, s.counterOf(c))
		}
	}
	return visits
}
