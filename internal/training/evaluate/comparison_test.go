package evaluate

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/fit"
)

// launchesWith returns 20 launches of a family, on which the model and the roofline get the given shares.
func launchesWith(family int, own, theirs float64) []*launch {
	row := &sweepfile.Row{Points: []sweepfile.Point{
		{Split: []int{100, 0}, Seconds: []float64{1 / own}},
		{Split: []int{50, 50}, Seconds: []float64{1}},
		{Split: []int{0, 100}, Seconds: []float64{1 / theirs}},
	}}
	launches := make([]*launch, 20)
	for i := range launches {
		launches[i] = &launch{Example: &fit.Example{Row: row}, family: fmt.Sprint(family)}
		launches[i].note(roofline, 2)
	}
	return launches
}

func TestASmallSteadyLeadIsClearOfZero(t *testing.T) {
	var ahead, behind []*launch
	for family := range 10 {
		hard := 0.5 + 0.05*float64(family)
		ahead = append(ahead, launchesWith(family, hard+0.01, hard)...)
		behind = append(behind, launchesWith(family, hard, hard+0.01)...)
	}
	c := compare(ahead)
	if c.Interval[1]-c.Interval[0] < 0.1 || c.Lead[0] < 0.009 || c.Lead[1] > 0.011 || !strings.Contains(c.Summary(), "beats") {
		t.Errorf("interval %v, lead %v: %s", c.Interval, c.Lead, c.Summary())
	}
	if math.Abs(c.BetterDevice-c.OracleShare) > 1e-9 {
		t.Errorf("the model always takes the better device, and gets %g against %g", c.OracleShare, c.BetterDevice)
	}
	if c = compare(behind); !strings.Contains(c.Summary(), "loses to") {
		t.Error(c.Summary())
	}
}

// Resampling launches would find this lead certain.
func TestALeadInOneFamilyIsATie(t *testing.T) {
	launches := launchesWith(0, 0.9, 0.3)
	for family := 1; family < 10; family++ {
		launches = append(launches, launchesWith(family, 0.9, 0.9)...)
	}
	c := compare(launches)
	if c.OracleShare-c.Baselines[string(roofline)] < 0.05 || !strings.Contains(c.Summary(), "ties with") {
		t.Errorf("lead %v: %s", c.Lead, c.Summary())
	}
	if c = compare(launches[:20]); strings.Contains(c.Summary(), "beats") {
		t.Errorf("one family alone: %s", c.Summary())
	}
}

func TestContestedGoesBySingleDevices(t *testing.T) {
	for theirs, want := range map[float64]bool{0.13: true, 0.12: false} {
		if got := isContested(launchesWith(0, 0.5, theirs)[0].Row); got != want {
			t.Errorf("times of 2 and %.1f: contested is %v", 1/theirs, got)
		}
	}
	row := launchesWith(0, 0.5, 0.5)[0].Row
	row.Points[0] = sweepfile.Point{Split: []int{100, 0}, Skipped: sweepfile.Hopeless, Estimate: 5}
	if isContested(row) {
		t.Error("an estimate counts as a time")
	}
}
