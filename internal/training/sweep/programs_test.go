package sweep

import (
	"flag"
	"io"
	"math"
	"slices"
	"testing"
	"unsafe"

	"github.com/hpart/hpart/datasets"
	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/workload"
	"github.com/hpart/hpart/model"
	hpart "github.com/hpart/hpart/runtime"
)

var (
	otherDevices = flag.String("devices", "", "two devices for TestBuiltinProgramsSplit, in place of one CPU twice")
	allPrograms  = flag.Bool("all", false, "run every program in TestBuiltinProgramsSplit, which takes minutes")
)

// TestBuiltinProgramsSplit runs programs at their smallest sizes: those of the recorded
// sweeps, and the first of each family.
func TestBuiltinProgramsSplit(t *testing.T) {
	if testing.Short() {
		t.Skip("builds dozens of programs")
	}
	options := testOptions(t)
	opts := hpart.Options{Devices: options.Devices, Discrete: true, InPlace: options.InPlace}
	if *otherDevices != "" {
		opts = hpart.Options{Devices: *otherDevices}
	}
	ctx, err := hpart.Open(opts)
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := ctx.Close(); err != nil {
			t.Error(err)
		}
	}()
	all, err := workload.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	w := &worker{out: io.Discard, ctx: ctx, programs: map[string]*program{}}
	families := map[string]bool{}
	for _, load := range all {
		if families[load.Family] && !slices.Contains(datasets.Recorded, load.Name) && !*allPrograms {
			continue
		}
		families[load.Family] = true
		t.Run(load.Name, func(t *testing.T) {
			p, err := w.compile(&sweepfile.Row{Program: load.Name, Workload: load.Text, Source: load.Code.Source})
			if err != nil {
				t.Fatal(err)
			}
			launch, err := load.At(p.kernel, load.Sizes[0])
			if err != nil {
				t.Fatal(err)
			}
			checkSplit(t, w, p, launch)
		})
	}
}

func checkSplit(t *testing.T, w *worker, p *program, launch *workload.Launch) {
	c, err := w.prepareChecked(p, launch)
	if err != nil {
		t.Fatal(err)
	}
	for _, split := range [][]int{{100, 0}, {50, 50}} {
		c.reset()
		_, report, err := c.run(split, model.NoTactic)
		if err != nil {
			t.Fatal(err)
		}
		if (report.Devices[1].Share > 0) != (split[1] > 0) {
			t.Errorf("asked for %v, got %v", split, report)
		}
		if err := c.check(); err != nil {
			t.Errorf("at %v: %v", split, err)
		}
	}
	// A round of a survey runs a kernel this often on its own results.
	for range 2 * len(grid(2)) {
		if _, _, err := c.run([]int{100, 0}, model.NoTactic); err != nil {
			t.Fatal(err)
		}
	}
	for i, a := range launch.Args {
		if a.IsOutput() && (a.Param.Type.Name == "float" || a.Param.Type.Name == "float4") {
			floats := unsafe.Slice((*float32)(unsafe.Pointer(&c.buffers[i][0])), a.Bytes/4)
			if k := slices.IndexFunc(floats, isSpecial); k >= 0 {
				t.Errorf("%s drifts to %v", a.Param.Name, floats[k])
			}
		}
	}
	if c.reset(); c.check() == nil {
		t.Error("the check passes although the kernel has not run")
	}
}

func isSpecial(x float32) bool {
	magnitude := math.Abs(float64(x))
	return x != 0 && !(magnitude >= 0x1p-126 && magnitude <= math.MaxFloat32)
}
