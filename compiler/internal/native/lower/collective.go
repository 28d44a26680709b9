package lower

// Work-group functions. Each work-item leaves its value in local memory, the first one
// scans those, and each takes its result from there.

import (
	"math"
	"strings"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/abi"
)

// groupSize returns the product of LocalSize or EnqueuedSize.
func (l *lowering) groupSize(of ir.Op) *ir.Value {
	size := l.Int(ir.I64, 1)
	for dim := range uint64(3) {
		size = l.Op(ir.Mul, size, l.Leaf(of, ir.I64, dim))
	}
	return size
}

// exchange returns the place of a work-item's value.
func (l *lowering) exchange(item *ir.Value, t *types.Type) place {
	if l.exchanged == nil {
		l.exchanged = l.newObject(ir.Object{Name: "the work-group", Space: ir.Local, Param: -1, Size: 8 * abi.MaxGroup, Align: 8})
	}
	return place{address: l.advance(l.Of(ir.Address, l.exchanged), item, types.Basic(types.ULong), t.Size()), typ: t, space: types.Local}
}

// collective returns a function such as "reduce_add" of each work-item's value. Only "broadcast" uses broadcaster, a linear id.
func (l *lowering) collective(name string, t *types.Type, value, broadcaster *ir.Value) []*ir.Value {
	own := l.linear(ir.LocalID, ir.LocalSize)
	if name == "all" || name == "any" || strings.Contains(name, "_logical_") {
		value = l.truth(l.isTrue(value), t)
	}
	l.store(l.exchange(own, t), []*ir.Value{value})
	l.emit(ir.Barrier)
	var result []*ir.Value
	if name == "broadcast" {
		result = l.load(l.exchange(broadcaster, t))
	} else {
		result = l.scanned(name, own, t)
	}
	l.emit(ir.Barrier)
	return result
}

// broadcaster returns the linear id of the work-item that has the given local ids.
func (l *lowering) broadcaster(ids [][]*ir.Value) *ir.Value {
	item := l.Int(ir.I64, 0)
	for dim := len(ids) - 1; dim >= 0; dim-- {
		item = l.Op(ir.Add, l.Op(ir.Mul, item, l.Leaf(ir.LocalSize, ir.I64, uint64(dim))), ids[dim][0])
	}
	return item
}

func (l *lowering) scanned(name string, own *ir.Value, t *types.Type) []*ir.Value {
	op, identity := l.combiner(name[strings.LastIndex(name, "_")+1:], t)
	if strings.HasSuffix(name, "logical_and") {
		identity = l.Int(ir.I32, 1)
	}
	one := l.Int(ir.I64, 1)
	before := func(item *ir.Value) []*ir.Value { return l.load(l.exchange(l.Op(ir.Sub, item, one), t)) }
	l.branch(l.isTrue(own), nothing, func() {
		l.count(one, l.groupSize(ir.LocalSize), one, func(item *ir.Value) {
			at := l.exchange(item, t)
			l.store(at, []*ir.Value{l.round(l.Op(op, before(item)[0], l.load(at)[0]), t)})
		})
	})
	l.emit(ir.Barrier)
	switch {
	case strings.HasPrefix(name, "scan_inclusive"):
		return l.load(l.exchange(own, t))
	case strings.HasPrefix(name, "scan_exclusive"):
		return l.choose(l.isTrue(own), l.typesOf(t), func() []*ir.Value { return before(own) }, func() []*ir.Value { return []*ir.Value{identity} })
	}
	return before(l.groupSize(ir.LocalSize))
}

// combiner returns the operation that ends a work-group function's name, and the value that it leaves others alone with.
func (l *lowering) combiner(name string, t *types.Type) (ir.Op, *ir.Value) {
	held := heldType(t)
	number := func(n int64) *ir.Value { return l.convert(l.Int(ir.I32, n), types.Basic(types.Int), t) }
	least, most := l.Const(held, 0), l.Const(held, held.Ones())
	switch {
	case t.IsFloat():
		least, most = l.Float(held, math.Inf(-1)), l.Float(held, math.Inf(1))
	case t.IsSigned():
		least, most = l.Const(held, ^(held.Ones()>>1)), l.Const(held, held.Ones()>>1)
	}
	switch {
	case name == "add":
		return ir.Add, number(0)
	case name == "mul":
		return ir.Mul, number(1)
	case name == "min":
		return signedOp(t, ir.MinS), most
	case name == "max":
		return signedOp(t, ir.MaxS), least
	case t.IsFloat():
		l.refuse("a work-group's %s needs integers", name)
	case name == "and", name == "all":
		return ir.And, number(-1)
	case name == "xor":
		return ir.Xor, number(0)
	}
	return ir.Or, number(0)
}
