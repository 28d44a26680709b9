package hpart

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/hpart/hpart/compiler/artifact"
)

// A loadedKernel is a kernel on a context's devices, with its cached plans.
type loadedKernel struct {
	// Kernel is the analysis, with whatever any variant forbids or requires.
	*artifact.Kernel
	// versions has the program's own kernel, then each distinct variant.
	versions []*artifact.Kernel
	program  *loadedProgram
	facts    []paramFacts
	natives  []nativeVersion // for each device

	mu           sync.Mutex
	choices      map[string]*choice
	cachedPieces int

	proofs proofCache

	// shapes is for launches on managed memory. managed.mu guards it.
	shapes map[string]*shape
}

// paramFacts is what binding needs to know of a parameter.
type paramFacts struct {
	read, written bool
	// shapes says that a value can change regions or counts. Those that cannot,
	// such as a time step, stay out of the key of cached plans.
	shapes bool
	// align is the most that the kernel's accesses may ask of a buffer's address.
	align int64
}

// maxAlign is the alignment of a long16.
const maxAlign = 128

func (e *engine) kernel(k *Kernel) (*loadedKernel, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if loaded := e.kernels[k]; loaded != nil {
		return loaded, nil
	}
	if k == nil {
		return nil, errors.New("the kernel is nil")
	}
	program, err := e.load(k.program, nil)
	if err != nil {
		return nil, err
	}
	own, err := find(program.compiled, k.name)
	if err != nil {
		return nil, err
	}
	for _, p := range own.Params {
		if p.Kind == artifact.Pipe || p.Kind == artifact.Queue {
			return nil, fmt.Errorf("kernel %s: parameter %s is a %s, which only an OpenCL host program can pass", k.name, p.Name, p.Kind)
		}
	}
	merged := *own
	merged.Params = slices.Clone(own.Params)
	loaded := &loadedKernel{
		Kernel: &merged, versions: []*artifact.Kernel{own}, program: program,
		facts: make([]paramFacts, len(own.Params)), choices: map[string]*choice{}, shapes: map[string]*shape{},
	}
	for _, b := range program.builds {
		for _, variant := range []*artifact.Kernel{b.main.Kernel(k.name), b.compiled.Kernel(k.name)} {
			if variant == nil || slices.Contains(loaded.versions, variant) {
				continue
			}
			if err := loaded.addVariant(variant); err != nil {
				return nil, err
			}
		}
	}
	for _, version := range loaded.versions {
		loaded.learn(version)
	}
	for d := range e.devices {
		loaded.natives = append(loaded.natives, e.nativeVersion(loaded, d))
	}
	e.kernels[k] = loaded
	return loaded, nil
}

func (k *loadedKernel) addVariant(v *artifact.Kernel) error {
	if none := [3]int64{}; k.RequiredLocal == none {
		k.RequiredLocal = v.RequiredLocal
	} else if v.RequiredLocal != none && v.RequiredLocal != k.RequiredLocal {
		return fmt.Errorf("the variants of kernel %s require different work-group sizes", k.Name)
	}
	k.versions, k.Blockers = append(k.versions, v), slices.Concat(k.Blockers, v.Blockers)
	k.AnyGroup = (k.SeesGroups || v.SeesGroups) && (k.AnyGroup || !k.SeesGroups) && (v.AnyGroup || !v.SeesGroups)
	k.SeesGroups, k.NeedsWarp, k.KeepsState = k.SeesGroups || v.SeesGroups, k.NeedsWarp || v.NeedsWarp, k.KeepsState || v.KeepsState
	k.LocalBytes = max(k.LocalBytes, v.LocalBytes)
	for i, other := range v.Params {
		p := &k.Params[i]
		p.ReadOnly, p.Whole, p.Declared = p.ReadOnly && other.ReadOnly, p.Whole || other.Whole, p.Declared || other.Declared
	}
	return nil
}

// learn adds one version's accesses to the facts.
func (k *loadedKernel) learn(v *artifact.Kernel) {
	for i, shapes := range v.Shaping() {
		k.facts[i].shapes = k.facts[i].shapes || shapes
	}
	for i, p := range v.Params {
		if p.IsBuffer() {
			k.facts[i].align = max(k.facts[i].align, p.Type.Align, min(p.CastAlign, maxAlign), 1)
		}
		if p.Whole || p.Declared {
			k.facts[i].align = max(k.facts[i].align, maxAlign) // its accesses are not all known
		}
	}
	for _, a := range v.Accesses {
		f := &k.facts[a.Param]
		f.read, f.written = f.read || a.Kind != artifact.Write, f.written || a.Kind != artifact.Read
		// A cast may access the buffer as a wider type, whose alignment divides its size.
		if size, ok := a.FixedSize(); ok {
			f.align = max(f.align, min(size&-size, maxAlign))
		} else {
			f.align = max(f.align, maxAlign)
		}
	}
}
