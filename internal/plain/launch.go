package plain

import (
	"errors"
	"fmt"
	"unsafe"
)

// An Arg has one of its first five fields set; or none, for a null pointer. Arguments
// with the same Buffer get the same memory object.
type Arg struct {
	Value   []byte
	Buffer  []byte
	Local   int
	Image   *Image
	Sampler *Sampler
	// In and Out say which ways each Launch.Call copies a buffer or an image.
	In, Out bool
}

// A Sampler holds OpenCL's constants.
type Sampler struct{ Normalized, Addressing, Filter uint32 }

// A Range is the work-items of a launch. A zero Local is the driver's to choose.
type Range struct {
	Dims                  int
	Global, Local, Offset [3]int
}

// A Launch is a kernel with its arguments set and its buffers made.
type Launch struct {
	Range Range
	// Blocking makes every copy block. Which is faster depends on the driver.
	Blocking bool

	kernel                      *Kernel
	buffers, uploads, downloads []*Buffer
	samplers                    []uintptr
}

// Bind prepares calls of k. If inPlace, the device works on the host's buffers
// themselves, as a CPU can. If not, it starts with a copy of each, outputs too.
func (k *Kernel) Bind(r Range, args []Arg, inPlace bool) (*Launch, error) {
	l := &Launch{Range: r, kernel: k}
	for i := range args {
		if err := l.bind(i, &args[i], inPlace); err != nil {
			return nil, errors.Join(fmt.Errorf("passing argument %d: %w", i, err), l.Close())
		}
	}
	return l, nil
}

func (l *Launch) bind(index int, arg *Arg, inPlace bool) error {
	k := l.kernel
	switch {
	case arg.Value != nil:
		return setKernelArg.call(k.id, uintptr(index), uintptr(len(arg.Value)), uintptr(unsafe.Pointer(&arg.Value[0])))
	case arg.Local > 0:
		return setKernelArg.call(k.id, uintptr(index), uintptr(arg.Local), 0)
	case arg.Sampler != nil:
		s := arg.Sampler
		id, err := createSampler.create(k.device.context, uintptr(s.Normalized), uintptr(s.Addressing), uintptr(s.Filter))
		if err != nil {
			return err
		}
		l.samplers = append(l.samplers, id)
		return k.setHandle(index, &id)
	case arg.Image == nil && len(arg.Buffer) == 0:
		return k.setHandle(index, new(uintptr))
	}
	b, err := l.buffer(arg, inPlace)
	if err != nil {
		return err
	}
	if arg.In && !inPlace {
		l.uploads = append(l.uploads, b)
	}
	if arg.Out && !inPlace {
		l.downloads = append(l.downloads, b)
	}
	return k.setHandle(index, &b.id)
}

// buffer returns the memory object of a buffer or an image, with its contents.
func (l *Launch) buffer(arg *Arg, inPlace bool) (b *Buffer, err error) {
	d := l.kernel.device
	for _, b := range l.buffers {
		if &b.host[0] == unsafe.SliceData(arg.Buffer) {
			return b, nil
		}
	}
	if arg.Image != nil {
		b, err = d.NewImage(arg.Image, inPlace)
	} else {
		b, err = d.NewBuffer(arg.Buffer, inPlace)
	}
	if err != nil {
		return nil, err
	}
	l.buffers = append(l.buffers, b)
	d.queue.Upload(b)
	return b, d.queue.Finish()
}

// Call uploads the inputs, runs the kernel, downloads the outputs and waits.
func (l *Launch) Call() error {
	q := l.kernel.device.queue
	for _, b := range l.uploads {
		q.transfer(enqueueWrite, enqueueWriteImage, b, l.Blocking)
	}
	q.Run(l.kernel, &l.Range, nil)
	for _, b := range l.downloads {
		q.transfer(enqueueRead, enqueueReadImage, b, l.Blocking)
	}
	if l.Blocking && len(l.downloads) > 0 && q.err == nil {
		return nil
	}
	return q.Finish()
}

// Compute runs the kernel over ranges, on what the device holds, and waits.
func (l *Launch) Compute(ranges ...Range) error {
	q := l.kernel.device.queue
	for i := range ranges {
		q.Run(l.kernel, &ranges[i], nil)
	}
	return q.Finish()
}

// Close frees the launch's buffers and samplers.
func (l *Launch) Close() error {
	err := l.kernel.device.queue.Finish()
	for _, b := range l.buffers {
		err = errors.Join(err, b.Release())
	}
	for _, id := range l.samplers {
		err = errors.Join(err, releaseSampler.call(id))
	}
	*l = Launch{kernel: l.kernel}
	return err
}
