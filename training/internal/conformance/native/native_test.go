//go:build linux

package native

import (
	"errors"
	"os"
	"os/exec"
	"reflect"
	"testing"

	"github.com/hpart/hpart/training/internal/conformance/random"
)

// run runs two work-items, in one group, on four ints that start as zeros. q is p.
func run(t *testing.T, bodies ...string) (traces []*Trace, errs []error) {
	if _, err := exec.LookPath("clang"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	builder, err := NewBuilder(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	var kernels []*random.Kernel
	for i, body := range bodies {
		name := string(rune('a' + i))
		kernels = append(kernels, &random.Kernel{
			Seed: uint64(i), Name: name, Barriers: true,
			Source: "kernel void " + name + "(global int *p, global int *q) { int i = get_global_id(0); " + body + " }\n",
			Params: []random.Param{{Kind: random.Buffer, Type: "global int *"}, {Kind: random.Buffer, Type: "global int *"}},
		})
	}
	program, err := builder.Build(kernels)
	if err != nil {
		t.Fatal(err)
	}
	for _, k := range kernels {
		trace, err := program.Run(k, &random.Launch{
			Dims: 1, Global: [3]int{2, 1, 1}, Local: [3]int{2, 1, 1}, Memory: make([]byte, 16), Args: []random.Arg{{Size: 16}, {Size: 16}},
		}, 1000)
		traces, errs = append(traces, trace), append(errs, err)
	}
	if err := program.Close(); err != nil {
		t.Fatal(err)
	}
	return traces, errs
}

func TestATraceHasEachAccess(t *testing.T) {
	traces, errs := run(t, "p[i] = i + 5; barrier(0); if (i) ((global Run *)q)[1] = *(global Run *)p; else atomic_or(q + 2, 0);")
	if errs[0] != nil {
		t.Fatal(errs[0])
	}
	second := [3]int{1}
	want := &Trace{
		Accesses: []Access{
			{Kind: Store, Size: 4},
			{Item: second, Kind: Store, Offset: 4, Size: 4},
			{Kind: Atomic + 2, Param: 1, Offset: 8, Size: 4},
			{Item: second, Kind: Load, Size: 8},
			{Item: second, Kind: Store, Param: 1, Offset: 8, Size: 8},
		},
		Result: []byte{5, 0, 0, 0, 6, 0, 0, 0, 5, 0, 0, 0, 6, 0, 0, 0}, Needed: []int{8, 16}, Racy: true,
	}
	if !reflect.DeepEqual(traces[0], want) {
		t.Errorf("got  %+v\nwant %+v", traces[0], want)
	}
}

func TestLaunchesWithoutOneResultAreNamed(t *testing.T) {
	const raceFree, racy = "race-free", "racy"
	cases := []struct{ body, want string }{
		{"p[i] += q[3];", raceFree},
		{"p[0] = 7;", raceFree},
		{"atomic_inc(p); atomic_sub(q, 3);", raceFree},
		{"p[0] = i;", racy},
		{"p[0] = i ? 1 : 2; p[0] = 1;", racy},
		{"p[i] = q[i + 1];", racy},
		{"atomic_inc(p); atomic_max(p, 1);", racy},
		{"atomic_xchg(p, 1);", racy},
		{"p[3 + i] = 0;", "out of bounds"},
		{"p[i - 1u] = 0;", "out of bounds"},
		{"p[0] = 0x7fffffff + i;", "undefined behaviour"},
		{"p[0] = 1 / i;", "undefined behaviour"},
		{"if (i) barrier(0);", "undefined behaviour"},
		{"while (i) {}", "too long"},
	}
	var bodies []string
	for _, c := range cases {
		bodies = append(bodies, c.body)
	}
	traces, errs := run(t, bodies...)
	for i, c := range cases {
		var got Rejection
		switch {
		case errors.As(errs[i], &got):
		case errs[i] != nil:
			t.Fatal(errs[i])
		case traces[i].Racy:
			got = racy
		default:
			got = raceFree
		}
		if string(got) != c.want {
			t.Errorf("%s is %s, want %s", c.body, got, c.want)
		}
	}
}
