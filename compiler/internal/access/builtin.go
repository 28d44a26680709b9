package access

import (
	"cmp"
	"fmt"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

func (a *analysis) callBuiltin(c *types.Call, args []value, discarded bool) value {
	a.countBuiltin(c)
	t := c.Type()
	switch b := c.Builtin; b.Class {
	case types.ClassWorkItem:
		return a.workItem(c, args)
	case types.ClassInteger:
		a.touchArguments(c, args, 0)
		return a.integerBuiltin(c, args)
	case types.ClassConvert:
		from := c.Args[0].Type()
		if b.Saturate && from.Scalar().IsInteger() && t.Scalar().IsInteger() {
			return a.lanes(t, func(i int) *sym.Expr { return a.saturate(a.lane(args[0], from, i), intType(t.Scalar())) })
		}
		return a.convert(args[0], from, t)
	case types.ClassAsType:
		a.observeIfPointer(args[0], c.Args[0].Type())
		return a.reinterpret(args[0], c.Args[0].Type(), t)
	case types.ClassRelational:
		if b.Name == "select" {
			if cond := c.Args[2].Type(); cond.Kind == types.Vector {
				return a.selectLanes(args[2], cond, args[1], args[0], t)
			}
			return a.choose(a.truth(args[2], c.Args[2].Type()), args[1], args[0], t)
		}
	case types.ClassBarrier, types.ClassWorkGroup:
		a.barrier(c.NameTok)
	case types.ClassSubGroup:
		a.subGroupCall(c)
	case types.ClassAtomic:
		a.atomic(c, args, discarded)
		if !discarded && addsOne(c, args) {
			return value{x: cmp.Or(a.takeSlot(pointee(c, args, 0)), a.unknown(intType(t)))}
		}
	case types.ClassVLoad, types.ClassVStore:
		return a.vectorAccess(c, args)
	case types.ClassAsyncCopy:
		a.asyncCopy(c, args)
	case types.ClassImageRead, types.ClassImageWrite, types.ClassImageQuery:
		return a.image(c, args)
	case types.ClassPrintf:
		a.block(c.NameTok, "remove it, or put it under #ifdef", "the printf output of several devices would be mixed")
	case types.ClassAddressSpace:
		if t.Kind == types.Pointer {
			return a.choose(a.unknown(sym.Bool), args[0], value{pointer: new(pointer)}, t)
		}
	case types.ClassHint:
		if len(args) > 0 && types.Identical(t, c.Args[0].Type()) {
			return args[0]
		}
		for _, arg := range args {
			arg.pointer.escape()
		}
	case types.ClassMemory:
		a.memoryBuiltin(c, args)
		return args[0]
	case types.ClassPipe, types.ClassEnqueue, types.ClassTarget:
		a.refuse(c.NameTok, b.Name)
		a.seesGroups = true
		a.forgetExposed()
	case types.ClassFence:
		if b.Name == "wait_group_events" {
			a.wait(c.NameTok)
		} else {
			a.fences = true
		}
	case types.ClassPrefetch:
	case types.ClassCommon, types.ClassMath:
		a.touchArguments(c, args, 0)
		if t.Scalar().IsFloat() {
			return a.floatLanes(t, func(i int) *sym.Expr { return a.floatBuiltin(c, args, i) })
		}
	default:
		a.touchArguments(c, args, 0)
	}
	return a.anything(t)
}

func (a *analysis) observeIfPointer(v value, t *types.Type) {
	if t.Kind == types.Pointer {
		a.observe(v.pointer)
	}
}

func pointee(c *types.Call, args []value, i int) place {
	return place{pointer: args[i].pointer, typ: c.Args[i].Type().Elem, tok: c.NameTok}
}

// touchArguments reads and writes one element behind the pointer arguments from
// first on, as the builtin's effects say.
func (a *analysis) touchArguments(c *types.Call, args []value, first int) {
	for i := first; i < len(args); i++ {
		if c.Args[i].Type().Kind != types.Pointer {
			continue
		}
		p, effect := pointee(c, args, i), c.Builtin.Effect(i)
		if effect&types.Read != 0 {
			a.load(p)
		}
		if effect&types.Write != 0 {
			p.padded = true // for a NaN or an infinity, a device may store nothing
			a.store(p, a.anything(p.typ))
		}
	}
}

// memoryBuiltin follows memcpy, memmove and memset.
func (a *analysis) memoryBuiltin(c *types.Call, args []value) {
	bytes := a.integer(args[2], c.Args[2].Type())
	for i, kind := range [...]artifact.AccessKind{artifact.Write, artifact.Read} {
		if c.Args[i].Type().Kind == types.Pointer {
			p := pointee(c, args, i)
			p.typ = withSpace(types.Basic(types.UChar), p.typ)
			a.noteRun(p, artifact.Access{Kind: kind}, bytes, a.Const(1))
		}
	}
	if c.Args[1].Type().Kind == types.Pointer {
		a.noteCopy(args[1].pointer)
	}
	a.noteChange(a.advance(args[0].pointer, a.somewhere(1)), 1, false)
	a.clobber(args[0].pointer, c.Args[0].Type().Elem.Space)
}

// noteRun records an access to count elements, stride elements apart, starting at a place.
func (a *analysis) noteRun(p place, access artifact.Access, count, stride *sym.Expr) {
	a.serial++
	iter, guard := a.New(sym.Node{Op: sym.Iter, Serial: a.serial}), a.guard
	more := a.Op(sym.Less, iter, count)
	a.guard = a.Op(sym.And, a.Op(sym.And, guard, a.Op(sym.Reached, iter, more)), more)
	p.pointer = a.advance(p.pointer, a.Op(sym.Mul, a.Op(sym.Mul, iter, stride), a.Const(p.typ.Size())))
	a.note(p, access)
	a.guard = guard
}

func (a *analysis) asyncCopy(c *types.Call, args []value) {
	a.seesGroups = true
	a.count(artifact.Barrier, 1)
	count, stride := a.integer(args[2], c.Args[2].Type()), a.Const(1)
	if c.Builtin.Strided {
		stride = a.integer(args[3], c.Args[3].Type())
	}
	for i, kind := range [...]artifact.AccessKind{artifact.Write, artifact.Read} {
		// Any work-item may copy any element, so each is taken to copy all.
		p, step := pointee(c, args, i), stride
		p.commutes = "copy"
		if p.typ.Space == types.Local {
			step = a.Const(1)
		}
		a.noteRun(p, artifact.Access{Kind: kind, Padded: hasPadding(p.typ)}, count, step)
	}
}

func (a *analysis) vectorAccess(c *types.Call, args []value) value {
	pointer, offset, step, size := c.VectorAccess()
	last := len(args) - 1
	element := pointer.Type().Elem
	p := a.advance(args[last].pointer, a.scaled(args[last-1], offset.Type(), step))
	r := record{
		Access: artifact.Access{Kind: artifact.Read, Times: 1, Formulas: sym.Formulas{Size: a.Const(size)}},
		space:  element.Space, grain: element.Size(), tok: c.NameTok,
	}
	if c.Builtin.Class == types.ClassVStore {
		r.Kind = artifact.Write
		a.update(place{pointer: p, typ: element, tok: c.NameTok}, step, nil)
	} else {
		a.noteRead(p, &types.Type{Kind: types.Vector, Elem: element, Len: int64(c.Builtin.Lanes)}, nil)
	}
	a.noteBytes(p, r)
	if step > size {
		// The aligned forms of three halves may touch the fourth.
		r.Size = a.Const(step - size)
		r.Partial = true
		r.Times = 0
		a.noteBytes(a.advance(p, a.Const(size)), r)
	}
	return a.anything(c.Type())
}

var combiners = map[types.AtomicOp]artifact.Combiner{
	types.AtomicAdd: artifact.Sum, types.AtomicSub: artifact.Sum,
	types.AtomicInc: artifact.Sum, types.AtomicDec: artifact.Sum,
	types.AtomicMin: artifact.Min, types.AtomicMax: artifact.Max,
	types.AtomicAnd: artifact.And, types.AtomicOr: artifact.Or, types.AtomicXor: artifact.Xor,
}

// addsOne reports whether an atomic adds 1 to an integer.
func addsOne(c *types.Call, args []value) bool {
	op := c.Builtin.Atomic
	return c.Type().IsInteger() && (op == types.AtomicInc || op == types.AtomicAdd && args[1].x != nil && args[1].x.Is(1))
}

func (a *analysis) atomic(c *types.Call, args []value, discarded bool) {
	p := pointee(c, args, 0)
	access := artifact.Access{Kind: artifact.Atomic, Times: 1}
	if discarded && p.typ.IsInteger() {
		access.Combiner = combiners[c.Builtin.Atomic]
		access.Signed = p.typ.IsSigned() && (access.Combiner == artifact.Min || access.Combiner == artifact.Max)
	}
	if t, ok := p.pointer.single(); ok && t.object.space == types.Local || p.typ.Space == types.Local {
		a.count(artifact.LocalAtomic, 1)
	} else {
		a.count(artifact.GlobalAtomic, 1)
	}
	// Atomics of one kind are made to be used in any order.
	p.commutes = fmt.Sprint("atomic ", c.Builtin.Atomic, " ", discarded)
	if combiner := combiners[c.Builtin.Atomic]; combiner != artifact.NoCombiner {
		p.commutes = fmt.Sprint(combiner, " ", discarded)
	}
	a.note(p, access)
	a.combineAtomically(c, p.pointer)
	a.clobber(p.pointer, p.typ.Space)
	a.touchArguments(c, args, 1)
}
