package explain

import (
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/sym"
)

// A Region is what one access of a work-item touches.
type Region struct {
	Kind    artifact.AccessKind `json:"kind"`
	Formula string              `json:"formula"`
	Pos     artifact.Pos        `json:"pos"`
}

const (
	maxRegions = 32 // of one buffer
	// The characters that a region's place and its conditions may take.
	placeWidth, conditionsWidth = 80, 60
)

// regions lists the distinct regions of some accesses, without those that the launch rules out.
func (p *printer) regions(accesses []*artifact.Access) []Region {
	regions := []Region{}
	for _, a := range accesses {
		if len(regions) == maxRegions {
			break
		}
		r := Region{a.Kind, p.region(a), a.Pos}
		if r.Formula != "" && !slices.Contains(regions, r) {
			regions = append(regions, r)
		}
	}
	return regions
}

// region writes an access: its place, the loops around it and its conditions. It returns
// "" for one that never happens.
func (p *printer) region(a *artifact.Access) string {
	guard := p.plain(a.Guard).Conjuncts()
	once := make(map[*sym.Expr]*sym.Expr) // the counters of loops with one iteration
	for _, c := range guard {
		if c.Op == sym.Less && c.X.Op == sym.Iter && c.Y.Is(1) {
			once[c.X] = p.Const(0)
		}
	}
	var counters []string
	var conditions []*sym.Expr
	for _, c := range guard {
		if c.Op == sym.Reached {
			if !p.Replace(c.X, 0, once).Is(0) {
				counters = append(counters, p.name(c.X))
			}
			continue
		}
		c = p.Replace(c, 0, once)
		switch {
		case c.Is(0):
			return ""
		case !c.Is(1) && !slices.Contains(conditions, c):
			conditions = append(conditions, c)
		}
	}
	offset := p.Replace(p.plain(a.Offset), 0, once)
	text := p.fit(placeWidth, func() string { return p.place(a.Param, offset, p.plain(a.Size)) })
	if len(counters) > 0 {
		text += " for " + strings.Join(counters, ", ") + " from 0"
	}
	if len(conditions) > 0 {
		text += " if " + p.conjunction(conditions)
	}
	return text
}

// conjunction writes as many of some conditions as fit.
func (p *printer) conjunction(conditions []*sym.Expr) string {
	text := p.text(conditions[0], both)
	for _, c := range conditions[1:] {
		longer := text + " && " + p.text(c, both)
		if len(longer) > conditionsWidth {
			return text + " && ..."
		}
		text = longer
	}
	return text
}
