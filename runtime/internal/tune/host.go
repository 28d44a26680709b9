package tune

import (
	"math"
	"slices"
)

// This file follows other processes on the host's cores. That is where they mostly get in the
// way, and Config.FreeCores can say so without a trial.

const (
	// The host is busy with less than busyBelow of its cores free, until it has freeAbove.
	busyBelow, freeAbove = 0.7, 0.85
	// A call is slow if it takes slowCall times the best record.
	slowCall = 1.2
)

// A hostLoad is what is known of other processes.
type hostLoad struct {
	// busy says that they have taken the host's cores. free is the fraction that they leave.
	busy bool
	free float64
	// slowCalls counts recent slow calls, less the others. The latest slow one took slowSeconds.
	slowCalls   int
	slowSeconds float64
}

// HostIsBusy reports whether other processes have taken the host's cores, so that the best step
// is not the one for the idle machine.
func (t *Tuner) HostIsBusy() bool { return t.host.busy }

func (t *Tuner) onHost(d int) bool { return t.Devices[d].Host }

// followHost looks at the host's free cores if they may matter, and reports whether it has
// restarted the learning. Other processes are no concern until calls get slower.
func (t *Tuner) followHost(m *mix, s *Sample) bool {
	const minSlowCalls, maxSlowCalls = 2, 4
	if t.FreeCores == nil || t.modelError == 0 {
		return false
	}
	host := &t.host
	if host.busy {
		host.free = t.FreeCores()
		if host.free > freeAbove {
			host.busy = false
			t.returnToHost()
		}
		return !host.busy
	}
	holder := t.recordHolder()
	if s.Seconds < slowCall*holder.record.seconds || !slices.ContainsFunc(m.devices, t.onHost) {
		host.slowCalls = max(host.slowCalls-1, 0)
		return false
	}
	recent := math.Sqrt(host.slowSeconds * s.Seconds)
	host.slowCalls = min(host.slowCalls+1, maxSlowCalls)
	host.slowSeconds = s.Seconds
	host.free = t.FreeCores()
	if host.slowCalls < minSlowCalls || host.free > busyBelow {
		return false
	}
	host.busy = true
	host.slowCalls = 0
	t.leaveHost(holder, recent)
	return true
}

// leaveHost restarts on the record holder's devices other than the host, if those should be about
// as fast as the seconds that calls now take. tryFreeCores brings back the cores that are free.
func (t *Tuner) leaveHost(holder *mix, seconds float64) {
	others := slices.DeleteFunc(slices.Clone(holder.devices), t.onHost)
	if len(others) == 0 || len(others) == len(holder.devices) {
		t.restartFrom(t.best, holder)
		return
	}
	m := t.mixOf(others)
	for i, d := range others {
		m.lines[i] = holder.record.lines[slices.Index(holder.devices, d)]
	}
	expected := balanceLines(m.lines, m.proposed)
	withMove := expected + t.moveCost(t.best.step, m)/t.expectedCalls()
	if m.refused || withMove >= slowCall*seconds {
		t.restartFrom(t.best, holder)
		return
	}
	m.forget(0)
	t.adopt(m, expected)
	m.seconds = expected
	t.restartFrom(m, holder)
}

// returnToHost goes back to what was best before the host got busy.
func (t *Tuner) returnToHost() {
	m := t.recordHolder()
	if m.record.step != nil {
		m.step = m.record.step
		m.seconds = m.record.seconds
		copy(m.lines, m.record.lines)
	}
	t.restartFrom(m, m)
}

// restartFrom makes m the best mix, and forgets all lines but those of the holder's record.
func (t *Tuner) restartFrom(m, holder *mix) {
	const callsBeforeReview = 3 // one would be a poor guide
	t.best = m
	t.challenger = nil
	t.rechecking = false
	t.relearn()
	clear(t.known)
	for i, l := range holder.record.lines {
		t.known[holder.devices[i]] = l
	}
	m.forget(0)
	m.step.runs = 0
	holder.lostAt = t.calls
	t.reviewAt += callsBeforeReview
}

// fitsFreeCores reports whether a device has cores to itself, as far as it needs them.
func (t *Tuner) fitsFreeCores(d int) bool {
	const (
		// A call under fewTimeSlices seconds cannot wait for its turn on a core.
		fewTimeSlices = 25e-3
		// Under minFree no cores count as free. Above, a part may be overbooked times what is.
		minFree, overbooked = 0.15, 1.2
	)
	hasParts := t.wholes < len(t.Devices)
	if !t.host.busy || !t.onHost(d) || t.best.seconds > fewTimeSlices || !hasParts {
		return true
	}
	return t.host.free > minFree && t.Devices[d].fraction() < overbooked*t.host.free
}

// tryFreeCores starts the first trial of the record holder's devices on as many cores as a busy
// host has free, and reports whether it did.
func (t *Tuner) tryFreeCores() bool {
	if !t.host.busy {
		return false
	}
	devices := t.recordHolder().devices
	at := slices.IndexFunc(devices, t.onHost)
	if at < 0 {
		return false
	}
	for _, d := range slices.Backward(t.sizesOf(t.owner(devices[at]))) {
		if !t.fitsFreeCores(d) {
			continue
		}
		m := t.mixWith(devices, at, d)
		if m == t.best || m.losses > 0 || m.count > 0 || m.refused {
			return false
		}
		t.try(m)
		return true
	}
	return false
}
