package model

import (
	"math"
	"slices"
)

// AfterTiming returns the forecast corrected by one earlier call of the same kernel, of any
// size. That call had the forecast earlier, and each device ran its share in its seconds.
// A device without a share or a time keeps its curve.
//
// One time cannot tell a device's fixed cost from its work. So the logarithms of the two
// factors are the least that explain it: a call that was all fixed cost says nothing of
// the work, and the other way round.
func (f *Forecast) AfterTiming(earlier *Forecast, shares, seconds []float64) Forecast {
	load := 0.0
	for d, share := range shares {
		if share > 0 {
			load += earlier.Devices[d].Load
		}
	}
	after := *f
	after.Devices = slices.Clone(f.Devices)
	for d, share := range shares {
		if share <= 0 || seconds[d] <= 0 {
			continue
		}
		predicted := &earlier.Devices[d]
		alone := predicted.Seconds(share)
		logError := math.Log(seconds[d] / (alone * predicted.slowdown(load)))
		fixed := predicted.Fixed / alone
		work := 1 - fixed
		step := logError / (fixed*fixed + work*work)
		after.Devices[d].Fixed *= math.Exp(step * fixed)
		after.Devices[d].Work *= math.Exp(step * work)
	}
	return after
}
