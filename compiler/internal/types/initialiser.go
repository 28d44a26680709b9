package types

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/syntax"
)

// A flattener turns a nested initialiser into (offset, value) entries.
//
// Each pair of braces has a cursor: a stack of the aggregates that enclose the
// next subobject. A designator rebuilds the stack; a value that does not fit the
// subobject as a whole deepens it, which is brace elision. For example
//
//	struct { int a[2], b; } s = { 1, 2, .b = 3 };
//
// gives (0, 1), (4, 2), (8, 3).
type flattener struct {
	*checker
	inits []Init

	// begun maps each aggregate that has entries to its member last chosen. It
	// is nil unless there are designators, the only way to return to one.
	begun map[subobject]int64
}

type subobject struct {
	t      *Type
	offset int64
}

// A position is one child of an aggregate.
type position struct {
	subobject
	index int64
}

func (p position) exhausted() bool {
	if p.t.Kind == Array {
		return p.t.Len >= 0 && p.index >= p.t.Len
	}
	return p.index >= int64(len(p.t.Record.Fields))
}

func (p position) child() subobject {
	if p.t.Kind == Array {
		return subobject{p.t.Elem, p.offset + p.index*p.t.Elem.Size()}
	}
	f := p.t.Record.Fields[p.index]
	return subobject{f.Type, p.offset + f.Offset}
}

func (p *position) advance() {
	p.index++
	if p.t.Kind == Union {
		p.index = int64(len(p.t.Record.Fields))
	}
}

func (t *Type) isAggregate() bool { return t.Kind == Array || t.IsRecord() }

// initialise checks the initialiser of v, and completes v's type if it is an
// array of unknown length.
func (c *checker) initialise(v *Var, init syntax.Expr) {
	t, tok := v.Type, init.Range().Start
	if t.Kind != Array && !t.complete() {
		c.errorf(tok, "cannot initialise the incomplete type '%s'", t)
		v.Type = Basic(Invalid)
	}
	if v.Type.Kind == Invalid {
		return
	}
	f := &flattener{checker: c}
	length := int64(1)
	if list, ok := init.(*syntax.InitList); ok {
		if hasDesignator(list) {
			f.begun = map[subobject]int64{}
		}
		length = f.braced(subobject{t, 0}, list)
	} else if x := c.expr(init); t.Kind != Array || isStringFor(x, t) {
		length = f.store(subobject{t, 0}, x)
	} else {
		c.errorf(tok, "an array's initialiser must be in braces, not a value of type '%s'", x.Type())
	}
	if t.Kind == Array && t.Len < 0 {
		v.Type = c.sizedArray(t.Elem, length, tok)
	}
	v.HasInit, v.Init = true, f.inits
}

func hasDesignator(list *syntax.InitList) bool {
	return slices.ContainsFunc(list.Items, func(item syntax.InitItem) bool {
		inner, ok := item.Value.(*syntax.InitList)
		return item.Path != nil || ok && hasDesignator(inner)
	})
}

func isStringFor(x Expr, t *Type) bool {
	_, ok := x.(*StringLit)
	return ok && t.Kind == Array && (t.Elem.Kind == Char || t.Elem.Kind == UChar)
}

// store makes x the value of the whole of obj. For a string it returns the length.
func (f *flattener) store(obj subobject, x Expr) int64 {
	if obj.t.isAggregate() {
		f.restart(obj, x.Range().Start)
	}
	if !isStringFor(x, obj.t) {
		f.inits = append(f.inits, Init{obj.offset, f.assignTo(f.load(x), obj.t, "initialiser")})
		return 0
	}
	s := x.(*StringLit)
	if n := obj.t.Len; n >= 0 && n < s.typ.Len {
		s = &StringLit{expr{s.Span, f.arrayOf(s.typ.Elem, n)}, s.Value[:n]}
	}
	f.inits = append(f.inits, Init{obj.offset, s})
	return s.typ.Len
}

// restart drops the entries that obj already has, because it gets a new value as a whole.
func (f *flattener) restart(obj subobject, tok int) {
	if f.begun == nil {
		return
	}
	if _, ok := f.begun[obj]; ok {
		f.spend(int64(len(f.inits)), tok)
		f.inits = slices.DeleteFunc(f.inits, func(init Init) bool {
			return init.Offset >= obj.offset && init.Offset+init.Value.Type().Size() <= obj.offset+obj.t.Size()
		})
	}
	f.begun[obj] = 0
}

// visit notes that a value is about to go inside each aggregate of cursor. A
// union forgets what it held as another member.
func (f *flattener) visit(cursor []position, tok int) {
	if f.begun == nil {
		return
	}
	for _, p := range cursor {
		if last, ok := f.begun[p.subobject]; ok && p.t.Kind == Union && last != p.index {
			f.restart(p.subobject, tok)
		}
		f.begun[p.subobject] = p.index
	}
}

func (f *flattener) spend(work int64, tok int) {
	f.initWork += int(min(work, MaxInitWork+1))
	if f.initWork > MaxInitWork {
		f.fatalf(tok, "initialisers repeat or override more than the limit of %d entries", MaxInitWork)
	}
}

// braced initialises obj from list, and returns how many elements it reached.
func (f *flattener) braced(obj subobject, list *syntax.InitList) (length int64) {
	if !obj.t.isAggregate() {
		f.inits = append(f.inits, Init{obj.offset, f.bracedValue(obj.t.unqualified(), list)})
		return 0
	}
	f.restart(obj, list.Start)
	cursor := []position{{obj, 0}}
	for i, item := range list.Items {
		var x Expr
		inner, isList := item.Value.(*syntax.InitList)
		if !isList {
			x = f.expr(item.Value)
		}
		if i == 0 && item.Path == nil && isStringFor(x, obj.t) {
			return f.store(obj, x)
		}
		var repeats int64
		if item.Path != nil {
			cursor, repeats = f.designate(obj, item.Path)
			if cursor == nil {
				return length
			}
		}
		if cursor[0].exhausted() {
			continue // clang only warns of excess values
		}
		designated := len(cursor)
		if !isList {
			cursor = f.elide(cursor, x)
			if cursor == nil {
				return length
			}
		}
		tok := item.Value.Range().Start
		f.visit(cursor, tok)
		target := cursor[len(cursor)-1].child()
		if target.t.Kind == Array && target.t.Len < 0 {
			f.errorf(tok, "cannot initialise a flexible array member")
			return length
		}
		if isList {
			f.braced(target, inner)
		} else {
			f.store(target, x)
		}
		if repeats > 0 {
			f.repeat(&cursor[designated-1], repeats, tok)
		}
		length = max(length, cursor[0].index+1)
		for cursor[len(cursor)-1].advance(); len(cursor) > 1 && cursor[len(cursor)-1].exhausted(); {
			cursor = cursor[:len(cursor)-1]
			cursor[len(cursor)-1].advance()
		}
	}
	return length
}

// elide deepens cursor to the first subobject that x can initialise.
func (f *flattener) elide(cursor []position, x Expr) []position {
	for {
		obj := cursor[len(cursor)-1].child()
		if !obj.t.isAggregate() || isStringFor(x, obj.t) || obj.t.IsRecord() && Identical(obj.t, x.Type()) {
			return cursor
		}
		first := position{obj, 0}
		if first.exhausted() || obj.t.Kind == Array && obj.t.Len < 0 {
			f.errorf(x.Range().Start, "'%s' has no room for a value", obj.t)
			return nil
		}
		cursor = append(cursor, first)
	}
}

// designate returns the cursor that path selects in obj, or nil after an
// error. If path ends in a range, it covers repeats more elements.
func (f *flattener) designate(obj subobject, path []syntax.Designator) (cursor []position, repeats int64) {
	for i, d := range path {
		if d.Index == nil {
			fields := f.path(obj.t, d.Tok)
			if fields == nil {
				return nil, 0
			}
			for _, index := range fields {
				cursor = append(cursor, position{obj, int64(index)})
				obj = cursor[len(cursor)-1].child()
			}
			continue
		}
		first, ok := f.intConstant(d.Index, "an array designator")
		last := first
		if ok && d.Last != nil {
			last, ok = f.intConstant(d.Last, "an array designator")
		}
		switch {
		case !ok:
		case obj.t.Kind != Array:
			f.errorf(d.Tok, "cannot index '%s': it is not an array", obj.t)
		case first.Value < 0 || last.Value < first.Value || last.Value >= MaxObjectSize || (position{obj, last.Value}).exhausted():
			f.errorf(first.Start, "the designator is outside '%s'", obj.t)
		case d.Last != nil && i < len(path)-1:
			f.errorf(d.Tok, "a range must be the last designator")
		default:
			cursor, repeats = append(cursor, position{obj, first.Value}), last.Value-first.Value
			obj = cursor[len(cursor)-1].child()
			continue
		}
		return nil, 0
	}
	return cursor, repeats
}

// repeat copies the element at p, just initialised, to the n after it.
func (f *flattener) repeat(p *position, n int64, tok int) {
	from := p.child()
	start := len(f.inits)
	for start > 0 && f.inits[start-1].Offset >= from.offset && f.inits[start-1].Offset < from.offset+from.t.Size() {
		start--
		if !from.t.isAggregate() {
			break
		}
	}
	entries := slices.Clone(f.inits[start:])
	// The copies share their nodes, which is only right if these have no effects.
	nodes := int64(1)
	inspectInits(entries, func(n Node) bool {
		switch n.(type) {
		case *Assign, *OpAssign, *IncDec, *StmtExpr, *Call, *BlockLit:
			f.errorf(n.Range().Start, "the value of a range designator cannot call or assign")
			return false
		}
		nodes++
		return true
	})
	f.spend(min(n, MaxInitWork)*nodes, tok)
	for range n {
		p.index++
		to := p.child()
		if to.t.isAggregate() {
			f.restart(to, tok)
		}
		for _, e := range entries {
			f.inits = append(f.inits, Init{e.Offset - from.offset + to.offset, e.Value})
		}
	}
}

// bracedValue returns the scalar or vector of type t that list spells.
func (c *checker) bracedValue(t *Type, list *syntax.InitList) Expr {
	var parts []Expr
	for _, item := range list.Items {
		if item.Path != nil {
			return c.badf(item.Path[0].Tok, "'%s' has no parts to designate", t)
		}
		if inner, ok := item.Value.(*syntax.InitList); ok {
			parts = append(parts, c.bracedValue(t.Scalar(), inner))
		} else {
			parts = append(parts, c.value(item.Value))
		}
	}
	if t.Kind == Vector {
		return c.vectorLiteral(list.Span, t, parts)
	}
	if len(parts) == 0 {
		parts = append(parts, truth(list.Span, false))
	}
	return c.assignTo(parts[0], t, "initialiser")
}
