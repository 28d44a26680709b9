package plain

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// A function is an entry point of OpenCL. Calls go through no reflection, which
// would add microseconds that a C program does not pay.
type function struct {
	name    string
	address uintptr
}

var functions []*function

func declare(name string) *function {
	functions = append(functions, &function{name: name})
	return functions[len(functions)-1]
}

var (
	getPlatformIDs    = declare("clGetPlatformIDs")
	getPlatformInfo   = declare("clGetPlatformInfo")
	getDeviceIDs      = declare("clGetDeviceIDs")
	getDeviceInfo     = declare("clGetDeviceInfo")
	createContext     = declare("clCreateContext")
	createQueue       = declare("clCreateCommandQueue")
	createProgram     = declare("clCreateProgramWithSource")
	buildProgram      = declare("clBuildProgram")
	getBuildInfo      = declare("clGetProgramBuildInfo")
	createKernel      = declare("clCreateKernel")
	createBuffer      = declare("clCreateBuffer")
	createImage       = declare("clCreateImage")
	createSampler     = declare("clCreateSampler")
	setKernelArg      = declare("clSetKernelArg")
	enqueueKernel     = declare("clEnqueueNDRangeKernel")
	enqueueWrite      = declare("clEnqueueWriteBuffer")
	enqueueRead       = declare("clEnqueueReadBuffer")
	enqueueWriteImage = declare("clEnqueueWriteImage")
	enqueueReadImage  = declare("clEnqueueReadImage")
	enqueueCopy       = declare("clEnqueueCopyBuffer")
	enqueueFill       = declare("clEnqueueFillBuffer")
	enqueueMap        = declare("clEnqueueMapBuffer")
	enqueueUnmap      = declare("clEnqueueUnmapMemObject")
	finish            = declare("clFinish")
	flush             = declare("clFlush")
	releaseMemObject  = declare("clReleaseMemObject")
	releaseSampler    = declare("clReleaseSampler")
	releaseEvent      = declare("clReleaseEvent")
	releaseKernel     = declare("clReleaseKernel")
	releaseProgram    = declare("clReleaseProgram")
	releaseQueue      = declare("clReleaseCommandQueue")
	releaseContext    = declare("clReleaseContext")
)

// OpenCL's constants.
const (
	platformName = 0x0902
	deviceName   = 0x102B
	buildLog     = 0x1183
	image2D      = 0x10F1
	image3D      = 0x10F2
	image1D      = 0x10F4
	allDevices   = 0xFFFFFFFF

	readWrite    = 1 << 0
	useHostPtr   = 1 << 3
	allocHostPtr = 1 << 4
	mapReadWrite = 3
)

var load = sync.OnceValue(func() error {
	find, err := openLibrary()
	if err != nil {
		return err
	}
	for _, f := range functions {
		f.address, err = find(f.name)
		if err != nil {
			return err
		}
	}
	return nil
})

func (f *function) check(status int32) error {
	if status != 0 {
		return fmt.Errorf("%s: OpenCL error %d", f.name, status)
	}
	return nil
}

// call calls a function that returns a status.
//
//go:uintptrescapes
func (f *function) call(args ...uintptr) error {
	status, _, _ := purego.SyscallN(f.address, args...)
	return f.check(int32(status))
}

// create calls a function that returns an object, and stores its status through
// one more argument.
//
//go:uintptrescapes
func (f *function) create(args ...uintptr) (uintptr, error) {
	status := newStatus()
	object, _, _ := purego.SyscallN(f.address, append(args, uintptr(unsafe.Pointer(status)))...)
	return object, f.check(*status)
}

// newStatus is not inlined, so that the status lies on the heap and cannot move.
//
//go:noinline
func newStatus() *int32 { return new(int32) }
