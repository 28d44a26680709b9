package model

import (
	"math"
	"testing"
)

func TestATimingCorrectsWhatItMeasured(t *testing.T) {
	forecast := func(work float64) *Forecast {
		return &Forecast{Devices: []Curve{{Fixed: 1, Work: work, Doubt: 1}, {Fixed: 5, Work: 7}}}
	}
	for _, test := range []struct {
		name        string
		earlierWork float64
		fixed, work float64
	}{
		{"all fixed cost", 1e-6, 2, 100},
		{"all work", 1e6, 1, 200},
		{"half of each", 1, 2, 200},
	} {
		f := forecast(100)
		twice := 2 * (1 + test.earlierWork)
		after := f.AfterTiming(forecast(test.earlierWork), []float64{1, 0}, []float64{twice, 0}, Gain{})
		got := after.Devices[0]
		if math.Abs(got.Fixed-test.fixed) > 1e-3 || math.Abs(got.Work-test.work) > 1e-3 {
			t.Errorf("%s: %+v", test.name, got)
		}
		if after.Devices[1] != f.Devices[1] || f.Devices[0].Work != 100 {
			t.Errorf("%s: a curve that was not timed, or the original, has changed", test.name)
		}
	}
}

func TestAGainSharesOutACorrection(t *testing.T) {
	f := &Forecast{Devices: []Curve{{Work: 1, Doubt: 0.2}, {Work: 10}}}
	after := f.AfterTiming(f, []float64{1, 0}, []float64{16, 0}, Gain{Noise: 0.2, Others: 0.5})
	if math.Abs(after.Devices[0].Work-4) > 1e-9 || math.Abs(after.Devices[1].Work-20) > 1e-9 {
		t.Errorf("%+v", after.Devices)
	}
}
