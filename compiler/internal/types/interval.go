package types

import (
	"math/big"
	"slices"
)

// An interval is the integers from lo to hi. Its ends are never modified.
type interval struct{ lo, hi *big.Int }

// unbounded holds every value of 128 bits, signed or not.
var unbounded = interval{new(big.Int).Neg(power(128)), power(128)}

func power(bits int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(bits)) }

func point(n int64) interval { return interval{big.NewInt(n), big.NewInt(n)} }

// ofBits returns the integers that have so many bits, besides a sign if signed.
func ofBits(bits int, signed bool) interval {
	r := interval{big.NewInt(0), new(big.Int).Sub(power(bits), big.NewInt(1))}
	if signed {
		r.lo = new(big.Int).Neg(power(bits))
	}
	return r
}

func rangeOfType(t *Type) interval {
	return ofBits(int(8*t.Size()-bit(t.IsSigned())), t.IsSigned())
}

func (r interval) within(outer interval) bool {
	return r.lo.Cmp(outer.lo) >= 0 && r.hi.Cmp(outer.hi) <= 0
}

func hull(values ...*big.Int) interval {
	r := interval{slices.MinFunc(values, (*big.Int).Cmp), slices.MaxFunc(values, (*big.Int).Cmp)}
	if !r.within(unbounded) {
		return unbounded
	}
	return r
}

// monotone has the operators whose extremes lie at the ends of their operands.
var monotone = map[Op]func(z, x, y *big.Int) *big.Int{
	Add: (*big.Int).Add, Sub: (*big.Int).Sub, Mul: (*big.Int).Mul,
	Shl: func(z, x, y *big.Int) *big.Int { return z.Lsh(x, uint(y.Int64())) },
	Shr: func(z, x, y *big.Int) *big.Int { return z.Rsh(x, uint(y.Int64())) },
}

// combine bounds r op s without wrapping. The count of a shift must be from 0 to 63.
func (r interval) combine(op Op, s interval) interval {
	if f := monotone[op]; f != nil {
		apply := func(x, y *big.Int) *big.Int { return f(new(big.Int), x, y) }
		return hull(apply(r.lo, s.lo), apply(r.lo, s.hi), apply(r.hi, s.lo), apply(r.hi, s.hi))
	}
	both, zero := hull(r.lo, r.hi, s.lo, s.hi), big.NewInt(0)
	natural := both.lo.Sign() >= 0
	switch {
	case op == choice:
		return both
	case op == Rem && natural:
		return hull(zero, new(big.Int).Sub(s.hi, big.NewInt(int64(s.hi.Sign()))))
	case op == And && s.lo.Sign() >= 0 && (r.lo.Sign() < 0 || s.hi.Cmp(r.hi) < 0):
		return hull(zero, s.hi)
	case op == And && r.lo.Sign() >= 0, op == Div && natural:
		return hull(zero, r.hi)
	}
	all := ofBits(max(both.lo.BitLen(), both.hi.BitLen()), !natural)
	return hull(all.lo, all.hi)
}

// rangeOfExpr bounds an integer expression, looking a few levels into it.
func rangeOfExpr(e Expr, depth int) interval {
	const (
		maxDepth = 6
		itemBits = 56 // the runtime refuses a larger range
	)
	whole := rangeOfType(e.Type())
	if depth > maxDepth {
		return whole
	}
	r := whole
	switch e := e.(type) {
	case *IntConst:
		r = point(e.Value)
		if !e.typ.IsSigned() {
			r = hull(new(big.Int).SetUint64(uint64(e.Value)))
		}
	case *Convert:
		if e.Kind == Numeric && e.X.Type().IsInteger() {
			r = rangeOfExpr(e.X, depth+1)
		}
	case *Load:
		if v, ok := e.X.(*VarRef); ok && !v.Var.Assigned && !v.Var.AddrTaken && len(v.Var.Init) == 1 {
			r = rangeOfExpr(v.Var.Init[0].Value, depth+1)
		}
	case *Call:
		if e.Builtin != nil && e.Builtin.Class == ClassWorkItem {
			r = ofBits(itemBits+1, false)
		}
	case *Binary:
		if !e.X.Type().IsInteger() || e.Op.IsComparison() {
			return ofBits(1, false)
		}
		y := rangeOfExpr(e.Y, depth+1)
		if e.Op != Shl && e.Op != Shr || y.within(ofBits(5, false)) {
			r = rangeOfExpr(e.X, depth+1).combine(e.Op, y)
		}
	}
	if !r.within(whole) {
		return whole
	}
	return r
}
