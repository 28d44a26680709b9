package hpart

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"unsafe"

	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/graph"
)

// Alloc returns n zeroed elements of pinned memory, which a GPU copies without
// staging. Any part of it may be an argument. It is valid until Free or Close.
// Pinning is slow, so allocate once and reuse. T must contain no Go pointers.
func Alloc[T any](c *Context, n int) ([]T, error) { return allocSlice[T](n, c.RawAlloc) }

func allocSlice[T any](n int, alloc func(size int) (unsafe.Pointer, error)) ([]T, error) {
	var element T
	size := max(int(unsafe.Sizeof(element)), 1)
	if n < 0 || n > math.MaxInt/size {
		return nil, fmt.Errorf("cannot allocate %d elements", n)
	}
	p, err := alloc(n * size)
	if p == nil {
		return nil, err
	}
	return unsafe.Slice((*T)(p), n), nil
}

// Free releases a slice that Alloc, AllocManaged or AdoptBuffer returned. It waits for
// the launches on the last two; none may be using one from Alloc.
func Free[T any](c *Context, s []T) error { return c.RawFree(unsafe.Pointer(unsafe.SliceData(s))) }

// RawAlloc is Alloc for size bytes. It returns nil for none.
func (c *Context) RawAlloc(size int) (unsafe.Pointer, error) { return c.rawAlloc(size, false) }

func (c *Context) rawAlloc(size int, managed bool) (unsafe.Pointer, error) {
	e, err := c.enter()
	if err != nil {
		return nil, err
	}
	defer e.leave()
	if size < 0 {
		return nil, fmt.Errorf("cannot allocate %d bytes", size)
	} else if size == 0 {
		return nil, nil
	}
	a, err := e.allocate(int64(size))
	if err != nil {
		return nil, err
	}
	if managed {
		a.managed = e.lockGraph().NewBuffer(a.memory)
		a.managed.Pinned = a.pinned
		e.unlockGraph()
	}
	e.pinned.add(a)
	return unsafe.Pointer(&a.memory[0]), nil
}

// allocate pins memory for the first device that needs copies. Without one, or
// if it refuses, ordinary pages serve.
func (e *engine) allocate(size int64) (allocation, error) {
	if i := slices.IndexFunc(e.devices, func(d *device.Device) bool { return !d.InPlace && d.Info.Node() == "" }); i >= 0 {
		memory, free, err := e.devices[i].Pin(size)
		if err == nil {
			clear(memory)
			return allocation{memory: memory, pinned: true, free: free}, nil
		}
		e.logf("warning: %s cannot pin %d bytes (%v); using ordinary memory", e.described[i].Name, size, err)
	}
	memory, err := device.AllocatePages(size)
	return allocation{memory: memory, free: func() { device.FreePages(memory) }}, err
}

// RawFree is Free for an address. Freeing nil does nothing.
func (c *Context) RawFree(p unsafe.Pointer) error {
	e, err := c.enter()
	if err != nil {
		return err
	}
	defer e.leave()
	if p == nil {
		return nil
	}
	a, ok := e.pinned.remove(uintptr(p))
	if !ok {
		return errors.New("the memory to free did not come from this context's Alloc, AllocManaged or AdoptBuffer, or was freed before")
	}
	if a.managed != nil {
		e.lockGraph().Free(a.managed)
		e.unlockGraph()
	}
	a.free()
	return nil
}

type allocation struct {
	memory []byte
	pinned bool
	free   func()
	// managed is nil for memory from Alloc, and adopted for all but a cl_mem's.
	managed *graph.Buffer
	adopted *opencl.MemInfo
}

func address(memory []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(memory))) }

// pinnedMemory is a context's allocations, in order of address.
type pinnedMemory struct {
	mu   sync.RWMutex
	list []allocation
}

func (p *pinnedMemory) search(start uintptr) (int, bool) {
	return slices.BinarySearchFunc(p.list, start, func(a allocation, start uintptr) int {
		return cmp.Compare(address(a.memory), start)
	})
}

func (p *pinnedMemory) add(a allocation) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i, _ := p.search(address(a.memory))
	p.list = slices.Insert(p.list, i, a)
}

func (p *pinnedMemory) remove(start uintptr) (a allocation, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i, ok := p.search(start)
	if ok {
		a = p.list[i]
		p.list = slices.Delete(p.list, i, i+1)
	}
	return a, ok
}

// find says where memory, which is not empty, lies, and whether all of it is pinned.
func (p *pinnedMemory) find(memory []byte) (view graph.View, pinned bool, err error) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	view.Host = memory
	i, exact := p.search(address(memory))
	if !exact {
		i--
	}
	if i < 0 || !overlap(memory, p.list[i].memory) {
		return view, false, nil
	}
	a := &p.list[i]
	offset := int64(address(memory) - address(a.memory))
	beyond := offset + int64(len(memory)) - int64(len(a.memory))
	if a.managed != nil && beyond > 0 {
		return view, false, fmt.Errorf("it runs %d bytes past the end of a managed buffer", beyond)
	}
	view.Buffer, view.Offset = a.managed, offset
	return view, a.pinned && beyond <= 0, nil
}

func (p *pinnedMemory) freeAll() {
	for _, a := range p.list {
		a.free()
	}
	p.list = nil
}
