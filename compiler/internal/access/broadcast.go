package access

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// One work-item may work out a place, and share it with its group through local memory:
//
//	if (get_local_id(0) == 0) base = out + get_group_id(0)*n;
//	barrier(CLK_LOCAL_MEM_FENCE);
//	base[get_local_id(0)] = ...;
//
// Local memory starts with no value, so if that store is the only one to its bytes, a load
// gets what it stored. That is assumed as the kernel is followed, and checked at the end.
// If it was wrong, the kernel is followed again without the assumption.

// A broadcast is what has been stored in an object in local memory, and which of it was loaded.
type broadcast struct{ stored, loaded []part }

// share notes a store to local memory, if its value is the same for the whole work-group.
func (a *analysis) share(p *pointer, size int64, parts []part) {
	// usesResult is set for a summary, which sees only some of the kernel's stores.
	t, ok := p.single()
	if !ok || t.object.space != types.Local || t.offset.Op != sym.Const || a.depth+a.unstructuredDepth > 0 || a.usesResult || a.rewritten[t.object.variable] {
		return
	}
	var u sym.Uniformity
	uniform, with := true, a.firstItems()
	parts = mapParts(parts, func(x *sym.Expr) *sym.Expr {
		x = a.Replace(x, 0, with)
		uniform = uniform && u.Holds(x)
		return x
	})
	a.spend(len(with))
	intoPrivate := func(p part) bool {
		return p.pointer != nil && slices.ContainsFunc(p.pointer.targets, func(t target) bool { return t.object.isVariable() })
	}
	if uniform && !slices.ContainsFunc(parts, intoPrivate) {
		b := &t.object.broadcast
		b.stored = overwrite(b.stored, t.offset.Value, size, asParts(value{parts: parts}, nil, t.offset.Value))
	}
}

// firstItems returns the work-item's index in the dimensions in which the guard makes it its group's first.
func (a *analysis) firstItems() map[*sym.Expr]*sym.Expr {
	with := make(map[*sym.Expr]*sym.Expr)
	for _, c := range a.guard.Conjuncts() {
		if isFirst := c.Op == sym.Equal && c.Y.Is(0) || c.Op == sym.Less && c.Y.Is(1); !isFirst {
			continue
		}
		id := unwrap(c.X, sym.Int)
		if id.Op != sym.Mod || id.X.Op != sym.Item || id.Y.Op != sym.LocalSize || id.X.Index != id.Y.Index {
			continue
		}
		group := a.Op(sym.Div, id.X, id.Y)
		with[id] = a.Const(0)
		with[group] = group
		with[id.X] = a.Op(sym.Mul, group, id.Y)
	}
	return with
}

// loadLocal returns the value of type t at a place in local memory.
func (a *analysis) loadLocal(at target, t *types.Type) value {
	b := &at.object.broadcast
	if at.offset.Op == sym.Const {
		inside := func(p part) bool { return at.offset.Value <= p.offset && p.end() <= at.offset.Value+t.Size() }
		if slices.ContainsFunc(b.stored, inside) {
			for _, p := range b.stored {
				if inside(p) && !slices.Contains(b.loaded, p) {
					b.loaded = append(b.loaded, p)
				}
			}
			return a.extract(b.stored, at.offset.Value, t)
		}
	}
	v := a.anything(t)
	for _, p := range asParts(v, t, 0) {
		a.derive(p.x, at.offset)
	}
	return v
}

// broadcastsHold reports whether all that was loaded has only one store. If not, it
// marks the variables at fault as rewritten.
func (a *analysis) broadcastsHold() bool {
	hold, wild := true, false
	var shared []*object
	for _, r := range a.records {
		wild = wild || r.object == nil && r.Kind != artifact.Read && (r.space == types.Local || r.space == types.Generic)
		if r.object != nil && len(r.object.broadcast.loaded) > 0 && !slices.Contains(shared, r.object) {
			shared = append(shared, r.object)
		}
	}
	for _, o := range shared {
		if wild && o.escaped || slices.ContainsFunc(o.broadcast.loaded, func(p part) bool { return a.storesTo(o, p) != 1 }) {
			a.rewritten[o.variable] = true
			hold = false
		}
	}
	return hold
}

// storesTo counts the records that may change a part of an object.
func (a *analysis) storesTo(o *object, p part) (n int) {
	for _, r := range a.records {
		apart := r.Offset.Op == sym.Const && r.Size.Op == sym.Const && (r.Offset.Value >= p.end() || r.Offset.Value+r.Size.Value <= p.offset)
		if r.object == o && r.Kind != artifact.Read && !apart {
			n++
		}
	}
	return n
}
