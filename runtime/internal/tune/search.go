package tune

import (
	"cmp"
	"math"
	"slices"
)

// A Search looks for a subset of devices and cores that is faster than the mixes
// that balancing leads to. It only proposes: trials and their credit are the tuner's.
type Search int

// The searches.
const (
	NoSearch Search = iota
	// Walk goes by measured time alone. From each set that is about as fast as the
	// best, it takes a step along the topology: a device or some cores more or fewer.
	Walk
	// Rank prices the sets that the topology suggests, and tries the best few.
	Rank
)

const (
	// searchFrom is how many calls the split takes to settle, and a search begins.
	searchFrom = 12
	// plateau is how much slower than the best a set may be for a walk to go on from it.
	// Halving goes on over a ridge too: links only get better as a set shrinks.
	plateau, ridge = 1.12, 1.35
	// few is how many sets may lose before ranking stops.
	few = 4
	// longRun is the calls from which ranking goes further.
	longRun = 512
	// maxSearched is the most devices among which a subset is sought.
	maxSearched = 64
)

// searchCredit is the time that each search gets to start with, in calls and in
// moves of all the data.
var searchCredit = [...]struct{ calls, moves float64 }{Walk: {16, 8}, Rank: {3, 0}}

func (t *Tuner) searches() bool {
	return t.Search != NoSearch && t.calls >= t.shiftAt+searchFrom && t.wholes <= maxSearched
}

// search yields the sets that the search wants tried.
func (t *Tuner) search(yield func(prospect)) {
	if !t.searches() {
		return
	}
	if !t.searching {
		if t.best.level < fleeting {
			t.standings.distrust(t.best)
		}
		t.searching, t.credit = true, t.credit+searchCredit[t.Search].calls*t.best.level+searchCredit[t.Search].moves*t.MoveSeconds
	}
	if t.Search == Walk {
		t.walk(yield)
	} else {
		t.rank(yield)
	}
}

// untried reports whether a search may propose a mix.
func (t *Tuner) untried(m *mix) bool {
	return m.count == 0 && !m.impossible && (len(m.devices) == 1 || !t.Unsplittable && t.mayGain(m)) &&
		!slices.ContainsFunc(m.devices, func(d int) bool { return !t.ready(d) || !t.line(d).measured && !t.inTime(d, t.sliverOf(d)) })
}

// mayGain reports whether a mix could gain by having only some of a device's cores. It
// cannot if, with more of them, the device did next to nothing.
func (t *Tuner) mayGain(m *mix) bool {
	part := m.devices[len(m.devices)-1]
	return part < t.wholes || !slices.ContainsFunc(t.mixes, func(other *mix) bool {
		i := slices.IndexFunc(other.devices, func(d int) bool { return t.owner(d) == t.owner(part) })
		return other.count > 0 && i >= 0 && len(other.devices) == len(m.devices) && t.size(other) > t.size(m) && other.lines[i].share*t.Devices[part].Part < minGain/2
	})
}

// walk yields the untried neighbours of the sets on the plateau.
func (t *Tuner) walk(yield func(prospect)) {
	for _, from := range t.mixes {
		seconds, doubt := t.standing(from)
		limit := ridge
		if t.best.level < fleeting && len(from.devices) == 1 && t.onHost(from.devices[0]) {
			limit = 2 // its time may be mostly that of waking its cores
		}
		if from.count == 0 || seconds > limit*t.best.level {
			continue
		}
		if from.steps == nil {
			from.steps = t.stepsFrom(from.devices)
		}
		for _, m := range from.steps {
			if !t.untried(m) || len(m.devices) == 1 && !t.line(m.devices[0]).measured {
				continue
			}
			// At worst the time grows as the power shrinks. Long steps come first.
			ratio := t.power(from.devices) / t.power(m.devices)
			if seconds*(1-doubt) > plateau*t.best.level && (ratio < 1.9 || t.size(from) > t.size(t.best)) {
				continue
			}
			hope := min(seconds, t.best.level) * (0.98 - 0.28*min(math.Abs(math.Log(ratio)), 1))
			yield(prospect{m, hope, seconds * (1 + max(ratio-1, 0.1)/2)})
		}
	}
}

// stepsFrom returns the mixes that are one step along the topology from a set: the
// next size of each device's cores, and in each order the set without its last device
// or half or group, and with the next device or group or as many again.
func (t *Tuner) stepsFrom(set []int) []*mix {
	steps := []*mix{}
	add := func(devices []int) {
		if m := t.mixOf(slices.Sorted(slices.Values(devices))); !slices.Equal(m.devices, set) && !slices.Contains(steps, m) {
			steps = append(steps, m)
		}
	}
	for i, d := range set {
		sizes := t.sizes(t.owner(d))
		at := slices.Index(sizes, d)
		for j, other := range sizes {
			if max(j-at, at-j) == 1 || 2*t.Devices[other].Part == cmp.Or(t.Devices[d].Part, 1) {
				add(slices.Replace(slices.Clone(set), i, i+1, other))
			}
		}
	}
	for _, o := range []order{closest, spread} {
		chain, n := t.extend(o, t.lineUp(o, set)), len(set)
		for _, size := range append([]int{n / 2, 2 * n, n - 1, n + 1}, t.borders(chain, n)...) {
			add(chain[:min(max(size, 1), len(chain))])
		}
	}
	return steps
}

// borders returns lengths at which a chain leaves a group of close devices, such as those
// on one switch: the first, and those next below and above n.
func (t *Tuner) borders(chain []int, n int) (lengths []int) {
	gap := func(i int) float64 { return t.remoteness(chain[i], chain[i-1:i]) }
	for i := 2; i <= len(chain); i++ {
		if i == n || i < len(chain) && gap(i) <= gap(i-1)+tie {
			continue
		}
		if i > n {
			return append(lengths, i)
		}
		lengths = append(lengths[:min(len(lengths), 1)], i)
	}
	return lengths
}

// sizes returns a device's parts from the smallest on, and then the device.
func (t *Tuner) sizes(whole int) (sizes []int) {
	for d := t.wholes; d < len(t.Devices); d++ {
		if t.Devices[d].Of == whole {
			sizes = append(sizes, d)
		}
	}
	return append(sizes, whole)
}

// power returns how many launches a second some devices could do, but for fixed costs.
func (t *Tuner) power(devices []int) (sum float64) {
	for _, d := range devices {
		whole := t.owner(d)
		sum += cmp.Or(t.Devices[d].Part, 1) / t.alone(whole)
	}
	return sum
}

// An order is a way to line devices up. Those that exchange much should be close.
// Those that go through the host should be spread, so that they share few links.
type order float64

const closest, spread order = 1, -1

// misfit says how little a device suits some others. Its links decide, and between
// like links its speed.
func (t *Tuner) misfit(o order, d int, others []int) float64 {
	return float64(o)*t.remoteness(d, others)/float64(len(others)) + t.Devices[t.owner(d)].at(1)/1000
}

// remoteness sums a device's distances to others.
func (t *Tuner) remoteness(d int, others []int) (sum float64) {
	if t.distances == nil {
		t.distances = make([]float64, t.wholes*t.wholes)
		for i := range t.distances {
			if a, b := i/t.wholes, i%t.wholes; a != b && t.Distance != nil {
				t.distances[i] = t.Distance(a, b)
			}
		}
	}
	for _, other := range others {
		sum += t.distances[t.owner(d)*t.wholes+t.owner(other)]
	}
	return sum
}

// tie is the difference in misfit that is only rounding.
const tie = 1e-15

// lineUp orders a set so that each device is the worst fit of those up to it.
func (t *Tuner) lineUp(o order, set []int) []int {
	chain := slices.Clone(set)
	for n := len(chain); n > 1; n-- {
		worst, most := 0, math.Inf(-1)
		for i, d := range chain[:n] {
			if misfit := t.misfit(o, d, chain[:n]); misfit > most-tie {
				worst, most = i, misfit
			}
		}
		d := chain[worst]
		copy(chain[worst:], chain[worst+1:n])
		chain[n-1] = d
	}
	return chain
}

// extend appends all other devices to a chain, each time the best fit.
func (t *Tuner) extend(o order, chain []int) []int {
	for len(chain) < t.wholes {
		next, least := -1, math.Inf(1)
		for d := range t.wholes {
			if misfit := t.misfit(o, d, chain); !t.uses(chain, d) && (next < 0 || misfit < least-tie) {
				next, least = d, misfit
			}
		}
		chain = append(chain, next)
	}
	return chain
}

// FirstShares returns the shares of the set that Rank prices lowest, or nil if there are
// too many devices. A loop on resident data does best to start there.
func FirstShares(c Config) []float64 {
	t := &Tuner{Config: c, wholes: len(c.Devices)}
	if t.wholes > maxSearched {
		return nil
	}
	best := slices.MinFunc(t.candidates(), func(a, b *mix) int { return cmp.Compare(t.price(a), t.price(b)) })
	return BalancedShares(c.Devices, best.devices)
}

// rank yields the sets that, by their price, may beat the best. Each price is
// corrected by the error in that of the most similar set that has been measured.
func (t *Tuner) rank(yield func(prospect)) {
	if t.ranked == nil {
		t.ranked = t.candidates()
	}
	// A long run can afford to doubt the prices more, and has more to gain by it.
	age := max(math.Log2(t.horizon()/longRun), 0)
	lost := -int(2 * age)
	for _, m := range t.ranked {
		if m.proposed && m.count > 0 && t.seconds(m) > t.best.level*(1+minGain) {
			lost++
		}
	}
	for _, m := range t.ranked {
		if lost >= few || t.price(m) > crowding*t.price(t.best) || !t.untried(m) {
			continue
		}
		like, least := t.best, t.difference(m, t.best)
		for _, other := range t.mixes {
			if other.count > 0 && !math.IsInf(t.price(other), 1) {
				if difference := t.difference(m, other); difference < least || math.IsInf(t.price(like), 1) {
					like, least = other, difference
				}
			}
		}
		expected := t.price(m)
		if !math.IsInf(t.price(like), 1) {
			expected *= t.seconds(like) / t.price(like)
		}
		yield(prospect{m, expected / (1.08 + (0.1+0.03*min(age, 5))*min(least, 3)), expected})
	}
}

func (t *Tuner) price(m *mix) float64 {
	if m.price == 0 {
		m.price = t.Price(m.devices)
	}
	return m.price
}

// difference says how unlike two sets are: 1 for twice the cores, and more for twice
// the devices, since links are harder to price.
func (t *Tuner) difference(a, b *mix) float64 {
	common, cores := 0.0, 0.0
	for _, d := range a.devices {
		for _, e := range b.devices {
			if t.owner(d) == t.owner(e) {
				common++
				cores += math.Abs(math.Log2(cmp.Or(t.Devices[d].Part, 1) / cmp.Or(t.Devices[e].Part, 1)))
			}
		}
	}
	if len(a.devices) == 1 && len(b.devices) == 1 && t.Resident && common == 0 {
		return 1 // neither has a link to price
	}
	return cores + 2.5*math.Log2((float64(len(a.devices)+len(b.devices))-common)/max(common, 0.25))
}

// candidates returns the sets to rank: for each device, it and the others in each
// order and number, with every size of the first CPU among them. Of sets that look
// alike, one stands for all.
func (t *Tuner) candidates() []*mix {
	all := []*mix{}
	seen := map[[3]float32]bool{}
	for i := range 2 * t.wholes {
		chain := t.extend([]order{closest, spread}[i/t.wholes], []int{i % t.wholes})
		var links, times float64
		for n, d := range chain {
			links, times = links+t.remoteness(d, chain[:n]), times+t.Devices[d].at(1)
			look := [3]float32{float32(n), float32(links), float32(times)}
			if seen[look] || t.Unsplittable && n > 0 {
				continue
			}
			seen[look] = true
			set := chain[:n+1]
			divisible := max(slices.IndexFunc(set, func(d int) bool { return len(t.sizes(d)) > 1 }), 0)
			for _, size := range t.sizes(set[divisible]) {
				devices := slices.Replace(slices.Clone(set), divisible, divisible+1, size)
				slices.Sort(devices)
				if m := t.mixOf(devices); !slices.Contains(all, m) {
					all = append(all, m)
				}
			}
		}
	}
	return all
}

// owner returns the device of which d is a part, or d.
func (t *Tuner) owner(d int) int {
	if t.Devices[d].Part > 0 {
		return t.Devices[d].Of
	}
	return d
}

// uses reports whether a set has any of the device that d belongs to.
func (t *Tuner) uses(set []int, d int) bool {
	return slices.ContainsFunc(set, func(e int) bool { return t.owner(e) == t.owner(d) })
}
