package compiler_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
)

func compile(t testing.TB, source string, buildOptions ...string) *artifact.Program {
	t.Helper()
	result, err := compiler.CompileSource("k.cl", []byte(source), compiler.Options{BuildOptions: buildOptions})
	if err != nil {
		t.Fatal(err)
	}
	return result.Program
}

const saxpy = `// scale and add
#define AT(p) \
    p[get_global_id(0)]
kernel void saxpy(float a, global const float *x, global float *y)
{
    AT(y) += a * AT(x); /* fused
    on most devices */
}
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := artifact.Encode(compile(t, saxpy))
	for name, source := range map[string]string{
		"BOM":              "\xef\xbb\xbf" + saxpy,
		"CRLF":             strings.ReplaceAll(saxpy, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(saxpy, "\n", "\r"),
		"Latin-1":          strings.ReplaceAll(saxpy, "fused", "fusionn\xe9"),
		"no final newline": strings.TrimSpace(saxpy),
	} {
		path := filepath.Join(t.TempDir(), "a folder", "k.cl")
		if err := errors.Join(os.Mkdir(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(source), 0o666)); err != nil {
			t.Fatal(err)
		}
		result, err := compiler.Compile(path, compiler.Options{})
		if err != nil || !bytes.Equal(artifact.Encode(result.Program), want) {
			t.Errorf("%s gives another artifact (error: %v)", name, err)
		}
	}
}

func TestErrors(t *testing.T) {
	pragma := func(text string) string {
		return "kernel void k(global int *a, float f, int n) {\nint j = 0; j++;\n#pragma hpart " + text + "\n}"
	}
	for source, want := range map[string]string{
		pragma("touches a[0:1]"):                        `k.cl:3:1: error: #pragma hpart: "touches" is neither reads nor writes`,
		pragma("reads a[0]"):                            "cannot read the region",
		pragma("reads b[0:1]"):                          `no buffer argument named "b"`,
		pragma("reads a[0:f]"):                          "f is not an integer",
		pragma("reads a[0:j]"):                          `"j" is neither an argument nor`,
		pragma("reads a[0:n]\nn *= 2;"):                 "the kernel may change n",
		pragma("reads a[0:n]\n{ int n = 1; }"):          "several variables named n",
		pragma("reads a[0:n << 1]"):                     "a bound may use",
		pragma("reads a[0:sin(n)]"):                     "cannot call sin",
		"void f(void) {\n#pragma hpart reads a[0:1]\n}": "belongs in a kernel",
	} {
		_, err := compiler.CompileSource("k.cl", []byte(source), compiler.Options{})
		if !errors.As(err, new(compiler.Diagnostics)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", source, err, want)
		}
	}
	for _, option := range []string{"-cl-std=CLC++", "-cl-fastest", "-Oh", "-cl-nv-verbose -DX"} {
		_, err := compiler.CompileSource("k.cl", nil, compiler.Options{BuildOptions: []string{option}})
		if err == nil || !strings.Contains(err.Error(), option) {
			t.Errorf("%s: got %v", option, err)
		}
	}
}

func TestFeaturesUsedAreAssumed(t *testing.T) {
	p := compile(t, "\nkernel void k(global double *a) { a[0] = 1; }", "-cl-std=CL3.0", "-cl-mad-enable")
	want := []artifact.Assumption{{Macro: "cl_khr_fp64", Defined: true, Pos: artifact.Pos{File: "k.cl", Line: 2}}}
	if !slices.Equal(p.Assumptions, want) || p.Language != 300 || !slices.Equal(p.Options, []string{"-cl-mad-enable", "-cl-std=CL3.0"}) {
		t.Errorf("got %v, language %d and options %v", p.Assumptions, p.Language, p.Options)
	}
}

// growing holds programs of n parts, in the shapes that could make a compiler slow.
var growing = map[string]func(n int) string{
	"helpers calling the next twice": func(n int) string {
		return "void f0(global int *a, int i) { a[i] = i; }\n" +
			repeat(n, func(i int) string {
				return fmt.Sprintf("void f%d(global int *a, int i) { f%d(a, 2 * i); f%[2]d(a, 2 * i + 1); }\n", i+1, i)
			}) + fmt.Sprintf("kernel void k(global int *a) { f%d(a, get_global_id(0)); }", n)
	},
	"branches": func(n int) string {
		return "kernel void k(global int *a, int n) { int i = get_global_id(0);\n" + repeat(n, func(i int) string {
			return fmt.Sprintf("int v%d = i; if (a[i] > %[1]d) v%[1]d += n; a[v%[1]d] = 1;\n", i)
		}) + "}"
	},
	"early returns": func(n int) string {
		return "kernel void k(global int *a) { int i = get_global_id(0);\n" + repeat(n, func(i int) string {
			return fmt.Sprintf("if (a[i] == %d) return; a[i] = i += 1;\n", i)
		}) + "}"
	},
	"loops": func(n int) string {
		return "kernel void k(global int *a, int n) { int i = get_global_id(0);\n" + repeat(n, func(i int) string {
			return fmt.Sprintf("for (int j = 0; j < n; j++) a[i * n + j] += %d;\n", i)
		}) + "}"
	},
	"cases": func(n int) string {
		return "kernel void k(global int *a) { int i = get_global_id(0), v = 0; switch (a[i]) {\n" + repeat(n, func(i int) string {
			return fmt.Sprintf("case %d: v = i + %[1]d; break;\n", i)
		}) + "} a[v] = 1; }"
	},
	"shared conditions": func(n int) string {
		return "kernel void k(global int *a) { int i = get_global_id(0); bool p = i < 9, q = i > 1, r = p, s = q;\n" +
			repeat(n, func(i int) string {
				return fmt.Sprintf("{ bool b = p & q, c = q & p & (i != -%d), d = r | s, e = s | r | (i == -%[1]d); p = b; q = c; r = d; s = e; }\n", i+1)
			}) + "if (!r) a[0] = 1; for (int j = 0; p & (j < 2); j++) a[i] = 1; }"
	},
	"chained trip counts": func(n int) string {
		return "kernel void k(global int *a) { int x = get_global_id(0), y; a[3] = 1;\n" +
			strings.Repeat("for (y = 0; y * y < x;) y++; x += y;\n", n) + "a[x] = 1; }"
	},
	"kernels": func(n int) string {
		return repeat(n, func(i int) string {
			return fmt.Sprintf("kernel void k%d(global int *a) { a[get_global_id(0)] = %[1]d; }\n", i)
		})
	},
}

func repeat(n int, line func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i))
	}
	return text.String()
}

// Large programs may get wide regions, but they stay splittable and covered.
func TestLargePrograms(t *testing.T) {
	for name, source := range growing {
		for _, n := range []int{40, 2000} {
			k := compile(t, source(n)).Kernels[0]
			launch := parseLaunch(t, k, "4 a[100000]")
			e := region.New(k, launch)
			written := e.Footprints(launch.Whole())[0].Write
			if len(k.Blockers) > 0 || !written.Overlaps(region.Set{{Start: 12, End: 16}}) || math.IsNaN(e.Profile().Accesses) {
				t.Errorf("%s, %d of them: blockers %v, written %v", name, n, k.Blockers, written)
			}
		}
	}
}

// BenchmarkGrowth shows time and memory at one size and at ten times that.
func BenchmarkGrowth(b *testing.B) {
	for name, source := range growing {
		for _, n := range []int{1000, 10000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				text := source(n)
				b.ReportAllocs()
				for b.Loop() {
					compile(b, text)
				}
			})
		}
	}
}

func FuzzCompile(f *testing.F) {
	paths, _ := filepath.Glob("testdata/regions/*.cl")
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for part := range strings.SplitSeq(string(source), "\n\n") {
			f.Add("#define GID get_global_id(0)\n#define LID get_local_id(0)\n" + part)
		}
	}
	f.Fuzz(func(t *testing.T, source string) {
		if strings.Contains(source, "include") {
			t.Skip("it could read any file")
		}
		result, err := compiler.CompileSource("k.cl", []byte(source), compiler.Options{BuildOptions: []string{"-cl-std=CL2.0"}})
		if err != nil {
			return
		}
		program, err := artifact.Decode(artifact.Encode(result.Program))
		if err != nil {
			t.Fatal(err)
		}
		for _, k := range program.Kernels {
			launch := parseLaunch(t, k, "24x6/4x2+1")
			for i := range launch.Args {
				launch.Args[i].Data = bytes.Repeat([]byte{5, 0, 0, 0}, 16)
			}
			e := region.New(k, launch)
			_ = e.Check() // any answer will do, but no panic
			e.Profile()
			e.Traffic(launch.Whole())
			for _, footprint := range e.Footprints(region.Slice{Lo: [3]int64{4}, Hi: [3]int64{12, 4, 1}}) {
				if len(footprint.MustWrite.Subtract(footprint.Write)) > 0 {
					t.Fatal("bytes must be written that may not be")
				}
			}
		}
	})
}

func TestDumps(t *testing.T) {
	const source = "#define TWO 2\nkernel void k(global double *x) { x[get_global_id(0)] = TWO; }"
	dump := func(pass, source string) (string, error) {
		var text strings.Builder
		_, err := compiler.CompileSource("k.cl", []byte(source), compiler.Options{Dump: pass, DumpTo: &text})
		return text.String(), err
	}
	wanted := map[string]string{
		"preprocess": "] = 2 ;", "parse": "*syntax.Index", "check": "Call <ulong> get_global_id ( 0 )",
		"rewrite": "kernel void k(global double *x, ", "assumptions": "cl_khr_fp64", "access": "k.cl:2: write x: offset",
	}
	for _, pass := range compiler.Passes() {
		text, err := dump(pass, source)
		if err != nil || text == "" || !strings.Contains(text, wanted[pass]) {
			t.Errorf("after %s (error: %v):\n%s", pass, err, text)
		}
	}
	if text, err := dump("preprocess", source+" }"); err == nil || !strings.Contains(text, wanted["preprocess"]) {
		t.Errorf("a pass before the one that fails gave %q and %v", text, err)
	}
}
