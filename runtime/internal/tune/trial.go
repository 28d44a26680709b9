package tune

import (
	"math"
	"slices"
)

// This file runs a challenger's trial, and decides it.

const (
	// balancingCalls is the most that a trial has to find its shares.
	balancingCalls = 6
	// trialLength is the calls for which those shares are measured, and the fewest between two retrials.
	trialLength = 4
)

// try starts a mix's trial, with balanced shares.
func (t *Tuner) try(m *mix) {
	if m.count == 0 {
		t.estimates.forget(m) // any earlier calls had other shares
		t.seedLines(m)
		t.adopt(m, balanceLines(m.lines, m.proposed))
	} else if m.balancedRatio < 1-minGain {
		_, balanced := m.proposeBalanced()
		t.adopt(m, balanced)
	}
	t.beginTrial(m)
}

// beginTrial starts a mix's trial with the step that it has.
func (t *Tuner) beginTrial(m *mix) {
	m.forget(0)
	m.step.runs = 0
	t.challenger = m
	t.trialBeganAt = t.calls
	t.warmUpSeconds = math.Inf(1)
}

// judge takes in a call of the challenger. It ends the trial, or lets it go on with better shares.
func (t *Tuner) judge() {
	m := t.challenger
	t.refit(m)
	if len(m.devices) == 1 && m.everTimed == 1 {
		t.forgetProbes(m.devices[0])
	}
	seconds, standardError := t.estimate(m)
	now, balanced := m.proposeBalanced()
	m.balancedRatio = balanced / now
	toBeat := t.timeToBeat(m)
	winMargin, lossMargin := m.margins(standardError)
	measuredEnough := m.samples >= trialLength
	wins := seconds < toBeat*(1-winMargin)

	mayInterrupt := !wins || m.hasIdleDevice() || t.Staged || t.best.seconds < briefCall
	if !m.interrupted && t.hasDeviceBetterAlone(m, balanced) && mayInterrupt {
		m.interrupted = true
		m.forget(0) // the mix is to start again from what the device shows alone
		t.rejectChallenger()
		return
	}
	winsClearly := measuredEnough && seconds < toBeat*(1-2*standardError)
	if wins && (!m.hasIdleDevice() || winsClearly) {
		t.promoteChallenger()
		return
	}

	onceBalanced := seconds * balanced / m.seconds
	mayBeUnlucky := t.mayBeUnlucky(m)
	growing := m.hasUnderusedDevice()
	tooLong := t.calls-t.trialBeganAt >= balancingCalls+trialLength
	tooDear := !t.rechecking && t.budget < -allowance(t.best.seconds) && onceBalanced > toBeat
	loses := !growing && onceBalanced > toBeat*(1+lossMargin)
	if tooLong || (tooDear || loses) && !mayBeUnlucky {
		t.rejectChallenger()
		return
	}

	newShares := growing && t.adopt(m, balanced)
	if !newShares {
		newShares = t.adoptIfBetter(m, now, balanced, max(minGain, m.standardError()/2))
	}
	pointless := m.hasIdleDevice() && !wins && !mayBeUnlucky
	if !newShares && (measuredEnough || pointless) {
		t.rejectChallenger()
	}
}

// forgetProbes lets the mixes start afresh that lost while a device had only a small share, now
// that it has run alone. They showed little but its fixed costs.
func (t *Tuner) forgetProbes(d int) {
	if t.uses(t.best.devices, d) {
		return
	}
	for _, m := range t.mixes {
		i := slices.Index(m.devices, d)
		if i >= 0 && m.lines[i].share < telling {
			m.forget(0)
		}
	}
}

// margins returns the parts of timeToBeat by which a challenger must be faster to win, and slower
// to lose, given the standard error of its estimate.
func (m *mix) margins(standardError float64) (win, loss float64) {
	win, loss = standardError, standardError
	if m.samples >= trialLength {
		win = standardError / 2
	}
	if m.losses > 0 { // the estimate holds the mix's earlier trials too
		loss = hopefulErrors * standardError
	}
	return win, loss
}

// mayBeUnlucky reports whether a challenger has had too few calls to lose by so little. One
// unlucky call must not end a trial.
func (t *Tuner) mayBeUnlucky(m *mix) bool {
	const unlucky = 1.5 // times the best mix's time
	if m.losses == 0 {
		return m.samples == 1 && t.estimatedSeconds(m) < unlucky*t.best.seconds
	}
	return m.count < trialLength/2 && m.past(0).seconds < unlucky*t.best.seconds
}

// timeToBeat returns the time under which a mix replaces the best. Fewer devices or cores need
// hardly gain; more must, and several after one clearly, since they have more ways to be late.
func (t *Tuner) timeToBeat(m *mix) float64 {
	best := t.best
	switch {
	case len(m.devices) < len(best.devices) && best.hasIdleDevice():
		return best.seconds * (1 + minGain)
	case t.size(m) < t.size(best), len(m.devices) == len(best.devices) && t.MoveSeconds == 0:
		return best.seconds * (1 - minGain/4)
	case len(best.devices) == 1 && len(m.devices) > 1:
		return best.seconds - max(minGain*best.seconds, t.JoinSeconds/2)
	}
	return best.seconds * (1 - minGain)
}

// hasDeviceBetterAlone reports whether a device that a challenger has brought in should rather
// be tried alone. balanced is the challenger's time with balanced shares.
func (t *Tuner) hasDeviceBetterAlone(m *mix, balanced float64) bool {
	if len(m.devices) == 1 {
		return false
	}
	// Where copies and the CPU contend, a mix says little of a device. That matters if the model says little too.
	misleading := t.Staged && t.modelError > trustedModelError
	for i, d := range m.devices {
		if t.uses(t.best.devices, d) {
			continue
		}
		if t.isCloseBehind(d) && t.isPromisingAlone(d) {
			return true
		}
		faster := m.lines[i].at(1) < min(balanced-m.joinSeconds(), t.deviceSeconds())
		if t.mayRunAlone(d) && (misleading || faster) {
			return true
		}
	}
	return false
}

// addedDevicesWereEarly reports whether, in a call of the challenger, the devices that the best
// mix lacks finished well within the best mix's time.
func (t *Tuner) addedDevicesWereEarly(s *Sample) bool {
	const early = 0.8
	for _, d := range t.challenger.devices {
		if !slices.Contains(t.best.devices, d) && s.Times[d] > early*t.best.seconds {
			return false
		}
	}
	return true
}

// promoteChallenger ends the trial, and makes the challenger the best mix.
func (t *Tuner) promoteChallenger() {
	winner, loser := t.challenger, t.best
	t.endTrial(loser)
	if loser.count > 0 {
		now, balanced := loser.proposeBalanced()
		loser.balancedRatio = balanced / now
	}
	t.best = winner
	t.changedAt = t.calls
	clear(winner.drifts)
	t.rebalance()
}

// rejectChallenger ends the trial, and keeps the best mix.
func (t *Tuner) rejectChallenger() {
	t.endTrial(t.challenger)
	t.reviewAt = t.calls
	if t.isSearching() && t.MoveSeconds == 0 {
		t.reviewAt += trialLength - 1 // the next challenger needs calls of the best mix just before its own
	} else {
		t.explore()
	}
}

func (t *Tuner) endTrial(loser *mix) {
	loser.losses++
	loser.lostAt = t.calls
	t.challenger = nil
	t.trialEndedAt = t.calls
}
