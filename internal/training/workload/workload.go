// Package workload reads workload files, which say how to launch a kernel at any
// size n, and makes and compares the data of those launches.
//
//	family = streaming
//	sizes  = 2^12, 10^6
//	global = roundup(n, 256)
//
//	[args]
//	a = 0.5
//	x = uniform(n, -1, 1)
package workload

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"github.com/hpart/hpart/datasets"
	"github.com/hpart/hpart/internal/quantity"
	"github.com/hpart/hpart/internal/words"
)

// Extension ends the name of a workload file.
const Extension = ".workload"

const defaultTolerance = 1e-3

// version is that of a file which names none, and the newest that can be read.
const version = 1

// A Workload is a kernel with the recipe for its launches.
type Workload struct {
	Name   string
	Family string
	Bound  string
	// Text is the workload file.
	Text string
	Code Code
	// Sizes ascend.
	Sizes []int64
	// Tolerance is the relative error allowed between devices in floating-point
	// results, and Outliers the fraction of a buffer's numbers that may differ by more.
	Tolerance, Outliers float64

	sourcePath           string
	sizes, global, local string
	lets, args           []setting
}

// Stem returns a workload file's path without its extension, in any case and with
// any ".txt" that an editor has added. It reports whether the path has that extension.
func Stem(path string) (string, bool) {
	for _, extension := range []string{Extension, Extension + ".txt"} {
		if at := len(path) - len(extension); at >= 0 && strings.EqualFold(path[at:], extension) {
			return path[:at], true
		}
	}
	return path, false
}

// A setting is one line of a workload file.
type setting struct{ name, value string }

// Builtin returns the programs of package datasets, in order of name.
func Builtin() ([]*Workload, error) {
	paths, err := fs.Glob(datasets.Files, "programs/*"+Extension)
	if err != nil {
		return nil, err
	}
	var all []*Workload
	for _, path := range paths {
		stem := strings.TrimSuffix(path, Extension)
		text, textErr := datasets.Files.ReadFile(path)
		source, sourceErr := datasets.Files.ReadFile(stem + ".cl")
		if err := errors.Join(textErr, sourceErr); err != nil {
			return nil, err
		}
		w, err := Parse(filepath.Base(stem), text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		w.Code.Source = string(source)
		all = append(all, w)
	}
	return all, nil
}

// Load reads a workload file with its kernel, and checks that it gives a
// well-formed launch at each of its sizes.
func Load(path string) (*Workload, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	name, ok := Stem(filepath.Base(path))
	if !ok {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	w, err := Parse(name, text)
	if err == nil {
		err = w.checkAmbiguity()
	}
	if err == nil {
		err = w.loadKernel(filepath.Dir(path))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return w, nil
}

func (w *Workload) loadKernel(dir string) error {
	path := filepath.FromSlash(strings.ReplaceAll(w.sourcePath, `\`, "/"))
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if err := w.Code.read(path); err != nil {
		return err
	}
	_, kernel, err := w.Code.Compile(w.Name)
	if err != nil {
		return err
	}
	if err := quantity.CheckRange(w.global, kernel.Dimensions()); err != nil {
		return fmt.Errorf("global: %w", err)
	}
	for _, size := range w.Sizes {
		if _, err := w.At(kernel, size); err != nil {
			return err
		}
	}
	return nil
}

// Parse reads the text of a workload file. It leaves Code.Source empty. Unlike Load, it
// takes what is ambiguous as it has always been taken, so that a sweep's rows keep their meaning.
func Parse(name string, data []byte) (*Workload, error) {
	text, err := decodeText(data)
	if err != nil {
		return nil, err
	}
	w := &Workload{
		Name: name, Family: name, Text: text,
		Tolerance: defaultTolerance, sourcePath: name + ".cl",
	}
	file, err := ini.LoadSources(ini.LoadOptions{
		InsensitiveSections:        true,
		AllowShadows:               true,
		AllowDuplicateShadowValues: true,
		IgnoreContinuation:         true,
	}, iniText(readLines(text)))
	if err != nil {
		var bare ini.ErrDelimiterNotFound
		if errors.As(err, &bare) {
			return nil, fmt.Errorf("want NAME = VALUE, not %.60q", strings.TrimSpace(bare.Line))
		}
		return nil, errors.New(strings.TrimSpace(err.Error()))
	}
	if err := checkVersion(file); err != nil {
		return nil, err
	}
	for _, section := range file.Sections() {
		for _, key := range section.Keys() {
			if len(key.ValueWithShadows()) > 1 {
				return nil, fmt.Errorf("%s is set twice", key.Name())
			}
			if err := w.add(section.Name(), setting{key.Name(), key.Value()}); err != nil {
				return nil, err
			}
		}
	}
	switch {
	case len(w.Sizes) == 0:
		return nil, errors.New(`no sizes: add a line such as "sizes = 2^12, 2^16, 2^20" before the first section`)
	case w.global == "":
		return nil, errors.New(`no range: add a line such as "global = n" before the first section`)
	}
	return w, nil
}

// checkVersion comes before the settings, any of which a later version may have added.
func checkVersion(file *ini.File) error {
	for _, key := range file.Section(ini.DefaultSection).Keys() {
		if !strings.EqualFold(key.Name(), "version") {
			continue
		}
		if found, err := key.Int(); err != nil || found < 1 {
			return fmt.Errorf("version: want %d, not %q", version, key.Value())
		} else if found > version {
			return fmt.Errorf("the workload has format version %d, and this hpart reads up to %d: upgrade hpart", found, version)
		}
	}
	return nil
}

func (w *Workload) add(section string, s setting) error {
	switch strings.ToLower(strings.TrimSpace(section)) {
	case "default":
		if err := w.set(strings.ToLower(s.name), s.value); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	case "let":
		w.lets = append(w.lets, s)
	case "args", "arguments":
		w.args = append(w.args, s)
	default:
		return fmt.Errorf("unknown section [%s]: want [let] or [args]", section)
	}
	return nil
}

func (w *Workload) set(key, value string) (err error) {
	if value == "" {
		return errors.New("the value is missing")
	}
	switch key {
	case "version": // checked already
	case "family":
		w.Family = strings.ToLower(value)
	case "bound":
		w.Bound = strings.ToLower(value)
		if !slices.Contains([]string{"memory", "transfer", "compute"}, w.Bound) {
			return fmt.Errorf("want memory, transfer or compute, not %q", value)
		}
	case "source":
		w.sourcePath = value
	case "kernel":
		w.Code.Kernel = value
	case "options":
		w.Code.Options, err = words.Shell.Split(value)
	case "sizes", "size":
		w.sizes = value
		w.Sizes, err = scope{}.counts(value, false)
		if err != nil && quantity.Padded(value) { // 1,000,000 has a size of 0
			err = quantity.Separators(value)
		}
		slices.Sort(w.Sizes)
		w.Sizes = slices.Compact(w.Sizes)
	case "global":
		w.global = value
	case "local":
		w.local = value
	case "tolerance":
		w.Tolerance, err = fraction(value)
	case "outliers":
		w.Outliers, err = fraction(value)
	default:
		return errors.New("unknown setting: want family, bound, source, kernel, options, sizes, " +
			"global, local, tolerance or outliers; arguments go under [args]")
	}
	return err
}

func fraction(formula string) (float64, error) {
	value, err := scope{}.one(formula)
	if err != nil {
		return 0, err
	}
	if f, ok := asFloat(value); ok && f >= 0 && f < 1 {
		return f, nil
	}
	return 0, fmt.Errorf("want a number from 0 up to 1, not %s", formula)
}
