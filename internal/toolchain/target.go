package toolchain

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sys/cpu"

	"github.com/hpart/hpart/internal/env"
)

// A Target is a level of an instruction set, by the name that -march gives it.
type Target struct {
	Name string
	// arch is Go's name for the instruction set.
	arch string
	// has says whether a processor of that set and of the level before has this level too.
	has bool
}

// targets has each instruction set's levels in rising order.
var targets = []Target{
	{"x86-64", "amd64", true},
	{"x86-64-v2", "amd64", cpu.X86.HasSSE42 && cpu.X86.HasSSSE3 && cpu.X86.HasPOPCNT && cpu.X86.HasCX16},
	{"x86-64-v3", "amd64", cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI1 && cpu.X86.HasBMI2},
	{"x86-64-v4", "amd64", cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512CD && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL},
	{"armv8-a", "arm64", true},
	{"armv8.1-a", "arm64", cpu.ARM64.HasATOMICS && cpu.ARM64.HasASIMDRDM && cpu.ARM64.HasCRC32},
}

func (t Target) flag() string { return "-march=" + t.Name }

// ThisProcessor is the flag that builds for the processor that the compiler runs on.
var ThisProcessor = map[string]string{"amd64": "-march=native", "arm64": "-mcpu=native"}[runtime.GOARCH]

// ParseTargets reads names, in any case, separated by commas or blanks. It returns each target
// once, the lowest first, and none for off.
func ParseTargets(list string) ([]Target, error) {
	if env.IsOff(list) {
		return nil, nil
	}
	var known, named []string
	for _, t := range targets {
		known = append(known, t.Name)
	}
	for name := range strings.FieldsFuncSeq(strings.ToLower(list), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("unknown target %q: use %s", name, strings.Join(known, ", "))
		}
		named = append(named, name)
	}
	if len(named) == 0 {
		return nil, fmt.Errorf("no target is named: use %s", strings.Join(known, ", "))
	}
	return slices.DeleteFunc(slices.Clone(targets), func(t Target) bool { return !slices.Contains(named, t.Name) }), nil
}

// Supported returns the names of the targets that this processor runs, the best first.
func Supported() (names []string) {
	for _, t := range targets {
		if t.arch != runtime.GOARCH {
			continue
		}
		if !t.has {
			break
		}
		names = append(names, t.Name)
	}
	slices.Reverse(names)
	return names
}

// Lanes returns the work-items in one vector of native code that is built for this processor.
func Lanes() int {
	switch supported := Supported(); {
	case slices.Contains(supported, "x86-64-v4"):
		return 16
	case slices.Contains(supported, "x86-64-v3"):
		return 8
	}
	return 4
}
