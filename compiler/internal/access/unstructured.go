package access

import (
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// An unstructuredRegion is the run of statements in which a function's control flow is not
// structured: a goto leads backwards or into a loop, or a case label stands
// inside one. Any statement of it is taken to run any number of times, and the
// variables that it changes are not followed. Code before and after is unaffected.
type unstructuredRegion struct {
	home       *types.Block // the run is home.List[first:end]
	first, end int
	run        *types.Block
	labelled   map[types.Stmt]bool // the statements that hold a place to jump to
	// bypassed has the variables whose declarations a jump may pass, so that they
	// keep the value of an earlier round.
	bypassed []*types.Var
}

// findUnstructured returns the unstructured region of f, or nil.
func findUnstructured(f *types.Func) *unstructuredRegion {
	// jumps holds the statements with a goto, a label or an irregular switch in them.
	jumps, labelled := make(map[types.Stmt]bool), make(map[types.Stmt]bool)
	irregular := false
	var path []types.Node
	var visit func(n types.Node)
	mark := func(set map[types.Stmt]bool) {
		for i := len(path) - 1; i >= 0; i-- {
			if s, ok := path[i].(types.Stmt); ok {
				if set[s] {
					return
				}
				set[s] = true
			}
		}
	}
	var switches []*types.Switch
	visit = func(n types.Node) {
		path = append(path, n)
		switch n := n.(type) {
		case *types.Goto:
			mark(jumps)
		case *types.Label:
			mark(jumps)
			mark(labelled)
			irregular = irregular || !isRegular(n, path)
		case *types.Case:
			if switches[len(switches)-1].Irregular {
				irregular = true
				mark(jumps)
				mark(labelled)
			}
		case *types.Switch:
			switches = append(switches, n)
			defer func() { switches = switches[:len(switches)-1] }()
		}
		types.Inspect(n, func(child types.Node) bool {
			if child != n {
				visit(child)
			}
			return child == n
		})
		path = path[:len(path)-1]
	}
	visit(f.Body)
	if !irregular {
		return nil
	}
	t := enclose(f.Body, jumps)
	t.run = &types.Block{List: t.home.List[t.first:t.end]}
	t.labelled = labelled
	t.findBypassed()
	return t
}

// findBypassed lists the variables that are in scope at a place to jump to.
func (t *unstructuredRegion) findBypassed() {
	add := func(list []types.Stmt) {
		for _, s := range list {
			if d, ok := s.(*types.Decl); ok && d.Var.Type.Space == types.Private {
				t.bypassed = append(t.bypassed, d.Var)
			}
		}
	}
	types.Inspect(t.run, func(n types.Node) bool {
		switch n := n.(type) {
		case *types.Block:
			end := len(n.List)
			for end > 0 && !t.labelled[n.List[end-1]] {
				end--
			}
			add(n.List[:end])
		case *types.Loop:
			if n.Init != nil && t.labelled[n] {
				add(n.Init.List)
			}
		}
		return true
	})
}

// isRegular reports whether all gotos lead forwards to a label, and none into a
// loop, a switch or an expression. path is the nodes that hold the label.
func isRegular(l *types.Label, path []types.Node) bool {
	for _, g := range l.Gotos {
		if g.Start > l.Start {
			return false
		}
		for _, n := range path {
			switch n := n.(type) {
			case *types.Loop:
				if g.Start < n.Body.Range().Start || l.Start < n.Body.Range().Start {
					return false
				}
			case *types.Switch:
				if g.Start < n.Start {
					return false
				}
			case types.Expr:
				return false
			}
		}
	}
	return true
}

// enclose returns the shortest run of statements under b that holds all jumps.
func enclose(b *types.Block, jumps map[types.Stmt]bool) *unstructuredRegion {
	t := &unstructuredRegion{home: b, first: len(b.List)}
	for i, s := range b.List {
		if jumps[s] {
			t.first, t.end = min(t.first, i), i+1
		}
	}
	if t.end != t.first+1 {
		return t
	}
	var inner types.Stmt
	switch s := b.List[t.first].(type) {
	case *types.Block:
		inner = s
	case *types.If:
		if !jumps[s.Else] && !hasStatements(s.Cond) {
			inner = s.Then
		}
	case *types.Loop:
		if !jumps[s.Init] && !hasStatements(s.Cond) && !hasStatements(s.Post) {
			inner = s.Body
		}
	}
	if block, ok := inner.(*types.Block); ok && jumps[block] {
		return enclose(block, jumps)
	}
	return t
}

func hasStatements(e types.Expr) (found bool) {
	if e != nil {
		types.Inspect(e, func(n types.Node) bool {
			_, isStmt := n.(types.Stmt)
			found = found || isStmt
			return !found
		})
	}
	return found
}

func (a *analysis) execUnstructured(t *unstructuredRegion) {
	if a.guard.Is(0) {
		return
	}
	e, mark := a.enter(), len(a.trail)
	frozen := a.changedBy(t.run)
	for _, v := range t.bypassed {
		frozen = append(frozen, a.objectOf(v, v.NameTok))
	}
	for _, o := range frozen {
		a.forget(o)
		o.frozen++
	}
	a.unstructuredDepth++
	a.guard = a.Op(sym.And, e.guard, a.unknown(sym.Bool))
	a.count(artifact.LoopIteration, 1) // a goto may lead backwards
	a.execUnordered(t, t.run, a.guard)
	a.unstructuredDepth--
	for _, o := range frozen {
		o.frozen--
	}
	end := &landing{mark}
	a.guard = e.guard
	a.leaveFor(end)
	a.separate(e.guard, a.jumps[e.jumps:], func(*jump) *sym.Expr { return nil })
	a.land(end, e.jumps)
}

// execUnordered follows each part of s as if it could be reached whenever floor holds.
func (a *analysis) execUnordered(t *unstructuredRegion, s types.Stmt, floor *sym.Expr) {
	a.guard = floor
	if s == nil {
		return
	}
	if s != types.Stmt(t.run) && !t.labelled[s] {
		a.exec(s)
		return
	}
	discard := func(e types.Expr) {
		a.guard = floor
		if e != nil {
			a.discard(e)
		}
	}
	switch s := s.(type) {
	case *types.Block:
		for _, item := range s.List {
			a.execUnordered(t, item, floor)
		}
	case *types.If:
		a.test(s.Cond)
		a.execUnordered(t, s.Then, floor)
		a.execUnordered(t, s.Else, floor)
	case *types.Loop:
		if s.Init != nil {
			a.execUnordered(t, s.Init, floor)
		}
		a.guard = floor
		a.test(s.Cond)
		a.execUnordered(t, s.Body, floor)
		discard(s.Post)
	case *types.Switch:
		a.eval(s.Tag)
		a.execUnordered(t, s.Body, floor)
	case *types.Label, *types.Case:
	default:
		a.refuse(s.Range().Start, "a jump inside a statement expression")
	}
}
