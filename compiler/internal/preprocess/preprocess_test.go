package preprocess

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf16"

	"github.com/hpart/hpart/compiler/internal/diag"
	"github.com/hpart/hpart/compiler/internal/token"
)

type outcome struct {
	Result
	files *token.Files
	log   *diag.Log
}

func runConfig(cfg Config) outcome {
	files := new(token.Files)
	log := diag.NewLog(files)
	return outcome{Run(cfg, files, log), files, log}
}

// runFiles preprocesses main, with further files given as name, content, ...
func runFiles(main string, others ...string) outcome {
	fsys := fstest.MapFS{"main.cl": {Data: []byte(main)}}
	for i := 0; i < len(others); i += 2 {
		fsys[others[i]] = &fstest.MapFile{Data: []byte(others[i+1])}
	}
	return runConfig(Config{Path: "main.cl", FS: fsys, IncludeDirs: []string{"first", "second"}})
}

func (o outcome) words(t *testing.T) []string {
	t.Helper()
	if o.log.HasErrors() {
		t.Fatal(o.log.List())
	}
	var words []string
	for _, tok := range o.Tokens[:len(o.Tokens)-1] {
		if tok.Kind == token.Pragma {
			tok.Text = "#{" + tok.Text + "}"
		}
		words = append(words, tok.Text)
	}
	return words
}

func (o outcome) expect(t *testing.T, want string) {
	t.Helper()
	if got := strings.Join(o.words(t), " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestIncludes(t *testing.T) {
	o := runFiles(`
#include "sub dir/a.h"
#include <both.h>
#define NAME(x) #x
#include NAME(once.h)
#define ANGLED <guarded.h>
#include ANGLED
#include "once.h"
#include "guarded.h"
#undef GUARD
#include "guarded.h"
#include "half.h"
#include "half.h"
#include "else.h"
#include "else.h"
#include <opencl-c.h>`,
		"sub dir/a.h", `#include "b.h"`, "sub dir/b.h", "beside __FILE__ __BASE_FILE__", "b.h", "wrong",
		"first/both.h", "one\n#include_next <both.h>", "second/both.h", "two", "both.h", "wrong",
		"once.h", "#pragma once\nonce",
		"second/guarded.h", "#ifndef GUARD\n#define GUARD\nguarded\n#endif",
		"half.h", "#ifndef H\n#define H\n#endif\noutside",
		"else.h", "#ifndef E\n#define E\n#else\nagain\n#endif")
	o.expect(t, `beside "b.h" "main.cl" one two once guarded guarded outside outside again`)
	want := []string{"main.cl", "sub dir/a.h", "sub dir/b.h", "first/both.h", "second/both.h", "once.h", "second/guarded.h", "half.h", "else.h"}
	if !slices.Equal(o.Files, want) {
		t.Errorf("files read: %q", o.Files)
	}
}

func TestPragmaOnceKnowsAFileByAnyPath(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.h"), []byte("#pragma once\nonce"), 0o644); err != nil {
		t.Fatal(err)
	}
	source := fmt.Sprintf("#include \"a.h\"\n#include \"../%s/a.h\"", filepath.Base(dir))
	runConfig(Config{Path: filepath.Join(dir, "main.cl"), Source: []byte(source)}).expect(t, "once")
}

func TestOptions(t *testing.T) {
	runConfig(Config{
		Source:  []byte("A B C F(2) E __OPENCL_C_VERSION__ __FAST_RELAXED_MATH__"),
		Defines: []Define{{Text: "A"}, {Text: "B=x==y"}, {Text: "C=1"}, {Text: "C", Undefine: true}, {Text: "F(x)=#x"}, {Text: "E="}},
		Version: 200, Options: []string{"-cl-fast-relaxed-math"},
	}).expect(t, `1 x == y C "2" 200 1`)
}

func TestPragmasExpandMacrosWhereCompilersDo(t *testing.T) {
	runFiles(`#define N 2
#define NEG -1
#define enable broken
#pragma unroll N*N
#pragma clang loop unroll_count(N)
#pragma hpart reads a[0:N-NEG]
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
_Pragma("unroll N")`).expect(t, "#{unroll 2*2} #{clang loop unroll_count(2)} #{hpart reads a[0:2- -1]} "+
		"#{OPENCL EXTENSION cl_khr_fp64 : enable} #{unroll 2}")
}

func TestStandardConstantsStayUnlessTheUserClaimsThem(t *testing.T) {
	o := runFiles("#define ID(x) x\nID(INT_MAX) NULL\n#define M_PI 3\nM_PI\n#undef INT_MAX\n#ifndef INT_MAX\nint INT_MAX\n#endif\n#undef ID")
	o.expect(t, "INT_MAX NULL 3 int INT_MAX")
	if len(o.Undefined) != 1 || o.Undefined["INT_MAX"] != 4 || len(o.log.List()) > 0 {
		t.Errorf("undefined %v, log %v", o.Undefined, o.log.List())
	}
}

func TestAssumptions(t *testing.T) {
	for source, want := range map[string]string{
		"#ifdef cl_khr_fp64\n#endif\n#ifndef cl_khr_fp64\n#endif":                          "+cl_khr_fp64:1",
		"\n#if cl_khr_fp16\n#endif":                                                        "",
		"\n#ifndef M_PI\n#endif":                                                           "+cl_khr_fp64:2",
		"__IMAGE_SUPPORT__ __ENDIAN_LITTLE__ cl_khr_byte_addressable_store":                "+__IMAGE_SUPPORT__:1",
		"#ifdef __EMBEDDED_PROFILE__\n#endif":                                              "-__EMBEDDED_PROFILE__:1",
		"#if defined(cl_amd_fp64) || defined(cl_khr_fp64)\n#endif":                         "+cl_khr_fp64:1",
		"#if defined(cl_amd_fp64) || __NV_CL_C_VERSION > 100\n#endif":                      "",
		"#if defined(cl_khr_fp64) && __IMAGE_SUPPORT__\n#endif":                            "+cl_khr_fp64:1 +__IMAGE_SUPPORT__:1",
		"#if defined(cl_khr_fp64) && defined(USE_DOUBLE)\n#endif":                          "",
		"#if 0 ? cl_khr_fp64 : 1\n#elif cl_khr_fp64\n#ifdef __GPU__\n#endif\n#endif":       "",
		"#undef cl_khr_fp64\n#define cl_khr_fp16 1\n#if cl_khr_fp64 + cl_khr_fp16\n#endif": "",
		"#ifdef __OPENCL_VERSION__\n#endif\n#if __OPENCL_VERSION__ > 0\n#endif":            "",
		"#if __OPENCL_VERSION__ < CL_VERSION_1_2\n#endif":                                  "",
		"#if __OPENCL_VERSION__ == 200\n#endif":                                            "+__OPENCL_VERSION__[210,990]:1",
		"#if __OPENCL_VERSION__ >= 200 || defined cl_khr_fp64\n#endif":                     "+cl_khr_fp64:1",
		"__OPENCL_VERSION__": "+__OPENCL_VERSION__[300,990]:1",
	} {
		o := runFiles(source)
		o.words(t)
		var got []string
		for _, a := range o.Assumptions {
			text := map[bool]string{true: "+", false: "-"}[a.Defined] + a.Macro
			if a.Max != 0 {
				text += fmt.Sprintf("[%d,%d]", a.Min, a.Max)
			}
			got = append(got, fmt.Sprintf("%s:%d", text, a.Pos.Line))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q assumes %q, want %q", source, got, want)
		}
	}
}

func TestOnlyReservedNamesOfUnknownValueAreWarnedOf(t *testing.T) {
	o := runFiles(`#ifndef __GUARD_H
#define __GUARD_H
#if defined(__cplusplus) || defined(cl_khr_fp16) || defined(MINE) || !__LP64__ || defined(MINE) && __AVX__
#elif defined(__x86_64__) || _WIN64 > 0
#endif
#ifdef __x86_64__
#endif
#endif`)
	list := o.log.List()
	if len(list) != 2 || !strings.HasPrefix(list[0].String(), "main.cl:4:2: warning: '__x86_64__'") || !strings.Contains(list[1].Remedy, "-U_WIN64") {
		t.Errorf("got\n%v", list)
	}
	if !slices.Equal(o.Absent, []string{"cl_khr_fp16"}) {
		t.Errorf("the absent features are %q", o.Absent)
	}
}

func TestStandardConstantsAreExpandedBeforePasting(t *testing.T) {
	runFiles(`#define CAT(a, b) a##b
#define XCAT(a, b) CAT(a, b)
#define STR(a) #a
#define XSTR(a) STR(a)
#define BITS CHAR_BIT
XCAT(uchar, BITS) CAT(uchar, CHAR_BIT) XCAT(INT_MAX, L) XCAT(M_PI, f) XCAT(FLT_MAX,) XSTR(SHRT_MIN + 1) STR(CHAR_BIT)
#pragma pack(CHAR_BIT)`).expect(t, `uchar8 ucharCHAR_BIT 2147483647L 3.141592653589793f FLT_MAX "(-32768) + 1" "CHAR_BIT" #{pack(8)}`)
}

func TestErrors(t *testing.T) {
	for source, want := range map[string]string{
		"\n#include \"gone.h\"":               "2:10: error: 'gone.h' file not found",
		"#include":                            `1:2: error: expected "FILENAME"`,
		"#error it's over":                    "1:2: error: #error it's over",
		"#warning mind":                       "1:2: warning: #warning mind",
		"#defin X":                            "1:2: error: invalid preprocessing directive #defin",
		"#define 1":                           "1:9: error: expected a macro name",
		"#define F(a, a)":                     "1:14: error: duplicate macro parameter",
		"#define F(a b)":                      "1:13: error: expected ')'",
		"#define F(a) #b":                     "1:14: error: '#' is not followed",
		"#define F a ##":                      "1:13: error: '##' cannot stand",
		"#define F(...) __VA_OPT__(":          "1:16: error: __VA_OPT__ needs",
		"#define A 1\n#define A 2":            "2:9: warning: macro 'A' is redefined",
		"#define F(a) a\nF(1, 2)":             "2:1: error: too many arguments",
		"#define F(a, b) a\nF(1)":             "2:1: error: too few arguments",
		"#define F(a) a\nF(1":                 "2:1: error: unterminated call of macro 'F'",
		"#define F(a) a ## /\n F(/)":          "2:2: error: pasting '/' and '/'",
		"#if 1\n":                             "1:2: error: unterminated conditional",
		"#if 0\n":                             "1:2: error: unterminated conditional",
		"#endif":                              "1:2: error: #endif without #if",
		"#if 0\n#else\n#else\n#endif":         "3:2: error: #else after #else",
		"#if\n#endif":                         "1:4: error: expected a value",
		"#if (1\n#endif":                      "1:7: error: expected ')'",
		"#if 1 2\n#endif":                     "1:7: error: expected an operator",
		"#if 1 / 0\n#endif":                   "1:7: error: division by zero",
		"#if 1.5\n#endif":                     "1:5: error: '1.5' is not an integer",
		"#if FLT_MAX\n#endif":                 "1:5: error: 'FLT_MAX' has no integer value",
		"#if F(1)\n#endif":                    "1:5: error: the function-like macro 'F'",
		"a \\\n b /* open":                    "2:4: error: unterminated /* comment",
		"#line x":                             "1:7: error: #line needs a decimal",
		"#line 40 \"x/main.cl\"\n\n#error at": "41:2: error: #error at",
		"_Pragma(1)":                          "1:1: error: _Pragma takes",
		"\xff\xfe\x00\x00a\x00\x00\x00":       " error: cannot read the file: it is encoded as UTF-32",
	} {
		list := runFiles(source).log.List()
		if len(list) != 1 || !strings.Contains(list.Error(), "main.cl:"+want) {
			t.Errorf("%q gives\n%v\nwant one with %q", source, list, want)
		}
	}
}

func TestPositionsOfMacros(t *testing.T) {
	o := runFiles("#define INNER 1\n#define OUTER(x) INNER x\n\n  OUTER(\n arg)")
	body, arg := o.files.Position(o.Tokens[0].Pos), o.files.Position(o.Tokens[1].Pos)
	if body.String() != "main.cl:4:3" || body.SourceLine != "  OUTER(" || len(body.Expansions) != 2 || body.Expansions[0].Macro != "OUTER" {
		t.Errorf("a token of the body is at %#v", body)
	}
	if arg.String() != "main.cl:5:2" || len(arg.Expansions) != 0 {
		t.Errorf("a token of an argument is at %#v", arg)
	}
}

func TestEncodingsGiveTheSameTokensAndPlaces(t *testing.T) {
	const clean = "#define A 1 + \\\n 2 // café\n/* a\nb */ A\n#if 1\n__LINE__ \"s\"\n#endif\n"
	wide := func(order binary.AppendByteOrder, s string) string {
		var out []byte
		for _, unit := range utf16.Encode([]rune(s)) {
			out = order.AppendUint16(out, unit)
		}
		return string(out)
	}
	describe := func(source string) (all []string) {
		o := runFiles(source)
		o.words(t)
		for _, tok := range o.Tokens {
			all = append(all, fmt.Sprint(tok.Text, tok.Space, o.files.Position(tok.Pos)))
		}
		return all
	}
	for name, source := range map[string]string{
		"BOM":              "\ufeff" + clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"Latin-1":          strings.ReplaceAll(clean, "é", "\xe9"),
		"no final newline": strings.TrimSuffix(clean, "\n"),
		"blank after \\":   strings.ReplaceAll(clean, "\\\n", "\\ \n"),
		"UTF-16LE":         wide(binary.LittleEndian, "\ufeff"+clean),
		"UTF-16BE":         wide(binary.BigEndian, "\ufeff"+clean),
		"UTF-16, no BOM":   wide(binary.LittleEndian, clean),
	} {
		if got, want := describe(source), describe(clean); !slices.Equal(got, want) {
			t.Errorf("%s gives %q, want %q", name, got, want)
		}
	}
}

func FuzzPreprocess(f *testing.F) {
	fixtures, _ := filepath.Glob("testdata/*.cl")
	for _, path := range fixtures {
		content, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for part := range strings.SplitSeq(string(content), "\n\n") {
			f.Add("#define ID(x) x\n#include \"a.h\"\n"+part, "#pragma once\n#define SELF SELF")
		}
	}
	f.Fuzz(func(t *testing.T, main, header string) {
		o := runFiles(main, "a.h", header)
		_ = o.log.List().Error()
		last := len(o.Tokens) - 1
		for i, tok := range o.Tokens[max(last-2000, 0):] {
			if isEnd := i == min(last, 2000); isEnd != (tok.Kind == token.EOF) || isEnd != (tok.Text == "") {
				t.Fatalf("token %+v, at the end: %v", tok, isEnd)
			}
			if tok.Kind != token.EOF && o.files.Locate(tok.Pos).Column == 0 {
				t.Fatalf("token %+v has no place", tok)
			}
		}
	})
}
