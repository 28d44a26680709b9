package hpart

import (
	"errors"
	"fmt"
	"sync"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/runtime/internal/dispatch"
	"github.com/hpart/hpart/runtime/internal/program"
)

// A Program is a compiled OpenCL C file. It belongs to no context: each context
// builds it for a device when a launch first needs it there. It is safe for
// concurrent use.
type Program struct {
	source dispatch.Source

	mu      sync.Mutex
	kernels map[string]*Kernel
}

// Embed returns the program that a launcher carries: the text of its artifact,
// and the contents of a model file or "". Neither is read before the first
// launch, which reports any error in them.
func Embed(artifactText, model string) *Program {
	decode := sync.OnceValues(func() (*artifact.Program, error) { return artifact.Decode([]byte(artifactText)) })
	return &Program{source: dispatch.Source{Decode: decode, Model: model}}
}

// NewProgram returns the program for what the compiler produced, which must not
// change afterwards.
func NewProgram(compiled *artifact.Program) *Program {
	decode := func() (*artifact.Program, error) {
		if compiled == nil {
			return nil, errors.New("the compiled program is nil")
		}
		return compiled, nil
	}
	return &Program{source: dispatch.Source{Decode: decode}}
}

// A Kernel names one kernel of a program.
type Kernel struct {
	program *Program
	name    dispatch.Name
}

// Kernel returns the kernel of that name. If there is none, launching it fails.
func (p *Program) Kernel(name string) *Kernel {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.kernels[name] == nil {
		if p.kernels == nil {
			p.kernels = map[string]*Kernel{}
		}
		p.kernels[name] = &Kernel{program: p, name: dispatch.Name{Source: &p.source, Kernel: name}}
	}
	return p.kernels[name]
}

// A Variant gives some devices code of their own. See [Context.Load].
type Variant struct {
	// Devices lists them, as Options.Devices does.
	Devices string
	// Options are added to the program's build options.
	Options []string
	// Program, if not nil, replaces the program. Its kernels must have the same
	// names and parameters, and each work-group must compute the same results.
	Program *Program
	// Binary, if not nil, was built offline from the rewritten source that
	// "hpart compile --emit-cl" writes, and is loaded in place of it.
	Binary []byte
}

// Load builds p for every device now, in parallel, and not at its first launch.
// Native code is not built now, since it is made for each shape of launch.
// Load fails if no device can build p, or if one that a variant names cannot.
// Variants replace those of an earlier Load, and last until Unload.
func (c *Context) Load(p *Program, variants ...Variant) error {
	if len(variants) > 0 {
		c.Unload(p)
	}
	e, err := c.enter()
	if err != nil {
		return err
	}
	defer e.Leave()
	checked := make([]program.Variant, len(variants))
	for i, v := range variants {
		checked[i] = program.Variant{Devices: v.Devices, Options: v.Options, Binary: v.Binary}
		if v.Program != nil {
			checked[i].Compiled, err = v.Program.source.Compiled()
		}
		if err != nil {
			return fmt.Errorf("a variant: %w", err)
		}
	}
	loaded, err := e.Load(p.address(), checked)
	if err != nil {
		return err
	}
	return loaded.BuildAll(c.options.Split)
}

// Binary returns p as built by the context's d-th device, for [Variant].
func (c *Context) Binary(p *Program, d int) ([]byte, error) {
	e, err := c.enter()
	if err != nil {
		return nil, err
	}
	defer e.Leave()
	loaded, err := e.Load(p.address(), nil)
	if err != nil {
		return nil, err
	}
	return loaded.Binary(d)
}

// Unload frees what the context holds for p, once running launches have ended.
func (c *Context) Unload(p *Program) {
	if c != nil && c.engine != nil {
		c.engine.Unload(p.address())
	}
}

// address returns that by which engines know the program, or nil for none.
func (p *Program) address() *dispatch.Source {
	if p == nil {
		return nil
	}
	return &p.source
}
