package compiler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/internal/preprocess"
)

// Options say how to read a file.
type Options struct {
	// Defines are macros, each as NAME, NAME=VALUE or NAME(a,b)=VALUE.
	Defines []string
	// Undefines are removed after Defines have been applied.
	Undefines   []string
	IncludeDirs []string
	// BuildOptions are OpenCL's -cl-* options, such as -cl-std=CL2.0.
	BuildOptions []string
}

var languages = map[string]int{"CL1.0": 100, "CL1.1": 110, "CL1.2": 120, "CL2.0": 200, "CL3.0": 300}

// standardOptions are those that every device takes.
var standardOptions = []string{
	"-cl-denorms-are-zero", "-cl-fast-relaxed-math", "-cl-finite-math-only",
	"-cl-fp32-correctly-rounded-divide-sqrt", "-cl-kernel-arg-info", "-cl-mad-enable",
	"-cl-no-signed-zeros", "-cl-no-subgroup-ifp", "-cl-opt-disable", "-cl-single-precision-constant",
	"-cl-strict-aliasing", "-cl-uniform-work-group-size", "-cl-unsafe-math-optimizations",
}

func (c *compilation) configure(opts Options) error {
	const defaultLanguage = 120
	language := defaultLanguage
	for _, option := range opts.BuildOptions {
		if std, ok := strings.CutPrefix(option, "-cl-std="); ok {
			if language = languages[strings.ToUpper(std)]; language == 0 {
				return fmt.Errorf("unknown language in %s: use CL1.0, CL1.1, CL1.2, CL2.0 or CL3.0", option)
			}
		} else if slices.Contains(standardOptions, option) {
			c.config.Options = append(c.config.Options, option)
		} else {
			return fmt.Errorf("unknown build option %q: all devices get the same, so use -cl-std= or one of %s",
				option, strings.Join(standardOptions, ", "))
		}
	}
	c.program.Options, c.program.Language = slices.Clone(c.config.Options), language
	if language > defaultLanguage {
		c.program.Options = append(c.program.Options, fmt.Sprintf("-cl-std=CL%d.%d", language/100, language/10%10))
	}
	c.config.Version, c.config.IncludeDirs = language, opts.IncludeDirs
	for _, text := range opts.Defines {
		c.config.Defines = append(c.config.Defines, preprocess.Define{Text: text})
	}
	for _, name := range opts.Undefines {
		c.config.Defines = append(c.config.Defines, preprocess.Define{Text: name, Undefine: true})
	}
	c.checks.Version = language
	c.checks.SinglePrecisionConstant = slices.Contains(c.config.Options, "-cl-single-precision-constant")
	return nil
}
