package widen

// Speculation. In a loop that takes several steps at once, branches keep the loads of a row apart:
//
//	if (a[j] > 0 && b[j] > 0) ...;  if (a[j + 1] > 0 && b[j + 1] > 0) ...;
//
// Here they are all made at the start of the iteration, where they can be joined. Such a load
// reports nothing, since the kernel may not have wanted it. The original stays for its check alone.

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/uniform"
)

// speculate moves up the loads that branches keep from being joined.
func speculate(f *ir.Func, shapes *uniform.Info) {
	written := writtenObjects(f)
	f.Body.Walk(func(loop *ir.Stmt) {
		if loop.Kind != ir.Loop || len(loop.Body) == 0 {
			return
		}
		var walkers []*ir.Stmt
		steps := loop.Body[1:] // which follow the loop's test
		for _, step := range steps {
			step.Walk(func(s *ir.Stmt) {
				if walksOwnRow(s, loop, shapes) && !written[s.Access.Objects[0]] && !isOptional(s, loop) {
					walkers = append(walkers, s)
				}
			})
		}
		if !slices.ContainsFunc(steps, keepsLoadsApart) {
			return
		}
		var early []*ir.Stmt
		for _, load := range walkers {
			early = append(early, takeOver(f, load, loop))
		}
		loop.Body = slices.Insert(loop.Body, 1, early...)
	})
	shapes.Extend(f)
}

func keepsLoadsApart(s *ir.Stmt) bool { return s.Access == nil && !isInert(s) }

// isOptional reports whether a test that a loop never changes may skip a load in it. The buffer
// may then be a dummy, which every speculative load would miss, and slowly.
func isOptional(load, loop *ir.Stmt) (optional bool) {
	var hasFixedPart func(cond *ir.Value, depth int) bool
	hasFixedPart = func(cond *ir.Value, depth int) bool {
		isLogic := cond.Op == ir.And || cond.Op == ir.Or || cond.Op == ir.Not || cond.Op == ir.Select
		return cond.Op != ir.Const && cond.Pin < loop.Seq ||
			isLogic && depth > 0 && slices.ContainsFunc(cond.Args, func(v *ir.Value) bool { return hasFixedPart(v, depth-1) })
	}
	loop.Walk(func(s *ir.Stmt) {
		optional = optional || s.Kind == ir.If && s.Seq < load.Seq && load.Inside(s.Parent) && hasFixedPart(s.Args[0], 3)
	})
	return optional
}

// walksOwnRow reports whether s is a gather from a buffer that overlaps no other, of at most
// 16 bytes an iteration, at an address that is known when the iteration starts.
func walksOwnRow(s, loop *ir.Stmt, shapes *uniform.Info) bool {
	if !isPlainLoad(s) || !s.Access.Apart || s.Loop() != loop || s.Args[0].Pin > loop.Seq {
		return false
	}
	objects := s.Access.Objects
	step, known := stepIn(loop, s.Args[0], 12)
	return len(objects) == 1 && objects[0].Space == ir.Buffer && known && step > 0 && step <= quadBytes && isGather(shapes, s)
}

// takeOver returns a speculative copy of a load, for the body of a loop. The load loses its result to it.
func takeOver(f *ir.Func, load, loop *ir.Stmt) *ir.Stmt {
	access := *load.Access
	access.Speculative = true
	early := &ir.Stmt{Kind: ir.Load, Seq: load.Seq, Pos: load.Pos, Parent: loop, Args: load.Args, Access: &access}
	redefine(load.Results[0], f.Result(early, load.Results[0].Type))
	load.Results = nil
	return early
}

// writtenObjects returns those that a Store or an Atomic may reach.
func writtenObjects(f *ir.Func) map[*ir.Object]bool {
	written := map[*ir.Object]bool{}
	f.Body.Walk(func(s *ir.Stmt) {
		if s.Kind == ir.Store || s.Kind == ir.Atomic {
			for _, o := range s.Access.Objects {
				written[o] = true
			}
		}
	})
	return written
}
