package surface

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// judge checks that changing old to with, in a source, is or is not allowed.
func judge(t *testing.T, source string, list func(string) []string, allowed bool, old, with string) {
	t.Helper()
	if !strings.Contains(source, old) {
		t.Fatalf("the source has no %q", old)
	}
	path := listing(t, list(source)...)
	if err := Check(path, list(strings.Replace(source, old, with, 1))); allowed != (err == nil) {
		t.Errorf("%q to %q: got %v", old, with, err)
	}
}

func checked(t *testing.T, source string) *types.Package {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "p.go", source, 0)
	if err != nil {
		t.Fatal(err)
	}
	p, err := new(types.Config).Check("m/p", files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func listing(t *testing.T, lines ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "listing.txt")
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAnAdditionIsPromisedOnlyOnceListed(t *testing.T) {
	path := listing(t, "a")
	if err := Check(path, []string{"a", "b"}); err != nil {
		t.Error(err)
	}
	if err := Extend(path, []string{"b"}); err != nil {
		t.Fatal(err)
	}
	if Check(path, []string{"a"}) == nil || Check(path, []string{"b"}) == nil {
		t.Error("a listed line was lost unnoticed")
	}
}

func TestGoChanges(t *testing.T) {
	const source = `package p
		const N = 1
		type hidden struct{ Reached int }
		type S struct{ A int; b int }
		func (S) M(x int) *hidden { return nil }`
	list := func(source string) []string { return Go("m", []*types.Package{checked(t, source)}, "p") }
	for _, c := range [][2]string{{"b int", "c, D int"}, {"x int", "y int"}, {"const", "func F() {}; const"}} {
		judge(t, source, list, true, c[0], c[1])
	}
	for _, c := range [][2]string{
		{"N = 1", "N = 2"}, {"A int", "A uint"}, {"A int", "a int"}, {"b int", "b []int"},
		{"(S)", "(*S)"}, {"x int", "x ...int"}, {"Reached", "Renamed"},
	} {
		judge(t, source, list, false, c[0], c[1])
	}
}

func TestJSONChanges(t *testing.T) {
	const source = "package p; type inner struct{ B []int `json:\"b\"` }; type S struct{ inner; Next *S; A int `json:\"a\"` }"
	list := func(source string) []string { return JSON("", checked(t, source).Scope().Lookup("S").Type()) }
	judge(t, source, list, true, "A int", "C bool; Renamed int")
	for _, c := range [][2]string{{`"b"`, `"c"`}, {`"a"`, `"a,omitempty"`}, {"[]int", "[]string"}} {
		judge(t, source, list, false, c[0], c[1])
	}
}

func TestHeaderChanges(t *testing.T) {
	if _, err := exec.LookPath("gcc"); runtime.GOOS != "linux" || err != nil && os.Getenv("CI") == "" {
		t.Skip("needs gcc on Linux")
	}
	const source = `enum { HPART_A, HPART_B };
typedef struct { long long size; int last; } hpart_grows;
typedef struct { int only; } hpart_fixed;
int hpart_f(const hpart_grows *p);
`
	list := func(source string) []string {
		path := filepath.Join(t.TempDir(), "h.h")
		if err := os.WriteFile(path, []byte(source), 0o666); err != nil {
			t.Fatal(err)
		}
		lines, err := Header(path, filepath.Dir(path))
		if err != nil {
			t.Fatal(err)
		}
		return lines
	}
	judge(t, source, list, true, "last;", "last; long long more;")
	for _, c := range [][2]string{{"last;", "last, more;"}, {"only;", "only, more;"}, {"HPART_B", "HPART_C, HPART_B"}, {"*p", "*p, int n"}} {
		judge(t, source, list, false, c[0], c[1])
	}
}
