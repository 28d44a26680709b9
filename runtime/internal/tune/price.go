package tune

import (
	"math"

	"github.com/hpart/hpart/model/cost"
	"github.com/hpart/hpart/model/partition"
)

// Together returns the shares, one for every device, with which those of a set
// finish together; or nil if one of them would do too little to matter.
func Together(devices []Device, set []int) []float64 {
	work, rate := 1.0, 0.0
	for _, d := range set {
		work, rate = work+devices[d].Fixed/devices[d].Work, rate+1/devices[d].Work
	}
	shares := make([]float64, len(devices))
	for _, d := range set {
		if shares[d] = min((work/rate-devices[d].Fixed)/devices[d].Work, 1); len(set) == 1 {
			shares[d] = 1
		} else if shares[d]*float64(len(set)-1) < minGain {
			return nil
		}
	}
	return shares
}

// Distance is a Config's Distance between two devices of a platform.
func Distance(p *cost.Platform, a, b string) float64 {
	const halo = 64 << 10
	route, err := p.Route(a, b)
	if err != nil {
		return 1
	}
	// Devices that exchange through the host are still near if they share a link to it.
	seconds := route.Seconds(halo)
	toA, _ := p.Route(cost.Host, a) // no route has no links
	toB, _ := p.Route(cost.Host, b)
	for link := range toA.Loads(halo) {
		for other := range toB.Loads(halo) {
			if link == other {
				seconds *= 0.9
			}
		}
	}
	return seconds
}

// Exchange returns the time, by the cost model, that the devices of a resident
// problem take to send each other what the next step reads.
func Exchange(p *partition.Problem) float64 {
	result, err := p.Platform.Evaluate(p.Communication(p.Cut()))
	if err != nil {
		return math.Inf(1)
	}
	return result.Seconds
}

// Last returns when the last device is through with its share.
func Last(devices []Device, shares []float64) (last float64) {
	for d, share := range shares {
		if share > 0 {
			last = max(last, devices[d].at(share))
		}
	}
	return last
}
