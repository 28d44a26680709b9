package tune

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// Whatever the model says and the clock shows, every step must be a split.
func TestEveryStepIsASplit(t *testing.T) {
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 5))
		anyTime := func() float64 { return math.Pow(10, -6+5*random.Float64()) }
		wholes := 1 + random.IntN(5)
		var devices []Device
		for d := range wholes {
			if devices = append(devices, Device{Fixed: anyTime() / 10, Work: anyTime()}); d > 0 && random.IntN(2) == 0 {
				devices[d] = devices[d-1]
			}
		}
		devices = withParts(devices...)
		for d := range devices {
			devices[d].Host = d == 0 || d >= wholes
		}
		c := Config{
			Staged: random.IntN(2) == 0, FreeCores: func() float64 { return min(random.Float64()*float64(seed%4+1), 0.9) },
			Devices: devices, Shares: make([]float64, len(devices)), Unsplittable: random.IntN(5) == 0, JoinSeconds: 50 * us,
			Search: Search(random.IntN(3)), Price: priceOf(devices, 50*us),
		}
		if c.Resident = random.IntN(2) == 0; c.Resident {
			c.MoveSeconds = anyTime()
		}
		c.Shares[random.IntN(wholes)] += 0.5
		if c.Unsplittable {
			c.Shares[slices.Index(c.Shares, 0.5)] = 1
		} else {
			c.Shares[random.IntN(wholes)] += 0.5
		}
		tuner, truth, noise := New(c), slices.Clone(devices), random.Float64()/2
		for call := range 200 {
			if random.IntN(30) == 0 {
				truth[random.IntN(len(truth))] = Device{Fixed: anyTime() / 10, Work: anyTime()}
			}
			step, sum, owners := tuner.Next(), 0.0, []int(nil)
			s := &Sample{Shares: slices.Clone(step.Shares), Times: make([]float64, len(devices)), Allocated: make([]bool, len(devices))}
			s.Allocated[random.IntN(len(devices))] = true
			for d, share := range step.Shares {
				if sum += share; !(share >= 0) || share > 0 && slices.Contains(owners, tuner.owner(d)) {
					sum = math.NaN()
				} else if share > 0 {
					owners, s.Times[d] = append(owners, tuner.owner(d)), truth[d].at(share)*math.Exp(noise*random.NormFloat64())
				}
			}
			if !(math.Abs(sum-1) < 1e-6) || c.Unsplittable && len(owners) > 1 {
				t.Fatalf("seed %d, call %d: the shares are %v", seed, call, step.Shares)
			}
			switch s.Seconds = slices.Max(s.Times); random.IntN(40) {
			case 0:
				tuner.Round(step, nil)
				continue
			case 1: // all of a device's work was stolen
				if len(owners) > 1 {
					d := slices.IndexFunc(s.Shares, func(share float64) bool { return share > 0 })
					s.Shares[d], s.Times[d] = 0, 0
				}
			}
			tuner.Observe(step, s)
		}
	}
}
