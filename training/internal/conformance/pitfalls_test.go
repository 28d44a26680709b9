//go:build linux

package conformance

import (
	"testing"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/training/internal/conformance/random"
)

func TestRegionsHoldAtPitfalls(t *testing.T) {
	c := newCampaign(t)
	c.options = random.Options{Pitfalls: true, Indeterminate: true}
	c.run(3_000_000, "kernels with regions checked", 200)
}

func TestPitfallsRunOnADeviceThatReadsDoublesAsFloats(t *testing.T) {
	c := newCampaign(t)
	c.options = random.Options{Pitfalls: true}
	c.batch = 4
	splitOn(c, pocl, 1)
	split := c.split
	c.split = func(compiled *artifact.Program, samples []*sample, counts tally) []fault {
		compiled.Options = append(compiled.Options, "-cl-single-precision-constant")
		return split(compiled, samples, counts)
	}
	c.run(4_000_000, runsChecked, 8)
	c.requireSplits()
}
