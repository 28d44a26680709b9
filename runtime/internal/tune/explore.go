package tune

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

const (
	// ProbeShare is the most that a device gets before it has been measured.
	ProbeShare = 1.0 / 256
	// hopeless is how many times slower than the others a device must be predicted
	// for nothing to be risked on it.
	hopeless = 40
	// crowding is the most by which devices are thought to slow each other.
	crowding = 3
	// watchEvery is how many calls apart, at the least, a mix is tried that once was much better.
	watchEvery = 8
	// brief is how many times its JoinSeconds a call must take for a mix to be likely to gain.
	brief = 8
	// The model is trusted while it has been wrong by no more than this factor.
	trusted = 2
)

// A prospect is what is expected of a mix's trial.
type prospect struct {
	mix *mix
	// hope is its time if things go well, and expected that of the trial's first call.
	hope, expected float64
}

// explore starts the worthiest trial, if the credit pays for it. The rivals are
// the best mix with more devices, with one fewer, each device alone, any mix that
// has been tried, and what the search proposes.
func (t *Tuner) explore() {
	best := t.best
	if t.watching = t.watch(); t.watching {
		return
	}
	if m := t.onFreeCores(); m != nil && m != best && m.losses == 0 && m.count == 0 && !m.impossible {
		t.try(m)
		return
	}
	var choice prospect
	most := 0.0
	offer := func(p prospect) {
		if worth := t.worth(p); worth > most {
			choice, most = p, worth
		}
	}
	t.search(offer)
	favourite := choice.mix
	consider := func(m *mix) {
		if m == best || m.impossible || t.Unsplittable && len(m.devices) > 1 {
			return
		}
		if p, ok := t.prospect(m); ok {
			offer(p)
		}
	}
	for _, m := range t.mixes {
		if m.step != nil && (m.count > 0 || m.record.seconds < best.level) {
			consider(m)
		}
	}
	t.neighbours(func(devices []int) { consider(t.mixOf(devices)) })
	if m := choice.mix; m != nil && t.risk(choice) <= max(t.credit, 0) && t.prepare(m) {
		m.proposed = m.proposed || m == favourite
		t.try(m)
	}
}

// worth ranks trials; it is 0 for one that is of no use. At first the most hopeful that
// the credit pays for comes first. Once the search has begun it is the one with the most
// expected gain, and credit is saved up for that.
func (t *Tuner) worth(p prospect) float64 {
	gain := t.mark(p.mix) - p.hope
	if !(gain > 0) {
		return 0
	}
	risk := t.risk(p)
	if t.MoveSeconds > 0 && !t.mayMove(p.mix) {
		return 0
	}
	if !t.searches() && risk > max(t.credit, 0) || risk > t.mostCredit() {
		return 0
	} else if !t.searches() {
		return 1 / p.hope
	}
	// The time is taken to be evenly spread around the expected one.
	spread := max(p.expected-p.hope, gain/2)
	return gain * gain / (4 * spread)
}

// weight is how many calls a timed one has stood for, on average.
func (t *Tuner) weight() float64 { return 1 + float64(t.untimed)/float64(t.calls) }

// risk returns what a trial is expected to cost, with the data's way there and back.
func (t *Tuner) risk(p prospect) float64 {
	risk, m := max(p.expected-t.best.level, 0), p.mix
	if m.count > 0 && m.losses > 0 {
		risk *= bout / 2
	}
	if t.MoveSeconds == 0 {
		return risk
	}
	if m.count == 0 {
		t.seed(m)
		balance(m.lines, m.spare)
	} else {
		m.planned()
	}
	for i, d := range m.devices {
		if l := t.line(d); t.miss < 4 && (!l.measured || m.spare[i] > leap*l.share) {
			return risk + 2*t.moving(t.best.step, m)
		}
	}
	// What a sure winner saves will pay for its move.
	return risk + max(2*t.moving(t.best.step, m)-max(t.best.level-p.expected, 0)*t.horizon(), 0)
}

// neighbours yields sets of devices near the best one.
func (t *Tuner) neighbours(yield func([]int)) {
	best := t.best
	in := func(d int) bool { _, found := slices.BinarySearch(best.devices, d); return found }
	only := func(keep func(d int) bool) {
		t.set = t.set[:0]
		for d := range t.Devices {
			if keep(d) {
				t.set = append(t.set, d)
			}
		}
		yield(t.set)
	}
	fastest := 0
	for d := range t.Devices {
		if d < t.wholes && t.alone(d) < t.alone(fastest) {
			fastest = d
		}
		if (d < t.wholes || in(d)) && (t.wholes <= 4 || t.Unsplittable) {
			yield(append(t.set[:0], d))
		}
	}
	if yield(append(t.set[:0], fastest)); t.Unsplittable {
		return
	}
	parts := best.devices[sort.SearchInts(best.devices, t.wholes):]
	if !t.Resident || t.wholes <= 2 || t.Search == NoSearch { // a search would move less data
		only(func(d int) bool { return in(d) || d < t.wholes && !t.uses(parts, d) && t.inTime(d, t.sliverOf(d)) })
	}
	if len(best.devices) > 2 {
		weakest := slices.MinFunc(best.devices, func(a, b int) int { return cmp.Compare(best.step.Shares[a], best.step.Shares[b]) })
		if best.step.Shares[weakest]*float64(len(best.devices)) < 0.5 {
			only(func(d int) bool { return in(d) && d != weakest })
		}
	}
}

// line returns what is known of a device: from the best mix, from any other, or from
// a device that is like it. A part is taken to be slower in proportion.
func (t *Tuner) line(d int) line {
	for i, e := range t.best.devices {
		if e == d && t.best.lines[i].measured {
			return t.best.lines[i]
		}
	}
	if t.known[d].measured {
		return t.known[d]
	}
	size := cmp.Or(t.Devices[d].Part, 1)
	for _, devices := range [][]int{{t.owner(d)}, t.best.devices} {
		for _, e := range devices {
			if l := t.known[e]; l.measured && t.Devices[t.owner(e)] == t.Devices[t.owner(d)] {
				l.share *= size / cmp.Or(t.Devices[e].Part, 1)
				return l
			}
		}
	}
	return line{}
}

// alone returns a device's time for the whole launch, as far as it is known.
func (t *Tuner) alone(d int) float64 {
	if l := &t.known[d]; l.measured {
		return l.at(1)
	}
	return t.Devices[d].at(1)
}

// sliverOf returns the first share of a device.
func (t *Tuner) sliverOf(d int) float64 {
	prior := &t.Devices[d]
	return max(min(ProbeShare, (t.busy()/2-prior.Fixed)/prior.Work), ProbeShare/16, t.grain)
}

// hopeless reports whether the model, even as wrong as it has been, sees no use for a device.
func (t *Tuner) hopeless(d int) bool { return t.Devices[d].at(1) > hopeless*t.busy()*t.miss }

// inTime reports whether a device may finish a share before the best mix ends.
func (t *Tuner) inTime(d int, share float64) bool {
	switch seconds := t.Devices[d].at(share) + t.JoinSeconds; {
	case t.known[t.owner(d)].measured, !t.Resident && t.closeBehind(d):
		return true
	case t.hopeless(d):
		return seconds < 0.6*t.busy()
	default:
		return seconds < max(t.miss, 1.25)*t.busy()
	}
}

// ready reports whether the launch has run long enough to set a device up for it.
//
// A build takes another core and not the call's time, and drivers keep what they build. So the
// more a device may gain, the sooner it is worth one. Its first run does take the call's time. That
// is paid from what it may gain if the model has proved wrong, and otherwise must be lost in the
// total. So must all the setup of a hopeless device.
func (t *Tuner) ready(d int) bool {
	if !t.fits(d) {
		return false
	}
	d = t.owner(d)
	if t.Setup == nil || t.ran[d] {
		return true
	}
	build, firstRun := t.Setup(d)
	if t.hopeless(d) {
		return build+firstRun <= rate*t.elapsed
	}
	gain := t.busy() / (t.busy() + t.Devices[d].at(1)/t.miss)
	switch {
	case build > 0 && t.Resident: // a loop is judged by its total
		return build <= 2*gain*t.elapsed
	case build > 0:
		return build <= 100*gain*t.elapsed
	case t.miss > trusted:
		return firstRun <= gain*t.elapsed
	}
	return firstRun <= 2*rate*t.elapsed
}

// prepare starts the builds that a mix lacks, and reports whether it lacked none.
func (t *Tuner) prepare(m *mix) bool {
	built := true
	for _, d := range m.devices {
		if t.Setup == nil || t.ran[t.owner(d)] {
			continue
		}
		if build, _ := t.Setup(t.owner(d)); build > 0 {
			t.Prepare(t.owner(d))
			built = false
		}
	}
	return built
}

// prospect says what to expect of a mix, if it is time to try it.
func (t *Tuner) prospect(m *mix) (p prospect, ok bool) {
	best, p := t.best, prospect{mix: m}
	if slices.ContainsFunc(m.devices, func(d int) bool { return !t.ready(d) }) {
		return p, false
	}
	if m.count > 0 {
		return t.again(m)
	}
	t.seed(m)
	if len(m.devices) == 1 {
		p, ok = t.single(m)
		if rest := best.level - t.busy(); len(best.devices) == 1 {
			p.hope, p.expected = p.hope+rest, p.expected+rest
		} else {
			p.expected += max(rest-t.JoinSeconds, 0)
		}
		p.hope = min(p.hope, m.record.seconds)
		return p, ok
	}
	join := best.join()
	if len(best.devices) == 1 {
		join += t.JoinSeconds
	}
	p.expected = balance(m.lines, m.spare) + join
	p.hope = p.expected - (p.expected-join)*0.1
	for i, d := range m.devices {
		switch {
		case m.lines[i].measured:
			if l := &m.lines[i]; l.share > 3*ProbeShare && m.spare[i]*float64(len(m.devices)-1) < minGain && m.record.seconds > t.mark(m) {
				return p, false // it has shown that it could do next to nothing
			}
		case t.Resident: // its sliver is not free, so the model is only so far doubted
			work := t.Devices[d].Work / (4 * t.miss)
			p.hope = min(p.hope, t.busy()*work/(work+t.busy())+join)
		default:
			p.hope = min(best.level*0.75, t.mark(m)*0.99)
		}
	}
	p.hope = min(p.hope, m.record.seconds)
	return p, true
}

// single says what to expect of a device that has not run alone.
func (t *Tuner) single(m *mix) (p prospect, ok bool) {
	d, level := m.devices[0], t.busy()
	// Other cores of the same device are for a search to propose.
	if len(t.best.devices) == 1 && t.uses(t.best.devices, d) && m.step == nil || t.twinHasRun(d) {
		return p, false
	}
	l, modelled := &t.known[d], t.Devices[d].at(1)
	switch {
	case !l.measured:
		// It is measured on a sliver first, if there can be one.
		refused := slices.ContainsFunc(t.mixes, func(other *mix) bool { return other.impossible && slices.Contains(other.devices, d) })
		ok = refused || t.Unsplittable || !t.inTime(d, t.sliverOf(d))
		return prospect{m, modelled / max(t.miss, 2.2), modelled}, ok && modelled < 4*level
	case m.step == nil && t.promises(d):
		return prospect{m, min(level*0.7, l.at(1)/crowding), min(modelled, 1.5*level)}, true
	case l.share == 1:
		return prospect{m, l.seconds / 1.1, l.seconds}, true
	}
	crowded := l.at(1)
	hope := min(max(modelled/1.25, crowded/crowding), crowded/1.25)
	if ratio := l.seconds / t.Devices[d].at(l.share); ratio < 1/1.3 || ratio > 1.3 || t.calls > window {
		hope = crowded / crowding // the model's word no longer counts
	}
	if factor := t.crowded(t.best); factor > 0 && factor < fighting {
		hope = max(hope, crowded/fighting)
	} else if t.Resident && !t.onHost(d) { // only its kernel was timed, which no other device can slow
		hope = max(hope, crowded/1.1)
	}
	flatter := *l // its slope is in doubt too
	flatter.elasticity = max(l.elasticity-0.3, 0)
	hope = min(hope, flatter.at(1))
	return prospect{m, hope, math.Sqrt(hope * crowded)}, t.canRunAll(d)
}

// closeBehind reports whether a call is brief, and the model has a device not far behind.
func (t *Tuner) closeBehind(d int) bool {
	return t.busy() < brief*t.JoinSeconds*min(t.miss, 2) && t.Devices[d].at(1) < 2.2*t.busy()
}

// promises reports whether a device should run alone, whatever its line says. A brief
// call shows little of it in a mix, but for being in time. And where the model's own
// choice has turned out many times slower than it had this device, that is enough.
func (t *Tuner) promises(d int) bool {
	l, level := &t.known[d], t.busy()
	if slices.ContainsFunc(t.mixes, func(m *mix) bool { return m.paused && slices.Contains(m.devices, d) }) && t.canRunAll(d) {
		return true
	}
	if t.miss > 4 && 4*t.Devices[d].at(1) < level && !t.uses(t.mixes[0].devices, d) {
		return l.seconds < 3*level
	}
	if whole := t.mixOf([]int{t.owner(d)}); whole.count > 0 && whole.level > 1.5*level {
		return false
	}
	return t.closeBehind(d) && l.seconds < 1.5*level || level < brief*t.JoinSeconds && l.share > 3*ProbeShare && l.seconds < 1.2*level
}

// twinHasRun reports whether a device that is like d has run alone, and nothing
// suggests that d would do better.
func (t *Tuner) twinHasRun(d int) bool {
	return slices.ContainsFunc(t.mixes, func(m *mix) bool {
		if len(m.devices) > 1 || m.count == 0 || t.Devices[m.devices[0]] != t.Devices[d] {
			return false
		}
		if l := &t.known[d]; l.share > 0.2 {
			return l.at(1) > 0.85*m.level
		}
		return m.level-m.join() < 1.5*t.Devices[d].at(1)
	})
}

// canRunAll reports whether a device has shown enough to be given the whole launch:
// a large share, or a small one that agrees with a hopeful model.
func (t *Tuner) canRunAll(d int) bool {
	l, level := &t.known[d], t.busy()
	return l.measured && (l.most(level) >= 0.5 || max(l.at(1), t.Devices[d].at(1)) < 2.5*level)
}

// hopeful is the standard errors by which a mix that has lost may be better than it seemed.
const hopeful = 2.5

// again says what to expect of a mix that has lost. Close ones race the best in short
// bouts until the standings tell them apart. Doubt grows again with time, so no loss is for ever.
func (t *Tuner) again(m *mix) (p prospect, ok bool) {
	best, waited := t.best, t.calls-m.lostAt
	seconds, doubt := t.standing(m)
	p = prospect{m, seconds * min(m.balanced, 1) * math.Exp(-hopeful*doubt), seconds}
	if waited > window { // a few calls may all have been unlucky
		p.hope *= math.Exp(-0.5 / float64(m.timed))
	}
	if record := min(best.record.seconds, best.level); m.record.seconds < record && waited >= 2*bout*m.losses {
		p.hope = min(p.hope, best.level*m.record.seconds/record) // it may have lost in a slow spell
		p.expected = min(p.expected, 1.1*best.level)
	}
	unseen := slices.ContainsFunc(m.devices, func(d int) bool { return !t.uses(best.devices, d) })
	switch patience := 6 << min(2*max(m.losses-1, 0), 10); {
	case seconds*(1+doubt) < best.level*(1-minGain):
		return p, waited >= min(patience, window)
	case m.idle() && !unseen, m.idle() && seconds > 1.2*best.level:
		return p, false
	case m.idle():
		p.hope = best.level * 0.9
		return p, waited >= 16*patience
	case waited >= 32*patience && seconds < crowding*best.level:
		p.hope = min(p.hope, best.level*0.97)
		return p, true
	default:
		return p, t.calls >= t.nextBout()
	}
}

// nextBout returns the call from which a close rival may run again. The longer nothing
// has changed, the less that matters.
func (t *Tuner) nextBout() int {
	age := min(float64(t.triedAt-t.shiftAt)/200, 64)
	return t.triedAt + max(bout, int(age*age))
}

// seed gives a mix the lines that its devices have shown elsewhere.
func (t *Tuner) seed(m *mix) {
	for i, d := range m.devices {
		if m.lines[i] = t.line(d); !m.lines[i].measured {
			share := t.sliverOf(d)
			if len(m.devices) == 1 {
				share = 1
			}
			m.lines[i] = line{share: share, seconds: min(t.Devices[d].at(share), t.busy()), elasticity: minElasticity}
		}
	}
	t.pool(m)
}
