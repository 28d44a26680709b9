// Package rewrite turns a checked program into the source that devices build:
// the user's own tokens, preprocessed, and edited so that any slice of a launch
// behaves as it would inside the whole range.
//
//	kernel void fill(global int *a) { a[get_global_id(0)] = 1; }
//
// becomes
//
//	kernel void fill(global int *a, hpart_slice hpart_s, long hpart_shift0) {
//	    a = (__global void *)((__global char *)a + hpart_shift0);
//	    a[(get_global_id(0) + hpart_s.item[0])] = 1; }
//
// Package artifact documents the hidden arguments. Every correction is an
// addition, so zeros give the original kernel.
package rewrite

import (
	"strconv"
	"strings"

	"github.com/hpart/hpart/compiler/internal/preprocess"
	"github.com/hpart/hpart/compiler/internal/token"
	"github.com/hpart/hpart/compiler/internal/types"
)

// An edit changes how one token is printed.
type edit struct {
	statements    string // go first, even before a pragma
	before, after string
	replaced      bool
	with          string
}

type rewriter struct {
	tokens  []token.Token
	program *types.Program
	prefix  string // of every hidden name; no name of the user's starts with it
	edits   map[int]*edit
	dropped map[int]int          // the end of each span that is left out, by its start
	sliced  map[*types.Func]bool // takes the slice as a hidden parameter
	queries map[string]bool      // the work-item functions that need a stand-in

	emulations []string // definitions, with # for the number in each name
}

// Source returns the rewritten source of a program that checked without errors.
// It is ASCII, needs no macros or files, and depends on no directory's name.
func Source(files *token.Files, unit preprocess.Result, program *types.Program) string {
	r := &rewriter{
		tokens: unit.Tokens, program: program, prefix: freePrefix(unit.Tokens),
		edits: map[int]*edit{}, queries: map[string]bool{},
	}
	r.dropUnreached()
	r.renameShadows()
	r.emulateCalls()
	r.respell() // before any text is copied
	r.findSliced()
	for _, f := range program.Funcs {
		if r.sliced[f] {
			r.addParameters(f)
			r.correctCalls(f)
		}
		if f.Kernel && f.Def != nil {
			r.shiftPointers(f)
		}
	}
	for _, call := range program.Calls {
		r.passZeros(call)
	}
	r.respell()

	p := printer{files: files}
	p.out.WriteString(r.prelude())
	r.print(&p, r.undefs(unit.Undefined))
	return p.finish()
}

// freePrefix returns "hpart_", or "hpart1_" and so on if the user has such names.
func freePrefix(tokens []token.Token) string {
	taken := map[string]bool{}
	for _, t := range tokens {
		if strings.HasPrefix(t.Text, "hpart") {
			head, _, _ := strings.Cut(t.Text, "_")
			taken[head] = true
		}
	}
	head := "hpart"
	for n := 1; taken[head]; n++ {
		head = "hpart" + strconv.Itoa(n)
	}
	return head + "_"
}

// hidden spells text, in which each '@' stands for the prefix.
func (r *rewriter) hidden(text string) string { return strings.ReplaceAll(text, "@", r.prefix) }

func (r *rewriter) edit(tok int) *edit {
	e := r.edits[tok]
	if e == nil {
		e = new(edit)
		r.edits[tok] = e
	}
	return e
}

func (r *rewriter) replace(tok int, with string) {
	e := r.edit(tok)
	e.replaced, e.with = true, with
}

// is reports whether there is a token at an index, and it is the word or punctuator given.
func (r *rewriter) is(tok int, text string) bool {
	return tok >= 0 && tok < len(r.tokens) && r.tokens[tok].Text == text && r.tokens[tok].Kind != token.Pragma
}

// spell returns tokens as they stand so far, on one line and without pragmas.
func (r *rewriter) spell(start, end int) string {
	var p printer
	for i := start; i < end; i++ {
		if r.tokens[i].Kind != token.Pragma {
			p.token(r.tokens[i], r.edits[i])
		}
	}
	return strings.TrimSpace(p.out.String())
}

// print writes every token that is not dropped.
func (r *rewriter) print(p *printer, undefs []undef) {
	for i := 0; r.tokens[i].Kind != token.EOF; i++ {
		t, e := r.tokens[i], r.edits[i]
		if e != nil && e.statements != "" {
			p.write(e.statements, true)
		}
		if end, ok := r.dropped[i]; ok {
			i = end - 1
			continue
		}
		for ; len(undefs) > 0 && undefs[0].tok <= i; undefs = undefs[1:] {
			p.directive("#undef " + asciiName(undefs[0].name))
		}
		switch {
		case t.Kind != token.Pragma:
			p.moveTo(t.Pos)
			p.token(t, e)
		case pragmaName(t) != "hpart":
			p.pragma(t)
		}
	}
}

// pragmaName returns the first word of a pragma.
func pragmaName(t token.Token) string {
	if end := strings.IndexAny(t.Text, " ("); end >= 0 {
		return t.Text[:end]
	}
	return t.Text
}
