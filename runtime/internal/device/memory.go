package device

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A pool keeps idle things up to a total size, and drops the longest idle first.
// It holds few enough that a list is faster than a map.
type pool[K comparable, T any] struct {
	limit int64
	free  func(T)

	mu    sync.Mutex
	idle  []pooled[K, T] // oldest first
	bytes int64
}

type pooled[K comparable, T any] struct {
	key   K
	thing T
	size  int64
}

const maxPooled = 256

func (p *pool[K, T]) get(key K) (thing T, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := len(p.idle) - 1; i >= 0; i-- {
		if p.idle[i].key == key {
			thing, p.bytes = p.idle[i].thing, p.bytes-p.idle[i].size
			p.idle = slices.Delete(p.idle, i, i+1)
			return thing, true
		}
	}
	return thing, false
}

func (p *pool[K, T]) put(key K, thing T, size int64) {
	if size > p.limit {
		p.free(thing)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle, p.bytes = append(p.idle, pooled[K, T]{key, thing, size}), p.bytes+size
	p.trim(p.limit)
}

func (p *pool[K, T]) trim(limit int64) {
	for p.bytes > limit || len(p.idle) > maxPooled {
		p.free(p.idle[0].thing)
		p.bytes -= p.idle[0].size
		p.idle = slices.Delete(p.idle, 0, 1)
	}
}

func (p *pool[K, T]) drain() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trim(0)
}

// sizeClass rounds up, by at most a quarter above 1 MiB, so that launches of
// nearly the same size reuse each other's memory.
func sizeClass(size int64) int64 {
	power := int64(1) << bits.Len64(uint64(max(size, 256)-1))
	if power <= 1<<20 {
		return power
	}
	step := power / 8
	return (size + step - 1) / step * step
}

// Memory is a buffer or an image on a device.
type Memory struct {
	Mem opencl.Mem
	// Bytes takes the place of Mem on a native device.
	Bytes []byte
	store opencl.Mem // under an image1d_buffer_t
	key   memoryKey
}

type memoryKey struct {
	size  int64
	image opencl.Image
}

// Size returns the bytes allocated, which may be more than were asked for.
func (m Memory) Size() int64 { return m.key.size }

// Free releases the memory, bypassing the pool.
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
	return d.allocate(memoryKey{size: max(size, min(sizeClass(size), limit))})
}

// ExactBuffer is Buffer without the rounding, for memory that is kept long or sent whole.
func (d *Device) ExactBuffer(size int64) (Memory, error) { return d.allocate(memoryKey{size: size}) }

// Foreign describes a buffer that its caller has retained, and must Free.
func Foreign(mem opencl.Mem, size int64) Memory { return Memory{Mem: mem, key: memoryKey{size: size}} }

// Image returns an image, of any contents.
func (d *Device) Image(image opencl.Image) (Memory, error) {
	return d.allocate(memoryKey{size: image.Extent[0] * image.Extent[1] * image.Extent[2] * image.PixelSize, image: image})
}

func (d *Device) allocate(key memoryKey) (Memory, error) {
	if err := d.Try(Allocate); err != nil {
		return Memory{}, err
	}
	if m, ok := d.memory.get(key); ok {
		return m, nil
	}
	d.allocations.Add(1)
	// Many drivers allocate at first use, too late to make room then.
	d.memory.mu.Lock()
	d.memory.trim(max(d.Info.Memory/2-key.size, 0))
	d.memory.mu.Unlock()
	return d.Backend.newMemory(d, key)
}

// Allocations counts the queues, buffers and staging that were not at hand and had to
// be made. A launch during which it grows is slower than the next will be.
func (d *Device) Allocations() int64 { return d.allocations.Load() }

// Recycle gives back memory that no queue is using.
func (d *Device) Recycle(m Memory) { d.memory.put(m.key, m, m.key.size) }

// Discard frees memory that was in use when something failed, and all idle
// memory too, in case a lack of it was the cause.
func (d *Device) Discard(m Memory) {
	m.Free()
	d.memory.drain()
}

// Blocks is a pool of page-aligned host memory outside Go's heap, for private
// copies of buffers. It is safe for concurrent use.
type Blocks struct{ pool pool[int64, []byte] }

// NewBlocks returns a pool that keeps at most limit idle bytes.
func NewBlocks(limit int64) *Blocks {
	return &Blocks{pool[int64, []byte]{limit: limit, free: FreePages}}
}

// Get returns size bytes, of any contents.
func (b *Blocks) Get(size int64) (block []byte, err error) {
	class := sizeClass(max(size, 4096))
	block, ok := b.pool.get(class)
	if !ok {
		if block, err = AllocatePages(class); err != nil {
			return nil, err
		}
	}
	return block[:size], nil
}

// Put gives back what Get returned.
func (b *Blocks) Put(block []byte) {
	b.pool.put(int64(cap(block)), block[:cap(block)], int64(cap(block)))
}

// Close frees the idle blocks.
func (b *Blocks) Close() { b.pool.drain() }
