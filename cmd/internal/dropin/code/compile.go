package code

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/prune"
	"github.com/hpart/hpart/internal/wholefile"
)

// sourceName stands in messages for a source that a program gives as text.
const sourceName = "source.cl"

// An optionsError blames the options, and not the source.
type optionsError struct{ error }

// compile makes one program of some units. It also reports whether that depends on nothing but them.
func compile(units []Unit) (compiled *artifact.Program, selfContained bool, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("hpart's compiler failed: %v", cause)
		}
	}()
	sources := make([]compiler.Unit, len(units))
	selfContained = true
	for i, u := range units {
		source := &sources[i]
		*source = compiler.Unit{Name: sourceName, Source: []byte(u.Source)}
		source.Options, err = compiler.ParseOptions(u.Options)
		if err != nil {
			return nil, false, optionsError{err}
		}
		selfContained = selfContained && !strings.Contains(u.Source+u.Options, "__has_include")
		if len(u.Headers) == 0 {
			continue
		}
		folder, err := os.MkdirTemp("", "hpart-headers-")
		if err != nil {
			return nil, false, err
		}
		defer func() { _ = os.RemoveAll(folder) }()
		if err := u.writeHeaders(folder); err != nil {
			return nil, false, err
		}
		source.Name = filepath.Join(folder, sourceName)
		source.Options.IncludeDirs = slices.Insert(source.Options.IncludeDirs, 0, folder)
	}
	result, err := compiler.Link(sources)
	if _, ofSource := err.(compiler.Diagnostics); err != nil && !ofSource && len(units) == 1 {
		return nil, false, optionsError{err}
	}
	if err != nil {
		return nil, false, err
	}
	isIncluded := func(file string) bool {
		return !slices.ContainsFunc(sources, func(u compiler.Unit) bool { return u.Name == file })
	}
	return result.Program, selfContained && !slices.ContainsFunc(result.Files, isIncluded), nil
}

// writeHeaders lets the first of several headers with one name count.
func (u *Unit) writeHeaders(folder string) error {
	for _, h := range slices.Backward(u.Headers) {
		if !filepath.IsLocal(h.Name) || filepath.Clean(h.Name) == sourceName {
			return fmt.Errorf("a header is called %q", h.Name)
		}
		path := filepath.Join(folder, h.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(h.Text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// A Cache keeps the artifacts of sources that include no file. The zero value keeps none.
type Cache struct {
	Folder string
	// Compiler tells this build of the compiler from any other.
	Compiler string
}

const cacheSuffix = ".artifact"

func (c Cache) compile(units ...Unit) (*artifact.Program, error) {
	key := fmt.Appendf(nil, "%q", c.Compiler)
	for _, u := range units {
		key = fmt.Appendf(key, " %q %d %s", u.Options, len(u.Source), u.Source)
	}
	path := filepath.Join(c.Folder, fmt.Sprintf("%x%s", sha256.Sum256(key), cacheSuffix))
	if c.Folder != "" && !slices.ContainsFunc(units, func(u Unit) bool { return len(u.Headers) > 0 }) {
		if compiled := readCached(path); compiled != nil {
			return compiled, nil
		}
	}
	compiled, selfContained, err := compile(units)
	if selfContained && c.Folder != "" && os.MkdirAll(c.Folder, 0o777) == nil {
		prune.Oldest(c.Folder, cacheSuffix)
		_ = wholefile.Write(path, seal(artifact.Encode(compiled)), 0o666) // the next run compiles again
	}
	return compiled, err
}

// readCached returns nil for a file that is missing or damaged.
func readCached(path string) *artifact.Program {
	sealed, _ := os.ReadFile(path)
	data, ok := unseal(sealed)
	if !ok {
		return nil
	}
	compiled, err := artifact.Decode(data)
	if err != nil {
		return nil
	}
	return compiled
}
