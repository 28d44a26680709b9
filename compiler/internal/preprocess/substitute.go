package preprocess

import (
	"strings"

	"github.com/hpart/hpart/compiler/internal/token"
)

// substitute returns body with the call's arguments in place of parameters,
// and with #, ## and __VA_OPT__ applied.
//
// The body is a sequence of operands, each of which yields zero or more tokens.
// An empty operand of ## is the standard's placemarker: the other operand stays
// as it is.
func (p *preprocessor) substitute(c *call, body []pptoken) []pptoken {
	out := p.buffer()
	var (
		space     flags // owed to the next token by operands that were empty
		pasting   bool  // a ## stands before this operand
		leftEmpty bool  // nothing stands to the left of that ##
	)
	for i := 0; i < len(body); i++ {
		t := body[i]
		if t.sym == symPaste && !pasting {
			pasting = true
			continue
		}
		start := len(out)
		switch {
		case t.param != 0 && pasting && c.isElidableComma(body, i) && !leftEmpty:
			// GNU's ", ## __VA_ARGS__": the comma goes if the argument was left out.
			out = append(out, p.rawArgument(c, int(t.param))...)
			if c.omitted {
				out = out[:start-1]
			}
			p.spend(c.pos, max(len(out)-start, 0))
			p.checkLength(c.pos, len(out))
			pasting, leftEmpty = false, c.omitted
			continue
		case t.param != 0 && (pasting || i+1 < len(body) && body[i+1].sym == symPaste):
			out = append(out, p.rawArgument(c, int(t.param))...)
		case t.param != 0:
			out = append(out, p.expandedArgument(c, int(t.param))...)
		case t.sym == '#' && c.macro.kind == functionLike:
			var text string
			text, i = p.stringizeOperand(c, body, i+1)
			out = append(out, p.synthesize(token.String, text, pptoken{pos: c.pos}))
		case c.macro.isOptional(t):
			var optional []pptoken
			optional, i = p.optional(c, body, i)
			out = append(out, optional...)
			p.release(optional)
		default:
			out = append(out, pptoken{sym: t.sym, pos: c.pos, kind: t.kind})
		}
		p.spend(c.pos, len(out)-start)
		p.checkLength(c.pos, len(out))
		if !pasting {
			space |= t.flags & spaced
		}
		empty := len(out) == start
		switch {
		case empty:
		case pasting && !leftEmpty:
			out[start-1] = p.paste(out[start-1], out[start], c.pos)
			out = append(out[:start], out[start+1:]...)
		default:
			out[start].flags = out[start].flags&(painted|overdue) | space
			space = 0
		}
		pasting, leftEmpty = false, empty && (leftEmpty || !pasting)
	}
	return out
}

// isElidableComma reports whether body[i] ends ", ## __VA_ARGS__".
func (c *call) isElidableComma(body []pptoken, i int) bool {
	return c.macro.variadic && int(body[i].param) == len(c.macro.params) && body[i-2].sym == ','
}

// optional returns what the __VA_OPT__ at body[i] yields, and the index of its ')'.
func (p *preprocessor) optional(c *call, body []pptoken, i int) ([]pptoken, int) {
	end := closingParen(body, i+1)
	if len(p.expandedArgument(c, len(c.macro.params))) == 0 {
		return p.buffer(), end
	}
	return p.substitute(c, body[i+2:end]), end
}

// stringizeOperand applies # to the operand at body[i], and returns the index of its last token.
func (p *preprocessor) stringizeOperand(c *call, body []pptoken, i int) (string, int) {
	if param := body[i].param; param != 0 {
		return p.stringize(p.rawArgument(c, int(param))), i
	}
	tokens, end := p.optional(c, body, i)
	return p.stringize(tokens), end
}

func (p *preprocessor) stringize(tokens []pptoken) string {
	text := p.spell(tokens, spellQuoted)
	// A stray backslash at the end would escape the closing quote.
	if slashes := len(text) - len(strings.TrimRight(text, `\`)); slashes%2 == 1 {
		text = text[:len(text)-1]
	}
	return `"` + text + `"`
}

func (p *preprocessor) paste(left, right pptoken, pos token.Pos) pptoken {
	text := p.spelling(left) + p.spelling(right)
	p.spend(pos, costExpansion+len(text)/4)
	if left.kind != token.Pragma && right.kind != token.Pragma && !strings.HasPrefix(text, "/*") {
		l := lexer{source: &source{text: text}, p: p, at: pos, midLine: true, inDirective: true}
		if t := l.scan(); t.kind != token.EOF && t.kind != token.Other && l.offset == len(text) {
			t.flags = left.flags & spaced
			return t
		}
	}
	p.errorf(pos, "pasting %s and %s does not give a valid token", p.describe(left), p.describe(right))
	return left
}

// A style is a way to write tokens as text.
type style uint8

const (
	spellAsWritten style = iota // a blank wherever white space stood
	spellQuoted                 // and fit to stand between double quotes
	spellApart                  // and a blank wherever two tokens would run together
)

var (
	escaper   = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	unescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
)

func (p *preprocessor) spell(tokens []pptoken, how style) string {
	var b strings.Builder
	previous := ""
	for i, t := range tokens {
		text := p.spelling(t)
		p.spend(t.pos, 1+len(text)/2)
		if i > 0 && (t.flags&spaced != 0 || how == spellApart && token.Glues(previous, text)) {
			b.WriteByte(' ')
		}
		if how == spellQuoted && t.kind != token.Ident && len(text) > 1 || how == spellQuoted && text == `"` {
			text = escaper.Replace(text)
		}
		b.WriteString(text)
		previous = text
	}
	return b.String()
}

// destringize undoes stringize.
func destringize(literal string) string {
	literal = strings.TrimPrefix(literal, "L")
	return unescaper.Replace(literal[1 : len(literal)-1])
}
