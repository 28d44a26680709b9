package tune

import (
	"math"
	"slices"
)

// A line is one device's time as a function of its share, near a share at which
// it is known.
type line struct {
	share, seconds float64
	// elasticity is the part of seconds that grows with the share.
	elasticity float64
	// noise is the usual relative distance of one call from the line.
	noise float64
	// measured is false of a line that only repeats the model.
	measured bool
}

// minElasticity, times the share, keeps a device whose time is nearly all fixed
// from looking free.
const minElasticity = 0.15

func (l *line) at(share float64) float64 {
	return l.seconds * (1 + l.elasticity*(share/l.share-1))
}

// shareAt is the inverse of at. It is negative where the fixed cost is too long.
func (l *line) shareAt(seconds float64) float64 {
	return l.share * (1 + (seconds/l.seconds-1)/l.elasticity)
}

// leap bounds how far a line is believed above the share at which it was measured.
// Even if none of its time was fixed, a device takes at most leap times as long as
// the others.
const leap = 6

// most returns the largest share that leap allows beside others that take so long.
func (l *line) most(seconds float64) float64 { return l.share * leap * seconds / l.seconds }

// reach is shareAt, kept between a sliver and what leap allows. A device that was
// never measured stays at the share of its line. One with a small part aims to be
// early: if it is late it holds up the others, and if early it wastes little.
func (l *line) reach(seconds float64, devices int) float64 {
	if !l.measured {
		return l.share
	}
	seconds *= 1 - 0.12*max(0, 1-2*max(l.shareAt(seconds), 0)*float64(devices))*l.elasticity
	return max(min(l.shareAt(seconds), l.most(seconds)), min(ProbeShare, l.share))
}

// balance stores the shares with which the devices finish together, and returns
// when the last does. Every device keeps some work: leaving one out makes another
// mix. With lines 1+6s and 1+24s it gives 0.8 and 0.2, and 5.8.
func balance(lines []line, shares []float64) float64 {
	low, high := 0.0, 0.0
	for i := range lines {
		high = max(high, lines[i].at(1), lines[i].seconds/lines[i].share)
	}
	sum := 0.0
	for range 48 {
		middle := (low + high) / 2
		sum = 0
		for i := range lines {
			shares[i] = lines[i].reach(middle, len(lines))
			sum += shares[i]
		}
		if math.Abs(sum-1) < 1e-4 {
			break
		} else if sum < 1 {
			low = middle
		} else {
			high = middle
		}
	}
	for i := range shares {
		shares[i] /= sum
	}
	return finish(lines, shares)
}

// finish returns when the last device ends.
func finish(lines []line, shares []float64) (last float64) {
	for i, share := range shares {
		if share > 0 {
			last = max(last, lines[i].at(share))
		}
	}
	return last
}

// usualNoise stands in for the spread of times until there are enough to show it.
const usualNoise = 0.07

// summarise returns the typical one of some times, and their relative spread. It
// reorders them. Disturbances only ever add time, so of two the less is typical.
func summarise(times []float64) (typical, noise float64) {
	slices.Sort(times)
	n := len(times)
	if typical = times[(n-1)/2]; n > 2 {
		typical = (typical + times[n/2]) / 2
	}
	if n >= 4 {
		noise = (times[n-1-n/4] - times[n/4]) / typical / 1.35 // the quartiles of a normal distribution
	}
	weight := float64(max(n-3, 0))
	return typical, (noise*weight + usualNoise*2) / (weight + 2)
}

// A drift adds up how far a series of times has left its expected value, in either
// direction. One wild time cannot set it off; three in a row can, or six fleeting ones.
type drift struct{ up, down float64 }

// add reports whether the series has shifted.
func (d *drift) add(seconds, expected, noise float64, fleeting bool) bool {
	slack, limit := max(0.08, noise), max(0.4, 5*noise)
	most := slack + 0.4*limit
	if fleeting {
		limit *= 2.2
	}
	off := min(max(math.Log(seconds/expected), -most), most)
	d.up, d.down = max(0, d.up+off-slack), max(0, d.down-off-slack)
	return max(d.up, d.down) > limit
}
