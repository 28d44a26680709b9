package evaluate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/fit"
	"github.com/hpart/hpart/internal/training/simulated"
)

func simulatedExamples(programs int, families ...string) []fit.Example {
	rows, vectors := simulated.Sweep(1, programs, families...)
	examples := make([]fit.Example, len(rows))
	for i := range rows {
		examples[i] = fit.Example{Row: &rows[i], Features: vectors[i]}
	}
	return examples
}

func TestFoldsKeepProgramsApart(t *testing.T) {
	examples := simulatedExamples(2, "a", "b", "c", "video", "text", "synthetic")
	examples[0].Row.Family = "b" // a second sweep may file a program elsewhere
	for _, opts := range []Options{{}, {Folds: 2}, {Tuning: true}} {
		folds, _, err := divide(examples, protocol{Options: opts})
		if err != nil {
			t.Fatal(err)
		}
		tested := map[*sweepfile.Row]int{}
		for _, f := range folds {
			trained, synthetic := map[string]bool{}, 0
			for _, e := range f.train {
				trained[e.Row.Program] = true
				if e.Row.Family == "video" || e.Row.Family == "text" {
					t.Fatalf("%+v: trained on the sealed %s", opts, e.Row.Program)
				}
				if e.Row.Synthetic {
					synthetic++
				}
			}
			if synthetic != 20 {
				t.Errorf("%+v: a fold trains on %d of 20 synthetic launches", opts, synthetic)
			}
			for _, l := range f.test {
				tested[l.Row]++
				if trained[l.Row.Program] || l.Row.Family == "c" && (trained["c0"] || trained["c1"]) {
					t.Fatalf("%+v: %s is tested in a fold that trains on it or its family", opts, l.Row.Program)
				}
			}
		}
		for _, e := range examples {
			want := 1
			if e.Row.Synthetic || opts.Tuning && (e.Row.Family == "video" || e.Row.Family == "text") {
				want = 0
			}
			if tested[e.Row] != want {
				t.Fatalf("%+v: %s is tested %d times, want %d", opts, e.Row.Program, tested[e.Row], want)
			}
		}
	}
}

func TestSmallSweeps(t *testing.T) {
	if folds, heldOut, err := divide(simulatedExamples(3, "video"), protocol{}); err != nil || heldOut != "program" || len(folds) != 3 {
		t.Errorf("one family: %d folds by %q, %v", len(folds), heldOut, err)
	}
	if folds, heldOut, err := divide(simulatedExamples(1, "video", "a"), protocol{}); err != nil || heldOut != "family" || len(folds) != 2 {
		t.Errorf("two families: %d folds by %q, %v", len(folds), heldOut, err)
	}
	if _, err := crossValidate(simulatedExamples(1, "a", "synthetic"), protocol{}); err == nil || !strings.Contains(err.Error(), "at least two") {
		t.Errorf("one program: %v", err)
	}
}

func TestShares(t *testing.T) {
	row := &sweepfile.Row{Points: []sweepfile.Point{
		{Split: []int{100, 0}, Seconds: []float64{2, 4, 2, 4}},
		{Split: []int{70, 30}, Skipped: sweepfile.Unsplittable},
		{Split: []int{50, 50}, Seconds: []float64{4, 1, 4, 1}},
		{Split: []int{30, 70}, Skipped: sweepfile.Failed},
		{Split: []int{10, 90}, Skipped: sweepfile.Hopeless, Estimate: 25},
		{Split: []int{0, 100}, Seconds: []float64{10}},
	}}
	for point, want := range []float64{2.5 / 3, 2.5 / 3, 1, 0.1, 0.1, 0.25} {
		if got := share(row, pointFor(row, row.Points[point].Split)); math.Abs(got-want) > 1e-12 {
			t.Errorf("split %v scores %g, want %g", row.Points[point].Split, got, want)
		}
	}
	// Each half's oracle takes 4 on the other half, where the best times are 1 and 2.
	chosen, oracle := crossShares(row, 5)
	if math.Abs(chosen-0.4) > 1e-12 || math.Abs(oracle-math.Sqrt(2)/4) > 1e-12 {
		t.Errorf("retimed shares %g and %g", chosen, oracle)
	}
}

// checkKeys reads a result's JSON as a script would.
func checkKeys(t *testing.T, r *Result) {
	t.Helper()
	text, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	var read struct {
		Baselines map[string]float64
		Contested struct {
			Launches    int
			OracleShare float64 `json:"oracle_share"`
			Baselines   map[string]float64
			Lead        []float64
		}
	}
	if err := json.Unmarshal(text, &read); err != nil {
		t.Fatal(err)
	}
	c := read.Contested
	if c.Launches == 0 || c.Launches >= r.Launches || len(c.Baselines) != len(read.Baselines) || len(c.Lead) != 2 {
		t.Fatalf("contested: %+v", c)
	}
	lead := c.OracleShare - slices.Max(slices.Collect(maps.Values(c.Baselines)))
	if lead < c.Lead[0] || lead > c.Lead[1] {
		t.Errorf("the lead is %g, and its interval %v", lead, c.Lead)
	}
}

func TestRunOnSimulatedSweep(t *testing.T) {
	examples := simulatedExamples(4, "a", "b", "video", "synthetic")
	for i := range 10 {
		examples[i].Row.Program = "<script>alert(1)</script>"
	}
	r, err := crossValidate(examples, protocol{Options: Options{Ablations: true}, training: fit.Options{Steps: 100}})
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("simulated: %.3f, baselines %v, ablations %v", r.OracleShare, r.Baselines, r.Ablations)
	if r.Programs != 12 || r.Launches != 120 || r.Sealed.Programs != 4 || r.Open.Programs != 8 || r.Folds != 3 {
		t.Errorf("counts: %+v", r)
	}
	if r.OracleShare < 0.93 || r.OracleShare > 1 || r.Worst > r.Percentile5 {
		t.Errorf("score: %+v", r.Score)
	}
	if len(r.Baselines) != len(baselineMethods) || len(r.Ablations) != len(ablationMethods)-1 {
		t.Errorf("baselines %v, ablations %v", r.Baselines, r.Ablations)
	}
	for _, name := range []method{cpuOnly, gpuOnly, evenSplit, bestFixed, roofline} {
		if r.Baselines[string(name)] >= r.OracleShare {
			t.Errorf("%s scores %.3f, the model %.3f", name, r.Baselines[string(name)], r.OracleShare)
		}
	}
	checkKeys(t, r)

	var page bytes.Buffer
	if err := r.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	html := page.String()
	if got := strings.Count(html, `class="curve"`); got != r.Launches {
		t.Errorf("the report has %d curves for %d launches", got, r.Launches)
	}
	for _, want := range []string{"120 launches of 12 programs", "other families", "small (best under", "the best baseline, " + r.Contested.BestBaseline, "gpu link", "half within", fmt.Sprintf("itself gets %.1f%%", 100*r.OracleRepeat)} {
		if !strings.Contains(html, want) {
			t.Errorf("the report lacks %q", want)
		}
	}
	for _, bad := range []string{"<script", "NaN", "Inf", "ZgotmplZ", "http://", "https://"} {
		if strings.Contains(html, bad) {
			t.Errorf("the report contains %q", bad)
		}
	}
}
