package driver

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/internal/signals"
	hpart "github.com/hpart/hpart/runtime"
)

// An Arg is a buffer or an image if it has Host, and otherwise the first of the others
// that is set. With none it is local memory of Size bytes, or a null buffer.
type Arg struct {
	// Host is not Go's. Buffers that overlap must lie as sub-buffers may.
	Host     []byte
	ReadOnly bool
	Image    *Image
	// Mirror, if not nil, has the bytes from Offset on, and is used in the place of Host.
	Mirror *Memory
	Offset int

	Sampler *Sampler
	Shared  uintptr
	Value   []byte
	Size    int
}

// A Sampler has OpenCL's values.
type Sampler struct {
	Normalized, Addressing, Filter uint32
}

// A launch holds the objects that stand for the host's memory while a kernel runs.
type launch struct {
	device *Device
	// handles has each argument's object, or 0.
	handles []uintptr
	// readBacks bring home what the kernel wrote.
	readBacks      []func() error
	mems, samplers []uintptr
}

// Run runs the kernel, and returns once the host's memory or a mirror has each result. The kernel may
// reach the shared virtual memory in indirect through pointers that it loads.
func (k *Kernel) Run(r hpart.Range, args []Arg, indirect []uintptr) (err error) {
	l := &launch{device: k.device, handles: make([]uintptr, len(args))}
	// Drivers compile for each shape of launch, and some run kernels on the caller's thread.
	within := signals.Preserve
	if last := k.lastRange.Swap(&r); last != nil && *last == r {
		within = signals.AsDriver
	}
	within(func() {
		defer l.release()
		err = l.run(k, r, args, indirect)
	})
	return err
}

func (l *launch) run(k *Kernel, r hpart.Range, args []Arg, indirect []uintptr) (err error) {
	if err := l.makeBuffers(args); err != nil {
		return fmt.Errorf("making its buffers: %w", err)
	}
	for i, a := range args {
		switch {
		case a.Mirror != nil || a.Image != nil:
			l.handles[i], err = l.memory(a)
		case a.Sampler != nil:
			l.handles[i], err = l.sampler(a.Sampler)
		}
		if err != nil {
			return fmt.Errorf("argument %d: %w", i, err)
		}
	}
	if err := l.enqueue(k, r, args, indirect); err != nil {
		return err
	}
	err = call("clFinish", l.device.queue)
	for _, readBack := range l.readBacks {
		err = cmp.Or(err, readBack())
	}
	return err
}

func (l *launch) enqueue(k *Kernel, r hpart.Range, args []Arg, indirect []uintptr) (err error) {
	k.arguments.Lock()
	defer k.arguments.Unlock()
	for i, a := range args {
		switch {
		case l.handles[i] != 0:
			err = call("clSetKernelArg", k.id, uintptr(i), unsafe.Sizeof(l.handles[i]), uintptr(unsafe.Pointer(&l.handles[i])))
		case a.Shared != 0:
			err = call("clSetKernelArgSVMPointer", k.id, uintptr(i), a.Shared)
		default:
			err = call("clSetKernelArg", k.id, uintptr(i), uintptr(a.Size), uintptr(unsafe.Pointer(unsafe.SliceData(a.Value))))
		}
		if err != nil {
			return fmt.Errorf("argument %d: %w", i, err)
		}
	}
	if len(indirect) > 0 {
		size := uintptr(len(indirect)) * unsafe.Sizeof(indirect[0])
		if err := call("clSetKernelExecInfo", k.id, cl.KernelExecInfoSvmPtrs, size, uintptr(unsafe.Pointer(&indirect[0]))); err != nil {
			return err
		}
	}
	dims := slices.Index(append(r.Global[:], 0), 0)
	local := &r.Local
	if r.Local[0] == 0 {
		local = nil
	}
	return call("clEnqueueNDRangeKernel", l.device.queue, k.id, uintptr(dims), uintptr(unsafe.Pointer(&r.Offset)),
		uintptr(unsafe.Pointer(&r.Global)), uintptr(unsafe.Pointer(local)), 0, 0, 0)
}

// makeBuffers gives arguments that overlap one buffer, and each a sub-buffer of it.
func (l *launch) makeBuffers(args []Arg) error {
	var rest []int
	for i, a := range args {
		if a.Host != nil && a.Image == nil && a.Mirror == nil {
			rest = append(rest, i)
		}
	}
	start := func(i int) uintptr { return address(args[i].Host) }
	slices.SortFunc(rest, func(a, b int) int { return cmp.Compare(start(a), start(b)) })
	for len(rest) > 0 {
		first, size, readOnly := rest[0], uintptr(0), true
		n := 0
		for ; n < len(rest) && (n == 0 || start(rest[n]) < start(first)+size); n++ {
			a := args[rest[n]]
			size = max(size, start(rest[n])-start(first)+uintptr(len(a.Host)))
			readOnly = readOnly && a.ReadOnly
		}
		whole, err := l.buffer(start(first), size, readOnly)
		if err != nil {
			return err
		}
		for _, i := range rest[:n] {
			l.handles[i], err = l.part(whole, start(i)-start(first), uintptr(len(args[i].Host)))
			if err != nil {
				return err
			}
		}
		rest = rest[n:]
	}
	return nil
}

func (l *launch) buffer(host, size uintptr, readOnly bool) (uintptr, error) {
	flags := uintptr(cl.MemUseHostPtr | cl.MemReadWrite)
	if readOnly {
		flags = cl.MemUseHostPtr | cl.MemReadOnly
	}
	mem, err := l.keep(create("clCreateBuffer", l.device.context, flags, size, host))
	if !readOnly {
		l.readBacks = append(l.readBacks, func() error {
			return call("clEnqueueReadBuffer", l.device.queue, mem, 1, 0, size, host, 0, 0, 0)
		})
	}
	return mem, err
}

func (l *launch) part(whole, offset, size uintptr) (uintptr, error) {
	if offset == 0 {
		return whole, nil
	}
	place := [2]uintptr{offset, size}
	return l.keep(create("clCreateSubBuffer", whole, 0, cl.BufferCreateTypeRegion, uintptr(unsafe.Pointer(&place))))
}

// memory returns the object for an argument that makeBuffers has left out.
func (l *launch) memory(a Arg) (mem uintptr, err error) {
	switch {
	case a.Mirror != nil:
		mem, err = l.part(a.Mirror.id, uintptr(a.Offset), uintptr(len(a.Host)))
	case a.Image.Kind == cl.MemObjectImage1DBuffer:
		mem, err = l.buffer(address(a.Host), uintptr(len(a.Host)), a.ReadOnly)
	default:
		return l.image(a)
	}
	if err != nil || a.Image == nil || a.Image.Kind != cl.MemObjectImage1DBuffer {
		return mem, err
	}
	return l.keep(a.Image.create(l.device, 0, 0, mem))
}

func (l *launch) image(a Arg) (uintptr, error) {
	mem, err := l.keep(a.Image.create(l.device, cl.MemUseHostPtr, address(a.Host), 0))
	if !a.ReadOnly {
		inPlace := Memory{l.device, mem, a.Image}
		l.readBacks = append(l.readBacks, func() error { return inPlace.Read(a.Host, region.Set{{End: int64(len(a.Host))}}) })
	}
	return mem, err
}

func (l *launch) sampler(s *Sampler) (uintptr, error) {
	sampler, err := create("clCreateSampler", l.device.context, uintptr(s.Normalized), uintptr(s.Addressing), uintptr(s.Filter))
	if err == nil {
		l.samplers = append(l.samplers, sampler)
	}
	return sampler, err
}

func (l *launch) keep(mem uintptr, err error) (uintptr, error) {
	if err == nil {
		l.mems = append(l.mems, mem)
	}
	return mem, err
}

// release ignores statuses: there is no other way to be rid of an object.
func (l *launch) release() {
	for _, mem := range slices.Backward(l.mems) {
		_ = call("clReleaseMemObject", mem)
	}
	for _, sampler := range l.samplers {
		_ = call("clReleaseSampler", sampler)
	}
}
