package rewrite

import (
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/hpart/hpart/compiler/internal/token"
)

const (
	maxBlankLines = 3 // a longer gap becomes a #line
	maxIndent     = 80
)

// A printer lays tokens out on the lines that they came from, so that a
// device's build log names the user's files and lines.
type printer struct {
	files *token.Files
	out   strings.Builder
	last  string // the text last written on this line; "" if there is none

	// What a compiler takes the current output line for.
	file string
	line int

	// The source line that is being printed; to is 0 if there is none.
	from, to token.Pos
}

// write appends text, with a blank before it if asked or needed.
func (p *printer) write(text string, space bool) {
	if text == "" {
		return
	}
	if p.last != "" && (space || token.Glues(p.last, text)) {
		p.out.WriteByte(' ')
	}
	p.out.WriteString(text)
	p.last = text
}

func (p *printer) token(t token.Token, e *edit) {
	text := t.Text
	switch t.Kind {
	case token.Ident:
		text = asciiName(text)
	case token.String, token.Char:
		text = asciiLiteral(text)
	}
	if e == nil {
		p.write(text, t.Space)
		return
	}
	if e.replaced {
		text = e.with
	}
	p.write(e.before, t.Space && e.before == "(")
	p.write(text, t.Space && e.before == "" || e.statements != "" && e.before == "")
	p.write(e.after, false)
}

func (p *printer) endLine() {
	if p.last != "" {
		p.out.WriteByte('\n')
		p.line++
		p.last = ""
	}
}

// moveTo starts a new line if pos is on one. The tokens of a macro call that
// spans lines come in any order: going back stays on the current line.
func (p *printer) moveTo(pos token.Pos) {
	site := p.files.Site(pos)
	if site >= p.from && site <= p.to {
		return
	}
	at := p.files.Locate(site)
	if p.to != 0 && site < p.from && at.File == p.file {
		return
	}
	p.startLine(at)
	p.from = site - token.Pos(at.Column-1)
	p.to = p.from + token.Pos(len(at.SourceLine))
	indent := len(at.SourceLine) - len(strings.TrimLeft(at.SourceLine, " \t"))
	p.out.WriteString(at.SourceLine[:min(indent, maxIndent)])
}

func (p *printer) startLine(at token.Position) {
	p.endLine()
	const maxLine = 1<<31 - 1
	line := min(max(at.Line, 1), maxLine)
	switch gap := line - p.line; {
	case at.File != p.file || p.line == 0:
		name := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Base(at.File))
		fmt.Fprintf(&p.out, "#line %d %s\n", line, asciiLiteral(`"`+name+`"`))
	case gap < 0 || gap > maxBlankLines:
		fmt.Fprintf(&p.out, "#line %d\n", line)
	default:
		p.out.WriteString(strings.Repeat("\n", gap))
	}
	p.file, p.line = at.File, line
}

// directive writes a line of its own.
func (p *printer) directive(text string) {
	p.endLine()
	p.write(text, false)
	p.endLine()
	p.from, p.to = 0, 0
}

func (p *printer) pragma(t token.Token) {
	p.startLine(p.files.Locate(t.Pos))
	text := strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return ' '
		}
		return r
	}, strings.ReplaceAll(t.Text, "??", "? ?"))
	p.directive("#pragma " + strings.TrimRight(text, `\ `)) // a backslash would join the next line
}

func (p *printer) finish() string {
	p.endLine()
	return p.out.String()
}

// asciiName writes an identifier with universal character names.
func asciiName(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return name
	}
	var b strings.Builder
	for _, r := range name {
		if r < utf8.RuneSelf {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, `\U%08x`, r)
		}
	}
	return b.String()
}

// asciiLiteral writes a string or character literal with the same bytes, in
// printable ASCII and without trigraphs.
func asciiLiteral(text string) string {
	if text[0] == 'L' {
		text = asciiName(text)
	}
	var b strings.Builder
	escaped := false // by the backslash just written
	for i := range len(text) {
		c := text[i]
		special := c < ' ' || c > '~'
		if !escaped && (special || c == '?' && text[i-1] == '?') {
			b.WriteByte('\\')
		}
		if special {
			fmt.Fprintf(&b, "%03o", c)
		} else {
			b.WriteByte(c)
		}
		escaped = c == '\\' && !escaped
	}
	return b.String()
}
