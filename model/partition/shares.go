package partition

import (
	"errors"
	"slices"

	"github.com/hpart/hpart/internal/balance"
	"github.com/hpart/hpart/model/cost"
)

// Balance returns shares with which the problem's devices finish together, by their
// speeds on the platform and, unless the data is resident, their routes from the host.
func (p *Problem) Balance() ([]float64, error) {
	if p.Platform == nil || len(p.Devices) == 0 {
		return nil, errors.New("shares need a platform, and the names of devices on it")
	}
	a := p.analyse()
	operations := a.operations() * float64(p.Launch.Whole().Items())
	// The bytes of a slab lie on a line through those of two sample slabs.
	var shares [2]float64
	var ins, outs [2]volume
	dim := a.slabDims()[0]
	for i, parts := range a.probes(dim) {
		slab := a.middle(p.Launch.Whole(), dim, parts)
		shares[i] = float64(slab.Items()) / float64(p.Launch.Whole().Items())
		ins[i], outs[i] = a.oneShot(slab)
	}
	bytesAt := func(v [2]volume, share float64) float64 {
		if shares[0] == shares[1] {
			return v[0].bytes
		}
		return max(0, v[0].bytes+max(0, v[0].bytes-v[1].bytes)*(share-shares[0])/(shares[0]-shares[1]))
	}
	fewest := bytesAt(ins, 0) + bytesAt(outs, 0)
	most := bytesAt(ins, 1) + bytesAt(outs, 1)
	times := make([]cost.Table, len(p.Devices))
	for i, name := range p.Devices {
		place, up, down, err := p.device(name)
		if err != nil {
			return nil, err
		}
		for _, share := range breakpoints(place, operations, fewest, most) {
			in := bytesAt(ins, share)
			out := bytesAt(outs, share)
			seconds := place.Seconds(share*operations, in+out)
			if !p.Resident {
				seconds += up.Seconds(in) + down.Seconds(out)
			}
			times[i] = append(times[i], cost.Point{Size: share, Seconds: seconds})
		}
	}
	return balance.Tables(times), nil
}

// breakpoints returns rising shares, from 0 to 1, between which a device's time is nearly
// straight. The launch has so many operations. The share 0 touches the fewest bytes, and 1 the most.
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
