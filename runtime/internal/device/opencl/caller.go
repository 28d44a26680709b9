package opencl

import "unsafe"

// A Caller makes the calls of a launch without allocating: whatever C needs the
// address of lives in the Caller. It serves one goroutine at a time.
//
// No enqueue blocks. Host memory given to one must not be on a stack, and must
// stay alive until the queue has finished.
type Caller struct {
	args   [14]uintptr
	sizes  [3][3]uintptr
	word   uintptr
	status int32
}

// NewCaller returns a Caller on the heap, where its address is stable.
func NewCaller() *Caller { return &heap[Caller](1)[0] }

func (c *Caller) call(name string, function uintptr, args ...uintptr) error {
	return check(name, invoke(function, c.args[:copy(c.args[:], args)]))
}

func (c *Caller) triple(slot int, v [3]int64) uintptr {
	c.sizes[slot] = [3]uintptr{uintptr(v[0]), uintptr(v[1]), uintptr(v[2])}
	return uintptr(unsafe.Pointer(&c.sizes[slot]))
}

func (c *Caller) wordAddress() uintptr { return uintptr(unsafe.Pointer(&c.word)) }

// SetValue sets an argument to value, which must not be on a stack.
func (c *Caller) SetValue(k Kernel, index int, value []byte) error {
	return c.call("clSetKernelArg", api.setKernelArg, uintptr(k), uintptr(index), uintptr(len(value)), address(value))
}

// SetHandle sets an argument to a buffer, an image or a sampler.
func (c *Caller) SetHandle(k Kernel, index int, handle uintptr) error {
	c.word = handle
	return c.call("clSetKernelArg", api.setKernelArg, uintptr(k), uintptr(index), unsafe.Sizeof(handle), c.wordAddress())
}

// SetLocal sets an argument to size bytes of local memory.
func (c *Caller) SetLocal(k Kernel, index int, size int64) error {
	return c.call("clSetKernelArg", api.setKernelArg, uintptr(k), uintptr(index), uintptr(size), 0)
}

// Direction says which way a copy goes.
type Direction bool

// The directions.
const (
	ToDevice Direction = false
	ToHost   Direction = true
)

// Copy enqueues a copy between host and the bytes of mem from offset on.
func (c *Caller) Copy(q Queue, dir Direction, mem Mem, offset int64, host []byte) error {
	name, function := "clEnqueueWriteBuffer", api.writeBuffer
	if dir == ToHost {
		name, function = "clEnqueueReadBuffer", api.readBuffer
	}
	return c.call(name, function, uintptr(q), uintptr(mem), 0, uintptr(offset), uintptr(len(host)), address(host), 0, 0, 0)
}

// CopyPixels enqueues a copy between a box of an image and packed pixels.
func (c *Caller) CopyPixels(q Queue, dir Direction, image Mem, origin, extent [3]int64, host []byte) error {
	name, function := "clEnqueueWriteImage", api.writeImage
	if dir == ToHost {
		name, function = "clEnqueueReadImage", api.readImage
	}
	return c.call(name, function, uintptr(q), uintptr(image), 0, c.triple(0, origin), c.triple(1, extent), 0, 0, address(host), 0, 0, 0)
}

// Fill enqueues the setting of mem's first size bytes to value.
func (c *Caller) Fill(q Queue, mem Mem, size int64, value byte) error {
	c.word = ^uintptr(0) / 0xFF * uintptr(value)
	return c.call("clEnqueueFillBuffer", api.fillBuffer, uintptr(q), uintptr(mem), c.wordAddress(), 1, 0, uintptr(size), 0, 0, 0)
}

// Run enqueues a kernel. A zero local size is the driver's to choose. The event,
// if asked for, must be given to Settle.
func (c *Caller) Run(q Queue, k Kernel, dims int, offset, global, local [3]int64, wantEvent bool) (Event, error) {
	var localSize, event uintptr
	if local[0] != 0 {
		localSize = c.triple(2, local)
	}
	if c.word = 0; wantEvent {
		event = c.wordAddress()
	}
	err := c.call("clEnqueueNDRangeKernel", api.runKernel, uintptr(q), uintptr(k), uintptr(dims), c.triple(0, offset), c.triple(1, global), localSize, 0, 0, event)
	if err != nil || !wantEvent {
		return 0, err
	}
	live.Add(1)
	return Event(c.word), nil
}

// Mark returns an event, to be given to Settle, for all that is in the queue.
func (c *Caller) Mark(q Queue) (Event, error) {
	if err := c.call("clEnqueueMarkerWithWaitList", api.marker, uintptr(q), 0, 0, c.wordAddress()); err != nil {
		return 0, err
	}
	live.Add(1)
	return Event(c.word), nil
}
