package tune

import (
	"cmp"
	"slices"
	"sort"
)

// This file chooses the next challenger.

// A candidate is a mix, with what is expected of its trial.
type candidate struct {
	mix *mix
	// optimistic is the mix's time if things go well, and expected that of the trial's first call.
	optimistic, expected float64
}

// explore starts the most promising trial, if the budget pays for it. The candidates are what
// the search proposes, any mix that has been tried, and the best mix's neighbours.
func (t *Tuner) explore() {
	t.rechecking = t.recheck()
	if t.rechecking || t.tryFreeCores() {
		return
	}
	var choice candidate
	highest := 0.0
	offer := func(c candidate) {
		priority := t.priority(c)
		if priority > highest {
			choice, highest = c, priority
		}
	}
	t.search(offer)
	searchChoice := choice.mix
	consider := func(m *mix) {
		if m == t.best || m.refused || t.Unsplittable && len(m.devices) > 1 {
			return
		}
		c, due := t.expect(m)
		if due {
			offer(c)
		}
	}
	for _, m := range t.mixes {
		if m.step != nil && (m.count > 0 || m.record.seconds < t.best.seconds) {
			consider(m)
		}
	}
	t.neighboursOfBest(func(devices []int) { consider(t.mixOf(devices)) })

	m := choice.mix
	if m == nil || !t.canAfford(t.risk(choice)) {
		return
	}
	building := t.startBuilds(m)
	if building {
		return
	}
	m.chosenBySearch = m.chosenBySearch || m == searchChoice
	t.try(m)
}

func (t *Tuner) canAfford(seconds float64) bool { return seconds <= max(t.budget, 0) }

// priority ranks candidates, and is 0 for one that is of no use. At first the lowest optimistic
// time that the budget pays for wins. Once the search has begun the largest expected gain wins,
// and the budget is saved up for it.
func (t *Tuner) priority(c candidate) float64 {
	gain := t.timeToBeat(c.mix) - c.optimistic
	if !(gain > 0) {
		return 0
	}
	risk := t.risk(c)
	if risk > t.maxBudget() || t.mustSaveFor(c) || t.MoveSeconds > 0 && !t.mayMove(c.mix) {
		return 0
	}
	if t.isSearching() {
		// The time is taken to be evenly spread around the expected one.
		spread := max(c.expected-c.optimistic, gain/2)
		return gain * gain / (4 * spread)
	}
	if !t.canAfford(risk) {
		return 0
	}
	return 1 / c.optimistic
}

// neighboursOfBest yields sets of devices: single ones, the best mix with all others that may be
// probed, and the best mix without its weakest. A set is valid until the next is yielded.
func (t *Tuner) neighboursOfBest(yield func([]int)) {
	const fewDevices = 4 // among more, only the fastest is tried alone
	best := t.best
	inBest := func(d int) bool {
		_, found := slices.BinarySearch(best.devices, d)
		return found
	}
	yieldWhere := func(keep func(d int) bool) {
		t.scratchSet = t.scratchSet[:0]
		for d := range t.Devices {
			if keep(d) {
				t.scratchSet = append(t.scratchSet, d)
			}
		}
		yield(t.scratchSet)
	}
	fastest := 0
	for d := range t.Devices {
		if d < t.wholes && t.secondsAlone(d) < t.secondsAlone(fastest) {
			fastest = d
		}
		if (d < t.wholes || inBest(d)) && (t.wholes <= fewDevices || t.Unsplittable) {
			yield(append(t.scratchSet[:0], d))
		}
	}
	yield(append(t.scratchSet[:0], fastest))
	if t.Unsplittable {
		return
	}
	// Among many devices, a search adds some at a time, which moves less resident data.
	if !t.Resident || t.wholes <= 2 || t.Search == NoSearch {
		parts := best.devices[sort.SearchInts(best.devices, t.wholes):]
		yieldWhere(func(d int) bool { return inBest(d) || d < t.wholes && !t.uses(parts, d) && t.mayBeProbed(d) })
	}
	if len(best.devices) > 2 {
		shares := best.step.Shares
		weakest := slices.MinFunc(best.devices, func(a, b int) int { return cmp.Compare(shares[a], shares[b]) })
		if isMinorShare(shares[weakest], len(best.devices)) {
			yieldWhere(func(d int) bool { return inBest(d) && d != weakest })
		}
	}
}
