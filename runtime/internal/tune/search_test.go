package tune

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const us = 1e-6

var coreParts = []float64{1.0 / 16, 2.0 / 16, 4.0 / 16, 8.0 / 16, 12.0 / 16}

// withParts appends the parts of the first device, as a model that trusts in cores sees them.
func withParts(devices ...Device) []Device {
	for _, part := range coreParts {
		devices = append(devices, Device{Fixed: devices[0].Fixed, Work: devices[0].Work / part, Part: part})
	}
	return devices
}

func priceOf(devices []Device, join float64) func([]int) float64 {
	return func(set []int) float64 {
		shares := BalancedShares(devices, set)
		if shares == nil {
			return math.Inf(1)
		}
		return FinishTime(devices, shares) + join*min(float64(len(set)-1), 1)
	}
}

func TestSearchesFindTheBestNumberOfCores(t *testing.T) {
	for name, c := range map[string]struct {
		believed Device
		// seconds is the truth, for 1, 2, 4, 8, 12 and 16 cores.
		seconds []float64
		want    int
	}{
		"all are best":    {Device{Fixed: 80 * us, Work: 1000 * us}, []float64{16080, 8080, 4080, 2080, 1410, 1080}, 16},
		"waking is dear":  {Device{Fixed: 80 * us, Work: 1 * us}, []float64{35, 42, 52, 66, 74, 81}, 1},
		"a valley":        {Device{Fixed: 80 * us, Work: 4 * us}, []float64{95, 72, 62, 72, 79, 85}, 4},
		"a long plateau":  {Device{Fixed: 80 * us, Work: 1 * us}, []float64{30, 80, 81, 80, 81, 80}, 1},
		"one core's busy": {Device{Fixed: 200 * us, Work: 30 * us}, []float64{700, 440, 320, 260, 240, 300}, 12},
	} {
		for _, search := range []Search{Walk, Rank} {
			right := 0
			for seed := range 20 {
				believed := withParts(c.believed)
				m := newMachine(seed, 0.03, Device{Fixed: c.seconds[5] * us})
				for _, seconds := range c.seconds[:5] {
					m.devices, m.cold = append(m.devices, Device{Fixed: seconds * us}), append(m.cold, 0)
				}
				tuner := New(Config{Devices: believed, Shares: []float64{1, 0, 0, 0, 0, 0}, Search: search, Price: priceOf(believed, 0)})
				times, _ := m.run(tuner, 100)
				if []int{16, 1, 2, 4, 8, 12}[slices.Index(tuner.Best().Shares, 1)] == c.want {
					right++
				}
				if mean(times) > 1.04*c.seconds[5]*us {
					t.Errorf("%s, search %d, seed %d: %.3f times as long as with no search", name, search, seed, mean(times)/c.seconds[5]/us)
				}
			}
			if right < 18 {
				t.Errorf("%s, search %d: right in %d of 20", name, search, right)
			}
		}
	}
}

// runLoop runs steps on resident data, and returns their time with that of the moves.
// As in a queue, the tuner hears of a step only after the next has been laid out.
func runLoop(t *Tuner, devices []Device, join float64, steps int, random *rand.Rand) (total float64) {
	var late *Step
	var sample *Sample
	for range steps {
		step := t.Next()
		if late != nil {
			t.Observe(late, sample)
			for d := range devices {
				if t.owner(d) != 0 {
					total += t.MoveSeconds * math.Abs(step.Shares[d]-late.Shares[d])
				}
			}
		}
		late, sample = step, &Sample{Shares: step.Shares, Times: make([]float64, len(devices))}
		for d, share := range step.Shares {
			if share > 0 {
				sample.Times[d] = devices[d].at(share) * math.Exp(0.05*random.NormFloat64())
			}
		}
		if sample.Seconds = slices.Max(sample.Times); slices.Max(step.Shares) < 1 {
			sample.Seconds += join
		}
		total += sample.Seconds
	}
	return total
}

func TestExploringCostsAShortLoopLittle(t *testing.T) {
	gpu := Device{Fixed: 10 * us, Work: 90 * us}
	for _, cpu := range []float64{50 * us, 150 * us, 400 * us, 2 * ms, 20 * ms} {
		for _, move := range []float64{0.1 * ms, 1 * ms, 5 * ms} {
			for seed := range uint64(10) {
				believed, truth := withParts(Device{Fixed: 40 * us, Work: cpu}, gpu), withParts(Device{Fixed: 90 * us, Work: 2 * cpu}, gpu)
				tuner := New(Config{
					Devices: believed, Shares: []float64{0, 1, 0, 0, 0, 0, 0}, Resident: true, MoveSeconds: move, JoinSeconds: 50 * us,
					Search: Rank, Price: priceOf(believed, 50*us),
				})
				if total := runLoop(tuner, truth, 100*us, 1000, rand.New(rand.NewPCG(seed, 3))); total > 1.05*1000*gpu.at(1) {
					t.Errorf("a CPU of %g s, moves of %g s, seed %d: %.3f times the GPU alone", cpu, move, seed, total/1000/gpu.at(1))
				}
			}
		}
	}
}

func TestDataStaysForASmallGain(t *testing.T) {
	truth := []Device{{Work: 0.95 * ms}, {Work: 1 * ms}}
	for move, moves := range map[float64]bool{1 * ms: true, 500 * ms: false} {
		tuner := New(Config{Devices: []Device{{Work: 1.1 * ms}, truth[1]}, Shares: []float64{0, 1}, Unsplittable: true, Resident: true, MoveSeconds: move})
		if runLoop(tuner, truth, 0, 1000, rand.New(rand.NewPCG(1, 3))); (tuner.Best().Shares[0] == 1) != moves {
			t.Errorf("with moves of %g s the shares are %v", move, tuner.Best().Shares)
		}
	}
}
