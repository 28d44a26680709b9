//go:build linux

package conformance

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/training/internal/conformance/random"
)

// A record lets a machine without Oclgrind check native code against it. Each line
// has a kernel's name and the digest of its outputs.
var recordFlag = flag.String("record", "", "the file that TestRecordMixed adds to, and TestReplayMixed reads")

// recordedKernels returns the kernels that the flags name.
func recordedKernels(t *testing.T) (kernels []*random.Mixed) {
	if *recordFlag == "" {
		t.Skip("-record names no file")
	}
	for i := range *kernelsFlag {
		kernels = append(kernels, random.NewMixed(*seedFlag+uint64(i)))
	}
	return kernels
}

func TestRecordMixed(t *testing.T) {
	kernels := recordedKernels(t)
	oracle, err := buildOracle(kernels...)
	if err != nil {
		t.Fatal(err)
	}
	defer oracle.Close()
	var lines strings.Builder
	for _, k := range kernels {
		r, args, memory := mixedLaunch(k)
		if err := errors.Join(oracle.Run(k.Name, r, args), complaints()); err != nil {
			t.Fatalf("%s: %v", k.Name, err)
		}
		fmt.Fprintln(&lines, k.Name, k.Digest(memory))
	}
	file, err := os.OpenFile(*recordFlag, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	if err != nil {
		t.Fatal(err)
	}
	_, err = file.WriteString(lines.String())
	if err := errors.Join(err, file.Close()); err != nil {
		t.Fatal(err)
	}
	t.Log(tally{"kernels recorded": len(kernels)})
}

func TestReplayMixed(t *testing.T) {
	kernels := recordedKernels(t)
	record, err := os.ReadFile(*recordFlag)
	if err != nil {
		t.Fatal(err)
	}
	digests := map[string]string{}
	for line := range strings.Lines(string(record)) {
		name, digest, _ := strings.Cut(strings.TrimSpace(line), " ")
		digests[name] = digest
	}
	all := newBuilders(t, everyProcessor("gcc")...)
	counts := tally{}
	for i, k := range kernels {
		seed := *seedFlag + uint64(i)
		if digests[k.Name] == "" {
			counts["kernels that the record lacks"]++
			continue
		}
		compiled, err := compiler.CompileSource("mixed.cl", []byte(random.MixedHeader+k.Source), compiler.Options{})
		r, args, memory := mixedLaunch(k)
		if err == nil {
			err = all.run(compiled.Program, k.Name, seed, r, args)
		}
		switch {
		case err != nil:
			t.Errorf("seed %d: %v", seed, err)
		case k.Digest(memory) != digests[k.Name]:
			t.Errorf("seed %d: the outputs differ from the record's", seed)
		default:
			counts[nativeMatches]++
		}
	}
	t.Log(counts)
}
