package access

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/types"
)

// A changeSet says which variables some code can change.
type changeSet struct {
	assigned []*types.Var
	indirect bool // it can store through a pointer to private memory
}

// changedBy returns the variables, of those met so far, that a statement can change.
func (a *analysis) changedBy(n types.Node) []*object {
	set := a.changes[n]
	if set == nil {
		set = a.findChanges(n)
		a.changes[n] = set
	}
	var objects []*object
	if set.indirect {
		objects = slices.Clone(a.exposed)
	}
	for _, v := range set.assigned {
		if v.Type.Space == types.Private && v.Storage != types.Static && (!set.indirect || !v.AddrTaken || a.objects[v] == nil) {
			objects = append(objects, a.objectOf(v, v.NameTok))
		}
	}
	a.spend(len(objects))
	return objects
}

func (a *analysis) findChanges(n types.Node) *changeSet {
	set, seen := new(changeSet), make(map[*types.Var]bool)
	add := func(v *types.Var) {
		if !seen[v] {
			seen[v] = true
			set.assigned = append(set.assigned, v)
		}
	}
	var target func(e types.Expr)
	target = func(e types.Expr) {
		switch e := e.(type) {
		case *types.VarRef:
			add(e.Var)
		case *types.Member:
			target(e.X)
		case *types.Swizzle:
			target(e.X)
		case *types.Lane:
			target(e.X)
		default:
			set.indirect = set.indirect || mayBePrivate(e.Type())
		}
	}
	types.Inspect(n, func(n types.Node) bool {
		a.spend(1)
		switch n := n.(type) {
		case *types.Decl:
			// It may be changed through a pointer, and is not yet among the exposed.
			if n.Var.AddrTaken {
				add(n.Var)
			}
		case *types.CompoundLit:
			add(n.Var)
		case *types.Assign:
			target(n.LHS)
		case *types.OpAssign:
			target(n.LHS)
		case *types.IncDec:
			target(n.X)
		case *types.Asm:
			set.indirect = true
			for _, out := range n.Outputs {
				target(out)
			}
		case *types.Call:
			set.indirect = set.indirect || n.Builtin == nil || slices.ContainsFunc(n.Args, func(arg types.Expr) bool {
				return arg.Type().Kind == types.Pointer && mayBePrivate(arg.Type().Elem)
			})
		}
		return true
	})
	return set
}

func mayBePrivate(t *types.Type) bool { return t.Space == types.Private || t.Space == types.Generic }
