package cgen

// Cutting at barriers. A gang runs up to a barrier, notes which one, and gives way
// to the next gang of its group; when all have, each goes on from where it stopped.
// So a region between barriers is a loop over the group, wherever the barriers stand.
// Only values that live across one are stored for each gang.

import (
	"slices"
	"sort"

	"github.com/hpart/hpart/compiler/internal/native/ir"
)

// Cut finds what must be kept across barriers.
func (p *Plan) Cut() {
	if len(p.barriers) == 0 {
		return
	}
	around := map[*ir.Stmt]bool{}
	for _, barrier := range p.barriers {
		for s := barrier.Parent; s != nil; s = s.Parent {
			around[s] = true
			p.keepMasks = p.keepMasks || p.Shapes.Diverges(s) && (s != p.Body || p.returnsEarly())
		}
	}
	for _, v := range p.ordered {
		pl := p.values[v]
		if pl.level != inBody || pl.inline {
			continue
		}
		pl.kept = v.IsPhi() && v.Def.Kind == ir.Block && around[v.Def] && p.Shapes.Diverges(v.Def)
		pl.kept = pl.kept || slices.ContainsFunc(pl.uses, func(use slot) bool { return p.crosses(pl.at, use, around) })
	}
}

// returnsEarly reports whether some lanes may return while others have a barrier before them.
func (p *Plan) returnsEarly() bool {
	last := p.barriers[len(p.barriers)-1]
	for last.Parent != p.Body {
		last = last.Parent
	}
	return slices.ContainsFunc(p.Body.Jumps, func(jump *ir.Stmt) bool {
		return jump.Inside(last) || p.numbers[p.slots[jump]] < p.numbers[p.slots[last]]
	})
}

// crosses reports whether a barrier can run between a value's definition and a use of it.
func (p *Plan) crosses(def, use slot, around map[*ir.Stmt]bool) bool {
	for s := use.owner; !def.owner.Inside(s); s = s.Parent {
		if s.Kind == ir.Loop && around[s] {
			return true
		}
	}
	next := sort.Search(len(p.barriers), func(i int) bool { return p.numbers[p.slots[p.barriers[i]]] >= p.numbers[def] })
	return next < len(p.barriers) && p.numbers[p.slots[p.barriers[next]]] < p.numbers[use]
}

// Describe says where a value is computed, for a dump.
func (p *Plan) Describe(v *ir.Value) string {
	switch pl := p.values[v]; {
	case pl == nil:
		return ""
	case pl.kept:
		return " [kept across a barrier]"
	case pl.level == perLaunch:
		return " [once]"
	}
	return ""
}
