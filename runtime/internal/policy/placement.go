package policy

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/launch"
)

// A launch on resident data gets its layout from the first of these that applies:
//
//  1. A round trip that follows another goes where its copies and kernels take least.
//  2. The shape that leads a loop runs as its search says.
//  3. The loop's other shapes follow the leader, so that they all find their data in place.
//  4. Any other launch goes where it would end soonest.

// A placement is what has been learned of a shape on resident data.
type placement struct {
	// candidates are in order of their time once the data is where they need it.
	candidates []candidate
	// moveAll is the most seconds that its data can take to reach another device.
	moveAll float64
	// isTask says that it touches only a small part of its buffers, as a task of a graph does.
	// Other shapes' shares then say nothing of where its data is.
	isTask bool
	// kernels has the latest measured times of its launches, whatever their layouts.
	kernels recent

	// Its last launch was the lastAt-th on resident data, gap after the one before.
	lastAt, gap int
	// buffers has a hash of the buffers of each of its last launches, and streak counts the
	// launches in a row that had the same as one of those.
	buffers [8]uint64
	streak  int
	// returns counts the launches of a loop that had to fetch their data anew.
	returns int
	// settled says that the fastest candidate had all its data when they were last compared.
	settled bool

	// wasTrip says that its last launch was a round trip. The candidates' copies are those of copied bytes.
	wasTrip bool
	copied  [2]int64

	// priced is how many members of its loop the candidates' followers count.
	priced int
	// led counts the launches in which it has led.
	led int
	// following is its layout while the leader has the layout followed.
	followed, following *layout
	// indexVersion is that of its last launch.
	indexVersion uint64
}

// A candidate is a layout with its expected time.
type candidate struct {
	*layout
	// predicted is the model's time for its kernels.
	predicted float64
	kernels   recent
	// followers is the seconds that it costs the rest of a loop which its shape leads.
	followers float64
	// copies is the seconds that a round trip's take with it.
	copies float64
}

// total returns the expected seconds of the candidate's kernels, exchange and followers.
func (c *candidate) total() float64 { return c.kernels.median() + c.exchange + c.followers }

// recent has three times. Their median keeps a driver's first run, or any other single one,
// from misleading.
type recent struct {
	times    [3]float64
	measured int
}

func expecting(seconds float64) recent { return recent{times: [3]float64{seconds, seconds, seconds}} }

func (r *recent) add(seconds float64) {
	r.times = [3]float64{seconds, r.times[0], r.times[1]}
	r.measured++
}

func (r *recent) median() float64 {
	a, b, c := r.times[0], r.times[1], r.times[2]
	return max(min(a, b), min(max(a, b), c))
}

// typical returns the least of the times once all are measured, since disturbances only add time.
func (r *recent) typical() float64 {
	if r.measured < len(r.times) {
		return r.median()
	}
	return slices.Min(r.times[:])
}

// isMeasured reports whether the median no longer rests on the model.
func (r *recent) isMeasured() bool { return r.measured >= 2 }

const (
	// reuse is how many launches are expected to profit from data that goes up from the host.
	reuse = 32
	// fewestUses is what that falls to for data that keeps being taken back.
	fewestUses = 0.25
	// A device that is farSlower gets no launch merely because it is idle. It could take
	// little off the other's backlog, which is overrated where kernels overlap, and whatever
	// waits for that launch would wait much longer.
	farSlower = 4
	// A launch that touches less than one in taskPart of its buffers' bytes is a task.
	taskPart = 8
	// recheckEvery is how many launches of a loop keep a layout before it is compared again.
	recheckEvery = 32
)

// beginPlacement starts from the model's candidates, and before them taught, unless it is nil.
func (s *shape) beginPlacement(r *Request, taught *layout) {
	p := &s.placement
	for _, l := range s.modelled {
		l.refused = false
		predicted := s.predictedSeconds(l) - l.exchange
		p.candidates = append(p.candidates, candidate{layout: l, predicted: predicted, kernels: expecting(predicted)})
	}
	if taught != nil {
		// It has beaten the model's best, whatever the model says of it.
		hope := max(p.candidates[0].total()-taught.exchange, 0) / 2
		first := candidate{layout: taught, predicted: s.predictedSeconds(taught) - taught.exchange, kernels: expecting(hope)}
		p.candidates = slices.Insert(p.candidates, 0, first)
	}
	p.kernels = expecting(p.candidates[0].total())
	touched := s.modelled[0].touchedBytes()
	p.isTask = touched < r.Launch.Bytes()/taskPart
	if len(p.candidates) > 1 {
		p.moveAll = 2*s.moveSeconds(touched) + model.ExchangeSeconds
	}
}

// touchedBytes returns how many a resident layout's targets read or write.
func (l *layout) touchedBytes() (total int64) {
	for _, piece := range l.plan.Pieces {
		for _, use := range piece.Uses {
			total += max(use.Up.Bytes(), use.Down.Bytes()) + use.Partial.Bytes()
		}
	}
	return total
}

// place returns the layout for a launch on resident data, or nil if no device can hold that.
// It also reports whether the launch is a step of a loop.
func (s *shape) place(r *Request, d *Decision) (l *layout, looping bool) {
	p := &s.placement
	loop := &s.policy.loop
	loop.count(s)
	looping, steady := p.recurs(r.Launch)
	isTrip := r.isRoundTrip() && !s.policy.Reproducible
	repeatsTrip := isTrip && p.wasTrip
	p.wasTrip = isTrip
	mayJoin := looping && !repeatsTrip && s.latest != nil && !p.isTask && !r.Held && r.Launch.Home() < 0 && !s.policy.Reproducible
	inLoop := mayJoin && loop.admits(s, r.Launch, steady)
	loop.priceFollowers(s)
	if inLoop && loop.leader == s {
		p.led++
	}
	switch {
	case repeatsTrip:
		l = s.quickestTrip(r)
	case inLoop && loop.leader != s:
		l = s.follow(r, loop.leader)
	case inLoop && s.adapts && (p.led > 2 || p.gap == 1): // by now it has chosen for its followers too
		l = s.searched(r, d)
	}
	undisturbed := p.gap == 1 || inLoop && loop.leader == s // its followers leave the data where it is
	if l == nil && steady && p.settled && undisturbed && s.launches%recheckEvery != 0 && s.latest == p.candidates[0].layout && s.latest.hasRoom() {
		l = s.latest
	}
	if l == nil {
		l = s.soonest(r, looping)
	}
	s.latest = l
	if l == nil {
		return nil, looping
	}
	if c := p.candidateOf(l); c != nil && c.predicted > 0 && c.kernels.isMeasured() {
		d.pace = c.kernels.median() / c.predicted
	}
	if d.step == nil && s.adapts {
		d.Timed = s.isDue(r, l)
	}
	return l, looping
}

// recurs notes a launch's buffers. It reports whether one of the shape's last few launches had
// the same ones, and whether both of the last two did. Their order does not count, since a
// stencil swaps its grids.
func (p *placement) recurs(l *launch.Launch) (lately, steadily bool) {
	sum := uint64(1)
	for b := range l.Memory {
		sum += identity(&l.Memory[b])
	}
	lately = slices.Contains(p.buffers[:], sum)
	steadily = p.buffers[0] == sum && p.buffers[1] == sum
	copy(p.buffers[1:], p.buffers[:])
	p.buffers[0] = sum
	p.streak++
	if !lately {
		p.streak = 1
	}
	return lately, steadily
}

func (p *placement) candidateOf(l *layout) *candidate {
	for i := range p.candidates {
		if p.candidates[i].layout == l {
			return &p.candidates[i]
		}
	}
	return nil
}

// observe takes in the measured seconds of a layout's kernels.
func (p *placement) observe(l *layout, seconds float64) {
	p.kernels.add(seconds)
	if c := p.candidateOf(l); c != nil {
		c.kernels.add(seconds)
		p.sort()
	}
}

func (p *placement) sort() {
	slices.SortStableFunc(p.candidates, func(a, b candidate) int { return cmp.Compare(a.total(), b.total()) })
}

// isDue reports whether to time a launch that no search has asked for. On a CPU that costs
// little. On a GPU it breaks a chain of launches, so two are timed every so often.
func (s *shape) isDue(r *Request, l *layout) bool {
	const brief, every = 200e-6, 20 * time.Millisecond
	p := &s.placement
	if s.timesFreely(l) {
		c := p.candidateOf(l)
		unknown := !p.kernels.isMeasured() || c != nil && !c.kernels.isMeasured()
		return s.launches > 1 && (unknown || s.launches%256 < 2 || p.kernels.median() > brief && s.launches%8 == 0)
	}
	if len(p.candidates) > 1 && r.Now-s.timedAt > every {
		s.startTiming(r)
	}
	return s.isTiming()
}

// timesFreely reports whether a resident layout waits for the host at every launch anyway.
func (s *shape) timesFreely(l *layout) bool {
	return len(l.targets) > 1 || s.devices[l.targets[0].Device].Limits.InPlace
}

// soonest returns the candidate that would end soonest, counting where the data is, or nil if
// none has room. Only the fastest is worth waiting for a build.
func (s *shape) soonest(r *Request, looping bool) *layout {
	p := &s.placement
	if l := s.obvious(r.Launch); l != nil {
		return l
	}
	var best *candidate
	var bestOutlook prospect
	for i := range p.candidates {
		next := &p.candidates[i]
		if !next.hasRoom() || best != nil && next.total() >= bestOutlook.end {
			continue
		}
		outlook := s.foresee(r, next, best, bestOutlook)
		if best == nil || outlook.end < bestOutlook.end && s.isReady(r.Launch, next.layout) {
			best, bestOutlook = next, outlook
		}
	}
	if best == nil {
		return nil
	}
	if looping && best.layout == s.latest && bestOutlook.move > best.exchange+best.total()/8 {
		p.returns = min(p.returns+1, 16)
	}
	p.settled = bestOutlook.move == 0 && best == &p.candidates[0]
	return best.layout
}

// obvious returns a candidate that no state of the devices could outweigh, or nil.
func (s *shape) obvious(l *launch.Launch) *layout {
	p := &s.placement
	if home := l.Home(); home >= 0 && !s.policy.Reproducible {
		for _, c := range p.candidates {
			if len(c.targets) == 1 && c.targets[0].Device == home && c.hasRoom() {
				return c.layout // or adopted buffers would go through the host
			}
		}
	}
	first := slices.IndexFunc(p.candidates, func(c candidate) bool { return c.hasRoom() })
	switch {
	case first < 0:
		return nil
	case first == len(p.candidates)-1 || s.policy.Reproducible,
		p.candidates[first+1].total() > farSlower*p.candidates[first].total()+p.moveAll/fewestUses:
		return p.candidates[first].layout
	}
	return nil
}

// A prospect is when a candidate could start, how long its data takes to get there, and the
// end by which it is judged.
type prospect struct {
	start, move, end float64
	// takes says that some of the data is only on another device.
	takes bool
}

// foresee judges a candidate. best, unless nil, is a faster one, which has the prospect ofBest.
//
// Data that goes up from the host is expected to be used again, so its move is shared among
// many launches. Data that another device holds was put there by a kernel that will want it
// back. Taking it costs the way there and back, and only launches that have already been
// repeated on the same buffers share that. So a task graph's tile does not leave its device for
// a small gain, and a long loop leaves in the end.
func (s *shape) foresee(r *Request, next, best *candidate, ofBest prospect) prospect {
	p := &s.placement
	outlook := r.Resident.Foresee(next.plan, next.targets)
	var fetch, take float64
	for i, t := range next.targets {
		fetch = max(fetch, s.linkSeconds(t.Device, outlook.Missing[i]))
		for _, d := range s.usable {
			if d != t.Device {
				take = max(take, s.linkSeconds(d, outlook.Elsewhere[i]))
			}
		}
	}
	o := prospect{start: outlook.Wait, move: max(fetch, take), takes: take > 0}
	if p.streak > 1 && o.move > 0 || take > 0 {
		o.move += model.ExchangeSeconds
	}
	uses := float64(reuse + s.launches)
	if take > 0 {
		uses = float64(p.streak) / 2
	}
	uses = max(math.Ldexp(uses, -2*p.returns), fewestUses)
	seconds := next.total()
	if best != nil && seconds > farSlower*best.total() {
		o.start = max(o.start, ofBest.start)
	}
	o.end = o.start + seconds + o.move/uses
	if p.streak == 1 && ofBest.takes && !o.takes {
		return o // staying with the data is the safe choice, so the doubts are not held against it
	}
	// The model may have underrated a slower candidate, so what it would lose counts twice.
	if best != nil {
		o.end += seconds - best.total()
	}
	// The model's errors for two kinds of device do not cancel.
	if !next.kernels.isMeasured() && (best != nil && s.kindOf(next) != s.kindOf(best) || take > 0 && s.hasOtherKind(next)) {
		o.end += seconds
	}
	return o
}

func (s *shape) kindOf(c *candidate) model.DeviceType { return s.devices[c.targets[0].Device].Type }

func (s *shape) hasOtherKind(c *candidate) bool {
	return slices.ContainsFunc(s.usable, func(d int) bool { return s.devices[d].Type != s.kindOf(c) })
}
