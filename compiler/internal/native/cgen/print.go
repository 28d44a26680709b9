// Package cgen places a kernel's values, cuts it at barriers, and prints it as C
// over the headers in ../prelude.
package cgen

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/native/ir"
)

//go:embed kernel.c.tmpl
var kernelText string

var kernelTemplate = template.Must(template.New("kernel").Parse(kernelText))

// fileData is what the template needs.
type fileData struct {
	Name                           string
	SeesLocalSize                  bool
	Grouped, Vector                bool
	Dim                            int
	Order                          []int // the dimensions, from the outermost loop
	Prototypes, Tables, Sites      []string
	Kept                           []string
	Barriers                       []int
	FrameStart, FrameBytes         int64
	States                         int64    // where they start in scratch memory
	Dynamic                        []string // the sizes of local parameters
	Memories, Listed, Frames       []string
	Arguments                      []string
	PerLaunch, Declared, PerResume string
	Start, Body                    string
	Interior                       *interiorData
	Buffers                        []string
	Spans                          []string
	TestsOverlap                   bool
	Prints, Tallies                bool
}

// interiorData is the part of fileData for Plan.Interior.
type interiorData struct{ PerLaunch, PerStretch, Further, Body string }

type printer struct {
	*Plan
	prefix string // keeps the interior's names apart
	native *artifact.Native
	text   strings.Builder
	indent int
	pos    artifact.Pos

	labels    map[*ir.Stmt]bool
	arrived   map[*ir.Stmt]string
	written   map[*ir.Value]bool
	keptMasks []string
	copied    *ir.Stmt // the counted loop whose unchecked copy is being printed
	spans     []string

	objects      []*ir.Object
	tallies      []tally
	passed       map[*ir.Value]bool
	arguments    []string
	sites        []string
	siteIndex    map[string]int
	reported     map[artifact.Site]int
	headers      map[string]bool
	prototypes   []string
	prints       bool
	fetches      int // of pixels
	testsOverlap bool
}

func (p *printer) line(format string, args ...any) {
	p.text.WriteString(strings.Repeat("    ", min(p.indent, 24)))
	fmt.Fprintf(&p.text, format, args...)
	p.text.WriteByte('\n')
}

func (p *printer) open(format string, args ...any) {
	p.line(format, args...)
	p.indent++
}

func (p *printer) close() {
	p.indent--
	p.line("}")
}

func (p *printer) locate(s *ir.Stmt) {
	if s.Pos != p.pos && s.Kind != ir.Jump {
		p.pos = s.Pos
		p.line("/* line %d */", s.Pos.Line)
	}
}

// section returns what print writes.
func (p *printer) section(indent int, print func()) string {
	p.text.Reset()
	p.indent = indent
	print()
	return p.text.String()
}

// each calls print for the named values of a level.
func (p *printer) each(of level, print func(*ir.Value)) {
	for _, v := range p.ordered {
		if pl := p.values[v]; pl.level == of && !pl.inline {
			print(v)
		}
	}
}

// definitions returns those of the named values of a level.
func (p *printer) definitions(indent int, of level) string {
	return p.section(indent, func() {
		p.each(of, func(v *ir.Value) { p.define(v, p.expression(v)) })
	})
}

// Print fills in the Source, Headers and Sites of native. The first header, which it returns, is the kernel's own.
func (plan *Plan) Print(native *artifact.Native) (settings string) {
	p := &printer{
		Plan: plan, native: native, labels: map[*ir.Stmt]bool{}, arrived: map[*ir.Stmt]string{}, written: map[*ir.Value]bool{},
		passed: map[*ir.Value]bool{}, siteIndex: map[string]int{}, reported: map[artifact.Site]int{}, headers: map[string]bool{},
	}
	p.tallies = p.findTallies()
	p.headers["tally.h"] = len(p.tallies) > 0
	file := &fileData{Name: identifier(p.Name), Grouped: p.Grouped, Vector: native.Scalar == nil, Dim: native.Dim, FrameStart: ir.FrameStart}
	for dim := 2; dim >= 0; dim-- {
		if dim != native.Dim {
			file.Order = append(file.Order, dim)
		}
	}
	file.PerLaunch = p.definitions(1, perLaunch)
	file.Declared = p.section(2, func() { p.each(perResume, p.declare) })
	file.PerResume = p.section(2, func() { p.each(perResume, func(v *ir.Value) { p.line(`%s = %s; \`, p.name(v), p.expression(v)) }) })
	whole := scope{p.Body, "active"}
	file.Start = p.section(2, func() {
		if p.keepMasks {
			whole.mask = p.newMask("active", p.Body, "active[u]")
		}
	})
	file.Body = p.section(2, func() {
		p.body(p.Body, whole)
		p.label(p.Body)
	})
	if p.Interior != nil {
		file.Interior = p.interior()
	}
	file.SeesLocalSize = p.Grouped || slices.ContainsFunc(p.ordered, func(v *ir.Value) bool { return v.Op == ir.LocalSize })
	file.Spans = p.spans
	file.TestsOverlap = p.testsOverlap
	p.layOut(file)
	if len(file.Frames) > 0 {
		file.FrameBytes = p.FrameSize - ir.FrameStart
	}
	file.Kept = p.keptMembers()
	for i := range p.barriers {
		file.Barriers = append(file.Barriers, i+1)
	}
	file.Prototypes = p.prototypes
	file.Sites = p.sites
	file.Arguments = p.arguments
	file.Prints = p.prints
	file.Tallies = len(p.tallies) > 0

	var source strings.Builder
	if err := kernelTemplate.Execute(&source, file); err != nil {
		panic(err)
	}
	native.Source = source.String()
	native.Headers = p.headerNames()
	return p.settings() + p.tallySettings()
}

func (p *printer) interior() *interiorData {
	whole := p.Plan
	p.Plan, p.prefix = whole.Interior, "inner_"
	data := &interiorData{PerLaunch: p.definitions(1, perLaunch), PerStretch: p.definitions(3, perResume), Further: p.scalar(p.Further)}
	data.Body = p.section(4, func() {
		p.body(p.Body, scope{p.Body, "active"})
		p.label(p.Body)
	})
	p.Plan, p.prefix = whole, ""
	return data
}

func (p *printer) keptMembers() (members []string) {
	for _, name := range p.keptMasks {
		members = append(members, fmt.Sprintf("mask %s[REGISTERS];", name))
	}
	for _, v := range p.ordered {
		switch {
		case !p.values[v].kept:
		case p.varies(v):
			members = append(members, fmt.Sprintf("%s %s[REGISTERS];", cType(v.Type, true), p.member(v)))
		default:
			members = append(members, fmt.Sprintf("%s %s;", cType(v.Type, false), p.member(v)))
		}
	}
	return members
}

func (p *printer) headerNames() []string {
	names := []string{"launch.h", "bounds.h"}
	if p.native.Scalar == nil || p.headers["image.h"] {
		names = append(names, "vector.h", "permute.h", "memory.h")
	}
	if p.native.Scalar == nil {
		names = append(names, "gang.h", "access.h")
	}
	for _, name := range []string{"atomic.h", "tally.h", "image.h"} {
		if p.headers[name] {
			names = append(names, name)
		}
	}
	return names
}

// settings returns the macros that the headers read.
func (p *printer) settings() string {
	grouped, widest := 0, "0"
	if p.Grouped {
		grouped, widest = 1, "LOCAL_0"
	}
	few := 0
	if p.fetches*max(p.Registers[0], p.Registers[1], 1) <= maxInlinedFetches {
		few = 1
	}
	return fmt.Sprintf("#define GROUPED %d\n#define WIDEST %s\n#define WANTED_OF_16 %d\n#define WANTED_OF_32 %d\n#define FEW_IMAGE_ACCESSES %d\n",
		grouped, widest, p.Registers[0], p.Registers[1], few)
}
