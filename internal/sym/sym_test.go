package sym

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

// A sample is an expression with the value that it must have, worked out
// without simplifying anything. The value is nil where it is undefined.
type sample struct {
	expr  *Expr
	value *big.Int
}

type generator struct {
	Table
	*rand.Rand
	args [3]int64
}

var sampleTypes = []Type{{Bits: 8}, {Bits: 8, Signed: true}, {Bits: 16, Signed: true}, Int, {Bits: 32}, Long, Ulong}

func (g *generator) integer(depth int) sample {
	if depth == 0 {
		if i := g.IntN(6); i < 3 {
			return sample{g.New(Node{Op: Arg, Type: Int, Index: int32(i)}), big.NewInt(g.args[i])}
		}
		v := []int64{0, 1, -1, 2, 7, 255, 1 << 31}[g.IntN(7)]
		return sample{g.Const(v), big.NewInt(v)}
	}
	x, y := g.integer(g.IntN(depth)), g.integer(g.IntN(depth))
	if x.value == nil || y.value == nil {
		return sample{}
	}
	v := new(big.Int)
	switch op := []Op{Add, Add, Sub, Sub, Mul, Div, Mod, BitAnd, BitOr, BitXor, Min, Max, Wrap, Select}[g.IntN(14)]; op {
	case Wrap:
		t := sampleTypes[g.IntN(len(sampleTypes))]
		lo, _ := t.Bounds()
		v.Sub(x.value, big.NewInt(lo)).Mod(v, new(big.Int).Lsh(big.NewInt(1), uint(t.Bits))).Add(v, big.NewInt(lo))
		return sample{g.Wrap(t, x.expr), v}
	case Select:
		c := g.condition(depth-1, x, y)
		if c.value == nil {
			return sample{}
		}
		return sample{g.Select(c.expr, x.expr, y.expr), map[bool]*big.Int{true: x.value, false: y.value}[c.value.Sign() != 0]}
	case Min, Max:
		return sample{g.Op(op, x.expr, y.expr), map[bool]*big.Int{true: x.value, false: y.value}[(x.value.Cmp(y.value) < 0) == (op == Min)]}
	default:
		if (op == Div || op == Mod) && y.value.Sign() == 0 {
			return sample{}
		}
		map[Op]func(x, y *big.Int) *big.Int{
			Add: v.Add, Sub: v.Sub, Mul: v.Mul, Div: v.Quo, Mod: v.Rem, BitAnd: v.And, BitOr: v.Or, BitXor: v.Xor,
		}[op](x.value, y.value)
		return sample{g.Op(op, x.expr, y.expr), v}
	}
}

// condition compares x and y, and may join that with other conditions.
func (g *generator) condition(depth int, x, y sample) sample {
	if x.value == nil || y.value == nil {
		return sample{}
	}
	c := sample{g.Op(Less, x.expr, y.expr), big.NewInt(truth(x.value.Cmp(y.value) < 0))}
	if g.IntN(3) == 0 {
		c = sample{g.Op(Equal, x.expr, y.expr), big.NewInt(truth(x.value.Cmp(y.value) == 0))}
	}
	if depth > 0 && g.IntN(2) == 0 {
		d := g.condition(depth-1, g.integer(depth-1), x)
		switch {
		case d.value == nil:
		case g.IntN(2) == 0:
			c = sample{g.Op(And, c.expr, d.expr), new(big.Int).And(c.value, d.value)}
		default:
			c = sample{g.Op(Or, c.expr, d.expr), new(big.Int).Or(c.value, d.value)}
		}
	}
	if g.IntN(2) == 0 {
		c = sample{g.Not(c.expr), big.NewInt(1 - c.value.Int64())}
	}
	return c
}

func TestSimplifyingAndStoringKeepValues(t *testing.T) {
	const rounds = 30000
	checked := 0
	for seed := range uint64(rounds) {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		for i := range g.args {
			g.args[i] = int64(int32(g.Uint32()) >> g.IntN(32))
		}
		s := g.integer(4)
		if s.value == nil {
			continue
		}
		var listing Listing
		line := listing.Add(s.expr)
		var table Table
		exprs, err := table.Parse(listing.Lines)
		if err != nil {
			t.Fatal(err)
		}
		point := NewPoint(table.Len(), func(x *Expr) (int64, bool) { return g.args[x.Index], true })
		if got, known := point.Eval(exprs[line]); known {
			checked++
			if s.value.Cmp(big.NewInt(got)) != 0 {
				t.Fatalf("seed %d: got %d, want %d of\n%s", seed, got, s.value, strings.Join(listing.Lines, "\n"))
			}
		}
	}
	if checked < rounds/2 {
		t.Errorf("only %d expressions had a value", checked)
	}
}

func TestTrips(t *testing.T) {
	var table Table
	k, c := table.New(Node{Op: Iter, Serial: 1}), table.Const
	for want, again := range map[int64]*Expr{
		0:    table.Op(Less, k, c(0)),
		34:   table.Op(Less, table.Op(Mul, k, c(3)), c(100)),
		25:   table.Not(table.Op(Equal, table.Op(Mul, k, c(4)), c(100))),
		7:    table.Op(Less, c(0), table.Op(Shr, c(64), k)),
		1000: table.Op(Less, table.Op(Mul, k, k), c(1000*1000)),
		-1:   table.Op(Less, c(-1), k),
	} {
		if got, certain := NewPoint(table.Len(), nil).Trips(k, again); got != want || !certain {
			t.Errorf("got %d trips (certain: %t), want %d", got, certain, want)
		}
	}
}

func TestParseRefusesMalformedLines(t *testing.T) {
	for _, line := range []string{"", "plus 0 0", "add 0", "add 0 1", "item 3", "wrap i7 0", "const x", "trips 0 0", "arg  0 0"} {
		if _, err := new(Table).Parse([]string{"const 1", line}); err == nil {
			t.Errorf("%q was accepted", line)
		}
	}
}
