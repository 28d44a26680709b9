package types

import (
	"math"

	"github.com/hpart/hpart/compiler/internal/syntax"
)

// promoted returns t after the integer promotions.
func promoted(t *Type) *Type {
	if t.IsInteger() {
		return Basic(max(t.Kind, Int))
	}
	return t
}

func (c *checker) promote(x Expr) Expr { return c.convert(x, promoted(x.Type())) }

// commonType applies the usual arithmetic conversions to two scalars or
// vectors. The kinds are ordered so that the greater one wins.
func (c *checker) commonType(tok int, x, y *Type) *Type {
	if x.Kind != Vector && y.Kind != Vector {
		return Basic(max(x.Kind, y.Kind, Int))
	}
	vector, other := x, y
	if x.Kind != Vector {
		vector, other = y, x
	}
	switch {
	case other.Kind == Vector && !Identical(x, y):
		c.errorf(tok, "the vector types '%s' and '%s' differ: convert one with convert_%s", x, y, x)
	case other.Kind != Vector && other.Kind > vector.Elem.Kind:
		c.errorf(tok, "the scalar type '%s' outranks the lanes of '%s': cast it to '%s'", other, vector, vector.Elem)
	default:
		return vector
	}
	return Basic(Invalid)
}

// encloses reports whether a pointer into inner converts implicitly to one into outer.
func encloses(outer, inner Space) bool {
	return outer == inner || outer == Generic && inner != Constant
}

// isNull reports whether x is a null pointer constant.
func isNull(x Expr) bool {
	if n, ok := x.(*Convert); ok && n.Kind == IntToPtr && n.typ.Elem.Kind == Void {
		if space := n.typ.Elem.Space; space == Private || space == Generic {
			x = n.X
		}
	}
	n, ok := x.(*IntConst)
	return ok && n.Value == 0
}

// convertible reports whether x converts implicitly to t. Like clang, it lets
// pointers of any element type and integers mix, but not address spaces.
func convertible(x Expr, t *Type) bool {
	from := x.Type()
	switch {
	case Identical(from, t):
		return t.Kind != Void
	case t.Scalar().IsArithmetic():
		return from.IsArithmetic() || from.Kind == Pointer && t.IsInteger()
	case t.Kind == Pointer:
		return from.IsInteger() || isNull(x) || from.Kind == Pointer && encloses(t.Elem.Space, from.Elem.Space)
	case t.Kind == Sampler:
		return from.IsInteger()
	case t.Kind == Event, t.Kind == Opaque:
		return isNull(x)
	}
	return false
}

// assignTo converts x to t as an assignment does. An error names the context.
func (c *checker) assignTo(x Expr, t *Type, context string) Expr {
	from, tok := x.Type(), x.Range().Start
	t = t.unqualified()
	switch {
	case convertible(x, t):
		c.narrowWide(x, t)
		return c.convert(c.spreadBool(x, t), t)
	case from.Kind == Pointer && t.Kind == Pointer:
		return c.badf(tok, "cannot convert '%s' to '%s' in this %s: the address spaces differ", from, t, context)
	}
	return c.badf(tok, "cannot convert '%s' to '%s' in this %s", from, t, context)
}

// convert converts x to the unqualified type t; the conversion must be valid.
func (c *checker) convert(x Expr, t *Type) Expr {
	if Identical(x.Type(), t) || isBad(x) {
		return x
	}
	return c.convertAt(x.Range(), x, t)
}

func (c *checker) convertAt(at Span, x Expr, t *Type) Expr {
	from, e := x.Type(), expr{at, t}
	switch {
	case Identical(from, t) && (t.Kind != Pointer || t.Elem.Align() <= from.Elem.Align()): // a typedef can raise it
		return x
	case t.Kind == Void:
		return &Convert{e, x, ToVoid}
	case t.Kind == Vector:
		return &Convert{e, c.convert(x, t.Elem), Splat}
	case t.Kind == Pointer && from.Kind != Pointer:
		return &Convert{e, x, IntToPtr}
	case t.Kind == Pointer && isNull(x):
		return &Convert{e, x.(*Convert).X, IntToPtr}
	case t.Kind == Pointer:
		if a, b := from.Elem.Space, t.Elem.Space; a != b && a != Private && b != Private {
			c.use(UsesGeneric)
		}
		return &Convert{e, x, PtrToPtr}
	case !t.IsArithmetic():
		return &Convert{e, x, ToOpaque}
	}
	if folded := foldConversion(e, x); folded != nil {
		return folded
	}
	switch {
	case t.Kind == Bool:
		return &Convert{e, x, ToBool}
	case from.Kind == Pointer:
		if address, ok := constantAddress(x); ok { // the classic offsetof macro
			return &IntConst{e, t.Wrap(address)}
		}
		return &Convert{e, x, PtrToInt}
	}
	return &Convert{e, x, Numeric}
}

// foldConversion converts the constant x to the arithmetic type of e. It
// returns nil if x is no constant or the result might depend on the device.
func foldConversion(e expr, x Expr) Expr {
	switch x := x.(type) {
	case *IntConst:
		if e.typ.IsInteger() {
			return &IntConst{e, e.typ.Wrap(x.Value)}
		}
		if e.typ.Kind != Half {
			return &FloatConst{e, convertConstant(constant{i: x.Value}, x.typ, e.typ).f}
		}
	case *FloatConst:
		if x.typ.Kind == Half || e.typ.Kind == Half || e.typ.Kind == Bool {
			return nil
		}
		if e.typ.IsFloat() {
			return &FloatConst{e, round(x.Value, e.typ)}
		}
		// A device without doubles reads the literal as a float.
		whole := math.Trunc(x.Value)
		if whole == math.Trunc(round(x.Value, Basic(Float))) && math.Abs(whole) < 1<<62 &&
			e.typ.Wrap(int64(whole)) == int64(whole) && (whole >= 0 || e.typ.IsSigned()) {
			return &IntConst{e, int64(whole)}
		}
	}
	return nil
}

// spreadBool prepares x to be cast or assigned to t. In a vector, true has all bits set.
func (c *checker) spreadBool(x Expr, t *Type) Expr {
	if t.Kind != Vector || x.Type().Kind != Bool {
		return x
	}
	return unary(expr{x.Range(), Basic(Int)}, Neg, c.promote(x))
}

func (c *checker) cast(e *syntax.Cast) Expr {
	t := c.typeName(e.Type)
	c.use(t.features())
	if list, ok := e.X.(*syntax.InitList); ok {
		v := c.temporary(t, e.Start)
		c.initialise(v, list)
		if v.Type.Kind == Invalid {
			return bad(e.Span)
		}
		return &CompoundLit{expr{e.Span, v.Type}, v}
	}
	if list := leadingOperands(e.X); t.Kind == Vector && list != nil {
		return c.vectorCast(e, t.unqualified(), list)
	}
	return c.castTo(e.Span, c.value(e.X), t.unqualified())
}

// leadingOperands returns the list that the postfix expression e begins with, if any.
func leadingOperands(e syntax.Expr) *syntax.Operands {
	for {
		switch x := e.(type) {
		case *syntax.Operands:
			return x
		case *syntax.Selector:
			e = x.X
		case *syntax.Index:
			e = x.X
		case *syntax.Postfix:
			e = x.X
		default:
			return nil
		}
	}
}

// vectorCast checks (T)(list) for a vector type T. This binds more tightly than
// what follows it: (float4)(a).x is ((float4)(a)).x. So the vector is built
// first, and then stands in for the list while the postfix operators are checked.
func (c *checker) vectorCast(e *syntax.Cast, t *Type, list *syntax.Operands) Expr {
	at := Span{Start: e.Start, End: list.End}
	parts := make([]Expr, len(list.List))
	for i, part := range list.List {
		parts[i] = c.value(part)
	}
	if len(parts) == 1 {
		if parts[0].Type().Kind == Bool { // unlike (int4)b, the literal (int4)(b) has ones
			parts[0] = c.convert(parts[0], t.Elem)
		}
		c.operands[list] = c.castTo(at, parts[0], t)
	} else {
		c.operands[list] = c.vectorLiteral(at, t, parts)
	}
	defer delete(c.operands, list)
	x := c.expr(e.X)
	if s, ok := x.(*Swizzle); ok {
		s.Start = min(s.Start, e.Start)
	}
	return x
}

func (c *checker) vectorLiteral(at Span, t *Type, parts []Expr) Expr {
	n := &VectorLit{expr{at, t}, make([]Init, 0, len(parts))}
	lanes := 0
	for _, x := range parts {
		x = c.assignTo(x, c.vector(t.Elem.Kind, x.Type().Lanes()), "vector literal")
		if isBad(x) {
			return x
		}
		n.Parts = append(n.Parts, Init{int64(lanes) * t.Elem.Size(), x})
		lanes += x.Type().Lanes()
	}
	if lanes != t.Lanes() && lanes != 0 {
		return c.badf(at.Start, "'%s' needs %d components, not %d", t, t.Lanes(), lanes)
	}
	return n
}

func (c *checker) castTo(at Span, x Expr, t *Type) Expr {
	from := x.Type()
	switch {
	case from.Kind == Invalid || t.Kind == Invalid:
		return bad(at)
	case t.Kind == Void, convertible(x, t):
		c.narrowWide(x, t)
		return c.convertAt(at, c.spreadBool(x, t), t)
	case from.Kind == Pointer && t.Kind == Pointer:
		if encloses(from.Elem.Space, t.Elem.Space) {
			return c.convertAt(at, x, t)
		}
		return c.badf(at.Start, "cannot cast '%s' to '%s': the address spaces differ", from, t)
	case from.Kind == Vector && t.Kind == Vector && from.Len == t.Len:
		return c.badf(at.Start, "cannot cast '%s' to '%s': use convert_%s or as_%s", from, t, t, t)
	case t.Kind == Union:
		for _, f := range t.Record.Fields {
			if Identical(f.Type, from) {
				return &Convert{expr{at, t}, x, Bitcast}
			}
		}
	}
	return c.badf(at.Start, "cannot cast '%s' to '%s'", from, t)
}

// canReinterpret reports at tok if the bytes of x cannot be read as a t.
func (c *checker) canReinterpret(x Expr, t *Type, tok int) bool {
	from := x.Type()
	if from.Kind == Invalid || !from.complete() || !t.complete() || t.Kind == Array || from.Size() != t.Size() {
		c.errorf(tok, "cannot reinterpret '%s' as '%s': their sizes differ", from, t)
		return false
	}
	return true
}
