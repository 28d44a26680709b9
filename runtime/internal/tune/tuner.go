// Package tune corrects the split of a repeated launch by its measured times. It
// reads no clock and calls no driver, so that it runs on simulated machines too.
//
// A Tuner keeps to the best mix of devices that it knows, and balances that mix's
// shares so that the devices finish together. Now and then it gives a rival mix a
// short trial, and standings sum up all trials. Two rules bound what they can cost:
//
//   - A device that was never measured starts with a sliver, which one that is 200
//     times slower than the others still finishes in time, and grows from there.
//   - Trials are paid from a credit, which starts at one or two calls' time and earns
//     a fortieth of each call.
//
// If the model gives all to a GPU that takes 6 ms, the CPU gets 1/256 and takes
// 0.15 ms, then 23% and 2.9 ms, then 33%, with which both take 4 ms.
package tune

import (
	"math"
	"slices"
)

// A Device is what the model predicts for one: alone, it takes Fixed + share*Work seconds.
type Device struct {
	Fixed, Work float64
	// Part, unless zero, says that this is that fraction of the cores of the device
	// Of. Parts come after all whole devices, the smaller first.
	Part float64
	Of   int
	// Host says that it is the host's own cores, which other processes may take.
	Host bool
}

func (d *Device) at(share float64) float64 { return d.Fixed + share*d.Work }

// A Config describes a launch.
type Config struct {
	Devices []Device
	// Shares is the split of the first call, which is not measured.
	Shares []float64
	Steal  bool
	// Unsplittable says that the launch cannot be split.
	Unsplittable bool
	// Setup, if not nil, returns the seconds until a device could have the kernel built, and
	// those that its first run would then take longer. Prepare starts that build, and does not wait.
	Setup   func(device int) (build, firstRun float64)
	Prepare func(device int)
	// Elapsed is the seconds that the launch has run already.
	Elapsed float64
	// Resident says that the data stays on the devices between calls. A call's time is
	// then that from its end to the next one's, with whatever else the loop does. MoveSeconds
	// is the seconds to bring all the data to other devices.
	Resident    bool
	MoveSeconds float64
	// Moved is how many times over the data has been moved already, for an earlier tuner's trials.
	Moved float64
	// JoinSeconds is about the least that a mix adds to a call.
	JoinSeconds float64
	// Staged says that the host's cores copy for other devices, and so may fight their own share.
	Staged bool
	// FreeCores, if not nil, returns the part of the host's cores that other processes have lately left.
	FreeCores func() float64

	Search Search
	// Distance, if not nil, returns the seconds that two whole devices take to
	// exchange a little data.
	Distance func(a, b int) float64
	// Price returns the predicted time on some devices, or infinity if one of them
	// would be of no use. Only Rank needs it.
	Price func(devices []int) float64
}

// A Step is a way to run the launch. It stays the same pointer for as long as its
// plan would be the same.
type Step struct {
	// Shares has a number for each device, and sums to 1.
	Shares []float64
	// Seconds is the time that it is expected to take.
	Seconds float64
	// Steal says that devices should take each other's work.
	Steal bool

	mix *mix
	// It has had so many calls in this turn, of which the last took so long.
	runs int
	last float64
}

// A Sample is the measurement of one call.
type Sample struct {
	Seconds float64
	// Shares is what each device really ran, and Times when it was done.
	Shares, Times []float64
	// Allocated, if not nil, says which devices had to get memory or queues for it.
	Allocated []bool
	// Overhead is the time, beyond Seconds, that went into changing to this step.
	Overhead float64
	// Untimed is how many calls with the step it also stands for.
	Untimed int
}

const (
	// minGain is the least gain for which anything is changed.
	minGain = 0.02
	// Credit earns rate of each call, and stops at maxCredit calls.
	rate, maxCredit = 0.025, 20.0
	// loopAllowance is the first credit of a loop on resident data, in calls. Its
	// trials are dearer, and it was written to run for long.
	loopAllowance = 12
	// A call under so many seconds is fleeting: it feels what ran before it, and several
	// in a row fit into one hiccup of the machine.
	fleeting = 1e-3
	// reviewEvery is the seconds in which a review's few microseconds are lost.
	reviewEvery = 4e-3
	// settling is how many calls after an upset the split follows every hint.
	settling = 12
	// A first trial has up to maxTrial calls to find its shares, and maxSupport with them.
	maxTrial, maxSupport = 6, 4
	// bout is the calls of a later trial, and the fewest between two such.
	bout = 4
)

// MinElapsed is the seconds that a launch must have run for the tens of microseconds that a tuner
// and its first trials take to be lost in them.
const MinElapsed = 2e-3

// allowance is the credit to start from, for calls of that time. Brief calls get
// more, since they are noisier and half a millisecond is lost in any process's start.
func allowance(seconds float64) float64 { return max(1.5*seconds, min(6*seconds, 500e-6)) }

// A Tuner learns one shape of launch. It is not safe for concurrent use. While it
// keeps to one step, it allocates nothing.
type Tuner struct {
	Config
	// known has each device's latest line, from any mix.
	known []line
	ran   []bool
	mixes []*mix
	// rival is the mix on trial, if there is one.
	best, rival *mix
	standings   standings

	previous *Step // that of the latest call
	// calls counts those that were timed.
	calls, untimed int
	elapsed        float64
	credit         float64
	refills        int
	// warmth is the time of the trial's last call if that was not counted, or infinity before its first.
	warmth float64
	// watching says that the trial is a watch's. watchCost is what the latest one lost.
	watching  bool
	watchCost float64
	// The calls at which the trial began, at which the best mix's speed last shifted,
	// at which that happened or another became the best, and at which it is next looked at.
	trialAt, shiftAt, upsetAt, reviewAt int
	// triedAt is the call at which the last trial ended.
	triedAt int
	// grain is the least change of a share that is known to change the plan.
	grain float64
	// miss is the factor by which the model was wrong about the first mix.
	miss float64
	set  []int

	// busyHost says that other processes have taken the host's cores, and free is what they leave.
	busyHost bool
	free     float64
	// slowCalls counts recent calls that were far from the record. The last took slowSeconds.
	slowCalls   int
	slowSeconds float64

	wholes    int // how many devices are not parts
	distances []float64
	searching bool
	ranked    []*mix
}

// New returns a tuner for a launch that has run once.
func New(c Config) *Tuner {
	t := &Tuner{Config: c, known: make([]line, len(c.Devices)), ran: make([]bool, len(c.Devices))}
	for d, share := range c.Shares {
		if c.Devices[d].Part == 0 {
			t.wholes++
		}
		if share > 0 {
			t.ran[t.owner(d)] = true
			t.set = append(t.set, d)
		}
	}
	t.elapsed = c.Elapsed
	t.best = t.mixOf(t.set)
	t.best.step = &Step{Shares: c.Shares, Steal: c.Steal, mix: t.best, runs: 1}
	t.previous = t.best.step
	return t
}

// Next returns the step for the next call.
func (t *Tuner) Next() *Step {
	if t.rival != nil {
		return t.rival.step
	}
	return t.best.step
}

// Best returns the step that the tuner keeps to between trials.
func (t *Tuner) Best() *Step { return t.best.step }

// MayImprove reports whether there may be a better way than the best, now or once the
// machine changes. If not, few calls need be timed.
func (t *Tuner) MayImprove() bool {
	if len(t.best.devices) > 1 {
		return true
	}
	seconds := FinishTime(t.Devices, t.best.step.Shares)
	if t.best.support > 0 {
		seconds = t.busy()
	}
	for d := range t.Devices {
		used := t.uses(t.best.devices, d)
		if used && d >= t.wholes || !used && t.Devices[d].at(1) < hopeless*seconds*max(t.miss, 1)/2 {
			return true
		}
	}
	return false
}

// Unsettled reports whether the next step is likely to depend on the next call's time.
func (t *Tuner) Unsettled() bool {
	return t.rival != nil || t.best.step.runs < 2 && t.calls > 0 || t.calls-t.upsetAt <= searchFrom || t.calls < t.triedAt+bout
}

// busy returns the part of the best mix's time that other devices could shorten.
func (t *Tuner) busy() float64 {
	if t.Resident && t.best.count > 0 {
		return min(t.best.level-t.best.join(), t.best.level)
	}
	return t.best.level
}

// BestSeconds returns the time of a call with the best step, or 0 if none has been observed.
func (t *Tuner) BestSeconds() float64 { return t.best.level }

// HostIsBusy reports whether other processes have taken the host's cores, so that the best step
// is not the machine's.
func (t *Tuner) HostIsBusy() bool { return t.busyHost }

// Calls returns how many calls have been observed.
func (t *Tuner) Calls() int { return t.calls }

// Observe records a call. It learns nothing from one whose step is no longer the next.
func (t *Tuner) Observe(step *Step, s *Sample) {
	m, calls := step.mix, float64(1+s.Untimed)
	if !(s.Seconds > 0) {
		return
	}
	if step != t.Next() {
		t.credit -= min(max(s.Seconds-t.best.level, 0), m.level) * calls
		return
	}
	switched := t.previous.mix != m && !t.Resident
	if t.previous != step {
		m.planned()
		t.credit -= t.moving(t.previous, m)
		t.Moved += t.displaced(t.previous, m)
		t.previous = step
	}
	t.calls, t.untimed = t.calls+1, t.untimed+s.Untimed
	t.credit -= s.Overhead
	if t.followHost(m, s) {
		return
	}
	if step.runs++; t.cold(m, s) {
		return
	}
	if m == t.rival && t.warming(s, switched) {
		t.charge(t.excess(m, s) * calls)
		return
	}
	t.elapsed += s.Seconds * calls
	if m.add(s); !switched || m.count == 1 && m == t.rival || s.Seconds > fleeting {
		t.standings.add(m, s.Seconds, s.Untimed)
	}
	if m == t.rival {
		t.charge(t.excess(m, s) * calls)
		t.judge()
		return
	}
	t.credit = min(t.credit+rate*calls*min(s.Seconds, 2*m.level), max(t.credit, t.mostCredit()))
	if m.shifted() {
		t.shift()
	}
	if t.calls >= t.reviewAt {
		t.review()
	}
}

// refit takes in a mix's calls.
func (t *Tuner) refit(m *mix) {
	m.fit(t.Devices)
	t.pool(m)
	for i, d := range m.devices {
		if m.lines[i].measured {
			t.known[d] = m.lines[i]
		}
	}
}

// pool gives like devices one line, unless they differ by more than noise. The
// slowest of many noisy times is always late, and chasing it would unbalance them.
func (t *Tuner) pool(m *mix) {
	if n := len(m.devices); n < 3 || n > maxSearched {
		return
	}
	for i, d := range m.devices {
		like := func(e int) bool { return t.Devices[e] == t.Devices[d] }
		if slices.IndexFunc(m.devices, like) < i {
			continue
		}
		var mean line
		n := 0.0
		for j, l := range m.lines {
			if like(m.devices[j]) && l.measured {
				n, mean.share, mean.elasticity, mean.noise = n+1, mean.share+l.share, mean.elasticity+l.elasticity, mean.noise+l.noise
				mean.seconds += l.seconds
			}
		}
		mean = line{mean.share / n, mean.seconds / n, mean.elasticity / n, mean.noise / n, true}
		limit := 3.5 * mean.noise / math.Sqrt(float64(max(m.support, 1)))
		for j, l := range m.lines {
			if like(m.devices[j]) && l.measured && near(l.share, mean.share) && math.Abs(l.seconds/mean.at(l.share)-1) < limit {
				m.lines[j] = mean
			}
		}
	}
}

func (t *Tuner) mostCredit() float64 { return maxCredit*t.best.level + 3*t.MoveSeconds }

// refill gives new credit after a surprise. On a machine that is full of them, it
// does so ever more seldom.
func (t *Tuner) refill(seconds float64) {
	if t.calls >= settling*(1<<t.refills-2) && t.credit < allowance(seconds) {
		t.credit, t.refills = allowance(seconds), min(t.refills+1, 20)
	}
}

// review balances the best mix, or else looks for a rival.
func (t *Tuner) review() {
	if !t.rebalance() {
		t.explore()
	}
}

// rebalance improves the best mix's shares, and reports whether its level is now out of
// date. It sets the next review: the longer nothing has changed, the later.
func (t *Tuner) rebalance() (stale bool) {
	m := t.best
	t.refit(m)
	if t.miss == 0 {
		t.begin()
	}
	m.noteRecord()
	age := t.calls - t.upsetAt
	if t.reviewAt = t.calls + 1; age > settling {
		t.reviewAt = t.calls + min(age/3, max(4, int(min(reviewEvery/m.level, window))))
	}
	if next := t.nextBout(); next > t.calls {
		t.reviewAt = min(t.reviewAt, next)
	}
	wary := 2.5
	if age < settling {
		wary = 0.5
	}
	if now, balanced := t.forecast(m); t.improve(m, now, balanced, max(minGain, wary*m.doubt())) {
		t.reviewAt = t.calls
		return balanced < 0.95*now
	}
	return false
}

// begin takes in the first measurement.
func (t *Tuner) begin() {
	if t.credit, t.miss = allowance(t.best.level), 1; t.Resident {
		t.credit = loopAllowance * t.best.level
	}
	for i, d := range t.best.devices {
		if l := &t.best.lines[i]; l.measured {
			ratio := l.seconds / t.Devices[d].at(l.share)
			t.miss = max(t.miss, ratio, 1/ratio)
		}
	}
}

// forecast returns a mix's time with its step's shares, and with balanced ones,
// which it leaves in the mix's spare.
func (t *Tuner) forecast(m *mix) (now, balanced float64) {
	if len(m.devices) == 1 {
		m.spare[0] = 1
		return m.level, m.level
	}
	join := m.join()
	now = finish(m.lines, m.planned()) + join
	return now, balance(m.lines, m.spare) + join
}

// move gives a mix a step with the shares in its spare, unless the plan would be the same.
func (t *Tuner) move(m *mix, seconds float64) bool {
	m.damp()
	step := &Step{Shares: make([]float64, len(t.Devices)), Seconds: seconds, mix: m}
	step.Steal = m.steals(seconds) && !t.Resident
	distance := 0.0
	for i, d := range m.devices {
		step.Shares[d] = m.spare[i]
		if m.step != nil {
			distance = max(distance, math.Abs(m.spare[i]-m.step.Shares[d]))
		}
	}
	if m.step != nil && distance <= t.grain && step.Steal == m.step.Steal {
		return false
	}
	if m.count > 0 {
		after := finish(m.lines, m.spare)
		t.standings.rebalance(m, (after+max(m.join(), 0))/(finish(m.lines, m.planned())+max(m.join(), 0)))
	}
	m.step = step
	return true
}

// Stealing needs more pieces. Below WorthStealing seconds they cost more than a
// wrong split does, and above alwaysSteal less than the noise of a right one.
const WorthStealing, alwaysSteal = 6e-3, 40e-3

// steals reports whether a step with the shares in spare should steal.
func (m *mix) steals(seconds float64) bool {
	unsure := seconds >= alwaysSteal
	for i, l := range m.lines {
		unsure = unsure || !l.measured || m.spare[i] > 2*l.share || l.noise > 0.3
	}
	return unsure && seconds >= WorthStealing && len(m.devices) > 1
}

// improve gives a mix balanced shares if they gain that part of its time, or if it
// can stop stealing. forecast must have run.
func (t *Tuner) improve(m *mix, now, balanced, gain float64) bool {
	settled := m.step.Steal && !m.steals(1.5*balanced)
	saved := now - balanced - t.moving(m.step, m)/t.horizon()
	return (saved > gain*now || settled) && (m == t.rival || t.mayMove(m)) && t.move(m, balanced)
}

// moving returns the seconds that it takes to move the data from where a step has
// it to where the shares in a mix's spare would.
func (t *Tuner) moving(from *Step, m *mix) float64 { return t.MoveSeconds * t.displaced(from, m) }

// displaced returns the part of the data that moving has to move.
func (t *Tuner) displaced(from *Step, m *mix) float64 {
	if t.MoveSeconds == 0 {
		return 0
	}
	stays := 0.0
	for i, d := range m.devices {
		for _, e := range from.mix.devices {
			if t.owner(d) == t.owner(e) {
				stays += min(m.spare[i], from.Shares[e])
			}
		}
	}
	return 1 - stays
}

// Resident data may move firstMoves times over for each device beyond the first, and once more
// for every so many steps or seconds.
const firstMoves, stepsPerMove, secondsPerMove = 1.5, 500, 20

// mayMove reports whether the data may go from the best step to the shares in a mix's spare. The
// credit alone would allow that ever more often on a noisy machine, where every layout wins sometimes.
func (t *Tuner) mayMove(m *mix) bool {
	allowed := firstMoves + float64(t.calls+t.untimed)/stepsPerMove + t.elapsed/secondsPerMove
	part := t.displaced(t.best.step, m)
	return t.Moved+part <= allowed*float64(t.wholes-1) || part < ProbeShare
}

// horizon is how many more calls are expected: as many as there have been.
func (t *Tuner) horizon() float64 { return float64(max(t.calls+t.untimed, window)) }

// mixOf returns the mix of some devices, in ascending order.
func (t *Tuner) mixOf(devices []int) *mix {
	for _, m := range t.mixes {
		if slices.Equal(m.devices, devices) {
			return m
		}
	}
	t.mixes = append(t.mixes, newMix(slices.Clone(devices)))
	return t.mixes[len(t.mixes)-1]
}
