package sym

import (
	"math"
	"math/bits"
)

// A Table builds expressions, folding constants and sharing equal nodes.
// The zero Table is ready to use.
type Table struct {
	nodes map[Node]*Expr
	slab  []Expr
	// neither holds the negation of each Or, whose operands may be shared.
	neither map[*Expr]*Expr
}

// Len returns the number of expressions, which is above every ID.
func (t *Table) Len() int { return len(t.nodes) }

// Const returns the constant v.
func (t *Table) Const(v int64) *Expr { return t.intern(Node{Op: Const, Value: v}) }

// Op applies a two-operand operation.
func (t *Table) Op(op Op, x, y *Expr) *Expr { return t.New(Node{Op: op, X: x, Y: y}) }

// Not negates a condition.
func (t *Table) Not(x *Expr) *Expr { return t.New(Node{Op: Not, X: x}) }

// Wrap converts x to typ.
func (t *Table) Wrap(typ Type, x *Expr) *Expr { return t.New(Node{Op: Wrap, Type: typ, X: x}) }

// Overflow returns x as the result of arithmetic on ints. See [Expr.CanOverflow].
func (t *Table) Overflow(x *Expr) *Expr {
	return t.New(Node{Op: Wrap, Type: Int, Value: overflows, X: x})
}

// Select returns cond ? x : y.
func (t *Table) Select(cond, x, y *Expr) *Expr {
	return t.New(Node{Op: Select, X: cond, Y: x, Z: y})
}

// New returns an expression with the value of n.
func (t *Table) New(n Node) *Expr {
	if n.Y != nil && n.Z == nil && n.X.Op == Const && n.Y.Op == Const {
		if v, ok := Apply(n.Op, n.X.Value, n.Y.Value); ok {
			return t.Const(v)
		}
	}
	if e := t.simplify(n); e != nil {
		return e
	}
	return t.intern(n)
}

// simplify returns a simpler form of n, or nil.
func (t *Table) simplify(n Node) *Expr {
	x, y := n.X, n.Y
	switch n.Op {
	case Add, Sub, Mul, Div, Shl, Shr, BitOr, BitXor:
		return t.simplifyArithmetic(n.Op, x, y)
	case BitAnd:
		if x.IsCondition() && y.IsCondition() {
			return t.Op(And, x, y)
		}
	case Min, Max:
		if x == y {
			return x
		}
	case Wrap:
		if v, ok := n.Type.Convert(x.Value); ok && x.Op == Const && n.Value != overflows {
			return t.Const(v)
		}
		if fits(x, n.Type) {
			return x
		}
		if x.Op == Wrap && x.Type.Bits >= n.Type.Bits {
			n.X = x.X
			return t.New(n)
		}
	case Narrow:
		if fits(x, n.Type) {
			return x
		}
	case Select:
		switch {
		case x.Is(1), y == n.Z:
			return y
		case x.Is(0):
			return n.Z
		case y.Is(1) && n.Z.Is(0):
			return x
		case y.Is(0) && n.Z.Is(1):
			return t.Not(x)
		case n.Z.Is(0) && y.IsCondition():
			return t.Op(And, x, y)
		case y.Is(0) && n.Z.IsCondition():
			return t.Op(And, t.Not(x), n.Z)
		case x.Op == Not:
			return t.Select(x.X, n.Z, y)
		case x.Op == Less && x.X == y && x.Y == n.Z:
			return t.Op(Min, y, n.Z)
		case x.Op == Less && x.Y == y && x.X == n.Z:
			return t.Op(Max, y, n.Z)
		}
	case Less, Equal, Not, And, Or:
		return t.simplifyCondition(n.Op, x, y)
	}
	return nil
}

func (t *Table) simplifyArithmetic(op Op, x, y *Expr) *Expr {
	switch {
	case op == Mul && (x.Is(0) || y.Is(0)), op == Sub && x == y:
		return t.Const(0)
	case (op == Mul || op == Div) && y.Is(1), op != Mul && op != Div && y.Is(0):
		return x
	case op == BitOr && x.IsCondition() && y.IsCondition():
		return t.Op(Or, x, y)
	case op == Mul && x.Is(1), op == Add && x.Is(0):
		return y
	case op == Sub && x.Op == Add && x.X == y:
		return x.Y
	case op == Sub && x.Op == Add && y.Op == Add && x.X == y.X:
		return t.Op(Sub, x.Y, y.Y)
	case op == Add && x.Op == Const && y.Op != Const:
		return t.Op(Add, y, x)
	case op == Sub && y.Op == Const && y.Value != math.MinInt64:
		return t.Op(Add, x, t.Const(-y.Value))
	case op == Add && y.Op == Const && x.Op == Add && x.Y.Op == Const:
		if sum, ok := Apply(Add, x.Y.Value, y.Value); ok {
			return t.Op(Add, x.X, t.Const(sum))
		}
	}
	return nil
}

func (t *Table) simplifyCondition(op Op, x, y *Expr) *Expr {
	switch op {
	case Less:
		if x == y {
			return t.Const(0)
		}
	case Equal:
		switch {
		case x == y:
			return t.Const(1)
		case x.IsCondition() && y.Is(0):
			return t.Not(x)
		case x.IsCondition() && y.Is(1):
			return x
		case x.Op == Select && x.Y.Op == Const && x.Z.Op == Const && y.Op == Const:
			return t.Select(x.X, t.Op(Equal, x.Y, y), t.Op(Equal, x.Z, y))
		}
	case Not:
		switch x.Op {
		case Const:
			return t.Const(1 - x.Value)
		case Not:
			return x.X
		case Or:
			if t.neither[x] == nil {
				t.neither[x] = t.Op(And, t.Not(x.X), t.Not(x.Y))
			}
			return t.neither[x]
		}
	case And, Or:
		absorbing := truth(op == Or)
		switch {
		case x.Is(absorbing), y.Is(1 - absorbing), x == y:
			return x
		case y.Is(absorbing), x.Is(1 - absorbing):
			return y
		case x.Op == Not && x.X == y, y.Op == Not && y.X == x:
			return t.Const(absorbing)
		}
	}
	return nil
}

// fits reports whether x is plainly a value of typ.
func fits(x *Expr, typ Type) bool {
	switch x.Op {
	case Arg, Unknown, Load, Wrap:
		return typ.Holds(x.Type)
	case Item, GlobalSize, LocalSize, GlobalOffset, WorkDim, ImageSize:
		return typ.Bits == 64
	case Min, Max:
		return x.Y.Op != Min && x.Y.Op != Max && fits(x.Y, typ) && fits(x.X, typ)
	case Const:
		v, ok := typ.Convert(x.Value)
		return ok && v == x.Value
	}
	return x.IsCondition()
}

func (t *Table) intern(n Node) *Expr {
	if e, ok := t.nodes[n]; ok {
		return e
	}
	if t.nodes == nil {
		t.nodes = make(map[Node]*Expr)
		t.neither = make(map[*Expr]*Expr)
	}
	if len(t.slab) == 0 {
		t.slab = make([]Expr, 128)
	}
	e := &t.slab[0]
	t.slab = t.slab[1:]
	*e = Expr{Node: n, ID: int32(len(t.nodes)), Newest: n.Serial, Uses: leafUses(n)}
	for _, x := range [...]*Expr{n.X, n.Y, n.Z} {
		if x != nil {
			e.Newest = max(e.Newest, x.Newest)
			e.Depth = max(e.Depth, x.Depth+1)
			e.Uses = e.Uses | x.Uses
		}
	}
	if n.Op == Trips {
		e.Newest = newestWithout(n.Y, n.X)
	}
	t.nodes[n] = e
	return e
}

func leafUses(n Node) Uses {
	switch n.Op {
	case Item:
		return UsesItem << n.Index
	case Iter:
		return UsesIter
	case Unknown:
		return UsesUnknown
	case Load:
		return UsesLoad
	case LocalSize:
		return UsesLocalSize
	}
	return 0
}

// newestWithout is e.Newest, leaving out the counter that a Trips binds.
func newestWithout(e, counter *Expr) int32 {
	if e.Newest != counter.Serial {
		return e.Newest
	}
	var newest int32
	e.Walk(map[*Expr]bool{}, func(x *Expr) bool {
		if x.Newest < counter.Serial {
			newest = max(newest, x.Newest)
		}
		return x.Newest == counter.Serial
	})
	return newest
}

// Replace returns e with each key of with replaced by its value. No key may
// have a Newest below oldest. Replace adds its results to with, so that several
// calls can share their work.
func (t *Table) Replace(e *Expr, oldest int32, with map[*Expr]*Expr) *Expr {
	if e == nil || e.Newest < oldest {
		return e
	}
	if r, ok := with[e]; ok {
		return r
	}
	n := e.Node
	n.X = t.Replace(n.X, oldest, with)
	n.Y = t.Replace(n.Y, oldest, with)
	n.Z = t.Replace(n.Z, oldest, with)
	r := e
	if n != e.Node {
		r = t.New(n)
	}
	with[e] = r
	return r
}

// Apply computes a two-operand operation. It reports false if the result is
// undefined or does not fit an int64.
func Apply(op Op, x, y int64) (int64, bool) {
	switch op {
	case Add:
		sum := x + y
		return sum, (sum > x) == (y > 0)
	case Sub:
		difference := x - y
		return difference, (difference < x) == (y > 0)
	case Mul:
		hi, lo := bits.Mul64(magnitude(x), magnitude(y))
		return x * y, hi == 0 && lo <= math.MaxInt64
	case Div, Mod:
		if y == 0 || y == -1 && x == math.MinInt64 {
			return 0, false
		}
		if op == Div {
			return x / y, true
		}
		return x % y, true
	case Shl:
		if y < 0 || y > 62 {
			return 0, false
		}
		return Apply(Mul, x, 1<<y)
	case Shr:
		return x >> uint64(y), y >= 0
	case BitAnd, And:
		return x & y, true
	case BitOr, Or:
		return x | y, true
	case BitXor:
		return x ^ y, true
	case Min:
		return min(x, y), true
	case Max:
		return max(x, y), true
	case Less:
		return truth(x < y), true
	case Equal:
		return truth(x == y), true
	}
	return 0, false
}

func magnitude(v int64) uint64 {
	if v < 0 {
		return -uint64(v)
	}
	return uint64(v)
}

func truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
