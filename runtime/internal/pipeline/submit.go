package pipeline

import (
	"cmp"

	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/measured"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// submit enqueues a batch, unless the pipeline has failed.
func (p *pipeline) submit(b *batch) {
	if p.err == nil {
		p.err = p.enqueue(b)
		b.queue.DropStrips()
	}
	b.failed = p.err != nil
}

func (p *pipeline) enqueue(b *batch) (err error) {
	q := b.queue
	if q.last != nil {
		q.last.marker, err = q.Chain.Mark(q.Chain.Queue)
		if err != nil {
			return err
		}
	}
	q.last = b
	steps := p.launch.startSteps(p.index, q.Queue)
	if err := p.enqueueCopies(b, opencl.ToDevice, b.uploads); err != nil {
		return err
	}
	if err := steps.end(Upload, totalBytes(b.uploads)); err != nil {
		return err
	}
	if err := p.enqueueCopies(b, opencl.ToHost, b.downloads[:b.earlier]); err != nil {
		return err
	}
	if err := p.enqueueKernel(b, &steps); err != nil {
		return err
	}
	if err := p.enqueueCopies(b, opencl.ToHost, b.downloads[b.earlier:]); err != nil {
		return err
	}
	if err := steps.end(Download, totalBytes(b.downloads)); err != nil {
		return err
	}
	if err := q.FlushStrips(); err != nil {
		return err
	}
	return q.Flush()
}

func (p *pipeline) enqueueCopies(b *batch, direction opencl.Direction, copies []boundCopy) error {
	for i := range copies {
		c := &copies[i]
		if c.mapped {
			continue
		}
		t := device.Transfer{
			Direction: direction, Memory: &c.placement.memory,
			Rows: opencl.Rows{Offset: c.deviceOffset(), Width: c.Width, Count: c.Rows, Pitch: c.Pitch},
		}
		if c.direct {
			t.Host, t.HostPitch = c.Host[c.Offset-c.Origin:], c.Pitch
		} else {
			t.Host, t.HostPitch = b.staging[c.At:], c.Stride
		}
		if p.prefersCopyKernel(b, c) && t.SuitsCopyKernel() {
			t.Via = b.queue.Queue
		}
		if c.direct && direction == opencl.ToHost {
			c.piece.exposed = true
		}
		err := p.target.Device.Backend.Transfer(b.queue.Chain, t)
		if err != nil {
			return err
		}
	}
	return nil
}

// prefersCopyKernel reports whether the copy kernel can address the host's end of a copy,
// and the batch has enough to copy to make up for that kernel's slower start.
func (p *pipeline) prefersCopyKernel(b *batch, c *boundCopy) bool {
	addressable := !b.unpinned
	if c.direct {
		addressable = p.access == device.PinnedAccess
	}
	worthwhile := max(b.size, c.Bytes()) > measured.InlineCopyBytes || len(b.uploads) > measured.InlineCopies
	return p.copiesByKernel && addressable && worthwhile
}

// enqueueKernel follows a batch's uploads with its kernel, if it has one.
func (p *pipeline) enqueueKernel(b *batch, steps *stepTracer) (err error) {
	l, c := p.launch, b.kernel
	if c == nil {
		return nil
	}
	if err := b.queue.FlushStrips(); err != nil {
		return err
	}
	if err := p.lockKernel(b); err != nil {
		return err
	}
	p.windows = zeroed(p.windows, len(l.Buffers))
	for i := range p.windows {
		p.windows[i], err = p.window(b, i)
		if err != nil {
			return err
		}
	}
	in := &p.invocation
	*in = l.invocation(p.target, c.first, c.end, p.windows)
	in.Instance = p.instance

	chain := b.queue.Chain
	chain.Record = !p.target.Device.Info.FinishReportsFaults
	chain.Events = b.events
	_, err = in.Run(chain)
	b.events = chain.Events
	chain.Record = false
	chain.Events = nil
	if in.Enqueued() && p.writesCallersMemory(c) {
		c.exposed = true
	}
	if err != nil {
		return err
	}
	return steps.end(Kernel, in.WorkGroups())
}

// writesCallersMemory reports whether a piece's kernel itself writes any of the caller's buffers.
func (p *pipeline) writesCallersMemory(c *piece) bool {
	for b := range c.placements {
		if c.placements[b].isCallersMemory() && p.launch.Plan.Buffers[b].Strategy == plan.Direct {
			return true
		}
	}
	return false
}

// lockKernel acquires the kernel's Lock, if it has one, for a batch's queue. The pipeline has
// one acquisition at most, which passes on to later batches in the same queue.
func (p *pipeline) lockKernel(b *batch) error {
	lock := p.target.Kernel.Lock
	if lock == nil {
		return nil
	}
	if p.lockHolder != nil && p.lockHolder.queue != b.queue {
		err := p.lockHolder.queue.Finish()
		if err != nil {
			return err
		}
		p.unlockKernel()
	}
	if p.lockHolder == nil {
		lock.Acquire(b.queue.Chain.Queue)
	}
	p.lockHolder = b
	return nil
}

func (p *pipeline) unlockKernel() {
	p.lockHolder = nil
	p.target.Kernel.Lock.Release()
}

// await waits until the device is through with a batch, and starts unpacking it.
func (p *pipeline) await(b *batch) {
	err := p.waitFor(b)
	p.fail(err)
	// A failed upload of a Shared buffer puts every kernel in doubt.
	if err != nil || b.failed || p.shared.failed {
		b.eachStep(func(c *piece) { c.failed = true })
	}
	for i := range b.downloads {
		c := &b.downloads[i]
		c.dropped = c.piece.failed
		if c.isStaged() && !c.private {
			c.piece.wrote = true
		}
	}
	b.unpack = true
	b.bypass = p.launch.Plan.BypassCache
	p.startStaging(b, b.downloads)
}

// waitFor returns the failure of a batch's commands, if any, once all have ended.
func (p *pipeline) waitFor(b *batch) (err error) {
	q, d := b.queue, p.target.Device
	if d.InPlace && len(b.events) > 0 {
		p.poller.Until(func() bool {
			ended, _ := q.Chain.Ended(b.events[len(b.events)-1]) // Outcome will report a failure
			return ended
		})
	}
	if b.marker != 0 {
		b.events = append(b.events, b.marker)
		err = q.Chain.Await(b.marker)
	} else {
		err = q.Finish()
	}
	if q.last == b {
		q.last = nil
	}
	if p.lockHolder == b {
		p.unlockKernel()
	}
	err = cmp.Or(err, d.Backend.Outcome(&q.Chain.Caller, b.events))
	for _, event := range b.events {
		q.Chain.ReleaseEvent(event)
	}
	return err
}
