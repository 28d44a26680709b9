package access

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// Variables hold their contents on the path being followed, and the trail says
// what they held before. A path that is set aside, at an else or a break, becomes
// a jump. Where it lands, each variable gets a choice between the two paths.

// A change is an object with some contents of it.
type change struct {
	object *object
	parts  []part
}

// A jump is a path that has been set aside.
type jump struct {
	to      any // a *landing or a *types.Label
	guard   *sym.Expr
	mark    int      // the length of the trail at a point common to all paths to there
	changes []change // what differs from that point
	result  []part   // of a return
}

// A landing is where breaks, continues or returns arrive.
type landing struct{ mark int }

func (a *analysis) set(o *object, parts []part) {
	if o.frozen > 0 {
		escapeAll(parts)
		return
	}
	if len(parts) > 0 || len(o.parts) > 0 {
		a.trail = append(a.trail, change{o, o.parts})
		o.parts = parts
	}
}

// undo takes the variables back to a mark.
func (a *analysis) undo(mark int) {
	for _, c := range slices.Backward(a.trail[mark:]) {
		c.object.parts = c.parts
	}
	a.trail = a.trail[:mark]
}

// since lists the objects changed after a mark, with their contents at the mark.
func (a *analysis) since(mark int) []change {
	a.spend(len(a.trail) - mark)
	a.visit++
	var first []change
	for _, c := range a.trail[mark:] {
		if c.object.visit != a.visit {
			c.object.visit = a.visit
			c.object.slot = len(first)
			first = append(first, c)
		}
	}
	return first
}

// fork sets the current path aside, for those executions in which guard holds.
func (a *analysis) fork(to any, mark int, guard *sym.Expr) *jump {
	j := &jump{to: to, guard: guard, mark: mark}
	if !guard.Is(0) {
		j.changes = a.since(mark)
		for i, c := range j.changes {
			j.changes[i].parts = c.object.parts
		}
	}
	return j
}

// leave ends the current path with a jump.
func (a *analysis) leave(to any, mark int, result []part) {
	if !a.guard.Is(0) {
		j := a.fork(to, mark, a.guard)
		j.result = result
		a.jumps = append(a.jumps, j)
	}
	a.guard = a.Const(0)
}

// join merges a jump into the current path. It returns the condition under which
// execution came by the jump.
func (a *analysis) join(j *jump) *sym.Expr {
	if j.guard.Is(0) {
		return j.guard
	}
	cond := a.Const(1)
	if a.guard.Is(0) {
		a.guard = j.guard
	} else {
		common := a.commonGuard(j.guard, a.guard)
		cond = a.after(common, j.guard)
		a.guard = a.Op(sym.And, common, a.Op(sym.Or, cond, a.after(common, a.guard)))
	}
	theirs := a.since(j.mark)
	for _, c := range j.changes {
		if c.object.visit == a.visit {
			theirs[c.object.slot] = c
		} else {
			theirs = append(theirs, c)
		}
	}
	for _, c := range theirs {
		if !cond.Is(1) {
			c.parts = a.chooseParts(cond, c.parts, c.object.parts)
		}
		a.set(c.object, c.parts)
	}
	return cond
}

// land joins the jumps to a place that were taken after the first few, and
// returns the result that they bring.
func (a *analysis) land(to any, first int) (result []part) {
	a.spend(len(a.jumps) - first)
	for _, j := range slices.Backward(a.jumps[first:]) {
		if j.to != to {
			continue
		}
		if cond := a.join(j); cond.Is(1) {
			result = j.result
		} else {
			result = a.chooseParts(cond, j.result, result)
		}
	}
	rest := slices.DeleteFunc(a.jumps[first:], func(j *jump) bool { return j.to == to })
	a.jumps = a.jumps[:first+len(rest)]
	return result
}

// A guard is a chain: its parent And one more condition.

// commonGuard returns the longest chain with which both guards start.
func (a *analysis) commonGuard(g, h *sym.Expr) *sym.Expr {
	for g != h {
		a.spend(1)
		if g.Depth < h.Depth {
			g, h = h, g
		}
		if g.Op == sym.And {
			g = g.X
		} else if h.Op == sym.And {
			h = h.X
		} else {
			return a.Const(1)
		}
	}
	return g
}

// after returns the conditions that guard adds to prefix.
func (a *analysis) after(prefix, guard *sym.Expr) *sym.Expr {
	switch {
	case guard == prefix:
		return a.Const(1)
	case prefix.Is(1), guard.Op != sym.And:
		return guard
	}
	a.spend(1)
	return a.Op(sym.And, a.after(prefix, guard.X), guard.Y)
}

// An entry is the state at the top of a statement. If no jump leaves the statement and no
// label is in it, exit restores the entry's guard, which is simpler than the joined one.
type entry struct {
	guard  *sym.Expr
	jumps  int
	labels int
}

func (a *analysis) enter() entry { return entry{a.guard, len(a.jumps), a.labels} }

func (a *analysis) exit(e entry) {
	if len(a.jumps) == e.jumps && a.labels == e.labels && !a.guard.Is(0) {
		a.guard = e.guard
	}
}

// branch is a choice that counts as an operation.
func (a *analysis) branch(source types.Expr, cond *sym.Expr, then, otherwise func()) {
	a.countBranch(source, cond)
	a.choice(cond, then, otherwise)
}

// choice follows both arms of a condition.
func (a *analysis) choice(cond *sym.Expr, then, otherwise func()) {
	e, mark := a.enter(), len(a.trail)
	a.guard = a.Op(sym.And, e.guard, cond)
	then()
	j := a.fork(nil, mark, a.guard)
	a.undo(mark)
	a.guard = a.Op(sym.And, e.guard, a.Not(cond))
	otherwise()
	a.join(j)
	a.exit(e)
}

// separate gives jumps that leave a loop or an unstructured region guards that extend outer and exclude
// one another. takenIf returns the condition under which a jump is the one taken, or nil.
func (a *analysis) separate(outer *sym.Expr, jumps []*jump, takenIf func(*jump) *sym.Expr) {
	for i, j := range jumps {
		if i == len(jumps)-1 {
			j.guard = outer
			break
		}
		taken := takenIf(j)
		if taken == nil {
			taken = a.unknown(sym.Bool)
		}
		j.guard = a.Op(sym.And, outer, taken)
		outer = a.Op(sym.And, outer, a.Not(taken))
	}
}

// A frame is a call in progress.
type frame struct {
	function  *types.Func
	shape     *shape
	returns   landing
	firstJump int
	// breaks and continues hold the landings of the enclosing loops and switches.
	breaks, continues map[types.Stmt]*landing
	discarded         bool // the caller drops the result
	outermost         bool
}
