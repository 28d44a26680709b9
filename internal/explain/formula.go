package explain

import (
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/internal/sym"
)

// A printer writes one kernel's expressions much as its author would. It leaves out
// conversions and the choices that the launch settles, and names loop counters k1, k2
// and unknown values ?1, ?2.
type printer struct {
	sym.Table
	kernel  *artifact.Kernel
	launch  *region.Launch // or nil
	copies  map[*sym.Expr]*sym.Expr
	numbers map[*sym.Expr]int
	counts  map[sym.Op]int
	// The formula being written has so many nodes left, and so many levels below this one.
	room, levels int
}

func newPrinter(k *artifact.Kernel, launch *region.Launch) *printer {
	return &printer{
		kernel: k, launch: launch, copies: make(map[*sym.Expr]*sym.Expr),
		numbers: make(map[*sym.Expr]int), counts: make(map[sym.Op]int),
	}
}

// plain returns one of the kernel's expressions, without conversions, in the printer's table.
func (p *printer) plain(x *sym.Expr) *sym.Expr {
	if x == nil {
		return nil
	}
	if p.copies[x] == nil {
		p.copies[x] = p.simplified(x)
	}
	return p.copies[x]
}

func (p *printer) simplified(x *sym.Expr) *sym.Expr {
	if p.launch != nil && (x.Op == sym.Less || x.Op == sym.Equal) {
		if v, known := p.launch.Eval(x); known {
			return p.Const(v)
		}
	}
	n := x.Node
	n.X = p.plain(n.X)
	n.Y = p.plain(n.Y)
	n.Z = p.plain(n.Z)
	switch {
	case n.Op == sym.Wrap, n.Op == sym.Narrow, n.Op == sym.ToFloat:
		return n.X
	case n.Op == sym.Mul && n.Y.Op == sym.Const && n.X.Op == sym.Mul && n.X.Y.Op == sym.Const:
		return p.Op(sym.Mul, n.X.X, p.Op(sym.Mul, n.X.Y, n.Y))
	}
	return p.New(n)
}

// Precedences, as in C.
const (
	choice = iota
	either
	both
	bitwise
	comparison
	shift
	sum
	product
	operand
)

var infix = map[sym.Op]struct {
	text       string
	precedence int
}{
	sym.Mul: {"*", product}, sym.Div: {"/", product},
	sym.FloatAdd: {" + ", sum}, sym.FloatSub: {" - ", sum}, sym.FloatMul: {"*", product}, sym.FloatDiv: {"/", product},
	sym.Mod: {" % ", product}, sym.Shl: {" << ", shift}, sym.Shr: {" >> ", shift},
	sym.BitAnd: {" & ", bitwise}, sym.BitOr: {" | ", bitwise}, sym.BitXor: {" ^ ", bitwise},
	sym.Less: {" < ", comparison}, sym.Equal: {" == ", comparison}, sym.And: {" && ", both}, sym.Or: {" || ", either},
}

// text writes x, in parentheses unless it binds at least as tightly as context.
func (p *printer) text(x *sym.Expr, context int) string {
	return p.fit(conditionsWidth, func() string { return p.write(x, context) })
}

// fit returns what write gives with the most levels of operands that keep it within a width.
// Deeper operands become "...", so the outline of a long formula stays.
func (p *printer) fit(width int, write func() string) string {
	const deepest, nodes = 8, 64
	for levels := deepest; ; levels-- {
		numbers, counts := maps.Clone(p.numbers), maps.Clone(p.counts)
		p.room, p.levels = nodes, levels
		text := write()
		if len(text) <= width || levels == 1 {
			return text
		}
		p.numbers, p.counts = numbers, counts
	}
}

func (p *printer) write(x *sym.Expr, context int) string {
	if name := p.name(x); name != "" {
		return name
	}
	p.room--
	if p.room < 0 || p.levels == 0 {
		return "..."
	}
	p.levels--
	text, precedence := p.compound(x)
	p.levels++
	if precedence < context {
		return "(" + text + ")"
	}
	return text
}

func (p *printer) compound(x *sym.Expr) (text string, precedence int) {
	join := func(x *sym.Expr, operator string, y *sym.Expr, precedence int, associative bool) (string, int) {
		left, right := precedence, precedence+1
		switch {
		case precedence == bitwise || precedence == shift:
			left, right = product, product
		case associative:
			right = precedence
		}
		return p.write(x, left) + operator + p.write(y, right), precedence
	}
	switch x.Op {
	case sym.Load:
		return p.element(int(x.Index), x.X), operand
	case sym.Sample:
		return "sample(" + p.write(x.X, choice) + ")", operand
	case sym.Unknown:
		return "int(" + p.write(x.X, choice) + ")", operand
	case sym.Min, sym.FloatMin:
		return "min(" + p.write(x.X, choice) + ", " + p.write(x.Y, choice) + ")", operand
	case sym.Max, sym.FloatMax:
		return "max(" + p.write(x.X, choice) + ", " + p.write(x.Y, choice) + ")", operand
	case sym.Select:
		return p.write(x.X, either) + " ? " + p.write(x.Y, either) + " : " + p.write(x.Z, choice), choice
	case sym.Trips, sym.Reached:
		return "trips(" + p.name(x.X) + ")", operand
	case sym.Not:
		switch x.X.Op {
		case sym.Less:
			if x.X.Y.Uses&sym.UsesIter != 0 {
				return join(x.X.Y, " <= ", x.X.X, comparison, false)
			}
			return join(x.X.X, " >= ", x.X.Y, comparison, false)
		case sym.Equal:
			return join(x.X.X, " != ", x.X.Y, comparison, false)
		}
		return "!" + p.write(x.X, operand), operand
	case sym.Add, sym.Sub:
		return p.sum(x)
	case sym.Mul:
		if x.Y.Op == sym.Const {
			return join(x.Y, "*", x.X, product, x.X.Op == sym.Mul)
		}
	}
	op := infix[x.Op]
	return join(x.X, op.text, x.Y, op.precedence, x.Op == sym.And || x.Op == sym.Or)
}

// name returns the name of a leaf or work-item function, and "" for anything else.
func (p *printer) name(x *sym.Expr) string {
	along := func(name string, leaf *sym.Expr) string { return name + strconv.Itoa(int(leaf.Index)) }
	pair := func(a, b sym.Op) bool { return x.X.Op == a && x.Y.Op == b && x.X.Index == x.Y.Index }
	switch {
	case x.Op == sym.Const:
		return strconv.FormatInt(x.Value, 10)
	case x.Op == sym.FloatConst:
		return strconv.FormatFloat(math.Float64frombits(uint64(x.Value)), 'g', -1, 32)
	case x.Op == sym.Arg:
		param := p.kernel.Params[x.Index]
		return param.Name + member(param.Type, x.Value, int64(x.Type.Bits+7)/8)
	case x.Op == sym.ImageSize:
		return p.kernel.Params[x.Index].Name + [...]string{".width", ".height", ".depth", ".pixel"}[x.Value]
	case x.Op == sym.GlobalSize:
		return along("global", x)
	case x.Op == sym.LocalSize:
		return along("local", x)
	case x.Op == sym.GlobalOffset:
		return along("offset", x)
	case x.Op == sym.WorkDim:
		return "dims"
	case x.Op == sym.Item:
		return along("item", x)
	case x.Op == sym.Iter:
		return "k" + p.number(x)
	case x.Op == sym.Unknown && x.X == nil:
		return "?" + p.number(x)
	case x.Op == sym.Add && pair(sym.Item, sym.GlobalOffset):
		return along("gid", x.X)
	case x.Op == sym.Mod && pair(sym.Item, sym.LocalSize):
		return along("lid", x.X)
	case x.Op == sym.Div && pair(sym.Item, sym.LocalSize):
		return along("group", x.X)
	case x.Op == sym.Div && pair(sym.GlobalSize, sym.LocalSize):
		return along("groups", x.X)
	}
	return ""
}

func (p *printer) number(x *sym.Expr) string {
	if p.numbers[x] == 0 {
		p.counts[x.Op]++
		p.numbers[x] = p.counts[x.Op]
	}
	return strconv.Itoa(p.numbers[x])
}

// member names the size bytes at an offset of a value of type t, as in ".size.x".
func member(t *artifact.Type, offset, size int64) string {
	switch {
	case offset == 0 && size >= t.Size:
	case t.Kind == artifact.Vector && t.Len <= 4:
		return "." + string("xyzw"[offset/t.Elem.Size%4])
	case t.Kind == artifact.Vector:
		return fmt.Sprintf(".s%x", offset/t.Elem.Size)
	case t.Kind == artifact.Array && t.Elem.Size > 0:
		return fmt.Sprintf("[%d]", offset/t.Elem.Size) + member(t.Elem, offset%t.Elem.Size, size)
	default:
		for _, f := range t.Fields {
			if f.Offset <= offset && offset < f.Offset+f.Type.Size {
				return strings.TrimSuffix("."+f.Name, ".") + member(f.Type, offset-f.Offset, size)
			}
		}
	}
	return ""
}

// element writes the place at a byte offset of a buffer.
func (p *printer) element(param int, offset *sym.Expr) string {
	return p.place(param, offset, p.Const(1))
}

// place writes the size bytes at an offset of a buffer or image: in elements if it can.
func (p *printer) place(param int, offset, size *sym.Expr) string {
	name, t := p.kernel.Params[param].Name, p.kernel.Params[param].Type
	if p.kernel.Params[param].Kind == artifact.Image {
		switch {
		case offset.Op != sym.Mul || offset.Y != size || offset.X.Op == sym.Unknown:
			return "all of " + name
		case size.Op == sym.Mul:
			return name + "[row " + p.write(offset.X, choice) + "]"
		}
		return name + "[" + p.write(offset.X, choice) + "]"
	}
	base, within := offset, int64(0)
	if t.Size > 0 && offset.Op == sym.Const {
		within = (offset.Value%t.Size + t.Size) % t.Size
	} else if t.Size > 0 && offset.Op == sym.Add && offset.Y.Op == sym.Const {
		within = (offset.Y.Value%t.Size + t.Size) % t.Size
	}
	base = p.Op(sym.Sub, base, p.Const(within))
	index := p.divided(base, t.Size, new(int))
	switch {
	case index == nil || size.Op != sym.Const:
		return name + "[byte " + p.write(offset, choice) + "]"
	case size.Value > t.Size:
		return fmt.Sprintf("%s[%s, and the next %d]", name, p.write(index, choice), (size.Value-1)/t.Size)
	}
	return name + "[" + p.write(index, choice) + "]" + member(t, within, size.Value)
}

// divided returns x/n if x is plainly a multiple of n, and else nil.
func (p *printer) divided(x *sym.Expr, n int64, visits *int) *sym.Expr {
	const enough = 256
	*visits++
	if n <= 0 || *visits > enough {
		return nil
	}
	switch {
	case n == 1:
		return x
	case x.Op == sym.Const && x.Value%n == 0:
		return p.Const(x.Value / n)
	case x.Op == sym.Add, x.Op == sym.Sub:
		if a, b := p.divided(x.X, n, visits), p.divided(x.Y, n, visits); a != nil && b != nil {
			return p.Op(x.Op, a, b)
		}
	case x.Op == sym.Select:
		if a, b := p.divided(x.Y, n, visits), p.divided(x.Z, n, visits); a != nil && b != nil {
			return p.Select(x.X, a, b)
		}
	case x.Op == sym.Mul:
		if b := p.divided(x.Y, n, visits); b != nil {
			return p.Op(sym.Mul, x.X, b)
		}
		if a := p.divided(x.X, n, visits); a != nil {
			return p.Op(sym.Mul, a, x.Y)
		}
	}
	return nil
}
