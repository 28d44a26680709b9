package hpart

import (
	"slices"
	"testing"
)

func TestAnOverrunIsRefusedWhateverRanBefore(t *testing.T) {
	const n = 1024
	for _, test := range []struct {
		body        string
		sound, wild int32
	}{
		{"b[*at + get_global_id(0)] = 7;", 0, 2 * n},
		{"b[*at + (int)get_global_id(0)] = 7;", n, -1},
		{"for (int i = 0; i < *at; i++) b[i * 1024 + get_global_id(0)] = 7;", 1, 3},
		{"b[get_global_id(0)] = b[at[1] + 1024];", 5, n},
	} {
		k := compile(t, "kernel void k(global const int *at, global int *b) {"+test.body+"}")
		for _, opts := range []Options{{}, {CPU: BackendOpenCL}, {Discrete: true, Split: []float64{100, 0}}} {
			c, memory := open(t, opts), make([]int32, 4*n)
			run := func(at int32) error {
				return c.Run(k, Range1D(n), Buffer([]int32{at, at}), Buffer(memory[n:3*n]))
			}
			// Later rounds meet a cached plan, and then the tuner's.
			for range 20 {
				mustDo(run(test.sound))
				before := slices.Clone(memory)
				wantError(t, run(test.wild), "buffer b")
				same(t, memory, before)
			}
		}
	}
}
