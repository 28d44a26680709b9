package engine

import (
	"os"
	"path/filepath"
	"testing"
)

func TestEngineReplacesOnlyPoCL(t *testing.T) {
	installed, dir := t.TempDir(), t.TempDir()
	for name, text := range map[string]string{"gpu.icd": "libgpu.so\n", "old.icd": "libpocl.so.2.10.0", "notes": "x"} {
		if err := os.WriteFile(filepath.Join(installed, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("OCL_ICD_VENDORS", installed)
	if err := WriteVendors(dir, "/engine/libpocl.so.2"); err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	var all string
	for _, file := range files {
		text, _ := os.ReadFile(file)
		all += string(text)
	}
	if want := "libgpu.so\n/engine/libpocl.so.2\n"; all != want {
		t.Errorf("the drivers are %q, want %q", all, want)
	}
}
