package policy

import "testing"

// trip is call for a program that writes both buffers before each launch, and reads one after it.
func (m *fakeMachine) trip(name string, side int) *call {
	c := m.call(name, side, "managed")
	c.CopiedIn = c.Launch.Bytes()
	c.CopiedOut = c.Launch.Bytes() / 2
	return c
}

func TestARoundTripPaysForItsCopies(t *testing.T) {
	for _, test := range []struct {
		kernel       string
		side, device int
		// seconds has each device's for a million work-items.
		seconds []float64
		staged  bool
	}{
		{"scale", 64, 0, []float64{150 * us, 5 * us}, false},
		{"scale", 768, 0, []float64{150 * us, 5 * us}, false},
		{"square", 768, 1, []float64{50 * ms, 500 * us}, false},
		{"recurrence", 4096, 1, []float64{1 * ms, 10 * us}, true},
	} {
		m := newMachine(t, cpu, gpu)
		m.truth = m.taking(test.seconds...)
		c := m.trip(test.kernel, test.side)
		_, shares := c.repeat(50)
		if staged := c.Decision.Stages != nil; shares[test.device] != 1 || staged != test.staged {
			t.Errorf("%s of %d has the shares %v, and stages: %t", test.kernel, test.side, shares, staged)
		}
	}
}

func TestATripToAGPUPaysForStartingEachCopy(t *testing.T) {
	c := newMachine(t, cpu, gpu).trip("scale", 64)
	s := c.decide().shape
	for _, candidate := range s.placement.candidates {
		d := candidate.targets[0].Device
		if seconds := s.copySeconds(candidate.layout, 4); (seconds >= s.devices[1].Guessed().Latency) != (d == 1) {
			t.Errorf("four bytes take %g s to reach device %d", seconds, d)
		}
	}
}

func TestALoopThatCopiesLittleIsNoRoundTrip(t *testing.T) {
	m := newMachine(t, cpu, gpu)
	m.truth = m.taking(1*ms, 10*us)
	c := m.call("recurrence", 4096, "managed")
	c.CopiedIn = c.Launch.Bytes() / 4
	if _, shares := c.repeat(50); shares[1] != 1 || c.Decision.Stages != nil {
		t.Errorf("it has the shares %v, and the stages %v", shares, c.Decision.Stages)
	}
}
