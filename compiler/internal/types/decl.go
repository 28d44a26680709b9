package types

import "github.com/hpart/hpart/compiler/internal/syntax"

// decl checks a declaration, and appends the statements that it runs to list.
func (c *checker) decl(d *syntax.Decl, list []Stmt) []Stmt {
	s := &d.Specs
	base := c.specsType(s, len(d.Declarators) == 0)
	for i := range d.Declarators {
		decl := &d.Declarators[i]
		var t *Type
		var init Expr
		if base == nil && decl.Init != nil && len(decl.Steps) == 0 {
			init = c.value(decl.Init)
			c.seeType(init)
			t = c.applyQuals(init.Type(), s.Quals, s.Start)
		} else {
			t = c.declaratorType(base, s, decl)
		}
		if decl.Init != nil && (s.Storage == syntax.Typedef || t.Kind == Function) {
			c.errorf(decl.Name, "only a variable can have an initialiser")
		}
		switch {
		case s.Storage == syntax.Typedef && d.Body == nil:
			c.typedef(s, decl, t)
		case t.Kind == Function:
			c.funcDecl(d, decl, t)
		default:
			if v := c.variable(s, decl, t, init); v.Storage == Auto {
				list = append(list, &Decl{stmt{decl.Span}, v})
			}
		}
	}
	return list
}

func (c *checker) typedef(s *syntax.Specs, d *syntax.Declarator, t *Type) {
	name := c.text(d.Name)
	if b := c.local(name); b != nil {
		if old, ok := b.meaning.(*Type); ok && Identical(old, t) && old.quals() == t.quals() {
			return
		}
	}
	if t.IsRecord() && t.Record.Typedef == "" {
		t.Record.Typedef = name
	}
	align := max(c.alignment(s.Attrs), c.alignment(d.Attrs))
	c.bind(name, d.Name, c.variant(t, func(u *Type) {
		if u.Kind != Opaque {
			u.Name = name
		}
		if align > 0 {
			u.align = int32(align)
		}
	}))
}

// variable declares a variable. If its initialiser had to be checked to find
// its type, that is init.
func (c *checker) variable(s *syntax.Specs, d *syntax.Declarator, t *Type, init Expr) *Var {
	v := &Var{Name: c.text(d.Name), NameTok: d.Name, Extern: s.Storage == syntax.Extern && d.Init == nil}
	if c.level == 0 || s.Storage == syntax.Static || s.Storage == syntax.Extern {
		v.Storage = Static
	}
	v.Type = c.placeVariable(v, s, d, t)
	v.align = max(c.alignment(s.Attrs), c.alignment(d.Attrs))
	c.use(v.Type.features())

	first := v
	if c.level == 0 || s.Storage == syntax.Extern {
		v = c.link(v, d.Init != nil)
	}
	if v == first && v.Storage == Static {
		c.program.Globals = append(c.program.Globals, v)
	} else if v == first {
		c.fn.Locals = append(c.fn.Locals, v)
	}
	c.bind(v.Name, d.Name, v)

	switch {
	case init != nil:
		v.HasInit, v.Init = true, []Init{{0, init}}
	case d.Init != nil:
		c.initialise(v, d.Init)
	}
	if !v.Type.complete() && !v.Extern {
		c.errorf(d.Name, "the variable '%s' has the incomplete type '%s'", v.Name, v.Type)
		v.Type = Basic(Invalid)
	}
	if v.Storage == Static && d.Init != nil {
		c.requireConstantInits(v.Init, "the initialiser of a program-scope or static variable")
	}
	if t := v.Type; t.IsArithmetic() && (t.Const || t.Space == Constant) && !t.Volatile && len(v.Init) == 1 {
		if value, ok := evaluate(v.Init[0].Value); ok {
			v.value = &value
		}
	}
	return v
}

// placeVariable returns t in the address space where v lives.
func (c *checker) placeVariable(v *Var, s *syntax.Specs, d *syntax.Declarator, t *Type) *Type {
	if v.Storage == Static && !t.spaceSet {
		switch {
		case t.Kind == Sampler, t.Kind == BlockPtr:
			t = c.inSpace(t, Constant)
		case c.config.Version >= 200:
			t = c.inSpace(t, Global)
		}
	}
	if s.Storage == syntax.Static && c.level > 0 {
		c.needLater(d.Name, "a static variable in a function")
	}
	problem := c.restrictVariable(v, s, t)
	switch {
	case t.Kind == Invalid, problem != "":
	case s.Kernel:
		problem = "cannot be a kernel: it is not a function"
	case t.Kind == Image, t.Kind == Pipe:
		problem = "cannot be an image or pipe: only parameters can"
	case t.Space == Constant && v.Storage == Auto && !c.atKernelTop():
		problem = "is in the constant address space, so it must be declared outside functions or in the outermost block of a kernel"
	case t.Space == Constant:
		if d.Init == nil && !v.Extern && t.Kind != Sampler {
			problem = "is in the constant address space and needs an initialiser"
		}
	case v.Storage == Static && c.config.Version < 200:
		problem = "outlives a call, so it must be in the constant address space (or build with -cl-std=CL2.0)"
	case v.Storage == Static && t.Space != Global:
		problem = "outlives a call, so it must be in the global or constant address space"
	case v.Storage == Static:
		c.use(UsesGlobalVariable)
	case t.Space == Global, t.Space == Generic:
		problem = "is declared in a function, so it cannot be in the " + t.Space.String() + " address space"
	case t.Space == Local && !c.fn.Kernel:
		problem = "is in the local address space, so it must be declared in a kernel"
	case t.Space == Local && !c.atKernelTop():
		problem = "is in the local address space, so it must be declared in the outermost block of its kernel"
	case t.Space == Local && d.Init != nil:
		problem = "is in the local address space and cannot have an initialiser"
	}
	if problem != "" {
		c.errorf(d.Name, "the variable '%s' %s", v.Name, problem)
	}
	return t
}

// atKernelTop reports whether the innermost scope is the body of a kernel.
func (c *checker) atKernelTop() bool { return c.fn.Kernel && c.level == 1 }

// link returns the variable that v declares again, or v if it is the first.
func (c *checker) link(v *Var, defines bool) *Var {
	old, ok := c.linked[v.Name].(*Var)
	if !ok {
		c.linked[v.Name] = v
		return v
	}
	a, b := old.Type, v.Type
	if a.Kind == Array && b.Kind == Array && (a.Len < 0 || b.Len < 0) {
		a, b = a.Elem, b.Elem
	}
	switch {
	case a.Kind == Invalid || b.Kind == Invalid:
	case !Identical(a, b) || a.Space != b.Space:
		c.conflict(v.NameTok, old.NameTok, "'%s' is declared as '%s', and earlier as '%s'", v.Name, v.Type, old.Type)
		old.Type = Basic(Invalid)
	case defines && old.HasInit:
		c.conflict(v.NameTok, old.NameTok, "redefinition of '%s'", v.Name)
	case !old.Type.complete():
		old.Type = v.Type
	}
	old.Extern = old.Extern && v.Extern
	return old
}

func (c *checker) staticAssert(s *syntax.StaticAssert) {
	if n, ok := c.intConstant(s.Cond, "the condition of _Static_assert"); !ok || n.Value != 0 {
		return
	}
	message := ""
	if s.Message != nil {
		message = ": " + c.stringLiteral(s.Message.Range()).Value
	}
	c.errorf(s.Start, "static assertion failed%s", message)
}
