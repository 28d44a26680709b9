package preprocess

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/token"
)

// pragmaOperator handles _Pragma("..."), whose name has been read.
func (p *preprocessor) pragmaOperator(name pptoken) {
	var operand pptoken
	ok := p.expanded().sym == '('
	if ok {
		operand = p.expanded()
		ok = operand.kind == token.String && p.expanded().sym == ')'
	}
	if !ok {
		p.errorf(name.pos, "_Pragma takes one string literal in parentheses")
		return
	}
	p.spend(name.pos, len(p.text(operand))/4)
	if t := p.pragma(name, p.tokenize(destringize(p.text(operand)), name.pos)); t.kind == token.Pragma {
		p.emit(t)
	}
}

// pragma obeys a pragma that is meant for the preprocessor, and returns any
// other as one token.
func (p *preprocessor) pragma(at pptoken, line []pptoken) pptoken {
	word := func(i int) string {
		if i < len(line) {
			return p.text(line[i])
		}
		return ""
	}
	// How many words name the pragma; macros expand after them. Devices get no
	// macros, so this must cover every pragma in which their compilers expand them.
	literal := len(line)
	switch first := word(0); first {
	case "":
		return pptoken{}
	case "once":
		p.markOnce(p.lex.source)
		return pptoken{}
	case "push_macro", "pop_macro":
		if len(line) < 4 || line[2].kind != token.String || word(2) == `""` {
			p.errorf(at.pos, `#pragma %s takes a macro's name in quotes, as in %s("NAME")`, first, first)
		} else {
			p.saveOrRestore(first == "push_macro", destringize(word(2)))
		}
		return pptoken{}
	case "unroll", "nounroll", "unroll_and_jam", "nounroll_and_jam", "pack", "hpart", "message",
		"ivdep", "ii", "loop_coalesce", "max_concurrency", "omp":
		literal = 1
	case "GCC", "clang":
		switch word(1) {
		case "loop", "unroll":
			literal = 2
		case "error":
			p.errorf(at.pos, "%s", p.spell(line[2:], spellAsWritten))
			return pptoken{}
		case "system_header", "dependency", "poison", "__debug":
			return pptoken{}
		}
	}
	if literal < len(line) {
		line = slices.Concat(line[:literal], p.expandLine(line[literal:]))
	}
	return p.synthesize(token.Pragma, p.spell(line, spellApart), pptoken{pos: at.pos, flags: spaced})
}

func (p *preprocessor) saveOrRestore(save bool, name string) {
	id := p.intern(name)
	s, stack := &p.symbols.all[id], p.pushed[id]
	if save {
		p.pushed[id] = append(stack, s.macro)
	} else if n := len(stack); n > 0 {
		s.macro = stack[n-1]
		p.pushed[id] = stack[:n-1]
		s.undefined = s.undefined && s.macro == nil
	}
}
