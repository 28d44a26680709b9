package hpart

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/runtime/internal/device/devicetest"
)

const countSource = `kernel void count(global int *x, int secret) { x[get_global_id(0)] += 1 + (secret & 0); }`

// A repeater launches one shape again and again, and checks each result.
type repeater struct {
	tb     testing.TB
	c      *Context
	kernel *Kernel
	x      []int32
	report Report
}

func newRepeater(tb testing.TB, c *Context) *repeater {
	r := &repeater{tb: tb, c: c, kernel: compile(tb, countSource), x: make([]int32, 1<<14)}
	mustDo(c.Load(r.kernel.program))
	return r
}

// run makes calls, and returns the last report of one that was not a trial.
func (r *repeater) run(o Overrides, calls int) (settled Report) {
	r.tb.Helper()
	for range calls {
		var report Report
		o.Report = &report
		want := r.x[0] + 1
		mustDo(r.c.With(o).Run(r.kernel, Range1D(len(r.x)), Buffer(r.x), Value(int32(0x5ec4e7))))
		for i, v := range r.x {
			if v != want {
				r.tb.Fatalf("after %v, element %d is %d, want %d", &report, i, v, want)
			}
		}
		if r.report = report; !report.Trial {
			settled = report
		}
	}
	return settled
}

// delay makes each kernel on a device take 20 ms longer, while the result is true.
func delay(c *Context, d int) *atomic.Bool {
	var on atomic.Bool
	on.Store(true)
	inject(c, d, func(step devicetest.Step) error {
		if step == devicetest.Run && on.Load() {
			time.Sleep(20 * time.Millisecond)
		}
		return nil
	})
	return &on
}

// favourite returns the device to which the model gives most.
func (r *repeater) favourite() int {
	if first := r.run(Overrides{Scheduler: Static}, 1); first.Devices[1].Share > 50 {
		return 1
	}
	return 0
}

func TestWorkLeavesADeviceThatIsSlowerThanPredicted(t *testing.T) {
	r := newRepeater(t, open(t, Options{Discrete: true, InPlace: "first", CPU: BackendNative}))
	slow := r.favourite()
	delay(r.c, slow)
	// Package tune counts the calls that learning takes, on a simulated clock.
	for calls := 0; calls == 0 || r.report.Trial || r.report.Devices[slow].Share != 0; calls++ {
		if r.run(Overrides{}, 1); calls > 100 {
			t.Fatalf("got %v", &r.report)
		}
	}
	if r.report.Reason != "measured times" {
		t.Errorf("got %v", &r.report)
	}
	if report := r.run(Overrides{Scheduler: Static}, 3); report.Devices[slow].Share < 50 {
		t.Errorf("the static scheduler adapted: %v", &report)
	}
	r.c.Forget()
	if report := r.run(Overrides{}, 1); report.Devices[slow].Share < 50 {
		t.Errorf("after Forget: %v", &report)
	}
}

func TestOnlyAutoAdapts(t *testing.T) {
	for name, opts := range map[string]Options{
		"off":          {Adapt: AdaptOff},
		"reproducible": {Reproducible: true},
		"a split":      {Split: []float64{100, 0}, Scheduler: Auto},
	} {
		r := newRepeater(t, open(t, opts))
		first := r.run(Overrides{}, 1)
		delay(r.c, 0)
		for range 6 {
			if r.run(Overrides{}, 1); r.report.Trial || r.report.Devices[0].Share != first.Devices[0].Share {
				t.Errorf("%s: %v became %v", name, &first, &r.report)
			}
		}
	}
	_, err := Open(Options{Adapt: "sometimes"})
	wantError(t, err, `unknown adaptation "sometimes"`)
}

func TestFailedTrialIsNotRepeated(t *testing.T) {
	r := newRepeater(t, open(t, Options{Discrete: true}))
	slow := r.favourite()
	delay(r.c, slow)
	var failures atomic.Int32
	inject(r.c, 1-slow, func(step devicetest.Step) error {
		if step == devicetest.Upload {
			failures.Add(1)
			return errors.New("planted")
		}
		return nil
	})
	if r.run(Overrides{}, 25); failures.Load() == 0 || failures.Load() > 4 {
		t.Errorf("the broken device was tried %d times", failures.Load())
	}
}

func TestThreadsShareALearner(t *testing.T) {
	first := newRepeater(t, open(t, Options{Discrete: true, InPlace: "first"}))
	var group sync.WaitGroup
	for range 4 {
		r := *first
		r.x = make([]int32, len(first.x))
		group.Go(func() { r.run(Overrides{}, 100) })
	}
	group.Go(first.c.Forget)
	group.Wait()
}

func TestLearnedTimesAreSaved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "learned times.jsonl")
	r := newRepeater(t, open(t, Options{Learned: path, Adapt: AdaptSplit}))
	r.run(Overrides{}, 8)
	mustDo(r.c.SaveLearned(path), r.c.SaveLearned(path))
	const later = 6
	r.run(Overrides{}, later)
	mustDo(r.c.Close())
	lines := strings.Split(strings.TrimSpace(string(must(os.ReadFile(path)))), "\n")
	if len(lines) != 2 {
		t.Fatalf("got %d rows, want one from the first save and one from Close", len(lines))
	}
	var row, second sweepfile.Row
	mustDo(json.Unmarshal([]byte(lines[1]), &second))
	calls := 0
	for _, p := range second.Points {
		calls += len(p.Seconds)
	}
	if calls > later {
		t.Errorf("the second row has %d calls, of which some were saved before", calls)
	}
	mustDo(json.Unmarshal([]byte(lines[0]), &row))
	if row.Kernel != "count" || row.Size != 1<<14 || row.Args[0].Bytes != 4<<14 || len(row.Points) == 0 {
		t.Errorf("got %+v", row)
	}
	if string(row.Args[1].Data) != "\x00\x00\x00\x00" {
		t.Errorf("a scalar that shapes nothing was saved: %x", row.Args[1].Data)
	}
}

func TestLearnedFileIsChecked(t *testing.T) {
	dir := t.TempDir()
	notes := filepath.Join(dir, "notes.txt")
	mustDo(os.WriteFile(notes, []byte("precious\n"), 0o666))
	for path, want := range map[string]string{
		notes:                               "is not a sweep",
		filepath.Join(dir, "a.jsonl.gz"):    "compressed",
		filepath.Join(dir, "no", "a.jsonl"): "the file for learned times",
	} {
		_, err := Open(Options{Devices: testDevices(t), Learned: path})
		wantError(t, err, want)
	}
}

func TestLearnedTimesReplaceARowCutShort(t *testing.T) {
	path := filepath.Join(t.TempDir(), "sweep.jsonl")
	mustDo(os.WriteFile(path, []byte(`{"hpart_sweep":1,"program":"cu`), 0o666))
	r := newRepeater(t, open(t, Options{Learned: path, Adapt: AdaptSplit}))
	r.run(Overrides{}, 8)
	mustDo(r.c.SaveLearned(""))
	var row sweepfile.Row
	if err := json.Unmarshal(must(os.ReadFile(path)), &row); err != nil || len(row.Points) == 0 {
		t.Errorf("got %+v, %v", row, err)
	}
}
