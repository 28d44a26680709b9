package graph

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/address"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// An allocation is host memory that the graph knows by its address.
type allocation struct {
	memory []byte
	pinned bool
	free   func()
	// buffer is nil unless the memory is managed.
	buffer *Buffer
	// borrowed says that the memory is the user's, who gets its contents back.
	borrowed bool
	// adopted describes the cl_mem that the memory stands for, if any.
	adopted *opencl.MemInfo
}

// A registry is a graph's allocations, in order of address. No two overlap.
type registry struct {
	mu   sync.RWMutex
	list []allocation
}

// maxSize keeps every sum of sizes far from overflow.
const maxSize = 1 << 56

func overlap(a, b []byte) bool {
	return address.Of(a) < address.Of(b)+uintptr(len(b)) && address.Of(b) < address.Of(a)+uintptr(len(a))
}

// checkMemory returns an error unless there can be size bytes at p.
func checkMemory(p unsafe.Pointer, size int64) error {
	switch {
	case size < 0 || size > maxSize || uintptr(p)+uintptr(size) < uintptr(p):
		return fmt.Errorf("%d is not a size", size)
	case size > 0 && p == nil:
		return fmt.Errorf("it is a null pointer to %d bytes", size)
	}
	return nil
}

// search returns the position of the first allocation that ends after an address.
func (r *registry) search(at uintptr) int {
	i, _ := slices.BinarySearchFunc(r.list, at, func(a allocation, at uintptr) int {
		return cmp.Compare(address.Of(a.memory)+uintptr(len(a.memory))-1, at)
	})
	return i
}

// add reports false, and adds nothing, if the allocation overlaps another.
func (r *registry) add(a allocation) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := r.search(address.Of(a.memory))
	if i < len(r.list) && overlap(r.list[i].memory, a.memory) {
		return false
	}
	r.list = slices.Insert(r.list, i, a)
	return true
}

func (r *registry) remove(start uintptr) (a allocation, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := r.search(start)
	if i == len(r.list) || address.Of(r.list[i].memory) != start {
		return a, false
	}
	a = r.list[i]
	r.list = slices.Delete(r.list, i, i+1)
	return a, true
}

// A View is where an argument lies: in a buffer, or if that is nil in ordinary
// memory, which is to be up to date when the launch has ended.
type View struct {
	Buffer *Buffer
	Offset int64
	Host   []byte
	// Pinned says that all of Host is.
	Pinned bool
	// Written says that the kernel may write it, and Image, unless it is zero, that the
	// kernel sees it as one. The caller of Find sets them.
	Written bool
	Image   opencl.Image
	// overwritten says that all of it is written, and none read.
	overwritten bool
	// onHost says that a copy must leave it on the host alone.
	onHost bool
}

func (v *View) span() region.Span {
	return region.Span{Start: v.Offset, End: v.Offset + int64(len(v.Host))}
}

// part returns the view's bytes, or nil for ordinary memory.
func (v *View) part() *part {
	if v.Buffer == nil {
		return nil
	}
	return v.Buffer.part(region.Set{v.span()})
}

// isOnADevice reports whether some device has any of the view's present bytes.
func (v *View) isOnADevice() bool {
	for at := host + 1; v.Buffer != nil && at < len(v.Buffer.valid); at++ {
		if _, some := v.Buffer.valid[at].compare(v.span()); some {
			return true
		}
	}
	return false
}

// Find says where some memory, which is not empty, lies.
func (g *Graph) Find(memory []byte) (View, error) {
	r, view := &g.registry, View{Host: memory}
	r.mu.RLock()
	defer r.mu.RUnlock()
	for i := r.search(address.Of(memory)); i < len(r.list) && overlap(memory, r.list[i].memory); i++ {
		a := &r.list[i]
		offset := int64(address.Of(memory) - address.Of(a.memory))
		beyond := offset + int64(len(memory)) - int64(len(a.memory))
		switch {
		case offset >= 0 && beyond <= 0:
			return View{Buffer: a.buffer, Offset: offset, Host: memory, Pinned: a.pinned}, nil
		case a.buffer != nil && offset < 0:
			return view, fmt.Errorf("it starts %d bytes before a managed buffer, and runs into it", -offset)
		case a.buffer != nil:
			return view, fmt.Errorf("it runs %d bytes past the end of a managed buffer", beyond)
		}
	}
	return view, nil
}

// Alloc returns size zeroed bytes, or nil for none.
func (g *Graph) Alloc(size int64, managed bool) (unsafe.Pointer, error) {
	if size < 0 {
		return nil, fmt.Errorf("cannot allocate %d bytes", size)
	}
	if size == 0 {
		return nil, nil
	}
	allocate := g.allocatePinned
	if managed { // a page takes no memory until the host or the CPU writes it
		allocate = allocatePages
	}
	a, err := allocate(size)
	if err != nil {
		return nil, err
	}
	if managed {
		a.buffer = g.newBuffer(a.memory)
	}
	return g.register(a)
}

// register lists new memory. It can overlap only memory that the user has freed while it was managed.
func (g *Graph) register(a allocation) (unsafe.Pointer, error) {
	if !g.registry.add(a) {
		a.free()
		return nil, errors.New("the memory overlaps some that is already managed, or that came from Alloc")
	}
	return unsafe.Pointer(&a.memory[0]), nil
}

// allocatePinned pins memory for the first device that needs copies. Without one, or
// if it refuses, ordinary pages serve.
func (g *Graph) allocatePinned(size int64) (allocation, error) {
	i := slices.IndexFunc(g.Devices, func(d *device.Device) bool { return !d.InPlace && d.Info.Node() == "" })
	if i < 0 {
		return allocatePages(size)
	}
	memory, free, err := g.Devices[i].Pin(size)
	if err != nil {
		g.Logf("warning: %s cannot pin %d bytes (%v); using ordinary memory", g.Names[i], size, err)
		return allocatePages(size)
	}
	clear(memory)
	return allocation{memory: memory, pinned: true, free: free}, nil
}

// allocatePages leaves a margin in front. A kernel that reads a little before its buffer finds
// the heap there on a CPU's driver, and must not fault when that driver runs it here in place.
func allocatePages(size int64) (allocation, error) {
	const hugePage = 2 << 20
	margin := int64(os.Getpagesize())
	if size >= hugePage { // which keeps its alignment
		margin = hugePage
	}
	pages, err := device.AllocatePages(margin + size)
	if err != nil {
		return allocation{}, err
	}
	memory := pages[margin:]
	device.PreferHugePages(memory)
	return allocation{memory: memory, free: func() { device.FreePages(pages) }}, nil
}

// Manage makes a buffer of the user's memory.
func (g *Graph) Manage(p unsafe.Pointer, size int64) error {
	err := checkMemory(p, size)
	if err != nil {
		return fmt.Errorf("the memory to manage: %w", err)
	}
	if size == 0 {
		return nil
	}
	memory, pinner := unsafe.Slice((*byte)(p), size), new(runtime.Pinner)
	// Jobs on ordinary memory and those on a buffer know nothing of each other.
	err = g.Await([]View{{Host: memory, Written: true}}, &Order{})
	if err != nil {
		return fmt.Errorf("the memory to manage: %w", err)
	}
	if g.managePinned(memory) {
		return nil
	}
	pinner.Pin(p)
	_, err = g.register(allocation{memory: memory, free: pinner.Unpin, buffer: g.newBuffer(memory), borrowed: true})
	return err
}

// managePinned makes a buffer of some memory that is all of an allocation from Alloc, and
// reports whether it is.
func (g *Graph) managePinned(memory []byte) bool {
	r := &g.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	i := r.search(address.Of(memory))
	if i == len(r.list) {
		return false
	}
	a := &r.list[i]
	if a.buffer != nil || address.Of(a.memory) != address.Of(memory) || len(a.memory) != len(memory) {
		return false
	}
	a.buffer = g.newBuffer(memory)
	a.buffer.pinned = a.pinned
	return true
}

// Free releases the allocation that starts at p, once the operations on it have ended.
func (g *Graph) Free(p unsafe.Pointer) error {
	if p == nil {
		return nil
	}
	a, ok := g.registry.remove(uintptr(p))
	if !ok {
		return errors.New("the memory to free did not come from this context's Alloc, AllocManaged, Manage or AdoptBuffer, or was freed before")
	}
	return g.freeAllocation(a)
}

func (g *Graph) freeAllocation(a allocation) (err error) {
	defer a.free()
	b := a.buffer
	if b == nil {
		return nil
	}
	if a.borrowed {
		g.Lock()
		home := g.task(nil, []hostUse{{buffer: b, set: region.Set{b.all()}, read: true}}, nil, &Order{Attended: true})
		g.Unlock()
		err = Lost(g.Wait(home))
	}
	// Others may go on submitting during the first wait, which is the long one.
	g.mu.Lock()
	g.settleAll(b)
	g.mu.Unlock()
	g.Lock()
	defer g.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.settleAll(b)
	g.release(b)
	return err
}

func (g *Graph) freeAll() (err error) {
	for _, a := range g.registry.list {
		err = cmp.Or(err, g.freeAllocation(a))
	}
	g.registry.list = nil
	return err
}
