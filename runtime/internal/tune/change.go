package tune

import (
	"cmp"
	"math"
	"slices"
)

// This file follows a machine that changes. Times alone show that a device in use has
// slowed, but only a trial shows that one out of use is free again. For the host's cores,
// which is where other processes mostly get in the way, the system can say so at no cost.

const (
	// The host is busy with less than busyBelow of its cores to spare, until it has freeAbove.
	busyBelow, freeAbove = 0.7, 0.85
	// A call under so many seconds cannot wait for its turn on a core.
	fewTimeSlices = 25e-3
)

// A record is the best that a mix has done while it was the best.
type record struct {
	seconds float64
	step    *Step
	lines   []line
}

// noteRecord keeps the way in which a mix runs now, if it has never been faster.
func (m *mix) noteRecord() {
	if m.support >= 3 && m.level < m.record.seconds {
		m.record = record{m.level, m.step, append(m.record.lines[:0], m.lines...)}
	}
}

// recordHolder returns the mix with the best record.
func (t *Tuner) recordHolder() *mix {
	holder := t.best
	for _, m := range t.mixes {
		if m.record.seconds < holder.record.seconds && !m.impossible {
			holder = m
		}
	}
	return holder
}

// shift takes in that the best mix's speed has changed. A mild change only puts the
// standings in doubt, since brief calls have slow spells all the time.
func (t *Tuner) shift() {
	m := t.best
	a, _, _ := m.past(0)
	b, _, _ := m.past(min(1, m.count-1))
	factor, mild := math.Sqrt(a*b)/m.level, 1.25
	if m.level < fleeting {
		mild = 3
	}
	if factor > mild || factor < 1/mild {
		t.upset()
	} else {
		t.standings.shake(factor)
		t.upsetAt, t.reviewAt = t.calls, t.calls
	}
	m.forget(3)
}

// upset starts afresh, because the machine or the data has changed.
func (t *Tuner) upset() {
	for _, m := range t.mixes {
		// A change in the best mix says nothing new of far slower devices outside it.
		apart := !slices.ContainsFunc(m.devices, func(d int) bool { return t.uses(t.best.devices, d) })
		if m != t.best && !(apart && m.level > 2*crowding*t.best.level) {
			m.forget(0)
			m.losses, m.proposed, m.paused = 0, false, false
		}
	}
	for d := range t.known {
		if t.uses(t.best.devices, d) {
			t.known[d] = line{} // other parts of the same device have changed too
		}
	}
	t.standings = standings{mixes: t.standings.mixes[:0]}
	t.refill(t.best.level)
	t.shiftAt, t.upsetAt, t.reviewAt = t.calls, t.calls, t.calls
}

func (t *Tuner) onHost(d int) bool { return t.Devices[d].Host }

// followHost looks at the host's free cores if they may matter, and reports whether it
// has made another mix the best. Other processes are no concern until calls get slower.
func (t *Tuner) followHost(m *mix, s *Sample) bool {
	if t.FreeCores == nil || t.miss == 0 {
		return false
	}
	if t.busyHost {
		if t.free = t.FreeCores(); t.free > freeAbove {
			t.busyHost = false
			t.returnToHost()
		}
		return !t.busyHost
	}
	holder := t.recordHolder()
	if s.Seconds < 1.2*holder.record.seconds || !slices.ContainsFunc(m.devices, t.onHost) {
		t.slowCalls = max(t.slowCalls-1, 0)
		return false
	}
	last := t.slowSeconds
	t.slowCalls, t.slowSeconds = min(t.slowCalls+1, 4), s.Seconds
	if t.free = t.FreeCores(); t.slowCalls < 2 || t.free > busyBelow {
		return false
	}
	t.busyHost, t.slowCalls = true, 0
	t.leaveHost(holder, math.Sqrt(last*s.Seconds))
	return true
}

// leaveHost starts again without the host's cores, if the holder's other devices
// should beat the seconds that calls now take. Those cores that are free come back by a trial.
func (t *Tuner) leaveHost(holder *mix, seconds float64) {
	next := t.best
	if others := slices.DeleteFunc(slices.Clone(holder.devices), t.onHost); len(others) > 0 && len(others) < len(holder.devices) {
		m := t.mixOf(others)
		for i, d := range others {
			m.lines[i] = holder.record.lines[slices.Index(holder.devices, d)]
		}
		if expected := balance(m.lines, m.spare); expected+t.moving(t.best.step, m)/t.horizon() < 1.2*seconds && !m.impossible {
			m.forget(0)
			t.move(m, expected)
			next, m.level = m, expected
		}
	}
	t.startFrom(next, holder)
}

// returnToHost goes back to what was best before the host got busy.
func (t *Tuner) returnToHost() {
	m := t.recordHolder()
	if m.record.step != nil {
		m.step, m.level = m.record.step, m.record.seconds
		copy(m.lines, m.record.lines)
	}
	t.startFrom(m, m)
}

// startFrom makes a mix the best, and forgets all but another's record.
func (t *Tuner) startFrom(m, holder *mix) {
	t.best, t.rival, t.watching = m, nil, false
	t.upset()
	clear(t.known)
	for i, l := range holder.record.lines {
		t.known[holder.devices[i]] = l
	}
	m.forget(0)
	m.step.runs, holder.lostAt = 0, t.calls
	t.reviewAt += 3 // one call would be a poor guide
}

// fits reports whether a device has cores to itself, as far as it needs them.
func (t *Tuner) fits(d int) bool {
	return !t.busyHost || !t.onHost(d) || t.best.level > fewTimeSlices || t.wholes == len(t.Devices) ||
		t.free > 0.15 && cmp.Or(t.Devices[d].Part, 1) < 1.2*t.free
}

// onFreeCores returns the mix that is like the record's, but on the cores that a busy
// host has to spare; or nil.
func (t *Tuner) onFreeCores() *mix {
	if !t.busyHost {
		return nil
	}
	devices := t.recordHolder().devices
	at := slices.IndexFunc(devices, t.onHost)
	if at < 0 {
		return nil
	}
	for _, d := range slices.Backward(t.sizes(t.owner(devices[at]))) {
		if t.fits(d) {
			return t.mixOf(slices.Sorted(slices.Values(slices.Replace(slices.Clone(devices), at, at+1, d))))
		}
	}
	return nil
}

// watch tries the mix that was once much better than the best is now, if it is time.
// Whatever took its other devices may have ended, and the best mix would not show it.
// Watching may cost a tenth of the time at first, and later no more than other trials.
func (t *Tuner) watch() bool {
	const young, earlyRate = 256, 0.1
	best := t.best
	var m *mix
	for _, other := range t.mixes {
		if other.record.seconds < 0.94*best.level && !other.impossible && (m == nil || other.record.seconds < m.record.seconds) &&
			slices.ContainsFunc(other.devices, func(d int) bool { return !t.uses(best.devices, d) }) {
			m = other
		}
	}
	if m == nil {
		return false
	}
	affordable, waited := rate, t.calls-m.lostAt
	if t.shiftAt > 0 && t.calls-t.shiftAt < young && !t.Resident && !t.busyHost {
		affordable = earlyRate
	}
	m.planned()
	if t.busyHost { // its end will be seen, but the system may be wrong about it
		waited /= 8
	}
	if waited < watchEvery || t.watchCost+2*t.moving(best.step, m) > float64(waited)*affordable*best.level*t.weight() {
		return false
	}
	if !t.mayMove(m) {
		return false
	}
	t.watchCost = 0
	if m.forget(0); m.level > 1.5*best.level && len(m.devices) > 1 {
		// Its last shares proved dear, so the other devices start from a sliver again.
		for d := range t.known {
			if !t.uses(best.devices, d) {
				t.known[d] = line{}
			}
		}
		t.try(m)
	} else {
		t.open(m)
	}
	return true
}
