package words

import (
	"slices"
	"testing"
)

func TestSplit(t *testing.T) {
	const text = `-I "a b" -Ic\ d -IC:\e -DC='c' "it's" -DS=\"x\" ""`
	for dialect, character := range map[Dialect]string{OpenCL: "-DC='c'", Shell: "-DC=c"} {
		want := []string{"-I", "a b", "-Ic d", `-IC:\e`, character, "it's", `-DS="x"`, ""}
		for _, text := range []string{text, Join(want)} {
			if got, err := dialect.Split(text); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s: got %q, %v", text, got, err)
			}
		}
		if _, err := dialect.Split(`-D"A`); err == nil {
			t.Error("an open quote passed")
		}
	}
}
