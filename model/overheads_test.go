package model

import (
	"math"
	"testing"
)

func TestAtomicsOnOneCacheLineAreFastestOnOneCore(t *testing.T) {
	const all, count = 16, 1e6
	whole := Curve{Fixed: 10e-6, Work: 1e-3}
	work := func(cores int, bytes float64) float64 {
		part := Curve{Fixed: whole.Fixed, Work: whole.Work * all / float64(cores)}
		_, work := OnCores(&whole, &part, cores, all, Atomics{Count: count, Bytes: bytes})
		return work
	}
	if one, four, every := work(1, 64), work(4, 64), work(all, 64); one >= every || four < every {
		t.Errorf("on one line, 1, 4 and all cores take %g, %g and %g s", one, four, every)
	}
	if got := work(4, 1<<20); math.Abs(got-4*whole.Work) > 1e-12 {
		t.Errorf("on many lines, a quarter of the cores take %g s", got)
	}
}
