package tune

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// A machine is simulated: it has no clock, only the times that calls would take.
type machine struct {
	devices []Device
	// crowding is the factor on every device's time in a mix.
	crowding, noise float64
	// cold is the seconds that each device's next call takes longer.
	cold   []float64
	random *rand.Rand
}

func newMachine(seed int, noise float64, devices ...Device) *machine {
	return &machine{devices: devices, crowding: 1, noise: noise, cold: make([]float64, len(devices)), random: rand.New(rand.NewPCG(uint64(seed), 7))}
}

func (m *machine) time(d int, shares []float64) float64 {
	switch shares[d] {
	case 0:
		return 0
	case 1:
		return m.devices[d].at(1)
	}
	// The others slow it in proportion to how much they do, up to a fifth of the launch.
	return m.devices[d].at(shares[d]) * (1 + (m.crowding-1)*min(5*(1-shares[d]), 1))
}

// seconds is a call's time without noise.
func (m *machine) seconds(shares []float64) (last float64) {
	for d := range shares {
		last = max(last, m.time(d, shares))
	}
	return last
}

// oracle searches the splits of two devices.
func (m *machine) oracle() (shares []float64, least float64) {
	least = math.Inf(1)
	for i := 0.0; i <= 1000; i++ {
		if try := []float64{i / 1000, 1 - i/1000}; m.seconds(try) < least {
			shares, least = try, m.seconds(try)
		}
	}
	return shares, least
}

// run makes calls, and returns their times without noise and how often the best step changed.
func (m *machine) run(t *Tuner, calls int) (times []float64, changes int) {
	for range calls {
		step, best := t.Next(), t.Best()
		s := &Sample{Shares: step.Shares, Times: make([]float64, len(m.devices))}
		for d := range s.Times {
			if s.Times[d] = m.time(d, step.Shares) * math.Exp(m.noise*m.random.NormFloat64()); s.Times[d] > 0 {
				s.Times[d], m.cold[d] = s.Times[d]+m.cold[d], 0
			}
		}
		s.Seconds = slices.Max(s.Times)
		t.Observe(step, s)
		if times = append(times, m.seconds(step.Shares)); t.Best() != best {
			changes++
		}
	}
	return times, changes
}

func mean(values []float64) (sum float64) {
	for _, v := range values {
		sum += v / float64(len(values))
	}
	return sum
}

const ms = 1e-3

var pairs = map[string][]Device{
	"equal":             {{Fixed: 0.1 * ms, Work: 10 * ms}, {Fixed: 0.05 * ms, Work: 10 * ms}},
	"three to one":      {{Fixed: 0.1 * ms, Work: 12 * ms}, {Fixed: 0.3 * ms, Work: 4 * ms}},
	"a small share":     {{Fixed: 0.1 * ms, Work: 40 * ms}, {Fixed: 0.1 * ms, Work: 3 * ms}},
	"mostly fixed":      {{Fixed: 0.1 * ms, Work: 0.15 * ms}, {Fixed: 0.3 * ms, Work: 0.3 * ms}},
	"a large fixed one": {{Fixed: 0.1 * ms, Work: 10 * ms}, {Fixed: 3 * ms, Work: 2 * ms}},
}

func TestWrongModelIsCorrectedInTenCalls(t *testing.T) {
	var all []float64
	for name, devices := range pairs {
		for chosen := range 2 {
			for _, crowding := range []float64{1, 1.2} {
				var quality []float64
				for seed := range 20 {
					m := newMachine(seed, 0.03, devices...)
					m.crowding, m.cold[1-chosen] = crowding, 0.7
					wrong, shares := slices.Clone(devices), make([]float64, 2)
					wrong[chosen].Work /= 5
					wrong[1-chosen].Work *= 20
					shares[chosen] = 1
					tuner := New(Config{Devices: wrong, Shares: shares})
					m.run(tuner, 9)
					_, oracle := m.oracle()
					quality = append(quality, oracle/m.seconds(tuner.Best().Shares))
				}
				if all = append(all, quality...); mean(quality) < 0.95 {
					t.Errorf("%s, from device %d, crowding %g: %.3f of the oracle", name, chosen, crowding, mean(quality))
				}
			}
		}
	}
	if t.Logf("%.3f of the oracle", mean(all)); mean(all) < 0.98 {
		t.Error("want 0.98")
	}
}

func TestMixThatCrowdsIsGivenUp(t *testing.T) {
	for seed := range 20 {
		m := newMachine(seed, 0.05, Device{Fixed: 0.1 * ms, Work: 3 * ms}, Device{Fixed: 0.1 * ms, Work: 5.5 * ms})
		m.crowding = 2.3
		tuner := New(Config{Devices: m.devices, Shares: []float64{0.6, 0.4}})
		if m.run(tuner, 9); tuner.Best().Shares[0] != 1 {
			t.Errorf("seed %d: the shares are %v", seed, tuner.Best().Shares)
		}
	}
}

func TestRightModelCostsLittle(t *testing.T) {
	for name, devices := range pairs {
		for _, noise := range []float64{0.02, 0.1} {
			var early, late, flaps []float64
			for seed := range 20 {
				m := newMachine(seed, noise, devices...)
				shares, oracle := m.oracle()
				tuner := New(Config{Devices: devices, Shares: shares})
				times, _ := m.run(tuner, 100)
				later, changes := m.run(tuner, 1000)
				early, late, flaps = append(early, mean(times)/oracle), append(late, mean(later)/oracle), append(flaps, float64(changes))
			}
			if mean(early) > 1.025+noise/4 || mean(late) > 1.01+noise/5 || mean(flaps) > 25 {
				t.Errorf("%s, noise %g: %.3f times the oracle in 100 calls, and %.3f with %.0f changes in the next 1000",
					name, noise, mean(early), mean(late), mean(flaps))
			}
		}
	}
}

func TestLoadStartsAndStops(t *testing.T) {
	for name, load := range map[string]Device{
		"half the cores":  {Fixed: 0.2 * ms, Work: 16 * ms},
		"most cores":      {Fixed: 0.5 * ms, Work: 60 * ms},
		"very long waits": {Fixed: 9 * ms, Work: 30 * ms},
		"long waits":      {Fixed: 6 * ms, Work: 30 * ms}, // the other device is best alone
	} {
		for seed := range 20 {
			idle := Device{Fixed: 0.1 * ms, Work: 8 * ms}
			m := newMachine(seed, 0.05, idle, Device{Fixed: 0.1 * ms, Work: 5 * ms})
			shares, _ := m.oracle()
			tuner := New(Config{Devices: slices.Clone(m.devices), Shares: shares})
			m.run(tuner, 50+seed)
			for phase, cpu := range []Device{load, idle, load, idle} {
				m.devices[0] = cpu
				m.run(tuner, 20)
				if _, oracle := m.oracle(); m.seconds(tuner.Best().Shares) > 1.1*oracle {
					t.Errorf("%s, seed %d, phase %d: %.2f times the best", name, seed, phase, m.seconds(tuner.Best().Shares)/oracle)
				}
				m.run(tuner, 200+seed)
			}
		}
	}
}

func TestSlowDeviceNeverDelaysACall(t *testing.T) {
	fast, slow := Device{Fixed: 0.02 * ms, Work: 5 * ms}, Device{Fixed: 0.1 * ms, Work: 1000 * ms}
	for _, believed := range []float64{1, 0.1, 0.005} {
		for seed := range 10 {
			m := newMachine(seed, 0.05, slow, fast)
			tuner := New(Config{Devices: []Device{{Fixed: slow.Fixed, Work: slow.Work * believed}, fast}, Shares: []float64{0, 1}})
			if times, _ := m.run(tuner, 3000); slices.Max(times) > 1.02*fast.at(1) {
				t.Errorf("believed %g as slow, seed %d: a call took %.2f times as long", believed, seed, slices.Max(times)/fast.at(1))
			}
		}
	}
}

func TestWholeLaunchFindsTheFasterDevice(t *testing.T) {
	m := newMachine(1, 0.05, Device{Fixed: 0.1 * ms, Work: 0.15 * ms}, Device{Fixed: 0.1 * ms, Work: 0.5 * ms})
	m.cold[0] = 0.7
	tuner := New(Config{Devices: []Device{{Fixed: 0.1 * ms, Work: 0.3 * ms}, {Fixed: 0.05 * ms, Work: 0.2 * ms}}, Shares: []float64{0, 1}, Unsplittable: true})
	for range 10 {
		if m.run(tuner, 1); slices.Max(tuner.Next().Shares) != 1 {
			t.Fatalf("the shares are %v", tuner.Next().Shares)
		}
	}
	if tuner.Best().Shares[0] != 1 {
		t.Errorf("the shares are %v", tuner.Best().Shares)
	}
}

func TestShortRunSetsUpNoOtherDevice(t *testing.T) {
	build := 1.0
	setup := func(int) (float64, float64) { return build, 0 }
	m := newMachine(1, 0.05, Device{Fixed: 0.02 * ms, Work: 0.1 * ms}, Device{Fixed: 0.02 * ms, Work: 0.1 * ms})
	tuner := New(Config{Devices: m.devices, Shares: []float64{1, 0}, Setup: setup, Prepare: func(int) { build = 0 }})
	for range 100 {
		if m.run(tuner, 1); tuner.Next().Shares[1] > 0 {
			t.Fatal("12 ms of calls set up another device")
		}
	}
	if m.run(tuner, 200); tuner.Best().Shares[1] == 0 {
		t.Error("a longer run never took the other device")
	}
}

func TestStepWithoutAPlanIsNotAskedForAgain(t *testing.T) {
	m := newMachine(1, 0.05, pairs["three to one"]...)
	tuner, refused := New(Config{Devices: m.devices, Shares: []float64{0, 1}}), 0
	for range 2000 {
		for tuner.Next().Shares[0] > 0 {
			if refused++; tuner.Round(tuner.Next(), nil) {
				t.Fatal("a step without a plan should run")
			}
		}
		m.run(tuner, 1)
	}
	if refused == 0 || refused > 2 {
		t.Errorf("%d steps were refused", refused)
	}
}

func TestSteadyCallsAllocateNothing(t *testing.T) {
	m := newMachine(1, 0, pairs["equal"]...)
	tuner := New(Config{Devices: m.devices, Shares: []float64{0.5, 0.5}})
	m.run(tuner, 30)
	step := tuner.Next()
	s := &Sample{Seconds: m.seconds(step.Shares), Shares: step.Shares, Times: []float64{m.time(0, step.Shares), m.time(1, step.Shares)}}
	if n := testing.AllocsPerRun(1, func() {
		for range 20 {
			tuner.Observe(tuner.Next(), s)
		}
	}); n > 0 {
		t.Errorf("20 calls made %g allocations", n)
	}
}

// A simulator that calls itself a GPU is like this.
func TestDeviceThatTheModelVastlyOverratesGetsOnlyProbeShares(t *testing.T) {
	for _, seconds := range []float64{0.05 * ms, 0.3 * ms, 5 * ms} {
		fast := Device{Fixed: 0.02 * ms, Work: seconds}
		m := newMachine(1, 0.05, fast, Device{Fixed: 0.5 * ms, Work: 10_000 * seconds})
		tuner := New(Config{Devices: []Device{fast, {Fixed: 0.02 * ms, Work: 1.5 * seconds}}, Shares: []float64{1, 0}, JoinSeconds: 0.075 * ms})
		for range 1000 {
			if m.run(tuner, 1); tuner.Next().Shares[1] > 1.01*ProbeShare {
				t.Fatalf("calls of %g s: the shares are %v", seconds, tuner.Next().Shares)
			}
		}
	}
}

func TestDeviceThatWarmsUpSlowlyIsFound(t *testing.T) {
	for seed := range 20 {
		warm := Device{Fixed: 80 * us, Work: 20 * us}
		m := newMachine(seed, 0.03, warm, Device{Fixed: 20 * us, Work: 110 * us})
		tuner := New(Config{Devices: []Device{{Fixed: 120 * us, Work: 40 * us}, m.devices[1]}, Shares: []float64{0, 1}, JoinSeconds: 40 * us, Unsplittable: true})
		for inRow := 0; tuner.calls < 30; {
			m.devices[0].Fixed = warm.Fixed * []float64{2.2, 1.8, 1.5, 1}[min(inRow, 3)]
			if inRow++; tuner.Next().Shares[0] == 0 {
				inRow = 0
			}
			m.run(tuner, 1)
		}
		if tuner.Best().Shares[0] != 1 {
			t.Errorf("seed %d: the shares are %v", seed, tuner.Best().Shares)
		}
	}
}

// The times are from an H100, which pinned its staging memory in the last call.
func TestFirstLargeShareDoesNotMislead(t *testing.T) {
	tuner := New(Config{Devices: []Device{{Fixed: 0.1 * ms, Work: 3 * ms}, {Fixed: 0.05 * ms, Work: 9 * ms}}, Shares: []float64{1, 0}})
	for _, times := range [][]float64{{13.7 * ms, 0}, {17.1 * ms, 0.92 * ms}, {14.7 * ms, 16.3 * ms}} {
		tuner.Observe(tuner.Next(), &Sample{Seconds: slices.Max(times), Shares: tuner.Next().Shares, Times: times})
	}
	if tuner.Next().Shares[1] == 0 {
		t.Error("the trial has ended")
	}
}

// The mix is as fast as the CPU alone while the GPU has its probe share, and far slower with more.
func TestAMixIsNotJudgedByItsProbe(t *testing.T) {
	tuner := New(Config{Devices: []Device{{Work: 0.3 * ms}, {Fixed: 0.1 * ms, Work: 2 * ms}}, Shares: []float64{1, 0}, Staged: true})
	for call := range 12 {
		step := tuner.Next()
		times := []float64{1.2 * ms * step.Shares[0], 0}
		if gpu := step.Shares[1]; gpu > 0 {
			times[0] *= 1 + min(10*gpu, 2)
			times[1] = 0.1*ms + 2.5*ms*gpu
		}
		if call == 0 {
			times[0] *= 1.3
		}
		tuner.Observe(step, &Sample{Seconds: slices.Max(times), Shares: step.Shares, Times: times})
		if gpu := tuner.Best().Shares[1]; gpu > telling {
			t.Fatalf("after %d calls the GPU has %.2f", call+1, gpu)
		}
	}
}

func TestSharesDoNotSwing(t *testing.T) {
	// Each device's time grows with the square of its share, as when they fight over memory.
	tuner := New(Config{Devices: []Device{{Work: 2 * ms}, {Work: 4 * ms}}, Shares: []float64{0.6, 0.4}})
	for range 6 {
		step := tuner.Next()
		s := &Sample{Shares: step.Shares}
		for _, share := range step.Shares {
			s.Times = append(s.Times, 7*ms*share*share)
		}
		s.Seconds = slices.Max(s.Times)
		tuner.Observe(step, s)
	}
	if share := tuner.Best().Shares[0]; math.Abs(share-0.5) > 0.015 {
		t.Errorf("the first device has %.3f", share)
	}
}

func TestWeakestOfThreeDevicesIsDroppedWithoutASearch(t *testing.T) {
	good := Device{Fixed: 0.1 * ms, Work: 10 * ms}
	m := newMachine(1, 0.03, good, good, Device{Fixed: 7 * ms, Work: 10 * ms})
	tuner := New(Config{Devices: []Device{good, good, {Fixed: 0.2 * ms, Work: 10 * ms}}, Shares: []float64{0.34, 0.34, 0.32}})
	m.run(tuner, 40)
	if !slices.Equal(tuner.best.devices, []int{0, 1}) {
		t.Errorf("the shares are %.3f", tuner.Best().Shares)
	}
}
