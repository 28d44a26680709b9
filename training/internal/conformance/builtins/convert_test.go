//go:build linux

package builtins

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/x448/float16"

	"github.com/hpart/hpart/training/internal/conformance/bare"
)

// A format is one of the floating types.
type format struct{ fraction, exponent int }

var formats = map[string]format{"half": {10, 15}, "float": {23, 127}, "double": {52, 1023}}

// roundToInteger rounds a finite x.
func roundToInteger(x *big.Float, mode string) *big.Int {
	cut, accuracy := x.Int(nil)
	rest := new(big.Float).Sub(x, new(big.Float).SetInt(cut))
	tie := rest.Abs(rest).Cmp(big.NewFloat(0.5))
	away := map[string]bool{"_rte": tie > 0 || tie == 0 && cut.Bit(0) == 1, "_rtp": x.Sign() > 0, "_rtn": x.Sign() < 0}
	if accuracy != big.Exact && away[mode] {
		return sum(cut, big.NewInt(int64(x.Sign())))
	}
	return cut
}

func (f format) round(x *big.Float, mode string) float64 {
	nearest, _ := x.Float64()
	if x.IsInf() || x.Sign() == 0 {
		return nearest
	}
	unit := max(x.MantExp(nil)-1, 1-f.exponent) - f.fraction
	size := math.Abs(math.Ldexp(float64(roundToInteger(new(big.Float).SetMantExp(x, -unit), mode).Int64()), unit))
	if greatest := math.Ldexp(2-math.Ldexp(1, -f.fraction), f.exponent); size > greatest {
		size = greatest
		if mode == "_rte" || mode == "_rtp" && x.Sign() > 0 || mode == "_rtn" && x.Sign() < 0 {
			size = math.Inf(1)
		}
	}
	return math.Copysign(size, float64(x.Sign()))
}

// A conversion's want returns the bits that it gives for x, which is nil for NaN, and whether those are defined.
type conversion struct {
	call string
	want func(x *big.Float) (bits uint64, defined bool)
}

func toInteger(to integer, suffix, mode string, fromReal bool) conversion {
	saturates := suffix == "_sat"
	return conversion{"convert_" + to.name + suffix + mode + "(x)", func(x *big.Float) (uint64, bool) {
		if x == nil {
			return 0, saturates
		}
		if x.IsInf() {
			x = big.NewFloat(float64(x.Sign()) * 1e30)
		}
		exact := roundToInteger(x, mode)
		if saturates {
			exact = to.saturate(exact)
		}
		return low(to.value(low(exact, 64)), 64), !fromReal || exact.Cmp(to.saturate(exact)) == 0
	}}
}

// toReal gives the bits of a double, and the kernel turns each NaN into 1.
func toReal(call string, to format, mode string) conversion {
	return conversion{"bits(" + call + ")", func(x *big.Float) (uint64, bool) {
		if x == nil {
			return 1, true
		}
		return math.Float64bits(to.round(x, mode)), true
	}}
}

func conversions(fromReal bool) (all []conversion) {
	modes := []string{"_rte", "_rtz", "_rtp", "_rtn"}
	for _, to := range integers {
		all = append(all, toInteger(to, "", "", fromReal), toInteger(to, "_sat", "", fromReal))
		for i, mode := range modes {
			if fromReal {
				all = append(all, toInteger(to, "_sat", mode, true))
			}
			if fromReal && i%2 == int(to.bits/32)%2 {
				all = append(all, toInteger(to, "", mode, true))
			}
		}
	}
	for _, mode := range modes {
		for name, to := range formats {
			all = append(all, toReal("convert_"+name+mode+"(x)", to, mode))
		}
		if fromReal {
			all = append(all, toReal("(vstore_half"+mode+"(x, i, halves), vload_half(i, halves))", formats["half"], mode))
		}
	}
	return all
}

// interestingReal is often at, or just beside, a tie or a limit of some type.
func interestingReal(dice *rand.Rand) float64 {
	x := float64(int64(interestingWord(dice)))
	switch dice.IntN(5) {
	case 0:
		return specials[float32]()[dice.IntN(len(specials[float32]()))]
	case 1:
		return randomReal[float64](dice)
	case 2:
		x = math.Ldexp(float64(dice.IntN(1<<13)-1<<12), dice.IntN(46)-38)
	case 3:
		x = []float64{x + 0.5, 2 * x, 65520, float64(dice.Int32N(1<<26)) * 0x1p103, float64(dice.Int32N(99)) * 0x1p-151}[dice.IntN(5)]
	}
	return x * []float64{1, 1, 1 + 0x1p-52, 1 - 0x1p-53, 1 + 0x1p-23, 1 - 0x1p-24}[dice.IntN(6)]
}

// checkConversions converts load, an expression of the ulong called word. exact gives its value.
func checkConversions(t *testing.T, typeName, load string, in []uint64, exact func(uint64) *big.Float) {
	_, fromReal := formats[typeName]
	all := conversions(fromReal)
	var stores strings.Builder
	for k, c := range all {
		fmt.Fprintf(&stores, "out[%d + i] = %s;\n", k*len(in), c.call)
	}
	source := fmt.Sprintf(`#pragma OPENCL EXTENSION cl_khr_fp16 : enable
		ulong bits(double x) { return x == x ? as_ulong(x) : 1; }
		kernel void test(global const ulong *in, global ulong *out, global half *halves) {
			size_t i = get_global_id(0);
			ulong word = in[i];
			%s x = %s;
			%s
		}`, typeName, load, &stores)
	out := make([]uint64, len(all)*len(in))
	run(t, build(t, bare.Toolchains(widest())[0], source), len(in), buffer(in), buffer(out), buffer(make([]uint16, len(in))))
	for k, c := range all {
		for i, w := range in {
			if want, defined := c.want(exact(w)); defined && out[k*len(in)+i] != want {
				t.Errorf("%s is %#x, not %#x, for x = %v", c.call, out[k*len(in)+i], want, exact(w))
				break
			}
		}
	}
}

func exactReal(x float64) *big.Float {
	if math.IsNaN(x) {
		return nil
	}
	return big.NewFloat(x)
}

func TestConversions(t *testing.T) {
	dice := rand.New(rand.NewPCG(5, 6))
	var words, floats, doubles []uint64
	for range 2000 {
		x := interestingReal(dice)
		words = append(words, interestingWord(dice))
		floats = append(floats, uint64(math.Float32bits(float32(x))))
		doubles = append(doubles, math.Float64bits(x))
	}
	check := func(typeName, load string, in []uint64, exact func(uint64) *big.Float) {
		t.Run(typeName, func(t *testing.T) {
			t.Parallel()
			checkConversions(t, typeName, load, in, exact)
		})
	}
	for _, from := range integers {
		check(from.name, "word", words, func(w uint64) *big.Float { return new(big.Float).SetInt(from.value(w)) })
	}
	check("float", "as_float((uint)word)", floats, func(w uint64) *big.Float { return exactReal(float64(math.Float32frombits(uint32(w)))) })
	check("double", "as_double(word)", doubles, func(w uint64) *big.Float { return exactReal(math.Float64frombits(w)) })
}

func TestEveryHalf(t *testing.T) {
	t.Parallel()
	const source = `#pragma OPENCL EXTENSION cl_khr_fp16 : enable
		kernel void test(global const half *in, global float *wide, global half *next) {
			size_t i = get_global_id(0);
			wide[i] = vload_half(i, in);
			next[i] = nextafter(in[i], (half)INFINITY);
		}`
	in, wide, next := make([]float16.Float16, 1<<16), make([]float32, 1<<16), make([]float16.Float16, 1<<16)
	for i := range in {
		in[i] = float16.Frombits(uint16(i))
	}
	run(t, build(t, bare.Toolchains(widest())[0], source), len(in), buffer(in), buffer(wide), buffer(next))
	for i, h := range in {
		if !same(float64(wide[i]), float64(h.Float32())) {
			t.Fatalf("the half %#x is %v, not %v", i, wide[i], h)
		}
		want := math.NaN()
		if !h.IsNaN() {
			want = formats["half"].round(big.NewFloat(max(float64(h.Float32()), -1e9)+0x1p-30), "_rtp")
		}
		if !same(float64(next[i].Float32()), want) {
			t.Fatalf("the half after %v is %v, not %v", h, next[i], want)
		}
	}
}

func same(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

// Some C compilers take the two conversions for none.
func TestNarrowingThenWideningRounds(t *testing.T) {
	t.Parallel()
	const source = `kernel void test(global const double2 *in, global double2 *varying, global double2 *uniform) {
		varying[get_global_id(0)] = convert_double2(convert_float2(in[get_global_id(0)]));
		uniform[0] = convert_double2(convert_float2(in[0]));
	}`
	for _, toolchain := range bare.Toolchains(widest(), "gcc") {
		in, varying, uniform := slices.Repeat([]float64{0.1}, 64), make([]float64, 64), make([]float64, 2)
		run(t, build(t, toolchain, source), len(in)/2, buffer(in), buffer(varying), buffer(uniform))
		for _, got := range append(varying, uniform...) {
			if got != float64(float32(0.1)) {
				t.Fatalf("%s: got %v", toolchain, got)
			}
		}
	}
}

// gcc 12 makes a truncation of the two conversions, which keeps the sign of a zero.
func TestAZeroThatWasAnIntegerIsPositive(t *testing.T) {
	const items = 40
	for _, toolchain := range bare.Toolchains(widest(), "gcc") {
		program := build(t, toolchain, `kernel void test(global const float *in, global float4 *out) {
			size_t i = get_global_id(0);
			out[i] = (float4)((int)in[i], (int)ceil(in[0]), (long)ceil(in[1]), (double)(long)ceil((double)in[2]));
		}`)
		in, out := make([]float32, items), make([][4]uint32, items)
		for i := range in {
			in[i] = -0.5
		}
		run(t, program, items, buffer(in), buffer(out))
		for i, got := range out {
			if got != [4]uint32{} {
				t.Fatalf("%s: work-item %d has the bits %#x", toolchain, i, got)
			}
		}
	}
}
