package timing

import (
	"errors"
	"slices"
	"testing"
	"time"
)

// steady returns a runner that has made one call, and whose calls all take the same time.
func steady(name string, elapsed time.Duration, err error) *Runner {
	r := &Runner{Name: name, Call: func(bool) (time.Duration, error) { return elapsed, err }}
	r.Once(false)
	return r
}

func TestRaceInterleavesAndSparesTheSlow(t *testing.T) {
	const ms, maxRounds = time.Millisecond, 15
	runners := []*Runner{
		steady("fast", 5*ms, nil),
		steady("behind", 100*ms, nil),
		steady("wrong", 5*ms, ErrWrong),
		steady("broken", 0, errors.New("no device")),
	}
	var turns []string
	record := func(r *Runner) bool {
		turns = append(turns, r.Name)
		return true
	}
	Race{MinRounds: MinRounds, MaxRounds: maxRounds, Deadline: time.Now().Add(time.Hour), Turn: record}.Run(runners...)
	for i, want := range []int{maxRounds, MinRounds, maxRounds, 0} {
		if r := runners[i]; len(r.Samples) != want || (r.Error != "") != (i >= 2) {
			t.Errorf("%s has %d samples, want %d; error %q", r.Name, len(r.Samples), want, r.Error)
		}
	}
	for round := range slices.Chunk(turns[:3*MinRounds], 3) {
		slices.Sort(round)
		if !slices.Equal(round, []string{"behind", "fast", "wrong"}) {
			t.Errorf("a round was %v", round)
		}
	}
}

func TestACallThatOpensATurnCountsInTheMean(t *testing.T) {
	r := &Runner{Call: func(sample bool) (time.Duration, error) {
		if sample {
			return time.Second, nil
		}
		return 5 * time.Second, nil
	}}
	Race{MinRounds: 2, Burst: 3}.Run(r)
	if len(r.Samples) != 6 || r.Median != 1 || r.Mean() != 2 {
		t.Errorf("got %v and the mean %v", r.Samples, r.Mean())
	}
}

func TestARaceEndsWhenATurnIsRefused(t *testing.T) {
	r := steady("only", time.Second, nil)
	Race{MinRounds: 9, Turn: func(r *Runner) bool { return len(r.Samples) < 2 }}.Run(r)
	if len(r.Samples) != 2 || r.Median != 1 {
		t.Errorf("got %v", r.Samples)
	}
}

func TestQuantilesInterpolate(t *testing.T) {
	timing := Timing{Samples: []float64{8, 1, 4, 2}}
	timing.Settle()
	if timing.Low != 1.75 || timing.Median != 3 || timing.High != 5 || timing.Samples[0] != 8 {
		t.Errorf("got %#v", timing)
	}
}
