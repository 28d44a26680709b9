package tune

// This file bounds what trials may cost: in time, by the exploration budget, and in moves of
// resident data.

const (
	// The budget earns budgetRate of each call, and stops at maxBudgetCalls.
	budgetRate, maxBudgetCalls = 0.025, 20.0
	// A loop on resident data has dearer trials, and so gets loopBudgetCalls in place of the
	// allowance. It may be short, so the difference is paid out at budgetRate too.
	loopBudgetCalls = 12
)

// Resident data may move firstMoves times over for each device beyond the first, and once more
// for every so many steps or seconds.
const firstMoves, stepsPerMove, secondsPerMove = 1.5, 500, 20

// allowance is the budget to start from, for calls of that time. Brief calls get more calls'
// worth, since they are noisier and half a millisecond is lost in any process's start.
func allowance(seconds float64) float64 {
	const calls, briefCalls, unnoticed = 1.5, 6, 500e-6
	return max(calls*seconds, min(briefCalls*seconds, unnoticed))
}

// openBudget sets the budget, once the best mix's time is known.
func (t *Tuner) openBudget() {
	t.budget = allowance(t.best.seconds)
	if t.Resident {
		t.deferredBudget = loopBudgetCalls*t.best.seconds - t.budget
	}
}

// isFrugal reports whether nothing suggests a much better mix, so that trials pay for first uses
// too, and stop while the budget is overdrawn.
func (t *Tuner) isFrugal() bool { return !t.Resident && !t.slowerThanPredicted && t.relearnedAt == 0 }

// mustSaveFor reports whether a candidate has to wait until the budget's debt is paid. One that is
// expected to win clearly need not, nor one that only drops devices.
func (t *Tuner) mustSaveFor(c candidate) bool {
	const clearWin = 0.8
	return t.budget < 0 && t.isFrugal() && t.addsDevice(c.mix) && c.expected > clearWin*t.best.seconds
}

func (t *Tuner) maxBudget() float64 {
	const moves = 3
	return maxBudgetCalls*t.best.seconds + moves*t.MoveSeconds
}

// earn adds to the budget for a call of the best mix. A hiccup earns no more than two calls do.
func (t *Tuner) earn(s *Sample) {
	earned := budgetRate * float64(1+s.Untimed) * min(s.Seconds, 2*t.best.seconds)
	extra := min(earned, t.deferredBudget)
	t.deferredBudget -= extra
	t.budget = min(t.budget+earned+extra, max(t.budget, t.maxBudget()))
}

// chargeTrial pays for a call of the challenger. A recheck is paid apart from the budget.
func (t *Tuner) chargeTrial(s *Sample) {
	seconds := t.trialLoss(s) * float64(1+s.Untimed)
	if t.rechecking {
		t.recheckCost += seconds
	} else {
		t.budget -= seconds
	}
}

// trialLoss returns what a call of the challenger has cost over one of the best mix. If it only
// added devices, and those were early, a long delay was a hiccup of the others.
func (t *Tuner) trialLoss(s *Sample) float64 {
	m := t.challenger
	best := t.best.seconds
	if !t.Resident && len(m.devices) > len(t.best.devices) && t.addedDevicesWereEarly(s) {
		return min(s.Seconds-best, max(best/3, t.JoinSeconds))
	}
	return s.Seconds - best
}

// risk returns what a candidate's trial is expected to cost, with the data's way there and back.
// If there is data to move, it sets the mix's proposed shares to those of the trial.
func (t *Tuner) risk(c candidate) float64 {
	m := c.mix
	risk := max(c.expected-t.best.seconds, 0)
	if m.count > 0 && m.losses > 0 {
		risk *= trialLength / 2
	}
	if t.MoveSeconds == 0 {
		return risk
	}
	if m.count == 0 {
		t.seedLines(m)
		balanceLines(m.lines, m.proposed)
	} else {
		m.proposeStep()
	}
	moves := 2 * t.moveCost(t.best.step, m)
	if t.modelError < grossModelError && t.extrapolates(m) {
		return risk + moves
	}
	// What a sure winner saves will pay for its moves.
	savings := max(t.best.seconds-c.expected, 0) * t.expectedCalls()
	return risk + max(moves-savings, 0)
}

// extrapolates reports whether a mix's proposed shares give a device far more than it was measured with.
func (t *Tuner) extrapolates(m *mix) bool {
	for i, d := range m.devices {
		l := t.lineOf(d)
		if !l.measured || m.proposed[i] > maxExtrapolation*l.share {
			return true
		}
	}
	return false
}

// chargeMove pays for moving the data from where a step had it to where a mix's step has it.
func (t *Tuner) chargeMove(from *Step, to *mix) {
	to.proposeStep()
	t.budget -= t.moveCost(from, to)
	t.Moved += t.movedFraction(from, to)
}

// moveCost returns the seconds to move the data from where a step has it to where a mix's
// proposed shares would.
func (t *Tuner) moveCost(from *Step, to *mix) float64 {
	return t.MoveSeconds * t.movedFraction(from, to)
}

// movedFraction returns the part of the data that moveCost prices.
func (t *Tuner) movedFraction(from *Step, to *mix) float64 {
	if t.MoveSeconds == 0 {
		return 0
	}
	stays := 0.0
	for i, d := range to.devices {
		for _, old := range from.mix.devices {
			if t.owner(d) == t.owner(old) {
				stays += min(to.proposed[i], from.Shares[old])
			}
		}
	}
	return 1 - stays
}

// mayMove reports whether the data may go from the best step to a mix's proposed shares. The
// budget alone would allow that ever more often on a noisy machine, where every layout wins sometimes.
func (t *Tuner) mayMove(m *mix) bool {
	allowed := firstMoves + float64(t.calls+t.untimed)/stepsPerMove + t.elapsed/secondsPerMove
	fraction := t.movedFraction(t.best.step, m)
	return t.Moved+fraction <= allowed*float64(t.wholes-1) || fraction < ProbeShare
}
