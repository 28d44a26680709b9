package types

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hpart/hpart/compiler/internal/diag"
	"github.com/hpart/hpart/compiler/internal/preprocess"
	"github.com/hpart/hpart/compiler/internal/syntax"
	"github.com/hpart/hpart/compiler/internal/token"
)

// A unit is a source file taken through the front end.
type unit struct {
	*Program
	tokens []token.Token
	errors diag.List
}

func compile(source string, version int) unit {
	files := &token.Files{}
	log := diag.NewLog(files)
	cfg := preprocess.Config{Path: "test.cl", Source: []byte(source + "\n"), Version: version, FS: fstest.MapFS{}}
	u := unit{Program: &Program{}, tokens: preprocess.Run(cfg, files, log).Tokens}
	if !log.HasErrors() {
		u.Program = Check(syntax.Parse(u.tokens, version, log), Config{Version: version}, log)
	}
	for _, d := range log.List() {
		if d.Severity == diag.Error {
			u.errors = append(u.errors, d)
		}
	}
	return u
}

func mustCompile(t testing.TB, source string, version int) unit {
	t.Helper()
	u := compile(source, version)
	if u.errors != nil {
		t.Fatal(u.errors)
	}
	if err := verify(u); err != nil {
		t.Fatal(err)
	}
	return u
}

func (u unit) text(s Span) string {
	var words []string
	for _, tok := range u.tokens[s.Start:s.End] {
		words = append(words, tok.Text)
	}
	return strings.Join(words, " ")
}

// A fixture is a file under testdata. One whose name ends in 20.cl is OpenCL C 2.0.
type fixture struct {
	name, source string
	version      int
}

func fixtures(t testing.TB, pattern string) []fixture {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", pattern, "*.cl"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no fixtures in %s: %v", pattern, err)
	}
	var list []fixture
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		f := fixture{filepath.Base(path), string(source), 120}
		if strings.HasSuffix(path, "20.cl") {
			f.version = 200
		}
		list = append(list, f)
	}
	return list
}

func TestAccepts(t *testing.T) {
	for _, f := range fixtures(t, "accept") {
		t.Run(f.name, func(t *testing.T) { mustCompile(t, f.source, f.version) })
	}
}

var errorComment = regexp.MustCompile(`/\* ERROR (.*?) \*/ *`)

// TestRejects expects exactly one error at the token after each comment
// /* ERROR text */, containing the text. A blank line starts another program.
func TestRejects(t *testing.T) {
	for _, f := range fixtures(t, "reject") {
		for source := range strings.SplitSeq(f.source, "\n\n") {
			want := map[string]string{}
			for i, line := range strings.Split(source, "\n") {
				for _, m := range errorComment.FindAllStringSubmatchIndex(line, -1) {
					want[fmt.Sprintf("%d:%d", i+1, m[1]+1)] = line[m[2]:m[3]]
				}
			}
			if len(want) == 0 {
				t.Errorf("%s: no error is expected of\n%s", f.name, source)
			}
			for _, d := range compile(source, f.version).errors {
				at := fmt.Sprintf("%d:%d", d.Line, d.Column)
				if text, ok := want[at]; !ok || !strings.Contains(d.Message, text) {
					t.Errorf("%s: unexpected error\n%s", f.name, d)
				}
				delete(want, at)
			}
			for at, text := range want {
				t.Errorf("%s: no error %q at %s of\n%s", f.name, text, at, source)
			}
		}
	}
}

// shapes are programs that grow with n, each along another axis.
var shapes = map[string]func(n int) string{
	"sum":        func(n int) string { return "int f(int a) { return a" + strings.Repeat(" + a", n) + "; }" },
	"else-if":    func(n int) string { return "void f(int a) {" + strings.Repeat("if (a) a++; else ", n) + "; }" },
	"choices":    func(n int) string { return "int f(int a) { return " + strings.Repeat("a ? 1 : ", n) + "0; }" },
	"assignment": func(n int) string { return "void f(int a) {" + strings.Repeat("a = ", n) + "0; }" },
	"swizzles":   func(n int) string { return "int2 f(int2 a) { return a" + strings.Repeat(".yx", n) + "; }" },
	"commas":     func(n int) string { return "int f(int a) { return (int)(a" + strings.Repeat(", a", n) + "); }" },
	"cases":      func(n int) string { return "void f(int a) { switch (a) {" + numbered("case %[1]d:", n) + "; } }" },
	"table":      func(n int) string { return "constant int t[][2] = {" + numbered("[%[2]d] = {1, %[1]d},", n) + "};" },
	"members":    func(n int) string { return "struct s {" + numbered("int m%[1]d;", n) + "};" },
	"builtins":   func(n int) string { return "void f(int a) {" + strings.Repeat("a = clamp(a, 0, 9);", n) + "}" },
	"helpers": func(n int) string {
		return "void f0(void) {}" + numbered("void f%[2]d(void) { f%[1]d(); f%[1]d(); }", n)
	},
}

// numbered repeats format with the arguments i and i+1.
func numbered(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format+"\n", i, i+1)
	}
	return b.String()
}

func TestLongPrograms(t *testing.T) {
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) { mustCompile(t, shape(20_000), 120) })
	}
}

func TestSharedAttributesAreCheckedOnce(t *testing.T) {
	const n = 100
	mustCompile(t, "typedef "+strings.Repeat("struct { __attribute__((aligned(_Alignof(", n)+"int"+
		strings.Repeat(")))) int a, b; }", n)+" t;", 120)
}

func TestLimits(t *testing.T) {
	const deep, long = syntax.MaxNesting + 1, syntax.MaxDepth + 1
	r := strings.Repeat
	for name, source := range map[string]string{
		"parentheses":  "int f() { return " + r("(", deep) + "1" + r(")", deep) + "; }",
		"prefixes":     "int f(int a) { return " + r("~", deep) + "a; }",
		"blocks":       "void f() " + r("{", deep) + r("}", deep),
		"loops":        "void f() {" + r("for (;;) ", deep) + "; }",
		"braces":       "constant int a = " + r("{", deep) + "1" + r("}", deep) + ";",
		"stars":        "typedef int " + r("*", deep) + "p;",
		"records":      r("struct { ", deep) + "int a;" + r("} a;", deep),
		"typeof":       r("typeof(", deep) + "int" + r(")", deep) + " a;",
		"typedefs":     "typedef int t0;" + numbered("typedef t%d t%d[1];", deep),
		"named":        "struct s0 { int a; };" + numbered("struct s%[2]d { struct s%[1]d a; };", deep),
		"sum":          shapes["sum"](long),
		"else-if":      shapes["else-if"](long),
		"assignment":   shapes["assignment"](long),
		"commas":       shapes["commas"](long),
		"attributes":   r("__attribute__((unused)) ", syntax.MaxAttributes+1) + "void f(void);",
		"array":        "typedef int a[1L << 40][1L << 40];",
		"range":        "constant char a[] = { [0 ... 1 << 30] = 1 };",
		"nested range": "constant char a[4096][4096] = { [0 ... 4095] = { [0 ... 4095] = 1 } };",
		"overloads":    numbered("struct s%[1]d; __attribute__((overloadable)) void f(struct s%[1]d *);", MaxOverloads+1),
	} {
		if errs := compile(source, 120).errors; len(errs) != 1 || !strings.Contains(errs[0].Message, "limit of") {
			t.Errorf("%s: want one error that names a limit, got %.300v", name, errs)
		}
	}
}

// BenchmarkShapes shows that time and memory are linear: ten times the size
// costs about ten times as much.
func BenchmarkShapes(b *testing.B) {
	for name, shape := range shapes {
		for _, n := range []int{2_000, 20_000} {
			source := shape(n)
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					compile(source, 120)
				}
			})
		}
	}
}
