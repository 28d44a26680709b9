//go:build linux

package hpart

import (
	"fmt"
	"testing"
)

// BenchmarkNative times warm launches on the CPU alone, with default options but for the wait.
func BenchmarkNative(b *testing.B) {
	k := compile(b, "kernel void saxpy(float a, global const float *x, global float *y) { size_t i = get_global_id(0); y[i] += a * x[i]; }")
	for _, memory := range []string{"ordinary", "managed"} {
		for _, n := range []int{1 << 10, 1 << 13, 1 << 16, 1 << 20} {
			b.Run(fmt.Sprint(memory, "/", n), func(b *testing.B) {
				c := open(b, Options{Devices: oneCPU(b), CPU: BackendNative})
				x, y := Buffer(must(memoryKinds[memory](c, n))), Buffer(must(memoryKinds[memory](c, n)))
				mustDo(c.Run(k, Range1D(n), Value(float32(2)), x, y))
				b.ReportAllocs()
				for b.Loop() {
					mustDo(c.Run(k, Range1D(n), Value(float32(2)), x, y))
				}
			})
		}
	}
}
