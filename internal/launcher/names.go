package launcher

import (
	"fmt"
	"strings"
	"unicode"
)

// A scope hands out identifiers that differ from each other, from those of the
// scopes around it, and from the language's reserved words.
type scope struct {
	outer    *scope
	reserved func(string) bool
	taken    map[string]bool
}

func newScope(reserved func(string) bool) *scope {
	return &scope{reserved: reserved, taken: map[string]bool{}}
}

func (s *scope) inner() *scope {
	return &scope{outer: s, reserved: s.reserved, taken: map[string]bool{}}
}

func (s *scope) has(name string) bool {
	return s.taken[name] || s.outer != nil && s.outer.has(name)
}

// declare returns the first free one of name, name_, name_2, name_3 and so on.
func (s *scope) declare(name string) string {
	free := name
	for n := 1; s.has(free) || s.reserved(free); n++ {
		free = name + "_"
		if n > 1 {
			free += fmt.Sprint(n)
		}
	}
	s.taken[free] = true
	return free
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

// identifier keeps ASCII letters and digits, spells other letters by number, and
// turns the rest into underscores.
func identifier(name string) string {
	var b strings.Builder
	for _, r := range name {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			b.WriteByte('_')
		case r > unicode.MaxASCII:
			fmt.Fprintf(&b, "u%04x", r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// plain returns an identifier that starts with a letter, since a leading
// underscore is reserved in C and unexported or blank in Go.
func plain(name string) string {
	name = strings.TrimLeft(identifier(name), "_")
	if name == "" || !isLetter(name[0]) {
		return "x" + name
	}
	return name
}

// camel turns box_blur into BoxBlur.
func camel(name string) string {
	var b strings.Builder
	for word := range strings.SplitSeq(identifier(name), "_") {
		if word != "" {
			b.WriteString(strings.ToUpper(word[:1]) + word[1:])
		}
	}
	return b.String()
}

// comment makes text safe inside a comment of any kind: it cannot end the
// comment or the line, open another, or form a trigraph.
func comment(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '*' || r == '?' || r == '\\' || r == unicode.ReplacementChar || !unicode.IsPrint(r) {
			return '_'
		}
		return r
	}, text)
}

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
