// Package wholefile replaces files so that a reader, or a crash, finds all of the old
// contents or all of the new. The library renameio stages, flushes and renames them.
package wholefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path. perm is for one that does not exist yet.
func Write(path string, data []byte, perm fs.FileMode) error {
	pending, err := Stage(path, perm)
	if err != nil {
		return err
	}
	defer pending.Discard()
	if _, err := pending.Write(data); err != nil {
		return err
	}
	return pending.Commit()
}

// Check returns the error that Write would most likely give, so that a command can
// fail before a long computation.
func Check(path string) error {
	pending, err := Stage(path, 0o600)
	if err == nil {
		pending.Discard()
	}
	return err
}

// A Pending is the new contents of a file, under a temporary name beside it.
type Pending struct {
	// Target is the file's path, absolute and without links.
	Target string
	path   string
	file   *pendingFile
}

// Stage begins to replace the file at path, or the one that it links to. The caller
// must Discard the result.
func Stage(path string, perm fs.FileMode) (*Pending, error) {
	p := &Pending{path: path}
	err := checkReplaceable(path)
	if err == nil {
		p.Target, err = resolve(path)
	}
	if err == nil {
		p.file, err = newPendingFile(p.Target, perm)
	}
	if err != nil {
		return nil, CannotWrite(path, err)
	}
	return p, nil
}

// Write adds to the new contents.
func (p *Pending) Write(data []byte) (int, error) {
	n, err := p.file.Write(data)
	return n, CannotWrite(p.path, err)
}

// Flush puts the new contents on the disk, after which Commit is unlikely to fail.
func (p *Pending) Flush() error { return CannotWrite(p.path, p.file.Sync()) }

// Commit puts the new contents in place of the old.
func (p *Pending) Commit() error { return CannotWrite(p.path, p.file.CloseAtomicallyReplace()) }

// Discard removes the new contents, unless they were committed.
func (p *Pending) Discard() { _ = p.file.Cleanup() } // the error that led here is the one to report

// CannotWrite names path, and not a temporary file, in the error of a write. It
// returns nil for nil.
func CannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	if inner := errors.Unwrap(err); inner != nil {
		err = inner
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// checkReplaceable refuses what a rename would replace all the same: a device, or a
// file that the user has protected.
func checkReplaceable(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("it is a directory")
	case !info.Mode().IsRegular():
		return errors.New("it is not a plain file")
	}
	existing, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return existing.Close()
}

// resolve follows links, the last of which may point to nothing yet. The caller
// has ruled out a cycle.
func resolve(path string) (string, error) {
	dir, name := filepath.Split(path)
	if name == "" {
		return "", errors.New("it names no file")
	}
	dir, err := filepath.EvalSymlinks(dir + ".")
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, name)
	link, err := os.Readlink(path)
	switch {
	case err != nil:
		return filepath.Abs(path)
	case filepath.IsAbs(link):
		return resolve(link)
	}
	return resolve(dir + string(filepath.Separator) + link)
}
