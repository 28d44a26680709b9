package evaluate

import (
	"testing"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/fit"
	"github.com/hpart/hpart/model"
)

func TestALuckyTimeGainsNothing(t *testing.T) {
	gains := func(limited ...float64) CoreGains {
		row := &sweepfile.Row{
			Memory: sweepfile.Ordinary,
			Points: []sweepfile.Point{
				{Split: []int{100, 0}, Seconds: []float64{8, 8}},
				{Split: []int{50, 50}, Seconds: []float64{4, 4}},
				{Split: []int{0, 100}, Seconds: []float64{16, 16}},
			},
			Varied: []sweepfile.Point{{Split: []int{50, 50}, Tactic: model.MixOnHalfCores, Seconds: limited}},
		}
		return *coreGains([]*launch{{Example: &fit.Example{Row: row}}})
	}
	if got := gains(2, 2); got.Ideal != 1.5 || got.AllCores != 2 || got.BestCores < 3.99 {
		t.Errorf("fewer cores that halve the time: %+v", got)
	}
	if got := gains(2, 5); got.BestCores > got.AllCores {
		t.Errorf("fewer cores that were fast once: %+v", got)
	}
}
