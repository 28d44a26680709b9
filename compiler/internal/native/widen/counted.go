package widen

// Counted loops. One work-item at a time, a check is much of what a short loop does. In
//
//	for (k = first; k < end; k++) sum += values[k] * x[columns[k]];
//
// one test before the loop finds values and columns long enough, and a scan of columns in
// vectors finds x so. A copy of the loop then runs without those checks.

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/native/ir"
)

// A Counted loop starts by leaving if Counter has reached End, and steps it by one.
type Counted struct {
	Counter, End *ir.Value
	// Direct loads are indexed by Counter. Indirect ones are indexed by the word that the Direct load Source gives.
	Direct, Indirect []*ir.Stmt
	Source           *ir.Stmt
}

// CountedLoops returns the innermost loops that have loads indexed by their counters.
func CountedLoops(f *ir.Func, routes map[*ir.Stmt]*Route) map[*ir.Stmt]*Counted {
	loops := map[*ir.Stmt]*Counted{}
	written := writtenObjects(f)
	f.Body.Walk(func(loop *ir.Stmt) {
		c := counted(loop)
		if c == nil {
			return
		}
		c.Direct = indexedBy(c.Counter, loop, routes)
		if len(c.Direct) == 0 {
			return
		}
		loops[loop] = c
		if len(loop.Exits()) > 1 { // the scan might cover far more than the loop does
			return
		}
		for _, load := range c.Direct {
			a := load.Access
			isWords := a.Size == 4 && a.Count == 1 && routes[load].Index.Scale == 4
			if c.Source == nil && isWords && a.Objects[0].Space == ir.Buffer && !written[a.Objects[0]] {
				c.Indirect = indexedBy(load.Results[0], loop, routes)
			}
			if c.Source == nil && len(c.Indirect) > 0 {
				c.Source = load
			}
		}
	})
	return loops
}

// counted returns the counter and the end of an innermost loop with no barrier, or nil.
func counted(loop *ir.Stmt) *Counted {
	holdsLoop := func(s *ir.Stmt) bool { return s.Contains(ir.Loop) }
	if loop.Kind != ir.Loop || len(loop.Body) == 0 || loop.Contains(ir.Barrier) || slices.ContainsFunc(loop.Body, holdsLoop) {
		return nil
	}
	test := loop.Body[0]
	if test.Kind != ir.If || len(test.Body) != 1 || test.Body[0].Kind != ir.Jump || test.Body[0].Target.Inside(loop) {
		return nil
	}
	cond := test.Args[0]
	if cond.Op != ir.LeS && cond.Op != ir.LeU && cond.Op != ir.Eq {
		return nil
	}
	end, counter := cond.Args[0], cond.Args[1]
	if counter.Def != loop || end.Pin >= loop.Seq {
		return nil
	}
	if rest, step := loop.Next[counter.Aux].SplitConstant(); rest != counter || step != 1 {
		return nil
	}
	return &Counted{Counter: counter, End: end}
}

func indexedBy(index *ir.Value, loop *ir.Stmt, routes map[*ir.Stmt]*Route) (loads []*ir.Stmt) {
	loop.Walk(func(s *ir.Stmt) {
		if r := routes[s]; r != nil && r.Index != nil && r.Index.Value == index && !r.Safe {
			loads = append(loads, s)
		}
	})
	return loads
}
