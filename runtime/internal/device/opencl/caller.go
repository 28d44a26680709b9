package opencl

import (
	"unsafe"

	"github.com/hpart/hpart/runtime/internal/address"
)

// A Caller makes the calls of a launch without allocating: whatever C needs the
// address of lives in the Caller. It serves one goroutine at a time.
type Caller struct {
	args   [14]uintptr
	sizes  [3][3]uintptr
	word   uintptr
	status int32
}

// NewCaller returns a Caller on the heap, where its address is stable.
func NewCaller() *Caller { return &address.Stable[Caller](1)[0] }

func (c *Caller) call(name string, function uintptr, args ...uintptr) error {
	return check(name, invoke(function, c.args[:copy(c.args[:], args)]))
}

// triple stores three sizes in one of the Caller's slots, and returns their address.
func (c *Caller) triple(slot int, v [3]int64) uintptr {
	c.sizes[slot] = [3]uintptr{uintptr(v[0]), uintptr(v[1]), uintptr(v[2])}
	return uintptr(unsafe.Pointer(&c.sizes[slot]))
}

func (c *Caller) wordAddress() uintptr { return uintptr(unsafe.Pointer(&c.word)) }

// SetValue sets an argument to value, which must not be on a stack.
func (c *Caller) SetValue(k Kernel, index int, value []byte) error {
	return c.call("clSetKernelArg", api.setKernelArg, uintptr(k), uintptr(index), uintptr(len(value)), address.Of(value))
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
