package workload

import (
	"bytes"
	"fmt"
	"math"
	"sync"
)

// Compare returns an error that describes the difference if got and want, two
// results in the buffer a, differ by more than the workload allows.
//
// Integers must be equal. A floating-point number may be off by the tolerance
// times its own magnitude or the buffer's mean magnitude, whichever is larger:
// a sum that cancels to nearly zero carries the rounding of its terms.
func (w *Workload) Compare(a *Arg, got, want []byte) error {
	typical := a.meanMagnitude(want)
	var mutex sync.Mutex
	var total mismatches
	inStretches(a.pattern.count, a.stride, func(first, end int64) {
		if from, to := first*a.stride, end*a.stride; bytes.Equal(got[from:to], want[from:to]) {
			return
		}
		var found mismatches
		for _, l := range a.lanes {
			for element := first; element < end; element++ {
				g, r := got[element*a.stride:], want[element*a.stride:]
				if l.bits(g) != l.bits(r) && (!l.isFloat() || !near(l.get(g), l.get(r), typical, w.Tolerance)) {
					found.add(mismatches{1, element, l.get(g), l.get(r)})
				}
			}
		}
		mutex.Lock()
		defer mutex.Unlock()
		total.add(found)
	})
	numbers := a.pattern.count * int64(len(a.lanes))
	if float64(total.count) <= w.Outliers*float64(numbers) {
		return nil
	}
	return fmt.Errorf("%s[%d] is %v, not %v (%d of %d numbers differ)",
		a.Param.Name, total.element, total.got, total.want, total.count, numbers)
}

// mismatches counts differences and remembers the first.
type mismatches struct {
	count, element int64
	got, want      float64
}

func (m *mismatches) add(other mismatches) {
	count := m.count + other.count
	if m.count == 0 || other.count > 0 && other.element < m.element {
		*m = other
	}
	m.count = count
}

func near(got, want, typical, tolerance float64) bool {
	if math.Abs(got-want) <= tolerance*max(math.Abs(want), typical) {
		return !math.IsInf(want, 0)
	}
	return math.IsNaN(got) && math.IsNaN(want)
}

// meanMagnitude samples the finite floating-point numbers of a buffer.
func (a *Arg) meanMagnitude(buffer []byte) float64 {
	const samples = 512
	var sum, count float64
	for i := range min(a.pattern.count, samples) {
		element := int64(mix(0, uint64(i)) % uint64(a.pattern.count))
		for _, l := range a.lanes {
			if v := math.Abs(l.get(buffer[element*a.stride:])); l.isFloat() && v <= math.MaxFloat64 {
				sum += v
				count++
			}
		}
	}
	return sum / max(count, 1)
}
