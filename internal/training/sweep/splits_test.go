package sweep

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/model"
	hpart "github.com/hpart/hpart/runtime"
)

// A simulation is a CPU and a GPU that take a fixed time for the whole launch.
type simulation struct {
	whole        [2]float64
	unsplittable bool
	// cores, if not 0, is the CPU's. In a mix that leaves none to copy, the GPU then has half its speed.
	cores int
	// path is the only other tactic that it takes.
	path    model.Tactic
	wrongAt int // a CPU share, if not 0
	stallAt int // the number of a call that takes 20 ms longer, if not 0

	clock  time.Time
	shares []int // the CPU's, in each call
}

func (s *simulation) run(split []int, tactic model.Tactic) (time.Duration, *hpart.Report, error) {
	report := &hpart.Report{Reason: "as asked"}
	cores := 0
	if tactic.LimitsCores() {
		cores = tactic.Cores(s.cores)
	}
	if tactic != model.NoTactic && !tactic.LimitsCores() && tactic != s.path {
		return 0, report, nil
	}
	report.Tactic = tactic
	if s.unsplittable && !slices.Contains(split, 100) {
		split = []int{0, 100}
		report.Reason = "k.cl:3: an exchange"
	}
	for d, percent := range split {
		elapsed := time.Duration(s.whole[d] * float64(percent) / 100 * 1e9)
		if cores > 0 && d == 0 {
			elapsed = elapsed * time.Duration(s.cores) / time.Duration(cores)
		} else if s.cores > 0 && cores == 0 && d == 1 && percent < 100 {
			elapsed *= 2
		}
		if len(s.shares)+1 == s.stallAt {
			elapsed += 20 * time.Millisecond
		}
		report.Devices = append(report.Devices, hpart.DeviceReport{Share: float64(percent), Time: elapsed})
		report.Time = max(report.Time, elapsed)
	}
	s.clock = s.clock.Add(report.Time)
	s.shares = append(s.shares, split[0])
	return report.Time, report, nil
}

func (s *simulation) reset() {}

func (s *simulation) check() error {
	if s.wrongAt != 0 && s.shares[len(s.shares)-1] == s.wrongAt {
		return errors.New("y[3] is 1, not 2")
	}
	return nil
}

func (s *simulation) survey(t *testing.T, allowance float64, prior ...float64) *sweepfile.Row {
	t.Helper()
	row := sampleRow()
	row.Points = nil
	row.Machine.Devices[0].HostMemory = s.cores > 0
	row.Machine.Devices[0].ComputeUnits = s.cores
	v := survey{subject: s, row: &row, whole: append(prior, 0, 0)[:2], allowance: allowance, now: func() time.Time { return s.clock }}
	if err := v.measure(); err != nil {
		t.Fatal(err)
	}
	if err := row.Check(); err != nil || len(row.Points) != 11 {
		t.Fatalf("%d points, error %v", len(row.Points), err)
	}
	return &row
}

func TestSurveyInterleavesAllSplitsOfLikeDevices(t *testing.T) {
	s := &simulation{whole: [2]float64{0.03, 0.02}}
	row := s.survey(t, 5, 0.03, 0.02)
	for _, p := range row.Points {
		if len(p.Seconds) < leastRepeats {
			t.Errorf("split %v has %d times", p.Split, len(p.Seconds))
		}
	}
	if best := row.Best(); best.Split[0] != 40 || best.Median() != 0.012 || best.Devices[1].Share != 0.6 {
		t.Errorf("the best point is %+v", best)
	}
	for i := range len(s.shares) - 2 {
		if s.shares[i] == s.shares[i+1] && s.shares[i] == s.shares[i+2] {
			t.Fatalf("repeats are not interleaved: %v", s.shares)
		}
	}
}

func TestSurveyNeverStartsAHopelessRun(t *testing.T) {
	for name, prior := range map[string][]float64{"with history": {100, 0.3}, "without": nil} {
		s := &simulation{whole: [2]float64{120, 0.1}}
		row := s.survey(t, 5, prior...)
		if most := slices.Max(s.shares); most > 1 {
			t.Errorf("%s: the CPU got %d%%", name, most)
		}
		if p := row.Points[0]; p.Skipped != sweepfile.Hopeless || p.Estimate < 100 {
			t.Errorf("%s: the CPU's point is %+v", name, p)
		}
	}
}

func TestSurveyRecoversFromAnOverestimate(t *testing.T) {
	row := (&simulation{whole: [2]float64{0.05, 0.05}}).survey(t, 1, 1, 0.05)
	if best := row.Best(); best.Split[0] != 50 || !row.Points[0].Measured() {
		t.Errorf("the best split is %v, and the CPU's point %+v", best.Split, row.Points[0])
	}
}

func TestSurveyOutlivesOneUnluckyTime(t *testing.T) {
	for call := 1; call < 12; call++ {
		row := (&simulation{whole: [2]float64{1e-3, 1e-3}, stallAt: call}).survey(t, 1)
		for _, p := range row.Points {
			if len(p.Seconds) < leastRepeats {
				t.Errorf("after a stall in call %d, the split %v has %d times", call, p.Split, len(p.Seconds))
			}
		}
	}
}

func TestSurveyRepeatsContendersWithoutAllowance(t *testing.T) {
	row := (&simulation{whole: [2]float64{0.2, 0.2}}).survey(t, 0)
	if best, worst := len(row.Best().Seconds), len(row.Points[0].Seconds); best != leastRepeats || worst >= leastRepeats {
		t.Errorf("the best split has %d times and the worst %d", best, worst)
	}
	row = (&simulation{whole: [2]float64{2e-5, 2e-5}}).survey(t, 1)
	if got := len(row.Points[0].Seconds); got != mostRepeats {
		t.Errorf("a short launch has %d times", got)
	}
}

func TestSurveyMarksWrongAndUnsplitLaunches(t *testing.T) {
	row := (&simulation{whole: [2]float64{0.01, 0.01}, wrongAt: 30}).survey(t, 1)
	if !strings.Contains(row.Error, "30/70: y[3]") {
		t.Errorf("the error is %q", row.Error)
	}
	row = (&simulation{whole: [2]float64{0.01, 0.01}, unsplittable: true}).survey(t, 1)
	if row.Unsplit != "k.cl:3: an exchange" || row.Points[5].Skipped != sweepfile.Unsplittable || !row.Points[0].Measured() {
		t.Errorf("got %q and %+v", row.Unsplit, row.Points)
	}
}

func TestSurveyLeavesCoresToCopy(t *testing.T) {
	row := (&simulation{whole: [2]float64{0.015, 0.02}, cores: 16}).survey(t, 0)
	best := slices.MinFunc(row.Varied, func(a, b sweepfile.Point) int { return cmp.Compare(a.Median(), b.Median()) })
	if best.Tactic != model.MixOnMostCores || best.Split[0] != 50 || best.Median() >= row.Best().Median() || len(best.Seconds) < 2 {
		t.Errorf("the best varied point is %+v, and the best of the others %+v", best, row.Best())
	}
	if indexOf(row.Varied, []int{100, 0}, model.HalfCores) < 0 || indexOf(row.Varied, []int{100, 0}, model.QuarterCores) >= 0 {
		t.Errorf("the CPU alone should stop at half of its cores: %+v", row.Varied)
	}
	if row = (&simulation{whole: [2]float64{0.2, 0.02}, cores: 16}).survey(t, 0); row.Varied != nil {
		t.Errorf("a launch that is not contested has %+v", row.Varied)
	}
}

func TestGrid(t *testing.T) {
	for devices, want := range map[int]int{1: 1, 2: 11, 3: 66, 4: 35, 8: 36} {
		if got := len(grid(devices)); got != want {
			t.Errorf("%d devices have %d splits, want %d", devices, got, want)
		}
	}
}

func TestSurveyKeepsOnlyTacticsThatTheRuntimeTakes(t *testing.T) {
	row := (&simulation{whole: [2]float64{0.2, 0.02}, cores: 16, path: model.ByMapping}).survey(t, 0)
	if len(row.Varied) != 1 || indexOf(row.Varied, []int{0, 100}, model.ByMapping) < 0 || len(row.Varied[0].Seconds) != 2 {
		t.Errorf("the varied points are %+v", row.Varied)
	}
}
