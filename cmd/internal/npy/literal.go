package npy

import (
	"errors"
	"strconv"
	"strings"
	"text/scanner"
)

var errHeader = errors.New("the .npy header is damaged")

// maxNesting bounds the parser's stack. NumPy allows far less.
const maxNesting = 200

// parseLiteral reads the Python literal that a header holds. It gives a string, an int64,
// a bool, a []any for a list or a tuple, and a map[string]any for a dict.
func parseLiteral(text string) (any, error) {
	var p literalParser
	p.Init(strings.NewReader(text))
	p.Mode = scanner.ScanIdents | scanner.ScanInts
	p.Error = func(*scanner.Scanner, string) {} // a field's name may be in Latin-1
	p.advance()
	value := p.value(0)
	if p.failed || p.token != scanner.EOF {
		return nil, errHeader
	}
	return value, nil
}

type literalParser struct {
	scanner.Scanner
	token  rune
	failed bool
}

func (p *literalParser) advance() { p.token = p.Scan() }

func (p *literalParser) accept(token rune) bool {
	found := p.token == token
	if found {
		p.advance()
	}
	return found
}

func (p *literalParser) require(ok bool) { p.failed = p.failed || !ok }

func (p *literalParser) value(depth int) any {
	p.require(depth < maxNesting)
	switch text := p.TokenText(); {
	case p.failed:
	case p.accept('('):
		return p.sequence(')', depth)
	case p.accept('['):
		return p.sequence(']', depth)
	case p.accept('{'):
		return p.dict(depth)
	case p.token == '\'' || p.token == '"':
		return p.quoted()
	case p.accept(scanner.Int):
		n, err := strconv.ParseInt(text, 10, 64)
		p.require(err == nil)
		if p.TokenText() == "L" { // Python 2 wrote 3L
			p.advance()
		}
		return n
	case text == "u" && p.accept(scanner.Ident): // and u'name'
		return p.value(depth + 1)
	default:
		p.require(text == "True" || text == "False")
		p.advance()
		return text == "True"
	}
	return nil
}

// members calls member for each item up to a closing bracket.
func (p *literalParser) members(closing rune, member func()) {
	for !p.failed && !p.accept(closing) {
		member()
		p.require(p.accept(',') || p.token == closing)
	}
}

func (p *literalParser) sequence(closing rune, depth int) []any {
	items := []any{}
	p.members(closing, func() { items = append(items, p.value(depth+1)) })
	return items
}

func (p *literalParser) dict(depth int) map[string]any {
	items := map[string]any{}
	p.members('}', func() {
		key, isString := p.value(depth + 1).(string)
		p.require(isString && p.accept(':'))
		items[key] = p.value(depth + 1)
	})
	return items
}

// quoted leaves escapes as they are, since only the names of fields have them.
func (p *literalParser) quoted() string {
	var text []rune
	for r := p.Next(); r != p.token && !p.failed; r = p.Next() {
		if r == '\\' {
			text = append(text, r)
			r = p.Next()
		}
		p.require(r != scanner.EOF)
		text = append(text, r)
	}
	p.advance()
	return string(text)
}
