package hpart

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hpart/hpart/model/cost"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/schedule"
	"github.com/hpart/hpart/runtime/internal/telemetry"
	"github.com/hpart/hpart/runtime/internal/tune"
)

// learning is what a context's learners share.
type learning struct {
	// build is the longest that a launch has waited for a device to build, in nanoseconds.
	build atomic.Int64
	// epoch counts the calls of Forget.
	epoch atomic.Int64

	spare      telemetry.HostLoad
	subDevices subDevices
	mapped     sync.Once
	platform   *cost.Platform
	places     []string
	routes     []cost.Route // from the host to each device
}

func (e *engine) openLearning() error {
	if e.options.Learned == "" {
		return nil
	}
	return checkLearnedFile(e.options.Learned)
}

func (e *engine) closeLearning() error {
	e.learning.subDevices.close()
	if e.options.Learned == "" {
		return nil
	}
	return e.saveLearned(e.options.Learned)
}

func (l *learning) noteBuild(start time.Time) {
	if took := int64(time.Since(start)); took > l.build.Load() {
		l.build.Store(took)
	}
}

// Forget drops all that the context has learned from the times of its launches, so
// that each starts again from the model's choice. Built programs and memory stay.
func (c *Context) Forget() {
	if c != nil && c.engine != nil {
		c.engine.learning.epoch.Add(1)
	}
}

// A learner corrects the choice for one shape by the times of its calls.
type learner struct {
	first  *choice // the model's
	usable []int
	whole  bool

	// warm says that the first choice has run. Nothing is learned from that call,
	// so a shape that never comes again costs no more.
	warm atomic.Bool

	// While rests is positive, calls take the choice resting, and are not timed. A new epoch ends that.
	resting          atomic.Pointer[choice]
	rests, restEpoch atomic.Int64

	mu sync.Mutex
	// briefCalls counts the calls in a row that nothing could have made faster.
	briefCalls int
	epoch      int64
	tuner      *tune.Tuner
	units      []unit
	sample     tune.Sample
	// allocations has each unit's count when the last call ended.
	allocations []int64
	// plans are those of the latest steps, the last used first.
	plans [3]stepPlan
	// row describes the launch, for saving. The tuner's first so many calls are saved.
	row   *learnedRow
	saved int
}

// A stepPlan is the choice that carries a step out, as the best way and as a trial.
type stepPlan struct {
	step        *tune.Step
	best, trial *choice
}

// adapts reports whether measured times may decide where the call runs.
func (c *call) adapts() bool {
	o := &c.engine.options
	return c.scheduler == Auto && len(c.split) == 0 && c.cores <= 0 && o.Adapt != AdaptOff && !o.Reference && !c.kernel.KeepsState &&
		c.engine.trace == nil // tracing waits after each step
}

// newLearner returns the learner for a finished choice, or nil.
func (ch *chooser) newLearner() *learner {
	if !ch.adapts() || !ch.engine.hasChoices(ch.usable) {
		return nil
	}
	return &learner{first: ch.choice, usable: ch.usable, whole: ch.whole}
}

// A lesson is a call that a learner is waiting to hear about.
type lesson struct {
	learner *learner
	step    *tune.Step // nil for a first call
	// start is when the step began, from the start of the launch.
	start, overhead time.Duration
}

// next returns the choice for a call, or nil to leave it to the model.
func (l *learner) next(c *call) (*choice, lesson) {
	if l == nil || !l.warm.Load() {
		return nil, lesson{}
	}
	if l.rests.Load() > 0 && l.rests.Add(-1) >= 0 && l.restEpoch.Load() == c.engine.learning.epoch.Load() {
		return l.resting.Load(), lesson{}
	}
	s := lesson{learner: l, start: time.Since(c.launch.Start)}
	l.mu.Lock()
	defer l.mu.Unlock()
	if epoch := c.engine.learning.epoch.Load(); l.tuner == nil || l.epoch != epoch {
		if l.epoch = epoch; l.begin(c) != nil {
			return nil, lesson{}
		}
		s.start = time.Since(c.launch.Start)
	}
	for range maxRefusals {
		s.step = l.tuner.Next()
		p := l.planOf(s.step)
		known := p.best != nil
		if !known || !c.holds(p.best) {
			ch, planning := l.choose(c, s.step)
			if ch == nil || !known && !l.tuner.Round(s.step, l.unitShares(ch, s.step)) {
				l.tuner.Round(s.step, nil)
				*p = stepPlan{}
				continue
			}
			*p = stepPlan{step: s.step, best: ch}
			if !known { // a plan that must be made at every call is part of the call's time
				s.start, s.overhead = time.Since(c.launch.Start), planning
			}
		}
		if s.step == l.tuner.Best() {
			return p.best, s
		}
		if p.trial == nil {
			p.trial = p.best.asTrial()
		}
		return p.trial, s
	}
	return nil, lesson{}
}

// maxRefusals is how many steps without a plan one call may come across.
const maxRefusals = 4

func (ch *choice) asTrial() *choice {
	return &choice{
		plan: ch.plan, local: ch.local, localChoice: ch.localChoice, probes: ch.probes,
		backends: ch.backends, kernels: ch.kernels, leftOut: ch.leftOut, parts: ch.parts, trial: true,
	}
}

// planOf moves a step's plan to the front, or makes room for it there.
func (l *learner) planOf(step *tune.Step) *stepPlan {
	at := slices.IndexFunc(l.plans[:], func(p stepPlan) bool { return p.step == step })
	found := stepPlan{}
	if at >= 0 {
		found = l.plans[at]
	} else if at = len(l.plans) - 1; l.plans[at].step == l.tuner.Best() {
		at-- // the best will be back after the trial
	}
	copy(l.plans[1:at+1], l.plans[:at])
	l.plans[0] = found
	return &l.plans[0]
}

// chooser returns one for the learner's launch. The work-group size stays that of
// the first call, since the kernel may see it.
func (l *learner) chooser(c *call) *chooser {
	first := l.first
	ch := &chooser{call: c, usable: l.usable, launchShape: c.shape, choice: &choice{
		local: first.local, localChoice: first.localChoice, leftOut: slices.Clone(first.leftOut),
		backends: first.backends, kernels: make([]*device.Kernel, len(first.kernels)), reason: "measured times",
	}}
	ch.launchShape.Local = first.local
	c.showContents(false)
	return ch
}

// begin makes the tuner.
func (l *learner) begin(c *call) error {
	e, ch := c.engine, l.chooser(c)
	units, devices := c.units(l.usable)
	ch.evaluator = ch.evaluators()[0]
	forecast, err := ch.predictOn(devices)
	if err != nil {
		return err
	}
	config := tune.Config{
		Devices: e.tunerDevices(units, forecast), Shares: make([]float64, len(units)),
		Steal: l.first.plan.Policy == schedule.Steal, Whole: l.whole,
		Staged: c.staged(), Free: e.learning.spare.Free,
		Join: c.joinSeconds(), Setup: c.setup(units), Search: e.search(), Distance: e.distance(units),
	}
	copy(config.Shares, l.first.planned(l.usable))
	l.units, config.Price = units, pricer(config.Devices, ch.onCores(units, config.Devices), forecast.Seconds)
	l.tuner, l.row, l.saved = tune.New(config), c.describeRow(l.first.local), 0
	l.plans = [len(l.plans)]stepPlan{{step: l.tuner.Next(), best: l.first}}
	l.sample = tune.Sample{Shares: make([]float64, len(l.units)), Times: make([]float64, len(l.units)), Allocated: make([]bool, len(l.units))}
	l.allocations = make([]int64, len(l.units))
	return nil
}

// staged reports whether the host's cores must copy much of the call's data for other devices.
func (c *call) staged() bool {
	return slices.ContainsFunc(c.buffers, func(b plan.Buffer) bool { return !b.Pinned && b.Size > smallLaunch })
}

// joinSeconds returns about what it costs to run the call on several devices: waking
// their threads, and on ordinary memory the cores that copies take from a CPU.
func (c *call) joinSeconds() float64 {
	if c.staged() {
		return 75e-6
	}
	return 40e-6
}

// setup returns the function that tells a tuner how long a unit would take to build.
func (c *call) setup(units []unit) func(int) float64 {
	backends, program, longest := c.backends, c.kernel.program, &c.engine.learning.build
	return func(u int) float64 {
		if backends.isBuilt(program, units[u].device) {
			return 0
		}
		return cmp.Or(time.Duration(longest.Load()), time.Second).Seconds()
	}
}

// choose plans a step and builds for it. It returns nil if the step cannot run, and
// otherwise also the time that planning took.
func (l *learner) choose(c *call, step *tune.Step) (*choice, time.Duration) {
	start, ch := time.Now(), l.chooser(c)
	shares := make([]float64, len(l.usable))
	for u, share := range step.Shares {
		if unit := l.units[u]; share > 0 {
			shares[slices.Index(l.usable, unit.device)] = share
			if unit.part != nil {
				if ch.parts == nil {
					ch.parts = make([]*device.Device, len(ch.kernels))
				}
				if ch.parts[unit.device] = c.engine.part(unit); ch.parts[unit.device] == nil {
					return nil, 0
				}
			}
		}
	}
	request := ch.request()
	if step.Steal {
		request.Policy = schedule.Steal
	}
	if ch.planShares(request, shares) != nil {
		return nil, 0
	}
	planning := time.Since(start)
	if !ch.build() {
		c.warnings = append(c.warnings, ch.buildFailures...)
		return nil, 0
	}
	if c.localChoice != ch.choice.localChoice && ch.groupLimit() < ch.local[0]*ch.local[1]*ch.local[2] {
		return nil, 0
	}
	if ch.leftOut = l.first.leftOut; l.whole && ch.parts == nil {
		ch.reason = l.first.reason
	}
	return ch.choice, planning
}

// unitShares returns the shares that the plan of a step gives each unit.
func (l *learner) unitShares(ch *choice, step *tune.Step) []float64 {
	planned, shares := ch.planned(l.usable), make([]float64, len(l.units))
	for u, unit := range l.units {
		if step.Shares[u] > 0 {
			shares[u] = planned[slices.Index(l.usable, unit.device)]
		}
	}
	return shares
}

// end tells the learner how the call went. sound says that no device failed.
func (s *lesson) end(c *call, sound bool) {
	l := s.learner
	if l == nil {
		return
	}
	if s.step == nil {
		l.warm.CompareAndSwap(false, sound)
		return
	}
	took := time.Since(c.launch.Start) - s.start
	l.mu.Lock()
	defer l.mu.Unlock()
	if !sound {
		if s.step != l.tuner.Best() {
			l.tuner.Round(s.step, nil)
		}
		return
	}
	items := float64(c.shape.Whole().Items())
	for u, unit := range l.units {
		allocations := c.engine.devices[unit.device].Allocations()
		l.sample.Allocated[u], l.allocations[u] = allocations != l.allocations[u], allocations
		l.sample.Shares[u], l.sample.Times[u] = 0, 0
		if t := &c.launch.Targets[unit.device]; s.step.Shares[u] > 0 {
			l.sample.Shares[u], l.sample.Times[u] = float64(t.Items)/items, (t.Time - s.start).Seconds()
		}
	}
	l.sample.Seconds, l.sample.Overhead = took.Seconds(), s.overhead.Seconds()
	l.tuner.Observe(s.step, &l.sample)
	l.mayRest(s.step, took)
}

const (
	// briefCall is less than any driver takes to start a kernel.
	briefCall = 5 * time.Microsecond
	// After so many brief calls, only one in so many is timed.
	restAfter = 64
)

// mayRest stops timing calls so brief that the timing would be much of them.
func (l *learner) mayRest(step *tune.Step, took time.Duration) {
	latest := &l.plans[0]
	if took > briefCall || step != l.tuner.Best() || step != latest.step || latest.best == nil || len(latest.best.probes) > 0 {
		l.briefCalls = 0
		return
	}
	l.briefCalls++
	if l.briefCalls >= restAfter {
		l.resting.Store(latest.best)
		l.restEpoch.Store(l.epoch)
		l.rests.Store(restAfter - 1)
	}
}
