package driver

import (
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
)

// A Buffer is memory on the device that outlasts launches.
type Buffer struct {
	device *Device
	id     uintptr
}

// NewBuffer returns one with any contents.
func (d *Device) NewBuffer(size int) (*Buffer, error) {
	err := d.open()
	if err != nil {
		return nil, err
	}
	id, err := create("clCreateBuffer", d.context, cl.MemReadWrite, uintptr(size), 0)
	if err != nil {
		return nil, err
	}
	return &Buffer{d, id}, nil
}

// Write copies the host's memory, which is not Go's, to the buffer, and waits.
func (b *Buffer) Write(host []byte) error {
	return call("clEnqueueWriteBuffer", b.device.queue, b.id, 1, 0, uintptr(len(host)), address(host), 0, 0, 0)
}

// Read is the reverse of Write.
func (b *Buffer) Read(host []byte) error {
	return call("clEnqueueReadBuffer", b.device.queue, b.id, 1, 0, uintptr(len(host)), address(host), 0, 0, 0)
}

// Release ignores the status: there is no other way to be rid of a buffer.
func (b *Buffer) Release() { _ = call("clReleaseMemObject", b.id) }

// TakesBuffer reports whether the driver makes a buffer of a size. Some go beyond the limit that they report.
func (d *Device) TakesBuffer(size int) bool {
	b, err := d.NewBuffer(size)
	if err == nil {
		b.Release()
	}
	return err == nil
}

// TakesSubBufferAt reports whether the driver makes a sub-buffer with a small origin.
func (d *Device) TakesSubBufferAt(origin int) bool {
	b, err := d.NewBuffer(origin + 1)
	if err != nil {
		return false
	}
	defer b.Release()
	l := launch{device: d}
	defer l.release()
	_, err = l.part(b.id, uintptr(origin), 1)
	return err == nil
}

// TakesEmptyWaitList reports whether the driver takes a wait list that is not null and has no
// events, which OpenCL forbids.
func (d *Device) TakesEmptyWaitList() bool {
	b, err := d.NewBuffer(1)
	if err != nil {
		return false
	}
	defer b.Release()
	host, events := onHeap[byte](1), onHeap[uintptr](1)
	return call("clEnqueueWriteBuffer", d.queue, b.id, 1, 0, 1, uintptr(unsafe.Pointer(&host[0])), 0, uintptr(unsafe.Pointer(&events[0])), 0) == nil
}
