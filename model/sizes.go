package model

import (
	"math"
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/features"
	"github.com/hpart/hpart/model/cost"
	"github.com/hpart/hpart/model/internal/operations"
)

// A bend makes a curve follow its device's speed by size.
//
// The model knows the kernel, and says how long the whole launch computes. The device's
// tables know only their probes, and say what part of that time a share takes: the same
// part as for a probe of the launch's size. So a bend is zero at the shares 0 and 1. If
// half the bytes fit a cache that is twice as fast, half the launch takes a quarter of
// its time, and the bend at 0.5 is -0.25.
type bend [2]struct {
	table cost.Table
	// size is the launch's, in the table's unit. It takes whole seconds there, beyond start.
	size, start, whole float64
	// weight is the part of the curve's Work that follows the table. It may be 0.
	weight float64
}

const byArithmetic, byMemory = 0, 1

// at returns what a share adds to itself, as a multiple of the curve's Work.
func (b *bend) at(share float64) (excess float64) {
	for i := range b {
		if p := &b[i]; p.weight > 0 {
			excess += p.weight * ((p.table.Seconds(share*p.size)-p.start)/p.whole - share)
		}
	}
	return excess
}

// addBends gives each curve its device's tables.
func (f *Forecast) addBends(v *features.Vector, devices []Device) {
	var bends []bend
	split := v[features.InSplit] + v[features.OutSplit]
	split /= max(split+v[features.InWhole]+v[features.OutWhole], 1) // the rest does not shrink with a share
	for i := range devices {
		d, c := &devices[i], &f.Devices[i]
		b, slowdowns := tablesOf(v, d)
		memory := f.estimate.devices[i].memoryBound
		kernel, work := max(c.Work-c.moving.slope, 0), c.Work
		for kind, part := range [...]float64{byArithmetic: 1 - memory, byMemory: memory} {
			p := &b[kind]
			p.start = p.table.Seconds(0)
			p.whole = p.table.Seconds(p.size) - p.start
			if p.whole > 0 {
				// Times as short as a launch's are mostly noise.
				p.weight = kernel * part * slowdowns[kind] * rise(p.whole, d.Rates.Latency)
				work += kernel * part * (slowdowns[kind] - 1)
			}
		}
		b[byMemory].weight *= split
		if !(b[byArithmetic].weight+b[byMemory].weight > 0) {
			continue
		}
		b[byArithmetic].weight = b[byArithmetic].weight / work
		b[byMemory].weight = b[byMemory].weight / work
		if bends == nil {
			bends = make([]bend, len(devices))
		}
		bends[i] = b
		c.bend = &bends[i]
		c.Work = work
		f.bent = true
	}
}

// tablesOf returns a bend with just its tables and sizes. A platform's own tables take
// the place of the measured ones. They can tell of a limit that no probe reached, so they
// also slow the whole launch, by the factors returned.
func tablesOf(v *features.Vector, d *Device) (b bend, slowdowns [2]float64) {
	b[byArithmetic].size = v[features.WorkItems]
	b[byMemory].size = v[features.Footprint]
	slowdowns = [2]float64{1, 1}
	if s := d.Speeds; s != nil {
		b[byArithmetic].table = s.Arithmetic
		b[byMemory].table = s.Memory
	}
	times, memoryTimes := ownTables(d)
	if p := &b[byArithmetic]; times != nil {
		var counts artifact.Counts
		for op := range counts {
			counts[op] = v[features.Count(artifact.Operation(op))]
		}
		p.table = times
		p.size *= operations.Count(&counts)
		slowdowns[byArithmetic] = slowdown(times, p.size, bestSpeed(times, p.size, d.Topology.Place(d.Place).Launch))
	}
	if p := &b[byMemory]; memoryTimes != nil {
		p.table = memoryTimes
		slowdowns[byMemory] = slowdown(memoryTimes, p.size, d.Guessed().Memory)
	}
	return b, slowdowns
}

// ownTables returns those of the device's place that are not its measured ones.
func ownTables(d *Device) (times, memoryTimes cost.Table) {
	if d.Topology == nil || d.Topology.Place(d.Place) == nil {
		return nil, nil
	}
	var measured Speeds
	if d.Speeds != nil {
		measured = *d.Speeds
	}
	own := func(given, measured cost.Table, unit float64) cost.Table {
		const rounding = 1e-6 // of a platform file's text
		near := func(a, b float64) bool { return math.Abs(a-b) <= rounding*a }
		same := func(a, b cost.Point) bool { return near(a.Size, b.Size*unit) && near(a.Seconds, b.Seconds) }
		if len(given) < 2 || slices.EqualFunc(given, measured, same) {
			return nil
		}
		return given
	}
	place := d.Topology.Place(d.Place)
	return own(place.Times, measured.Arithmetic, measured.ItemOperations), own(place.MemoryTimes, measured.Memory, 1)
}

// bestSpeed returns the highest that a table reaches below a size, or 0.
func bestSpeed(t cost.Table, size, launch float64) (best float64) {
	for _, p := range t {
		if seconds := launch + p.Seconds - t[0].Seconds; p.Size < size && seconds > 0 {
			best = max(best, p.Size/seconds)
		}
	}
	return best
}

// slowdown returns how many times longer a size takes by a table than at a speed, or 1.
func slowdown(t cost.Table, size, speed float64) float64 {
	return max((t.Seconds(size)-t.Seconds(0))*speed/max(size, 1), 1)
}

// straight returns the forecast without its bends.
func (f *Forecast) straight() *Forecast {
	other := *f
	other.Devices = slices.Clone(f.Devices)
	other.bent = false
	for i := range other.Devices {
		other.Devices[i].bend = nil
	}
	return &other
}

// table returns a curve's time by share, with its bend and times a slowdown. corners is
// room to work in, and is returned for the next call.
func (c *Curve) table(slowdown float64, corners []float64) (cost.Table, []float64) {
	corners = c.bend.corners(append(corners[:0], 0, 1))
	table := make(cost.Table, len(corners))
	seconds := 0.0
	for i, share := range corners {
		seconds = max(seconds, c.Seconds(share)*slowdown) // rounding must not let the time fall
		table[i] = cost.Point{Size: share, Seconds: seconds}
	}
	return table, corners
}

// corners adds the shares at which a bend, which may be nil, changes its slope, and sorts all.
func (b *bend) corners(shares []float64) []float64 {
	for i := 0; b != nil && i < len(b); i++ {
		for _, p := range b[i].table {
			if b[i].weight > 0 && p.Size > 0 && p.Size < b[i].size {
				shares = append(shares, p.Size/b[i].size)
			}
		}
	}
	slices.Sort(shares)
	return slices.Compact(shares)
}
