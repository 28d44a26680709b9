package sweep

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/model"
)

func sampleRow() sweepfile.Row {
	return sweepfile.Row{
		Version: sweepfile.Version, Program: "twice", Family: "streaming", Size: 64, Memory: sweepfile.Ordinary,
		Machine: sweepfile.Machine{CPU: "a CPU", Cores: 4, Devices: []sweepfile.Device{
			{Identity: model.Identity{Name: "host"}, Device: model.Device{Type: model.CPU}},
			{Identity: model.Identity{Name: "card"}, Device: model.Device{Type: model.GPU}},
		}},
		Source: "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; } // \"é\"\n",
		Global: []int64{64}, Args: []sweepfile.Arg{{Name: "x", Bytes: 256}},
		Points: []sweepfile.Point{
			{Split: []int{100, 0}, Seconds: []float64{0.25, 0.5}, Devices: []sweepfile.Use{{Share: 1}, {}}},
			{Split: []int{0, 100}, Skipped: sweepfile.Hopeless, Estimate: 9},
		},
	}
}

// appendRows adds rows to a file with the given contents, and returns the new contents.
func appendRows(t *testing.T, before []byte, rows ...sweepfile.Row) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "sweep.jsonl")
	if err := os.WriteFile(path, before, 0o666); err != nil {
		t.Fatal(err)
	}
	w, _, err := openWriter(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range rows {
		if err := w.Write(r); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	after, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return after
}

func gzipped(t *testing.T, data []byte) []byte {
	t.Helper()
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	if _, err := w.Write(data); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func TestRowsSurviveSaving(t *testing.T) {
	failed := sampleRow()
	failed.Error = "it crashed"
	data := appendRows(t, nil, failed, sampleRow())
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(data)
	if err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{
		"UTF-16":    wide,
		"plain":     data,
		"gzip":      gzipped(t, data),
		"BOM, CRLF": append([]byte("\ufeff"), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n\r\n"))...),
	} {
		if rows, err := decode(name, data); err != nil || !reflect.DeepEqual(rows, []sweepfile.Row{sampleRow()}) {
			t.Errorf("%s: got %+v, %v", name, rows, err)
		}
	}
}

func TestFlagsAsPandasSavesThem(t *testing.T) {
	line := string(appendRows(t, nil, sampleRow()))
	for _, test := range []struct{ synthetic, partial string }{{"1.0", "null"}, {"0.0", "1.0"}} {
		text := strings.NewReplacer(`"synthetic":false`, `"synthetic":`+test.synthetic, `"partial":false`, `"partial":`+test.partial).Replace(line)
		rows, err := decode("saved", []byte(text))
		if err != nil || rows[0].Synthetic != (test.synthetic == "1.0") || rows[0].Partial != (test.partial == "1.0") {
			t.Errorf("%+v: got %+v, %v", test, rows, err)
		}
	}
}

func TestAKillLosesOnlyTheLastRow(t *testing.T) {
	line := appendRows(t, nil, sampleRow())
	two := bytes.Repeat(line, 2)
	for cut := len(line); cut < len(two)-1; cut++ {
		if rows, err := decode("cut", two[:cut]); err != nil || len(rows) != 1 {
			t.Fatalf("cut at %d: %d rows, error %v", cut, len(rows), err)
		}
	}
	for _, cut := range []int{len(line) - 1, len(line), len(line) + 3, len(two) - 2} {
		if got := appendRows(t, two[:cut], sampleRow()); !bytes.Equal(got, two) {
			t.Errorf("appending after a cut at %d gave\n%s", cut, got)
		}
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	line := string(appendRows(t, nil, sampleRow()))
	edit := func(old, new string) string { return strings.Replace(line, old, new, 1) }
	for text, want := range map[string]string{
		"":                                       "bad: the sweep is empty",
		line[:50]:                                "bad: the sweep is truncated",
		line[:50] + "\n" + line:                  "bad:1: the row is damaged",
		"name,time":                              "bad:1: not a row of an hpart sweep",
		`{"hpart_model":1}`:                      "bad:1: not a row of an hpart sweep",
		"\x00\x01\x02":                           "bad:1: not a row of an hpart sweep",
		line + edit("0.25", "NaN"):               "bad:2: a number is NaN",
		edit("0.25", "null"):                     "a time is NaN",
		edit("0.25", "-1"):                       "a time is NaN, missing or not a positive",
		edit("0.25", "1e308"):                    "bad:1: split [100 0]: no call takes",
		edit(`"estimate":9`, `"estimate":1e308`): "no call should take",
		edit(`"bytes":256`, `"bytes":-5`):        "x has -5 bytes",
		edit(`"partial":false`, `"partial":"no"`):                                "want true or false",
		edit(`"name":"card"`, `"name":"card","speeds":{"memory":[{"size":-1}]}`): "card: its speeds",
		edit("[100,0]", "[100]"):                                                 "want 2 percentages",
		edit(`_sweep":1`, `_sweep":99`):                                          "version 99",
		edit(`"global":[64]`, `"global":[]`):                                     "the range",
		string(gzipped(t, []byte(line))[:40]):                                    "bad: the compressed file is damaged",
	} {
		if _, err := decode("bad", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAppendLeavesAForeignFileAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.txt")
	if err := os.WriteFile(path, []byte("my notes"), 0o666); err != nil {
		t.Fatal(err)
	}
	_, _, err := openWriter(path)
	if text, _ := os.ReadFile(path); err == nil || string(text) != "my notes" {
		t.Errorf("error %v, and the file holds %q", err, text)
	}
}

func TestLikeMachinesHaveOneID(t *testing.T) {
	like, unlike := sampleRow(), sampleRow()
	like.Machine.Build = "newer"
	like.Machine.Devices[0].ClockMHz = 1234
	unlike.Machine.Cores = 16
	if first := sampleRow().Machine; like.Machine.ID() != first.ID() || unlike.Machine.ID() == first.ID() {
		t.Errorf("beside %q, a like machine is %q and an unlike one %q", first.ID(), like.Machine.ID(), unlike.Machine.ID())
	}
}

func TestVersion1StillBinds(t *testing.T) {
	rows, err := Read("testdata/version1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var binder Binder
	kernel, launch, err := binder.Bind(&rows[0])
	if err != nil {
		t.Fatal(err)
	}
	if kernel.Name != "saxpy" || launch.Global != [3]int64{4096, 1, 1} || launch.Args[1].Size != 4*4096 ||
		!bytes.Equal(launch.Args[3].Data, []byte{0, 16, 0, 0}) || len(rows[0].Points) != 11 {
		t.Errorf("got the kernel %s and %+v", kernel.Name, launch)
	}
	rows[0].Args[3].Data = nil
	if _, _, err := binder.Bind(&rows[0]); err == nil {
		t.Error("a row without a scalar's bytes binds")
	}
}
