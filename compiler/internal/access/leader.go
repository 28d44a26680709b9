package access

import (
	"maps"
	"slices"

	"github.com/hpart/hpart/internal/sym"
)

// A guard may pick one work-item of a group, its leader, whose index is then the same for all who read what it shares:
//
//	if (get_local_id(1)*16 + get_local_id(0) == 0) base = get_global_id(0);    // group0*local0

// leader returns the work-item's index in the dimensions in which the guard fixes its local index.
// isFirst says that it fixes it at 0, which every group has.
func (a *analysis) leader() (with map[*sym.Expr]*sym.Expr, isFirst bool) {
	var u sym.Uniformity
	lanes := make(map[*sym.Expr]*sym.Expr)
	for _, c := range a.guard.Conjuncts() {
		x, y := c.X, c.Y
		if c.Op == sym.Equal && u.Holds(x) {
			x, y = y, x
		}
		switch {
		case c.Op == sym.Equal && y.Is(0), c.Op == sym.Less && y.Is(1):
			zeros := make(map[*sym.Expr]*sym.Expr)
			if a.isFlatIndex(x, 1, 0, zeros) {
				maps.Copy(lanes, zeros)
			}
		case c.Op == sym.Equal && bare(x).IsLocalID() && u.Holds(y):
			lanes[bare(x)] = y
		}
	}
	with, isFirst = maps.Clone(lanes), true
	for _, id := range slices.SortedFunc(maps.Keys(lanes), func(x, y *sym.Expr) int { return int(x.ID - y.ID) }) {
		group := a.Op(sym.Div, id.X, id.Y)
		with[group] = group
		with[id.X] = a.Op(sym.Add, a.Op(sym.Mul, group, id.Y), lanes[id])
		isFirst = isFirst && lanes[id].Is(0)
	}
	return with, isFirst
}

// bare strips the conversions that change no local index or size.
func bare(x *sym.Expr) *sym.Expr {
	for x.Op == sym.Wrap && x.Type.Bits >= 32 {
		x = x.X
	}
	if x.Op == sym.Narrow {
		if inner := bare(x.X); inner.IsLocalID() || inner.Op == sym.LocalSize {
			return inner
		}
	}
	return x
}

// isFlatIndex reports whether x is a sum of different local indices, each times a small constant and the
// sizes of other dimensions. Such a sum fits an int, so it is below 1 only if they are all 0, which it puts
// in zeros. What x is already multiplied by is scale, and the sizes in the bit set sizes.
func (a *analysis) isFlatIndex(x *sym.Expr, scale int64, sizes int, zeros map[*sym.Expr]*sym.Expr) bool {
	const largestScale = 1 << 29 / sym.LargestGroup
	x = bare(x)
	switch {
	case x.IsLocalID() && zeros[x] == nil:
		zeros[x] = a.Const(0)
		return sizes&(1<<x.X.Index) == 0
	case x.Op == sym.Add:
		return a.isFlatIndex(x.X, scale, sizes, zeros) && a.isFlatIndex(x.Y, scale, sizes, zeros)
	case x.Op != sym.Mul:
		return false
	}
	index, factor := x.X, bare(x.Y)
	if index.Uses&sym.UsesItems == 0 {
		index, factor = x.Y, bare(x.X)
	}
	if factor.Op == sym.LocalSize {
		return sizes&(1<<factor.Index) == 0 && a.isFlatIndex(index, scale, sizes|1<<factor.Index, zeros)
	}
	return factor.Op == sym.Const && 0 < factor.Value && factor.Value <= largestScale/scale && a.isFlatIndex(index, scale*factor.Value, sizes, zeros)
}
