package tune

import (
	"math"
	"slices"

	"github.com/hpart/hpart/runtime/internal/measured"
)

// This file says what is known of single devices, and when a new one may be brought in.

const (
	// ProbeShare is the most that a device gets before it has been measured.
	ProbeShare = 1.0 / 256
	// A share above beyondProbe shows more of a device than its fixed costs.
	beyondProbe = 3 * ProbeShare
	// hopelessFactor is how many times slower than the others a device must be predicted
	// for nothing to be risked on it.
	hopelessFactor = 40
	// The model is trusted while modelError is at most trustedModelError. From
	// grossModelError on, resident data is moved on a line's word alone.
	trustedModelError, grossModelError = 2, 4
)

// owner returns the device of which d is a part, or d.
func (t *Tuner) owner(d int) int {
	if t.Devices[d].Part > 0 {
		return t.Devices[d].Of
	}
	return d
}

// uses reports whether a set has d, or any other cores of d's owner.
func (t *Tuner) uses(set []int, d int) bool {
	return slices.ContainsFunc(set, func(other int) bool { return t.owner(other) == t.owner(d) })
}

// addsDevice reports whether a mix has a device that the best mix does not use.
func (t *Tuner) addsDevice(m *mix) bool {
	return slices.ContainsFunc(m.devices, func(d int) bool { return !t.uses(t.best.devices, d) })
}

// size counts a mix's devices, and parts as fractions.
func (t *Tuner) size(m *mix) (sum float64) {
	for _, d := range m.devices {
		sum += t.Devices[d].fraction()
	}
	return sum
}

// lineOf returns a device's line: from the best mix, from any other, or from a device that is like
// it, of which a part is taken to be slower in proportion. Failing those, the line is not measured.
func (t *Tuner) lineOf(d int) line {
	i := slices.Index(t.best.devices, d)
	if i >= 0 && t.best.lines[i].measured {
		return t.best.lines[i]
	}
	if t.known[d].measured {
		return t.known[d]
	}
	for _, others := range [][]int{{t.owner(d)}, t.best.devices} {
		for _, other := range others {
			l := t.known[other]
			if l.measured && t.Devices[t.owner(other)] == t.Devices[t.owner(d)] {
				l.share *= t.Devices[d].fraction() / t.Devices[other].fraction()
				return l
			}
		}
	}
	return line{}
}

// seedLines gives a mix the lines that its devices have shown elsewhere. A device that has shown
// none gets the model's time at the share that it would start with.
func (t *Tuner) seedLines(m *mix) {
	for i, d := range m.devices {
		m.lines[i] = t.lineOf(d)
		if m.lines[i].measured {
			continue
		}
		share := 1.0
		if len(m.devices) > 1 {
			share = t.probeShare(d)
		}
		seconds := min(t.Devices[d].at(share), t.deviceSeconds())
		m.lines[i] = line{share: share, seconds: seconds, elasticity: minElasticity}
	}
	t.poolLikeDevices(m)
}

// secondsAlone returns a device's time for the whole launch: by its line, or else by the model.
func (t *Tuner) secondsAlone(d int) float64 {
	if t.known[d].measured {
		return t.known[d].at(1)
	}
	return t.Devices[d].at(1)
}

// probeShare returns the first share of a device: less than ProbeShare if the model has it take
// over half a call for that, but never less than a plan can give.
func (t *Tuner) probeShare(d int) float64 {
	const least = ProbeShare / 16
	predicted := &t.Devices[d]
	inHalfACall := (t.deviceSeconds()/2 - predicted.Fixed) / predicted.Work
	return max(min(ProbeShare, inHalfACall), least, t.granularity)
}

// isHopeless reports whether the model, even as wrong as it has been, sees no use for a device.
func (t *Tuner) isHopeless(d int) bool {
	return t.Devices[d].at(1) > hopelessFactor*t.deviceSeconds()*t.modelError
}

// mayBeInTime reports whether a device may finish a share before the best mix ends.
func (t *Tuner) mayBeInTime(d int, share float64) bool {
	// These are parts of the best mix's time that the model's time for the share must stay under.
	const hopelessLimit, usualLimit = 0.6, 1.25
	if t.known[t.owner(d)].measured || !t.Resident && t.isCloseBehind(d) {
		return true
	}
	seconds := t.Devices[d].at(share) + t.JoinSeconds
	if t.isHopeless(d) {
		return seconds < hopelessLimit*t.deviceSeconds()
	}
	return seconds < max(t.modelError, usualLimit)*t.deviceSeconds()
}

// mayBeProbed reports whether a device may finish its probe share before the best mix ends.
func (t *Tuner) mayBeProbed(d int) bool { return t.mayBeInTime(d, t.probeShare(d)) }

// mayRunAlone reports whether a device has shown enough to be given the whole launch:
// a large share, or a small one at a speed that agrees with a hopeful model.
func (t *Tuner) mayRunAlone(d int) bool {
	const largeShare, maxSlowdown = 0.5, 2.5
	l := &t.known[d]
	best := t.deviceSeconds()
	if !l.measured {
		return false
	}
	return l.maxShare(best) >= largeShare || max(l.at(1), t.Devices[d].at(1)) < maxSlowdown*best
}

// isWorthSetUp reports whether the launch has run long enough to set a device up for it.
//
// A build takes another core and not the call's time, and drivers keep what they build. So the
// more a device may gain, the sooner it is worth a build. Its first run does take the call's time.
// That is paid from the device's gain in a mix if the model has proved too hopeful. Otherwise what
// the device is not likely to gain alone must be lost in the total, as must all the setup of a hopeless one.
func (t *Tuner) isWorthSetUp(d int) bool {
	// A build may take so many times what the device would have saved so far. A loop gets
	// less, since it is judged by its total.
	const buildFactor, loopBuildFactor = 100, 2
	if t.Setup == nil || t.hasRun[d] {
		return true
	}
	build, firstRun := t.Setup(d)
	if !t.Resident {
		firstRun += t.firstTrialSeconds()
	}
	if t.isHopeless(d) {
		return build+firstRun <= budgetRate*t.elapsed
	}
	gain := t.deviceSeconds() / (t.deviceSeconds() + t.Devices[d].at(1)/t.modelError)
	switch {
	case build > 0 && t.Resident:
		return build <= loopBuildFactor*gain*t.elapsed
	case build > 0:
		return build <= buildFactor*gain*t.elapsed
	case t.Resident && t.modelError > trustedModelError:
		return firstRun <= gain*t.elapsed
	case t.Resident:
		return firstRun <= 2*budgetRate*t.elapsed
	case t.slowerThanPredicted:
		return firstRun <= gain*max(t.elapsed, window*t.best.seconds)
	}
	return firstRun <= (2*budgetRate+t.likelyGainAlone(d))*t.elapsed
}

// likelyGainAlone returns the part of the best mix's time that a device is expected to save by
// running alone, if it does. It is the chance that the device is faster, times its mean lead then.
func (t *Tuner) likelyGainAlone(d int) float64 {
	doubt := math.Log(t.Devices[d].worstError()) / 2
	mostLead := max(math.Log(t.deviceSeconds()/t.Devices[d].at(1))+doubt, 0)
	chance := min(mostLead/(2*doubt), 1)
	return chance * min(mostLead/2, 1)
}

// firstTrialSeconds returns what the first trial of one more device is likely to lose to new plans,
// allocations and cold caches.
func (t *Tuner) firstTrialSeconds() float64 {
	const calls = 2
	return min(max(calls*t.best.seconds, measured.LeastFirstTrial), measured.MostFirstTrial)
}

// isAvailable reports whether each device of a mix has cores to run on, and is worth its setup.
func (t *Tuner) isAvailable(m *mix) bool {
	for _, d := range m.devices {
		if !t.fitsFreeCores(d) || !t.isWorthSetUp(t.owner(d)) {
			return false
		}
	}
	return true
}

// startBuilds starts the builds that a mix lacks, and reports whether there were any.
func (t *Tuner) startBuilds(m *mix) (started bool) {
	for _, d := range m.devices {
		whole := t.owner(d)
		if t.Setup == nil || t.hasRun[whole] {
			continue
		}
		build, _ := t.Setup(whole)
		if build > 0 {
			t.Prepare(whole)
			started = true
		}
	}
	return started
}
