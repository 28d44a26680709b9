package types

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hpart/hpart/compiler/internal/token"
)

func (c *checker) literal(at Span) Expr {
	switch tok := &c.tokens[at.Start]; tok.Kind {
	case token.String:
		return c.stringLiteral(at)
	case token.Char:
		return c.character(at)
	default:
		marks := ".eE"
		if len(tok.Text) > 1 && tok.Text[1]|0x20 == 'x' {
			marks = ".pP"
		}
		if strings.ContainsAny(tok.Text, marks) {
			return c.floating(at, tok.Text)
		}
		return c.integer(at, tok.Text)
	}
}

// integer gives a literal the first type that holds it and suits its suffix.
func (c *checker) integer(at Span, text string) Expr {
	digits := strings.TrimRight(text, "uUlL")
	kind, unsigned := Int, false
	switch strings.ToLower(text[len(digits):]) {
	case "":
	case "u":
		kind, unsigned = UInt, true
	case "l", "ll":
		kind = Long
	case "ul", "lu", "ull", "llu":
		kind, unsigned = ULong, true
	default:
		digits = ""
	}
	// Go's syntax for integers is C's, plus underscores and 0o.
	v, err := strconv.ParseUint(digits, 0, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return c.badf(at.Start, "the integer %s does not fit in 64 bits", text)
	case err != nil || strings.ContainsAny(digits, "_oO"):
		return c.badf(at.Start, "invalid number '%s'", text)
	}
	decimal := digits[0] != '0'
	for ; kind < ULong; kind++ {
		t := Basic(kind)
		if v <= math.MaxInt64 && t.Wrap(int64(v)) == int64(v) && (t.IsSigned() != unsigned || !decimal && !unsigned) {
			break
		}
	}
	n := &IntConst{expr{at, Basic(kind)}, int64(v)}
	if isLongLong(text[len(digits):], decimal, v) {
		c.noteWideLiteral(n, digits, unsigned)
	}
	return n
}

func (c *checker) floating(at Span, text string) Expr {
	kind, digits := Double, text[:len(text)-1]
	switch text[len(text)-1] {
	case 'f', 'F':
		kind = Float
	case 'h', 'H':
		kind = Half
		c.use(UsesHalf)
	case 'l', 'L':
	default:
		digits = text
		if c.config.SinglePrecisionConstant {
			kind = Float
		}
	}
	precision := 32
	if kind == Double {
		precision = 64
	}
	v, err := strconv.ParseFloat(digits, precision)
	if err != nil && !errors.Is(err, strconv.ErrRange) || strings.Contains(text, "_") {
		return c.badf(at.Start, "invalid number '%s'", text)
	}
	return &FloatConst{expr{at, Basic(kind)}, v}
}

func (c *checker) character(at Span) Expr {
	text := c.text(at.Start)
	units, prefix := unquote(text, '\'')
	if len(units) == 0 {
		return c.badf(at.Start, "empty character constant")
	}
	t, v := Basic(Int), int64(0)
	switch {
	case prefix == "u":
		t, v = Basic(UShort), int64(units[0])
	case prefix == "U":
		t, v = Basic(UInt), int64(units[0])
	case prefix != "":
		v = int64(units[0])
	case len(units) == 1:
		v = int64(int8(units[0]))
	default:
		for _, u := range units {
			v = v<<8 | int64(u&0xff)
		}
	}
	return &IntConst{expr{at, t}, t.Wrap(v)}
}

func (c *checker) stringLiteral(at Span) *StringLit {
	var value []byte
	for i := at.Start; i < at.End; i++ {
		if c.tokens[i].Kind != token.String {
			continue // a pragma
		}
		units, prefix := unquote(c.text(i), '"')
		if prefix != "" && prefix != "u8" {
			c.errorf(i, "wide strings are not supported")
		}
		for _, u := range units {
			value = append(value, byte(u))
		}
	}
	return c.stringOf(at, string(value))
}

func (c *checker) stringOf(at Span, value string) *StringLit {
	return &StringLit{expr{at, c.arrayOf(c.inSpace(Basic(Char), Constant), int64(len(value))+1)}, value}
}

// unquote decodes a literal into its prefix and code units: UTF-8 bytes, or
// for a wide literal whole characters.
func unquote(text string, quote byte) (units []rune, prefix string) {
	prefix, s, _ := strings.Cut(text, string(quote))
	s = strings.TrimSuffix(s, string(quote))
	wide := prefix != "" && prefix != "u8"
	for s != "" {
		r, size := rune(s[0]), 1
		isCharacter := false
		if s[0] == '\\' && len(s) > 1 {
			r, size = escape(s)
			isCharacter = s[1] == 'u' || s[1] == 'U'
		} else if wide {
			r, size = utf8.DecodeRuneInString(s)
		}
		s = s[size:]
		if !isCharacter || wide {
			units = append(units, r)
			continue
		}
		for _, b := range utf8.AppendRune(nil, r) {
			units = append(units, rune(b))
		}
	}
	return units, prefix
}

// escape decodes the escape sequence that s begins with.
func escape(s string) (r rune, size int) {
	if i := strings.IndexByte("abefnrtv", s[1]); i >= 0 {
		return rune("\a\b\x1b\f\n\r\t\v"[i]), 2
	}
	digits, start, end := "0123456789abcdef", 2, len(s)
	switch {
	case s[1] >= '0' && s[1] <= '7':
		digits = digits[:8]
		start = 1
		end = 4
	case s[1] == 'u':
		end = 6
	case s[1] == 'U':
		end = 10
	case s[1] != 'x':
		return rune(s[1]), 2
	}
	for size = start; size < min(end, len(s)); size++ {
		digit := strings.IndexByte(digits, s[size]|0x20)
		if digit < 0 {
			break
		}
		r = r*rune(len(digits)) + rune(digit)
	}
	return r, size
}
