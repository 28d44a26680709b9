// Package buildoption sorts the options of clBuildProgram other than -D, -U and -I.
package buildoption

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Standard lists the options, besides -cl-std, that every device takes.
var Standard = []string{
	"-cl-denorms-are-zero", "-cl-fast-relaxed-math", "-cl-finite-math-only",
	"-cl-fp32-correctly-rounded-divide-sqrt", "-cl-kernel-arg-info", "-cl-mad-enable",
	"-cl-no-signed-zeros", "-cl-no-subgroup-ifp", "-cl-opt-disable", "-cl-single-precision-constant",
	"-cl-strict-aliasing", "-cl-uniform-work-group-size", "-cl-unsafe-math-optimizations",
}

// The vendors whose compilers have options of their own. Artifacts store these names.
const (
	AMD      = "amd"
	Arm      = "arm"
	IntelGPU = "intel-gpu"
	NVIDIA   = "nvidia"
	Qualcomm = "qualcomm"
)

var prefixes = map[string][]string{
	AMD:      {"-cl-amd-", "-fbin-", "-fno-bin-", "-save-temps"},
	Arm:      {"-cl-arm-"},
	IntelGPU: {"-cl-intel-", "-ze-"},
	NVIDIA:   {"-cl-nv-", "-nv-"},
	Qualcomm: {"-cl-qcom-", "-qcom-"},
}

// Vendor returns the vendor whose devices alone get an option, or "".
func Vendor(option string) string {
	for vendor, list := range prefixes {
		if slices.ContainsFunc(list, func(prefix string) bool { return strings.HasPrefix(option, prefix) }) {
			return vendor
		}
	}
	return ""
}

// TakesValue reports whether an option's value may be the next word, as well as follow an "=".
func TakesValue(option string) bool {
	return option == "-cl-nv-maxrregcount" || option == "-cl-nv-opt-level" || option == "-cl-nv-arch"
}

var idle = regexp.MustCompile(`^-(w|Werror|O\d?|O[gsz]|Ofast|g\d?|gline-tables-only)$`)

// IsIdle reports whether an option is taken and given to no device: devices optimise
// as they see fit, their warnings would be about the rewritten source, and PoCL 3.1
// makes invalid code for -g.
func IsIdle(option string) bool { return idle.MatchString(option) }

// Is reports whether a word of a command line is meant as a build option.
func Is(word string) bool {
	return strings.HasPrefix(word, "-cl-") || Vendor(word) != "" || IsIdle(word)
}

// WithLanguage adds the -cl-std that a source of some version needs, such as 300 for OpenCL C 3.0,
// unless the options have one. Up to 1.2 it needs none.
func WithLanguage(options []string, version int) []string {
	namesLanguage := func(option string) bool { return strings.HasPrefix(option, "-cl-std=") }
	if version <= 120 || slices.ContainsFunc(options, namesLanguage) {
		return options
	}
	return append(slices.Clip(options), fmt.Sprintf("-cl-std=CL%d.%d", version/100, version/10%10))
}
