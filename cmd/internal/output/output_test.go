package output

import (
	"os"
	"testing"
)

func text(path, contents string) File { return File{path, [][]byte{[]byte(contents)}} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestFailureChangesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("kept", []byte("old"), 0o666))
	must(t, os.Symlink("kept", "alias"))
	must(t, os.Symlink("loop", "loop"))
	for _, second := range []string{".", "kept/x", "alias", "loop", "made/"} {
		if Update([]File{text("kept", "new"), text("a/b/c", "new"), text(second, "newer")}) == nil {
			t.Errorf("writing %s succeeded", second)
		}
		expect(t, "kept", "old")
		if entries, _ := os.ReadDir("."); len(entries) != 3 {
			t.Fatalf("writing %s left %v", second, entries)
		}
	}
}

func TestLinksAndModesSurvive(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("private", nil, 0o600))
	must(t, os.Symlink("private", "link"))
	must(t, os.Symlink("later", "dangling"))
	must(t, Write([]File{text("link", "one"), text("dangling", "two"), text(os.DevNull, "three")}))
	expect(t, "private", "one")
	expect(t, "later", "two")
	if info, err := os.Stat("private"); err != nil || info.Mode() != 0o600 {
		t.Errorf("the mode was not kept: %v, %v", info, err)
	}
}
