//go:build linux

package builtins

import (
	"bytes"
	_ "embed"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/hpart/hpart/training/internal/conformance/bare"
)

//go:embed testdata/reference.c
var referenceSource string

// A function is an expression in OpenCL C of x, y and z, which have the type T, and
// of the int n. It may assign to the T called other and the int called count.
type function struct {
	call      string
	reference string // in C, of long doubles
	bound     float64
}

// rounded is the bound of a correctly rounded result, and allows for the reference's own rounding.
const rounded = 0.501

// inLibm returns functions that the C library has under the same names.
func inLibm(bound float64, args, names string) (all []function) {
	for name := range strings.FieldsSeq(names) {
		all = append(all, function{name + args, name + "l" + args, bound})
	}
	return all
}

// The bounds are the specification's, in units in the last place.
var functions = slices.Concat(
	inLibm(0, "(x)", "ceil fabs floor logb rint round trunc"),
	inLibm(rounded, "(x)", "sqrt"),
	inLibm(2, "(x)", "cbrt log1p"),
	inLibm(3, "(x)", "exp exp2 exp10 expm1 log log2 log10"),
	inLibm(4, "(x)", "acos acosh asin asinh cos cosh sin sinh"),
	inLibm(5, "(x)", "atan atanh tan tanh"),
	inLibm(16, "(x)", "erf erfc tgamma"),
	inLibm(0, "(x, y)", "copysign fmod remainder"),
	inLibm(rounded, "(x, y)", "fdim"),
	inLibm(4, "(x, y)", "hypot"),
	inLibm(6, "(x, y)", "atan2"),
	inLibm(16, "(x, y)", "pow"),
	inLibm(rounded, "(x, y, z)", "fma"),
	inLibm(rounded, "(x, n)", "ldexp"),
	[]function{
		{"rsqrt(x)", "1 / sqrtl(x)", 2},
		{"sinpi(x)", "sin_pi(x)", 4},
		{"cospi(x)", "cos_pi(x)", 4},
		{"tanpi(x)", "sin_pi(x) / cos_pi(x)", 6},
		{"asinpi(x)", "asinl(x) / M_PIl", 5},
		{"acospi(x)", "acosl(x) / M_PIl", 5},
		{"atanpi(x)", "atanl(x) / M_PIl", 5},
		{"atan2pi(x, y)", "atan2l(x, y) / M_PIl", 6},
		{"powr(x, y)", "pow_r(x, y)", 16},
		{"pown(x, n)", "powl(x, n)", 16},
		{"rootn(x, n)", "root_n(x, n)", 16},
		{"sincos(x, &other)", "sinl(x)", 4},
		{"sincos(x, &other), other", "cosl(x)", 4},
		{"lgamma(x)", "lgammal(x)", 16}, // the specification gives no bound
		{"lgamma_r(x, &count), count", "gamma_sign(x)", 0},
		{"fract(x, &other)", "fraction(x)", rounded},
		{"fract(x, &other), other", "floorl(x)", 0},
		{"modf(x, &other)", "modfl(x, &y)", 0},
		{"modf(x, &other), other", "truncl(x)", 0},
		{"frexp(x, &count)", "frexpl(x, &n)", 0},
		{"frexp(x, &count), count", "exponent(x)", 0},
		{"ilogb(x)", "x == 0 ? INT_MIN : isfinite(x) ? ilogbl(x) : INT_MAX", rounded},
		{"remquo(x, y, &count)", "remainderl(x, y)", 0},
		{"remquo(x, y, &count), count", "quotient(x, y)", 0},
		{"nextafter(x, y)", "BY_TYPE(nextafterf(x, y), nextafter(x, y))", 0},
		// Adding 0 hides which of two zeros was chosen.
		{"fmin(x, y) + 0", "fminl(x, y) + 0", 0},
		{"fmax(x, y) + 0", "fmaxl(x, y) + 0", 0},
		{"minmag(x, y) + 0", "fminmagl(x, y) + 0", 0},
		{"maxmag(x, y) + 0", "fmaxmagl(x, y) + 0", 0},
		{"clamp(x, (T)-2, (T)3)", "fminl(fmaxl(x, -2), 3)", 0},
		{"degrees(x)", "x * 180 / M_PIl", 2},
		{"radians(x)", "x * M_PIl / 180", 2},
		{"sign(x)", "isnan(x) ? 0 : x == 0 ? x : copysignl(1, x)", 0},
		{"step(x, y)", "!(y < x)", 0},
		{"smoothstep((T)0, (T)2, fabs(x))", "(x = isnan(x) ? 0 : fminl(fabsl(x) / 2, 1), x * x * (3 - 2 * x))", 4},
		{"mix((T)0.5, (T)2.5, fabs(x))", "0.5 + 2 * fabsl(x)", 1},
		{"length((T3)(x, y, z))", "sqrtl(x * x + y * y + z * z)", 4},
		{"distance((T2)(x, 0), (T2)(y, z))", "sqrtl((x - y) * (x - y) + z * z)", 4},
		{"normalize((T2)(x, y)).x", "isunordered(x, y) ? NAN : isinf(x) ? copysignl(isinf(y) ? M_SQRT1_2l : 1, x) : x == 0 ? x : x / hypotl(x, y)", 4},
		{
			"isnan(x) + 2 * isinf(x) + 4 * isfinite(x) + 8 * isnormal(x) + 16 * signbit(x) + 32 * islessgreater(x, y) + 64 * isordered(x, y)",
			"!!isnan(x) + 2 * !!isinf(x) + 4 * !!isfinite(x) + 8 * !!isnormal((T)x) + 16 * !!signbit(x) + 32 * (x < y || x > y) + 64 * !isunordered(x, y)", 0,
		},
		{
			"isequal(x, y) + 2 * isnotequal(x, y) + 4 * isless(x, y) + 8 * islessequal(x, y) + 16 * isgreater(x, y) + 32 * isgreaterequal(x, y) + 64 * isunordered(x, y)",
			"(x == y) + 2 * (x != y) + 4 * (x < y) + 8 * (x <= y) + 16 * (x > y) + 32 * (x >= y) + 64 * !!isunordered(x, y)", 0,
		},
	},
)

// roughFunctions are those that only floats have. They get the bounds of the full ones.
func roughFunctions() (all []function) {
	for _, prefix := range []string{"native_", "half_"} {
		for _, f := range functions {
			name, _, _ := strings.Cut(f.call, "(")
			if slices.Contains(strings.Fields("cos exp exp2 exp10 log log2 log10 rsqrt sin sqrt tan"), name) {
				all = append(all, function{prefix + f.call, f.reference, f.bound})
			}
		}
		all = append(all,
			function{prefix + "recip(x)", "1 / x", rounded},
			function{prefix + "divide(x, y)", "x / y", rounded},
			function{prefix + "powr(clamp(x, 0x1p-9f, 0x1p9f), clamp(y, -9.0f, 9.0f))", "powl(fminl(fmaxl(x, 0x1p-9), 0x1p9), fminl(fmaxl(y, -9), 9))", 256},
		)
	}
	return all
}

type real interface{ float32 | float64 }

// arguments has an entry in each slice for each work-item.
type arguments[T real] struct {
	x, y, z []T
	n       []int32
}

func (a *arguments[T]) add(x, y, z float64, n int32) {
	a.x = append(a.x, T(x))
	a.y = append(a.y, T(y))
	a.z = append(a.z, T(z))
	a.n = append(a.n, n)
}

// limits returns the bits of T's fraction and its greatest exponent.
func limits[T real]() (fraction, exponent int) {
	if unsafe.Sizeof(T(0)) == 4 {
		return 23, 127
	}
	return 52, 1023
}

// specials returns the values at which functions have rules of their own, or change method.
func specials[T real]() []float64 {
	fraction, exponent := limits[T]()
	epsilon := math.Ldexp(1, -fraction)
	all := []float64{
		0, 0.25, 0.5, 0.5 - epsilon/4, 1, 1 - epsilon/2, 1 + epsilon, 1.5, 2, 2.5, 3, 10, math.Pi / 2, math.Pi, 0x1p20, 0x1p40, 0x1p60,
		1/epsilon - 0.5, 1/epsilon + 1, 2 / epsilon, math.Ldexp(epsilon, 1-exponent), math.Ldexp(1-epsilon, 1-exponent),
		math.Ldexp(1, 1-exponent), math.Ldexp(2-epsilon, exponent), float64(exponent), float64(exponent + 1), float64(exponent + fraction),
		math.Inf(1), math.NaN(),
	}
	for _, x := range all {
		all = append(all, -x)
	}
	return all
}

func randomReal[T real](dice *rand.Rand) float64 {
	fraction, exponent := limits[T]()
	x := 2*dice.Float64() - 1
	switch dice.IntN(9) {
	case 0, 1:
		return math.Ldexp(x, dice.IntN(2*exponent+fraction)-exponent-fraction+1)
	case 2:
		return math.Ldexp(x, dice.IntN(70)-25)
	case 3:
		return 1 + math.Ldexp(x, -dice.IntN(fraction))
	case 4:
		return x * float64(exponent+fraction+5)
	case 5:
		return math.Round(math.Ldexp(x, dice.IntN(24))) * math.Pi / 2
	case 6:
		return math.Round(x*80) / 2
	case 7:
		return x * 11
	}
	return x * 1.5
}

func newArguments[T real](samples int) *arguments[T] {
	a, dice := new(arguments[T]), rand.New(rand.NewPCG(1, 2))
	counts := []int32{0, 1, -1, 2, -2, 3, -3, 7, 8, 200, -200, 1<<24 + 1, math.MaxInt32, math.MinInt32, 4}
	edges := specials[T]()
	for _, x := range edges {
		for i, y := range edges {
			a.add(x, y, edges[dice.IntN(len(edges))], counts[i%len(counts)])
		}
	}
	_, exponent := limits[T]()
	for range samples {
		x, y := randomReal[T](dice), randomReal[T](dice)
		n := int32(dice.Uint32()) >> (31 - dice.IntN(12))
		if dice.IntN(3) == 0 { // so that x^y and x^n are finite, however near to 1 x is
			y = (2*dice.Float64() - 1) * float64(exponent) / math.Log2(math.Abs(float64(T(x))))
			n = int32(max(-1e9, min(y, 1e9)))
		}
		a.add(x, y, randomReal[T](dice), n)
	}
	return a
}

func mathKernel(typeName string, all []function) string {
	var cases strings.Builder
	for i, f := range all {
		fmt.Fprintf(&cases, "case %d: out[i] = (%s); break;\n", i, f.call)
	}
	return fmt.Sprintf(`typedef %s T; typedef %[1]s2 T2; typedef %[1]s3 T3;
		kernel void test(int function, global const T *xs, global const T *ys, global const T *zs, global const int *ns, global T *out) {
			size_t i = get_global_id(0);
			T x = xs[i], y = ys[i], z = zs[i], other;
			int n = ns[i], count;
			switch (function) { %s }
		}`, typeName, &cases)
}

func buildReference(t *testing.T, typeName string, all []function) (path string) {
	cases := ""
	for i, f := range all {
		cases += fmt.Sprintf("case %d: return %s; ", i, f.reference)
	}
	path = filepath.Join(t.TempDir(), "reference")
	command := exec.Command("gcc", "-Wall", "-Wextra", "-Werror", "-DT="+typeName, "-DCASES="+cases, "-o", path, "-x", "c", "-", "-lm")
	command.Stdin = strings.NewReader(referenceSource)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return path
}

func checkMath[T real](t *testing.T, toolchain bare.Toolchain, typeName string, all []function) {
	program := build(t, toolchain, mathKernel(typeName, all))
	reference := buildReference(t, typeName, all)
	a := newArguments[T](*samplesFlag)
	got, errs := make([]T, len(a.x)), make([]float64, len(a.x))
	for number, f := range all {
		run(t, program, len(got), value(number), buffer(a.x), buffer(a.y), buffer(a.z), buffer(a.n), buffer(got))
		command := exec.Command(reference, fmt.Sprint(number), fmt.Sprint(len(got)))
		command.Stdin = bytes.NewReader(slices.Concat(bytesOf(a.x), bytesOf(a.y), bytesOf(a.z), bytesOf(a.n), bytesOf(got)))
		output, err := command.Output()
		if err != nil || copy(bytesOf(errs), output) != 8*len(errs) {
			t.Fatalf("the reference for %s failed: %v", f.call, err)
		}
		i := slices.Index(errs, slices.Max(errs))
		if errs[i] > f.bound {
			t.Errorf("%s is %v for x = %v, y = %v, z = %v, n = %d: off by %.3g ulp, not at most %v", f.call, got[i], a.x[i], a.y[i], a.z[i], a.n[i], errs[i], f.bound)
		} else if f.bound > rounded {
			t.Logf("%.2f ulp: %s", errs[i], f.call)
		}
	}
}

// The plain processor may not fuse a multiplication and an addition, which changes every error.
func TestMath(t *testing.T) {
	for _, toolchain := range bare.Toolchains(widest(), "gcc -O1") {
		t.Run("float "+toolchain.String(), func(t *testing.T) {
			t.Parallel()
			checkMath[float32](t, toolchain, "float", slices.Concat(functions, roughFunctions()))
		})
		t.Run("double "+toolchain.String(), func(t *testing.T) {
			t.Parallel()
			checkMath[float64](t, toolchain, "double", functions)
		})
	}
}

// Kernels cut such results to integers, or compare them, although the specification promises only a bound.
func TestWholeResultsAreExact(t *testing.T) {
	t.Parallel()
	toolchain := bare.Toolchains(widest())[0]
	checkWhole[float32](t, toolchain, "float")
	checkWhole[float64](t, toolchain, "double")
}

func checkWhole[T real](t *testing.T, toolchain bare.Toolchain, typeName string) {
	fraction, exponent := limits[T]()
	type example struct{ x, y, want float64 }
	examples := map[string][]example{
		"exp(x)":        {{0, 0, 1}},
		"cos(x)":        {{0, 0, 1}, {math.Pi, 0, -1}},
		"sin(x)":        {{math.Pi / 2, 0, 1}},
		"cosh(x)":       {{0, 0, 1}},
		"tanh(x)":       {{50, 0, 1}, {math.Inf(-1), 0, -1}},
		"erf(x)":        {{7, 0, 1}, {math.Inf(-1), 0, -1}},
		"erfc(x)":       {{0, 0, 1}, {math.Inf(-1), 0, 2}},
		"acos(x)":       {{-1, 0, math.Pi}, {0, 0, math.Pi / 2}},
		"atan2pi(x, y)": {{0, -1, 1}, {1, 0, 0.5}, {math.Inf(1), math.Inf(1), 0.25}, {math.Inf(1), math.Inf(-1), 0.75}},
	}
	add := func(call string, x, y, want float64) { examples[call] = append(examples[call], example{x, y, want}) }
	for k := 1 - exponent; k <= exponent; k++ {
		power := math.Ldexp(1, k)
		add("exp2(x)", float64(k), 0, power)
		add("log2(x)", power, 0, float64(k))
		add("pow(x, y)", 2, float64(k), power)
		if k%2 == 0 {
			add("rsqrt(x)", power, 0, math.Ldexp(1, -k/2))
		}
	}
	for base := 2.0; base <= 200; base++ {
		add("cbrt(x)", base*base*base, 0, base)
		add("pow(x, y)", base*base, 0.5, base)
		for k, power := 0.0, 1.0; power < math.Ldexp(2, fraction); k, power = k+1, power*base {
			add("pow(x, y)", base, k, power)
			if base == 10 {
				add("exp10(x)", k, 0, power)
				add("log10(x)", power, 0, k)
			}
		}
	}
	var all []function
	for call := range examples {
		all = append(all, function{call: call})
	}
	program := build(t, toolchain, mathKernel(typeName, all))
	for number, f := range all {
		var a arguments[T]
		for _, e := range examples[f.call] {
			a.add(e.x, e.y, 0, 0)
		}
		got := make([]T, len(a.x))
		run(t, program, len(got), value(number), buffer(a.x), buffer(a.y), buffer(a.z), buffer(a.n), buffer(got))
		for i, e := range examples[f.call] {
			if got[i] != T(e.want) {
				t.Errorf("%s of %ss is %v, not %v, for x = %v and y = %v", f.call, typeName, got[i], T(e.want), e.x, e.y)
			}
		}
	}
}
