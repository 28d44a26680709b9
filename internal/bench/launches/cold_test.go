package launches

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hpart/hpart/internal/bench/timing"
)

func TestColdStartsTimeEveryCallInProcessesOfTheirOwn(t *testing.T) {
	options := testOptions(t, "")
	options.Programs = []string{"soil_water"}
	options.Memories = []Memory{Pinned}
	options.Contenders = []Contender{HpartCPU, HpartGPU, Auto}
	options.Cold = true
	options.Longest = time.Hour
	var commands []*exec.Cmd
	worker := options.Worker
	options.Worker = func() *exec.Cmd {
		commands = append(commands, worker())
		return commands[len(commands)-1]
	}
	result, err := Run(t.Context(), options)
	if err != nil || len(result.Failures()) > 0 || result.Rows[0].Cold == nil {
		t.Fatalf("got %v and\n%v", err, result)
	}
	row := result.Rows[0]
	if len(row.Cold.Auto.Samples) < earlyCalls || len(row.Cold.Held.Samples) < earlyCalls || len(row.Timings[Auto].Learning) != earlyCalls-1 {
		t.Errorf("calls are missing from\n%v", result)
	}
	caches := []string{os.Getenv("HPART_CACHE")}
	for _, command := range commands[len(commands)-2:] {
		var cache string
		for _, setting := range command.Environ() {
			if value, ok := strings.CutPrefix(setting, "HPART_CACHE="); ok {
				cache = value
			}
		}
		if slices.Contains(caches, cache) {
			t.Errorf("the cache %q was used before", cache)
		}
		caches = append(caches, cache)
	}
	if saved, err := Load(options.Output); err != nil || !strings.Contains(saved.String(), "soil_water, small, pinned") {
		t.Errorf("the file has no cold start (%v)", err)
	}
}

// calls returns a cold start's 100 calls: each takes 1 s, but for one.
func calls(number int, seconds float64) timing.Timing {
	samples := slices.Repeat([]float64{1}, coldCalls)
	samples[number-1] = seconds
	return timing.Timing{Samples: samples}
}

func TestColdFiguresCountEveryCallButTheFirst(t *testing.T) {
	held := calls(1, 1)
	rows := []Row{
		{Cold: &Cold{Auto: calls(1, 500), Held: held}},
		{Cold: &Cold{Auto: calls(12, 4), Held: held}},
		{Cold: &Cold{Auto: calls(100, 30), Held: held}},
		{Cold: &Cold{Auto: timing.Timing{Samples: held.Samples[:20]}, Held: held}},
		{Cold: &Cold{Auto: timing.Timing{Error: "wrong"}, Held: held}},
		{Cold: &Cold{Auto: held, Held: timing.Timing{Error: "wrong"}}},
		{},
	}
	for name, want := range map[string]float64{"cold, calls 2 to 12: within 1.1 times that": 0.6, "cold, calls 2 to 100: within 1.1 times that": 0.4} {
		if got := figure(rows, name)[allClasses]; got.Rows != 5 || !near(got.Value, want) {
			t.Errorf("%s: got %+v, want %v", name, got, want)
		}
	}
}

func TestARareTrialShowsInTheSteadyMeans(t *testing.T) {
	row := rowOf(MemoryBound, Small, Ordinary, map[Contender]float64{HpartCPU: 1, HpartGPU: 2, Auto: 1})
	row.Timings[Auto].Openers = []float64{3}
	const name = "small, steady: against hpart's better device"
	medians, means := figure([]Row{row}, name)[allClasses], figure([]Row{row}, name+", by means")[allClasses]
	if !near(medians.Value, 1) || !near(means.Value, 0.5) {
		t.Errorf("got %+v by medians and %+v by means", medians, means)
	}
}
