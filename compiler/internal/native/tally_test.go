package native_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler"
	hpart "github.com/hpart/hpart/runtime"
)

func TestWhichKernelsHaveTallies(t *testing.T) {
	const head = "kernel void k(global int *a, global int *b, global const int *in) { int i = get_global_id(0), x = in[i];"
	const add = "atomic_fetch_add_explicit((global atomic_int *)a, x, memory_order_relaxed, "
	for body, want := range map[string]bool{
		"atomic_inc(a + x); atomic_sub(a + i, x);":              true,
		"atomic_min(a + x, i); b[i] = atomic_inc(b);":           true,
		"atomic_inc(a + x); atomic_or(a + i, x);":               false,
		"atomic_min(a, x); atomic_min((global uint *)a, 5u);":   false,
		"atomic_inc(a); atom_inc((global long *)a + 1);":        false,
		"b[i] = atomic_inc(a + x);":                             false,
		"atomic_inc(a + x); b[i] = a[i];":                       false,
		"a[i] = 0; atomic_inc(a + i);":                          false,
		add + "memory_scope_device);":                           true,
		add + "memory_scope_all_svm_devices);":                  false,
		"atomic_inc(a + x); b[i] = (ulong)(a + x);":             false,
		"atomic_inc(a + x); if (a < b) b[i] = 1;":               false,
		"for (int k = 0; k < x; k++) atomic_inc(a++);":          true,
		"atomic_xchg(a + x, i);":                                false,
		"atomic_inc(a); atomic_inc(x > 0 ? a + x : b + x + 1);": false,
	} {
		source := compile(t, head+body+"}", compiler.Options{BuildOptions: []string{"-cl-std=CL2.0"}}).Kernels[0].Native.Source
		if got := strings.Contains(source, "hpart_tally_run"); got != want {
			t.Errorf("%s: tallies are %v, want %v", body, got, want)
		}
	}
}

// A kernel with a loop counts as long work at its first launch, which therefore has tallies.
const tallying = `kernel void k(global int *sums, global int *least, global int *most, global uint *common,
		global long *wide, global const int *in, int bins, int rounds) {
	for (int k = 0; k < rounds; k++) {
		int x = in[get_global_id(0) * rounds + k], bin = (uint)x % bins;
		atomic_add(sums + bin, x);
		atomic_min(least + bin, x);
		atomic_max(most + bin, x);
		atomic_and(common + bin, ~(1u << (x >> 8 & 31)));
		atom_add(wide + bin, x);
	}
}`

func TestTalliesAddToWhatTheBuffersHold(t *testing.T) {
	const items, rounds, bins, guard = 3000, 5, 4099, 70
	ctx, kernel := open(t, hpart.BackendNative), hpart.NewProgram(compile(t, tallying, compiler.Options{})).Kernel("k")
	in := randomInts(items * rounds)
	var got, want [4][]int32
	for i := range got {
		got[i] = randomInts(bins + guard + i)
		want[i] = slices.Clone(got[i])
	}
	gotWide, wantWide := make([]int64, bins), make([]int64, bins)
	for launch := range 3 {
		err := ctx.Run(kernel, hpart.Range{Global: [3]int{items}},
			hpart.Buffer(got[0][:bins]), hpart.Buffer(got[1][:bins]), hpart.Buffer(got[2][:bins]), hpart.Buffer(got[3][:bins]),
			hpart.Buffer(gotWide), hpart.Buffer(in), hpart.Value(int32(bins)), hpart.Value(int32(rounds)))
		for _, x := range in {
			bin := uint32(x) % bins
			want[0][bin] += x
			want[1][bin] = min(want[1][bin], x)
			want[2][bin] = max(want[2][bin], x)
			want[3][bin] &^= 1 << (x >> 8 & 31)
			wantWide[bin] += int64(x)
		}
		if err != nil || !slices.EqualFunc(got[:], want[:], slices.Equal) || !slices.Equal(gotWide, wantWide) {
			t.Fatalf("launch %d is wrong (%v)", launch, err)
		}
	}
}

func TestAGuardedAtomicCountsOnlyWhereItsGuardHolds(t *testing.T) {
	const source = `kernel void k(global int *least, global const int *starts, global const int *keys, global const int *in) {
		int i = get_global_id(0);
		for (int e = starts[i]; e < starts[i + 1]; e++) {
			int key = keys[e], x = in[e];
			if (key >= 0) atomic_min(least + key, x);
		}
	}`
	const items, bins = 500, 64
	compiled := compile(t, source, compiler.Options{})
	if c := compiled.Kernels[0].Native.Source; !strings.Contains(c, "all_or_none") {
		t.Fatalf("the atomic has a branch:\n%s", c)
	}
	starts, keys, in := make([]int32, items+1), randomInts(2*items), randomInts(2*items+1)
	got := slices.Repeat([]int32{5}, bins)
	want := slices.Clone(got)
	for e := range keys {
		starts[e/2+1] = int32(e + 1)
		keys[e] = keys[e]%bins | 1
		if keys[e] >= 0 {
			want[keys[e]] = min(want[keys[e]], in[e])
		}
	}
	err := open(t, hpart.BackendNative).Run(hpart.NewProgram(compiled).Kernel("k"), hpart.Range{Global: [3]int{items}},
		hpart.Buffer(got), hpart.Buffer(starts), hpart.Buffer(keys), hpart.Buffer(in))
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v (%v), want %v", got, err, want)
	}
}

func TestAnArgumentThatOverlapsSeesAtomicsAtOnce(t *testing.T) {
	const source = `kernel void k(global int *counts, volatile global int *seen, global int *out, int rounds) {
		int i = get_global_id(0);
		for (int k = 0; k < rounds; k++) atomic_inc(counts + i);
		out[i] = seen[i];
	}`
	counts, out := make([]int32, 100), make([]int32, 100)
	err := open(t, hpart.BackendNative).Run(hpart.NewProgram(compile(t, source, compiler.Options{})).Kernel("k"),
		hpart.Range{Global: [3]int{len(out)}}, hpart.Buffer(counts), hpart.Buffer(counts), hpart.Buffer(out), hpart.Value(int32(3)))
	if err != nil || slices.Min(out) != 3 || slices.Max(out) != 3 {
		t.Errorf("got %v (%v)", out, err)
	}
}

func TestAnAtomicOutsideATallyIsCaught(t *testing.T) {
	const source = `kernel void k(global int *counts, global const int *keys, int rounds) {
		for (int k = 0; k < rounds; k++) atomic_inc(counts + (int)(double)keys[k]); // which hides it from the regions
	}`
	memory := make([]int32, 8)
	err := open(t, hpart.BackendNative).Run(hpart.NewProgram(compile(t, source, compiler.Options{})).Kernel("k"),
		hpart.Range{Global: [3]int{100}}, hpart.Buffer(memory[1:4]), hpart.Buffer([]int32{-1, 3}), hpart.Value(int32(2)))
	if !errors.Is(err, hpart.ErrDataLost) || !strings.Contains(fmt.Sprint(err), "test.cl:2") || slices.Max(memory) != 0 {
		t.Errorf("got %v (%v)", memory, err)
	}
}
