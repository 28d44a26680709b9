package access

import (
	"fmt"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// eval follows an expression that is not an lvalue.
func (a *analysis) eval(e types.Expr) value {
	v := a.evalNode(e)
	if a.program.Wide[e] {
		return a.anything(e.Type())
	}
	return v
}

func (a *analysis) evalNode(e types.Expr) value {
	a.spend(1)
	t := e.Type()
	switch e := e.(type) {
	case *types.IntConst:
		if t.IsInteger() {
			return value{x: a.Wrap(intType(t), a.Const(e.Value))}
		}
	case *types.FloatConst:
		return a.floatLanes(t, func(int) *sym.Expr { return a.floatConst(e.Value) })
	case *types.Load:
		if v, ok := e.X.(*types.VarRef); ok && v.Var.Storage != types.Static && v.Var.Type.Space == types.Private {
			o := a.objectOf(v.Var, e.Start)
			a.noteReadOf(target{object: o, offset: a.Const(0)}, t, nil)
			return a.extract(o.parts, 0, t)
		}
		return a.read(e.X, a.place(e.X))
	case *types.AddrOf:
		return value{pointer: a.place(e.X).pointer}
	case *types.Member:
		return a.extract(a.eval(e.X).parts, e.Offset, t)
	case *types.Swizzle:
		return a.pick(e, a.eval(e.X))
	case *types.Lane:
		a.evalOperands(e, e.X, e.Index)
	case *types.PtrAdd:
		v := a.evalOperands(e, e.Ptr, e.Index)
		return value{pointer: a.advance(v[0].pointer, a.scaled(v[1], e.Index.Type(), e.Scale))}
	case *types.PtrDiff:
		v := a.evalOperands(e, e.X, e.Y)
		if d := a.distance(v[0].pointer, v[1].pointer); d != nil && e.Scale > 0 {
			return value{x: a.Op(sym.Div, d, a.Const(e.Scale))}
		}
	case *types.Convert:
		return a.evalConvert(e)
	case *types.Unary:
		return a.evalUnary(e)
	case *types.Binary:
		v := a.evalOperands(e, e.X, e.Y)
		return a.repeatedFloatTest(e, a.binary(e.Op, v[0], v[1], e.X.Type(), e.Y.Type(), t))
	case *types.Logical:
		return a.evalLogical(e)
	case *types.Cond:
		return a.evalCond(e)
	case *types.Comma:
		a.discard(e.X)
		return a.eval(e.Y)
	case *types.Assign:
		return a.evalAssign(e)
	case *types.OpAssign:
		return a.evalOpAssign(e)
	case *types.IncDec:
		return a.evalIncDec(e)
	case *types.VectorLit:
		parts := a.zero(t)
		values := a.evalInits(e.Parts)
		for i, init := range e.Parts {
			lanes := init.Value.Type()
			size := int64(lanes.Lanes()) * lanes.Scalar().Size()
			fresh := overwrite(asParts(values[i], lanes, init.Offset), init.Offset+size, lanes.Size()-size, nil)
			parts = overwrite(parts, init.Offset, size, fresh)
		}
		return value{parts: parts}
	case *types.Call:
		return a.call(e, false)
	case *types.StmtExpr:
		a.exec(e.Body)
		if e.Result != nil {
			return a.eval(e.Result)
		}
	case *types.BlockLit:
		a.refuse(e.Start, "a block")
		a.seesGroups = true
	}
	return a.anything(t)
}

// discard follows an expression whose value is not used.
func (a *analysis) discard(e types.Expr) {
	switch e := e.(type) {
	case *types.Call:
		a.call(e, true)
		return
	case *types.Comma:
		a.discard(e.X)
		a.discard(e.Y)
		return
	case *types.Convert:
		a.discard(e.X)
		return
	case *types.Cond:
		if e.Then != nil && e.Cond.Type().Kind != types.Vector {
			a.branch(e.Cond, a.test(e.Cond), func() { a.discard(e.Then) }, func() { a.discard(e.Else) })
			return
		}
	}
	if types.IsLvalue(e) {
		a.place(e)
	} else {
		a.eval(e)
	}
}

// test follows a condition, which may be absent.
func (a *analysis) test(e types.Expr) *sym.Expr {
	if e == nil || a.guard.Is(0) {
		return a.Const(1)
	}
	return a.truth(a.eval(e), e.Type())
}

// truth returns v != 0.
func (a *analysis) truth(v value, t *types.Type) *sym.Expr {
	switch {
	case v.x != nil:
		return a.Not(a.Op(sym.Equal, v.x, a.Const(0)))
	case v.pointer != nil && v.pointer != nowhere && t.Kind == types.Pointer:
		valid := a.Const(0)
		for _, target := range v.pointer.targets {
			valid = a.Op(sym.Or, valid, a.Op(sym.And, target.when, a.Not(target.object.null)))
		}
		return valid
	}
	return a.unknown(sym.Bool)
}

// scaled returns index*scale as a number of bytes, which wraps as addresses do.
func (a *analysis) scaled(index value, t *types.Type, scale int64) *sym.Expr {
	return a.Op(sym.Mul, unwrap(a.integer(index, t), sym.Long), a.Const(scale))
}

// distance returns p - q in bytes if both point into one object, and else nil.
func (a *analysis) distance(p, q *pointer) *sym.Expr {
	x, xOK := p.single()
	y, yOK := q.single()
	if xOK && yOK && x.object == y.object {
		return a.Wrap(sym.Long, a.Op(sym.Sub, x.offset, y.offset))
	}
	a.observe(p)
	a.observe(q)
	return nil
}

func (a *analysis) evalConvert(e *types.Convert) value {
	if e.Kind == types.ToVoid {
		a.discard(e.X)
		return value{}
	}
	v, from, to := a.eval(e.X), e.X.Type(), e.Type()
	switch e.Kind {
	case types.Numeric, types.ToBool:
		return a.convert(v, from, to)
	case types.Splat:
		if to.Elem.IsInteger() && from.IsInteger() {
			x := a.integer(v, from)
			return a.lanes(to, func(int) *sym.Expr { return x })
		}
		if to.Elem.IsFloat() {
			return a.floatLanes(to, func(int) *sym.Expr { return a.floatLane(v, from, 0) })
		}
	case types.ToOpaque:
		if to.Kind == types.Sampler && from.IsInteger() {
			return samplerValue(a.integer(v, from))
		}
	case types.PtrToPtr:
		return v
	case types.PtrToInt:
		v.pointer.escape()
		a.observe(v.pointer)
	case types.IntToPtr:
		if v.x != nil && v.x.Is(0) {
			return value{pointer: new(pointer)}
		}
	case types.Bitcast:
		return a.reinterpret(v, from, to)
	}
	return a.anything(to)
}

// convert is C's conversion between arithmetic types, lane by lane.
func (a *analysis) convert(v value, from, to *types.Type) value {
	switch {
	case to.Kind == types.Bool:
		return value{x: a.truth(v, from)}
	case from.Scalar().IsInteger() && to.Scalar().IsInteger():
		source, target := intType(from.Scalar()), intType(to.Scalar())
		return a.lanes(to, func(i int) *sym.Expr {
			if target.Holds(source) {
				return a.lane(v, from, i)
			}
			return a.Wrap(target, a.lane(v, from, i))
		})
	case from.Scalar().Kind != to.Scalar().Kind:
		a.countArithmetic(to, false)
	}
	return a.convertFloats(v, from, to)
}

// reinterpret returns the bytes of v as another type.
func (a *analysis) reinterpret(v value, from, to *types.Type) value {
	parts := asParts(v, from, 0)
	escapeAll(parts)
	return a.extract(parts, 0, to)
}

func (a *analysis) evalUnary(e *types.Unary) value {
	v, t := a.eval(e.X), e.Type()
	switch {
	case e.Op == types.Not && t.Kind != types.Vector:
		return value{x: a.Not(a.truth(v, e.X.Type()))}
	case e.Op == types.Neg && t.Scalar().IsFloat():
		return a.floatLanes(t, func(i int) *sym.Expr { return a.floatOp(sym.FloatSub, a.floatConst(0), a.floatLane(v, t, i)) })
	case e.Op == types.Not || !t.Scalar().IsInteger():
		return a.anything(t)
	}
	a.countArithmetic(t, false)
	return a.lanes(t, func(i int) *sym.Expr {
		if e.Op == types.BitNot {
			return a.modular(sym.Sub, a.Const(-1), a.lane(v, t, i), intType(t.Scalar()))
		}
		return a.operate(types.Sub, a.Const(0), a.lane(v, t, i), intType(t.Scalar()))
	})
}

func (a *analysis) evalLogical(e *types.Logical) value {
	x := a.test(e.X)
	y := a.Const(0)
	needed, op := x, sym.And
	if e.Op == types.LogOr {
		needed, op = a.Not(x), sym.Or
	}
	a.choice(needed, func() { y = a.test(e.Y) }, func() {})
	return value{x: a.shallow(a.Op(op, x, y), sym.Bool)}
}

func (a *analysis) evalCond(e *types.Cond) value {
	t := e.Type()
	if e.Cond.Type().Kind == types.Vector {
		if e.Then == nil {
			v := a.evalOperands(e, e.Cond, e.Else)
			return a.selectLanes(v[0], e.Cond.Type(), v[0], v[1], t)
		}
		v := a.evalOperands(e, e.Cond, e.Then, e.Else)
		return a.selectLanes(v[0], e.Cond.Type(), v[1], v[2], t)
	}
	c := a.eval(e.Cond)
	var then, otherwise value
	arm := func(v *value, e types.Expr) {
		if !a.guard.Is(0) {
			*v = a.eval(e)
		}
	}
	cond := a.truth(c, e.Cond.Type())
	a.branch(e.Cond, cond, func() {
		switch {
		case e.Then != nil:
			arm(&then, e.Then)
		case t.IsArithmetic():
			then = a.convert(c, e.Cond.Type(), t)
		case t.Kind == types.Pointer:
			then.pointer = c.pointer
		}
	}, func() { arm(&otherwise, e.Else) })
	switch {
	case cond.Is(1):
		return then
	case cond.Is(0):
		return otherwise
	}
	return a.choose(cond, then, otherwise, t)
}

// selectLanes takes each lane from then or otherwise by the top bit of that lane of c.
func (a *analysis) selectLanes(c value, cType *types.Type, then, otherwise value, t *types.Type) value {
	a.countArithmetic(cType, false)
	if !t.Scalar().IsInteger() || !cType.Elem.IsInteger() {
		return a.anything(t)
	}
	signed := sym.Type{Bits: intType(cType.Elem).Bits, Signed: true}
	return a.lanes(t, func(i int) *sym.Expr {
		bit := a.Op(sym.Less, a.Wrap(signed, a.lane(c, cType, i)), a.Const(0))
		return a.Select(bit, a.lane(then, t, i), a.lane(otherwise, t, i))
	})
}

func (a *analysis) evalAssign(e *types.Assign) value {
	var v value
	var p place
	a.inAnyOrder(e, 2, func(i int) {
		if i == 0 {
			v = a.eval(e.RHS)
		} else {
			p = a.place(e.LHS)
		}
	})
	if c, ok := e.RHS.(*types.FloatConst); ok {
		p.commutes = fmt.Sprint("f", 8*c.Type().Size(), " ", c.Value)
	}
	a.write(e.LHS, p, v)
	return v
}

func (a *analysis) evalOpAssign(e *types.OpAssign) value {
	var rhs, v value
	var p place
	a.inAnyOrder(e, 2, func(i int) {
		if i == 0 {
			rhs = a.eval(e.RHS)
		} else {
			p = a.place(e.LHS)
			v = a.read(e.LHS, p)
		}
	})
	t := e.Type()
	if t.Kind == types.Pointer {
		a.count(artifact.Int64Op, 1)
		v.pointer = a.advance(v.pointer, a.scaled(rhs, e.RHS.Type(), e.Scale))
	} else {
		v = a.convert(a.binary(e.Op, a.convert(v, t, e.Comp), rhs, e.Comp, e.RHS.Type(), e.Comp), e.Comp, t)
	}
	a.write(e.LHS, p, v)
	return v
}

func (a *analysis) evalIncDec(e *types.IncDec) value {
	p, t := a.place(e.X), e.Type()
	old := a.read(e.X, p)
	var v value
	a.countArithmetic(t, false)
	switch {
	case t.Kind == types.Pointer:
		v.pointer = a.advance(old.pointer, a.Const(e.Delta))
	case t.Kind != types.Bool && t.Scalar().IsInteger():
		v = a.lanes(t, func(i int) *sym.Expr {
			return a.operate(types.Add, a.lane(old, t, i), a.Const(e.Delta), intType(t.Scalar()))
		})
	}
	a.write(e.X, p, v)
	if e.Post {
		return old
	}
	return v
}
