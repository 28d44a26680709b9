package preprocess

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// compareWithClang checks that a file gives the tokens that clang -E gives.
func compareWithClang(t *testing.T, path string, blanksCount bool) {
	t.Helper()
	if _, err := exec.LookPath("clang"); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	var stderr strings.Builder
	cmd := exec.Command("clang", "-x", "cl", "-cl-std=CL1.2", "-w", "-E", "-P", path)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("clang: %v\n%s", err, &stderr)
	}
	// Clang prints its own header's declarations first.
	_, text, found := strings.Cut(string(out), "first_token")
	if !found {
		t.Fatalf("%s lacks the word first_token", path)
	}
	want := runConfig(Config{Source: []byte("first_token" + text)}).words(t)
	got := runConfig(Config{Path: path}).words(t)
	same := func(a, b string) bool {
		return a == b || !blanksCount && strings.ReplaceAll(a, " ", "") == strings.ReplaceAll(b, " ", "")
	}
	for i := range max(len(got), len(want)) {
		if i >= min(len(got), len(want)) || !same(got[i], want[i]) {
			around := func(words []string) []string { return words[max(i-12, 0):min(i+6, len(words))] }
			t.Fatalf("token %d differs\ngot  %s\nwant %s", i, around(got), around(want))
		}
	}
}

func TestFixturesAgreeWithClang(t *testing.T) {
	for _, name := range []string{"expansion.cl", "conditions.cl"} {
		t.Run(name, func(t *testing.T) { compareWithClang(t, filepath.Join("testdata", name), true) })
	}
}

func TestFixedMacrosAgreeWithClang(t *testing.T) {
	source := "first_token"
	for entry := range strings.FieldsSeq(targetMacros + " " + typeMacros) {
		name, _, _ := strings.Cut(entry, "=")
		source += " " + name
	}
	path := filepath.Join(t.TempDir(), "macros.cl")
	if err := os.WriteFile(path, []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	compareWithClang(t, path, true)
}

// generator writes random macros that call each other, and random conditions.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// sequence returns balanced text, in which atoms and macros alternate freely.
func (g generator) sequence(depth int, atoms ...string) string {
	var b strings.Builder
	for range g.IntN(4) {
		switch choice := g.IntN(8); {
		case depth == 0 || choice < 3:
			b.WriteString(g.pick(atoms...))
		case choice < 5:
			b.WriteString(g.pick("A", "B", "F", "G"))
		default:
			b.WriteString(g.pick("F", "G", "A ", "") + "(" + g.sequence(depth-1, atoms...) + g.pick("", ",") + g.sequence(depth-1, atoms...) + ")")
		}
		b.WriteString(" ")
	}
	return b.String()
}

func (g generator) condition(depth int) string {
	switch choice := g.IntN(10); {
	case depth == 0 || choice == 0:
		return g.pick("0", "1", "2", "7u", "100", "0x7fffffffffffffff", "0xffffffffffffffffu", "'a'", "NOTHING")
	case choice == 1:
		return g.pick("- ", "~", "!") + g.condition(depth-1)
	case choice == 2:
		return "(" + g.condition(depth-1) + " ? " + g.condition(depth-1) + " : " + g.condition(depth-1) + ")"
	case choice == 3:
		return "(" + g.condition(depth-1) + g.pick(" << 3", " >> 2", " / 3", " % 5u", " / -2") + ")"
	}
	operator := g.pick("+", "-", "*", "&", "|", "^", "<", ">=", "==", "!=", "&&", "||")
	return g.condition(depth-1) + " " + operator + " " + g.condition(depth-1)
}

func TestRandomSourceAgreesWithClang(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	var b strings.Builder
	b.WriteString("first_token\n")
	for i := range 1500 {
		fmt.Fprintf(&b, "#define A %s\n#define B %s\n", g.sequence(1, "a", "1"), g.sequence(1, "b", "+"))
		for _, name := range []string{"F", "G"} {
			fmt.Fprintf(&b, "#define %s(x, ...) %s\n", name, g.sequence(2, "x", "x", "__VA_ARGS__", "#x", "c ## d", "__VA_OPT__(x e)"))
		}
		fmt.Fprintf(&b, "case%d %s;\n#if %s\nyes\n#endif\n", i, g.sequence(2, "p", "2"), g.condition(4))
	}
	path := filepath.Join(t.TempDir(), "random.cl")
	if err := os.WriteFile(path, []byte(b.String()), 0o644); err != nil {
		t.Fatal(err)
	}
	// Compilers differ in the blanks that empty expansions leave in a string.
	compareWithClang(t, path, false)
}
