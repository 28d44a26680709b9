package access

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
)

// OpenCL aligns every buffer, so a kernel may cast a float pointer to one to a struct that is
// aligned to 32 bytes. The device's compiler may then move four members with one aligned
// instruction, though no single access is wide. So a buffer's address must suit every type to
// which a pointer into it is converted, and not only the sizes of its accesses.

// findCastAlignments sets the CastAlign of a kernel's parameters.
func findCastAlignments(k *artifact.Kernel, kernel *types.Func) {
	c := casts{kernel: kernel, visited: map[*types.Func]bool{}, of: map[*types.Var]int64{}, replaced: map[*types.Var]bool{}}
	c.visit(kernel)
	for v, align := range c.of {
		if c.replaced[v] {
			c.ofAny = max(c.ofAny, align)
		}
	}
	for i, v := range kernel.Params {
		p, align := &k.Params[i], max(c.of[v], c.ofAny)
		if p.IsBuffer() && align > p.Type.Align {
			p.CastAlign = align
		}
	}
}

type casts struct {
	kernel  *types.Func
	visited map[*types.Func]bool
	// of has the alignments for pointers that come straight from a parameter, and ofAny that for the rest.
	of    map[*types.Var]int64
	ofAny int64
	// replaced has the variables that may be made to point into another buffer.
	replaced map[*types.Var]bool
}

func (c *casts) visit(f *types.Func) {
	if c.visited[f] || !f.Defined() {
		return
	}
	c.visited[f] = true
	types.Inspect(f.Body, func(n types.Node) bool {
		switch n := n.(type) {
		case *types.Convert:
			c.convert(n)
		case *types.Deref:
			if alignedByTypedef(n.Type()) {
				c.note(n.Ptr, alignOfTarget(n.Ptr.Type()))
			}
		case *types.Member:
			if n.X.Type().Kind == types.Union {
				c.ofAny = max(c.ofAny, alignOfTargets(n.Type(), map[*types.Type]bool{}))
			}
		case *types.Assign:
			c.replace(n.LHS)
		case *types.AddrOf:
			c.replace(n.X)
		}
		return true
	})
	for _, callee := range f.Callees {
		c.visit(callee)
	}
}

func (c *casts) replace(lvalue types.Expr) {
	if ref, ok := lvalue.(*types.VarRef); ok {
		c.replaced[ref.Var] = true
	}
}

func (c *casts) convert(n *types.Convert) {
	from, to := n.X.Type(), n.Type()
	if _, null := n.X.(*types.IntConst); null || to.Kind != types.Pointer {
		return
	}
	if n.Kind == types.PtrToPtr && types.Identical(from.Elem, to.Elem) {
		return // only a qualifier or the address space changes
	}
	c.note(n.X, alignOfTarget(to))
	// A pointer that is read through the result has been converted too.
	c.ofAny = max(c.ofAny, alignOfTargets(to.Elem, map[*types.Type]bool{}))
}

func (c *casts) note(pointer types.Expr, align int64) {
	if v := c.source(pointer); v != nil {
		c.of[v] = max(c.of[v], align)
	} else {
		c.ofAny = max(c.ofAny, align)
	}
}

// alignedByTypedef reports whether a type asks for more than others that count as identical.
// An implicit conversion to such a type leaves no Convert in the tree.
func alignedByTypedef(t *types.Type) bool {
	if t.Record != nil {
		return t.Align() > t.Record.Align
	}
	return t.Align() > t.Size() || t.Kind == types.Array && t.Align() > t.Elem.Align()
}

// source returns the kernel's parameter from which an address is computed, or nil.
func (c *casts) source(x types.Expr) *types.Var {
	switch x := x.(type) {
	case *types.Load:
		if ref, ok := x.X.(*types.VarRef); ok && slices.Contains(c.kernel.Params, ref.Var) {
			return ref.Var
		}
	case *types.PtrAdd:
		return c.source(x.Ptr)
	case *types.Convert:
		if x.Kind == types.PtrToPtr {
			return c.source(x.X)
		}
	case *types.AddrOf:
		if object, ok := x.X.(*types.Deref); ok {
			return c.source(object.Ptr)
		}
	}
	return nil
}

// alignOfTarget returns the alignment of what a pointer points to, or 0 if that is in no buffer.
func alignOfTarget(pointer *types.Type) int64 {
	if space := pointer.Elem.Space; space == types.Private || space == types.Local {
		return 0
	}
	return pointer.Elem.Align()
}

// alignOfTargets returns the largest alignOfTarget among the pointers that a value holds or leads to.
func alignOfTargets(t *types.Type, seen map[*types.Type]bool) (align int64) {
	if seen[t] {
		return 0
	}
	seen[t] = true
	switch t.Kind {
	case types.Pointer:
		return max(alignOfTarget(t), alignOfTargets(t.Elem, seen))
	case types.Array:
		return alignOfTargets(t.Elem, seen)
	case types.Struct, types.Union:
		for _, f := range t.Record.Fields {
			align = max(align, alignOfTargets(f.Type, seen))
		}
	}
	return align
}
