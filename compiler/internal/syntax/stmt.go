package syntax

func (p *parser) block() *Block {
	b := &Block{}
	start := p.want(lbrace, "'{'")
	mark := p.openScope()
	p.nest()
	for !p.got(rbrace) {
		if p.sym == eof {
			p.fail(start, "this '{' has no matching '}'")
		}
		b.List = append(b.List, p.blockItem())
	}
	p.unnest()
	p.closeScope(mark)
	b.Span = p.from(start)
	return b
}

func (p *parser) blockItem() Stmt {
	if marker := p.marker(); marker != nil {
		return marker
	}
	if p.sym == kwLabel {
		return p.localLabels()
	}
	if p.beginsDeclaration() {
		return p.declaration(blockScope)
	}
	return p.statement()
}

// beginsDeclaration looks past attributes, which may also precede a statement.
func (p *parser) beginsDeclaration() bool {
	i := p.at
	for p.syms[i] == kwExtension || p.syms[i] == kwAttribute {
		i = p.after(i)
		if p.syms[i-1] == kwExtension {
			continue
		}
		for open := 0; p.syms[i] != eof && (open > 0 || p.syms[i] == lparen); {
			switch p.syms[i] {
			case lparen:
				open++
			case rparen:
				open--
			}
			i = p.after(i)
			if open == 0 {
				break
			}
		}
	}
	// Two names in a row can only be a declaration with an unknown type.
	return p.syms[i] == kwStaticAssert || p.beginsType(i) || p.syms[i] == ident && p.syms[p.after(i)] == ident
}

// marker parses a label, case or default, if one stands here.
func (p *parser) marker() Stmt {
	start := p.at
	switch {
	case p.sym == ident && p.peek() == colon:
		p.next()
		p.next()
		return &Label{stmt{p.from(start)}}
	case p.sym == kwCase, p.sym == kwDefault:
		c := &Case{}
		if p.syms[p.next()] == kwCase {
			c.Lo = p.conditional()
			if p.got(ellipsis) {
				c.Hi = p.conditional()
			}
		}
		p.want(colon, "':'")
		c.Span = p.from(start)
		return c
	}
	return nil
}

func (p *parser) localLabels() Stmt {
	l := &LocalLabels{}
	start := p.next()
	for more := true; more; more = p.got(Comma) {
		l.Names = append(l.Names, p.want(ident, "a label"))
	}
	p.wantSemi("__label__")
	l.Span = p.from(start)
	return l
}

// substatement parses the body of an if, loop or switch.
func (p *parser) substatement() Stmt {
	start := p.at
	var list []Stmt
	for marker := p.marker(); marker != nil; marker = p.marker() {
		list = append(list, marker)
	}
	// A block counts its own nesting.
	if list == nil && p.sym == lbrace {
		return p.block()
	}
	p.nest()
	s := p.statement()
	p.unnest()
	if list == nil {
		return s
	}
	return &Block{stmt{p.from(start)}, append(list, s)}
}

func (p *parser) statement() Stmt {
	p.attributes(nil)
	start := p.at
	switch op := p.sym; op {
	case lbrace:
		return p.block()
	case semi:
		p.next()
		return &Block{stmt{p.from(start)}, nil}
	case kwIf:
		return p.ifStatement()
	case kwFor:
		return p.forStatement()
	case kwWhile:
		p.next()
		cond := p.parenthesised()
		body := p.substatement()
		return &Loop{stmt: stmt{p.from(start)}, Cond: cond, Body: body}
	case kwDo:
		p.next()
		body := p.substatement()
		p.want(kwWhile, "'while'")
		cond := p.parenthesised()
		p.wantSemi("the do loop")
		return &Loop{stmt: stmt{p.from(start)}, Cond: cond, Body: body, DoWhile: true}
	case kwSwitch:
		p.next()
		tag := p.parenthesised()
		body := p.substatement()
		return &Switch{stmt{p.from(start)}, tag, body}
	case kwGoto:
		p.next()
		name := p.want(ident, "a label")
		p.wantSemi("goto")
		return &Goto{stmt{p.from(start)}, name}
	case Break, Continue:
		p.wantSemi(p.text(p.next()))
		return &Branch{stmt{p.from(start)}, op}
	case kwReturn:
		p.next()
		var x Expr
		if p.sym != semi && p.sym != rbrace {
			x = p.expression()
		}
		p.wantSemi("return")
		return &Return{stmt{p.from(start)}, x}
	case kwAsm:
		return p.asm()
	}
	x := p.expression()
	p.wantSemi("the expression")
	return &ExprStmt{stmt{p.from(start)}, x}
}

func (p *parser) parenthesised() Expr {
	p.want(lparen, "'('")
	x := p.expression()
	p.want(rparen, "')'")
	return x
}

func (p *parser) ifStatement() Stmt {
	defer p.closeScope(p.openScope())
	s := &If{}
	start := p.next()
	s.Cond = p.parenthesised()
	s.Then = p.substatement()
	switch {
	case !p.got(kwElse):
	case p.sym == kwIf:
		p.chain()
		s.Else = p.ifStatement()
		p.unchain()
	default:
		s.Else = p.substatement()
	}
	s.Span = p.from(start)
	return s
}

func (p *parser) forStatement() Stmt {
	defer p.closeScope(p.openScope())
	s := &Loop{}
	start := p.next()
	p.want(lparen, "'('")
	switch init := p.at; {
	case p.got(semi):
	case p.beginsDeclaration():
		s.Init = p.declaration(blockScope)
	default:
		x := p.expression()
		p.want(semi, "';'")
		s.Init = &ExprStmt{stmt{p.from(init)}, x}
	}
	if p.sym != semi {
		s.Cond = p.expression()
	}
	p.want(semi, "';'")
	if p.sym != rparen {
		s.Post = p.expression()
	}
	p.want(rparen, "')'")
	s.Body = p.substatement()
	s.Span = p.from(start)
	return s
}

// asm parses asm("..." : outputs : inputs : clobbers : labels);.
func (p *parser) asm() Stmt {
	s := &Asm{}
	start := p.next()
	for p.got(kwVolatile) || p.got(kwInline) || p.got(kwGoto) {
	}
	p.want(lparen, "'('")
	p.stringLiteral()
	if p.got(colon) {
		s.Outputs = p.asmOperands()
	}
	if p.got(colon) {
		s.Inputs = p.asmOperands()
	}
	for p.got(colon) || p.got(str) || p.got(ident) || p.got(Comma) {
	}
	p.want(rparen, "')'")
	p.wantSemi("asm")
	s.Span = p.from(start)
	return s
}

func (p *parser) asmOperands() []Expr {
	var list []Expr
	for more := p.sym == str || p.sym == lbrack; more; more = p.got(Comma) {
		if p.got(lbrack) {
			p.want(ident, "a name")
			p.want(rbrack, "']'")
		}
		p.stringLiteral()
		list = append(list, p.parenthesised())
	}
	return list
}
