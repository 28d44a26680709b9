package hpart

import (
	"math"
	"slices"
	"time"
	"unsafe"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/model/partition"
	"github.com/hpart/hpart/runtime/internal/graph"
	"github.com/hpart/hpart/runtime/internal/tune"
)

// A loop is a shape that is launched again and again on the same managed buffers.
//
// The kernels of a loop share data, so they cannot each look for their own best
// layout: the data would go back and forth. The one that takes most time leads. It
// has a tuner, which judges a layout by the time from one of its launches to the next,
// less the program's pauses, and so by what it does to the whole loop. The others follow
// where the data is. When a program enters another phase, another shape comes to lead.
type loop struct {
	tuner *tune.Tuner
	units []unit
	// layouts are those of the latest steps.
	layouts map[*tune.Step]*layout
	// previous is the latest timed launch that has ended, and observed the one before
	// which the tuner knows of all.
	previous timing
	observed int
	sample   tune.Sample
}

const (
	// minLoopStep is the seconds below which no other layout pays for its own launch,
	// unless it is fewer of the same CPU's cores.
	minLoopStep = 40e-6
	// How often a settled loop is timed: where that costs nothing, where it is open to
	// change, and where it is not.
	timeFreely, timeOpen, timeClosed = time.Millisecond, 10 * time.Millisecond, 50 * time.Millisecond
	// keenLead and calmLead are how many timed launches the caller may be ahead of the
	// devices while the tuner is unsettled, and after. Any more, and a queued loop would
	// be laid out to its end before its first step had been measured.
	keenLead, calmLead = 1, 4
)

// recurs notes a launch's buffers. It reports whether one of the shape's last few
// launches had the same ones, and whether both of the last two did. Their order does
// not count, since a stencil swaps its grids.
func (c *call) recurs(p *placement) (lately, steadily bool) {
	var sum uint64
	for _, v := range c.views {
		x := uint64(uintptr(unsafe.Pointer(v.Buffer))) + uint64(v.Offset)*0x9E3779B97F4A7C15
		sum += (x ^ x>>29) * 0xBF58476D1CE4E5B9
	}
	lately, steadily = slices.Contains(p.prints[:], sum), p.prints[0] == sum && p.prints[1] == sum
	copy(p.prints[1:], p.prints[:])
	p.prints[0] = sum
	return lately, steadily
}

// weight is the seconds that a shape takes for each launch of the context, of late.
func (p *placement) weight(now int) float64 { return p.seconds / float64(max(p.gap, now-p.lastAt, 1)) }

// leads reports whether a shape in a loop is the one that is tuned.
func (c *call) leads(s *shape) bool {
	all, p := &c.engine.managed.placing, &s.placement
	brief := p.seconds < minLoopStep && !c.engine.divisible(p.latest.parts[0].device)
	if brief && p.loop == nil || p.untunable || c.home() >= 0 || len(c.order.After) > 0 {
		return false
	}
	if all.leader == nil || p.weight(all.launches) > 1.5*all.leader.placement.weight(all.launches) {
		all.leader = s
	}
	return all.leader == s
}

// lead returns the layout that the shape's tuner asks for, or nil if it has none.
func (c *call) lead(s *shape) (*layout, error) {
	e, p := c.engine, &s.placement
	if p.loop == nil {
		if err := c.beginLoop(s); p.loop == nil {
			return nil, err
		}
	}
	o := p.loop
	open, keen := o.tuner.Open(), o.tuner.Unsettled()
	if open || o.tuner.Next() != o.tuner.Best() {
		lead := calmLead
		if keen {
			lead = keenLead
		}
		e.graph.AwaitSamples(lead * len(p.latest.parts))
		e.collectSamples()
		keen = o.tuner.Unsettled()
	} else {
		keen = false
	}
	for range maxRefusals {
		step := o.tuner.Next()
		l := c.layoutOf(s, step)
		if l == nil {
			o.tuner.Round(step, nil)
			continue
		}
		every := timeClosed
		if open && c.timesFreely(l) {
			every = timeFreely
		} else if open {
			every = timeOpen
		}
		// A queued loop is ahead of the clock, and one that the model underrates behind it.
		since := p.launches - p.timedAt
		if keen || float64(since)*max(step.Seconds, p.seconds) >= every.Seconds() || c.launch.Start.Sub(p.timed) > timeClosed {
			p.timed, p.timedAt = c.launch.Start, p.launches
		}
		if p.timedAt > 0 && p.launches-p.timedAt < 2 {
			c.time(s, l, step)
		}
		c.trial = step != o.tuner.Best()
		return l, nil
	}
	return nil, nil
}

// beginLoop gives a shape its tuner, which starts from the latest layout.
func (c *call) beginLoop(s *shape) error {
	e, p := c.engine, &s.placement
	usable := trueAt(p.usable)
	if p.untunable = !e.hasChoices(usable); p.untunable {
		return nil
	}
	m, err := c.modelLoop(s, usable)
	if err != nil {
		return err
	}
	units := m.units
	o := &loop{units: units, observed: p.launches, sample: tune.Sample{Times: make([]float64, len(units))}}
	config := tune.Config{
		Devices: slices.Clone(m.devices), Shares: o.shares(p.latest), Whole: s.whole != "",
		Resident: true, Move: c.moveSeconds(p.usable), Join: exchangeSeconds, Setup: c.setup(units), Search: e.search(), Distance: e.distance(units),
		Free: e.learning.spare.Free,
	}
	if p.untunable = config.Shares == nil; p.untunable {
		return nil
	}
	config.Price = pricer(config.Devices, m.onCores, func(shares []float64) float64 {
		return tune.Last(config.Devices, shares) + m.exchange(shares)
	})
	o.tuner = tune.New(config)
	o.layouts, p.loop = map[*tune.Step]*layout{o.tuner.Next(): p.latest}, o
	return nil
}

// A loopModel is what a tuner is told of a shape's units.
type loopModel struct {
	units            []unit
	devices, onCores []tune.Device
	exchange         func(shares []float64) float64
}

func (c *call) modelLoop(s *shape, usable []int) (*loopModel, error) {
	if s.modelled.loop != nil {
		return s.modelled.loop, nil
	}
	units, devices := c.units(usable)
	ch := c.chooserFor(s)
	forecast, err := ch.predictResident(devices)
	if err != nil {
		return nil, err
	}
	m := &loopModel{units: units, devices: c.engine.tunerDevices(units, forecast), exchange: ch.exchangePricer(units)}
	m.onCores, s.modelled.loop = ch.onCores(units, m.devices), m
	return m, nil
}

// ranked returns the shares of the subset that ranking likes best, if that is neither
// one device nor all. It is where a loop's data should go first.
func (c *call) ranked(s *shape, usable []bool, f *model.Forecast) []float64 {
	e, devices := c.engine, trueAt(usable)
	if len(devices) < 3 || s.whole != "" || e.search() != tune.Rank || f.Devices[f.Fastest()].Seconds(1) < 2*exchangeSeconds {
		return nil
	}
	var units []unit
	var own model.Forecast
	for _, d := range devices {
		units, own.Devices = append(units, unit{device: d}), append(own.Devices, f.Devices[d])
	}
	config, exchange := tune.Config{Devices: e.tunerDevices(units, &own), Distance: e.distance(units)}, c.chooserFor(s).exchangePricer(units)
	config.Price = pricer(config.Devices, config.Devices, func(shares []float64) float64 {
		return tune.Last(config.Devices, shares) + exchange(shares)
	})
	best := tune.First(config)
	if !slices.Contains(best, 0) || slices.Contains(best, 1) {
		return nil
	}
	shares := make([]float64, len(usable))
	for i, d := range devices {
		shares[d] = best[i]
	}
	return shares
}

// trueAt returns the indices at which a list is true.
func trueAt(list []bool) (indices []int) {
	for i, ok := range list {
		if ok {
			indices = append(indices, i)
		}
	}
	return indices
}

// exchangePricer returns a function that says, by the cost model, how long the units
// with a share take to exchange what the next step reads. It outlives the call.
func (ch *chooser) exchangePricer(units []unit) func(shares []float64) float64 {
	e, kernel, launch := ch.engine, ch.kernel.versions[0], ch.launchShape
	launch.Args = slices.Clone(launch.Args)
	for i := range launch.Args {
		launch.Args[i].Data = slices.Clone(launch.Args[i].Data)
	}
	return func(shares []float64) float64 {
		platform, places := e.topology()
		problem := partition.Problem{Kernel: kernel, Launch: &launch, Platform: platform, Resident: true}
		for u, share := range shares {
			if share > 0 && platform != nil {
				problem.Devices, problem.Shares = append(problem.Devices, places[units[u].device]), append(problem.Shares, share)
			}
		}
		if len(problem.Shares) < 2 {
			return 0
		}
		return exchangeSeconds + tune.Exchange(&problem)
	}
}

// unitOf returns the unit that runs a part, or -1.
func (o *loop) unitOf(p part) int {
	return slices.IndexFunc(o.units, func(u unit) bool { return u.device == p.device && u.cores() == p.cores })
}

// shares returns each unit's part of a layout, or nil if it uses something else.
func (o *loop) shares(l *layout) []float64 {
	shares := make([]float64, len(o.units))
	for i, share := range l.shares() {
		u := o.unitOf(l.parts[i])
		if u < 0 {
			return nil
		}
		shares[u] += share
	}
	return shares
}

// layoutOf returns the layout for a step, or nil if there can be none.
func (c *call) layoutOf(s *shape, step *tune.Step) *layout {
	o := s.placement.loop
	l := o.layouts[step]
	if l == nil {
		shares, cores := make([]float64, len(s.unfit)), make([]int, len(s.unfit))
		for u, unit := range o.units {
			if step.Shares[u] > 0 {
				shares[unit.device], cores[unit.device] = step.Shares[u], unit.cores()
			}
		}
		l = c.slabs(s, shares, cores)
		if l.tooLarge || !o.tuner.Round(step, o.shares(l)) {
			return nil
		}
		if l.reason == "" {
			l.reason = "measured times"
		}
		for i, share := range l.shares() {
			d := &o.tuner.Devices[o.unitOf(l.parts[i])]
			l.placed[i].Seconds = d.Fixed + share*d.Work
		}
		for old := range o.layouts {
			if old != o.tuner.Best() {
				delete(o.layouts, old)
			}
		}
		o.layouts[step] = l
	}
	if l.tooLarge {
		return nil
	}
	return l
}

// A timing collects the samples of one launch's parts.
type timing struct {
	shape  *shape
	layout *layout
	loop   *loop      // nil unless the shape led
	step   *tune.Step // the loop's
	// size is the place of its local size in the shape's search, which is groups in a trial.
	size   int
	groups *groupSearch
	// launch counts the shape's launches.
	launch  int
	seconds []float64 // for each part
	pending int
	end     float64
}

// time has the call's kernels timed.
func (c *call) time(s *shape, l *layout, step *tune.Step) {
	s.record.describe(c, s)
	all := &c.engine.managed.placing
	if len(all.idle) == 0 {
		all.idle = append(all.idle, new(timing))
	}
	t := all.idle[len(all.idle)-1]
	all.idle = all.idle[:len(all.idle)-1]
	*t = timing{
		shape: s, layout: l, step: step, launch: s.placement.launches, pending: len(l.parts), end: math.Inf(-1),
		seconds: slices.Grow(t.seconds[:0], len(l.parts))[:len(l.parts)],
	}
	if c.tag = t; step != nil {
		t.loop = s.placement.loop
	}
}

// collectSamples takes in the times that have been measured since the last launch.
func (e *engine) collectSamples() {
	m := &e.managed
	m.samples = e.graph.Samples(m.samples[:0])
	for i := range m.samples {
		e.observe(&m.samples[i])
	}
	clear(m.samples)
}

func (e *engine) observe(sample *graph.Sample) {
	t := sample.Tag.(*timing)
	// A kernel's own time leaves out what its device takes to start it.
	t.seconds[sample.Part] = sample.Seconds + e.latency(t.layout.parts[sample.Part].device)
	if t.end, t.pending = max(t.end, sample.End), t.pending-1; t.pending > 0 {
		return
	}
	if t.groups != nil {
		t.groups.observe(t.size, sample.Seconds, t.shape.placement.launches)
	}
	if t.size == 0 {
		t.shape.record.add(t.layout, t.seconds)
	}
	if t.shape.placement.correct(t.layout, t.seconds); t.loop != nil {
		t.loop.observe(t)
	}
	*t = timing{seconds: t.seconds}
	e.managed.placing.idle = append(e.managed.placing.idle, t)
}

// observe tells the tuner of a launch that followed a timed one with the same step.
func (o *loop) observe(t *timing) {
	previous := o.previous
	o.previous = timing{step: t.step, launch: t.launch, end: t.end}
	if previous.step != t.step {
		o.observed = t.launch - 1
	}
	if previous.step != t.step || previous.launch != t.launch-1 {
		return
	}
	s := &o.sample
	s.Seconds, s.Shares, s.Untimed = t.end-previous.end, t.step.Shares, max(t.launch-o.observed-1, 0)
	clear(s.Times)
	for i, p := range t.layout.parts {
		s.Times[o.unitOf(p)] += t.seconds[i]
	}
	// Queued launches hide some of the devices' latency.
	if last := slices.Max(s.Times); last > s.Seconds {
		for u := range s.Times {
			s.Times[u] *= s.Seconds / last
		}
	}
	o.observed = t.launch
	o.tuner.Observe(t.step, s)
}
