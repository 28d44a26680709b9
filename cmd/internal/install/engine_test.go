//go:build unix

package install

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// mockInstaller puts on the path an installer that fills its prefix, adds a line to the
// file log and exits with $STATUS.
func mockInstaller(t *testing.T) (dir, log string) {
	bin := t.TempDir()
	dir = filepath.Join(t.TempDir(), "a folder", "engine")
	log = filepath.Join(bin, "log")
	script := "#!/bin/sh\nmkdir \"$5\" \"$5/bin\" && : >\"$5/bin/pocld\" && echo \"$*\" >>\"$LOG\" && exit $STATUS\n"
	must(t, os.WriteFile(filepath.Join(bin, "micromamba"), []byte(script), 0o700))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	t.Setenv("HPART_ENGINE", dir)
	t.Setenv("LOG", log)
	t.Setenv("STATUS", "0")
	return dir, log
}

func TestFailedInstallationIsRedoneOnce(t *testing.T) {
	_, log := mockInstaller(t)
	t.Setenv("STATUS", "3")
	if _, err := Engine(io.Discard); err == nil || !strings.Contains(err.Error(), "exit status 3") {
		t.Errorf("the installer's failure gives %v", err)
	}
	t.Setenv("STATUS", "0")
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if _, err := Engine(io.Discard); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	runs, err := os.ReadFile(log)
	must(t, err)
	if strings.Count(string(runs), "conda-forge pocl-remote=6.0 pocl-cpu=6.0\n") != 2 {
		t.Errorf("the installer did not run twice:\n%s", runs)
	}
}

func TestUsersFolderIsKept(t *testing.T) {
	dir, _ := mockInstaller(t)
	notes := filepath.Join(dir, "notes")
	must(t, os.MkdirAll(dir, 0o700))
	must(t, os.WriteFile(notes, nil, 0o600))
	for range 2 {
		if _, err := Engine(io.Discard); err == nil || !strings.Contains(err.Error(), "a new folder") || !exists(notes) {
			t.Fatalf("got %v, and the user's file exists: %v", err, exists(notes))
		}
	}
}

func TestMissingInstallerIsNamed(t *testing.T) {
	mockInstaller(t)
	t.Setenv("PATH", t.TempDir())
	if _, err := Engine(io.Discard); err == nil || !strings.Contains(err.Error(), "micromamba") {
		t.Errorf("got %v", err)
	}
}
