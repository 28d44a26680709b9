package lower

import (
	"strings"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/types"
)

// atomicNames are the functions of atomic.h. Loads, stores and the rest are made of them.
var atomicNames = map[types.AtomicOp]string{
	types.AtomicAdd: "add", types.AtomicSub: "add", types.AtomicInc: "add", types.AtomicDec: "add",
	types.AtomicMin: "min", types.AtomicMax: "max", types.AtomicAnd: "and", types.AtomicOr: "or", types.AtomicXor: "xor",
	types.AtomicXchg: "exchange", types.AtomicStore: "exchange", types.AtomicCmpXchg: "compare_exchange", types.AtomicLoad: "load",
}

// mayBeAllDevices reports whether the last argument of a C11 atomic may be memory_scope_all_devices.
func mayBeAllDevices(scope *ir.Value) bool {
	const allDevices = 3
	return scope.Op != ir.Const || scope.Aux == allDevices
}

func (l *lowering) atomic(c *types.Call, args [][]*ir.Value) []*ir.Value {
	op := c.Builtin.Atomic
	t := types.Basic(c.Args[0].Type().Elem.Kind)
	object := l.pointee(c.Args[0], args[0][0], t)
	if l.isPrivate(object) || t.Size() < 4 || t.IsFloat() && op < types.AtomicXchg {
		l.refuse("%s on %s needs an OpenCL driver", c.Builtin.Name, c.Args[0].Type().Elem)
	}
	held := heldType(unsignedOf(t.Size()))
	operand := func(i int) *ir.Value { return l.toBits(args[i][0], t) }
	isFlag := strings.HasPrefix(c.Builtin.Name, "atomic_flag")
	var operands []*ir.Value
	var expected place
	switch {
	case op == types.AtomicLoad:
	case op == types.AtomicInc, isFlag && op == types.AtomicXchg:
		operands = append(operands, l.Int(held, 1))
	case op == types.AtomicDec:
		operands = append(operands, l.Int(held, -1))
	case isFlag:
		operands = append(operands, l.Int(held, 0))
	case op == types.AtomicSub:
		operands = append(operands, l.Op(ir.Sub, l.Int(held, 0), operand(1)))
	case op == types.AtomicCmpXchg && c.Type().Kind == types.Bool:
		expected = l.pointee(c.Args[1], args[1][0], t)
		operands = append(operands, l.toBits(l.load(expected)[0], t), operand(2))
	case op == types.AtomicCmpXchg:
		operands = append(operands, operand(1), operand(2))
	default:
		operands = append(operands, operand(1))
	}
	s := l.access(ir.Atomic, object, t.Size(), operands...)
	s.Name = atomicNames[op]
	s.Access.Public = strings.HasSuffix(c.Builtin.Name, "_explicit") && mayBeAllDevices(args[len(args)-1][0])
	if t.IsSigned() && (op == types.AtomicMin || op == types.AtomicMax) {
		s.Name += "_signed"
	}
	old := l.Result(s, held)
	switch {
	case op == types.AtomicStore:
		return nil
	case expected.address != nil:
		l.store(expected, []*ir.Value{l.fromBits(old, t)})
		return []*ir.Value{l.truth(l.Op(ir.Eq, old, operands[0]), c.Type())}
	}
	return []*ir.Value{l.convert(l.fromBits(old, t), t, c.Type())}
}
