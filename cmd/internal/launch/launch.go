// Package launch turns the text of a command line into one call of a kernel:
// its range, and a value for each parameter. docs/commands.md gives the syntax.
package launch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/quantity"
	hpart "github.com/hpart/hpart/runtime"
)

// A Spec is a launch as the user typed it.
type Spec struct {
	Kernel                string // may be empty if the program has only one
	Global, Local, Offset string
	Args                  []string // NAME=VALUE
}

// A Launch is a call of a kernel.
type Launch struct {
	Kernel *artifact.Kernel
	Dims   int
	Range  hpart.Range
	Args   []Arg // one for each parameter
}

// An Arg is the value of one parameter.
type Arg struct {
	*artifact.Param
	// Data is a value's bytes, a buffer's or an image's. It is empty for a null
	// pointer, and shared between arguments that are the same buffer.
	Data []byte
	// Owner is the index of the argument that Data belongs to: this one, unless
	// it was given as the same as another.
	Owner      int
	LocalBytes int
	Image      hpart.ImageLayout

	sampler     hpart.Arg
	samplerData []byte // as package region takes it
	npyHeader   []byte // of the file that Data came from
}

// Parse checks spec against a program, and reads the files that it names.
func Parse(p *artifact.Program, spec Spec) (*Launch, error) {
	kernel, err := choose(p, spec.Kernel)
	if err != nil {
		return nil, err
	}
	l := &Launch{Kernel: kernel, Args: make([]Arg, len(kernel.Params))}
	for i := range l.Args {
		l.Args[i] = Arg{Param: &kernel.Params[i], Owner: i}
	}
	if err := l.parseRange(spec); err != nil {
		return nil, err
	}
	texts, err := l.match(spec.Args)
	if err != nil {
		return nil, err
	}
	for i, text := range texts {
		if err := l.parseArg(&l.Args[i], text); err != nil {
			return nil, fmt.Errorf("argument %s: %w", l.Args[i].Name, err)
		}
	}
	return l, l.share()
}

func choose(p *artifact.Program, name string) (*artifact.Kernel, error) {
	if k := p.Kernel(name); k != nil {
		return k, nil
	}
	var names []string
	for _, k := range p.Kernels {
		names = append(names, k.Name)
	}
	switch list := strings.Join(names, ", "); {
	case len(names) == 0:
		return nil, fmt.Errorf("%s has no kernel", p.Name)
	case name != "":
		return nil, cmdline.Misusef("%s has no kernel %q; it has: %s", p.Name, name, list)
	case len(names) > 1:
		return nil, cmdline.Misusef("%s has several kernels; choose one with --kernel: %s", p.Name, list)
	}
	return p.Kernels[0], nil
}

func (l *Launch) parseRange(spec Spec) error {
	if spec.Global == "" {
		return cmdline.Misusef("--global is missing: give the work-items as X[,Y[,Z]]")
	}
	if err := quantity.CheckRange(spec.Global, l.Kernel.Dimensions()); err != nil {
		return cmdline.Misusef("--global: %w", err)
	}
	for _, flag := range []struct {
		name, text string
		sizes      *[3]int
		least      int
	}{
		{"--global", spec.Global, &l.Range.Global, 1},
		{"--local", spec.Local, &l.Range.Local, 1},
		{"--offset", spec.Offset, &l.Range.Offset, 0},
	} {
		if flag.text == "" {
			continue
		}
		sides, err := parseExtent(flag.text, l.Dims, flag.least)
		if err != nil {
			return fmt.Errorf("%s: %w", flag.name, err)
		}
		l.Dims = cmp.Or(l.Dims, len(sides))
		switch {
		case l.Dims > 3:
			return cmdline.Misusef("--global has %d dimensions, but a range has at most 3", l.Dims)
		case len(sides) != l.Dims:
			return cmdline.Misusef("%s %s does not have the dimensions of --global %s", flag.name, flag.text, spec.Global)
		}
		copy(flag.sizes[:], sides)
	}
	return nil
}

func parseExtent(text string, dims, least int) ([]int, error) {
	extent, err := quantity.Extent(text, dims, int64(least))
	sides := make([]int, len(extent))
	for i, side := range extent {
		sides[i] = int(side)
	}
	return sides, misuse(err)
}

// misuse blames the command line for an error. It returns nil for nil.
func misuse(err error) error {
	if err == nil {
		return nil
	}
	return cmdline.Misusef("%w", err)
}

// match returns the text of each parameter's value.
func (l *Launch) match(assignments []string) ([]string, error) {
	texts := make([]string, len(l.Args))
	for _, assignment := range assignments {
		i, text, err := l.cutName("--arg", "VALUE", assignment)
		if err != nil {
			return nil, err
		}
		if texts[i] != "" {
			return nil, cmdline.Misusef("argument %s is given twice", l.Args[i].Name)
		}
		texts[i] = text
	}
	var missing []string
	for i, text := range texts {
		if text == "" {
			missing = append(missing, fmt.Sprintf("%s (%s)", l.Args[i].Name, describe(l.Args[i].Param)))
		}
	}
	if len(missing) > 0 {
		return nil, cmdline.Misusef("kernel %s is missing --arg for %s", l.Kernel.Name, strings.Join(missing, ", "))
	}
	return texts, nil
}

// cutName splits NAME=TEXT and finds the parameter.
func (l *Launch) cutName(flag, what, assignment string) (int, string, error) {
	name, text, _ := strings.Cut(assignment, "=")
	if text == "" {
		return 0, "", cmdline.Misusef("%s %q does not have the form NAME=%s", flag, assignment, what)
	}
	i, err := l.Index(name)
	return i, text, err
}

// Index returns the position of the named parameter.
func (l *Launch) Index(name string) (int, error) {
	var names []string
	for i, p := range l.Kernel.Params {
		if p.Name == name {
			return i, nil
		}
		names = append(names, p.Name)
	}
	return 0, cmdline.Misusef("kernel %s(%s) has no parameter %q", l.Kernel.Name, strings.Join(names, ", "), name)
}

// share follows each same:OTHER to the argument that has the data.
func (l *Launch) share() error {
	for i := range l.Args {
		a, owner := &l.Args[i], i
		for steps := 0; l.Args[owner].Owner != owner; steps++ {
			if steps > len(l.Args) {
				return cmdline.Misusef("argument %s: the same: references form a circle", a.Name)
			}
			owner = l.Args[owner].Owner
		}
		a.Owner, a.Data = owner, l.Args[owner].Data
	}
	return nil
}

// InMemory reports whether the argument is a buffer or image with contents.
func (a *Arg) InMemory() bool { return a.Kind != artifact.Value && len(a.Data) > 0 }

// Clone returns the launch with copies of its buffers and images, in memory from alloc.
func (l *Launch) Clone(alloc func(size int) ([]byte, error)) (*Launch, error) {
	clone := *l
	clone.Args = slices.Clone(l.Args)
	for i := range clone.Args {
		if a := &clone.Args[i]; a.InMemory() && a.Owner == i {
			data, err := alloc(len(a.Data))
			if err != nil {
				return nil, fmt.Errorf("argument %s: %w", a.Name, err)
			}
			copy(data, a.Data)
			a.Data = data
		}
	}
	return &clone, clone.share()
}

// Run makes the call, in place on the arguments' data.
func (l *Launch) Run(ctx *hpart.Context, p *hpart.Program) error {
	args := make([]hpart.Arg, len(l.Args))
	for i, a := range l.Args {
		switch a.Kind {
		case artifact.Value:
			args[i] = hpart.RawValue(a.Data)
		case artifact.Local:
			args[i] = hpart.Local(a.LocalBytes)
		case artifact.Image:
			args[i] = hpart.RawImage(a.Image, unsafe.Pointer(unsafe.SliceData(a.Data)), len(a.Data))
		case artifact.Sampler:
			args[i] = a.sampler
		default:
			args[i] = hpart.Buffer(a.Data)
		}
	}
	return ctx.Run(p.Kernel(l.Kernel.Name), l.Range, args...)
}
