package random

import (
	"reflect"
	"strings"
	"testing"
)

func TestASeedGivesOneKernelAndLaunch(t *testing.T) {
	sources := map[string]bool{}
	for seed := range uint64(100) {
		a, b := New(seed, Options{Deep: true}), New(seed, Options{Deep: true})
		if a.Source != b.Source || !reflect.DeepEqual(a.Launch(1, false), b.Launch(1, false)) {
			t.Fatalf("seed %d gives two kernels or launches", seed)
		}
		if hole.MatchString(a.Source) || strings.ContainsAny(a.Source, "@") {
			t.Fatalf("seed %d leaves a template unfilled:\n%s", seed, a.Source)
		}
		sources[strings.ReplaceAll(a.Source, a.Name, "")] = true
	}
	if len(sources) != 100 {
		t.Errorf("100 seeds give %d kernels", len(sources))
	}
}

func TestShrinkKeepsWhatFails(t *testing.T) {
	const source = `void f() {
  int a = 1;
  if (a) {
    while (b) {
      out[((x * 3) + (y / 7))] = 0;
    }
  }
}
`
	got := Shrink(source, func(s string) bool { return strings.HasPrefix(s, "void f() {") && strings.Contains(s, "(y / 7)") })
	if want := "void f() {\n      out[(y / 7)] = 0;\n}\n"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
