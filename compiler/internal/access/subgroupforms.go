package access

import (
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
)

// This file finds, in a function's text, the forms that subgroups.go describes.

// subGroupUses is what a function does with sub-groups.
type subGroupUses struct {
	function *types.Func
	// claimed has the calls and the mentions of variables that are part of a form.
	claimed map[types.Node]bool
	// queries has the variables that only ever hold a query, with the query's name.
	queries map[*types.Var]string
	// operators has the local arrays of results, with the operator that combines them.
	operators map[*types.Var]artifact.Combiner
	// portable says that the invariant holds.
	portable bool
}

var reductions = map[string]artifact.Combiner{
	"sub_group_reduce_add": artifact.Sum, "sub_group_reduce_min": artifact.Min, "sub_group_reduce_max": artifact.Max,
}

func (u *unit) subGroupUsesOf(f *types.Func) *subGroupUses {
	if u.subGroups[f] != nil {
		return u.subGroups[f]
	}
	s := &subGroupUses{
		function: f, claimed: map[types.Node]bool{},
		queries: map[*types.Var]string{}, operators: map[*types.Var]artifact.Combiner{},
	}
	u.subGroups[f] = s
	for _, v := range f.Locals {
		if len(v.Init) == 1 && isWide(v.Type) && !v.Assigned && !v.AddrTaken && s.query(v.Init[0].Value) != "" {
			s.queries[v] = s.query(v.Init[0].Value)
			s.claim(v.Init[0].Value)
		}
	}
	types.Inspect(f.Body, s.claimReductions)
	s.portable = len(f.Labels) == 0
	types.Inspect(f.Body, s.check)
	return s
}

// claim marks all of an expression as part of a form.
func (s *subGroupUses) claim(e types.Expr) {
	types.Inspect(e, func(n types.Node) bool {
		s.claimed[n] = true
		return true
	})
}

// check claims the loops over arrays of results, and looks for what no form has claimed.
func (s *subGroupUses) check(n types.Node) bool {
	switch n := n.(type) {
	case *types.Loop:
		s.claimFold(n)
	case *types.Switch:
		s.portable = s.portable && !n.Irregular
	case *types.Call:
		ofSubGroups := n.Builtin != nil && n.Builtin.Class == types.ClassSubGroup && n.Builtin.Name != "sub_group_barrier"
		s.portable = s.portable && (!ofSubGroups || s.claimed[n])
	case *types.VarRef:
		ofSubGroups := s.queries[n.Var] != "" || s.operators[n.Var] != artifact.NoCombiner
		s.portable = s.portable && (!ofSubGroups || s.claimed[n])
	}
	return true
}

// query returns the name of the function, such as get_sub_group_id, whose result e is; or "".
func (s *subGroupUses) query(e types.Expr) string {
	c, ok := widened(e).(*types.Call)
	if ok && c.Builtin != nil && c.Builtin.Class == types.ClassSubGroup && strings.HasPrefix(c.Builtin.Name, "get_") {
		return c.Builtin.Name
	}
	return s.queries[variable(loaded(e))]
}

// picksLeader reports whether a condition holds for just one work-item of each sub-group.
func (s *subGroupUses) picksLeader(cond types.Expr) bool {
	switch cond := cond.(type) {
	case *types.Binary:
		return cond.Op == types.Eq && s.query(cond.X) == "get_sub_group_local_id" && isZero(cond.Y)
	case *types.Unary:
		return cond.Op == types.Not && s.query(cond.X) == "get_sub_group_local_id"
	}
	return false
}

// claimReductions claims each reduction in a block whose result goes only to the next
// statement, declarations aside, in which the sub-group's leader hands it on.
func (s *subGroupUses) claimReductions(n types.Node) bool {
	block, ok := n.(*types.Block)
	if !ok {
		return true
	}
	for i, stmt := range block.List {
		result, call := reductionIn(stmt)
		if call == nil {
			continue
		}
		rest := block.List[i+1:]
		next := slices.IndexFunc(rest, func(stmt types.Stmt) bool { return !s.declaresQuery(stmt) })
		if next < 0 || !s.isReadOnceAfter(result, call) {
			continue
		}
		leader, ok := rest[next].(*types.If)
		if ok && leader.Else == nil && s.picksLeader(leader.Cond) && s.claimHandOver(soleExpr(leader.Then), result, reductions[call.Builtin.Name]) {
			s.claimed[call] = true
			s.claim(leader.Cond)
		}
	}
	return true
}

func (s *subGroupUses) declaresQuery(stmt types.Stmt) bool {
	decl, ok := stmt.(*types.Decl)
	return ok && s.queries[decl.Var] != ""
}

// reductionIn returns the variable that a statement sets to a reduction, and that call; or nils.
func reductionIn(stmt types.Stmt) (*types.Var, *types.Call) {
	var result *types.Var
	var from types.Expr
	if decl, ok := stmt.(*types.Decl); ok && len(decl.Var.Init) == 1 {
		result, from = decl.Var, decl.Var.Init[0].Value
	} else if assign, ok := soleExpr(stmt).(*types.Assign); ok {
		result, from = variable(assign.LHS), assign.RHS
	}
	call, ok := from.(*types.Call)
	if !ok || call.Builtin == nil || reductions[call.Builtin.Name] == artifact.NoCombiner || !isPlainScalar(result) {
		return nil, nil
	}
	return result, call
}

// isPlainScalar reports whether v is a private number that no pointer can reach.
func isPlainScalar(v *types.Var) bool {
	return v != nil && v.Type.IsArithmetic() && v.Type.Space == types.Private && v.Storage != types.Static && !v.AddrTaken
}

// isReadOnceAfter reports whether v has one mention after a call, and no loop takes its value back to before it.
func (s *subGroupUses) isReadOnceAfter(v *types.Var, call *types.Call) bool {
	mentions, carried := 0, false
	types.Inspect(s.function.Body, func(n types.Node) bool {
		switch n := n.(type) {
		case *types.VarRef:
			if n.Var == v && n.Start >= call.End {
				mentions++
			}
		case *types.Loop:
			inBody := holds(n.Body, call.Start) && holds(n.Body, v.NameTok)
			carried = carried || holds(n, call.Start) && !inBody
		}
		return true
	})
	return mentions == 1 && !carried
}

func holds(n types.Node, tok int) bool { return n.Range().Start <= tok && tok < n.Range().End }

// soleExpr returns the expression that is all of a statement, braces aside; or nil.
func soleExpr(stmt types.Stmt) types.Expr {
	switch stmt := stmt.(type) {
	case *types.Block:
		if len(stmt.List) == 1 {
			return soleExpr(stmt.List[0])
		}
	case *types.ExprStmt:
		return stmt.X
	}
	return nil
}

// valueOf returns the variable whose value e is, with no conversion; or nil.
func valueOf(e types.Expr) *types.Var {
	if load, ok := e.(*types.Load); ok {
		return variable(load.X)
	}
	return nil
}

// claimHandOver claims e if it combines result atomically, or stores it in the sub-group's element of a local array.
func (s *subGroupUses) claimHandOver(e types.Expr, result *types.Var, op artifact.Combiner) bool {
	switch e := e.(type) {
	case *types.Call:
		if e.Builtin != nil && e.Builtin.Class == types.ClassAtomic && combiners[e.Builtin.Atomic] == op &&
			len(e.Args) > 1 && valueOf(e.Args[1]) == result && !slices.ContainsFunc(e.Args, hasEffects) {
			s.claimed[e] = true
			return true
		}
	case *types.Assign:
		array, index := localElement(e.LHS)
		if array == nil || s.query(index) != "get_sub_group_id" || valueOf(e.RHS) != result {
			return false
		}
		if earlier := s.operators[array]; earlier == artifact.NoCombiner || earlier == op {
			s.operators[array] = op
			s.claim(e.LHS)
			return true
		}
	}
	return false
}

// hasEffects reports whether evaluating e may change anything.
func hasEffects(e types.Expr) (found bool) {
	types.Inspect(e, func(n types.Node) bool {
		switch n := n.(type) {
		case *types.Call:
			found = found || n.Builtin == nil || n.Builtin.Class != types.ClassWorkItem
		case *types.Assign, *types.OpAssign, *types.IncDec, *types.StmtExpr:
			found = true
		}
		return !found
	})
	return found
}

// localElement takes apart array[index], where array is in local memory.
func localElement(e types.Expr) (array *types.Var, index types.Expr) {
	at, ok := e.(*types.Deref)
	if !ok {
		return nil, nil
	}
	sum, ok := at.Ptr.(*types.PtrAdd)
	if !ok {
		return nil, nil
	}
	first, ok := sum.Ptr.(*types.AddrOf)
	if !ok || variable(first.X) == nil || first.X.Type().Kind != types.Array || first.X.Type().Space != types.Local {
		return nil, nil
	}
	return variable(first.X), sum.Index
}

// claimFold claims a loop that does nothing but combine all the results in an array.
func (s *subGroupUses) claimFold(loop *types.Loop) {
	counter, limit := countsUp(loop)
	if counter == nil || s.query(limit) != "get_num_sub_groups" {
		return
	}
	total, operand, op := foldStep(soleExpr(loop.Body))
	load, ok := operand.(*types.Load)
	if !ok || !isPlainScalar(total) || total == counter || total.Type.Kind != load.Type().Kind {
		return
	}
	array, index := localElement(load.X)
	if array != nil && s.operators[array] == op && variable(loaded(index)) == counter {
		s.claim(limit)
		s.claim(load)
	}
}

// countsUp takes apart for (int counter = 0; counter < limit; counter++).
func countsUp(loop *types.Loop) (counter *types.Var, limit types.Expr) {
	test, tests := loop.Cond.(*types.Binary)
	step, steps := loop.Post.(*types.IncDec)
	if !tests || !steps || loop.Init == nil || len(loop.Init.List) != 1 {
		return nil, nil
	}
	decl, ok := loop.Init.List[0].(*types.Decl)
	if !ok || !isWide(decl.Var.Type) || len(decl.Var.Init) != 1 || !isZero(decl.Var.Init[0].Value) {
		return nil, nil
	}
	if test.Op != types.Lt || variable(loaded(test.X)) != decl.Var || variable(step.X) != decl.Var || step.Delta != 1 {
		return nil, nil
	}
	return decl.Var, test.Y
}

var extremes = map[string]artifact.Combiner{"min": artifact.Min, "fmin": artifact.Min, "max": artifact.Max, "fmax": artifact.Max}

// foldStep takes apart total += operand, and total = min(total, operand) and its kin.
func foldStep(e types.Expr) (total *types.Var, operand types.Expr, op artifact.Combiner) {
	switch e := e.(type) {
	case *types.OpAssign:
		if e.Op == types.Add {
			return variable(e.LHS), e.RHS, artifact.Sum
		}
	case *types.Assign:
		c, ok := e.RHS.(*types.Call)
		if ok && c.Builtin != nil && extremes[c.Builtin.Name] != artifact.NoCombiner && valueOf(c.Args[0]) == variable(e.LHS) {
			return variable(e.LHS), c.Args[1], extremes[c.Builtin.Name]
		}
	}
	return nil, nil, artifact.NoCombiner
}
