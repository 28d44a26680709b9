package compiler_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler"
)

func TestParseOptions(t *testing.T) {
	for text, want := range map[string]compiler.Options{
		" \n-w -Werror ":                 {},
		"-DA -D B=1,2\t-cl-mad-enable":   {Defines: []string{"A", "B=1,2"}, BuildOptions: []string{"-cl-mad-enable"}},
		`-I "a b" -Ic\ d -IC:\e -I"f\\"`: {IncludeDirs: []string{"a b", "c d", `C:\e`, `f\`}},
		`-DS=\"x\" -DC='c' -DE=""`:       {Defines: []string{`S="x"`, "C='c'", "E="}},
		"-g -O3 -cl-nv-maxrregcount 32":  {BuildOptions: []string{"-g", "-O3", "-cl-nv-maxrregcount=32"}},
		"-UF -UG -DF(x)=x -I\xe9\xa0":    {Defines: []string{"F(x)=x"}, Undefines: []string{"G"}, IncludeDirs: []string{"\xe9\xa0"}},
	} {
		if got, err := compiler.ParseOptions(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
	for text, want := range map[string]string{"-DA -I": "-I needs a value", `-D"A`: "not closed", "-Oh": `"-Oh"`, "x": `"x"`, `""`: "unknown"} {
		if _, err := compiler.ParseOptions(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", text, err, want)
		}
	}
}
