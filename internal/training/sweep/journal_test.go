package sweep

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/model"
)

// journalOf returns the journal of a simulated survey of a row, which it fills in.
func journalOf(t *testing.T, row *sweepfile.Row) []byte {
	t.Helper()
	var journal bytes.Buffer
	s := &simulation{whole: [2]float64{0.03, 0.02}, cores: row.Machine.Devices[0].ComputeUnits}
	row.Varied = nil
	row.Points = nil
	v := survey{subject: s, row: row, whole: []float64{0.03, 0.02}, allowance: 5, now: func() time.Time { return s.clock }, journal: json.NewEncoder(&journal)}
	if err := v.measure(); err != nil {
		t.Fatal(err)
	}
	return journal.Bytes()
}

func TestAKillLosesOnlyTheTimeInFlight(t *testing.T) {
	row := sampleRow()
	row.Machine.Devices[0].HostMemory = true
	row.Machine.Devices[0].ComputeUnits = 4
	journal := journalOf(t, &row)
	path := filepath.Join(t.TempDir(), "journal")
	var last []sweepfile.Row
	end, taken := 0, 0
	for line := range bytes.Lines(journal) {
		// Killed in the middle of this line, the journal has every time before it.
		if err := os.WriteFile(path, journal[:end+len(line)/2], 0o666); err != nil {
			t.Fatal(err)
		}
		var err error
		last, err = readJournal(path)
		if err != nil {
			t.Fatal(err)
		}
		kept := 0
		for _, r := range last {
			for _, p := range slices.Concat(r.Points, r.Varied) {
				kept += len(p.Seconds)
			}
			if !r.Partial && (len(r.Points) != 11 || len(r.Best().Seconds) < leastRepeats) {
				t.Fatalf("a row is whole with %d points, and %d times of the best", len(r.Points), len(r.Best().Seconds))
			}
		}
		if kept != taken {
			t.Fatalf("%d of %d times are kept", kept, taken)
		}
		end += len(line)
		if bytes.HasPrefix(line, []byte(`{"point"`)) && bytes.Contains(line, []byte(`"seconds"`)) {
			taken++
		}
	}
	if len(last) != 1 || len(row.Varied) == 0 || !reflect.DeepEqual(last[0], row) {
		t.Errorf("the whole journal gives %+v, want %+v", last, row)
	}
}

func TestResumingKeepsACutLaunchApart(t *testing.T) {
	options := testOptions(t, "saxpy")
	options.Sizes = 1
	_, rows := mustRun(t, t.Context(), options)
	cut := rows[1]
	cut.Recorded = cut.Recorded.Add(-time.Hour)
	journal := journalOf(t, &cut)

	// The first row is in the file and in the journal, and the second has only begun.
	options.Output = filepath.Join(t.TempDir(), "killed.jsonl")
	first, err := json.Marshal(rows[0])
	if err != nil {
		t.Fatal(err)
	}
	for path, data := range map[string][]byte{
		options.Output:              append(first, '\n'),
		journalPath(options.Output): append(journalOf(t, &rows[0]), journal[:bytes.Index(journal, []byte(`"split":[70,30]`))]...),
	} {
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	summary, rows := mustRun(t, t.Context(), options)
	if summary.Salvaged != 1 || summary.Measured != 2 || len(rows) != 4 || !rows[1].Partial || rows[2].Partial || rows[2].Memory != sweepfile.Pinned {
		t.Errorf("got %+v and %d rows", summary, len(rows))
	}
	if _, err := os.Stat(journalPath(options.Output)); err == nil {
		t.Error("the journal is still there")
	}

	// Each model gets its own way, whichever split was best.
	var trials []*Trial
	for _, constant := range []string{"", "cpu.latency_factor"} {
		parameters := model.Parameters{Prior: model.NominalPrior()}
		m, err := model.New(parameters)
		if err != nil {
			t.Fatal(err)
		}
		if constant != "" { // launches cost nothing, so that sharing gains
			var file struct {
				Parameters struct {
					Prior map[string]float64 `json:"prior"`
				}
			}
			text, _ := m.Encode()
			_ = json.Unmarshal(text, &file)
			named := file.Parameters.Prior
			for _, name := range []string{constant, "cpu.wake_factor", "native.latency_factor", "native.pool_seconds", "native.ordinary_join_seconds", "host.transfer_factor", "host.ordinary_join_seconds"} {
				named[name] = 1e-12
			}
			named["native.float_cycles"] = 3e5 // for a vector
			named["cpu.float_cycles"], named["host.ordinary_compute_sensitivity"], named["host.ordinary_link_sensitivity"] = 1e4, 1e-9, 1e-9
			text, _ = json.Marshal(file.Parameters)
			if err := json.Unmarshal(text, &parameters); err != nil {
				t.Fatal(err)
			}
			m, err = model.New(parameters)
			if err != nil {
				t.Fatal(err)
			}
		}
		trials = append(trials, &Trial{Row: &rows[0], Model: m})
	}
	if err := RunTrials(t.Context(), options, trials); err != nil {
		t.Fatal(err)
	}
	if alone, shared := trials[0].Live.Devices[0].Share, trials[1].Live.Devices[0].Share; alone != 1 || shared > 0.7 || !trials[1].Oracle.Measured() {
		t.Errorf("the first device got %g and %g", alone, shared)
	}
}

func TestAUsersFamilyMayBeCalledSynthetic(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"k.cl":       "kernel void k(global int *x) { x[get_global_id(0)] = 1; }",
		"k.workload": "family = synthetic\nsizes = 640\nglobal = n\nlocal = 32\n[args]\nx = zeros(n)\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	summary, rows := mustRun(t, t.Context(), testOptions(t, dir))
	if summary.Measured != 3 || summary.Synthetic != 0 || summary.Unreached != 0 || rows[0].Synthetic {
		t.Errorf("got %+v", summary)
	}
}
