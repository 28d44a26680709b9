package types

import (
	"cmp"
	"slices"

	"github.com/hpart/hpart/compiler/internal/syntax"
)

type label struct {
	*Label
	defined bool
	within  Span // the statement expression that holds it, if any
}

type jump struct {
	name int
	to   *label
}

// stmts checks list in the current scope.
func (c *checker) stmts(at Span, list []syntax.Stmt) *Block {
	b := &Block{stmt{at}, make([]Stmt, 0, len(list))}
	for _, s := range list {
		b.List = c.stmt(s, b.List)
	}
	return b
}

// single checks a statement that is not a declaration or marker.
func (c *checker) single(s syntax.Stmt) Stmt {
	c.descend(s.Range())
	var out Stmt
	switch s := s.(type) {
	case *syntax.Block:
		c.openScope()
		out = c.stmts(s.Span, s.List)
		c.closeScope()
	case *syntax.ExprStmt:
		out = &ExprStmt{stmt{s.Span}, c.value(s.X)}
	case *syntax.If:
		c.openScope()
		n := &If{stmt: stmt{s.Span}, Cond: c.condition(s.Cond), Then: c.single(s.Then)}
		if s.Else != nil {
			n.Else = c.single(s.Else)
		}
		c.closeScope()
		out = n
	case *syntax.Loop:
		out = c.loopStmt(s)
	case *syntax.Switch:
		out = c.switchStmt(s)
	case *syntax.Goto:
		l := c.label(s.Name)
		n := &Goto{stmt{s.Span}, l.Label}
		l.Gotos = append(l.Gotos, n)
		c.gotos = append(c.gotos, jump{s.Name, l})
		out = n
	case *syntax.Branch:
		out = c.branch(s)
	case *syntax.Return:
		out = c.returnStmt(s)
	case *syntax.Asm:
		out = c.asm(s)
	}
	c.depth--
	return out
}

// stmt checks s, and appends the statements that it becomes to list.
func (c *checker) stmt(s syntax.Stmt, list []Stmt) []Stmt {
	switch s := s.(type) {
	case *syntax.Decl:
		return c.decl(s, list)
	case *syntax.StaticAssert:
		c.staticAssert(s)
		return list
	case *syntax.LocalLabels:
		for _, tok := range s.Names {
			c.bind("label "+c.text(tok), tok, &label{Label: &Label{Name: c.text(tok)}})
		}
		return list
	case *syntax.Label:
		l := c.label(s.Start)
		if l.defined {
			c.conflict(s.Start, l.Start, "redefinition of the label '%s'", l.Name)
		}
		l.defined = true
		l.Span = s.Span
		l.within = c.stmtExpr
		c.fn.Labels = append(c.fn.Labels, l.Label)
		return append(list, l.Label)
	case *syntax.Case:
		return append(list, c.caseStmt(s))
	}
	return append(list, c.single(s))
}

func (c *checker) label(tok int) *label {
	name := c.text(tok)
	if l, ok := c.lookup("label " + name).(*label); ok {
		return l
	}
	if c.labels[name] == nil {
		c.labels[name] = &label{Label: &Label{Name: name}}
	}
	return c.labels[name]
}

func (c *checker) checkJumps() {
	for _, j := range c.gotos {
		switch in := j.to.within; {
		case !j.to.defined:
			c.errorf(j.name, "undeclared label '%s'", j.to.Name)
			j.to.defined = true
		case in != Span{} && (j.name < in.Start || j.name >= in.End):
			c.errorf(j.name, "cannot jump into a statement expression")
		}
	}
}

func (c *checker) condition(e syntax.Expr) Expr {
	x := c.value(e)
	if t := x.Type(); !t.isScalar() {
		return c.badf(e.Range().Start, "a condition must be a scalar, not '%s'", t)
	}
	return x
}

func (c *checker) loopStmt(s *syntax.Loop) Stmt {
	n := &Loop{stmt: stmt{s.Span}, DoWhile: s.DoWhile}
	breaks, loop := c.breaks, c.loop
	c.openScope()
	if s.Init != nil {
		n.Init = c.stmts(s.Init.Range(), []syntax.Stmt{s.Init})
	}
	// Compilers disagree on where a break in a loop's header goes, so it has no target.
	header := func() {
		c.breaks, c.loop = nil, nil
		if s.Cond != nil {
			n.Cond = c.condition(s.Cond)
		}
		if s.Post != nil {
			n.Post = c.value(s.Post)
		}
	}
	if !s.DoWhile {
		header()
	}
	c.breaks, c.loop = n, n
	n.Body = c.single(s.Body)
	if s.DoWhile {
		header()
	}
	c.closeScope()
	c.breaks, c.loop = breaks, loop
	return n
}

func (c *checker) branch(s *syntax.Branch) Stmt {
	if s.Op == syntax.Break {
		if c.breaks == nil {
			c.errorf(s.Start, "'break' is not in a loop or switch")
		}
		return &Break{stmt{s.Span}, c.breaks}
	}
	if c.loop == nil {
		c.errorf(s.Start, "'continue' is not in a loop")
	}
	return &Continue{stmt{s.Span}, c.loop}
}

func (c *checker) switchStmt(s *syntax.Switch) Stmt {
	n := &Switch{stmt: stmt{s.Span}, Tag: c.promote(c.value(s.Tag))}
	if t := n.Tag.Type(); !t.IsInteger() {
		n.Tag = c.badf(s.Tag.Range().Start, "a switch needs an integer, not '%s'", t)
	}
	breaks, inSwitch := c.breaks, c.inSwitch
	c.breaks, c.inSwitch = n, n
	inner := c.single(s.Body)
	c.breaks, c.inSwitch = breaks, inSwitch

	var isBlock bool
	n.Body, isBlock = inner.(*Block)
	if !isBlock {
		n.Body = &Block{stmt{inner.Range()}, []Stmt{inner}}
	}
	direct := 0
	for _, s := range n.Body.List {
		if _, ok := s.(*Case); ok {
			direct++
		}
	}
	n.Irregular = direct < len(n.Cases)
	c.checkCasesDistinct(n)
	return n
}

func (c *checker) caseStmt(s *syntax.Case) Stmt {
	n := &Case{stmt: stmt{s.Span}, Default: s.Lo == nil}
	if c.inSwitch == nil {
		c.errorf(s.Start, "'%s' is not in a switch", c.text(s.Start))
		return n
	}
	if !n.Default {
		lo, ok := c.intConstant(s.Lo, "a case")
		hi := lo
		if ok && s.Hi != nil {
			hi, ok = c.intConstant(s.Hi, "a case")
		}
		t := c.inSwitch.Tag.Type()
		if !ok || t.Kind == Invalid {
			return n
		}
		n.Lo = t.Wrap(lo.Value)
		n.Hi = t.Wrap(hi.Value)
	}
	c.inSwitch.Cases = append(c.inSwitch.Cases, n)
	return n
}

func (c *checker) checkCasesDistinct(n *Switch) {
	order := func(a, b int64) int { return compareInts(a, b, n.Tag.Type().IsSigned()) }
	var cases []*Case
	defaults := 0
	for _, k := range n.Cases {
		if k.Default {
			defaults++
			if defaults > 1 {
				c.errorf(k.Start, "the switch already has a default")
			}
		} else if order(k.Lo, k.Hi) <= 0 {
			cases = append(cases, k)
		}
	}
	slices.SortFunc(cases, func(a, b *Case) int { return cmp.Or(order(a.Lo, b.Lo), a.Start-b.Start) })
	for i := 1; i < len(cases); i++ {
		if a, b := cases[i-1], cases[i]; order(b.Lo, a.Hi) <= 0 {
			c.errorf(max(a.Start, b.Start), "duplicate case value %d", b.Lo)
		}
	}
}

func (c *checker) returnStmt(s *syntax.Return) Stmt {
	n := &Return{stmt: stmt{s.Span}}
	given := Basic(Void)
	if s.X != nil {
		n.X = c.value(s.X)
		given = n.X.Type()
	}
	switch {
	case c.result == nil:
		c.result = given
	case c.result.Kind == Void && given.Kind != Void:
		c.errorf(s.Start, "a void function cannot return '%s'", given)
	case c.result.Kind == Void:
	case s.X == nil:
		c.errorf(s.Start, "the function must return '%s'", c.result)
	default:
		n.X = c.assignTo(n.X, c.result, "return")
	}
	return n
}

func (c *checker) asm(s *syntax.Asm) Stmt {
	c.use(UsesAsm)
	n := &Asm{stmt: stmt{s.Span}}
	for _, e := range s.Outputs {
		x := c.expr(e)
		if x.Type().Kind != Array {
			c.checkWritable(x, e.Range().Start)
		}
		n.Outputs = append(n.Outputs, x)
	}
	for _, e := range s.Inputs {
		n.Inputs = append(n.Inputs, c.value(e))
	}
	return n
}

func (c *checker) statementExpr(e *syntax.StmtExpr) Expr {
	if c.labels == nil {
		return c.badf(e.Start, "a statement expression must be in a function")
	}
	outer, inSwitch := c.stmtExpr, c.inSwitch
	c.stmtExpr, c.inSwitch = e.Span, nil
	n := &StmtExpr{expr: expr{e.Span, Basic(Void)}, Body: c.single(e.Body).(*Block)}
	c.stmtExpr, c.inSwitch = outer, inSwitch

	// Empty statements at the end do not count.
	source := e.Body.List
	for len(source) > 0 && source[len(source)-1].Range().End-source[len(source)-1].Range().Start == 1 {
		source = source[:len(source)-1]
	}
	if len(source) == 0 {
		return n
	}
	if _, ok := source[len(source)-1].(*syntax.ExprStmt); ok {
		last := len(n.Body.List) - 1 - (len(e.Body.List) - len(source))
		if x := n.Body.List[last].(*ExprStmt).X; x.Type().Kind != Void {
			n.Body.List = n.Body.List[:last]
			n.Result = x
			n.typ = x.Type()
			c.passWide(n, x)
		}
	}
	return n
}
