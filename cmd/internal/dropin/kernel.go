package dropin

import (
	"slices"
	"strings"
	"sync"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/cmd/internal/dropin/driver"
	"github.com/hpart/hpart/compiler/artifact"
	hpart "github.com/hpart/hpart/runtime"
)

// A function is one of an executable's kernels. It does not change.
type function struct {
	name    string
	program *program
	driver.Facts
	// analysis and taken are nil, for the reason in refusal, if hpart has not taken the program.
	analysis *artifact.Kernel
	taken    *hpart.Kernel
	refusal  string
	prints   bool
	// onDriver builds it from the program's own code.
	onDriver func() (*driver.Kernel, error)
	// bestGroupLimit is findGroupLimit's answer.
	bestGroupLimit func() int
	// hidden has the arguments that it takes there after its own.
	hidden []driver.Arg
}

// A kernel is a function with arguments.
type kernel struct {
	object
	*function

	mu   sync.Mutex
	args []argument
	// indirect has the shared virtual memory that it reaches other than through arguments.
	indirect []uintptr
	// bound, if not nil, has both.
	bound *binding
}

func (*kernel) invalid() cl.Status { return cl.InvalidKernel }

func (k *kernel) destroy() {
	k.program.kernels.Add(-1)
	drop(k.program)
}

// function makes each only once, since libraries create a kernel for every call.
func (p *program) function(b build, name string) (*function, error) {
	if known, ok := b.functions.Load(name); ok {
		return known.(*function), nil
	}
	f, err := p.newFunction(b, name)
	if err == nil {
		b.functions.Store(name, f)
	}
	return f, err
}

func (p *program) newFunction(b build, name string) (*function, error) {
	f := &function{name: name, program: p, refusal: b.module.Refusal}
	f.bestGroupLimit = sync.OnceValue(f.findGroupLimit)
	f.onDriver = sync.OnceValues(func() (*driver.Kernel, error) { return b.module.Kernel(name) })
	if b.taken == nil {
		built, err := f.onDriver()
		if err != nil {
			return nil, err
		}
		f.Facts = built.Facts()
		return f, nil
	}
	f.analysis = b.module.Artifact.Kernel(name)
	if f.analysis == nil {
		return nil, cl.InvalidKernelName
	}
	f.taken = b.taken.Kernel(name)
	if b.module.GivesRewritten() {
		f.hidden = neutralArgs(f.analysis)
	}
	f.Facts = driver.Facts{Arguments: len(f.analysis.Params), MaxGroup: machine.limits.group, LocalBytes: int(f.analysis.LocalBytes)}
	for dim, size := range f.analysis.RequiredLocal {
		f.RequiredLocal[dim] = int(size)
	}
	f.prints = slices.ContainsFunc(f.analysis.Blockers, func(n artifact.Note) bool { return strings.Contains(n.Message, "printf") })
	return f, nil
}

// neutralArgs returns the hidden arguments with which a rewritten kernel behaves as the original.
func neutralArgs(k *artifact.Kernel) []driver.Arg {
	zeros := func(size int) driver.Arg { return driver.Arg{Value: make([]byte, size), Size: size} }
	args := []driver.Arg{zeros(artifact.SliceArgSize)}
	for _, p := range k.Params {
		if p.IsBuffer() {
			args = append(args, zeros(8))
		}
	}
	return args
}

func (f *function) publish(args []argument, indirect []uintptr) handle {
	hold(f.program).kernels.Add(1)
	if args == nil {
		args = make([]argument, f.Arguments)
	}
	return publish(&kernel{function: f, args: args, indirect: indirect})
}

func findExecutable(h handle) (*program, build, error) {
	p, err := find[*program](h)
	if err != nil {
		return nil, build{}, err
	}
	// Some drivers make kernels from a binary that has not been built.
	if p.current().status == cl.BuildNone && p.loaded != nil && p.loaded.Type == cl.ProgramBinaryTypeExecutable {
		_ = p.rebuild("", callback{}, p.complete) // the status tells
	}
	b := p.current()
	if !b.isExecutable() {
		return nil, b, cl.InvalidProgramExecutable
	}
	return p, b, nil
}

func createKernel(a struct {
	program handle
	name    *byte
}) (handle, error) {
	p, b, err := findExecutable(a.program)
	if err != nil {
		return 0, err
	}
	if a.name == nil {
		return 0, cl.InvalidValue
	}
	f, err := p.function(b, goString(a.name))
	if err != nil {
		return 0, err
	}
	return f.publish(nil, nil), nil
}

func createKernelsInProgram(a struct {
	program handle
	room    list[handle]
	count   *uint32
}) error {
	p, b, err := findExecutable(a.program)
	if err != nil {
		return err
	}
	names := b.module.KernelNames()
	store(a.count, uint32(len(names)))
	if a.room.first == nil {
		return nil
	}
	if int(a.room.count) < len(names) {
		return cl.InvalidValue
	}
	functions := make([]*function, len(names))
	for i, name := range names {
		functions[i], err = p.function(b, name)
		if err != nil {
			return err
		}
	}
	for i, f := range functions {
		a.room.items()[i] = f.publish(nil, nil)
	}
	return nil
}

func cloneKernel(h handle) (handle, error) {
	k, err := find[*kernel](h)
	if err != nil {
		return 0, err
	}
	b := k.binding()
	return k.publish(slices.Clone(b.args), b.indirect), nil
}
