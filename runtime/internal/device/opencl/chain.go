package opencl

import (
	"unsafe"

	"github.com/hpart/hpart/runtime/internal/address"
)

// A Chain enqueues commands in a queue. Each may wait for events, and yield one.
// A Chain serves one goroutine at a time.
//
// No enqueue blocks. Host memory given to one must not be on a stack, and must
// stay alive until the command has ended.
type Chain struct {
	Caller
	Queue Queue
	// After is what the next command waits for. That command empties it.
	After []Event
	// Record says to add an event for each command to Events. Whoever takes them must
	// release them.
	Record bool
	Events []Event

	event Event
}

// NewChain returns a Chain on the heap, where its address is stable.
func NewChain() *Chain { return &address.Stable[Chain](1)[0] }

// enqueue supplies the queue before args, and the three arguments for events after.
func (c *Chain) enqueue(name string, function uintptr, args ...uintptr) error {
	var after, event uintptr
	if len(c.After) > 0 {
		after = address.Of(c.After)
	}
	if c.Record {
		event = uintptr(unsafe.Pointer(&c.event))
	}
	all := append(c.args[:0], uintptr(c.Queue))
	all = append(all, args...)
	all = append(all, uintptr(len(c.After)), after, event)
	if err := check(name, invoke(function, all)); err != nil {
		return err
	}
	c.After = c.After[:0]
	if c.Record {
		live.Add(1)
		c.Events = append(c.Events, c.event)
	}
	return nil
}

// Kernel enqueues a kernel. A zero local size is the driver's to choose.
func (c *Chain) Kernel(k Kernel, dims int, offset, global, local [3]int64) error {
	var localSize uintptr
	if local[0] != 0 {
		localSize = c.triple(2, local)
	}
	return c.enqueue("clEnqueueNDRangeKernel", api.runKernel, uintptr(k), uintptr(dims), c.triple(0, offset), c.triple(1, global), localSize)
}

// RefusesGroup reports whether an error of Kernel may be due to the local size.
func RefusesGroup(err error) bool {
	const outOfResources, invalidGroupSize, invalidItemSize = -5, -54, -55
	e, ok := err.(*Error)
	return ok && (e.Status == outOfResources || e.Status == invalidGroupSize || e.Status == invalidItemSize)
}

// Barrier enqueues a command that only waits: for After, or without any for all
// earlier commands.
func (c *Chain) Barrier() error { return c.enqueue("clEnqueueBarrierWithWaitList", api.barrier) }

// Fill enqueues the setting of mem's first size bytes to value.
func (c *Chain) Fill(mem Mem, size int64, value byte) error {
	c.word = ^uintptr(0) / 0xFF * uintptr(value)
	return c.enqueue("clEnqueueFillBuffer", api.fillBuffer, uintptr(mem), c.wordAddress(), 1, 0, uintptr(size))
}

// corner returns the origin of a rectangle that starts at an offset.
func (c *Chain) corner(slot int, offset, pitch int64) uintptr {
	return c.triple(slot, [3]int64{offset % pitch, offset / pitch})
}

// Direction says which way a copy goes.
type Direction bool

// The directions.
const (
	ToDevice Direction = false
	ToHost   Direction = true
)

// Copy enqueues a copy between host and the bytes of mem from offset on.
func (c *Chain) Copy(dir Direction, mem Mem, offset int64, host []byte) error {
	name, function := "clEnqueueWriteBuffer", api.writeBuffer
	if dir == ToHost {
		name, function = "clEnqueueReadBuffer", api.readBuffer
	}
	return c.enqueue(name, function, uintptr(mem), 0, uintptr(offset), uintptr(len(host)), address.Of(host))
}

// Transfer enqueues a copy between rows of a buffer of size bytes and rows that begin at the
// start of host, and lie hostPitch apart.
func (c *Chain) Transfer(dir Direction, mem Mem, size int64, rows Rows, host []byte, hostPitch int64) error {
	if rows.Count == 1 {
		return c.Copy(dir, mem, rows.Offset, host[:rows.Width])
	}
	name, function := "clEnqueueWriteBufferRect", api.writeRect
	if dir == ToHost {
		name, function = "clEnqueueReadBufferRect", api.readRect
	}
	return rows.rectangles(size, func(r Rows, row, column int64) error {
		host := host[row*hostPitch+column:]
		if r.Count == 1 {
			return c.Copy(dir, mem, r.Offset, host[:r.Width])
		}
		return c.enqueue(name, function, uintptr(mem), 0,
			c.corner(0, r.Offset, r.Pitch), c.triple(1, [3]int64{}), c.triple(2, [3]int64{r.Width, r.Count, 1}),
			uintptr(r.Pitch), 0, uintptr(hostPitch), 0, address.Of(host))
	})
}

// CopyBuffer enqueues a copy from rows of one buffer of the context to as many rows, as
// wide, of another.
func (c *Chain) CopyBuffer(from Mem, fromSize int64, source Rows, to Mem, toSize int64, target Rows) error {
	part := func(s, t Rows) error {
		if t.Count == 1 {
			return c.enqueue("clEnqueueCopyBuffer", api.copyBuffer, uintptr(from), uintptr(to), uintptr(s.Offset), uintptr(t.Offset), uintptr(t.Width))
		}
		return c.enqueue("clEnqueueCopyBufferRect", api.copyRect, uintptr(from), uintptr(to), c.corner(0, s.Offset, s.Pitch), c.corner(1, t.Offset, t.Pitch),
			c.triple(2, [3]int64{t.Width, t.Count, 1}), uintptr(s.Pitch), 0, uintptr(t.Pitch), 0)
	}
	if source.Count == 1 {
		return part(source, target)
	}
	return source.rectangles(fromSize, func(s Rows, row, column int64) error {
		t := Rows{target.Offset + row*target.Pitch + column, s.Width, s.Count, target.Pitch}
		if s.Count == 1 {
			return part(s, t)
		}
		return t.rectangles(toSize, func(t Rows, row, column int64) error {
			return part(Rows{Offset: s.Offset + row*s.Pitch + column, Pitch: s.Pitch}, t)
		})
	})
}
