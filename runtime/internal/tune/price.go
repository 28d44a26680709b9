package tune

import (
	"math"

	"github.com/hpart/hpart/internal/balance"
)

// BalancedShares returns the shares, one for every device, with which those of a set
// finish together; or nil if one of them would do too little to matter.
func BalancedShares(devices []Device, set []int) []float64 {
	limit := math.Inf(1)
	for _, d := range set {
		limit = min(limit, devices[d].at(1))
	}
	own := make([]float64, len(set))
	balance.Shares(own, limit, func(i int, seconds float64) balance.Tangent {
		return balance.Straight(devices[set[i]].Fixed, devices[set[i]].Work, seconds)
	})
	shares := make([]float64, len(devices))
	for i, d := range set {
		if isNegligibleShare(own[i], len(set)) {
			return nil
		}
		shares[d] = own[i]
	}
	return shares
}

// Pricer returns a Config's Price. seconds prices a split among the modelled devices. A set's
// price is its time on the refined devices, and whatever seconds adds to the modelled ones' time.
func Pricer(modelled, refined []Device, seconds func(shares []float64) float64) func([]int) float64 {
	return func(set []int) float64 {
		shares := BalancedShares(refined, set)
		if shares == nil {
			return math.Inf(1)
		}
		return FinishTime(refined, shares) + max(seconds(shares)-FinishTime(modelled, shares), 0)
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
