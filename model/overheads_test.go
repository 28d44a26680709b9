package model

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/model/cost"
	"github.com/hpart/hpart/model/partition"
)

func TestAtomicsOnOneCacheLineAreFastestOnOneCore(t *testing.T) {
	const all, count = 16, 1e6
	whole := Curve{Fixed: 10e-6, Work: 1e-3}
	work := func(cores int, bytes float64) float64 {
		part := Curve{Fixed: whole.Fixed, Work: whole.Work * all / float64(cores)}
		_, work := OnCores(&whole, &part, cores, all, Atomics{Count: count, Bytes: bytes})
		return work
	}
	if one, four, every := work(1, 64), work(4, 64), work(all, 64); one >= every || four < every {
		t.Errorf("on one line, 1, 4 and all cores take %g, %g and %g s", one, four, every)
	}
	if got := work(4, 1<<20); math.Abs(got-4*whole.Work) > 1e-12 {
		t.Errorf("on many lines, a quarter of the cores take %g s", got)
	}
}

func TestHalosOfManyDevicesArePricedOnASample(t *testing.T) {
	const source = `kernel void k(global const float *x, global float *y) {
		int at = get_global_id(1) * 4096 + get_global_id(0);
		y[at] = x[max(at - 4096, 0)] + x[min(at + 4096, 4096 * 4096 - 1)]; }`
	result, err := compiler.CompileSource("k.cl", []byte(source), compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	platform, err := cost.ParsePlatform("p", []byte("hpart platform 1\nchannel c bandwidth 1GB/s\nswitch s\n"+
		"device d[1..128] via host\nlink host s c\nlink s d[1..128] c"))
	if err != nil {
		t.Fatal(err)
	}
	grid := region.Arg{Size: 4 << 24}
	p := &partition.Problem{
		Kernel: result.Program.Kernels[0], Platform: platform, Resident: true, Shares: slices.Repeat([]float64{1}, 128),
		Launch: &region.Launch{Dims: 2, Global: [3]int64{4096, 4096, 1}, Local: [3]int64{4096, 1, 1}, Args: []region.Arg{grid, grid}},
	}
	for d := range p.Shares {
		p.Devices = append(p.Devices, fmt.Sprint("d", d+1))
	}
	exact, err := platform.Evaluate(p.Communication(p.Cut()))
	if got := HaloSeconds(p); err != nil || math.Abs(got/exact.Seconds-1) > 0.1 {
		t.Errorf("got %g s, and from all pairs %g s, %v", got, exact.Seconds, err)
	}
}
