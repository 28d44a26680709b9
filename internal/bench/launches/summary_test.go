package launches

import (
	"bytes"
	"encoding/xml"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/internal/bench/timing"
)

func rowOf(class Class, size Size, memory Memory, medians map[Contender]float64) Row {
	row := Row{Program: "p", Class: class, Size: size, Memory: memory, Timings: map[Contender]*timing.Timing{}}
	for c, median := range medians {
		row.Timings[c] = &timing.Timing{Samples: []float64{median}, Median: median}
	}
	return row
}

func figure(rows []Row, name string) map[string]Cell {
	figures := summarise(rows)
	if i := slices.IndexFunc(figures, func(f Figure) bool { return f.Name == name }); i >= 0 {
		return figures[i].Cells
	}
	return nil
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

func TestGainsAreGeometricMeansAndMultiply(t *testing.T) {
	rows := []Row{
		rowOf(MemoryBound, Large, Ordinary, map[Contender]float64{PlainCPU: 2, PlainGPU: 9, HpartCPU: 2, HpartGPU: 3, Auto: 1}),
		rowOf(TransferBound, Large, Ordinary, map[Contender]float64{PlainCPU: 9, PlainGPU: 8, HpartCPU: 9, HpartGPU: 2, Auto: 1}),
		rowOf(TransferBound, Large, Pinned, map[Contender]float64{PlainCPU: 1, PlainGPU: 1, Auto: 100}),
		rowOf(TransferBound, Medium, Ordinary, map[Contender]float64{PlainCPU: 1, PlainGPU: 1, Auto: 100}),
	}
	total := figure(rows, "large, ordinary: over the better plain device")
	transfers := figure(rows, "large, ordinary: gain from transfers")
	splitting := figure(rows, "large, ordinary: gain from splitting")
	if all := total[allClasses]; !near(all.Value, 4) || all.Rows != 2 || !near(total["transfer"].Value, 8) || total["transfer"].Target != 3 {
		t.Errorf("the speed-up is %v", total)
	}
	if !near(transfers[allClasses].Value, 2) || !near(splitting[allClasses].Value, 2) || !near(transfers["memory"].Value, 1) {
		t.Errorf("the gains are %v and %v", transfers, splitting)
	}
	text := (&Result{Rows: rows, Summary: summarise(rows)}).String()
	if !strings.Contains(text, "8.00 meets 3.00") || !strings.Contains(text, "0.01 MISSES 1.30") {
		t.Errorf("the verdicts are wrong in\n%s", text)
	}
}

func TestFiguresForDataLeaveComputeBoundRowsOut(t *testing.T) {
	rows := []Row{
		rowOf(MemoryBound, Small, Ordinary, map[Contender]float64{PlainCPU: 2, PlainGPU: 9, Auto: 1}),
		rowOf(TransferBound, Small, Pinned, map[Contender]float64{PlainCPU: 9, PlainGPU: 8, Auto: 1}),
		rowOf(ComputeBound, Small, Pinned, map[Contender]float64{PlainCPU: 1, PlainGPU: 1, Auto: 100}),
	}
	if all := figure(rows, "bound by data, small: over the better plain device")[allClasses]; !near(all.Value, 4) || all.Rows != 2 {
		t.Errorf("the figure is %v", all)
	}
}

func TestABaselineCountsOnlyIfItIsKnown(t *testing.T) {
	for name, c := range map[string]struct {
		cpu  *timing.Timing
		want float64
	}{
		"missing":              {nil, 0},
		"wrong":                {&timing.Timing{Median: 9, Error: "wrong result"}, 0},
		"estimated and slower": {&timing.Timing{Estimate: 9}, 4},
		"estimated and faster": {&timing.Timing{Estimate: 3}, 0},
	} {
		row := Row{Timings: map[Contender]*timing.Timing{PlainCPU: c.cpu, PlainGPU: {Median: 4}}}
		if got := row.Best(PlainCPU, PlainGPU); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestMarginIsTenPercentOrFifteenMicroseconds(t *testing.T) {
	for _, c := range []struct{ plain, auto, want float64 }{
		{20e-6, 34e-6, 1}, {20e-6, 36e-6, 0}, {1e-3, 1.09e-3, 1}, {1e-3, 1.11e-3, 0}, {1e-3, 0, 0},
	} {
		row := rowOf(MemoryBound, Small, Pinned, map[Contender]float64{PlainCPU: c.plain, PlainGPU: 1, Auto: c.auto})
		if got := withinMargin(&row); got != c.want {
			t.Errorf("%v gave %v", c, got)
		}
	}
}

func TestFloorsAreTheBestOfAllShares(t *testing.T) {
	for _, staging := range []float64{0.5, 2, 3, 5, 50} {
		for _, cpuKernel := range []float64{0.5, 3, 100} {
			m := &Machine{Up: 4, Down: 2, Staging: staging}
			row := Row{Memory: Ordinary, In: 4, Out: 3, CPUKernel: cpuKernel, GPUKernel: 0.1, Timings: map[Contender]*timing.Timing{}}
			want, wantStaged := math.Inf(1), math.Inf(1)
			for i := range 100001 {
				share := float64(i) / 100000
				onGPU, onCPU := share*1.5, (1-share)*cpuKernel
				want = min(want, max(onGPU, onCPU))
				wantStaged = min(wantStaged, max(onGPU, onCPU+share*7/staging))
			}
			if floor, staged := floors(&row, m); math.Abs(floor-want) > 1e-3 || math.Abs(staged-wantStaged) > 1e-3 {
				t.Errorf("staging %v, CPU %v: got %v and %v, want %v and %v", staging, cpuKernel, floor, staged, want, wantStaged)
			}
		}
	}
}

func TestVersion1OpensPrintsAndPlots(t *testing.T) {
	result, err := Load("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	if text := result.String(); !strings.Contains(text, "stands in for the GPU") || !strings.Contains(text, "large, pinned: over StarPU") {
		t.Errorf("got\n%s", text)
	}
	result.Rows[0].Program = "<b> & co"
	svg, err := result.Plot()
	if err != nil {
		t.Fatal(err)
	}
	if err := xml.Unmarshal(svg, new(struct{})); err != nil || !bytes.Contains(svg, []byte("&lt;b&gt; &amp; co")) {
		t.Errorf("the plot is not XML with the program's name in it (%v)", err)
	}
	result.Rows = nil
	if _, err := result.Plot(); err == nil {
		t.Error("no rows were plotted")
	}
}

func TestOtherFilesAreRefusedByName(t *testing.T) {
	good, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"\ufeff" + string(good):                                "",
		strings.Replace(string(good), `"large"`, `"Large"`, 1): "unknown size",
		string(good[:len(good)/2]):                             "damaged",
		"":                                                     "not a result",
		`{"rows": []}`:                                         "not a result",
		`{"format":"hpart-bench","version":2}`:                 "version 2",
		`{"format":"hpart-bench","version":1,"rows":[{"size":"large","memory":"pinned","timings":{"auto":null}}]}`: "",
	} {
		path := filepath.Join(t.TempDir(), "a result.json")
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		result, err := Load(path)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) || err == nil && result.String() == "" {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}
