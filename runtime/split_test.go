package hpart

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

// A scenario is a launch whose result is worked out in Go. It takes its buffers
// from place, and returns the one to check with what that must hold.
type scenario struct {
	name, kernel string
	// strategy is that of the last buffer when split; "" if it cannot be.
	strategy string
	setUp    func(place func([]int32) []int32) (r Range, args []Arg, got, want []int32)
}

// items is enough for a GPU to be given several pieces.
const items = 1 << 18

var scenarios = []scenario{
	{"ragged range with offset", "add", "direct", func(place func([]int32) []int32) (Range, []Arg, []int32, []int32) {
		a, b, sum := place(randomInts(1, items)), place(randomInts(2, items)), place(randomInts(3, items))
		want := slices.Clone(sum)
		for i := 5; i < items-2; i++ {
			want[i] = a[i] + b[i]
		}
		return Range1D(items - 7).WithOffset(5), []Arg{Buffer(a), Buffer(b), Buffer(sum)}, sum, want
	}},
	{"in place", "add", "direct", func(place func([]int32) []int32) (Range, []Arg, []int32, []int32) {
		a, b := place(randomInts(1, items)), place(randomInts(2, items))
		want := slices.Clone(a)
		for i := range want {
			want[i] += b[i]
		}
		return Range1D(items), []Arg{Buffer(a), Buffer(b), Buffer(a)}, a, want
	}},
	{"partly overlapping arguments", "add", "direct", func(place func([]int32) []int32) (Range, []Arg, []int32, []int32) {
		all := place(randomInts(1, 2*items+3))
		want := slices.Clone(all)
		for i := range items {
			want[items+3+i] = all[i] + all[i+3]
		}
		return Range1D(items), []Arg{Buffer(all), Buffer(all[3:]), Buffer(all[items+3:])}, all, want
	}},
	{"misaligned for a cast", "wide", "direct", func(place func([]int32) []int32) (Range, []Arg, []int32, []int32) {
		in, out := place(randomInts(1, items+1))[1:], place(randomInts(2, items+3))[3:]
		want := slices.Clone(in)
		for i := range want {
			want[i]++
		}
		return Range1D(items / 16), []Arg{Buffer(in), Buffer(out)}, out, want
	}},
	{"conditional writes with gaps", "odd_only", "direct", func(place func([]int32) []int32) (Range, []Arg, []int32, []int32) {
		in, out := place(randomInts(1, items)), place(randomInts(2, 3*items))
		want := slices.Clone(out)
		for i, v := range in {
			if v&1 != 0 {
				want[3*i] = v
			}
		}
		return Range1D(items), []Arg{Buffer(in), Buffer(out)}, out, want
	}},
	{"rectangles", "transpose", "direct", func(place func([]int32) []int32) (Range, []Arg, []int32, []int32) {
		const width, height = 768, 512
		in, out := place(randomInts(1, width*height)), place(randomInts(2, width*height))
		want := slices.Clone(out)
		for i, v := range in {
			want[i%width*height+i/width] = v
		}
		return Range2D(width, height).WithLocal(8, 8), []Arg{Buffer(in), Buffer(out)}, out, want
	}},
	{"shared table", "lookup", "direct", func(place func([]int32) []int32) (Range, []Arg, []int32, []int32) {
		table, bias, out := place(randomInts(1, 50001)), place(randomInts(2, 16)), place(make([]int32, items))
		want := slices.Clone(out)
		for i := range want {
			want[i] = table[uint32(i)*2654435761%50001] + bias[i%16]
		}
		return Range1D(items), []Arg{Buffer(table), Buffer(bias), Value(int32(len(table))), Buffer(out)}, out, want
	}},
	{"scatter", "scatter", "merge", func(place func([]int32) []int32) (Range, []Arg, []int32, []int32) {
		to, in, out := place(permutation(items + 999)[:items]), place(randomInts(1, items)), place(randomInts(2, items+999))
		want := slices.Clone(out)
		for i, at := range to {
			want[at] = in[i]
		}
		return Range1D(items), []Arg{Buffer(to), Buffer(in), Buffer(out)}, out, want
	}},
	{"histogram", "histogram", "partials", func(place func([]int32) []int32) (Range, []Arg, []int32, []int32) {
		in, results := place(randomInts(1, items)), place(randomInts(2, 65))
		want := slices.Clone(results)
		for _, v := range in {
			want[uint32(v)%64]++
			want[64] = min(want[64], v)
		}
		return Range1D(items), []Arg{Buffer(in), Buffer(results[:64]), Buffer(results[64:])}, results, want
	}},
	{"reads where others write", "far_read", "deferred merge", func(place func([]int32) []int32) (Range, []Arg, []int32, []int32) {
		hint, cells := place(randomInts(1, items)), place(randomInts(2, 2*items))
		want := slices.Clone(cells)
		for i, h := range hint {
			want[2*i] = cells[uint32(h)%(2*items)|1]
		}
		return Range1D(items), []Arg{Buffer(hint), Value(int32(2 * items)), Buffer(cells)}, cells, want
	}},
	{"atomic whose result is used", "tickets", "", func(place func([]int32) []int32) (Range, []Arg, []int32, []int32) {
		next, taken := place(make([]int32, 1)), place(make([]int32, items))
		return Range1D(items), []Arg{Buffer(next), Buffer(taken)}, taken, slices.Repeat([]int32{1}, items)
	}},
	{"work-groups", "group_sums", "direct", func(place func([]int32) []int32) (Range, []Arg, []int32, []int32) {
		in, sums := place(randomInts(1, items)), place(make([]int32, items/64))
		want := slices.Repeat([]int32{items / 64}, items/64)
		for i, v := range in {
			want[i/64] += v
		}
		return Range1D(items).WithLocal(64), []Arg{Buffer(in), Local(64 * 4), Buffer(sums)}, sums, want
	}},
	{"null buffer", "optional", "direct", func(place func([]int32) []int32) (Range, []Arg, []int32, []int32) {
		out := place(make([]int32, items))
		return Range1D(items), []Arg{Buffer([]int32(nil)), Buffer(out)}, out, slices.Repeat([]int32{-7}, items)
	}},
}

func named(name string) scenario {
	return scenarios[slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })]
}

// run checks the scenario's result, unless the launch fails.
func (s scenario) run(t *testing.T, c *Context, o Overrides, pinned bool) (*Report, error) {
	t.Helper()
	r, args, got, want := s.setUp(func(values []int32) []int32 {
		if !pinned {
			return values
		}
		memory := must(Alloc[int32](c, len(values)))
		t.Cleanup(func() { mustDo(Free(c, memory)) })
		copy(memory, values)
		return memory
	})
	o.Report = new(Report)
	err := c.With(o).Run(kernels().Kernel(s.kernel), r, args...)
	if err == nil {
		same(t, got, want)
	}
	return o.Report, err
}

func TestSplitsGiveTheResultOfOneDevice(t *testing.T) {
	contexts := map[string]*Context{
		"discrete":           open(t, Options{Discrete: true}),
		"discrete pipelined": shrinkPieces(open(t, Options{Discrete: true})),
		"mixed pipelined":    shrinkPieces(open(t, Options{Discrete: true, InPlace: "first"})),
		"reaching":           openReaching(t, Options{Discrete: true}),
		"reaching pipelined": shrinkPieces(openReaching(t, Options{Discrete: true, InPlace: "first"})),
		"in place":           open(t, Options{}),
		"driver in place":    shrinkPieces(open(t, Options{Discrete: true, InPlace: "first", CPU: BackendOpenCL})),
		"native apart":       shrinkPieces(open(t, Options{Discrete: true, CPU: BackendNative})),
	}
	split := []float64{37, 63}
	for mode, c := range contexts {
		for _, s := range scenarios {
			t.Run(mode+"/"+s.name, func(t *testing.T) {
				for i, o := range []Overrides{
					{Split: split}, {Split: split}, {Split: []float64{0, 100}}, {Split: split, Scheduler: Auto},
					{Split: split, Scheduler: Dynamic}, {Scheduler: HGuided}, {},
				} {
					report, err := s.run(t, c, o, i%2 == 1)
					if err != nil {
						t.Fatalf("%+v: %v", o, err)
					}
					if len(report.Warnings) > 0 {
						t.Errorf("%+v: %v", o, report.Warnings)
					}
					if i < 2 {
						s.checkSplit(t, report)
					}
				}
			})
		}
	}
}

func (s scenario) checkSplit(t *testing.T, r *Report) {
	t.Helper()
	if s.strategy == "" {
		if r.Devices[1].Share != 100 || !strings.Contains(r.Reason, "kernels.cl:") {
			t.Errorf("want the larger share's device alone, and a source line: %v", r)
		}
		return
	}
	if math.Abs(r.Devices[0].Share-37) > 2 || math.Abs(r.Devices[1].Share-63) > 2 {
		t.Errorf("not split 37,63: %v", r)
	}
	if got := r.Buffers[len(r.Buffers)-1].Strategy; !strings.Contains(s.strategy, got) {
		t.Errorf("the strategy is %s, want %s", got, s.strategy)
	}
}

func TestReferenceMovesWholeBuffers(t *testing.T) {
	c := open(t, Options{Reference: true})
	report := must(scenarios[0].run(t, c, Overrides{}, false))
	if d := report.Devices[0]; d.Pieces != 1 || d.BytesIn != 3*4*items || d.BytesOut != 4*items {
		t.Errorf("got %+v", d)
	}
}

func TestOnlyWhatASliceNeedsMoves(t *testing.T) {
	c := shrinkPieces(open(t, Options{Discrete: true, InPlace: "first"}))
	report := must(scenarios[0].run(t, c, Overrides{Split: []float64{50, 50}}, false))
	if d := report.Devices[0]; d.BytesIn != 0 || d.BytesOut != 0 {
		t.Errorf("the device in place moved data: %+v", d)
	}
	if d := report.Devices[1]; d.Pieces < 2 || d.BytesIn != 8*d.WorkGroups || d.BytesOut != 4*d.WorkGroups {
		t.Errorf("want a pipeline with 8 bytes in and 4 out for each work-item: %+v", d)
	}
}

func TestCachedPlanFollowsTheIndexData(t *testing.T) {
	const rows = 1 << 12
	var report Report
	c := open(t, Options{Discrete: true}).With(Overrides{Split: []float64{50, 50}, Report: &report})
	values, start, sums := randomInts(1, 64*rows), make([]int32, rows+1), make([]int32, rows)
	for _, firstHalf := range []int32{1, 100, 32} {
		want := make([]int32, rows)
		for row := range rows {
			if start[row+1] = start[row] + 20; row < rows/2 {
				start[row+1] = start[row] + firstHalf
			}
			for _, v := range values[start[row]:start[row+1]] {
				want[row] += v
			}
		}
		mustDo(c.Run(kernels().Kernel("rows"), Range1D(rows), Buffer(start), Buffer(values), Buffer(sums)))
		same(t, sums, want)
		if in := report.Devices[0].BytesIn + report.Devices[1].BytesIn; in > 4*int64(start[rows]+2*rows) {
			t.Errorf("%d bytes went up for %d values", in, start[rows])
		}
	}
}

func TestDataLargerThanTheDeviceStreams(t *testing.T) {
	c := open(t, Options{Discrete: true})
	for _, d := range c.engine.Devices {
		small := *d.Info
		small.Memory, small.MaxAllocation = 600<<10, 250<<10
		d.Info = &small
	}
	for _, name := range []string{"in place", "shared table", "histogram"} {
		for _, split := range [][]float64{{0, 100}, {50, 50}} {
			t.Run(fmt.Sprint(name, split), func(t *testing.T) {
				if report := must(named(name).run(t, c, Overrides{Split: split}, false)); report.Devices[1].Pieces < 3 {
					t.Errorf("half a buffer is two allocations, but: %+v", report.Devices[1])
				}
			})
		}
	}
	_, err := named("scatter").run(t, c, Overrides{}, false)
	wantError(t, err, "out needs")
}
