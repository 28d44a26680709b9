package hpart

import (
	"fmt"
	"math"
	"unsafe"
)

// Alloc returns n zeroed elements of pinned memory, which a GPU copies without
// staging. Any part of it may be an argument. It is valid until Free or Close.
// Pinning is slow, so allocate once and reuse. T must contain no Go pointers.
func Alloc[T any](c *Context, n int) ([]T, error) { return allocSlice[T](n, c.RawAlloc) }

// AllocManaged returns n zeroed elements whose contents stay wherever launches
// leave them. Any part of it may be an argument; a launch then moves only the bytes
// that its devices lack, and brings nothing home. It takes the host's memory only as the
// host or the CPU needs it.
//
// The host may use the slice freely until its first launch, copy or fill. After that it
// must [Context.Acquire] what it touches. The memory is valid until [Free] or Close.
// T must contain no Go pointers.
func AllocManaged[T any](c *Context, n int) ([]T, error) {
	return allocSlice[T](n, c.RawAllocManaged)
}

func sizeOf[T any]() int {
	var element T
	return int(unsafe.Sizeof(element))
}

func allocSlice[T any](n int, alloc func(size int) (unsafe.Pointer, error)) ([]T, error) {
	size := max(sizeOf[T](), 1)
	if n < 0 || n > math.MaxInt/size {
		return nil, fmt.Errorf("cannot allocate %d elements", n)
	}
	p, err := alloc(n * size)
	if p == nil {
		return nil, err
	}
	return unsafe.Slice((*T)(p), n), nil
}

// RawAlloc is Alloc for size bytes. It returns nil for none.
func (c *Context) RawAlloc(size int) (unsafe.Pointer, error) { return c.alloc(size, false) }

// RawAllocManaged is AllocManaged for size bytes. It returns nil for none.
func (c *Context) RawAllocManaged(size int) (unsafe.Pointer, error) { return c.alloc(size, true) }

func (c *Context) alloc(size int, managed bool) (unsafe.Pointer, error) {
	e, err := c.enter()
	if err != nil {
		return nil, err
	}
	defer e.Leave()
	return e.Graph.Alloc(int64(size), managed)
}

// Manage makes s managed memory, as if it had come from [AllocManaged], and keeps its
// contents. [Free] or Close brings them home, and leaves s to the caller again.
// It waits for the jobs that use s as ordinary memory, and fails if one has lost it.
// If s is all of a slice from [Alloc], it stays pinned, and is freed as before.
func Manage[T any](c *Context, s []T) error {
	return c.RawManage(unsafe.Pointer(unsafe.SliceData(s)), len(s)*sizeOf[T]())
}

// RawManage is Manage for size bytes at p.
func (c *Context) RawManage(p unsafe.Pointer, size int) error {
	e, err := c.enter()
	if err != nil {
		return err
	}
	defer e.Leave()
	return e.Graph.Manage(p, int64(size))
}

// Free releases a slice from Alloc, AllocManaged or AdoptBuffer, or one given to Manage.
// No launch may be using one from Alloc; it waits for those that use the others.
func Free[T any](c *Context, s []T) error { return c.RawFree(unsafe.Pointer(unsafe.SliceData(s))) }

// RawFree is Free for an address. Freeing nil does nothing.
func (c *Context) RawFree(p unsafe.Pointer) error {
	e, err := c.enter()
	if err != nil {
		return err
	}
	defer e.Leave()
	return e.Graph.Free(p)
}

// Traffic is one device's running totals for managed memory. A copy is counted when it
// is queued.
type Traffic struct {
	// BytesIn and BytesOut were copied to and from the device. BytesDirect is the
	// part of BytesIn that came straight from another device.
	BytesIn     int64 `json:"bytes_in"`
	BytesOut    int64 `json:"bytes_out"`
	BytesDirect int64 `json:"bytes_direct"`
	// Held is the bytes that the device has allocated now.
	Held int64 `json:"held"`
	// Evictions counts the stretches of memory that it gave up to make room.
	Evictions int64 `json:"evictions"`
	Kernels   int64 `json:"kernels"`
}

// Traffic returns an entry for each of the context's devices.
func (c *Context) Traffic() (all []Traffic) {
	if c == nil || c.engine == nil {
		return nil
	}
	for _, t := range c.engine.Graph.Traffic(nil) {
		all = append(all, Traffic(t))
	}
	return all
}
