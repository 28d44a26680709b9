package launches

import (
	"errors"
	"slices"
	"testing"
	"time"

	hpart "github.com/hpart/hpart/runtime"
)

// scripted returns a runner whose calls take the given times, the last one from then on.
func scripted(name Contender, err error, times ...time.Duration) *runner {
	return &runner{name: name, call: func(bool) (time.Duration, error) {
		elapsed := times[0]
		times = times[min(1, len(times)-1):]
		return elapsed, err
	}}
}

func TestRaceInterleavesAndSparesTheSlow(t *testing.T) {
	const ms = time.Millisecond
	runners := []*runner{
		scripted("compiles first", nil, time.Second, 5*ms),
		scripted("behind", nil, 100*ms),
		scripted("hopeless", nil, 2*time.Second),
		scripted("wrong", errWrong, 5*ms),
		scripted("broken", errors.New("no device"), 0),
	}
	for _, r := range runners {
		r.begin(250*ms, 0)
	}
	var turns []Contender
	race(runners, time.Hour, func(c Contender) { turns = append(turns, c) })
	for i, want := range []int{maxRounds, minRounds, 1, maxRounds, 0} {
		if r := runners[i]; len(r.timing.Samples) != want || (r.timing.Error != "") != (i >= 3) {
			t.Errorf("%s has %d samples, want %d; error %q", r.name, len(r.timing.Samples), want, r.timing.Error)
		}
	}
	if got := runners[0].timing; got.Median != 0.005 || got.High != 0.005 {
		t.Errorf("the first call was counted: %+v", got)
	}
	for round := range slices.Chunk(turns[:3*minRounds], 3) {
		if slices.Sort(round); !slices.Equal(round, []Contender{"behind", "compiles first", "wrong"}) {
			t.Errorf("a round was %v", round)
		}
	}
}

func TestASlowCallThatTheCPUExplainsIsNotRepeated(t *testing.T) {
	r := scripted(Static, nil, 2*time.Second, time.Hour)
	r.timing.Report = &hpart.Report{Devices: []hpart.DeviceReport{{Share: 50}, {Share: 50}}}
	if r.begin(time.Second, 4*time.Second); !slices.Equal(r.timing.Samples, []float64{2}) {
		t.Errorf("got %v", r.timing.Samples)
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

func TestQuantilesInterpolate(t *testing.T) {
	timing := Timing{Samples: []float64{8, 1, 4, 2}}
	if timing.settle(); timing.Low != 1.75 || timing.Median != 3 || timing.High != 5 || timing.Samples[0] != 8 {
		t.Errorf("got %+v", timing)
	}
}
