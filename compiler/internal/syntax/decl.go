package syntax

import (
	"slices"
	"strings"
)

// A place is where a declaration stands.
type place uint8

const (
	fileScope place = iota
	blockScope
	inRecord
)

func (p *parser) declaration(where place) Stmt {
	for p.got(kwExtension) {
	}
	if p.sym == kwStaticAssert {
		return p.staticAssert()
	}
	start := p.at
	d := &Decl{}
	p.specs(&d.Specs)
	// With no specifier at all, only a function defaults to int.
	if p.at == start && (where != fileScope || p.sym != ident || p.peek() != lparen) {
		if p.sym == ident {
			p.fail(p.at, "unknown type name '%s'", p.text(p.at))
		}
		p.expected("a declaration")
	}
	for more := p.sym != semi; more; more = p.got(Comma) {
		decl := p.declarator()
		if where == inRecord && p.sym == colon {
			p.fail(p.at, "OpenCL C has no bit-fields")
		}
		if decl.Name < 0 {
			if p.sym >= Typedef && len(decl.Steps) == 0 {
				break // the semicolon after a struct is missing
			}
			p.expected("a name")
		}
		if where != inRecord {
			p.declare(decl.Name, d.Specs.Storage == Typedef)
			if p.got(Assign) {
				decl.Init = p.initializer()
			}
		}
		d.Declarators = append(d.Declarators, decl)
		if params := decl.FuncParams(); params != nil && p.sym == lbrace && len(d.Declarators) == 1 {
			if where != fileScope {
				p.fail(decl.Name, "a function cannot be defined here; is a '}' missing above?")
			}
			d.Body = p.body(params)
			d.Span = p.from(start)
			return d
		}
	}
	if where != inRecord || p.sym != rbrace {
		p.wantSemi("the declaration")
	}
	d.Span = p.from(start)
	return d
}

// FuncParams returns the parameters if d declares a function, and otherwise nil.
func (d *Declarator) FuncParams() *Params {
	if len(d.Steps) == 0 {
		return nil
	}
	return d.Steps[len(d.Steps)-1].Params
}

func (p *parser) body(params *Params) *Block {
	defer p.closeScope(p.openScope())
	if params != nil {
		for _, param := range params.List {
			p.declare(param.Declarator.Name, false)
		}
	}
	return p.block()
}

func (p *parser) staticAssert() Stmt {
	start := p.next()
	s := &StaticAssert{}
	p.want(lparen, "'('")
	s.Cond = p.assignment()
	if p.got(Comma) {
		s.Message = p.stringLiteral()
	}
	p.want(rparen, "')'")
	p.wantSemi("_Static_assert")
	s.Span = p.from(start)
	return s
}

func (s *Specs) hasBase() bool {
	return s.Base != None || s.Name >= 0 || s.Record != nil || s.Enum != nil || s.TypeOf != nil || s.TypeOfExpr != nil
}

func (s *Specs) hasModifier() bool { return s.Short || s.Signed || s.Unsigned || s.Longs > 0 }

// modifiersFit reports whether short, long, signed and unsigned suit the base type.
func (s *Specs) modifiersFit() bool {
	sized := s.Short || s.Longs > 0
	switch {
	case !s.hasModifier():
		return true
	case s.Signed && s.Unsigned, s.Short && s.Longs > 0, s.Longs > 2:
		return false
	case s.Base == Char, s.Base == Int128:
		return !sized
	case s.Base == Double:
		return s.Longs == 1 && !s.Signed && !s.Unsigned
	}
	return s.Base == Int || !s.hasBase()
}

func (p *parser) specs(s *Specs) {
	start := p.at
	s.Name = -1
	for {
		tok := p.at
		if !p.specifier(s) {
			break
		}
		if !s.modifiersFit() {
			p.fail(tok, "'%s' cannot be combined with the type before it", p.text(tok))
		}
	}
	s.Span = p.from(start)
}

// specifier adds one specifier to s, if one stands here.
func (p *parser) specifier(s *Specs) bool {
	switch sym := p.sym; sym {
	case ident:
		if s.hasBase() || s.hasModifier() {
			return false
		}
		if !p.namesType(p.text(p.at)) {
			if next := p.peek(); next == ident || next == Star || next >= kwConst {
				p.fail(p.at, "unknown type name '%s'", p.text(p.at))
			}
			return false
		}
		s.Name = p.at
	case Typedef, Extern, Static, Auto:
		if s.Storage != None && s.Storage != sym {
			p.fail(p.at, "'%s' cannot be combined with the storage class before it", p.text(p.at))
		}
		s.Storage = sym
	case kwInline:
		s.Inline = true
	case kwKernel:
		s.Kernel = true
	case kwKernelExec:
		s.Kernel = true
		p.next()
		p.skipParens()
		return true
	case kwIgnored:
	case kwAttribute:
		s.Attrs = p.attributes(s.Attrs)
		return true
	case kwAlignas:
		tok := p.next()
		s.Attrs = p.addAttr(s.Attrs, Attr{tok, "aligned", []Expr{p.alignasOperand()}})
		return true
	case kwShort:
		s.Short = true
	case kwLong:
		s.Longs++
	case kwSigned:
		s.Signed = true
	case kwUnsigned:
		s.Unsigned = true
	case Void, Bool, Char, Int, Int128, Half, Float, Double, AutoType, kwStruct, kwUnion, kwEnum, kwTypeof:
		p.baseType(s)
		return true
	default:
		if sym < kwConst {
			return false
		}
		s.Quals |= 1 << (sym - kwConst)
		if sym == kwAtomic && p.peek() == lparen {
			p.baseType(s)
			return true
		}
	}
	p.next()
	return true
}

func (p *parser) baseType(s *Specs) {
	switch {
	case s.Record != nil && s.Record.HasBody:
		p.fail(s.Record.End-1, "expected ';' after the %s", p.text(s.Record.Start))
	case s.Enum != nil && s.Enum.Values != nil:
		p.fail(s.Enum.End-1, "expected ';' after the enum")
	case s.hasBase():
		p.fail(p.at, "'%s' cannot be combined with the type before it", p.text(p.at))
	}
	switch p.sym {
	case kwStruct, kwUnion:
		s.Record = p.record()
	case kwEnum:
		s.Enum = p.enum()
	case kwTypeof, kwAtomic:
		p.next()
		p.want(lparen, "'('")
		p.nest()
		if p.beginsType(p.at) {
			s.TypeOf = p.typeName()
		} else {
			s.TypeOfExpr = p.expression()
		}
		p.unnest()
		p.want(rparen, "')'")
	default:
		s.Base = p.sym
		p.next()
	}
}

func (p *parser) alignasOperand() Expr {
	start := p.want(lparen, "'('")
	p.nest()
	var x Expr
	if p.beginsType(p.at) {
		t := p.typeName()
		x = &TypeOp{expr{p.from(start)}, Alignof, t, nil}
	} else {
		x = p.assignment()
	}
	p.unnest()
	p.want(rparen, "')'")
	return x
}

// attributes appends any __attribute__((...)) that stand here to list.
func (p *parser) attributes(list []Attr) []Attr {
	for p.got(kwAttribute) {
		p.want(lparen, "'((' after __attribute__")
		p.want(lparen, "'((' after __attribute__")
		for p.sym != rparen {
			if !p.got(Comma) {
				list = p.addAttr(list, p.attribute())
			}
		}
		p.next()
		p.want(rparen, "')'")
	}
	return list
}

func (p *parser) addAttr(list []Attr, a Attr) []Attr {
	if len(list) == MaxAttributes {
		p.fail(a.Tok, "the declaration has more attributes than the limit of %d", MaxAttributes)
	}
	return append(list, a)
}

func (p *parser) attribute() Attr {
	if p.sym != ident && p.sym < Break {
		p.expected("an attribute")
	}
	a := Attr{Tok: p.at, Name: strings.Trim(p.text(p.at), "_")}
	p.next()
	switch a.Name {
	case "address_space", "cleanup", "matrix_type", "ms_struct", "opencl_global", "opencl_local", "opencl_constant", "opencl_generic":
		// Ignoring one of these would change what the program means.
		p.fail(a.Tok, "the attribute '%s' is not supported", a.Name)
	case "aligned", "mode", "ext_vector_type", "vector_size", "reqd_work_group_size", "intel_reqd_sub_group_size":
		if p.got(lparen) {
			a.Args = p.arguments()
		}
	default:
		if p.sym == lparen {
			p.skipParens()
		}
	}
	return a
}

func (p *parser) record() *Record {
	r := &Record{Union: p.sym == kwUnion, Tag: -1}
	start := p.next()
	r.Attrs = p.attributes(nil)
	if p.sym != lbrace {
		r.Tag = p.want(ident, "a name or '{'")
	}
	r.Pack = p.pack
	r.HasBody = p.got(lbrace)
	if r.HasBody {
		p.nest()
		for !p.got(rbrace) {
			if !p.got(semi) {
				r.Members = append(r.Members, p.declaration(inRecord))
			}
		}
		p.unnest()
		r.Attrs = p.attributes(r.Attrs)
	}
	r.Span = p.from(start)
	return r
}

func (p *parser) enum() *Enum {
	e := &Enum{Tag: -1}
	start := p.next()
	p.nest()
	e.Attrs = p.attributes(nil)
	if p.sym != lbrace && p.sym != colon {
		e.Tag = p.want(ident, "a name or '{'")
	}
	if p.sym == colon && p.beginsType(p.after(p.at)) {
		p.next()
		e.Underlying = p.typeName()
	}
	if p.got(lbrace) {
		for {
			v := Enumerator{Name: p.want(ident, "an enumerator")}
			p.attributes(nil)
			if p.got(Assign) {
				v.Value = p.conditional()
			}
			p.declare(v.Name, false)
			e.Values = append(e.Values, v)
			if !p.got(Comma) || p.sym == rbrace {
				break
			}
		}
		p.want(rbrace, "',' or '}'")
		e.Attrs = p.attributes(e.Attrs)
	}
	p.unnest()
	e.Span = p.from(start)
	return e
}

// parameter parses specifiers and a declarator whose name is optional.
func (p *parser) parameter(what string) *TypeName {
	t := &TypeName{}
	start := p.at
	p.specs(&t.Specs)
	if p.at == start {
		if p.sym == ident {
			p.fail(p.at, "unknown type name '%s'", p.text(p.at))
		}
		p.expected(what)
	}
	t.Declarator = p.declarator()
	t.Span = p.from(start)
	return t
}

func (p *parser) typeName() *TypeName {
	t := p.parameter("a type")
	if name := t.Declarator.Name; name >= 0 {
		p.fail(name, "expected ')', found '%s'", p.text(name))
	}
	return t
}

// declarator parses a declarator, which may be abstract or empty.
func (p *parser) declarator() Declarator {
	d := Declarator{Name: -1}
	start := p.at
	d.Steps = p.steps(&d)
	if p.got(kwAsm) {
		// The name would stand for another function, perhaps a builtin.
		p.fail(p.end-1, "asm labels are not supported")
	}
	d.Attrs = p.attributes(d.Attrs)
	d.Span = p.from(start)
	return d
}

// steps parses one level of a declarator. Its pointers apply first, then its
// suffixes from the right, then whatever is in parentheses.
func (p *parser) steps(d *Declarator) []Step {
	p.nest()
	var steps, inner []Step
	d.Attrs = p.attributes(d.Attrs)
	for p.sym == Star || p.sym == Caret {
		step := Step{Kind: PointerTo, Tok: p.at}
		if p.sym == Caret {
			step.Kind = BlockOf
		}
		p.next()
		step.Quals = p.qualifiers(d)
		steps = append(steps, step)
	}
	switch {
	case p.sym == ident:
		d.Name = p.next()
	case p.sym == lparen && p.groupsDeclarator():
		p.next()
		inner = p.steps(d)
		p.want(rparen, "')'")
	}
	pointers := len(steps)
	for p.sym == lbrack || p.sym == lparen {
		if p.sym == lparen {
			tok := p.at
			steps = append(steps, Step{Kind: FuncOf, Tok: tok, Params: p.params()})
		} else {
			steps = append(steps, p.arrayStep(d))
		}
	}
	slices.Reverse(steps[pointers:])
	if len(steps)+len(inner) > MaxNesting {
		p.fail(p.end-1, "nesting is deeper than the limit of %d levels", MaxNesting)
	}
	p.unnest()
	return append(steps, inner...)
}

// groupsDeclarator reports whether the current '(' groups, as in "(*p)[4]",
// and does not open a parameter list.
func (p *parser) groupsDeclarator() bool {
	i := p.after(p.at)
	return p.syms[i] == kwAttribute || p.syms[i] != rparen && !p.beginsType(i)
}

func (p *parser) qualifiers(d *Declarator) Quals {
	var quals Quals
	for {
		switch {
		case p.sym >= kwConst:
			quals |= 1 << (p.sym - kwConst)
			p.next()
		case p.sym == kwAttribute:
			d.Attrs = p.attributes(d.Attrs)
		case !p.got(kwIgnored):
			return quals
		}
	}
}

func (p *parser) arrayStep(d *Declarator) Step {
	step := Step{Kind: ArrayOf, Tok: p.next()}
	step.Quals = p.qualifiers(d)
	if p.got(Static) {
		step.Quals |= p.qualifiers(d)
	}
	if p.sym != rbrack {
		step.Len = p.assignment()
	}
	p.want(rbrack, "']'")
	return step
}

func (p *parser) params() *Params {
	defer p.closeScope(p.openScope())
	params := &Params{}
	start := p.next()
	if p.sym == Void && p.peek() == rparen {
		p.next()
	}
	for more := p.sym != rparen; more; more = p.got(Comma) {
		params.Variadic = p.got(ellipsis)
		if params.Variadic {
			break
		}
		param := p.parameter("a parameter")
		p.declare(param.Declarator.Name, false)
		params.List = append(params.List, param)
	}
	p.want(rparen, "',' or ')'")
	params.Span = p.from(start)
	return params
}

func (p *parser) initializer() Expr {
	if p.sym != lbrace {
		return p.assignment()
	}
	list := &InitList{}
	start := p.next()
	p.nest()
	for p.sym != rbrace {
		var item InitItem
		if p.sym == ident && p.peek() == colon { // GNU's old "name: value"
			item.Path = []Designator{{Tok: p.next()}}
			p.next()
		} else {
			item.Path = p.designators(nil)
			if item.Path != nil {
				p.got(Assign)
			}
		}
		item.Value = p.initializer()
		list.Items = append(list.Items, item)
		if !p.got(Comma) {
			break
		}
	}
	p.unnest()
	p.want(rbrace, "',' or '}'")
	list.Span = p.from(start)
	return list
}

func (p *parser) designators(path []Designator) []Designator {
	for {
		switch {
		case p.got(dot):
			path = append(path, Designator{Tok: p.want(ident, "a member name")})
		case p.sym == lbrack:
			d := Designator{Tok: p.next()}
			d.Index = p.conditional()
			if p.got(ellipsis) {
				d.Last = p.conditional()
			}
			p.want(rbrack, "']'")
			path = append(path, d)
		default:
			return path
		}
	}
}
