package sweep

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hpart/hpart/internal/sweepfile"
	hpart "github.com/hpart/hpart/runtime"
)

const workerArgument = "sweep-worker"

func TestMain(m *testing.M) {
	if slices.Contains(os.Args, workerArgument) {
		if err := Serve(os.Stdin, os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	if slices.Contains(os.Args, slowArgument) {
		serveSlowly()
		return
	}
	m.Run()
}

// testOptions opens a CPU twice: once in place, and once with memory of its own.
func testOptions(t *testing.T, programs ...string) Options {
	t.Helper()
	devices, err := hpart.Devices()
	cpu := slices.IndexFunc(devices, func(d hpart.Device) bool { return d.Type == "cpu" })
	if cpu < 0 {
		if os.Getenv("CI") != "" {
			t.Fatalf("no OpenCL CPU device (%v)", err)
		}
		t.Skip("no OpenCL CPU device")
	}
	number := fmt.Sprint(devices[cpu].Number)
	return Options{
		Output: filepath.Join(t.TempDir(), "sweep.jsonl"), Programs: programs,
		Worker:  func() *exec.Cmd { return exec.Command(os.Args[0], workerArgument) },
		Devices: number + "," + number, Discrete: true, InPlace: number,
	}
}

func mustRun(t *testing.T, ctx context.Context, options Options) (Summary, []sweepfile.Row) {
	t.Helper()
	summary, err := Run(ctx, options)
	if err != nil {
		t.Fatal(err)
	}
	w, rows, err := openWriter(options.Output)
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	return summary, rows
}

func TestSweepGoesBreadthFirstAndResumes(t *testing.T) {
	options := testOptions(t, "streaming")
	options.Sizes, options.Synthetic = 2, 1
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	options.Progress = func(p Progress) {
		if p.Doing == "saxpy at 131072" {
			interrupt()
		}
	}
	summary, rows := mustRun(t, ctx, options)
	if summary.Measured != 6 || summary.Unreached != 6 || rows[0].Program != "saxpy" || rows[3].Program != "triad" {
		t.Fatalf("the interrupted sweep gave %+v", summary)
	}

	summary, rows = mustRun(t, t.Context(), options)
	if summary.Earlier != 6 || summary.Measured != 10 || summary.Synthetic != 4 || summary.Unreached != 0 || len(rows) != 16 {
		t.Fatalf("the resumed sweep gave %+v and %d rows", summary, len(rows))
	}
	var binder Binder
	everyKind := []sweepfile.Memory{sweepfile.Ordinary, sweepfile.Pinned, sweepfile.Managed}
	memories := append(slices.Repeat(everyKind, 4), sweepfile.Ordinary, sweepfile.Managed, sweepfile.Pinned, sweepfile.Managed)
	for i, row := range rows {
		if _, _, err := binder.Bind(&row); err != nil || row.Synthetic != (i >= 12) || row.Memory != memories[i] {
			t.Errorf("row %d is %s on %s memory, error %v", i, row.Program, row.Memory, err)
		}
	}
	// Half of saxpy's x and y go to the second device, and half of y comes back.
	half := rows[6].Points[5]
	if !half.Measured() || half.Devices[0].BytesIn != 0 || half.Devices[1].BytesIn != 4<<17 || half.Devices[1].BytesOut != 2<<17 {
		t.Errorf("the even split is %+v", half)
	}
	// On resident data, only the device with memory of its own has transfers to time.
	for _, p := range slices.Concat(rows[2].Points, rows[8].Points) {
		if !p.Measured() || p.Devices[p.Only()].BytesIn != 0 || (p.Download > 0) != (p.Only() == 1) {
			t.Errorf("a point on resident data is %+v", p)
		}
	}
}

func TestABadKernelCostsOnlyItsOwnRows(t *testing.T) {
	dir := t.TempDir()
	for name, body := range map[string]string{
		"hangs":   "while (*(volatile global int *)x >= 0) {} y[i] = 1;",
		"crashes": "y[i] = x[(long)(x[i] + 1.0f) << 44];", // through a float, or the launch would be refused
		// The result depends on which memory the device was given.
		"differs": "y[i] = (int)((ulong)y >> 12);",
		"prints":  `y[i] = x[i]; if (i == 0) printf("no newline");`,
	} {
		source := "kernel void k(global const int *x, global int *y) { int i = get_global_id(0); " + body + " }"
		recipe := "sizes = 1024, 2048\nglobal = n\nlocal = 32\n[args]\nx = zeros(n)\ny = zeros(n)\n"
		for extension, text := range map[string]string{".cl": source, ".workload": recipe} {
			if err := os.WriteFile(filepath.Join(dir, name+extension), []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
	}
	// The hang has a sweep of its own, since its short timeout could cut off a slow build.
	options := testOptions(t, filepath.Join(dir, "crashes.cl"), filepath.Join(dir, "differs.cl"), filepath.Join(dir, "prints.cl"))
	_, rows := mustRun(t, t.Context(), options)
	options = testOptions(t, filepath.Join(dir, "hangs.workload"))
	options.Timeout = 2 * time.Second
	summary, hung := mustRun(t, t.Context(), options)
	if summary.Failed != 6 || summary.Unreached != 0 {
		t.Errorf("the hung sweep gave %+v", summary)
	}

	want := map[string]string{"hangs": "did not return", "crashes": "crashed", "differs": "wrong result"}
	rows = append(rows, hung...)
	if len(rows) != 24 {
		t.Errorf("got %d rows, want 24", len(rows))
	}
	for _, row := range rows {
		cause := want[row.Program]
		if (row.Error == "") != (cause == "") || row.Size == 1024 && !strings.Contains(row.Error, cause) {
			t.Errorf("%s at %d: the error is %q, want %q", row.Program, row.Size, row.Error, cause)
		}
	}
}

func TestLaunchesThatWouldTakeTooLongAreLeftOut(t *testing.T) {
	options := testOptions(t, "saxpy")
	options.Longest = time.Nanosecond
	if summary, _ := mustRun(t, t.Context(), options); summary.Measured != 3 || summary.TooLong != 15 {
		t.Errorf("got %+v", summary)
	}
}
