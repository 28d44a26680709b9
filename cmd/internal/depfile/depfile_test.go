package depfile

import "testing"

func TestEscape(t *testing.T) {
	for name, want := range map[string]string{
		"a b\tc": "a\\ b\\\tc", "$x#": `$$x\#`, `a\b`: `a\b`, `a\\ b`: `a\\\\\ b`, "caf\xe9": "caf\xe9",
	} {
		if got, err := Escape(name); got != want || err != nil {
			t.Errorf("Escape(%q) = %q, %v; want %q", name, got, err, want)
		}
	}
	if _, err := Rule([]string{"out"}, []string{"a\nevil: ; rm"}, false); err == nil {
		t.Error("a name with a line break was accepted")
	}
}
