// Package output writes a command's files together: each is written whole, and
// none changes unless all could be written.
//
// Every file is first staged under a temporary name beside its destination.
// Only then are they renamed, which is the step least likely to fail.
package output

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A File is a path and its new contents, in pieces.
type File struct {
	Path  string
	Parts [][]byte
}

// Write replaces the files. A symbolic link is followed, and a device or pipe is
// written to.
func Write(files []File) error {
	var all []*staged
	defer func() {
		for _, s := range all {
			s.discard()
		}
	}()
	for _, f := range files {
		s, err := stage(f)
		if err != nil {
			return cannotWrite(f.Path, err)
		}
		all = append(all, s)
		if slices.ContainsFunc(all[:len(all)-1], s.collides) {
			return namedTwice(f.Path)
		}
	}
	// Devices can fill up and pipes can break, so they go before any rename.
	for _, s := range all {
		if s.temporary == "" {
			if err := s.stream(); err != nil {
				return cannotWrite(s.Path, err)
			}
		}
	}
	for _, s := range all {
		if s.temporary != "" {
			if err := os.Rename(s.temporary, s.target); err != nil {
				return cannotWrite(s.Path, err)
			}
			s.temporary = ""
		}
	}
	return nil
}

// Update is Write for generated files: it creates missing directories, and
// leaves alone a file that already has the right contents.
func Update(files []File) (err error) {
	var created []string
	defer func() {
		for _, dir := range slices.Backward(created) {
			if err != nil {
				_ = os.Remove(dir) // at worst an empty directory remains
			}
		}
	}()
	files = slices.DeleteFunc(slices.Clone(files), unchanged)
	for _, f := range files {
		dir := filepath.Dir(f.Path)
		created = append(created, missing(dir)...)
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return cannotWrite(f.Path, err)
		}
	}
	return Write(files)
}

// Check returns the error that Write would most likely give for these files, so
// that a command can fail before a long computation.
func Check(files []File) error {
	var all []*staged
	for _, f := range files {
		s, err := stage(File{Path: f.Path})
		if err != nil {
			return cannotWrite(f.Path, err)
		}
		if s.discard(); slices.ContainsFunc(all, s.collides) {
			return namedTwice(f.Path)
		}
		all = append(all, s)
	}
	return nil
}

func namedTwice(path string) error { return fmt.Errorf("%s is named as an output twice", path) }

// Spare returns an error if writing the files would destroy one of the sources.
func Spare(files []File, sources []string) error {
	for _, f := range files {
		target, err := os.Stat(f.Path)
		if err != nil {
			continue
		}
		for _, source := range sources {
			if info, err := os.Stat(source); err == nil && os.SameFile(target, info) {
				return fmt.Errorf("cannot write %s: it is one of the sources", f.Path)
			}
		}
	}
	return nil
}

func unchanged(f File) bool {
	if info, err := os.Stat(f.Path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	old, err := os.ReadFile(f.Path)
	return err == nil && bytes.Equal(old, slices.Concat(f.Parts...))
}

// missing lists dir and those of its parents that do not exist, outermost first.
func missing(dir string) []string {
	if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return nil
	}
	return append(missing(filepath.Dir(dir)), dir)
}

// cannotWrite hides the temporary name, which would only confuse.
func cannotWrite(path string, err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		err = inner
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

type staged struct {
	File
	target    string // Path, absolute and without links
	temporary string // empty for a device or pipe
}

func stage(f File) (*staged, error) {
	info, err := os.Stat(f.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("it is a directory")
	case !info.Mode().IsRegular():
		return &staged{File: f}, nil
	default:
		// A rename would replace a file that the user has protected.
		existing, err := os.OpenFile(f.Path, os.O_WRONLY, 0)
		if err != nil {
			return nil, err
		}
		if err := existing.Close(); err != nil {
			return nil, err
		}
	}

	s := &staged{File: f}
	if s.target, err = resolve(f.Path); err != nil {
		return nil, err
	}
	s.temporary = filepath.Join(filepath.Dir(s.target), ".hpart-"+rand.Text())
	err = writeParts(s.temporary, os.O_CREATE|os.O_EXCL, f.Parts)
	if err == nil && info != nil {
		err = os.Chmod(s.temporary, info.Mode().Perm())
	}
	if err != nil {
		s.discard()
		return nil, err
	}
	return s, nil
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

func (s *staged) collides(other *staged) bool { return s.target != "" && s.target == other.target }

func (s *staged) stream() error { return writeParts(s.Path, os.O_APPEND, s.Parts) }

func (s *staged) discard() {
	if s.temporary != "" {
		_ = os.Remove(s.temporary) // the error that led here is the one to report
	}
}

func writeParts(path string, mode int, parts [][]byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|mode, 0o666)
	if err != nil {
		return err
	}
	for _, part := range parts {
		if _, err := file.Write(part); err != nil {
			_ = file.Close()
			return err
		}
	}
	return file.Close()
}
