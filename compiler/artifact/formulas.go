package artifact

import (
	"math"
	"slices"

	"github.com/hpart/hpart/compiler/internal/sym"
)

// Formulas is an opaque handle on symbolic expressions over a kernel's arguments,
// the work-item's index and loop counters. Package region evaluates them.
type Formulas = sym.Sealed

// FixedSize returns the bytes of the access, if they are the same in every launch.
func (a *Access) FixedSize() (int64, bool) { return sym.Open(a.Where).Size.Constant() }

// Shaping reports for each parameter whether its value, if it is passed by value,
// can change a region, a count or a step.
func (k *Kernel) Shaping() []bool {
	shaping, seen := make([]bool, len(k.Params)), map[*sym.Expr]bool{}
	mark := func(e *sym.Expr) bool {
		if e.Op == sym.Arg {
			shaping[e.Index] = true
		}
		return true
	}
	walk := func(sealed Formulas) {
		f := sym.Open(sealed)
		f.Offset.Walk(seen, mark)
		f.Size.Walk(seen, mark)
		f.Guard.Walk(seen, mark)
	}
	for _, a := range k.Accesses {
		walk(a.Where)
	}
	for _, b := range k.Blocks {
		walk(b.When)
	}
	for _, s := range k.Steps {
		walk(s.Where)
	}
	return shaping
}

// Widen returns a copy of the kernel in which the chosen accesses may touch any
// bytes of their buffers.
func (k *Kernel) Widen(chosen func(Access) bool) *Kernel {
	wide := *k
	wide.Params, wide.Accesses, wide.Blocks = slices.Clone(k.Params), slices.Clone(k.Accesses), slices.Clone(k.Blocks)
	var table sym.Table
	copies := map[*sym.Expr]*sym.Expr{}
	for i := range wide.Blocks {
		b := &wide.Blocks[i]
		b.When = sym.Seal(table.ImportAll(sym.Open(b.When), copies))
	}
	wide.Steps = slices.Clone(k.Steps)
	for i := range wide.Steps {
		s := &wide.Steps[i]
		s.Where = sym.Seal(table.ImportAll(sym.Open(s.Where), copies))
	}
	for i := range wide.Accesses {
		if a := &wide.Accesses[i]; chosen(*a) {
			anywhere := table.New(sym.Node{Op: sym.Unknown, Type: sym.Long, Serial: math.MaxInt32})
			a.Where, a.Partial = sym.Seal(sym.Formulas{Offset: anywhere, Size: table.Const(1), Guard: table.Const(1)}), true
		} else {
			a.Where = sym.Seal(table.ImportAll(sym.Open(a.Where), copies))
		}
	}
	return &wide
}
