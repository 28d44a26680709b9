package explain

import (
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
)

// The form of an address does not show all its bounds, such as those of a guard or of a
// clamp. So before a buffer is said to be merged, usual launches are cut in two, and the
// bytes of the halves are compared.

// halves has the footprints of pairs of halves, once they are asked for.
type halves struct {
	kernel *artifact.Kernel
	pairs  [][2][]region.Footprint
	cut    bool
}

// keepApart reports whether some cut gives both halves bytes of a buffer to write, and none the same.
func (h *halves) keepApart(param int) bool {
	if !h.cut {
		h.cutAll()
	}
	for _, pair := range h.pairs {
		a, b := changed(pair[0][param]), changed(pair[1][param])
		if len(a) > 0 && len(b) > 0 && !a.Overlaps(b) {
			return true
		}
	}
	return false
}

func changed(f region.Footprint) region.Set {
	bytes := f.Write
	for _, atomic := range f.Atomics {
		bytes = bytes.Union(atomic.Bytes)
	}
	return bytes
}

func (h *halves) cutAll() {
	h.cut = true
	dims := dimensions(h.kernel)
	for _, values := range argumentsFor(h.kernel) {
		h.cutUp(usualLaunch(h.kernel, dims, groupsFor(h.kernel, dims)[0], values))
	}
}

func (h *halves) cutUp(l *region.Launch) {
	e := region.New(h.kernel, l)
	for d := range l.Dims {
		middle := l.Global[d] / l.Local[d] / 2 * l.Local[d]
		if middle == 0 {
			continue
		}
		first, second := l.Whole(), l.Whole()
		first.Hi[d] = middle
		second.Lo[d] = middle
		h.pairs = append(h.pairs, [2][]region.Footprint{e.Footprints(first), e.Footprints(second)})
	}
}
