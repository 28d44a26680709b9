package compiler_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/artifact"
)

// outline words a program and its branches as "language kernels assumptions; ...".
func outline(p *artifact.Program) string {
	var all []string
	for _, p := range slices.Concat([]*artifact.Program{p}, p.Branches) {
		words := []string{fmt.Sprint(p.Language)}
		for _, k := range p.Kernels {
			words = append(words, k.Name)
		}
		for _, a := range p.Assumptions {
			switch {
			case a.Min != 0:
				words = append(words, fmt.Sprint(">=", a.Min))
			case a.Defined:
				words = append(words, "+"+a.Macro)
			default:
				words = append(words, "-"+a.Macro)
			}
		}
		all = append(all, strings.Join(words, " "))
	}
	return strings.Join(all, "; ")
}

func TestBranches(t *testing.T) {
	const (
		plain  = "kernel void k(global float *a) { *a *= 2; }\n"
		enable = "#ifdef %[1]s\n#pragma OPENCL EXTENSION %[1]s : enable\n#endif\n"
		real   = "#ifdef cl_khr_fp64\ntypedef double real;\n#else\ntypedef float real;\n#endif\n"
	)
	kernel := func(body string) string { return "kernel void k(global float *a) {\n" + body + "\n}\n" }
	either := func(test, then, otherwise string) string {
		return "#if " + test + "\n" + then + "\n#else\n" + otherwise + "\n#endif\n"
	}
	for name, test := range map[string]struct{ source, want string }{
		"a pragma for an absent extension": {fmt.Sprintf(enable, "cl_khr_fp16") + plain, "120 k"},
		"a pragma for a usual extension":   {fmt.Sprintf(enable, "cl_khr_fp64") + plain, "120 k"},
		"a helper that nothing calls":      {either("cl_khr_fp64", "double twice(double x) { return 2 * x; }", "") + plain, "120 k"},
		"a faster branch":                  {kernel(either("defined cl_nv_pragma_unroll", "*a = 1;", "*a = 2;")), "120 k"},
		"what holds on all devices": {
			either("__LP64__ && __SIZEOF_POINTER__ == 8 && cl_khr_int64 && cl_khr_local_int32_base_atomics", plain, "#error"), "120 k",
		},
		"literals alone":               {kernel("*a = sqrt(2.0) * exp(*a * 0.5);"), "120 k"},
		"doubles, asked for":           {fmt.Sprintf(enable, "cl_khr_fp64") + kernel("*a = (double)*a / 3;"), "120 k +cl_khr_fp64"},
		"halves, asked for":            {fmt.Sprintf(enable, "cl_khr_fp16") + kernel("*a = (half)*a;"), "120 k +cl_khr_fp16"},
		"an extension that is a must":  {either("!defined cl_khr_subgroups", "#error no", plain), "120 k +cl_khr_subgroups"},
		"doubles that are a must":      {either("cl_khr_fp64", plain, "#error no"), "120 k +cl_khr_fp64"},
		"doubles or floats":            {real + kernel("*a = (real)*a / 3;"), "120 k +cl_khr_fp64; 120 k"},
		"a literal that suits a float": {kernel(either("cl_khr_fp64", "*a = 1;", "*a = ((float2)(*a) * 0.5).x;")), "120 k +cl_khr_fp64; 120 k"},
		"another kind of buffer":       {real + "kernel void k(global real *a) { *a = 1; }", "120 k +cl_khr_fp64"},
		"another view of a buffer":     {real + kernel("((global real *)a)[1] = 1;"), "120 k +cl_khr_fp64"},
		"another table":                {real + "constant real t[2] = {1, 2};\n" + kernel("*a = t[1];"), "120 k +cl_khr_fp64; 120 k"},
		"one kernel of two":            {plain + either("cl_khr_fp64", "kernel void d(global double *a) {}", ""), "120 k d +cl_khr_fp64; 120 k"},
		"either of two features": {
			kernel(either("cl_khr_fp64 || cl_khr_int64_base_atomics", "*a = 1;", "*a = 2;")),
			"120 k +cl_khr_fp64; 120 k +cl_khr_int64_base_atomics; 120 k",
		},
		"the embedded profile": {kernel(either("__EMBEDDED_PROFILE__", "*a = 1;", "*a = 2;")), "120 k -__EMBEDDED_PROFILE__; 120 k"},
		"an emulated builtin":  {kernel("*a = ctz(8) + get_local_linear_id();"), "120 k"},
		"a later builtin":      {kernel("*a = work_group_reduce_add(*a);"), "300 k; 200 k"},
		"a later device": {
			kernel(either("__OPENCL_VERSION__ >= 200", "*a = work_group_any(1);", "*a = 1;")), "300 k; 200 k; 120 k",
		},
	} {
		p, err := artifact.Decode(artifact.Encode(compile(t, test.source)))
		if err != nil {
			t.Fatal(err)
		}
		if got := outline(p); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestHalvesGetTheirPragma(t *testing.T) {
	const pragma = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable"
	p := compile(t, "#ifdef cl_khr_fp16\n"+pragma+"\n#endif\nkernel void k(global half *a) { *a += 1; }")
	if !strings.Contains(p.Source, pragma) {
		t.Errorf("got\n%s", p.Source)
	}
}

func TestDevicesBuildTheLanguageThatWasPreprocessed(t *testing.T) {
	const later = "#if __OPENCL_C_VERSION__ >= 200\n#define NAME modern\n#endif\nkernel void NAME(read_write image2d_t a) {}"
	if p := compile(t, later); p.Kernel("modern") == nil || !slices.Equal(p.Options, []string{"-cl-std=CL3.0"}) {
		t.Errorf("got %s with %q", outline(p), p.Options)
	}
	if p := compile(t, saxpy); !slices.Equal(p.Options, []string{"-cl-std=CL1.2"}) {
		t.Errorf("the default language gives %q", p.Options)
	}
	_, err := compiler.CompileSource("k.cl", []byte(later), compiler.Options{BuildOptions: []string{"-cl-std=CL1.2"}})
	if err == nil || !strings.Contains(err.Error(), "k.cl:4:18: error: a read_write image needs OpenCL C 2.0") {
		t.Errorf("got %v", err)
	}
}

func TestVendorsGetTheirOwnOptions(t *testing.T) {
	p := compile(t, saxpy, "-O3", "-g", "-cl-nv-maxrregcount=32", "-cl-mad-enable", "-cl-intel-no-prera-scheduling", "-O0")
	want := map[string][]string{"nvidia": {"-cl-nv-maxrregcount=32"}, "intel-gpu": {"-cl-intel-no-prera-scheduling"}}
	if !reflect.DeepEqual(p.VendorOptions, want) || !slices.Equal(p.Options, []string{"-cl-mad-enable", "-cl-opt-disable", "-cl-std=CL1.2"}) {
		t.Errorf("all devices get %q, and some %q", p.Options, p.VendorOptions)
	}
}

func TestLocalArraysOfDeadCodeTakeNoMemory(t *testing.T) {
	k := compile(t, `kernel void k(global int *a, int n) {
		local int dead[1000], rare[10], live[1];
		if (0) *a = dead[n];
		if (n) *a = rare[n];
		*a = *live;
	}`).Kernels[0]
	if k.LocalBytes != 44 {
		t.Errorf("got %d bytes", k.LocalBytes)
	}
}
