package widen

import (
	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/uniform"
)

// Stalls estimates the share of the busiest part's time that goes on its chain of dependent
// operations, and not on issuing them, when so many vectors of work-items run at once.
func Stalls(f *ir.Func, shapes *uniform.Info, registers int) float64 {
	const operationsPerCycle = 2
	busiest, _ := busiestPart(f, shapes)
	waiting := float64(busiest.chain * operationsPerCycle)
	return waiting / max(waiting+float64(busiest.operations*registers), 1)
}
