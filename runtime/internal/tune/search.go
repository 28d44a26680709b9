package tune

import (
	"cmp"
	"math"
	"slices"
)

// A Search looks for a subset of devices and cores that is faster than the mixes that
// balancing leads to. It only proposes candidates: explore chooses among them.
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
	// callsBeforeSearch is how long the split takes to settle.
	callsBeforeSearch = 12
	// maxSearched is the most devices among which a subset is sought.
	maxSearched = 64
)

// searchBudgets has what each search adds to the budget when it begins, in calls and in
// moves of all the data.
var searchBudgets = [...]struct{ calls, moves float64 }{Walk: {16, 8}, Rank: {3, 0}}

func (t *Tuner) isSearching() bool {
	return t.Search != NoSearch && t.calls >= t.relearnedAt+callsBeforeSearch && t.wholes <= maxSearched
}

// search yields the candidates that the search wants tried.
func (t *Tuner) search(yield func(candidate)) {
	if !t.isSearching() {
		return
	}
	if !t.searchBegun {
		t.searchBegun = true
		if t.best.seconds < briefCall {
			t.estimates.allowForWarmUp(t.best)
		}
		t.budget += searchBudgets[t.Search].calls * t.best.seconds
		t.budget += searchBudgets[t.Search].moves * t.MoveSeconds
	}
	if t.Search == Walk {
		t.walk(yield)
	} else {
		t.rank(yield)
	}
}

// mayPropose reports whether a search may propose a mix: one that has no calls, and could run now.
func (t *Tuner) mayPropose(m *mix) bool {
	if m.count > 0 || m.refused || t.Unsplittable && len(m.devices) > 1 {
		return false
	}
	for _, d := range m.devices {
		if !t.lineOf(d).measured && !t.mayBeProbed(d) {
			return false
		}
	}
	return t.isAvailable(m)
}

// walk yields the untried neighbours of the mixes that are about as fast as the best.
func (t *Tuner) walk(yield func(candidate)) {
	const (
		// A walk goes on from a mix within plateau times the best's time. Within ridge times, it
		// still halves the mix's power, since links only get better as a set shrinks.
		plateau, ridge, halving = 1.12, 1.35, 1.9
		// wakingRidge is the ridge for a brief call on the host alone, which may be mostly waking cores.
		wakingRidge = 2
		// A neighbour may take nearHope times the time, less up to farGain the more its power differs.
		nearHope, farGain = 0.98, 0.28
		// Its first call is expected to lose half of what its power says, or of leastLoss.
		leastLoss = 0.1
	)
	best := t.best.seconds
	for _, from := range t.mixes {
		seconds, standardError := t.estimate(from)
		limit := ridge
		if best < briefCall && len(from.devices) == 1 && t.onHost(from.devices[0]) {
			limit = wakingRidge
		}
		if from.count == 0 || seconds > limit*best {
			continue
		}
		if from.neighbours == nil {
			from.neighbours = t.neighboursOf(from.devices)
		}
		onRidge := seconds*(1-standardError) > plateau*best
		for _, m := range from.neighbours {
			if !t.mayPropose(m) || len(m.devices) == 1 && !t.lineOf(m.devices[0]).measured {
				continue
			}
			powerRatio := t.power(from.devices) / t.power(m.devices)
			if onRidge && (powerRatio < halving || t.size(from) > t.size(t.best)) {
				continue
			}
			distance := min(math.Abs(math.Log(powerRatio)), 1)
			yield(candidate{
				mix:        m,
				optimistic: min(seconds, best) * (nearHope - farGain*distance),
				expected:   seconds * (1 + max(powerRatio-1, leastLoss)/2),
			})
		}
	}
}

// power returns how many launches a second some devices could do, but for fixed costs.
func (t *Tuner) power(devices []int) (sum float64) {
	for _, d := range devices {
		sum += t.Devices[d].fraction() / t.secondsAlone(t.owner(d))
	}
	return sum
}

// FirstShares returns the shares of the set that Rank prices lowest, or nil if there are
// too many devices. A loop on resident data does best to start there.
func FirstShares(c Config) []float64 {
	t := &Tuner{Config: c, wholes: len(c.Devices)}
	if t.wholes > maxSearched {
		return nil
	}
	best := slices.MinFunc(t.mixesToRank(), func(a, b *mix) int { return cmp.Compare(t.price(a), t.price(b)) })
	return BalancedShares(c.Devices, best.devices)
}

// rank yields the mixes that, by their price, may beat the best. Each price is
// corrected by the error in that of the most similar mix that has been measured.
func (t *Tuner) rank(yield func(candidate)) {
	const (
		// Ranking stops once maxLosers of its mixes have lost.
		maxLosers = 4
		// A run over longRun calls can afford to doubt the prices more, and has more to gain by it.
		// Each doubling, up to maxDoublings for the error, allows more losers and more error.
		longRun, losersPerDoubling, errorPerDoubling, maxDoublings = 512, 2, 0.03, 5
		// A corrected price may be too high by priceError, and by errorPerDifference for each
		// unit of difference up to maxDifference.
		priceError, errorPerDifference, maxDifference = 1.08, 0.1, 3
	)
	if t.rankedMixes == nil {
		t.rankedMixes = t.mixesToRank()
	}
	doublings := max(math.Log2(t.expectedCalls()/longRun), 0)
	losers := 0
	for _, m := range t.rankedMixes {
		if m.chosenBySearch && m.count > 0 && t.estimatedSeconds(m) > t.best.seconds*(1+minGain) {
			losers++
		}
	}
	if losers >= maxLosers+int(losersPerDoubling*doublings) {
		return
	}
	perDifference := errorPerDifference + errorPerDoubling*min(doublings, maxDoublings)
	for _, m := range t.rankedMixes {
		if t.price(m) > maxContention*t.price(t.best) || !t.mayPropose(m) {
			continue
		}
		similar, difference := t.mostSimilar(m)
		expected := t.price(m)
		if t.hasPrice(similar) {
			expected *= t.estimatedSeconds(similar) / t.price(similar)
		}
		optimistic := expected / (priceError + perDifference*min(difference, maxDifference))
		yield(candidate{mix: m, optimistic: optimistic, expected: expected})
	}
}

func (t *Tuner) price(m *mix) float64 {
	if m.price == 0 {
		m.price = t.Price(m.devices)
	}
	return m.price
}

func (t *Tuner) hasPrice(m *mix) bool { return !math.IsInf(t.price(m), 1) }

// mostSimilar returns the measured and priced mix with the least difference from m, or else the best mix.
func (t *Tuner) mostSimilar(m *mix) (similar *mix, least float64) {
	similar, least = t.best, t.difference(m, t.best)
	for _, other := range t.mixes {
		if other.count == 0 || !t.hasPrice(other) {
			continue
		}
		difference := t.difference(m, other)
		if difference < least || !t.hasPrice(similar) {
			similar, least = other, difference
		}
	}
	return similar, least
}

// difference says how unlike two mixes are: 1 for twice the cores, and more for twice
// the devices, since links are harder to price.
func (t *Tuner) difference(a, b *mix) float64 {
	const twiceTheDevices, leastCommon = 2.5, 0.25
	var common, cores float64
	for _, d := range a.devices {
		for _, other := range b.devices {
			if t.owner(d) == t.owner(other) {
				common++
				cores += math.Abs(math.Log2(t.Devices[d].fraction() / t.Devices[other].fraction()))
			}
		}
	}
	if len(a.devices) == 1 && len(b.devices) == 1 && t.Resident && common == 0 {
		return 1 // neither has a link to price
	}
	union := float64(len(a.devices)+len(b.devices)) - common
	return cores + twiceTheDevices*math.Log2(union/max(common, leastCommon))
}
