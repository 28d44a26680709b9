package native

import (
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/uniform"
	"github.com/hpart/hpart/compiler/internal/native/widen"
)

// notes lists the lines of a widened kernel that do not get the whole gain of vectors.
func notes(f *ir.Func, shapes *uniform.Info, routes map[*ir.Stmt]*widen.Route) (list []artifact.Note) {
	seen := map[artifact.Note]bool{}
	f.Body.Walk(func(s *ir.Stmt) {
		note := artifact.Note{Pos: s.Pos, Message: slowness(s, shapes, routes[s])}
		if note.Message != "" && !seen[note] {
			seen[note] = true
			list = append(list, note)
		}
	})
	return list
}

func slowness(s *ir.Stmt, shapes *uniform.Info, route *widen.Route) string {
	switch {
	case s.Kind == ir.Atomic:
		return "atomics go one work-item at a time"
	case s.Kind == ir.Loop && shapes.IsUneven(s):
		return "the loop runs under a mask, until its slowest work-item is done"
	case route == nil || route.Way != widen.Uneven || route.Stride != 0 || len(s.Access.Objects) == 0:
		return ""
	case s.Kind == ir.Load:
		return s.Access.Objects[0].Name + " is gathered"
	}
	return s.Access.Objects[0].Name + " is scattered"
}
