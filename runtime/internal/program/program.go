// Package program builds a compiled program for a context's devices: by device and variant, on
// each one's driver or as native code. It says which devices can run a launch, and on which back end.
package program

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/machine"
)

// A Variant gives some devices code of their own.
type Variant struct {
	// Devices lists them, as the context's option does.
	Devices string
	// Compiled, if not nil, replaces the program.
	Compiled *artifact.Program
	// Options and Binary are for the devices' drivers.
	Options []string
	Binary  []byte
}

// A Program is a program on a context's devices. It is safe for concurrent use.
type Program struct {
	Compiled *artifact.Program

	machine *machine.Machine
	builds  []*build // for each device
	// preparing counts the builds that may outlast the launch which started them.
	preparing sync.WaitGroup
	// awaitedNative is the nanoseconds for which launches have put off a driver's build.
	awaitedNative atomic.Int64

	mu sync.Mutex
	// libraries has the native code of each kernel that has been launched.
	libraries map[*artifact.Kernel]*native.Library
}

// New checks a program's variants. It builds nothing.
func New(m *machine.Machine, compiled *artifact.Program, variants []Variant) (*Program, error) {
	chosen := make([]*Variant, len(m.Devices))
	for i := range variants {
		v := &variants[i]
		picked, err := machine.Pick(m.Described, v.Devices)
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
	p := &Program{Compiled: compiled, machine: m, libraries: map[*artifact.Kernel]*native.Library{}}
	for d, v := range chosen {
		b := newBuild(m.Devices[d], compiled, v)
		b.others = alternativesTo(v, variants, compiled)
		p.builds = append(p.builds, b)
	}
	return p, nil
}

// alternativesTo returns the programs of the variants that list the same devices as v, which may be nil.
func alternativesTo(v *Variant, variants []Variant, original *artifact.Program) (programs []*artifact.Program) {
	for i := range variants {
		if other := &variants[i]; v != nil && other != v && other.Devices == v.Devices && !other.isForDriver() {
			programs = append(programs, cmp.Or(other.Compiled, original))
		}
	}
	return programs
}

func (v *Variant) isForDriver() bool { return len(v.Options) > 0 || v.Binary != nil }

func (v *Variant) check(original *artifact.Program) error {
	for _, option := range strings.Fields(strings.Join(v.Options, " ")) {
		if len(option) >= 2 && slices.Contains([]string{"-D", "-U", "-I"}, option[:2]) {
			return fmt.Errorf("%s cannot change source that is already preprocessed; compile a variant with it", option)
		}
	}
	if v.Binary != nil && len(v.Binary) == 0 {
		return errors.New("its binary is empty")
	}
	if v.Compiled == nil {
		return nil
	}
	for _, k := range original.Kernels {
		other, err := find(v.Compiled, k.Name)
		if err != nil {
			return err
		}
		if !slices.EqualFunc(k.Params, other.Params, takesTheSame) {
			return fmt.Errorf("its kernel %s has other parameters", k.Name)
		}
		var none [3]int64
		if k.RequiredLocal != none && other.RequiredLocal != none && k.RequiredLocal != other.RequiredLocal {
			return fmt.Errorf("its kernel %s requires another work-group size", k.Name)
		}
	}
	return nil
}

func takesTheSame(a, b artifact.Param) bool {
	typed := a.Kind == artifact.Value || a.Kind == artifact.Image
	return a.Kind == b.Kind && (!typed || a.Type.Size == b.Type.Size && a.Type.Name == b.Type.Name)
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

// BuildAll builds the program, in parallel, on every driver that launches with the context's
// split may need. It fails if no device can run the program, or one with a variant cannot.
func (p *Program) BuildAll(split []float64) error {
	m := p.machine
	reasons := make([]string, len(p.builds))
	var group sync.WaitGroup
	for d, b := range p.builds {
		reasons[d] = b.unfit
		allNative := p.mayRunNatively(d) && m.WaitsForBuilds(split) && nativeKernels(b.main) == len(b.main.Kernels)
		if b.unfit != "" || allNative {
			continue
		}
		group.Go(func() {
			if _, err := b.run(); err != nil {
				reasons[d] = err.Error()
			}
		})
	}
	group.Wait()
	for d := range p.builds {
		if p.mayRunNatively(d) {
			reasons[d] = ""
		}
	}
	if !slices.Contains(reasons, "") {
		return fmt.Errorf("%s: %w", p.Compiled.Name, m.NoDevice(reasons))
	}
	for d, reason := range reasons {
		if reason != "" && p.builds[d].isVariant {
			return fmt.Errorf("%s: the variant for %s: %s", p.Compiled.Name, m.Described[d].Name, reason)
		}
	}
	return nil
}

// mayRunNatively reports whether a device has a way to run some of the kernels natively.
func (p *Program) mayRunNatively(d int) bool {
	b := p.builds[d]
	return p.machine.Devices[d].IsNative() || p.machine.Usual(d).IsNative() && !b.forDriver && nativeKernels(b.main) > 0
}

// nativeKernels counts those of a program that have native code.
func nativeKernels(p *artifact.Program) (n int) {
	for _, k := range p.Kernels {
		if native.Refusal(k) == nil {
			n++
		}
	}
	return n
}

// Binary returns the program as a device's driver has built it.
func (p *Program) Binary(d int) ([]byte, error) {
	if d < 0 || d >= len(p.builds) {
		return nil, fmt.Errorf("the context has no device at position %d", d)
	}
	name := p.machine.Described[d].Name
	if unfit := p.builds[d].unfit; unfit != "" {
		return nil, fmt.Errorf("%s: %s", name, unfit)
	}
	built, err := p.builds[d].run()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return built.Binary()
}

// Release frees the program's code, none of which may be running.
func (p *Program) Release() {
	p.preparing.Wait()
	for _, b := range p.builds {
		if built := b.built.Load(); built != nil {
			built.Release()
		}
	}
	for _, library := range p.libraries {
		library.Release()
	}
}
