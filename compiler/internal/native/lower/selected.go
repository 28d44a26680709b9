package lower

// Small private arrays that each lane indexes for itself. Comparing the index with
// every element's is quicker than a gather or a scatter, and keeps them in registers.

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/native/ir"
)

const maxSelected = 16

// selectable returns the variable among whose cells the scalar at p is selected, or nil.
func (l *lowering) selectable(p place) *variable {
	v := l.byObject[baseObject(p.address)]
	if v == nil || !l.hints.Selected[v.source] || v.inMemory || len(v.parts) == 0 || len(v.parts) > maxSelected {
		return nil
	}
	if slices.ContainsFunc(v.parts, func(q part) bool { return q.typ.Kind != p.typ.Kind || q.offset%q.size() != 0 }) {
		return nil
	}
	return v
}

// selections returns, for each cell, whether p is there. Where it is at none, the access is reported.
func (l *lowering) selections(fault ir.Kind, v *variable, p place) (hits []*ir.Value) {
	offset := l.Op(ir.Sub, l.narrow(p.address), l.narrow(l.Of(ir.Address, v.object)))
	for _, q := range v.parts {
		hits = append(hits, l.OpInt(ir.Eq, offset, q.offset))
	}
	l.branch(l.OpInt(ir.LtU, offset, v.object.Size), nothing, func() {
		l.emit(fault).Name = v.source.Name
	})
	return hits
}

func (l *lowering) loadSelected(v *variable, p place) *ir.Value {
	value := l.Const(heldType(p.typ), 0)
	for i, hit := range l.selections(ir.BadRead, v, p) {
		value = l.Op(ir.Select, hit, l.cell(v, i), value)
	}
	return value
}

func (l *lowering) storeSelected(v *variable, p place, value *ir.Value) {
	for i, hit := range l.selections(ir.BadWrite, v, p) {
		l.set(v.first+i, l.Op(ir.Select, hit, value, l.cell(v, i)))
	}
}
