package launch

import (
	"fmt"
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
)

// A Kernel is the analysis of a kernel, joined with those of its variants.
type Kernel struct {
	// Kernel has whatever any variant forbids or requires.
	*artifact.Kernel
	// Variants has the program's own kernel, and then each other one that a device runs.
	Variants []*artifact.Kernel

	// uniformGroups says that the local size must divide the global size.
	uniformGroups bool
	params        []paramFacts
}

// paramFacts is what all variants together do with a parameter.
type paramFacts struct {
	read, written, shapes bool
	// align is the most that an access may ask of a buffer's address.
	align int64
}

// maxAlign is the alignment of a long16.
const maxAlign = 128

// NewKernel joins a kernel of p with its variants, which may repeat or be nil.
func NewKernel(p *artifact.Program, own *artifact.Kernel, variants ...*artifact.Kernel) (*Kernel, error) {
	for _, param := range own.Params {
		if param.Kind == artifact.Pipe || param.Kind == artifact.Queue {
			return nil, fmt.Errorf("kernel %s: parameter %s is a %s, which only an OpenCL host program can pass", own.Name, param.Name, param.Kind)
		}
	}
	joined := *own
	joined.Params = slices.Clone(own.Params)
	k := &Kernel{
		Kernel:        &joined,
		Variants:      []*artifact.Kernel{own},
		uniformGroups: p.Language < 200 || slices.Contains(p.Options, "-cl-uniform-work-group-size"),
		params:        make([]paramFacts, len(own.Params)),
	}
	for _, variant := range variants {
		if variant == nil || slices.Contains(k.Variants, variant) {
			continue
		}
		if err := k.join(variant); err != nil {
			return nil, err
		}
	}
	for _, variant := range k.Variants {
		k.addAccesses(variant)
	}
	return k, nil
}

// Shapes reports whether a value parameter can change regions or operation counts. One
// that cannot, such as a time step, is no part of a launch's shape.
func (k *Kernel) Shapes(param int) bool { return k.params[param].shapes }

func (k *Kernel) join(v *artifact.Kernel) error {
	var none [3]int64
	if k.RequiredLocal == none {
		k.RequiredLocal = v.RequiredLocal
	} else if v.RequiredLocal != none && v.RequiredLocal != k.RequiredLocal {
		return fmt.Errorf("the variants of kernel %s require different work-group sizes", k.Name)
	}
	k.Variants = append(k.Variants, v)
	k.Blockers = slices.Concat(k.Blockers, v.Blockers)
	k.AnyGroup = (k.SeesGroups || v.SeesGroups) && (k.AnyGroup || !k.SeesGroups) && (v.AnyGroup || !v.SeesGroups)
	k.SeesGroups = k.SeesGroups || v.SeesGroups
	k.NeedsWarp = k.NeedsWarp || v.NeedsWarp
	k.KeepsState = k.KeepsState || v.KeepsState
	k.LocalBytes = max(k.LocalBytes, v.LocalBytes)
	for i, other := range v.Params {
		param := &k.Params[i]
		param.ReadOnly = param.ReadOnly && other.ReadOnly
		param.Whole = param.Whole || other.Whole
		param.Declared = param.Declared || other.Declared
	}
	return nil
}

func (k *Kernel) addAccesses(v *artifact.Kernel) {
	for i, shapes := range v.Shaping() {
		k.params[i].shapes = k.params[i].shapes || shapes
	}
	for i, param := range v.Params {
		facts := &k.params[i]
		if param.IsBuffer() {
			facts.align = max(facts.align, param.Type.Align, min(param.CastAlign, maxAlign), 1)
		}
		if param.Whole || param.Declared {
			facts.align = max(facts.align, maxAlign) // its accesses are not all known
		}
	}
	for _, access := range v.Accesses {
		facts := &k.params[access.Param]
		facts.read = facts.read || access.Kind != artifact.Write
		facts.written = facts.written || access.Kind != artifact.Read
		// A cast may access the buffer as a wider type, whose alignment divides its size.
		align := int64(maxAlign)
		if size, ok := access.FixedSize(); ok {
			align = min(size&-size, maxAlign)
		}
		facts.align = max(facts.align, align)
	}
}
