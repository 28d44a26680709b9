package plain

import (
	"errors"
	"unsafe"
)

// A Kernel is built for one device. It serves one Launch at a time.
type Kernel struct {
	device *Device
	id     uintptr
}

// Build builds the named kernel of source.
func (d *Device) Build(source, name string) (*Kernel, error) {
	kernels, err := d.BuildAll(source, name)
	if err != nil {
		return nil, err
	}
	return kernels[0], nil
}

// BuildAll builds source once, and returns a kernel for each name.
func (d *Device) BuildAll(source string, names ...string) ([]*Kernel, error) {
	sources := [1]*byte{unsafe.StringData(source + "\x00")}
	program, err := createProgram.create(d.context, 1, uintptr(unsafe.Pointer(&sources)), 0)
	if err != nil {
		return nil, err
	}
	if err := buildProgram.call(program, 1, uintptr(unsafe.Pointer(&d.id)), 0, 0, 0); err != nil {
		return nil, err
	}
	var kernels []*Kernel
	for _, name := range names {
		id, err := createKernel.create(program, uintptr(unsafe.Pointer(unsafe.StringData(name+"\x00"))))
		if err != nil {
			return nil, err
		}
		kernels = append(kernels, &Kernel{d, id})
	}
	return kernels, nil
}

// An Arg is a Value, a size of Local memory, or a buffer on the Host.
type Arg struct {
	Value []byte
	Local int64
	Host  []byte
	// In and Out say which ways each call copies the buffer.
	In, Out bool
}

// A Range has 1 for the sizes of unused dimensions. A zero Local is the driver's to choose.
type Range struct {
	Dims                  int
	Global, Local, Offset [3]int
}

// A Launch is a kernel with its arguments set and its buffers made.
type Launch struct {
	Range Range
	// Blocking makes every copy block. Which is faster depends on the driver.
	Blocking bool

	kernel             *Kernel
	buffers            []transfer
	uploads, downloads []transfer
}

type transfer struct {
	buffer uintptr
	host   []byte
}

// Bind prepares calls of k. If inPlace, the device works on the host's buffers
// themselves, as a CPU can. If not, it starts with a copy of each, outputs too.
func (k *Kernel) Bind(r Range, args []Arg, inPlace bool) (*Launch, error) {
	l := &Launch{Range: r, kernel: k}
	for i, arg := range args {
		var err error
		switch {
		case arg.Value != nil:
			err = setKernelArg.call(k.id, uintptr(i), uintptr(len(arg.Value)), uintptr(unsafe.Pointer(&arg.Value[0])))
		case arg.Host == nil:
			err = setKernelArg.call(k.id, uintptr(i), uintptr(arg.Local), 0)
		default:
			err = l.bindBuffer(i, arg, inPlace)
		}
		if err != nil {
			return nil, errors.Join(err, l.Close())
		}
	}
	return l, nil
}

func (l *Launch) bindBuffer(index int, arg Arg, inPlace bool) (err error) {
	d, t := l.kernel.device, transfer{host: arg.Host}
	if inPlace {
		t.buffer, err = createBuffer.create(d.context, readWrite|useHostPtr, uintptr(len(t.host)), uintptr(unsafe.Pointer(&t.host[0])))
	} else {
		t.buffer, err = createBuffer.create(d.context, readWrite, uintptr(len(t.host)), 0)
	}
	if err != nil {
		return err
	}
	l.buffers = append(l.buffers, t)
	if !inPlace {
		if arg.In {
			l.uploads = append(l.uploads, t)
		}
		if arg.Out {
			l.downloads = append(l.downloads, t)
		}
		if err := d.copy(enqueueWrite, t.buffer, t.host, true); err != nil {
			return err
		}
	}
	return setKernelArg.call(l.kernel.id, uintptr(index), unsafe.Sizeof(t.buffer), uintptr(unsafe.Pointer(&t.buffer)))
}

// Call uploads the inputs, runs the kernel, downloads the outputs and waits.
func (l *Launch) Call() error {
	d := l.kernel.device
	for _, t := range l.uploads {
		if err := d.copy(enqueueWrite, t.buffer, t.host, l.Blocking); err != nil {
			return err
		}
	}
	if err := l.enqueue(&l.Range); err != nil {
		return err
	}
	for _, t := range l.downloads {
		if err := d.copy(enqueueRead, t.buffer, t.host, l.Blocking); err != nil {
			return err
		}
	}
	if l.Blocking && len(l.downloads) > 0 {
		return nil
	}
	return finish.call(d.queue)
}

// Compute runs the kernel over ranges, on what the device holds, and waits.
func (l *Launch) Compute(ranges ...Range) error {
	var err error
	for i := 0; i < len(ranges) && err == nil; i++ {
		err = l.enqueue(&ranges[i])
	}
	return errors.Join(err, finish.call(l.kernel.device.queue))
}

func (l *Launch) enqueue(r *Range) error {
	offset, local := &r.Offset, &r.Local
	if r.Offset == [3]int{} {
		offset = nil
	}
	if r.Local[0] == 0 {
		local = nil
	}
	return enqueueKernel.call(l.kernel.device.queue, l.kernel.id, uintptr(r.Dims),
		uintptr(unsafe.Pointer(offset)), uintptr(unsafe.Pointer(&r.Global)), uintptr(unsafe.Pointer(local)), 0, 0, 0)
}

// Close frees the launch's buffers.
func (l *Launch) Close() error {
	err := finish.call(l.kernel.device.queue)
	for _, t := range l.buffers {
		err = errors.Join(err, releaseMemObject.call(t.buffer))
	}
	*l = Launch{kernel: l.kernel}
	return err
}
