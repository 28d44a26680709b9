package workload

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A formula gives an int, a float64, a pattern, or a list of them as a []any.
type formula func(scope) (any, error)

// maxTokens bounds the depth of the parser's stack.
const maxTokens = 1 << 16

// parse reads a list of formulas. In a range, x may stand for the comma.
//
//	list    = choice { "," choice } [ "," ]
//	choice  = binary [ "?" choice ":" choice ]
//	binary  = unary { OPERATOR unary }, by the table of precedences
//	unary   = ( "-" | "+" | "!" | "not" ) unary | primary [ "^" unary ]
//	primary = NUMBER [ "%" ] | NAME | NAME "(" list ")" | [ "(" VECTOR ")" ] BRACKET list BRACKET
func parse(text string, isRange bool) (formula, error) {
	tokens, err := scan(text)
	if err != nil {
		return nil, err
	}
	if len(tokens) > maxTokens {
		return nil, errors.New("it is too long")
	}
	p := parser{tokens: tokens, isRange: isRange, timesSeparates: isRange && !strings.ContainsAny(text, "(,")}
	p.blankSeparates = !slices.ContainsFunc(tokens, func(t token) bool { return !t.isOperand() && !slices.Contains(spacedExtras, t.text) })
	list := p.list("")
	return list, p.err
}

// spacedExtras may appear in a list that has no commas, such as 64 256 2^10.
var spacedExtras = []string{"^", "[", "]", "{", "}", "(", ")"}

// A parser is at the end after its first error.
type parser struct {
	tokens  []token
	isRange bool
	// timesSeparates says that × is that of 64×64, and does not multiply.
	timesSeparates bool
	blankSeparates bool
	err            error
}

func (p *parser) peek(ahead int) token {
	if ahead >= len(p.tokens) {
		return token{}
	}
	return p.tokens[ahead]
}

func (p *parser) next() token {
	t := p.peek(0)
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return t
}

func (p *parser) accept(texts ...string) bool {
	found := slices.Contains(texts, p.peek(0).text)
	if found {
		p.next()
	}
	return found
}

func (p *parser) fail(err error) formula {
	if p.err == nil {
		p.err = err
	}
	p.tokens = nil
	return nil
}

var errBrackets = errors.New("the brackets do not pair up")

// unexpected fails at the next token.
func (p *parser) unexpected() formula {
	switch text := p.peek(0).text; text {
	case "":
		return p.fail(errors.New("it ends too soon"))
	case ")", "]", "}":
		return p.fail(errBrackets)
	case "//":
		return p.fail(errors.New("// does not divide: write floor(a / b), or start a comment with #"))
	default:
		return p.fail(fmt.Errorf("unexpected %q: want formulas, separated by commas", text))
	}
}

// list reads up to and with a closing bracket, or for "" the end.
func (p *parser) list(closing string) formula {
	var members []formula
	for p.err == nil && !p.accept(closing) {
		if len(p.tokens) == 0 {
			return p.fail(errBrackets)
		}
		members = append(members, p.choice())
		if len(p.tokens) > 0 && p.peek(0).text != closing && !p.acceptSeparator() {
			return p.unexpected()
		}
	}
	return func(s scope) (any, error) {
		values := make([]any, len(members))
		for i, member := range members {
			value, err := member(s)
			if err != nil {
				return nil, err
			}
			values[i] = value
		}
		return values, nil
	}
}

func (p *parser) acceptSeparator() bool {
	if p.accept(",") || p.isRange && len(p.tokens) > 1 && p.accept("x", "X", "×") {
		return true
	}
	return p.blankSeparates && p.peek(0).spaced && p.peek(0).isOperand()
}

func (p *parser) choice() formula {
	condition := p.binary(0)
	if !p.accept("?") {
		return condition
	}
	then := p.choice()
	if !p.accept(":") {
		return p.unexpected()
	}
	return choose(condition, then, p.choice())
}

// precedences rise. They are C's.
var precedences = [][]string{
	{"||", "or"},
	{"&&", "and"},
	comparisons,
	{"<<", ">>"},
	{"+", "-"},
	{"*", "×", "/", "%"},
}

var comparisons = []string{"==", "!=", "<", "<=", ">", ">="}

func (p *parser) binary(level int) formula {
	if level == len(precedences) {
		return p.unary()
	}
	left := p.binary(level + 1)
	var compared formula // the right side of the last comparison
	for slices.Contains(precedences[level], p.peek(0).text) && (p.peek(0).text != "×" || !p.timesSeparates) {
		operator := p.next().text
		right := p.binary(level + 1)
		if compared != nil { // a < b < c
			left = operate("&&", left, operate(operator, compared, right))
		} else {
			left = operate(operator, left, right)
		}
		if slices.Contains(comparisons, operator) {
			compared = right
		}
	}
	return left
}

func (p *parser) unary() formula {
	switch {
	case p.accept("+"):
		return p.unary()
	case p.accept("-"):
		return operate("-", constant(0), p.unary())
	case p.accept("!", "not"):
		return operate("==", constant(0), p.unary())
	}
	base := p.primary()
	if p.accept("^", "**") {
		return operate("^", base, p.unary())
	}
	return base
}

var (
	closers    = map[string]string{"(": ")", "[": "]", "{": "}"}
	vectorType = regexp.MustCompile(`^[a-z]+(?:2|3|4|8|16)$`)
)

func (p *parser) primary() formula {
	if p.peek(0).text == "(" && vectorType.MatchString(p.peek(1).text) && p.peek(2).text == ")" && p.peek(3).text == "(" {
		p.tokens = p.tokens[3:] // (float2)(1, 2)
	}
	t := p.peek(0)
	if !t.isOperand() && closers[t.text] == "" {
		return p.unexpected()
	}
	p.next()
	switch {
	case t.value != nil && p.peek(0).text == "%" && slices.Contains([]string{"", ",", ")", "]", "}"}, p.peek(1).text):
		p.next()
		return operate("/", constant(t.value), constant(100))
	case t.value != nil:
		return constant(t.value)
	case !t.isName():
		return bracketed(p.list(closers[t.text]))
	case p.accept("("):
		return p.call(t.text)
	}
	return variable(t.text)
}

func (p *parser) call(name string) formula {
	f, err := findFunction(name)
	if err != nil {
		return p.fail(err)
	}
	outer := *p
	// Only commas separate arguments.
	p.isRange = false
	p.blankSeparates = false
	args := p.list(")")
	p.isRange = outer.isRange
	p.blankSeparates = outer.blankSeparates
	return func(s scope) (any, error) {
		values, err := args(s)
		if err != nil {
			return nil, err
		}
		return f.call(flatten(values))
	}
}
