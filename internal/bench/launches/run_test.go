package launches

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/internal/bench/timing"
	hpart "github.com/hpart/hpart/runtime"
)

const workerArgument = "bench-worker"

func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != workerArgument {
		m.Run()
		return
	}
	if err := Serve(os.Stdin, crasher{os.Stdout, os.Args[2]}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// A crasher ends its worker as soon as that has announced the victim's turn.
type crasher struct {
	out    io.Writer
	victim string
}

func (c crasher) Write(line []byte) (int, error) {
	n, err := c.out.Write(line)
	if bytes.Contains(line, fmt.Appendf(nil, `"Running":%q`, c.victim)) {
		os.Exit(3)
	}
	return n, err
}

func need(t *testing.T, present bool, what string) {
	t.Helper()
	if !present && os.Getenv("CI") != "" {
		t.Fatalf("%s is missing", what)
	} else if !present {
		t.Skipf("%s is missing", what)
	}
}

// testOptions measures a small saxpy on a CPU that is opened twice.
func testOptions(t *testing.T, victim Contender) Options {
	t.Helper()
	devices, _ := hpart.Devices()
	i := slices.IndexFunc(devices, func(d hpart.Device) bool { return d.Type == "cpu" })
	need(t, i >= 0, "an OpenCL CPU device")
	return Options{
		Output:   filepath.Join(t.TempDir(), "bench.json"),
		Worker:   func() *exec.Cmd { return exec.Command(os.Args[0], workerArgument, string(victim)) },
		Programs: []string{"saxpy"}, Sizes: []Size{Small}, Devices: fmt.Sprintf("%d,%[1]d", devices[i].Number),
	}
}

func TestEveryContenderIsTimedAndACrashCostsOnlyItsOwn(t *testing.T) {
	options := testOptions(t, Dynamic)
	result, err := Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	if failures := result.Failures(); len(result.Rows) != 2 || len(failures) != 2 || !strings.Contains(failures[1], "pinned memory: dynamic: the worker crashed") {
		t.Fatalf("got\n%s", result)
	}
	for _, row := range result.Rows {
		if row.In != 8*row.N || row.Out != 4*row.N || row.Floor <= 0 || row.Floor > row.CPUKernel {
			t.Errorf("got %+v", row)
		}
		for _, c := range contenders {
			if c != StarPU && c != Dynamic && (row.Best(c) == 0 || len(row.Timings[c].Samples) < timing.MinRounds) {
				t.Fatalf("%s has %+v", c, row.Timings[c])
			}
		}
		for d, c := range hpartOn {
			if got := row.Timings[c].Report.Devices[d]; got.Share != 100 || (got.BytesIn > 0) != (d == gpu) {
				t.Errorf("%s ran as %+v", c, got)
			}
		}
	}
	if saved, err := Load(options.Output); err != nil || saved.String() != result.String() {
		t.Errorf("the file differs from the result (%v)", err)
	}
}

func TestARunCutShortKeepsItsRows(t *testing.T) {
	options := testOptions(t, "")
	options.Sizes = []Size{Medium, Small}
	options.Memories = []Memory{Ordinary}
	options.Contenders = []Contender{PlainCPU}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	options.Progress = func(text string) {
		if strings.Contains(text, "medium") {
			if saved, err := Load(options.Output); err != nil || len(saved.Rows) != 1 {
				t.Errorf("the first row is not on disk (%v)", err)
			}
			interrupt()
		}
	}
	result, err := Run(ctx, options)
	if err != nil || !strings.Contains(result.String(), "ended after 1 of 2 rows") || result.Rows[0].Size != Small {
		t.Errorf("got %v and\n%v", err, result)
	}
}

func TestAWrongResultIsCaught(t *testing.T) {
	w := &worker{out: io.Discard, programs: map[string]*program{}, setup: setup{Devices: testOptions(t, "").Devices}}
	if err := w.openDevices(); err != nil {
		t.Fatal(err)
	}
	p, err := w.build("saxpy")
	if err != nil {
		t.Fatal(err)
	}
	trial, err := w.newTrial(p, Small, nil)
	if err == nil {
		err = trial.prepare()
	}
	if err != nil {
		t.Fatal(err)
	}
	r := trial.plainRunner(gpu)
	if _, err := r.Call(false); err != nil {
		t.Fatal(err)
	}
	// What the call before left in the buffers must not pass for this one's work.
	trial.bound[gpu].Range.Global[0] /= 2
	trial.bound[gpu].Range.Local = [3]int{64, 1, 1}
	if _, err := r.Call(false); !errors.Is(err, timing.ErrWrong) {
		t.Errorf("half the work gave %v", err)
	}
	if _, err := trial.timed(trial.ordinary, func(bool) error { return nil })(false); !errors.Is(err, timing.ErrWrong) {
		t.Errorf("no work gave %v", err)
	}
}

func TestStarPU(t *testing.T) {
	options := testOptions(t, "")
	packages, _ := exec.Command("pkg-config", "--list-all").Output() // one broken package fails the command
	need(t, strings.Contains("\n"+string(packages), "\nstarpu-1."), "StarPU")
	dir := filepath.Join(t.TempDir(), "staged harness")
	if log, err := exec.Command("sh", "../../../training/bench/starpu/stage.sh", dir).CombinedOutput(); err != nil || len(log) > 0 {
		t.Fatalf("staging: %v\n%s", err, log)
	}
	options.StarPU = filepath.Join(dir, "run")
	options.Contenders = []Contender{StarPU}
	result, err := Run(t.Context(), options)
	if err != nil || len(result.Rows) != 2 || result.Rows[0].Best(StarPU) == 0 || result.Rows[1].Best(StarPU) == 0 {
		t.Errorf("got %v and\n%v", err, result)
	}
}

func TestABrokenHarnessCostsOnlyItsOwnTimings(t *testing.T) {
	options := testOptions(t, "")
	options.StarPU = filepath.Join(t.TempDir(), "harness")
	options.Contenders = []Contender{PlainCPU, StarPU}
	options.Memories = []Memory{Ordinary}
	if err := os.WriteFile(options.StarPU, []byte("#!/bin/sh\necho no such library >&2\nexit 127\n"), 0o777); err != nil {
		t.Fatal(err)
	}
	result, err := Run(t.Context(), options)
	if err != nil || result.Rows[0].Best(PlainCPU) == 0 || !strings.Contains(result.String(), "no such library") {
		t.Errorf("got %v and\n%v", err, result)
	}
}
