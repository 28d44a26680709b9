package dropin

import (
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
)

// inImage returns the place of some pixels.
func (c command) inImage(h handle, origin, extent *[3]int) (place, error) {
	m, err := c.memory(h)
	switch {
	case err != nil:
		return place{}, err
	case m.kind == cl.MemObjectBuffer:
		return place{}, cl.InvalidMemObject
	case origin == nil || extent == nil:
		return place{}, cl.InvalidValue
	}
	for dim, size := range m.extent() {
		if !within(origin[dim], extent[dim], size) {
			return place{}, cl.InvalidValue
		}
	}
	rect, err := m.pixels(*origin, *extent, m.packedPitches()).in(m.data, m.size)
	return place{m, rect}, err
}

type imageTransfer struct {
	queue, image         handle
	blocking             uint32
	origin, extent       *[3]int
	rowPitch, slicePitch int
	host                 unsafe.Pointer
	waits
}

func (a imageTransfer) enqueue(kind uint32, way direction) error {
	c, err := newCommand(a.queue, a.waits)
	if err != nil {
		return err
	}
	p, err := c.inImage(a.image, a.origin, a.extent)
	if err != nil {
		return err
	}
	return c.transfer(kind, a.blocking, p, p.pixels([3]int{}, *a.extent, p.pitches(a.rowPitch, a.slicePitch)), a.host, way)
}

func enqueueReadImage(a imageTransfer) error { return a.enqueue(cl.CommandReadImage, toHost) }

func enqueueWriteImage(a imageTransfer) error { return a.enqueue(cl.CommandWriteImage, toDevice) }

func enqueueCopyImage(a struct {
	queue, source, target handle
	from, to, extent      *[3]int
	waits
}) error {
	c, err := newCommand(a.queue, a.waits)
	if err != nil {
		return err
	}
	from, err := c.inImage(a.source, a.from, a.extent)
	if err != nil {
		return err
	}
	to, err := c.inImage(a.target, a.to, a.extent)
	if err != nil {
		return err
	}
	if from.layout.Order != to.layout.Order || from.layout.Type != to.layout.Type {
		return cl.ImageFormatMismatch
	}
	return c.copy(cl.CommandCopyImage, from, to)
}

// copyPacked copies between pixels of an image, and the same packed at an offset in a buffer.
func copyPacked(kind uint32, queue handle, w waits, image handle, origin, extent *[3]int, buffer handle, offset int) error {
	c, err := newCommand(queue, w)
	if err != nil {
		return err
	}
	pixels, err := c.inImage(image, origin, extent)
	if err != nil {
		return err
	}
	packed, err := c.inBuffer(buffer, box{origin: [3]int{offset}, extent: [3]int{pixels.rect.Width, extent[1], extent[2]}})
	if err != nil {
		return err
	}
	if kind == cl.CommandCopyImageToBuffer {
		return c.copy(kind, pixels, packed)
	}
	return c.copy(kind, packed, pixels)
}

func enqueueCopyImageToBuffer(a struct {
	queue, image, buffer handle
	origin, extent       *[3]int
	offset               int
	waits
}) error {
	return copyPacked(cl.CommandCopyImageToBuffer, a.queue, a.waits, a.image, a.origin, a.extent, a.buffer, a.offset)
}

func enqueueCopyBufferToImage(a struct {
	queue, buffer, image handle
	offset               int
	origin, extent       *[3]int
	waits
}) error {
	return copyPacked(cl.CommandCopyBufferToImage, a.queue, a.waits, a.image, a.origin, a.extent, a.buffer, a.offset)
}

func enqueueFillImage(a struct {
	queue, image   handle
	colour         *[4]uint32
	origin, extent *[3]int
	waits
}) error {
	c, err := newCommand(a.queue, a.waits)
	if err != nil {
		return err
	}
	p, err := c.inImage(a.image, a.origin, a.extent)
	if err != nil {
		return err
	}
	if a.colour == nil {
		return cl.InvalidValue
	}
	return c.fill(cl.CommandFillImage, p, imageFormat{p.layout.Order, p.layout.Type}.pixel(*a.colour))
}
