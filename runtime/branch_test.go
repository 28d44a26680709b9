package hpart

import (
	"math/bits"
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler"
)

// withoutDoubles has the second device of c say that it lacks them.
func withoutDoubles(c *Context) *Context {
	info := *c.engine.Devices[1].Info
	info.Extensions = slices.DeleteFunc(slices.Clone(info.Extensions), func(name string) bool { return strings.HasSuffix(name, "_fp64") })
	c.engine.Devices[1].Info = &info
	return c
}

func TestADeviceRunsTheBranchForWhatItHas(t *testing.T) {
	// The branches read different places, so each needs regions of its own.
	const source = `
kernel void gather(global const int *in, global int *out) {
	int i = get_global_id(0);
#ifdef cl_khr_fp64
	out[i] = (double)in[i];
#else
	out[i] = -in[1023 - i];
#endif
}
#ifdef cl_khr_fp64
kernel void only_doubles(global int *out) { out[get_global_id(0)] = (double)7; }
#endif`
	program := NewProgram(must(compiler.CompileSource("test.cl", []byte(source), compiler.Options{})).Program)
	var report Report
	c := withoutDoubles(open(t, Options{Discrete: true, Split: []float64{50, 50}})).With(Overrides{Report: &report})
	in, out, want := randomInts(1, 1024), make([]int32, 1024), make([]int32, 1024)
	mustDo(c.Run(program.Kernel("gather"), Range1D(len(out)), Buffer(in), Buffer(out)))
	copy(want, in)
	for i := report.Devices[0].WorkGroups; i < 1024; i++ {
		want[i] = -in[1023-i]
	}
	if same(t, out, want); report.Devices[1].WorkGroups == 0 {
		t.Errorf("the device without doubles did nothing: %v", &report)
	}

	mustDo(c.Run(program.Kernel("only_doubles"), Range1D(len(out)), Buffer(out)))
	if same(t, out, slices.Repeat([]int32{7}, 1024)); !strings.Contains(report.Devices[1].LeftOut, "test.cl:4 assumes that cl_khr_fp64") {
		t.Errorf("got %v", &report)
	}
}

func TestOnlyAVendorsDevicesGetItsOptions(t *testing.T) {
	c := open(t, Options{Discrete: true, Split: []float64{50, 50}})
	for d, vendor := range []string{"amd", "nvidia"} {
		info := *c.engine.Devices[d].Info
		info.OptionVendor = vendor
		c.engine.Devices[d].Info = &info
	}
	var report Report
	out := make([]int32, 64)
	k := compile(t, fillSource, "-O3", "-g", "-cl-nv-no-such-option")
	mustDo(c.With(Overrides{Report: &report}).Run(k, Range1D(len(out)), Buffer(out)))
	if report.Devices[0].LeftOut != "" || !strings.Contains(report.Devices[1].LeftOut, "the build failed") {
		t.Errorf("got %v", &report)
	}
}

func TestSourcesThatDevicesCouldMisread(t *testing.T) {
	c := open(t, Options{Discrete: true, Split: []float64{50, 50}})
	for name, test := range map[string]struct {
		declarations, statements string
		want                     func(i int) int
	}{
		"the width of a pointer": {"#ifdef __LP64__\n#define BITS 64\n#endif", "v = BITS + __SIZEOF_POINTER__;", func(int) int { return 72 }},
		"a function for old versions": {
			"#if __OPENCL_C_VERSION__ < 200\nint ctz(int x) { return x + 1; }\n#endif\nfloat fract(float x) { return 2; }",
			"v = ctz(i) + fract(0.5f);", func(i int) int { return i + 3 },
		},
		"a hidden size_t": {"", "int size_t = 3; v = get_global_id(0) * size_t;", func(i int) int { return 3 * i }},
		"128 bits":        {"", "v = ((1ULL << (60 + i % 8)) >> 60) + (i * 3ULL);", func(i int) int { return 1<<(i%8) + 3*i }},
		"later builtins": {
			"", `work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_IMAGE_MEM_FENCE, memory_scope_work_group);
			v = ctz(i) + ctz((uchar2)(i, 0)).y + ctz((long)i << 40) + 100 * get_local_linear_id() + 10000 * get_enqueued_local_size(0);`,
			func(i int) int {
				return bits.TrailingZeros32(uint32(i)) + 8 + bits.TrailingZeros64(uint64(i)<<40) + 100*(i%8) + 80000
			},
		},
		"later atomics": {
			"", `local atomic_long wide;
			local atomic_float real;
			local atomic_flag flag;
			global atomic_int *mine = (global atomic_int *)out + i;
			atomic_init(mine, 5);
			v = atomic_fetch_add(mine, i) + atomic_fetch_max_explicit(mine, 9, memory_order_relaxed, memory_scope_device);
			int guess = 0;
			v += atomic_compare_exchange_strong(mine, &guess, 1) + 2 * atomic_compare_exchange_weak(mine, &guess, guess + 1);
			v += atomic_load(mine);
			if (get_local_id(0) == 0) {
				atomic_store(&wide, 1L << 40);
				atomic_store(&real, 2.5f);
				atomic_flag_clear(&flag);
				v += atomic_fetch_sub(&wide, 1) >> 36;
				v += 2 * atomic_exchange(&real, 0) + atomic_flag_test_and_set(&flag);
				v += 100 * atomic_flag_test_and_set(&flag);
			}`,
			func(i int) int { return 5 + (5 + i) + 2 + max(5+i, 9) + 1 + 121*(1-min(i%8, 1)) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			k := compile(t, test.declarations+"\nkernel void k(global int *out) { int i = get_global_id(0), v;\n"+test.statements+"\nout[i] = v; }")
			out, want := make([]int32, 64), make([]int32, 64)
			for i := range want {
				want[i] = int32(test.want(i))
			}
			mustDo(c.Run(k, Range{Global: [3]int{64}, Local: [3]int{8}}, Buffer(out)))
			same(t, out, want)
		})
	}
}
