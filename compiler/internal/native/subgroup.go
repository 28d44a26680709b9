package native

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/uniform"
)

// divergentSubGroup returns a sub-group function that only part of a work-group may reach, or nil.
// That is right where sub-groups are small, but native code has one for the whole group.
func divergentSubGroup(f *ir.Func, ofGroup *uniform.Info) (why *artifact.Note) {
	f.Body.Walk(func(s *ir.Stmt) {
		if why == nil && s.Kind == ir.Barrier && s.Name != "" && maySkip(f.Body, s, ofGroup) {
			why = &artifact.Note{Pos: s.Pos, Message: "only part of a work-group may reach " + s.Name}
		}
	})
	return why
}

// maySkip reports whether some work-items may run s, a statement in body, more often than others.
func maySkip(body, s *ir.Stmt, ofGroup *uniform.Info) bool {
	earlier := map[*ir.Stmt]bool{}
	reached := false
	body.Walk(func(other *ir.Stmt) {
		reached = reached || other == s
		earlier[other] = !reached
	})
	passes := func(jump *ir.Stmt) bool {
		for around := jump.Parent; around != jump.Target; around = around.Parent {
			if around.Kind == ir.Loop && s.Inside(around) {
				return true
			}
		}
		return earlier[jump]
	}
	for outer := s.Parent; outer != nil; outer = outer.Parent {
		if ofGroup.Diverges(outer) && (outer.Kind == ir.If || slices.ContainsFunc(outer.Jumps, passes)) {
			return true
		}
	}
	return false
}
