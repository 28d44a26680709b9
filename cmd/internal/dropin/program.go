package dropin

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/cmd/internal/dropin/code"
	"github.com/hpart/hpart/cmd/internal/dropin/driver"
	"github.com/hpart/hpart/internal/background"
	hpart "github.com/hpart/hpart/runtime"
)

type program struct {
	object
	context *context
	// A program has source, or was loaded from a binary, or else was linked.
	hasSource bool
	source    string
	loaded    *code.Module
	// kernels counts its kernel objects.
	kernels atomic.Int32

	// mu is not held while it is built.
	mu    sync.Mutex
	build build
}

// A build is the outcome of the last clBuildProgram, clCompileProgram or clLinkProgram.
type build struct {
	status       int32
	options, log string
	module       *code.Module
	// taken is the module's artifact in the runtime, if that is an executable that hpart has taken.
	taken *hpart.Program
	// functions has a *function for each name that has been asked for.
	functions *sync.Map
}

func (*program) invalid() cl.Status { return cl.InvalidProgram }

func (p *program) destroy() {
	p.build.unload()
	drop(p.context)
}

// unload does not wait, since the runtime frees a program only between launches.
func (b build) unload() {
	if b.taken != nil {
		background.Go(func() { machine.untimed.Unload(b.taken) })
	}
}

func (p *program) current() build {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.build
}

func (b build) isExecutable() bool {
	return b.status == cl.BuildSuccess && b.module.Type == cl.ProgramBinaryTypeExecutable
}

func createProgramWithSource(a struct {
	context handle
	texts   list[*byte]
	lengths *int
}) (handle, error) {
	c, err := find[*context](a.context)
	if err != nil {
		return 0, err
	}
	if !a.texts.isFilled() {
		return 0, cl.InvalidValue
	}
	var source strings.Builder
	for i, text := range a.texts.items() {
		switch {
		case text == nil:
			return 0, cl.InvalidValue
		case a.lengths == nil || unsafe.Slice(a.lengths, i+1)[i] == 0:
			source.WriteString(goString(text))
		default:
			// Programs count the zero that ends a text, and drivers let them.
			source.WriteString(strings.TrimRight(unsafe.String(text, unsafe.Slice(a.lengths, i+1)[i]), "\x00"))
		}
	}
	return publish(&program{context: hold(c), hasSource: true, source: source.String(), build: build{status: cl.BuildNone}}), nil
}

func createProgramWithBinary(a struct {
	context  handle
	devices  list[handle]
	length   *int
	binary   **byte
	statuses *cl.Status
}) (handle, error) {
	c, err := find[*context](a.context)
	if err != nil {
		return 0, err
	}
	if err := checkDevices(a.devices); err != nil {
		return 0, err
	}
	if a.devices.count == 0 || a.length == nil || a.binary == nil || *a.length <= 0 || *a.binary == nil {
		store(a.statuses, cl.InvalidValue)
		return 0, cl.InvalidValue
	}
	module, err := machine.builder.Load(unsafe.Slice(*a.binary, *a.length))
	if err != nil {
		store(a.statuses, cl.InvalidBinary)
		return 0, cl.InvalidBinary
	}
	if a.statuses != nil {
		clear(unsafe.Slice(a.statuses, a.devices.count))
	}
	return publish(&program{context: hold(c), loaded: module, build: build{status: cl.BuildNone, module: module}}), nil
}

// buildArgs is the parameters with which builds, compilations and links start.
type buildArgs struct {
	object  handle
	devices list[handle]
	options *byte
}

func (a buildArgs) check(notify callback) error {
	if !notify.isSound() {
		return cl.InvalidValue
	}
	return checkDevices(a.devices)
}

// rebuild replaces the program's module with what produce returns, and calls back.
func (p *program) rebuild(options string, notify callback, produce func() (*code.Module, error)) error {
	shim.Guard()
	p.mu.Lock()
	old := p.build
	busy := old.status == cl.BuildInProgress || p.kernels.Load() > 0
	if !busy {
		p.build = build{status: cl.BuildInProgress, options: options}
	}
	p.mu.Unlock()
	if busy {
		return cl.InvalidOperation
	}
	old.unload()

	module, err := produce()
	made := build{status: cl.BuildSuccess, options: options, module: module, functions: new(sync.Map)}
	var failure *code.Failure
	if errors.As(err, &failure) {
		made.status, made.log, err = cl.BuildError, failure.Log, failure.Status
	} else {
		made.log = module.Log
	}
	if made.isExecutable() && module.Artifact != nil {
		made.taken = hpart.NewProgram(module.Artifact)
	}
	p.mu.Lock()
	p.build = made
	p.mu.Unlock()
	notify.call(uintptr(p.handle))
	return err
}

func buildProgram(a struct {
	buildArgs
	notify callback
}) error {
	p, err := find[*program](a.object)
	if err != nil {
		return err
	}
	if err := a.check(a.notify); err != nil {
		return err
	}
	if !p.hasSource && p.loaded == nil {
		return cl.InvalidOperation
	}
	options := goString(a.options)
	if !p.hasSource {
		return p.rebuild(options, a.notify, p.complete)
	}
	return p.rebuild(options, a.notify, func() (*code.Module, error) { return machine.builder.Build(p.source, options) })
}

func (p *program) complete() (*code.Module, error) { return machine.builder.Complete(p.loaded) }

func compileProgram(a struct {
	buildArgs
	headers list[handle]
	names   **byte
	notify  callback
}) error {
	p, err := find[*program](a.object)
	if err != nil {
		return err
	}
	if err := a.check(a.notify); err != nil {
		return err
	}
	if !a.headers.isSound() || (a.names == nil) != (a.headers.count == 0) {
		return cl.InvalidValue
	}
	if !p.hasSource {
		return cl.InvalidOperation
	}
	unit := code.Unit{Source: p.source, Options: goString(a.options)}
	for i, h := range a.headers.items() {
		header, err := find[*program](h)
		if err != nil {
			return err
		}
		unit.Headers = append(unit.Headers, driver.Header{Name: goString(unsafe.Slice(a.names, i+1)[i]), Text: header.source})
	}
	return p.rebuild(unit.Options, a.notify, func() (*code.Module, error) { return machine.builder.Compile(unit) })
}

func linkProgram(a struct {
	buildArgs
	inputs list[handle]
	notify callback
}) (handle, error) {
	c, err := find[*context](a.object)
	if err != nil {
		return 0, err
	}
	if err := a.check(a.notify); err != nil {
		return 0, err
	}
	if !a.inputs.isFilled() {
		return 0, cl.InvalidValue
	}
	var inputs []*code.Module
	for _, h := range a.inputs.items() {
		input, err := find[*program](h)
		if err != nil {
			return 0, err
		}
		module := input.current().module
		if module == nil || module.Type == cl.ProgramBinaryTypeExecutable {
			return 0, cl.InvalidOperation
		}
		inputs = append(inputs, module)
	}
	p, options := &program{context: hold(c), build: build{status: cl.BuildNone}}, goString(a.options)
	publish(p)
	err = p.rebuild(options, a.notify, func() (*code.Module, error) { return machine.builder.Link(inputs, options) })
	if err == cl.InvalidLinkerOptions {
		drop(p)
		return 0, err
	}
	return p.handle, err // one that has failed has the log
}
