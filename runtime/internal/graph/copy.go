package graph

import (
	"iter"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// peers reports whether two devices can copy to each other without the host.
func (g *Graph) peers(a, b *node) bool {
	first, err := a.device.Context()
	second, other := b.device.Context()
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
func (b *Buffer) stages(set region.Set, at int) (all []region.Set) {
	const manyWriters, maxStages = 8, 16
	hull, writers := set.Hull(), 0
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
	for step := (hull.Len()/count + 4096) &^ 4095; hull.Len() > 0; hull.Start += step {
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
	if g.tasks+len(g.userOps) == 0 { // or the gaps could tie other bytes to a task, which may wait for them
		moved = b.bridge(set, from)
	}
	p := b.part(moved)
	b.copied(p, set, to)
	op := g.transfer(p, source, target)
	op.writes(p, to)
	op.name, op.amount, op.staged = string(op.step), p.set.Bytes(), staged
	if target != nil {
		target.node.BytesIn += op.amount
	}
	if source != nil {
		source.node.BytesOut += op.amount
	}
	op.freight.sending = sending{p, from, to}
	g.submit(op)
}

// A freight is what a copy's operation has that others lack, in one allocation.
type freight struct {
	// sending has no part for the packing of a parcel.
	sending
	// cargo has the lost bytes among those that the copy read. It passes them on as
	// lost, and the others as sound.
	cargo *[]loss

	ownCargo []loss
	hostCopy hostCopy
	receipt  device.CompletionFlag
}

func (g *Graph) newFreight(c hostCopy) *freight {
	f := g.free.freights.take()
	f.hostCopy, f.cargo = c, &f.ownCargo
	return f
}

// A sending is a copy as it was booked.
type sending struct {
	part     *part
	from, to int
}

// undo takes back what a failed copy promised, where the source is still good, so
// that the next reader asks again.
func (s *sending) undo() {
	b := s.part.buffer
	p := b.part(s.part.set) // the buffer may have forgotten the part
	p.invalidate(common(common(b.sound(s.from, p.set), region.Set(b.valid[s.from])), region.Set(b.valid[s.to])), s.to)
}

// carryLosses notes what is lost where a copy has read, and marks it where it has written.
func (op *Op) carryLosses() {
	for _, a := range op.accesses {
		b := a.region.buffer
		if a.write {
			for _, l := range *op.freight.cargo {
				b.written(a.at, l.set, l.err)
			}
			continue
		}
		for _, l := range b.lost {
			if set := common(l.set, a.region.set); l.at == a.at && len(set) > 0 {
				*op.freight.cargo = append(*op.freight.cargo, loss{l.at, set, l.err})
			}
		}
	}
}

// transfer returns the operation that writes a part to a window, or to the host if
// that is nil.
func (g *Graph) transfer(p *part, source, target *window) *Op {
	if source == nil {
		op := g.newOp(target.node, uploadStep)
		op.reads(p, host)
		op.freight = g.newFreight(hostCopy{opencl.ToDevice, p, target})
		op.command = &op.freight.hostCopy
		return op
	}
	if target == nil {
		op := g.newOp(source.node, downloadStep)
		op.reads(p, source.node.index+1)
		op.freight = g.newFreight(hostCopy{opencl.ToHost, p, source})
		op.command, op.attended = &op.freight.hostCopy, g.submission.attended
		return op
	}
	// A driver moves a whole buffer to the device that uses it, so the bytes travel
	// in one that holds nothing else.
	parcel := new(device.Memory)
	pack := g.newOp(source.node, copyStep)
	pack.reads(p, source.node.index+1)
	pack.name, pack.amount, pack.command = "pack", p.set.Bytes(), &parcelCopy{p, source, parcel, true}
	pack.freight = g.newFreight(hostCopy{})
	cargo := pack.freight.cargo
	g.submit(pack)
	op := g.newOp(target.node, copyStep)
	op.need(pack)
	op.command, op.freight = &parcelCopy{p, target, parcel, false}, &freight{cargo: cargo}
	op.ended = func(err error) {
		if err == nil {
			source.node.device.Recycle(*parcel)
		} else {
			parcel.Free()
		}
	}
	target.node.BytesDirect += pack.amount
	return op
}

// bridge adds small gaps between many runs to a set, since a few long copies beat many
// short ones. It adds only bytes that are right at the source: they can spoil nothing.
func (b *Buffer) bridge(set region.Set, from int) region.Set {
	const manyRuns, smallGap = 64, 128
	if len(set) < manyRuns || b.damaged() {
		return set
	}
	return common(set.Coalesce(smallGap), region.Set(b.valid[from]))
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

// rows covers a set exactly, with runs of one width and pitch taken together.
func rows(set region.Set) iter.Seq[opencl.Rows] {
	const minRows, maxPitch = 3, 1 << 30
	return func(yield func(opencl.Rows) bool) {
		for len(set) > 0 {
			r := opencl.Rows{Offset: set[0].Start, Width: set[0].Len(), Count: 1, Pitch: set[0].Len()}
			n := 1
			for n < len(set) && set[n].Len() == r.Width && set[n].Start-set[n-1].Start == set[1].Start-r.Offset {
				n++
			}
			if n >= minRows && set[1].Start-r.Offset <= maxPitch {
				r.Count, r.Pitch = int64(n), set[1].Start-r.Offset
			}
			if set = set[r.Count:]; !yield(r) {
				return
			}
		}
	}
}

// A hostCopy moves a part between the host and a window.
type hostCopy struct {
	direction opencl.Direction
	part      *part
	window    *window
}

func (c *hostCopy) run(chain *opencl.Chain, _ *stream) error {
	w := c.window
	if w.buffer.closed && w.node == w.buffer.home {
		return c.copyClosed(chain)
	}
	for r := range rows(c.part.set) {
		if err := w.node.device.Backend.Transfer(chain, c.transfer(r)); err != nil {
			return err
		}
	}
	return nil
}

// transfer returns the copy of some of the buffer's rows.
func (c *hostCopy) transfer(r opencl.Rows) device.Transfer {
	t := device.Transfer{Direction: c.direction, Memory: &c.window.memory, Rows: r, Host: c.part.buffer.Host[r.Offset:], HostPitch: r.Pitch}
	t.Offset -= c.window.origin
	return t
}

// A parcelCopy moves a part between a window and a buffer in which its runs lie end to end.
type parcelCopy struct {
	part   *part
	window *window
	parcel *device.Memory
	pack   bool
}

func (c *parcelCopy) run(chain *opencl.Chain, s *stream) (err error) {
	d, w, done := s.node.device, c.window, int64(0)
	if c.pack {
		*c.parcel, err = d.ExactBuffer(c.part.set.Bytes())
	}
	for r := range rows(c.part.set) {
		packed := opencl.Rows{Offset: done, Width: r.Width, Count: r.Count, Pitch: r.Width}
		r.Offset, done = r.Offset-w.origin, done+r.Width*r.Count
		switch {
		case err != nil:
			return err
		case c.pack:
			err = d.Backend.CopyBuffer(chain, &w.memory, r, c.parcel, packed)
		default:
			err = d.Backend.CopyBuffer(chain, c.parcel, packed, &w.memory, r)
		}
	}
	return err
}

// A windowCopy moves a part from one window of a device to another.
type windowCopy struct {
	part     *part
	from, to *window
}

func (c *windowCopy) run(chain *opencl.Chain, _ *stream) error {
	for source := range rows(c.part.set) {
		target := source
		source.Offset, target.Offset = source.Offset-c.from.origin, target.Offset-c.to.origin
		if err := c.to.node.device.Backend.CopyBuffer(chain, &c.from.memory, source, &c.to.memory, target); err != nil {
			return err
		}
	}
	return nil
}
