package explain

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/model"
)

var update = flag.Bool("update", false, "rewrite the expected text")

func program(t *testing.T) *artifact.Program {
	result, err := compiler.Compile("testdata/kernels.cl", compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result.Program
}

func TestText(t *testing.T) {
	const path = "testdata/kernels.txt"
	p := program(t)
	report := Report{Assumptions: p.Assumptions}
	for _, k := range p.Kernels {
		account, err := Explain(k, nil)
		if err != nil {
			t.Fatal(err)
		}
		report.Kernels = append(report.Kernels, account)
	}
	if *update {
		if err := os.WriteFile(path, []byte(report.Text()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || report.Text() != string(want) {
		t.Errorf("the text differs from %s (error: %v):\n%s", path, err, report.Text())
	}
}

func TestWithLaunch(t *testing.T) {
	k := program(t).Kernel("blur")
	launch := &region.Launch{
		Dims: 2, Global: [3]int64{16, 16, 1}, Local: [3]int64{1, 1, 1},
		Args: []region.Arg{{Size: 1024}, {Size: 1024}, {Size: 12}, {Data: []byte{16, 0, 0, 0, 8, 0, 0, 0}}, {Data: []byte{1, 0, 0, 0}}},
	}
	account, err := Explain(k, launch)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := *account.Buffers[1].Bytes, (Bytes{Size: 1024, Write: 512, MustWrite: 512}); got != want || account.Features["work_items"] != 256 {
		t.Errorf("got %+v and features %v, want %+v", got, account.Features, want)
	}

	twins := slices.Repeat([]model.Device{{Type: model.CPU, ComputeUnits: 4, ClockMHz: 2000, HostMemory: true}}, 2)
	for _, p := range Predict(k, launch, func(int, int64, int64) []byte { return nil }, true, model.Default(), twins) {
		first, last := p.Splits[0], p.Splits[len(p.Splits)-1]
		if len(p.Splits) != 11 || first.Seconds != last.Seconds || p.Chosen.Seconds > first.Seconds || len(p.Weightiest) == 0 {
			t.Errorf("like devices are predicted as %+v", p)
		}
	}

	launch.Args[2].Size = 8
	if _, err := Explain(k, launch); err == nil || !strings.Contains(err.Error(), "weights is too small") {
		t.Errorf("got %v for a short buffer", err)
	}
}

func TestALaunchGetsThePlannersVerdict(t *testing.T) {
	for _, c := range []struct {
		body              string
		n                 byte
		strategy, formula string
	}{
		{"x[n > 0 ? i : i / 128] = 1;", 1, "direct", "x[gid0]"},
		{"x[n > 0 ? i : 0] = 1;", 0, "merge", "x[0]"},
		{"if (n) x[0] = 1;", 0, "unused", ""},
		{"x[i] = x[i + n];", 128, "deferred", "x[gid0 + n]"},
		{"atomic_inc(x + n * i);", 0, "partials", "x[n*gid0]"},
		{"atomic_xchg(x + n * i, 1);", 1, "direct", "x[n*gid0]"},
		{"atomic_xchg(x + n * i, 1);", 0, "single", "x[n*gid0]"},
	} {
		source := "kernel void k(global int *x, int n) { int i = get_global_id(0); " + c.body + " }"
		result, err := compiler.CompileSource("k.cl", []byte(source), compiler.Options{})
		if err != nil {
			t.Fatal(err)
		}
		account, err := Explain(result.Program.Kernels[0], &region.Launch{
			Dims: 1, Global: [3]int64{256, 1, 1}, Local: [3]int64{1, 1, 1},
			Args: []region.Arg{{Size: 2048}, {Data: []byte{c.n, 0, 0, 0}}},
		})
		if err != nil {
			t.Fatal(err)
		}
		x, formula := account.Buffers[0], ""
		if len(x.Regions) > 0 {
			formula = x.Regions[0].Formula
		}
		if x.Strategy != c.strategy || formula != c.formula || account.Splittable != (c.strategy != "single") {
			t.Errorf("%s with n=%d: got %s, %q and blockers %v", c.body, c.n, x.Strategy, formula, account.Blockers)
		}
	}
}
