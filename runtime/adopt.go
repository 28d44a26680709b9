package hpart

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unsafe"

	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/drivers"
	"github.com/hpart/hpart/runtime/internal/graph"
)

// An adoption is what a context has taken from the user's OpenCL program.
type adoption struct {
	context opencl.Context
}

// Adopt is [Open] for a program that has OpenCL objects of its own. The device of
// queue, a cl_command_queue, works in the queue's cl_context, so that launches can use
// the program's buffers where they are: see [AdoptBuffer]. The context retains both.
//
// Options.Devices defaults to the queue's device alone, and must include it.
func Adopt(queue uintptr, opts Options) (*Context, error) {
	infos, err := drivers.List()
	if err != nil {
		return nil, err
	}
	info, err := opencl.Queue(queue).Describe()
	if err != nil {
		return nil, fmt.Errorf("the queue to adopt: %w", err)
	}
	number := slices.Index(infos, info.Root)
	if err := opts.complete(); err != nil {
		return nil, err
	}
	opts.Devices = cmp.Or(opts.Devices, strconv.Itoa(number))
	opts.adopted = info.Root
	c, err := Open(opts)
	if err != nil {
		return nil, err
	}
	e := c.engine
	d := slices.IndexFunc(e.described, func(d Device) bool { return d.Number == number })
	if d < 0 {
		err = fmt.Errorf("the devices %q do not include the adopted queue's, which is %d (%s)", opts.Devices, number, info.Root.Name)
		return nil, errors.Join(err, c.Close())
	}
	e.devices[d].UseContext(info.Context)
	if info.Device != info.Root || info.Device.ComputeUnits == e.devices[d].Info.ComputeUnits {
		own := *info.Device
		own.UnifiedMemory = e.devices[d].Info.UnifiedMemory
		e.devices[d].Info, e.described[d].ComputeUnits = &own, own.ComputeUnits
	}
	e.managed.adopted = &adoption{context: info.Context}
	e.lockGraph().AdoptQueue(d, opencl.Queue(queue), info.InOrder)
	e.unlockGraph()
	return c, nil
}

// AdoptBuffer returns a slice that stands for mem, a cl_mem of the adopted context,
// which it retains until [Free] or Close. Any part of the slice may be an argument.
//
// A launch with such an argument behaves as clEnqueueNDRangeKernel on the adopted queue
// would: it follows what the program has enqueued there, and what the program enqueues
// afterwards finds the results in mem. Unless a split sends some of the launch to
// another device, no byte passes through the host. The slice's own memory holds nothing
// until it is acquired.
//
// Buffers that share memory, as one and its sub-buffers do, cannot both be adopted.
func AdoptBuffer[T any](c *Context, mem uintptr) ([]T, error) {
	p, size, err := c.RawAdoptBuffer(mem)
	if err != nil {
		return nil, err
	}
	var element T
	return unsafe.Slice((*T)(p), size/max(int(unsafe.Sizeof(element)), 1)), nil
}

// RawAdoptBuffer is AdoptBuffer for bytes.
func (c *Context) RawAdoptBuffer(mem uintptr) (p unsafe.Pointer, size int, err error) {
	e, err := c.enter()
	if err != nil {
		return nil, 0, err
	}
	defer e.leave()
	if e.managed.adopted == nil {
		return nil, 0, errors.New("only a context from Adopt can adopt a buffer")
	}
	info, err := opencl.Mem(mem).Describe()
	if err == nil && info.Context != e.managed.adopted.context {
		err = errors.New("it belongs to another cl_context than the adopted queue")
	}
	g := e.lockGraph()
	defer e.unlockGraph()
	if err == nil && e.pinned.adopts(&info) {
		err = errors.New("it shares memory with one that is already adopted")
	}
	if err != nil {
		return nil, 0, fmt.Errorf("the buffer to adopt: %w", err)
	}
	memory, err := device.AllocatePages(info.Size)
	if err != nil {
		return nil, 0, err
	}
	e.pinned.add(allocation{
		memory: memory, free: func() { device.FreePages(memory) },
		managed: g.AdoptBuffer(opencl.Mem(mem), memory, &info), adopted: &info,
	})
	return unsafe.Pointer(&memory[0]), len(memory), nil
}

// adoptedBuffers returns all that have been adopted.
func (p *pinnedMemory) adoptedBuffers() (all []graph.Use) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	for _, a := range p.list {
		if a.adopted != nil {
			all = append(all, wholeOf(graph.View{Buffer: a.managed, Host: a.memory}))
		}
	}
	return all
}

// adopts reports whether some of a buffer's memory has been adopted.
func (p *pinnedMemory) adopts(m *opencl.MemInfo) bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return slices.ContainsFunc(p.list, func(a allocation) bool {
		other := a.adopted
		return other != nil && other.Parent == m.Parent && other.Offset < m.Offset+m.Size && m.Offset < other.Offset+other.Size
	})
}

// bindOrder takes from the overrides how the call is tied to others.
func (c *call) bindOrder(o *Overrides) error {
	c.order.Unheld, c.order.After, c.order.Done = o.Async, o.After, o.Done
	if o.Done != nil {
		*o.Done = 0
	}
	if (len(o.After) > 0 || o.Done != nil) && c.engine.managed.adopted == nil {
		return errors.New("events need a context from Adopt")
	}
	for _, event := range o.After {
		if event == 0 {
			return errors.New("an event to wait for is null")
		}
		if opencl.Event(event).Context() != c.engine.managed.adopted.context {
			return errors.New("an event to wait for belongs to another cl_context than the adopted queue")
		}
	}
	return nil
}
