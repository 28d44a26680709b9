package rewrite

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler/internal/diag"
	"github.com/hpart/hpart/compiler/internal/preprocess"
	"github.com/hpart/hpart/compiler/internal/syntax"
	"github.com/hpart/hpart/compiler/internal/token"
	"github.com/hpart/hpart/compiler/internal/types"
)

func rewritten(t *testing.T, cfg preprocess.Config) string {
	t.Helper()
	if cfg.Version == 0 {
		cfg.Version = 120
	}
	files := new(token.Files)
	log := diag.NewLog(files)
	unit := preprocess.Run(cfg, files, log)
	file := syntax.Parse(unit.Tokens, cfg.Version, log)
	if log.HasErrors() {
		t.Fatal(log.List())
	}
	program := types.Check(file, types.Config{Version: cfg.Version}, log)
	if log.HasErrors() {
		t.Fatal(log.List())
	}
	source := Source(files, unit, program)
	if i := strings.IndexFunc(source, func(r rune) bool { return r > '~' }); i >= 0 {
		t.Errorf("byte %d is not ASCII:\n%s", i, source)
	}
	return source
}

// missing skips a test that needs a tool or driver, except in CI.
func missing(t *testing.T, why any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}

func clangAccepts(t *testing.T, source string, flags ...string) {
	t.Helper()
	if _, err := exec.LookPath("clang"); err != nil {
		missing(t, err)
	}
	cmd := exec.Command("clang", append(flags, "-x", "cl", "-Xclang", "-finclude-default-header", "-w", "-fsyntax-only", "-")...)
	cmd.Stdin = strings.NewReader(source)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s\n%s", err, out, source)
	}
}

func TestLayout(t *testing.T) {
	got := rewritten(t, preprocess.Config{Path: "/some/dir/a \"b\".cl", Source: []byte(`// comment
#define AT(i) a[i]
int unused(void) { return 1; }
int id(void) { return get_global_id(0); }

kernel void k(global int *a, int n) {
#pragma hpart writes a[0:n]
	#pragma unroll
	for (int i = 0; i < n; i++)
		AT(id()) += i;




}
`)})
	const want = `typedef struct { ulong item[3], items_outside[3], group[3], groups_outside[3]; } hpart_slice;
#line 4 "a \"b\".cl"
int id(hpart_slice hpart_s) { return (get_global_id(0) + hpart_s.item[0]); }

kernel void k(global int *a, int n, hpart_slice hpart_s, long hpart_shift0) { a = (__global void *)((__global char *)a + hpart_shift0);

#pragma unroll
	for (int i = 0; i < n; i++)
		a[id(hpart_s)] += i;
#line 15
}
`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestNamesThatADeviceDefinesStayTheUsers(t *testing.T) {
	source := rewritten(t, preprocess.Config{Source: []byte(`
constant float HALF_MAX = 65504.0f;
enum { cl_khr_fp16, M_PI_H = 3 };
kernel void k(global float *a, int FP_FAST_FMAF) { *a = HALF_MAX + cl_khr_fp16 + M_PI_H + FP_FAST_FMAF; }`)})
	clangAccepts(t, source, "-DFP_FAST_FMAF=1")
}

func TestBuiltinsThatAreMacrosOnADeviceStayDefined(t *testing.T) {
	source := rewritten(t, preprocess.Config{Source: []byte(`
#define as_int(x) 0
#undef as_int
kernel void k(global int *a) { *a = as_int(1.0f); }`)})
	clangAccepts(t, source)
}

func TestEmulatedBuiltinsBuildForGPUs(t *testing.T) {
	source := rewritten(t, preprocess.Config{Source: []byte(`
kernel void k(global atomic_uint *count, global atomic_double *last, global short3 *out) {
    if (atomic_fetch_add(count, 1) == 7)
        out[get_local_linear_id()] = ctz(*out) + (short)atomic_exchange_explicit(last, 1, memory_order_acquire);
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
}`)})
	for _, target := range []string{"nvptx64-nvidia-nvcl", "amdgcn-amd-amdhsa", "spir64"} {
		clangAccepts(t, source, "-cl-std=CL1.2", "-nogpulib", "-target", target, "-Xclang", "-cl-ext=+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics")
	}
}

func TestAtomicsGetTheNamesThatTheirTypesHave(t *testing.T) {
	for version, option := range map[int]string{120: "-cl-std=CL1.2", 300: "-cl-std=CL3.0"} {
		source := rewritten(t, preprocess.Config{Version: version, Source: []byte(`
kernel void k(global ulong *wide, local long *count, global float *last) {
    atomic_cmpxchg(wide, atomic_inc(count), atomic_max(count, 7));
    atom_xchg(last, 1.0f);
}`)})
		clangAccepts(t, source, option, "-target", "spir64")
	}
}

func TestClangAcceptsTheFixtures(t *testing.T) {
	for name, version := range map[string]int{"ranges": 120, "pointers": 120, "text": 120, "version20": 200} {
		t.Run(name, func(t *testing.T) {
			source := rewritten(t, preprocess.Config{Path: "testdata/" + name + ".cl", Version: version})
			clangAccepts(t, source, fmt.Sprintf("-cl-std=CL%d.%d", version/100, version/10%10))
		})
	}
}

func TestSlicesOnWindowsMatchTheWholeRange(t *testing.T) {
	dir := t.TempDir()
	host := filepath.Join(dir, "slices")
	if out, err := exec.Command("cc", "-o", host, "testdata/slices.c", "-lOpenCL").CombinedOutput(); err != nil {
		missing(t, fmt.Sprintf("no C compiler with OpenCL: %v\n%s", err, out))
	}
	for name, version := range map[string]int{"ranges": 120, "pointers": 120, "text": 120, "linear": 300} {
		t.Run(name, func(t *testing.T) {
			original, path := "testdata/"+name+".cl", filepath.Join(dir, name+".cl")
			source := rewritten(t, preprocess.Config{Path: original, Version: version})
			if err := os.WriteFile(path, []byte(source), 0o644); err != nil {
				t.Fatal(err)
			}
			out, err := exec.Command(host, original, path, fmt.Sprintf("-w -cl-std=CL%d.%d", version/100, version/10%10)).CombinedOutput()
			const noDevice = 77
			if exit := new(exec.ExitError); errors.As(err, &exit) && exit.ExitCode() == noDevice {
				missing(t, "no OpenCL device")
			}
			if err != nil {
				t.Errorf("%v\n%s\n%s", err, out, source)
			}
		})
	}
}
