package widen

import (
	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/uniform"
)

const (
	// maxBlocked bounds the operations of a loop that is worth repeating for its rows.
	maxBlocked = 120
	// With more than gathersPerWalk, the time that the copies take to build is better spent on more vectors.
	gathersPerWalk = 4
)

// RowWalks returns the innermost loops in which each work-item steps through elements of its own row.
func RowWalks(f *ir.Func, shapes *uniform.Info) (loops []*ir.Stmt) {
	f.Body.Walk(func(loop *ir.Stmt) {
		if loop.Kind != ir.Loop {
			return
		}
		walks, plain := 0, true
		loop.Walk(func(s *ir.Stmt) {
			plain = plain && (s == loop || s.Kind != ir.Loop) && s.Kind != ir.Barrier
			if (s.Kind == ir.Load || s.Kind == ir.Store) && s.Parent == loop && isGather(shapes, s) {
				step, known := stepIn(loop, s.Args[0], 12)
				if known && step >= s.Access.Size && step < quadBytes {
					walks++
				}
			}
		})
		if walks == 0 || !plain {
			return
		}
		if l := measure(loop, shapes); l.operations <= maxBlocked && l.gathers <= gathersPerWalk*walks {
			loops = append(loops, loop)
		}
	})
	return loops
}

// isGather reports whether lanes reach places that are neither one nor side by side, even with their neighbours joined.
func isGather(shapes *uniform.Info, s *ir.Stmt) bool {
	shape := shapeOf(shapes, takeApart(s.Args[0]))
	return shape.Kind == uniform.Varies || shape.Stride > quadBytes || shape.Stride < 0
}

// stepIn returns by how much a value grows in each iteration of a loop.
func stepIn(loop *ir.Stmt, v *ir.Value, depth int) (step int64, known bool) {
	switch {
	case v.Pin < loop.Seq:
		return 0, true
	case v.Def == loop:
		rest, addend := loop.Next[v.Aux].SplitConstant()
		return addend, rest == v
	case depth == 0 || len(v.Args) == 0 || v.Args[0].Type.IsFloat():
		return 0, false
	}
	step, known = stepIn(loop, v.Args[0], depth-1)
	last := v.Args[len(v.Args)-1]
	switch {
	case v.Op == ir.ConvertS, v.Op == ir.ConvertU:
		return step, known
	case v.Op == ir.Mul && last.Op == ir.Const:
		return step * last.Int(), known
	case v.Op == ir.Add:
		other, otherKnown := stepIn(loop, last, depth-1)
		return step + other, known && otherKnown
	}
	return 0, false
}

// IndexedByLane returns the private objects that lanes index differently.
func IndexedByLane(f *ir.Func, shapes *uniform.Info) (objects []*ir.Object) {
	f.Body.Walk(func(s *ir.Stmt) {
		if s.Access == nil || len(s.Access.Objects) != 1 || s.Access.Objects[0].Space != ir.Private {
			return
		}
		if shapeOf(shapes, takeApart(s.Args[0])).Kind != uniform.Steps {
			objects = append(objects, s.Access.Objects[0])
		}
	})
	return objects
}
