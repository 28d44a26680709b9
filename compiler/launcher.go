package compiler

import (
	"fmt"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/emit"
)

// A Language is one in which a launcher can be written.
type Language string

// The languages.
const (
	C  Language = "c" // C99, which is also C++
	Go Language = "go"
)

// LauncherOptions say how to write a launcher.
type LauncherOptions struct {
	// Language defaults to C.
	Language Language
	// Package is the Go package. It defaults to main.
	Package string
	// Prefix starts every name that the launcher declares, so that several can
	// share a program. It defaults to the name of the kernel's file.
	Prefix string
	// Model is the contents of a model file to embed, or nil.
	Model []byte
	// Source adds FILE_hpart.cl: the rewritten source that devices build.
	Source bool
}

// A File is part of a launcher. Its name has no directory.
type File struct {
	Name string
	Data []byte
}

// Launcher returns the source of one typed function for each of the program's
// kernels: FILE_hpart.c and FILE_hpart.h, or FILE_hpart.go. The result depends
// on nothing but the arguments.
func Launcher(p *artifact.Program, opts LauncherOptions) ([]File, error) {
	var write func(*artifact.Program, emit.Options) ([]emit.File, error)
	switch opts.Language {
	case C, "":
		write = emit.C
	case Go:
		write = emit.Go
	default:
		return nil, fmt.Errorf("unknown language %q: use c or go", opts.Language)
	}
	emitted, err := write(p, emit.Options{Package: opts.Package, Prefix: opts.Prefix, Model: opts.Model})
	if err != nil {
		return nil, err
	}
	if opts.Source {
		emitted = append(emitted, emit.Source(p))
	}
	files := make([]File, len(emitted))
	for i, f := range emitted {
		files[i] = File(f)
	}
	return files, nil
}
