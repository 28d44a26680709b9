package pipeline

import (
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/transfer"
)

// A placement is where a piece's kernel finds a buffer. That is the first of these that is
// set, or with none of them the caller's memory:
//
//	memory    on the device; commands copy to and from it
//	block     a private copy in the host's memory, for a device that works in place
//	mapping   a part of the batch's staging, which the kernel addresses across the link
type placement struct {
	memory device.Memory
	// block is also the private copy to which results in memory come back, for a merge.
	block []byte
	// mapping counts from the start of the piece's mappings in the staging.
	mapping region.Span
	// origin is the offset in the buffer at which memory, block and mapping start.
	origin int64
}

func (at *placement) isCallersMemory() bool {
	return at.memory.Mem == 0 && at.block == nil && at.mapping.Len() == 0
}

// placeAll places the Shared buffers if c is the pipeline's shared piece, and otherwise the rest.
func (p *pipeline) placeAll(c *piece, uses []plan.Use) error {
	for b := range uses {
		if p.launch.Plan.Buffers[b].Shared != (c == &p.shared) {
			continue
		}
		err := p.place(c, b, &uses[b])
		if err != nil {
			return err
		}
	}
	return nil
}

// place finds buffer b a placement. It fills one that is in the host's memory, and lists the
// piece's copies for any other.
func (p *pipeline) place(c *piece, b int, use *plan.Use) (err error) {
	l, d := p.launch, p.target.Device
	sharing, at := &l.Plan.Buffers[b], &c.placements[b]
	onHost := d.InPlace && sharing.PixelSize == 0
	if onHost && sharing.InPlace() {
		return nil
	}
	p.outcome.BytesIn += transfer.Bytes(use.In)
	p.outcome.BytesOut += transfer.Bytes(use.Out)

	upload := boundCopy{Staged: transfer.Staged{Host: l.Buffers[b].Host}, piece: c, placement: at}
	download := upload
	upload.direct, download.direct = p.directCopies(c, sharing)
	if p.placeMapped(sharing, use, upload) {
		return nil
	}
	at.origin = use.Window.Start
	if onHost || sharing.Strategy >= plan.Deferred {
		at.block, err = l.Blocks.Get(use.Window.Len())
		if err != nil {
			return err
		}
		download = boundCopy{Staged: transfer.Staged{Host: at.block, Origin: at.origin}, private: true, piece: c, placement: at}
	}
	if onHost || len(use.Partial) > 0 {
		l.fillBlock(at.block, b, use)
		upload = download
	}
	if onHost {
		return nil
	}
	c.uploads = upload.appendUploads(c.uploads, use)
	c.downloads = download.appendDownloads(c.downloads, use)
	return p.allocate(c, b, use)
}

// directCopies says whether a piece's uploads and downloads of a buffer go without staging.
func (p *pipeline) directCopies(c *piece, sharing *plan.Sharing) (uploads, downloads bool) {
	d := p.target.Device
	switch {
	case d.Info.Node() != "":
		return true, false // a node may die with a download half done, so that must arrive whole first
	case sharing.Pinned || d.InPlace:
		return true, true
	case d.Info.NeedsNoStaging && p.access == device.NoHostAccess:
		// A failed download must leave the piece's inputs as they were, for another device.
		return true, !p.launch.rereads(c.first, c.end)
	}
	return false, false
}

// placeMapped lets the kernel itself read and write a buffer across the link, in the caller's
// pinned memory or in staging. It reports whether the buffer allows that. The copies that it lists are like model.
func (p *pipeline) placeMapped(sharing *plan.Sharing, use *plan.Use, model boundCopy) bool {
	if !sharing.Streams || p.access == device.NoHostAccess {
		return false
	}
	c, at := model.piece, model.placement
	model.mapped = true
	model.direct = model.direct && p.access == device.PinnedAccess && sharing.Aligned
	if !model.direct {
		end := c.mappedBytes + alignStaging(use.Window.Len())
		if end > 3*p.launch.Plan.BatchBytes {
			return false
		}
		at.origin = use.Window.Start
		at.mapping = region.Span{Start: c.mappedBytes, End: end}
		c.mappedBytes = end
	}
	c.mappedUploads = model.appendUploads(c.mappedUploads, use)
	c.mappedDownloads = model.appendDownloads(c.mappedDownloads, use)
	return true
}

// allocate gives the placement of buffer b memory on the device.
func (p *pipeline) allocate(c *piece, b int, use *plan.Use) (err error) {
	d, at := p.target.Device, &c.placements[b]
	sharing, image := &p.launch.Plan.Buffers[b], &p.launch.Buffers[b].Image
	if sharing.PixelSize != 0 {
		at.memory, err = d.Image(*image)
	} else {
		at.memory, err = d.Buffer(use.Window.Len(), sharing.Constant)
	}
	switch {
	case err != nil || !d.Poison:
		return err
	case at.memory.IsImage():
		return p.poisonImage(c.queue, &at.memory, image)
	}
	return d.Backend.Poison(c.queue.Chain, &at.memory)
}

func (p *pipeline) poisonImage(q *queue, memory *device.Memory, image *opencl.Image) error {
	pixels, err := p.launch.Blocks.Get(memory.Size())
	if err != nil {
		return err
	}
	defer p.launch.Blocks.Put(pixels)
	device.PoisonBytes(pixels)
	err = q.Chain.TransferPixels(opencl.ToDevice, memory.Mem, [3]int64{}, image.Extent, pixels)
	if err != nil {
		return err
	}
	return q.Finish()
}

// window returns where the kernel of a batch finds buffer b.
func (p *pipeline) window(in *batch, b int) (device.Window, error) {
	at := &in.kernel.placements[b]
	if p.launch.Plan.Buffers[b].Shared {
		at = &p.shared.placements[b]
	}
	host := p.launch.Buffers[b].Host
	switch {
	case at.memory.Mem != 0:
		return device.Window{Mem: at.memory.Mem, Origin: at.origin}, nil
	case at.block != nil:
		host = at.block
	case at.mapping.Len() > 0:
		host = in.staging[in.mappings+at.mapping.Start:]
	}
	return in.queue.HostWindow(host, at.origin)
}
