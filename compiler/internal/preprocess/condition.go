package preprocess

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/hpart/hpart/compiler/internal/token"
)

// A node is part of an #if expression: an operator, or a leaf if op is empty.
type node struct {
	op        string
	operands  []*node
	pos       token.Pos
	leaf      value
	isVersion bool // the leaf is __OPENCL_VERSION__
}

var precedence = map[string]int{
	",": 1, "?": 2, "||": 3, "&&": 4, "|": 5, "^": 6, "&": 7, "==": 8, "!=": 8,
	"<": 9, ">": 9, "<=": 9, ">=": 9, "<<": 10, ">>": 10, "+": 11, "-": 11, "*": 12, "/": 12, "%": 12,
}

// A conditionParser parses the expression of an #if as it expands it.
type conditionParser struct {
	p           *preprocessor
	tok         pptoken
	end         token.Pos
	depth       int
	nodes       int
	usesVersion bool
	failed      bool
}

// condition reads and decides the expression of an #if or #elif.
func (p *preprocessor) condition(directive pptoken) bool {
	line := p.lex.restOfLine(p.buffer())
	c := conditionParser{p: p, end: p.lex.pos(p.lex.offset)}
	p.inIf = true
	p.openLine(line)
	c.next()
	root := c.binary(1)
	if c.tok.kind != token.EOF {
		c.expected("an operator")
	}
	for c.tok.kind != token.EOF {
		c.next()
	}
	p.closeLine()
	p.inIf = false
	p.release(line)
	return !c.failed && p.decide(root, c.usesVersion, directive.pos)
}

func (c *conditionParser) next() {
	c.tok = c.p.expanded()
	if c.tok.kind == token.EOF {
		c.tok.pos = c.end
	}
}

// errorf reports the first mistake in the line.
func (c *conditionParser) errorf(format string, args ...any) {
	if !c.failed {
		c.failed = true
		c.p.errorf(c.tok.pos, format, args...)
	}
}

func (c *conditionParser) expected(what string) {
	c.errorf("expected %s in the condition, found %s", what, c.p.describe(c.tok))
}

func (c *conditionParser) expect(punctuator symbolID) {
	if c.tok.sym != punctuator {
		c.expected("'" + string(rune(punctuator)) + "'")
	}
	c.next()
}

// descend guards the stack; the caller undoes it by c.depth--.
func (c *conditionParser) descend() {
	c.p.spend(c.tok.pos, costOperator)
	c.nodes++
	if c.nodes > maxConditionSize {
		c.p.fatalf(c.tok.pos, "the condition exceeds the limit of %d operands", maxConditionSize)
	}
	c.depth++
	if c.depth > maxNesting {
		c.p.fatalf(c.tok.pos, "the condition is nested deeper than the limit of %d", maxNesting)
	}
}

// binary parses operators that bind at least as tightly as least.
func (c *conditionParser) binary(least int) *node {
	left := c.unary()
	for !c.failed && precedence[c.p.text(c.tok)] >= least {
		n := &node{op: c.p.text(c.tok), pos: c.tok.pos}
		c.next()
		if n.op == "?" {
			c.descend()
			then := c.binary(1)
			c.expect(':')
			n.operands = []*node{left, then, c.binary(precedence["?"])}
			c.depth--
		} else {
			n.operands = []*node{left, c.binary(precedence[n.op] + 1)}
		}
		left = n
	}
	return left
}

func (c *conditionParser) unary() *node {
	c.descend()
	defer func() { c.depth-- }()
	n := &node{pos: c.tok.pos}
	switch t := c.tok; {
	case c.failed:
		return n
	case t.sym == '+' || t.sym == '-' || t.sym == '~' || t.sym == '!':
		c.next()
		n.op = c.p.text(t)
		n.operands = []*node{c.unary()}
		return n
	case t.sym == '(':
		c.next()
		n = c.binary(1)
		c.expect(')')
		return n
	case t.sym == symDefined:
		n.leaf = c.defined()
	case t.kind == token.Ident:
		c.identifier(n)
	case t.kind == token.Number:
		n.leaf = c.number(c.p.text(t))
	case t.kind == token.Char:
		n.leaf = c.character(c.p.text(t))
	default:
		c.expected("a value")
	}
	c.next()
	return n
}

// defined reads the operand of "defined", up to its last token.
func (c *conditionParser) defined() value {
	read := func() {
		c.tok = c.p.unexpanded()
		if c.tok.kind == token.EOF {
			c.tok.pos = c.end
		}
	}
	read()
	parenthesized := c.tok.sym == '('
	if parenthesized {
		read()
	}
	if c.tok.kind != token.Ident {
		c.expected("a macro name")
		return value{}
	}
	defined, dependsOn := c.p.isDefined(c.tok.sym)
	if parenthesized {
		read()
		if c.tok.sym != ')' {
			c.expected("')'")
		}
	}
	return truth(defined, dependencyOn(dependsOn))
}

// identifier gives a value to a name that expansion has left.
func (c *conditionParser) identifier(n *node) {
	s := c.p.symbols.all[c.tok.sym]
	_, dependsOn := c.p.isDefined(c.tok.sym)
	switch {
	case s.macro != nil && s.macro.kind == constant:
		c.errorf("'%s' has no integer value that a condition could use", s.text)
	case s.macro != nil && s.macro.kind == assumed:
		n.leaf = c.number(c.p.text(s.macro.body[0]))
		n.isVersion = s.text == versionMacro
		c.usesVersion = c.usesVersion || n.isVersion
	case s.macro == nil && c.p.atParen():
		c.errorf("the function-like macro '%s' is not defined", s.text)
	default:
		n.leaf = truth(s.text == "true", nil) // a keyword of OpenCL C
	}
	n.leaf.depends = dependencyOn(dependsOn)
}

func (c *conditionParser) number(text string) value {
	const longest = 200 // digits; more cannot fit, and would be slow to convert
	digits := strings.TrimRight(text, "uUlL")
	suffix := strings.ToLower(text[len(digits):])
	valid := len(digits) < longest && !strings.ContainsAny(digits, "_oO") && strings.Count(suffix, "u") <= 1 && len(suffix) <= 3
	n := new(big.Int)
	if valid {
		_, valid = n.SetString(digits, 0)
	}
	if !valid || n.BitLen() > intmaxBits {
		c.errorf("'%s' is not an integer that a condition could use", text)
		return value{}
	}
	return value{n: n, unsigned: strings.Contains(suffix, "u") || n.BitLen() == intmaxBits}
}

func (c *conditionParser) character(text string) value {
	wide := text[0] == 'L'
	rest := text[strings.IndexByte(text, '\'')+1 : len(text)-1]
	if rest == "" {
		c.errorf("empty character constant")
	}
	var n int32
	count := 0
	for ; rest != ""; count++ {
		var char int32
		char, rest = nextCharacter(rest)
		if wide {
			n = char
		} else {
			n = n<<8 | char&0xff
		}
	}
	if count == 1 && !wide {
		n = int32(int8(n)) // char is signed
	}
	return value{n: big.NewInt(int64(n))}
}

// nextCharacter reads one byte or escape sequence of a character constant.
func nextCharacter(s string) (char int32, rest string) {
	if s[0] != '\\' || len(s) == 1 {
		return int32(s[0]), s[1:]
	}
	start, end, base := 1, min(len(s), 4), 8
	digits := "01234567"
	if s[1] == 'x' {
		start = 2
		end = len(s)
		base = 16
		digits = "0123456789abcdefABCDEF"
	}
	end -= len(strings.TrimLeft(s[start:end], digits))
	if end > start {
		n, _ := strconv.ParseUint(s[start:end], base, 32) // saturates, if too long
		return int32(n), s[end:]
	}
	if i := strings.IndexByte("abefnrtv", s[1]); i >= 0 {
		return int32("\a\b\x1b\f\n\r\t\v"[i]), s[2:]
	}
	return int32(s[1]), s[2:]
}
