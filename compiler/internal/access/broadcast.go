package access

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/internal/sym"
)

// One work-item may work out a place, and share it with its group through local memory:
//
//	if (get_local_id(0) == 0) base = out + get_group_id(0)*n;
//	barrier(CLK_LOCAL_MEM_FENCE);
//	base[get_local_id(0)] = ...;
//
// Local memory starts with no value, so if all stores to some bytes are of this kind and outside
// loops, a load gets what the last one stored. So it does if there is one store, in a loop, that the
// group's first work-item is sure to have made in the same iteration. That is assumed as the kernel is
// followed, and checked at the end. If it was wrong, the kernel is followed again without the assumption.

// A broadcast is what has been stored in an object in local memory, which of it was loaded,
// and which was counted on from by an atomic.
type broadcast struct {
	stored, loaded, counted []part
	// inLoop has, by the offset of each part that a loop stores, the conditions under which it does.
	inLoop map[int64][]*sym.Expr
	// uniform must all be the same for the work-group, which only the end of their loops can show.
	uniform []*sym.Expr
}

// broadcastAt returns the place in local memory to which p points, if its stores can be followed here.
func (a *analysis) broadcastAt(p *pointer) (at target, ok bool) {
	// usesResult is set for a summary, which sees only some of the kernel's stores.
	at, ok = p.single()
	ok = ok && at.object.space == types.Local && at.offset.Op == sym.Const && !a.rewritten[at.object.variable]
	return at, ok && a.uncounted+a.unstructuredDepth == 0 && !a.usesResult && !a.guard.Is(0)
}

// share follows the store that has just been recorded, if it is to local memory and its
// value is the same for the whole work-group.
func (a *analysis) share(p *pointer, size int64, parts []part) {
	at, ok := a.broadcastAt(p)
	if !ok {
		return
	}
	var u sym.Uniformity
	with, isFirst := a.leader()
	var values []*sym.Expr
	parts = mapParts(asParts(value{parts: parts}, nil, at.offset.Value), func(x *sym.Expr) *sym.Expr {
		x = a.Replace(x, 0, with)
		values = append(values, x)
		return x
	})
	a.spend(len(with))
	b := &at.object.broadcast
	earlier := overlapping(b.stored, at.offset.Value, size)
	switch {
	case slices.ContainsFunc(parts, pointsToPrivate):
		return
	case a.depth > 0:
		if isFirst && len(earlier) == 0 {
			a.shareInLoop(b, parts, values, with)
			b.stored = overwrite(b.stored, at.offset.Value, size, parts)
		}
		return
	case !allUniform(values, &u):
		return
	}
	covered := int64(0)
	for _, p := range parts {
		covered += p.end() - p.offset
	}
	if len(earlier) > 0 {
		happens := a.Replace(a.guard, 0, with)
		if !isFirst || !u.Holds(happens) {
			happens = a.unknown(sym.Bool)
		}
		chosen := a.chooseParts(happens, parts, earlier)
		if len(chosen) != len(parts) || len(chosen) != len(earlier) {
			return
		}
		parts = chosen
	}
	stored := overwrite(b.stored, at.offset.Value, size, parts)
	a.records[len(a.records)-1].followed = covered == size && len(stored) == len(b.stored)-len(earlier)+len(parts)
	b.stored = stored
}

// shareInLoop notes what must hold for a load to get some parts, which are made of values and
// which the work-item with the index leader stores in a loop.
func (a *analysis) shareInLoop(b *broadcast, parts []part, values []*sym.Expr, leader map[*sym.Expr]*sym.Expr) {
	picksLeader := func(c *sym.Expr) bool { return a.Replace(c, 0, leader).Is(1) }
	conditions := slices.DeleteFunc(a.guard.Conjuncts(), picksLeader)
	b.uniform = slices.Concat(b.uniform, values, conditions)
	if b.inLoop == nil {
		b.inLoop = make(map[int64][]*sym.Expr)
	}
	for _, p := range parts {
		b.inLoop[p.offset] = conditions
	}
}

// isSurelyStored reports whether the store of a part has been made, as far as it is in a loop.
func (a *analysis) isSurelyStored(b *broadcast, p part) bool {
	return !slices.ContainsFunc(b.inLoop[p.offset], func(c *sym.Expr) bool { return !slices.Contains(a.guard.Conjuncts(), c) })
}

func allUniform(exprs []*sym.Expr, u *sym.Uniformity) bool {
	return !slices.ContainsFunc(exprs, func(x *sym.Expr) bool { return !u.Holds(x) })
}

func pointsToPrivate(p part) bool {
	return p.pointer != nil && slices.ContainsFunc(p.pointer.targets, func(t target) bool { return t.object.isVariable() })
}

// overlapping returns the parts that have some of the size bytes at offset.
func overlapping(parts []part, offset, size int64) []part {
	return slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return p.end() <= offset || offset+size <= p.offset })
}

// loadLocal returns the value of type t at a place in local memory.
func (a *analysis) loadLocal(at target, t *types.Type) value {
	b := &at.object.broadcast
	if at.offset.Op == sym.Const {
		known := overlapping(b.stored, at.offset.Value, t.Size())
		known = slices.DeleteFunc(known, func(p part) bool { return !a.isSurelyStored(b, p) })
		for _, p := range known {
			if !slices.Contains(b.loaded, p) {
				b.loaded = append(b.loaded, p)
			}
		}
		if len(known) > 0 {
			return a.extract(known, at.offset.Value, t)
		}
	}
	v := a.anything(t)
	for _, p := range asParts(v, t, 0) {
		a.derive(p.x, at.offset)
	}
	return v
}

// takeSlot returns the result of an atomic that adds 1 at p, or nil. If that is all that
// changes a shared counter, it counts no further than the group has work-items.
func (a *analysis) takeSlot(p place) *sym.Expr {
	at, ok := a.broadcastAt(p.pointer)
	if !ok || a.depth > 0 || !p.typ.IsInteger() {
		return nil
	}
	b := &at.object.broadcast
	counter := partAt(b.stored, part{offset: at.offset.Value, typ: intType(p.typ)})
	if counter.x == nil {
		return nil
	}
	b.counted = append(b.counted, counter)
	b.stored = overwrite(b.stored, counter.offset, p.typ.Size(), nil)
	items := a.Const(1)
	for d := range int32(3) {
		items = a.Op(sym.Mul, items, a.New(sym.Node{Op: sym.LocalSize, Index: d}))
	}
	before := a.Op(sym.Min, a.Op(sym.Max, a.unknown(sym.Int), a.Const(0)), a.Op(sym.Sub, items, a.Const(1)))
	return a.modular(sym.Add, counter.x, before, counter.typ)
}

// broadcastsHold reports whether all that was loaded or counted on from changes only as was
// assumed. If not, it marks the variables at fault as rewritten.
func (a *analysis) broadcastsHold() bool {
	hold, wild := true, false
	var shared []*object
	for _, r := range a.records {
		wild = wild || r.object == nil && r.Kind != artifact.Read && (r.space == types.Local || r.space == types.Generic)
		if r.object != nil && len(r.object.broadcast.loaded)+len(r.object.broadcast.counted) > 0 && !slices.Contains(shared, r.object) {
			shared = append(shared, r.object)
		}
	}
	for _, o := range shared {
		isChanged := func(p part) bool {
			all, unfollowed := a.storesTo(o, p)
			return all > 1 && unfollowed > 0
		}
		isCountedElsewhere := func(p part) bool {
			_, unfollowed := a.storesTo(o, p)
			return unfollowed != 1
		}
		b := &o.broadcast
		differs := len(b.uniform) > 0 && !allUniform(b.uniform, &sym.Uniformity{Unknowns: a.derivedUniform()})
		if wild && o.escaped || differs || slices.ContainsFunc(b.loaded, isChanged) || slices.ContainsFunc(b.counted, isCountedElsewhere) {
			a.rewritten[o.variable] = true
			hold = false
		}
	}
	return hold
}

// storesTo counts the records that may change a part of an object, until two are found that share has not followed.
func (a *analysis) storesTo(o *object, p part) (all, unfollowed int) {
	const shallow = 16
	for _, r := range a.records {
		if r.object != o || r.Kind == artifact.Read || unfollowed > 1 {
			continue
		}
		startsBefore := a.Op(sym.Less, r.Offset, a.Const(p.end()))
		endsAfter := a.Op(sym.Less, a.Const(p.offset), a.Op(sym.Add, r.Offset, r.Size))
		overlaps := a.Op(sym.And, startsBefore, endsAfter)
		if overlaps.Is(0) || overlaps.Depth <= shallow && !region.Possible(overlaps) {
			continue
		}
		all++
		if !r.followed {
			unfollowed++
		}
	}
	return all, unfollowed
}
