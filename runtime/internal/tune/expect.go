package tune

import (
	"math"
	"slices"

	"github.com/hpart/hpart/runtime/internal/measured"
)

// This file says what to expect of a mix's trial, and whether one is due.

const (
	// Devices that contend for memory or cores slow each other by clearContention, and
	// are not thought to do so by more than maxContention.
	clearContention, maxContention = 1.3, 3
	// A step of a loop under briefJoins times JoinSeconds is unlikely to gain from a mix.
	briefJoins = 8
	// usualModelError is the WorstError of a device that has none.
	usualModelError = 2.2
	// A line from a share above telling says much about the whole launch.
	telling = 0.2
	// hopefulErrors is the standard errors by which a mix that has lost may be better than it seemed.
	hopefulErrors = 2.5
)

// expect returns what to expect of a mix, and whether it is time to try it.
func (t *Tuner) expect(m *mix) (c candidate, due bool) {
	if !t.isAvailable(m) {
		return c, false
	}
	if m.count > 0 {
		return t.expectAgain(m)
	}
	t.seedLines(m)
	if len(m.devices) > 1 {
		c, due = t.expectNewMix(m)
	} else {
		c, due = t.expectAlone(m)
		restOfLoop := t.best.seconds - t.deviceSeconds()
		if len(t.best.devices) == 1 {
			c.optimistic += restOfLoop
			c.expected += restOfLoop
		} else {
			c.expected += max(restOfLoop-t.JoinSeconds, 0)
		}
	}
	c.optimistic = min(c.optimistic, m.record.seconds)
	return c, due
}

// expectNewMix is expect for several devices that have not run together.
func (t *Tuner) expectNewMix(m *mix) (c candidate, due bool) {
	const (
		lineError = 0.1
		// A device that was never measured may bring the best mix's time down to unmeasuredHope.
		unmeasuredHope = 0.75
		// Probing resident data is not free, so there the model is doubted only by this factor more.
		residentDoubt = 4
	)
	join := t.best.joinSeconds()
	if len(t.best.devices) == 1 {
		join += t.JoinSeconds
	}
	c = candidate{mix: m, expected: balanceLines(m.lines, m.proposed) + join}
	c.optimistic = c.expected - (c.expected-join)*lineError
	for i, d := range m.devices {
		switch {
		case m.lines[i].measured:
			useless := m.lines[i].share > beyondProbe && isNegligibleShare(m.proposed[i], len(m.devices))
			if useless && m.record.seconds > t.timeToBeat(m) {
				return c, false
			}
		case t.Resident:
			work := t.Devices[d].Work / (residentDoubt * t.modelError)
			together := t.deviceSeconds() * work / (work + t.deviceSeconds())
			c.optimistic = min(c.optimistic, together+join)
		default:
			c.optimistic = min(t.best.seconds*unmeasuredHope, t.timeToBeat(m)*0.99)
		}
	}
	return c, true
}

// expectAlone is expect for a device that has not run alone. Its times leave out the rest of a loop.
func (t *Tuner) expectAlone(m *mix) (c candidate, due bool) {
	const (
		// maxPredicted times the best mix's time is the most that is risked on an unmeasured device.
		maxPredicted = 4
		// A promising device takes between these multiples of the best mix's time.
		promisingLeast, promisingMost = 0.7, 1.5
		// A device that has run all of the launch may be faster next time by this factor.
		repeatGain = 1.1
	)
	d := m.devices[0]
	otherCores := len(t.best.devices) == 1 && t.uses(t.best.devices, d) && m.step == nil // for a search to propose
	if otherCores || t.likeDeviceHasRunAlone(d) {
		return c, false
	}
	l := &t.known[d]
	best := t.deviceSeconds()
	predicted := t.Devices[d].at(1)
	c.mix = m
	switch {
	case !l.measured:
		c.optimistic = predicted / max(t.modelError, t.Devices[d].worstError())
		c.expected = predicted
		probeRefused := t.isInMix(d, func(other *mix) bool { return other.refused })
		cannotProbe := probeRefused || t.Unsplittable || !t.mayBeProbed(d)
		return c, cannotProbe && predicted < maxPredicted*best
	case m.step == nil && t.isPromisingAlone(d):
		c.optimistic = min(best*promisingLeast, l.at(1)/maxContention)
		c.expected = min(predicted, promisingMost*best)
		return c, true
	case l.share == 1:
		c.optimistic = l.seconds / repeatGain
		c.expected = l.seconds
		return c, true
	}
	c.optimistic = t.secondsWithoutContention(d)
	c.expected = math.Sqrt(c.optimistic * l.at(1))
	return c, t.mayRunAlone(d)
}

// secondsWithoutContention returns an optimistic time for the whole launch on a device whose
// line is from a mix, where the others may have slowed it.
func (t *Tuner) secondsWithoutContention(d int) float64 {
	const (
		// The model, and the device's line, may each be too slow by margin.
		margin = 1.25
		// kernelContention is the most by which other devices slow a kernel on a device's own memory.
		kernelContention = 1.1
	)
	l := &t.known[d]
	inMix := l.at(1)
	seconds := inMix / maxContention
	modelAgrees := near(l.seconds, t.Devices[d].at(l.share))
	if modelAgrees && t.calls <= window {
		seconds = min(max(t.Devices[d].at(1)/margin, seconds), inMix/margin)
	}
	contention := t.measuredContention(t.best)
	if contention > 0 && contention < clearContention {
		seconds = max(seconds, inMix/clearContention)
	} else if t.Resident && !t.onHost(d) {
		seconds = max(seconds, inMix/kernelContention)
	}
	return seconds
}

// measuredContention returns the largest factor by which a mix slows a device that has also run
// alone, or 0 if none has.
func (t *Tuner) measuredContention(m *mix) (factor float64) {
	for _, alone := range t.mixes {
		if len(alone.devices) > 1 || alone == m || alone.count == 0 {
			continue
		}
		i := slices.Index(m.devices, alone.devices[0])
		if i >= 0 && m.lines[i].share > telling {
			factor = max(factor, m.lines[i].seconds/alone.lines[0].at(m.lines[i].share))
		}
	}
	return factor
}

// isInMix reports whether d is in any mix that matches.
func (t *Tuner) isInMix(d int, matches func(*mix) bool) bool {
	return slices.ContainsFunc(t.mixes, func(m *mix) bool { return matches(m) && slices.Contains(m.devices, d) })
}

// briefForMix returns the time of a call below which a small share shows little of a device but its start.
func (t *Tuner) briefForMix() float64 {
	switch {
	case t.Resident:
		return briefJoins * t.JoinSeconds
	case t.Staged:
		return measured.BriefStagedMix
	}
	return measured.BriefMix
}

// isCloseBehind reports whether calls are brief for a mix, and the model has a device not far
// behind the best.
func (t *Tuner) isCloseBehind(d int) bool {
	best := t.deviceSeconds()
	brief := best < t.briefForMix()*min(t.modelError, trustedModelError)
	return brief && t.Devices[d].at(1) < t.Devices[d].worstError()*best
}

// isPromisingAlone reports whether a device should run alone, whatever its line says of the whole
// launch. A brief call shows little of a device in a mix, except whether it was in time.
func (t *Tuner) isPromisingAlone(d int) bool {
	// The device's measured time counts as in time below these multiples of the best mix's.
	const ifCloseBehind, ifBrief = 1.5, 1.2
	l := &t.known[d]
	best := t.deviceSeconds()
	if t.isInMix(d, func(m *mix) bool { return m.interrupted }) && t.mayRunAlone(d) {
		return true
	}
	if t.isCloseBehind(d) && l.seconds < ifCloseBehind*best {
		return true
	}
	return best < t.briefForMix() && l.share > beyondProbe && l.seconds < ifBrief*best
}

// likeDeviceHasRunAlone reports whether a device that the model holds equal to d has run alone,
// and nothing suggests that d would do better.
func (t *Tuner) likeDeviceHasRunAlone(d int) bool {
	// d may do better if its line is under clearlyFaster times the other's time, or if
	// the other took over clearlySlower times the model's.
	const clearlyFaster, clearlySlower = 0.85, 1.5
	l := &t.known[d]
	return slices.ContainsFunc(t.mixes, func(m *mix) bool {
		if len(m.devices) > 1 || m.count == 0 || t.Devices[m.devices[0]] != t.Devices[d] {
			return false
		}
		if l.share > telling {
			return l.at(1) > clearlyFaster*m.seconds
		}
		return m.seconds-m.joinSeconds() < clearlySlower*t.Devices[d].at(1)
	})
}

// expectAgain is expect for a mix that has lost. Close ones get short retrials until the
// estimates tell them from the best. An estimate's error grows with time, so no loss is for ever.
func (t *Tuner) expectAgain(m *mix) (c candidate, due bool) {
	const (
		// luck over the number of a mix's calls is the part of its time that may have been bad luck.
		luck = 0.5
		// A mix that lost in a slow spell is expected to take at most afterSlowSpell times the best's time.
		afterSlowSpell = 1.1
		// A mix with an idle device is dropped beyond idleLimit times the best's time. Otherwise
		// it waits idleWait times its backoff, and may then take idleHope times the best's time.
		idleLimit, idleWait, idleHope = 1.2, 16, 0.9
		// After longWait times its backoff, any mix that was not far behind may take longHope.
		longWait, longHope = 32, 0.97
	)
	best := t.best.seconds
	waited := t.calls - m.lostAt
	seconds, standardError := t.estimate(m)
	c = candidate{mix: m, expected: seconds}
	c.optimistic = seconds * min(m.balancedRatio, 1) * math.Exp(-hopefulErrors*standardError)
	if waited > window {
		c.optimistic *= math.Exp(-luck / float64(m.everTimed))
	}
	bestRecord := min(t.best.record.seconds, best)
	if m.record.seconds < bestRecord && waited >= 2*trialLength*m.losses {
		c.optimistic = min(c.optimistic, best*m.record.seconds/bestRecord)
		c.expected = min(c.expected, afterSlowSpell*best)
	}
	switch {
	case seconds*(1+standardError) < best*(1-minGain):
		return c, waited >= min(m.backoff(), window)
	case m.hasIdleDevice() && (!t.addsDevice(m) || seconds > idleLimit*best):
		return c, false
	case m.hasIdleDevice():
		c.optimistic = best * idleHope
		return c, waited >= idleWait*m.backoff()
	case waited >= longWait*m.backoff() && seconds < maxContention*best:
		c.optimistic = min(c.optimistic, best*longHope)
		return c, true
	}
	return c, t.calls >= t.nextRetrial()
}

// backoff returns a number of calls that grows fourfold with each trial that the mix loses.
func (m *mix) backoff() int {
	const first, maxDoublings = 6, 10
	return first << min(2*max(m.losses-1, 0), maxDoublings)
}

// nextRetrial returns the call from which a mix that is close to the best may run again. The gap
// grows with the square of the calls for which the machine has not changed.
func (t *Tuner) nextRetrial() int {
	const callsPerAge, maxAge = 200, 64
	age := min(float64(t.trialEndedAt-t.relearnedAt)/callsPerAge, maxAge)
	return t.trialEndedAt + max(trialLength, int(age*age))
}
