package access

import (
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/sym"
)

// writesOnBothPaths finds the places that are written whichever way a branch
// goes. Neither write alone is certain, but the place is certainly overwritten:
//
//	if (in[i] > 0) out[i] = 1; else out[i] = 2;    // out need not be uploaded
func (a *analysis) writesOnBothPaths(list []artifact.Access) []artifact.Access {
	type write struct {
		param               int
		offset, size, guard *sym.Expr
	}
	written := make(map[write]bool)

	// branch returns the guard of the branch whose other arm also has w, or nil.
	// The branch's condition may make up several links of the chain.
	branch := func(w write) *sym.Expr {
		const links = 5
		other, parent := w, w.guard
		for n := 0; n < links && !parent.Is(1); n++ {
			if parent.Op == sym.And {
				parent = parent.X
			} else {
				parent = a.Const(1)
			}
			other.guard = a.Op(sym.And, parent, a.Not(a.after(parent, w.guard)))
			if written[other] {
				return parent
			}
		}
		return nil
	}

	var both []artifact.Access
	for _, access := range list {
		if access.Kind != artifact.Write || access.Partial || access.Padded || access.Covered {
			continue
		}
		w := write{access.Param, access.Offset, access.Size, access.Guard}
		written[w] = true
		for w.guard = branch(w); w.guard != nil && !written[w]; w.guard = branch(w) {
			written[w] = true
			access.Guard, access.Times = w.guard, 0
			both = append(both, access)
		}
	}
	return both
}
