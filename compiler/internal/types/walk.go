package types

// Inspect calls visit for n and, if that returns true, for each node below n
// in source order. Initialisers count as below their Decl or CompoundLit.
func Inspect(n Node, visit func(Node) bool) {
	if n == nil || !visit(n) {
		return
	}
	each := func(nodes ...Node) {
		for _, child := range nodes {
			Inspect(child, visit)
		}
	}
	switch n := n.(type) {
	case *Deref:
		each(n.Ptr)
	case *Member:
		each(n.X)
	case *Swizzle:
		each(n.X)
	case *Lane:
		each(n.X, n.Index)
	case *CompoundLit:
		inspectInits(n.Var.Init, visit)
	case *Load:
		each(n.X)
	case *AddrOf:
		each(n.X)
	case *PtrAdd:
		each(n.Ptr, n.Index)
	case *PtrDiff:
		each(n.X, n.Y)
	case *Convert:
		each(n.X)
	case *Unary:
		each(n.X)
	case *Binary:
		each(n.X, n.Y)
	case *Logical:
		each(n.X, n.Y)
	case *Cond:
		each(n.Cond, n.Then, n.Else)
	case *Comma:
		each(n.X, n.Y)
	case *Assign:
		each(n.LHS, n.RHS)
	case *OpAssign:
		each(n.LHS, n.RHS)
	case *IncDec:
		each(n.X)
	case *VectorLit:
		inspectInits(n.Parts, visit)
	case *Call:
		each(n.Block)
		inspectAll(n.Args, visit)
	case *StmtExpr:
		each(n.Body, n.Result)
	case *BlockLit:
		each(n.Body)
	case *Block:
		inspectAll(n.List, visit)
	case *Decl:
		inspectInits(n.Var.Init, visit)
	case *ExprStmt:
		each(n.X)
	case *If:
		each(n.Cond, n.Then, n.Else)
	case *Loop:
		if n.Init != nil {
			each(n.Init)
		}
		if n.DoWhile {
			each(n.Body, n.Cond)
		} else {
			each(n.Cond, n.Post, n.Body)
		}
	case *Switch:
		each(n.Tag, n.Body)
	case *Return:
		each(n.X)
	case *Asm:
		inspectAll(n.Outputs, visit)
		inspectAll(n.Inputs, visit)
	}
}

func inspectAll[N Node](nodes []N, visit func(Node) bool) {
	for _, n := range nodes {
		Inspect(n, visit)
	}
}

func inspectInits(inits []Init, visit func(Node) bool) {
	for _, init := range inits {
		Inspect(init.Value, visit)
	}
}
