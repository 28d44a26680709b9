package hpart

import (
	"cmp"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/hpart/hpart/runtime/internal/graph"
)

// AllocManaged returns n zeroed elements whose contents stay wherever launches
// leave them. Any part of it may be an argument; a launch then moves only the bytes
// that its devices lack, and brings nothing home.
//
// The host may use the slice freely until its first launch. After that it must
// [Context.Acquire] what it touches. The memory is valid until [Free] or Close.
// T must contain no Go pointers.
func AllocManaged[T any](c *Context, n int) ([]T, error) {
	return allocSlice[T](n, c.RawAllocManaged)
}

// RawAllocManaged is AllocManaged for size bytes. It returns nil for none.
func (c *Context) RawAllocManaged(size int) (unsafe.Pointer, error) { return c.rawAlloc(size, true) }

// managedMemory is a context's graph of launches and tasks.
type managedMemory struct {
	// mu is held while anything is submitted. Its order is the program's.
	mu    sync.Mutex
	graph atomic.Pointer[graph.Graph]
	// capacity has the most that each device may hold.
	capacity []int64
	placing  placing
	// adopted is nil unless the context came from Adopt.
	adopted *adoption

	samples       []graph.Sample
	before, after []graph.Traffic
}

// lockGraph returns the graph, which is made at first need, with managed.mu held.
func (e *engine) lockGraph() *graph.Graph {
	m := &e.managed
	m.mu.Lock()
	if m.graph.Load() == nil {
		config := graph.Config{Devices: e.devices, Blocks: e.blocks, Pool: &e.crew, Poison: e.options.Discrete}
		config.Warn = func(kernel, warning string) { e.logf("warning: %s: %s", kernel, warning) }
		for i, d := range e.devices {
			config.Names = append(config.Names, e.described[i].Name)
			m.capacity = append(m.capacity, min(cmp.Or(e.options.ManagedBytes, d.Info.Memory/4*3), d.Info.Memory))
		}
		if config.Capacity = m.capacity; e.trace != nil {
			config.Trace = e.traceSpan
		}
		m.graph.Store(graph.New(config))
	}
	return m.graph.Load()
}

func (e *engine) unlockGraph() { e.managed.mu.Unlock() }

// closeManaged frees what devices hold of managed memory. It returns what Wait would.
func (e *engine) closeManaged() error {
	g := e.managed.graph.Load()
	if g == nil {
		return nil
	}
	err := lostOnDevice(g.WaitAll())
	for _, a := range e.pinned.list {
		if a.managed != nil {
			g.Free(a.managed)
		}
	}
	g.Close()
	return err
}

// Traffic is one device's running totals for launches on managed memory. A copy is
// counted when it is queued.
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
func (c *Context) Traffic() []Traffic {
	if c == nil || c.engine == nil {
		return nil
	}
	all := make([]Traffic, len(c.engine.devices))
	if g := c.engine.managed.graph.Load(); g != nil {
		for d, t := range g.Traffic(nil) {
			all[d] = Traffic(t)
		}
	}
	return all
}
