//go:build linux

package builtins

import (
	"fmt"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hpart/hpart/training/internal/conformance/bare"
)

// An integer is one of OpenCL's integer types.
type integer struct {
	name   string
	bits   uint
	signed bool
}

var integers = []integer{
	{"char", 8, true}, {"uchar", 8, false}, {"short", 16, true}, {"ushort", 16, false},
	{"int", 32, true}, {"uint", 32, false}, {"long", 64, true}, {"ulong", 64, false},
}

// value returns the number whose low bits are those of word.
func (t integer) value(word uint64) *big.Int {
	word <<= 64 - t.bits
	if t.signed {
		return big.NewInt(int64(word) >> (64 - t.bits))
	}
	return new(big.Int).SetUint64(word >> (64 - t.bits))
}

func (t integer) saturate(x *big.Int) *big.Int {
	lowest := uint64(0)
	if t.signed {
		lowest = 1 << (t.bits - 1)
	}
	return greater(t.value(lowest), lesser(x, t.value(lowest-1)))
}

// low returns the low bits of x in two's complement.
func low(x *big.Int, count uint) uint64 {
	return new(big.Int).And(x, new(big.Int).SetUint64(1<<count-1)).Uint64()
}

func sum(x, y *big.Int) *big.Int        { return new(big.Int).Add(x, y) }
func difference(x, y *big.Int) *big.Int { return new(big.Int).Sub(x, y) }
func product(x, y *big.Int) *big.Int    { return new(big.Int).Mul(x, y) }
func down(x *big.Int, n uint) *big.Int  { return new(big.Int).Rsh(x, n) }
func word(x uint64) *big.Int            { return new(big.Int).SetUint64(x) }

func lesser(x, y *big.Int) *big.Int {
	if x.Cmp(y) < 0 {
		return x
	}
	return y
}

func greater(x, y *big.Int) *big.Int { return difference(sum(x, y), lesser(x, y)) }

// interestingWord is often near a power of two, or the negative of one.
func interestingWord(dice *rand.Rand) uint64 {
	w := dice.Uint64() >> dice.IntN(64)
	if dice.IntN(2) == 0 {
		w = 1<<(8*dice.IntN(9)+1)>>dice.IntN(3) + uint64(dice.IntN(5)) - 2
	}
	if dice.IntN(8) == 0 {
		w = 1<<63 - uint64(dice.IntN(2))
	}
	return w ^ -uint64(dice.IntN(2))
}

// results returns what each call must give, modulo 2^t.bits.
func (t integer) results(x, y, z *big.Int) map[string]*big.Int {
	u := low(x, t.bits)
	turn := uint(low(y, t.bits)) % t.bits
	offset := uint(low(y, 2))
	count := uint(low(z, 2)) * t.bits / 8
	field := uint64(1<<count-1) << offset
	extracted := new(big.Int)
	if count > 0 {
		extracted = integer{bits: count, signed: true}.value(u >> offset)
	}
	overflows := func(exact *big.Int) *big.Int { return big.NewInt(int64(exact.Cmp(t.saturate(exact)) & 1)) }
	all := map[string]*big.Int{
		"abs(x)":                         new(big.Int).Abs(x),
		"abs_diff(x, y)":                 new(big.Int).Abs(difference(x, y)),
		"add_sat(x, y)":                  t.saturate(sum(x, y)),
		"sub_sat(x, y)":                  t.saturate(difference(x, y)),
		"hadd(x, y)":                     down(sum(x, y), 1),
		"rhadd(x, y)":                    down(sum(sum(x, y), word(1)), 1),
		"min(x, y)":                      lesser(x, y),
		"max(x, y)":                      greater(x, y),
		"clamp(x, min(y, z), max(y, z))": lesser(greater(x, lesser(y, z)), greater(y, z)),
		"mul_hi(x, y)":                   down(product(x, y), t.bits),
		"mad_hi(x, y, z)":                sum(down(product(x, y), t.bits), z),
		"mad_sat(x, y, z)":               t.saturate(sum(product(x, y), z)),
		"clz(x)":                         word(uint64(t.bits) - uint64(bits.Len64(u))),
		"ctz(x)":                         word(min(uint64(t.bits), uint64(bits.TrailingZeros64(u)))),
		"popcount(x)":                    word(uint64(bits.OnesCount64(u))),
		"bit_reverse(x)":                 word(bits.Reverse64(u) >> (64 - t.bits)),
		"rotate(x, y)":                   word(u<<turn | u>>(t.bits-turn)),

		"bitfield_insert(x, z, offset, count)":        word(u&^field | low(z, t.bits)<<offset&field),
		"bitfield_extract_unsigned(x, offset, count)": word(u & field >> offset),
		"bitfield_extract_signed(x, offset, count)":   extracted,
		"__builtin_add_overflow(x, y, &other)":        overflows(sum(x, y)),
		"__builtin_sub_overflow(x, y, &other)":        overflows(difference(x, y)),
		"__builtin_mul_overflow(x, y, &other)":        overflows(product(x, y)),
	}
	if t.bits < 64 {
		all[fmt.Sprintf("upsample(x, (U)y) >> %d", t.bits/2)] = down(sum(new(big.Int).Lsh(x, t.bits), word(low(y, t.bits))), t.bits/2)
	}
	if t.bits > 8 {
		all[fmt.Sprintf("__builtin_bswap%d(x)", t.bits)] = word(bits.ReverseBytes64(u) >> (64 - t.bits))
	}
	if t.bits == 32 {
		all["mul24(x >> 8, y >> 8)"] = product(down(x, 8), down(y, 8))
		all["mad24(x >> 8, y >> 8, z)"] = sum(product(down(x, 8), down(y, 8)), z)
		all["amd_median3(x, y, z)"] = all["clamp(x, min(y, z), max(y, z))"]
		all["amd_bitalign((U)x, (U)z, (U)y)"] = word((u<<32 | low(z, 32)) >> turn)
		all["amd_bfe(x, offset, count)"] = word(u & field >> offset)
		if t.signed {
			all["amd_bfe(x, offset, count)"] = extracted
		}
		dot, distance := new(big.Int), z
		for i := uint(0); i < 32; i += 8 {
			a, b := word(low(down(x, i), 8)), low(down(y, i), 8)
			dot = sum(dot, product(a, big.NewInt(int64(int8(b)))))
			distance = sum(distance, new(big.Int).Abs(difference(a, word(b))))
		}
		all["dot_4x8packed_us_int(x, y)"] = dot
		all["amd_sad((U)x, (U)y, (U)z)"] = distance
	}
	return all
}

func TestIntegers(t *testing.T) {
	const items = 3000
	dice := rand.New(rand.NewPCG(3, 4))
	in := make([]uint64, 3*items)
	for i := range in {
		in[i] = interestingWord(dice)
	}
	for _, typ := range integers {
		t.Run(typ.name, func(t *testing.T) {
			t.Parallel()
			var calls []string
			var stores strings.Builder
			for call := range typ.results(word(0), word(0), word(0)) {
				fmt.Fprintf(&stores, "out[%d + i] = %s;\n", len(calls)*items, call)
				calls = append(calls, call)
			}
			source := fmt.Sprintf(`typedef %s T; typedef u%s U;
				kernel void test(global const ulong *in, global ulong *out) {
					size_t i = get_global_id(0);
					T x = in[3 * i], y = in[3 * i + 1], z = in[3 * i + 2], other;
					uint offset = y & 3, count = (z & 3) * sizeof x;
					%s
				}`, typ.name, strings.TrimPrefix(typ.name, "u"), &stores)
			out := make([]uint64, len(calls)*items)
			run(t, build(t, bare.Toolchains(widest())[0], source), items, buffer(in), buffer(out))
			for i := 0; i < items && !t.Failed(); i++ {
				x, y, z := typ.value(in[3*i]), typ.value(in[3*i+1]), typ.value(in[3*i+2])
				want := typ.results(x, y, z)
				for k, call := range calls {
					if got := typ.value(out[k*items+i]); low(got, typ.bits) != low(want[call], typ.bits) {
						t.Errorf("%s is %v, not %v, for x = %v, y = %v, z = %v", call, got, want[call], x, y, z)
					}
				}
			}
		})
	}
}
