// Package sym holds the symbolic integer expressions in which the compiler
// states addresses, conditions and trip counts.
//
// Arithmetic is over the mathematical integers. C's fixed widths appear only as
// explicit Wrap nodes, so that whoever evaluates an expression with a launch's
// values can see whether it wraps. Conditions are expressions worth 0 or 1.
//
// Floats appear only below an Unknown or a Sample, which they bound. They are never folded,
// since devices round differently.
package sym

import "math"

// Op is the operation of an expression.
type Op uint8

// The operations. X, Y and Z are an expression's operands.
const (
	Const Op = iota // Value

	Arg          // the number at byte Value of by-value argument Index
	ImageSize    // of image argument Index: width, height, depth or bytes a pixel, for Value 0 to 3
	GlobalSize   // get_global_size(Index)
	LocalSize    // get_local_size(Index)
	GlobalOffset // get_global_offset(Index)
	WorkDim      // get_work_dim()
	Item         // get_global_id(Index) - get_global_offset(Index)

	Iter    // how many iterations loop Serial has finished
	Unknown // some value of Type, the same wherever Serial appears; if X is set, that float rounded either way
	Load    // the integer read at byte X of buffer argument Index; Serial tells reads apart

	Add    // X + Y
	Sub    // X - Y
	Mul    // X * Y
	Div    // X / Y, towards zero
	Mod    // X % Y, with the sign of X
	Shl    // X * 2^Y
	Shr    // X / 2^Y, rounded down
	BitAnd // X & Y, in two's complement
	BitOr  // X | Y
	BitXor // X ^ Y
	Min    // the smaller of X and Y
	Max    // the larger of X and Y
	Wrap   // X converted to Type; but see CanOverflow
	Narrow // X if Type holds it, and otherwise some integer of 32 bits
	Select // X ? Y : Z

	Less  // X < Y
	Equal // X == Y
	Not   // !X
	And   // X && Y
	Or    // X || Y

	Reached // the loop whose counter is X gets this far: Y held after every earlier iteration
	Trips   // the first value of the counter X at which Y fails

	// Sample is an index that a read at coordinate X, of Type, can reach on an image's
	// axis of Y pixels, with the sampler Z.
	Sample

	FloatConst // the float64 whose bits are Value
	ToFloat    // the integer X as a float
	FloatAdd   // X + Y
	FloatSub   // X - Y
	FloatMul   // X * Y
	FloatDiv   // X / Y
	FloatMin   // fmin(X, Y)
	FloatMax   // fmax(X, Y)

	numOps
)

// Type is an integer type or, if Float is set, float or double.
type Type struct {
	Bits          uint8
	Signed, Float bool
}

// Common types.
var (
	Bool  = Type{Bits: 1}
	Int   = Type{Bits: 32, Signed: true}
	Long  = Type{Bits: 64, Signed: true}
	Ulong = Type{Bits: 64}
)

// Bounds returns the type's range. The top of Ulong is given as math.MaxInt64.
func (t Type) Bounds() (lo, hi int64) {
	switch {
	case t.Signed:
		return -1 << (t.Bits - 1), 1<<(t.Bits-1) - 1
	case t.Bits == 64:
		return 0, math.MaxInt64
	}
	return 0, 1<<t.Bits - 1
}

// Convert returns v converted to the type. It reports false for a Ulong that an
// int64 cannot hold.
func (t Type) Convert(v int64) (int64, bool) {
	shift := 64 - t.Bits
	if t.Signed {
		return v << shift >> shift, true
	}
	v = int64(uint64(v) << shift >> shift)
	return v, v >= 0
}

// Read decodes the little-endian integer at the start of data, as Convert would give it.
func (t Type) Read(data []byte) (int64, bool) {
	var v int64
	for i := range (int(t.Bits) + 7) / 8 {
		v |= int64(data[i]) << (8 * i)
	}
	return t.Convert(v)
}

// Holds reports whether every value of u is a value of t.
func (t Type) Holds(u Type) bool {
	if t.Signed == u.Signed {
		return t.Bits >= u.Bits
	}
	return t.Signed && t.Bits > u.Bits
}

// An Expr is a node of an expression. It is immutable, and the expressions of
// one Table are equal exactly when they are the same pointer.
type Expr struct {
	Node

	// ID numbers the table's expressions from 0, operands first.
	ID int32
	// Newest is the highest Serial on which the value depends. Serials are
	// given out in program order, so an expression is invariant in a loop if
	// Newest is below the loop's Serial.
	Newest int32
	// Depth is the height of the expression's tree.
	Depth int32
	// Uses says what kinds of leaf the expression has.
	Uses Uses
}

// Node is what identifies an expression. Op says which fields it uses.
type Node struct {
	X, Y, Z *Expr
	Value   int64
	Index   int32
	Serial  int32
	Op      Op
	Type    Type
}

// Uses is a set of kinds of leaf.
type Uses uint8

// The kinds of leaf. UsesItem<<d stands for dimension d.
const (
	UsesItem Uses = 1 << iota
	_
	_
	UsesIter
	UsesUnknown
	UsesLoad
	UsesLocalSize

	UsesItems = UsesItem * 7
)

// Constant returns the value of a Const.
func (e *Expr) Constant() (int64, bool) { return e.Value, e.Op == Const }

// Is reports whether e is the constant v.
func (e *Expr) Is(v int64) bool { return e.Op == Const && e.Value == v }

// CanOverflow reports whether e is a Wrap that stands for the result of arithmetic
// on ints. If that does not fit, e is any integer that equals X modulo 2^32: a
// device's compiler takes it to fit, and may decide i + n > i without adding.
func (e *Expr) CanOverflow() bool { return e.Op == Wrap && e.Value == overflows }

// overflows is the Value of a Wrap that can overflow.
const overflows = 1

// IsCondition reports whether e can only be 0 or 1.
func (e *Expr) IsCondition() bool {
	return e.Op >= Less && e.Op <= Reached || e.Is(0) || e.Is(1) || e.Op == Unknown && e.Type == Bool
}

// IsGroupID reports whether e is get_group_id of some dimension.
func (e *Expr) IsGroupID() bool {
	return e.Op == Div && e.X.Op == Item && e.Y.Op == LocalSize && e.X.Index == e.Y.Index
}

// IsLocalID reports whether e is get_local_id of some dimension.
func (e *Expr) IsLocalID() bool {
	return e.Op == Mod && e.X.Op == Item && e.Y.Op == LocalSize && e.X.Index == e.Y.Index
}

// LargestGroup is more work-items than any device allows in a work-group.
const LargestGroup = 1 << 20

// Conjuncts lists the conditions that e joins with And, left to right.
func (e *Expr) Conjuncts() []*Expr {
	// Shared operands could double the list at each level, so a long one is kept free of repeats.
	const short = 32
	var list []*Expr
	var seen map[*Expr]bool
	var visit func(e *Expr)
	visit = func(e *Expr) {
		if len(list) >= short {
			if seen == nil {
				seen = make(map[*Expr]bool)
			}
			if seen[e] {
				return
			}
			seen[e] = true
		}
		if e.Op == And {
			visit(e.X)
			visit(e.Y)
		} else if !e.Is(1) {
			list = append(list, e)
		}
	}
	visit(e)
	return list
}

// Walk calls visit for e and its operands, once for each expression that is not
// yet in seen, and skips the operands of those for which visit returns false.
func (e *Expr) Walk(seen map[*Expr]bool, visit func(*Expr) bool) {
	if e == nil || seen[e] {
		return
	}
	seen[e] = true
	if visit(e) {
		e.X.Walk(seen, visit)
		e.Y.Walk(seen, visit)
		e.Z.Walk(seen, visit)
	}
}
