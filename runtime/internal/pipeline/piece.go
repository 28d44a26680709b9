package pipeline

import (
	"slices"
	"time"

	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// A piece is one of the plan's on its way through a pipeline, or adjacent ones that
// need no copies.
type piece struct {
	first, end int // in the plan
	queue      *queue
	began      time.Duration
	placements []placement // for each buffer
	// uploads and downloads wait here until batches take them.
	uploads, downloads []boundCopy
	// The mapped copies go in the kernel's batch, where they take mappedBytes of staging.
	mappedUploads, mappedDownloads []boundCopy
	mappedBytes                    int64
	// pending counts the copies, and the kernel, that have not ended.
	pending int

	// wrote says that the host has written results to the caller's memory, and exposed that
	// the device was given the caller's memory to write.
	wrote, exposed bool
	// failed says that one of the piece's copies, or its kernel, failed or was never enqueued.
	failed bool
}

// reset drops the references to the caller's memory, and keeps the room in the lists.
func (c *piece) reset(q *queue, buffers int) {
	*c = piece{
		queue: q, placements: zeroed(c.placements, buffers),
		uploads: emptied(c.uploads), downloads: emptied(c.downloads),
		mappedUploads: emptied(c.mappedUploads), mappedDownloads: emptied(c.mappedDownloads),
	}
}

// beginShared begins the upload of each Shared buffer.
func (p *pipeline) beginShared(common []plan.Use) error {
	c := &p.shared
	c.reset(&p.queues[0], len(common))
	err := p.placeAll(c, common)
	if err != nil {
		return err
	}
	c.pending = len(c.uploads)
	if c.pending > 0 {
		p.loading = c
	} else if p.target.Device.Poison {
		return c.queue.Finish() // poison must not land after another queue's kernel has begun
	}
	return nil
}

// claim makes sure that a piece is claimed and not yet begun, and reports whether one is.
func (p *pipeline) claim(now time.Duration) bool {
	if p.next == p.stop {
		p.next, p.stop = p.launch.scheduler.Claim(p.index, now)
	}
	p.refused = p.next == p.stop
	return !p.refused
}

// beginPiece returns the device's next piece with its buffers placed, or nil if the device
// may not have one now.
func (p *pipeline) beginPiece() *piece {
	l := p.launch
	if p.outOfMemory != nil {
		p.refused = true
	}
	if p.active == p.depth || p.refused || l.Lost() {
		return nil
	}
	now := time.Since(l.Start)
	if !p.claim(now) {
		return nil
	}
	if p.active == len(p.pieces) {
		p.pieces = append(p.pieces, new(piece))
	}
	c := p.pieces[p.active]
	c.reset(&p.queues[p.begun%len(p.queues)], len(l.Buffers))
	c.began = now
	c.first, c.end = p.next, p.next+1
	if l.Plan.Devices[p.index].Batch {
		c.end = p.stop
	}
	p.next = c.end
	p.active++
	p.begun++
	p.outOfMemory = p.placeAll(c, l.Plan.Pieces[c.first].Uses)
	if p.outOfMemory != nil {
		p.refused = true
		return nil
	}
	c.pending = 1 + len(c.uploads) + len(c.downloads) + len(c.mappedUploads) + len(c.mappedDownloads)
	return c
}

// stepEnded records that one of a piece's copies, or its kernel, has ended. After the last,
// the piece takes effect.
func (p *pipeline) stepEnded(c *piece) {
	c.pending--
	if c.pending > 0 || c.failed || c == &p.shared {
		return
	}
	l := p.launch
	for b := range c.placements {
		at := &c.placements[b]
		if at.block != nil {
			l.deliverBlock(c.first, b, at.block)
			at.block = nil
		}
	}
	l.markDone(c.first, c.end, &p.outcome)
	l.scheduler.Done(p.index, c.first, c.end, c.began, p.outcome.Time)
	p.refused = false
	p.deactivate(c, false)
}

// deliverBlock takes over the block in which a piece has left its results for a buffer. It
// keeps the block for the merge, or copies the results to the caller's memory.
func (l *Launch) deliverBlock(piece, buffer int, block []byte) {
	strategy := l.Plan.Buffers[buffer].Strategy
	if strategy >= plan.Deferred {
		l.results[piece*len(l.Buffers)+buffer] = block
		return
	}
	if strategy == plan.Direct {
		use := &l.Plan.Pieces[piece].Uses[buffer]
		l.changed.Store(true)
		l.threads().CopySet(l.Buffers[buffer].Host, 0, block, use.Window.Start, use.Down)
	}
	l.Blocks.Put(block)
}

// abandon cleans up a piece that did not end, and loses the launch if the piece cannot run
// again. drained says that the device can no longer write the host's memory.
func (p *pipeline) abandon(c *piece, drained bool) {
	l := p.launch
	inputsOverwritten := (c.wrote || c.exposed) && l.rereads(c.first, c.end)
	if inputsOverwritten || c.exposed && !drained {
		l.lost.Store(true)
	}
	if !drained {
		for b := range c.placements {
			c.placements[b].block = nil // the device may still write it: never reuse it
		}
	}
	p.deactivate(c, true)
}

// deactivate makes an active piece a spare one.
func (p *pipeline) deactivate(c *piece, failed bool) {
	if c.wrote || c.exposed {
		p.launch.changed.Store(true)
	}
	p.release(c, failed)
	i := slices.Index(p.pieces, c)
	p.active--
	p.pieces[i] = p.pieces[p.active]
	p.pieces[p.active] = c
}

// release frees the memory of a piece's placements.
func (p *pipeline) release(c *piece, failed bool) {
	giveBack := (*device.Device).Recycle
	if failed {
		giveBack = (*device.Device).Discard
	}
	for b := range c.placements {
		at := &c.placements[b]
		if at.memory.Mem != 0 {
			giveBack(p.target.Device, at.memory)
		}
		if at.block != nil {
			p.launch.Blocks.Put(at.block)
		}
	}
	c.reset(nil, 0)
}
