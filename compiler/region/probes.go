package region

import (
	"cmp"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Probes records the buffer contents on which footprints rest.
type Probes struct {
	probes []probe
	found  []interval
	// The probes of a plan overlap many times over. Pieces cuts them at all their
	// ends, so that each value is read once: probe i is pieces[from[i]:to[i]].
	pieces   []probe
	from, to []int
}

// pieceLength is the most values in a piece: enough to be worth a goroutine.
const pieceLength = 1 << 16

// compareProbes orders probes by the row of values that they lie in, then by place.
func compareProbes(p, q probe) int { return cmp.Or(compareRows(p, q), cmp.Compare(p.start, q.start)) }

func compareRows(p, q probe) int {
	return cmp.Or(cmp.Compare(p.param, q.param), cmp.Compare(p.typ.String(), q.typ.String()),
		cmp.Compare(p.stride, q.stride), cmp.Compare(p.start%p.stride, q.start%q.stride))
}

// after returns an empty probe where p stops.
func (p probe) after() probe {
	p.start = p.start + p.count*p.stride
	p.count = 0
	return p
}

// Probes returns the buffer contents that Footprints and Check have consulted.
func (e *Evaluator) Probes() Probes {
	if len(e.scans.found) == 0 {
		return Probes{}
	}
	p := Probes{probes: slices.SortedFunc(maps.Keys(e.scans.found), compareProbes)}
	ends := make([]probe, 0, 2*len(p.probes))
	for _, at := range p.probes {
		ends = append(ends, at, at.after())
		p.found = append(p.found, e.scans.found[at])
	}
	slices.SortFunc(ends, compareProbes)
	open := 0
	for i, piece := range ends {
		open++
		if piece.count == 0 {
			open -= 2
		}
		for open > 0 && piece.start < ends[i+1].start {
			piece.count = min((ends[i+1].start-piece.start)/piece.stride, pieceLength)
			p.pieces = append(p.pieces, piece)
			piece = piece.after()
		}
	}
	for _, at := range p.probes {
		from, _ := slices.BinarySearchFunc(p.pieces, at, compareProbes)
		to, _ := slices.BinarySearchFunc(p.pieces, at.after(), compareProbes)
		p.from = append(p.from, from)
		p.to = append(p.to, to)
	}
	return p
}

// Len returns the number of places looked at.
func (p Probes) Len() int { return len(p.probes) }

// Values returns how many numbers Hold reads.
func (p Probes) Values() (n int64) {
	for _, piece := range p.pieces {
		n += piece.count
	}
	return n
}

// Hold reports whether the footprints are also right for these arguments, which
// must have the sizes of the original ones.
func (p Probes) Hold(args []Arg) bool {
	for _, piece := range p.pieces {
		if int64(len(args[piece.param].Data)) < piece.end() {
			return false
		}
	}
	ranges := make([]interval, len(p.pieces))
	var taken atomic.Int64
	scan := func() {
		for i := int(taken.Add(1)) - 1; i < len(ranges); i = int(taken.Add(1)) - 1 {
			ranges[i] = p.pieces[i].scan(args[p.pieces[i].param].Data)
		}
	}
	var group sync.WaitGroup
	for range min(int64(runtime.GOMAXPROCS(0)), p.Values()/pieceLength) - 1 {
		group.Go(scan)
	}
	scan()
	group.Wait()

	for i, found := range p.found {
		now := ranges[p.from[i]]
		for _, r := range ranges[p.from[i]:p.to[i]] {
			now = now.hull(r)
		}
		if now != found {
			return false
		}
	}
	return true
}
