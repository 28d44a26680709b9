package preprocess

import (
	"strconv"
	"strings"

	"github.com/hpart/hpart/compiler/internal/token"
)

// A conditional is an #if whose #endif has not been seen.
type conditional struct {
	pos     token.Pos
	taken   bool // one of its branches has been
	sawElse bool
}

// guardState follows whether a file has the form "#ifndef X ... #endif", with
// nothing outside. Such a file need not be read again while X is defined.
type guardState uint8

const (
	guardUnseen guardState = iota // nothing has been read
	guardOpen
	guardClosed
	guardNone
)

// noteContent records that something was read which a guard would have to enclose.
func (l *lexer) noteContent() {
	if l.guardState != guardOpen {
		l.guardState = guardNone
	}
}

// fromFile returns the next token of the current file, obeying directives. At
// the file's end it returns EOF.
func (p *preprocessor) fromFile() pptoken {
	for {
		l := p.lex
		t := l.scan()
		if t.sym != '#' || t.flags&lineStart == 0 {
			if t.kind != token.EOF {
				l.noteContent()
			}
			return t
		}
		// A directive among a macro's arguments must not disturb the call.
		space := p.space
		p.space, l.inDirective = 0, true
		pragma := p.directive(t)
		l.skipLine()
		p.space, l.inDirective = space, false
		if pragma.kind == token.Pragma {
			return pragma
		}
	}
}

// directive obeys the directive that starts with hash. If that is a pragma for
// later stages, it returns its token.
func (p *preprocessor) directive(hash pptoken) pptoken {
	l := p.lex
	name := l.scan()
	first := l.guardState == guardUnseen
	l.noteContent()
	switch word := p.text(name); word {
	case "":
	case "define":
		p.define(l)
	case "undef":
		p.undefine(l)
	case "include", "include_next", "import":
		p.include(name)
	case "if", "ifdef", "ifndef":
		if len(l.conditionals) >= maxNesting {
			p.fatalf(name.pos, "conditionals are nested deeper than the limit of %d", maxNesting)
		}
		taken, tested := p.test(name)
		if first && word == "ifndef" && tested != 0 {
			l.guardState, l.guardName = guardOpen, tested
		}
		l.conditionals = append(l.conditionals, conditional{pos: name.pos, taken: taken})
		if !taken {
			p.skipBranches()
		}
	case "elif", "elifdef", "elifndef", "else", "endif":
		if len(l.conditionals) == 0 {
			p.errorf(name.pos, "#%s without #if", word)
		} else if !p.nextBranch(name) {
			p.skipBranches()
		}
	case "line":
		p.renumber(name, l.restOfLine(nil))
	case "error":
		p.errorf(name.pos, "#error %s", l.message())
	case "warning":
		p.warnf(name.pos, "#warning %s", l.message())
	case "pragma":
		return p.pragma(hash, l.restOfLine(nil))
	case "ident", "sccs":
	default:
		if name.kind == token.Number { // a line marker, as other preprocessors write
			p.renumber(name, l.restOfLine([]pptoken{name}))
		} else {
			p.errorf(name.pos, "invalid preprocessing directive #%s", word)
		}
	}
	return pptoken{}
}

// message returns the text of an #error or #warning.
func (l *lexer) message() string {
	l.skipSpace()
	return strings.TrimSpace(l.text[l.offset:l.lineEnd(l.offset)])
}

// test evaluates the condition of an #if or one of its relatives. For those
// that name a macro it also returns the name.
func (p *preprocessor) test(directive pptoken) (bool, symbolID) {
	word := p.text(directive)
	if !strings.HasSuffix(word, "def") {
		return p.condition(directive), 0
	}
	name, ok := p.macroName(p.lex)
	if !ok {
		return false, 0
	}
	defined, dependsOn := p.isDefined(name.sym)
	if dependsOn != "" {
		p.assume(dependsOn, name.pos)
	}
	return defined != strings.HasSuffix(word, "ndef"), name.sym
}

// nextBranch handles the #elif, #else or #endif of the innermost conditional,
// and reports whether the text after it is live.
func (p *preprocessor) nextBranch(directive pptoken) bool {
	l := p.lex
	word, top := p.text(directive), len(l.conditionals)-1
	if top == 0 && l.guardState == guardOpen {
		l.guardState = guardNone
		if word == "endif" {
			l.guardState = guardClosed
		}
	}
	if word == "endif" {
		l.conditionals = l.conditionals[:top]
		return true
	}
	c := &l.conditionals[top]
	if c.sawElse {
		p.errorf(directive.pos, "#%s after #else", word)
	}
	c.sawElse = c.sawElse || word == "else"
	if c.taken {
		return false
	}
	c.taken = word == "else"
	if !c.taken {
		c.taken, _ = p.test(directive)
	}
	return c.taken
}

// skipBranches moves to the next live text, looking only at directives' names.
func (p *preprocessor) skipBranches() {
	for depth := 0; p.lex.skipToDirective(); {
		name := p.lex.scan()
		switch word := p.text(name); word {
		case "if", "ifdef", "ifndef":
			depth++
		case "elif", "elifdef", "elifndef", "else", "endif":
			if depth == 0 && p.nextBranch(name) {
				return
			}
			if depth > 0 && word == "endif" {
				depth--
			}
		}
	}
}

// renumber handles #line.
func (p *preprocessor) renumber(directive pptoken, operands []pptoken) {
	operands = p.expandLine(operands)
	if len(operands) == 0 {
		p.errorf(directive.pos, "#line needs a line number")
		return
	}
	line, err := strconv.ParseUint(p.text(operands[0]), 10, 31)
	if err != nil {
		p.errorf(operands[0].pos, "#line needs a decimal line number below 2147483648, not %s", p.describe(operands[0]))
		return
	}
	name := ""
	if len(operands) > 1 {
		if operands[1].kind != token.String {
			p.errorf(operands[1].pos, "#line needs a file name in quotes, not %s", p.describe(operands[1]))
			return
		}
		name = destringize(p.text(operands[1]))
	}
	p.spend(directive.pos, costDefinition)
	if l := p.lex; l.offset < len(l.text) {
		l.file.Renumber(l.unspliced(l.offset)+1, int(line), name)
	}
}
