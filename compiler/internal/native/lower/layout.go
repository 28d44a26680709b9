package lower

// How values of OpenCL's types are taken apart, and how the parts lie in memory.

import (
	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/types"
)

// maxParts bounds a struct that is used as one value.
const maxParts = 8192

// A part is one scalar inside a value. Padding and the bytes of a union are unsigned parts.
type part struct {
	offset int64
	typ    *types.Type
}

func (p part) size() int64 { return p.typ.Size() }
func (p part) end() int64  { return p.offset + p.size() }

func unsignedOf(size int64) *types.Type {
	return types.Basic(map[int64]types.Kind{1: types.UChar, 2: types.UShort, 4: types.UInt, 8: types.ULong}[size])
}

// parts returns the scalars of a value of type t. A vector has one for each lane.
func (l *lowering) parts(t *types.Type) []part {
	switch t.Kind {
	case types.Void:
		return nil
	case types.Vector:
		return l.layout(t)[:t.Len]
	}
	return l.layout(t)
}

// layout returns parts that cover every byte of t.
func (l *lowering) layout(t *types.Type) []part {
	if t.Size() > 4*maxParts {
		l.refuse("a value of %d bytes is too large", t.Size())
	}
	return l.appendLayout(nil, t, 0)
}

func (l *lowering) appendLayout(parts []part, t *types.Type, offset int64) []part {
	end := offset
	add := func(inner *types.Type, at int64) {
		parts = l.appendLayout(appendWords(parts, end, at, 4), inner, at)
		end = at + inner.Size()
	}
	switch t.Kind {
	case types.Vector:
		for at := int64(0); at < t.Size(); at += t.Elem.Size() {
			add(t.Elem, offset+at)
		}
	case types.Array:
		for i := range t.Len {
			add(t.Elem, offset+i*t.Elem.Size())
		}
	case types.Struct:
		for _, field := range t.Record.Fields {
			add(field.Type, offset+field.Offset)
		}
	case types.Union:
	case types.Opaque, types.Pipe, types.BlockPtr, types.Function:
		l.refuse("the type %s needs an OpenCL driver", t)
	case types.Sampler:
		return append(parts, part{offset, unsignedOf(4)})
	default:
		return append(parts, part{offset, t})
	}
	return appendWords(parts, end, offset+t.Size(), 4)
}

// appendWords covers the bytes from offset to end with aligned unsigned parts.
func appendWords(parts []part, offset, end, widest int64) []part {
	for offset < end {
		size := widest
		for offset%size != 0 || offset+size > end {
			size /= 2
		}
		parts = append(parts, part{offset, unsignedOf(size)})
		offset += size
	}
	return parts
}

// heldType returns the type in which a scalar is computed.
func heldType(t *types.Type) ir.Type {
	switch {
	case t.Kind == types.Double:
		return ir.F64
	case t.IsFloat():
		return ir.F32
	case t.Size() == 8 && t.Kind != types.Sampler:
		return ir.I64
	}
	return ir.I32
}

// storedType returns the type in which a scalar is loaded and stored.
func storedType(t *types.Type) ir.Type {
	if t.Kind == types.Half {
		return ir.I32
	}
	return heldType(t)
}

func (l *lowering) typesOf(t *types.Type) (kinds []ir.Type) {
	for _, p := range l.parts(t) {
		kinds = append(kinds, heldType(p.typ))
	}
	return kinds
}

func (l *lowering) narrow(v *ir.Value) *ir.Value { return l.Typed(ir.ConvertU, ir.I32, v) }

// wrap reduces an I32 to the range of a char or short.
func (l *lowering) wrap(v *ir.Value, t *types.Type) *ir.Value {
	switch spare := 32 - 8*t.Size(); {
	case spare <= 0 || !t.IsInteger() || v.Op == ir.Undef:
		return v
	case t.IsSigned():
		return l.OpInt(ir.ShrS, l.OpInt(ir.Shl, v, spare), spare)
	}
	return l.OpInt(ir.And, v, 1<<(8*t.Size())-1)
}

// fromStored returns the scalar that was loaded as v.
func (l *lowering) fromStored(v *ir.Value, t *types.Type) *ir.Value {
	switch t.Kind {
	case types.Half:
		return l.orInstruction(ir.FromHalf, v, l.library("half_to_float", typed{v, unsignedOf(2)}))
	case types.Pointer:
		return l.Op(ir.Foreign, v)
	case types.Bool: // its byte may hold anything, and proofs of bounds take it for 0 or 1
		return l.truth(l.isTrue(v), t)
	}
	return l.wrap(v, t)
}

// toStored returns what is stored for a scalar. Bits beyond its size are dropped by the store.
func (l *lowering) toStored(v *ir.Value, t *types.Type) *ir.Value {
	if t.Kind == types.Half {
		return l.orInstruction(ir.ToHalf, v, l.library("to_half_rte", typed{v, types.Basic(types.Float)}))
	}
	return v
}

// orInstruction returns the conversion op of v, which the library has computed, by an instruction if the processor has it.
func (l *lowering) orInstruction(op ir.Op, v, computed *ir.Value) *ir.Value {
	if computed.Op == ir.Const {
		return computed
	}
	return l.Op(ir.Select, l.Leaf(ir.Halves, ir.Bool, 0), l.Typed(op, computed.Type, v), computed)
}

// toBits returns the bytes of a scalar as an integer that zeros extend.
func (l *lowering) toBits(v *ir.Value, t *types.Type) *ir.Value {
	unsigned := unsignedOf(t.Size())
	if v.Op == ir.Undef {
		return l.Int(heldType(unsigned), 0)
	}
	return l.wrap(l.Typed(ir.Bitcast, heldType(unsigned), l.toStored(v, t)), unsigned)
}

func (l *lowering) fromBits(bits *ir.Value, t *types.Type) *ir.Value {
	return l.fromStored(l.Typed(ir.Bitcast, storedType(t), bits), t)
}

// extract returns the scalar that lies at want, among values that lie at parts.
func (l *lowering) extract(values []*ir.Value, parts []part, want part) *ir.Value {
	if want.size() == 8 && overlapping(parts, want) > 1 {
		low := l.extract(values, parts, part{want.offset, unsignedOf(4)})
		high := l.extract(values, parts, part{want.offset + 4, unsignedOf(4)})
		return l.fromBits(l.Op(ir.Pack, low, high), want.typ)
	}
	t := heldType(unsignedOf(want.size()))
	bits := l.Int(t, 0)
	for i, p := range parts {
		if p.end() <= want.offset || p.offset >= want.end() {
			continue
		}
		if p.offset == want.offset && p.typ.Kind == want.typ.Kind {
			return values[i]
		}
		piece := l.OpInt(ir.ShrU, l.toBits(values[i], p.typ), 8*max(want.offset-p.offset, 0))
		bits = l.Op(ir.Or, bits, l.OpInt(ir.Shl, l.Typed(ir.ConvertU, t, piece), 8*max(p.offset-want.offset, 0)))
	}
	return l.fromBits(l.wrap(bits, unsignedOf(want.size())), want.typ)
}

func overlapping(parts []part, with part) (n int) {
	for _, p := range parts {
		if p.end() > with.offset && p.offset < with.end() {
			n++
		}
	}
	return n
}

// insert returns what the scalar old, at into, is once v has been written at from.
func (l *lowering) insert(old *ir.Value, into part, v *ir.Value, from part) *ir.Value {
	written := l.extract([]*ir.Value{v}, []part{from}, part{into.offset, unsignedOf(into.size())})
	switch {
	case from.offset == into.offset && from.typ.Kind == into.typ.Kind:
		return v
	case from.offset <= into.offset && from.end() >= into.end():
		return l.fromBits(written, into.typ)
	}
	first, end := max(from.offset, into.offset)-into.offset, min(from.end(), into.end())-into.offset
	replaced := int64(1)<<(8*end) - int64(1)<<(8*first)
	kept := l.OpInt(ir.And, l.toBits(old, into.typ), ^replaced)
	return l.fromBits(l.Op(ir.Or, kept, written), into.typ)
}

// reinterpret returns the value of type to that lies at offset in a value of type from.
func (l *lowering) reinterpret(values []*ir.Value, from, to *types.Type, offset int64) (result []*ir.Value) {
	parts := l.parts(from)
	for _, want := range l.parts(to) {
		result = append(result, l.extract(values, parts, part{offset + want.offset, want.typ}))
	}
	return result
}
