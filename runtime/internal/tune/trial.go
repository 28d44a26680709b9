package tune

import (
	"cmp"
	"math"
	"slices"
)

// try starts a mix's trial.
func (t *Tuner) try(m *mix) {
	if m.count == 0 {
		t.seed(m)
		t.move(m, balance(m.lines, m.spare))
	} else {
		if m.balanced < 1-minGain {
			_, balanced := t.forecast(m)
			t.move(m, balanced)
		}
		m.forget(0)
	}
	t.open(m)
}

// open starts a mix's trial with the step that it has.
func (t *Tuner) open(m *mix) {
	m.step.runs = 0
	t.rival, t.trialAt, t.warmth = m, t.calls, math.Inf(1)
}

// cold reports whether one of a step's first calls may have paid for something that later
// ones will not: drivers compile, allocate and pin at first use.
func (t *Tuner) cold(m *mix, s *Sample) (cold bool) {
	// Pools fill over a few calls. A plan that allocates at every call does not get faster.
	const mostCold = 3
	filling := m.step.runs == 1 || m.step.runs <= mostCold && s.Seconds < 0.8*m.step.last
	m.step.last = s.Seconds
	for i, d := range m.devices {
		if l := &m.lines[i]; filling && s.Allocated != nil && s.Allocated[d] && l.measured && s.Times[d] > s.Seconds/2 {
			cold = cold || s.Times[d] > 1.3*min(l.at(s.Shares[d]), max(l.seconds, t.Devices[d].at(s.Shares[d])))
		}
		if s.Shares[d] == 0 || m.step.runs > 1 {
			continue
		}
		if t.ran[t.owner(d)] && t.watching && m == t.rival {
			continue // it is expected to be slow, and each call is dear
		} else if t.ran[t.owner(d)] {
			// A share far above any before may need staging memory pinned for it.
			surprise := 1.8
			if len(m.devices) > 1 && s.Shares[d] > 4*m.lines[i].share {
				surprise = 1.1
			}
			cold = cold || s.Times[d] > surprise*m.lines[i].at(s.Shares[d]) && s.Times[d] > 1.1*min(m.step.Seconds, t.best.level)
		} else {
			cold = cold || s.Times[d] > t.busy()/4
		}
		t.ran[t.owner(d)] = true
	}
	return cold
}

// warming reports whether a trial's brief call may still be slow only because other
// devices ran before it: threads wake and caches fill over a few calls.
func (t *Tuner) warming(s *Sample, switched bool) bool {
	m, level := t.rival, t.best.level
	woken := slices.ContainsFunc(m.devices, func(d int) bool { return !t.uses(t.best.devices, d) })
	if m.losses > 0 && (switched || !woken) { // to skip only slow calls would flatter it
		t.warmth = s.Seconds
		return switched && level < fleeting
	}
	if m.losses > 0 {
		level *= 1.15
	} else if len(m.devices) > len(t.best.devices) && t.early(m, s) {
		return false // the new devices are warm enough
	}
	last := t.warmth
	t.warmth = 0
	if level > fleeting || s.Seconds < level || s.Seconds > 2.5*level || s.Seconds > 0.95*last {
		return false
	}
	t.warmth = s.Seconds
	t.trialAt++
	return true
}

// charge pays for a trial's call. Watching has an account of its own.
func (t *Tuner) charge(seconds float64) {
	if t.watching {
		t.watchCost += seconds
	} else {
		t.credit -= seconds
	}
}

// early reports whether the devices that a rival adds to the best mix finished well before its time.
func (t *Tuner) early(m *mix, s *Sample) bool {
	return !slices.ContainsFunc(m.devices, func(d int) bool { return !slices.Contains(t.best.devices, d) && s.Times[d] > 0.8*t.best.level })
}

// excess returns what a trial's call has cost. If devices were only added, and they were
// early, a long delay was a hiccup of the others.
func (t *Tuner) excess(m *mix, s *Sample) float64 {
	level := t.best.level
	if m.losses > 0 && !t.watching { // a hiccup would have come anyway
		return min(s.Seconds, 1.1*t.seconds(m)) - level
	}
	if t.Resident || len(m.devices) <= len(t.best.devices) || !t.early(m, s) {
		return s.Seconds - level
	}
	return min(s.Seconds-level, max(level/3, t.JoinSeconds))
}

// judge ends the trial, or lets it go on with better shares.
func (t *Tuner) judge() {
	m, best := t.rival, t.best
	t.refit(m)
	seconds, doubt := t.standing(m)
	now, balanced := t.forecast(m)
	m.balanced = balanced / now
	mark, hope := t.mark(m), seconds*balanced/m.level
	enough, sure, lost := maxSupport, doubt, doubt
	if m.losses > 0 { // the standings have its earlier trials too
		enough, lost = bout, hopeful*doubt
	}
	if m.support >= enough {
		sure /= 2
	}
	if m.losses > 0 && m.support >= enough/2 && t.MoveSeconds == 0 { // a change is free, and easily undone
		sure = doubt / 4
	}
	growing := m.slack()
	wins := seconds < mark*(1-sure)
	// One unlucky call must not end a trial.
	last, _, _ := m.past(0)
	hasty := m.support == 1 && m.losses == 0 && seconds < 1.5*best.level || m.losses > 0 && m.count < bout/2 && last < 1.5*best.level
	over := t.calls-t.trialAt >= maxTrial+enough || !t.watching && !hasty && t.credit < -allowance(best.level) && hope > mark
	switch outshone := !m.paused && t.outshone(m, balanced); {
	case outshone && (!wins || m.idle() || t.Staged || best.level < fleeting):
		m.paused = true
		m.forget(0) // it is to start again from what the device shows alone
		t.dismiss()
	case wins && (!m.idle() || m.support >= enough && seconds < mark*(1-2*doubt)):
		t.crown(m)
	case over, !growing && !hasty && hope > mark*(1+lost):
		t.dismiss()
	case growing && t.move(m, balanced), t.improve(m, now, balanced, max(minGain, m.doubt()/2)):
	case m.support >= enough, m.idle() && !wins && !hasty:
		t.dismiss()
	}
}

// mark returns the time that a rival must beat. Fewer devices or cores need only not
// lose; more must gain, and a first mix clearly, since it has more ways to be late.
func (t *Tuner) mark(m *mix) float64 {
	switch level := t.best.level; {
	case len(m.devices) < len(t.best.devices) && t.best.idle():
		return level * (1 + minGain)
	case t.size(m) < t.size(t.best), len(m.devices) == len(t.best.devices) && t.MoveSeconds == 0:
		return level * (1 - minGain/4)
	case len(t.best.devices) == 1 && len(m.devices) > 1:
		return level - max(minGain*level, t.JoinSeconds/2)
	default:
		return level * (1 - minGain)
	}
}

// size counts a mix's devices, and parts as fractions.
func (t *Tuner) size(m *mix) (sum float64) {
	for _, d := range m.devices {
		sum += cmp.Or(t.Devices[d].Part, 1)
	}
	return sum
}

// slack reports whether a device finished so early that it should get more,
// whatever its line says: a small share shows little but fixed costs.
func (m *mix) slack() bool {
	last := m.level - m.join()
	return slices.ContainsFunc(m.lines, func(l line) bool { return l.share*float64(len(m.lines)) < 0.5 && l.at(2.5*l.share) < 0.9*last })
}

// outshone reports whether a device that a rival has brought in would do better alone.
func (t *Tuner) outshone(m *mix, balanced float64) bool {
	// Where devices fight, a mix says little of them. That matters if the model says little too.
	misleading := t.Staged && t.miss > 2
	for i, d := range m.devices {
		if l := &m.lines[i]; len(m.devices) > 1 && !t.uses(t.best.devices, d) &&
			(t.closeBehind(d) && t.promises(d) || t.canRunAll(d) && (misleading || l.at(1) < min(balanced-m.join(), t.busy()))) {
			return true
		}
	}
	return false
}

// fighting is the factor by which devices slow each other if they fight over memory or cores.
const fighting = 1.3

// crowded returns the most by which a mix slows a device that has also run alone, or 0
// if none has.
func (t *Tuner) crowded(m *mix) (factor float64) {
	for _, single := range t.mixes {
		if i := slices.Index(m.devices, single.devices[0]); i >= 0 && len(single.devices) == 1 && single != m && single.count > 0 && m.lines[i].share > 0.2 {
			factor = max(factor, m.lines[i].seconds/single.lines[0].at(m.lines[i].share))
		}
	}
	return factor
}

// idle reports whether a device, though balanced, does too little to matter.
func (m *mix) idle() bool {
	return len(m.lines) > 1 && slices.ContainsFunc(m.lines, func(l line) bool { return l.share*float64(len(m.lines)-1) < minGain })
}

func (t *Tuner) crown(m *mix) {
	if t.seconds(m) < 0.9*t.best.level && m.losses == 0 {
		t.refill(m.level) // the model was wrong, and may be again
	}
	t.best.losses, t.best.lostAt = t.best.losses+1, t.calls
	if t.best.count > 0 {
		now, balanced := t.forecast(t.best)
		t.best.balanced = balanced / now
	}
	t.best, t.rival, t.upsetAt, t.triedAt = m, nil, t.calls, t.calls
	clear(m.drifts)
	// A device that has won alone runs once more, since a mix's trial would be long.
	if !t.rebalance() && len(m.devices) > 1 {
		t.explore()
	}
}

func (t *Tuner) dismiss() {
	t.rival.losses, t.rival.lostAt = t.rival.losses+1, t.calls
	t.rival, t.reviewAt, t.triedAt = nil, t.calls, t.calls
	if t.searches() && t.MoveSeconds == 0 {
		t.reviewAt += bout - 1 // the next rival, too, is to be compared with calls just before its own
	} else {
		t.explore()
	}
}

// Round tells the tuner the shares that the plan of a new step really gives, or nil
// if there is no such plan. It reports whether the step should still run.
func (t *Tuner) Round(step *Step, shares []float64) bool {
	m := step.mix
	if step != t.Next() {
		return false
	}
	if shares == nil {
		t.refuse(m)
		return false
	}
	asked := finish(m.lines, m.planned())
	for i, d := range m.devices {
		t.grain = max(t.grain, math.Abs(shares[d]-step.Shares[d]))
		m.spare[i] = shares[d]
	}
	step.Shares = shares
	if m != t.rival {
		return true
	}
	late := finish(m.lines, m.spare) > 1.1*max(asked, t.best.level)
	missing := false
	for i, d := range m.devices {
		late, missing = late || !m.lines[i].measured && !t.inTime(d, shares[d]), missing || shares[d] == 0
	}
	if missing || late && len(m.devices) > 1 {
		t.refuse(m)
		return false
	}
	return true
}

// refuse gives up a mix for good. The first mix, which has run, takes over from the best.
func (t *Tuner) refuse(m *mix) {
	first := t.mixes[0]
	if m.impossible = m != first; m == t.rival {
		t.dismiss()
	} else {
		t.best, first.step = first, &Step{Shares: t.Shares, Steal: t.Steal, mix: first, runs: 1}
	}
}
