// Package install sets up a host and its nodes.
package install

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/hpart/hpart/internal/engine"
	"github.com/hpart/hpart/internal/wholefile"
)

// Engine installs PoCL-Remote on this machine from conda-forge, unless it is there, and
// returns its folder.
func Engine(progress io.Writer) (string, error) {
	dir, err := engine.Dir()
	if err != nil {
		return "", err
	}
	if isInstalled(dir) {
		return dir, nil
	}
	installer, err := findInstaller()
	if err != nil {
		return "", err
	}
	err = os.MkdirAll(filepath.Dir(dir), 0o777)
	if err != nil {
		return "", err
	}
	unlock, err := wholefile.Lock(marker(dir)) // machines may share a home
	if err != nil {
		return "", err
	}
	defer unlock()
	if isInstalled(dir) {
		return dir, nil
	}
	return dir, create(installer, dir, progress)
}

// marker returns the file that exists while dir is being filled. An environment has its
// own path written into it, so it cannot be made elsewhere and renamed.
func marker(dir string) string { return dir + ".unfinished" }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isInstalled(dir string) bool { return exists(engine.Daemon(dir)) && !exists(marker(dir)) }

func findInstaller() (string, error) {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("PoCL-Remote 6.0 is installed from conda-forge, and none of micromamba, mamba and conda is on the PATH; " +
		"install one (micromamba is a single file), or build PoCL 6.0 with -DENABLE_REMOTE_CLIENT=ON -DENABLE_REMOTE_SERVER=ON " +
		"and set " + engine.Variable + " to its prefix")
}

func create(installer, dir string, progress io.Writer) error {
	// Only an empty folder is replaced, or one that an interrupted run has left.
	remove := os.Remove
	if exists(marker(dir)) {
		remove = os.RemoveAll
	}
	err := remove(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s has no bin/pocld and cannot be replaced: %w; set %s to a new folder", dir, errors.Unwrap(err), engine.Variable)
	}
	err = os.WriteFile(marker(dir), nil, 0o666)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(progress, "installing PoCL-Remote 6.0 in %s (about 400 MB)\n", dir) // progress only
	command := exec.Command(installer, "create", "--quiet", "--yes", "--prefix", dir,
		"--override-channels", "--channel", "conda-forge", "pocl-remote=6.0", "pocl-cpu=6.0")
	command.Stdout = progress
	command.Stderr = progress
	err = command.Run()
	if err != nil {
		return fmt.Errorf("%s could not install PoCL-Remote: %w", installer, err)
	}
	return os.Remove(marker(dir))
}
