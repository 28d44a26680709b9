package device

import "github.com/hpart/hpart/runtime/internal/device/opencl"

// Memory is a buffer or an image on a device.
type Memory struct {
	Mem opencl.Mem
	// Bytes takes the place of Mem on a native device.
	Bytes []byte
	// store is the buffer under an image1d_buffer_t.
	store  opencl.Mem
	format Format
}

// A Format is all that must be equal for one Memory to serve in place of another.
type Format struct {
	size int64
	// image has a zero Kind for a buffer.
	image opencl.Image
}

// Size returns the bytes allocated, which may be more than were asked for.
func (m *Memory) Size() int64 { return m.format.size }

// IsImage reports whether the memory is an image.
func (m *Memory) IsImage() bool { return m.format.image.Kind != 0 }

// Free releases the memory, bypassing the free list.
func (m Memory) Free() {
	m.Mem.Release()
	m.store.Release()
	if m.Bytes != nil {
		FreePages(m.Bytes)
	}
}

// Buffer returns at least size bytes, of any contents. A constant buffer is not
// rounded up beyond what a __constant argument may have.
func (d *Device) Buffer(size int64, constant bool) (Memory, error) {
	limit := d.Info.MaxAllocation
	if constant {
		limit = d.Info.ConstantMemory
	}
	return d.ExactBuffer(max(size, min(sizeClass(size), limit)))
}

// ExactBuffer is Buffer without the rounding, for memory that is kept long or sent whole.
func (d *Device) ExactBuffer(size int64) (Memory, error) {
	return d.Backend.Allocate(d, Format{size: size})
}

// Image returns an image, of any contents.
func (d *Device) Image(image opencl.Image) (Memory, error) {
	size := image.Extent[0] * image.Extent[1] * image.Extent[2] * image.PixelSize
	return d.Backend.Allocate(d, Format{size: size, image: image})
}

// CheckImage returns an error if the device cannot hold such an image.
func (d *Device) CheckImage(image opencl.Image) error { return d.Backend.CheckImage(d, image) }

// Foreign describes a buffer that its caller has retained, and must Free.
func Foreign(mem opencl.Mem, size int64) Memory { return Memory{Mem: mem, format: Format{size: size}} }

// Pin returns host memory that the device copies at full speed, and the function that frees it.
func (d *Device) Pin(size int64) (memory []byte, free func(), err error) {
	return d.Backend.Pin(d, size)
}

// reuse takes memory from the free list. If there is none, it makes room for the allocation
// that will follow: many drivers allocate at first use, which is too late to make room.
func (d *Device) reuse(format Format) (Memory, bool) {
	m, ok := d.idleMemory.get(format)
	if !ok {
		d.allocations.Add(1)
		d.idleMemory.shrink(max(d.Info.Memory/2-format.size, 0))
	}
	return m, ok
}

// Allocations counts the queues, buffers and staging that were not at hand and had to
// be made. A launch during which the count grows is slower than the next will be.
func (d *Device) Allocations() int64 { return d.allocations.Load() }

// Recycle gives back memory that no queue is using.
func (d *Device) Recycle(m Memory) { d.idleMemory.put(m.format, m, m.format.size) }

// Discard frees memory that was in use when something failed, and all idle
// memory too, in case a lack of memory was the cause.
func (d *Device) Discard(m Memory) {
	m.Free()
	d.idleMemory.shrink(0)
}
