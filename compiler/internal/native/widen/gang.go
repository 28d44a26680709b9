package widen

// The shape of a gang: whether there can be one, the dimension along which it lies,
// and how many registers it takes.

import (
	"math"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/uniform"
)

// Obstacle returns why work-items must run one at a time, or nil.
func Obstacle(f *ir.Func) (why *artifact.Note) {
	f.Body.Walk(func(s *ir.Stmt) {
		switch {
		case why != nil:
		case s.Kind == ir.Print:
			why = &artifact.Note{Pos: s.Pos, Message: "printf keeps each work-item's lines together"}
		case s.Kind == ir.Loop && !s.Contains(ir.Barrier):
			if polled := polledBy(s); polled != nil {
				why = &artifact.Note{Pos: polled.Pos, Message: "a loop depends on an atomic or volatile value, so it may wait for another work-item"}
			}
		}
	})
	return why
}

// polledBy returns an atomic or volatile read in a loop that decides when the loop ends.
func polledBy(loop *ir.Stmt) (polled *ir.Stmt) {
	seen := map[*ir.Value]bool{}
	var follow func(values ...*ir.Value)
	followJump := func(jump *ir.Stmt) {
		jump.Target.Walk(func(s *ir.Stmt) {
			if s.Kind == ir.If && s.Inside(loop) && jump.Inside(s.Parent) && decides(s, jump, loop) {
				follow(s.Args[0])
			}
		})
	}
	follow = func(values ...*ir.Value) {
		for _, v := range values {
			if seen[v] || v.Pin < loop.Seq || polled != nil {
				continue
			}
			seen[v] = true
			switch {
			case v.Op != ir.Result:
				follow(v.Args...)
			case v.IsPhi():
				follow(v.Inputs()...)
				for _, jump := range v.Def.Jumps {
					followJump(jump)
				}
			case isPoll(v.Def):
				polled = v.Def
			default:
				follow(v.Def.Args...)
			}
		}
	}
	polls := false
	loop.Walk(func(s *ir.Stmt) { polls = polls || isPoll(s) })
	if !polls {
		return nil
	}
	for _, jump := range loop.Exits() {
		followJump(jump)
	}
	return polled
}

func isPoll(s *ir.Stmt) bool { return s.Kind == ir.Atomic || s.Kind == ir.Load && s.Access.Volatile }

// decides reports whether an If has a say in whether a jump that follows it, or is in it, is taken.
func decides(test, jump, loop *ir.Stmt) bool {
	return jump.Inside(test) || test.Seq < jump.Seq && test.Parent.Inside(loop)
}

// Dimension returns the analysis for the dimension along which accesses are cheapest.
// The first is kept unless another is far better, since it is usually the longest.
func Dimension(f *ir.Func, live []bool, grouped bool) *uniform.Info {
	best := uniform.Analyze(f, live, 0)
	least := accessCost(f, best) / 2
	for id, v := range f.Values[:len(live)] {
		if !grouped && live[id] && v.Op == ir.Item && v.Aux > 0 {
			other := uniform.Analyze(f, live, uniform.Lanes(v.Aux))
			if cost := accessCost(f, other); cost < least {
				best, least = other, cost
			}
		}
	}
	return best
}

// accessCost estimates what a kernel's accesses cost. It is infinite if none steps along the
// lanes, for then the dimension may be a short one that picks a channel or a batch.
func accessCost(f *ir.Func, shapes *uniform.Info) (total float64) {
	anyEven := shapes.Lanes == 0
	f.Body.Walk(func(s *ir.Stmt) {
		if s.Access == nil {
			return
		}
		cost := 8.0
		switch shape := shapeOf(shapes, takeApart(s.Args[0])); {
		case shape.Uniform():
			cost = 1
		case shape.Kind != uniform.Varies && shape.Stride > 0 && shape.Stride <= 2*quadBytes:
			cost, anyEven = 1.5, anyEven || len(s.Access.Objects) > 0 && s.Access.Objects[0].Space == ir.Buffer
		}
		total += cost * math.Pow(16, float64(depth(s)))
	})
	if !anyEven {
		return math.Inf(1)
	}
	return total
}

func depth(s *ir.Stmt) (loops int) {
	for ; s != nil; s = s.Parent {
		if s.Kind == ir.Loop {
			loops++
		}
	}
	return loops
}
