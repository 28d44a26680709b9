package hpart

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/graph"
)

// Placement chooses the layout of a launch on managed memory. All of it runs with
// managed.mu held. It can only cost time: any layout gives the same result.

// placing is a context's state for placement.
type placing struct {
	forecast graph.Forecast
	sound    []bool
	launches int
	// leader is the shape whose loop is being tuned, if any is.
	leader *shape
	idle   []*timing
}

// A placement is a shape's state for placement.
type placement struct {
	// usable has the devices that the candidates were made for, and epoch the
	// context's at that time.
	usable []bool
	epoch  int64
	// candidates are in order of their time once the data is where they need it.
	candidates []candidate
	// followed is the leader's layout of which the candidates have a likeness.
	followed *layout

	launches int
	// latest is the layout of the last launch, and seconds about what that took.
	latest  *layout
	seconds float64
	// The last launch was the context's lastAt-th, gap after the one before.
	lastAt, gap int
	// prints stand for the buffers of the last launches.
	prints [3]uint64
	// returns counts the launches of a loop that had to fetch their data anew.
	returns int
	// stays says that the fastest candidate had all its data when they were last compared.
	stays bool
	// moveAll is the most seconds that its data can take to reach another device.
	moveAll float64
	// It last began to be timed at that moment, which was its timedAt-th launch.
	timed   time.Time
	timedAt int

	groups    *groupSearch
	loop      *loop // nil until the shape has led
	untunable bool
}

// A modelled is what the model and the planner say of a shape, on some usable devices.
// No measurement enters it, so it outlasts Forget.
type modelled struct {
	usable     []bool
	candidates []candidate
	// layouts has a copy of each one's layout, as it was made.
	layouts []layout
	loop    *loopModel // nil until the shape has led
}

type candidate struct {
	*layout
	// seconds is the time of its kernels, and then of exchange.
	seconds, exchange float64
	// recent has the last times of its kernels, or else the model's.
	recent  [3]float64
	samples int
	// follows says that it is there to match the leader.
	follows bool
}

const (
	// reuse is how many launches a new shape is expected to get out of a move.
	reuse = 32
	// fewestUses is what that falls to for data that keeps being taken back.
	fewestUses = 0.25
	// A device that is farSlower gets no launch merely because it is idle. It could take
	// little off the other's backlog, which is overrated where kernels overlap, and whatever
	// waits for that launch would wait much longer.
	farSlower = 4
	// caution multiplies the time that a launch would lose on a slower device, which
	// the model may have underrated.
	caution = 2
	// exchangeSeconds is what the host adds to a launch that waits for another device.
	exchangeSeconds = 50e-6
)

// place returns the layout for a call, or nil if no device can hold its data. It may
// set c.tag, to have the launch timed, and c.trial for the report.
func (c *call) place(s *shape) (l *layout, err error) {
	p, all := &s.placement, &c.engine.managed.placing
	usable, err := c.usable(s)
	if err != nil {
		return nil, err
	}
	if epoch := c.engine.learning.epoch.Load(); !slices.Equal(usable, p.usable) || epoch != p.epoch {
		*p = placement{epoch: epoch, timed: c.launch.Start, moveAll: 2*c.moveSeconds(usable) + exchangeSeconds}
		if p.candidates, err = c.firstCandidates(s, usable); err != nil {
			return nil, err
		}
		p.usable = s.modelled.usable
	}
	all.launches++
	p.launches, p.gap, p.lastAt = p.launches+1, all.launches-p.lastAt, all.launches
	c.tag, c.trial = nil, false
	adapts := c.adapts()
	looping, steady := c.recurs(p)
	if steady && adapts && p.latest != nil && c.leads(s) {
		l, err = c.lead(s)
	}
	if l == nil && err == nil {
		if leader := all.leader; looping && adapts && leader != nil && leader != s && leader.placement.lastAt > p.lastAt-p.gap {
			err = c.follow(s, leader.placement.latest)
		}
		if l = p.latest; !steady || !p.stays || p.gap > 1 || p.launches%32 == 0 || l != p.candidates[0].layout || l.tooLarge {
			l = c.cheapest(p, looping)
		}
		if l != nil && adapts && c.due(p, l) {
			c.time(s, l, nil)
		}
	}
	if p.latest = l; l != nil {
		c.regroup(s, l, looping)
	}
	return l, err
}

// due reports whether to time a launch that no tuner has asked for. On a CPU that costs
// little. On a GPU it breaks a chain of launches, so two are timed every so often.
func (c *call) due(p *placement, l *layout) bool {
	const brief, every = 200e-6, 20 * time.Millisecond
	if c.timesFreely(l) {
		untried := slices.ContainsFunc(p.candidates, func(c candidate) bool { return c.layout == l && c.samples < 2 })
		return p.launches > 1 && (untried || p.launches%256 < 2 || p.seconds > brief && p.launches%8 == 0)
	}
	if len(p.candidates) > 1 && c.launch.Start.Sub(p.timed) > every {
		p.timed, p.timedAt = c.launch.Start, p.launches
	}
	return p.timedAt > 0 && p.launches-p.timedAt < 2
}

// timesFreely reports whether a layout waits for the host at every launch anyway.
func (c *call) timesFreely(l *layout) bool {
	return len(l.parts) > 1 || c.engine.devices[l.parts[0].device].InPlace
}

// cheapest returns the candidate that would end soonest, counting where the data is
// and that it will be used again.
func (c *call) cheapest(p *placement, looping bool) *layout {
	first, fewest := &p.candidates[0], fewestUses
	if !looping && p.returns == 0 {
		fewest = reuse
	}
	if !first.tooLarge && c.home() < 0 && (len(p.candidates) == 1 || p.candidates[1].seconds > farSlower*first.seconds+p.moveAll/fewest) {
		p.seconds = first.seconds
		return first.layout
	}
	// Data that something else keeps taking away will not be used again where it is put.
	uses := float64(reuse + p.launches)
	if p.returns > 0 {
		uses = max(math.Ldexp(uses, -2*p.returns), fewestUses)
	}
	var best *candidate
	least, moving, bestStart := math.Inf(1), 0.0, 0.0
	for i := range p.candidates {
		switch next := &p.candidates[i]; {
		case next.tooLarge:
		case len(p.candidates) == 1 || c.engine.options.Reproducible || c.atHome(next.layout):
			p.seconds = next.seconds
			return next.layout
		case best != nil && next.seconds > farSlower*best.seconds && bestStart+next.seconds >= least && c.home() < 0:
		case next.seconds < least || c.home() >= 0:
			start, move := c.foresee(next)
			if looping && move > 0 {
				move += exchangeSeconds
			}
			if best != nil && next.seconds > farSlower*best.seconds {
				start = max(start, bestStart)
			}
			end := start + next.seconds + move/uses
			if best != nil {
				end += (caution - 1) * (next.seconds - best.seconds)
				if next.samples < 2 && c.kind(next) != c.kind(best) {
					end += (caution - 1) * next.seconds // the model's errors for the two do not cancel
				}
			}
			if end < least {
				best, least, moving, bestStart = next, end, move, start
			}
		}
	}
	if best == nil {
		return nil
	}
	if p.seconds = best.seconds; looping && best.layout == p.latest && moving > best.exchange+best.seconds/8 {
		p.returns = min(p.returns+1, 16)
	}
	p.stays = moving == 0 && best == first
	return best.layout
}

// kind returns the type of a candidate's first device.
func (c *call) kind(of *candidate) string { return c.engine.described[of.parts[0].device].Type }

// follow gives a shape a candidate that is split as the leader's layout is.
func (c *call) follow(s *shape, lead *layout) error {
	p := &s.placement
	if lead == p.followed || lead == nil || len(p.candidates) == 1 || s.whole != "" {
		return nil
	}
	p.followed, p.candidates = lead, slices.DeleteFunc(p.candidates, func(c candidate) bool { return c.follows })
	shares := make([]float64, len(p.usable))
	for i, share := range lead.shares() {
		d := lead.parts[i].device
		if shares[d] += share; !p.usable[d] || len(lead.parts) == 1 {
			return nil
		}
	}
	f, err := c.residentForecast(s)
	if err != nil {
		return err
	}
	next := candidate{layout: c.slabs(s, shares, nil), follows: true}
	next.reason = cmp.Or(next.reason, "where the loop has its data")
	c.estimate(&next, f)
	p.candidates = append(p.candidates, next)
	sortCandidates(p.candidates)
	return nil
}

// correct takes in the measured seconds of each part of a layout. The median of three
// keeps a driver's first run, or any other single one, from misleading.
func (p *placement) correct(l *layout, seconds []float64) {
	for i := range p.candidates {
		if c := &p.candidates[i]; c.layout == l {
			c.recent = [3]float64{slices.Max(seconds), c.recent[0], c.recent[1]}
			c.samples++
			sorted := c.recent
			slices.Sort(sorted[:])
			for j := range seconds {
				l.placed[j].Seconds = seconds[j] * sorted[1] / c.recent[0]
			}
			c.seconds = sorted[1] + c.exchange
			sortCandidates(p.candidates)
			return
		}
	}
}

func sortCandidates(all []candidate) {
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(a.seconds, b.seconds) })
}

// shares returns each part's fraction of the work-items.
func (l *layout) shares() []float64 {
	shares, items := make([]float64, len(l.parts)), 0.0
	for _, p := range l.parts {
		items += float64(p.slice.Items())
	}
	for i, p := range l.parts {
		shares[i] = float64(p.slice.Items()) / items
	}
	return shares
}

// usable says which devices may have a part of the call. Those that keep failing are
// used only if no other is left.
func (c *call) usable(s *shape) ([]bool, error) {
	m := &c.engine.managed
	for _, picky := range [...]bool{!c.engine.options.Reproducible, false} {
		m.placing.sound = m.placing.sound[:0]
		for d := range s.unfit {
			m.placing.sound = append(m.placing.sound, c.excluded(s, d) == "" && (!picky || c.engine.graph.Unsound(d) == nil))
		}
		if slices.Contains(m.placing.sound, true) {
			return m.placing.sound, nil
		}
	}
	reasons := make([]string, len(s.unfit))
	for d := range reasons {
		reasons[d] = c.excluded(s, d)
	}
	return nil, c.engine.noDevice(reasons)
}

// home returns the device that has the call's adopted buffers, or -1.
func (c *call) home() int {
	for _, v := range c.views {
		if d := v.Buffer.Home(); d >= 0 {
			return d
		}
	}
	return -1
}

// atHome reports whether a layout keeps adopted buffers from going through the host.
func (c *call) atHome(l *layout) bool { return len(l.parts) == 1 && l.parts[0].device == c.home() }

// firstCandidates returns the candidates as they are before anything is measured.
func (c *call) firstCandidates(s *shape, usable []bool) ([]candidate, error) {
	m := &s.modelled
	if !slices.Equal(usable, m.usable) {
		all, err := c.candidates(s, usable)
		if err != nil {
			return nil, err
		}
		*m = modelled{usable: slices.Clone(usable), candidates: all}
		for _, next := range all {
			m.layouts = append(m.layouts, layout{placed: slices.Clone(next.placed), tooLarge: next.tooLarge})
		}
	}
	for i, next := range m.candidates {
		next.tooLarge = m.layouts[i].tooLarge
		for j := range next.placed {
			next.placed[j].Seconds = m.layouts[i].placed[j].Seconds
		}
	}
	return slices.Clone(m.candidates), nil
}

// candidates returns the layouts worth considering: the split that was given; or else
// each device alone, the model's split, and if need be one by the devices' memory.
func (c *call) candidates(s *shape, usable []bool) (all []candidate, err error) {
	only := func(weight func(d int) float64) []float64 {
		shares := make([]float64, len(usable))
		for d := range shares {
			if usable[d] {
				shares[d] = weight(d)
			}
		}
		return shares
	}
	cores := make([]int, len(usable))
	for d, part := range c.limited() {
		if part != nil {
			cores[d] = part.Info.ComputeUnits
		}
	}
	add := func(shares []float64, reason string) {
		l := c.slabs(s, shares, cores)
		l.reason, all = cmp.Or(l.reason, reason), append(all, candidate{layout: l})
	}
	if len(c.split) > 0 {
		if shares := only(func(d int) float64 { return c.split[d] }); slices.Max(shares) > 0 {
			add(shares, "the split was given")
			return all, nil
		}
	}
	alone := func(d int, reason string) {
		shares := make([]float64, len(usable))
		shares[d] = 1
		add(shares, reason)
	}
	devices := trueAt(usable)
	if len(devices) == 1 {
		alone(devices[0], "the only usable device")
		return all, nil
	}
	f, err := c.residentForecast(s)
	if err != nil {
		return nil, err
	}
	for d := range usable {
		if !usable[d] {
			f.Devices[d].Fixed = math.MaxFloat32
		}
	}
	// Of very many devices, only the fastest are worth a plan of their own.
	const mostAlone = 16
	slices.SortStableFunc(devices, func(a, b int) int { return cmp.Compare(f.Devices[a].Seconds(1), f.Devices[b].Seconds(1)) })
	for i, d := range devices {
		if i < mostAlone || d == c.home() {
			alone(d, "the model's choice")
		}
	}
	if shares := f.Shares(); s.whole == "" && slices.Max(shares) < 1 {
		add(only(func(d int) float64 { return shares[d] }), "the model's choice")
	}
	if shares := c.ranked(s, usable, f); shares != nil {
		add(shares, "the best of the subsets, by the cost model")
	}
	if slices.ContainsFunc(all, func(c candidate) bool { return c.tooLarge }) {
		add(only(func(d int) float64 { return float64(c.engine.graph.Capacity[d]) }), "the data is spread over the devices' memory")
	}
	for i := range all {
		c.estimate(&all[i], f)
	}
	sortCandidates(all)
	return all, nil
}

// estimate fills in a candidate's predicted times.
func (c *call) estimate(next *candidate, f *model.Forecast) {
	shares := make([]float64, len(f.Devices))
	for i, p := range next.parts {
		share := float64(p.slice.Items()) / float64(c.shape.Whole().Items())
		shares[p.device], next.placed[i].Seconds = shares[p.device]+share, f.Devices[p.device].Seconds(share)
	}
	if len(next.parts) > 1 {
		next.exchange = exchangeSeconds + c.engine.exchangeTime(next.layout)
	}
	kernels := f.Seconds(shares)
	next.seconds, next.recent = kernels+next.exchange, [3]float64{kernels, kernels, kernels}
}

// exchangeTime returns the seconds that a layout's halos take, by the cost model.
func (e *engine) exchangeTime(l *layout) float64 {
	platform, places := e.topology()
	if platform == nil {
		return 0
	}
	var moving []string
	var sizes []int64
	for i, bytes := range l.exchange() {
		if d := l.parts[i].device; bytes > 0 && !e.devices[d].InPlace {
			moving, sizes = append(moving, places[d]), append(sizes, bytes)
		}
	}
	result, err := platform.Evaluate(exchangeExpr(platform, moving, sizes))
	if err != nil {
		return math.Inf(1)
	}
	return result.Seconds
}

// linkSeconds estimates the time to move bytes between the host and a device.
func (e *engine) linkSeconds(d int, bytes int64) float64 {
	if bytes == 0 || e.devices[d].InPlace {
		return 0
	}
	if platform, _ := e.topology(); platform == nil {
		return 0
	}
	return e.learning.routes[d].Seconds(float64(bytes))
}

// moveSeconds returns the time of all the call's data on the slowest usable link.
func (c *call) moveSeconds(usable []bool) (seconds float64) {
	bytes := int64(0)
	for _, b := range c.buffers {
		bytes += b.Size
	}
	for d, ok := range usable {
		if ok {
			seconds = max(seconds, c.engine.linkSeconds(d, bytes))
		}
	}
	return seconds
}

// residentForecast returns the model's times on each of the context's devices.
func (c *call) residentForecast(s *shape) (*model.Forecast, error) {
	devices := make([]model.Device, len(s.unfit))
	for d := range devices {
		devices[d] = c.modelDevice(d)
	}
	return c.chooserFor(s).predictResident(devices)
}

// predictResident predicts for data that is on the devices already. It changes them.
func (ch *chooser) predictResident(devices []model.Device) (*model.Forecast, error) {
	var apart []int
	for i := range devices {
		if !devices[i].HostMemory {
			devices[i], apart = devices[i].Resident(), append(apart, i)
		}
	}
	ch.evaluator, ch.unread = ch.evaluators()[0], true
	f, err := ch.predictOn(devices)
	for i := 0; i < len(apart) && err == nil; i++ {
		f.Devices[apart[i]].Load, f.Devices[apart[i]].Sensitivity = 0, 0 // it takes none of the host's cores
	}
	return f, err
}

// foresee estimates the seconds until a candidate could start, but for its data, and
// those that the data would take to get there.
func (c *call) foresee(next *candidate) (start, move float64) {
	e := c.engine
	g, f := e.graph, &e.managed.placing.forecast
	launch := c.describeLaunch(next.layout)
	launch.Kernel = c.kernel.Kernel
	g.Foresee(launch, f)
	for i, p := range next.parts {
		move = max(move, e.linkSeconds(p.device, f.In[i]))
		for d := 0; d < len(e.devices) && f.Out[i] > 0; d++ {
			if d != p.device {
				move = max(move, e.linkSeconds(d, f.Out[i]))
			}
		}
	}
	return f.Wait, move
}
