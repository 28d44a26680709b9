package plain

import (
	"errors"
	"fmt"
	"unsafe"
)

// A Program is built for one device.
type Program struct {
	device *Device
	id     uintptr
	// alone says that the device was opened for this program, and is closed with it.
	alone bool
}

// Build builds source for the first device of a platform, in a context of its own.
func Build(platform, source, options string) (*Program, error) {
	device, err := Open(platform, "", 0)
	if err != nil {
		return nil, err
	}
	program, err := device.Build(source, options)
	if err != nil {
		device.close()
		return nil, err
	}
	program.alone = true
	return program, nil
}

// Build builds source. Its error includes the driver's log.
func (d *Device) Build(source, options string) (*Program, error) {
	sources := [1]*byte{cString(source)}
	id, err := createProgram.create(d.context, 1, uintptr(unsafe.Pointer(&sources)), 0)
	if err != nil {
		return nil, err
	}
	p := &Program{device: d, id: id}
	err = buildProgram.call(id, 1, uintptr(unsafe.Pointer(&d.id)), uintptr(unsafe.Pointer(cString(options))), 0, 0)
	if err != nil {
		defer p.Close()
		return nil, fmt.Errorf("%w\n%s", err, p.log())
	}
	return p, nil
}

func (p *Program) log() string {
	log := make([]byte, 1<<20)
	_ = getBuildInfo.call(p.id, p.device.id, buildLog, uintptr(len(log)), uintptr(unsafe.Pointer(&log[0])), 0) // then there is no log
	return goString(log)
}

// Close frees the program.
func (p *Program) Close() {
	_ = releaseProgram.call(p.id) // only a handle that is not one fails
	if p.alone {
		p.device.close()
	}
}

// Run runs a kernel once, on copies of its buffers and images, and reads them all back.
func (p *Program) Run(name string, r Range, args []Arg) error {
	kernel, err := p.Kernel(name)
	if err != nil {
		return err
	}
	launch, err := kernel.Bind(r, args, false)
	if err != nil {
		return errors.Join(err, kernel.Close())
	}
	launch.uploads = nil // Bind has made them
	launch.downloads = launch.buffers
	launch.Blocking = true
	return errors.Join(launch.Call(), launch.Close(), kernel.Close())
}

// A Kernel serves one Launch at a time.
type Kernel struct {
	device *Device
	id     uintptr
}

// Kernel makes a kernel object.
func (p *Program) Kernel(name string) (*Kernel, error) {
	id, err := createKernel.create(p.id, uintptr(unsafe.Pointer(cString(name))))
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w", name, err)
	}
	return &Kernel{p.device, id}, nil
}

// BuildKernels builds source with no options, and returns a kernel for each name.
// The program lasts as long as they do.
func (d *Device) BuildKernels(source string, names ...string) ([]*Kernel, error) {
	program, err := d.Build(source, "")
	if err != nil {
		return nil, err
	}
	defer program.Close()
	var kernels []*Kernel
	for _, name := range names {
		kernel, err := program.Kernel(name)
		if err != nil {
			return nil, err
		}
		kernels = append(kernels, kernel)
	}
	return kernels, nil
}

// Close frees the kernel.
func (k *Kernel) Close() error { return releaseKernel.call(k.id) }

// setHandle sets an argument to a memory object, a sampler or null.
func (k *Kernel) setHandle(index int, id *uintptr) error {
	return setKernelArg.call(k.id, uintptr(index), unsafe.Sizeof(*id), uintptr(unsafe.Pointer(id)))
}

// SetInts sets the kernel's first arguments.
func (k *Kernel) SetInts(values ...int32) error {
	for i := range values {
		err := setKernelArg.call(k.id, uintptr(i), unsafe.Sizeof(values[i]), uintptr(unsafe.Pointer(&values[i])))
		if err != nil {
			return err
		}
	}
	return nil
}
