package types

// In OpenCL C a literal such as 1ULL has 128 bits, and so has all arithmetic with
// it. The tree has 64. This file finds out where that makes a difference:
//
//	ulong h = x * 0x9E3779B97F4A7C15ULL;    // none: only the low 64 bits are kept
//	ulong mask = (1ULL << bits) - 1;        // all ones if bits is 64, and 0 with 1UL
//
// Where there is none, devices get the literal as a long, which all of them have.
// Elsewhere they get it as written, and Program.Wide disowns the tree's value.

import (
	"math/big"
	"strings"
)

// A wideExpr is an expression of type long long, or an operand of one.
type wideExpr struct {
	op   Op // 0 for a literal or an operand of another type; choice for ?:
	x, y *wideExpr
	tree Expr // the same expression, with 64 bits
	// unsigned is the sign with 128 bits, and treeUnsigned that with 64. Of a
	// comparison, they are those of its operands.
	unsigned, treeUnsigned bool
	in                     *Func
}

const choice = LogOr

// A wideUse is a place where a wideExpr ends, of which the low bits are kept.
type wideUse struct {
	*wideExpr
	bits int // 0 if its whole value is used
}

type wideLiteral struct {
	Spelling
	in *Func
}

// wideState is what the checker gathers of arithmetic with 128 bits.
type wideState struct {
	open     map[Expr]*wideExpr // those whose use has not been seen
	uses     []wideUse
	literals []wideLiteral
}

// noteWideLiteral notes that n, written with the given digits, has type long long.
func (c *checker) noteWideLiteral(n *IntConst, digits string, unsigned bool) {
	suffix := "L"
	if !n.typ.IsSigned() {
		suffix = "UL"
	}
	c.wide.literals = append(c.wide.literals, wideLiteral{Spelling{n.Span, digits + suffix}, c.fn})
	c.openWide(&wideExpr{tree: n, unsigned: unsigned})
}

func (c *checker) openWide(w *wideExpr) {
	if c.wide.open == nil {
		c.wide.open = map[Expr]*wideExpr{}
	}
	w.in = c.fn
	w.treeUnsigned = !w.tree.Type().IsSigned()
	c.wide.open[w.tree] = w
}

func (c *checker) isWide(x Expr) bool { return c.wide.open[x] != nil }

// takeWide returns x as an operand.
func (c *checker) takeWide(x Expr) *wideExpr {
	w := c.wide.open[x]
	if w == nil {
		return &wideExpr{tree: x}
	}
	delete(c.wide.open, x)
	return w
}

// narrowWide notes that x is converted to t.
func (c *checker) narrowWide(x Expr, t *Type) {
	t = t.Scalar()
	if c.isWide(x) && t.IsInteger() && t.Kind != Bool {
		c.wide.uses = append(c.wide.uses, wideUse{c.takeWide(x), 8 * int(t.Size())})
	}
}

// seeType notes that the program looks at the type of x, whose value may be 128 bits.
func (c *checker) seeType(x Expr) {
	if c.isWide(x) {
		c.use(UsesWideTypes)
	}
}

// combineWide notes that result is x op y, or op x if y is nil. It returns result.
func (c *checker) combineWide(result Expr, op Op, x, y Expr) Expr {
	if len(c.wide.open) == 0 || !result.Type().IsInteger() || !x.Type().IsInteger() || y != nil && !y.Type().IsInteger() {
		return result
	}
	shift := op == Shl || op == Shr
	if !c.isWide(x) && shift {
		c.narrowWide(y, Basic(UChar))
	}
	if !c.isWide(x) && !c.isWide(y) {
		return result
	}
	w := &wideExpr{op: op, x: c.takeWide(x), tree: result, in: c.fn}
	w.unsigned = w.x.unsigned
	if y != nil {
		w.y = c.takeWide(y)
		w.unsigned = w.unsigned || w.y.unsigned && !shift
	}
	if !op.IsComparison() {
		c.openWide(w)
		return result
	}
	w.treeUnsigned = max(x.Type().Kind, y.Type().Kind) == ULong
	c.wide.uses = append(c.wide.uses, wideUse{w, 0})
	return result
}

// passWide notes that result has the value of x. It returns result.
func (c *checker) passWide(result, x Expr) Expr {
	if c.isWide(x) && result != x {
		w := c.takeWide(x)
		c.openWide(&wideExpr{op: choice, x: w, y: &wideExpr{tree: truth(x.Range(), false)}, tree: result, unsigned: w.unsigned})
	}
	return result
}

// assignWide notes the compound assignment n, whose operand was rhs.
func (c *checker) assignWide(n *OpAssign, rhs Expr) {
	if !c.isWide(rhs) {
		return
	}
	if n.Op != Div && n.Op != Rem || !n.typ.IsInteger() {
		c.narrowWide(rhs, n.Comp)
		return
	}
	y := c.takeWide(rhs)
	w := &wideExpr{op: n.Op, x: &wideExpr{tree: n.LHS}, y: y, tree: n, in: c.fn}
	w.unsigned = y.unsigned
	w.treeUnsigned = !n.Comp.IsSigned()
	c.wide.uses = append(c.wide.uses, wideUse{w, 64})
}

// finishWide judges every use, once it is known which variables are assigned.
func (c *checker) finishWide() {
	for _, w := range c.wide.open {
		c.wide.uses = append(c.wide.uses, wideUse{w, 0})
	}
	for _, use := range c.wide.uses {
		r := use.read()
		if use.bits > 0 && r.agree >= use.bits || use.exact(r) {
			continue
		}
		feature := UsesWideLiterals
		_, folded := evaluate(use.tree)
		if _, stored := use.tree.(*OpAssign); folded || stored {
			feature = UsesWideTypes // the tree has built on the wrong value
		}
		use.in.Uses |= feature
		c.program.Uses |= feature
		if c.program.Wide == nil {
			c.program.Wide = map[Expr]bool{}
		}
		c.program.Wide[use.tree] = true
	}
	for _, l := range c.wide.literals {
		if l.in.Uses&UsesWideLiterals == 0 && c.program.Uses&UsesWideTypes == 0 {
			c.program.Spellings = append(c.program.Spellings, l.Spelling)
		}
	}
}

// isLongLong reports whether an integer literal with this suffix has type long long.
// A signed decimal one has if it does not fit a long.
func isLongLong(suffix string, decimal bool, value uint64) bool {
	suffix = strings.ToLower(suffix)
	return strings.Contains(suffix, "ll") || decimal && value >= 1<<63 && !strings.Contains(suffix, "u")
}

// A reading compares an expression's two values. For some integer in its interval,
// the one of 128 bits equals that modulo 2^128, and the tree's modulo 2^agree.
type reading struct {
	interval
	agree int
}

// exact reports whether an operand that reads as r is the same number in both types of w.
func (w *wideExpr) exact(r reading) bool {
	t := Basic(Long)
	if w.treeUnsigned {
		t = Basic(ULong)
	}
	return r.agree == 64 && r.within(rangeOfType(t)) && (!w.unsigned || r.lo.Sign() >= 0)
}

func (w *wideExpr) read() reading {
	if w.op == 0 {
		return reading{rangeOfExpr(w.tree, 0), 64}
	}
	x := w.x.read()
	switch w.op {
	case Neg:
		return reading{point(0).combine(Sub, x.interval), x.agree}
	case BitNot:
		return reading{point(-1).combine(Sub, x.interval), x.agree}
	}
	y := w.y.read()
	agree := min(x.agree, y.agree)
	switch w.op {
	case Add, Sub, Mul, Or, Xor, choice:
		return reading{x.combine(w.op, y.interval), agree}
	case And:
		return masked(x, y)
	case Shl, Shr:
		return w.shifted(x, y)
	case Div, Rem:
		return w.divided(x, y)
	}
	// A negative value keeps its order whichever of the two widths it is extended to.
	long := rangeOfType(Basic(Long))
	extended := agree == 64 && x.within(long) && y.within(long) && (w.op == Eq || w.op == Ne || w.unsigned == w.treeUnsigned)
	if extended || w.exact(x) && w.exact(y) {
		return reading{interval{big.NewInt(0), big.NewInt(1)}, 64}
	}
	return reading{unbounded, 0}
}

// masked reads x & y. Above the top bit of a mask that is not negative, both values have zeros.
func masked(x, y reading) reading {
	r := reading{x.combine(And, y.interval), min(x.agree, y.agree)}
	for _, mask := range [...]reading{x, y} {
		if mask.agree == 64 && mask.lo.Sign() >= 0 && mask.hi.BitLen() <= r.agree {
			r.agree = 64
		}
	}
	return r
}

func (w *wideExpr) shifted(x, count reading) reading {
	switch {
	case count.agree < 64 || !count.within(interval{big.NewInt(0), big.NewInt(63)}):
		return reading{unbounded, 0}
	case w.op == Shl || w.exact(x):
		return reading{x.combine(w.op, count.interval), x.agree}
	}
	return reading{unbounded, max(x.agree-int(count.hi.Int64()), 0)}
}

func (w *wideExpr) divided(x, y reading) reading {
	if w.exact(x) && w.exact(y) {
		return reading{x.combine(w.op, y.interval), 64}
	}
	isPowerOfTwo := y.lo.Cmp(y.hi) == 0 && y.lo.Sign() > 0 && y.lo.BitLen() == int(y.lo.TrailingZeroBits())+1
	if w.op == Rem && w.unsigned && w.treeUnsigned && w.exact(y) && isPowerOfTwo {
		return masked(x, reading{y.combine(Sub, point(1)), 64})
	}
	return reading{unbounded, 0}
}
