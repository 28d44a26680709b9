//go:build linux

package piglit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var dirFlag = flag.String("piglit", "", "a folder of piglit's programs, such as tests/cl/program/execute, to run in place of the fixture")

var nativeFlag = flag.Bool("native", false, "run the tests only as native code")

// expectsFlush is a test that takes -cl-denorms-are-zero for a promise. It is a hint, which native code ignores.
const expectsFlush = "amdgcn-f32-inline-immediates.cl: add integer 64"

// jobVariable makes the test binary a worker. A driver that crashes takes only the worker with it.
const jobVariable = "HPART_PIGLIT_JOB"

// A job is some of a file's tests.
type job struct {
	Path  string
	Mode  mode
	Tests []int
}

// An outcome is how one test went.
type outcome struct {
	Split bool
	// Overruns says that hpart refused the buffers as too small, and was given larger ones.
	Overruns bool
	Error    string
}

func TestMain(m *testing.M) {
	text := os.Getenv(jobVariable)
	if text == "" {
		os.Exit(m.Run())
	}
	if err := work(text); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func parseFile(path string) (*File, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(string(source))
}

// work writes each outcome as soon as it has it, to a file of its own since kernels may print.
func work(text string) error {
	var j job
	if err := json.Unmarshal([]byte(text), &j); err != nil {
		return err
	}
	file, err := parseFile(j.Path)
	if err != nil {
		return err
	}
	outcomes := json.NewEncoder(os.NewFile(3, "outcomes"))
	run, openErr := j.Mode.open(j.Path, file)
	for _, i := range j.Tests {
		var o outcome
		err = openErr
		if err == nil {
			o.Split, err = run(file.Tests[i], 0)
		}
		o.Overruns = err != nil && strings.Contains(err.Error(), "is too small for this range")
		if o.Overruns {
			const spare = 4096
			o.Split, err = run(file.Tests[i], spare)
		}
		if err != nil {
			o.Error = err.Error()
		}
		if err := outcomes.Encode(o); err != nil {
			return err
		}
	}
	return nil
}

// run returns an outcome for each test, starting a new worker after each crash.
func (j job) run(t *testing.T) map[int]outcome {
	outcomes := map[int]outcome{}
	for len(j.Tests) > 0 {
		text, err := json.Marshal(j)
		if err != nil {
			t.Fatal(err)
		}
		reader, writer, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		const patience = 10 * time.Minute
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		var messages bytes.Buffer
		worker := exec.CommandContext(ctx, os.Args[0])
		worker.Env = append(os.Environ(), jobVariable+"="+string(text))
		worker.ExtraFiles = []*os.File{writer}
		worker.Stderr = &messages
		if err := errors.Join(worker.Start(), writer.Close()); err != nil {
			t.Fatal(err)
		}
		for decoder, o := json.NewDecoder(reader), (outcome{}); len(j.Tests) > 0 && decoder.Decode(&o) == nil; j.Tests = j.Tests[1:] {
			outcomes[j.Tests[0]] = o
		}
		ended := errors.Join(worker.Wait(), reader.Close())
		if len(j.Tests) > 0 {
			outcomes[j.Tests[0]] = outcome{Error: fmt.Sprintf("the process ended: %v\n%s", ended, &messages)}
			j.Tests = j.Tests[1:]
		}
		cancel()
	}
	return outcomes
}

// TestDeclaredOutputs fails for each test that plain PoCL passes and hpart does not.
func TestDeclaredOutputs(t *testing.T) {
	if _, err := findPoCL(); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	dir, counts := cmp.Or(*dirFlag, "testdata"), map[string]int{}
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".cl") {
			t.Run(filepath.Base(path), func(t *testing.T) { checkFile(t, path, counts) })
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%5d %s", counts[name], name)
	}
	if counts["tests pass"] == 0 || *dirFlag == "" && !*nativeFlag && counts["tests are really split"] != counts["tests"] {
		t.Errorf("too little of %s has run", dir)
	}
}

func checkFile(t *testing.T, path string, counts map[string]int) {
	file, err := parseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var all, failed []int
	for i, test := range file.Tests {
		if len(test.Out) > 0 {
			all = append(all, i)
		}
	}
	counts["files"]++
	counts["tests"] += len(all)
	modes := []mode{nativeCode, oneDevice, twoDevices}
	if *nativeFlag {
		modes = modes[:1]
	}
	merged := map[int]outcome{}
	for _, m := range modes {
		for i, o := range (job{path, m, all}).run(t) {
			sum := merged[i]
			sum.Split = sum.Split || o.Split
			sum.Overruns = sum.Overruns || o.Overruns
			if o.Error != "" {
				sum.Error += fmt.Sprintf("\n%s: %.600s", m, o.Error)
			}
			merged[i] = sum
		}
	}
	for _, i := range all {
		switch o := merged[i]; {
		case filepath.Base(path)+": "+file.Tests[i].Name == expectsFlush:
			counts["tests expect more than the specification promises"]++
		case o.Error != "":
			failed = append(failed, i)
		case o.Overruns:
			counts["tests are refused for overrunning a buffer, and pass with a larger one"]++
			t.Logf("%s overruns a buffer", file.Tests[i].Name)
		case o.Split:
			counts["tests are really split"]++
			fallthrough
		default:
			counts["tests pass"]++
		}
	}
	alone := job{path, plainPoCL, failed}.run(t)
	for _, i := range failed {
		if alone[i].Error != "" {
			counts["tests fail on plain PoCL too"]++
			t.Logf("%s fails %s too: %.200s%s", file.Tests[i].Name, plainPoCL, alone[i].Error, merged[i].Error)
			continue
		}
		counts["tests fail only through hpart"]++
		t.Errorf("%s passes %s%s", file.Tests[i].Name, plainPoCL, merged[i].Error)
	}
}
