package rewrite

// Edits that make every device read the source as the checker has.

import (
	"cmp"
	"slices"

	"github.com/hpart/hpart/compiler/internal/token"
	"github.com/hpart/hpart/compiler/internal/types"
)

// respell applies the checker's spellings, and drops any other edit inside them.
func (r *rewriter) respell() {
	outerLast := func(a, b types.Spelling) int { return cmp.Compare(a.End-a.Start, b.End-b.Start) }
	for _, s := range slices.SortedStableFunc(slices.Values(r.program.Spellings), outerLast) {
		for i := s.Start; i < s.End; i++ {
			if r.tokens[i].Kind != token.Pragma {
				e := r.edit(i)
				*e = edit{statements: e.statements, replaced: true}
			}
		}
		r.replace(s.Start, s.Text)
	}
}

// renameShadows renames the functions that have the name of a builtin. A program
// defines one where it takes a device to lack it, and another device may have it.
func (r *rewriter) renameShadows() {
	renamed := func(f *types.Func) bool { return f != nil && f.Shadows && f.Defined() && !f.Kernel }
	rename := func(calls []*types.Call) {
		for _, call := range calls {
			if renamed(call.Func) {
				r.replace(call.NameTok, r.prefix+"own_"+call.Func.Name)
			}
		}
	}
	rename(r.program.Calls)
	for _, f := range r.program.Funcs {
		rename(f.Calls)
		if renamed(f) {
			for _, d := range f.Decls {
				r.replace(d.NameTok, r.prefix+"own_"+f.Name)
			}
		}
	}
}

// wideCheck fails the build on a device that would compute with 64 bits what the
// others compute with 128.
const wideCheck = "typedef char @long_long_must_have_128_bits[sizeof(1LL) == 16 ? 1 : -1];\n"
