//go:build linux

package dropin

import (
	"bytes"
	stdcontext "context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hpart/hpart/cmd/internal/dropin/summary"
	"github.com/hpart/hpart/internal/icd"
)

// folder holds the command, its libraries, the test programs and their caches.
var folder string

func TestMain(m *testing.M) {
	var err error
	folder, err = os.MkdirTemp("", "drop-in ")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	m.Run()
}

func built(name string) string { return filepath.Join(folder, name) }

// pocl returns the file that registers PoCL, or "".
func pocl() string {
	files, _ := filepath.Glob("/etc/OpenCL/vendors/pocl*.icd")
	return append(files, "")[0]
}

// besidePoCL returns a folder that registers PoCL and another driver.
func besidePoCL(t *testing.T, library string) string {
	t.Helper()
	vendors := t.TempDir()
	err := errors.Join(os.WriteFile(filepath.Join(vendors, "other.icd"), []byte(library+"\n"), 0o666), os.Symlink(pocl(), filepath.Join(vendors, "pocl.icd")))
	if err != nil {
		t.Fatal(err)
	}
	return vendors
}

var buildAll = sync.OnceValue(func() error {
	cc := []string{"cc", "-O1", "-Wall", "-Wextra", "-Werror", "-pthread", "-o"}
	for _, line := range [][]string{
		{"go", "build", "-ldflags=-s -w", "-o", built("hpart"), "../../hpart"},
		{"go", "build", "-ldflags=-s -w", "-buildmode=c-shared", "-o", built("libhpart.so.1"), "../../libhpart"},
		slices.Concat(cc, []string{built(icd.Shim), "-shared", "-fPIC", "-fvisibility=hidden", "../../icd/shim.c", "-ldl"}),
		slices.Concat(cc, []string{built("scenes"), "testdata/scenes.c", "-lOpenCL"}),
		slices.Concat(cc, []string{built("random"), "testdata/random.c", "-lOpenCL"}),
	} {
		if log, err := exec.Command(line[0], line[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%q: %w\n%s", line, err, log)
		}
	}
	return nil
})

func prepare(t *testing.T) {
	t.Helper()
	_, err := os.Stat("/usr/include/CL/cl.h")
	if (err != nil || pocl() == "") && os.Getenv("CI") == "" {
		t.Skip("PoCL or OpenCL's headers are missing")
	}
	if err := buildAll(); err != nil {
		t.Fatal(err)
	}
}

// A setup is the variables that make one kind of machine.
type setup []string

var (
	// usual waits for native code, so that nothing outlasts a test.
	usual    = setup{"HPART_WAIT_FOR_BUILDS=1"}
	halves   = setup{"HPART_DEVICES=0,0", "HPART_DISCRETE=1", "HPART_SPLIT=50,50"}
	noDriver = setup{"OCL_ICD_VENDORS=" + os.DevNull}
)

func (s setup) with(more ...string) setup { return slices.Concat(s, more) }

type outcome struct {
	stdout, stderr string
	state          *os.ProcessState
}

// run runs a command line in a folder of its own.
func (s setup) run(t *testing.T, line ...string) outcome {
	t.Helper()
	const hung = 5 * time.Minute
	ctx, cancel := stdcontext.WithTimeout(t.Context(), hung)
	defer cancel()
	command := exec.CommandContext(ctx, line[0], line[1:]...)
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HPART_") || strings.HasPrefix(v, "OCL_ICD_") })
	command.Env = slices.Concat(inherited, []string{"OCL_ICD_VENDORS=" + pocl(), "POCL_CACHE_DIR=" + built("pocl"), "HPART_CACHE=" + built("cache")}, s)
	var stdout, stderr bytes.Buffer
	command.Dir, command.Stdout, command.Stderr = t.TempDir(), &stdout, &stderr
	if err := command.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), command.ProcessState}
}

func (s setup) succeed(t *testing.T, line ...string) outcome {
	t.Helper()
	o := s.run(t, line...)
	if !o.state.Success() {
		t.Fatalf("%q with %q: %v\n%s", line, s, o.state, o.stderr)
	}
	return o
}

// exec runs a command line under the drop-in.
func (s setup) exec(t *testing.T, line ...string) (outcome, summary.Summary) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "summary.json")
	o := s.succeed(t, append([]string{built("hpart"), "exec", "--summary", path}, line...)...)
	var total summary.Summary
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &total)
	}
	if err != nil {
		t.Fatal(err)
	}
	return o, total
}
