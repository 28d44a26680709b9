package region

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/sym"
)

// Traffic estimates what a device with its own memory needs of one argument to run a slice.
type Traffic struct {
	In, Out int64 // bytes to move to and from the device
	Window  int64 // bytes from the first that it touches to the last
	// Scattered says that writes go where the data says, so that the results of
	// several devices have to be merged or combined.
	Scattered bool
}

// Traffic returns an estimate for each argument. It is cheaper than Footprints
// and never looks at buffer contents.
func (e *Evaluator) Traffic(slice Slice) []Traffic {
	traffic := make([]Traffic, len(e.kernel.Params))
	in, out := e.lists()
	for _, t := range e.touches(slice, nil, false) {
		a := t.access
		t.exact = t.exact && overwrites(a)
		if e.narrowedByScan(a) {
			t.box = e.proportion(slice, a.Param)
		} else if a.Kind != artifact.Read && a.Offset.Uses&(sym.UsesLoad|sym.UsesUnknown) != 0 &&
			t.clip.Len() >= e.launch.Args[a.Param].Size {
			traffic[a.Param].Scattered = true
		}
		if a.Kind != artifact.Read {
			out[a.Param] = append(out[a.Param], t.box)
		}
		if a.Kind != artifact.Write {
			in[a.Param] = append(in[a.Param], t.box)
		}
	}
	for i := range traffic {
		size := e.launch.Args[i].Size
		writes := prepare(out[i], size)
		var exact int64
		for _, b := range writes {
			if b.exact {
				exact += b.bytes()
			}
		}
		written, outHull := volume(writes)
		if exact < written {
			for _, b := range writes {
				if !b.exact {
					in[i] = append(in[i], b)
				}
			}
		}
		read, inHull := volume(prepare(in[i], size))
		traffic[i].In, traffic[i].Out = read, written
		traffic[i].Window = NewSet(inHull, outHull).Hull().Len()
	}
	return traffic
}

// volume estimates the bytes in some boxes, and returns their hull.
func volume(boxes []box) (bytes int64, hull Span) {
	for _, b := range boxes {
		switch {
		case b.bytes() == 0:
		case bytes == 0:
			hull = b.clip
		default:
			hull = Span{min(hull.Start, b.clip.Start), max(hull.End, b.clip.End)}
		}
		bytes += b.bytes()
	}
	return min(bytes, hull.Len()), hull
}

// walksStretch reports whether a loop steps an access on from a place that the
// data gives, as along a row of a sparse matrix.
func walksStretch(a *artifact.Access) bool {
	const both = sym.UsesLoad | sym.UsesIter
	offset := a.Offset
	walks := offset.Uses&(both|sym.UsesUnknown) == both
	if walks {
		offset.Walk(make(map[*sym.Expr]bool), func(x *sym.Expr) bool {
			walks = walks && (x.Op != sym.Load || x.X.Uses&sym.UsesIter == 0)
			return x.Uses&both == both
		})
	}
	return walks
}

// narrowedByScan reports whether Footprints will look up the ends of the
// stretches that an access walks.
func (e *Evaluator) narrowedByScan(a *artifact.Access) bool {
	if !walksStretch(a) {
		return false
	}
	for i, p := range e.kernel.Params {
		if slices.Contains(p.Indexes, a.Param) && !WorthScanning(e.kernel, e.launch, i) {
			return false
		}
	}
	return true
}

// proportion returns the part of a buffer that a slice has if all get equal amounts.
func (e *Evaluator) proportion(slice Slice, param int) box {
	share := float64(slice.Items()) / float64(e.launch.Whole().Items())
	n := int64(share * float64(e.launch.Args[param].Size))
	return box{length: n, clip: Span{0, n}}
}
