package evaluate

import (
	"cmp"
	"math"
	"slices"
)

// A DoubtClass is some predictions for single devices. Its numbers are factors between times.
type DoubtClass struct {
	// Expected is the mean error that the model's doubt foretold, and Found the mean error that it made.
	Expected float64 `json:"expected"`
	Found    float64 `json:"found"`
}

// doubtClasses divides the times of single devices into thirds, the least doubted first.
func doubtClasses(launches []*launch) []DoubtClass {
	const classes = 3
	type prediction struct{ doubt, logError float64 }
	var all []prediction
	for _, l := range launches {
		for _, p := range singles(l.Row) {
			if curve := &l.forecast.Devices[p.Only()]; p.Measured() {
				all = append(all, prediction{curve.Doubt, math.Abs(math.Log(curve.Seconds(1) / p.Median()))})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b prediction) int { return cmp.Compare(a.doubt, b.doubt) })
	var result []DoubtClass
	for class := range slices.Chunk(all, max((len(all)+classes-1)/classes, 1)) {
		var doubts, errors float64
		for _, p := range class {
			doubts += p.doubt
			errors += p.logError
		}
		n := float64(len(class))
		result = append(result, DoubtClass{Expected: math.Exp(doubts / n), Found: math.Exp(errors / n)})
	}
	return result
}
