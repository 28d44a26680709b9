package sweepfile

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// row is longer than what Append reads at first.
var row = rowStart + `1,"source":"` + strings.Repeat("x", 1<<17) + "\"}\n"

func fileOf(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "sweep.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func expect(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("got %d bytes (%v), want %d", len(got), err, len(want))
	}
}

func TestAppendRemovesARowCutShort(t *testing.T) {
	for _, whole := range []string{"", row} {
		for _, part := range []string{"", "{", row[:20], row[:len(row)-2], row[:50] + "\n\n", row[:50] + "\x00\x00", "\x00\x00"} {
			path := fileOf(t, whole+part)
			if err := Check(path); err != nil {
				t.Fatal(err)
			}
			if err := Append(path, []byte(row)); err != nil {
				t.Fatal(err)
			}
			got, err := os.ReadFile(path)
			if lines := strings.Fields(strings.ReplaceAll(string(got), "\x00", "")); err != nil || strings.Join(lines, "\n")+"\n" != whole+row {
				t.Errorf("after %d bytes and %.30q: got %d lines, %v", len(whole), part, len(lines), err)
			}
		}
	}
	path := fileOf(t, strings.TrimSpace(row))
	if err := Append(path, []byte(row)); err != nil {
		t.Fatal(err)
	}
	expect(t, path, row+row)
}

func TestAppendsAtOnceAreAllKept(t *testing.T) {
	path := fileOf(t, row+row[:99])
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if err := Append(path, []byte(row)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	expect(t, path, strings.Repeat(row, 9))
}

func TestCheck(t *testing.T) {
	for text, want := range map[string]string{"notes": "not a sweep", GzipMagic: "compressed", "\xff\xfe{\x00\"\x00h\x00": "UTF-16"} {
		if err := Check(fileOf(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestVectorWidthsAreNotPooled(t *testing.T) {
	narrow, wide := Machine{Devices: make([]Device, 1)}, Machine{Devices: make([]Device, 1)}
	narrow.Devices[0].Lanes = 8
	wide.Devices[0].Lanes = 16
	if narrow.ID() == wide.ID() {
		t.Errorf("both are %s", wide.ID())
	}
}
