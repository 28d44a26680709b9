package graph

import (
	"slices"

	"github.com/hpart/hpart/compiler/region"
)

// A part is a set of a buffer's bytes that some operation has touched.
//
// Programs touch the same sets again and again, and a tile of a matrix is hundreds of
// runs. So each set is compared with the others once, when it is first seen, and what
// is known of it is kept with it. A warm launch then looks at no runs at all.
type part struct {
	buffer *Buffer
	set    region.Set
	hull   region.Span
	band   band
	// near has the parts that share a byte with it, itself among them.
	near []*part
	in   []history // for each memory

	// If sole is not nowhere, no memory but that one holds any of the part's
	// bytes, other than those in copied.
	sole   int
	copied region.Set

	// readInPlace says that a kernel has read its present contents in the host's memory.
	readInPlace bool
	// version is 0 unless Version has given its present contents a number.
	version       uint64
	cachedStrides []stride
}

// Memories are numbered from the host's; each device's is one more than the device.
const (
	nowhere = -1
	host    = 0
)

// A history is what has happened to a part in one memory.
type history struct {
	// writer and readers are the operations that touched exactly this part and may not
	// have ended. Whatever touched its bytes before the one numbered wrote, precedes that.
	writer  *Op
	wrote   int64
	readers []*Op
	// If known, the memory holds all of the part's bytes, other than those in stale.
	known bool
	stale region.Set
}

// mixer spreads the bits of a hash.
const mixer = 0x9E3779B97F4A7C15

type partKey struct {
	hull region.Span
	hash uint64
}

// part returns the buffer's part for a set, or nil for an empty one.
func (b *Buffer) part(set region.Set) *part {
	if len(set) == 0 {
		return nil
	}
	key := partKey{hull: set.Hull()}
	for _, span := range set {
		key.hash = ((key.hash+uint64(span.Start))*mixer + uint64(span.End)) * mixer
	}
	for ; b.named[key] != nil; key.hash++ {
		if p := b.named[key]; slices.Equal(p.set, set) {
			return p
		}
	}
	p := &part{buffer: b, set: slices.Clone(set), hull: key.hull, band: bandOf(set), in: make([]history, len(b.valid)), sole: nowhere}
	b.named[key] = p
	b.link(p)
	return p
}

func (b *Buffer) link(p *part) {
	p.near = append(p.near[:0], p)
	for other := range b.index.candidates(p) {
		if meet(p.hull, other.hull) && within(other.set, p.hull).Overlaps(within(p.set, other.hull)) {
			p.near, other.near = append(p.near, other), append(other.near, p)
			b.weight += 2
		}
	}
	b.index.add(p)
	b.weight += partWeight + len(p.set)/4
}

// A buffer forgets its idle parts when they and their links weigh too much.
const (
	partWeight = 32
	maxWeight  = 1 << 19
	maxBound   = 1 << 16
)

func (b *Buffer) tidy() {
	if b.weight <= max(maxWeight, 2*b.keptWeight) && len(b.bound) <= maxBound {
		return
	}
	b.index, b.weight = nil, 0
	clear(b.bound)
	old := b.named
	b.named = map[partKey]*part{}
	for key, p := range old {
		if p.busy() {
			b.named[key], p.near = p, nil
			b.link(p)
		}
	}
	b.keptWeight = b.weight
}

func (p *part) busy() bool {
	for i := range p.in {
		if p.in[i].writer.isOpen() || slices.ContainsFunc(p.in[i].readers, (*Op).isOpen) {
			return true
		}
	}
	return false
}

// An access is an operation's use of a part in one memory. One that writes replaces
// every byte; an operation that also needs the old ones has a second access.
type access struct {
	region *part
	at     int
	write  bool
	// image, if not nil, is what the operation uses in the place of the memory's window.
	image *image
}

func (op *Op) reads(p *part, at int)  { op.access(access{region: p, at: at}) }
func (op *Op) writes(p *part, at int) { op.access(access{region: p, at: at, write: true}) }

func (op *Op) access(a access) {
	if a.region != nil {
		op.accesses = append(op.accesses, a)
	}
}

// follow makes op follow the operations that conflict with the access.
func (a access) follow(op *Op) {
	since := a.region.in[a.at].wrote
	for _, p := range a.region.near {
		h := &p.in[a.at]
		if h.writer != nil && h.wrote >= since {
			if h.writer.state == over {
				h.writer = nil
			} else {
				op.follow(h.writer)
			}
		}
		for i := len(h.readers) - 1; a.write && i >= 0 && h.readers[i].id > since; i-- {
			if h.readers[i].state != over {
				op.follow(h.readers[i])
			} else if i == len(h.readers)-1 {
				h.readers[i], h.readers = nil, h.readers[:i]
			}
		}
	}
}

// isHeldUp reports whether an operation that conflicts with an access to the part may not have ended.
func (p *part) isHeldUp(at int, write bool) bool {
	return slices.ContainsFunc(p.near, func(other *part) bool {
		h := &other.in[at]
		return h.writer.isOpen() || write && slices.ContainsFunc(h.readers, (*Op).isOpen)
	})
}

func (op *Op) isOver() bool { return op.state == over }

func (op *Op) isOpen() bool { return op != nil && op.state != over }

func (op *Op) follow(earlier *Op) {
	const recent = 4 // a duplicate does no harm
	if !slices.Contains(op.after[max(len(op.after)-recent, 0):], earlier) {
		op.after = append(op.after, earlier)
	}
}

// record enters the access in the part's history.
func (a access) record(op *Op) {
	h := &a.region.in[a.at]
	last := len(h.readers) - 1
	switch {
	case a.write:
		clear(h.readers)
		h.writer = op
		if op.unrecorded {
			h.writer = nil
		}
		h.wrote = op.id
		h.readers = h.readers[:0]
	case op.state == over || h.writer == op:
	case last >= 0 && (h.readers[last].state == over || op.state == started && h.readers[last].state == started && op.stream != nil && h.readers[last].stream == op.stream):
		h.readers[last] = op
	default:
		if len(h.readers) == cap(h.readers) {
			h.readers = slices.DeleteFunc(h.readers, (*Op).isOver)
		}
		h.readers = append(h.readers, op)
	}
}
