package device

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestCacheEntries(t *testing.T) {
	const fixture, binary = "testdata/entry-1.bin", "a driver's binary"
	if got := entry(fixture).read(); string(got) != binary {
		t.Fatalf("the fixture holds %q", got)
	}
	path := filepath.Join(t.TempDir(), "new folder", "entry")
	entry(path).write([]byte(binary))
	sound, err := os.ReadFile(path)
	if err != nil || string(entry(path).read()) != binary {
		t.Fatalf("a new entry is %q, with error %v", sound, err)
	}
	for i := range sound {
		flipped := bytes.Clone(sound)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{sound[:i], flipped} {
			if err := os.WriteFile(path, damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			if got := entry(path).read(); got != nil {
				t.Fatalf("%q was taken for %q", damaged, got)
			}
		}
	}
}

func TestTheFreeListKeepsToItsBound(t *testing.T) {
	var freed []string
	p := freeList[int, string]{limit: 100, free: func(s string) { freed = append(freed, s) }}
	p.put(1, "oldest", 40)
	p.put(2, "middle", 40)
	p.put(3, "too large", 101)
	p.put(1, "newest", 40)
	if thing, _ := p.get(1); thing != "newest" {
		t.Errorf("got %q", thing)
	}
	if p.shrink(0); !slices.Equal(freed, []string{"too large", "oldest", "middle"}) {
		t.Errorf("freed %q", freed)
	}
}

func TestSizeClassesWasteLittle(t *testing.T) {
	for size := int64(1); size < 1<<36; size += 1 + size/7 {
		if class := sizeClass(size); class < size || size > 1<<20 && class > size+size/4 || sizeClass(class) != class {
			t.Errorf("%d is in class %d", size, class)
		}
	}
}
