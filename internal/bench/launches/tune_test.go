package launches

import (
	"slices"
	"testing"
	"time"

	"github.com/hpart/hpart/internal/bench/timing"
	hpart "github.com/hpart/hpart/runtime"
)

// scripted returns a runner whose calls take the given times, the last one from then on.
func scripted(name Contender, err error, times ...time.Duration) *timing.Runner {
	return &timing.Runner{Name: string(name), Call: func(bool) (time.Duration, error) {
		elapsed := times[0]
		times = times[min(1, len(times)-1):]
		return elapsed, err
	}}
}

func TestASlowFirstCallIsRepeatedAndASlowSecondOneEndsTheRunner(t *testing.T) {
	const ms = time.Millisecond
	compiles := scripted(Static, nil, time.Second, 5*ms)
	hopeless := scripted(Static, nil, 2*time.Second)
	if begin(compiles, 250*ms, 0) || compiles.Retired || len(compiles.Samples) > 0 {
		t.Errorf("a compilation was held against the runner: %#v", compiles)
	}
	if !begin(hopeless, 250*ms, 0) || !hopeless.Retired || len(hopeless.Samples) != 1 {
		t.Errorf("got %#v", hopeless)
	}
}

func TestASlowCallThatTheCPUExplainsIsNotRepeated(t *testing.T) {
	r := scripted(Static, nil, 2*time.Second, time.Hour)
	r.Report = &hpart.Report{Devices: []hpart.DeviceReport{{Share: 50}, {Share: 50}}}
	begin(r, time.Second, 4*time.Second)
	if !slices.Equal(r.Samples, []float64{2}) {
		t.Errorf("got %v", r.Samples)
	}
}

func TestSearchFindsTheSplitAndAvoidsHopelessOnes(t *testing.T) {
	for _, c := range []struct {
		cpu, gpu time.Duration
		want     int
	}{{1000, 1000, 50}, {6500, 3500, 65}, {300, 9700, 3}, {9800, 200, 98}, {1e6, 1000, 100}} {
		alone := [2]time.Duration{c.cpu, c.gpu}
		got, err := searchSplit(alone, func(percent int) (time.Duration, error) {
			elapsed := max(c.cpu*time.Duration(100-percent), c.gpu*time.Duration(percent)) / 100
			if elapsed > 2*min(c.cpu, c.gpu) {
				t.Errorf("%v: tried %d%%", alone, percent)
			}
			return elapsed, nil
		})
		if got != c.want || err != nil {
			t.Errorf("%v: got %d%% (%v), want %d%%", alone, got, err, c.want)
		}
	}
}
