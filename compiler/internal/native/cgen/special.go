package cgen

// Operations that the prelude does better than one value at a time.

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/hpart/hpart/compiler/internal/native/ir"
)

// special returns the expression of an operation that takes an operand as a scalar, or looks into one.
func (p *printer) special(v *ir.Value, vector bool) string {
	x, last := v.Args[0], v.Args[len(v.Args)-1]
	switch {
	case v.Op == ir.Select && !p.varies(x):
		return fmt.Sprintf("(%s ? %s : %s)", p.scalar(x), p.operand(v.Args[1], vector), p.operand(last, vector))
	case !vector:
	case v.Op == ir.Select && v.Type.Bits() == 64 && x.Op.IsComparison() && x.Args[0].Type.Bits() == 64 && p.values[x].inline:
		return p.choice(v)
	case p.isRotation(v):
		return p.rotation(v)
	case v.Op == ir.Mul && v.Type == ir.I64:
		return p.productOfWords(x, last)
	case isDivision(v) && v.Type == ir.I32 && last.Op == ir.Const:
		return fmt.Sprintf("vdiv_constant_%s(%s, %s)", withSign(v.Type, v.Op == ir.DivS), p.vector(x), p.scalar(last))
	case v.Op == ir.ConvertU && v.Type == ir.I32 && x.Op == ir.ShrU && x.Args[1].IsConst(32) && p.values[x].inline:
		return "vhigh_u64(" + p.vector(x.Args[0]) + ")"
	}
	return ""
}

// choice returns a Select of 64 bits together with the comparison that decides it.
func (p *printer) choice(v *ir.Value) string {
	cond := v.Args[0]
	text := fmt.Sprintf("vchoose_%s(%s, %s, %s, %s)", function(cond), p.vector(cond.Args[0]), p.vector(cond.Args[1]), p.stored(v.Args[1:2]), p.stored(v.Args[2:]))
	if v.Type.IsFloat() {
		return "vf64_bits(" + text + ")"
	}
	return text
}

// isRotation reports whether v is x << n | x >> (32 - n), for a constant n and shifts that have no other use.
func (p *printer) isRotation(v *ir.Value) bool {
	if v.Op != ir.Or || v.Type != ir.I32 {
		return false
	}
	left, right := shiftsOf(v)
	return left.Op == ir.Shl && right.Op == ir.ShrU && left.Args[0] == right.Args[0] && p.values[left].inline && p.values[right].inline &&
		left.Args[1].Op == ir.Const && right.Args[1].IsConst(32-left.Args[1].Aux)
}

// shiftsOf returns the operands of an Or, with a Shl first.
func shiftsOf(v *ir.Value) (left, right *ir.Value) {
	if v.Args[1].Op == ir.Shl {
		return v.Args[1], v.Args[0]
	}
	return v.Args[0], v.Args[1]
}

func (p *printer) rotation(v *ir.Value) string {
	left, _ := shiftsOf(v)
	return fmt.Sprintf("vrotate_u32(%s, %d)", p.vector(left.Args[0]), left.Args[1].Aux)
}

// productOfWords returns a product of I64s if one of them fits a word, and otherwise "".
func (p *printer) productOfWords(x, y *ir.Value) string {
	fits := func(v *ir.Value) bool { return ir.Bound(v) <= math.MaxUint32 }
	switch {
	case fits(x) && fits(y):
		return fmt.Sprintf("vmul_words(%s, %s)", p.vector(x), p.vector(y))
	case y.Op == ir.Const && bits.OnesCount64(y.Aux) <= 2: // the C compiler shifts and adds
	case fits(y):
		return fmt.Sprintf("vmul_by_word(%s, %s)", p.vector(x), p.vector(y))
	case fits(x):
		return fmt.Sprintf("vmul_by_word(%s, %s)", p.vector(y), p.vector(x))
	}
	return ""
}
