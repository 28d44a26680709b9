package syntax

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler/internal/diag"
	"github.com/hpart/hpart/compiler/internal/preprocess"
	"github.com/hpart/hpart/compiler/internal/token"
)

// Errors, limits and fuzzing are tested with the checker, in package types.

func parse(t *testing.T, source string) *File {
	t.Helper()
	files := &token.Files{}
	log := diag.NewLog(files)
	file := Parse(preprocess.Run(preprocess.Config{Path: "test.cl", Source: []byte(source)}, files, log).Tokens, 120, log)
	if log.HasErrors() {
		t.Fatal(log.List())
	}
	return file
}

// bracket spells e with each operator's operands in brackets.
func bracket(f *File, e Expr) string {
	switch e := e.(type) {
	case *Binary:
		return fmt.Sprintf("[%s%s%s]", bracket(f, e.X), f.Tokens[e.OpTok].Text, bracket(f, e.Y))
	case *Prefix:
		return fmt.Sprintf("[%s%s]", f.Tokens[e.Start].Text, bracket(f, e.X))
	case *Conditional:
		return fmt.Sprintf("[%s?%s:%s]", bracket(f, e.Cond), bracket(f, e.Then), bracket(f, e.Else))
	case *Cast:
		return fmt.Sprintf("[cast %s]", bracket(f, e.X))
	}
	var b strings.Builder
	for _, tok := range f.Tokens[e.Range().Start:e.Range().End] {
		b.WriteString(tok.Text)
	}
	return b.String()
}

func TestPrecedence(t *testing.T) {
	for source, want := range map[string]string{
		"a - b - c * d":                  "[[a-b]-[c*d]]",
		"a || b && c | d ^ e & f == g":   "[a||[b&&[c|[d^[e&[f==g]]]]]]",
		"a != b < c << d + e":            "[a!=[b<[c<<[d+e]]]]",
		"a = b <<= c, d":                 "[[a=[b<<=c]],d]",
		"a ? b, c : d ? e : f":           "[a?[b,c]:[d?e:f]]",
		"-(uint)*p++ * (a + b)":          "[[-[cast [*p++]]]*[a+b]]",
		"(uint) - a":                     "[cast [-a]]",
		"int uint; (uint) - a":           "[uint-a]",
		"{ int uint; } (uint) - a":       "[cast [-a]]",
		"typedef int t; (t) & a":         "[cast [&a]]",
		"a +\n#pragma anything\n b * -c": "[a+[b*[-c]]]",
	} {
		f := parse(t, "void f(void) {"+source+";}")
		body := f.Decls[0].(*Decl).Body.List
		if got := bracket(f, body[len(body)-1].(*ExprStmt).X); got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestDeclarators(t *testing.T) {
	for source, want := range map[string][]StepKind{
		"*a[2]":           {PointerTo, ArrayOf},
		"(*a)[2]":         {ArrayOf, PointerTo},
		"*(*a(void))[2]":  {PointerTo, ArrayOf, PointerTo, FuncOf},
		"(^const a)(int)": {FuncOf, BlockOf},
	} {
		var got []StepKind
		for _, step := range parse(t, "int "+source+";").Decls[0].(*Decl).Declarators[0].Steps {
			got = append(got, step.Kind)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", source, got, want)
		}
	}
}

func TestPragmaPack(t *testing.T) {
	f := parse(t, `_Pragma("pack(2)") struct a {}; _Pragma("pack(push, 1)") struct b {};
		_Pragma("pack(pop)") struct c {}; _Pragma("pack()") struct d {};`)
	for i, want := range []int64{2, 1, 2, 0} {
		if got := f.Decls[i].(*Decl).Specs.Record.Pack; got != want {
			t.Errorf("struct %d is packed to %d, want %d", i, got, want)
		}
	}
}
