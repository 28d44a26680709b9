package workload

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"unicode"

	"github.com/hpart/hpart/internal/quantity"
)

// A token is a number, a name, or an operator or bracket. The zero token is the end.
type token struct {
	text string
	// value is an int or a float64 for a number, and otherwise nil.
	value any
	// spaced says that a blank stands before it.
	spaced bool
}

func (t token) isName() bool { return t.value == nil && name.MatchString(t.text) }

// isOperand reports whether t is a number or a name.
func (t token) isOperand() bool { return t.value != nil || t.isName() }

var (
	name     = regexp.MustCompile(`^[\pL_$][\pL\d_$]*`)
	operator = regexp.MustCompile(`^(?:\*\*|//|<<|>>|[<>=!]=|&&|\|\||(?s:.))`)
	blanks   = regexp.MustCompile(`^(?:[\s\pZ]|/\*.*?\*/)*`)
	// cSuffix is what C puts after a number to give it a type.
	cSuffix = regexp.MustCompile(`^(?:[fF]|[uUlL]+)$`)
)

func scan(text string) ([]token, error) {
	var tokens []token
	for {
		gap := blanks.FindString(text)
		text = text[len(gap):]
		if text == "" {
			return tokens, nil
		}
		t, err := scanToken(text)
		if err != nil {
			return nil, err
		}
		t.spaced = gap != ""
		tokens = append(tokens, t)
		text = text[len(t.text):]
		// The x of 64x64 is a token by itself, and not the start of a name.
		if t.value != nil && startsWithCross(text) {
			tokens = append(tokens, token{text: text[:1]})
			text = text[1:]
		}
	}
}

func startsWithCross(text string) bool {
	return len(text) > 1 && (text[0] == 'x' || text[0] == 'X') && unicode.IsDigit(rune(text[1]))
}

func scanToken(text string) (token, error) {
	digits, rest := quantity.Cut(text)
	switch {
	case digits == "" && name.MatchString(text):
		return token{text: name.FindString(text)}, nil
	case digits == "":
		return token{text: operator.FindString(text)}, nil
	}
	end := 0
	for end < len(rest) && rest[end] < unicode.MaxASCII && unicode.IsLetter(rune(rest[end])) && !startsWithCross(rest[end:]) {
		end++
	}
	unit := rest[:end]
	t := token{text: digits + unit}
	if cSuffix.MatchString(unit) {
		unit = ""
	}
	if !quantity.Number.Has(unit) && !quantity.IsBytes(t.text) {
		return t, fmt.Errorf("%q is not %s", t.text, quantity.Number.Example)
	}
	f, ok := quantity.Size.Of(digits, unit)
	if !ok {
		return t, fmt.Errorf("%s is out of range", t.text)
	}
	t.value = f
	// An integer stays exact beyond 2^53.
	isDecimalFraction := strings.ContainsAny(digits, ".eE") && !strings.ContainsAny(digits, "xX")
	if n, err := quantity.Int(digits, math.MinInt); err == nil && unit == "" && !isDecimalFraction {
		t.value = int(n)
	}
	return t, nil
}
