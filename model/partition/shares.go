package partition

import (
	"errors"
	"math"
	"slices"

	"github.com/hpart/hpart/model/cost"
)

// Shares divides a total size among devices so that they finish together. Each has
// a table of its time by size. The shares sum to 1, and a device that would not have
// started by the end gets 0.
//
// The sizes that the devices get through in a time t rise with t, so a bisection
// finds the t at which they add up. With 12 units, a device that takes 1 s a unit,
// and one that takes 1 s a unit up to 3 and then 2 s, t is 7: the sizes are 7 and 5.
func Shares(times []cost.Table, total float64) []float64 {
	sizes := func(t float64, into []float64) (sum float64) {
		for i, table := range times {
			into[i] = min(table.Size(t), total)
			sum += into[i]
		}
		return sum
	}
	low, high := 0.0, math.Inf(1)
	for _, table := range times {
		high = min(high, table.Seconds(total))
	}
	high = high*(1+1e-9) + 1e-30 // past rounding, so that some device is through
	below, above := make([]float64, len(times)), make([]float64, len(times))
	for step := 0; step < 60 && high-low > 1e-7*high; step++ {
		if middle := (low + high) / 2; sizes(middle, above) < total {
			low = middle
		} else {
			high = middle
		}
	}
	// Where tables are flat the sum jumps past the total, so mix the two sides.
	least, most := sizes(low, below), sizes(high, above)
	mix := 1.0
	if least < total && most > least {
		mix = (total - least) / (most - least)
	}
	for i := range above {
		above[i] = below[i] + mix*(above[i]-below[i])
	}
	return normalized(above)
}

// normalized scales weights to sum to 1. If all are 0, the first gets everything.
func normalized(weights []float64) []float64 {
	sum := 0.0
	for _, w := range weights {
		sum += w
	}
	for i := range weights {
		if sum > 0 {
			weights[i] /= sum
		} else if i == 0 {
			weights[i] = 1
		}
	}
	return weights
}

// Balance returns shares with which the problem's devices finish together, by their
// speeds on the platform and, unless the data is resident, their routes from the host.
func (p *Problem) Balance() ([]float64, error) {
	if p.Platform == nil || len(p.Devices) == 0 {
		return nil, errors.New("shares need a platform, and the names of devices on it")
	}
	a := p.analyse()
	operations := a.operations() * float64(p.Launch.Whole().Items())
	// The bytes of a slab, as a line through two of them.
	var shares [2]float64
	var ins, outs [2]volume
	dim := a.slabDims()[0]
	for i, parts := range a.probes(dim) {
		slab := a.middle(p.Launch.Whole(), dim, parts)
		shares[i] = float64(slab.Items()) / float64(p.Launch.Whole().Items())
		ins[i], outs[i] = a.oneShot(slab)
	}
	line := func(v [2]volume, share float64) float64 {
		if shares[0] == shares[1] {
			return v[0].bytes
		}
		return max(0, v[0].bytes+max(0, v[0].bytes-v[1].bytes)*(share-shares[0])/(shares[0]-shares[1]))
	}
	times := make([]cost.Table, len(p.Devices))
	for i, name := range p.Devices {
		place, up, down, err := p.device(name)
		if err != nil {
			return nil, err
		}
		for _, share := range breakpoints(place, operations, line(ins, 0)+line(outs, 0), line(ins, 1)+line(outs, 1)) {
			in, out := line(ins, share), line(outs, share)
			seconds := place.Seconds(share*operations, in+out)
			if !p.Resident {
				seconds += up.Seconds(in) + down.Seconds(out)
			}
			times[i] = append(times[i], cost.Point{Size: share, Seconds: seconds})
		}
	}
	return Shares(times, 1), nil
}

// breakpoints returns rising shares, from 0 to 1, between which a device's time is nearly
// straight. Those two shares touch the fewest bytes and the most.
func breakpoints(place *cost.Place, operations, fewest, most float64) []float64 {
	shares := []float64{0, 1.0 / 4096, 1.0 / 1024, 1.0 / 256, 1.0 / 64, 1.0 / 16, 1.0 / 4, 1}
	add := func(table cost.Table, from, to float64) {
		for _, p := range table {
			if from < p.Size && p.Size < to {
				shares = append(shares, (p.Size-from)/(to-from))
			}
		}
	}
	add(place.Times, 0, operations)
	add(place.MemoryTimes, fewest, most)
	slices.Sort(shares)
	return slices.Compact(shares)
}
