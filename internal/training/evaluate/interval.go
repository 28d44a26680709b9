package evaluate

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// An Interval is the low and the high end of a 95% confidence interval.
type Interval [2]float64

const resamples = 2000

// A bootstrap resamples whole families, since the launches of one are far from independent.
// Every method is scored on the same resamples, so differences between methods are paired.
type bootstrap struct {
	families [][]*launch
	// draws has, for each resample, as many indices into families as there are families.
	draws [resamples][]int
}

func newBootstrap(launches []*launch) *bootstrap {
	b := &bootstrap{}
	byFamily := groupBy(launches, func(l *launch) string { return l.family })
	for _, name := range slices.Sorted(maps.Keys(byFamily)) {
		b.families = append(b.families, byFamily[name])
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range b.draws {
		for range b.families {
			b.draws[i] = append(b.draws[i], random.IntN(len(b.families)))
		}
	}
	return b
}

// shares returns a method's share of the oracle in each resample.
func (b *bootstrap) shares(choice func(*launch) int) []float64 {
	shares := b.means(func(l *launch) float64 { return math.Log(share(l.Row, choice(l))) })
	for i, logShare := range shares {
		shares[i] = math.Exp(logShare)
	}
	return shares
}

// means returns the mean of a number in each resample.
func (b *bootstrap) means(of func(*launch) float64) []float64 {
	sums := make([]float64, len(b.families))
	for i, family := range b.families {
		for _, l := range family {
			sums[i] += of(l)
		}
	}
	means := make([]float64, resamples)
	for i, draw := range &b.draws {
		sum, launches := 0.0, 0
		for _, family := range draw {
			sum += sums[family]
			launches += len(b.families[family])
		}
		means[i] = sum / float64(launches)
	}
	return means
}

// intervalOf returns the middle 95% of a statistic's values in the resamples.
func intervalOf(values []float64) Interval {
	return Interval{quantile(0.025, values), quantile(0.975, values)}
}

func quantile(p float64, values []float64) float64 {
	return stat.Quantile(p, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}
