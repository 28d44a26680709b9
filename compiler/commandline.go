package compiler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hpart/hpart/internal/buildoption"
	"github.com/hpart/hpart/internal/words"
)

// ParseOptions reads options as clBuildProgram takes them, such as
// `-D N=4 -I "my headers" -cl-mad-enable`. Double quotes keep blanks in a word,
// and a backslash takes away the meaning of a quote, a blank or a backslash.
// The options -w and -Werror have no effect.
func ParseOptions(text string) (Options, error) {
	args, err := words.OpenCL.Split(text)
	if err != nil {
		return Options{}, err
	}
	var o Options
	for i := 0; i < len(args); i++ {
		word := args[i]
		if word == "-w" || word == "-Werror" {
			continue
		}
		if buildoption.TakesValue(word) && i+1 < len(args) {
			i++
			word += "=" + args[i]
		}
		if buildoption.Is(word) {
			o.BuildOptions = append(o.BuildOptions, word)
			continue
		}
		flag, value := word[:min(2, len(word))], word[min(2, len(word)):]
		if flag != "-D" && flag != "-U" && flag != "-I" {
			return Options{}, fmt.Errorf("unknown build option %q: use -D, -U, -I, -g, -O or one that starts with -cl-", word)
		}
		if value == "" {
			i++
			if i == len(args) {
				return Options{}, fmt.Errorf("the build option %s needs a value", flag)
			}
			value = args[i]
		}
		switch flag {
		case "-D":
			name := value[:strings.IndexAny(value+"=", "=(")]
			o.Undefines = slices.DeleteFunc(o.Undefines, func(u string) bool { return u == name })
			o.Defines = append(o.Defines, value)
		case "-U":
			o.Undefines = append(o.Undefines, value)
		case "-I":
			o.IncludeDirs = append(o.IncludeDirs, value)
		}
	}
	return o, nil
}
