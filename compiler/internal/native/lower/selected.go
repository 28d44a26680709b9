package lower

// Small private arrays that each lane indexes for itself. Selecting among the elements
// is quicker than a gather or a scatter, and keeps them in registers.

import (
	"math/bits"
	"slices"

	"github.com/hpart/hpart/compiler/internal/native/ir"
)

// maxSelected bounds the cells that one access may reach.
const maxSelected = 16

// A selection is the cells among which a scalar lies. They are period bytes apart.
type selection struct {
	variable *variable
	parts    []int
	period   int64
	// offset is the scalar's, from the first of the parts.
	offset *ir.Value
}

// selectable returns the cells that the scalar at p may be, or nil if it needs memory.
func (l *lowering) selectable(p place) *selection {
	v := l.byObject[baseObject(p.address)]
	if v == nil || !l.hints.Selected[v.source] || v.inMemory {
		return nil
	}
	offset := l.offsetIn(v.object, p.address)
	index, addend := offset.SplitConstant()
	s := &selection{variable: v, period: max(int64(1)<<min(ir.LowZeros(index), 16), p.typ.Size())}
	first := addend & (s.period - 1)
	for i, q := range v.parts {
		if q.offset == first+int64(len(s.parts))*s.period && q.typ.Kind == p.typ.Kind {
			s.parts = append(s.parts, i)
		}
	}
	reachesAll := first+int64(len(s.parts))*s.period >= v.object.Size
	if len(s.parts) == 0 || len(s.parts) > maxSelected || !reachesAll {
		return nil
	}
	s.offset = l.narrow(l.OpInt(ir.Add, offset, -first))
	return s
}

// offsetIn returns an address of which o is the baseObject, less the address of o.
func (l *lowering) offsetIn(o *ir.Object, address *ir.Value) *ir.Value {
	if address.Op == ir.Address {
		return l.Int(ir.I64, 0)
	}
	base, rest := address.Args[0], address.Args[1]
	if baseObject(base) != o {
		base, rest = rest, base
	}
	return l.Op(ir.Add, l.offsetIn(o, base), rest)
}

// checkSelection reports an access that is at none of the cells, and returns whether it is at one.
func (l *lowering) checkSelection(fault ir.Kind, s *selection) *ir.Value {
	inside := l.OpInt(ir.LtU, s.offset, int64(len(s.parts))*s.period)
	l.fork(l.Op(ir.Not, inside), 0, true, func() { l.emit(fault).Name = s.variable.source.Name }, nothing)
	return inside
}

// loadSelected halves the candidates by each bit of the index.
func (l *lowering) loadSelected(s *selection) *ir.Value {
	var values []*ir.Value
	for _, i := range s.parts {
		values = append(values, l.cell(s.variable, i))
	}
	for bit := bits.TrailingZeros64(uint64(s.period)); len(values) > 1; bit++ {
		odd := l.OpInt(ir.LtS, l.OpInt(ir.Shl, s.offset, int64(31-bit)), 0)
		var chosen []*ir.Value
		for pair := range slices.Chunk(values, 2) {
			chosen = append(chosen, l.Op(ir.Select, odd, pair[len(pair)-1], pair[0]))
		}
		values = chosen
	}
	return l.Op(ir.Select, l.checkSelection(ir.BadRead, s), values[0], l.Const(values[0].Type, 0))
}

func (l *lowering) storeSelected(s *selection, value *ir.Value) {
	l.checkSelection(ir.BadWrite, s)
	for n, i := range s.parts {
		hit := l.OpInt(ir.Eq, s.offset, int64(n)*s.period)
		l.set(s.variable.first+i, l.Op(ir.Select, hit, value, l.cell(s.variable, i)))
	}
}
