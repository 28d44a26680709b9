package synthetic

import (
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler/artifact"
)

func TestKernelsAreSoundAndVaried(t *testing.T) {
	var seen artifact.Counts
	const count = 150
	for i := range count {
		w, err := Generate(1, i)
		if err != nil {
			t.Fatal(err)
		}
		if again, _ := Generate(1, i); again.Text != w.Text || again.Code.Source != w.Code.Source {
			t.Fatalf("%s differs the second time", w.Name)
		}
		_, kernel, err := w.Code.Compile(w.Name)
		if err != nil || len(kernel.Blockers) > 0 {
			t.Fatalf("%s does not compile or split: %v\n%s", w.Name, err, w.Code.Source)
		}
		for _, size := range w.Sizes {
			if launch, err := w.At(kernel, size); err != nil || launch.Bytes() > maxBytes+1<<20 {
				t.Fatalf("%s at %d is malformed or too large: %v\n%s", w.Name, size, err, w.Text)
			}
		}
		for _, block := range kernel.Blocks {
			for op, n := range block.Counts {
				seen[op] += n
			}
		}
	}
	for _, op := range []artifact.Operation{
		artifact.Int64Op, artifact.IntDivide, artifact.FloatDivide, artifact.DoubleOp, artifact.FloatSpecial,
		artifact.DoubleSpecial, artifact.NativeSpecial, artifact.VectorOp, artifact.PrivateIndex,
		artifact.LocalAccess, artifact.ConstantAccess, artifact.DivergentBranch, artifact.Barrier,
		artifact.ImageAccess, artifact.GlobalAtomic, artifact.LocalAtomic,
	} {
		if seen[op] == 0 {
			t.Errorf("no kernel has the operation %v", op)
		}
	}
}

func TestAThousandKernelsDiffer(t *testing.T) {
	sources := map[string]bool{}
	styles := map[string]int{
		"real stage": 0, "typedef struct": 0, "vload_half": 0, "vstore_half": 0, "read_imagef": 0, "write_imagef": 0,
		"window[": 0, "_tile[": 0, "out[places": 0, "atomic_inc": 0, "switch": 0, "break;\n": 0, "stage5": 0,
	}
	for i := range 1100 {
		w, err := Generate(1, i)
		if err != nil {
			t.Fatal(err)
		}
		sources[w.Code.Source] = true
		for style := range styles {
			if strings.Contains(w.Code.Source, style) {
				styles[style]++
			}
		}
	}
	t.Logf("%d kernels differ; by style: %v", len(sources), styles)
	if len(sources) < 1000 {
		t.Error("too few kernels differ")
	}
	for style, count := range styles {
		if count < 30 {
			t.Errorf("only %d kernels have %q", count, style)
		}
	}
}
