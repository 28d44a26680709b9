package widen

// Loads that need not be repeated. The C compiler cannot drop them, since the slow path
// of every check might write any memory. Both starts[i + 1] and the second a[k] go in
//
//	for (k = starts[i]; k < starts[i + 1]; k++)
//		if (a[k] > most) most = a[k];

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/native/ir"
)

// maxAvailable is how many earlier loads are remembered.
const maxAvailable = 32

// Reuse drops loads that repeat an earlier one, and moves those of a loop's test before the
// loop. It reports whether it changed f, which then needs ir.Copy to simplify it.
func Reuse(f *ir.Func) (changed bool) {
	var visit func(s *ir.Stmt, available []*ir.Stmt)
	visit = func(s *ir.Stmt, available []*ir.Stmt) {
		var body []*ir.Stmt
		for _, inner := range s.Body {
			if load := hoist(inner); load != nil {
				body = append(body, load)
				changed = true
			}
			body = append(body, inner)
		}
		s.Body = nil
		for _, inner := range body {
			earlier := slices.IndexFunc(available, func(load *ir.Stmt) bool { return repeats(inner, load) })
			if earlier >= 0 {
				redefine(inner.Results[0], available[earlier].Results[0])
				changed = true
				continue
			}
			s.Body = append(s.Body, inner)
			surviving := slices.DeleteFunc(slices.Clone(available), func(load *ir.Stmt) bool { return mayChange(inner, load) })
			if inner.Kind == ir.Loop {
				available = surviving
			}
			visit(inner, available)
			available = surviving
			if isPlainLoad(inner) {
				available = append(available[max(len(available)-maxAvailable, 0):], inner)
			}
		}
	}
	visit(f.Body, nil)
	return changed
}

func isPlainLoad(s *ir.Stmt) bool { return s.Kind == ir.Load && !s.Access.Volatile }

func repeats(s, load *ir.Stmt) bool {
	return isPlainLoad(s) && s.Args[0] == load.Args[0] && s.Access.Size == load.Access.Size
}

// mayChange reports whether a load may give another value once s has run.
func mayChange(s, load *ir.Stmt) bool {
	return disturbs(s, load) || slices.ContainsFunc(s.Body, func(inner *ir.Stmt) bool { return mayChange(inner, load) })
}

// disturbs is mayChange without the statements in s. An atomic or a volatile read may show another work-item's writes.
func disturbs(s, load *ir.Stmt) bool {
	return s.Kind == ir.Barrier || s.Kind == ir.Fence || s.Kind == ir.WriteImage || isPoll(s) || s.Kind == ir.Store && mayAlias(s.Access, load.Access)
}

// hoist takes from the start of a loop a load that gives the same in every iteration, and returns it or nil.
func hoist(loop *ir.Stmt) *ir.Stmt {
	if loop.Kind != ir.Loop || len(loop.Body) == 0 {
		return nil
	}
	load := loop.Body[0]
	if !isPlainLoad(load) || load.Args[0].Pin >= loop.Seq || changesNextTime(loop, loop, load) {
		return nil
	}
	loop.Body = loop.Body[1:]
	load.Parent = loop.Parent
	load.Seq, loop.Seq = loop.Seq, load.Seq
	return load
}

// changesNextTime is mayChange for the parts of s, a statement in a loop, after which the loop may go on.
func changesNextTime(s, loop, load *ir.Stmt) bool {
	staysIn := func(jump *ir.Stmt) bool { return jump.Target.Inside(loop) }
	if s.Kind == ir.If && !slices.ContainsFunc(s.Exits(), staysIn) {
		return false
	}
	return disturbs(s, load) || slices.ContainsFunc(s.Body, func(inner *ir.Stmt) bool { return changesNextTime(inner, loop, load) })
}
