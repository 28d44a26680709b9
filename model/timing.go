package model

import (
	"math"
	"slices"
)

// A Gain says how far one timing moves a forecast.
type Gain struct {
	// Noise is the error to expect in the logarithm of one call's time. A timed device's
	// error is corrected as far as the doubt of its prediction outweighs that.
	Noise float64
	// Others is the part of that correction that the other devices get too. Some errors,
	// such as a wrong count of operations, are common to all.
	Others float64
}

// UsualGain is that of the runtime.
var UsualGain = Gain{Noise: 0.1, Others: 0.25}

// AfterTiming returns the forecast corrected by one earlier call of the same kernel, of any
// size. That call had the forecast earlier, and each device ran its share in its seconds.
//
// One time cannot tell a device's fixed cost from its work. So the logarithms of the two
// factors are the least that explain it: a call that was all fixed cost says nothing of
// the work, and the other way round.
func (f *Forecast) AfterTiming(earlier *Forecast, shares, seconds []float64, gain Gain) Forecast {
	load := 0.0
	for d, share := range shares {
		if share > 0 {
			load += earlier.Devices[d].Load
		}
	}
	after := *f
	after.Devices = slices.Clone(f.Devices)
	var untimed []int
	var meanFixed, meanWork float64
	for d, share := range shares {
		if share <= 0 || seconds[d] <= 0 {
			untimed = append(untimed, d)
			continue
		}
		predicted := &earlier.Devices[d]
		alone := predicted.Seconds(share)
		logError := math.Log(seconds[d] / (alone * predicted.slowdown(load)))
		fixed := predicted.Fixed / alone
		work := 1 - fixed
		noise := gain.Noise / predicted.Doubt
		trust := 1 / (1 + noise*noise)
		step := trust * logError / (fixed*fixed + work*work)
		after.Devices[d].scale(step*fixed, step*work)
		meanFixed += share * step * fixed
		meanWork += share * step * work
	}
	for _, d := range untimed {
		after.Devices[d].scale(gain.Others*meanFixed, gain.Others*meanWork)
	}
	return after
}

func (c *Curve) scale(logFixed, logWork float64) {
	c.Fixed *= math.Exp(logFixed)
	c.Work *= math.Exp(logWork)
}
