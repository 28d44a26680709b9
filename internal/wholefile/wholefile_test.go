package wholefile

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestLockedChangesAreAllKept(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "shared")
	const writers = 8
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			unlock, err := Lock(path)
			if err != nil {
				t.Error(err)
				return
			}
			defer unlock()
			old, _ := os.ReadFile(path) // the first finds none
			if err := Write(path, append(old, 'x'), 0o666); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	got, err := os.ReadFile(path)
	if entries, _ := os.ReadDir(dir); err != nil || len(got) != writers || len(entries) != 1 {
		t.Errorf("got %q, %v, among %v", got, err, entries)
	}
}

func TestErrorsNameTheFileAskedFor(t *testing.T) {
	dir := t.TempDir()
	for path, want := range map[string]string{dir: "it is a directory", os.DevNull: "it is not a plain file", dir + "/no/x": "no such file"} {
		if err := Write(path, nil, 0o666); err == nil || !strings.HasPrefix(err.Error(), "cannot write "+path+": "+want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}
