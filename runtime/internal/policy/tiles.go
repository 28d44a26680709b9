package policy

import (
	"math"

	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/schedule"
)

// worthTiles is the part of the transfers that tiles must save; or, where they cost the
// launch its stealing, the part of its whole time.
const worthTiles = 0.05

// tiling says when a split gets tiles in place of slabs.
func (s *shape) tiling(asked split) plan.Tiling {
	saving := 1.0
	switch {
	case len(s.usable) < 3 || asked.schedule == schedule.Dynamic || asked.schedule == schedule.Guided || asked.along != 0:
		return plan.Tiling{}
	case asked.schedule == schedule.Static:
		saving = worthTiles
	case s.forecast != nil:
		shares := make([]float64, len(s.usable))
		for i, d := range s.usable {
			shares[i] = asked.shares[d]
		}
		saving = worthTiles / s.forecast.Moving(shares)
	}
	t := plan.Tiling{Limit: 1 - saving, Platform: s.devices[0].Topology}
	switch s.policy.Cut {
	case "slabs":
		t.Limit = 0
	case "tiles":
		t.Limit = math.Inf(1)
	}
	for d := 0; d < len(s.devices) && t.Platform != nil; d++ {
		t.Places = append(t.Places, s.devices[d].Place)
	}
	return t
}
