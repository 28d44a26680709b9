//go:build linux

package builtins

// Accesses and divisions that the prelude makes in several ways, by how a vector's lanes lie.

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/internal/plain"
	"github.com/hpart/hpart/training/internal/conformance/bare"
)

func randomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n), byte(n >> 8)}).Read(data) // it cannot fail
	return data
}

// Every buffer ends with its last element, before a guard page.
func TestStridedLanes(t *testing.T) {
	const items = 128
	for _, c := range []struct {
		element string
		size    int
		strides []int
	}{
		{"uchar", 1, []int{2, 3, 4, 6, 30, 32, -2, -12}},
		{"ushort", 2, []int{2, 3, 7, 8, 9, -1, -3}},
		{"uint", 4, []int{2, 3, 4, 5, 7, 8, -1, -3, -8}},
		{"ulong", 8, []int{2, 3, -1, -2}},
		{"uint4", 16, []int{1, 2, -1}},
		{"ulong2", 16, []int{1, 2, -1}},
	} {
		t.Run(c.element, func(t *testing.T) {
			t.Parallel()
			var params, body []string
			var args []plain.Arg
			for k, stride := range c.strides {
				at := fmt.Sprintf("%d * i + %d", stride, max(-stride, 0)*(items-1))
				params = append(params, fmt.Sprintf("global const T *in%d, global T *out%[1]d", k))
				body = append(body, fmt.Sprintf("out%d[%s] = in%[1]d[%[2]s] ^ (T)i;", k, at))
				length := (max(stride, -stride)*(items-1) + 1) * c.size
				args = append(args, buffer(randomBytes(length)), buffer(bytes.Repeat([]byte{7}, length)))
			}
			source := fmt.Sprintf("typedef %s T; kernel void test(%s) { int i = get_global_id(0); %s }", c.element, strings.Join(params, ", "), strings.Join(body, "\n"))
			run(t, build(t, bare.Toolchains(widest())[0], source), items, args...)
			component := map[string]int{"uint4": 4}[c.element]
			if component == 0 {
				component = 8
			}
			for k, stride := range c.strides {
				in, want := args[2*k].Buffer, bytes.Repeat([]byte{7}, len(args[2*k].Buffer))
				for i := range items {
					at := (stride*i + max(-stride, 0)*(items-1)) * c.size
					copy(want[at:], in[at:at+c.size])
					for low := 0; low < c.size; low += component {
						want[at+low] ^= byte(i)
					}
				}
				if !bytes.Equal(args[2*k+1].Buffer, want) {
					t.Errorf("a stride of %d gives\n%x, want\n%x", stride, args[2*k+1].Buffer, want)
				}
			}
		})
	}
}

func TestGathersNearAndFar(t *testing.T) {
	const items = 100
	const source = `kernel void test(global const uchar *in, global const uchar *picks, global uchar *out, int last, int slope, int unit, int idle) {
		local uchar table[256];
		int i = get_global_id(0);
		for (int k = i; k < 256; k += get_local_size(0)) table[k] = in[min(k, last)];
		barrier(CLK_LOCAL_MEM_FENCE);
		if (i % 5 == idle) return;
		int pick = picks[i] * unit;
		COPY(0, in + (abs(i - 40) * slope / 4 * unit) % (last + 1));
		COPY(1, in + pick % (last + 1));
		COPY(2, table + pick % (257 - SIZE));
	}`
	for _, size := range []int{1, 2, 4, 8} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			t.Parallel()
			head := fmt.Sprintf("#define SIZE %d\n#define COPY(k, p) vstore%[1]d(vload%[1]d(0, p), 3 * i + k, out)\n", size)
			head += "#define vload1(i, p) (p)[i]\n#define vstore1(x, i, p) (p)[i] = x\n"
			program, picks := build(t, bare.Toolchains(widest())[0], head+source), randomBytes(items)
			for turn, length := range []int{8, 33, 64, 127, 128, 129, 131, 200, 256, 1000, 8, 72, 128, 136, 260, 1000, 4000, 512} {
				in, out, want := randomBytes(length), make([]byte, 3*size*items), make([]byte, 3*size*items)
				last, slope, unit, idle := length-size, 1+turn*5%11, []int{size, 1, size, 4}[turn%4], turn%7
				table := slices.Concat(in[:last], bytes.Repeat(in[last:last+1], 256))
				for i := range items {
					pick := int(picks[i]) * unit
					for k, from := range [][]byte{in[max(i-40, 40-i)*slope/4*unit%(last+1):], in[pick%(last+1):], table[pick%(257-size):]} {
						if i%5 != idle {
							copy(want[(3*i+k)*size:], from[:size])
						}
					}
				}
				r := plain.Range{Dims: 1, Global: [3]int{items}, Local: [3]int{items}}
				err := program.Run(r, bare.Args(buffer(in), buffer(picks), buffer(out), value(last), value(slope), value(unit), value(idle)), 0)
				if err != nil || !bytes.Equal(out, want) {
					t.Fatalf("of %d bytes, by units of %d: got (%v)\n%x, want\n%x", length, unit, err, out, want)
				}
			}
		})
	}
}

func TestScattersNearAndFar(t *testing.T) {
	t.Parallel()
	const items = 200
	program := build(t, bare.Toolchains(widest())[0], `kernel void test(global int *out, global const int *places, global const uchar *wanted) {
		int i = get_global_id(0), place = places[i];
		if (wanted[i]) out[place] = i + 1;
	}`)
	dice := rand.New(rand.NewPCG(5, 6))
	for turn := range 24 {
		places, wanted := make([]int32, items), make([]uint8, items)
		for i := 1; i < items; i++ {
			places[i] = places[i-1] + 1 + dice.Int32N(int32(1+turn%4))
		}
		out, want := make([]int32, places[items-1]+1), make([]int32, places[items-1]+1)
		swapped := dice.IntN(items - 1)
		places[swapped], places[swapped+1] = places[swapped+1], places[swapped]
		for i, place := range places {
			if turn%3 == 0 || dice.IntN(3) < turn%3 {
				wanted[i], want[place] = 1, int32(i+1)
			}
		}
		run(t, program, items, buffer(out), buffer(places), buffer(wanted))
		if !slices.Equal(out, want) {
			t.Fatalf("the places %v give\n%v, want\n%v", places, out, want)
		}
	}
}

// A quotient of doubles is nearest to being wrong where the remainder is about none or all of the divisor.
func TestQuotientsOf64Bits(t *testing.T) {
	const items, alike = 1 << 14, 64
	dice := rand.New(rand.NewPCG(7, 8))
	x, y := make([]uint64, items), make([]uint64, items)
	for i := range x {
		divisorBits := 1 + i/alike%64
		y[i] = (dice.Uint64() | 1<<63) >> (64 - divisorBits)
		x[i] = dice.Uint64() >> (i / alike / 64)
		if i%4 != 0 {
			x[i] = x[i]/y[i]*y[i] + uint64(i%4) - 2
		}
	}
	for _, processor := range bare.Processors() {
		t.Run(processor, func(t *testing.T) {
			t.Parallel()
			program := build(t, bare.Toolchains("gcc" + processor)[0], `kernel void test(global const ulong *x, global const ulong *y, global ulong2 *out) {
				size_t i = get_global_id(0);
				out[i] = (ulong2)(x[i] / y[i], (long)x[i] / (long)y[i]);
			}`)
			out := make([][2]uint64, items)
			run(t, program, items, buffer(x), buffer(y), buffer(out))
			for i, got := range out {
				if want := [2]uint64{x[i] / y[i], uint64(int64(x[i]) / int64(y[i]))}; got != want {
					t.Fatalf("%d / %d is %d, want %d", x[i], y[i], got, want)
				}
			}
		})
	}
}
