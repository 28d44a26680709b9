package workload

import (
	"strings"
	"testing"
)

func TestVersion1OpensWhole(t *testing.T) {
	w, err := Load("testdata/v1.workload")
	if err != nil {
		t.Fatal(err)
	}
	if w.Family != "frozen" || w.Bound != "memory" || w.Sizes[1] != 1024 || w.Tolerance != 0.01 || w.Outliers != 0.02 {
		t.Errorf("got %+v", w)
	}
	const bytes = 4 * (5*64 + 4*64 + 65 + 3*64 + 2*64)
	if launch := launchOf(t, w, 64); launch.Global[0] != 80 || launch.Local[0] != 16 || launch.Bytes() != bytes {
		t.Errorf("got %d bytes in %+v", launch.Bytes(), launch)
	}
}

func TestALaterVersionIsRefusedAsSuch(t *testing.T) {
	for text, want := range map[string]string{"novelty = 1\nVersion = 2": "upgrade hpart", "version = new": "want 1"} {
		if _, err := Parse("w", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
