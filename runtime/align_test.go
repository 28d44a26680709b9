package hpart

import (
	"testing"
	"unsafe"
)

func TestACastToAnAlignedStructRunsOnAnyArray(t *testing.T) {
	const n = 1 << 10
	k := compile(t, `
		typedef struct __attribute__((aligned(32))) { long x, y, z, w; } body;
		kernel void k(global long *raw) {
			global body *b = (global body *)raw + get_global_id(0);
			b->x += 1; b->y += 2; b->z += 3; b->w += 4;
		}`)
	for _, opts := range []Options{{}, {CPU: BackendOpenCL}, {Discrete: true, InPlace: "first", Split: []float64{50, 50}}} {
		c := open(t, opts)
		for _, room := range [][]int64{make([]int64, 4*n+4), must(AllocManaged[int64](c, 4*n+4))} {
			skip := (6 - uintptr(unsafe.Pointer(&room[0]))%32/8) % 4 // to 16 bytes past a multiple of 32
			x := room[skip:][:4*n]
			mustDo(c.Run(k, Range1D(n), Buffer(x)), c.Acquire(Reads(x)))
			for i, got := range x {
				if got != int64(i%4+1) {
					t.Fatalf("element %d is %d", i, got)
				}
			}
		}
	}
}
