// Package output writes a command's files together: each is written whole, and
// none changes unless all could be written.
//
// Every file is first staged beside its destination. Only then are they renamed,
// which is the step least likely to fail.
package output

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/hpart/hpart/cmd/internal/interrupt"
	"github.com/hpart/hpart/internal/wholefile"
)

// A File is a path and its new contents, in pieces.
type File struct {
	Path  string
	Parts [][]byte
}

// Write replaces the files. A symbolic link is followed, and a device or pipe is
// written to. An interrupt leaves nothing behind.
func Write(files []File) error {
	b := newBatch()
	defer b.end()
	var streams []File
	for _, f := range files {
		if isStream(f.Path) {
			streams = append(streams, f)
			continue
		}
		pending, err := b.stage(f.Path)
		if err != nil {
			return err
		}
		if err := f.writeTo(pending); err != nil {
			return err
		}
		if err := pending.Flush(); err != nil {
			return err
		}
	}
	// Devices can fill up and pipes can break, so they go before any rename.
	for _, f := range streams {
		if err := f.stream(); err != nil {
			return wholefile.CannotWrite(f.Path, err)
		}
	}
	return b.commit()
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
			return wholefile.CannotWrite(f.Path, err)
		}
	}
	return Write(files)
}

// Check returns the error that Write would most likely give for these files, so
// that a command can fail before a long computation.
func Check(files []File) error {
	b := newBatch()
	defer b.end()
	for _, f := range files {
		if isStream(f.Path) {
			continue
		}
		if _, err := b.stage(f.Path); err != nil {
			return err
		}
	}
	return nil
}

// Lock keeps other processes that lock a file from changing it until unlock.
func Lock(path string) (unlock func(), err error) {
	if isStream(path) {
		return func() {}, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, wholefile.CannotWrite(path, err)
	}
	return wholefile.Lock(path)
}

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

func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

func (f File) writeTo(w io.Writer) error {
	for _, part := range f.Parts {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

func (f File) stream() error {
	file, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return cmp.Or(f.writeTo(file), file.Close())
}

// A batch is staged files, which an interrupt discards.
type batch struct {
	// mu keeps an interrupt from coming between two renames.
	mu        sync.Mutex
	staged    []*wholefile.Pending
	stopWatch func()
}

func newBatch() *batch {
	b := new(batch)
	b.stopWatch = interrupt.Before(func(os.Signal) {
		b.mu.Lock() // for good, so that nothing more is staged
		b.discard()
	})
	return b
}

func (b *batch) stage(path string) (*wholefile.Pending, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	pending, err := wholefile.Stage(path, 0o666)
	if err != nil {
		return nil, err
	}
	twice := slices.ContainsFunc(b.staged, func(p *wholefile.Pending) bool { return p.Target == pending.Target })
	b.staged = append(b.staged, pending)
	if twice {
		return nil, fmt.Errorf("%s is named as an output twice", path)
	}
	return pending, nil
}

func (b *batch) commit() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, pending := range b.staged {
		if err := pending.Commit(); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) discard() {
	for _, pending := range b.staged {
		pending.Discard()
	}
}

func (b *batch) end() {
	b.mu.Lock()
	b.discard()
	b.mu.Unlock()
	b.stopWatch()
}
