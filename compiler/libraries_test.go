package compiler_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/internal/explain"
)

var libraries = flag.String("libraries", "", "a folder that testdata/libraries/record has filled, for BenchmarkMerges")

// BenchmarkMerges counts the kernels that OpenCV and CLBlast launch, those that explain expects
// to merge a buffer, and those that the library's own launches merge or keep on one device.
// It prints the cause of each of the last two.
func BenchmarkMerges(b *testing.B) {
	if *libraries == "" {
		b.Skip("no -libraries")
	}
	for _, library := range []string{"opencv", "clblast"} {
		b.Run(library, func(b *testing.B) {
			paths, err := filepath.Glob(filepath.Join(*libraries, library, "*.cl"))
			if err != nil || len(paths) == 0 {
				b.Fatalf("no programs (%v)", err)
			}
			counts := map[string]float64{"ns/op": 0, "expected-merges": 0, "merges": 0, "blocked": 0}
			for _, path := range paths {
				countMerges(b, path, counts)
			}
			for unit, n := range counts {
				b.ReportMetric(n, unit)
			}
		})
	}
}

func countMerges(b *testing.B, path string, counts map[string]float64) {
	source, err := os.ReadFile(path)
	if err != nil {
		b.Fatal(err)
	}
	comment, _, _ := strings.Cut(string(source), "\n")
	opts, err := compiler.ParseOptions(strings.TrimPrefix(comment, "//"))
	if err != nil {
		b.Fatal(err)
	}
	result, err := compiler.CompileSource(path, source, opts)
	if err != nil {
		b.Fatal(err)
	}
	launches := recordedLaunches(b, strings.TrimSuffix(path, ".cl")+".launches")
	for _, k := range result.Program.Kernels {
		if len(launches[k.Name]) == 0 {
			continue
		}
		counts["kernels"]++
		if mergeCause(account(b, k, nil)) != "" {
			counts["expected-merges"]++
		}
		var cause, blocker string
		for _, launch := range launches[k.Name] {
			a := account(b, k, launch)
			blocker = max(blocker, a.Reason)
			cause = max(cause, mergeCause(a))
		}
		switch {
		case blocker != "":
			counts["blocked"]++
			fmt.Printf("%s is blocked: %s\n", k.Name, blocker)
		case cause != "":
			counts["merges"]++
			fmt.Printf("%s merges: %s\n", k.Name, cause)
		}
	}
}

// mergeCause returns why a kernel that can be split merges a buffer, or "" if it merges none.
func mergeCause(k explain.Kernel) string {
	i := slices.IndexFunc(k.Buffers, func(b explain.Buffer) bool { return b.Strategy == "merge" && len(b.Notes) > 0 })
	if i < 0 || !k.Splittable {
		return ""
	}
	notes := k.Buffers[i].Notes
	return notes[len(notes)-1].String()
}

// recordedLaunches returns the first and the last launch of each kernel.
func recordedLaunches(b *testing.B, path string) map[string][]*region.Launch {
	lines, err := os.ReadFile(path)
	if err != nil {
		b.Fatal(err)
	}
	launches := map[string][]*region.Launch{}
	for line := range bytes.Lines(lines) {
		var recorded struct {
			Kernel string
			region.Launch
		}
		if err := json.Unmarshal(line, &recorded); err != nil {
			b.Fatal(err)
		}
		for i := range recorded.Args {
			if arg := &recorded.Args[i]; arg.Size > 0 && arg.Image[0] == 0 {
				arg.Size += 4 // OpenCV loads a pixel of three channels as one of four
			}
		}
		earlier := launches[recorded.Kernel]
		launches[recorded.Kernel] = append(earlier[:min(len(earlier), 1)], &recorded.Launch)
	}
	return launches
}
