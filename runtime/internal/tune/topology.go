package tune

import (
	"math"
	"slices"
)

// This file lists the sets of devices that the machine's topology suggests to a search.

// An order is a way to line devices up in a chain. Those that exchange much should be close.
// Those that go through the host should be spread, so that they share few links.
type order float64

const closest, spread order = 1, -1

// rounding is the difference in a misfit or a distance that counts as none.
const rounding = 1e-15

// mixesToRank returns, for each device and order, every start of the chain from that device,
// with every size of the first CPU in it. Of sets that look alike, one stands for all.
func (t *Tuner) mixesToRank() []*mix {
	type looks struct {
		devices            int
		distances, seconds float32
	}
	all := []*mix{}
	seen := map[looks]bool{}
	for _, o := range []order{closest, spread} {
		for first := range t.wholes {
			chain := t.extendChain(o, []int{first})
			var distances, seconds float64
			for n, d := range chain {
				distances += t.distanceTo(d, chain[:n])
				seconds += t.Devices[d].at(1)
				key := looks{n, float32(distances), float32(seconds)}
				if seen[key] || t.Unsplittable && n > 0 {
					continue
				}
				seen[key] = true
				all = t.appendSizes(all, chain[:n+1])
			}
		}
	}
	return all
}

// appendSizes appends the mixes of a set with each size of its first device that has parts.
func (t *Tuner) appendSizes(mixes []*mix, set []int) []*mix {
	hasParts := func(d int) bool { return len(t.sizesOf(d)) > 1 }
	at := max(slices.IndexFunc(set, hasParts), 0)
	for _, size := range t.sizesOf(set[at]) {
		m := t.mixWith(set, at, size)
		if !slices.Contains(mixes, m) {
			mixes = append(mixes, m)
		}
	}
	return mixes
}

// neighboursOf returns the mixes that are one step along the topology from a set: the
// next size or half of each device's cores, and in each order the set without its last device
// or half or group, and with the next device or group or as many again.
func (t *Tuner) neighboursOf(set []int) []*mix {
	neighbours := []*mix{}
	add := func(m *mix) {
		if !slices.Equal(m.devices, set) && !slices.Contains(neighbours, m) {
			neighbours = append(neighbours, m)
		}
	}
	for i, d := range set {
		sizes := t.sizesOf(t.owner(d))
		at := slices.Index(sizes, d)
		for j, other := range sizes {
			if j == at-1 || j == at+1 || 2*t.Devices[other].Part == t.Devices[d].fraction() {
				add(t.mixWith(set, i, other))
			}
		}
	}
	n := len(set)
	for _, o := range []order{closest, spread} {
		chain := t.extendChain(o, t.chainOf(o, set))
		lengths := append([]int{n / 2, 2 * n, n - 1, n + 1}, t.groupEnds(chain, n)...)
		for _, length := range lengths {
			start := chain[:min(max(length, 1), len(chain))]
			add(t.mixOf(slices.Sorted(slices.Values(start))))
		}
	}
	return neighbours
}

// mixWith returns the mix of a set with d in the place of its i-th device.
func (t *Tuner) mixWith(set []int, i, d int) *mix {
	devices := slices.Clone(set)
	devices[i] = d
	slices.Sort(devices)
	return t.mixOf(devices)
}

// sizesOf returns a device's parts from the smallest on, and then the device.
func (t *Tuner) sizesOf(whole int) (sizes []int) {
	for d := t.wholes; d < len(t.Devices); d++ {
		if t.Devices[d].Of == whole {
			sizes = append(sizes, d)
		}
	}
	return append(sizes, whole)
}

// groupEnds returns lengths at which a chain leaves a group of close devices, such as those
// on one switch: the first, and those next below and above n.
func (t *Tuner) groupEnds(chain []int, n int) (lengths []int) {
	gapBefore := func(i int) float64 { return t.distanceTo(chain[i], chain[i-1:i]) }
	for i := 2; i <= len(chain); i++ {
		sameGroup := i < len(chain) && gapBefore(i) <= gapBefore(i-1)+rounding
		if i == n || sameGroup {
			continue
		}
		if i > n {
			return append(lengths, i)
		}
		lengths = append(lengths[:min(len(lengths), 1)], i)
	}
	return lengths
}

// chainOf orders a set so that each device is the worst fit of those up to it.
func (t *Tuner) chainOf(o order, set []int) []int {
	chain := slices.Clone(set)
	for n := len(chain); n > 1; n-- {
		worst, most := 0, math.Inf(-1)
		for i, d := range chain[:n] {
			misfit := t.misfit(o, d, chain[:n])
			if misfit > most-rounding {
				worst, most = i, misfit
			}
		}
		d := chain[worst]
		copy(chain[worst:], chain[worst+1:n])
		chain[n-1] = d
	}
	return chain
}

// extendChain appends all other devices to a chain, each time the best fit.
func (t *Tuner) extendChain(o order, chain []int) []int {
	for len(chain) < t.wholes {
		next, least := -1, math.Inf(1)
		for d := range t.wholes {
			if t.uses(chain, d) {
				continue
			}
			misfit := t.misfit(o, d, chain)
			if next < 0 || misfit < least-rounding {
				next, least = d, misfit
			}
		}
		chain = append(chain, next)
	}
	return chain
}

// misfit says how badly a device suits some others. Its links decide, and between
// like links its speed.
func (t *Tuner) misfit(o order, d int, others []int) float64 {
	const speedDiscount = 1000
	return float64(o)*t.distanceTo(d, others)/float64(len(others)) + t.Devices[t.owner(d)].at(1)/speedDiscount
}

// distanceTo sums a device's distances to others.
func (t *Tuner) distanceTo(d int, others []int) (sum float64) {
	if t.distances == nil {
		t.distances = make([]float64, t.wholes*t.wholes)
		for i := range t.distances {
			a, b := i/t.wholes, i%t.wholes
			if a != b && t.Distance != nil {
				t.distances[i] = t.Distance(a, b)
			}
		}
	}
	for _, other := range others {
		sum += t.distances[t.owner(d)*t.wholes+t.owner(other)]
	}
	return sum
}
