package types

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// clang runs clang on source and returns its output, and its errors by line.
func clang(t *testing.T, source string, version int, flags ...string) (string, map[int]string) {
	t.Helper()
	if _, err := exec.LookPath("clang"); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	cmd := exec.Command("clang", append(flags, "-x", "cl", "-target", "spir64", "-w", "-ferror-limit=0", "-fno-caret-diagnostics",
		fmt.Sprintf("-cl-std=CL%d.%d", version/100, version/10%10), "-")...)
	var stderr strings.Builder
	cmd.Stdin = strings.NewReader(source)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	errs := map[int]string{}
	for _, m := range regexp.MustCompile(`<stdin>:(\d+):\d+: error: (.*)`).FindAllStringSubmatch(stderr.String(), -1) {
		line, _ := strconv.Atoi(m[1])
		errs[line] = m[2]
	}
	if exit := (*exec.ExitError)(nil); err != nil && (!errors.As(err, &exit) || len(errs) == 0) {
		t.Fatalf("clang: %v\n%s", err, &stderr)
	}
	return string(out), errs
}

func clangMustAccept(t *testing.T, source string, version int) {
	t.Helper()
	_, errs := clang(t, source, version, "-fsyntax-only")
	lines := strings.Split(source, "\n")
	for line, message := range errs {
		t.Errorf("clang: %s\n%s", message, lines[line-1])
	}
}

// The fixtures' static assertions state sizes, types and values, so clang vouches for them.
func TestClangAcceptsFixtures(t *testing.T) {
	for _, f := range fixtures(t, "accept") {
		t.Run(f.name, func(t *testing.T) { clangMustAccept(t, f.source, f.version) })
	}
}

// lastValue returns the expression of the last statement of the last function.
func lastValue(u unit) Expr {
	list := u.Funcs[len(u.Funcs)-1].Body.List
	return list[len(list)-1].(*ExprStmt).X
}

// TestExpressionTypes applies each operator to each pair of types. Clang must
// reject the same expressions, and give the others the same types.
func TestExpressionTypes(t *testing.T) {
	names := strings.Fields("bool char uchar short int uint long ulong float double char4 int4 uint4 long4 float4 float2")
	var params []string
	for _, name := range names {
		params = append(params, name+" a"+name)
	}
	var exprs []string
	for _, a := range names {
		for _, op := range []string{"-", "+", "~", "!", "++"} {
			exprs = append(exprs, op+"a"+a)
		}
		for _, b := range names {
			for _, format := range []string{
				"a%s + a%s", "a%s %% a%s", "a%s << a%s", "a%s < a%s", "a%s *= a%s", "a%s = a%s", "(%s)a%s",
				"aint ? a%s : a%s", "mad24(a%s, a%s, 1)", "rotate(a%s, a%s)",
			} {
				exprs = append(exprs, fmt.Sprintf(format, a, b))
			}
		}
	}
	head := "void f(" + strings.Join(params, ", ") + ") {"
	source, accepted := head+"\n", map[int]bool{}
	for i, e := range exprs {
		if u := compile(head+e+";}", 120); u.errors == nil {
			e = fmt.Sprintf(`_Static_assert(__builtin_types_compatible_p(__typeof__((0, %s)), %s), "")`, e, lastValue(u).Type())
			accepted[i] = true
		}
		source += e + ";\n"
	}
	_, errs := clang(t, source+"}", 120, "-fsyntax-only")
	for i, e := range exprs {
		if message, refused := errs[i+2]; refused == accepted[i] {
			t.Errorf("%s: accepted is %v, but clang says %q", e, accepted[i], message)
		}
	}
}

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func randomConstant(r *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(r, "0", "1", "7u", "-3", "'\\377'", "0x80000000", "2147483648", "017L", "INT_MIN", "ULONG_MAX", "sizeof(int3)", "true")
	}
	a, b := randomConstant(r, depth-1), randomConstant(r, r.IntN(depth))
	switch r.IntN(6) {
	case 0:
		return "(" + pick(r, "-", "~", "!", "(char)", "(ushort)", "(uint)", "(long)", "(bool)") + " " + a + ")"
	case 1:
		return "(" + randomConstant(r, 0) + " ? " + a + " : " + b + ")"
	case 2:
		return "(" + a + pick(r, " / ", " % ") + "(" + b + " & 62 | 1))"
	}
	return "(" + a + " " + pick(r, "+", "-", "*", "&", "|", "^", "<<", ">>", "<", ">=", "==", "&&", "||") + " " + b + ")"
}

func TestFoldedValues(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var source strings.Builder
	for range 2000 {
		e := randomConstant(r, 3)
		n, ok := lastValue(mustCompile(t, "void f() {"+e+";}", 120)).(*IntConst)
		if !ok {
			t.Fatalf("%s is not folded", e)
		}
		fmt.Fprintf(&source, "_Static_assert(sizeof%s == %d && (ulong)%s == %dUL, \"\");\n", e, n.typ.Size(), e, uint64(n.Value))
	}
	clangMustAccept(t, source.String(), 120)
}

// TestLibrary calls each function of clang's opencl-c.h with the types that it
// declares. The result must have the declared type, with no argument converted.
func TestLibrary(t *testing.T) {
	header, _ := clang(t, "#include <opencl-c.h>\n", 200, "-E", "-P", "-cl-no-stdinc")
	attributes := regexp.MustCompile(`__attribute__ ?\(\((\w+|\w+\([^)]*\))(, *\w+\([^)]*\))?\)\)`)
	pragma := regexp.MustCompile(`(?m)^\s*#.*$`)
	prototype := regexp.MustCompile(`^\s*([\w ]+?)\s+(\w+)\s*\(([^()]*)\)\s*$`)
	// Left out: video motion estimation, atomics whose operand differs in sign, and printf.
	unsupported := regexp.MustCompile(`avc_|_ime_|atomic_uintptr_t.*ptrdiff_t|\.\.\.`)
	calls := 0
	for declaration := range strings.SplitSeq(attributes.ReplaceAllString(header, " "), ";") {
		declaration = pragma.ReplaceAllString(declaration, "")
		m := prototype.FindStringSubmatch(strings.Join(strings.Fields(declaration), " "))
		if m == nil || unsupported.MatchString(declaration) {
			continue
		}
		var args []string
		for _, p := range compile("void f("+m[3]+");", 200).Funcs[0].Params {
			args = append(args, fmt.Sprintf("%s a%d", p.Type, p.Index))
		}
		names := numbered("a%[1]d,", len(args))
		u := compile(fmt.Sprintf("%s f(%s) { %s(%s); }", m[1], strings.Join(args, ","), m[2], strings.TrimSuffix(names, ",\n")), 200)
		if u.errors != nil {
			t.Errorf("%s: %s", m[0], u.errors[0].Message)
			continue
		}
		call := lastValue(u).(*Call)
		if !Identical(call.typ, u.Funcs[0].Result) {
			t.Errorf("%s: the result is %s", m[0], call.typ)
		}
		for i, arg := range call.Args {
			if _, converted := arg.(*Convert); converted {
				t.Errorf("%s: argument %d becomes %s", m[0], i, arg.Type())
			}
		}
		calls++
	}
	if calls < 10_000 {
		t.Errorf("only %d signatures were found in the header", calls)
	}
}
