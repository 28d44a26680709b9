// Package words splits a string of build options into words, and joins them again.
package words

import (
	"errors"
	"strings"
	"unicode"
)

// A Dialect is the characters that quote.
type Dialect string

// The dialects. Neither is a POSIX shell's, which would lose the backslashes of -IC:\src.
const (
	// OpenCL is that of clBuildProgram, in which -DC='c' defines a character.
	OpenCL Dialect = `"`
	// Shell also has single quotes.
	Shell Dialect = `"'`
)

// Split returns the words of text. Quotes keep blanks in a word, and a backslash takes
// away the meaning of a double quote, a blank or a backslash. It goes by bytes, since
// a path need not be UTF-8.
func (d Dialect) Split(text string) ([]string, error) {
	var words []string
	var word []byte
	var quote byte // the one that is open
	inWord := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quote != '\'' && i+1 < len(text) && isSpecial(text[i+1]):
			i++
			word, inWord = append(word, text[i]), true
		case quote == 0 && strings.IndexByte(string(d), c) >= 0:
			quote, inWord = c, true
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0 || !isBlank(c):
			word, inWord = append(word, c), true
		case inWord:
			words = append(words, string(word))
			word, inWord = word[:0], false
		}
	}
	if quote != 0 {
		return nil, errors.New("the build options have a quote that is not closed")
	}
	if inWord {
		words = append(words, string(word))
	}
	return words, nil
}

// Join returns the text that either dialect splits into words.
func Join(words []string) string {
	var text []byte
	for _, word := range words {
		text = append(text, '"')
		for _, c := range []byte(word) {
			if isSpecial(c) {
				text = append(text, '\\')
			}
			text = append(text, c)
		}
		text = append(text, '"', ' ')
	}
	return string(text)
}

func isBlank(c byte) bool { return c <= unicode.MaxASCII && unicode.IsSpace(rune(c)) }

func isSpecial(c byte) bool { return c == '"' || c == '\\' || isBlank(c) }
