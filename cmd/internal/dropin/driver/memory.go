package driver

import (
	"cmp"
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/compiler/region"
)

// A Memory is a buffer or an image on the device that outlasts launches.
type Memory struct {
	device *Device
	id     uintptr
	// image is nil for a buffer.
	image *Image
}

// NewMemory returns an image, or with nil a buffer of a size. It may have any contents.
func (d *Device) NewMemory(size int, image *Image) (*Memory, error) {
	err := d.open()
	if err != nil {
		return nil, err
	}
	m := &Memory{device: d, image: image}
	if image != nil {
		m.id, err = image.create(d, cl.MemReadWrite, 0, 0)
	} else {
		m.id, err = create("clCreateBuffer", d.context, cl.MemReadWrite, uintptr(size), 0)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Write copies some bytes from the same places in the host's memory, which is not Go's, and waits.
// Those of an image are whole pixels, packed.
func (m *Memory) Write(host []byte, set region.Set) error {
	return m.copy("clEnqueueWriteBuffer", "clEnqueueWriteImage", host, set)
}

// Read is the reverse of Write.
func (m *Memory) Read(host []byte, set region.Set) error {
	return m.copy("clEnqueueReadBuffer", "clEnqueueReadImage", host, set)
}

func (m *Memory) copy(ofBuffer, ofImage string, host []byte, set region.Set) (err error) {
	if len(set) == 0 {
		return nil
	}
	queue := m.device.queue
	for _, span := range set {
		if m.image == nil {
			err = cmp.Or(err, call(ofBuffer, queue, m.id, 0, uintptr(span.Start), uintptr(span.Len()), address(host[span.Start:]), 0, 0, 0))
			continue
		}
		for _, b := range m.image.boxes(span) {
			err = cmp.Or(err, call(ofImage, queue, m.id, 0, uintptr(unsafe.Pointer(&b.origin)), uintptr(unsafe.Pointer(&b.extent)),
				0, 0, address(host[b.offset:]), 0, 0, 0))
		}
	}
	return cmp.Or(err, call("clFinish", queue))
}

// Release ignores the status: there is no other way to be rid of a memory.
func (m *Memory) Release() { _ = call("clReleaseMemObject", m.id) }

// TakesBuffer reports whether the driver makes a buffer of a size. Some go beyond the limit that they report.
func (d *Device) TakesBuffer(size int) bool {
	b, err := d.NewMemory(size, nil)
	if err == nil {
		b.Release()
	}
	return err == nil
}

// TakesSubBufferAt reports whether the driver makes a sub-buffer with a small origin.
func (d *Device) TakesSubBufferAt(origin int) bool {
	b, err := d.NewMemory(origin+1, nil)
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
	b, err := d.NewMemory(1, nil)
	if err != nil {
		return false
	}
	defer b.Release()
	host, events := onHeap[byte](1), onHeap[uintptr](1)
	return call("clEnqueueWriteBuffer", d.queue, b.id, 1, 0, 1, uintptr(unsafe.Pointer(&host[0])), 0, uintptr(unsafe.Pointer(&events[0])), 0) == nil
}
