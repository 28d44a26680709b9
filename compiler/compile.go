// Package compiler turns an OpenCL C file into a program whose kernels the
// runtime can split over devices. It needs neither OpenCL nor another compiler.
package compiler

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/access"
	"github.com/hpart/hpart/compiler/internal/diag"
	"github.com/hpart/hpart/compiler/internal/native"
	"github.com/hpart/hpart/compiler/internal/preprocess"
	"github.com/hpart/hpart/compiler/internal/rewrite"
	"github.com/hpart/hpart/compiler/internal/syntax"
	"github.com/hpart/hpart/compiler/internal/token"
	"github.com/hpart/hpart/compiler/internal/types"
)

// Diagnostics are errors and warnings about the source. As an error, they read
// "file:line:col: error: message", each with its line and a caret.
type Diagnostics = diag.List

// A Result is a compiled file.
type Result struct {
	Program *artifact.Program
	// Files lists every file that was read, for build systems.
	Files    []string
	Warnings Diagnostics
}

// Compile compiles the file at path. If the source is at fault, the error is Diagnostics.
func Compile(path string, opts Options) (*Result, error) {
	return compile(path, nil, opts)
}

// CompileSource is Compile for a file that is already in memory. Its name appears
// in diagnostics, and says where to look first for included files.
func CompileSource(name string, source []byte, opts Options) (*Result, error) {
	if source == nil {
		source = []byte{}
	}
	return compile(name, source, opts)
}

// A compilation is the state that the passes hand on.
type compilation struct {
	settings
	target  target
	files   *token.Files
	log     *diag.Log
	unit    preprocess.Result
	tree    *syntax.File
	checked *types.Program
	// native is empty in a branch for a lesser device.
	native  native.Output
	program artifact.Program
	passed  int // passes that have succeeded
}

// A stage says which compilations of a file run a pass. See branch.go.
type stage int

const (
	reading    stage = iota // all
	generating              // the one for the usual device
	analysing               // those whose code is new
)

// passes run in order, until one logs an error. Each can be dumped by its name.
var passes = [...]struct {
	name  string
	stage stage
	run   func(*compilation)
	dump  func(*compilation, *strings.Builder) // nil for native code, whose own passes are dumped
}{
	{"preprocess", reading, (*compilation).preprocess, (*compilation).dumpTokens},
	{"parse", reading, (*compilation).parse, (*compilation).dumpSyntax},
	{"check", reading, (*compilation).check, (*compilation).dumpTypedTree},
	{"rewrite", reading, (*compilation).rewrite, (*compilation).dumpSource},
	{"assumptions", reading, (*compilation).recordAssumptions, (*compilation).dumpAssumptions},
	{"native", generating, (*compilation).generateNative, nil},
	{"access", analysing, (*compilation).analyze, (*compilation).dumpAccesses},
}

// Passes returns the names that Options.Dump takes, in order.
func Passes() (names []string) {
	for _, pass := range passes {
		if pass.dump == nil {
			names = append(names, native.Passes()...)
		} else {
			names = append(names, pass.name)
		}
	}
	return names
}

func (c *compilation) preprocess() {
	c.unit = preprocess.Run(c.config, c.files, c.log)
	if len(c.linked) > 0 {
		c.link()
	}
}

func (c *compilation) parse() { c.tree = syntax.Parse(c.unit.Tokens, c.checks.Version, c.log) }

func (c *compilation) check() { c.checked = types.Check(c.tree, c.checks, c.log) }

func (c *compilation) rewrite() { c.program.Source = rewrite.Source(c.files, c.unit, c.checked) }

// generateNative makes each kernel's C for the CPU, and finds which conditions are uniform.
func (c *compilation) generateNative() {
	c.native = *native.Generate(c.checked, c.unit.Tokens, c.files, c.dump)
	c.program.Headers = c.native.Headers
}

// analyze gives the program its kernels, with their accesses, counts and native code.
func (c *compilation) analyze() {
	c.program.Kernels = access.Analyze(c.checked, c.native.Uniform, c.unit.Tokens, c.files, c.log)
	for i, code := range c.native.Kernels {
		c.program.Kernels[i].Native = code
	}
}

// run runs the passes of a stage, and reports whether there has been no error.
func (c *compilation) run(s stage) bool {
	for _, pass := range passes {
		if pass.stage == s && !c.log.HasErrors() {
			pass.run(c)
			if !c.log.HasErrors() {
				c.passed++
			}
		}
	}
	return !c.log.HasErrors()
}

// dumpChosen prints what the pass that the options name has left, if it has succeeded.
func (c *compilation) dumpChosen() error {
	for _, pass := range passes[:c.passed] {
		if pass.name == c.dump.Pass {
			var text strings.Builder
			pass.dump(c, &text)
			_, err := io.WriteString(c.dump.To, text.String())
			return err
		}
	}
	return nil
}

// read starts a compilation, and runs its first stage.
func (s *settings) read(t target) *compilation {
	c := &compilation{settings: *s, target: t, files: new(token.Files)}
	c.config.Device = t.device
	c.log = diag.NewLog(c.files)
	c.program = artifact.Program{
		Name: filepath.Base(s.config.Path), Language: s.config.Version,
		Options: s.deviceOptions(), VendorOptions: s.vendorOptions,
	}
	c.run(reading)
	return c
}

func compile(path string, source []byte, opts Options) (*Result, error) {
	s := &settings{config: preprocess.Config{Path: path, Source: source}}
	if err := s.configure(opts); err != nil {
		return nil, err
	}
	return s.compile()
}

func (s *settings) compile() (*Result, error) {
	c := s.readMain()
	compiled := c.run(generating) && c.run(analysing)
	if err := c.dumpChosen(); err != nil {
		return nil, err
	}
	if !compiled {
		return nil, c.log.List()
	}
	s.addBranches(c)
	program := c.program // a copy, so that the trees can be collected
	return &Result{Program: &program, Files: c.unit.Files, Warnings: c.log.List()}, nil
}
