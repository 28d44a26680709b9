//go:build linux

// Package plain runs a kernel as a program without hpart would: whole, from its
// own source, on one device. It calls OpenCL by itself, so that it can tell a
// driver's faults from the runtime's.
package plain

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

type handle = uintptr

var cl struct {
	GetPlatformIDs          func(n uint32, ids *handle, count *uint32) int32
	GetPlatformInfo         func(platform handle, name uint32, size uintptr, value *byte, written *uintptr) int32
	GetDeviceIDs            func(platform handle, kind uint64, n uint32, ids *handle, count *uint32) int32
	CreateContext           func(properties handle, n uint32, devices *handle, notify, data handle, status *int32) handle
	CreateCommandQueue      func(context, device handle, properties uint64, status *int32) handle
	CreateProgramWithSource func(context handle, n uint32, sources **byte, lengths *uintptr, status *int32) handle
	BuildProgram            func(program handle, n uint32, devices *handle, options string, notify, data handle) int32
	GetProgramBuildInfo     func(program, device handle, name uint32, size uintptr, value *byte, written *uintptr) int32
	CreateKernel            func(program handle, name string, status *int32) handle
	CreateBuffer            func(context handle, flags uint64, size uintptr, data *byte, status *int32) handle
	CreateImage             func(context handle, flags uint64, format *[2]uint32, description *[9]uintptr, data *byte, status *int32) handle
	CreateSampler           func(context handle, normalized, addressing, filter uint32, status *int32) handle
	SetKernelArg            func(kernel handle, index uint32, size uintptr, value unsafe.Pointer) int32
	EnqueueNDRangeKernel    func(queue, kernel handle, dims uint32, offset, global, local *[3]int, n uint32, waits, event handle) int32
	EnqueueReadBuffer       func(queue, buffer handle, block uint32, offset, size uintptr, data *byte, n uint32, waits, event handle) int32
	EnqueueReadImage        func(queue, image handle, block uint32, origin, size *[3]int, row, slice uintptr, data *byte, n uint32, waits, event handle) int32

	Finish, ReleaseMemObject, ReleaseSampler, ReleaseKernel, ReleaseProgram, ReleaseCommandQueue, ReleaseContext func(handle) int32
}

var load = sync.OnceValue(func() error {
	library, err := purego.Dlopen("libOpenCL.so.1", purego.RTLD_NOW)
	if err != nil {
		return err
	}
	functions := reflect.ValueOf(&cl).Elem()
	for i := range functions.NumField() {
		purego.RegisterLibFunc(functions.Field(i).Addr().Interface(), library, "cl"+functions.Type().Field(i).Name)
	}
	return nil
})

// Setenv sets a variable for drivers as well. Without cgo, os.Setenv does not reach them.
func Setenv(name, value string) error {
	var setenv func(name, value string, overwrite int32) int32
	purego.RegisterLibFunc(&setenv, purego.RTLD_DEFAULT, "setenv")
	if setenv(name, value, 1) != 0 {
		return fmt.Errorf("cannot set %s", name)
	}
	return os.Setenv(name, value)
}

const (
	platformName = 0x0902
	buildLog     = 0x1183
	allDevices   = 0xFFFFFFFF
	copyHost     = 1 << 5
	image2D      = 0x10F1
)

func check(what string, status int32) error {
	if status != 0 {
		return fmt.Errorf("%s: OpenCL error %d", what, status)
	}
	return nil
}

func text(data []byte) string {
	data, _, _ = bytes.Cut(data, []byte{0})
	return string(data)
}

// A Program is built for one device.
type Program struct{ context, queue, program handle }

// Build builds source for the first device of the platform of that name.
func Build(platform, source, options string) (_ *Program, err error) {
	device, err := findDevice(platform)
	if err != nil {
		return nil, err
	}
	p, status := new(Program), new(int32)
	if p.context = cl.CreateContext(0, 1, &device, 0, 0, status); *status != 0 {
		return nil, check("creating a context", *status)
	}
	defer func() {
		if err != nil {
			p.Close()
		}
	}()
	if p.queue = cl.CreateCommandQueue(p.context, device, 0, status); *status != 0 {
		return nil, check("creating a queue", *status)
	}
	start := &append([]byte(source), 0)[0]
	if p.program = cl.CreateProgramWithSource(p.context, 1, &start, nil, status); *status != 0 {
		return nil, check("creating a program", *status)
	}
	if err := check("building", cl.BuildProgram(p.program, 1, &device, options, 0, 0)); err != nil {
		log := make([]byte, 1<<20)
		cl.GetProgramBuildInfo(p.program, device, buildLog, uintptr(len(log)), &log[0], nil)
		return nil, fmt.Errorf("%w\n%s", err, text(log))
	}
	return p, nil
}

func findDevice(platform string) (device handle, err error) {
	if err := load(); err != nil {
		return 0, err
	}
	var platforms [16]handle
	var count uint32
	cl.GetPlatformIDs(uint32(len(platforms)), &platforms[0], &count)
	for _, id := range platforms[:min(int(count), len(platforms))] {
		name := make([]byte, 1024)
		cl.GetPlatformInfo(id, platformName, uintptr(len(name)), &name[0], nil)
		if strings.TrimSpace(text(name)) == platform {
			status := cl.GetDeviceIDs(id, allDevices, 1, &device, nil)
			return device, check("finding a device", status)
		}
	}
	return 0, fmt.Errorf("there is no OpenCL platform named %q", platform)
}

// Close frees the program.
func (p *Program) Close() {
	if p.program != 0 {
		cl.ReleaseProgram(p.program)
	}
	if p.queue != 0 {
		cl.ReleaseCommandQueue(p.queue)
	}
	cl.ReleaseContext(p.context)
}

// An Arg has one of its fields set; or none, for a null pointer. Arguments with the
// same Buffer get the same memory object.
type Arg struct {
	Value   []byte
	Buffer  []byte
	Local   int
	Image   *Image
	Sampler *Sampler
}

// An Image has two dimensions. Order and Type are OpenCL's constants.
type Image struct {
	Order, Type   uint32
	Width, Height int
	Pixels        []byte
}

// A Sampler holds OpenCL's constants.
type Sampler struct{ Normalized, Addressing, Filter uint32 }

// A Range is the work-items of a launch. A zero Local leaves the local size to the device.
type Range struct {
	Dims                  int
	Global, Local, Offset [3]int
}

// Run runs a kernel, and reads all buffers and images back.
func (p *Program) Run(name string, r Range, args []Arg) error {
	status := new(int32)
	kernel := cl.CreateKernel(p.program, name, status)
	if err := check("creating kernel "+name, *status); err != nil {
		return err
	}
	defer cl.ReleaseKernel(kernel)

	objects, buffers := make([]handle, len(args)), map[*byte]*handle{}
	for i, arg := range args {
		size, value, release := unsafe.Sizeof(objects[i]), unsafe.Pointer(&objects[i]), cl.ReleaseMemObject
		switch image, sampler := arg.Image, arg.Sampler; {
		case arg.Value != nil:
			size, value = uintptr(len(arg.Value)), unsafe.Pointer(&arg.Value[0])
		case arg.Local > 0:
			size, value = uintptr(arg.Local), nil
		case len(arg.Buffer) > 0 && buffers[&arg.Buffer[0]] != nil:
			value = unsafe.Pointer(buffers[&arg.Buffer[0]])
		case len(arg.Buffer) > 0:
			buffers[&arg.Buffer[0]] = &objects[i]
			objects[i] = cl.CreateBuffer(p.context, copyHost, uintptr(len(arg.Buffer)), &arg.Buffer[0], status)
		case image != nil:
			description := [9]uintptr{image2D, uintptr(image.Width), uintptr(image.Height)}
			objects[i] = cl.CreateImage(p.context, copyHost, &[2]uint32{image.Order, image.Type}, &description, &image.Pixels[0], status)
		case sampler != nil:
			objects[i], release = cl.CreateSampler(p.context, sampler.Normalized, sampler.Addressing, sampler.Filter, status), cl.ReleaseSampler
		}
		if objects[i] != 0 {
			defer release(objects[i])
		}
		if *status == 0 {
			*status = cl.SetKernelArg(kernel, uint32(i), size, value)
		}
		if err := check(fmt.Sprint("passing argument ", i), *status); err != nil {
			return err
		}
	}

	local := &r.Local
	if r.Local[0] == 0 {
		local = nil
	}
	*status = cl.EnqueueNDRangeKernel(p.queue, kernel, uint32(r.Dims), &r.Offset, &r.Global, local, 0, 0, 0)
	for i, arg := range args {
		switch image := arg.Image; {
		case *status != 0, objects[i] == 0:
		case len(arg.Buffer) > 0:
			*status = cl.EnqueueReadBuffer(p.queue, objects[i], 1, 0, uintptr(len(arg.Buffer)), &arg.Buffer[0], 0, 0, 0)
		case image != nil:
			*status = cl.EnqueueReadImage(p.queue, objects[i], 1, new([3]int), &[3]int{image.Width, image.Height, 1}, 0, 0, &image.Pixels[0], 0, 0, 0)
		}
	}
	return errors.Join(check("running "+name, *status), check("waiting", cl.Finish(p.queue)))
}
