package adaptive

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/features"
	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/sweep"
	hpart "github.com/hpart/hpart/runtime"
)

func needDevice(t *testing.T) {
	if _, err := hpart.Devices(); errors.Is(err, hpart.ErrNoDevice) && os.Getenv("CI") == "" {
		t.Skip(err)
	}
}

func TestHeuristicsOnSimulatedMachines(t *testing.T) {
	choices, err := Simulate(t.Context(), Options{}, 8)
	if err != nil {
		t.Fatal(err)
	}
	for _, a := range heuristics {
		if s := scoreOf(choices, string(a)); s.cases != 48 || s.topTwo < 95 || s.mean > 1.01 || s.worst > 1.1 {
			t.Errorf("%s: %+v", a, s)
		}
	}
	for _, baseline := range []string{allDevices, gpuOnly} {
		if s := scoreOf(choices, baseline); s.mean < 1.3 {
			t.Errorf("the cases are too easy: %s scores %+v", baseline, s)
		}
	}
}

func TestClassesCoverEverySet(t *testing.T) {
	// Four like groups of four give the multisets of four counts from 0 to 4, less the empty one.
	if like, unlike := len(topologies[0].classes(16)), len(topologies[3].classes(16)); like != 70-1 || unlike != 15*15-1 {
		t.Errorf("got %d and %d classes", like, unlike)
	}
}

func TestScore(t *testing.T) {
	sets := []Set{{"a", 1}, {"b", 1.0001}, {"c", 1.04}, {"d", 2}}
	var choices []Choice
	for _, s := range sets {
		choices = append(choices, Choice{Sets: sets, Picks: map[string]Pick{"x": {Set: s}}})
	}
	if s := scoreOf(choices, "x"); s.topTwo != 75 || s.within != 75 || s.worst != 2 {
		t.Errorf("got %+v", s)
	}
}

func TestOnlyHistogramsThatAreBestOnOneCoreAreCounted(t *testing.T) {
	one, all := Set{"cpu/1", 1}, Set{"cpu", 3}
	choice := func(histogram bool, pick Set, sets ...Set) Choice {
		return Choice{Histogram: histogram, Sets: sets, Picks: map[string]Pick{string(heuristics[0]): {Set: pick}}}
	}
	text := (&Subsets{Measured: []Choice{choice(true, one, one, all), choice(true, all, one, all), choice(false, one, one, all), choice(true, all, all)}}).String()
	if !strings.Contains(text, "best set for 2 histograms") || !strings.Contains(text, "in 50% of them, and takes at worst 3.00") {
		t.Errorf("got\n%s", text)
	}
}

func TestAdaptationRuns(t *testing.T) {
	needDevice(t)
	result, err := RunAdaptation(t.Context(), Options{Shrink: 12})
	if err != nil {
		t.Fatal(err)
	}
	if len(result.Wrong) != 18 || len(result.Loaded) != 11 || !strings.Contains(result.String(), "after it stops") {
		t.Errorf("got:\n%v", result)
	}
}

func TestSubsetsKeepToTheBudget(t *testing.T) {
	needDevice(t)
	o := Options{Shrink: 12, Budget: time.Nanosecond}
	if result, err := RunSubsets(t.Context(), o); err != nil || len(result.Measured) > 0 || result.Skipped == 0 {
		t.Errorf("got %v, %v", result, err)
	}
	if n := len(new(Options).subsetCases()); n < 100 {
		t.Errorf("there are only %d cases", n)
	}
}

// open returns a bench on both devices.
func open(t *testing.T, change func(*hpart.Options)) *bench {
	needDevice(t)
	_, options, err := new(Options).machine()
	if err != nil {
		t.Fatal(err)
	}
	change(&options)
	b, err := openBench(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.ctx.Close() })
	return b
}

func TestEveryContenderPicksATimedSet(t *testing.T) {
	var benches []*bench
	for _, a := range heuristics {
		benches = append(benches, open(t, func(o *hpart.Options) { o.Adapt = a }))
	}
	for _, c := range []Case{{"gather", 1024, Managed}, {"tally", 1024, Ordinary}} {
		choice, err := choose(benches, subsetCase{c, 2}, time.Now())
		if err != nil || len(choice.Picks) != 5 || len(choice.Sets) < 3 {
			t.Errorf("%v: got %+v, %v", c, choice, err)
		}
	}
}

// The held-out cases are checked here, and never scored.
func TestHeldOutKernelsAreRight(t *testing.T) {
	b := open(t, func(*hpart.Options) {})
	o := Options{HeldOut: true, Shrink: 9}
	for _, c := range o.subsetCases() {
		l := b.launch(c.Case)
		l.check(l.overrides(Way{CPU: 40}))
		if l.err != nil {
			t.Errorf("%v: %v", c.Case, l.err)
		}
	}
	o.Shrink = 0
	if len(o.subsetCases()) < 100 {
		t.Errorf("there are only %d cases", len(o.subsetCases()))
	}
	for _, loop := range o.suite().loops {
		if choice, err := topologies[0].simulate(4, loop, 1); err != nil || len(choice.Picks) != 4 {
			t.Errorf("%v: got %d picks, %v", loop, len(choice.Picks), err)
		}
	}
}

func TestWrongResultIsNoticed(t *testing.T) {
	l := open(t, func(*hpart.Options) {}).launch(Case{"scale", 1024, Ordinary})
	l.x = l.y // it now reads zeros
	l.check(hpart.Overrides{})
	if l.err == nil {
		t.Error("the check passed")
	}
}

func TestLearnedRowsAreASweep(t *testing.T) {
	path := filepath.Join(t.TempDir(), "learned.jsonl")
	b := open(t, func(o *hpart.Options) { o.Learned = path })
	l := b.launch(Case{"stencil", 4096, Pinned})
	l.adapt(20)
	if err := errors.Join(l.err, b.ctx.Close()); err != nil {
		t.Fatal(err)
	}
	rows, err := sweep.Read(path)
	if err != nil || len(rows) != 1 || rows[0].Memory != sweepfile.Pinned || !rows[0].Partial {
		t.Fatalf("got %+v, %v", rows, err)
	}
	kernel, launch, err := new(sweep.Binder).Bind(&rows[0])
	if err != nil {
		t.Fatal(err)
	}
	if v := features.Extract(kernel, launch, region.New(kernel, launch), nil); v[features.WorkItems] != 4096 || v[features.GroupSize] != group {
		t.Errorf("the features are %v", v)
	}
}
