package icd

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestSlotsOfFunctionsWithoutAnObject(t *testing.T) {
	if Slot("clCreateContext") != slotCreateContext || Slot("clWaitForEvents") != slotWaitForEvents {
		t.Errorf("the slots are %d and %d", Slot("clCreateContext"), Slot("clWaitForEvents"))
	}
}

func TestRedirectKeepsTheDriversAndHidesTheShim(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{"a.icd": "liba.so\n", "hpart.icd": "/lib/" + Shim, "notes": "libc.so", "z.icd": "libz.so"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv(vendorsVariable, folder)
	t.Setenv(filesVariable, "libz.so:libn.so")
	for depth := range 3 {
		if got, want := Drivers(), []string{"libz.so", "libn.so", "liba.so"}; !slices.Equal(got, want) || Bypassed() != (depth > 0) {
			t.Fatalf("after %d redirections, the drivers are %q, and Bypassed is %v", depth, got, Bypassed())
		}
		for _, setting := range Redirect("/my lib/" + Shim) {
			name, value, _ := strings.Cut(setting, "=")
			t.Setenv(name, value)
		}
	}
}
