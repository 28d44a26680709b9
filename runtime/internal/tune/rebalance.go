package tune

import (
	"math"
	"slices"

	"github.com/hpart/hpart/internal/balance"
	"github.com/hpart/hpart/runtime/internal/measured"
)

// This file changes the shares within a mix.

// Stealing needs more pieces. Below WorthStealing seconds they cost more than a
// wrong split does, and above alwaysSteal less than the noise of a right one.
const WorthStealing, alwaysSteal = 6e-3, 40e-3

// rebalance improves the best mix's shares. It reports whether the new ones should be so
// much faster that the mix's measured time is stale.
func (t *Tuner) rebalance() (stale bool) {
	const (
		// A change of shares must gain so many standard errors of the mix's time.
		settledErrors, settlingErrors = 2.5, 0.5
		staleBelow                    = 0.95
	)
	m := t.best
	t.refit(m)
	if t.modelError == 0 {
		t.openBudget()
	}
	onlyFirstStep := m.step.runs > t.calls
	if t.modelError == 0 || onlyFirstStep && t.calls <= settlingCalls {
		t.judgeModel()
	}
	m.noteRecord()
	t.scheduleReview()
	errors := settledErrors
	if t.calls-t.changedAt < settlingCalls {
		errors = settlingErrors
	}
	now, balanced := m.proposeBalanced()
	changed := t.adoptIfBetter(m, now, balanced, max(minGain, errors*m.standardError()))
	if !changed {
		return false
	}
	t.reviewAt = t.calls
	return balanced < staleBelow*now
}

// scheduleReview sets reviewAt: the longer nothing has changed, the later.
func (t *Tuner) scheduleReview() {
	const (
		// reviewEvery is the seconds in which a review's few microseconds are lost.
		reviewEvery = 4e-3
		// Calls of any length may go so many in a row without a review.
		fewCalls = 4
	)
	gap := 1
	age := t.calls - t.changedAt
	if age > settlingCalls {
		affordable := int(min(reviewEvery/t.best.seconds, window))
		gap = min(age/3, max(fewCalls, affordable))
	}
	t.reviewAt = t.calls + gap
	retrial := t.nextRetrial()
	if retrial > t.calls {
		t.reviewAt = min(t.reviewAt, retrial)
	}
}

// judgeModel compares the first step's calls with the model. The more there are, the less of their
// time can be put down to cold caches.
func (t *Tuner) judgeModel() {
	m := t.best
	cold := measured.ColdCall / float64(m.everTimed)
	t.modelError = t.errorOfModel(m)
	t.slowerThanPredicted = m.seconds > trustedModelError*FinishTime(t.Devices, m.step.Shares)+cold
}

// errorOfModel returns the largest factor between a line of a mix and the model, at least 1.
func (t *Tuner) errorOfModel(m *mix) float64 {
	worst := 1.0
	for i, d := range m.devices {
		l := &m.lines[i]
		if l.measured {
			ratio := l.seconds / t.Devices[d].at(l.share)
			worst = max(worst, ratio, 1/ratio)
		}
	}
	return worst
}

// refit fits a mix's lines to its calls, and makes them the latest that are known of its devices.
func (t *Tuner) refit(m *mix) {
	m.fit(t.Devices)
	t.poolLikeDevices(m)
	for i, d := range m.devices {
		if m.lines[i].measured {
			t.known[d] = m.lines[i]
		}
	}
}

// poolLikeDevices gives devices that the model holds equal one line, unless they differ by more
// than noise. The slowest of many noisy times is always late, and chasing it would unbalance them.
func (t *Tuner) poolLikeDevices(m *mix) {
	const noiseErrors = 3.5 // standard errors that still count as noise
	if len(m.devices) < 3 || len(m.devices) > maxSearched {
		return
	}
	for i, d := range m.devices {
		isLike := func(other int) bool { return t.Devices[other] == t.Devices[d] }
		if slices.IndexFunc(m.devices, isLike) < i {
			continue
		}
		var sum line
		n := 0.0
		for j, l := range m.lines {
			if isLike(m.devices[j]) && l.measured {
				n++
				sum.share += l.share
				sum.seconds += l.seconds
				sum.elasticity += l.elasticity
				sum.noise += l.noise
			}
		}
		mean := line{share: sum.share / n, seconds: sum.seconds / n, elasticity: sum.elasticity / n, noise: sum.noise / n, measured: true}
		limit := noiseErrors * mean.noise / math.Sqrt(float64(max(m.samples, 1)))
		for j, l := range m.lines {
			comparable := isLike(m.devices[j]) && l.measured && near(l.share, mean.share)
			if comparable && math.Abs(l.seconds/mean.at(l.share)-1) < limit {
				m.lines[j] = mean
			}
		}
	}
}

// adoptIfBetter adopts a mix's proposed shares if they gain that part of its time, or if its step
// can stop stealing. now and balanced come from proposeBalanced. It reports whether the step changed.
func (t *Tuner) adoptIfBetter(m *mix, now, balanced, gain float64) bool {
	const hysteresis = 1.5 // keeps a call near a threshold of shouldSteal from flapping
	stopsStealing := m.step.Steal && !m.shouldSteal(hysteresis*balanced)
	saved := now - balanced - t.moveCost(m.step, m)/t.expectedCalls()
	saved -= t.planSeconds / float64(max(t.calls+t.untimed, settlingCalls)) // young shares seldom last
	worthwhile := saved > gain*now || stopsStealing
	if !worthwhile || m != t.challenger && !t.mayMove(m) {
		return false
	}
	return t.adopt(m, balanced)
}

// adopt gives a mix a step with its proposed shares, which should take so many seconds. It
// reports false, and keeps the old step, if the plan would be the same.
func (t *Tuner) adopt(m *mix, seconds float64) bool {
	m.dampProposal()
	step := &Step{
		Shares:  make([]float64, len(t.Devices)),
		Seconds: seconds,
		Steal:   m.shouldSteal(seconds) && !t.Resident,
		mix:     m,
	}
	distance := 0.0
	for i, d := range m.devices {
		step.Shares[d] = m.proposed[i]
		if m.step != nil {
			distance = max(distance, math.Abs(m.proposed[i]-m.step.Shares[d]))
		}
	}
	if m.step != nil && distance <= t.granularity && step.Steal == m.step.Steal {
		return false
	}
	if m.count > 0 {
		join := max(m.joinSeconds(), 0)
		after := finishTime(m.lines, m.proposed) + join
		before := finishTime(m.lines, m.proposeStep()) + join
		t.estimates.allowForNewShares(m, after/before)
	}
	m.step = step
	return true
}

// proposeStep copies the shares of the mix's step to proposed, and returns that.
func (m *mix) proposeStep() []float64 {
	for i, d := range m.devices {
		m.proposed[i] = m.step.Shares[d]
	}
	return m.proposed
}

// proposeBalanced stores balanced shares in proposed. It returns the time of a call with the
// shares of the mix's step, and with those.
func (m *mix) proposeBalanced() (now, balanced float64) {
	if len(m.devices) == 1 {
		m.proposed[0] = 1
		return m.seconds, m.seconds
	}
	join := m.joinSeconds()
	now = finishTime(m.lines, m.proposeStep()) + join
	balanced = balanceLines(m.lines, m.proposed) + join
	return now, balanced
}

// dampProposal halves the change to the proposed shares if it would undo most of the last change.
// Where devices contend for memory, times are steeper than any line, and the shares would swing.
func (m *mix) dampProposal() {
	const leastUndone, mostUndone = 0.7, 1.5
	if m.count < 2 {
		return
	}
	now := m.past(0).shares
	before := m.past(1).shares
	var undone, lastChange float64
	for i := range now {
		change := now[i] - before[i]
		undone += (now[i] - m.proposed[i]) * change
		lastChange += change * change
	}
	if lastChange == 0 || undone < leastUndone*lastChange || undone > mostUndone*lastChange {
		return
	}
	for i := range now {
		from := max(now[i], min(m.proposed[i], ProbeShare)) // all its work may have been stolen
		m.proposed[i] = (m.proposed[i] + from) / 2
	}
	balance.Normalize(m.proposed)
}

// shouldSteal reports whether a step with the proposed shares, of so many seconds, should steal.
func (m *mix) shouldSteal(seconds float64) bool {
	const erratic = 0.3 // a line's noise
	if seconds < WorthStealing || len(m.devices) == 1 {
		return false
	}
	for i, l := range m.lines {
		guessed := !l.measured || m.proposed[i] > 2*l.share
		if guessed || l.noise > erratic {
			return true
		}
	}
	return seconds >= alwaysSteal
}
