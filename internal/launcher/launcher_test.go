package launcher_test

import (
	"bytes"
	"flag"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/launcher"
)

var updateLaunchers = flag.Bool("update", false, "rewrite the snapshots in testdata")

func launcherFor(t *testing.T, name, source string, opts launcher.Options) (*artifact.Program, []launcher.File) {
	t.Helper()
	compiled, err := compiler.CompileSource(name, []byte(source), compiler.Options{})
	if err != nil {
		t.Fatalf("%v\nin\n%s", err, source)
	}
	files, err := launcher.Write(compiled.Program, opts)
	if err != nil {
		t.Fatal(err)
	}
	return compiled.Program, files
}

// The snapshots leave out the artifact, which changes with the analysis.
func TestLauncherSnapshots(t *testing.T) {
	source, err := os.ReadFile("testdata/shapes.cl")
	if err != nil {
		t.Fatal(err)
	}
	embedded := regexp.MustCompile("(?s)\\(\"hpart-artifact .*\"\\),\n|`hpart-artifact .*`")
	for _, language := range []launcher.Language{launcher.C, launcher.Go} {
		_, files := launcherFor(t, "shapes.cl", string(source), launcher.Options{Language: language})
		for _, f := range files {
			path, got := "testdata/"+f.Name+".golden", embedded.ReplaceAll(f.Data, []byte("ARTIFACT\n"))
			if *updateLaunchers {
				if err := os.WriteFile(path, got, 0o666); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s differs (%v); if that is intended, run with -update. Got:\n%s", path, err, got)
			}
		}
	}
}

// randomRecords returns a kernel that takes many structs and unions, with awkward
// names and layouts.
func randomRecords(rng *rand.Rand, count int) string {
	pick := func(words []string) string { return words[rng.IntN(len(words))] }
	known := strings.Fields("char ushort int ulong float double char3 short2 float3 int8 double16")
	names := strings.Fields("type class new range a_b aB _ __x errno int32_t hpart_float3 padding0 r0 storage EOF ctx")
	var source, params strings.Builder
	for i := range count {
		fmt.Fprintf(&source, "typedef %s %s {", pick([]string{"struct", "struct", "union"}),
			pick([]string{"", "", "__attribute__((packed))", "__attribute__((aligned(64)))"}))
		for _, j := range rng.Perm(len(names))[:1+rng.IntN(4)] {
			fmt.Fprintf(&source, " %s %s%s %s;", pick(known), names[j], pick([]string{"", "", "[3]", "[2][2]"}),
				pick([]string{"", "", "", "__attribute__((aligned(16)))", "__attribute__((packed))"}))
		}
		fmt.Fprintf(&source, " } r%d;\n", i)
		fmt.Fprintf(&params, "global r%d *p%[1]d, ", i)
		if i < count/4 {
			known = append(known, fmt.Sprint("r", i))
		}
	}
	return fmt.Sprintf("%skernel void k(%sr0 hpart, int ctx, int r, int args, int p0_count) {}\n", &source, &params)
}

// awkwardModel has all that could end a string, in more text than C allows in one.
var awkwardModel = []byte(strings.Repeat("\"\\ ??/ ???= `*/\r\n\xe97", 400))

func TestLauncherLayoutsInC(t *testing.T) {
	_, files := launcherFor(t, "9 *%\xe9.cl", randomRecords(rand.New(rand.NewPCG(1, 2)), 120), launcher.Options{Model: awkwardModel})
	dir := t.TempDir()
	const printModel = `#include <stdio.h>
		hpart_status hpart_run(hpart_context *c, hpart_program *p, const char *k, const hpart_range *r, const hpart_arg *a, size_t n)
		{ return c && p && k && r && a && n ? HPART_OK : HPART_FAILED; }
		int main(void) { for (const char *const *p = kernel9_program.model; *p; p++) fputs(*p, stdout); return 0; }
`
	files[0].Data = append(files[0].Data, printModel...)
	for _, f := range files {
		if err := os.WriteFile(filepath.Join(dir, f.Name), f.Data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, line := range []string{"gcc -std=c99", "clang -std=c99", "g++ -std=c++17 -xc++", "clang++ -std=c++17 -xc++"} {
		t.Run(line, func(t *testing.T) {
			words, program := strings.Fields(line), filepath.Join(dir, "main")
			if _, err := exec.LookPath(words[0]); err != nil && os.Getenv("CI") == "" {
				t.Skip(err)
			}
			args := append(words[1:], "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-I../../cmd/libhpart", filepath.Join(dir, files[0].Name), "-o", program)
			if log, err := exec.Command(words[0], args...).CombinedOutput(); err != nil || len(log) > 0 {
				t.Fatalf("%v\n%.3000s", err, log)
			}
			if got, err := exec.Command(program).Output(); err != nil || !bytes.Equal(got, awkwardModel) {
				t.Errorf("the embedded model came back as %.80q (%v)", got, err)
			}
		})
	}
}

// The launcher's own assertions make a wrong layout a type error.
func TestLauncherLayoutsInGo(t *testing.T) {
	_, files := launcherFor(t, "_k.cl", randomRecords(rand.New(rand.NewPCG(3, 4)), 120),
		launcher.Options{Language: launcher.Go, Model: awkwardModel})
	if files[0].Name != "k_hpart.go" {
		t.Errorf("the file is called %s", files[0].Name)
	}
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, files[0].Name, files[0].Data, 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, arch := range []string{"amd64", "arm"} {
		var errs []error
		config := types.Config{Importer: importer.Default(), Sizes: types.SizesFor("gc", arch), Error: func(err error) { errs = append(errs, err) }}
		checked, _ := config.Check("main", positions, []*ast.File{file}, nil)
		// The runtime is not at hand, and its uses go unchecked.
		errs = slices.DeleteFunc(errs, func(err error) bool { return strings.Contains(err.Error(), "could not import") })
		if len(errs) > 0 {
			t.Errorf("on %s: %v", arch, errs)
		}
		if got := checked.Scope().Lookup("hpartKModel").(*types.Const).Val().ExactString(); got != fmt.Sprintf("%q", awkwardModel) {
			t.Errorf("the embedded model came back as %.80s", got)
		}
	}
}

func TestLauncherRefusals(t *testing.T) {
	program, _ := launcherFor(t, "k.cl", "kernel void k() {}", launcher.Options{})
	for _, opts := range []launcher.Options{
		{Language: "rust"}, {Prefix: "a-b"}, {Prefix: "1"}, {Language: launcher.Go, Package: "func"}, {Model: []byte{0}},
	} {
		if _, err := launcher.Write(program, opts); err == nil {
			t.Errorf("%+v was accepted", opts)
		}
	}
	program.Name = `a"b.cl`
	if _, err := launcher.Write(program, launcher.Options{}); err == nil {
		t.Error("a header that cannot be included was written")
	}
}
