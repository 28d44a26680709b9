package code

import (
	"errors"
	"fmt"
	"regexp"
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
	default:
		compiled, refusal = b.compileJoined(m.Units)
	}
	return b.finish(m, op, compiled, refusal)
}

// reachesOn matches what may change the meaning of the text after a unit: any directive but
// a conditional or a pragma that enables an extension or unrolls a loop; a declaration with
// internal linkage, which another unit's call would find; and a last line that is continued.
var reachesOn = regexp.MustCompile(`(?:#|%:|\?\?=)[^\n]*|\b(?:_Pragma|static|inline)\b|\\\s*\z`)

var harmless = regexp.MustCompile(`^#\s*(?:if|el|endif|pragma\s+(?:unroll|OPENCL\s+EXTENSION\s+\w+\s*:\s*enable))`)

func (u *Unit) keepsToItself() bool {
	return !slices.ContainsFunc(reachesOn.FindAllString(u.Source, -1), func(found string) bool { return !harmless.MatchString(found) })
}

// compileJoined compiles units as one file, if that cannot change what any of them means.
// Names that clash make it fail.
func (b *Builder) compileJoined(units []Unit) (*artifact.Program, error) {
	var contained, others []Unit
	for _, u := range units {
		switch {
		case u.Binary != nil:
			return nil, errForeign
		case u.Options != units[0].Options:
			return nil, errors.New("it links objects that were compiled with different options")
		case u.keepsToItself():
			contained = append(contained, u)
		default:
			others = append(others, u)
		}
	}
	if len(others) > 1 {
		return nil, errors.New("it links several objects that have macros, headers or static names of their own")
	}
	joined := Unit{Options: units[0].Options}
	for _, u := range append(contained, others...) {
		joined.Source += "#line 1\n" + u.Source + "\n"
		joined.Headers = u.Headers
	}
	return b.Cache.compile(joined)
}
