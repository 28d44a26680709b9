package access

import (
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

func (a *analysis) exec(s types.Stmt) {
	if s == nil || a.guard.Is(0) && len(a.frame.function.Labels) == 0 {
		return
	}
	a.spend(1)
	// These three can hold a label at which dead code comes to life.
	switch s := s.(type) {
	case *types.Block:
		a.execBlock(s)
	case *types.If:
		a.execIf(s)
	case *types.Label:
		a.labels++
		a.land(s, a.frame.firstJump)
	default:
		if !a.guard.Is(0) {
			a.execLive(s)
		}
	}
}

func (a *analysis) execIf(s *types.If) {
	cond := a.test(s.Cond)
	from := a.guard
	then := func() {
		a.countEdge(s.Span, from)
		a.exec(s.Then)
	}
	a.branch(s.Cond, cond, then, func() { a.exec(s.Else) })
}

func (a *analysis) execLive(s types.Stmt) {
	f := a.frame
	switch s := s.(type) {
	case *types.Decl:
		if v := s.Var; f.shape.mentions[v] == 0 && len(v.Init) == 1 && v.Type.IsInteger() && a.named == nil {
			a.discard(v.Init[0].Value) // int old = atomic_inc(p), with old never used
		} else {
			a.declare(v)
		}
	case *types.ExprStmt:
		a.discard(s.X)
	case *types.Loop:
		a.execLoop(s)
	case *types.Switch:
		a.execSwitch(s)
	case *types.Goto:
		if f.shape.unstructured == nil {
			a.leave(s.Label, f.returns.mark, nil)
		}
		a.guard = a.Const(0)
	case *types.Break:
		a.leaveFor(f.breaks[s.Target])
	case *types.Continue:
		a.leaveFor(f.continues[s.Target])
	case *types.Return:
		var result []part
		if s.X != nil && f.discarded {
			a.discard(s.X)
		} else if s.X != nil {
			result = asParts(a.eval(s.X), s.X.Type(), 0)
		}
		a.leaveFunction(result)
	case *types.Asm:
		a.refuse(s.Start, "inline assembly")
		for _, in := range s.Inputs {
			if !types.IsLvalue(in) {
				a.eval(in)
			}
		}
		for _, out := range s.Outputs {
			a.write(out, a.place(out), value{})
		}
		a.forgetExposed()
	}
}

// leaveFor breaks or continues. A loop or switch that is part of an unstructured region has no landing.
func (a *analysis) leaveFor(l *landing) {
	if l != nil {
		a.leave(l, l.mark, nil)
	}
	a.guard = a.Const(0)
}

// open gives a loop or switch a landing here.
func (a *analysis) open(landings map[types.Stmt]*landing, s types.Stmt) *landing {
	l := &landing{len(a.trail)}
	landings[s] = l
	return l
}

func (a *analysis) execBlock(b *types.Block) {
	list := b.List
	if t := a.frame.shape.unstructured; t != nil && t.home == b {
		for _, s := range list[:t.first] {
			a.exec(s)
		}
		a.execUnstructured(t)
		list = list[t.end:]
	}
	for _, s := range list {
		a.exec(s)
	}
}

func (a *analysis) execSwitch(s *types.Switch) {
	t := s.Tag.Type()
	tag := a.integer(a.eval(s.Tag), t)
	a.countBranch(s.Tag, tag)
	matches := func(c *types.Case) *sym.Expr {
		lo, hi := a.Wrap(intType(t), a.Const(c.Lo)), a.Wrap(intType(t), a.Const(c.Hi))
		if lo == hi {
			return a.Op(sym.Equal, tag, lo)
		}
		return a.Op(sym.And, a.Not(a.Op(sym.Less, tag, lo)), a.Not(a.Op(sym.Less, hi, tag)))
	}
	none, hasDefault := a.Const(1), false
	for _, c := range s.Cases {
		hasDefault = hasDefault || c.Default
		if !c.Default {
			none = a.Op(sym.And, none, a.Not(matches(c)))
		}
	}

	e, end := a.enter(), a.open(a.frame.breaks, s)
	arrive := func(cond *sym.Expr) {
		if a.guard.Is(0) {
			a.undo(end.mark)
		}
		a.join(&jump{guard: a.Op(sym.And, e.guard, cond), mark: end.mark})
	}
	a.guard = a.Const(0)
	for _, item := range s.Body.List {
		switch c, ok := item.(*types.Case); {
		case !ok:
			a.exec(item)
		case c.Default:
			arrive(none)
		default:
			arrive(matches(c))
		}
	}
	if !hasDefault {
		arrive(none)
	}
	a.land(end, e.jumps)
	a.exit(e)
}

func (a *analysis) countBranch(source types.Expr, cond *sym.Expr) {
	if cond.Op == sym.Const {
		return
	}
	a.count(artifact.Branch, 1)
	if cond.Uses&(sym.UsesItems|sym.UsesUnknown) != 0 && !a.uniform[source] {
		a.count(artifact.DivergentBranch, 1)
	}
}
