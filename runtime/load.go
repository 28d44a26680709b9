package hpart

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/native"
)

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

// A loadedProgram is a program on a context's devices.
type loadedProgram struct {
	compiled *artifact.Program
	builds   []*build // for each device
	// libraries has the native code of each kernel that has been launched. The engine's mu guards it.
	libraries map[*artifact.Kernel]*native.Library
	model     func() (*model.Model, error)
	// stateOn is one more than the device that holds the program-scope variables.
	stateOn atomic.Int32
}

// A build is a program on one device's driver. It happens at most once, on first need.
type build struct {
	// main is the program or a variant, and has the native code.
	main *artifact.Program
	// compiled is main or, for the reason in branched, one of its branches.
	compiled *artifact.Program
	branched string
	// unfit says why the device cannot take the program at all.
	unfit string
	// forDriver says that a variant gave it options or a binary.
	forDriver bool
	run       func() (*device.Program, error)
	built     atomic.Pointer[device.Program]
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
	defer e.leave()
	e.mu.Lock()
	loaded, err := e.load(p, variants)
	e.mu.Unlock()
	if err != nil {
		return err
	}
	reasons := make([]string, len(e.devices))
	var group sync.WaitGroup
	for d, b := range loaded.builds {
		if reasons[d] = b.unfit; b.unfit == "" && !e.needsNoDriver(d, b) {
			group.Go(e.devices[d].BuildCopyKernels)
			group.Go(func() {
				if _, err := b.run(); err != nil {
					reasons[d] = err.Error()
				}
			})
		}
	}
	group.Wait()
	for d, b := range loaded.builds {
		if e.mayRunNatively(d, b) {
			reasons[d] = ""
		}
	}
	if !slices.Contains(reasons, "") {
		return fmt.Errorf("%s: %w", loaded.compiled.Name, e.noDevice(reasons))
	}
	for d, reason := range reasons {
		if reason != "" && slices.ContainsFunc(variants, func(v Variant) bool { return e.names(v.Devices, d) }) {
			return fmt.Errorf("%s: the variant for %s: %s", loaded.compiled.Name, e.described[d].Name, reason)
		}
	}
	return nil
}

// mayRunNatively reports whether a device has a way to run some of a build's kernels natively.
func (e *engine) mayRunNatively(d int, b *build) bool {
	return e.devices[d].IsNative() || e.usual(d).IsNative() && !b.forDriver && nativeKernels(b.main) > 0
}

// needsNoDriver reports whether a device's launches can be expected to leave its driver idle.
func (e *engine) needsNoDriver(d int, b *build) bool {
	return e.mayRunNatively(d, b) && e.options.waitsForBuilds(e.options.Split) && nativeKernels(b.main) == len(b.main.Kernels)
}

// buildOn builds the program on some devices in parallel. Each build keeps its error.
func (p *loadedProgram) buildOn(devices []int) {
	var group sync.WaitGroup
	for _, d := range devices {
		if b := p.builds[d]; b.built.Load() == nil {
			group.Go(func() { _, _ = b.run() })
		}
	}
	group.Wait()
}

func (e *engine) names(list string, d int) bool {
	picked, _ := pick(e.described, list) // load has checked the list
	return slices.Contains(picked, d)
}

// Binary returns p as built by the context's d-th device, for [Variant].
func (c *Context) Binary(p *Program, d int) ([]byte, error) {
	e, err := c.enter()
	if err != nil {
		return nil, err
	}
	defer e.leave()
	e.mu.Lock()
	loaded, err := e.load(p, nil)
	e.mu.Unlock()
	switch {
	case err != nil:
		return nil, err
	case d < 0 || d >= len(e.devices):
		return nil, fmt.Errorf("the context has no device at position %d", d)
	case loaded.builds[d].unfit != "":
		return nil, fmt.Errorf("%s: %s", e.described[d].Name, loaded.builds[d].unfit)
	}
	built, err := loaded.builds[d].run()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.described[d].Name, err)
	}
	return built.Binary()
}

// Unload frees what the context holds for p, once running launches have ended.
func (c *Context) Unload(p *Program) {
	if c != nil && c.engine != nil {
		c.engine.life.Lock()
		defer c.engine.life.Unlock()
		c.engine.graph.Quiesce()
		c.engine.unload(p)
	}
}

// unload needs life held for writing.
func (e *engine) unload(p *Program) {
	loaded := e.programs[p]
	if loaded == nil {
		return
	}
	for _, b := range loaded.builds {
		if built := b.built.Load(); built != nil {
			built.Release()
		}
	}
	for _, library := range loaded.libraries {
		library.Release()
	}
	delete(e.programs, p)
	for k := range e.kernels {
		if k.program == p {
			delete(e.kernels, k)
		}
	}
}

// load needs mu held. It builds nothing.
func (e *engine) load(p *Program, variants []Variant) (*loadedProgram, error) {
	if loaded := e.programs[p]; loaded != nil {
		if len(variants) > 0 {
			return nil, errors.New("the program was launched while its variants were being loaded")
		}
		return loaded, nil
	}
	if p == nil || p.decode == nil {
		return nil, errors.New("the program did not come from Embed or NewProgram")
	}
	compiled, err := p.decode()
	if err != nil {
		return nil, err
	}
	chosen := make([]Variant, len(e.devices))
	for _, v := range variants {
		picked, err := pick(e.described, v.Devices)
		if err == nil {
			err = v.check(compiled)
		}
		if err != nil {
			return nil, fmt.Errorf("a variant of %s: %w", compiled.Name, err)
		}
		for _, d := range picked {
			chosen[d] = v
		}
	}
	loaded := &loadedProgram{compiled: compiled, model: sync.OnceValues(func() (*model.Model, error) {
		if e.model != nil {
			return e.model, nil
		}
		return model.Find("", []byte(p.model))
	})}
	loaded.libraries = map[*artifact.Kernel]*native.Library{}
	for d, v := range chosen {
		loaded.builds = append(loaded.builds, newBuild(e.devices[d], compiled, v))
	}
	e.programs[p] = loaded
	return loaded, nil
}

func (v *Variant) check(original *artifact.Program) error {
	for _, option := range strings.Fields(strings.Join(v.Options, " ")) {
		if len(option) >= 2 && slices.Contains([]string{"-D", "-U", "-I"}, option[:2]) {
			return fmt.Errorf("%s cannot change source that is already preprocessed; compile a variant with it", option)
		}
	}
	if v.Binary != nil && len(v.Binary) == 0 {
		return errors.New("its binary is empty")
	}
	if v.Program == nil {
		return nil
	}
	if v.Program.decode == nil {
		return errors.New("its program did not come from Embed or NewProgram")
	}
	compiled, err := v.Program.decode()
	if err != nil {
		return err
	}
	for _, k := range original.Kernels {
		other, err := find(compiled, k.Name)
		if err != nil {
			return err
		}
		if !slices.EqualFunc(k.Params, other.Params, func(a, b artifact.Param) bool {
			return a.Kind == b.Kind && (a.Kind != artifact.Value && a.Kind != artifact.Image || a.Type.Size == b.Type.Size && a.Type.Name == b.Type.Name)
		}) {
			return fmt.Errorf("its kernel %s has other parameters", k.Name)
		}
		if none := [3]int64{}; k.RequiredLocal != none && other.RequiredLocal != none && k.RequiredLocal != other.RequiredLocal {
			return fmt.Errorf("its kernel %s requires another work-group size", k.Name)
		}
	}
	return nil
}

func newBuild(d *device.Device, compiled *artifact.Program, v Variant) *build {
	if v.Program != nil {
		compiled, _ = v.Program.decode() // check has decoded it
	}
	b := &build{main: compiled, compiled: compiled, forDriver: len(v.Options) > 0 || v.Binary != nil}
	if d.IsNative() {
		b.unfit = "it runs native code, and no OpenCL driver"
		return b
	}
	b.branched, _ = fitProgram(d.Info, compiled)
	compiled = branchFor(d.Info, compiled)
	b.compiled = compiled
	var guards string
	b.unfit, guards = fitProgram(d.Info, compiled)
	// Warnings would be about the rewritten source, and some drivers print them.
	options := slices.Concat([]string{"-w"}, compiled.Options, compiled.VendorOptions[d.Info.OptionVendor], v.Options)
	if compiled.Language > 120 && !slices.ContainsFunc(options, func(o string) bool { return strings.HasPrefix(o, "-cl-std=") }) {
		options = append(options, fmt.Sprintf("-cl-std=CL%d.%d", compiled.Language/100, compiled.Language/10%10))
	}
	source := device.Source{Text: guards + compiled.Source, Options: strings.Join(options, " "), Binary: slices.Clone(v.Binary)}
	b.run = sync.OnceValues(func() (*device.Program, error) {
		built, err := d.Build(source)
		b.built.Store(built)
		return built, err
	})
	return b
}

var errNoDeviceFits = errors.New("no device can run it")

// noDevice is the error for when each device has a reason not to take part.
func (e *engine) noDevice(reasons []string) error {
	var text strings.Builder
	for d, reason := range reasons {
		if first := slices.Index(reasons, reason); first < d && strings.Contains(reason, "\n") {
			reason = fmt.Sprintf("the same as device %d", e.described[first].Number)
		}
		fmt.Fprintf(&text, "\n  device %d (%s): %s", e.described[d].Number, e.described[d].Name, reason)
	}
	// A driver that is not listed might have run it.
	return errors.Join(fmt.Errorf("%w:%s", errNoDeviceFits, text.String()), errors.Join(DriverProblems()...))
}
