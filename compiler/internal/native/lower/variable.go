package lower

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/types"
)

const (
	// maxCellBytes is the size of the largest private variable that may live in registers.
	maxCellBytes = 1024
	// maxFrame bounds the private memory of a work-item.
	maxFrame = 1 << 20
)

// A variable lives in cells for as long as every access to it has a constant address.
type variable struct {
	source *types.Var
	object *ir.Object
	// pointee is the memory of a kernel's parameter.
	pointee *ir.Object

	parts    []part
	first    int // the cell of parts[0]
	inMemory bool
	loose    bool // it may be accessed at odd addresses
}

func (l *lowering) newObject(o ir.Object) *ir.Object {
	l.objects = append(l.objects, &o)
	return &o
}

// parameter returns what a kernel's parameter points to, or holds.
func (l *lowering) parameter(param *types.Var) *ir.Object {
	v := l.variable(param)
	if v.pointee == nil {
		v.pointee = &ir.Object{Name: param.Name, Param: param.Index}
		if t := param.Type; t.Kind == types.Pointer {
			l.objects = append(l.objects, v.pointee)
			if t.Elem.Space == types.Local {
				v.pointee.Space = ir.Local
			}
		}
	}
	return v.pointee
}

func (l *lowering) variable(source *types.Var) *variable {
	if v := l.variables[source]; v != nil {
		return v
	}
	t := source.Type
	v := &variable{source: source, object: l.newObject(ir.Object{Name: source.Name, Param: -1, Size: t.Size(), Align: t.Align()})}
	l.variables[source], l.byObject[v.object] = v, v
	switch {
	case t.Space == types.Local:
		v.object.Space = ir.Local
	case t.Space == types.Global || source.Extern:
		l.refuse("%s is a variable in global memory that outlives a launch", source.Name)
	case t.Space == types.Constant || isConstantArray(source):
		v.object.Space = ir.Table
		l.fillTable(v.object, source)
	default:
		l.makePrivate(v)
	}
	return v
}

// isConstantArray reports whether all work-items can share a private array.
func isConstantArray(v *types.Var) bool {
	return v.Type.Kind == types.Array && v.Type.Const && v.HasInit && !slices.ContainsFunc(v.Init, func(init types.Init) bool {
		switch init.Value.(type) {
		case *types.IntConst, *types.FloatConst:
			return false
		}
		return true
	})
}

func (l *lowering) makePrivate(v *variable) {
	o, t := v.object, v.source.Type
	o.Space, o.Data = ir.Private, nil
	o.Size = (o.Size + 3) &^ 3
	v.loose = isLoose(t, 0)
	if t.Size() > maxCellBytes {
		l.moveToMemory(v)
		return
	}
	v.parts = l.layout(t)
	v.first = l.newCells(len(v.parts))
}

// isLoose reports whether a type has bytes that a program may take for words, or words at odd offsets.
func isLoose(t *types.Type, offset int64) bool {
	switch t.Kind {
	case types.Array:
		return t.Elem.Size()%4 != 0 || isLoose(t.Elem, offset)
	case types.Struct, types.Union:
		return slices.ContainsFunc(t.Record.Fields, func(f *types.Field) bool { return isLoose(f.Type, offset+f.Offset) })
	}
	return offset%min(t.Scalar().Size(), 4) != 0
}

func (l *lowering) moveToMemory(v *variable) {
	v.inMemory = true
	l.loose = l.loose || v.loose
	l.learned = true
	l.giveAddress(v.object)
}

func (l *lowering) giveAddress(o *ir.Object) {
	if o.Offset != 0 {
		return
	}
	align := max(o.Align, 4)
	o.Offset = (max(l.frameSize, ir.FrameStart) + align - 1) / align * align
	l.frameSize = o.Offset + o.Size
	if l.frameSize > maxFrame {
		l.refuse("a work-item has more than %d bytes of private memory", maxFrame)
	}
}

// fillTable gives an object the contents of a constant variable.
func (l *lowering) fillTable(o *ir.Object, v *types.Var) {
	data := make([]byte, v.Type.Size()+8)
	o.Pointers = map[int64]*ir.Object{}
	exact := l.exact
	l.exact = true
	for _, init := range v.Init {
		if text, ok := init.Value.(*types.StringLit); ok {
			copy(data[init.Offset:init.Offset+text.Type().Size()], text.Value)
			continue
		}
		values := l.value(init.Value)
		for i, p := range l.parts(init.Value.Type()) {
			bits, at := l.toBits(values[i], p.typ), init.Offset+p.offset
			base, offset := bits.SplitConstant()
			delete(o.Pointers, at) // a later designator overrides an earlier one
			if base.Op == ir.Address && base.Object.Space == ir.Table && at%8 == 0 {
				o.Pointers[at] = base.Object
				bits = l.Int(ir.I64, offset)
			}
			if bits.Op != ir.Const {
				l.refuse("the initialiser of %s needs computing", v.Name)
			}
			copy(data[at:], binary.LittleEndian.AppendUint64(nil, bits.Aux)[:p.size()])
		}
	}
	l.exact = exact
	o.Data = data[:v.Type.Size()]
}

func (l *lowering) stringObject(text *types.StringLit) *ir.Object {
	if l.strings[text.Value] == nil {
		data := append([]byte(text.Value), 0)
		l.strings[text.Value] = l.newObject(ir.Object{Name: "a string", Space: ir.Table, Param: -1, Size: int64(len(data)), Align: 1, Data: data})
	}
	return l.strings[text.Value]
}

// inCells returns the variable if it is a private one that lives in cells.
func (l *lowering) inCells(source *types.Var) *variable {
	if source.Type.Space != types.Private {
		return nil
	}
	if v := l.variable(source); v.object.Space == ir.Private && !v.inMemory {
		return v
	}
	return nil
}

// declare brings a variable into scope, with no value.
func (l *lowering) declare(source *types.Var) {
	if v := l.inCells(source); v != nil {
		for i, p := range v.parts {
			l.set(v.first+i, l.undef(heldType(p.typ)))
		}
	}
}

func (l *lowering) declareIfNew(source *types.Var) {
	if v := l.inCells(source); v != nil && l.env.get(v.first) == nil {
		l.declare(source)
	}
}

func (l *lowering) forget(source *types.Var) {
	if v := l.variables[source]; v != nil {
		for i := range v.parts {
			l.set(v.first+i, nil)
		}
	}
}

func (l *lowering) initialise(source *types.Var) {
	if !source.HasInit || source.Type.Space != types.Private || l.variable(source).object.Space != ir.Private {
		return
	}
	whole := l.variablePlace(source)
	if len(source.Init) != 1 || source.Init[0].Value.Type().Size() != source.Type.Size() {
		l.clear(l.variable(source))
	}
	for _, init := range inMemoryOrder(source.Init) {
		at := l.within(whole, init.Offset, init.Value.Type())
		text, isText := init.Value.(*types.StringLit)
		if !isText {
			l.store(at, l.value(init.Value))
			continue
		}
		data := append([]byte(text.Value), make([]byte, text.Type().Size())...)
		for i, b := range data[:text.Type().Size()] {
			l.store(l.within(at, int64(i), unsignedOf(1)), []*ir.Value{l.Int(ir.I32, int64(b))})
		}
	}
}

// inMemoryOrder returns an initialiser's entries in the order in which drivers evaluate
// them, whatever the order of their designators. Entries that overlap keep their order.
func inMemoryOrder(entries []types.Init) []types.Init {
	sorted := slices.SortedFunc(slices.Values(entries), func(a, b types.Init) int { return cmp.Compare(a.Offset, b.Offset) })
	for i := 1; i < len(sorted); i++ {
		if before := sorted[i-1]; before.Offset+before.Value.Type().Size() > sorted[i].Offset {
			return entries
		}
	}
	return sorted
}

// clear fills a private variable with zeros.
func (l *lowering) clear(v *variable) {
	if !v.inMemory {
		for i, p := range v.parts {
			l.set(v.first+i, l.Const(heldType(p.typ), 0))
		}
		return
	}
	start := l.Of(ir.Address, v.object)
	l.count(l.Int(ir.I64, 0), l.Int(ir.I64, v.object.Size), l.Int(ir.I64, 4), func(offset *ir.Value) {
		l.storeWord(l.Op(ir.Add, start, offset), l.Int(ir.I32, 0), accessKey{})
	})
}
