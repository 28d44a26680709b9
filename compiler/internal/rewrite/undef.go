package rewrite

// A device preprocesses the source again, with macros of its own. A name that
// was no macro here must not become one there.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/internal/preprocess"
	"github.com/hpart/hpart/compiler/internal/token"
	"github.com/hpart/hpart/compiler/internal/types"
)

// An undef is an #undef to print before a token.
type undef struct {
	name string
	tok  int
}

// undefs returns, in order, an #undef for each name that the user undefined and
// then used, or took for their own although some device defines it.
func (r *rewriter) undefs(undefined map[string]int) []undef {
	first := map[string]int{}
	for name, tok := range undefined {
		first[name] = tok
	}
	delete(first, "defined")
	variables := map[int]bool{}
	note := func(vars []*types.Var) {
		for _, v := range vars {
			if preprocess.DeviceMayDefine(v.Name) {
				variables[v.NameTok] = true
			}
		}
	}
	note(r.program.Globals)
	for _, f := range r.program.Funcs {
		note(f.Params)
		note(f.Locals)
		for _, call := range f.Calls {
			if call.Builtin != nil { // some devices make macros of builtins, and need them
				delete(first, r.tokens[call.NameTok].Text)
			}
		}
	}
	for i, t := range r.tokens {
		if t.Kind != token.Ident || !preprocess.DeviceMayDefine(t.Text) {
			continue
		}
		// The constants of half are the device's, unless the user declares them.
		mayBeStandard := strings.HasPrefix(t.Text, "HALF_") || strings.HasPrefix(t.Text, "M_")
		if _, seen := first[t.Text]; !seen && (!mayBeStandard || variables[i] || r.is(i+1, "=")) {
			first[t.Text] = i
		}
	}
	var list []undef
	for name, tok := range first {
		list = append(list, undef{name, tok})
	}
	slices.SortFunc(list, func(a, b undef) int { return cmp.Compare(a.tok, b.tok) })
	return list
}
