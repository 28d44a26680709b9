// Package engine finds PoCL-Remote, which the host and the nodes both run.
package engine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hpart/hpart/internal/icd"
)

// Variable names the engine's folder, if that is not the default one.
const Variable = "HPART_ENGINE"

// ErrMissing says that this machine has no engine.
var ErrMissing = errors.New("nodes need PoCL-Remote 6.0: run `hpart node install`, which installs conda-forge's " +
	"pocl-remote=6.0 and pocl-cpu=6.0, or set " + Variable + " to a build of your own")

// Dir returns the folder in which the engine is, or is to be installed.
func Dir() (string, error) {
	if given := os.Getenv(Variable); given != "" {
		return filepath.Abs(given)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w; set %s", err, Variable)
	}
	return filepath.Join(cache, "hpart", "engine"), nil
}

// Library returns the path of the OpenCL driver of the engine in dir.
func Library(dir string) (string, error) {
	for _, lib := range []string{"lib", "lib64"} {
		if _, err := os.Stat(filepath.Join(dir, lib, "pocl", "libpocl-devices-remote.so")); err == nil {
			return filepath.Join(dir, lib, "libpocl.so.2"), nil
		}
	}
	return "", fmt.Errorf("%s has no lib/pocl/libpocl-devices-remote.so; %w", dir, ErrMissing)
}

// Daemon returns the path of the daemon of the engine in dir.
func Daemon(dir string) string { return filepath.Join(dir, "bin", "pocld") }

// WriteVendors lists in dir the installed drivers, with library in place of any
// other PoCL: two versions would share one name for their libraries.
func WriteVendors(dir, library string) error {
	vendors := map[string][]byte{"pocl.icd": []byte(library + "\n")}
	for _, r := range icd.Registrations() {
		if !strings.Contains(r.Library, "libpocl") && vendors[r.File] == nil {
			vendors[r.File] = []byte(r.Library + "\n")
		}
	}
	for name, text := range vendors {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
			return err
		}
	}
	return nil
}
