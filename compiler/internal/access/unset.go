package access

// A device's compiler may leave out the store of a value that was never set, so
// that the buffer keeps what it held:
//
//	Pair p;
//	p.first = 1;
//	out[i] = p;    // may leave out[i].second as it was
//
// A kernel that copies such a value therefore overwrites nothing for certain, and
// its buffers are uploaded. Invariant: a bit of a variable's mask is set only if
// its bytes have been set on every path to here.

import (
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// maskBits is how many runs of bytes a variable is divided into, at most.
const maskBits = 62

// An initState follows how a variable without an initialiser gets its value.
type initState struct {
	size, run int64 // of the variable, and of the bytes that one bit stands for
	element   int64 // the size of the variable or, if it is an array, of an element

	// mask holds the bits that are set on the current path, as its one part, so that
	// jumps join it like a variable. It is nil for scalars and arrays of them.
	mask *object

	everSet   int64 // the bits that something may set
	readUnset int64 // the bits that are read where mask lacks them
	piecewise bool  // something sets less than an element
	copied    bool  // several scalars are read at once, and mask lacks one
}

// newInitState returns the initState of a private variable, or nil if it needs none.
func newInitState(v *types.Var) *initState {
	element := v.Type
	for element.Kind == types.Array {
		element = element.Elem
	}
	composite := element.IsRecord() || element.Kind == types.Vector
	if v.Storage != types.Auto || v.HasInit || !composite && v.Assigned || v.Type.Size() == 0 {
		return nil
	}
	f := &initState{size: v.Type.Size(), run: 1, element: element.Size()}
	for f.run*maskBits < f.size {
		f.run *= 2
	}
	if composite {
		f.mask = &object{variable: v, param: -1}
	}
	return f
}

// bits returns the bits that stand for any of the bytes from start to end.
func (f *initState) bits(start, end int64) int64 {
	start, end = max(start, 0), min(end, f.size)
	if start >= end {
		return 0
	}
	return 1<<((end+f.run-1)/f.run) - 1<<(start/f.run)
}

// valueBits returns the bits of a value of type t at an offset, without its padding.
func (f *initState) valueBits(t *types.Type, offset int64) (bits int64) {
	switch {
	case t.Size() <= f.run:
	case t.Kind == types.Vector:
		return f.bits(offset, offset+t.Len*t.Elem.Size())
	case t.Kind == types.Array && t.Len <= maskBits:
		for i := range t.Len {
			bits |= f.valueBits(t.Elem, offset+i*t.Elem.Size())
		}
		return bits
	case t.Kind == types.Struct:
		for _, field := range t.Record.Fields {
			bits |= f.valueBits(field.Type, offset+field.Offset)
		}
		return bits
	}
	return f.bits(offset, offset+t.Size())
}

// certain returns the bits that are set on all paths to here.
func (f *initState) certain() int64 {
	if f.mask == nil || len(f.mask.parts) == 0 {
		return 0
	}
	return commonBits(f.mask.parts[0].x, make(map[*sym.Expr]bool))
}

// commonBits returns the bits that x has whichever way its conditions go.
func commonBits(x *sym.Expr, seen map[*sym.Expr]bool) int64 {
	switch {
	case x.Op == sym.Const:
		return x.Value
	case x.Op != sym.Select:
		return 0
	case seen[x]:
		return -1
	}
	seen[x] = true
	return commonBits(x.Y, seen) & commonBits(x.Z, seen)
}

func (a *analysis) setMask(o *object, bits int64) {
	if o.init != nil && o.init.mask != nil {
		a.set(o.init.mask, []part{{typ: sym.Long, x: a.Const(bits)}})
	}
}

// noteChange is told that size bytes behind p change, or if !certain that they may.
func (a *analysis) noteChange(p *pointer, size int64, certain bool) {
	if p == nil {
		return // forgetExposed tells of each variable
	}
	for _, t := range p.targets {
		if !t.object.isVariable() {
			continue
		}
		start, end := t.extent(size)
		a.noteUse(&a.order.changes, t.object, start, end)
		f := t.object.init
		if f == nil {
			continue
		}
		f.everSet |= f.bits(start, end)
		f.piecewise = f.piecewise || size < f.element
		// An unstructured region's statements are followed in a row, whichever of them run.
		if certain && t.offset.Op == sym.Const && t.when.Is(1) && a.unstructuredDepth == 0 {
			partly := f.bits(0, start) | f.bits(end, f.size)
			a.setMask(t.object, f.certain()|f.bits(start, end)&^partly)
		}
	}
}

// extent returns the bytes of a variable that an access of some size can reach.
func (t target) extent(size int64) (start, end int64) {
	if t.offset.Op == sym.Const {
		return t.offset.Value, t.offset.Value + size
	}
	return 0, t.object.variable.Type.Size()
}

// noteRead is told that a value of type typ is read behind p: all of it, or if
// lanes is not nil those lanes.
func (a *analysis) noteRead(p *pointer, typ *types.Type, lanes []int) {
	if p == nil {
		return
	}
	for _, t := range p.targets {
		if t.object.isVariable() {
			a.noteReadOf(t, typ, lanes)
		}
	}
}

// noteCopy is told that any part of the variables that p points into may be read.
func (a *analysis) noteCopy(p *pointer) {
	if p == nil {
		return
	}
	for _, t := range p.targets {
		if t.object.isVariable() {
			a.noteReadOf(target{object: t.object, offset: a.Const(0)}, t.object.variable.Type, nil)
		}
	}
}

func (a *analysis) noteReadOf(t target, typ *types.Type, lanes []int) {
	start, end := t.extent(typ.Size())
	a.noteUse(&a.order.reads, t.object, start, end)
	f := t.object.init
	if f == nil || a.guard.Is(0) {
		return
	}
	var bits int64
	switch {
	case t.offset.Op != sym.Const:
		bits = f.valueBits(t.object.variable.Type, 0)
	case lanes == nil:
		bits = f.valueBits(typ, start)
	default:
		for _, lane := range lanes {
			bits |= f.valueBits(typ.Elem, start+int64(lane)*typ.Elem.Size())
		}
	}
	unset := bits &^ f.certain()
	if t.offset.Op == sym.Const {
		f.readUnset |= unset
	}
	several := len(lanes) > 1 || lanes == nil && (typ.IsRecord() || typ.Kind == types.Vector)
	f.copied = f.copied || several && unset != 0
}

// findUnset ends a run. It takes a program to set a scalar, or a variable that it
// only assigns whole, before it reads it, unless it sets it nowhere.
func (a *analysis) findUnset() {
	for _, o := range a.objects {
		if f := o.init; f != nil && (f.copied && f.piecewise || f.readUnset&^f.everSet != 0) {
			a.copiesUnset = true
		}
	}
}

// markUnsetWrites marks the writes of a kernel that copies values that were never set.
func (a *analysis) markUnsetWrites() {
	for i := range a.records {
		if r := &a.records[i]; a.copiesUnset && r.Kind == artifact.Write {
			r.Padded = true
		}
	}
}
