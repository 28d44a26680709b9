package lower

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/types"
)

func (l *lowering) scalar(e types.Expr) *ir.Value { return l.value(e)[0] }

func (l *lowering) discard(e types.Expr) {
	if types.IsLvalue(e) {
		l.place(e)
	} else {
		l.value(e)
	}
}

// condition returns whether a scalar is not zero.
func (l *lowering) condition(e types.Expr) *ir.Value { return l.isTrue(l.scalar(e)) }

func (l *lowering) isTrue(v *ir.Value) *ir.Value { return l.Op(ir.Ne, v, l.Const(v.Type, 0)) }

// truth returns what a comparison of type t gives: 1 or 0, or -1 or 0 in a vector.
func (l *lowering) truth(holds *ir.Value, t *types.Type) *ir.Value {
	held, yes := heldType(t.Scalar()), int64(1)
	if t.Kind == types.Vector {
		yes = -1
	}
	return l.Op(ir.Select, holds, l.Int(held, yes), l.Int(held, 0))
}

// lanewise returns f of each lane of a value of type t.
func lanewise(t *types.Type, f func(lane int) *ir.Value) []*ir.Value {
	values := make([]*ir.Value, t.Lanes())
	for i := range values {
		values[i] = f(i)
	}
	return values
}

// lane returns lane i of a vector, or a scalar that stands for all lanes.
func lane(values []*ir.Value, i int) *ir.Value { return values[min(i, len(values)-1)] }

// value returns the parts of an expression's value. Operands are evaluated in clang's order.
func (l *lowering) value(e types.Expr) []*ir.Value {
	t := e.Type()
	switch e := e.(type) {
	case *types.IntConst:
		return []*ir.Value{l.Int(heldType(t), e.Value)}
	case *types.FloatConst:
		return []*ir.Value{l.convert(l.Float(ir.F64, e.Value), types.Basic(types.Double), t)}
	case *types.Load:
		p := l.place(e.X)
		l.at(e)
		return l.load(p)
	case *types.AddrOf:
		p := l.place(e.X)
		if p.lanes != nil {
			p = l.within(p, int64(p.lanes[0])*p.typ.Scalar().Size(), p.typ)
		}
		return []*ir.Value{p.address}
	case *types.PtrAdd:
		return []*ir.Value{l.pointerSum(e)}
	case *types.PtrDiff:
		x := l.scalar(e.X)
		return []*ir.Value{l.OpInt(ir.DivS, l.Op(ir.Sub, x, l.scalar(e.Y)), e.Scale)}
	case *types.Member:
		return l.reinterpret(l.value(e.X), e.X.Type(), t, e.Offset)
	case *types.Swizzle:
		vector := l.value(e.X)
		return lanewise(t, func(i int) *ir.Value { return lane(vector, e.Lanes[i]) })
	case *types.Lane:
		vector := l.value(e.X)
		return []*ir.Value{l.pick(vector, l.laneIndex(e))}
	case *types.Convert:
		return l.conversion(e)
	case *types.Unary:
		x := l.value(e.X)
		return lanewise(t, func(i int) *ir.Value { return l.unary(e.Op, t, x[i]) })
	case *types.Binary:
		x := l.operand(e.X)
		return l.combine(e, e.Op, e.X.Type(), t, x, l.operand(e.Y))
	case *types.Logical:
		return []*ir.Value{l.truth(l.logical(e), t)}
	case *types.Cond:
		return l.conditional(e)
	case *types.Comma:
		l.discard(e.X)
		return l.value(e.Y)
	case *types.Assign:
		return l.assign(e)
	case *types.OpAssign:
		return l.opAssign(e)
	case *types.IncDec:
		return l.incDec(e)
	case *types.VectorLit:
		return l.vectorLit(e)
	case *types.Call:
		return l.call(e)
	case *types.StmtExpr:
		l.list(e.Body)
		if e.Result == nil {
			return nil
		}
		return l.value(e.Result)
	case *types.BlockLit:
		l.refuse("a block needs an OpenCL driver")
	}
	return l.load(l.place(e))
}

func (l *lowering) vectorLit(e *types.VectorLit) []*ir.Value {
	elem := e.Type().Elem
	values := lanewise(e.Type(), func(int) *ir.Value { return l.Const(heldType(elem), 0) })
	for _, p := range e.Parts {
		copy(values[p.Offset/elem.Size():], l.value(p.Value))
	}
	return values
}

func (l *lowering) logical(e *types.Logical) *ir.Value {
	evaluate := func() []*ir.Value { return []*ir.Value{l.condition(e.Y)} }
	decided := func() []*ir.Value { return []*ir.Value{l.Bool(e.Op == types.LogOr)} }
	if e.Op == types.LogOr {
		evaluate, decided = decided, evaluate
	}
	return l.choose(l.test(e.X), []ir.Type{ir.Bool}, evaluate, decided)[0]
}

func (l *lowering) conditional(e *types.Cond) []*ir.Value {
	t := e.Type()
	cond := l.value(e.Cond)
	then := func() []*ir.Value {
		if e.Then == nil {
			return lanewise(t, func(i int) *ir.Value { return l.convert(lane(cond, i), e.Cond.Type().Scalar(), t.Scalar()) })
		}
		return l.value(e.Then)
	}
	if e.Cond.Type().Kind != types.Vector {
		l.conditions[e.Cond] = append(l.conditions[e.Cond], cond[0])
		return l.choose(l.isTrue(cond[0]), l.typesOf(t), then, func() []*ir.Value { return l.value(e.Else) })
	}
	x := then()
	y := l.value(e.Else)
	return lanewise(t, func(i int) *ir.Value {
		return l.Op(ir.Select, l.topBit(cond[i], e.Cond.Type().Elem), lane(x, i), lane(y, i))
	})
}

func (l *lowering) topBit(v *ir.Value, t *types.Type) *ir.Value {
	if t.IsSigned() || t.Size() >= 4 {
		return l.OpInt(ir.LtS, v, 0)
	}
	return l.isTrue(l.OpInt(ir.ShrU, v, 8*t.Size()-1))
}

// pointerSum evaluates the operands from left to right, as drivers do.
func (l *lowering) pointerSum(e *types.PtrAdd) *ir.Value {
	var pointer, index *ir.Value
	if e.Index.Range().Start < e.Ptr.Range().Start {
		index = l.scalar(e.Index)
		pointer = l.scalar(e.Ptr)
	} else {
		pointer = l.scalar(e.Ptr)
		index = l.scalar(e.Index)
	}
	return l.advance(pointer, index, e.Index.Type(), e.Scale)
}

func (l *lowering) assign(e *types.Assign) []*ir.Value {
	var p place
	var values []*ir.Value
	if e.Type().IsRecord() {
		p = l.place(e.LHS)
		values = l.value(e.RHS)
	} else {
		values = l.value(e.RHS)
		p = l.place(e.LHS)
	}
	l.at(e)
	l.store(p, values)
	return values
}

func (l *lowering) opAssign(e *types.OpAssign) []*ir.Value {
	t := e.Type()
	y := l.operand(e.RHS)
	p := l.place(e.LHS)
	l.at(e)
	values := l.load(p)
	if t.Kind == types.Pointer {
		values[0] = l.advance(values[0], y.values[0], e.RHS.Type(), e.Scale)
	} else {
		x := operand{values: l.convertAll(values, t, e.Comp)}
		values = l.convertAll(l.combine(e, e.Op, e.Comp, e.Comp, x, y), e.Comp, t)
	}
	l.store(p, values)
	return values
}

func (l *lowering) incDec(e *types.IncDec) []*ir.Value {
	t := e.Type().Scalar()
	p := l.place(e.X)
	l.at(e)
	old := l.load(p)
	values := slices.Clone(old)
	for i, v := range old {
		switch {
		case t.IsFloat():
			values[i] = l.binary(types.Add, t, v, l.Float(v.Type, float64(e.Delta)))
		case t.Kind == types.Bool:
			values[i] = l.convert(l.OpInt(ir.Add, v, e.Delta), types.Basic(types.Int), t)
		default:
			values[i] = l.wrap(l.OpInt(ir.Add, v, e.Delta), t)
		}
	}
	l.store(p, values)
	if e.Post {
		return old
	}
	return values
}
