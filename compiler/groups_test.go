package compiler_test

import (
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/examples"
)

const histogram = `
int helper(int x) { return x % 64; }
kernel void k(global const int *in, global int *out, global uint *totals, int n)
{
    local uint sums[512];
    local int table[512];
    int id = get_local_id(0), i = get_global_id(0);
    for (int s = id; s < 64; s += get_local_size(0)) {
        sums[s] = 0;
        table[s] = in[s] + n;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = table[helper(in[i])];
    atomic_inc(&sums[helper(in[i])]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = get_local_id(0); s < 64; s += get_local_size(0))
        if (sums[s] != 0)
            atomic_add(&totals[s], sums[s]);
}`

func TestOnlyKernelsWhoseResultsIgnoreTheGroupSuitAny(t *testing.T) {
	const flush = "for (int s = get_local_id(0); s < 64; s += get_local_size(0))\n        if (sums[s] != 0)\n            atomic_add(&totals[s], sums[s]);"
	for _, c := range []struct {
		old, new string
		want     bool
	}{
		{"", "", true},
		{"if (sums[s] != 0)", "", true},
		{"if (sums[s] != 0)", "if (sums[s])", true},
		{"atomic_inc(&sums[helper(in[i])])", "if (i < n) atomic_add(sums + 1, in[i])", true},
		{flush, "if (id == 0) atomic_add(totals, sums[3]);", true},
		{"barrier(CLK_LOCAL_MEM_FENCE)", "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)", true},

		// With n a multiple of 256, these are right for groups of 256 and wrong for 512.
		{"out[i] =", "for (int j = i; j < n; j += get_global_size(0)) barrier(CLK_LOCAL_MEM_FENCE); out[i] =", false},
		{"out[i] =", "if (i < n) barrier(CLK_LOCAL_MEM_FENCE); out[i] =", false},
		{"return x % 64", "if (get_global_id(0) < 256) barrier(CLK_LOCAL_MEM_FENCE); return x % 64", false},
		{flush, "if (i >= n) return; barrier(CLK_LOCAL_MEM_FENCE);", false},
		// These rely on which work-item runs a cooperative statement.
		{"barrier(CLK_LOCAL_MEM_FENCE);\n    out[i]", "out[i]", false},
		{"barrier(CLK_LOCAL_MEM_FENCE);\n    for", "for", false},
		{"n;\n    }", "n;\n    } if (id == 0) table[0] = 1;", false},
		{"table[s] =", "table[s % 8] =", false},
		{"in[s] + n;", "in[s] + n; table[(s + 256) % 512] = 0;", false},
		{flush, "for (int s = id; s < 64; s += get_local_size(0)) { atomic_add(&totals[s], sums[s]); sums[s + 256] = 0; }", false},
		{flush, "for (int s = id; s < 64; s += get_local_size(0)) { atomic_add(&totals[s], sums[s]); sums[s] = 0; }", true},
		{"sums[s] = 0;", "sums[s / 2] = 0; sums[s / 2 + 32] = 0;", true},
		// Clearing a part of a sum drops a carry that depends on the group.
		{flush, "local union { uint word; uchar low; } u; if (id == 0) u.word = 0; barrier(CLK_LOCAL_MEM_FENCE);" +
			"atomic_inc(&u.word); barrier(CLK_LOCAL_MEM_FENCE); if (id == 0) { u.low = 0; atomic_add(totals, u.word); }", false},

		{flush, "if (id == 0) atomic_inc(totals);", false},
		{flush, "if (id == 0) totals[i] = sums[3];", false},
		{flush, "if (id < 64) atomic_add(&totals[id], sums[id]);", false},
		{flush, "if (i >= n) return;" + flush, false},
		{flush, "if (i < n) " + flush, false},
		{"sums[s] = 0", "sums[s] = 1", false},
		{"sums[s] != 0", "sums[s] != 1", false},
		{"sums[s] != 0", "sums[0] != 0", false},
		{"&totals[s], sums[s]", "&totals[s + i], sums[s]", false},
		{"&totals[s], sums[s]", "&totals[s], sums[s] / 2", false},
		{"&totals[s], sums[s]", "&totals[s], (uchar)sums[s]", false},
		{"atomic_add(&totals", "atomic_max(&totals", false},
		{"if (sums[s] != 0)\n            atomic_add(&totals[s], sums[s])", "atomic_add(&totals[s], table[s])", false},
		{"in[s] + n", "in[i]", false},
		{"int s = id; s < 64;", "int s = id; s < i;", false},
		{"s += get_local_size(0)) {", "s += 256) {", false},
		{"table[helper(in[i])]", "sums[0]", false},
		{"table[helper(in[i])]", "table[id]", false},
		{"table[helper(in[i])]", "atomic_inc(&sums[0])", false},
		{"out[i] =", "out[get_group_id(0)] =", false},
		{"out[i] =", "table[i % 64] =", false},
		{"out[i] =", "local uint *p = sums; out[i] = *p +", false},
		{"x % 64", "get_local_size(0) % 64", false},
		{"int n)", "int n, local int *more)", true},
		{"int n)\n{", "int n, local int *more)\n{ more[0] = 1;", false},
		{"kernel void", "__attribute__((reqd_work_group_size(64, 1, 1))) kernel void", false},
	} {
		if !strings.Contains(histogram, c.old) {
			t.Fatalf("the kernel lacks %q", c.old)
		}
		result, err := compiler.CompileSource("k.cl", []byte(strings.Replace(histogram, c.old, c.new, 1)), compiler.Options{})
		if err != nil {
			t.Fatalf("%s: %v", c.new, err)
		}
		if got := result.Program.Kernel("k").AnyGroup; got != c.want {
			t.Errorf("with %q: got %t", c.new, got)
		}
	}
}

func TestKMeansSuitsAnyGroup(t *testing.T) {
	result, err := compiler.CompileSource("kmeans.cl", []byte(examples.Source("kmeans")), compiler.Options{})
	if err != nil || !result.Program.Kernel("kmeans").AnyGroup {
		t.Errorf("it does not (%v)", err)
	}
}
