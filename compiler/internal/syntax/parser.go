// Package syntax parses preprocessed OpenCL C into an untyped tree.
//
// The parser descends recursively, and tracks just enough scope to tell typedef
// names from other names. It stops at the first error, because what follows a
// syntax error is mostly its echo.
package syntax

import (
	"fmt"
	"slices"

	"github.com/hpart/hpart/compiler/internal/diag"
	"github.com/hpart/hpart/compiler/internal/token"
)

// Parse parses tokens, which end in an EOF token. The version is the language's,
// such as 120 or 300. After an error the file has no declarations.
func Parse(tokens []token.Token, version int, log *diag.Log) (file *File) {
	if n := len(tokens); n == 0 || tokens[n-1].Kind != token.EOF {
		tokens = append(slices.Clip(tokens), token.Token{})
	}
	file = &File{Tokens: tokens}
	p := &parser{file: file, syms: classify(tokens, version), log: log, at: -1, isType: map[string]bool{}}
	defer func() {
		if r := recover(); r != nil {
			if _, ok := r.(bailout); !ok {
				panic(r)
			}
			file.Decls = nil
		}
	}()
	p.next()
	for p.sym != eof {
		switch {
		case p.got(semi):
		case p.sym == kwAsm:
			p.fail(p.at, "assembly outside a function is not supported")
		default:
			file.Decls = append(file.Decls, p.declaration(fileScope))
		}
	}
	return file
}

type bailout struct{}

type parser struct {
	file *File
	syms []Sym
	log  *diag.Log

	at  int // the current token, never a pragma
	sym Sym // its symbol
	end int // just past the token before it

	nesting, depth int

	isType   map[string]bool // names whose meaning differs, or once did, from the predeclared one
	shadowed []shadow

	pack  int64
	packs []savedPack
}

// A shadow remembers what a name meant before an inner scope declared it.
type shadow struct {
	name    string
	wasType bool
}

// next moves to the following token and returns the one it leaves.
func (p *parser) next() int {
	left := p.at
	if p.sym == eof {
		return left
	}
	p.end = left + 1
	for p.at++; p.syms[p.at] == pragma; p.at++ {
		p.pragma()
	}
	p.sym = p.syms[p.at]
	return left
}

// after returns the first token after i that is not a pragma.
func (p *parser) after(i int) int {
	if p.syms[i] == eof {
		return i
	}
	for i++; p.syms[i] == pragma; i++ {
	}
	return i
}

func (p *parser) peek() Sym { return p.syms[p.after(p.at)] }

func (p *parser) text(i int) string { return p.file.Tokens[i].Text }

// from returns the span from start to the last token consumed.
func (p *parser) from(start int) Span { return Span{start, max(start, p.end)} }

func (p *parser) got(s Sym) bool {
	if p.sym != s {
		return false
	}
	p.next()
	return true
}

// want consumes s, which an error would call what.
func (p *parser) want(s Sym, what string) int {
	if p.sym != s {
		p.expected(what)
	}
	return p.next()
}

// wantSemi blames the token before a missing semicolon: the one after it is
// usually on another line.
func (p *parser) wantSemi(after string) {
	if p.sym == None {
		p.expected("';'")
	}
	if !p.got(semi) {
		p.fail(p.end-1, "expected ';' after %s", after)
	}
}

func (p *parser) expected(what string) {
	switch p.sym {
	case eof:
		p.fail(max(p.end-1, 0), "expected %s at the end of the file", what)
	case None:
		p.fail(p.at, "stray %+q in the program", p.text(p.at))
	}
	p.fail(p.at, "expected %s, found '%s'", what, p.text(p.at))
}

func (p *parser) fail(tok int, format string, args ...any) {
	p.log.Errorf(p.file.Tokens[tok].Pos, "%s", fmt.Sprintf(format, args...))
	panic(bailout{})
}

// nest and unnest bracket a recursion that counts against MaxNesting.
func (p *parser) nest() {
	p.nesting++
	if p.nesting > MaxNesting {
		p.fail(p.at, "nesting is deeper than the limit of %d levels", MaxNesting)
	}
}

func (p *parser) unnest() { p.nesting-- }

// chain and unchain bracket a recursion that counts against MaxDepth.
func (p *parser) chain() {
	p.depth++
	if p.depth > MaxDepth {
		p.fail(p.at, "chain of operators or statements is longer than the limit of %d", MaxDepth)
	}
}

func (p *parser) unchain() { p.depth-- }

// skipParens skips from an opening parenthesis past its partner.
func (p *parser) skipParens() {
	p.want(lparen, "'('")
	for open := 1; open > 0; p.next() {
		switch p.sym {
		case lparen:
			open++
		case rparen:
			open--
		case eof:
			p.expected("')'")
		}
	}
}

func (p *parser) namesType(name string) bool {
	if is, ok := p.isType[name]; ok {
		return is
	}
	return IsPredeclaredType(name)
}

// declare notes whether the name at tok is a type until its scope closes.
func (p *parser) declare(tok int, isType bool) {
	if tok < 0 {
		return
	}
	if name := p.text(tok); p.namesType(name) != isType {
		p.shadowed = append(p.shadowed, shadow{name, !isType})
		p.isType[name] = isType
	}
}

func (p *parser) openScope() int { return len(p.shadowed) }

func (p *parser) closeScope(mark int) {
	for _, s := range slices.Backward(p.shadowed[mark:]) {
		p.isType[s.name] = s.wasType
	}
	p.shadowed = p.shadowed[:mark]
}

// beginsType reports whether token i can begin a declaration or type name.
func (p *parser) beginsType(i int) bool {
	return p.syms[i] >= Typedef || p.syms[i] == ident && p.namesType(p.text(i))
}
