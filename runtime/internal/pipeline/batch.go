package pipeline

import (
	"cmp"
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/measured"
	"github.com/hpart/hpart/runtime/internal/pool"
)

// A batch is what one staging area carries to a device and back. Its commands are, in order:
// uploads, downloads of earlier kernels, perhaps a kernel, and downloads of that kernel.
// A small piece fits in one batch, and a large one takes several.
type batch struct {
	queue              *queue
	uploads, downloads []boundCopy
	// earlier counts the downloads that are an earlier kernel's.
	earlier int
	// kernel is the piece whose kernel is in the batch, or nil.
	kernel *piece

	staging []byte
	size    int64 // of the staging
	// mappings is where the kernel's mapped buffers start in the staging.
	mappings int64
	// unpinned says that the staging is one of the host's blocks, which no kernel can address.
	unpinned bool

	// task packs, or unpacks, the span of the staging. bypass says that what it writes is
	// not to stay in the processor's caches.
	task           pool.Task
	span           region.Span
	unpack, bypass bool

	// marker ends the batch, if others have followed it into its queue.
	marker opencl.Event
	// events are the kernel's, if the driver reports a failure only through them.
	events []opencl.Event
	// failed says that the batch was not enqueued, or not all of it.
	failed bool
}

// makeBatch makes the next batch and starts packing it. It reports false if there is nothing to carry yet.
func (p *pipeline) makeBatch() bool {
	b := p.batch(p.made)
	*b = batch{uploads: b.uploads[:0], downloads: b.downloads[:0], events: b.events[:0]}
	if !p.fill(b) {
		return false
	}
	if b.size > 0 {
		err := p.getStaging(b)
		if err != nil && !p.useUnpinnedStaging(b, err) {
			return true // the pipeline has failed, so submit will drop the batch
		}
	}
	hasMappings := b.kernel != nil && b.kernel.mappedBytes > 0
	if hasMappings && p.target.Device.Poison {
		device.PoisonBytes(b.staging[b.mappings:][:b.kernel.mappedBytes])
	}
	// A copy engine is slow on what is in the processor's caches.
	b.bypass = !p.copiesByKernel && !hasMappings && b.size > measured.SoloCopyBytes
	p.startStaging(b, b.uploads)
	return true
}

// fill chooses what a batch carries, and reports whether that is anything. Waiting downloads
// go before a new piece, unless the pipeline is duplex: then they go with it.
func (p *pipeline) fill(b *batch) bool {
	waiting := p.queueWithDownloads()
	if p.loading == nil && (waiting == nil || p.duplex) {
		p.loading = p.beginPiece()
	}
	switch {
	case p.loading != nil:
		p.fillFromPiece(b, p.loading)
	case waiting == nil || p.err != nil:
		return false
	case p.duplex && !p.refused && p.made-p.retired > len(p.queues):
		return false // uploads will come to go with these downloads
	default:
		b.queue = waiting
		p.takeDownloads(b)
		b.earlier = len(b.downloads)
	}
	return true
}

func (p *pipeline) queueWithDownloads() *queue {
	for i := range p.queues {
		if len(p.queues[i].downloads) > 0 {
			return &p.queues[i]
		}
	}
	return nil
}

// fillFromPiece puts as many of a piece's uploads in a batch as fit, and after the last its kernel.
func (p *pipeline) fillFromPiece(b *batch, c *piece) {
	b.queue = c.queue
	b.uploads, c.uploads = p.take(b, b.uploads, c.uploads)
	p.takeDownloads(b)
	b.earlier = len(b.downloads)
	if len(c.uploads) > 0 {
		return
	}
	p.loading = nil
	if c == &p.shared {
		return
	}
	b.kernel = c
	if c.mappedBytes > 0 {
		b.mappings = alignStaging(b.size)
		b.size = b.mappings + c.mappedBytes
	}
	for _, upload := range c.mappedUploads {
		b.uploads = append(b.uploads, upload.inMapping(b.mappings))
	}
	for _, download := range c.mappedDownloads {
		b.downloads = append(b.downloads, download.inMapping(b.mappings))
	}
	b.queue.downloads = append(b.queue.downloads, c.downloads...)
	if !p.duplex {
		p.takeDownloads(b)
	}
}

func (p *pipeline) takeDownloads(b *batch) {
	b.downloads, b.queue.downloads = p.take(b, b.downloads, b.queue.downloads)
}

// take moves leading copies from waiting to taken, and allots them staging in a batch. It
// takes one, and then more while they fit.
func (p *pipeline) take(b *batch, taken, waiting []boundCopy) (_, left []boundCopy) {
	limit := b.size + p.launch.Plan.BatchBytes*3/2
	count := 0
	for _, c := range waiting {
		if !c.direct {
			c.allotStaging(b.size, p.copiesByKernel)
			if count > 0 && c.Span().End > limit {
				break
			}
			b.size = c.Span().End
		}
		taken = append(taken, c)
		count++
	}
	return taken, slices.Delete(waiting, 0, count)
}

// getStaging gives the batch that is being made its pinned memory.
func (p *pipeline) getStaging(b *batch) error {
	q, err := p.deviceQueue(p.made % maxBatches)
	if err != nil {
		return err
	}
	b.staging, err = q.Staging(b.size)
	return err
}

// useUnpinnedStaging saves what must be saved of a batch for which no pinned memory can be had.
// The batch's own piece is given up. The downloads of earlier kernels stay, and are staged in
// ordinary memory. It reports whether the batch can be enqueued.
func (p *pipeline) useUnpinnedStaging(b *batch, cause error) bool {
	p.outOfMemory = cause
	if own := cmp.Or(b.kernel, p.loading); own != nil {
		isOwn := func(c boundCopy) bool { return c.piece == own }
		b.uploads = emptied(b.uploads)
		b.downloads = slices.DeleteFunc(b.downloads, isOwn)
		b.queue.downloads = slices.DeleteFunc(b.queue.downloads, isOwn)
		b.kernel = nil
		p.loading = nil
		own.failed = true
	}
	block, err := p.launch.Blocks.Get(b.size)
	if err != nil {
		p.fail(cause)
		return false
	}
	b.staging = block
	b.unpinned = true
	return true
}

// eachStep calls do with the piece of each of the batch's copies, and with that of its kernel.
func (b *batch) eachStep(do func(*piece)) {
	for i := range b.uploads {
		do(b.uploads[i].piece)
	}
	for i := range b.downloads {
		do(b.downloads[i].piece)
	}
	if b.kernel != nil {
		do(b.kernel)
	}
}

// retire ends a batch that has been unpacked.
func (p *pipeline) retire(b *batch) {
	b.eachStep(p.stepEnded)
	if b.unpinned && p.err == nil { // after a failure the device may still write the block
		p.launch.Blocks.Put(b.staging)
	}
	b.uploads = emptied(b.uploads)
	b.downloads = emptied(b.downloads)
}
