package rewrite

// Functions that no kernel reaches are left out: a file that includes a large
// library then builds much faster on each device.
//
// Reachability goes by names, not by resolved calls, so it also covers mentions
// in types and attributes. Invariant: every function whose name stands in the
// text that is kept, is kept.

import (
	"github.com/hpart/hpart/compiler/internal/token"
	"github.com/hpart/hpart/compiler/internal/types"
)

func (r *rewriter) dropUnreached() {
	r.dropped = map[int]int{}
	unreached := map[string][]types.Span{}
	for _, f := range r.program.Funcs {
		for _, d := range f.Decls {
			if span, ok := r.removable(d); ok && !f.Kernel {
				r.dropped[span.Start] = span.End
				unreached[f.Name] = append(unreached[f.Name], span)
			}
		}
	}
	if len(unreached) == 0 {
		return
	}
	work := []types.Span{{Start: 0, End: len(r.tokens)}}
	for len(work) > 0 {
		span := work[len(work)-1]
		work = work[:len(work)-1]
		for i := span.Start; i < span.End; i++ {
			if r.tokens[i].Kind != token.Ident {
				continue
			}
			if end, ok := r.dropped[i]; ok {
				i = end - 1
				continue
			}
			name := r.tokens[i].Text
			for _, reached := range unreached[name] {
				delete(r.dropped, reached.Start)
				work = append(work, reached)
			}
			delete(unreached, name)
		}
	}
}

// removable returns the tokens of a declaration, if the rest of the file means
// the same without them.
func (r *rewriter) removable(d *types.FuncDecl) (types.Span, bool) {
	span := d.Span
	before := span.Start - 1
	for before >= 0 && r.tokens[before].Kind == token.Pragma {
		before--
	}
	if before >= 0 && !r.is(before, ";") && !r.is(before, "}") || r.tokens[span.Start].Kind != token.Ident {
		return span, false
	}
	for i := span.Start; i < d.NameTok; i++ {
		switch r.tokens[i].Text {
		case "struct", "union", "enum", ",": // may declare something else too
			return span, false
		}
	}
	for _, t := range r.tokens[span.Start:span.End] {
		if t.Kind == token.Pragma && (pragmaName(t) == "OPENCL" || pragmaName(t) == "pack") {
			return span, false
		}
	}
	if d.Lbrace < 0 {
		span.End++
		return span, r.is(d.End, ";")
	}
	return span, true
}
