package code

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/buildoption"
)

// Link makes an executable or a library of objects and libraries.
func (b *Builder) Link(inputs []*Module, options string) (*Module, error) {
	return b.link(linking, inputs, options)
}

func (b *Builder) link(op operation, inputs []*Module, options string) (*Module, error) {
	m := &Module{Type: cl.ProgramBinaryTypeExecutable, Linked: true, LinkOptions: options}
	for _, input := range inputs {
		m.Units = append(m.Units, input.Units...)
	}
	var refusal error
	// A linker's other options only allow less exact arithmetic.
	for _, option := range strings.Fields(options) {
		switch {
		case option == "-create-library":
			m.Type = cl.ProgramBinaryTypeLibrary
		case option != "-enable-link-options" && !buildoption.Is(option):
			refusal = optionsError{fmt.Errorf("unknown link option %q", option)}
		}
	}
	var compiled *artifact.Program
	switch {
	case refusal != nil:
	case len(inputs) == 1 && inputs[0].Artifact != nil:
		compiled = inputs[0].Artifact
	case len(inputs) == 1:
		refusal = errors.New(inputs[0].Refusal)
	case slices.ContainsFunc(m.Units, func(u Unit) bool { return u.Binary != nil }):
		refusal = errForeign
	default:
		compiled, refusal = b.Cache.compile(m.Units...)
	}
	return b.finish(m, op, compiled, refusal)
}
