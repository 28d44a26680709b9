package tune

import (
	"slices"
	"testing"
)

func TestWorkFollowsTheHostsFreeCores(t *testing.T) {
	idle := withParts(Device{Fixed: 0.1 * ms, Work: 5 * ms}, Device{Fixed: 0.1 * ms, Work: 4 * ms})
	for d := range idle {
		idle[d].Host = d != 1
	}
	for left, wanted := range map[float64]int{0.05: -1, 0.5: 5} { // no part, or half the cores
		for seed := range 20 {
			m, free := newMachine(seed, 0.05, slices.Clone(idle)...), 1.0
			tuner := New(Config{Devices: idle, Shares: BalancedShares(idle, []int{0, 1}), FreeCores: func() float64 { return free }})
			m.run(tuner, 40)
			free = left
			for d, device := range idle {
				if device.Host && (device.Part == 0 || device.Part > left) {
					m.devices[d].Fixed = 8 * ms // it waits for its turn
				}
			}
			m.run(tuner, 12)
			if host := slices.IndexFunc(tuner.best.devices, tuner.onHost); host < 0 != (wanted < 0) || host >= 0 && tuner.best.devices[host] != wanted {
				t.Errorf("%g of the cores, seed %d: the shares are %.2f", left, seed, tuner.Best().Shares)
			}
			if times, _ := m.run(tuner, 100); mean(times) > 1.03*idle[1].at(1) {
				t.Errorf("%g of the cores, seed %d: calls take %.2f ms", left, seed, mean(times)/ms)
			}
			free, m.devices = 1, slices.Clone(idle)
			if m.run(tuner, 1); m.seconds(tuner.Best().Shares) > 1.1*m.seconds(BalancedShares(idle, []int{0, 1})) {
				t.Errorf("after %g of the cores, seed %d: the shares are %.2f", left, seed, tuner.Best().Shares)
			}
		}
	}
}

// Processes of low priority leave no core idle, and yet are not in the way.
func TestBusyHostIsKeptWhileCallsAreFast(t *testing.T) {
	m := newMachine(1, 0.03, Device{Work: 5 * ms, Host: true}, Device{Work: 4 * ms})
	tuner := New(Config{Devices: m.devices, Shares: []float64{0.45, 0.55}, FreeCores: func() float64 { return 0.1 }})
	if times, _ := m.run(tuner, 300); mean(times) > 2.3*ms {
		t.Errorf("calls take %.2f ms", mean(times)/ms)
	}
}

func TestCallsThatAllocateAreNotADevicesSpeed(t *testing.T) {
	m := newMachine(1, 0, Device{Fixed: 0.1 * ms, Work: 16 * ms}, Device{Fixed: 0.2 * ms, Work: 2 * ms})
	tuner := New(Config{Devices: []Device{{Fixed: 0.1 * ms, Work: 3 * ms}, {Fixed: 0.2 * ms, Work: 9 * ms}}, Shares: []float64{1, 0}, Staged: true})
	for range 9 {
		step := tuner.Next()
		s := &Sample{Shares: step.Shares, Times: []float64{m.time(0, step.Shares), m.time(1, step.Shares)}, Allocated: make([]bool, 2)}
		if step.Shares[1] > 0.05 && step.runs < 2 {
			s.Times[1], s.Allocated[1] = s.Times[1]+[]float64{30 * ms, 12 * ms}[step.runs], true
		}
		s.Seconds = slices.Max(s.Times)
		tuner.Observe(step, s)
	}
	if shares := tuner.Best().Shares; shares[1] < 0.8 {
		t.Errorf("the shares are %.2f", shares)
	}
}

func TestMixThatAlwaysAllocatesIsSoonGivenUp(t *testing.T) {
	tuner, dear := New(Config{Devices: []Device{{Work: 8 * ms}, {Work: 5 * ms}}, Shares: []float64{0, 1}}), 0
	for range 30 {
		step := tuner.Next()
		s := &Sample{Shares: step.Shares, Times: []float64{8 * ms * step.Shares[0], 5 * ms * step.Shares[1]}, Allocated: make([]bool, 2)}
		if step.Shares[0] > 0.1 && step.Shares[1] > 0 {
			s.Times[1], s.Allocated[1], dear = 50*ms, true, dear+1
		}
		s.Seconds = slices.Max(s.Times)
		tuner.Observe(step, s)
	}
	if dear == 0 || dear > 2 {
		t.Errorf("%d calls took 50 ms", dear)
	}
}

func TestLoopOnLikeNodesNeverTriesOneAlone(t *testing.T) {
	for _, wrong := range []float64{0.5, 1, 2} {
		node, believed := Device{Work: 800 * ms}, Device{Work: wrong * 800 * ms}
		m, devices := newMachine(1, 0.03, node, node), []Device{believed, believed}
		tuner := New(Config{Devices: devices, Shares: []float64{0.5, 0.5}, Resident: true, MoveSeconds: 10 * ms, Search: Rank, Price: priceOf(devices, 0)})
		if times, _ := m.run(tuner, 200); slices.Max(times) > 500*ms {
			t.Errorf("with a model off by %g, a step took %.0f ms", wrong, slices.Max(times)/ms)
		}
	}
}
