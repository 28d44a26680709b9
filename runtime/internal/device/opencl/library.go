// Package opencl is a thin binding to OpenCL 1.2 that needs no C compiler. It opens
// the system's ICD loader at first use, so a program starts without one.
//
// Calls made on every launch are methods of [Caller] and [Chain], and allocate nothing.
package opencl

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/ebitengine/purego"

	"github.com/hpart/hpart/internal/icd"
	"github.com/hpart/hpart/internal/signals"
)

// api holds the addresses of the library's functions.
var api struct {
	getPlatformIDs, getPlatformInfo, getDeviceIDs, getDeviceInfo, createSubDevices,
	createContext, releaseContext, createQueue, releaseQueue,
	createBuffer, createImage, releaseMem, getImageFormats, createSampler, releaseSampler,
	createProgram, createProgramWithBinary, buildProgram, getProgramInfo, getBuildInfo, releaseProgram,
	createKernel, setKernelArg, getKernelGroupInfo, releaseKernel,
	readBuffer, writeBuffer, readRect, writeRect, readImage, writeImage, fillBuffer, mapBuffer, unmap,
	runKernel, flush, finish, waitForEvents, getEventInfo, releaseEvent,
	copyBuffer, copyRect, copyToImage, copyFromImage, barrier, marker, getExtensionFunction, getProfile, getQueueInfo, getMemInfo,
	retainContext, retainQueue, retainMem, retainEvent, createUserEvent, setUserEventStatus, setEventCallback, getContextInfo uintptr
}

var load = sync.OnceValue(func() error {
	find, err := openFunctions()
	if err != nil {
		return err
	}
	for name, function := range map[string]*uintptr{
		"clGetPlatformIDs": &api.getPlatformIDs, "clGetPlatformInfo": &api.getPlatformInfo,
		"clGetDeviceIDs": &api.getDeviceIDs, "clGetDeviceInfo": &api.getDeviceInfo,
		"clCreateSubDevices": &api.createSubDevices,
		"clCreateContext":    &api.createContext, "clReleaseContext": &api.releaseContext,
		"clCreateCommandQueue": &api.createQueue, "clReleaseCommandQueue": &api.releaseQueue,
		"clCreateBuffer": &api.createBuffer, "clCreateImage": &api.createImage,
		"clReleaseMemObject": &api.releaseMem, "clGetSupportedImageFormats": &api.getImageFormats,
		"clCreateSampler": &api.createSampler, "clReleaseSampler": &api.releaseSampler,
		"clCreateProgramWithSource": &api.createProgram, "clCreateProgramWithBinary": &api.createProgramWithBinary,
		"clBuildProgram": &api.buildProgram, "clGetProgramInfo": &api.getProgramInfo,
		"clGetProgramBuildInfo": &api.getBuildInfo, "clReleaseProgram": &api.releaseProgram,
		"clCreateKernel": &api.createKernel, "clSetKernelArg": &api.setKernelArg,
		"clGetKernelWorkGroupInfo": &api.getKernelGroupInfo, "clReleaseKernel": &api.releaseKernel,
		"clEnqueueReadBuffer": &api.readBuffer, "clEnqueueWriteBuffer": &api.writeBuffer,
		"clEnqueueReadBufferRect": &api.readRect, "clEnqueueWriteBufferRect": &api.writeRect,
		"clEnqueueReadImage": &api.readImage, "clEnqueueWriteImage": &api.writeImage,
		"clEnqueueFillBuffer": &api.fillBuffer, "clEnqueueMapBuffer": &api.mapBuffer,
		"clEnqueueUnmapMemObject": &api.unmap, "clEnqueueNDRangeKernel": &api.runKernel,
		"clFlush": &api.flush, "clFinish": &api.finish, "clWaitForEvents": &api.waitForEvents,
		"clGetEventInfo": &api.getEventInfo, "clReleaseEvent": &api.releaseEvent,
		"clEnqueueCopyBuffer": &api.copyBuffer, "clEnqueueCopyBufferRect": &api.copyRect,
		"clEnqueueCopyBufferToImage": &api.copyToImage, "clEnqueueCopyImageToBuffer": &api.copyFromImage,
		"clEnqueueBarrierWithWaitList": &api.barrier, "clGetEventProfilingInfo": &api.getProfile,
		"clGetCommandQueueInfo": &api.getQueueInfo, "clGetMemObjectInfo": &api.getMemInfo,
		"clEnqueueMarkerWithWaitList": &api.marker, "clGetExtensionFunctionAddressForPlatform": &api.getExtensionFunction,
		"clRetainContext": &api.retainContext, "clRetainCommandQueue": &api.retainQueue,
		"clRetainMemObject": &api.retainMem, "clRetainEvent": &api.retainEvent,
		"clCreateUserEvent": &api.createUserEvent, "clSetUserEventStatus": &api.setUserEventStatus,
		"clSetEventCallback": &api.setEventCallback, "clGetContextInfo": &api.getContextInfo,
	} {
		*function, err = find(name)
		if err != nil {
			return fmt.Errorf("the OpenCL library is older than version 1.2: %w", err)
		}
	}
	return nil
})

// call is for functions off the hot path: it moves whatever its arguments point
// to onto the heap, where a growing stack cannot take it away.
//
//go:uintptrescapes
func call(function uintptr, args ...uintptr) uintptr {
	return invoke(function, args)
}

// Oclgrind keeps its queues and its progress through a kernel in globals, and
// skips work-groups if two threads call it. From its first context on, the
// process makes one call at a time.
var (
	serial   atomic.Bool
	serialMu sync.Mutex
)

// kernelsOnCaller is set once a device is in use whose kernels run on the thread that
// calls the driver. That thread must then count as the driver's, for a kernel may trap.
var kernelsOnCaller atomic.Bool

// invoke makes every call of the package. args must be on the heap.
func invoke(function uintptr, args []uintptr) uintptr {
	if i := interceptor.Load(); i != nil {
		result, made := (*i).Call(function, args)
		if made {
			return result
		}
	}
	if serial.Load() {
		serialMu.Lock()
		defer serialMu.Unlock()
	}
	function = icd.Resolve(function, args)
	var result uintptr
	if kernelsOnCaller.Load() {
		signals.AsDriver(func() { result, _, _ = purego.SyscallN(function, args...) })
		return result
	}
	result, _, _ = purego.SyscallN(function, args...)
	return result
}

var live atomic.Int64

// Live returns how many OpenCL objects have been created and not released.
func Live() int64 { return live.Load() }

// created finishes a call that returns a handle and a status.
func created[H ~uintptr](name string, handle uintptr, status int32) (H, error) {
	if err := check(name, uintptr(status)); err != nil {
		return 0, err
	}
	live.Add(1)
	return H(handle), nil
}

// release ignores the status: there is no other way to be rid of an object.
func release(function, handle uintptr) {
	if handle != 0 {
		call(function, handle)
		live.Add(-1)
	}
}
