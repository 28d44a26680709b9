package tune

import (
	"math"
	"slices"
	"testing"
)

func TestEstimatesSeeThroughAChangeOfPace(t *testing.T) {
	var s estimates
	a, b := newMix([]int{0}), newMix([]int{1})
	run := func(m *mix, from, to float64, calls int) {
		for i := range calls {
			s.add(m, from+(to-from)*float64(i)/float64(calls), 0)
		}
	}
	run(a, 100*ms, 100*ms, 8)
	run(b, 110*ms, 110*ms, 4)
	_, first, _ := s.compare(b, a)
	run(b, 110*ms, 150*ms, 60)
	run(b, 150*ms, 150*ms, 8)
	run(a, 136*ms, 136*ms, 4)
	if gap, doubt, _ := s.compare(b, a); math.Abs(gap-math.Log(1.1)) > 0.02 || doubt >= first {
		t.Errorf("B is %.3f times slower, give or take %.3f and at first %.3f", math.Exp(gap), doubt, first)
	}
}

// The noise is like a Xeon's in a virtual machine: 8% for each call, and 9% that lasts some 20 calls.
func TestCloseSetsAreToldApartOnAWanderingMachine(t *testing.T) {
	seconds := []float64{122, 112, 106, 100, 106, 114} // on 16, 1, 2, 4, 8 and 12 cores
	for _, search := range []Search{Walk, Rank} {
		right := 0
		for seed := range 100 {
			believed := withParts(Device{Fixed: 110 * us, Work: 2 * us})
			m, pace := newMachine(seed, 0.08, slices.Clone(believed)...), 0.0
			tuner := New(Config{Devices: believed, Shares: []float64{1, 0, 0, 0, 0, 0}, Search: search, Price: priceOf(believed, 0)})
			for range 400 {
				pace = 0.95*pace + 0.028*m.random.NormFloat64()
				for d := range seconds {
					m.devices[d] = Device{Fixed: seconds[d] * us * math.Exp(pace)}
				}
				m.run(tuner, 1)
			}
			if tuner.Best().Shares[3] == 1 {
				right++
			}
		}
		if t.Logf("search %d: right in %d of 100", search, right); right < 93 {
			t.Error("want 93")
		}
	}
}
