package types

import "github.com/hpart/hpart/compiler/internal/syntax"

// A funcSet is the program's functions of one name.
type funcSet struct{ funcs []*Func }

func (c *checker) funcType(result *Type, params *syntax.Params) *Type {
	if result.Kind == Array || result.Kind == Function || result.Kind == BlockPtr {
		c.errorf(params.Start, "a function cannot return '%s'", result)
		result = Basic(Invalid)
	}
	t := &Type{Kind: Function, Elem: result.unqualified(), sig: &signature{variadic: params.Variadic}, depth: result.nesting() + 1}
	c.openScope()
	for i, p := range params.List {
		v := &Var{Type: c.paramType(p), NameTok: p.Start, Storage: Param, Index: i}
		if v.Type.Kind == Void && len(params.List) == 1 && p.Declarator.Name < 0 {
			break // void through a typedef
		}
		if p.Declarator.Name >= 0 {
			v.Name = c.text(p.Declarator.Name)
			v.NameTok = p.Declarator.Name
			c.bind(v.Name, v.NameTok, v)
		}
		if k := v.Type.Kind; k == Void || k == Function || k == BlockPtr || v.Type.Space != Private {
			c.errorf(v.NameTok, "a parameter cannot have the type '%s'", v.Type)
			v.Type = Basic(Invalid)
		}
		t.sig.params = append(t.sig.params, v.Type.unqualified())
		t.sig.vars = append(t.sig.vars, v)
	}
	c.closeScope()
	return t
}

func (c *checker) paramType(p *syntax.TypeName) *Type {
	d := p.Declarator
	var quals syntax.Quals
	if last := len(d.Steps) - 1; last >= 0 && d.Steps[last].Kind == syntax.ArrayOf {
		quals = d.Steps[last].Quals
	}
	t := c.declaratorType(c.specsType(&p.Specs, false), &p.Specs, &d)
	switch t.Kind {
	case Array:
		return c.applyQuals(c.declaredPointerTo(t.Elem), quals, p.Start)
	case Image, Pipe:
		if t.Access == ReadWrite {
			c.needLater(p.Start, "a read_write image")
		}
		return t.unqualified() // some programs say that an image is global
	}
	return t
}

// funcDecl declares the function d of type t, and checks its body if it has one.
func (c *checker) funcDecl(whole *syntax.Decl, d *syntax.Declarator, t *Type) {
	s := &whole.Specs
	overloadable := hasAttr(s.Attrs, "overloadable") || hasAttr(d.Attrs, "overloadable")
	fn := c.findFunc(d.Name, t, overloadable)
	if whole.Body != nil && fn.Def != nil {
		c.conflict(d.Name, fn.Def.NameTok, "redefinition of '%s'", fn.Name)
		return
	}
	if c.level == 0 {
		c.lastFunc = fn
	}
	fn.Overloadable = fn.Overloadable || overloadable
	fn.Kernel = fn.Kernel || s.Kernel
	fn.Inline = fn.Inline || s.Inline
	fn.Static = fn.Static || s.Storage == syntax.Static
	c.kernelAttributes(fn, s.Attrs)
	c.kernelAttributes(fn, d.Attrs)
	c.restrictFunc(fn, s, d)

	decl := locate(whole, d, len(t.sig.params))
	fn.Decls = append(fn.Decls, decl)
	if len(fn.Decls) == 1 || whole.Body != nil {
		fn.Params = t.sig.vars
	}
	uses := t.Elem.features()
	for _, p := range t.sig.params {
		uses |= p.features()
	}
	fn.Uses |= uses
	c.program.Uses |= uses
	if whole.Body == nil {
		return
	}
	fn.Def = decl
	if fn.Kernel {
		c.checkKernel(fn)
	}
	fn.Body, _ = c.funcBody(fn, fn.Result, fn.Params, whole.Body)
}

// findFunc returns the function that a declaration at tok declares, new or old.
func (c *checker) findFunc(tok int, t *Type, overloadable bool) *Func {
	name := c.text(tok)
	set, ok := c.linked[name].(*funcSet)
	if !ok {
		set = &funcSet{}
		c.linked[name] = set
	}
	c.bind(name, tok, set)
	fn := &Func{Name: name, Result: t.Elem, Variadic: t.sig.variadic, typ: t}
	for _, old := range set.funcs {
		if Identical(old.typ, t) {
			return old
		}
	}
	for _, old := range set.funcs {
		if sameParams(old.typ.sig, t.sig) || !overloadable && !old.Overloadable {
			if !spoilt(t) && !spoilt(old.typ) {
				c.conflict(tok, old.Decls[0].NameTok, "conflicting types for '%s'", name)
			}
			return fn
		}
	}
	if len(set.funcs) == MaxOverloads {
		c.fatalf(tok, "'%s' has more overloads than the limit of %d", name, MaxOverloads)
	}
	if !c.defined[name] {
		fn.Builtin = c.builtin(name)
	} else {
		fn.Shadows = c.builtin(name) != nil
	}
	set.funcs = append(set.funcs, fn)
	c.program.Funcs = append(c.program.Funcs, fn)
	return fn
}

// spoilt reports whether a mistake has been reported in the function type t.
func spoilt(t *Type) bool {
	for _, p := range t.sig.params {
		if p.Kind == Invalid {
			return true
		}
	}
	return t.Elem.Kind == Invalid
}

func locate(whole *syntax.Decl, d *syntax.Declarator, params int) *FuncDecl {
	decl := &FuncDecl{
		Span: Span{Start: whole.Start, End: d.End}, NameTok: d.Name,
		Lparen: -1, Rparen: -1, Lbrace: -1, Rbrace: -1, Kernel: whole.Specs.Kernel,
	}
	if list := d.FuncParams(); list != nil {
		decl.Lparen = list.Start
		decl.Rparen = list.End - 1
		for _, p := range list.List[:params] {
			decl.Params = append(decl.Params, ParamDecl{p.Span, p.Declarator.Name})
		}
	}
	if b := whole.Body; b != nil {
		decl.End = b.End
		decl.Lbrace = b.Start
		decl.Rbrace = b.End - 1
	}
	return decl
}

func (c *checker) kernelAttributes(fn *Func, attrs []syntax.Attr) {
	for _, a := range attrs {
		var into []*int64
		switch a.Name {
		case "reqd_work_group_size":
			into = []*int64{&fn.ReqdWorkGroupSize[0], &fn.ReqdWorkGroupSize[1], &fn.ReqdWorkGroupSize[2]}
		case "intel_reqd_sub_group_size":
			into = []*int64{&fn.ReqdSubGroupSize}
		default:
			continue
		}
		if len(a.Args) != len(into) {
			c.errorf(a.Tok, "'%s' takes %s, not %d", a.Name, arguments(len(into)), len(a.Args))
			continue
		}
		for i, arg := range a.Args {
			if n, ok := c.attrConstant(arg, "a required size"); ok {
				*into[i] = n.Value
				if n.Value < 1 || n.Value >= 1<<32 {
					c.errorf(n.Start, "a required size must be positive and fit in 32 bits")
				}
			}
		}
	}
}

// checkKernel checks that a host could call fn.
func (c *checker) checkKernel(fn *Func) {
	if fn.Result.Kind != Void {
		c.errorf(fn.Def.NameTok, "a kernel must return void, not '%s'", fn.Result)
	}
	for _, p := range fn.Params {
		c.useKernelParam(p)
		switch t := p.Type; {
		case t.Kind == Pointer && (t.Elem.Space == Private || t.Elem.Space == Generic):
			c.errorf(p.NameTok, "a kernel's pointer parameter must point to global, constant or local memory")
			p.Type = Basic(Invalid)
		case t.Kind == Bool, t.Kind == Event:
			c.errorf(p.NameTok, "a kernel's parameter cannot have the type '%s'", t)
		case t.hostless() != "":
			c.errorf(p.NameTok, "a kernel's parameter cannot hold a '%s', whose size the host cannot know: use a type of fixed size, such as ulong", t.hostless())
		}
	}
}

// funcBody checks the body of fn, or of a block literal inside it, and returns
// the type of its result, which it infers if that is nil.
func (c *checker) funcBody(fn *Func, result *Type, params []*Var, b *syntax.Block) (*Block, *Type) {
	outer := c.body
	c.body = body{fn: fn, result: result, labels: map[string]*label{}}
	c.openScope()
	for _, p := range params {
		if !p.Type.complete() {
			c.errorf(p.NameTok, "the parameter has the incomplete type '%s'", p.Type)
			p.Type = Basic(Invalid)
		}
		if p.Name != "" && c.local(p.Name) == nil {
			c.bind(p.Name, p.NameTok, p)
		}
	}
	block := c.stmts(b.Span, b.List)
	c.closeScope()
	c.checkJumps()
	result, c.body = c.result, outer
	return block, result
}

func (c *checker) blockLiteral(e *syntax.BlockLit) Expr {
	c.use(UsesBlocks)
	c.needLater(e.Start, "a block")
	params := e.Params
	if params == nil {
		params = &syntax.Params{Span: e.Span}
	}
	var result *Type
	t := c.funcType(Basic(Void), params)
	if e.Result != nil {
		result = c.typeName(e.Result).unqualified()
	}
	block, result := c.funcBody(c.fn, result, t.sig.vars, e.Body)
	if result != nil && (result.Kind == BlockPtr || result.Kind == Array || result.Kind == Function) {
		return c.badf(e.Start, "a block cannot return '%s'", result)
	}
	if result != nil {
		t.Elem = result
	}
	return &BlockLit{expr{e.Span, &Type{Kind: BlockPtr, Elem: t}}, t.sig.vars, block}
}
