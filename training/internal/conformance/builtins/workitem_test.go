//go:build linux

package builtins

import (
	"slices"
	"testing"

	"github.com/hpart/hpart/internal/plain"
	"github.com/hpart/hpart/training/internal/conformance/bare"
)

func TestTheLastGroupsOfARaggedLaunchAreSmaller(t *testing.T) {
	t.Parallel()
	const head = "kernel void test(global int4 *out) { int x = get_global_id(0), y = get_global_id(1); out[y * get_global_size(0) + x] = (int4)("
	const width, height, localWidth, localHeight = 91, 7, 40, 3
	for body, want := range map[string]func(x, y, w, h int32) []int32{
		"get_local_size(0), get_local_size(1), get_enqueued_local_size(0), get_num_groups(1)": func(_, _, w, h int32) []int32 {
			return []int32{w, h, localWidth, 3}
		},
		"get_group_id(0), get_local_id(1), get_local_linear_id(), work_group_reduce_add(1)": func(x, y, w, h int32) []int32 {
			return []int32{x / localWidth, y % localHeight, y%localHeight*w + x%localWidth, w * h}
		},
		"get_local_id(0), get_group_id(1), get_local_size(0), 0": func(x, y, w, _ int32) []int32 {
			return []int32{x % localWidth, y / localHeight, w, 0}
		},
	} {
		out := make([]int32, 4*width*height)
		program := build(t, bare.Toolchains(widest())[0], head+body+"); }")
		r := plain.Range{Dims: 2, Global: [3]int{width, height}, Local: [3]int{localWidth, localHeight}}
		if err := program.Run(r, bare.Args(buffer(out)), 1); err != nil {
			t.Fatal(err)
		}
		for i := range int32(width * height) {
			x, y := i%width, i/width
			w, h := min(localWidth, width-x/localWidth*localWidth), min(localHeight, height-y/localHeight*localHeight)
			if got := out[4*i:][:4]; !slices.Equal(got, want(x, y, w, h)) {
				t.Fatalf("%s: work-item %d, %d has %v, want %v", body, x, y, got, want(x, y, w, h))
			}
		}
	}
}
