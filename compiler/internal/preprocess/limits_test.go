package preprocess

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// numbered repeats format, giving it each number and the one before.
func numbered(n int, format string) string {
	var b strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&b, format, i, i-1)
	}
	return b.String()
}

// excesses are sources that must be refused, with a part of the message.
var excesses = []struct {
	name, want string
	source     func() string
}{
	{"size", "limit of 32 MiB", func() string { return strings.Repeat(" ", maxSourceBytes+1) }},
	{"tokens", "limit of 4000000 tokens", func() string { return strings.Repeat(";", maxOutputTokens+1) }},
	{"names", "limit", func() string { return numbered(1_900_000, "a%x b%x ") }},
	{"definitions", "steps", func() string { return numbered(1_000_000, "#define M%d %d\n") }},
	{"include depth", "include itself", func() string { return `#include "main.cl"` }},
	{"include fan-out", "inclusions", func() string {
		return "#if __INCLUDE_LEVEL__ < 50\n#include __FILE__\n#include __FILE__\n#endif"
	}},
	{"conditionals", "nested deeper", func() string { return strings.Repeat("#if 1\n", 2000) }},
	{"parentheses", "nested deeper", func() string { return "#if " + strings.Repeat("(", 100_000) }},
	{"long condition", "operands", func() string { return "#if 1" + strings.Repeat("+1", 100_000) }},
	{"many conditions", "steps", func() string {
		return "#define C 1" + strings.Repeat("+1", 20_000) + strings.Repeat("\n#if C\n#endif", 1000)
	}},
	{"calls", "nested deeper", func() string { return "#define F(x) x\n" + strings.Repeat("F(", 2000) + strings.Repeat(")", 2000) }},
	{"deep calls", "steps", func() string {
		return "#define F(x) x\n" + strings.Repeat("F(", 500_000) + strings.Repeat(")", 500_000)
	}},
	{"doubling", "limit", func() string { return numbered(64, "#define M%d M%[2]d M%[2]d\n") + "M64" }},
	{"doubling nothing", "steps", func() string { return "#define M0\n" + numbered(64, "#define M%d M%[2]d M%[2]d\n") + "M64" }},
	{"doubling arguments", "limit", func() string {
		return "#define D(x) x x\n" + strings.Repeat("D(", 64) + "1" + strings.Repeat(")", 64)
	}},
	{"doubling by paste", "steps", func() string {
		return "#define P(x) x##x\n#define D(x) P(x)\n" + strings.Repeat("D(", 64) + "a" + strings.Repeat(")", 64)
	}},
	{"doubling by quotes", "steps", func() string {
		return "#define S(x) #x\n#define D(x) S(x)\n" + strings.Repeat("D(", 64) + "a" + strings.Repeat(")", 64)
	}},
	{"long output", "64 MiB", func() string { return "#define S \"" + strings.Repeat("x", 1<<20) + "\"\n" + strings.Repeat("S ", 100) }},
}

func TestLimits(t *testing.T) {
	for _, e := range excesses {
		t.Run(e.name, func(t *testing.T) {
			if list := runFiles(e.source()).log.List(); len(list) != 1 || !strings.Contains(list[0].Message, e.want) {
				t.Errorf("got %v, want one error with %q", list, e.want)
			}
		})
	}
}

func TestOnlyRegularFilesAreRead(t *testing.T) {
	for path, want := range map[string]string{t.TempDir(): "directory", os.DevNull: "not a regular file", "missing.cl": "cannot read"} {
		if list := runConfig(Config{Path: path}).log.List(); !strings.Contains(list.Error(), want) {
			t.Errorf("%s gives %q, want %q", path, list, want)
		}
	}
}

// BenchmarkRefusal shows how long, and how much memory, each refusal takes.
func BenchmarkRefusal(b *testing.B) {
	for _, e := range excesses {
		b.Run(e.name, func(b *testing.B) {
			source := e.source()
			b.ReportAllocs()
			for b.Loop() {
				runFiles(source)
			}
		})
	}
}
