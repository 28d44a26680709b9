package ir

// Algebra that later passes rely on. Constants end up as the last term of a sum,
// so that addresses can be compared, and products of words stay in words.

import (
	"math"
	"math/bits"
	"slices"
)

// simplify returns a simpler value that equals an operation, or nil.
func (b *Builder) simplify(op Op, t Type, x, y, z *Value) *Value {
	switch {
	case op == Select:
		return b.simplifySelect(x, y, z)
	case op == Bitcast && x.Type == t, op == Foreign && x.Op == Foreign:
		return x
	case op == Bitcast && x.Op == Bitcast:
		return b.Typed(Bitcast, t, x.Args[0])
	case op == ConvertS || op == ConvertU:
		return b.simplifyConversion(op, t, x)
	case op == Not:
		return b.negate(x)
	case y == nil:
		return nil
	case x.Type.IsFloat():
		return b.simplifyFloat(op, x, y)
	case y.Op == Const:
		return b.withConstant(op, x, y)
	}
	return b.simplifyInteger(op, x, y)
}

func (b *Builder) simplifySelect(cond, then, otherwise *Value) *Value {
	switch {
	case cond.IsConst(1), then == otherwise, otherwise.Op == Undef:
		return then
	case cond.IsConst(0), then.Op == Undef:
		return otherwise
	case cond.Op == Not:
		return b.Op(Select, cond.Args[0], otherwise, then)
	case then.Type == Bool && otherwise.IsConst(0):
		return b.Op(And, cond, then)
	case then.Type == Bool && then.IsConst(1):
		return b.Op(Or, cond, otherwise)
	}
	return b.extreme(cond, then, otherwise)
}

// extreme recognises a < b ? a : b and its kin.
func (b *Builder) extreme(cond, then, otherwise *Value) *Value {
	least, most := MinS, MaxS
	switch {
	case cond.Op == LtU, cond.Op == LeU:
		least, most = MinU, MaxU
	case cond.Op != LtS && (cond.Op != LeS || then.Type.IsFloat()):
		return nil
	}
	switch [2]*Value(cond.Args) {
	case [2]*Value{then, otherwise}:
		return b.Op(least, then, otherwise)
	case [2]*Value{otherwise, then}:
		return b.Op(most, then, otherwise)
	}
	return nil
}

func (b *Builder) negate(x *Value) *Value {
	if x.Op == Not {
		return x.Args[0]
	}
	if !x.Op.IsComparison() || x.Args[0].Type.IsFloat() && x.Op != Eq && x.Op != Ne {
		return nil
	}
	opposite := [...]Op{Ne, Eq, LeS, LeU, LtS, LtU}[x.Op-Eq]
	return b.Op(opposite, x.Args[1], x.Args[0])
}

// simplifyFloat turns a division by a power of two into a product, which is exact.
func (b *Builder) simplifyFloat(op Op, x, y *Value) *Value {
	if op != DivS || y.Op != Const {
		return nil
	}
	if fraction, exponent := math.Frexp(y.Float()); math.Abs(fraction) == 0.5 && exponent > -100 && exponent < 100 {
		return b.Op(Mul, x, b.Float(y.Type, 1/y.Float()))
	}
	return nil
}

// Word returns the I32 that v extends, or nil.
func (v *Value) Word() *Value {
	if (v.Op == ConvertS || v.Op == ConvertU) && v.Type == I64 && v.Args[0].Type == I32 {
		return v.Args[0]
	}
	return nil
}

// unsignedWord returns the I32 that gives v when zeros extend it, or nil.
func (b *Builder) unsignedWord(v *Value) *Value {
	switch {
	case v.Op == ConvertU:
		return v.Word()
	case v.Op == Const && v.Aux <= math.MaxUint32:
		return b.Const(I32, v.Aux)
	}
	return nil
}

func (b *Builder) simplifyConversion(op Op, t Type, x *Value) *Value {
	switch {
	case x.Type == t:
		return x
	case x.Word() != nil && t.IsFloat() && (x.Op == ConvertU || op == ConvertS):
		return b.Typed(x.Op, t, x.Word())
	case x.Type == I32 && t.IsFloat() && op == ConvertU && Bound(x) <= math.MaxInt32:
		return b.Typed(ConvertS, t, x)
	case t == I64 && x.Op == ConvertU && x.Args[0].Type == I64 && Bound(x.Args[0]) <= math.MaxInt32:
		return x.Args[0]
	case t == I64 && op == ConvertU && x.Op == ConvertU && x.Args[0].Type == I64 && isCarried(x.Args[0], 4):
		return b.OpInt(And, x.Args[0], math.MaxUint32)
	case x.Type != I64 || t != I32:
		return nil
	case op == ConvertS:
		return b.Typed(ConvertU, t, x)
	case x.Word() != nil:
		return x.Word()
	case x.Op == Pack:
		return x.Args[0]
	case isPolynomialOfWords(x, 4) && (x.Op == Mul || !isCarried(x, 4)):
		return b.Op(x.Op, b.Typed(op, t, x.Args[0]), b.Typed(op, t, x.Args[1]))
	case (x.Op == ShrU || x.Op == ShrS) && x.Args[1].IsConst(32):
		return b.highWord(x.Args[0])
	}
	return nil
}

func isWord(v *Value) bool {
	return v.Word() != nil || v.Op == And && v.Args[1].IsConst(math.MaxUint32)
}

// isCarried reports whether a shallow sum has a whole product of two words in it, or a high word.
// Such a sum is made for its own high word, so narrowing it would only do the work twice.
func isCarried(v *Value, depth int) bool {
	switch v.Op {
	case Mul:
		return isWord(v.Args[0]) && isWord(v.Args[1])
	case ShrU, ShrS:
		return v.Args[1].IsConst(32)
	}
	return depth > 0 && (v.Op == Add || v.Op == Sub) && (isCarried(v.Args[0], depth-1) || isCarried(v.Args[1], depth-1))
}

// isPolynomialOfWords reports whether a shallow sum or product has an extended word in it.
func isPolynomialOfWords(v *Value, depth int) bool {
	if depth == 0 || v.Op != Add && v.Op != Sub && v.Op != Mul {
		return false
	}
	return slices.ContainsFunc(v.Args, func(arg *Value) bool { return arg.Word() != nil || isPolynomialOfWords(arg, depth-1) })
}

func (b *Builder) highWord(x *Value) *Value {
	switch x.Op {
	case Pack:
		return x.Args[1]
	case Mul:
		if p, q := b.unsignedWord(x.Args[0]), b.unsignedWord(x.Args[1]); p != nil && q != nil {
			return b.Op(MulHigh, p, q)
		}
	}
	return nil
}

// SplitConstant returns v as a value plus a constant.
func (v *Value) SplitConstant() (*Value, int64) {
	if v.Op == Add && !v.Type.IsFloat() && v.Args[1].Op == Const {
		return v.Args[0], v.Args[1].Int()
	}
	return v, 0
}

// truthOf returns the condition where v is a constant other than zero, and that constant, if v is zero elsewhere.
func (b *Builder) truthOf(v *Value) (cond, yes *Value) {
	switch {
	case v.Op != Select || v.Type == Bool || v.Args[1].Op != Const || v.Args[2].Op != Const:
		return nil, nil
	case v.Args[2].IsConst(0):
		return v.Args[0], v.Args[1]
	case v.Args[1].IsConst(0):
		return b.Op(Not, v.Args[0]), v.Args[2]
	}
	return nil, nil
}

// combineTruths keeps (a < b) & (c < d) and its kin in masks.
func (b *Builder) combineTruths(op Op, x, y *Value) *Value {
	if op != And && op != Or && op != Xor && op != Eq && op != Ne {
		return nil
	}
	p, yes := b.truthOf(x)
	q, otherYes := b.truthOf(y)
	switch {
	case yes == nil || yes != otherYes:
		return nil
	case op == Ne:
		return b.Op(Xor, p, q)
	case op == Eq:
		return b.Op(Not, b.Op(Xor, p, q))
	}
	return b.Op(Select, b.Op(op, p, q), yes, b.Const(x.Type, 0))
}

func (b *Builder) simplifyInteger(op Op, x, y *Value) *Value {
	if combined := b.combineTruths(op, x, y); combined != nil {
		return combined
	}
	p, m := x.SplitConstant()
	q, n := y.SplitConstant()
	switch {
	case op == Add && (m != 0 || n != 0):
		return b.OpInt(Add, b.Op(Add, p, q), m+n)
	case op == Sub && (m != 0 || n != 0):
		return b.OpInt(Add, b.Op(Sub, p, q), m-n)
	case op == LeU && x.IsConst(0), op == LtU && x.IsConst(x.Type.Ones()):
		return b.Bool(op == LeU)
	case x != y:
		return nil
	case op == Sub, op == Xor:
		return b.Const(x.Type, 0)
	case op == And, op == Or:
		return x
	case op.IsComparison():
		return b.Bool(op == Eq || op == LeS || op == LeU)
	}
	return nil
}

func (b *Builder) withConstant(op Op, x, y *Value) *Value {
	n, ones := y.Aux, x.Type.Ones()
	rest, addend := x.SplitConstant()
	switch {
	case n == 0 && (op == Add || op == Or || op == Xor || op == Shl || op == ShrS || op == ShrU),
		n <= 1 && (op == DivS || op == DivU),
		n == 1 && op == Mul,
		op == And && n&(n+1) == 0 && Bound(x) <= n:
		return x
	case n == 0 && (op == Mul || op == And), n == ones && op == Or:
		return y
	case op == LtU && n == 0, op == LeU && n == ones:
		return b.Bool(op == LeU)
	case op == LtU && Bound(x) < n:
		return b.Bool(true)
	case op == Sub:
		return b.OpInt(Add, x, -y.Int())
	case op == Add && addend != 0:
		return b.OpInt(Add, rest, addend+y.Int())
	case op == Mul && addend != 0:
		return b.OpInt(Add, b.Op(Mul, rest, y), addend*y.Int())
	case op == DivS && n == ones:
		return b.Op(Sub, b.Const(x.Type, 0), x)
	case op == DivU && bits.OnesCount64(n) == 1:
		return b.OpInt(ShrU, x, int64(bits.TrailingZeros64(n)))
	case (op == Eq || op == Ne) && x.Op == Select && x.Args[1].Op == Const && x.Args[2].Op == Const:
		return b.chooseTruth(x.Args[0], b.Op(op, x.Args[1], y), b.Op(op, x.Args[2], y))
	case op == LtS && x.Op == Select && x.Args[1].Op == Const && x.Args[2].Op == Const:
		return b.chooseTruth(x.Args[0], b.Op(op, x.Args[1], y), b.Op(op, x.Args[2], y))
	}
	return nil
}

// chooseTruth selects between two constant truth values.
func (b *Builder) chooseTruth(cond, then, otherwise *Value) *Value {
	switch {
	case then == otherwise:
		return then
	case then.IsConst(1):
		return cond
	}
	return b.Op(Not, cond)
}

// Bound returns a number that an integer, taken as unsigned, cannot exceed.
func Bound(v *Value) uint64 { return bound(v, 5) }

func bound(v *Value, depth int) uint64 {
	ones := v.Type.Ones()
	arg := func(i int) uint64 { return bound(v.Args[i], depth-1) }
	switch {
	case v.Op == Const:
		return v.Aux
	case v.Op == LocalID, v.Op == LocalSize, v.Op == EnqueuedSize, v.Op == Along:
		return math.MaxInt32
	case depth == 0:
		return ones
	case v.Op == Result && v.Def.Kind == Load && v.Def.Access.Bytes() < 4:
		return 1<<(8*v.Def.Access.Bytes()) - 1
	case v.Op == ToHalf:
		return math.MaxUint16
	case v.Op == And, v.Op == MinU:
		return min(arg(0), arg(1))
	case v.Op == MaxU:
		return max(arg(0), arg(1))
	case v.Op == MinS || v.Op == MaxS:
		if most := max(arg(0), arg(1)); most <= ones/2 {
			return most
		}
	case v.Op == Mul && v.Args[1].Op == Const:
		if high, most := bits.Mul64(arg(0), v.Args[1].Aux); high == 0 {
			return min(most, ones)
		}
	case v.Op == Select:
		return max(arg(1), arg(2))
	case v.Op == Or, v.Op == Xor:
		return 1<<bits.Len64(arg(0)|arg(1)) - 1
	case v.Op == ShrU && v.Args[1].Op == Const:
		return arg(0) >> v.Args[1].Aux
	case v.Op == ConvertU && !v.Args[0].Type.IsFloat():
		return min(arg(0), ones)
	}
	return ones
}

// LowZeros returns how many of an integer's lowest bits are surely zero.
func LowZeros(v *Value) int { return lowZeros(v, 6) }

func lowZeros(v *Value, depth int) int {
	arg := func(i int) int { return lowZeros(v.Args[i], depth-1) }
	switch {
	case v.Op == Const:
		return bits.TrailingZeros64(v.Aux)
	case depth == 0:
	case v.Op == Add, v.Op == Sub:
		return min(arg(0), arg(1))
	case v.Op == Mul:
		return arg(0) + arg(1)
	case v.Op == Shl && v.Args[1].Op == Const:
		return arg(0) + int(v.Args[1].Aux)
	case v.Word() != nil:
		return arg(0)
	}
	return 0
}
