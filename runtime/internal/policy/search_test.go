package policy

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hpart/hpart/internal/abi"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/measured"
)

func TestWorkLeavesADeviceThatIsSlowerThanPredicted(t *testing.T) {
	for _, memory := range []string{"ordinary", "managed"} {
		m := newMachine(t, cpu, gpu)
		m.truth, m.noise = m.taking(2*ms, 200*ms), 0.03
		c := m.call("square", 1024, memory)
		if _, first := c.repeat(1); first[1] != 1 {
			t.Fatalf("%s memory: the model chose %v", memory, first)
		}
		if _, settled := c.repeat(30); settled[1] > 0.02 {
			t.Errorf("%s memory: got %v", memory, settled)
		}
		m.policy.Forget()
		if _, again := m.call("square", 1024, memory).repeat(1); again[1] != 1 {
			t.Errorf("%s memory: after Forget, got %v", memory, again)
		}
	}
}

func TestNoTrialWaitsForABuild(t *testing.T) {
	for _, memory := range []string{"ordinary", "managed"} {
		m := newMachine(t, cpu, gpu)
		m.truth, m.buildSeconds = m.taking(2*ms, 20*ms), 0.5
		c := m.call("square", 1024, memory)
		_, settled := c.repeat(200)
		if m.waits != 1 || settled[0] < 0.8 {
			t.Errorf("%s memory: %d launches waited, and the shares are %v", memory, m.waits, settled)
		}
	}
}

func TestAColdLaunchWaitsForTheCodeThatWillServeIt(t *testing.T) {
	const driverSeconds = 0.5
	for _, c := range []struct {
		name, kernel, memory string
		side, devices        int
		nativeAt             float64
		wantNative           bool
	}{
		{"brief", "scale", "ordinary", 64, 2, 0.3, true},
		{"resident, with no GPU", "scale", "managed", 64, 1, 0.3, true},
		{"ahead only as native code", "scale", "ordinary", 1024, 2, 0.3, true},
		{"far faster on the GPU", "square", "ordinary", 2048, 2, 0.3, false},
		{"with a slow C compiler", "scale", "ordinary", 64, 2, 9, false},
	} {
		m := newMachine(t, []model.Device{cpu, gpu}[:c.devices]...)
		native := m.devices[0]
		native.Platform = abi.Platform
		m.devices[0].Lanes = 0
		m.native, m.nativeAt, m.buildSeconds = &native, c.nativeAt, driverSeconds
		d := m.call(c.kernel, c.side, c.memory).decide()
		isNative := d.Code.Devices()[d.Targets[0].Device].Native()
		if isNative != c.wantNative || isNative && len(m.builtAt) > 0 || m.now > 2.01*driverSeconds {
			t.Errorf("%s: after %g s it ran on %+v, and drivers built on %v", c.name, m.now, d.Targets, m.builtAt)
		}
	}
}

func TestAShortRunBuildsForNoOtherDevice(t *testing.T) {
	m := newMachine(t, cpu, gpu)
	m.truth, m.buildSeconds = m.taking(1*ms, 1*ms), 0.5
	m.call("scale", 64, "ordinary").repeat(100)
	if len(m.builtAt) != 1 {
		t.Errorf("builds began on %v", m.builtAt)
	}
}

func TestABriefRunIsSearchedOnlyIfItIsSlowerThanPredicted(t *testing.T) {
	for _, slowdown := range []float64{1, 3} {
		m := newMachine(t, cpu, gpu)
		c := m.call("scale", 1024, "ordinary")
		s := c.decide().shape
		seconds := slowdown * s.predicted()
		m.truth = m.taking(seconds, seconds)
		c.repeat(100)
		if searched := s.search != nil; searched != (slowdown > 1) || s.elapsed < measured.LeastFirstTrial {
			t.Errorf("after %.2g s at %g times the prediction, a search is %v", s.elapsed, slowdown, searched)
		}
	}
}

// Where the model is right, and one device is best, learning can only lose.
func TestLearningCostsLittle(t *testing.T) {
	// The model would split a larger recurrence.
	for name, sides := range map[string][]int{"scale": {64, 256, 1024}, "square": {64, 256, 1024}, "recurrence": {64, 256, 512}} {
		for _, side := range sides {
			var early, total, steady float64
			const seeds = 10
			for seed := range seeds {
				m := newMachine(t, cpu, gpu)
				c := m.call(name, side, "ordinary")
				m.random = rand.New(rand.NewPCG(uint64(seed), 2))
				curves := c.decide().shape.forecast.Devices
				m.noise = 0.05
				m.truth = func(_ *launch.Launch, target Target, share float64) float64 {
					slowdown := 1 + 1.5*min(5*(1-share), 1) // in a mix they fight over memory
					if target.Cores > 0 {
						share *= 16 / float64(target.Cores)
					}
					return curves[target.Device].Seconds(share) * slowdown
				}
				m.policy.Forget()
				held := min(curves[0].Seconds(1), curves[1].Seconds(1))
				c.repeat(1)
				first, _ := c.repeat(11)
				next, _ := c.repeat(88)
				c.repeat(900)
				late, _ := c.repeat(2000)
				early += first / 11 / held / seeds
				total += (first + next) / 99 / held / seeds
				steady += late / 2000 / held / seeds
			}
			if early > 1.1 || total > 1.07 || steady > 1.02 {
				t.Errorf("%s at %d: calls 2 to 12 took %.3f times the better device, 2 to 100 %.3f, and late ones %.3f", name, side, early, total, steady)
			}
		}
	}
}

// A stencil's plan has a run of bytes in each row, and takes longer than two of its calls.
func TestDearPlansWaitUntilTheyAreLostInTheRun(t *testing.T) {
	for seed := range 10 {
		m := newMachine(t, cpu, gpu)
		c := m.call("square", 2048, "ordinary")
		curves := c.decide().shape.forecast.Devices
		m.random = rand.New(rand.NewPCG(uint64(seed), 2))
		m.noise = 0.1
		m.truth = func(_ *launch.Launch, target Target, share float64) float64 {
			if target.Cores > 0 {
				share *= 16 / float64(target.Cores)
			}
			return curves[target.Device].Seconds(share)
		}
		m.policy.Forget()
		held := min(curves[0].Seconds(1), curves[1].Seconds(1))
		m.planSeconds = 2.5 * held
		c.repeat(1)
		first, _ := c.repeat(11)
		next, _ := c.repeat(88)
		if first > 1.1*11*held || first+next > 1.1*99*held {
			t.Errorf("seed %d: calls 2 to 12 took %.2f times the better device, and 2 to 100 %.2f", seed, first/11/held, (first+next)/99/held)
		}
	}
}

// A driver would take longer to join a mix than this one gains.
func TestABriefLaunchFindsAMixWithNativeCode(t *testing.T) {
	m := newMachine(t, cpu, gpu)
	m.joinSeconds = 4 * us
	m.truth, m.noise = m.taking(280*us, 240*us), 0.03
	c := m.call("scale", 512, "pinned")
	if _, settled := c.repeat(2000); slices.Max(settled) > 0.8 {
		t.Errorf("the shares are %v", settled)
	}
}

// The atomics are slowest on a few cores, so no walk from all of them leads to one.
func TestAHistogramFindsItsOneCore(t *testing.T) {
	seconds := map[int]float64{1: 0.45, 2: 1.6, 4: 1.7, 8: 1.4, 12: 1.15, 0: 1}
	for _, side := range []int{64, 256, 1024} {
		m := newMachine(t, cpu)
		m.noise = 0.05
		m.truth = func(_ *launch.Launch, target Target, _ float64) float64 {
			return seconds[target.Cores] * 20e-9 * float64(side*side)
		}
		c := m.call("histogram", side, "ordinary")
		c.repeat(200)
		for c.Decision.Trial {
			c.run()
		}
		if cores := c.Decision.Targets[0].Cores; cores != 1 {
			t.Errorf("side %d: got %d cores", side, cores)
		}
	}
}

func TestALessonCarriesToOtherSizesAndProcesses(t *testing.T) {
	for _, memory := range []string{"ordinary", "managed"} {
		m := newMachine(t, cpu, gpu)
		m.truth = m.taking(2*ms, 200*ms)
		m.call("square", 1024, memory).repeat(100)
		later := newMachine(t, cpu, gpu)
		later.truth, later.buildSeconds = m.truth, 0.5
		later.stored = map[string][]byte{"square": m.kernel("square").Lessons()}
		if m.kernel("square").Lessons() != nil {
			t.Error("the same lessons would be stored again")
		}
		for name, on := range map[string]*fakeMachine{"another size": m, "another process": later} {
			c := on.call("square", 1280, memory)
			if _, first := c.repeat(1); first[0] < 0.95 || c.Decision.Reason != byLesson {
				t.Errorf("%s memory, %s: got %v, for %s", memory, name, first, c.Decision.Reason)
			}
		}
		if c := m.call("square", 64, memory); c.decide().Reason != byModel {
			t.Errorf("%s memory: a far smaller launch ran by %s", memory, c.Decision.Reason)
		}
		m.policy.Forget()
		if c := m.call("square", 1152, memory); c.decide().Reason != byModel {
			t.Errorf("%s memory: after Forget a launch ran by %s", memory, c.Decision.Reason)
		}
	}
}

func TestDamagedLessonsAreIgnored(t *testing.T) {
	size := newMachine(t, cpu, gpu).call("square", 1024, "ordinary").decide().shape.size()
	setting := fmt.Sprintf(`"setting":{"memory":"ordinary","devices":"dd","favourite":1},"size":%g`, size)
	for text, want := range map[string]string{
		`[{` + setting + `,"shares":[1,0],"cores":[0,0]}]`:  byLesson,
		`[{` + setting + `,"shares":[1,0],"cores":[0,0]`:    byModel,
		`[{` + setting + `,"shares":[1],"cores":[0]}]`:      byModel,
		`[{` + setting + `,"shares":[0,0],"cores":[0,0]}]`:  byModel,
		`[{` + setting + `,"shares":[1,-1],"cores":[0,0]}]`: byModel,
		`[{` + setting + `,"shares":[1,0],"cores":[-3,0]}]`: byModel,
	} {
		m := newMachine(t, cpu, gpu)
		m.stored = map[string][]byte{"square": []byte(text)}
		if got := m.call("square", 1024, "ordinary").decide().Reason; got != want {
			t.Errorf("%s: it ran by %s", text, got)
		}
	}
}

func TestBothKindsOfMemoryFindTheLocalSize(t *testing.T) {
	best := [3]int64{32, 8, 1}
	for _, memory := range []string{"ordinary", "managed"} {
		m := newMachine(t, gpu)
		m.truth = func(_ *launch.Launch, target Target, _ float64) float64 {
			if target.Local == best {
				return 4 * ms
			}
			return 5 * ms
		}
		c := m.call("square", 2048, memory)
		c.repeat(20_000 / 4)
		if got := c.Decision.Targets[0].Local; got != best {
			t.Errorf("%s memory: got %v", memory, got)
		}
		c = m.call("square", 2560, memory)
		if c.repeat(2); c.Decision.Targets[0].Local != best {
			t.Errorf("%s memory: another size began with %v", memory, c.Decision.Targets[0].Local)
		}
	}
}

func TestAGroupSearchNeedsAClearGain(t *testing.T) {
	for _, c := range []struct {
		times []float64 // of the holder, the two others, and the holder again
		want  int
	}{
		{[]float64{676, 599, 689, 677}, 1},
		{[]float64{100, 99, 99, 100}, 0},
		{[]float64{100, 90, 80, 70}, 0}, // the loop's work shrinks
		{[]float64{500, 110, 90, 100}, 2},
	} {
		g := &groupSearch{targets: make([]Target, 3), seconds: make([]float64, 3), gain: kernelGain}
		for i, seconds := range c.times {
			g.observe(g.next(), seconds, i+1)
		}
		if g.best != c.want || g.startAt != 4*groupRest {
			t.Errorf("%v: got size %d, and the next round at %d", c.times, g.best, g.startAt)
		}
	}
}

func TestSavedTimesAreThoseOfWholeDevices(t *testing.T) {
	for _, memory := range []string{"ordinary", "managed"} {
		m := newMachine(t, cpu)
		m.truth = m.taking(1 * ms)
		c := m.call("recurrence", 1024, memory)
		c.repeat(100)
		drafts := c.kernel.Drafts()
		if len(drafts) != 1 || len(drafts[0].Row.Points) != 1 {
			t.Fatalf("%s memory: got %+v", memory, drafts)
		}
		if seconds := drafts[0].Row.Points[0].Seconds; math.Abs(slices.Max(seconds)-1*ms) > 0.1*ms {
			t.Errorf("%s memory: the times are %v", memory, seconds)
		}
		if drafts[0].MarkSaved(); len(c.kernel.Drafts()) > 0 {
			t.Errorf("%s memory: times were saved twice", memory)
		}
	}
}

// The GPU pays 3 ms at each call, and computes 30 times faster.
func TestASmallLessonDoesNotRuleAHugeLaunch(t *testing.T) {
	for _, side := range []int{1280, 1536} {
		m := newMachine(t, cpu, gpu)
		m.truth = func(l *launch.Launch, target Target, share float64) float64 {
			n := float64(l.Range.Global[0]) / float64(side)
			if target.Device == 0 {
				slower := 1.0
				if target.Cores > 0 {
					slower = 16 / float64(target.Cores)
				}
				return 5*us + 2*ms*n*n*n*share*slower
			}
			return 3*ms + 2*ms/30*n*n*n*share
		}
		fresh := m.call("square", 8192, "ordinary")
		before := fresh.run()
		small := m.call("square", side, "ordinary")
		small.repeat(500)
		huge := m.call("square", 8192+64, "ordinary")
		after := huge.run()
		if after > 2*before {
			t.Errorf("%d: %g s with the lesson, %g s without", side, after, before)
		}
	}
}

func TestOneTimingCarriesToAnotherSize(t *testing.T) {
	m := newMachine(t, cpu, gpu)
	m.truth = m.taking(2*ms, 2000*ms)
	timed := m.call("recurrence", 2048, "pinned")
	modelled := m.call("recurrence", 4096, "pinned").decide().layout.shares
	timed.decide()
	timed.Decision.shape.untunable = true // so that only the timing can teach
	timed.repeat(2)
	c := m.call("recurrence", 4160, "pinned")
	if _, shares := c.repeat(1); shares[0] < 0.7 || c.Decision.Reason != byLesson {
		t.Errorf("after a slow GPU the shares are %v, for %s; the model's were %v", shares, c.Decision.Reason, modelled)
	}
	m.policy.Forget()
	if reason := m.call("recurrence", 4224, "pinned").decide().Reason; reason != byModel {
		t.Errorf("after Forget a launch ran by %s", reason)
	}
}
