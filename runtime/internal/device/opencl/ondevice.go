package opencl

import "github.com/hpart/hpart/runtime/internal/address"

// FillPattern enqueues the repetition of a pattern, which must not be on a stack, over
// size bytes of mem. Both offset and size are multiples of its length.
func (c *Chain) FillPattern(mem Mem, offset, size int64, pattern []byte) error {
	return c.enqueue("clEnqueueFillBuffer", api.fillBuffer, uintptr(mem), address.Of(pattern), uintptr(len(pattern)), uintptr(offset), uintptr(size))
}

// CopyImage enqueues a copy between a box of an image and packed pixels at an offset of a buffer.
func (c *Chain) CopyImage(image Mem, origin, extent [3]int64, buffer Mem, offset int64, toImage bool) error {
	if toImage {
		return c.enqueueOnImage("clEnqueueCopyBufferToImage", api.copyToImage, uintptr(buffer), uintptr(image), uintptr(offset), c.triple(0, origin), c.triple(1, extent))
	}
	return c.enqueueOnImage("clEnqueueCopyImageToBuffer", api.copyFromImage, uintptr(image), uintptr(buffer), c.triple(0, origin), c.triple(1, extent), uintptr(offset))
}
