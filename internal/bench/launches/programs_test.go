package launches

import (
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/internal/training/workload"
)

func TestEachClassHasSevenPrograms(t *testing.T) {
	count, peers := map[Class]int{}, map[Class]int{}
	for _, e := range entries {
		count[e.class]++
		if e.blocks {
			peers[e.class]++
		}
	}
	for _, class := range classes {
		if count[class] != 7 || peers[class] != 3 {
			t.Errorf("the class %s has %d programs, %d of them for StarPU", class, count[class], peers[class])
		}
	}
}

func TestHeldOutProgramsAreNotBuiltIn(t *testing.T) {
	builtin, err := workload.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	for _, w := range builtin {
		if e := findEntry(w.Name); e != nil && e.isHeldOut() {
			t.Errorf("sweeps train on %s", w.Name)
		}
	}
}

func TestHeldOutProgramsRunOnlyWhenNamed(t *testing.T) {
	for names, want := range map[string]int{"": 21, "compute": 7, "held-out": 10, "held-out compute": 2, "saxpy knapsack": 2, "held-out saxpy": 1} {
		o := Options{Programs: strings.Fields(names)}
		if got := len(o.entries()); got != want || o.Check() != nil {
			t.Errorf("%q chooses %d programs, want %d", names, got, want)
		}
	}
}

// The baselines must move what the kernel needs and no more, so what the list says
// of each program is held against the compiler's analysis.
func TestEntriesAgreeWithTheAnalysis(t *testing.T) {
	for _, e := range allEntries {
		p, _, err := compile(e.name)
		if err != nil {
			t.Fatal(err)
		}
		if code := p.workload.Code; p.workload.Bound != string(e.class) || len(code.Options)+len(code.Headers) > 0 {
			t.Errorf("%s is bound by %s, and needs %v and %v", e.name, p.workload.Bound, code.Options, code.Headers)
		}
		for _, size := range sizes {
			launch, err := p.workload.At(p.analysed, e.at(size))
			if err != nil {
				t.Fatal(err)
			}
			// All pairs of 32 MiB of bodies would take seconds on any device.
			if large := launch.Bytes() >= 32<<20; large != (size == Large) && e.name != "nbody" {
				t.Errorf("%s, %s has %d bytes", e.name, size, launch.Bytes())
			}
			checkRegions(t, p, launch)
		}
	}
}

func checkRegions(t *testing.T, p *program, launch *workload.Launch) {
	t.Helper()
	shape := &region.Launch{Dims: len(launch.Global), Global: [3]int64{1, 1, 1}, Local: [3]int64{1, 1, 1}}
	copy(shape.Global[:], launch.Global)
	copy(shape.Local[:], launch.Local)
	for _, a := range launch.Args {
		shape.Args = append(shape.Args, region.Arg{Data: a.Data, Size: a.Bytes})
	}
	evaluator := region.New(p.analysed, shape)
	if err := evaluator.Check(); err != nil {
		t.Errorf("%s: %v", p.name, err)
	}
	secondHalf := shape.Whole()
	secondHalf.Lo[shape.Dims-1] = secondHalf.Hi[shape.Dims-1] / 2
	if !p.blocks {
		secondHalf = shape.Whole()
	}
	for i, f := range evaluator.Footprints(secondHalf) {
		a := &launch.Args[i]
		if a.IsOutput() && (len(f.Read) > 0) != (a.Param.Name == p.updated) {
			t.Errorf("%s reads %d bytes of its output %s", p.name, f.Read.Bytes(), a.Param.Name)
		}
		if !p.blocks || !a.Param.IsBuffer() {
			continue
		}
		want := region.Set{{Start: a.Bytes / 2, End: a.Bytes}}
		if a.Param.Name == p.shared {
			want[0].Start = 0
		}
		if got := f.Read.Union(f.Write); !slices.Equal(region.Set{got.Hull()}, want) {
			t.Errorf("the second half of %s touches %v of %s, not %v", p.name, got.Hull(), a.Param.Name, want)
		}
	}
}
