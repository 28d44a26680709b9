package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/hpart/hpart/internal/element"
	"github.com/hpart/hpart/model"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"hpart": main})
}

// TestScripts runs testdata/script. Scripts see two PoCL devices and the file
// default.model, and can use
//
//	[need:PROGRAM], [need:opencl]  conditions that hold, or fail the test if CI is set
//	[need:drivers]                 likewise, for those that packaging/drivers.sh installs
//	fails STATUS ARGS...           run hpart, which must exit so and change no file
//	numbers FILE TYPE              print a raw file's numbers on one line
//	libhpart                       build the C library into $LIB, with its header
func TestScripts(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	shared := t.TempDir()
	library := sync.OnceValue(func() error { return buildLibrary(root, shared) })
	goEnv, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	goDirs := strings.Split(string(goEnv), "\n")
	driver := []string{"POCL_CACHE_DIR=" + filepath.Join(shared, "pocl"), "HPART_CACHE=" + filepath.Join(shared, "cache"), "HPART_WAIT_FOR_BUILDS=1"}
	driver = append(driver, twoPoclDevices(driver)...)

	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, driver...)
			env.Vars = append(env.Vars, "ROOT="+root, "LIB="+shared, "GOCACHE="+goDirs[0], "GOMODCACHE="+goDirs[1],
				"GOFLAGS=-buildvcs=false", "GOTOOLCHAIN=local", "HPART_TEST_DRIVERS="+otherDrivers())
			encoded, err := model.Default().Encode()
			if err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(env.WorkDir, "default.model"), encoded, 0o666)
		},
		Condition: func(condition string) (bool, error) { return need(condition, len(driver) > 2) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"fails":    fails,
			"numbers":  numbers,
			"libhpart": func(ts *testscript.TestScript, _ bool, _ []string) { ts.Check(library()) },
		},
	})
}

// twoPoclDevices returns the environment in which PoCL has two devices and no
// other driver any, or nil. The name of PoCL's CPU driver depends on its version.
func twoPoclDevices(env []string) []string {
	for _, names := range []string{"pthread pthread", "cpu cpu"} {
		settings := []string{"POCL_DEVICES=" + names}
		if only, _ := filepath.Glob("/etc/OpenCL/vendors/pocl*.icd"); len(only) > 0 {
			settings = append(settings, "OCL_ICD_VENDORS="+only[0])
		} else if vendors := os.Getenv("OCL_ICD_VENDORS"); vendors != "" {
			settings = append(settings, "OCL_ICD_VENDORS="+vendors)
		}
		list := exec.Command("hpart", "devices")
		list.Env = slices.Concat(os.Environ(), env, settings)
		if table, err := list.Output(); err == nil && strings.Count(string(table), "Portable Computing Language") == 2 {
			return settings
		}
	}
	return nil
}

// otherDrivers returns the folder of the drivers that packaging/drivers.sh has installed, or "".
var otherDrivers = sync.OnceValue(func() string {
	folder, _ := exec.Command("sh", "../../packaging/drivers.sh", "path").Output()
	return strings.TrimSpace(string(folder))
})

func need(condition string, hasDevices bool) (bool, error) {
	what, ok := strings.CutPrefix(condition, "need:")
	if !ok {
		return false, fmt.Errorf("unknown condition %q", condition)
	}
	_, err := exec.LookPath(what)
	present := err == nil || what == "opencl" && hasDevices || what == "drivers" && otherDrivers() != ""
	if !present && os.Getenv("CI") != "" {
		return false, fmt.Errorf("%s is missing", what)
	}
	return present, nil
}

func buildLibrary(root, dir string) error {
	build := exec.Command("go", "build", "-buildmode=c-shared", "-o", filepath.Join(dir, "libhpart.so"), "./cmd/libhpart")
	build.Dir = root
	if log, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, log)
	}
	header, err := os.ReadFile(filepath.Join(root, "cmd/libhpart/hpart.h"))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "hpart.h"), header, 0o666)
}

func fails(ts *testscript.TestScript, _ bool, args []string) {
	before := snapshot(ts)
	err := ts.Exec("hpart", args[1:]...)
	if want := "exit status " + args[0]; err == nil || err.Error() != want {
		ts.Fatalf("got %v, want %s", err, want)
	}
	if after := snapshot(ts); !maps.Equal(before, after) {
		ts.Fatalf("the files changed from\n%q\nto\n%q", before, after)
	}
	if strings.Contains(ts.ReadFile("stderr"), "goroutine ") {
		ts.Fatalf("the error is a stack dump")
	}
}

// snapshot returns the contents of each file in the script's folder.
func snapshot(ts *testscript.TestScript) map[string]string {
	files := map[string]string{}
	ts.Check(filepath.WalkDir(ts.Getenv("WORK"), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".tmp":
			return fs.SkipDir
		case entry.Type().IsRegular():
			files[path] = ts.ReadFile(path)
		default:
			files[path] = entry.Type().String()
		}
		return nil
	}))
	return files
}

func numbers(ts *testscript.TestScript, _ bool, args []string) {
	var scalar element.Scalar // spelled as in NumPy: f4, i8, u1
	_, err := fmt.Sscanf(args[1], "%c%d", &scalar.Class, &scalar.Size)
	ts.Check(err)
	var words []string
	for number := range slices.Chunk([]byte(ts.ReadFile(args[0])), scalar.Size) {
		words = append(words, scalar.Format(number))
	}
	_, err = fmt.Fprintln(ts.Stdout(), strings.Join(words, " "))
	ts.Check(err)
}
