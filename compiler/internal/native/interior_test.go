package native_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler"
	hpart "github.com/hpart/hpart/runtime"
)

var formulasFlag = flag.Int("formulas", 16, "how many random kernels the test of the interior runs; that of packed bytes runs a quarter")

// A formula is a ulong of the work-item's id i and the arguments a, b and c: in OpenCL C, and in Go.
type formula struct {
	text  string
	value func(at *[4]uint64) uint64
}

func variable(n int) formula {
	return formula{"iabc"[n : n+1], func(at *[4]uint64) uint64 { return at[n] }}
}

func number(n int64) formula {
	return formula{fmt.Sprintf("%dL", n), func(*[4]uint64) uint64 { return uint64(n) }}
}

type integer interface {
	int32 | uint32 | int64 | uint64
}

// operations returns those on x and y of type T, which has the unsigned twin U. None overflows or divides by zero.
func operations[T integer]() map[string]func(x, y T) T {
	truth := map[bool]T{true: 1}
	return map[string]func(x, y T) T{
		"(U)x + (U)y":      func(x, y T) T { return x + y },
		"(U)x - (U)y":      func(x, y T) T { return x - y },
		"(U)x * 3":         func(x, _ T) T { return x * 3 },
		"(U)x - 2":         func(x, _ T) T { return x - 2 },
		"min(x, y)":        func(x, y T) T { return min(x, y) },
		"max(x, y)":        func(x, y T) T { return max(x, y) },
		"x / (y & -2 | 2)": func(x, y T) T { return x / (y&^1 | 2) },
		"x % (y & -2 | 2)": func(x, y T) T { return x % (y&^1 | 2) },
		"x >> (y & 7)":     func(x, y T) T { return x >> (y & 7) },
		"x & y":            func(x, y T) T { return x & y },
		"x & (U)y - 1":     func(x, y T) T { return x & (y - 1) },
		"x ^ y":            func(x, y T) T { return x ^ y },
		"x < y":            func(x, y T) T { return truth[x < y] },
		"x <= y":           func(x, y T) T { return truth[x <= y] },
		"x == y":           func(x, y T) T { return truth[x == y] },
		"x != y ? x : 0":   func(x, y T) T { return x * truth[x != y] },
		"x > y ? 0 : x":    func(x, y T) T { return x * truth[x <= y] },
	}
}

func apply[T integer](r *rand.Rand, name string, x, y formula) formula {
	all := operations[T]()
	texts := slices.Sorted(maps.Keys(all))
	text := texts[r.IntN(len(texts))]
	unsigned := "u" + strings.TrimPrefix(name, "u")
	spelled := strings.NewReplacer("max", "max", "U", unsigned, "x", "(("+name+")"+x.text+")", "y", "(("+name+")"+y.text+")").Replace(text)
	operation := all[text]
	return formula{"(ulong)(" + name + ")(" + spelled + ")", func(at *[4]uint64) uint64 {
		return uint64(operation(T(x.value(at)), T(y.value(at))))
	}}
}

// randomFormula returns one that depends on the id through a + i or a - i.
func randomFormula(r *rand.Rand, depth int) formula {
	if depth == 0 {
		step := []int64{1, 1, 1, 2, -1, -3}[r.IntN(6)]
		return formula{fmt.Sprintf("(a + i * %d)", step), func(at *[4]uint64) uint64 { return at[1] + at[0]*uint64(step) }}
	}
	x := randomFormula(r, depth-1)
	y := []formula{variable(2), variable(2), variable(3), number(127), number(128), number(200), randomFormula(r, r.IntN(depth))}[r.IntN(7)]
	if r.IntN(4) == 0 {
		x, y = y, x
	}
	switch r.IntN(6) {
	case 0:
		return apply[int64](r, "long", x, y)
	case 1:
		return apply[uint64](r, "ulong", x, y)
	case 2, 3:
		return apply[uint32](r, "uint", x, y)
	}
	return apply[int32](r, "int", x, y)
}

// nearAnEdge returns a number near one at which comparisons, quotients or extensions jump.
func nearAnEdge(r *rand.Rand) uint64 {
	edge := []uint64{0, 0, 0, 0, 1 << 31, 1 << 32, 1<<31 - 1<<20, 1<<32 - 1<<21, 1 << 63}[r.IntN(9)]
	if r.IntN(4) == 0 {
		return edge + 32<<r.IntN(4)
	}
	return edge + r.Uint64N(600) - 300
}

func TestTheInteriorEndsAtEveryEdge(t *testing.T) {
	const items, launches, together = 333, 300, 2
	ctx := open(t, hpart.BackendNative)
	for seed := range uint64(*formulasFlag) {
		r := rand.New(rand.NewPCG(seed, 0))
		formulas := make([]formula, together)
		source := "kernel void k(global ulong *out, ulong a, ulong b, ulong c) { ulong i = get_global_id(0);\n"
		for n := range formulas {
			formulas[n] = randomFormula(r, 1+r.IntN(3))
			source += fmt.Sprintf("out[%d + i] = %s;\n", n*items, formulas[n].text)
		}
		kernel := hpart.NewProgram(compile(t, source+"}", compiler.Options{})).Kernel("k")
		out := make([]uint64, together*items)
		for range launches {
			at := [4]uint64{0, nearAnEdge(r), nearAnEdge(r), nearAnEdge(r)}
			err := ctx.Run(kernel, hpart.Range{Global: [3]int{items}}, hpart.Buffer(out), hpart.Value(at[1]), hpart.Value(at[2]), hpart.Value(at[3]))
			if err != nil {
				t.Fatal(err)
			}
			for n, got := range out {
				at[0] = uint64(n % items)
				f := formulas[n/items]
				if want := f.value(&at); got != want {
					t.Fatalf("seed %d: %s is %#x, not %#x, where i, a, b and c are %#x", seed, f.text, got, want, at)
				}
			}
		}
	}
}
