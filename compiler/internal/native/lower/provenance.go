package lower

// Which objects each access may reach. That says what its bounds are checked
// against, and which variables need memory.

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/types"
)

// A pendingAccess waits for the end of the round, when the values that loops carry are known.
type pendingAccess struct {
	stmt    *ir.Stmt
	pointer *ir.Value
	space   types.Space
	key     accessKey
}

// access emits a Load, Store or Atomic.
func (l *lowering) access(kind ir.Kind, p place, size int64, operands ...*ir.Value) *ir.Stmt {
	s := l.emit(kind, append([]*ir.Value{p.address}, operands...)...)
	s.Access = &ir.Access{Size: size, Count: 1, Used: 1, Places: []artifact.Pos{l.pos}, Volatile: p.volatile, Apart: l.apart}
	l.accesses = append(l.accesses, pendingAccess{s, p.address, p.space, p.key})
	return s
}

func (l *lowering) resolveAccesses() {
	for _, a := range l.accesses {
		l.pos = a.stmt.Pos
		reached := []*ir.Object{baseObject(a.pointer)}
		if reached[0] == nil {
			from, foreign := origins(a.pointer)
			reached = l.candidates(a.space, from, foreign)
		}
		a.stmt.Access.Objects = slices.DeleteFunc(slices.Clone(reached), func(o *ir.Object) bool {
			return o.Space == ir.Table && a.stmt.Kind != ir.Load
		})
		isPrivate := func(o *ir.Object) bool { return o.Space == ir.Private }
		switch {
		case a.space == types.Private && a.pointer != a.stmt.Args[0]:
			l.needMemory(reached)
		case !slices.ContainsFunc(reached, isPrivate):
		case a.space == types.Generic:
			l.private[a.key] = true
			l.learned = true
		default:
			l.refuse("a pointer to %s memory is made from one to private memory", a.space)
		}
	}
	for _, v := range l.Values {
		if v.Op == ir.Address && v.Object.Space == ir.Private && l.byObject[v.Object].source.AddrTaken {
			l.giveAddress(v.Object) // a kernel may compare it with another
		}
	}
}

// candidates returns the objects that a pointer into an address space may reach.
func (l *lowering) candidates(space types.Space, origins []*ir.Object, foreign bool) []*ir.Object {
	return slices.DeleteFunc(slices.Clone(l.objects), func(o *ir.Object) bool {
		if slices.Contains(origins, o) {
			return false
		}
		declared := types.Global
		switch v := l.byObject[o]; {
		case v != nil && !v.source.AddrTaken:
			return true
		case v != nil:
			declared = v.source.Type.Space
		case o.Space == ir.Local:
			declared = types.Local
		case o.Space == ir.Table || space == types.Constant:
			declared = types.Constant
		}
		return !foreign || declared != space && (space != types.Generic || declared == types.Constant)
	})
}

// needMemory moves to private memory what an access there may reach.
func (l *lowering) needMemory(objects []*ir.Object) {
	for _, o := range objects {
		v := l.byObject[o]
		if v == nil || v.source.Type.Space != types.Private {
			l.refuse("a generic pointer may point to private memory or to %s", o.Name)
		}
		if o.Space == ir.Table {
			l.makePrivate(v)
			l.learned = true
		}
		if !v.inMemory {
			l.moveToMemory(v)
		}
	}
}

// origins returns the objects from whose addresses a pointer is computed, and whether
// it may also come from memory or from an integer.
func origins(pointer *ir.Value) (objects []*ir.Object, foreign bool) {
	seen := map[*ir.Value]bool{}
	var visit func(values ...*ir.Value)
	visit = func(values ...*ir.Value) {
		for _, v := range values {
			if seen[v] {
				continue
			}
			seen[v] = true
			switch {
			case v.Op == ir.Address:
				objects = append(objects, v.Object)
			case v.Op == ir.Foreign:
				foreign = true
			case v.Op == ir.Add:
				visit(v.Args...)
			case v.Op == ir.Select, v.Op == ir.MinU, v.Op == ir.MaxU:
				visit(v.Args[len(v.Args)-2:]...)
			case v.IsPhi():
				visit(v.Inputs()...)
			}
		}
	}
	visit(pointer)
	return objects, foreign
}
