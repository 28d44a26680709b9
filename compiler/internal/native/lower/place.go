package lower

// Lvalues, and reading and writing them.

import (
	"sort"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/types"
)

// A place is an lvalue. Every variable has an address, whether or not it needs memory.
type place struct {
	address *ir.Value
	typ     *types.Type
	space   types.Space
	// lanes, if it is not nil, selects lanes of the vector at address.
	lanes    []int
	volatile bool
	indexed  bool // it is reached through a pointer
	key      accessKey
}

// An accessKey names one inlined copy of an access in every round.
type accessKey struct {
	path uint64
	tok  int
}

func (l *lowering) variablePlace(v *types.Var) place {
	return place{address: l.Of(ir.Address, l.variable(v).object), typ: v.Type, space: v.Type.Space}
}

// pointee returns the place of a value of type t that lies where pointer points.
func (l *lowering) pointee(pointer types.Expr, address *ir.Value, t *types.Type) place {
	elem := pointer.Type().Elem
	key := accessKey{l.path, pointer.Range().Start<<20 + pointer.Range().End}
	return place{address: address, typ: t, space: elem.Space, volatile: elem.Volatile, indexed: true, key: key}
}

// within returns the place of a value of type t inside another.
func (l *lowering) within(outer place, offset int64, t *types.Type) place {
	outer.address = l.OpInt(ir.Add, outer.address, offset)
	outer.typ, outer.lanes = t, nil
	outer.volatile = outer.volatile || t.Volatile
	return outer
}

func (l *lowering) place(e types.Expr) place {
	switch e := e.(type) {
	case *types.VarRef:
		return l.variablePlace(e.Var)
	case *types.CompoundLit:
		l.declare(e.Var)
		l.initialise(e.Var)
		return l.variablePlace(e.Var)
	case *types.StringLit:
		return place{address: l.Of(ir.Address, l.stringObject(e)), typ: e.Type(), space: types.Constant}
	case *types.Deref:
		return l.pointee(e.Ptr, l.scalar(e.Ptr), e.Type())
	case *types.Member:
		return l.within(l.place(e.X), e.Offset, e.Type())
	case *types.Swizzle:
		vector := l.place(e.X)
		vector.typ, vector.lanes = e.Type(), e.Lanes
		return vector
	}
	lane := e.(*types.Lane)
	vector := l.place(lane.X)
	index := l.laneIndex(lane)
	if vector.lanes != nil {
		chosen := make([]*ir.Value, len(vector.lanes))
		for i, n := range vector.lanes {
			chosen[i] = l.Int(ir.I32, int64(n))
		}
		index = l.pick(chosen, index)
	}
	vector.address = l.advance(vector.address, index, types.Basic(types.UInt), e.Type().Size())
	vector.typ = e.Type()
	vector.lanes = nil
	vector.indexed = true
	return vector
}

// laneIndex returns an index that stays inside its vector.
func (l *lowering) laneIndex(e *types.Lane) *ir.Value {
	return l.OpInt(ir.MinU, l.narrow(l.scalar(e.Index)), e.X.Type().Len-1)
}

// pick returns values[index].
func (l *lowering) pick(values []*ir.Value, index *ir.Value) *ir.Value {
	chosen := values[len(values)-1]
	for i := len(values) - 2; i >= 0; i-- {
		chosen = l.Op(ir.Select, l.OpInt(ir.Eq, index, int64(i)), values[i], chosen)
	}
	return chosen
}

// advance returns address + index*scale, for an index of type t.
func (l *lowering) advance(address, index *ir.Value, t *types.Type, scale int64) *ir.Value {
	return l.Op(ir.Add, address, l.OpInt(ir.Mul, l.Typed(signedOp(t, ir.ConvertS), ir.I64, index), scale))
}

func (l *lowering) placeParts(p place) []part {
	if p.lanes == nil {
		return l.parts(p.typ)
	}
	elem := p.typ.Scalar()
	parts := make([]part, len(p.lanes))
	for i, lane := range p.lanes {
		parts[i] = part{int64(lane) * elem.Size(), elem}
	}
	return parts
}

// baseObject returns the object to whose address something is added, if that is plain to see.
func baseObject(address *ir.Value) *ir.Object {
	if address.Op == ir.Address {
		return address.Object
	}
	if address.Op != ir.Add {
		return nil
	}
	for _, arg := range address.Args {
		if arg.Op == ir.Address {
			return arg.Object
		}
	}
	for _, arg := range address.Args {
		if o := baseObject(arg); o != nil {
			return o
		}
	}
	return nil
}

func (l *lowering) isPrivate(p place) bool {
	if o := baseObject(p.address); o != nil {
		return o.Space == ir.Private
	}
	return p.space == types.Private || p.space == types.Generic && l.private[p.key]
}

// cellsAt returns the variable in whose cells a scalar lies, and which of its parts that overlaps.
func (l *lowering) cellsAt(p place, scalar part) (v *variable, at part, first, end int) {
	base, offset := p.address.SplitConstant()
	if base.Op != ir.Address || base.Object.Space != ir.Private || l.byObject[base.Object].inMemory {
		return nil, at, 0, 0
	}
	v, at = l.byObject[base.Object], part{offset + scalar.offset, scalar.typ}
	if at.offset < 0 || len(v.parts) == 0 || at.end() > v.parts[len(v.parts)-1].end() {
		return nil, at, 0, 0
	}
	if p.indexed && len(v.parts) > 1 {
		l.indexed++
	}
	first = sort.Search(len(v.parts), func(i int) bool { return v.parts[i].end() > at.offset })
	end = sort.Search(len(v.parts), func(i int) bool { return v.parts[i].offset >= at.end() })
	return v, at, first, end
}

func (l *lowering) cell(v *variable, i int) *ir.Value {
	return l.orUndef(l.env.get(v.first+i), heldType(v.parts[i].typ))
}

func (l *lowering) load(p place) (values []*ir.Value) {
	for _, scalar := range l.placeParts(p) {
		values = append(values, l.loadScalar(p, scalar))
	}
	return values
}

func (l *lowering) loadScalar(p place, scalar part) *ir.Value {
	if v, at, first, end := l.cellsAt(p, scalar); v != nil {
		var cells []*ir.Value
		for i := first; i < end; i++ {
			cells = append(cells, l.cell(v, i))
		}
		return l.extract(cells, v.parts[first:end], at)
	}
	p = l.within(p, scalar.offset, scalar.typ)
	if bits := l.fromTable(p.address, scalar.size()); bits != nil {
		return l.fromBits(bits, scalar.typ)
	}
	if cells := l.selectable(p); cells != nil {
		return l.loadSelected(cells)
	}
	if l.isPrivate(p) {
		return l.fromBits(l.loadPrivate(p, scalar.size()), scalar.typ)
	}
	load := l.access(ir.Load, p, scalar.size())
	return l.fromStored(l.Result(load, storedType(scalar.typ)), scalar.typ)
}

// fromTable returns the bits at a constant address in constant data, or nil.
func (l *lowering) fromTable(address *ir.Value, size int64) *ir.Value {
	base, offset := address.SplitConstant()
	if base.Op != ir.Address || offset < 0 || offset+size > int64(len(base.Object.Data)) {
		return nil
	}
	if pointers := base.Object.Pointers; pointers[offset&^7] != nil || pointers[(offset+size-1)&^7] != nil {
		return nil
	}
	var bits uint64
	for i, b := range base.Object.Data[offset : offset+size] {
		bits |= uint64(b) << (8 * i)
	}
	return l.Const(heldType(unsignedOf(size)), bits)
}

func (l *lowering) store(p place, values []*ir.Value) {
	parts := l.placeParts(p)
	for i, scalar := range parts {
		l.storeScalar(p, scalar, values[i])
	}
	if p.lanes == nil && p.typ.Lanes() == 3 && p.space != types.Private {
		padding := part{parts[2].end(), parts[2].typ} // written, so that four lanes can go at once
		l.storeScalar(p, padding, l.Const(heldType(padding.typ), 0))
	}
}

func (l *lowering) storeScalar(p place, scalar part, value *ir.Value) {
	if v, at, first, end := l.cellsAt(p, scalar); v != nil {
		if value.Name == "" && !l.inLibrary {
			value.Name = v.source.Name
		}
		for i := first; i < end; i++ {
			if v.parts[i].offset == at.offset && v.parts[i].typ.Kind == at.typ.Kind {
				l.set(v.first+i, value)
			} else {
				l.set(v.first+i, l.insert(l.cell(v, i), v.parts[i], value, at))
			}
		}
		return
	}
	p = l.within(p, scalar.offset, scalar.typ)
	if cells := l.selectable(p); cells != nil {
		l.storeSelected(cells, value)
		return
	}
	if l.isPrivate(p) {
		l.storePrivate(p, scalar.size(), l.toBits(value, scalar.typ))
		return
	}
	l.access(ir.Store, p, scalar.size(), l.toStored(value, scalar.typ))
}
