//go:build linux

package dropin

import (
	"os"
	"testing"
	"unsafe"

	"github.com/hpart/hpart/internal/icd"
)

// BenchmarkEnqueue is a small launch, without the loader and the shim. It is there to be profiled.
func BenchmarkEnqueue(b *testing.B) {
	b.Setenv("HPART_WAIT_FOR_BUILDS", "1")
	if machine == nil {
		Start(Shim{Platform: unsafe.Pointer(new(uintptr)), Device: unsafe.Pointer(new(uintptr)), Library: os.Args[0], Guard: func() {}})
	}
	var kept []any
	at := func(word uint64) uint64 {
		kept = append(kept, &word)
		return uint64(pointerTo(unsafe.Pointer(&word)))
	}
	text := func(s string) uint64 {
		data := append([]byte(s), 0)
		kept = append(kept, data)
		return uint64(start(data))
	}
	call := func(name string, words Words) uint64 {
		made, status := Call(int(icd.Slot(name)), &words)
		if status != 0 {
			b.Fatal(name, status)
		}
		return made
	}
	c := call("clCreateContext", Words{0, 1, at(uint64(theDevice()))})
	q := call("clCreateCommandQueue", Words{c, uint64(theDevice())})
	p := call("clCreateProgramWithSource", Words{c, 1, at(text("kernel void k(global int *x) { x[get_global_id(0)]++; }"))})
	call("clBuildProgram", Words{p})
	k := call("clCreateKernel", Words{p, text("k")})
	call("clSetKernelArg", Words{k, 0, 8, at(call("clCreateBuffer", Words{c, 0, 1024}))})
	slot, words := int(icd.Slot("clEnqueueNDRangeKernel")), Words{q, k, 1, 0, at(256)}
	call("clEnqueueNDRangeKernel", words)
	call("clFinish", Words{q})
	b.ReportAllocs()
	for b.Loop() {
		if _, status := Call(slot, &words); status != 0 {
			b.Fatal(status)
		}
	}
	call("clFinish", Words{q})
	clear(kept)
}
