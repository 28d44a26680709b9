package native_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// byteForms are templates for a uchar4, in which $ is another. Most can stay packed in a word; the last few must not.
var byteForms = []string{
	"($ + $)", "($ - $)", "($ & $)", "($ | $)", "($ ^ $)", "(~$)", "min($, $)", "max($, $)", "abs_diff($, $)", "($).wzyx", "($).yyxw",
	"($ < $ ? $ : $)", "($ >= $ ? $ : $)", "($ == $ ? $ : $)", "as_uchar4($ != $)", "select($, $, $ > $)",
	"as_uchar4(as_char4($) ^ as_char4($))",
	"as_uchar4(min(as_char4($), as_char4($)))", "(as_char4($) < as_char4($) ? $ : $)", "add_sat($, $)", "sub_sat($, $)",
	"convert_uchar4(min(convert_int4($) + convert_int4($), 300))", "convert_uchar4(max(convert_int4($) - convert_int4($), -5))",
	"convert_uchar4(convert_int4($) + 256 == convert_int4($))", "(uchar4)(($).xy, ($).zw)",
}

var byteHole = regexp.MustCompile(`\$`)

func byteFormula(random *rand.Rand, depth int) string {
	if depth == 0 || random.IntN(5) == 0 {
		leaves := []string{"a", "b", "a", "b", "(a & (uchar)0x81)", "(b & (uchar)0x81)", "(uchar4)(128)", "(uchar4)(0, 1, 200, 255)"}
		return leaves[random.IntN(len(leaves))]
	}
	form := byteForms[random.IntN(len(byteForms))]
	return byteHole.ReplaceAllStringFunc(form, func(string) string { return byteFormula(random, depth-1) })
}

func TestPackedBytesAgreeWithTheDriver(t *testing.T) {
	var source strings.Builder
	for seed := range max(*formulasFlag/4, 1) {
		random := rand.New(rand.NewPCG(uint64(seed), 2))
		fmt.Fprintf(&source, "kernel void k%d(global uchar4 *out, global const uchar4 *in, local int *scratch, int n) {\n", seed)
		source.WriteString("int i = get_global_id(0);\nuchar4 a = in[i], b = in[i + n];\n")
		for k := range 8 {
			fmt.Fprintf(&source, "out[8 * i + %d] = %s;\n", k, byteFormula(random, 1+k%2))
		}
		source.WriteString("}\n")
	}
	agree(t, source.String())
}

func TestBytesStayPacked(t *testing.T) {
	dumped := dump(t, `kernel void k(global uchar4 *out, global const uchar4 *in) {
		uchar4 a = in[get_global_id(0)].wzyx;
		out[get_global_id(0)] = a < (uchar)9 ? a + a : a;
	}`, "c")
	for _, want := range []string{"vpermutebytes_u32(", "vaddbytes_u32(", "veqbytes_u32("} {
		if _, kernel, _ := strings.Cut(dumped, "/* The kernel k. */"); !strings.Contains(kernel, want) {
			t.Errorf("the C lacks %s:\n%s", want, kernel)
		}
	}
}
