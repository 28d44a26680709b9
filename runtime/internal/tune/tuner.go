package tune

import (
	"cmp"
	"math"
	"slices"

	"github.com/hpart/hpart/runtime/internal/measured"
)

const (
	// minGain is the least part of a call's time for which anything is changed.
	minGain = 0.02
	// A call under briefCall seconds is slowed by what ran before it, and several such
	// calls in a row fit into one hiccup of the machine.
	briefCall = 1e-3
	// settlingCalls is how long after a change the shares follow even weak evidence.
	settlingCalls = 12
)

// A Past is what a launch on the host's data has done before it has a tuner.
type Past struct {
	Calls int
	// Elapsed is the seconds of all calls, Fastest those of the fastest, and Predicted the model's for one.
	Elapsed, Fastest, Predicted float64
}

// IsWorthTuning reports whether the launch should get a tuner. That and its first trials cost
// a time which a long run hides. A shorter run must be slower than predicted, or look like going on.
func (p Past) IsWorthTuning() bool {
	const cost, hidden, manyCalls, clearlySlower = measured.LeastFirstTrial, 12, 128, 1.5
	promising := p.Fastest > clearlySlower*p.Predicted || p.Calls >= manyCalls
	return p.Elapsed >= hidden*cost || p.Elapsed >= cost && promising
}

// A Tuner learns one shape of launch. It is not safe for concurrent use. While it
// keeps to one step, it allocates nothing.
type Tuner struct {
	Config
	// wholes is how many of Devices are not parts.
	wholes int

	// known has each device's latest line, from any mix.
	known []line
	// hasRun says of each whole device whether it has run the kernel.
	hasRun []bool
	// modelError is the factor by which the model was wrong about the first mix, either way.
	// It is 0 until a call has been measured.
	modelError float64
	// slowerThanPredicted says that the first mix has shown the model to be far too hopeful.
	slowerThanPredicted bool
	// granularity is the least change of a share that is known to change the plan.
	granularity float64

	// mixes has every mix that was ever considered. The first is that of Config.Shares.
	mixes []*mix
	best  *mix
	// challenger is the mix on trial, or nil.
	challenger *mix
	estimates  estimates
	// previous is the step of the latest call.
	previous *Step

	// calls counts timed calls, and untimed the others. elapsed is the seconds of both.
	calls, untimed int
	elapsed        float64

	// budget is the seconds that trials may still lose.
	budget float64
	// planSeconds is what the latest new step took to plan.
	planSeconds float64
	// deferredBudget is what a loop has yet to get of its first budget.
	deferredBudget float64
	// rechecking says that the latest trial was started by recheck, and recheckCost is what it lost.
	rechecking  bool
	recheckCost float64
	// warmUpSeconds is the time of the trial's latest call if that was a warm-up, or
	// infinity before the trial's first call.
	warmUpSeconds float64

	// These are values of calls.
	trialBeganAt int
	trialEndedAt int
	relearnedAt  int // the latest call of relearn
	changedAt    int // the best mix's speed shifted, or another mix became the best
	reviewAt     int // the next call of review

	host hostLoad

	searchBegun bool
	// rankedMixes caches mixesToRank, and distances caches Distance.
	rankedMixes []*mix
	distances   []float64
	// scratchSet is where sets of devices are built, so that looking one up allocates nothing.
	scratchSet []int
}

// New returns a tuner for a launch that has run once.
func New(c Config) *Tuner {
	t := &Tuner{
		Config:  c,
		known:   make([]line, len(c.Devices)),
		hasRun:  make([]bool, len(c.Devices)),
		elapsed: c.Elapsed,
	}
	for d, share := range c.Shares {
		if c.Devices[d].Part == 0 {
			t.wholes++
		}
		if share > 0 {
			t.hasRun[t.owner(d)] = true
			t.scratchSet = append(t.scratchSet, d)
		}
	}
	t.best = t.mixOf(t.scratchSet)
	t.returnToFirstStep()
	t.previous = t.best.step
	return t
}

// returnToFirstStep makes the first call's step the best.
func (t *Tuner) returnToFirstStep() {
	t.best = t.mixes[0]
	t.best.step = &Step{Shares: t.Shares, Steal: t.Steal, mix: t.best, runs: 1}
}

// Next returns the step for the next call.
func (t *Tuner) Next() *Step {
	if t.challenger != nil {
		return t.challenger.step
	}
	return t.best.step
}

// Best returns the step that the tuner keeps to between trials.
func (t *Tuner) Best() *Step { return t.best.step }

// BestSeconds returns the time of a call with the best step, or 0 if none has been observed.
func (t *Tuner) BestSeconds() float64 { return t.best.seconds }

// Calls returns how many calls have been observed.
func (t *Tuner) Calls() int { return t.calls }

// MayImprove reports whether there may be a better step than the best, now or once the
// machine changes. If not, few calls need be timed.
func (t *Tuner) MayImprove() bool {
	if len(t.best.devices) > 1 {
		return true
	}
	seconds := FinishTime(t.Devices, t.best.step.Shares)
	if t.best.samples > 0 {
		seconds = t.deviceSeconds()
	}
	plausible := hopelessFactor * seconds * max(t.modelError, 1) / 2
	for d := range t.Devices {
		if t.uses(t.best.devices, d) {
			if d >= t.wholes {
				return true // fewer cores may be faster
			}
		} else if t.Devices[d].at(1) < plausible {
			return true
		}
	}
	return false
}

// Unsettled reports whether the next step is likely to depend on the next call's time.
func (t *Tuner) Unsettled() bool {
	newStep := t.best.step.runs < 2 && t.calls > 0
	recentChange := t.calls-t.changedAt <= callsBeforeSearch
	recentTrial := t.calls < t.trialEndedAt+trialLength
	return t.challenger != nil || newStep || recentChange || recentTrial
}

// Observe records a call. It learns nothing from one whose step is no longer the next.
func (t *Tuner) Observe(step *Step, s *Sample) {
	if !(s.Seconds > 0) {
		return
	}
	m := step.mix
	weight := float64(1 + s.Untimed)
	if step != t.Next() {
		t.budget -= min(max(s.Seconds-t.best.seconds, 0), m.seconds) * weight
		return
	}
	switched := t.previous.mix != m && !t.Resident
	if t.previous != step {
		t.chargeMove(t.previous, m)
		t.previous = step
	}
	t.calls++
	t.untimed += s.Untimed
	t.budget -= s.Overhead
	t.planSeconds = cmp.Or(s.Overhead, t.planSeconds)
	if t.followHost(m, s) {
		return
	}
	step.runs++
	onTrial := m == t.challenger
	setsUp := slices.ContainsFunc(m.devices, func(d int) bool { return !t.hasRun[t.owner(d)] }) // isWorthSetUp has allowed for that
	if t.noteFirstUse(m, s) {
		if onTrial && !setsUp && t.isFrugal() {
			t.chargeTrial(s)
		}
		return
	}
	if onTrial && t.noteWarmUp(s, switched) {
		t.chargeTrial(s)
		return
	}
	t.elapsed += s.Seconds * weight
	m.add(s)
	// A brief call just after another mix's is slow, but a challenger needs some estimate.
	if !switched || s.Seconds > briefCall || onTrial && m.count == 1 {
		t.estimates.add(m, s.Seconds, s.Untimed)
	}
	if onTrial {
		t.chargeTrial(s)
		t.judge()
		return
	}
	t.earn(s)
	if m.detectShift() {
		t.followShift()
	}
	if t.calls >= t.reviewAt {
		t.review()
	}
}

// review balances the best mix, and looks for a challenger unless that has just changed the time to beat.
func (t *Tuner) review() {
	stale := t.rebalance()
	if !stale {
		t.explore()
	}
}

// Round tells the tuner the shares that the plan of a new step really gives, or nil
// if there is no such plan. It reports whether the step should still run.
func (t *Tuner) Round(step *Step, shares []float64) bool {
	if step != t.Next() {
		return false
	}
	m := step.mix
	if shares == nil {
		t.refuse(m)
		return false
	}
	asked := finishTime(m.lines, m.proposeStep())
	for _, d := range m.devices {
		t.granularity = max(t.granularity, math.Abs(shares[d]-step.Shares[d]))
	}
	step.Shares = shares
	if m != t.challenger {
		return true
	}
	const tolerance = 1.1
	late := finishTime(m.lines, m.proposeStep()) > tolerance*max(asked, t.best.seconds)
	missing := false
	for i, d := range m.devices {
		late = late || !m.lines[i].measured && !t.mayBeInTime(d, shares[d])
		missing = missing || shares[d] == 0
	}
	if missing || late && len(m.devices) > 1 {
		t.refuse(m)
		return false
	}
	return true
}

// refuse gives up a mix that cannot be planned, for good unless it is the first, which has run.
func (t *Tuner) refuse(m *mix) {
	m.refused = m != t.mixes[0]
	if m == t.challenger {
		t.rejectChallenger()
	} else {
		t.returnToFirstStep()
	}
}

// deviceSeconds returns the part of the best mix's time that other devices could shorten. The
// time of a loop on resident data also holds whatever else the loop does.
func (t *Tuner) deviceSeconds() float64 {
	if t.Resident && t.best.count > 0 {
		return min(t.best.seconds-t.best.joinSeconds(), t.best.seconds)
	}
	return t.best.seconds
}

// expectedCalls is how many more calls are expected: as many as there have been.
func (t *Tuner) expectedCalls() float64 { return float64(max(t.calls+t.untimed, window)) }

// mixOf returns the mix of some devices, which are in ascending order.
func (t *Tuner) mixOf(devices []int) *mix {
	for _, m := range t.mixes {
		if slices.Equal(m.devices, devices) {
			return m
		}
	}
	m := newMix(slices.Clone(devices))
	t.mixes = append(t.mixes, m)
	return m
}
