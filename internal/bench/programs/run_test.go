package programs

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/hpart/hpart/internal/bench/timing"
	"github.com/hpart/hpart/internal/plain"
	hpart "github.com/hpart/hpart/runtime"
)

func need(t *testing.T, present bool, what string) {
	t.Helper()
	if !present && os.Getenv("CI") != "" {
		t.Fatal(what, "is missing")
	}
	if !present {
		t.Skip(what, "is missing")
	}
}

func TestEveryContenderIsRightAndTrafficIsBounded(t *testing.T) {
	devices, _ := hpart.Devices()
	need(t, slices.ContainsFunc(devices, func(d hpart.Device) bool { return d.Type == "cpu" }), "an OpenCL CPU device")
	packages, _ := exec.Command("pkg-config", "--list-all").Output() // one broken package fails the command
	need(t, strings.Contains("\n"+string(packages), "\nstarpu-1."), "StarPU")
	dir := t.TempDir()
	if log, err := exec.Command("sh", "../../../training/bench/starpu/stage.sh", dir).CombinedOutput(); err != nil {
		t.Fatalf("staging: %v\n%s", err, log)
	}

	result, err := Run(t.Context(), Options{Sizes: []string{"tiny"}, StarPU: filepath.Join(dir, "run")})
	if err != nil || len(result.Rows) != len(catalogue) || len(result.Failures()) > 0 {
		t.Fatalf("got %v and\n%v", err, result)
	}
	for _, row := range result.Rows {
		if row.speedUp(plainCPU, plainGPU, plainUnpinned) == 0 || (row.speedUp(starPU) > 0) != (row.Program == "cholesky") {
			t.Errorf("%s lacks a timing:\n%v", row.Program, result)
		}
	}
	for i, p := range catalogue {
		if _, ok := p.problems["tiny"].(sliceable); ok {
			checkHalves(t, p.problems["tiny"], result.Rows[i].Traffic)
		}
	}
	// The ends of a row are border, which no other row reads.
	if h := result.Rows[0].Halo; h.In[1] != float64(h.RowBytes-8) || h.Out[1] != float64(h.RowBytes-8) {
		t.Errorf("a steady step moves %+v, not one row each way", h)
	}
}

func checkHalves(t *testing.T, p problem, traffic *Traffic) {
	t.Helper()
	if traffic == nil {
		t.Fatalf("%T: nothing was counted", p)
	}
	if traffic.Halves < traffic.Data/4 || traffic.factor(traffic.Halves) > trafficTarget {
		t.Errorf("%T: %v", p, traffic)
	}
}

func TestCheckersRefuseWorkThatWasNotDone(t *testing.T) {
	for _, p := range catalogue {
		problem := p.problems["tiny"]
		input := problem.input()
		host := slices.Clone(input)
		for _, size := range problem.arrays()[len(input):] {
			host = append(host, make([]byte, size))
		}
		if err := problem.checker(input)(host); !errors.Is(err, timing.ErrWrong) {
			t.Errorf("%s: the input passes for the result: %v", p.name, err)
		}
	}
}

func TestEveryPassOfTheFiltersShows(t *testing.T) {
	f := filters{side: 160, passes: 12}
	check := f.checker(nil)
	picture := plane{f.side, numbers[pixel](f.input()[0])}
	for pass := 1; pass <= f.passes; pass++ {
		picture = picture.pass()
		result := unsafe.Slice(&picture.pixels[0][0], f.imageBytes())
		if err := check([][]byte{result}); (err == nil) != (pass == f.passes) {
			t.Errorf("after pass %d: %v", pass, err)
		}
	}
}

func TestSpeedUpIsOverTheBestTimedContender(t *testing.T) {
	row := Row{Timings: map[string]*timing.Timing{
		hpartDefault: {Median: 4}, plainCPU: {Estimate: 90}, plainGPU: {Median: 3}, plainUnpinned: {Median: 6}, starPU: {Median: 8, Error: "wrong"},
	}}
	if plain, peer := row.speedUp(plainCPU, plainGPU, plainUnpinned), row.speedUp(starPU); plain != 0.75 || peer != 0 {
		t.Errorf("got %g over plain and %g over a StarPU that failed", plain, peer)
	}
}

// inputWatcher is a problem whose hand-written version only looks at its first array.
type inputWatcher struct{ cg }

func (w inputWatcher) sample() (problem, float64) { return w, 1 }

func (inputWatcher) byHand(_ *byHand, _ []*plain.Buffer, host [][]byte, _ setting) error {
	if string(host[0]) != "input" {
		return fmt.Errorf("a run starts from %q", host[0])
	}
	return nil
}

func TestTheSampleStartsFromTheInput(t *testing.T) {
	v := version{
		trial: &trial{problem: inputWatcher{}, stopped: t.Context().Err, start: [][]byte{[]byte("input")}},
		host:  [][]byte{[]byte("stale")},
	}
	if _, err := v.least(v.problem, nil); err != nil {
		t.Error(err)
	}
}
