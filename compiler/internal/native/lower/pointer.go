package lower

// The builtins that take any pointer: to_global and its kin, and __builtin_memcpy and its kin.

import (
	"strings"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/types"
)

// maxMovedAtOnce is how many bytes are copied without a loop, which keeps private variables in registers.
const maxMovedAtOnce = 128

// The values of CLK_LOCAL_MEM_FENCE and CLK_GLOBAL_MEM_FENCE.
const (
	localFence  = 1
	globalFence = 2
)

func (l *lowering) addressSpace(c *types.Call, pointer *ir.Value) *ir.Value {
	space := l.spaceOf(pointer)
	switch {
	case space == types.Generic:
		l.refuse("%s is given a pointer whose memory is chosen as the kernel runs", c.Builtin.Name)
	case c.Builtin.Name == "get_fence" && space == types.Local:
		return l.Int(ir.I32, localFence)
	case c.Builtin.Name == "get_fence":
		return l.Int(ir.I32, globalFence)
	case space == c.Type().Elem.Space:
		return pointer
	}
	return l.Int(ir.I64, 0)
}

// spaceOf returns the address space that a pointer leads into, or Generic if that is not plain to see.
func (l *lowering) spaceOf(pointer *ir.Value) types.Space {
	o := baseObject(pointer)
	switch {
	case pointer.IsConst(0):
		return types.Global
	case o == nil:
		return types.Generic
	case l.byObject[o] != nil:
		return l.byObject[o].source.Type.Space
	case o.Space == ir.Local:
		return types.Local
	}
	return types.Global
}

// moveBytes is memset, or memmove, which serves for memcpy.
func (l *lowering) moveBytes(c *types.Call, args [][]*ir.Value) {
	uchar, length := unsignedOf(1), args[2][0]
	byteAt := func(side int, index *ir.Value) place {
		return l.pointee(c.Args[side], l.Op(ir.Add, args[side][0], index), uchar)
	}
	read := func(index *ir.Value) []*ir.Value { return l.load(byteAt(1, index)) }
	if strings.HasSuffix(c.Builtin.Name, "memset") {
		read = func(*ir.Value) []*ir.Value { return []*ir.Value{l.wrap(args[1][0], uchar)} }
	}
	if length.Op == ir.Const && length.Aux <= maxMovedAtOnce {
		var bytes [][]*ir.Value
		for i := range length.Int() {
			bytes = append(bytes, read(l.Int(ir.I64, i)))
		}
		for i, value := range bytes {
			l.store(byteAt(0, l.Int(ir.I64, int64(i))), value)
		}
		return
	}
	backwards := l.Bool(false)
	if strings.HasSuffix(c.Builtin.Name, "memmove") {
		backwards = l.Op(ir.LtU, args[1][0], args[0][0])
	}
	l.count(l.Int(ir.I64, 0), length, l.Int(ir.I64, 1), func(index *ir.Value) {
		index = l.Op(ir.Select, backwards, l.Op(ir.Sub, l.OpInt(ir.Add, length, -1), index), index)
		l.store(byteAt(0, index), read(index))
	})
}
