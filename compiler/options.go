package compiler

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/internal/native"
	"github.com/hpart/hpart/compiler/internal/preprocess"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/buildoption"
)

// Options say how to read a file.
type Options struct {
	// Defines are macros, each as NAME, NAME=VALUE or NAME(a,b)=VALUE.
	Defines []string
	// Undefines are removed after Defines have been applied.
	Undefines   []string
	IncludeDirs []string
	// BuildOptions are OpenCL's other options, such as -cl-std=CL2.0 and -g, one to a
	// string. A vendor's, such as -cl-nv-verbose, go to that vendor's devices alone.
	BuildOptions []string
	// Dump names one of Passes. DumpTo then gets the program as it is after that pass.
	Dump   string
	DumpTo io.Writer
}

const defaultLanguage, latestLanguage = 120, 300

var languages = map[string]int{"CL1.0": 100, "CL1.1": 110, "CL1.2": 120, "CL2.0": 200, "CL3.0": 300}

// plainOption matches an option that a driver reads as one word.
var plainOption = regexp.MustCompile(`^[\w.,:=+-]+$`)

// settings are what all compilations of one file start from.
type settings struct {
	config        preprocess.Config
	checks        types.Config
	vendorOptions map[string][]string
	dump          native.Dump
	// linked has the settings of the units after the first.
	linked []settings
}

func (s *settings) setLanguage(language int) {
	s.config.Version = language
	s.checks.Version = language
}

func (s *settings) configure(opts Options) error {
	s.setLanguage(defaultLanguage)
	if opts.Dump != "" && !slices.Contains(Passes(), opts.Dump) {
		return fmt.Errorf("there is no pass %q: the passes are %s", opts.Dump, strings.Join(Passes(), ", "))
	}
	s.dump = native.Dump{Pass: opts.Dump, To: opts.DumpTo}
	for _, option := range opts.BuildOptions {
		if err := s.addOption(option); err != nil {
			return err
		}
	}
	s.config.IncludeDirs = opts.IncludeDirs
	for _, text := range opts.Defines {
		s.config.Defines = append(s.config.Defines, preprocess.Define{Text: text})
	}
	for _, name := range opts.Undefines {
		s.config.Defines = append(s.config.Defines, preprocess.Define{Text: name, Undefine: true})
	}
	s.checks.SinglePrecisionConstant = slices.Contains(s.config.Options, "-cl-single-precision-constant")
	return nil
}

func (s *settings) addOption(option string) error {
	std, isLanguage := strings.CutPrefix(option, "-cl-std=")
	switch vendor := buildoption.Vendor(option); {
	case isLanguage:
		language := languages[strings.ToUpper(std)]
		if language == 0 {
			return fmt.Errorf("unknown language in %s: use CL1.0, CL1.1, CL1.2, CL2.0 or CL3.0", option)
		}
		s.setLanguage(language)
		s.checks.VersionGiven = true
	case slices.Contains(buildoption.Standard, option):
		s.config.Options = append(s.config.Options, option)
	case vendor != "" && plainOption.MatchString(option):
		if s.vendorOptions == nil {
			s.vendorOptions = map[string][]string{}
		}
		s.vendorOptions[vendor] = append(s.vendorOptions[vendor], option)
	case option == "-O0":
		s.config.Options = append(s.config.Options, "-cl-opt-disable")
	case !buildoption.IsIdle(option):
		return fmt.Errorf("unknown build option %q: use -cl-std=, -g, -O, a vendor's option such as -cl-nv-verbose, or one of %s",
			option, strings.Join(buildoption.Standard, ", "))
	}
	return nil
}

// deviceOptions returns the options with which every device builds. They always name
// the language, since a driver's default may be a later one than was preprocessed.
func (s *settings) deviceOptions() []string {
	language := max(s.config.Version, 110) // drivers have no option for 1.0
	return append(slices.Clone(s.config.Options), fmt.Sprintf("-cl-std=CL%d.%d", language/100, language/10%10))
}
