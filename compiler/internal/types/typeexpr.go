package types

import "github.com/hpart/hpart/compiler/internal/syntax"

// quals are the qualifiers of a Type.
type quals struct {
	space                                    Space
	spaceSet, isConst, isVolatile, restricts bool
}

type qualifiedKey struct {
	t *Type
	quals
}

func (t *Type) quals() quals { return quals{t.Space, t.spaceSet, t.Const, t.Volatile, t.Restrict} }

// unqualified returns the type of a value read from an object of type t.
func (t *Type) unqualified() *Type {
	if t.plain != nil {
		return t.plain
	}
	return t
}

// qualify adds q to the qualifiers of t, and of its elements if it is an array.
func (c *checker) qualify(t *Type, q quals) *Type {
	if !q.spaceSet {
		q.space, q.spaceSet = t.Space, t.spaceSet
	}
	q.isConst = q.isConst || t.Const
	q.isVolatile = q.isVolatile || t.Volatile
	q.restricts = q.restricts || t.Restrict
	if q == t.quals() || t.Kind == Invalid {
		return t
	}
	key := qualifiedKey{t, q}
	if known := c.qualified[key]; known != nil {
		return known
	}
	u := *t
	u.plain = t.unqualified()
	u.Space = q.space
	u.spaceSet = q.spaceSet
	u.Const = q.isConst
	u.Volatile = q.isVolatile
	u.Restrict = q.restricts
	if t.Kind == Array {
		u.Elem = c.qualify(t.Elem, q)
	}
	c.qualified[key] = u.copied()
	return &u
}

func (c *checker) inSpace(t *Type, space Space) *Type {
	return c.qualify(t, quals{space: space, spaceSet: true})
}

// partOf qualifies the type of a member or lane as its whole object is.
func (c *checker) partOf(whole, part *Type) *Type {
	q := whole.quals()
	q.restricts = false
	return c.qualify(part, q)
}

func (c *checker) pointerTo(elem *Type) *Type {
	if elem.Kind == Invalid {
		return elem
	}
	p := c.pointers[elem]
	if p == nil {
		p = &Type{Kind: Pointer, Elem: elem, depth: elem.nesting() + 1}
		c.pointers[elem] = p
	}
	return p
}

// declaredPointerTo is pointerTo for a type as written, whose address space has a default.
func (c *checker) declaredPointerTo(elem *Type) *Type {
	if !elem.spaceSet && c.config.Version >= 200 {
		elem = c.inSpace(elem, Generic)
	}
	return c.pointerTo(elem)
}

func (t *Type) nesting() int16 {
	if t.IsRecord() {
		return t.Record.depth
	}
	return t.depth
}

func vectorOf(elem *Type, lanes int) *Type {
	if lanes == 1 {
		return elem
	}
	return &Type{Kind: Vector, Elem: Basic(elem.Kind), Len: int64(lanes), wide: elem.wide}
}

func (c *checker) arrayOf(elem *Type, n int64) *Type {
	t := &Type{Kind: Array, Elem: elem, Len: n, depth: elem.nesting() + 1}
	return c.qualify(t, elem.quals())
}

// integerOfSize returns the integer type of 1, 2, 4 or 8 bytes.
func integerOfSize(size int64, signed bool) *Type {
	k := [...]Kind{1: Char, 2: Short, 4: Int, 8: Long}[size]
	if !signed {
		k++
	}
	return Basic(k)
}

func (t *Type) complete() bool {
	if t.Enum != nil {
		return t.Enum.complete
	}
	return t.Kind != Void && t.Kind != Function && (t.Kind != Array || t.Len >= 0) && (!t.IsRecord() || t.Record.Complete)
}

// features returns what a device needs to declare an object of type t.
func (t *Type) features() Feature {
	var f Feature
	if t.Scalar().Kind == Half {
		f = UsesHalf
	}
	for ; t != nil; t = t.Elem {
		if t.wide {
			f |= UsesWideTypes
		}
		switch t.Kind {
		case Double:
			f |= UsesDouble
		case Struct, Union:
			f |= t.Record.uses
		case Sampler:
			f |= UsesImages
		case Image:
			f |= UsesImages
			if t.Image.Dims == 3 && t.Access&Write != 0 {
				f |= UsesImage3DWrites
			}
		case Pipe:
			f |= UsesPipes
		case BlockPtr:
			f |= UsesBlocks
		}
	}
	return f
}

// specsType returns the type that s gives. It is nil for __auto_type. If
// alone, no declarator follows.
func (c *checker) specsType(s *syntax.Specs, alone bool) *Type {
	var t *Type
	switch {
	case s.Name >= 0:
		t, _ = c.lookup(c.text(s.Name)).(*Type)
		if t == nil {
			t = c.predeclaredType(c.text(s.Name))
			if t != nil {
				c.usePredeclaredType(s.Name, t)
			}
		}
		if t == nil {
			c.errorf(s.Name, "'%s' is not a type here", c.text(s.Name))
			return Basic(Invalid)
		}
	case s.Record != nil:
		t = c.record(s.Record, alone)
	case s.Enum != nil:
		t = c.enum(s.Enum, alone && c.text(s.Enum.End) == ";")
	case s.TypeOf != nil:
		t = c.typeName(s.TypeOf)
	case s.TypeOfExpr != nil:
		x := c.expr(s.TypeOfExpr)
		c.seeType(x)
		t = x.Type()
	case s.Base == syntax.AutoType:
		return nil
	default:
		t = keywordType(s)
	}
	// Whether half is computed with, and an image written, shows only in the whole type.
	c.use(t.features() &^ UsesHalf)
	return c.applyQuals(t, s.Quals, s.Start)
}

func keywordType(s *syntax.Specs) *Type {
	k := Int
	switch {
	case s.Base == syntax.Void:
		k = Void
	case s.Base == syntax.Bool:
		k = Bool
	case s.Base == syntax.Half:
		k = Half
	case s.Base == syntax.Float:
		k = Float
	case s.Base == syntax.Double:
		k = Double
	case s.Base == syntax.Char:
		k = Char
	case s.Short:
		k = Short
	case s.Longs > 0, s.Base == syntax.Int128:
		k = Long
	}
	if s.Unsigned {
		k++
	}
	if s.Longs > 1 || s.Base == syntax.Int128 || k == Double && s.Longs > 0 {
		return &Type{Kind: k, wide: true}
	}
	return Basic(k)
}

// applyQuals applies qualifiers as written at tok.
func (c *checker) applyQuals(t *Type, written syntax.Quals, tok int) *Type {
	if written == 0 || t.Kind == Invalid {
		return t
	}
	if written&syntax.Pipe != 0 {
		t = &Type{Kind: Pipe, Elem: t, Access: Read, depth: t.nesting() + 1}
	}
	if written&syntax.Atomic != 0 {
		t = c.variant(t, func(u *Type) { u.Atomic = true })
	}
	if access := written & syntax.Accesses; access != 0 {
		if t.Kind != Image && t.Kind != Pipe {
			c.errorf(tok, "only images and pipes take an access qualifier, not '%s'", t)
		}
		t = c.variant(t, func(u *Type) {
			switch access {
			case syntax.ReadOnly:
				u.Access = Read
			case syntax.WriteOnly:
				u.Access = Write
			default:
				u.Access = ReadWrite
			}
		})
	}
	q := quals{isConst: written&syntax.Const != 0, isVolatile: written&syntax.Volatile != 0, restricts: written&syntax.Restrict != 0}
	// The bits of the spaces are in the order of their constants.
	for space := Private; space <= Generic; space++ {
		if written&(syntax.Private<<space) == 0 {
			continue
		}
		if q.spaceSet || t.spaceSet && t.Space != space {
			c.errorf(tok, "a type can have only one address space")
			return Basic(Invalid)
		}
		q.space, q.spaceSet = space, true
	}
	return c.qualify(t, q)
}

// variant returns a changed copy of t, with the same qualifiers.
func (c *checker) variant(t *Type, change func(*Type)) *Type {
	u := *t.unqualified()
	change(&u)
	return c.qualify(u.copied(), t.quals())
}

func (c *checker) typeName(n *syntax.TypeName) *Type {
	t := c.declaratorType(c.specsType(&n.Specs, false), &n.Specs, &n.Declarator)
	c.use(t.features() &^ UsesHalf) // sizeof(half) needs no half arithmetic
	return t
}

// declaratorType derives the type of d from base, the type of its specifiers.
func (c *checker) declaratorType(base *Type, s *syntax.Specs, d *syntax.Declarator) *Type {
	if base == nil {
		c.errorf(s.Start, "__auto_type needs a plain variable with an initialiser")
		return Basic(Invalid)
	}
	t := c.typeAttributes(c.typeAttributes(base, s.Attrs), d.Attrs)
	for i := range d.Steps {
		step := &d.Steps[i]
		if t.nesting() >= syntax.MaxNesting {
			c.fatalf(step.Tok, "nesting is deeper than the limit of %d levels", syntax.MaxNesting)
		}
		switch {
		case step.Kind == syntax.FuncOf:
			t = c.funcType(t, step.Params)
		case t.Kind == Invalid:
		case step.Kind == syntax.ArrayOf:
			t = c.arrayType(t, step)
		case step.Kind == syntax.BlockOf && t.Kind == Function:
			t = &Type{Kind: BlockPtr, Elem: t, depth: t.depth + 1}
		case step.Kind == syntax.BlockOf:
			c.errorf(step.Tok, "a block must have a function type, not '%s'", t)
			t = Basic(Invalid)
		case t.Kind == Function, t.Kind == BlockPtr, t.Kind == Image, t.Kind == Sampler:
			c.errorf(step.Tok, "OpenCL C does not allow a pointer to '%s'", t)
			t = Basic(Invalid)
		default:
			t = c.applyQuals(c.declaredPointerTo(t), step.Quals, step.Tok)
		}
	}
	return t
}

func (c *checker) arrayType(elem *Type, step *syntax.Step) *Type {
	if !elem.complete() || elem.Kind == BlockPtr || elem.Kind == Image || elem.Kind == Sampler {
		c.errorf(step.Tok, "an array cannot have elements of type '%s'", elem)
		return Basic(Invalid)
	}
	if step.Len == nil {
		return c.arrayOf(elem, -1)
	}
	n, ok := c.intConstant(step.Len, "the size of an array")
	if !ok {
		return Basic(Invalid)
	}
	if n.Value < 0 && n.typ.IsSigned() {
		c.errorf(n.Start, "the size of an array cannot be negative")
		return Basic(Invalid)
	}
	return c.sizedArray(elem, n.Value, n.Start)
}

func (c *checker) sizedArray(elem *Type, n int64, tok int) *Type {
	if n < 0 || n > MaxObjectSize/max(elem.Size(), 1) {
		c.errorf(tok, "the array is larger than the limit of %d bytes", MaxObjectSize)
		return Basic(Invalid)
	}
	return c.arrayOf(elem, n)
}

// typeAttributes applies the attributes that make another type of a scalar.
func (c *checker) typeAttributes(t *Type, attrs []syntax.Attr) *Type {
	for _, a := range attrs {
		if a.Name != "ext_vector_type" && a.Name != "vector_size" && a.Name != "mode" {
			continue
		}
		if !t.IsArithmetic() || t.Kind == Bool || len(a.Args) != 1 {
			c.errorf(a.Tok, "'%s' takes one argument and a numeric type, not '%s'", a.Name, t)
			return Basic(Invalid)
		}
		if a.Name == "mode" {
			t = c.modeType(t, a)
			continue
		}
		n, ok := c.attrConstant(a.Args[0], "the length of a vector")
		if !ok {
			return Basic(Invalid)
		}
		lanes := n.Value
		if a.Name == "vector_size" {
			lanes /= t.Size()
		}
		if lanes < 2 || lanes > maxLanes {
			c.errorf(a.Tok, "a vector must have 2 to %d lanes", maxLanes)
			return Basic(Invalid)
		}
		t = c.qualify(vectorOf(t, int(lanes)), t.quals())
	}
	return t
}

const maxLanes = 1024

func (c *checker) modeType(t *Type, a syntax.Attr) *Type {
	mode := c.text(a.Args[0].Range().Start)
	for i, name := range []string{"QI", "HI", "SI", "DI"} {
		if t.IsInteger() && (mode == name || mode == "__"+name+"__") {
			return c.qualify(integerOfSize(1<<i, t.IsSigned()), t.quals())
		}
	}
	c.errorf(a.Tok, "the mode '%s' is not supported for '%s'", mode, t)
	return Basic(Invalid)
}

// attrConstant is intConstant for an attribute's argument. Each declarator of a
// declaration asks again, which would be exponential where declarations nest.
func (c *checker) attrConstant(e syntax.Expr, what string) (*IntConst, bool) {
	n, known := c.attrValues[e]
	if !known {
		n, _ = c.intConstant(e, what)
		c.attrValues[e] = n
	}
	return n, n != nil
}

func hasAttr(attrs []syntax.Attr, name string) bool {
	for _, a := range attrs {
		if a.Name == name {
			return true
		}
	}
	return false
}

// alignment returns the largest alignment that attrs ask for, or 0.
func (c *checker) alignment(attrs []syntax.Attr) int64 {
	const largestNatural, limit = 16, 1 << 28
	var align int64
	for _, a := range attrs {
		if a.Name != "aligned" {
			continue
		}
		if len(a.Args) == 0 {
			align = max(align, largestNatural)
		} else if n, ok := c.attrConstant(a.Args[0], "an alignment"); ok {
			if n.Value < 0 || n.Value > limit || n.Value&(n.Value-1) != 0 {
				c.errorf(n.Start, "an alignment must be a power of two, at most %d", limit)
				continue
			}
			align = max(align, n.Value)
		}
	}
	return align
}
