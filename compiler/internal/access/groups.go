package access

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/types"
)

// suitsAnyGroup reports whether a race-free kernel that uses its work-group gives the same
// results if its groups are joined. It knows two uses of local memory: a table that every
// group fills alike, and sums that every group adds to global ones.
//
//	for (int s = get_local_id(0); s < BINS; s += get_local_size(0))
//	    sums[s] = 0;
//	barrier(CLK_LOCAL_MEM_FENCE);
//	atomic_inc(&sums[bin[get_global_id(0)]]);
//	barrier(CLK_LOCAL_MEM_FENCE);
//	for (int s = get_local_id(0); s < BINS; s += get_local_size(0))
//	    atomic_add(&totals[s], sums[s]);
//
// Such loops, and blocks for the group's first work-item, are cooperative statements. The
// invariant is that each stands in the kernel's outermost block, depends on no work-item's own
// values, and only fills local memory or adds it up; other code does not query the group.
// Barriers must stand in that block too: a condition that is uniform in each of two groups
// need not be uniform once they are joined.
func suitsAnyGroup(kernel *types.Func) bool {
	g := &groupUses{suits: true, names: map[*types.Var]string{}, roles: map[*types.Var]localRole{}, seen: map[*types.Func]bool{kernel: true}}
	g.users = map[*types.Var]user{}
	g.turns = map[*types.Var]turns{}
	for _, s := range kernel.Body.List {
		if decl, ok := s.(*types.Decl); ok && g.initial(decl.Var) != "" && !decl.Var.Assigned {
			g.names[decl.Var] = g.initial(decl.Var)
		} else if isBarrier(s) {
			g.suits = g.suits && !g.returns
			clear(g.users)
			clear(g.turns)
		} else if body := g.cooperativeBody(s); body != nil {
			harmless := g.onlyFillsOrSums(body)
			g.suits = g.suits && !g.returns && harmless
		} else {
			types.Inspect(s, g.visit)
		}
	}
	for _, role := range g.roles {
		g.suits = g.suits && (role&summed == 0 || role&table == 0)
	}
	return g.suits && len(kernel.Labels) == 0
}

// A localRole is what is done with a local variable. None may have both.
type localRole int

const (
	table  localRole = 1 << iota // read by work-items, or filled with other than zero
	summed                       // added to, or added to global memory
)

// A user says which work-items touch a local variable. Two different users need a barrier
// between them, or the kernel relies on which work-item does what.
type user int

const (
	anyItem user = iota
	firstItem
	itemsInTurn
)

// A turns is what cooperative loops have done to a local variable since the last barrier.
// Uses in different roles keep their order only if each is at the loop's counter, since
// the owner of any other element depends on the group's size.
type turns struct {
	role              localRole
	mixed, offCounter bool
}

// The queries of a group's first dimension.
const localID, localSize = "get_local_id", "get_local_size"

type groupUses struct {
	suits bool
	// returns says that some work-items may have left.
	returns bool
	// names has the variables that only ever hold a query.
	names map[*types.Var]string
	// counter is the counter of the cooperative loop being checked.
	counter *types.Var
	// user runs the statement being checked. users has each variable's user since the last barrier.
	user  user
	users map[*types.Var]user
	turns map[*types.Var]turns
	roles map[*types.Var]localRole
	seen  map[*types.Func]bool
}

// visit looks at code outside the cooperative statements. It steps over what is allowed there.
func (g *groupUses) visit(n types.Node) bool {
	switch n := n.(type) {
	case *types.ExprStmt:
		if c := sumIn(n); c != nil && g.usesLocal(c.Args[0], summed, g.inspect) {
			for _, arg := range c.Args[1:] {
				g.inspect(arg)
			}
			return false
		}
	case *types.Load:
		return !g.usesLocal(n.X, table, g.inspect)
	case *types.VarRef:
		t := n.Var.Type
		g.suits = g.suits && g.names[n.Var] == "" && t.Space != types.Local && (t.Kind != types.Pointer || t.Elem.Space != types.Local)
	case *types.Call:
		g.call(n)
	case *types.Return:
		g.returns = true
	case *types.Asm, *types.BlockLit:
		g.suits = false
	}
	return g.suits
}

func (g *groupUses) inspect(e types.Expr) { types.Inspect(e, g.visit) }

func (g *groupUses) call(c *types.Call) {
	switch f, b := c.Func, c.Builtin; {
	case b != nil && b.Class == types.ClassWorkItem:
		whole := []string{"get_global_id", "get_global_size", "get_global_offset", "get_global_linear_id", "get_work_dim"}
		g.suits = g.suits && slices.Contains(whole, b.Name)
	case b != nil:
		joint := []types.Class{types.ClassBarrier, types.ClassWorkGroup, types.ClassSubGroup, types.ClassAsyncCopy, types.ClassPipe, types.ClassEnqueue, types.ClassTarget}
		g.suits = g.suits && !slices.Contains(joint, b.Class)
	case f == nil || !f.Defined():
		g.suits = false
	case !g.seen[f]:
		returns := g.returns
		g.seen[f] = true
		types.Inspect(f.Body, g.visit)
		g.returns = returns
	}
}

// usesLocal reports whether an lvalue or an address lies in a local variable. If so, it
// gives the variable a role, and passes each index on.
func (g *groupUses) usesLocal(e types.Expr, role localRole, index func(types.Expr)) bool {
	var indices []types.Expr
	for whole := e; ; {
		switch n := e.(type) {
		case *types.Deref:
			e = n.Ptr
		case *types.AddrOf:
			e = n.X
		case *types.Member:
			e = n.X
		case *types.Swizzle:
			e = n.X
		case *types.PtrAdd:
			e, indices = n.Ptr, append(indices, n.Index)
		case *types.Convert: // a builtin's parameter is volatile
			e = n.X
			if n.Kind != types.PtrToPtr || n.Type().Elem.Size() != e.Type().Elem.Size() {
				return false
			}
		case *types.VarRef:
			if n.Var.Type.Space != types.Local {
				return false
			}
			if last, ok := g.users[n.Var]; ok && last != g.user {
				g.suits = false
			}
			g.users[n.Var] = g.user
			if g.user == itemsInTurn {
				g.takeTurns(n.Var, role, g.atCounter(whole))
			}
			g.roles[n.Var] |= role
			for _, i := range indices {
				index(i)
			}
			return true
		default:
			return false
		}
	}
}

func (g *groupUses) takeTurns(v *types.Var, role localRole, atCounter bool) {
	t, used := g.turns[v]
	t = turns{role: role, mixed: t.mixed || used && t.role != role, offCounter: t.offCounter || !atCounter}
	g.turns[v] = t
	g.suits = g.suits && (!t.mixed || !t.offCounter)
}

// sumIn returns the call in a statement that only adds atomically to 32 bits, or nil.
func sumIn(s types.Stmt) *types.Call {
	sums := []string{"atomic_add", "atomic_sub", "atomic_inc", "atomic_dec", "atom_add", "atom_sub", "atom_inc", "atom_dec"}
	if s, ok := s.(*types.ExprStmt); ok {
		if c, ok := s.X.(*types.Call); ok && c.Builtin != nil && slices.Contains(sums, c.Builtin.Name) && isWord(c.Type()) {
			return c
		}
	}
	return nil
}

// isBarrier reports whether a statement is only a barrier with constant flags.
func isBarrier(s types.Stmt) bool {
	if s, ok := s.(*types.ExprStmt); ok {
		c, ok := s.X.(*types.Call)
		return ok && c.Builtin != nil && c.Builtin.Class == types.ClassBarrier && !slices.ContainsFunc(c.Args, func(arg types.Expr) bool {
			_, constant := arg.(*types.IntConst)
			return !constant
		})
	}
	return false
}

func isWord(t *types.Type) bool { return t.IsInteger() && t.Size() == 4 }

// cooperativeBody returns the body of a statement that a group runs once for each value of a
// counter, or once in all; or nil.
func (g *groupUses) cooperativeBody(s types.Stmt) types.Stmt {
	g.counter, g.user = nil, anyItem
	switch s := s.(type) {
	case *types.If:
		if test, ok := s.Cond.(*types.Binary); ok && test.Op == types.Eq && g.query(test.X) == localID && isZero(test.Y) && s.Else == nil {
			g.user = firstItem
			return s.Then
		}
	case *types.Loop:
		step, steps := s.Post.(*types.OpAssign)
		test, tests := s.Cond.(*types.Binary)
		if !steps || !tests || step.Op != types.Add || test.Op != types.Lt || s.Init == nil || len(s.Init.List) != 1 {
			return nil
		}
		decl, ok := s.Init.List[0].(*types.Decl)
		if ok && g.initial(decl.Var) == localID && g.query(step.RHS) == localSize &&
			variable(step.LHS) == decl.Var && variable(loaded(test.X)) == decl.Var && g.isCommon(test.Y) {
			g.counter, g.user = decl.Var, itemsInTurn
			return s.Body
		}
	}
	return nil
}

// onlyFillsOrSums reports whether a statement only fills local memory, or adds it up.
func (g *groupUses) onlyFillsOrSums(s types.Stmt) bool {
	switch s := s.(type) {
	case *types.Block:
		return !slices.ContainsFunc(s.List, func(s types.Stmt) bool { return !g.onlyFillsOrSums(s) })
	case *types.If: // it may only skip a sum of zero
		tested, then := s.Cond, s.Then
		if test, ok := tested.(*types.Binary); ok && test.Op == types.Ne && isZero(test.Y) {
			tested = test.X
		}
		if block, ok := then.(*types.Block); ok && len(block.List) == 1 {
			then = block.List[0]
		}
		c := sumIn(then)
		return c != nil && s.Else == nil && g.onlyFillsOrSums(then) && g.element(loaded(tested)) != nil && g.element(loaded(tested)) == g.element(loaded(c.Args[1]))
	case *types.ExprStmt:
		common := true
		index := func(e types.Expr) { common = common && g.isCommon(e) }
		if fill, ok := s.X.(*types.Assign); ok {
			role := table
			if isZero(fill.RHS) && isWide(fill.LHS.Type()) { // less could be part of a sum
				role = 0
			} else if g.counter != nil && !g.atCounter(fill.LHS) {
				return false // which of two writes to one place came last would depend on the size
			}
			return g.usesLocal(fill.LHS, role, index) && common && g.isCommon(fill.RHS)
		}
		c := sumIn(s)
		return c != nil && len(c.Args) == 2 && g.isCommon(c.Args[0]) && isWord(c.Args[1].Type()) &&
			loaded(c.Args[1]) != nil && isWord(loaded(c.Args[1]).Type()) && g.usesLocal(loaded(c.Args[1]), summed, index) && common
	}
	return false
}

// element returns the variable that an lvalue is, alone or at the counter.
func (g *groupUses) element(e types.Expr) *types.Var {
	if at, ok := e.(*types.Deref); ok {
		if sum, ok := at.Ptr.(*types.PtrAdd); ok && g.counter != nil && variable(loaded(sum.Index)) == g.counter {
			if array, ok := sum.Ptr.(*types.AddrOf); ok {
				return variable(array.X)
			}
		}
	}
	return variable(e)
}

// atCounter reports whether an lvalue is the element of an array at the counter.
func (g *groupUses) atCounter(e types.Expr) bool { return g.element(e) != nil && variable(e) == nil }

// isCommon reports whether an expression depends only on the counter and the arguments.
func (g *groupUses) isCommon(e types.Expr) (common bool) {
	common = true
	types.Inspect(e, func(n types.Node) bool {
		switch n := n.(type) {
		case *types.VarRef:
			v := n.Var
			given := v.Storage == types.Param && !v.Assigned && !v.AddrTaken && (v.Type.Kind != types.Pointer || v.Type.Elem.Space != types.Local)
			common = common && (given || v == g.counter || v.Type.Space == types.Constant)
		case *types.Call, *types.Assign, *types.OpAssign, *types.IncDec, *types.StmtExpr, *types.BlockLit:
			common = false
		}
		return common
	})
	return common
}

func isZero(e types.Expr) bool {
	zero, ok := e.(*types.IntConst)
	return ok && zero.Value == 0
}

func variable(e types.Expr) *types.Var {
	if ref, ok := e.(*types.VarRef); ok {
		return ref.Var
	}
	return nil
}

// widened returns an expression without its conversions to integers of 32 bits or more.
func widened(e types.Expr) types.Expr {
	if c, ok := e.(*types.Convert); ok && isWide(c.Type()) && isWide(c.X.Type()) {
		return widened(c.X)
	}
	return e
}

func isWide(t *types.Type) bool { return t.IsInteger() && t.Size() >= 4 }

// loaded returns the lvalue that an expression reads, or nil.
func loaded(e types.Expr) types.Expr {
	if load, ok := widened(e).(*types.Load); ok {
		return load.X
	}
	return nil
}

// initial returns the query with which a variable starts, if no pointer can change it.
func (g *groupUses) initial(v *types.Var) string {
	if len(v.Init) != 1 || v.AddrTaken || !isWide(v.Type) {
		return ""
	}
	return g.query(v.Init[0].Value)
}

// query returns localID or localSize if an expression is that, and otherwise "".
func (g *groupUses) query(e types.Expr) string {
	if c, ok := widened(e).(*types.Call); ok && c.Builtin != nil && (c.Builtin.Name == localID || c.Builtin.Name == localSize) && isZero(c.Args[0]) {
		return c.Builtin.Name
	}
	return g.names[variable(loaded(e))]
}
