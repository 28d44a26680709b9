package native_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler"
	hpart "github.com/hpart/hpart/runtime"
)

// run20 runs the kernel k of an OpenCL C 2.0 program natively.
func run20(t *testing.T, source string, r hpart.Range, args ...hpart.Arg) {
	t.Helper()
	program := hpart.NewProgram(compile(t, source, compiler.Options{BuildOptions: []string{"-cl-std=CL2.0"}}))
	if err := open(t, hpart.BackendNative).Run(program.Kernel("k"), r, args...); err != nil {
		t.Fatal(err)
	}
}

func TestAWorkGroupIsOneSubGroup(t *testing.T) {
	const kernel = `kernel void k(global int *out) {
		int i = get_global_id(0) + 7 * get_global_id(1), own = get_sub_group_local_id();
		int sum = sub_group_reduce_add(own);
		sub_group_barrier(CLK_LOCAL_MEM_FENCE);
		int8 all = (int8)(own, get_sub_group_size(), get_num_sub_groups() + get_sub_group_id(), sum,
			sub_group_scan_exclusive_add(2), sub_group_broadcast(i, 9), sub_group_any(i == 30), 1);
		if (own == 5) return;
		vstore8(all, i, out);
	}`
	const size = 7 * 3
	out := make([]int32, 8*2*size)
	run20(t, kernel, hpart.Range{Global: [3]int{7, 6}, Local: [3]int{7, 3}}, hpart.Buffer(out))
	for i := range int32(2 * size) {
		group, own := i/size, i%size
		want := []int32{own, size, 1, size * (size - 1) / 2, 2 * own, group*size + 9, group, 1}
		if own == 5 {
			clear(want)
		}
		if got := out[8*i:][:8]; !slices.Equal(got, want) {
			t.Fatalf("work-item %d has %v, want %v", i, got, want)
		}
	}
}

func TestAGenericPointerKnowsItsAddressSpace(t *testing.T) {
	const kernel = `
		int where(int *p) { return (to_global(p) != 0) + 2 * (to_local(p) != 0) + 4 * (to_private(p) != 0); }
		kernel void k(global int *out) {
			local int shared[4];
			int own;
			int *p = out + 4;
			vstore4((int4)(where(out + 1), where(shared + out[5]), where(&own), get_fence((int *)shared) == CLK_LOCAL_MEM_FENCE), 0, out);
			*to_global(p) = 9;
		}`
	out := make([]int32, 6)
	run20(t, kernel, hpart.Range{Global: [3]int{1}}, hpart.Buffer(out))
	if want := []int32{1, 2, 4, 1, 9, 0}; !slices.Equal(out, want) {
		t.Errorf("got %v, want %v", out, want)
	}
}

func TestBytesAreCopiedMovedAndSet(t *testing.T) {
	const kernel = `kernel void k(global uchar *out) {
		int i = get_global_id(0);
		global uchar *row = out + 32 * i;
		uint2 own;
		__builtin_memcpy(&own, row + 1, sizeof own);
		own = own.yx;
		__builtin_memcpy(row + 24, &own, sizeof own);
		__builtin_memmove(row + 2, row + i % 5, i);
		__builtin_memset(row + 20, 0x100 + i, i % 4);
	}`
	const items = 19
	out := make([]byte, 32*items)
	for i := range out {
		out[i] = byte(i * 7)
	}
	want := slices.Clone(out)
	for i := range items {
		row := want[32*i:]
		copy(row[24:], slices.Concat(row[5:9], row[1:5]))
		copy(row[2:], row[i%5:][:i])
		copy(row[20:], slices.Repeat([]byte{byte(i)}, i%4))
	}
	run20(t, kernel, hpart.Range{Global: [3]int{items}}, hpart.Buffer(out))
	if !slices.Equal(out, want) {
		t.Errorf("got %v, want %v", out, want)
	}
}

func TestAReadOutsideAnImageWarnsOnlyIfNoAddressingModeDefinesIt(t *testing.T) {
	const kernel = `kernel void k(read_only image2d_t picture, global float *out, int shift) {
		int i = get_global_id(0);
		out[i] = read_imagef(picture, MODE, (float2)(i + shift + 0.5f, 0.5f)).x;
	}`
	const width = 20
	ctx := open(t, hpart.BackendNative)
	for mode, warns := range map[string]bool{
		"CLK_ADDRESS_NONE | CLK_FILTER_NEAREST": true, "CLK_ADDRESS_NONE | CLK_FILTER_LINEAR": true, "CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST": false,
	} {
		k := hpart.NewProgram(compile(t, strings.Replace(kernel, "MODE", mode, 1), compiler.Options{})).Kernel("k")
		for _, shift := range []int32{0, 1, -1} {
			var report hpart.Report
			err := ctx.With(hpart.Overrides{Report: &report}).Run(k, hpart.Range{Global: [3]int{width}},
				hpart.Image(hpart.ImageLayout{Width: width, Height: 1, Order: hpart.OrderR, Type: hpart.Float}, make([]float32, width)),
				hpart.Buffer(make([]float32, width)), hpart.Value(shift))
			warned := strings.Contains(strings.Join(report.Warnings, ""), "test.cl:3: it reads outside picture")
			if err != nil || warned != (warns && shift != 0) {
				t.Errorf("%s, shifted by %d: the error is %v, and the warnings are %q", mode, shift, err, report.Warnings)
			}
		}
	}
}
