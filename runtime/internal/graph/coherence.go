package graph

import (
	"iter"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// peers reports whether two devices can copy to each other without the host.
func (g *Graph) peers(a, b *deviceState) bool {
	first, err := a.handle.Context()
	second, other := b.handle.Context()
	return err == nil && other == nil && first == second
}

// copy submits the operations that send bytes from one memory to another, whose
// windows must hold them.
func (g *Graph) copy(b *Buffer, set region.Set, from, to int) {
	for source, set := range b.byWindow(set, from) {
		for target, set := range b.byWindow(set, to) {
			stages := b.stages(set, from)
			if stages == nil {
				g.send(b, set, source, target, false)
			}
			for _, set := range stages {
				g.send(b, set, source, target, true)
			}
		}
	}
}

// stages cuts a large set that many unfinished operations are writing, so that what is
// finished early need not wait for the rest. It returns nil for any other.
func (b *Buffer) stages(set region.Set, at int) []region.Set {
	const manyWriters, maxStages = 8, 16
	writers := 0
	count := min(set.Bytes()/smallCopy, maxStages)
	if count > 1 {
		for _, p := range b.part(set).near {
			if w := p.in[at].writer; w != nil && w.state != over {
				writers++
			}
		}
	}
	if writers < manyWriters {
		return nil
	}
	return cutEvenly(set, count)
}

// cutEvenly cuts a set where its hull falls into count parts, each a whole number of pages.
func cutEvenly(set region.Set, count int64) (all []region.Set) {
	hull := set.Hull()
	for step := (hull.Len()/count + 4095) &^ 4095; hull.Len() > 0; hull.Start += step {
		if stage := common(set, region.Set{{Start: hull.Start, End: hull.Start + step}}); len(stage) > 0 {
			all = append(all, stage)
		}
	}
	return all
}

// send submits one copy between two windows, either of which may be the host's.
func (g *Graph) send(b *Buffer, set region.Set, source, target *window, staged bool) {
	from, to := source.at(), target.at()
	moved := set
	if !g.awaitsUser() { // or the gaps could tie other bytes to a task, which may wait for them
		moved = b.bridge(set, from)
	}
	p := b.part(moved)
	b.copied(p, set, to)
	op := g.transfer(p, source, target)
	op.writes(p, to)
	op.isStage = staged
	op.copy.booking = booking{p, from, to}
	g.submit(op)
}

// A copyState is what a copy's operation has that others lack, in one allocation.
type copyState struct {
	// booking has a part if the copy only spreads bytes, and can be taken back.
	booking
	// lostRanges has the lost bytes among those that the copy read. It passes them on as
	// lost, and the others as sound. If lostRanges is nil, any lost byte fails the copy.
	lostRanges *[]loss

	ownLostRanges []loss
	hostCopy      hostCopy
	flag          device.CompletionFlag
}

// A booking is a copy as it was booked. One from nowhere is from a pattern.
type booking struct {
	part     *part
	from, to int
}

// undo takes back what a failed copy promised, where the source is still good, so
// that the next reader asks again.
func (s *booking) undo() {
	b := s.part.buffer
	p := b.part(s.part.set) // the buffer may have forgotten the part
	good := p.set.Subtract(b.withoutPatterns(p.set))
	if s.from != nowhere {
		good = b.valid[s.from].common(b.sound(s.from, p.set))
	}
	p.invalidate(b.valid[s.to].common(good), s.to)
}

func (op *Op) carriesLosses() bool { return op.copy != nil && op.copy.lostRanges != nil }

// carryLosses notes what is lost where a copy has read, and marks it where it has written.
func (op *Op) carryLosses() {
	for _, a := range op.accesses {
		b := a.region.buffer
		if a.write {
			for _, l := range *op.copy.lostRanges {
				b.written(a.at, l.set, l.err)
			}
			continue
		}
		for _, l := range b.lost {
			if set := common(l.set, a.region.set); l.at == a.at && len(set) > 0 {
				*op.copy.lostRanges = append(*op.copy.lostRanges, loss{l.at, set, l.err})
			}
		}
	}
}

// transfer returns the operation that copies a part between two windows, either of which
// may be the host's. It lacks only its write.
func (g *Graph) transfer(p *part, source, target *window) *Op {
	c := hostCopy{direction: opencl.ToDevice, window: target, host: p.buffer, strides: p.strides()}
	if source != nil && target != nil {
		return g.transferBetweenPeers(p, source, target)
	}
	if target == nil {
		c.direction, c.window = opencl.ToHost, source
	}
	op := g.newHostCopy(c)
	op.reads(p, source.at())
	op.copy.lostRanges = &op.copy.ownLostRanges
	return op
}

// transferBetweenPeers is transfer for two devices. A driver moves a whole buffer to the
// device that uses it, so the bytes travel in one that holds nothing else.
func (g *Graph) transferBetweenPeers(p *part, source, target *window) *Op {
	packed, bytes := new(device.Memory), p.set.Bytes()
	pack := g.newOp(source.device, copyStep)
	pack.reads(p, source.at())
	pack.name = "pack"
	pack.amount = bytes
	pack.command = &packedCopy{p.strides(), source, packed, true}
	pack.copy = g.free.copies.take()
	lostRanges := &pack.copy.ownLostRanges
	pack.copy.lostRanges = lostRanges
	g.submit(pack)
	op := g.newOp(target.device, copyStep)
	op.need(pack)
	op.name = string(copyStep)
	op.amount = bytes
	op.command = &packedCopy{p.strides(), target, packed, false}
	op.copy = &copyState{lostRanges: lostRanges}
	op.ended = func(err error) {
		if err == nil {
			source.device.handle.Recycle(*packed)
		} else {
			packed.Free()
		}
	}
	source.device.BytesOut += bytes
	target.device.BytesIn += bytes
	target.device.BytesDirect += bytes
	return op
}

// bridge adds small gaps between many runs to a set, since a few long copies beat many
// short ones. It adds only bytes that are right at the source: they can do no harm.
func (b *Buffer) bridge(set region.Set, from int) region.Set {
	const manyRuns, smallGap = 64, 128
	if len(set) < manyRuns || b.damaged() {
		return set
	}
	return b.valid[from].common(set.Coalesce(smallGap))
}

// byWindow cuts a set at the ends of a memory's windows. The host has none.
func (b *Buffer) byWindow(set region.Set, at int) iter.Seq2[*window, region.Set] {
	return func(yield func(*window, region.Set) bool) {
		if len(set) == 0 {
			return
		} else if at == host {
			yield(nil, set)
			return
		}
		for _, w := range b.windowsIn(at-1, set.Hull()) {
			if inside := common(set, region.Set{w.span}); len(inside) > 0 && !yield(w, inside) {
				return
			}
		}
	}
}
