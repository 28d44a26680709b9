package syntax

// precedence is that of the binary operators, and 0 for any other symbol.
var precedence = [256]uint8{
	OrOr: 1, AndAnd: 2, Bar: 3, Caret: 4, Amp: 5, Eq: 6, Ne: 6, Lt: 7, Le: 7, Gt: 7, Ge: 7,
	Shl: 8, Shr: 8, Plus: 9, Minus: 9, Star: 10, Slash: 10, Percent: 10,
}

func (p *parser) expression() Expr {
	start := p.at
	x := p.assignment()
	for p.sym == Comma {
		tok := p.next()
		y := p.assignment()
		x = &Binary{expr{p.from(start)}, Comma, false, tok, x, y}
	}
	return x
}

func (p *parser) assignment() Expr {
	start := p.at
	x := p.conditional()
	if p.sym != Assign && p.sym != opAssign {
		return x
	}
	b := &Binary{Op: Assign, Compound: p.sym == opAssign, OpTok: p.at, X: x}
	if text := p.text(p.next()); b.Compound {
		b.Op = punctuator(text[:len(text)-1])
	}
	p.chain()
	b.Y = p.assignment()
	p.unchain()
	b.Span = p.from(start)
	return b
}

func (p *parser) conditional() Expr {
	start := p.at
	x := p.binary(1)
	if p.sym != question {
		return x
	}
	c := &Conditional{Question: p.next(), Cond: x}
	p.chain()
	if p.sym != colon {
		c.Then = p.expression()
	}
	p.want(colon, "':'")
	c.Else = p.conditional()
	p.unchain()
	c.Span = p.from(start)
	return c
}

// binary parses a run of operators that bind at least as tightly as least.
func (p *parser) binary(least uint8) Expr {
	start := p.at
	x := p.unary()
	for precedence[p.sym] >= least {
		op := p.sym
		tok := p.next()
		y := p.binary(precedence[op] + 1)
		x = &Binary{expr{p.from(start)}, op, false, tok, x, y}
	}
	return x
}

// unary parses a unary or cast expression. Every recursion through brackets
// passes here, so this is where nesting is counted.
func (p *parser) unary() Expr {
	p.nest()
	var x Expr
	switch start, op := p.at, p.sym; {
	case op == lparen && p.beginsType(p.after(p.at)):
		x = p.cast(start, p.parenType())
	case op == Plus, op == Minus, op == Star, op == Amp, op == Tilde, op == Bang, op == Inc, op == Dec:
		p.next()
		x = p.unary()
		x = &Prefix{expr{p.from(start)}, op, x}
	case op == Sizeof, op == Alignof, op == VecStep:
		x = p.sizeof()
	case op == kwExtension:
		p.next()
		x = p.unary()
	default:
		x = p.postfix(start, p.primary())
	}
	p.unnest()
	return x
}

func (p *parser) parenType() *TypeName {
	p.next()
	t := p.typeName()
	p.want(rparen, "')'")
	return t
}

// cast parses what follows a parenthesised type.
func (p *parser) cast(start int, t *TypeName) Expr {
	var x Expr
	switch {
	case p.sym == lbrace:
		x = p.initializer()
		return p.postfix(start, &Cast{expr{p.from(start)}, t, x})
	case p.sym == lparen && p.peek() != lbrace && !p.beginsType(p.after(p.at)):
		open := p.next()
		if p.sym == rparen {
			p.expected("an expression")
		}
		list := p.arguments()
		x = p.postfix(open, &Operands{expr{p.from(open)}, list})
	default:
		x = p.unary()
	}
	return &Cast{expr{p.from(start)}, t, x}
}

func (p *parser) sizeof() Expr {
	e := &TypeOp{Op: p.sym}
	start := p.next()
	if open := p.at; p.sym != lparen || !p.beginsType(p.after(p.at)) {
		e.X = p.unary()
	} else if t := p.parenType(); p.sym == lbrace {
		e.X = p.cast(open, t)
	} else {
		e.Type = t
	}
	e.Span = p.from(start)
	return e
}

func (p *parser) postfix(start int, x Expr) Expr {
	for {
		switch op := p.sym; op {
		case lbrack:
			p.next()
			index := p.expression()
			p.want(rbrack, "']'")
			x = &Index{expr{p.from(start)}, x, index}
		case lparen:
			open := p.next()
			args := p.arguments()
			x = &Call{expr{p.from(start)}, x, open, args}
		case dot, arrow:
			p.next()
			name := p.want(ident, "a member name")
			x = &Selector{expr{p.from(start)}, x, op == arrow, name}
		case Inc, Dec:
			p.next()
			x = &Postfix{expr{p.from(start)}, op, x}
		default:
			return x
		}
	}
}

// arguments parses a list whose '(' has been consumed, and its ')'.
func (p *parser) arguments() []Expr {
	p.chain() // an attribute's arguments are reached without passing unary
	var list []Expr
	for more := p.sym != rparen; more; more = p.got(Comma) {
		list = append(list, p.assignment())
	}
	p.unchain()
	p.want(rparen, "',' or ')'")
	return list
}

func (p *parser) primary() Expr {
	start := p.at
	switch p.sym {
	case ident:
		p.next()
		return &Name{expr{p.from(start)}}
	case number, character:
		p.next()
		return &Literal{expr{p.from(start)}}
	case str:
		return p.stringLiteral()
	case lparen:
		p.next()
		if p.sym == lbrace {
			body := p.block()
			p.want(rparen, "')'")
			return &StmtExpr{expr{p.from(start)}, body}
		}
		x := p.expression()
		p.want(rparen, "')'")
		return x
	case Caret:
		return p.blockLiteral()
	case kwGeneric:
		return p.selection()
	case AsType, ConvertVector, kwOffsetof, kwTypesCompatible:
		return p.typeBuiltin()
	}
	p.expected("an expression")
	return nil
}

func (p *parser) stringLiteral() Expr {
	start := p.want(str, "a string")
	for p.got(str) {
	}
	return &Literal{expr{p.from(start)}}
}

func (p *parser) blockLiteral() Expr {
	b := &BlockLit{}
	start := p.next()
	switch {
	case p.sym == lparen:
		b.Params = p.params()
	case p.beginsType(p.at):
		b.Result = p.typeName()
		d := &b.Result.Declarator
		b.Params = d.FuncParams()
		if b.Params != nil {
			d.Steps = d.Steps[:len(d.Steps)-1]
		}
	case p.sym != lbrace:
		p.fail(start, "expected an expression, found '^'")
	}
	b.Body = p.body(b.Params)
	b.Span = p.from(start)
	return b
}

func (p *parser) selection() Expr {
	s := &Selection{}
	start := p.next()
	p.want(lparen, "'('")
	s.X = p.assignment()
	for p.got(Comma) {
		var t *TypeName
		if !p.got(kwDefault) {
			t = p.typeName()
		}
		p.want(colon, "':'")
		s.Types = append(s.Types, t)
		s.Values = append(s.Values, p.assignment())
	}
	p.want(rparen, "',' or ')'")
	s.Span = p.from(start)
	return s
}

// typeBuiltin parses one of the builtins that take a type as an argument.
func (p *parser) typeBuiltin() Expr {
	op := p.sym
	start := p.next()
	p.want(lparen, "'('")
	finish := func() expr {
		p.want(rparen, "')'")
		return expr{p.from(start)}
	}
	if op == AsType || op == ConvertVector {
		x := p.assignment()
		p.want(Comma, "','")
		t := p.typeName()
		return &TypeOp{finish(), op, t, x}
	}
	t := p.typeName()
	p.want(Comma, "','")
	if op == kwTypesCompatible {
		u := p.typeName()
		return &TypesCompatible{finish(), t, u}
	}
	path := p.designators([]Designator{{Tok: p.want(ident, "a member name")}})
	return &Offsetof{finish(), t, path}
}
