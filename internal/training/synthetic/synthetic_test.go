package synthetic

import (
	"testing"

	"github.com/hpart/hpart/compiler/artifact"
)

func TestKernelsAreSoundAndVaried(t *testing.T) {
	var seen artifact.Counts
	sources := map[string]bool{}
	const count = 150
	for i := range count {
		w, err := Generate(1, i)
		if err != nil {
			t.Fatal(err)
		}
		if again, _ := Generate(1, i); again.Text != w.Text || again.Code.Source != w.Code.Source {
			t.Fatalf("%s differs the second time", w.Name)
		}
		sources[w.Code.Source] = true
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
	if len(sources) < count*9/10 {
		t.Errorf("only %d of %d kernels differ", len(sources), count)
	}
	for _, op := range []artifact.Operation{
		artifact.Int64Op, artifact.IntDivide, artifact.FloatDivide, artifact.DoubleOp, artifact.FloatSpecial,
		artifact.DoubleSpecial, artifact.NativeSpecial, artifact.VectorOp, artifact.PrivateIndex,
		artifact.LocalAccess, artifact.ConstantAccess, artifact.DivergentBranch, artifact.Barrier,
	} {
		if seen[op] == 0 {
			t.Errorf("no kernel has the operation %v", op)
		}
	}
}
