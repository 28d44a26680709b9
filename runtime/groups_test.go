package hpart

import (
	"slices"
	"testing"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/device/devicetest"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

const groupSource = `
kernel void tally(global const uint *in, global uint *totals)
{
    local uint sums[16];
    for (int s = get_local_id(0); s < 16; s += get_local_size(0))
        sums[s] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&sums[in[get_global_id(0)] % 16]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = get_local_id(0); s < 16; s += get_local_size(0))
        atomic_add(&totals[s], sums[s]);
}
kernel void by_group(global const uint *in, global uint *totals)
{
    atomic_inc(&totals[get_group_id(0) % 16]);
}`

// groupsTried runs a loop that counts evenly into 16 totals, and returns each launch's local size.
func groupsTried(t *testing.T, c *Context, k *Kernel, local int) (sizes []int) {
	const n, launches = 1 << 14, 16
	in, totals := must(AllocManaged[uint32](c, n)), must(AllocManaged[uint32](c, 16))
	for i := range in {
		in[i] = uint32(i)
	}
	for range launches {
		var report Report
		mustDo(c.With(Overrides{Async: true, Report: &report}).Run(k, Range1D(n).WithLocal(local), Buffer(in), Buffer(totals)))
		sizes = append(sizes, n/int(report.Devices[1].WorkGroups))
	}
	mustDo(c.Acquire(Reads(totals)))
	same(t, totals, slices.Repeat([]uint32{launches * n / 16}, 16))
	return sizes
}

func TestALoopOnAGPUTriesLargerGroups(t *testing.T) {
	p := compile(t, groupSource).program
	gpu := func(opts Options) *Context {
		opts.Split = []float64{0, 100}
		opts.CPU = BackendOpenCL
		c := open(t, opts)
		small := *c.engine.Devices[1].Info
		small.ComputeUnits = 2
		c.engine.Calibrations()[1].Type, c.engine.Devices[1].Info = model.GPU, &small
		return c
	}
	c := gpu(Options{})
	for range 2 {
		sizes := groupsTried(t, c, p.Kernel("tally"), 0)
		if !slices.Equal(sizes[:3], []int{256, 512, 512}) {
			t.Errorf("got %v", sizes)
		}
		c.Forget()
	}
	for name, sizes := range map[string][]int{
		"a given size":        groupsTried(t, c, p.Kernel("tally"), 256),
		"results by group":    groupsTried(t, c, p.Kernel("by_group"), 0),
		"reproducible":        groupsTried(t, gpu(Options{Reproducible: true}), p.Kernel("tally"), 0),
		"without adaptation":  groupsTried(t, gpu(Options{Adapt: AdaptOff}), p.Kernel("tally"), 0),
		"on a CPU of its own": groupsTried(t, open(t, Options{Split: []float64{0, 100}}), p.Kernel("tally"), 0),
	} {
		if !slices.Equal(slices.Compact(sizes), []int{256}) {
			t.Errorf("%s: got %v", name, sizes)
		}
	}

	// What the compiler found of a kernel says nothing of its variant.
	const variantSource = `
kernel void tally(global const uint *in, global uint *totals)
{
    local uint bins[1024];
    bins[get_local_id(0)] = in[get_global_id(0)] % 16;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        for (int i = 0; i < min((int)get_local_size(0), 256); i++)
            atomic_inc(&totals[bins[i]]);
}
kernel void by_group(global const uint *in, global uint *totals) {}`
	c = gpu(Options{})
	mustDo(c.Load(p, Variant{Devices: "0", Program: compile(t, variantSource).program}))
	if sizes := groupsTried(t, c, p.Kernel("tally"), 0); !slices.Equal(slices.Compact(sizes), []int{256}) {
		t.Errorf("with a variant that sees its groups: got %v", sizes)
	}

	// The second enqueue is the first of a larger group.
	c, runs := gpu(Options{}), 0
	inject(c, 1, func(step devicetest.Step) error {
		if step == devicetest.Run {
			if runs++; runs == 2 {
				return &opencl.Error{Call: "clEnqueueNDRangeKernel", Status: -5}
			}
		}
		return nil
	})
	if sizes := groupsTried(t, c, p.Kernel("tally"), 0); !slices.Equal(slices.Compact(sizes[3:]), []int{256}) {
		t.Errorf("after a refusal: got %v", sizes)
	}
}
