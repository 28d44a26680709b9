package sym

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ops gives each operation its stored name, its number of operands and which of
// Type, Index, Value and Serial it has.
var ops = [numOps]struct {
	name     string
	operands int
	fields   string
}{
	Const: {"const", 0, "v"}, Arg: {"arg", 0, "tiv"}, ImageSize: {"image_size", 0, "iv"},
	GlobalSize: {"global_size", 0, "i"}, LocalSize: {"local_size", 0, "i"},
	GlobalOffset: {"global_offset", 0, "i"}, WorkDim: {"work_dim", 0, ""}, Item: {"item", 0, "i"},
	Iter: {"iter", 0, "s"}, Unknown: {"unknown", 0, "ts"}, Load: {"load", 1, "tis"},
	Add: {"add", 2, ""}, Sub: {"sub", 2, ""}, Mul: {"mul", 2, ""}, Div: {"div", 2, ""},
	Mod: {"mod", 2, ""}, Shl: {"shl", 2, ""}, Shr: {"shr", 2, ""}, BitAnd: {"bit_and", 2, ""},
	BitOr: {"bit_or", 2, ""}, BitXor: {"bit_xor", 2, ""}, Min: {"min", 2, ""}, Max: {"max", 2, ""},
	Wrap: {"wrap", 1, "t"}, Narrow: {"narrow", 1, "t"},
	Select: {"select", 3, ""}, Less: {"less", 2, ""}, Equal: {"equal", 2, ""},
	Not: {"not", 1, ""}, And: {"and", 2, ""}, Or: {"or", 2, ""},
	Reached: {"reached", 2, ""}, Trips: {"trips", 2, ""},
	Sample: {"sample", 3, "t"}, FloatConst: {"float_const", 0, "v"}, ToFloat: {"to_float", 1, ""},
	FloatAdd: {"float_add", 2, ""}, FloatSub: {"float_sub", 2, ""}, FloatMul: {"float_mul", 2, ""},
	FloatDiv: {"float_div", 2, ""}, FloatMin: {"float_min", 2, ""}, FloatMax: {"float_max", 2, ""},
}

// The stored names of a Wrap that can overflow, and of an Unknown with an operand.
const (
	overflowName = "overflow"
	roundedName  = "rounded"
)

// String returns a name such as "i32", "u8" or "f64".
func (t Type) String() string {
	switch {
	case t.Float:
		return "f" + strconv.Itoa(int(t.Bits))
	case t.Signed:
		return "i" + strconv.Itoa(int(t.Bits))
	}
	return "u" + strconv.Itoa(int(t.Bits))
}

// A Listing is the stored form of expressions: one line a node, such as
// "add 3 4", where operands are the numbers of earlier lines.
type Listing struct {
	Lines  []string
	number map[*Expr]int
}

// Add lists e unless it is listed already, and returns its line's number.
func (l *Listing) Add(e *Expr) int {
	if n, ok := l.number[e]; ok {
		return n
	}
	words := []string{ops[e.Op].name}
	if e.CanOverflow() {
		words[0] = overflowName
	}
	if e.Op == Unknown && e.X != nil {
		words[0] = roundedName
	}
	for _, field := range ops[e.Op].fields {
		switch field {
		case 't':
			words = append(words, e.Type.String())
		case 'i':
			words = append(words, strconv.Itoa(int(e.Index)))
		case 'v':
			words = append(words, strconv.FormatInt(e.Value, 10))
		case 's':
			words = append(words, strconv.Itoa(int(e.Serial)))
		}
	}
	for _, x := range []*Expr{e.X, e.Y, e.Z} {
		if x != nil {
			words = append(words, strconv.Itoa(l.Add(x)))
		}
	}
	if l.number == nil {
		l.number = make(map[*Expr]int)
	}
	l.number[e] = len(l.Lines)
	l.Lines = append(l.Lines, strings.Join(words, " "))
	return len(l.Lines) - 1
}

// Parse rebuilds the lines of a Listing, and returns the expression of each.
func (t *Table) Parse(lines []string) ([]*Expr, error) {
	exprs := make([]*Expr, 0, len(lines))
	for _, line := range lines {
		n, err := parseNode(strings.Split(line, " "), exprs)
		if err != nil {
			return nil, fmt.Errorf("expression %q: %w", line, err)
		}
		exprs = append(exprs, t.intern(n))
	}
	return exprs, nil
}

func parseNode(words []string, earlier []*Expr) (Node, error) {
	var n Node
	extraOperands := 0
	switch words[0] {
	case overflowName:
		words[0] = ops[Wrap].name
		n.Value = overflows
	case roundedName:
		words[0] = ops[Unknown].name
		extraOperands = 1
	}
	for n.Op < numOps && ops[n.Op].name != words[0] {
		n.Op++
	}
	if n.Op == numOps {
		return n, errors.New("unknown operation")
	}
	fields := ops[n.Op].fields + "xyz"[:ops[n.Op].operands+extraOperands]
	if len(words) != 1+len(fields) {
		return n, errors.New("wrong number of operands")
	}
	for i, field := range fields {
		word := words[i+1]
		if field == 't' && word != "" {
			n.Type = Type{Signed: word[0] == 'i', Float: word[0] == 'f'}
			word = word[1:]
		}
		v, err := strconv.ParseInt(word, 10, 64)
		if err != nil || field != 'v' && (v < 0 || v != int64(int32(v))) {
			return n, fmt.Errorf("bad number %q", word)
		}
		switch field {
		case 't':
			if !slices.Contains([]int64{1, 8, 16, 24, 32, 64}, v) {
				return n, errors.New("unknown type")
			}
			n.Type.Bits = uint8(v)
		case 'i':
			n.Index = int32(v)
		case 'v':
			n.Value = v
		case 's':
			n.Serial = int32(v)
		default:
			if v >= int64(len(earlier)) {
				return n, errors.New("operand comes later")
			}
			*[]**Expr{&n.X, &n.Y, &n.Z}[field-'x'] = earlier[v]
		}
	}
	switch n.Op {
	case GlobalSize, LocalSize, GlobalOffset, Item:
		if n.Index > 2 {
			return n, errors.New("no such dimension")
		}
	case Reached, Trips:
		if n.X.Op != Iter {
			return n, errors.New("not a loop counter")
		}
	}
	return n, nil
}

// Import copies an expression of another table. Copies remembers those made so far.
func (t *Table) Import(e *Expr, copies map[*Expr]*Expr) *Expr {
	if e == nil {
		return nil
	}
	c, ok := copies[e]
	if !ok {
		n := e.Node
		n.X = t.Import(n.X, copies)
		n.Y = t.Import(n.Y, copies)
		n.Z = t.Import(n.Z, copies)
		c = t.intern(n)
		copies[e] = c
	}
	return c
}
