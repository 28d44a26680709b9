package graph

import (
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// These are the commands that copy bytes within a memory. Their strides have offsets in
// buffers, and a window's memory starts at its origin.

// rows returns where some rows of the buffer lie in the window's memory.
func (w *window) rows(r opencl.Rows) opencl.Rows {
	r.Offset -= w.origin
	return r
}

// A windowCopy moves bytes between two windows of a device, which may be the same.
type windowCopy struct {
	strides  []stride
	from, to *window
}

func (c *windowCopy) run(chain *opencl.Chain, _ *stream) error {
	for _, s := range c.strides {
		rows := s.from.Count
		if c.from == c.to && s.from.Pitch != s.to.Pitch { // OpenCL refuses such a rectangle
			rows = 1
		}
		for row := int64(0); row < s.from.Count; row += rows {
			next := s.crop(row, rows, 0, s.from.Width)
			err := c.to.device.handle.Backend.CopyBuffer(chain, &c.from.memory, c.from.rows(next.from), &c.to.memory, c.to.rows(next.to))
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// A memoryCopy moves bytes between two buffers in the host's memory.
type memoryCopy struct {
	strides  []stride
	from, to *Buffer
}

func (c *memoryCopy) run(*opencl.Chain, *stream) error {
	bypass := bytesOf(c.strides) >= uncachedBytes
	c.to.graph.inParallel(c.strides, func(s stride) { copyRows(c.to.Host, c.from.Host, s, bypass) })
	return nil
}

// A packedCopy moves bytes between a window and a buffer in which they lie end to end.
type packedCopy struct {
	strides []stride
	window  *window
	packed  *device.Memory
	// pack says that it makes and fills that buffer.
	pack bool
}

func (c *packedCopy) run(chain *opencl.Chain, _ *stream) (err error) {
	w, d := c.window, c.window.device.handle
	if c.pack {
		*c.packed, err = d.ExactBuffer(bytesOf(c.strides))
	}
	done := int64(0)
	for _, s := range c.strides {
		switch {
		case err != nil:
			return err
		case c.pack:
			err = d.Backend.CopyBuffer(chain, &w.memory, w.rows(s.from), c.packed, packedAt(done, s.from))
		default:
			err = d.Backend.CopyBuffer(chain, c.packed, packedAt(done, s.to), &w.memory, w.rows(s.to))
		}
		done += s.bytes()
	}
	return err
}
