package tune

import "math"

// This file follows a machine that changes. Times alone show that a device in use has
// slowed, but only a trial shows that one out of use is free again.

// A record is the best that a mix has done while it was the best mix.
type record struct {
	seconds float64
	step    *Step
	lines   []line
}

// noteRecord keeps the way in which a mix runs now, if it has never been faster.
func (m *mix) noteRecord() {
	const minSamples = 3
	if m.samples >= minSamples && m.seconds < m.record.seconds {
		m.record = record{seconds: m.seconds, step: m.step, lines: append(m.record.lines[:0], m.lines...)}
	}
}

// recordHolder returns the mix with the best record.
func (t *Tuner) recordHolder() *mix {
	holder := t.best
	for _, m := range t.mixes {
		if m.record.seconds < holder.record.seconds && !m.refused {
			holder = m
		}
	}
	return holder
}

// A drift is a two-sided CUSUM test: it adds up how far a series of times has left its expected
// value. One outlier cannot set it off; three in a row can, or six brief ones.
type drift struct{ up, down float64 }

// add takes in a time, and reports whether the series has shifted.
func (d *drift) add(seconds, expected, noise float64, brief bool) bool {
	const (
		// Each call's log error counts only beyond the slack, which is the noise or minSlack.
		minSlack = 0.08
		// The sum may reach limitNoises times the noise or minLimit, and briefFactor times
		// that for brief calls. One call adds at most perCall of the usual limit.
		minLimit, limitNoises, briefFactor, perCall = 0.4, 5, 2.2, 0.4
	)
	slack := max(minSlack, noise)
	limit := max(minLimit, limitNoises*noise)
	most := slack + perCall*limit
	if brief {
		limit *= briefFactor
	}
	logError := min(max(math.Log(seconds/expected), -most), most)
	d.up = max(0, d.up+logError-slack)
	d.down = max(0, d.down-logError-slack)
	return max(d.up, d.down) > limit
}

// detectShift adds the latest call to the mix's drifts, and reports whether the speed has changed
// of a device that takes over half as long as the slowest.
func (m *mix) detectShift() (shifted bool) {
	latest := m.past(0)
	for i := range m.lines {
		l := &m.lines[i]
		if !l.measured || !near(latest.shares[i], l.share) {
			continue
		}
		expected := l.at(latest.shares[i])
		if max(expected, latest.times[i]) > (m.seconds-m.joinSeconds())/2 {
			drifted := m.drifts[i].add(latest.times[i], expected, l.noise, m.seconds < briefCall)
			shifted = shifted || drifted
		}
	}
	return shifted
}

// followShift takes in that the best mix's speed has changed. A mild change only makes the
// estimates less sure. For brief calls much is mild, since they have slow spells all the time.
func (t *Tuner) followShift() {
	const usualMild, briefMild, callsSinceShift = 1.25, 3, 3
	m := t.best
	recent := math.Sqrt(m.past(0).seconds * m.past(min(1, m.count-1)).seconds)
	factor := recent / m.seconds
	mild := usualMild
	if m.seconds < briefCall {
		mild = briefMild
	}
	if factor > mild || factor < 1/mild {
		t.relearn()
	} else {
		t.estimates.allowForShift(factor)
		t.changedAt = t.calls
		t.reviewAt = t.calls
	}
	m.forget(callsSinceShift)
}

// relearn forgets how the mixes compare, because the machine or the data has changed.
func (t *Tuner) relearn() {
	for _, m := range t.mixes {
		if m == t.best {
			continue
		}
		m.forget(0)
		m.losses = 0
		m.chosenBySearch = false
		m.interrupted = false
	}
	for d := range t.known {
		if t.uses(t.best.devices, d) {
			t.known[d] = line{} // other parts of the same device have changed too
		}
	}
	t.estimates = estimates{mixes: t.estimates.mixes[:0]}
	t.relearnedAt = t.calls
	t.changedAt = t.calls
	t.reviewAt = t.calls
}

// recheck tries the mix that was once better than the best is now, if that is due, and reports
// whether it did. Whatever took that mix's other devices may have ended, and the best mix's times
// would not show it.
func (t *Tuner) recheck() bool {
	const provedDear = 1.5 // times the best mix's time
	m := t.formerBest()
	if m == nil {
		return false
	}
	m.proposeStep()
	if !t.isRecheckDue(m) || !t.mayMove(m) {
		return false
	}
	t.recheckCost = 0
	if len(m.devices) == 1 || m.seconds <= provedDear*t.best.seconds {
		t.beginTrial(m)
		return true
	}
	// The mix's last shares proved dear, so its other devices start from their probe shares again.
	m.forget(0)
	for d := range t.known {
		if !t.uses(t.best.devices, d) {
			t.known[d] = line{}
		}
	}
	t.try(m)
	return true
}

// formerBest returns the mix with the best record, of those that have a device beyond the best
// mix's and a record clearly under its own; or nil.
func (t *Tuner) formerBest() (former *mix) {
	const clearlyBetter = 0.94
	least := clearlyBetter * min(t.best.seconds, t.best.record.seconds)
	for _, m := range t.mixes {
		if m.record.seconds < least && !m.refused && t.addsDevice(m) {
			former, least = m, m.record.seconds
		}
	}
	return former
}

// isRecheckDue reports whether the calls since a mix lost have earned what the last recheck cost,
// and the moves to the mix's proposed shares and back.
func (t *Tuner) isRecheckDue(m *mix) bool {
	const (
		minCalls = 8
		// For earlyCalls after relearn, rechecks may cost earlyRate of the time, and then budgetRate.
		earlyCalls, earlyRate = 256, 0.1
		// followHost will see a busy host get free, so rechecks are only for when FreeCores is wrong.
		busyHostDelay = 8
	)
	rate := budgetRate
	if t.relearnedAt > 0 && t.calls-t.relearnedAt < earlyCalls && !t.Resident && !t.host.busy {
		rate = earlyRate
	}
	waited := t.calls - m.lostAt
	if t.host.busy {
		waited /= busyHostDelay
	}
	callsPerSample := 1 + float64(t.untimed)/float64(t.calls)
	earned := float64(waited) * rate * t.best.seconds * callsPerSample
	return waited >= minCalls && t.recheckCost+2*t.moveCost(t.best.step, m) <= earned
}
