package preprocess

// Macro expansion.
//
// Tokens are read from a stack of contexts, and from the file once that is
// empty. Expanding a macro pushes its replacement, so rescanning is just more
// reading. Invariant: a macro is active exactly while its context is on the
// stack, and a name read while its macro is active is painted, for good.
//
//	#define x (1 + x)
//	x      // pushes "(1 + x)"; the inner x is read while x is active, so it stays

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/token"
)

// A context is a list of tokens that is being read.
type context struct {
	tokens []pptoken
	next   int
	macro  *macro    // nil for an argument or a directive's line, whose end reads as EOF
	pos    token.Pos // if not zero, tokens is the macro's own body, and this is every token's place
}

// An argument is a span of its call's tokens.
type argument struct {
	start, end int
	expanded   []pptoken
	isExpanded bool
	isOwn      bool // expanded is a buffer to release, not the span itself
}

// A call is one use of a function-like macro.
type call struct {
	macro   *macro
	pos     token.Pos // of the expansion
	tokens  []pptoken // of all arguments
	first   int       // the index of its first argument in preprocessor.args
	omitted bool      // there is no variable argument, not even an empty one
}

func (p *preprocessor) buffer() []pptoken {
	if n := len(p.spare); n > 0 {
		b := p.spare[n-1]
		p.spare = p.spare[:n-1]
		return b
	}
	return make([]pptoken, 0, 32)
}

func (p *preprocessor) release(b []pptoken) { p.spare = append(p.spare, b[:0]) }

// unexpanded returns the next token, painted if need be.
func (p *preprocessor) unexpanded() pptoken {
	for n := len(p.contexts); n > 0; n-- {
		c := &p.contexts[n-1]
		if c.next < len(c.tokens) {
			t := c.tokens[c.next]
			c.next++
			if c.pos != 0 {
				t.pos = c.pos
			}
			t.flags |= p.space
			p.space = 0
			if t.kind == token.Ident {
				if m := p.symbols.all[t.sym].macro; m != nil && m.active {
					t.flags |= painted
				}
			}
			return t
		}
		if c.macro == nil {
			return pptoken{}
		}
		c.macro.active = false
		if c.pos == 0 {
			p.release(c.tokens)
		}
		p.contexts = p.contexts[:n-1]
	}
	t := p.fromFile()
	t.flags |= p.space
	p.space = 0
	return t
}

// atParen reports whether the next token is '('.
func (p *preprocessor) atParen() bool {
	for i := len(p.contexts) - 1; i >= 0; i-- {
		c := &p.contexts[i]
		if c.next < len(c.tokens) {
			return c.tokens[c.next].sym == '('
		}
		if c.macro == nil {
			return false
		}
		p.budget.steps++
	}
	return p.lex.atParen()
}

// expanded returns the next token that no macro replaces.
func (p *preprocessor) expanded() pptoken {
	for {
		t := p.unexpanded()
		if t.kind != token.Ident || t.flags&painted != 0 {
			return t
		}
		m := p.symbols.all[t.sym].macro
		if m == nil {
			return t
		}
		switch m.kind {
		case objectLike:
			p.pushObject(m, t)
		case functionLike:
			if !p.atParen() {
				return t
			}
			p.pushCall(m, t)
		default:
			if t, ok := p.expandPredefined(m, t); ok {
				return t
			}
		}
	}
}

func (p *preprocessor) pushObject(m *macro, name pptoken) {
	p.spend(name.pos, costExpansion+len(m.body))
	pos := p.files.Expand(m.id, name.pos)
	if m.pastes {
		p.push(context{tokens: p.substitute(&call{macro: m, pos: pos}, m.body), macro: m}, name)
	} else {
		p.push(context{tokens: m.body, macro: m, pos: pos}, name)
	}
}

func (p *preprocessor) push(c context, name pptoken) {
	c.macro.active = true
	p.contexts = append(p.contexts, c)
	p.space = name.flags & spaced
}

func (p *preprocessor) pushCall(m *macro, name pptoken) {
	p.spend(name.pos, costExpansion+len(m.body)+len(m.params))
	c := call{macro: m, first: len(p.args), tokens: p.buffer()}
	p.readArguments(&c, name)
	if p.checkArguments(&c, name) {
		c.pos = p.files.Expand(m.id, name.pos)
		p.push(context{tokens: p.substitute(&c, m.body), macro: m}, name)
	}
	for _, a := range p.args[c.first:] {
		if a.isOwn {
			p.release(a.expanded)
		}
	}
	p.args = p.args[:c.first]
	p.release(c.tokens)
}

// readArguments reads from the call's '(' to its ')'.
func (p *preprocessor) readArguments(c *call, name pptoken) {
	p.inCall++
	p.unexpanded()
	for depth, start := 0, 0; ; {
		t := p.unexpanded()
		p.spend(name.pos, 1)
		inVariable := c.macro.variadic && len(p.args)-c.first == len(c.macro.params)-1
		switch {
		case t.kind == token.EOF:
			p.fatalf(name.pos, "unterminated call of macro %s: no ')' ends its arguments", p.describe(name))
		case depth == 0 && (t.sym == ')' || t.sym == ',' && !inVariable):
			if len(p.args)-c.first <= len(c.macro.params) { // one too many is enough to report
				p.args = append(p.args, argument{start: start, end: len(c.tokens)})
			}
			start = len(c.tokens)
			if t.sym == ',' {
				continue
			}
			p.inCall--
			return
		case t.sym == '(':
			depth++
		case t.sym == ')':
			depth--
		}
		if len(c.tokens) == cap(c.tokens) { // nested calls each hold a copy: charge for the memory
			p.spend(name.pos, len(c.tokens))
		}
		c.tokens = append(c.tokens, t)
		p.checkLength(name.pos, len(c.tokens))
	}
}

func (p *preprocessor) checkArguments(c *call, name pptoken) bool {
	got, want := len(p.args)-c.first, len(c.macro.params)
	switch {
	case got == want, want == 0 && got == 1 && len(c.tokens) == 0:
	case c.macro.variadic && got == want-1:
		c.omitted = true
		p.args = append(p.args, argument{})
	case got > want:
		p.errorf(name.pos, "too many arguments for macro %s, which takes %d", p.describe(name), want)
		return false
	default:
		p.errorf(name.pos, "too few arguments for macro %s, which takes %d", p.describe(name), want)
		return false
	}
	return true
}

// rawArgument returns the argument for a parameter, counted from 1, as written.
func (p *preprocessor) rawArgument(c *call, param int) []pptoken {
	a := &p.args[c.first+param-1]
	return c.tokens[a.start:a.end]
}

// expandedArgument returns an argument with its macros expanded.
func (p *preprocessor) expandedArgument(c *call, param int) []pptoken {
	i := c.first + param - 1
	if !p.args[i].isExpanded {
		tokens := p.rawArgument(c, param)
		hasMacro := slices.ContainsFunc(tokens, func(t pptoken) bool { return p.symbols.all[t.sym].macro != nil })
		if hasMacro {
			tokens = p.expandLine(tokens)
		}
		a := &p.args[i] // only now: the expansion may have moved p.args
		a.expanded = tokens
		a.isExpanded = true
		a.isOwn = hasMacro
	}
	return p.args[i].expanded
}

// expandLine expands a list of tokens on its own.
func (p *preprocessor) expandLine(tokens []pptoken) []pptoken {
	out := p.buffer()
	p.openLine(tokens)
	for t := p.expanded(); t.kind != token.EOF; t = p.expanded() {
		out = append(out, t)
		p.checkLength(t.pos, len(out))
	}
	p.closeLine()
	return out
}

// openLine makes tokens all that there is to read, until closeLine.
func (p *preprocessor) openLine(tokens []pptoken) {
	p.nesting++
	if p.nesting > maxNesting && len(tokens) > 0 {
		p.fatalf(tokens[0].pos, "macro calls are nested deeper than the limit of %d", maxNesting)
	}
	p.contexts = append(p.contexts, context{tokens: tokens})
	p.space = 0
}

// closeLine undoes openLine, once the line has been read to its end.
func (p *preprocessor) closeLine() {
	p.nesting--
	p.contexts = p.contexts[:len(p.contexts)-1]
	p.space = 0
}
