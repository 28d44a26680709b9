package preprocess

// Evaluation of conditions.
//
// Every value carries the device macros that it depends on. Invariant: on any
// device that agrees with the assumptions about those, the value is the same.
// An operand that alone settles || or && brings only its own dependencies:
//
//	#if defined(cl_amd_fp64) || defined(cl_khr_fp64)
//
// assumes that cl_khr_fp64 is defined, and nothing about cl_amd_fp64.

import (
	"math/big"
	"slices"

	"github.com/hpart/hpart/compiler/internal/token"
)

// intmaxBits is the width of intmax_t: OpenCL C reserves long long for 128 bits,
// and devices' compilers evaluate conditions in it.
const intmaxBits = 128

var (
	zero, one = big.NewInt(0), big.NewInt(1)
	modulus   = new(big.Int).Lsh(one, intmaxBits)
)

type value struct {
	n        *big.Int // never modified
	unsigned bool
	depends  *dependency
	fault    token.Pos // of a division by zero, which matters only if the value does
}

// A dependency is a device macro, or the union of two dependencies.
type dependency struct {
	macro       string
	left, right *dependency
}

func dependencyOn(macro string) *dependency {
	if macro == "" {
		return nil
	}
	return &dependency{macro: macro}
}

func union(a, b *dependency) *dependency {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return &dependency{left: a, right: b}
}

func (p *preprocessor) assumeAll(d *dependency, pos token.Pos) {
	switch {
	case d == nil:
	case d.macro != "":
		p.assume(d.macro, pos)
	default:
		p.assumeAll(d.left, pos)
		p.assumeAll(d.right, pos)
	}
}

func truth(b bool, depends *dependency) value {
	if b {
		return value{n: one, depends: depends}
	}
	return value{n: zero, depends: depends}
}

func (v value) isTrue() bool { return v.n.Sign() != 0 }

// wrap reduces v to the range of its type.
func (v value) wrap() value {
	if v.n.BitLen() < intmaxBits && (v.n.Sign() >= 0 || !v.unsigned) {
		return v
	}
	v.n = new(big.Int).Mod(v.n, modulus)
	if !v.unsigned && v.n.BitLen() == intmaxBits {
		v.n.Sub(v.n, modulus)
	}
	return v
}

// after returns v as a value that also needed earlier to be evaluated.
func (v value) after(earlier value) value {
	v.depends = union(earlier.depends, v.depends)
	if earlier.fault != 0 {
		v.fault = earlier.fault
	}
	return v
}

// decide evaluates a condition and records what its outcome assumes.
func (p *preprocessor) decide(root *node, usesVersion bool, pos token.Pos) bool {
	v := p.evaluate(root, p.cfg.Device.Version)
	if v.fault != 0 {
		p.errorf(v.fault, "division by zero in the condition")
		return false
	}
	p.assumeAll(v.depends, pos)
	if !usesVersion {
		return v.isTrue()
	}
	least := slices.Index(versions, p.cfg.Device.Version)
	for ; least > 0; least-- {
		earlier := p.evaluate(root, versions[least-1])
		if earlier.fault != 0 || earlier.isTrue() != v.isTrue() {
			break
		}
		p.assumeAll(earlier.depends, pos)
	}
	p.assumeVersion(versions[least], pos)
	return v.isTrue()
}

func (p *preprocessor) evaluate(n *node, version int64) value {
	p.spend(n.pos, costExpansion)
	switch {
	case n.isVersion:
		return value{n: big.NewInt(version)}
	case n.op == "":
		return n.leaf
	}
	a := p.evaluate(n.operands[0], version)
	if len(n.operands) == 1 {
		return unary(n.op, a)
	}
	b := p.evaluate(n.operands[1], version)
	switch n.op {
	case "?":
		otherwise := p.evaluate(n.operands[2], version)
		unsigned := b.unsigned || otherwise.unsigned
		if !a.isTrue() {
			b = otherwise
		}
		b.unsigned = unsigned
		return b.wrap().after(a)
	case ",":
		return b.after(a)
	case "&&", "||":
		return logical(n.op == "||", a, b)
	}
	v := arithmetic(n, a, b)
	return v.wrap().after(b).after(a)
}

func unary(op string, a value) value {
	switch op {
	case "-":
		a.n = new(big.Int).Neg(a.n)
	case "~":
		a.n = new(big.Int).Not(a.n)
	case "!":
		return truth(!a.isTrue(), nil).after(a)
	}
	return a.wrap()
}

// logical evaluates ||, which a true operand settles, or &&, which a false one does.
func logical(settling bool, a, b value) value {
	settles := func(v value) bool { return v.fault == 0 && v.isTrue() == settling }
	switch {
	case a.fault != 0:
		return a
	case settles(a) && (a.depends == nil || !settles(b) || b.depends != nil):
		return truth(settling, a.depends)
	case settles(b):
		return truth(settling, b.depends)
	}
	return truth(!settling, nil).after(b).after(a)
}

func arithmetic(n *node, a, b value) value {
	if n.op == "<<" || n.op == ">>" {
		count := uint(intmaxBits)
		if b.n.IsUint64() {
			count = uint(min(b.n.Uint64(), intmaxBits))
		}
		if n.op == "<<" {
			return value{n: new(big.Int).Lsh(a.n, count), unsigned: a.unsigned}
		}
		return value{n: new(big.Int).Rsh(a.n, min(count, intmaxBits-1)), unsigned: a.unsigned}
	}
	unsigned := a.unsigned || b.unsigned
	a.unsigned, b.unsigned = unsigned, unsigned
	x, y := a.wrap().n, b.wrap().n
	if orders, ok := comparisons[n.op]; ok {
		return truth(orders[x.Cmp(y)+1], nil)
	}
	if (n.op == "/" || n.op == "%") && y.Sign() == 0 {
		return value{n: zero, unsigned: unsigned, fault: n.pos}
	}
	return value{n: operations[n.op](new(big.Int), x, y), unsigned: unsigned}
}

// comparisons gives each operator's result for less, equal and greater.
var comparisons = map[string][3]bool{
	"<": {true, false, false}, "<=": {true, true, false}, "==": {false, true, false},
	">": {false, false, true}, ">=": {false, true, true}, "!=": {true, false, true},
}

var operations = map[string]func(z, x, y *big.Int) *big.Int{
	"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "/": (*big.Int).Quo, "%": (*big.Int).Rem,
	"&": (*big.Int).And, "|": (*big.Int).Or, "^": (*big.Int).Xor,
}
