package tune

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// A process repeats a launch that was recorded on an H100 beside 16 cores with native code. It
// drives a tuner as the policy does. It adds estimates of what a sweep leaves out: plans, first
// uses, devices that have been idle, and shares under a tenth.
type process struct {
	row    *recorded
	model  []Device
	first  *Step
	random *rand.Rand

	tuner           *Tuner
	calls, observed int
	elapsed         float64
	// typical has the median time of each step that has been planned.
	typical map[*Step]float64
	// largest is each device's largest share so far, and waking what its next call takes longer.
	largest, waking [2]float64
	// kept is the step of the latest call that was no trial.
	kept *Step
}

const (
	onCPU, onGPU = 0, 1
	nativeJoin   = 4 * us
	mostWaking   = 100 * us
)

func alone(d int) []float64 { return []float64{float64(1 - d), float64(d)} }

// typical returns the median time of a split.
func (r *recorded) typical(shares []float64) float64 { return r.call(shares, nil).Seconds }

// nativeRows returns the launches that could be cut in tenths, and whose best split takes between two times.
func nativeRows(t *testing.T, least, most float64) (rows []recorded) {
	for _, row := range readSweep(t, "h100-native") {
		_, seconds := row.oracle()
		if seconds < least || seconds > most || row.Points[1].Devices[onGPU].Share == 0 || row.Points[9].Devices[onCPU].Share == 0 {
			continue
		}
		row.least = [2]float64{row.extrapolate(onCPU), row.extrapolate(onGPU)}
		rows = append(rows, row)
	}
	return rows
}

// extrapolate returns a device's time for no share, by the line through its first points.
func (r *recorded) extrapolate(d int) float64 {
	at := func(share float64) float64 {
		shares := []float64{1 - share, 1 - share}
		shares[d] = share
		return r.call(shares, nil).Times[d]
	}
	return min(max(at(0.1)-(at(0.3)-at(0.1))/2, at(0.1)/8), at(0.1))
}

// newProcess starts from the choice of a model that has each device's work wrong by a factor,
// and its fixed costs by less.
func newProcess(row *recorded, seed int, factors [2]float64) *process {
	p := &process{row: row, random: rand.New(rand.NewPCG(uint64(seed), 3)), waking: [2]float64{mostWaking, mostWaking}}
	for d, fixed := range []float64{12 * us, row.least[onGPU]} {
		whole := row.typical(alone(d))
		fixed = min(fixed, 0.9*whole)
		p.model = append(p.model, Device{Fixed: fixed * math.Pow(factors[d], 0.25), Work: (whole - fixed) * factors[d], Host: d == onCPU})
	}
	p.first = &Step{Shares: p.modelsShares()}
	p.typical = map[*Step]float64{p.first: row.typical(p.first.Shares)}
	return p
}

func (p *process) modelsShares() []float64 {
	const caution = 40 * us
	shares := alone(onCPU)
	if p.model[onGPU].at(1) < p.model[onCPU].at(1) {
		shares = alone(onGPU)
	}
	contention := 1.2
	if p.isStaged() {
		contention = 1.6
	}
	mixed := BalancedShares(p.model, []int{onCPU, onGPU})
	if mixed != nil && contention*FinishTime(p.model, mixed)+caution < FinishTime(p.model, shares) {
		return mixed
	}
	return shares
}

func (p *process) isStaged() bool { return p.row.Memory == "ordinary" && p.row.least[onGPU] > 40*us }

// run makes calls, and returns their total time without noise.
func (p *process) run(calls int) (seconds float64) {
	for range calls {
		seconds += p.call()
	}
	return seconds
}

func (p *process) past() Past {
	past := Past{Calls: p.calls, Elapsed: p.elapsed, Predicted: min(p.model[onCPU].at(1), p.model[onGPU].at(1))}
	if p.calls > 1 {
		past.Fastest = p.typical[p.first]
	}
	return past
}

func (p *process) call() float64 {
	const planSeconds = 60 * us
	if p.tuner == nil && p.past().IsWorthTuning() {
		p.startTuner()
	}
	p.calls++
	step := p.first
	if p.tuner != nil {
		step = p.tuner.Next()
	}
	if p.tuner == nil || step == p.tuner.Best() {
		p.kept = step
	}
	s := p.row.call(step.Shares, p.random)
	oneCore := 16 * p.row.Points[0].Seconds[1] // which takes a small share while the others sleep or stage
	s.Times[onCPU] = min(s.Times[onCPU], 10*us+oneCore*step.Shares[onCPU])
	extra := p.addFirstUses(s)
	if p.typical[step] == 0 {
		p.typical[step] = p.row.typical(step.Shares)
		s.Overhead = planSeconds
	}
	p.observe(step, s)
	return p.typical[step] + extra + s.Overhead
}

func (p *process) observe(step *Step, s *Sample) {
	since := p.calls - p.observed
	switch {
	case p.calls == 1:
		p.elapsed = min(s.Seconds, 4*min(p.model[onCPU].at(1), p.model[onGPU].at(1)))
	case p.tuner == nil:
		p.elapsed += s.Seconds
	case p.tuner.Unsettled() || since > p.tuner.Calls()/32 || float64(since)*s.Seconds >= 200*us:
		s.Untimed = since - 1
		p.tuner.Observe(step, s)
	default:
		return
	}
	p.observed = p.calls
}

func (p *process) startTuner() {
	p.tuner = New(Config{
		Devices: p.model, Shares: p.first.Shares, Elapsed: p.elapsed, Staged: p.isStaged(), JoinSeconds: nativeJoin,
		Search: Rank, Price: priceOf(p.model, nativeJoin),
		Setup: func(int) (build, firstRun float64) { return 0, 0 },
	})
	p.typical[p.tuner.Next()] = p.typical[p.first]
}

// addFirstUses slows the devices that have been idle, and a GPU that needs more memory. It
// returns what that adds to the call.
func (p *process) addFirstUses(s *Sample) float64 {
	const allocating, pooled = 400 * us, 100 * us
	before := s.Seconds
	s.Allocated = make([]bool, 2)
	for d, share := range s.Shares {
		if share == 0 {
			p.waking[d] = min(p.waking[d]+before/3, mostWaking)
			continue
		}
		s.Times[d] += p.waking[d]
		p.waking[d] *= 0.3
		if d == onGPU && share > 2*p.largest[d] && share*p.row.typical(alone(d)) > pooled {
			s.Times[d] += allocating
			s.Allocated[d] = true
		}
		p.largest[d] = max(p.largest[d], share)
	}
	s.Seconds = max(before, slices.Max(s.Times))
	return s.Seconds - before
}

// quality returns the logarithm of the kept step's share of the best split's speed.
func (p *process) quality() float64 {
	_, oracle := p.row.oracle()
	return math.Log(min(oracle/p.typical[p.kept], 1))
}

func TestAProcessRecoversFromAWrongModel(t *testing.T) {
	const seeds = 3
	for _, c := range []struct {
		least, most      float64
		after10, after20 float64
	}{
		{20 * us, 100 * us, 0.72, 0.79},
		{100 * us, 500 * us, 0.82, 0.92},
		{500 * us, 1, 0.9, 0.94},
	} {
		var first, after10, after20 []float64
		rows := nativeRows(t, c.least, c.most)
		for i := range rows {
			for run := range 2 * seeds {
				factors := [2]float64{4, 4}
				factors[run%2] = 0.25
				p := newProcess(&rows[i], 2*seeds*i+run, factors)
				p.run(1)
				first = append(first, p.quality())
				p.run(10)
				after10 = append(after10, p.quality())
				p.run(10)
				after20 = append(after20, p.quality())
			}
		}
		got10, got20 := math.Exp(mean(after10)), math.Exp(mean(after20))
		t.Logf("%d launches from %g s on: %.3f of the oracle at first, %.3f after 10 calls, %.3f after 20", len(rows), c.least, math.Exp(mean(first)), got10, got20)
		if got10 < c.after10 || got20 < c.after20 {
			t.Errorf("want %.2f and %.2f", c.after10, c.after20)
		}
	}
}

// The model is about right. A process must lose little to its choice or to the better device,
// whichever is slower, and still find the best split.
func TestAProcessLearnsAtLittleCost(t *testing.T) {
	const spread = 0.35 // of the logarithms of the model's errors
	var early, total, found float64
	var steady []float64
	rows := nativeRows(t, 20*us, 1)
	count := func(sum *float64, ok bool) {
		if ok {
			*sum += 1 / float64(len(rows))
		}
	}
	for i := range rows {
		random := rand.New(rand.NewPCG(uint64(i), 4))
		p := newProcess(&rows[i], i, [2]float64{math.Exp(spread * random.NormFloat64()), math.Exp(spread * random.NormFloat64())})
		held := min(p.row.typical(alone(onCPU)), p.row.typical(alone(onGPU)))
		limit := 1.1 * max(held, p.typical[p.first])
		for d, share := range p.first.Shares {
			if share > 0 {
				p.waking[d] = 0 // the baseline would pay for that too
			}
		}
		p.run(1)
		seconds := p.run(11)
		count(&early, seconds <= 11*limit)
		count(&total, seconds+p.run(88) <= 99*limit)
		p.run(300)
		count(&found, p.quality() >= -math.Log(1.05))
		p.run(600)
		steady = append(steady, math.Log(min(200*held/p.run(200), 1)))
	}
	late := math.Exp(mean(steady))
	t.Logf("of %d launches, %.3f lose under 10%% in calls 2 to 12, and %.3f in 2 to 100; %.3f are within 5%% of the oracle after 400; "+
		"late calls have %.3f of the better device's speed, gains aside", len(rows), early, total, found, late)
	if early < 0.97 || total < 0.97 || found < 0.84 || late < 0.975 {
		t.Error("want 0.97, 0.97, 0.84 and 0.975")
	}
}
