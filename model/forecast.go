package model

import (
	"cmp"
	"math"
	"slices"

	"github.com/hpart/hpart/internal/balance"
	"github.com/hpart/hpart/model/cost"
)

// A Curve is one device's predicted time as a function of its share of a launch,
// transfers included: alone, it takes Fixed + Work seconds for the whole. For a share it
// takes Fixed + share*Work, unless the device's speed is known to change with size.
type Curve struct {
	Fixed float64 `json:"fixed"`
	Work  float64 `json:"work"`
	// Doubt is the error to expect in the logarithm of its time alone.
	Doubt float64 `json:"doubt"`
	// Load and Sensitivity say how devices slow each other. While others run, this
	// one takes 1 + Sensitivity*(the sum of their Loads) times as long.
	Load        float64 `json:"load"`
	Sensitivity float64 `json:"sensitivity"`

	isCPU bool
	// moving is the part of its time that goes on transfers.
	moving line
	// bend is nil for a device of one speed.
	bend *bend
}

// Seconds returns the device's time for a share, from 0 to 1, with no other running.
func (c *Curve) Seconds(share float64) float64 {
	if c.bend != nil && share != 1 {
		share += c.bend.at(share)
	}
	return c.Fixed + share*c.Work
}

// WorstError returns the factor by which the device's time may be wrong, in all but about one launch in thirty.
func (c *Curve) WorstError() float64 {
	const doubts, least, most = 3.5, 1.5, 4
	return min(max(math.Exp(doubts*c.Doubt), least), most)
}

// slowdown returns the factor on the device's time, given the load of all that
// run, itself among them.
func (c *Curve) slowdown(load float64) float64 { return 1 + c.Sensitivity*max(load-c.Load, 0) }

// A Forecast is the model's prediction for one launch on a list of devices.
type Forecast struct {
	Devices []Curve `json:"devices"`
	// Join is the seconds that using more than one device adds.
	Join float64 `json:"join"`

	// estimate is what the curves were made from, before any correction.
	estimate estimate
	slabs    float64
	// caution is the model's parameters.Caution.
	caution float64
	// sharing is nil if each device has its links to itself.
	sharing *sharing
	// bent says that some curve has a bend.
	bent bool
	// advice has, for each tactic that should gain, the factor on the time of its kind of split.
	// It is for the devices host and guest, of which either may be -1.
	advice      [numTactics]float64
	host, guest int
}

// Seconds returns the predicted time of the whole call. shares has a number for
// each device, and sums to 1. Devices slow each other until only one is left,
// which then does the rest of its work at full speed. Those that share a link also
// wait for each other's transfers.
func (f *Forecast) Seconds(shares []float64) float64 {
	if f.sharing != nil {
		return f.sharedSeconds(shares)
	}
	return f.secondsIf(shares, 1)
}

// secondsIf is Seconds for devices with links of their own, if the CPU takes cpuError times as long as predicted.
func (f *Forecast) secondsIf(shares []float64, cpuError float64) float64 {
	load, used := 0.0, 0
	for i, s := range shares {
		if s > 0 {
			load += f.Devices[i].Load
			used++
		}
	}
	last := 0.0
	previous := 0.0
	slowdown := 1.0
	for i, s := range shares {
		if s <= 0 {
			continue
		}
		c := &f.Devices[i]
		factor := c.slowdown(load)
		t := c.Seconds(s) * factor
		if c.isCPU {
			t *= cpuError
		}
		if t > last {
			previous = last
			last = t
			slowdown = factor
		} else if t > previous {
			previous = t
		}
	}
	if used < 2 {
		return last
	}
	return f.Join + previous + (last-previous)/slowdown
}

// Fastest returns the device that is predicted to run the whole launch soonest,
// or -1 if there is no device.
func (f *Forecast) Fastest() int {
	best := -1
	for i := range f.Devices {
		if best < 0 || f.alone(i) < f.alone(best) {
			best = i
		}
	}
	return best
}

// alone returns a device's time for the whole launch.
func (f *Forecast) alone(d int) float64 { return f.Devices[d].Fixed + f.Devices[d].Work }

// margin is the factor by which a mix must beat the best single device. A smaller
// gain is within the model's error, and every device more is one more that may be late.
func (f *Forecast) margin() float64 { return 1 + f.caution }

// WithMargin returns the time by which a split is compared with others: for a mix, more than its Seconds.
func (f *Forecast) WithMargin(shares []float64) float64 {
	if slices.Max(shares) < 1 {
		return f.expectedSeconds(shares) * f.margin()
	}
	return f.Seconds(shares)
}

// expectedSeconds returns the geometric mean of a mix's time, over the errors that the doubts allow.
// A mix waits for whichever device was underrated, so it loses by either error, and most where
// a slow device has a small share. Like devices err alike, so only a CPU beside another kind counts.
func (f *Forecast) expectedSeconds(shares []float64) float64 {
	// In half of all launches, the ratio of the two kinds' times is off by so many doubts.
	const doubts = 1.5
	var ofCPU, ofOthers float64
	for i, share := range shares {
		if c := &f.Devices[i]; share > 0 && c.isCPU {
			ofCPU = max(ofCPU, c.Doubt)
		} else if share > 0 {
			ofOthers = max(ofOthers, c.Doubt)
		}
	}
	seconds := f.Seconds(shares)
	if ofCPU == 0 || ofOthers == 0 || f.sharing != nil {
		return seconds
	}
	factor := math.Exp(doubts * math.Hypot(ofCPU, ofOthers))
	whenWrong := math.Sqrt(f.secondsIf(shares, factor) * f.secondsIf(shares, 1/factor))
	return math.Sqrt(seconds * whenWrong)
}

// Shares returns each device's share of the launch. They sum to 1; a device that
// would not shorten the call gets 0.
//
// Devices are tried in order of their time alone, and each is kept if the call
// gets shorter when all that are kept finish together. With curves 1+6s, 1+24s
// and 9+s, and no slowdown, the first two take 0.8 and 0.2 and finish at 5.8; the
// third is left out, since it would not have started by then.
//
// Two devices share in whole steps of the sweeps' grid. Predictions are no finer,
// and a tiny share for a slow device can gain a few percent but lose far more.
func (f *Forecast) Shares() []float64 {
	shares := make([]float64, len(f.Devices))
	if len(shares) == 0 {
		return shares
	}
	var small [8]int
	order := small[:0]
	for i := range f.Devices {
		order = append(order, i)
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(f.alone(a), f.alone(b))
	})

	if f.sharing != nil {
		f.sharedShares(order, shares)
		return shares
	}

	// order[:kept] are the devices kept so far.
	fastest := order[0]
	alone := f.Devices[fastest].Seconds(1)
	kept, best := 1, math.Inf(1)
	keptLoad := f.Devices[fastest].Load
	for next := 1; next < len(order) && float64(kept) < f.slabs; next++ {
		order[kept], order[next] = order[next], order[kept]
		load := keptLoad + f.Devices[order[kept]].Load
		t := f.straightSeconds(order[:kept+1], load)
		gain := f.margin()
		if kept > 1 {
			gain = 1 + 1/float64(steps*kept) // a tenth of what a device like the others brings
		}
		if t*gain < min(best, alone) {
			kept++
			keptLoad = load
			best = t
		}
	}
	if kept == 2 {
		f.bestStep(order[0], order[1], shares)
	} else if kept > 2 {
		slices.Sort(order[:kept])
		f.balance(order[:kept], shares[:kept])
		scatter(shares, order[:kept])
	}
	if kept == 1 || !(f.WithMargin(shares) < alone) {
		clear(shares)
		shares[fastest] = 1
	}
	return shares
}

// scatter moves shares[i] to shares[devices[i]], in place. The devices are in ascending order.
func scatter(shares []float64, devices []int) {
	for i, d := range slices.Backward(devices) {
		share := shares[i]
		shares[i] = 0
		shares[d] = share
	}
}

// steps is the number of parts in which two devices share a launch.
const steps = 10

// bestStep stores the best mix of two devices.
func (f *Forecast) bestStep(a, b int, shares []float64) {
	try := func(step int) float64 {
		shares[a] = float64(steps-step) / steps
		shares[b] = float64(step) / steps
		return f.expectedSeconds(shares)
	}
	best, least := 1, try(1)
	for step := 2; step < steps; step++ {
		if t := try(step); t < least {
			best, least = step, t
		}
	}
	try(best)
}

// straightSeconds returns the time at which some devices all finish, or infinity if one of them
// could do nothing by then. load is the sum of their Loads. It ignores bends, so that the
// devices' tangents at 0 hold throughout.
func (f *Forecast) straightSeconds(devices []int, load float64) float64 {
	var sum balance.Tangent
	lastStart := 0.0
	for _, d := range devices {
		c := &f.Devices[d]
		factor := c.slowdown(load)
		sum = sum.Plus(balance.Straight(factor*c.Fixed, factor*c.Work, 0))
		lastStart = max(lastStart, factor*c.Fixed)
	}
	seconds := sum.Remaining()
	if !(seconds > lastStart) {
		return math.Inf(1)
	}
	return seconds
}

// balance stores in shares[i] the share of devices[i] with which all of them finish together.
// It reports whether each gets some.
func (f *Forecast) balance(devices []int, shares []float64) bool {
	load := 0.0
	for _, d := range devices {
		load += f.Devices[d].Load
	}
	if f.bent {
		tables := make([]cost.Table, len(devices))
		var corners []float64
		for i, d := range devices {
			c := &f.Devices[d]
			tables[i], corners = c.table(c.slowdown(load), corners)
		}
		copy(shares, balance.Tables(tables))
	} else {
		first := &f.Devices[devices[0]]
		limit := first.Seconds(1) * first.slowdown(load)
		balance.Shares(shares, limit, func(i int, seconds float64) balance.Tangent {
			c := &f.Devices[devices[i]]
			factor := c.slowdown(load)
			return balance.Straight(factor*c.Fixed, factor*c.Work, seconds)
		})
	}
	return slices.Min(shares) > 0
}

// Pick returns the index of the best of some given splits, by the rule that
// Shares follows: a mix must beat a single device by a margin.
func (f *Forecast) Pick(splits [][]float64) int {
	best, least := -1, 0.0
	for i, shares := range splits {
		if t := f.WithMargin(shares); best < 0 || t < least {
			best, least = i, t
		}
	}
	return best
}
