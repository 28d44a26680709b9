package access

import (
	"cmp"
	"math"

	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// Every device holds whole numbers up to 2^24 exactly, and adds them exactly. So a float that
// lies between two of them still does when it has been rounded, in any mode:
//
//	bin = (int)clamp(v*scale, 0.0f, n - 1.0f);    // 0 <= bin <= n - 1

// exactFloat is as large as a whole number may be, so that a sum of two is exact too.
const exactFloat = 1 << 23

// truncates reports whether a node converts a float to an integer.
func truncates(n types.Node) bool {
	var from, to *types.Type
	switch n := n.(type) {
	case *types.Convert:
		from, to = n.X.Type(), n.Type()
	case *types.Call:
		if n.Builtin == nil || n.Builtin.Class != types.ClassConvert {
			return false
		}
		from, to = n.Args[0].Type(), n.Type()
	default:
		return false
	}
	return from.Scalar().IsFloat() && to.Scalar().IsInteger()
}

// wholeBounds are integers between which a float lies, if exact holds. Either may be nil.
type wholeBounds struct{ lo, hi, exact *sym.Expr }

// amongWhole returns the float x, which may be nil, rounded either way to an integer of type t.
func (a *analysis) amongWhole(x *sym.Expr, t sym.Type) *sym.Expr {
	some := a.unknown(t)
	b := a.boundsOf(x, make(map[*sym.Expr]wholeBounds))
	if b.lo == nil || b.hi == nil {
		return some
	}
	held := a.Op(sym.Min, a.Op(sym.Max, some, b.lo), b.hi)
	if b.lo == b.hi {
		held = b.lo
	}
	fits := a.Op(sym.And, a.inRange(b.lo, t, exactFloat), a.inRange(b.hi, t, exactFloat))
	return a.shallow(a.Select(a.Op(sym.And, b.exact, fits), held, some), t)
}

func (a *analysis) boundsOf(x *sym.Expr, known map[*sym.Expr]wholeBounds) wholeBounds {
	b, ok := known[x]
	if ok {
		return b
	}
	b.exact = a.Const(1)
	switch {
	case x == nil:
	case x.Op == sym.FloatConst:
		if v := math.Float64frombits(uint64(x.Value)); math.Abs(v) <= exactFloat {
			b.lo, b.hi = a.Const(int64(math.Floor(v))), a.Const(int64(math.Ceil(v)))
		}
	case x.Op == sym.ToFloat && x.Uses&(sym.UsesLoad|sym.UsesUnknown) == 0:
		b = wholeBounds{x.X, x.X, a.inRange(x.X, sym.Long, exactFloat)}
	case x.Op == sym.Select:
		b = a.combineBounds(x, a.boundsOf(x.Y, known), a.boundsOf(x.Z, known))
	case x.Op == sym.FloatAdd, x.Op == sym.FloatSub, x.Op == sym.FloatMin, x.Op == sym.FloatMax:
		b = a.combineBounds(x, a.boundsOf(x.X, known), a.boundsOf(x.Y, known))
	}
	known[x] = b
	return b
}

// combineBounds returns the bounds of x from those of its two operands.
func (a *analysis) combineBounds(x *sym.Expr, p, q wholeBounds) wholeBounds {
	both := func(op sym.Op, u, v *sym.Expr) *sym.Expr {
		switch {
		case u == nil || v == nil:
			return nil
		case op == sym.Select:
			return a.Select(x.X, u, v)
		}
		return a.Op(op, u, v)
	}
	either := func(op sym.Op, u, v *sym.Expr) *sym.Expr {
		return cmp.Or(both(op, u, v), u, v)
	}
	b := wholeBounds{exact: a.Op(sym.And, p.exact, q.exact)}
	switch x.Op {
	case sym.Select:
		b.lo, b.hi = both(sym.Select, p.lo, q.lo), both(sym.Select, p.hi, q.hi)
	case sym.FloatMin:
		b.lo, b.hi = both(sym.Min, p.lo, q.lo), either(sym.Min, p.hi, q.hi)
	case sym.FloatMax:
		b.lo, b.hi = either(sym.Max, p.lo, q.lo), both(sym.Max, p.hi, q.hi)
	case sym.FloatAdd:
		b.lo, b.hi = both(sym.Add, p.lo, q.lo), both(sym.Add, p.hi, q.hi)
	case sym.FloatSub:
		b.lo, b.hi = both(sym.Sub, p.lo, q.hi), both(sym.Sub, p.hi, q.lo)
	}
	if x.Op == sym.FloatAdd || x.Op == sym.FloatSub {
		if b.lo == nil || b.hi == nil {
			return wholeBounds{exact: a.Const(1)}
		}
		b.exact = a.Op(sym.And, b.exact, a.Op(sym.And, a.inRange(b.lo, sym.Long, exactFloat), a.inRange(b.hi, sym.Long, exactFloat)))
	}
	return b
}
