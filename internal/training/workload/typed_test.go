package workload

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestFormulasAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"1<<4, 1 << 5, 1<<6, (1<<2) + 1":     "[16 32 64 5]",
		"4K, 1M, 1.5Ki, 2k^2":                "[4096 1048576 1536 4194304]",
		"64 256  2^10":                       "[64 256 1024]",
		"0.5f, 1.f, .25, 2., 1e3f, 7u":       "[0.5 1 0.25 2 1000 7]",
		"0x1f, 0xffu, 10UL":                  "[31 255 10]",
		"(float2)(1, -2)":                    "[1 -2]",
		"{n, 2 × n}":                         "[8 16]",
		"(n) * (n)":                          "[64]",
		"RoundUp(n, 5), MAX(n,100)":          "[10 100]",
		"128,256,512":                        "[128 256 512]",
		"random(n)":                          "uniform, permutation",
		"uniform(n * n":                      "brackets do not pair up",
		"1 << n + 1, n >> 1":                 "[512 4]",
		"1e6, 1_000, 4GiB / 4, 1kB, 5%":      "[1000000 1000 1073741824 1000 0.05]",
		"-2^2, 2^3^2, 2**-1, 2^4 % 5, 7 / 2": "[-4 512 0.5 1 3.5]",
		"9007199254740993 + 0":               "[9007199254740993]",
		"1, {2, 3}":                          "[1 2 3]",
		"1 < n < 4 ? 1 : 2, not (n > 1) or n == 8 ? 3 : 4": "[2 3]",
		"n > 8 ? 1 % (n - 8) : 0":                          "[0]",
		"n//4":                                             "// does not divide",
		"uniform(2 n)":                                     "separated by commas",
		"n % 0":                                            "not 0",
		"4Q":                                               "is not a number",
		"n +":                                              "ends too soon",
		"zeros(n) + 1":                                     "+ takes numbers",
	} {
		values, err := scope{"n": 8}.list(text)
		if got := fmt.Sprint(values); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s gives %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestARangeOfSizesIsExplained(t *testing.T) {
	if _, err := Parse("k", []byte("sizes = 64..256\nglobal = n")); err == nil || !strings.Contains(err.Error(), "separated by commas") {
		t.Errorf("got %v", err)
	}
}

func TestSettingsAsPeopleTypeThem(t *testing.T) {
	const text = "// A comment,\nsize = 8, # small\n  16,\n  32,\nglobal = N x n /* square */\nlocal = 4x2\n" +
		"options = -I \"my headers\" \u2013DX='a b'\n[Arguments]\nx = 1 // one\n"
	unmarked, err := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, data := range []string{text, unmarked} {
		w, err := Parse("k", []byte(data))
		if err != nil {
			t.Fatal(err)
		}
		var l Launch
		if err := w.setRange(&l, scope{"n": 8, "N": 8}); err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprint(w.Sizes, l.Global, l.Local, w.args)
		if got != "[8 16 32] [8 8] [4 2] [{x 1}]" || !slices.Equal(w.Code.Options, []string{"-I", "my headers", "-DX=a b"}) {
			t.Errorf("got %s and %q", got, w.Code.Options)
		}
	}
}

func TestRangesAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"1024x768": "[1024 768]", "1Kx2K": "[1024 2048]", "n × 2": "[8 2]", "(n × 2)": "[16]", "n X roundup(n, 5)": "[8 10]", "0x10": "[16]",
	} {
		if got, err := (scope{"n": 8}).counts(text, true); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%s gives %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestWhatIsAmbiguousIsRefused(t *testing.T) {
	const kernel = "kernel void k(global float *y, int w) { y[get_global_id(0)] = w; }"
	const clean = "sizes = 64\nglobal = n\n[let]\ntile = 4\n[args]\ny = zeros(n)\nw = 1\n"
	const comment, separator = "starts a comment", "thousands separator"
	for edited, want := range map[string]string{
		"sizes = 65,536": separator, "sizes = 1,024": separator, "sizes = 12,500": separator, "sizes = 65 536": separator,
		"sizes = 10,500, 20,500": separator, "sizes = 1024,65,536": separator, "sizes = 1.000": separator, "sizes = [16,384]": separator,
		"global = 65,536": separator, "y = uniform(65,536)": separator, "y = ramp(n, 1,024)": separator, "y = zeros(min(n, 65,536))": separator,
		"sizes = 1,000,000": separator, "sizes = 64, 100,000": separator, "global = 1,000": separator,
		"global = n // 4": "line 2: // " + comment, "global = n // tile # a quarter": comment, "y = zeros(n // 4)": comment,
		"sizes = 64; 256": comment, "w = 0,5": "a comma separates", "y = zeros(4KiB)": "counts elements",

		"sizes = 64,256": "", "sizes = 100,200,500": "", "sizes = 65, 536": "", "sizes = 64, // 256": "", "sizes = 64 ; 256": "",
		"global = n // one for each": "", "w = 1 // width": "", "w = 4096 // 64 * 64": "", "w = 1;": "", "y = uniform(n,1,100)": "",
	} {
		key, _, _ := strings.Cut(edited, " ")
		text := regexp.MustCompile("(?m)^"+key+" = .*").ReplaceAllLiteralString(clean, edited)
		dir := writeFiles(t, map[string]string{"k.cl": kernel, "k.workload": text})
		_, err := Load(filepath.Join(dir, "k.workload"))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", edited, err, want)
		}
	}
}

func TestARecordedWorkloadKeepsItsMeaning(t *testing.T) {
	w, err := Parse("k", []byte("sizes = 65,536\nglobal = n // 4"))
	if err != nil || !slices.Equal(w.Sizes, []int64{65, 536}) || w.global != "n" {
		t.Errorf("got %+v, %v", w, err)
	}
}

func TestNameAsAnEditorSavesIt(t *testing.T) {
	dir := writeFiles(t, map[string]string{"scale.cl": scaleKernel, "scale.Workload.txt": scaleWorkload})
	if w, err := Load(filepath.Join(dir, "scale.Workload.txt")); err != nil || w.Name != "scale" {
		t.Errorf("got %+v, %v", w, err)
	}
}
