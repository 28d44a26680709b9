package preprocess

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hpart/hpart/compiler/internal/token"
)

// A lexer reads one inclusion of a source.
type lexer struct {
	*source
	p    *preprocessor
	file *token.File // nil for text that has no place of its own
	at   token.Pos   // the place of such text

	offset      int
	nextShift   int
	behind      int
	midLine     bool // a token has been read on this line
	inDirective bool // the end of the line reads as EOF

	parent       *lexer
	depth        int
	nextDir      int // where #include_next starts to search
	conditionals []conditional
	guardState   guardState
	guardName    symbolID
}

// Classes of byte.
const (
	classWord      = 1 << iota // continues an identifier
	classBlank                 // white space other than a newline
	classStopsSkip             // needs a look in a skipped line
)

var classes = func() (table [256]uint8) {
	for class, members := range map[uint8]string{
		classWord:      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$",
		classBlank:     " \t\f\v\x00\x1a",
		classStopsSkip: "\n/\"'",
	} {
		for _, c := range []byte(members) {
			table[c] |= class
		}
	}
	return table
}()

// pos returns the place of an offset in text. Offsets must not decrease.
func (l *lexer) pos(offset int) token.Pos {
	if l.file == nil {
		return l.at
	}
	return l.file.Pos(l.unspliced(offset))
}

func (l *lexer) unspliced(offset int) int {
	for l.nextShift < len(l.shifts) && int(l.shifts[l.nextShift].offset) <= offset {
		l.behind = int(l.shifts[l.nextShift].behind)
		l.nextShift++
	}
	return offset + l.behind
}

// lastPos is the place after the file's last visible character.
func (l *lexer) lastPos() token.Pos {
	return l.file.Pos(len(strings.TrimRight(l.lines, " \t\n")))
}

// peek returns the byte at an offset, or a newline beyond the end.
func (l *lexer) peek(offset int) byte {
	if offset < len(l.text) {
		return l.text[offset]
	}
	return '\n'
}

// skipSpace moves past white space and comments, and reports whether there were any.
func (l *lexer) skipSpace() bool {
	text, i := l.text, l.offset
scan:
	for i < len(text) {
		switch c := text[i]; {
		case classes[c]&classBlank != 0:
			i++
		case c == '\n' && !l.inDirective:
			l.midLine = false
			i++
		case c == '/' && (l.peek(i+1) == '/' || l.peek(i+1) == '*'):
			i = l.commentEnd(i)
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRuneInString(text[i:])
			if !unicode.IsSpace(r) && r != '\ufeff' {
				break scan
			}
			i += size
		default:
			break scan
		}
	}
	moved := i != l.offset
	l.offset = i
	return moved
}

func (l *lexer) commentEnd(start int) int {
	if l.text[start+1] == '/' {
		return l.lineEnd(start)
	}
	n := strings.Index(l.text[start+2:], "*/")
	if n < 0 {
		l.p.fatalf(l.pos(start), "unterminated /* comment")
	}
	return start + n + 4
}

func (l *lexer) lineEnd(offset int) int {
	if n := strings.IndexByte(l.text[offset:], '\n'); n >= 0 {
		return offset + n
	}
	return len(l.text)
}

// atParen reports whether the next token is '(', without reading it.
func (l *lexer) atParen() bool {
	offset, midLine := l.offset, l.midLine
	l.skipSpace()
	found := l.peek(l.offset) == '('
	l.offset, l.midLine = offset, midLine
	return found
}

// scan reads one token.
func (l *lexer) scan() pptoken {
	var t pptoken
	if l.skipSpace() {
		t.flags = spaced
	}
	start := l.offset
	t.pos = l.pos(start)
	c := l.peek(start)
	if c == '\n' {
		return t
	}
	if !l.midLine {
		t.flags, l.midLine = spaced|lineStart, true
	}
	l.p.spend(t.pos, 1)
	switch next := l.peek(start + 1); {
	case isDigit(c) || c == '.' && isDigit(next):
		t.kind = token.Number
		l.offset = l.numberEnd(start)
	case c == '"' || c == '\'':
		t.kind, l.offset = l.quotedEnd(start)
	case c == 'L' && (next == '"' || next == '\''):
		t.kind, l.offset = l.quotedEnd(start + 1)
	case classes[c]&classWord != 0 || c >= utf8.RuneSelf || c == '\\':
		t.kind, t.sym = l.word()
		return t
	default:
		t.kind, t.sym = l.punctuator()
		return t
	}
	t.sym = l.p.intern(l.text[start:l.offset])
	return t
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (l *lexer) numberEnd(i int) int {
	for i++; i < len(l.text); i++ {
		c, before := l.text[i], l.text[i-1]|0x20
		isSign := (c == '+' || c == '-') && (before == 'e' || before == 'p')
		if classes[c]&classWord == 0 && c != '.' && !isSign {
			break
		}
	}
	return i
}

// quotedEnd reads a literal. A lone quote takes the rest of its line as a stray
// token, which is harmless in a skipped line or an unused macro.
func (l *lexer) quotedEnd(start int) (token.Kind, int) {
	quote := l.text[start]
	for i := start + 1; ; i++ {
		switch c := l.peek(i); {
		case c == '\n':
			return token.Other, i
		case c == '\\' && l.peek(i+1) != '\n':
			i++
		case c == quote && quote == '"':
			return token.String, i + 1
		case c == quote:
			return token.Char, i + 1
		}
	}
}

// word reads an identifier, or else one stray character.
func (l *lexer) word() (token.Kind, symbolID) {
	text, start := l.text, l.offset
	i := start
	for i < len(text) && classes[text[i]]&classWord != 0 {
		i++
	}
	if c := l.peek(i); c < utf8.RuneSelf && c != '\\' {
		l.offset = i
		return token.Ident, l.p.intern(text[start:i])
	}
	name := []byte(text[start:i])
	for i < len(text) {
		r, size := identifierRune(text[i:])
		if size == 0 {
			break
		}
		name = utf8.AppendRune(name, r)
		i += size
	}
	l.offset = i
	if i > start {
		return token.Ident, l.p.intern(string(name))
	}
	_, size := utf8.DecodeRuneInString(text[start:])
	l.offset += size
	return token.Other, l.p.intern(text[start:l.offset])
}

// identifierRune reads one character of an identifier, which may be written as
// a universal character name. The size is 0 if s starts with none.
func identifierRune(s string) (r rune, size int) {
	if classes[s[0]]&classWord != 0 {
		return rune(s[0]), 1
	}
	r, size = utf8.DecodeRuneInString(s)
	if strings.HasPrefix(s, `\u`) || strings.HasPrefix(s, `\U`) {
		if named, _, rest, err := strconv.UnquoteChar(s, 0); err == nil {
			r, size = named, len(s)-len(rest)
		}
	}
	if r < utf8.RuneSelf || !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) {
		return 0, 0
	}
	return r, size
}

var digraphs = map[string]symbolID{"<:": '[', ":>": ']', "<%": '{', "%>": '}', "%:": '#', "%:%:": symPaste}

func (l *lexer) punctuator() (token.Kind, symbolID) {
	start := l.offset
	c, second, third := l.text[start], l.peek(start+1), l.peek(start+2)
	size := 1
	switch c {
	case '(', ')', '[', ']', '{', '}', ',', ';', '?', '~':
	case '.':
		if second == '.' && third == '.' {
			size = 3
		}
	case '#':
		if second == '#' {
			size = 2
		}
	case ':':
		if second == '>' {
			return l.digraph(2)
		}
	case '+', '-', '*', '/', '%', '&', '|', '^', '<', '>', '=', '!':
		switch {
		case c == '%' && second == ':' && third == '%' && l.peek(start+3) == ':':
			return l.digraph(4)
		case c == '<' && (second == ':' || second == '%'), c == '%' && (second == ':' || second == '>'):
			return l.digraph(2)
		case (c == '<' || c == '>') && second == c && third == '=':
			size = 3
		case second == '=', c == '-' && second == '>', second == c && strings.IndexByte("+-&|<>", c) >= 0:
			size = 2
		}
	default:
		l.offset++
		return token.Other, symbolID(c)
	}
	l.offset += size
	if size == 1 {
		return token.Punct, symbolID(c)
	}
	return token.Punct, l.p.intern(l.text[start:l.offset])
}

func (l *lexer) digraph(size int) (token.Kind, symbolID) {
	l.offset += size
	return token.Punct, digraphs[l.text[l.offset-size:l.offset]]
}

// skipLine moves to the end of the line without making tokens.
func (l *lexer) skipLine() {
	text, i := l.text, l.offset
	for {
		for i < len(text) && classes[text[i]]&classStopsSkip == 0 {
			i++
		}
		switch c := l.peek(i); {
		case c == '\n':
			l.offset = i
			return
		case c != '/':
			_, i = l.quotedEnd(i)
		case l.peek(i+1) == '/' || l.peek(i+1) == '*':
			i = l.commentEnd(i)
		default:
			i++
		}
	}
}

// skipToDirective moves past the '#' of the next directive after the current
// line, and reports whether there is one.
func (l *lexer) skipToDirective() bool {
	for {
		l.skipLine()
		l.inDirective = false
		l.skipSpace()
		switch c, next := l.peek(l.offset), l.peek(l.offset+1); {
		case c == '\n':
			return false
		case c == '#' && next != '#', c == '%' && next == ':':
			l.inDirective = true
			l.scan()
			return true
		}
	}
}

// tokenize splits a line of text that has no place in a file.
func (p *preprocessor) tokenize(text string, at token.Pos) []pptoken {
	l := lexer{source: &source{text: text}, p: p, at: at, midLine: true, inDirective: true}
	return l.restOfLine(nil)
}

// restOfLine appends the remaining tokens of a directive to list.
func (l *lexer) restOfLine(list []pptoken) []pptoken {
	for t := l.scan(); t.kind != token.EOF; t = l.scan() {
		list = append(list, t)
		l.p.checkLength(t.pos, len(list))
	}
	return list
}
