package hpart

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/hpart/hpart/compiler/artifact"
)

// A Program is a compiled OpenCL C file. It belongs to no context: each context
// builds it for a device when a launch first needs it there. It is safe for
// concurrent use.
type Program struct {
	decode func() (*artifact.Program, error)
	model  string

	mu      sync.Mutex
	kernels map[string]*Kernel
}

// Embed returns the program that a launcher carries: the text of its artifact,
// and the contents of a model file or "". Neither is read before the first
// launch, which reports any error in them.
func Embed(artifactText, model string) *Program {
	return &Program{model: model, decode: sync.OnceValues(func() (*artifact.Program, error) {
		return artifact.Decode([]byte(artifactText))
	})}
}

// NewProgram returns the program for what the compiler produced, which must not
// change afterwards.
func NewProgram(compiled *artifact.Program) *Program {
	return &Program{decode: func() (*artifact.Program, error) {
		if compiled == nil {
			return nil, errors.New("the compiled program is nil")
		}
		return compiled, nil
	}}
}

// A Kernel names one kernel of a program.
type Kernel struct {
	program *Program
	name    string
}

// Kernel returns the kernel of that name. If there is none, launching it fails.
func (p *Program) Kernel(name string) *Kernel {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.kernels[name] == nil {
		if p.kernels == nil {
			p.kernels = map[string]*Kernel{}
		}
		p.kernels[name] = &Kernel{program: p, name: name}
	}
	return p.kernels[name]
}

// find returns the analysis of the named kernel.
func find(p *artifact.Program, name string) (*artifact.Kernel, error) {
	if k := p.Kernel(name); k != nil {
		return k, nil
	}
	names := make([]string, len(p.Kernels))
	for i, k := range p.Kernels {
		names[i] = k.Name
	}
	return nil, fmt.Errorf("%s has no kernel %q; it has: %s", p.Name, name, strings.Join(names, ", "))
}
