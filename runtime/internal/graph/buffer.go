package graph

import (
	"reflect"
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/address"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// A Buffer is host memory, and the copies of it that devices hold.
//
// Invariant: once all submitted operations have ended, each byte is right in exactly
// the memories whose valid set has it, unless it is lost there. There is at least
// one, or else a pattern gives the byte.
type Buffer struct {
	graph *Graph
	Host  []byte
	// pinned says that Host is, for the device whose Reach covers pinned memory.
	pinned bool

	valid []ledger // for each memory
	lost  []loss
	// windows has, for each device, what it has allocated, in order and disjoint.
	windows [][]*window

	index              partIndex
	named              map[partKey]*part
	bound              map[boundKey]*bound
	weight, keptWeight int

	// patterns has what fills have left, oldest first.
	patterns []*pattern
	// hasImages, versioned and readInPlace say that it has ever had an image object, a Version,
	// and a part that is readInPlace.
	hasImages, versioned, readInPlace bool
	transit                           transit

	adoption
	// transient says that the buffer lasts for one submission.
	transient bool
}

// A loss is bytes of one memory that a failed operation should have written.
type loss struct {
	at  int
	set region.Set
	err error
}

// newBuffer returns a buffer whose contents are in memory, which is not empty.
func (g *Graph) newBuffer(memory []byte) *Buffer {
	b := &Buffer{
		graph: g, Host: memory, valid: make([]ledger, len(g.devices)+1), windows: make([][]*window, len(g.devices)),
		named: map[partKey]*part{}, bound: map[boundKey]*bound{},
	}
	b.valid[host].add(region.Set{b.all()})
	return b
}

func (b *Buffer) all() region.Span { return region.Span{End: int64(len(b.Host))} }

func (b *Buffer) address() uintptr { return address.Of(b.Host) }

func (b *Buffer) whole() *part { return b.part(region.Set{b.all()}) }

// settleAll waits for the operations on a buffer.
func (g *Graph) settleAll(b *Buffer) {
	for at := range b.valid {
		g.settle(b, b.all(), at)
	}
}

// settle waits for the operations on some bytes of one memory.
func (g *Graph) settle(b *Buffer, span region.Span, at int) {
	var users Op
	access{region: b.part(region.Set{span}), at: at, write: true}.follow(&users)
	for _, op := range slices.Backward(users.after) {
		g.wait(op, over)
	}
}

// A bound is a piece's use of an argument, as parts of the buffer that it lies in.
type bound struct {
	in, out *part
	// span must be within one window.
	span region.Span
}

type boundKey struct {
	use    *plan.Use
	offset int64
}

// bind places a use at an offset of the buffer.
func (b *Buffer) bind(use *plan.Use, size, offset int64) *bound {
	key := boundKey{use, offset}
	if known := b.bound[key]; known != nil {
		return known
	}
	in, out := use.Up.Union(use.Partial), use.Down.Union(use.Partial)
	span := spanOf(use, size)
	b.bound[key] = &bound{
		in: b.part(in.Shift(offset)), out: b.part(out.Shift(offset)),
		span: region.Span{Start: span.Start + offset, End: span.End + offset},
	}
	return b.bound[key]
}

// spanOf is a use's window without its rounding, which would make neighbours overlap.
func spanOf(use *plan.Use, size int64) region.Span {
	span := region.Span{Start: use.Window.End - 1, End: use.Window.End}
	if use.Window.Start <= 0 && use.Window.End == size {
		span.Start = 0
	}
	for _, set := range [...]region.Set{use.Up, use.Down, use.Partial} {
		if len(set) > 0 {
			span.Start = min(span.Start, set[0].Start)
		}
	}
	return span
}

// missing returns the bytes of a part that a memory does not hold.
func (p *part) missing(at int) region.Set {
	switch h := &p.in[at]; {
	case !h.known:
		return p.buffer.valid[at].missing(p.set)
	case len(h.stale) > 0:
		return p.buffer.valid[at].missing(common(h.stale, p.set))
	}
	return nil
}

// fetch submits the copies that bring a memory up to date in a part.
func (g *Graph) fetch(p *part, at int) {
	if p == nil {
		return
	}
	missing := p.missing(at)
	// First, since a copy that fails at once takes it back.
	p.in[at].known, p.in[at].stale = true, nil
	if len(missing) > 0 {
		g.bring(p.buffer, missing, at)
	}
}

// bring copies bytes that a memory lacks from wherever they are: from the host if it
// has them, and from a device that has failed only if no other has.
func (g *Graph) bring(b *Buffer, missing region.Set, to int) {
	if len(b.patterns) > 0 {
		rest := b.withoutPatterns(missing)
		g.fillIn(b, missing, to)
		missing = rest
	}
	var upload region.Set
	if to != host {
		upload = b.valid[host].common(missing)
		missing = missing.Subtract(upload)
	}
	if to != host && g.devices[to-1].handle.Info.Node() != "" {
		missing = g.bringFromWriters(b, missing, to)
	}
	for _, wantSound := range [...]bool{true, false} {
		for _, dev := range g.devices {
			from := dev.index + 1
			there := b.valid[from].common(missing)
			if len(there) == 0 || wantSound && !dev.isSound() {
				continue
			}
			missing = missing.Subtract(there)
			if to != host && g.peers(dev, g.devices[to-1]) {
				g.copy(b, there, from, to)
				continue
			}
			g.copy(b, there, from, host)
			if to != host {
				upload = upload.Union(there)
			}
		}
	}
	g.copy(b, upload, host, to)
}

// bringFromWriters copies bytes from the peers that wrote them, and returns the rest.
// Otherwise the first peer to be sent a copy would pass it on to all the others.
func (g *Graph) bringFromWriters(b *Buffer, missing region.Set, to int) region.Set {
	if len(missing) == 0 {
		return nil
	}
	written := make([]region.Set, len(b.valid))
	for _, p := range b.part(missing).near {
		if p.sole > host && p.sole < len(written) {
			written[p.sole] = written[p.sole].Union(p.set)
		}
	}
	// Each starts with its next neighbour, so that not all ask the same peer at once.
	for i := range g.devices {
		dev := g.devices[(to+i)%len(g.devices)]
		from := dev.index + 1
		there := b.valid[from].common(common(missing, written[from]))
		if len(there) > 0 && dev.isSound() && g.peers(dev, g.devices[to-1]) {
			g.copy(b, there, from, to)
			missing = missing.Subtract(there)
		}
	}
	return missing
}

// copied notes that a memory has been sent some bytes.
func (b *Buffer) copied(p *part, set region.Set, to int) {
	b.valid[to].add(set)
	for _, other := range p.near {
		if other.sole != nowhere && other.sole != to {
			other.copied = other.copied.Union(set)
			if len(other.copied) > other.tolerance() {
				other.sole, other.copied = nowhere, nil
			}
		}
	}
}

// tolerance is the runs beyond which exceptions cost more than knowing nothing.
func (p *part) tolerance() int { return len(p.set) + 16 }

// wrote notes that one memory alone now has a part's bytes. It returns those that the
// host had.
func (p *part) wrote(at int) (left region.Set) {
	if p == nil {
		return nil
	}
	p.changed()
	if p.sole == at && len(p.copied) == 0 && p.in[at].known && len(p.in[at].stale) == 0 {
		return nil
	}
	b, elsewhere := p.buffer, p.set
	b.valid[at].add(p.missing(at))
	if len(b.patterns) > 0 {
		b.dropPatterns(b.withHeldGaps(p.set, at))
	}
	if p.sole == at {
		elsewhere = common(p.copied, p.set)
	}
	for m := range b.valid {
		if m == at {
			continue
		}
		gone := b.valid[m].common(elsewhere)
		p.invalidate(gone, m)
		if m == host {
			left = gone
		}
	}
	for _, other := range p.near {
		if other.sole != at {
			other.sole, other.copied = nowhere, nil
		}
	}
	p.sole = at
	p.copied = nil
	p.in[at].known = true
	p.in[at].stale = nil
	return left
}

// invalidate notes that a memory no longer has some of a part's bytes.
func (p *part) invalidate(set region.Set, at int) {
	if len(set) == 0 {
		return
	}
	p.buffer.valid[at].remove(set)
	for _, other := range p.near {
		if h := &other.in[at]; h.known {
			h.stale = h.stale.Union(set)
			if len(h.stale) > other.tolerance() {
				h.known, h.stale = false, nil
			}
		}
	}
}

func (b *Buffer) damaged() bool { return len(b.lost) > 0 }

// written notes the outcome of an operation that was to write some bytes.
func (b *Buffer) written(at int, set region.Set, err error) {
	if b.damaged() {
		for i := range b.lost {
			if l := &b.lost[i]; l.at == at {
				l.set = l.set.Subtract(set)
			}
		}
		b.lost = slices.DeleteFunc(b.lost, func(l loss) bool { return len(l.set) == 0 })
	}
	if err == nil {
		return
	}
	// A task's error may be of a type on which == panics.
	for i := 0; i < len(b.lost) && reflect.ValueOf(err).Comparable(); i++ {
		if l := &b.lost[i]; l.at == at && l.err == err {
			l.set = l.set.Union(set)
			return
		}
	}
	b.lost = append(b.lost, loss{at, set, err})
}

// sound returns the bytes of a set that are not lost in a memory.
func (b *Buffer) sound(at int, set region.Set) region.Set {
	for _, l := range b.lost {
		if l.at == at {
			set = set.Subtract(l.set)
		}
	}
	return set
}

func (b *Buffer) lostIn(at int, set region.Set) error {
	for _, l := range b.lost {
		if l.at == at && l.set.Overlaps(set) {
			return l.err
		}
	}
	return nil
}
