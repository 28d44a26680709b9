package cgen

// Values as C expressions. One that does not vary is a scalar, which holds its first lane.

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/hpart/hpart/compiler/internal/native/ir"
)

// identifier keeps of a user's name what is safe in C.
func identifier(name string) string {
	return strings.TrimLeft(strings.Map(func(r rune) rune {
		if r == '_' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return -1
	}, name), "_0123456789")
}

func (p *Plan) varies(v *ir.Value) bool { return p.Shapes.Of(v).Varying() }

// member returns the name of a value's variable. No name in the prelude ends as these do.
func (p *printer) member(v *ir.Value) string {
	if name := identifier(v.Name); name != "" {
		return fmt.Sprintf("%s_%sv%d", name, p.prefix, v.ID)
	}
	return fmt.Sprintf("%st%d", p.prefix, v.ID)
}

func (p *printer) name(v *ir.Value) string {
	if p.values[v].kept {
		return "kept->" + p.member(v)
	}
	return p.member(v)
}

func cType(t ir.Type, vector bool) string {
	switch {
	case t == ir.Bool && vector:
		return "mask"
	case t == ir.Bool:
		return "int"
	case vector:
		return "v" + t.String()
	}
	return t.String()
}

// operand returns a value as a vector in register u, or as a scalar.
func (p *printer) operand(v *ir.Value, vector bool) string {
	shape := p.Shapes.Of(v)
	switch {
	case vector && shape.Uniform():
		return fmt.Sprintf("vsplat_%s(%s)", v.Type, p.scalar(v))
	case vector && !shape.Varying():
		return fmt.Sprintf("vsteps_%s(%s, %s, u)", v.Type, p.scalar(v), integer(v.Type, shape.Stride))
	case !p.values[v].inline && vector:
		return p.name(v) + "[u]"
	case !p.values[v].inline:
		return p.name(v)
	}
	return p.expression(v)
}

func (p *printer) scalar(v *ir.Value) string { return p.operand(v, false) }
func (p *printer) vector(v *ir.Value) string { return p.operand(v, true) }

func integer(t ir.Type, n int64) string {
	switch {
	case n >= 0 && n < 1<<16 && t == ir.I32:
		return fmt.Sprintf("%du", n)
	case n > -1<<16 && n < 1<<16:
		return fmt.Sprintf("(%s)%d", t, n)
	case t == ir.I32:
		return fmt.Sprintf("%#xu", uint32(n))
	}
	return fmt.Sprintf("(u64)%#xu", uint64(n))
}

func constant(v *ir.Value) string {
	switch {
	case v.Type == ir.Bool:
		return strconv.FormatUint(v.Aux, 10)
	case !v.Type.IsFloat():
		return integer(v.Type, v.Int())
	case math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0):
		return fmt.Sprintf("%s_bits(%#xu)", v.Type, v.Aux)
	}
	text := strconv.FormatFloat(v.Float(), 'g', -1, int(v.Type.Bits()))
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	if v.Type == ir.F32 {
		text += "f"
	}
	return text
}

func (p *printer) leaf(v *ir.Value) string {
	switch v.Op {
	case ir.Const, ir.Undef:
		return constant(v)
	case ir.Argument:
		return p.argument(v)
	case ir.Handle:
		return fmt.Sprintf("launch->args[%d].pointer", v.Aux)
	case ir.Address, ir.Start:
		return p.address(v.Op, v.Object)
	case ir.Frame:
		return "frame"
	case ir.Apart:
		p.testsOverlap = true
		return "apart"
	case ir.Halves:
		return "HALVES"
	case ir.Dims:
		return "(u32)launch->dims"
	case ir.Gang:
		return "(u32)GANG"
	case ir.Lane:
		return "0u"
	case ir.Along:
		return "along"
	}
	return fmt.Sprintf("%s_%d", v.Op, v.Aux)
}

var infix = map[ir.Op]string{
	ir.Add: "+", ir.Sub: "-", ir.Mul: "*", ir.And: "&", ir.Or: "|", ir.Xor: "^", ir.Shl: "<<", ir.ShrU: ">>",
	ir.Eq: "==", ir.Ne: "!=", ir.LtU: "<", ir.LeU: "<=",
}

var floatInfix = map[ir.Op]string{ir.DivS: "/", ir.LtS: "<", ir.LeS: "<="}

// withSign returns the suffix for operands of type t, which are signed or not.
func withSign(t ir.Type, signed bool) string {
	if signed && !t.IsFloat() {
		return "s" + t.String()[1:]
	}
	return t.String()
}

// expression computes a value, as a vector if it varies.
func (p *printer) expression(v *ir.Value) string {
	if len(v.Args) == 0 {
		return p.leaf(v)
	}
	vector, x := p.varies(v), v.Args[0]
	if text := p.special(v, vector); text != "" {
		return text
	}
	args := make([]string, len(v.Args))
	for i, arg := range v.Args {
		args[i] = p.operand(arg, vector)
	}
	operator := infix[v.Op]
	if x.Type.IsFloat() && operator == "" {
		operator = floatInfix[v.Op]
	}
	native := !vector || x.Type.Bits() < 64 && !v.Op.IsComparison()
	switch {
	case v.Op == ir.Foreign, v.Op == ir.Bitcast && x.Type == v.Type:
		return args[0]
	case operator != "" && native:
		return fmt.Sprintf("(%s %s %s)", args[0], operator, args[1])
	case v.Op == ir.Neg && native:
		return "(- " + args[0] + ")"
	case v.Op == ir.Not && !vector:
		return "!" + args[0]
	}
	name := function(v)
	if vector {
		name = "v" + name
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

// function returns the name in the prelude of a value's operation on scalars.
func function(v *ir.Value) string {
	from := v.Args[0].Type
	name, sign, _ := strings.Cut(v.Op.String(), "_")
	switch {
	case v.Op == ir.Bitcast:
		return v.Type.String() + "_bits"
	case v.Op == ir.Select:
		return "select_" + v.Type.String()
	case name == "convert":
		return withSign(v.Type, sign == "s" && from.IsFloat()) + "_from_" + withSign(from, sign == "s")
	}
	return name + "_" + withSign(from, sign == "s")
}

// declare makes a value's variable, unless it is among those kept across barriers.
func (p *printer) declare(v *ir.Value) {
	switch {
	case p.values[v].kept:
	case p.varies(v):
		p.line("%s %s[REGISTERS] UNUSED;", cType(v.Type, true), p.name(v))
	default:
		p.line("%s %s UNUSED;", cType(v.Type, false), p.name(v))
	}
}

func (p *printer) assign(v *ir.Value, text string) {
	if p.varies(v) {
		p.line("EACH(%s[u] = %s)", p.name(v), text)
	} else {
		p.line("%s = %s;", p.name(v), text)
	}
}

// define declares a value and assigns to it.
func (p *printer) define(v *ir.Value, text string) {
	switch {
	case p.values[v].kept:
		p.assign(v, text)
	case p.varies(v):
		p.line("LET(%s, %s, %s)", cType(v.Type, true), p.name(v), text)
	default:
		p.line("%s %s UNUSED = %s;", cType(v.Type, false), p.name(v), text)
	}
}
