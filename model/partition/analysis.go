package partition

import (
	"maps"
	"math"
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/internal/balance"
	"github.com/hpart/hpart/model/internal/operations"
)

// An analysis answers what boxes of a problem's launch move.
type analysis struct {
	*Problem
	evaluator *region.Evaluator
	// shares sum to 1, and active lists the devices that have one.
	shares []float64
	active []int
	feeds  []feed
	// known caches uses.
	known map[region.Slice][]use
}

// A use is the bytes of one parameter that a box needs before it runs, and may change.
type use struct{ in, out region.Set }

// A feed says that a step reads through one parameter what the last wrote through another.
type feed struct{ reader, writer int }

// A volume is the size of some sets of bytes.
type volume struct{ bytes, runs float64 }

func (v *volume) add(set region.Set) {
	v.bytes += float64(set.Bytes())
	v.runs += float64(len(set))
}

func (p *Problem) analyse() *analysis {
	a := &analysis{Problem: p, evaluator: region.New(p.Kernel, p.Launch), known: make(map[region.Slice][]use)}
	for _, share := range p.Shares {
		if !(share > 0) {
			share = 0
		}
		a.shares = append(a.shares, min(share, math.MaxFloat32)) // so that the sum is finite
	}
	balance.Normalize(a.shares)
	for d, share := range a.shares {
		if share > 0 {
			a.active = append(a.active, d)
		}
	}
	if p.Resident {
		a.findFeeds()
	}
	return a
}

// findFeeds takes the feeds from Problem.Feeds, or guesses them as its comment says.
func (a *analysis) findFeeds() {
	traffic := a.evaluator.Traffic(a.Launch.Whole())
	for _, writer := range slices.Sorted(maps.Keys(a.Feeds)) {
		reader := a.Feeds[writer]
		if min(reader, writer) >= 0 && max(reader, writer) < len(traffic) {
			a.feeds = append(a.feeds, feed{reader, writer})
		}
	}
	if a.Feeds != nil {
		return
	}
	for reader := range traffic {
		writer := reader
		for i := 0; traffic[writer].Out == 0 && i < len(traffic); i++ {
			if a.Launch.Args[i].Size == a.Launch.Args[reader].Size {
				writer = i
			}
		}
		if traffic[writer].Out > 0 && traffic[reader].In > 0 {
			a.feeds = append(a.feeds, feed{reader, writer})
		}
	}
}

// uses returns a use for each parameter. Bytes that may stay unwritten are needed
// too, since they go back with the rest.
func (a *analysis) uses(box region.Slice) []use {
	if uses, ok := a.known[box]; ok {
		return uses
	}
	uses := make([]use, len(a.Kernel.Params))
	for i, f := range a.evaluator.Footprints(box) {
		u := use{f.Read.Union(f.Write.Subtract(f.MustWrite)), f.Write}
		for _, atomic := range f.Atomics {
			u = use{u.in.Union(atomic.Bytes), u.out.Union(atomic.Bytes)}
		}
		uses[i] = u
	}
	a.known[box] = uses
	return uses
}

// oneShot returns what a box takes from the host's memory, and gives back.
func (a *analysis) oneShot(box region.Slice) (in, out volume) {
	for _, u := range a.uses(box) {
		in.add(u.in)
		out.add(u.out)
	}
	return in, out
}

// moved returns what a box costs the problem: its halos, if the data is resident.
func (a *analysis) moved(box region.Slice) (v volume) {
	if !a.Resident {
		in, out := a.oneShot(box)
		return volume{in.bytes + out.bytes, in.runs + out.runs}
	}
	uses := a.uses(box)
	for _, f := range a.feeds {
		v.add(uses[f.reader].in.Subtract(uses[f.writer].out))
	}
	return v
}

// operations returns those of the mean work-item.
func (a *analysis) operations() float64 {
	counts := a.evaluator.Profile().Counts
	return operations.Count(&counts)
}

// slabDims returns the dimensions that can be cut, the last first; or, if none can, the first.
func (a *analysis) slabDims() (dims []int) {
	for dim := a.Launch.Dims - 1; dim >= 0; dim-- {
		if a.Launch.Global[dim] > max(a.Launch.Local[dim], 1) || dim == 0 && dims == nil {
			dims = append(dims, dim)
		}
	}
	return dims
}

// groups returns the number of whole work-groups along a dimension.
func (a *analysis) groups(dim int) int64 { return a.Launch.Global[dim] / max(a.Launch.Local[dim], 1) }

// length returns a box's work-items along a dimension.
func length(box region.Slice, dim int) float64 { return float64(box.Hi[dim] - box.Lo[dim]) }

// middle narrows a box to about one part in so many, in the middle of a dimension.
func (a *analysis) middle(box region.Slice, dim int, parts int64) region.Slice {
	extent := a.Launch.Global[dim]
	group := max(a.Launch.Local[dim], 1)
	items := max(a.groups(dim)/parts, 1) * group
	box.Lo[dim] = max(extent-items, 0) / 2 / group * group
	box.Hi[dim] = min(box.Lo[dim]+items, extent)
	return box
}

// probes returns two numbers of parts for middle. Small boxes are quick to analyse.
func (a *analysis) probes(dim int) [2]int64 {
	const mostParts = 16
	n := min(max(a.groups(dim)/2, 1), mostParts)
	return [2]int64{n, 2 * n}
}

// A surface is the bytes that a box moves, as a function of its width w across the
// columns and its height h along them: area*w*h + width*w + height*h + fixed. A tile of a
// matrix product reads in proportion to w and to h; a stencil's halos are too.
type surface struct{ area, width, height, fixed float64 }

// surface returns the surface through the bytes of up to four boxes in the middle of the range.
func (a *analysis) surface(across, along int) surface {
	var w, h [2]float64
	var bytes [2][2]float64
	for i, columns := range a.probes(across) {
		for j, rows := range a.probes(along) {
			box := a.middle(a.middle(a.Launch.Whole(), across, columns), along, rows)
			w[i] = length(box, across)
			h[j] = length(box, along)
			bytes[i][j] = a.moved(box).bytes
		}
	}
	// A dimension of one work-group gives one size twice. Take an empty box to move nothing.
	if w[0] == w[1] {
		w[1] = 0
		bytes[1] = [2]float64{}
	}
	if h[0] == h[1] {
		h[1] = 0
		bytes[0][1] = 0
		bytes[1][1] = 0
	}
	var s surface
	s.area = (bytes[0][0] - bytes[0][1] - bytes[1][0] + bytes[1][1]) / ((w[0] - w[1]) * (h[0] - h[1]))
	s.width = (bytes[0][1]-bytes[1][1])/(w[0]-w[1]) - s.area*h[1]
	s.height = (bytes[1][0]-bytes[1][1])/(h[0]-h[1]) - s.area*w[1]
	s.fixed = bytes[1][1] - s.area*w[1]*h[1] - s.width*w[1] - s.height*h[1]
	return surface{max(s.area, 0), max(s.width, 0), max(s.height, 0), max(s.fixed, 0)}
}
