package access

import (
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// maxCount keeps counts finite where helpers multiply them beyond reason.
const maxCount = 1e18

// counts returns the operation counts of the current guard.
func (a *analysis) counts() *artifact.Counts {
	if a.uncounted > 0 {
		return new(artifact.Counts)
	}
	if last := len(a.blocks) - 1; last >= 0 && a.blocks[last].Guard == a.guard {
		return &a.blocks[last].Counts
	}
	i, ok := a.blockOf[a.guard]
	if !ok || i >= len(a.blocks) || a.blocks[i].Guard != a.guard {
		i = len(a.blocks)
		a.blockOf[a.guard] = i
		a.blocks = append(a.blocks, artifact.Block{Guard: a.guard})
	}
	return &a.blocks[i].Counts
}

func (a *analysis) count(op artifact.Operation, n int) {
	if n > 0 {
		a.counts()[op] += float64(n)
	}
}

// countEdge notes that the current guard is that of the body of a statement, which from guards.
func (a *analysis) countEdge(s types.Span, from *sym.Expr) {
	if a.uncounted == 0 && !from.Is(0) {
		a.edges = append(a.edges, artifact.Edge{Origin: artifact.OriginAt(int(s.Start)), From: from, To: a.guard})
	}
}

func addCounts(to *artifact.Counts, from artifact.Counts, times float64) {
	for op, n := range from {
		to[op] = min(to[op]+n*times, maxCount)
	}
}

// countLanes counts an operation on a value of type t, which is of the first kind
// unless t is double.
func (a *analysis) countLanes(t *types.Type, single, double artifact.Operation) {
	if t.Scalar().Kind == types.Double {
		single = double
	}
	a.count(single, t.Lanes())
	if t.Kind == types.Vector {
		a.count(artifact.VectorOp, 1)
	}
}

func (a *analysis) countArithmetic(t *types.Type, divides bool) {
	op, double := artifact.Int32Op, artifact.DoubleOp
	switch scalar := t.Scalar(); {
	case divides && scalar.IsFloat():
		op, double = artifact.FloatDivide, artifact.DoubleDivide
	case divides:
		op = artifact.IntDivide
	case scalar.Kind == types.Half:
		op = artifact.HalfOp
	case scalar.IsFloat():
		op = artifact.FloatOp
	case scalar.Size() == 8:
		op = artifact.Int64Op
	}
	a.countLanes(t, op, double)
}

// countBuiltin counts the arithmetic of a builtin function.
func (a *analysis) countBuiltin(c *types.Call) {
	if len(c.Args) == 0 {
		return
	}
	t := c.Args[0].Type()
	switch name := c.Builtin.Name; c.Builtin.Class {
	case types.ClassSpecial:
		if name == "sqrt" || name == "rsqrt" {
			a.countArithmetic(t, true)
		} else {
			a.countLanes(t, artifact.FloatSpecial, artifact.DoubleSpecial)
		}
	case types.ClassNative:
		a.countLanes(t, artifact.NativeSpecial, artifact.NativeSpecial)
	case types.ClassGeometric:
		a.countArithmetic(t, false)
		a.countArithmetic(t, false)
		if name != "dot" && name != "cross" {
			a.countArithmetic(t.Scalar(), true)
		}
	case types.ClassInteger, types.ClassCommon, types.ClassMath, types.ClassRelational, types.ClassShuffle:
		a.countArithmetic(t, false)
		if len(c.Args) == 3 {
			a.countArithmetic(t, false) // fma, mix and clamp stand for two operations
		}
	}
}
