package policy

import (
	"slices"
	"time"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/measured"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/schedule"
	"github.com/hpart/hpart/runtime/internal/tune"
)

// A search drives a shape's tuner: it turns the tuner's steps into layouts, says which
// launches to time, and hands their times back.
type search struct {
	tuner *tune.Tuner
	// targets are the tuner's devices: each usable device, and then parts of CPUs.
	targets []Target
	// layouts are those of the latest steps, the last used first.
	layouts [3]stepLayout
	sample  tune.Sample
	// observed is the number of the last launch that the tuner knows of.
	observed int
	// previous is the latest timed launch on resident data.
	previous struct {
		step   *tune.Step
		number int
		end    float64
	}
	// taught is the step of which the kernel last made a lesson.
	taught *tune.Step
}

type stepLayout struct {
	step   *tune.Step
	layout *layout
}

const (
	// maxRefusals is how many steps without a layout one launch may come across.
	maxRefusals = 4
)

// searched returns the layout that the shape's search asks for, or nil if it has none.
func (s *shape) searched(r *Request, d *Decision) *layout {
	if s.search == nil {
		if !s.isWorthSearching() {
			return nil
		}
		s.search = s.planner(r).newSearch()
		s.untunable = s.search == nil
		d.Planned = true
		if s.untunable {
			return nil
		}
	}
	tuner := s.search.tuner
	for range maxRefusals {
		step := tuner.Next()
		l := s.layoutOf(r, d, step)
		if l == nil {
			tuner.Round(step, nil)
			continue
		}
		d.step = step
		d.Trial = step != tuner.Best()
		s.pace(r, d, l)
		return l
	}
	return nil
}

func (s *shape) isWorthSearching() bool {
	switch {
	case s.untunable:
		return false
	case s.resident:
		return s.devices[s.latest.targets[0].Device].isHost() || s.placement.kernels.median() >= measured.MinLoopStep && s.othersWouldHavePaid()
	}
	return tune.Past{Calls: s.launches, Elapsed: s.elapsed, Fastest: s.fastest, Predicted: s.predicted()}.IsWorthTuning()
}

// othersWouldHavePaid reports whether the devices that a loop leaves idle could have saved, by the
// model, what a search will cost it: plans and timing both stall its queue. Near equals need not wait.
func (s *shape) othersWouldHavePaid() bool {
	const clearGain = 0.2
	if s.forecast == nil || len(s.latest.targets) > 1 {
		return true
	}
	seconds := s.placement.kernels.median()
	power := 0.0
	for i, d := range s.usable {
		if d != s.latest.targets[0].Device {
			power += seconds / s.forecast.Devices[i].Seconds(1)
		}
	}
	gain := power / (1 + power)
	return gain >= clearGain || gain*seconds*float64(s.launches) >= measured.MostFirstTrial
}

// newSearch returns a search that starts from the shape's latest layout, or nil if there is
// nothing to choose.
func (p *planner) newSearch() *search {
	h := &search{targets: p.searchTargets(), observed: p.launches - 1}
	shares := h.sharesOf(p.latest)
	if len(h.targets) == 1 || shares == nil {
		return nil
	}
	forecast, err := p.predictOn(h.targets)
	if err != nil || p.predict() != nil {
		return nil
	}
	code := p.code
	config := tune.Config{
		Devices:      p.tunerDevices(h.targets, forecast),
		Shares:       shares,
		Unsplittable: p.blocker != "",
		Resident:     p.resident,
		Search:       p.policy.Search,
		Distance:     p.distance(h.targets),
		FreeCores:    p.policy.FreeCores,
		Setup:        func(i int) (build, firstRun float64) { return code.Setup(h.targets[i].Device) },
		Prepare:      func(i int) { code.Prepare(h.targets[i].Device) },
	}
	price := forecast.Seconds
	if p.resident {
		config.MoveSeconds = p.moveSeconds(max(p.latest.touchedBytes(), p.policy.loop.bytes()))
		config.Moved = p.policy.loop.moved
		config.JoinSeconds = model.ExchangeSeconds
		price = p.stepPricer(h.targets, config.Devices)
	} else {
		config.Steal = p.latest.plan.Policy == schedule.Steal
		config.Staged = slices.ContainsFunc(p.launch.Buffers, func(b plan.Buffer) bool { return !b.Pinned && b.Size > measured.SmallLaunchBytes })
		config.JoinSeconds = min(model.JoinSeconds(config.Staged), forecast.Join) // native code joins far sooner than a driver
		config.Elapsed = p.elapsed
	}
	config.Price = tune.Pricer(config.Devices, p.onCores(h.targets, forecast, config.Devices), price)
	h.tuner = tune.New(config)
	h.layouts[0] = stepLayout{h.tuner.Next(), p.latest}
	h.taught = h.tuner.Next()
	h.sample = tune.Sample{Shares: make([]float64, len(shares)), Times: make([]float64, len(shares)), Allocated: make([]bool, len(shares))}
	return h
}

// searchTargets returns each usable device, and then the parts of CPUs that a search may choose.
func (s *shape) searchTargets() []Target {
	targets := s.wholeTargets()
	for _, d := range s.usable {
		if s.policy.Search == tune.NoSearch || !s.devices[d].isHost() {
			continue
		}
		for _, cores := range s.code.CoreCounts(d) {
			targets = append(targets, Target{Device: d, Cores: cores, Variant: s.devices[d].Variant})
		}
	}
	return targets
}

// indexOf returns the tuner's number for a target, or -1.
func (h *search) indexOf(t Target) int {
	return slices.IndexFunc(h.targets, func(own Target) bool { return own.Device == t.Device && own.Cores == t.Cores })
}

// sharesOf returns a layout's share for each of the tuner's devices, or nil if it uses another.
func (h *search) sharesOf(l *layout) []float64 {
	shares := make([]float64, len(h.targets))
	for i, t := range l.targets {
		at := h.indexOf(t)
		if at < 0 {
			return nil
		}
		shares[at] = l.shares[i]
	}
	return shares
}

// layoutOf returns the layout of a step, or nil if it can have none without waiting.
func (s *shape) layoutOf(r *Request, d *Decision, step *tune.Step) *layout {
	h := s.search
	known := h.remember(step)
	if known.layout != nil {
		return known.layout
	}
	d.Planned = true
	asked := split{shares: make([]float64, len(s.devices)), cores: make([]int, len(s.devices))}
	for i, t := range h.targets {
		if step.Shares[i] == 0 {
			continue
		}
		if t.Cores > 0 && s.code.LimitCores(t.Device, t.Cores) != t.Cores {
			return nil
		}
		asked.shares[t.Device] = step.Shares[i]
		asked.cores[t.Device] = t.Cores
	}
	if step.Steal {
		asked.schedule = schedule.Steal
	}
	l, err := s.planner(r).lay(asked, smallIndexes)
	if err != nil || l.tooLarge || !s.isReady(r.Launch, l) || !h.tuner.Round(step, h.sharesOf(l)) {
		return nil
	}
	l.reason = bySearch
	if s.blocker != "" && l.targets[0].Cores == 0 {
		l.reason = byObstacle + s.blocker
	}
	known.layout = l
	return l
}

// remember moves a step's entry to the front, or makes room for it there.
func (h *search) remember(step *tune.Step) *stepLayout {
	if h.layouts[0].step == step {
		return &h.layouts[0]
	}
	found := stepLayout{step: step}
	at := slices.IndexFunc(h.layouts[:], func(entry stepLayout) bool { return entry.step == step })
	switch last := len(h.layouts) - 1; {
	case at >= 0:
		found = h.layouts[at]
	case h.layouts[last].step == h.tuner.Best(): // it will be back after the trial
		at = last - 1
	default:
		at = last
	}
	copy(h.layouts[1:at+1], h.layouts[:at])
	h.layouts[0] = found
	return &h.layouts[0]
}

// How much of a settled shape's own time passes between timed launches. Timing a call on the
// host's data takes a fraction of a microsecond. For resident data it depends on whether the host
// waits anyway, and whether any other layout is plausible.
const (
	timeHost   = 200 * time.Microsecond
	timeFreely = time.Millisecond
	timeOpen   = 10 * time.Millisecond
	timeClosed = 50 * time.Millisecond
)

// keenLead and calmLead are a Decision's Lead, in launches, while the tuner is unsettled and after.
const keenLead, calmLead = 1, 4

// pace says whether a launch that the search has laid out is timed, and how far a queue may run ahead.
func (s *shape) pace(r *Request, d *Decision, l *layout) {
	tuner := s.search.tuner
	since := s.launches - s.timedFrom
	var keen bool
	var every time.Duration
	seconds := max(d.step.Seconds, tuner.BestSeconds())
	if s.resident {
		seconds = max(d.step.Seconds, s.placement.kernels.median())
		open := tuner.MayImprove()
		keen = (open || d.Trial) && tuner.Unsettled()
		switch {
		case open && s.timesFreely(l):
			every = timeFreely
		case open:
			every = timeOpen
		default:
			every = timeClosed
		}
		if keen {
			d.Lead = keenLead * len(l.targets)
		} else if open {
			d.Lead = calmLead * len(l.targets)
		}
	} else {
		// A young search is timed more often, so that it learns as quickly from brief calls.
		const young = 32
		keen = tuner.Unsettled() || since > tuner.Calls()/young
		every = timeHost
	}
	// A queued loop is ahead of the clock, and one that the model underrates behind it.
	if keen || float64(since)*seconds >= every.Seconds() || r.Now-s.timedAt > timeClosed {
		s.startTiming(r)
	}
	d.Timed = s.isTiming()
}

func (s *shape) startTiming(r *Request) {
	s.timedAt = r.Now
	s.timedFrom = s.launches
}

// isTiming reports whether the latest launch is timed. A step of a loop on resident data runs
// from the end of one launch to that of the next, so those are timed in pairs.
func (s *shape) isTiming() bool {
	return s.timedFrom > 0 && (s.launches == s.timedFrom || s.resident && s.launches == s.timedFrom+1)
}

// observeStep tells the tuner of a timed launch.
func (s *shape) observeStep(d *Decision, timed *Sample) {
	h := s.search
	sample := &h.sample
	sample.Seconds = timed.Seconds
	sample.Overhead = timed.Overhead
	if s.resident && !h.timeStep(d, timed) {
		return
	}
	clear(sample.Shares)
	clear(sample.Times)
	clear(sample.Allocated)
	// Queued launches hide some of the devices' latency.
	hidden := min(sample.Seconds/slices.Max(timed.Times), 1)
	for i, t := range d.Targets {
		at := h.indexOf(t)
		sample.Times[at] = timed.Times[i] * hidden
		if s.resident {
			sample.Shares[at] = d.layout.shares[i]
		} else {
			sample.Shares[at] = timed.Shares[i]
			sample.Allocated[at] = timed.Allocated[i]
		}
	}
	sample.Untimed = max(d.number-h.observed-1, 0)
	h.observed = max(h.observed, d.number)
	h.tuner.Observe(d.step, sample)
	s.teach()
}

// timeStep sets the sample's Seconds to the time since the end of the launch before. It reports
// false unless that one was timed too, and had the same step.
func (h *search) timeStep(d *Decision, timed *Sample) bool {
	previous := h.previous
	h.previous.step = d.step
	h.previous.number = d.number
	h.previous.end = timed.End
	if previous.step != d.step {
		h.observed = d.number - 1
	}
	h.sample.Seconds = timed.End - previous.end
	return previous.step == d.step && previous.number == d.number-1
}
