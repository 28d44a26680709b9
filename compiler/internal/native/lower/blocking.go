package lower

// Blocking. Where each work-item walks its own row, one step of the loop is a gather. Four
// steps at once let their accesses be joined, so that each lane moves 16 bytes:
//
//	for (; apart && j + 3 < n; j++) { body; j++; body; j++; body; j++; body; }
//	for (; j < n; j++) body;
//
// "apart" says that the launch's buffers do not overlap, so that a load may pass a store to another.

import (
	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/types"
)

const blockSteps = 4

// counter returns the comparison of a loop "for (; i < n; i++)" whose body leaves i and n alone.
func (l *lowering) counter(s *types.Loop) *types.Binary {
	test, compares := s.Cond.(*types.Binary)
	step, steps := s.Post.(*types.IncDec)
	if !compares || !steps || s.DoWhile || test.Op != types.Lt && test.Op != types.Le || step.Delta != 1 || len(l.marksIn(s)) > 0 {
		return nil
	}
	counted, isVariable := step.X.(*types.VarRef)
	compared, isLoad := test.X.(*types.Load)
	if !isVariable || !isLoad || !counted.Type().IsInteger() || counted.Type().Size() < 4 || !isSteady(test) || assignsAnyOf(s.Body, test) {
		return nil
	}
	if ref, ok := compared.X.(*types.VarRef); !ok || ref.Var != counted.Var || assignsAnyOf(s.Post, test.Y) {
		return nil
	}
	return test
}

// isSteady reports whether an expression has no effect, and depends only on variables that no pointer reaches.
func isSteady(e types.Expr) bool {
	steady := isPlain(e)
	types.Inspect(e, func(n types.Node) bool {
		switch n := n.(type) {
		case *types.Deref, *types.Assign, *types.OpAssign, *types.IncDec, *types.CompoundLit:
			steady = false
		case *types.VarRef:
			steady = steady && !n.Var.AddrTaken && n.Var.Type.Space == types.Private
		}
		return steady
	})
	return steady
}

// inBlocks runs the iterations of a loop for as long as a whole block of them is left.
func (l *lowering) inBlocks(s *types.Loop) {
	if !l.hints.Blocked[s] {
		return
	}
	test := l.counter(s)
	if test == nil {
		return
	}
	l.block(func(rest *target) {
		l.jumpUnless(l.Leaf(ir.Apart, ir.Bool, 0), rest)
		l.repeat(test, ir.Source{Origin: l.origin(s.Span), Steps: blockSteps}, func() {
			index, end := l.scalar(test.X), l.scalar(test.Y)
			inside := l.compare(types.Lt, test.X.Type(), index, end)
			roomy := l.Op(ir.LeU, l.Int(end.Type, blockSteps), l.Op(ir.Sub, end, index))
			l.jumpUnless(l.Op(ir.And, inside, roomy), rest)
			outer := l.apart
			l.apart = true
			for range blockSteps {
				l.step(s)
			}
			l.apart = outer
		})
	})
}
