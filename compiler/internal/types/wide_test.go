package types

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestWhichLongLongsNeedTheirWidth(t *testing.T) {
	for statement, want := range map[string]Feature{
		"u = u * 0x9E3779B97F4A7C15ULL + 1":                0,
		"n = (u * 0x2545F4914F6CDD1DULL) >> 32":            0,
		"u = ((u * 0x2545F4914F6CDD1DULL) >> 40) & 0xffff": 0,
		"u &= ~0ULL << (n & 63)":                           0,
		"u = u >> 3ULL":                                    0,
		"u = p[n * 4LL] + (u * 3ULL) % 1024":               0,
		"size_t i = get_global_id(0); n = i * 3ULL < u":    0,
		"n = n == -9223372036854775808":                    0,
		"u = (1ULL << n) - 1":                              UsesWideLiterals,
		"u = (u * 0x2545F4914F6CDD1DULL) >> 32":            UsesWideLiterals,
		"u = (u + 1ULL) % 7":                               UsesWideLiterals,
		"n = u - 1LL < 0":                                  UsesWideLiterals,
		"if (u * 2ULL) n = 0":                              UsesWideLiterals,
		"u = (n, 1ULL) << n":                               UsesWideLiterals,
		"u = ~0ULL >> 1":                                   UsesWideTypes,
		"n /= 3ULL":                                        UsesWideTypes,
		"n = sizeof(1LL)":                                  UsesWideTypes,
		"__typeof__(1LL) w = 0":                            UsesWideTypes,
	} {
		u := mustCompile(t, "void f(ulong u, int n, global int *p) {"+statement+";}", 120)
		if narrowed := len(u.Spellings) > 0; u.Uses != want || narrowed != (want == 0) {
			t.Errorf("%s: uses %b, want %b; devices get %v", statement, u.Uses, want, u.Spellings)
		}
	}
}

func randomWide(r *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(r, "1LL", "4ULL", "63", "-5", "7u", "0x8000000000000000LL", "0xFFFFFFFFFFFFFFFFULL", "0x100000001ULL", "ULONG_MAX", "LONG_MIN", "9223372036854775809")
	}
	a, b := randomWide(r, depth-1), randomWide(r, r.IntN(depth))
	switch r.IntN(6) {
	case 0:
		return "(" + pick(r, "-", "~", "!", "(int)", "(ulong)") + " " + a + ")"
	case 1:
		return "(" + pick(r, "0", "1", b) + " ? " + a + " : " + b + ")"
	case 2:
		return "(" + a + pick(r, " / ", " % ") + pick(r, "3", "16u", "8ULL", "-7LL") + ")"
	case 3:
		return "(" + a + pick(r, " << ", " >> ") + pick(r, "1", "32", "63LL", "64") + ")"
	}
	return "(" + a + " " + pick(r, "+", "-", "*", "&", "|", "^", "<", ">=", "==", "&&") + " " + b + ")"
}

// Where the checker trusts its 64 bits, clang's 128 must give the same value.
func TestNarrowedLongLongsKeepTheirValues(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	var source strings.Builder
	const tries = 3000
	for range tries {
		e := pick(r, "(ulong)", "(uint)") + randomWide(r, 3)
		if u := mustCompile(t, "void f() {"+e+";}", 120); u.Uses == 0 {
			fmt.Fprintf(&source, "_Static_assert(%s == %dUL, \"\");\n", e, uint64(lastValue(u).(*IntConst).Value))
		}
	}
	if trusted := strings.Count(source.String(), "\n"); trusted < tries/3 {
		t.Errorf("only %d of %d values are trusted", trusted, tries)
	}
	clangMustAccept(t, source.String(), 120)
}
