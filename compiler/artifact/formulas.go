package artifact

import (
	"math"
	"math/bits"
	"slices"

	"github.com/hpart/hpart/internal/sym"
)

// FixedSize returns the bytes of the access, if they are the same in every launch.
func (a *Access) FixedSize() (int64, bool) { return a.Size.Constant() }

// Dimensions returns the highest dimension of the range, counted from 1, on which the
// kernel's accesses depend. It is 0 if the analysis found none, or may have missed a second.
func (k *Kernel) Dimensions() int {
	var uses sym.Uses
	for _, a := range k.Accesses {
		uses |= a.Uses()
	}
	highest := bits.Len(uint(uses & sym.UsesItems))
	if highest == 1 && uses&sym.UsesUnknown != 0 {
		return 0
	}
	return highest
}

// Shaping reports for each parameter whether its value, if it is passed by value or
// is a sampler, can change a region, a count or a step.
func (k *Kernel) Shaping() []bool {
	shaping, seen := make([]bool, len(k.Params)), map[*sym.Expr]bool{}
	mark := func(e *sym.Expr) bool {
		if e.Op == sym.Arg {
			shaping[e.Index] = true
		}
		return true
	}
	for _, a := range k.Accesses {
		a.Walk(seen, mark)
	}
	for _, b := range k.Blocks {
		b.Guard.Walk(seen, mark)
	}
	for _, s := range k.Steps {
		s.Walk(seen, mark)
	}
	return shaping
}

// Widen returns a copy of the kernel in which the chosen accesses may touch any
// bytes of their buffers.
func (k *Kernel) Widen(chosen func(Access) bool) *Kernel {
	var table sym.Table
	one := table.Const(1)
	anywhere := table.New(sym.Node{Op: sym.Unknown, Type: sym.Long, Serial: math.MaxInt32})
	wide := *k
	wide.Params = slices.Clone(k.Params)
	wide.Accesses = slices.Clone(k.Accesses)
	for i := range wide.Accesses {
		if a := &wide.Accesses[i]; chosen(*a) {
			a.Formulas = sym.Formulas{Offset: anywhere, Size: one, Guard: one}
			a.Partial = true
		}
	}
	wide.Compact()
	return &wide
}

// Compact moves the kernel's formulas to a table of their own, whose IDs are dense.
func (k *Kernel) Compact() {
	var table sym.Table
	copies := map[*sym.Expr]*sym.Expr{}
	k.Accesses = slices.Clone(k.Accesses)
	for i := range k.Accesses {
		k.Accesses[i].Formulas = table.ImportAll(k.Accesses[i].Formulas, copies)
	}
	k.Blocks = slices.Clone(k.Blocks)
	for i := range k.Blocks {
		k.Blocks[i].Guard = table.Import(k.Blocks[i].Guard, copies)
	}
	k.Edges = slices.Clone(k.Edges)
	for i, e := range k.Edges {
		k.Edges[i] = Edge{e.Origin, table.Import(e.From, copies), table.Import(e.To, copies)}
	}
	k.Steps = slices.Clone(k.Steps)
	for i := range k.Steps {
		k.Steps[i].Formulas = table.ImportAll(k.Steps[i].Formulas, copies)
	}
}
