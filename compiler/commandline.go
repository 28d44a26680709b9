package compiler

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// ParseOptions reads options as clBuildProgram takes them, such as
// `-D N=4 -I "my headers" -cl-mad-enable`. Double quotes keep blanks in a word,
// and a backslash takes away the meaning of a quote, a blank or a backslash.
// The options -w and -Werror have no effect.
func ParseOptions(text string) (Options, error) {
	words, err := splitWords(text)
	if err != nil {
		return Options{}, err
	}
	var o Options
	for i := 0; i < len(words); i++ {
		word := words[i]
		if word == "-w" || word == "-Werror" {
			continue
		}
		if strings.HasPrefix(word, "-cl-") {
			o.BuildOptions = append(o.BuildOptions, word)
			continue
		}
		flag, value := word[:min(2, len(word))], word[min(2, len(word)):]
		if flag != "-D" && flag != "-U" && flag != "-I" {
			return Options{}, fmt.Errorf("unknown build option %q: use -D, -U, -I or one that starts with -cl-", word)
		}
		if value == "" {
			if i++; i == len(words) {
				return Options{}, fmt.Errorf("the build option %s needs a value", flag)
			}
			value = words[i]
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

// splitWords goes by bytes, since a path need not be UTF-8.
func splitWords(text string) (words []string, err error) {
	blank := func(c byte) bool { return c <= unicode.MaxASCII && unicode.IsSpace(rune(c)) }
	var word []byte
	inWord, quoted := false, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text) && (text[i+1] == '"' || text[i+1] == '\\' || blank(text[i+1])):
			i++
			word, inWord = append(word, text[i]), true
		case c == '"':
			quoted, inWord = !quoted, true
		case quoted || !blank(c):
			word, inWord = append(word, c), true
		case inWord:
			words, word, inWord = append(words, string(word)), word[:0], false
		}
	}
	if quoted {
		return nil, errors.New("the build options have a quote that is not closed")
	}
	if inWord {
		words = append(words, string(word))
	}
	return words, nil
}
