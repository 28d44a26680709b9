package opencl

import (
	"unsafe"

	"github.com/hpart/hpart/runtime/internal/address"
)

// Pinned is host memory that a device copies to and from at full speed.
type Pinned struct {
	Bytes []byte
	mem   Mem
}

// Mem returns the buffer that is mapped at Bytes.
func (p Pinned) Mem() Mem { return p.mem }

// NewPinned allocates pinned memory, and maps it through q.
func (c Context) NewPinned(q Queue, size int64) (Pinned, error) {
	if c.isRemote() { // a mapping would move all of it over the network
		return Pinned{Bytes: address.Stable[byte](int(size))}, nil
	}
	mem, err := c.newBuffer(memReadWrite|memAllocHostPtr, size, nil)
	if err != nil {
		return Pinned{}, err
	}
	return mapWhole(q, mem, size)
}

const createBufferNV = "clCreateBufferNV"

// HasHostBuffers reports whether NewHostBuffer works on the device. A driver that
// relays another's devices may list the extension, and lack its function.
func (d *DeviceInfo) HasHostBuffers() bool {
	return d.Has("cl_nv_create_buffer") && d.Node() == "" && d.extensionFunction(createBufferNV) != 0
}

func (d *DeviceInfo) extensionFunction(name string) uintptr {
	return call(api.getExtensionFunction, d.platform, uintptr(unsafe.Pointer(&cString(name)[0])))
}

// NewHostBuffer is NewPinned for memory that stays on the host when a kernel uses it.
func (c Context) NewHostBuffer(d *DeviceInfo, q Queue, size int64) (Pinned, error) {
	const locationHost, invalidOperation = 1, -59
	create := d.extensionFunction(createBufferNV)
	if create == 0 {
		return Pinned{}, &Error{Call: createBufferNV, Status: invalidOperation}
	}
	var status int32
	handle := call(create, uintptr(c), memReadWrite, locationHost, uintptr(size), 0, uintptr(unsafe.Pointer(&status)))
	mem, err := created[Mem](createBufferNV, handle, status)
	if err != nil {
		return Pinned{}, err
	}
	return mapWhole(q, mem, size)
}

func mapWhole(q Queue, mem Mem, size int64) (Pinned, error) {
	const blocking, readAndWrite = 1, 3
	var status int32
	mapped := call(api.mapBuffer, uintptr(q), uintptr(mem), blocking, readAndWrite, 0, uintptr(size), 0, 0, 0, uintptr(unsafe.Pointer(&status)))
	if err := check("clEnqueueMapBuffer", uintptr(status)); err != nil {
		mem.Release()
		return Pinned{}, err
	}
	return Pinned{Bytes: unsafe.Slice(*(**byte)(unsafe.Pointer(&mapped)), size), mem: mem}, nil
}

// Release unmaps the memory through q and frees it.
func (p Pinned) Release(q Queue) {
	if p.mem != 0 {
		call(api.unmap, uintptr(q), uintptr(p.mem), address.Of(p.Bytes), 0, 0, 0)
		_ = NewCaller().Finish(q) // the driver keeps the memory while a command uses it
		p.mem.Release()
	}
}
