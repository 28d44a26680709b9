package access

import (
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// A variable with no initialiser has no value that a program may use. So where only
// one of two paths has set an index or a pointer, it is what that path made it:
//
//	int at;
//	if (y < height) at = y*pitch + x;
//	...
//	if (y < height) out[at] = ...;    // out[y*pitch + x]

// undefinedParts returns the contents of a variable that is declared with no value.
func (a *analysis) undefinedParts(t *types.Type) []part {
	if t.Kind == types.Pointer {
		return []part{{typ: sym.Ulong, pointer: nowhere}}
	}
	const few = 4
	if t.Kind == types.Array || t.Size() > 8*few {
		return nil
	}
	return asParts(build(t, few, func(_ int64, t sym.Type) *sym.Expr {
		x := a.unknown(t)
		a.undefined[x] = true
		return x
	}), t, 0)
}

// nowhere is a pointer that was never set.
var nowhere = new(pointer)

// either returns cond ? x : y. It keeps the choice for a flag or a constant that only
// one side sets, since a program that tests it on the other side is a common mistake.
func (a *analysis) either(cond, x, y *sym.Expr) *sym.Expr {
	isIndex := func(x *sym.Expr) bool { return x.Op != sym.Const && !x.IsCondition() && !a.undefined[x] }
	switch {
	case a.undefined[y] && (isIndex(x) || a.undefined[x]):
		return x
	case a.undefined[x] && isIndex(y):
		return y
	}
	return a.Select(cond, x, y)
}
