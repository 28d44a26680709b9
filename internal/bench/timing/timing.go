package timing

import (
	"math"
	"slices"

	hpart "github.com/hpart/hpart/runtime"
)

// A Timing is what was measured of one runner. Times are in seconds.
type Timing struct {
	// Samples holds the timed calls in order. Low and High are their quartiles.
	Samples []float64 `json:"samples,omitempty"`
	Median  float64   `json:"median,omitempty"`
	Low     float64   `json:"low,omitempty"`
	High    float64   `json:"high,omitempty"`
	// Openers holds the calls that opened a turn, and Learning those made before the race.
	Openers  []float64 `json:"openers,omitempty"`
	Learning []float64 `json:"learning,omitempty"`
	// Estimate replaces the samples of a runner that was too slow to run.
	Estimate float64 `json:"estimate,omitempty"`
	// Joules is the energy of a call, if it was measured.
	Joules float64 `json:"joules,omitempty"`
	// Setting is what tuning or the runtime chose, for people.
	Setting string `json:"setting,omitempty"`
	// Report is hpart's account of a call that was not a sample.
	Report *hpart.Report `json:"report,omitempty"`
	// Error is a failure or a wrong result. Such a timing counts for nothing.
	Error string `json:"error,omitempty"`
}

// Settle works out the median and the quartiles.
func (t *Timing) Settle() {
	if len(t.Samples) > 0 {
		t.Low = quantile(t.Samples, 0.25)
		t.Median = Median(t.Samples)
		t.High = quantile(t.Samples, 0.75)
	}
}

// Mean returns the mean of every call in the race, so that a rare slow one counts too.
func (t *Timing) Mean() float64 {
	return (Sum(t.Samples) + Sum(t.Openers)) / float64(len(t.Samples)+len(t.Openers))
}

// quantile interpolates between the two samples nearest to the fraction q.
func quantile(samples []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	place := q * float64(len(sorted)-1)
	below := int(place)
	return sorted[below] + (place-float64(below))*(sorted[min(below+1, len(sorted)-1)]-sorted[below])
}

// Median returns the median of at least one value.
func Median(values []float64) float64 { return quantile(values, 0.5) }

// Sum adds values.
func Sum(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum
}

// GeometricMean returns 1 for no values.
func GeometricMean(values []float64) float64 {
	logs := 0.0
	for _, v := range values {
		logs += math.Log(v)
	}
	return math.Exp(logs / float64(max(len(values), 1)))
}
