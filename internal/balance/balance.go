// Package balance divides a launch among devices so that they finish together.
package balance

import (
	"math"

	"github.com/hpart/hpart/model/cost"
)

// A Curve returns the share of the launch that a device gets through in so many seconds.
// The share must not fall as the seconds grow. It is negative or 0 before the device has started.
type Curve func(device int, seconds float64) Tangent

// A Tangent is a Curve at one time.
type Tangent struct {
	Share float64
	// Slope is the share that one more second adds. It only speeds Shares up, so it may
	// be rough, or 0 where it is not known.
	Slope float64
}

// Straight returns the tangent at so many seconds of a device that takes fixed + share*work.
func Straight(fixed, work, seconds float64) Tangent {
	slope := 1 / work
	return Tangent{Share: (seconds - fixed) * slope, Slope: slope}
}

// Plus returns the tangent of two devices together.
func (t Tangent) Plus(other Tangent) Tangent {
	return Tangent{Share: t.Share + other.Share, Slope: t.Slope + other.Slope}
}

// Remaining returns the further seconds in which the share reaches 1, along the tangent.
func (t Tangent) Remaining() float64 { return (1 - t.Share) / t.Slope }

const (
	// tolerance is the relative error, in the shares' sum or in the time, at which Shares stops.
	tolerance = 1e-7
	maxSteps  = 60
)

// Shares stores a share for each device, with which all finish together. The shares sum to 1,
// and a device that would not have started by the end gets 0. limit is a time by which the devices
// can be through; if they cannot, the shares are in proportion to those at limit. Shares
// allocates nothing.
//
// It finds the time at which the curves add up to 1 by Newton's method, which takes one step
// if they are straight, and bisects wherever that is slow. Devices that take 1+6s and 1+24s
// seconds for a share s get 0.8 and 0.2, and finish at 5.8.
func Shares(shares []float64, limit float64, curve Curve) {
	early, late := 0.0, limit // the time is between these
	seconds := limit
	lastError := math.Inf(1)
	for range maxSteps {
		var sum Tangent
		for d := range shares {
			tangent := curve(d, seconds)
			shares[d] = max(tangent.Share, 0)
			if tangent.Share > 0 {
				sum = sum.Plus(tangent)
			}
		}
		sumError := math.Abs(sum.Share - 1)
		if sumError < tolerance {
			Normalize(shares)
			return
		}
		if sum.Share < 1 {
			early = seconds
		} else {
			late = seconds
		}
		if late-early <= tolerance*late {
			break
		}
		seconds += sum.Remaining()
		converging := early < seconds && seconds < late && sumError < lastError/2
		if !converging {
			seconds = (early + late) / 2
		}
		lastError = sumError
	}
	interpolate(shares, early, late, curve)
	Normalize(shares)
}

// interpolate stores shares between those at two times. It serves where the sum jumps past 1,
// because some device takes the same time for a range of shares.
func interpolate(shares []float64, early, late float64, curve Curve) {
	at := func(d int, seconds float64) float64 { return max(curve(d, seconds).Share, 0) }
	var least, most float64
	for d := range shares {
		least += at(d, early)
		most += at(d, late)
	}
	part := 1.0
	if least < 1 && most > 1 {
		part = (1 - least) / (most - least)
	}
	for d := range shares {
		shares[d] = (1-part)*at(d, early) + part*at(d, late)
	}
}

// Tables returns the Shares of devices that each have a table of time by share.
func Tables(times []cost.Table) []float64 {
	limit := math.Inf(1)
	for _, table := range times {
		limit = min(limit, table.Seconds(1))
	}
	limit = limit*(1+1e-9) + 1e-30 // past rounding, so that some device is through
	shares := make([]float64, len(times))
	Shares(shares, limit, func(d int, seconds float64) Tangent {
		return Tangent{Share: min(times[d].Size(seconds), 1)}
	})
	return shares
}

// Normalize scales weights to sum to 1. If all are 0, the first gets everything.
func Normalize(weights []float64) {
	sum := 0.0
	for _, w := range weights {
		sum += w
	}
	for i := range weights {
		if sum > 0 {
			weights[i] /= sum
		} else if i == 0 {
			weights[i] = 1
		}
	}
}
