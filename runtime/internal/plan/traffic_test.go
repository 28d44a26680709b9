package plan

import (
	"testing"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/region"
)

// onPinned plans a kernel whose buffers are pinned memory, for a device that can address it.
func onPinned(t *testing.T, source string, items int64, buffers ...Buffer) *Plan {
	t.Helper()
	result, err := compiler.CompileSource("k.cl", []byte("#define i get_global_id(0)\n"+source), compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	k := result.Program.Kernels[0]
	launch := &region.Launch{Dims: 1, Global: [3]int64{items, 1, 1}, Local: [3]int64{1, 1, 1}}
	for i := range buffers {
		buffers[i].Members, buffers[i].Aligned, buffers[i].Pinned = []Member{{Param: i}}, true, true
		launch.Args = append(launch.Args, region.Arg{Size: buffers[i].Size})
	}
	p, err := Build(&Request{
		Kernel: k, Launch: launch, Evaluators: []*region.Evaluator{region.New(k, launch)}, FreeLocal: true, Tuning: DefaultTuning(8),
		Buffers: buffers,
		Devices: []Device{{Share: 1, AddressesPinned: true, MinItems: 1024, Memory: 1 << 40, MaxAllocation: 1 << 40}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestOnlyStoresOfOneInstructionCrossTheLink(t *testing.T) {
	const items = 1 << 18
	for _, test := range []struct {
		source  string
		bytes   int64
		streams bool
	}{
		{"kernel void k(global float *a) { a[i] = 1; }", 4, true},
		{"kernel void k(global float4 *a) { a[i] = 1; }", 16, true},
		{"kernel void k(global float *a) { ((global float4 *)a)[i] = 1; }", 16, true},
		{"kernel void k(global uint16 *a) { a[i] = 1; }", 64, false},
		{"kernel void k(global float *a) { vstore3((float3)1, i, a); }", 12, false},
		{"kernel void k(global half *a) { vstore_half8((float8)1, i, a); }", 16, false},
		{"typedef struct { int x, y; } S; kernel void k(global S *a) { a[i] = (S){1, 2}; }", 8, false},
		{"kernel void k(global uchar *a) { a[i] = 1; }", 1, false},
		{"kernel void k(global uchar *a) { float x = i; for (int n = 0; n < 999; n++) x = x * x + 1; a[i] = x; }", 1, true},
	} {
		if p := onPinned(t, test.source, items, Buffer{Size: items * test.bytes}); p.Buffers[0].Streams != test.streams {
			t.Errorf("%s: Streams is %v", test.source, !test.streams)
		}
	}
}

func TestTheCopyEngineTakesLargeCopiesAndImages(t *testing.T) {
	const wide = "kernel void k(global uint16 *a) { a[i] = 1; }"
	if onPinned(t, wide, 1<<16, Buffer{Size: 4 << 20}).ByCopyEngine || !onPinned(t, wide, 1<<20, Buffer{Size: 64 << 20}).ByCopyEngine {
		t.Error("the size does not decide")
	}
	const mixed, items = "kernel void k(global float *a, global const uchar *b) { a[i] = b[i]; }", 20 << 20
	if p := onPinned(t, mixed, items, Buffer{Size: 4 * items}, Buffer{Size: items}); p.Buffers[0].Streams || !p.ByCopyEngine {
		t.Error("a buffer that could have streamed is not counted among the copies")
	}
	const image = "kernel void k(write_only image1d_t a) { write_imagef(a, (int)i, (float4)1); }"
	if !onPinned(t, image, 4096, Buffer{Size: 4 * 4096, PixelSize: 4}).ByCopyEngine {
		t.Error("an image is left to the copy kernel")
	}
}
