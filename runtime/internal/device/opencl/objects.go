package opencl

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/hpart/hpart/internal/signals"
	"github.com/hpart/hpart/runtime/internal/address"
)

// Handles of OpenCL objects. Releasing the zero handle does nothing.
type (
	Context uintptr
	Queue   uintptr
	Mem     uintptr
	Sampler uintptr
	Program uintptr
	Kernel  uintptr
	Event   uintptr
)

// Release drops the context.
func (c Context) Release() { release(api.releaseContext, uintptr(c)) }

// Release drops the queue.
func (q Queue) Release() { release(api.releaseQueue, uintptr(q)) }

// Release drops the buffer or image.
func (m Mem) Release() {
	if m != 0 {
		memEpoch.Add(1)
	}
	release(api.releaseMem, uintptr(m))
}

var memEpoch atomic.Uint64

// MemEpoch changes whenever a buffer or an image is released. While it does not, equal
// handles are the same object.
func MemEpoch() uint64 { return memEpoch.Load() }

// Release drops the sampler.
func (s Sampler) Release() { release(api.releaseSampler, uintptr(s)) }

// Release drops the program.
func (p Program) Release() { release(api.releaseProgram, uintptr(p)) }

// Release drops the kernel.
func (k Kernel) Release() { release(api.releaseKernel, uintptr(k)) }

// Release drops the event.
func (e Event) Release() { release(api.releaseEvent, uintptr(e)) }

// NewContext returns a context for the device, and for any others of its platform.
func (d *DeviceInfo) NewContext(others ...*DeviceInfo) (Context, error) {
	const contextPlatform = 0x1084
	members := slices.Concat([]*DeviceInfo{d}, others)
	if d.SubDevicesJoinContext {
		members = append(members, d.allSubDevices()...)
	}
	ids := address.Stable[uintptr](len(members) + 1)[:0]
	for _, member := range members {
		member.prepare()
		if !slices.Contains(ids, member.id) {
			ids = append(ids, member.id)
		}
	}
	if d.SubDevicesJoinContext && !slices.Contains(ids, d.root) {
		ids = append(ids, d.root)
	}
	properties := [3]uintptr{contextPlatform, d.platform}
	var status int32
	var handle uintptr
	signals.Preserve(func() {
		handle = call(api.createContext, uintptr(unsafe.Pointer(&properties)), uintptr(len(ids)), uintptr(unsafe.Pointer(&ids[0])), 0, 0, uintptr(unsafe.Pointer(&status)))
	})
	return created[Context]("clCreateContext", handle, status)
}

// prepare readies the process for calls that concern the device.
func (d *DeviceInfo) prepare() {
	if d.OneCallAtATime {
		serial.Store(true)
	}
	if d.KernelsOnCaller {
		kernelsOnCaller.Store(true)
	}
	d.registerWaitMethod()
}

// NewQueue returns an in-order queue.
func (c Context) NewQueue(d *DeviceInfo) (Queue, error) { return c.newQueue(d, 0) }

// NewTimedQueue returns an in-order queue whose events have times.
func (c Context) NewTimedQueue(d *DeviceInfo) (Queue, error) { return c.newQueue(d, queueProfiling) }

const (
	queueOutOfOrder = 1 << 0
	queueProfiling  = 1 << 1

	queueDevice = 0x1091 // a name for clGetCommandQueueInfo
)

func (c Context) newQueue(d *DeviceInfo, properties uintptr) (Queue, error) {
	d.prepare()
	var status int32
	handle := call(api.createQueue, uintptr(c), d.id, properties, uintptr(unsafe.Pointer(&status)))
	return created[Queue]("clCreateCommandQueue", handle, status)
}

const (
	memReadWrite    = 1 << 0
	memWriteOnly    = 1 << 1
	memReadOnly     = 1 << 2
	memUseHostPtr   = 1 << 3
	memAllocHostPtr = 1 << 4
)

func (c Context) newBuffer(flags uintptr, size int64, host unsafe.Pointer) (Mem, error) {
	var status int32
	handle := call(api.createBuffer, uintptr(c), flags, uintptr(size), uintptr(host), uintptr(unsafe.Pointer(&status)))
	return created[Mem]("clCreateBuffer", handle, status)
}

// NewBuffer returns a buffer in the device's memory.
func (c Context) NewBuffer(size int64) (Mem, error) { return c.newBuffer(memReadWrite, size, nil) }

// WrapBuffer returns a buffer over host, which must not be Go memory.
func (c Context) WrapBuffer(host []byte) (Mem, error) {
	return c.newBuffer(memReadWrite|memUseHostPtr, int64(len(host)), unsafe.Pointer(unsafe.SliceData(host)))
}
