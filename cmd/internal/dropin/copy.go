package dropin

import (
	"slices"
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	hpart "github.com/hpart/hpart/runtime"
)

// A place is some bytes of a memory.
type place struct {
	*memory
	rect hpart.Rect
}

// at returns the place of some of the bytes of a memory's root.
func (m *memory) at(bytes []byte) place { return place{m, row(pointerOf(bytes), len(bytes))} }

// inBuffer returns the place of a box in a buffer.
func (c command) inBuffer(h handle, b box) (place, error) {
	m, err := c.memory(h)
	if err != nil {
		return place{}, err
	}
	if m.kind != cl.MemObjectBuffer {
		return place{}, cl.InvalidMemObject
	}
	rect, err := b.in(m.data, m.size)
	return place{m, rect}, err
}

// run returns the box of some bytes in a row.
func run(offset, size int) box { return box{origin: [3]int{offset}, extent: [3]int{size, 1, 1}} }

// hostMay reports whether the flags let the host read, or write.
func (m *memory) hostMay(way direction) bool {
	if way == toHost {
		return m.flags&(cl.MemHostWriteOnly|cl.MemHostNoAccess) == 0
	}
	return m.flags&(cl.MemHostReadOnly|cl.MemHostNoAccess) == 0
}

// transfer enqueues a read or a write.
func (c command) transfer(kind, blocking uint32, p place, b box, data unsafe.Pointer, way direction) error {
	host, err := b.inHost(data)
	if err != nil {
		return err
	}
	if !p.hostMay(way) {
		return cl.InvalidOperation
	}
	w := p.transfer(host, way)
	w.holds = []resource{p.memory}
	return c.enqueue(kind, blocking != 0, w)
}

type bufferTransfer struct {
	queue, buffer handle
	blocking      uint32
	offset, size  int
	host          unsafe.Pointer
	waits
}

func (a bufferTransfer) enqueue(kind uint32, way direction) error {
	c, err := newCommand(a.queue, a.waits)
	if err != nil {
		return err
	}
	p, err := c.inBuffer(a.buffer, run(a.offset, a.size))
	if p.isEmpty(a.offset, a.size) && a.host != nil {
		return c.enqueue(kind, a.blocking != 0, work{})
	}
	if err != nil {
		return err
	}
	return c.transfer(kind, a.blocking, p, run(0, a.size), a.host, way)
}

// isEmpty reports whether a command is for no bytes of a buffer, which OpenCL allows since 2.1.
func (p place) isEmpty(offset, size int) bool {
	return p.memory != nil && size == 0 && within(offset, 0, p.size)
}

func enqueueReadBuffer(a bufferTransfer) error { return a.enqueue(cl.CommandReadBuffer, toHost) }

func enqueueWriteBuffer(a bufferTransfer) error { return a.enqueue(cl.CommandWriteBuffer, toDevice) }

// rects is the parameters that give two boxes of one extent.
type rects struct {
	firstOrigin, secondOrigin, extent *[3]int
	firstRow, firstSlice              int
	secondRow, secondSlice            int
}

func (r rects) boxes() (first, second box, err error) {
	if r.firstOrigin == nil || r.secondOrigin == nil || r.extent == nil {
		return first, second, cl.InvalidValue
	}
	return box{*r.firstOrigin, *r.extent, r.firstRow, r.firstSlice}, box{*r.secondOrigin, *r.extent, r.secondRow, r.secondSlice}, nil
}

type rectTransfer struct {
	queue, buffer handle
	blocking      uint32
	rects
	host unsafe.Pointer
	waits
}

func (a rectTransfer) enqueue(kind uint32, way direction) error {
	c, err := newCommand(a.queue, a.waits)
	if err != nil {
		return err
	}
	inBuffer, inHost, err := a.boxes()
	if err != nil {
		return err
	}
	p, err := c.inBuffer(a.buffer, inBuffer)
	if err != nil {
		return err
	}
	return c.transfer(kind, a.blocking, p, inHost, a.host, way)
}

func enqueueReadBufferRect(a rectTransfer) error { return a.enqueue(cl.CommandReadBufferRect, toHost) }

func enqueueWriteBufferRect(a rectTransfer) error {
	return a.enqueue(cl.CommandWriteBufferRect, toDevice)
}

func (c command) copy(kind uint32, from, to place) error {
	if overlap(from.rect, to.rect) {
		return cl.MemCopyOverlap
	}
	return c.enqueue(kind, false, work{
		start: func(ctx *hpart.Context) *hpart.Job {
			from.recall(hpart.Read)
			to.recall(hpart.Overwrite)
			return keepHome(ctx, ctx.Copy(to.rect, from.rect), from, to)
		},
		holds: []resource{from.memory, to.memory},
	})
}

func (c command) copyBuffers(kind uint32, source, target handle, inSource, inTarget box) error {
	from, err := c.inBuffer(source, inSource)
	if err != nil {
		return err
	}
	to, err := c.inBuffer(target, inTarget)
	if err != nil {
		return err
	}
	return c.copy(kind, from, to)
}

func enqueueCopyBuffer(a struct {
	queue, source, target handle
	from, to, size        int
	waits
}) error {
	c, err := newCommand(a.queue, a.waits)
	if err != nil {
		return err
	}
	return c.copyBuffers(cl.CommandCopyBuffer, a.source, a.target, run(a.from, a.size), run(a.to, a.size))
}

func enqueueCopyBufferRect(a struct {
	queue, source, target handle
	rects
	waits
}) error {
	c, err := newCommand(a.queue, a.waits)
	if err != nil {
		return err
	}
	inSource, inTarget, err := a.boxes()
	if err != nil {
		return err
	}
	return c.copyBuffers(cl.CommandCopyBufferRect, a.source, a.target, inSource, inTarget)
}

func (c command) fill(kind uint32, p place, pattern []byte) error {
	return c.enqueue(kind, false, work{
		start: func(ctx *hpart.Context) *hpart.Job {
			p.recall(hpart.Overwrite)
			return keepHome(ctx, ctx.Fill(p.rect, pattern), p)
		},
		holds: []resource{p.memory},
	})
}

// A pattern is what a fill repeats.
type pattern struct {
	data unsafe.Pointer
	size int
}

// fits reports whether the pattern has a size of one of OpenCL's types, and divides an offset and a size.
func (p pattern) fits(offset, size int) bool {
	return p.data != nil && p.size > 0 && p.size <= 128 && p.size&(p.size-1) == 0 && offset%p.size == 0 && size%p.size == 0
}

func (p pattern) clone() []byte { return slices.Clone(bytesAt(p.data, p.size)) }

func enqueueFillBuffer(a struct {
	queue, buffer handle
	pattern       pattern
	offset, size  int
	waits
}) error {
	c, err := newCommand(a.queue, a.waits)
	if err != nil {
		return err
	}
	p, err := c.inBuffer(a.buffer, run(a.offset, a.size))
	empty := p.isEmpty(a.offset, a.size)
	switch {
	case err != nil && !empty:
		return err
	case !a.pattern.fits(a.offset, a.size):
		return cl.InvalidValue
	case empty:
		return c.enqueue(cl.CommandFillBuffer, false, work{})
	}
	return c.fill(cl.CommandFillBuffer, p, a.pattern.clone())
}
