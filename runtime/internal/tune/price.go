package tune

import "math"

// BalancedShares returns the shares, one for every device, with which those of a set
// finish together; or nil if one of them would do too little to matter.
func BalancedShares(devices []Device, set []int) []float64 {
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

// Pricer returns a Config's Price. seconds prices a split among the modelled devices, and the
// better ones correct that.
func Pricer(modelled, better []Device, seconds func(shares []float64) float64) func([]int) float64 {
	return func(set []int) float64 {
		shares := BalancedShares(better, set)
		if shares == nil {
			return math.Inf(1)
		}
		return FinishTime(better, shares) + max(seconds(shares)-FinishTime(modelled, shares), 0)
	}
}

// FinishTime returns when the last device is through with its share.
func FinishTime(devices []Device, shares []float64) (last float64) {
	for d, share := range shares {
		if share > 0 {
			last = max(last, devices[d].at(share))
		}
	}
	return last
}
