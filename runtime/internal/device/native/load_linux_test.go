package native

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// A Go program under the drop-in has two copies of this package, which share no variable. If both
// came to one path, dlopen would give the second a kernel of the first.
func TestAPathFollowsFromItsFileAlone(t *testing.T) {
	var files [2]*os.File
	for i := range files {
		file, err := memoryFile([]byte{byte(i)})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = file.Close() }()
		files[i] = file
	}
	pathOfFirst := func() string {
		path, err := uniquePath(files[0])
		if err != nil {
			t.Fatal(err)
		}
		return path
	}
	before := pathOfFirst()
	if again := pathOfFirst(); again != before {
		t.Errorf("one file has the paths %s and %s", before, again)
	}
	if err := unix.Dup3(int(files[1].Fd()), int(files[0].Fd()), unix.O_CLOEXEC); err != nil {
		t.Fatal(err)
	}
	after := pathOfFirst()
	if data, _ := os.ReadFile(after); after == before || string(data) != "\x01" {
		t.Errorf("the descriptor's next file has the path %s, which leads to %q", after, data)
	}
}
