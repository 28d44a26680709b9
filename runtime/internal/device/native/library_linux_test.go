package native

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/abi"
	"github.com/hpart/hpart/internal/toolchain"
)

// Its gang tells which variant was loaded.
const source = `#pragma GCC visibility push(default)
unsigned long hpart_gang(void) { return 1 + PROVED; }
unsigned long hpart_scratch(void) { return 0; }
void hpart_run(void) {}`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// countCompilers makes CC a compiler that counts its runs, and first waits while the file gate exists.
func countCompilers(t *testing.T) (runs func() int, gate string) {
	real, err := toolchain.Find()
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	check(t, err)
	dir := t.TempDir()
	log, gate, script := filepath.Join(dir, "log"), filepath.Join(dir, "gate"), filepath.Join(dir, "a compiler")
	text := fmt.Sprintf("#!/bin/sh\necho >>%q\nwhile [ -e %q ]; do sleep 0.02; done\nexec %s \"$@\"\n", log, gate, strings.Join(real, " "))
	check(t, os.WriteFile(script, []byte(text), 0o700))
	t.Setenv("CC", script)
	t.Setenv("TMPDIR", t.TempDir())
	return func() int {
		lines, _ := os.ReadFile(log)
		return len(lines)
	}, gate
}

func newLibrary(t *testing.T, folder string) *Library {
	l, err := NewBuilder(folder).Library(&artifact.Program{}, &artifact.Kernel{Native: &artifact.Native{Source: source}})
	check(t, err)
	t.Cleanup(l.Release)
	return l
}

// obtain returns the Proved of the variant that a library ends up with for some facts.
func obtain(t *testing.T, l *Library, proved uint64) uint64 {
	k, build, err := l.Request(abi.Variant{Proved: proved}, true)
	if build != nil {
		<-build.Done()
		k, _, err = l.Request(abi.Variant{Proved: proved}, true)
	}
	if err != nil {
		t.Error(err)
		return 0
	}
	return uint64(k.code.gang - 1)
}

func entries(t *testing.T, folder string) []string {
	paths, err := filepath.Glob(filepath.Join(folder, "*"))
	check(t, err)
	return paths
}

func TestVariantsAreBounded(t *testing.T) {
	runs, _ := countCompilers(t)
	l := newLibrary(t, "")
	for _, c := range [][2]uint64{{1, 1}, {3, 3}, {4, 4}, {8, 8}, {16, 0}, {32, 0}, {7, 3}, {1, 1}} {
		if got := obtain(t, l, c[0]); got != c[1] {
			t.Errorf("a launch that proves %#b got the variant %#b, want %#b", c[0], got, c[1])
		}
	}
	if runs() != maxVariants+1 || len(entries(t, os.TempDir())) > 0 {
		t.Errorf("%d builds have left %q", runs(), entries(t, os.TempDir()))
	}
}

func TestAnEntryThatCannotBeTrustedIsBuiltAgain(t *testing.T) {
	runs, _ := countCompilers(t)
	folder, others := filepath.Join(t.TempDir(), "it's a $folder"), t.TempDir()
	obtain(t, newLibrary(t, folder), 5)
	obtain(t, newLibrary(t, others), 6)
	entry := entries(t, folder)[0]
	rewrite := func(change func([]byte) []byte) func() error {
		return func() error {
			data, err := os.ReadFile(entry)
			check(t, err)
			return os.WriteFile(entry, change(data), 0o600)
		}
	}
	for name, harm := range map[string]func() error{
		"nothing":  func() error { return nil },
		"a bit":    rewrite(func(data []byte) []byte { data[len(data)/2] ^= 1; return data }),
		"cut":      rewrite(func(data []byte) []byte { return data[:len(data)/2] }),
		"emptied":  rewrite(func([]byte) []byte { return nil }),
		"swapped":  func() error { return os.Rename(entries(t, others)[0], entry) },
		"writable": func() error { return os.Chmod(entry, 0o666) },
	} {
		before := runs()
		check(t, harm())
		for range 2 {
			if got := obtain(t, newLibrary(t, folder), 5); got != 5 {
				t.Errorf("%s: the variant is %d", name, got)
			}
		}
		if built := runs() - before; built != 1 && name != "nothing" || built != 0 && name == "nothing" {
			t.Errorf("%s: %d builds", name, built)
		}
	}
	info, err := os.Stat(folder)
	check(t, err)
	if info.Mode().Perm() != 0o700 || len(entries(t, folder)) != 1 {
		t.Errorf("the folder has mode %v, and holds %q", info.Mode(), entries(t, folder))
	}
}

func TestAFolderThatWillNotDoIsSpared(t *testing.T) {
	runs, _ := countCompilers(t)
	open, file := t.TempDir(), filepath.Join(t.TempDir(), "file")
	check(t, os.Chmod(open, 0o777))
	check(t, os.WriteFile(file, nil, 0o600))
	for _, folder := range []string{open, filepath.Join(open, "below"), filepath.Join(file, "below")} {
		obtain(t, newLibrary(t, folder), 1)
		if objects, _ := filepath.Glob(filepath.Join(folder, "*.so")); len(objects) > 0 {
			t.Errorf("%s was written", objects[0])
		}
	}
	if runs() != 1 || len(entries(t, SpareFolder())) != 1 {
		t.Errorf("after %d builds the spare folder has %q", runs(), entries(t, SpareFolder()))
	}
}

func TestWritersShareABuild(t *testing.T) {
	runs, _ := countCompilers(t)
	folder := t.TempDir()
	var writers sync.WaitGroup
	for range 6 {
		l := newLibrary(t, folder)
		writers.Go(func() {
			if got := obtain(t, l, 9); got != 9 {
				t.Errorf("the variant is %d", got)
			}
		})
	}
	writers.Wait()
	if runs() != 1 {
		t.Errorf("%d builds", runs())
	}
}

func TestTheNextProcessHearsOfAFailure(t *testing.T) {
	_, gate := countCompilers(t)
	folder := t.TempDir()
	t.Setenv("CPATH", t.TempDir())
	// request returns what a new process hears while its compiler is held up.
	request := func() error {
		kernel := &artifact.Kernel{Native: &artifact.Native{Source: "#include <absent.h>\n" + source}}
		l, err := NewBuilder(folder).Library(&artifact.Program{}, kernel)
		check(t, err)
		check(t, os.WriteFile(gate, nil, 0o600))
		_, build, err := l.Request(abi.Variant{}, true)
		check(t, err)
		heard := l.NewFailure()
		check(t, os.Remove(gate))
		<-build.Done()
		return heard
	}
	check(t, request())
	check(t, os.WriteFile(filepath.Join(os.Getenv("CPATH"), "absent.h"), nil, 0o600))
	if err := request(); err == nil || !strings.Contains(err.Error(), "absent.h") {
		t.Errorf("the second process hears %v", err)
	}
	if left := entries(t, folder); len(left) != 1 || !strings.HasSuffix(left[0], entrySuffix) {
		t.Errorf("once the build works, the cache holds %q", left)
	}
}

func TestAProcessThatEndsFirstWarmsTheCache(t *testing.T) {
	if folder := os.Getenv("TEST_FOLDER"); folder != "" {
		// The test waits for the last copy of this output to close, while the compiler is held up.
		check(t, unix.Dup3(1, 77, 0))
		if _, build, err := newLibrary(t, folder).Request(abi.Variant{}, true); build == nil {
			t.Fatal("no build began:", err)
		}
		return
	}
	runs, gate := countCompilers(t)
	folder := t.TempDir()
	check(t, os.WriteFile(gate, nil, 0o600))
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "TEST_FOLDER="+folder)
	if output, err := child.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	check(t, os.Remove(gate))
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if left := entries(t, folder); len(left) == 1 && strings.HasSuffix(left[0], entrySuffix) {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("the cache holds %q", left)
		}
	}
	if k, _, err := newLibrary(t, folder).Request(abi.Variant{}, false); k == nil || runs() != 1 {
		t.Errorf("after %d builds: %v", runs(), err)
	}
}

func TestAFullCacheStopsNoBuild(t *testing.T) {
	if folder := os.Getenv("TEST_FOLDER"); folder != "" {
		check(t, unix.Mount("small", folder, "tmpfs", 0, "size=4k,mode=700"))
		if got := obtain(t, newLibrary(t, folder), 5); got != 5 {
			t.Errorf("got the variant %d, want 5", got)
		}
		return
	}
	countCompilers(t)
	inNamespace := func(command ...string) *exec.Cmd {
		return exec.Command("unshare", append([]string{"--map-root-user", "--mount"}, command...)...)
	}
	if err := inNamespace("true").Run(); err != nil && os.Getenv("CI") == "" {
		t.Skip("there are no mount namespaces:", err)
	}
	child := inNamespace(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "TEST_FOLDER="+t.TempDir())
	if output, err := child.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
