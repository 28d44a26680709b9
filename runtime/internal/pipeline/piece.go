package pipeline

import (
	"slices"
	"time"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/transfer"
)

// A piece is one of the plan's on its way through a device, or adjacent ones that
// need no copies.
type piece struct {
	first, end int
	queue      *queue
	began      time.Duration
	places     []place
	// in and out are its moves, until trips take them. views travel with the kernel.
	in, out, viewsIn, viewsOut []move
	viewBytes                  int64
	// open counts the moves, and the kernel, that have not ended.
	open int
	// wrote says that the host's memory may have changed. exposed says that a queue
	// was given host memory to write. spoiled says that a step failed or was dropped.
	wrote, exposed, spoiled bool
}

// A place is where a device finds a buffer: in its own memory, in staging, in a
// block of the host's, or, with none of these, in the caller's memory.
type place struct {
	memory device.Memory
	// view is the part of the piece's views in staging that it takes.
	view region.Span
	// block is also the private copy that results in memory come back to.
	block []byte
	// origin is the offset in the buffer at which memory, view and block start.
	origin int64
}

// poison makes floats NaN and integers -1.
const poison = 0xFF

func (c *piece) reset(q *queue, buffers int) {
	*c = piece{
		queue: q, places: append(c.places[:0], make([]place, buffers)...),
		in: c.in[:0], out: c.out[:0], viewsIn: c.viewsIn[:0], viewsOut: c.viewsOut[:0],
	}
}

// share begins the upload of each Shared buffer.
func (p *pipeline) share(common []plan.Use) error {
	c := &p.shared
	c.reset(&p.queues[0], len(common))
	for b := range common {
		if p.launch.Plan.Buffers[b].Shared {
			if err := p.prepare(c, b, &common[b]); err != nil {
				return err
			}
		}
	}
	// Poison is on its way too, and must not land after another queue's kernel has begun.
	if c.open = len(c.in); c.open > 0 {
		p.loading = c
	} else if p.target.Device.Poison {
		return c.queue.Finish(c.queue.Handle)
	}
	return nil
}

// claim begins the device's next piece, if it may have one.
func (p *pipeline) claim() *piece {
	l := p.launch
	if p.refused = p.refused || p.starved != nil; p.active == p.width || p.refused || l.lost.Load() {
		return nil
	}
	now := time.Since(l.Start)
	if p.next == p.stop {
		p.next, p.stop = l.queue.Claim(p.index, now)
	}
	if p.refused = p.next == p.stop; p.refused {
		return nil
	}
	if p.active == len(p.pieces) {
		p.pieces = append(p.pieces, new(piece))
	}
	c := p.pieces[p.active]
	c.reset(&p.queues[p.turn%len(p.queues)], len(l.Buffers))
	c.first, c.end, c.began = p.next, p.next+1, now
	if l.Plan.Devices[p.index].Batch {
		c.end = p.stop
	}
	p.active, p.turn, p.next = p.active+1, p.turn+1, c.end
	for b := range c.places {
		if !l.Plan.Buffers[b].Shared {
			if p.starved = p.prepare(c, b, &l.Plan.Pieces[c.first].Uses[b]); p.starved != nil {
				p.refused = true
				return nil
			}
		}
	}
	c.open = 1 + len(c.in) + len(c.out) + len(c.viewsIn) + len(c.viewsOut)
	return c
}

// prepare finds buffer b a place, and lists its moves or, where the place is in
// the host's memory, fills it.
func (p *pipeline) prepare(c *piece, b int, use *plan.Use) (err error) {
	l, d := p.launch, p.target.Device
	s, buffer, at := &l.Plan.Buffers[b], &l.Buffers[b], &c.places[b]
	onHost := d.InPlace && s.PixelSize == 0
	if onHost && s.InPlace() {
		return nil
	}
	p.tally.BytesIn += transfer.Bytes(use.In)
	p.tally.BytesOut += transfer.Bytes(use.Out)
	source := move{Staged: transfer.Staged{Host: buffer.Host}, piece: c, place: at, image: &buffer.Image}
	remote := d.Info.Node() != ""
	source.direct, source.reached = s.Pinned || d.InPlace || remote, p.reach == device.PinnedAccess
	if p.view(c, s, use, source) {
		return nil
	}

	at.origin = use.Window.Start
	// A node may die with a download half done, so its results must arrive whole first.
	result := source
	result.direct = result.direct && !remote
	if onHost || s.Strategy >= plan.Deferred {
		if at.block, err = l.Blocks.Get(use.Window.Len()); err != nil {
			return err
		}
		result.Host, result.Origin, result.direct, result.private = at.block, at.origin, false, true
	}
	if onHost || len(use.Partial) > 0 {
		l.fillBlock(at.block, b, use)
		if source = result; onHost {
			return nil
		}
	}

	if s.PixelSize != 0 {
		at.memory, err = d.Image(buffer.Image)
	} else {
		at.memory, err = d.Buffer(use.Window.Len(), s.Constant)
	}
	if err == nil && d.Poison {
		err = p.poison(c.queue, at.memory, &buffer.Image)
	}
	c.in, c.out = source.uploads(c.in, use), result.downloads(c.out, use)
	return err
}

// fillBlock readies a private copy of a use's window.
func (l *Launch) fillBlock(block []byte, b int, use *plan.Use) {
	l.Plan.Buffers[b].Fill(use.Private(block), l.Buffers[b].Host, use.Up, l.threads())
}

// view lets the kernel itself read and write a buffer across the link, in the
// caller's pinned memory or in staging. It reports whether the buffer allows that.
func (p *pipeline) view(c *piece, s *plan.Sharing, use *plan.Use, m move) bool {
	if !s.Streams || p.reach == device.NoHostAccess {
		return false
	}
	size := (use.Window.Len() + stagingAlign - 1) &^ (stagingAlign - 1)
	if m.viewed, m.direct = true, m.direct && m.reached && s.Aligned; !m.direct {
		if c.viewBytes+size > 3*p.launch.Plan.Trip {
			return false
		}
		m.place.origin, m.place.view = use.Window.Start, region.Span{Start: c.viewBytes, End: c.viewBytes + size}
		c.viewBytes += size
	}
	c.viewsIn, c.viewsOut = m.uploads(c.viewsIn, use), m.downloads(c.viewsOut, use)
	return true
}

func (p *pipeline) poison(q *queue, memory device.Memory, image *opencl.Image) error {
	if image.Kind == 0 {
		return q.Fill(q.Handle, memory.Mem, memory.Size(), poison)
	}
	pixels, err := p.launch.Blocks.Get(memory.Size())
	if err != nil {
		return err
	}
	defer p.launch.Blocks.Put(pixels)
	spoil(pixels)
	if err := q.CopyPixels(q.Handle, opencl.ToDevice, memory.Mem, [3]int64{}, image.Extent, pixels); err != nil {
		return err
	}
	return q.Finish(q.Handle)
}

func spoil(memory []byte) {
	for i := range memory {
		memory[i] = poison
	}
}

func (c *piece) slice(p *plan.Plan) region.Slice {
	return region.Slice{Lo: p.Pieces[c.first].Slice.Lo, Hi: p.Pieces[c.end-1].Slice.Hi}
}

// step records that one of a piece's moves, or its kernel, has ended.
func (p *pipeline) step(c *piece) {
	if c.open--; c.open > 0 || c.spoiled || c == &p.shared {
		return
	}
	l := p.launch
	for b := range c.places {
		switch at, strategy := &c.places[b], l.Plan.Buffers[b].Strategy; {
		case strategy >= plan.Deferred:
			l.results[c.first*len(c.places)+b], at.block = at.block, nil
		case strategy == plan.Direct && at.block != nil:
			c.wrote = true
			l.threads().CopySet(l.Buffers[b].Host, 0, at.block, at.origin, l.Plan.Pieces[c.first].Uses[b].Down)
		}
	}
	for i := c.first; i < c.end; i++ {
		l.done[i] = true
	}
	p.tally.Items += c.slice(l.Plan).Items()
	p.tally.Pieces++
	p.tally.Time, p.refused = time.Since(l.Start), false
	l.queue.Done(p.index, c.first, c.end, c.began, p.tally.Time)
	p.remove(c, false)
}

// abandon cleans up a piece that did not end, and finds whether it can run again.
// The device is quiet if it can no longer write the host's memory.
func (p *pipeline) abandon(c *piece, quiet bool) {
	l := p.launch
	for _, planned := range l.Plan.Pieces[c.first:c.end] {
		if (c.wrote || c.exposed) && planned.Rereads || c.exposed && !quiet {
			l.lost.Store(true)
		}
	}
	for b := 0; !quiet && b < len(c.places); b++ {
		c.places[b].block = nil // the device may still write it: never reuse it
	}
	p.remove(c, true)
}

func (p *pipeline) remove(c *piece, failed bool) {
	if c.wrote || c.exposed {
		p.launch.changed.Store(true)
	}
	c.release(p, failed)
	i := slices.Index(p.pieces, c)
	p.active--
	p.pieces[i], p.pieces[p.active] = p.pieces[p.active], c
}

// release frees the piece's places, and drops its references to the caller's memory.
func (c *piece) release(p *pipeline, failed bool) {
	for _, at := range c.places {
		switch {
		case at.memory.Mem == 0:
		case failed:
			p.target.Device.Discard(at.memory)
		default:
			p.target.Device.Recycle(at.memory)
		}
		if at.block != nil {
			p.launch.Blocks.Put(at.block)
		}
	}
	clear(c.in)
	clear(c.out)
	clear(c.viewsIn)
	clear(c.viewsOut)
	c.reset(nil, 0)
}
