package native_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/native"
	"github.com/hpart/hpart/internal/abi"
)

func compile(t *testing.T, source string, options compiler.Options) *artifact.Program {
	t.Helper()
	result, err := compiler.CompileSource("test.cl", []byte(source), options)
	if err != nil {
		t.Fatal(err)
	}
	return result.Program
}

func fixture(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func dump(t *testing.T, source, pass string) string {
	var text strings.Builder
	compile(t, source, compiler.Options{Dump: pass, DumpTo: &text})
	return text.String()
}

func TestWhatThePassesFind(t *testing.T) {
	source := fixture(t, "passes.cl")
	dumped := strings.Split(dump(t, source, "barriers"), "\n")
	for i, line := range strings.Split(source, "\n") {
		place := regexp.MustCompile(fmt.Sprintf(`// line %d\b`, i+1))
		found := strings.Join(slices.DeleteFunc(slices.Clone(dumped), func(s string) bool { return !place.MatchString(s) }), "\n")
		for _, want := range strings.Split(line, "// => ")[1:] {
			want = strings.TrimSpace(want)
			together := want == "together" && strings.Contains(found, "if ") && !strings.Contains(found, "under masks")
			absent, negated := strings.CutPrefix(want, "no ")
			if negated && strings.Contains(found, absent) || !negated && !together && !strings.Contains(found, want) {
				t.Errorf("line %d lacks %q:\n%s", i+1, want, found)
			}
		}
	}
}

func TestEveryPassCanBeDumped(t *testing.T) {
	for _, pass := range native.Passes() {
		if text := dump(t, fixture(t, "passes.cl"), pass); !strings.Contains(text, "kernel rows") {
			t.Errorf("after %s: %s", pass, text)
		}
	}
	if _, err := compiler.CompileSource("test.cl", nil, compiler.Options{Dump: "link"}); err == nil || !strings.Contains(err.Error(), "uniformity") {
		t.Errorf("an unknown pass gave %v", err)
	}
}

func TestTheLineThatPreventsVectorsOrNativeCode(t *testing.T) {
	const head = "kernel void k(volatile global int *v, global int *p, global const int *q) { int i = get_global_id(0);\n"
	for body, want := range map[string]string{
		`printf("%d %v2d\n", i, (int2)i);`:                                                       "scalar test.cl:2: printf",
		`printf("%zu %lld\n", get_global_id(0), (long)i);`:                                       "scalar test.cl:2: printf",
		"while (v[0]) {}":                                                                        "scalar test.cl:2: a loop depends on an atomic or volatile value",
		"for (int k = q[i]; k < q[i + 1]; k++) i += q[q[k]]; p[0] = i;":                          "scalar test.cl:2: the loop does little but gather",
		"if (i & 32) sub_group_barrier(CLK_LOCAL_MEM_FENCE);":                                    "none test.cl:2: only part of a work-group may reach sub_group_barrier",
		"if (q[i]) return; p[i] = sub_group_reduce_add(i);":                                      "none test.cl:2: only part of a work-group",
		"do p[i] += sub_group_any(i); while (p[i] < q[0]);":                                      "none test.cl:2: only part of a work-group",
		"p[i] = sub_group_shuffle(i, 1);":                                                        "none test.cl:2: sub_group_shuffle needs",
		"ulong x = q[i]; while (x > 9) x = x * x % (q[0] + x); p[i] = x;":                        "scalar test.cl:2: the loop does little but divide",
		"int k = 0; for (; k < i; k++) { if (i == q[k]) break; if (i > p[k]) break; } p[i] = k;": "scalar test.cl:2: the loop does little but branch",
		`__asm__("nop");`: "none test.cl:2: inline assembly",
		"int big[1 << 20]; big[i] = 1; p[i] = big[1];": "none test.cl:2: a work-item has more than",
	} {
		native := compile(t, head+body+"}", compiler.Options{}).Kernels[0].Native
		got := fmt.Sprint("scalar ", native.Scalar)
		if native.Refusal != nil {
			got = fmt.Sprint("none ", native.Refusal)
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
}

func TestCallsThatMultiplyAreRefused(t *testing.T) {
	source := "int f0(int x) { return x; }\n"
	for i := 1; i <= 40; i++ {
		source += fmt.Sprintf("int f%d(int x) { return f%d(f%[2]d(x)); }\n", i, i-1)
	}
	native := compile(t, source+"kernel void k(global int *p) { p[0] = f40(p[1]); }", compiler.Options{}).Kernels[0].Native
	if native.Refusal == nil || !strings.Contains(native.Refusal.Message, "too large") {
		t.Errorf("the refusal is %v", native.Refusal)
	}
}

func TestTheSameSourceGivesTheSameC(t *testing.T) {
	source := fixture(t, "agree.cl")
	if first, second := dump(t, source, "c"), dump(t, source, "c"); first != second {
		t.Error("two compilations differ")
	}
}

func TestTheCHasNoWarnings(t *testing.T) {
	const names = "kernel void é(global int *u, int kept, int l) { int GANG = u[kept] + l; printf(\"\\\"??/ */ %s\", \"%n\"); u[0] = GANG; }"
	program := compile(t, fixture(t, "passes.cl")+names, compiler.Options{})
	flags, _ := abi.Variant{}.Flags()
	for _, cc := range []string{"gcc", "clang"} {
		if _, err := exec.LookPath(cc); err != nil && os.Getenv("CI") == "" {
			t.Skip(err)
		}
		for _, k := range program.Kernels {
			command := exec.Command(cc, slices.Concat(flags, strings.Fields("-march=native -Wall -Wextra -Werror -Wno-unused-command-line-argument -fsyntax-only -x c -"))...)
			command.Stdin = strings.NewReader(program.NativeSource(k))
			if output, err := command.CombinedOutput(); err != nil {
				t.Errorf("%s, %s: %v\n%s", cc, k.Name, err, output)
			}
		}
	}
}

// gcc 12 stores half of a mask that it extends to a spilled word, and lanes that do not exist then seem active.
func TestGCCExtendsNoMask(t *testing.T) {
	if _, err := exec.LookPath("gcc"); runtime.GOARCH != "amd64" || err != nil && os.Getenv("CI") == "" {
		t.Skip("this needs gcc for x86-64")
	}
	program := compile(t, `kernel void k(global int *out, global const int *in) {
		int i = get_global_id(0);
		if (in[i] > 0) atomic_inc(out + in[in[i]]);
	}`, compiler.Options{})
	flags, _ := abi.Variant{}.Flags()
	command := exec.Command("gcc", slices.Concat(flags, strings.Fields("-march=x86-64-v4 -S -dp -o - -x c -"))...)
	command.Stdin = strings.NewReader(program.NativeSource(program.Kernels[0]))
	assembly, err := command.Output()
	if err != nil || !strings.Contains(string(assembly), "kmovw") {
		t.Fatalf("no code for AVX-512 (%v)", err)
	}
	if found := regexp.MustCompile(`kmov.\s+%k.*zero_extend.*`).Find(assembly); found != nil {
		t.Errorf("gcc extends a mask: %s", found)
	}
}

func TestWhichAccessesArePrefetched(t *testing.T) {
	const head = "kernel void k(global int *out, global const int *in, int n) { int i = get_global_id(0), x = 0;"
	for body, want := range map[string][]string{
		"x = in[i - 1] + in[i] + in[i + 1];":                         {"stream"},
		"x = in[i] + in[i + n];":                                     {"stream", "stream"},
		"x = in[get_local_id(1) * n + i];":                           nil,
		"x = in[1000 * i] + in[i * i];":                              nil,
		"for (int k = 0; k < n; k++) x += in[k * n + i];":            {"leap"},
		"for (int k = 0; k < n; k++) x += in[i + k];":                nil,
		"for (int k = 0; k < n && x >= 0; k++) x += in[32 * i + k];": {"rows"},
	} {
		source := compile(t, head+body+"out[i] = x; }", compiler.Options{}).Kernels[0].Native.Source
		var got []string
		for _, match := range regexp.MustCompile(`prefetch_(\w+), \w+, in_m`).FindAllStringSubmatch(source, -1) {
			got = append(got, match[1])
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
}
