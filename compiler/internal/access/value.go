package access

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// A value is what is known of an expression's result. An integer has x, a
// pointer or image has pointer, and a float, sampler, vector, struct or array has parts.
// The zero value is anything at all.
type value struct {
	x       *sym.Expr
	pointer *pointer
	parts   []part
}

// A part is a number or a pointer at some offset of a variable or aggregate.
// Lists of parts are sorted, free of overlaps and never changed in place.
type part struct {
	offset  int64
	typ     sym.Type // Ulong for a pointer
	x       *sym.Expr
	pointer *pointer
}

func (p part) end() int64 { return p.offset + int64(p.typ.Bits+7)/8 }

// An object is a buffer, an image or a variable.
type object struct {
	variable *types.Var
	space    types.Space
	param    int // the parameter that points to it, or -1 for a variable

	parts     []part    // the contents of a private or constant variable
	broadcast broadcast // of local memory
	frozen    int       // while positive, its contents are not followed
	null      *sym.Expr // whether a parameter is the null pointer

	init *initState // of a private variable without an initialiser

	// escaped says that a wild pointer may point to it, and observed that the
	// program can see its address.
	escaped, observed bool
	stated            []statement // the regions that pragmas give it
	number            int64       // see numberOf

	visit, slot int    // where the latest call of since listed it
	gone        *frame // the latest call whose return ended the variable's life
}

// A pointer points to the one of its targets whose condition holds; with none, it
// is null. A nil pointer is wild: it may point into any escaped buffer and any
// variable whose address is taken. Pointers are never changed in place.
type pointer struct{ targets []target }

type target struct {
	object       *object
	offset, when *sym.Expr
}

func (a *analysis) addressOf(o *object) *pointer {
	return &pointer{[]target{{o, a.Const(0), a.Const(1)}}}
}

// advance returns p + bytes.
func (a *analysis) advance(p *pointer, bytes *sym.Expr) *pointer {
	if p == nil || p == nowhere || bytes.Is(0) {
		return p
	}
	moved := &pointer{slices.Clone(p.targets)}
	for i := range moved.targets {
		t := &moved.targets[i]
		t.offset = a.shallow(a.Op(sym.Add, t.offset, bytes), sym.Long)
	}
	return moved
}

// single returns the target of a pointer that has just one.
func (p *pointer) single() (target, bool) {
	if p == nil || len(p.targets) != 1 || !p.targets[0].when.Is(1) {
		return target{}, false
	}
	return p.targets[0], true
}

// escape notes that p has gone where the analysis may lose sight of it.
func (p *pointer) escape() {
	if p != nil {
		for _, t := range p.targets {
			t.object.escaped = true
		}
	}
}

func escapeAll(parts []part) {
	for _, p := range parts {
		p.pointer.escape()
	}
}

// observe notes that the program can see the address in p.
func (a *analysis) observe(p *pointer) {
	if p == nil {
		a.wildObserved = true
		return
	}
	for _, t := range p.targets {
		t.object.observed = true
	}
}

// intType returns the symbolic type of an integer type.
func intType(t *types.Type) sym.Type {
	if t.Kind == types.Bool {
		return sym.Bool
	}
	return sym.Type{Bits: uint8(8 * t.Size()), Signed: t.IsSigned()}
}

func isPointer(t *types.Type) bool { return t.Kind == types.Pointer || t.Kind == types.Image }

func (a *analysis) unknown(t sym.Type) *sym.Expr {
	a.serial++
	return a.New(sym.Node{Op: sym.Unknown, Type: t, Serial: a.serial})
}

// shallow replaces an expression that has grown too deep.
func (a *analysis) shallow(x *sym.Expr, t sym.Type) *sym.Expr {
	if x.Depth > maxDepth {
		return a.unknown(t)
	}
	return x
}

// integer returns the expression of v, which has the integer type t.
func (a *analysis) integer(v value, t *types.Type) *sym.Expr {
	if v.x == nil {
		return a.unknown(intType(t))
	}
	return v.x
}

// build returns a value of type t with leaf for each of its first limit integers.
// Long arrays and unions are left unknown.
func build(t *types.Type, limit int, leaf func(offset int64, t sym.Type) *sym.Expr) value {
	if t.IsInteger() {
		return value{x: leaf(0, intType(t))}
	}
	const longArray = 16
	var parts []part
	visits := 4 * limit
	var visit func(t *types.Type, offset int64)
	visit = func(t *types.Type, offset int64) {
		visits--
		if visits < 0 || len(parts) == limit {
			return
		}
		switch {
		case t.IsInteger():
			parts = append(parts, part{offset: offset, typ: intType(t), x: leaf(offset, intType(t))})
		case (t.Kind == types.Vector || t.Kind == types.Array) && t.Len <= longArray && !t.Elem.IsFloat():
			for i := range t.Len {
				visit(t.Elem, offset+i*t.Elem.Size())
			}
		case t.Kind == types.Struct:
			for _, f := range t.Record.Fields {
				visit(f.Type, offset+f.Offset)
			}
		}
	}
	visit(t, 0)
	return value{parts: parts}
}

// anything returns a value of type t whose integers are new Unknowns, so that
// conditions on them can be remembered.
func (a *analysis) anything(t *types.Type) value {
	if t.Kind != types.Vector && !t.IsInteger() {
		return value{}
	}
	return build(t, maxParts, func(_ int64, t sym.Type) *sym.Expr { return a.unknown(t) })
}

// asParts lays out a value of type t at an offset.
func asParts(v value, t *types.Type, offset int64) []part {
	switch {
	case v.x != nil:
		return []part{{offset: offset, typ: intType(t), x: v.x}}
	case v.pointer != nil:
		return []part{{offset: offset, typ: sym.Ulong, pointer: v.pointer}}
	case offset == 0:
		return v.parts
	}
	parts := slices.Clone(v.parts)
	for i := range parts {
		parts[i].offset += offset
	}
	return parts
}

// extract returns the value of type t at an offset of parts.
func (a *analysis) extract(parts []part, offset int64, t *types.Type) value {
	first, _ := slices.BinarySearchFunc(parts, offset, func(p part, offset int64) int { return int(p.offset - offset) })
	end := first
	for size := t.Size(); end < len(parts) && parts[end].end() <= offset+size; {
		end++
	}
	inside := parts[first:end:end]
	if !t.IsInteger() && !isPointer(t) {
		if t.IsFloat() && (len(inside) != 1 || inside[0].typ != floatType(t)) {
			return value{}
		}
		return value{parts: asParts(value{parts: inside}, t, -offset)}
	}
	if len(inside) != 1 || inside[0].offset != offset || inside[0].end() != offset+t.Size() || inside[0].typ.Float {
		return a.anything(t)
	}
	switch p := inside[0]; {
	case isPointer(t):
		return value{pointer: p.pointer}
	case p.pointer != nil:
		a.observe(p.pointer)
		return a.anything(t)
	case p.typ != intType(t):
		return value{x: a.Wrap(intType(t), p.x)}
	default:
		return value{x: p.x}
	}
}

// overwrite returns parts with the size bytes at offset replaced by fresh.
func overwrite(parts []part, offset, size int64, fresh []part) []part {
	first := 0
	for first < len(parts) && parts[first].end() <= offset {
		first++
	}
	end := first
	for end < len(parts) && parts[end].offset < offset+size {
		end++
	}
	if end-first == len(parts) {
		return fresh
	}
	if len(parts)-(end-first)+len(fresh) > max(maxParts, len(parts)) {
		fresh = nil
	}
	if first == end && len(fresh) == 0 {
		return parts
	}
	return slices.Concat(parts[:first], fresh, parts[end:])
}

// lane returns lane i of a vector of type t, or a scalar itself.
func (a *analysis) lane(v value, t *types.Type, i int) *sym.Expr {
	if t.Kind != types.Vector {
		return a.integer(v, t)
	}
	return a.extract(v.parts, int64(i)*t.Elem.Size(), t.Elem).x
}

// lanes builds a scalar or vector of the integer type t.
func (a *analysis) lanes(t *types.Type, lane func(i int) *sym.Expr) value {
	size := t.Scalar().Size()
	return build(t, maxParts, func(offset int64, t sym.Type) *sym.Expr { return a.shallow(lane(int(offset/size)), t) })
}

// choose returns cond ? v : w.
func (a *analysis) choose(cond *sym.Expr, v, w value, t *types.Type) value {
	return a.extract(a.chooseParts(cond, asParts(v, t, 0), asParts(w, t, 0)), 0, t)
}

func (a *analysis) chooseParts(cond *sym.Expr, ps, qs []part) []part {
	if slices.Equal(ps, qs) {
		return ps
	}
	a.spend(len(ps) + len(qs))
	var chosen []part
	for len(ps) > 0 && len(qs) > 0 {
		p, q := ps[0], qs[0]
		switch {
		case p.offset < q.offset:
			ps = ps[1:]
			p.pointer.escape()
			continue
		case q.offset < p.offset:
			qs = qs[1:]
			q.pointer.escape()
			continue
		case p.pointer != nil && q.pointer != nil:
			p.pointer = a.choosePointer(cond, p.pointer, q.pointer)
			chosen = append(chosen, p)
		case p.x != nil && q.x != nil && p.typ == q.typ:
			p.x = a.shallow(a.either(cond, p.x, q.x), p.typ)
			chosen = append(chosen, p)
		default:
			p.pointer.escape()
			q.pointer.escape()
		}
		ps, qs = ps[1:], qs[1:]
	}
	escapeAll(ps)
	escapeAll(qs)
	return chosen
}

func (a *analysis) choosePointer(cond *sym.Expr, p, q *pointer) *pointer {
	if p == q || q == nowhere {
		return p
	}
	if p == nowhere {
		return q
	}
	chosen := new(pointer)
	add := func(o *object, offset, when *sym.Expr) {
		if !when.Is(0) {
			chosen.targets = append(chosen.targets, target{o, a.shallow(offset, sym.Long), a.shallow(when, sym.Bool)})
		}
	}
	for _, t := range p.targets {
		switch u, ok := q.into(t.object); {
		case !ok:
			add(t.object, t.offset, a.Op(sym.And, cond, t.when))
		case u.when == t.when:
			add(t.object, a.Select(cond, t.offset, u.offset), t.when)
		default:
			when := a.Op(sym.Or, a.Op(sym.And, cond, t.when), a.Op(sym.And, a.Not(cond), u.when))
			add(t.object, a.Select(cond, t.offset, u.offset), when)
		}
	}
	for _, u := range q.targets {
		if _, ok := p.into(u.object); !ok {
			add(u.object, u.offset, a.Op(sym.And, a.Not(cond), u.when))
		}
	}
	return chosen
}

func (p *pointer) into(o *object) (target, bool) {
	for _, t := range p.targets {
		if t.object == o {
			return t, true
		}
	}
	return target{}, false
}

// mapParts applies f to every expression in parts.
func mapParts(parts []part, f func(*sym.Expr) *sym.Expr) []part {
	parts = slices.Clone(parts)
	for i := range parts {
		p := &parts[i]
		if p.x != nil {
			p.x = f(p.x)
			continue
		}
		if p.pointer == nowhere {
			continue
		}
		p.pointer = &pointer{slices.Clone(p.pointer.targets)}
		for j := range p.pointer.targets {
			t := &p.pointer.targets[j]
			t.offset, t.when = f(t.offset), f(t.when)
		}
	}
	return parts
}
