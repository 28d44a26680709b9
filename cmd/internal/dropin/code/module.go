// Package code builds, compiles, links and stores an unmodified program's OpenCL C. hpart's
// compiler is asked first, and a driver takes what that refuses.
package code

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/cmd/internal/dropin/driver"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/buildoption"
)

// A Builder makes modules.
type Builder struct {
	// Driver is the best real device, or nil.
	Driver *driver.Device
	Cache  Cache
}

// A Unit is a source with its options, or a driver's binary.
type Unit struct {
	Source  string
	Options string
	Headers []driver.Header
	Binary  []byte
}

// A Module is an object, a library or an executable. It does not change once it is made.
type Module struct {
	// Type is its cl_program_binary_type.
	Type  uint32
	Units []Unit
	// Linked says that the units are objects, which LinkOptions join.
	Linked      bool
	LinkOptions string
	// Artifact is nil, for the reason in Refusal, if hpart has not taken the module.
	Artifact *artifact.Program
	Refusal  string
	// Log is what the driver said of a module that it had to build.
	Log string

	device *driver.Device
	// stored is the driver's binary, if the module came from one of the drop-in's that had it.
	stored []byte

	building sync.Once
	onDriver *driver.Program
	err      error

	// includes says that a unit may include a file. A scan takes milliseconds.
	scanning sync.Once
	includes bool

	encoding sync.Once
	encoded  []byte
}

// A Failure is a build, a compilation or a link that failed.
type Failure struct {
	Status cl.Status
	Log    string
}

func (f *Failure) Error() string { return f.Log }

// An operation is one way to make a module, by its statuses.
type operation struct{ failed, badOptions cl.Status }

var (
	building  = operation{cl.BuildProgramFailure, cl.InvalidBuildOptions}
	compiling = operation{cl.CompileProgramFailure, cl.InvalidCompilerOptions}
	linking   = operation{cl.LinkProgramFailure, cl.InvalidLinkerOptions}
)

// Build makes an executable of a source. Its error, like those of the other ways, is a *Failure.
func (b *Builder) Build(source, options string) (*Module, error) {
	m := &Module{Type: cl.ProgramBinaryTypeExecutable, Units: []Unit{{Source: source, Options: options}}}
	compiled, err := b.Cache.compile(m.Units[0])
	return b.finish(m, building, compiled, err)
}

// Compile makes an object.
func (b *Builder) Compile(u Unit) (*Module, error) {
	m := &Module{Type: cl.ProgramBinaryTypeCompiledObject, Units: []Unit{u}, Linked: true}
	compiled, err := b.Cache.compile(u)
	return b.finish(m, compiling, compiled, err)
}

// Complete makes an executable of a module that came from a binary.
func (b *Builder) Complete(m *Module) (*Module, error) {
	if m.Type != cl.ProgramBinaryTypeExecutable {
		return b.link(building, []*Module{m}, "")
	}
	if m.Artifact != nil {
		return m, nil
	}
	return b.finish(m, building, nil, errors.New(m.Refusal))
}

// finish gives a module what hpart compiled, or else leaves it to the driver.
func (b *Builder) finish(m *Module, op operation, compiled *artifact.Program, refusal error) (*Module, error) {
	if refusal == nil && m.Type == cl.ProgramBinaryTypeExecutable {
		refusal = undefinedFunction(compiled)
	}
	m.device = b.Driver
	switch {
	case refusal == nil:
		m.Artifact = compiled
		if b.Driver == nil || m.Type != cl.ProgramBinaryTypeExecutable || !m.needsDriver() {
			return m, nil
		}
	case b.Driver != nil:
		m.Refusal, _, _ = strings.Cut(refusal.Error(), "\n")
	default:
		failure := &Failure{op.failed, refusal.Error() + "\nhpart: " + errNoDriver.Error()}
		if errors.As(refusal, new(optionsError)) {
			failure.Status = op.badOptions
		}
		return nil, failure
	}
	built, err := m.OnDriver()
	m.Log = built.Log()
	if err == nil {
		return m, nil
	}
	failure := &Failure{op.failed, cmp.Or(m.Log, m.Refusal)}
	if errors.Is(err, op.badOptions) || errors.Is(err, cl.InvalidBinary) {
		errors.As(err, &failure.Status)
	}
	return nil, failure
}

// needsDriver reports whether only a driver can tell that a module which hpart has taken builds.
// hpart's compiler takes inline assembly and the like on trust, and lacks a driver's warnings.
func (m *Module) needsDriver() bool {
	lacksNativeCode := func(k *artifact.Kernel) bool { return k.Native == nil || k.Native.Refusal != nil }
	return slices.ContainsFunc(m.Artifact.Kernels, lacksNativeCode) || strings.Contains(m.Units[0].Options, "-Werror")
}

// GivesRewritten reports whether the driver gets the artifact's source, whose kernels have hidden
// arguments. The program's own would read its included files as they are by then.
func (m *Module) GivesRewritten() bool {
	m.scanning.Do(func() {
		m.includes = slices.ContainsFunc(m.Units, func(u Unit) bool { return inclusion.MatchString(u.Source) })
	})
	return m.Artifact != nil && m.includes
}

var inclusion = regexp.MustCompile(`(?:#|%:|\?\?=).*(?:include|import)`)

func (m *Module) rewritten() Unit {
	options := append(slices.Clip(m.Artifact.Options), "-w")
	options = buildoption.WithLanguage(options, m.Artifact.Language)
	return Unit{Source: m.Artifact.Source, Options: strings.Join(options, " ")}
}

// undefinedFunction returns an error if a kernel calls a function that only a driver can supply.
func undefinedFunction(p *artifact.Program) error {
	for _, k := range p.Kernels {
		i := slices.IndexFunc(k.Blockers, func(n artifact.Note) bool { return strings.Contains(n.Message, "has no body") })
		if i >= 0 {
			return errors.New(k.Blockers[i].String())
		}
	}
	return nil
}

var errNoDriver = errors.New("there is no OpenCL driver to take it instead")

// OnDriver returns the module as the driver builds it from the program's own code. With
// an error there may still be a program, for its log.
func (m *Module) OnDriver() (*driver.Program, error) {
	m.building.Do(func() { m.onDriver, m.err = m.buildOnDriver() })
	return m.onDriver, m.err
}

func (m *Module) buildOnDriver() (*driver.Program, error) {
	if m.device == nil {
		return nil, errNoDriver
	}
	if m.stored != nil {
		p, err := m.load(m.stored)
		if err == nil {
			return p, nil
		}
		// It is another driver's, so the source must serve.
	}
	if !m.Linked && m.Units[0].Binary != nil {
		return m.load(m.Units[0].Binary)
	}
	if m.GivesRewritten() {
		return m.rewritten().executable(m.device)
	}
	if !m.Linked {
		return m.Units[0].executable(m.device)
	}
	var objects []*driver.Program
	for _, u := range m.Units {
		object, err := u.object(m.device)
		if err != nil || m.Type == cl.ProgramBinaryTypeCompiledObject {
			return object, err
		}
		objects = append(objects, object)
	}
	return m.device.Link(m.LinkOptions, objects)
}

func (m *Module) load(binary []byte) (*driver.Program, error) {
	p, err := m.device.FromBinary(binary)
	if err != nil || m.Type != cl.ProgramBinaryTypeExecutable {
		return p, err
	}
	return p, p.Build("")
}

func (u Unit) executable(d *driver.Device) (*driver.Program, error) {
	p, err := d.FromSource(u.Source)
	if err != nil {
		return nil, err
	}
	return p, p.Build(u.Options)
}

func (u *Unit) object(d *driver.Device) (*driver.Program, error) {
	if u.Binary != nil {
		return d.FromBinary(u.Binary)
	}
	p, err := d.FromSource(u.Source)
	if err != nil {
		return nil, err
	}
	return p, p.Compile(u.Options, u.Headers)
}

// Kernel returns one of an executable's kernels on the driver.
func (m *Module) Kernel(name string) (*driver.Kernel, error) {
	p, err := m.OnDriver()
	if err != nil && p != nil {
		return nil, fmt.Errorf("the driver cannot build it: %w\n%s", err, p.Log())
	}
	if err != nil {
		return nil, err
	}
	return p.Kernel(name)
}

// KernelNames returns those of an executable.
func (m *Module) KernelNames() (names []string) {
	if m.Artifact == nil {
		return m.onDriver.KernelNames()
	}
	for _, k := range m.Artifact.Kernels {
		names = append(names, k.Name)
	}
	return names
}
