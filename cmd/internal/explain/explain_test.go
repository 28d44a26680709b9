package explain

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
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
	launch.Args[2].Size = 8
	if _, err := Explain(k, launch); err == nil || !strings.Contains(err.Error(), "weights is too small") {
		t.Errorf("got %v for a short buffer", err)
	}
}
