package access

import (
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

func (a *analysis) workItem(c *types.Call, args []value) value {
	var dimension *sym.Expr
	if len(args) > 0 {
		dimension = a.integer(args[0], c.Args[0].Type())
	}
	if x := a.workItemFunction(c.Builtin.Name, dimension); x != nil {
		return value{x: x}
	}
	a.seesGroups = true
	return a.anything(c.Type())
}

// workItemFunction returns the value of a function such as get_global_id, or nil
// if it knows of none by that name with, or without, a dimension.
func (a *analysis) workItemFunction(name string, dimension *sym.Expr) *sym.Expr {
	leaf := func(op sym.Op, d int32) *sym.Expr {
		a.seesGroups = a.seesGroups || op == sym.LocalSize
		return a.New(sym.Node{Op: op, Index: d})
	}
	localID := func(d int32) *sym.Expr { return a.Op(sym.Mod, leaf(sym.Item, d), leaf(sym.LocalSize, d)) }
	linear := func(id func(int32) *sym.Expr, size sym.Op) *sym.Expr {
		x := id(2)
		for d := int32(1); d >= 0; d-- {
			x = a.Op(sym.Add, a.Op(sym.Mul, x, leaf(size, d)), id(d))
		}
		return x
	}
	if dimension == nil {
		switch name {
		case "get_work_dim":
			return a.Wrap(sym.Type{Bits: 32}, leaf(sym.WorkDim, 0))
		case "get_global_linear_id":
			return linear(func(d int32) *sym.Expr { return leaf(sym.Item, d) }, sym.GlobalSize)
		case "get_local_linear_id":
			return linear(localID, sym.LocalSize)
		}
		return nil
	}

	var along func(d int32) *sym.Expr
	isSize := false
	switch name {
	case "get_global_id":
		along = func(d int32) *sym.Expr { return a.Op(sym.Add, leaf(sym.Item, d), leaf(sym.GlobalOffset, d)) }
	case "get_global_offset":
		along = func(d int32) *sym.Expr { return leaf(sym.GlobalOffset, d) }
	case "get_local_id":
		along = localID
	case "get_group_id":
		along = func(d int32) *sym.Expr { return a.Op(sym.Div, leaf(sym.Item, d), leaf(sym.LocalSize, d)) }
	case "get_global_size":
		along, isSize = func(d int32) *sym.Expr { return leaf(sym.GlobalSize, d) }, true
	case "get_local_size", "get_enqueued_local_size":
		along, isSize = func(d int32) *sym.Expr { return leaf(sym.LocalSize, d) }, true
	case "get_num_groups":
		along, isSize = func(d int32) *sym.Expr { return a.Op(sym.Div, leaf(sym.GlobalSize, d), leaf(sym.LocalSize, d)) }, true
	default:
		return nil
	}
	// Beyond the third dimension an index is 0, and a size is 1 or, on some devices, 0.
	x := a.Const(0)
	if isSize && (dimension.Op != sym.Const || dimension.Value > 2) {
		x = a.unknown(sym.Bool)
	}
	for d := int32(2); d >= 0; d-- {
		if is := a.Op(sym.Equal, dimension, a.Const(int64(d))); !is.Is(0) {
			x = a.Select(is, along(d), x)
		}
	}
	return x
}
