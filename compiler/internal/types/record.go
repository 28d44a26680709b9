package types

import (
	"cmp"
	"math"

	"github.com/hpart/hpart/compiler/internal/syntax"
)

// Tags share the table of names, under a prefix that no identifier has.
func (c *checker) tagName(tok int) string { return "tag " + c.text(tok) }

// findTag returns the type that a tag already names, or nil. If it is being
// declared, only the innermost scope counts.
func (c *checker) findTag(tok int, declaring bool) *Type {
	if tok < 0 || declaring && c.local(c.tagName(tok)) == nil {
		return nil
	}
	t, _ := c.lookup(c.tagName(tok)).(*Type)
	return t
}

func (c *checker) record(spec *syntax.Record, alone bool) *Type {
	kind := Struct
	if spec.Union {
		kind = Union
	}
	t := c.findTag(spec.Tag, spec.HasBody || alone)
	switch {
	case t == nil:
		t = &Type{Kind: kind, Record: &Record{}}
		if spec.Tag >= 0 {
			t.Record.Tag = c.text(spec.Tag)
			c.bind(c.tagName(spec.Tag), spec.Tag, t)
		}
	case t.Kind != kind:
		c.conflict(spec.Tag, c.names[c.tagName(spec.Tag)].tok, "'%s' is not a %s", c.text(spec.Tag), c.text(spec.Start))
		return Basic(Invalid)
	case spec.HasBody && (t.Record.Complete || t.Record.defining):
		c.conflict(spec.Tag, c.names[c.tagName(spec.Tag)].tok, "redefinition of '%s'", t)
		return t
	}
	// The attributes of every mention up to the definition count.
	if r := t.Record; !r.Complete && !r.defining {
		r.attrs = append(r.attrs, spec.Attrs...)
	}
	if spec.HasBody {
		c.defineRecord(t.Record, spec)
	}
	return t
}

func (c *checker) defineRecord(r *Record, spec *syntax.Record) {
	r.defining = true
	r.members = map[string]int{}
	r.Packed = hasAttr(r.attrs, "packed")
	r.Align = 1
	for _, m := range spec.Members {
		d, ok := m.(*syntax.Decl)
		if !ok {
			c.stmt(m, nil)
			continue
		}
		base := c.specsType(&d.Specs, false)
		if inner := d.Specs.Record; len(d.Declarators) == 0 && inner != nil && inner.Tag < 0 {
			c.addField(r, spec, &d.Specs, &syntax.Declarator{Span: d.Span, Name: -1}, base)
		}
		for i := range d.Declarators {
			decl := &d.Declarators[i]
			c.addField(r, spec, &d.Specs, decl, c.declaratorType(base, &d.Specs, decl))
		}
	}
	r.Align = max(r.Align, c.alignment(r.attrs))
	r.Size = roundUp(r.Size, r.Align)
	r.defining, r.Complete = false, true
}

// addField lays out one more member.
func (c *checker) addField(r *Record, spec *syntax.Record, s *syntax.Specs, d *syntax.Declarator, t *Type) {
	f, tok := &Field{}, d.Start
	var names []string
	if d.Name >= 0 {
		f.Name, tok = c.text(d.Name), d.Name
		names = []string{f.Name}
	} else if t.IsRecord() {
		names = t.Record.names(nil)
	}
	switch {
	case t.Kind != Array && !t.complete(), t.Kind >= Image && t.Kind != Opaque:
		c.errorf(tok, "a member cannot have the type '%s'", t)
		t = Basic(Invalid)
	case !spec.Union && len(r.Fields) > 0 && !r.Fields[len(r.Fields)-1].Type.complete():
		c.errorf(tok, "a member cannot follow an array without a size")
	case t.Space != Private:
		c.errorf(tok, "a member cannot have an address space of its own")
		t = Basic(Invalid)
	case t.nesting() >= syntax.MaxNesting:
		c.fatalf(tok, "nesting is deeper than the limit of %d levels", syntax.MaxNesting)
	}
	for _, name := range names {
		if _, taken := r.members[name]; taken {
			c.errorf(tok, "duplicate member '%s'", name)
			continue
		}
		r.members[name] = len(r.Fields)
	}

	align := t.Align()
	if r.Packed || hasAttr(s.Attrs, "packed") || hasAttr(d.Attrs, "packed") {
		align = 1
	}
	align = max(align, c.alignment(s.Attrs), c.alignment(d.Attrs))
	if spec.Pack > 0 {
		align = min(align, spec.Pack)
	}
	f.Type, f.align = t, align
	if !spec.Union {
		f.Offset = roundUp(r.Size, align)
	}
	r.Fields = append(r.Fields, f)
	r.Size = max(r.Size, f.Offset+t.Size())
	r.Align = max(r.Align, align)
	if r.Size > MaxObjectSize {
		c.fatalf(tok, "the struct is larger than the limit of %d bytes", MaxObjectSize)
	}
	r.depth = max(r.depth, t.nesting()+1)
	r.uses |= t.features() &^ UsesHalf
	r.hasConst = r.hasConst || t.Const || t.IsRecord() && t.Record.hasConst
	for t.Kind == Array {
		t = t.Elem
	}
	r.hostless = cmp.Or(r.hostless, t.hostless())
	r.hasPointer = r.hasPointer || t.Kind == Pointer || t.IsRecord() && t.Record.hasPointer
}

// names appends the names of r's members, and those inside anonymous ones.
func (r *Record) names(list []string) []string {
	for _, f := range r.Fields {
		if f.Name != "" {
			list = append(list, f.Name)
		} else if f.Type.IsRecord() {
			list = f.Type.Record.names(list)
		}
	}
	return list
}

// path returns the field indices that lead to the member named at tok, through
// any anonymous members. It reports an error and returns nil if there is none.
func (c *checker) path(t *Type, tok int) []int {
	name := c.text(tok)
	if !t.IsRecord() || !t.Record.Complete {
		c.errorf(tok, "'%s' has no members", t.unqualified())
		return nil
	}
	var path []int
	for r := t.Record; ; {
		i, ok := r.members[name]
		if !ok {
			c.errorf(tok, "no member named '%s' in '%s'", name, t.unqualified())
			return nil
		}
		path = append(path, i)
		if r.Fields[i].Name == name {
			return path
		}
		r = r.Fields[i].Type.Record
	}
}

func (c *checker) enum(spec *syntax.Enum, alone bool) *Type {
	t := c.findTag(spec.Tag, spec.Values != nil || alone)
	switch {
	case t != nil && t.Enum == nil:
		c.conflict(spec.Tag, c.names[c.tagName(spec.Tag)].tok, "'%s' is not an enum", c.text(spec.Tag))
		return Basic(Invalid)
	case t != nil && spec.Values == nil && (t.Enum.Values != nil || !alone):
		return t // unlike a struct's, the attributes of a mere use do not count
	case t != nil && t.Enum.Values != nil:
		c.conflict(spec.Tag, c.names[c.tagName(spec.Tag)].tok, "redefinition of 'enum %s'", c.text(spec.Tag))
		return t
	}
	if t == nil {
		t = &Type{Kind: UInt, Enum: &Enum{}}
		if spec.Tag >= 0 {
			t.Enum.Tag = c.text(spec.Tag)
			c.bind(c.tagName(spec.Tag), spec.Tag, t)
		}
	}
	t.Enum.attrs = append(t.Enum.attrs, spec.Attrs...)
	if spec.Values == nil && spec.Underlying == nil {
		return t
	}
	kind := c.enumerators(t, spec)
	t.Kind = kind
	t.Enum.align = c.alignment(t.Enum.attrs)
	t.Enum.complete = true
	for _, early := range t.Enum.early {
		early.Kind = kind
	}
	return t
}

// enumerators declares the values of t, and returns the kind that holds them.
func (c *checker) enumerators(t *Type, spec *syntax.Enum) Kind {
	var fixed *Type
	if spec.Underlying != nil {
		fixed = c.typeName(spec.Underlying).unqualified()
		if !fixed.IsInteger() {
			c.errorf(spec.Underlying.Start, "an enum must be based on an integer type, not '%s'", fixed)
			fixed = nil
		}
	}
	for _, a := range spec.Attrs {
		if a.Name == "mode" && len(a.Args) == 1 { // which makes it signed
			fixed = c.modeType(cmp.Or(fixed, Basic(Int)), a)
		}
	}
	var next, lowest, highest int64
	var large []*IntConst // these take the enum's own type
	for _, v := range spec.Values {
		value := &IntConst{expr{typ: Basic(Int)}, next}
		if v.Value != nil {
			if n, ok := c.intConstant(v.Value, "the value of an enumerator"); ok {
				value.Value = n.Value
				if n.Value < 0 && !n.typ.IsSigned() {
					value.typ = Basic(ULong)
				}
			}
		}
		switch {
		case fixed != nil:
			value.typ = fixed
			value.Value = fixed.Wrap(value.Value)
		case value.typ.Kind == ULong:
			large, highest = append(large, value), math.MaxInt64
		default:
			lowest, highest = min(lowest, value.Value), max(highest, value.Value)
			if value.typ.Wrap(value.Value) != value.Value {
				large = append(large, value)
				value.typ = Basic(Long)
			}
		}
		next = value.Value + 1
		c.bind(c.text(v.Name), v.Name, value)
		t.Enum.Values = append(t.Enum.Values, Enumerator{c.text(v.Name), value.Value})
	}
	if fixed != nil {
		return fixed.Kind
	}
	size := int64(4)
	if hasAttr(t.Enum.attrs, "packed") {
		size = 1
	}
	base := integerOfSize(size, lowest < 0)
	for base.Wrap(lowest) != lowest || base.Wrap(highest) != highest {
		base = integerOfSize(2*base.Size(), lowest < 0)
	}
	for _, value := range large {
		value.typ = base
	}
	return base.Kind
}
