package access

import (
	"fmt"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// A record is an access to a buffer, an image or local memory, one through a wild pointer, or a barrier.
type record struct {
	artifact.Access // without Param and Pos

	object *object     // nil if the pointer is wild
	space  types.Space // that the pointer's type names
	grain  int64       // divides the offset and the size
	tok    int
	// commutes is as in artifact.Step.
	commutes string
	// followed says that the broadcast of its object, in local memory, knows what it stores.
	followed bool
}

// A place is what an lvalue names.
type place struct {
	pointer *pointer
	typ     *types.Type // with its address space
	tok     int
	// partial says that an access may not happen at all, and padded that a store may skip bytes.
	partial, padded bool
	// commutes is passed on to the records of its accesses.
	commutes string
}

func (a *analysis) objectOf(v *types.Var, tok int) *object {
	o := a.objects[v]
	if o != nil {
		return o
	}
	o = &object{variable: v, space: v.Type.Space, param: -1, null: a.Const(0)}
	a.objects[v] = o
	if o.space == types.Private {
		o.init = newInitState(v)
	}
	switch {
	case o.space == types.Local:
		a.seesGroups = true
	case o.space == types.Global && !v.Type.Const, v.Storage == types.Static && v.Type.Kind == types.Pointer && v.Type.Elem.Space != types.Constant:
		a.keepsState = true
		a.block(tok, "pass it as a buffer argument", "the program-scope variable %s exists once on each device", v.Name)
	case v.Storage == types.Static || o.space == types.Constant:
		o.parts = a.constantParts(v)
	case v.AddrTaken:
		a.exposed = append(a.exposed, o)
	}
	return o
}

// constantParts returns the contents of a small constant table.
func (a *analysis) constantParts(v *types.Var) []part {
	if !v.HasInit || len(v.Init) > maxParts {
		return nil
	}
	parts := a.zero(v.Type)
	for _, init := range v.Init {
		var known value
		switch init.Value.(type) {
		case *types.IntConst, *types.FloatConst, *types.VectorLit:
			known = a.eval(init.Value)
		}
		t := init.Value.Type()
		if t.Kind == types.Sampler {
			known = a.eval(init.Value)
		}
		parts = overwrite(parts, init.Offset, t.Size(), asParts(known, t, init.Offset))
	}
	return parts
}

func (a *analysis) zero(t *types.Type) []part {
	zero := a.Const(0)
	return asParts(build(t, maxParts, func(int64, sym.Type) *sym.Expr { return zero }), t, 0)
}

// declare runs the declaration of a variable.
func (a *analysis) declare(v *types.Var) *object {
	o := a.objectOf(v, v.NameTok)
	if o.space != types.Private {
		return o
	}
	var parts []part
	if whole := len(v.Init) == 1 && v.Init[0].Value.Type().Size() == v.Type.Size(); v.HasInit && !whole {
		parts = a.zero(v.Type)
	} else if !v.HasInit {
		parts = a.undefinedParts(v.Type)
	}
	a.set(o, nil)
	a.setMask(o, 0)
	a.lives[v]++
	values := a.evalInits(v.Init)
	for i, init := range v.Init {
		t := init.Value.Type()
		fresh := asParts(values[i], t, init.Offset)
		a.escapeIfUntracked(o, fresh)
		parts = overwrite(parts, init.Offset, t.Size(), fresh)
	}
	a.set(o, parts)
	if v.Type.IsInteger() && v.HasInit && len(parts) == 1 && !v.Assigned && !v.AddrTaken && a.named != nil && a.frame.outermost && a.depth+a.unstructuredDepth == 0 {
		a.named[v.Name] = parts[0].x
	}
	return o
}

// escapeIfUntracked marks the pointers that are stored in a variable as escaped, unless it
// is a plain pointer variable, the only kind from which a load surely returns them.
func (a *analysis) escapeIfUntracked(o *object, parts []part) {
	if o.variable.AddrTaken || !isPointer(o.variable.Type) || a.unstructuredDepth > 0 {
		escapeAll(parts)
	}
}

// forget drops what is known of a variable.
func (a *analysis) forget(o *object) {
	if len(o.parts) > 0 {
		escapeAll(o.parts)
		a.set(o, nil)
	}
}

func (a *analysis) forgetExposed() {
	a.spend(len(a.exposed))
	for _, o := range a.exposed {
		a.noteChange(a.advance(a.addressOf(o), a.somewhere(1)), 1, false)
		a.forget(o)
	}
}

// place evaluates an lvalue. Of a Swizzle or Lane it returns the whole vector.
func (a *analysis) place(e types.Expr) place {
	p := place{typ: e.Type(), tok: e.Range().Start}
	switch e := e.(type) {
	case *types.VarRef:
		p.pointer = a.addressOf(a.objectOf(e.Var, p.tok))
		if p.typ.Space == types.Local {
			a.mentioned[e.Var] = true
		}
	case *types.Deref:
		p.pointer = a.eval(e.Ptr).pointer
	case *types.Member:
		p.pointer = a.advance(a.place(e.X).pointer, a.Const(e.Offset))
	case *types.Swizzle:
		return a.place(e.X)
	case *types.Lane:
		a.inAnyOrder(e, 2, func(i int) {
			if i == 0 {
				p = a.place(e.X)
			} else {
				a.eval(e.Index)
			}
		})
	case *types.CompoundLit:
		p.pointer = a.addressOf(a.declare(e.Var))
	case *types.StringLit:
		p.pointer = a.addressOf(&object{variable: &types.Var{Type: e.Type()}, space: types.Constant, param: -1, null: a.Const(0)})
	}
	return p
}

// note records an access of p.typ at a place.
func (a *analysis) note(p place, access artifact.Access) {
	access.Volatile = p.typ.Volatile
	access.Partial = access.Partial || p.partial
	access.Size = a.Const(p.typ.Size())
	a.noteBytes(p.pointer, record{Access: access, space: p.typ.Space, grain: grainOf(p.typ), tok: p.tok, commutes: p.commutes})
}

// grainOf returns the largest unit of which every access of type t covers whole ones.
func grainOf(t *types.Type) int64 {
	grain := t.Align()
	for grain > 1 && t.Size()%grain != 0 {
		grain /= 2
	}
	return max(grain, 1)
}

// noteBytes records r at each target of p.
func (a *analysis) noteBytes(p *pointer, r record) {
	if a.guard.Is(0) {
		return
	}
	r.Guard = a.guard
	if a.misaligned {
		r.grain = 1
	}
	if p == nil {
		r.Offset = a.somewhere(r.grain)
		a.records = append(a.records, r)
		return
	}
	times := r.Times
	for _, t := range p.targets {
		r.object = t.object
		r.Offset = t.offset
		r.Guard = a.Op(sym.And, a.guard, t.when)
		r.Times = times
		switch t.object.space {
		case types.Local:
			a.seesGroups = true
			if r.Kind != artifact.Atomic {
				a.count(artifact.LocalAccess, times)
			}
		case types.Constant:
			a.count(artifact.ConstantAccess, times)
			r.Times = 0
		case types.Private:
			if t.object.param < 0 && t.offset.Op != sym.Const {
				a.count(artifact.PrivateIndex, times)
			}
		}
		if !r.Guard.Is(0) && (t.object.param >= 0 || t.object.space == types.Local) {
			a.records = append(a.records, r)
		}
	}
}

// somewhere returns an offset of which only the alignment is known.
func (a *analysis) somewhere(grain int64) *sym.Expr {
	return a.Op(sym.Mul, a.unknown(sym.Long), a.Const(grain))
}

func (a *analysis) load(p place) value {
	a.note(p, artifact.Access{Kind: artifact.Read, Times: 1})
	t, ok := p.pointer.single()
	switch {
	case !ok:
		return a.anything(p.typ)
	case t.object.space == types.Local:
		return a.loadLocal(t, p.typ)
	case t.object.param >= 0:
		return build(p.typ, maxParts/4, func(offset int64, typ sym.Type) *sym.Expr {
			a.serial++
			at := a.Op(sym.Add, t.offset, a.Const(offset))
			return a.shallow(a.New(sym.Node{Op: sym.Load, Type: typ, Index: int32(t.object.param), X: at, Serial: a.serial}), typ)
		})
	case t.offset.Op == sym.Const:
		return a.extract(t.object.parts, t.offset.Value, p.typ)
	}
	return a.element(t.object, t.offset, p.typ)
}

func (a *analysis) store(p place, v value) {
	if v.x != nil && v.x.Op == sym.Const {
		p.commutes = fmt.Sprint(intType(p.typ), " ", v.x.Value)
	}
	a.note(p, artifact.Access{Kind: artifact.Write, Padded: p.padded || hasPadding(p.typ), Times: 1})
	parts := asParts(v, p.typ, 0)
	if !p.partial {
		a.share(p.pointer, p.typ.Size(), parts)
	}
	a.update(p, p.typ.Size(), parts)
}

// update puts parts in the size bytes at a place, in whichever variable that is.
func (a *analysis) update(p place, size int64, parts []part) {
	a.noteChange(p.pointer, size, !p.partial)
	t, single := p.pointer.single()
	if single && t.object.isVariable() && t.offset.Op == sym.Const {
		a.escapeIfUntracked(t.object, parts)
		a.set(t.object, overwrite(t.object.parts, t.offset.Value, size, asParts(value{parts: parts}, nil, t.offset.Value)))
		return
	}
	escapeAll(parts)
	if p.typ.Space == types.Global {
		for _, stored := range parts {
			if stored.pointer != nil {
				a.observe(stored.pointer)
				a.block(p.tok, "store an index", "a pointer stored in global memory is valid on one device only")
			}
		}
	}
	a.clobber(p.pointer, p.typ.Space)
}

// clobber forgets the variables that p may point into.
func (a *analysis) clobber(p *pointer, space types.Space) {
	if p == nil {
		if space == types.Private || space == types.Generic {
			a.forgetExposed()
		}
		return
	}
	for _, t := range p.targets {
		if t.object.isVariable() {
			a.forget(t.object)
		}
	}
}

func (o *object) isVariable() bool { return o.param < 0 && o.space == types.Private }

// hasPadding reports whether a store of type t may skip some of its bytes.
func hasPadding(t *types.Type) bool {
	const looks = 256
	left := looks
	var padded func(t *types.Type) bool
	padded = func(t *types.Type) bool {
		left--
		if left < 0 {
			return true
		}
		switch t.Kind {
		case types.Vector:
			return t.Len == 3
		case types.Array:
			return padded(t.Elem)
		case types.Struct:
			var size int64
			for _, f := range t.Record.Fields {
				size += f.Type.Size()
				if padded(f.Type) {
					return true
				}
			}
			return size != t.Size()
		}
		return t.Kind == types.Union
	}
	return padded(t)
}

// read returns the value of the lvalue e, whose place is p.
func (a *analysis) read(e types.Expr, p place) value {
	var lanes []int
	if s, ok := e.(*types.Swizzle); ok && !hasLanes(s.X) {
		lanes = s.Lanes
	}
	a.noteRead(p.pointer, p.typ, lanes)
	v := a.load(p)
	if hasLanes(e) {
		return a.pick(e, v)
	}
	return v
}

func hasLanes(e types.Expr) bool {
	switch e.(type) {
	case *types.Swizzle, *types.Lane:
		return true
	}
	return false
}

// pick returns the lanes that a Swizzle or Lane takes from the vector v.
func (a *analysis) pick(e types.Expr, v value) value {
	s, ok := e.(*types.Swizzle)
	switch {
	case !ok || hasLanes(s.X):
		return a.anything(e.Type())
	case e.Type().Scalar().IsFloat():
		return a.floatLanes(e.Type(), func(i int) *sym.Expr { return a.floatLane(v, s.X.Type(), s.Lanes[i]) })
	}
	return a.lanes(e.Type(), func(i int) *sym.Expr { return a.lane(v, s.X.Type(), s.Lanes[i]) })
}

// write stores v in the lvalue e, whose place is p.
func (a *analysis) write(e types.Expr, p place, v value) {
	if !hasLanes(e) {
		a.store(p, v)
		return
	}
	// Devices load the whole vector, change the lanes and store it.
	a.note(p, artifact.Access{Kind: artifact.Read})
	lane := p
	lane.typ = withSpace(p.typ.Elem, p.typ)
	lane.partial = true
	s, ok := e.(*types.Swizzle)
	if !ok || hasLanes(s.X) {
		for i := range p.typ.Len {
			lane.pointer = a.advance(p.pointer, a.Const(i*lane.typ.Size()))
			a.store(lane, value{})
		}
		return
	}
	lane.partial = false
	for i, index := range s.Lanes {
		var x value
		if lane.typ.IsInteger() {
			x.x = a.lane(v, e.Type(), i)
		} else {
			x = a.floatLanes(lane.typ, func(int) *sym.Expr { return a.floatLane(v, e.Type(), i) })
		}
		lane.pointer = a.advance(p.pointer, a.Const(int64(index)*lane.typ.Size()))
		a.store(lane, x)
	}
}

// withSpace returns t with the address space and volatility of like.
func withSpace(t, like *types.Type) *types.Type {
	qualified := *t
	qualified.Space = like.Space
	qualified.Volatile = like.Volatile
	return &qualified
}
