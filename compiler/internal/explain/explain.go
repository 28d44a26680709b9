// Package explain puts the analysis of a kernel into words: the formula of each
// access and count, and the strategy that the form of the addresses leads one to expect.
package explain

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/sym"
	"github.com/hpart/hpart/compiler/region"
)

// A Buffer is the account of a buffer or image argument.
type Buffer struct {
	Name     string `json:"name"`
	Strategy string `json:"strategy"`
	// WholeMerge says that a write can land anywhere, so that all of it is merged.
	WholeMerge bool     `json:"whole_merge"`
	Regions    []Region `json:"regions"`
	// Notes are what slows a split.
	Notes []artifact.Note `json:"notes,omitempty"`
}

// A Region is what one access of a work-item touches.
type Region struct {
	Kind    artifact.AccessKind `json:"kind"`
	Formula string              `json:"formula"`
	Pos     artifact.Pos        `json:"pos"`
}

// maxRegions is how many regions of one buffer are listed.
const maxRegions = 32

// Kernel returns what keeps a kernel on one device, the account of each of its
// buffers and images, and its operation counts. The launch may be nil.
func Kernel(k *artifact.Kernel, launch *region.Launch) (blockers []artifact.Note, buffers []Buffer, counts []Count) {
	launch = withGroups(k, launch)
	p, cuts := newPrinter(k), &halves{kernel: k, launch: launch}
	blockers = slices.Clone(k.Blockers)
	for i := range k.Params {
		param := &k.Params[i]
		if !param.IsBuffer() && param.Kind != artifact.Image {
			continue
		}
		buffer := Buffer{Name: param.Name, Strategy: unused, Regions: []Region{}}
		var accesses []*access
		for _, a := range k.Accesses {
			if a.Param == i && !a.Covered {
				accesses = append(accesses, open(a))
			}
		}
		for _, a := range accesses[:min(len(accesses), maxRegions)] {
			if r := (Region{a.Kind, p.region(a), a.Pos}); !slices.Contains(buffer.Regions, r) {
				buffer.Regions = append(buffer.Regions, r)
			}
		}
		j := judge{kernel: k, param: param, buffer: &buffer, halves: cuts}
		j.judge(accesses)
		blockers, buffers = append(blockers, j.blockers...), append(buffers, buffer)
	}
	if race := findRace(k, launch); race != nil {
		blockers = append(blockers, *race)
	}
	return blockers, buffers, p.operationCounts()
}

// An access has its formulas at hand.
type access struct {
	artifact.Access
	sym.Formulas
}

func open(a artifact.Access) *access { return &access{a, sym.Open(a.Where)} }
