package preprocess

import (
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/internal/diag"
	"github.com/hpart/hpart/compiler/internal/token"
)

type macroKind uint8

const (
	objectLike   macroKind = iota
	functionLike           // has parameters, perhaps none
	constant               // standard: the device expands it, except in #if
	assumed                // differs by device; using it is an assumption
	computed               // __LINE__ and the like
	query                  // __has_include and the like
)

type macro struct {
	body     []pptoken
	params   []symbolID
	needs    string // the device macro on which its being defined depends
	id       token.MacroID
	pos      token.Pos // zero if predefined
	kind     macroKind
	variadic bool
	pastes   bool // the body has a ##
	active   bool // being expanded, so its name does not expand
}

// applyDefines obeys -D and -U, each as a line of a file of its own.
func (p *preprocessor) applyDefines() {
	for _, d := range p.cfg.Defines {
		line := d.Text
		if end := strings.IndexAny(line, "\r\n"); end >= 0 {
			line = line[:end]
		}
		if name, body, hasBody := strings.Cut(line, "="); hasBody {
			line = name + " " + body
		} else if !d.Undefine {
			line += " 1"
		}
		l := &lexer{source: &source{text: line}, p: p, file: p.files.Add("<command line>", line), inDirective: true}
		if d.Undefine {
			p.undefine(l)
		} else {
			p.define(l)
		}
	}
}

// macroName reads the name after #define, #undef or #ifdef.
func (p *preprocessor) macroName(l *lexer) (pptoken, bool) {
	name := l.scan()
	if name.kind != token.Ident {
		p.errorf(name.pos, "expected a macro name, found %s", p.describe(name))
	}
	return name, name.kind == token.Ident
}

func (p *preprocessor) undefine(l *lexer) {
	if name, ok := p.macroName(l); ok {
		s := &p.symbols.all[name.sym]
		s.macro = nil
		s.undefined = true
		s.claimed = true
	}
}

func (p *preprocessor) define(l *lexer) {
	name, ok := p.macroName(l)
	if !ok {
		return
	}
	if name.sym == symDefined {
		p.errorf(name.pos, "'defined' cannot be the name of a macro")
		return
	}
	p.spend(name.pos, costDefinition)
	m := &macro{pos: name.pos}
	if l.peek(l.offset) == '(' {
		m.kind = functionLike
		ok = p.readParameters(l, m)
	}
	ok = ok && p.readBody(l, m)
	for _, param := range m.params {
		p.symbols.all[param].param = 0
	}
	if !ok {
		return
	}
	s := &p.symbols.all[name.sym]
	if old := s.macro; old != nil && old.pos != 0 && !sameDefinition(old, m) {
		p.spend(name.pos, costDiagnostic)
		d := p.log.At(diag.Warning, name.pos, "macro '%s' is redefined", s.text)
		d.Notes = append(d.Notes, p.log.At(diag.Note, old.pos, "the previous definition is here"))
		p.log.Add(d)
	}
	m.id = p.files.DefineMacro(s.text, name.pos)
	s.macro, s.claimed = m, true
}

// readParameters reads "(a, b, ...)" and marks each name's symbol with its index.
func (p *preprocessor) readParameters(l *lexer, m *macro) bool {
	l.scan()
	for {
		t := l.scan()
		switch {
		case t.sym == ')' && len(m.params) == 0:
			return true
		case t.sym == symEllipsis:
			t.sym, m.variadic = symVarArgs, true
		case t.kind != token.Ident:
			p.errorf(t.pos, "expected a macro parameter, found %s", p.describe(t))
			return false
		}
		if p.symbols.all[t.sym].param != 0 {
			p.errorf(t.pos, "duplicate macro parameter %s", p.describe(t))
			return false
		}
		if len(m.params) == maxParameters {
			p.errorf(t.pos, "the macro's parameters exceed the limit of %d", maxParameters)
			return false
		}
		m.params = append(m.params, t.sym)
		p.symbols.all[t.sym].param = uint16(len(m.params))
		t = l.scan()
		if t.sym == symEllipsis && !m.variadic {
			m.variadic, t = true, l.scan()
		}
		if t.sym == ')' {
			return true
		}
		if t.sym != ',' || m.variadic {
			p.errorf(t.pos, "expected ')' to end the macro's parameters, found %s", p.describe(t))
			return false
		}
	}
}

func (p *preprocessor) readBody(l *lexer, m *macro) bool {
	line := l.restOfLine(p.buffer())
	if len(line) > cap(p.bodies)-len(p.bodies) {
		p.bodies = make([]pptoken, 0, max(len(line), min(2*cap(p.bodies)+256, 1<<14)))
	}
	p.bodies = append(p.bodies, line...)
	m.body = slices.Clip(p.bodies[len(p.bodies)-len(line):])
	p.release(line)
	for i := range m.body {
		t := &m.body[i]
		t.param = p.symbols.all[t.sym].param
		m.pastes = m.pastes || t.sym == symPaste
	}
	if len(m.body) > 0 {
		m.body[0].flags = 0
	}
	return p.checkOperators(m, m.body, false)
}

// checkOperators checks the use of #, ## and __VA_OPT__ in a body or a part of
// one, so that substitute need not.
func (p *preprocessor) checkOperators(m *macro, body []pptoken, inOptional bool) bool {
	for i := 0; i < len(body); i++ {
		problem, t, last := "", body[i], i == len(body)-1
		switch {
		case t.sym == symPaste && (i == 0 || last):
			problem = "'##' cannot stand at either end of a macro's replacement"
		case t.sym == '#' && m.kind == functionLike && (last || body[i+1].param == 0 && !m.isOptional(body[i+1])):
			problem = "'#' is not followed by a macro parameter"
		case m.isOptional(t):
			end := closingParen(body, i+1)
			if inOptional || end < 0 {
				problem = "__VA_OPT__ needs an operand in parentheses, with no __VA_OPT__ inside"
			} else if !p.checkOperators(m, body[i+2:end], true) {
				return false
			}
			i = end
		}
		if problem != "" {
			p.errorf(t.pos, "%s", problem)
			return false
		}
	}
	return true
}

// isOptional reports whether t is the __VA_OPT__ operator in m's body.
func (m *macro) isOptional(t pptoken) bool { return t.sym == symVarOpt && m.variadic && t.param == 0 }

// closingParen returns the index of the ')' that matches a '(' at open, or -1.
func closingParen(list []pptoken, open int) int {
	depth := 0
	for i := open; i < len(list) && list[open].sym == '('; i++ {
		switch list[i].sym {
		case '(':
			depth++
		case ')':
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return -1
}

func sameDefinition(a, b *macro) bool {
	return a.kind == b.kind && a.variadic == b.variadic && slices.Equal(a.params, b.params) &&
		slices.EqualFunc(a.body, b.body, func(x, y pptoken) bool { return x.sym == y.sym && x.flags == y.flags })
}
