package lower

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/types"
)

// The limits of unrolling. A loop may grow larger if that keeps a private array in registers.
const (
	maxTrips          = 80
	maxUnrolled       = 320
	maxUnrolledArrays = 6000
	// maxUnrolledAccesses bounds those to memory, which cost far more to build than arithmetic does.
	maxUnrolledAccesses = 160
)

func (l *lowering) stmt(s types.Stmt) {
	if l.dead || s == nil {
		return
	}
	l.at(s)
	switch s := s.(type) {
	case *types.Block:
		l.list(s)
		l.leaveScope(s)
	case *types.Decl:
		l.declare(s.Var)
		l.initialise(s.Var)
	case *types.ExprStmt:
		l.discard(s.X)
	case *types.If:
		l.ifStmt(s)
	case *types.Loop:
		l.loop(s)
	case *types.Switch:
		l.switchStmt(s)
	case *types.Goto:
		l.goTo(s)
	case *types.Break:
		l.jump(l.frame.breaks[s.Target])
	case *types.Continue:
		l.jump(l.frame.nexts[s.Target])
	case *types.Return:
		if s.X != nil {
			l.setAll(l.frame.results, l.value(s.X))
		}
		l.jump(l.frame.exit)
	case *types.Asm:
		l.refuse("inline assembly is for another device")
	}
}

func (l *lowering) leaveScope(b *types.Block) {
	for _, s := range b.List {
		if decl, ok := s.(*types.Decl); ok {
			l.forget(decl.Var)
		}
	}
}

// test returns the condition of a branch or loop, and notes it for the features.
func (l *lowering) test(e types.Expr) *ir.Value {
	cond := l.condition(e)
	if !l.inLibrary {
		l.conditions[e] = append(l.conditions[e], cond)
	}
	return cond
}

// origin returns 0 for a statement of the library, whose tokens are not the program's.
func (l *lowering) origin(s types.Span) artifact.Origin {
	if l.inLibrary {
		return 0
	}
	return artifact.OriginAt(int(s.Start))
}

func (l *lowering) ifStmt(s *types.If) {
	cond := l.unlessSeeking(s, func() *ir.Value { return l.test(s.Cond) }, s.Then)
	arm := func(body types.Stmt) func() {
		return func() {
			if len(l.marksIn(body)) == 0 {
				l.stopSeeking()
			}
			l.stmt(body)
		}
	}
	l.fork(cond, l.origin(s.Span), l.inLibrary, arm(s.Then), arm(s.Else)) // the library keeps `if` for its rare cases
}

func (l *lowering) loop(s *types.Loop) {
	if s.Init != nil {
		l.whenRunning(func() { l.list(s.Init) })
		defer l.leaveScope(s.Init)
	}
	l.block(func(exit *target) {
		l.frame.breaks[s] = exit
		l.unroll(s, exit)
		l.at(s)
		l.inBlocks(s)
		l.at(s)
		l.repeat(s, ir.Source{Origin: l.origin(s.Span)}, func() { l.iteration(s, exit) })
	})
}

func (l *lowering) iteration(s *types.Loop, exit *target) {
	test := func() {
		if s.Cond != nil && !l.dead {
			l.at(s.Cond)
			l.jumpUnless(l.unlessSeeking(s, func() *ir.Value { return l.test(s.Cond) }, s.Body), exit)
		}
	}
	if !s.DoWhile {
		test()
	}
	l.step(s)
	if s.DoWhile {
		test()
	}
}

// step is an iteration without its test.
func (l *lowering) step(s *types.Loop) {
	l.block(func(next *target) {
		l.frame.nexts[s] = next
		l.stmt(s.Body)
	})
	l.stopSeeking()
	if s.Post != nil && !l.dead {
		l.discard(s.Post)
	}
}

// unroll lowers the iterations of a short loop one after another. What is left of
// the loop follows them, and is dead if they were all of it.
func (l *lowering) unroll(s *types.Loop, exit *target) {
	trips, known := l.trips(s)
	if !known {
		return
	}
	values, stmts, indexed, spilled := len(l.Values), l.Seq, l.indexed, l.spilled
	accesses := len(l.accesses)
	for done := 1; done <= trips+1 && !l.dead; done++ {
		l.iteration(s, exit)
		limit := maxUnrolled
		if l.indexed > indexed && l.spilled == spilled {
			limit = maxUnrolledArrays
		}
		size := cost(l.Values[values:]) + (l.Seq-stmts)/2
		tooLarge := size*trips/done > limit || (len(l.accesses)-accesses)*trips/done > maxUnrolledAccesses
		if done < trips && tooLarge {
			l.rolled[s], l.learned = true, true
			return
		}
	}
}

// trips returns how often a loop runs at most, if its header alone says so.
func (l *lowering) trips(s *types.Loop) (trips int, known bool) {
	if s.DoWhile && s.Cond != nil {
		constant, ok := s.Cond.(*types.IntConst)
		return 1, ok && constant.Value == 0 && len(l.marksIn(s)) == 0
	}
	if l.dead || l.rolled[s] || s.Cond == nil || s.Post == nil || !isPlain(s.Post) || len(l.marksIn(s)) > 0 || hasBarrier(s.Body) {
		return 0, false
	}
	bound := s.Cond
	for and, ok := bound.(*types.Logical); ok && and.Op == types.LogAnd; and, ok = bound.(*types.Logical) {
		bound = and.X
	}
	if !isPlain(bound) || assignsAnyOf(s.Body, bound) {
		return 0, false
	}
	entry := l.env
	l.env = slices.Clone(entry)
	l.capture(func() {
		cond := l.condition(bound)
		for ; cond.IsConst(1) && trips <= maxTrips; trips++ {
			l.discard(s.Post)
			cond = l.condition(bound)
		}
		known = cond.IsConst(0)
	})
	l.env = entry
	return trips, known
}

// isPlain reports whether an expression touches only variables.
func isPlain(e types.Expr) bool {
	plain := true
	types.Inspect(e, func(n types.Node) bool {
		switch n := n.(type) {
		case *types.StmtExpr:
			plain = false
		case *types.Call:
			plain = plain && n.Builtin != nil && n.Builtin.Class <= types.ClassInteger
		}
		return plain
	})
	return plain
}

func hasBarrier(body types.Stmt) (found bool) {
	types.Inspect(body, func(n types.Node) bool {
		call, ok := n.(*types.Call)
		found = found || ok && call.Builtin != nil && call.Builtin.Class == types.ClassBarrier
		return !found
	})
	return found
}

// assignsAnyOf reports whether body assigns by name to a variable that e names.
func assignsAnyOf(body types.Node, e types.Expr) (found bool) {
	named := map[*types.Var]bool{}
	types.Inspect(e, func(n types.Node) bool {
		if ref, ok := n.(*types.VarRef); ok {
			named[ref.Var] = true
		}
		return true
	})
	types.Inspect(body, func(n types.Node) bool {
		var changed types.Expr
		switch n := n.(type) {
		case *types.Assign:
			changed = n.LHS
		case *types.OpAssign:
			changed = n.LHS
		case *types.IncDec:
			changed = n.X
		}
		found = found || named[types.RootVar(changed)]
		return !found
	})
	return found
}
