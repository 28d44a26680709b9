package tune

import "testing"

func TestDoubtDecidesWhetherADeviceGetsATrial(t *testing.T) {
	// The second device is predicted to be twice as slow as the first, and is in truth faster.
	for worstError, wantTrial := range map[float64]bool{1.5: false, 3: true} {
		m := newMachine(1, 0, Device{Work: 10 * ms}, Device{Work: 7 * ms})
		predicted := []Device{{Work: 10 * ms}, {Work: 20 * ms, WorstError: worstError}}
		tuner := New(Config{Devices: predicted, Shares: []float64{1, 0}, Unsplittable: true})
		m.run(tuner, 50)
		if moved := tuner.Best().Shares[1] == 1; moved != wantTrial {
			t.Errorf("with a worst error of %g, the shares become %v", worstError, tuner.Best().Shares)
		}
	}
}
