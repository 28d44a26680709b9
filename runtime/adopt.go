package hpart

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unsafe"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/drivers"
	"github.com/hpart/hpart/runtime/internal/machine"
)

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
	d := slices.IndexFunc(e.Described, func(d machine.Description) bool { return d.Number == number })
	if d < 0 {
		err = fmt.Errorf("the devices %q do not include the adopted queue's, which is %d (%s)", opts.Devices, number, info.Root.Name)
		return nil, errors.Join(err, c.Close())
	}
	e.Graph.AdoptQueue(d, opencl.Queue(queue), &info)
	e.Described[d].ComputeUnits = e.Devices[d].Info.ComputeUnits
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
	return unsafe.Slice((*T)(p), size/max(sizeOf[T](), 1)), nil
}

// RawAdoptBuffer is AdoptBuffer for bytes.
func (c *Context) RawAdoptBuffer(mem uintptr) (p unsafe.Pointer, size int, err error) {
	e, err := c.enter()
	if err != nil {
		return nil, 0, err
	}
	defer e.Leave()
	memory, err := e.Graph.AdoptBuffer(opencl.Mem(mem))
	return unsafe.Pointer(unsafe.SliceData(memory)), len(memory), err
}
