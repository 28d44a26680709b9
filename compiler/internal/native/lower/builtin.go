package lower

// The builtins that are more than arithmetic on lanes.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/types"
)

func (l *lowering) builtin(c *types.Call, args [][]*ir.Value) []*ir.Value {
	switch b := c.Builtin; b.Class {
	case types.ClassWorkItem:
		return []*ir.Value{l.workItem(b.Name, args)}
	case types.ClassInteger, types.ClassCommon, types.ClassMath, types.ClassSpecial, types.ClassNative, types.ClassGeometric:
		return l.fromLibrary(c, args)
	case types.ClassRelational:
		return l.relational(c, args)
	case types.ClassConvert:
		return l.explicitConversion(c, args[0])
	case types.ClassAsType:
		return l.reinterpret(args[0], c.Args[0].Type(), c.Type(), 0)
	case types.ClassShuffle:
		return l.shuffle(c, args)
	case types.ClassBarrier:
		l.emit(ir.Barrier)
	case types.ClassFence:
		if b.Name == "wait_group_events" {
			l.emit(ir.Barrier)
		} else {
			l.emit(ir.Fence)
		}
	case types.ClassWorkGroup:
		return l.collective(strings.TrimPrefix(b.Name, "work_group_"), c.Type(), args[0][0], l.broadcaster(args[1:]))
	case types.ClassSubGroup:
		return l.subGroup(c, args)
	case types.ClassAddressSpace:
		return []*ir.Value{l.addressSpace(c, args[0][0])}
	case types.ClassMemory:
		l.moveBytes(c, args)
		return args[0]
	case types.ClassAtomic:
		return l.atomic(c, args)
	case types.ClassVLoad, types.ClassVStore:
		return l.vectorAccess(c, args)
	case types.ClassAsyncCopy:
		l.asyncCopy(c, args)
		return args[len(args)-1]
	case types.ClassImageRead, types.ClassImageWrite, types.ClassImageQuery:
		return l.image(c, args)
	case types.ClassPrefetch:
	case types.ClassHint:
		if c.Type().Kind != types.Void {
			return args[0]
		}
	default:
		l.refuse("%s needs an OpenCL driver", b.Name)
	}
	return nil
}

func (l *lowering) workItem(name string, args [][]*ir.Value) *ir.Value {
	switch name {
	case "get_work_dim":
		return l.Leaf(ir.Dims, ir.I32, 0)
	case "get_global_linear_id":
		return l.linear(ir.Item, ir.GlobalSize)
	case "get_local_linear_id":
		return l.linear(ir.LocalID, ir.LocalSize)
	}
	values := []*ir.Value{nil, nil, nil, l.Int(ir.I64, 0)}
	for dim := range uint64(3) {
		of := func(op ir.Op) *ir.Value { return l.Leaf(op, ir.I64, dim) }
		switch name {
		case "get_global_id":
			values[dim] = l.Op(ir.Add, of(ir.Item), of(ir.GlobalOffset))
		case "get_global_offset":
			values[dim] = of(ir.GlobalOffset)
		case "get_local_id":
			values[dim] = of(ir.LocalID)
		case "get_group_id":
			values[dim] = of(ir.GroupID)
		case "get_global_size":
			values[dim], values[3] = of(ir.GlobalSize), l.Int(ir.I64, 1)
		case "get_num_groups":
			roundedUp := l.Op(ir.Add, of(ir.GlobalSize), l.OpInt(ir.Add, of(ir.EnqueuedSize), -1))
			values[dim], values[3] = l.Op(ir.DivU, roundedUp, of(ir.EnqueuedSize)), l.Int(ir.I64, 1)
		case "get_enqueued_local_size":
			values[dim], values[3] = of(ir.EnqueuedSize), l.Int(ir.I64, 1)
		default:
			values[dim], values[3] = of(ir.LocalSize), l.Int(ir.I64, 1)
		}
	}
	return l.pick(values, args[0][0])
}

// linear numbers work-items row after row.
func (l *lowering) linear(id, size ir.Op) *ir.Value {
	sum := l.Leaf(id, ir.I64, 2)
	for _, dim := range []uint64{1, 0} {
		sum = l.Op(ir.Add, l.Op(ir.Mul, sum, l.Leaf(size, ir.I64, dim)), l.Leaf(id, ir.I64, dim))
	}
	return sum
}

func (l *lowering) relational(c *types.Call, args [][]*ir.Value) []*ir.Value {
	t := c.Type()
	last := c.Args[len(c.Args)-1].Type()
	switch name := c.Builtin.Name; name {
	case "any", "all":
		op, holds := ir.Or, l.Bool(name == "all")
		if name == "all" {
			op = ir.And
		}
		for _, v := range args[0] {
			holds = l.Op(op, holds, l.topBit(v, last.Scalar()))
		}
		return []*ir.Value{l.truth(holds, t)}
	case "select":
		return lanewise(t, func(i int) *ir.Value {
			cond := l.isTrue(args[2][i])
			if last.Kind == types.Vector {
				cond = l.topBit(args[2][i], last.Elem)
			}
			return l.Op(ir.Select, cond, args[1][i], args[0][i])
		})
	case "bitselect":
		return lanewise(t, func(i int) *ir.Value {
			a, b, mask := l.toBits(args[0][i], t.Scalar()), l.toBits(args[1][i], t.Scalar()), l.toBits(args[2][i], t.Scalar())
			return l.fromBits(l.Op(ir.Xor, a, l.Op(ir.And, l.Op(ir.Xor, a, b), mask)), t.Scalar())
		})
	}
	return l.fromLibrary(c, args)
}

func (l *lowering) shuffle(c *types.Call, args [][]*ir.Value) []*ir.Value {
	from, mask := slices.Concat(args[:len(args)-1]...), args[len(args)-1]
	return lanewise(c.Type(), func(i int) *ir.Value {
		return l.pick(from, l.OpInt(ir.And, l.narrow(mask[i]), int64(len(from)-1)))
	})
}

func (l *lowering) explicitConversion(c *types.Call, values []*ir.Value) []*ir.Value {
	b, from, to := c.Builtin, withoutHalf(c.Args[0].Type().Scalar()), c.Type().Scalar()
	if from.Kind == types.Bool {
		from = types.Basic(types.Int)
	}
	usual := b.Rounding == "" || b.Rounding == "rte" && to.IsFloat() || b.Rounding == "rtz" && to.IsInteger()
	if !b.Saturate && (usual || from.IsInteger() && to.IsInteger()) {
		return l.convertAll(values, from, c.Type())
	}
	name := "convert_" + types.Basic(to.Kind).String()
	if b.Saturate {
		name += "_sat"
	}
	if b.Rounding != "" {
		name += "_" + b.Rounding
	}
	return lanewise(c.Type(), func(i int) *ir.Value {
		return l.library(name, typed{values[i], from})
	})
}

// vectorAccess is vload, vstore and their forms for halves.
func (l *lowering) vectorAccess(c *types.Call, args [][]*ir.Value) (values []*ir.Value) {
	pointer, offset, step, _ := c.VectorAccess()
	elem := pointer.Type().Elem
	first := l.pointee(pointer, l.advance(args[len(args)-1][0], args[len(args)-2][0], offset.Type(), step), elem)
	for i := range c.Builtin.Lanes {
		at := part{int64(i) * elem.Size(), elem}
		if c.Builtin.Class == types.ClassVLoad {
			values = append(values, l.loadScalar(first, at))
			continue
		}
		value, t := args[0][i], c.Args[0].Type().Scalar()
		rounding := cmp.Or(c.Builtin.Rounding, "rte")
		if elem.Kind == types.Half && (t.Kind == types.Double || t.Kind == types.Float && rounding != "rte") {
			value, at.typ = l.library("to_half_"+rounding, typed{value, t}), unsignedOf(2)
		}
		l.storeScalar(first, at, value)
	}
	return values
}

// asyncCopy shares a copy out among the group's work-items. Waiting for it is a barrier.
func (l *lowering) asyncCopy(c *types.Call, args [][]*ir.Value) {
	elem, size := c.Args[0].Type().Elem, types.Basic(types.ULong)
	l.emit(ir.Barrier) // a driver lets one work-item copy, which kernels come to rely on
	l.count(l.linear(ir.LocalID, ir.LocalSize), args[2][0], l.groupSize(ir.LocalSize), func(index *ir.Value) {
		element := func(side int) place {
			at := index
			if c.Builtin.Strided && c.Args[side].Type().Elem.Space != types.Local {
				at = l.Op(ir.Mul, index, args[3][0])
			}
			return l.pointee(c.Args[side], l.advance(args[side][0], at, size, elem.Size()), elem)
		}
		for _, scalar := range l.layout(elem) {
			bits := part{scalar.offset, unsignedOf(scalar.size())}
			l.storeScalar(element(0), bits, l.loadScalar(element(1), bits))
		}
	})
}
