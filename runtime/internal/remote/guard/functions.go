package guard

import "github.com/hpart/hpart/runtime/internal/device/opencl"

// A callKind says how the guard makes the calls of a function. A function of no kind may wait
// for the node, and returns just a status.
type callKind int

const (
	// asks is answered in this process.
	asks callKind = iota + 1
	asksEvent
	builds
	// creates returns an object, and a status through its last argument.
	creates
	createsContext
	// countsContext retains or releases a context, which lasts for ever.
	countsContext
	createsQueue
	retainsQueue
	releasesQueue
	retains
	releases
	// releasesEvent frees nothing on the node: an event that has ended holds no buffer.
	releasesEvent
	// enqueues returns an event through its last argument.
	enqueues
	reads
	writes
	readsRows
	writesRows
	readsPixels
	writesPixels
	finishes
	awaitsEvents
)

var callKinds = map[callKind][]string{
	asks: {
		"clSetKernelArg", "clGetDeviceInfo", "clGetContextInfo", "clGetCommandQueueInfo", "clGetMemObjectInfo", "clGetProgramInfo",
		"clGetProgramBuildInfo", "clGetKernelWorkGroupInfo", "clGetSupportedImageFormats", "clGetEventProfilingInfo", "clFlush",
	},
	asksEvent: {"clGetEventInfo"},
	builds:    {"clBuildProgram"},
	creates: {
		"clCreateBuffer", "clCreateSubBuffer", "clCreateImage", "clCreateSampler",
		"clCreateProgramWithSource", "clCreateProgramWithBinary", "clCreateKernel", "clCreateUserEvent",
	},
	createsContext: {"clCreateContext"},
	countsContext:  {"clRetainContext", "clReleaseContext"},
	createsQueue:   {"clCreateCommandQueue"},
	retainsQueue:   {"clRetainCommandQueue"},
	releasesQueue:  {"clReleaseCommandQueue"},
	retains:        {"clRetainMemObject", "clRetainEvent"},
	releases:       {"clReleaseSampler", "clReleaseProgram", "clReleaseKernel", "clReleaseMemObject"},
	releasesEvent:  {"clReleaseEvent"},
	enqueues: {
		"clEnqueueNDRangeKernel", "clEnqueueFillBuffer", "clEnqueueCopyBuffer", "clEnqueueCopyBufferRect",
		"clEnqueueCopyBufferToImage", "clEnqueueCopyImageToBuffer",
		"clEnqueueMarkerWithWaitList", "clEnqueueBarrierWithWaitList", "clEnqueueMigrateMemObjects",
	},
	reads:        {"clEnqueueReadBuffer"},
	writes:       {"clEnqueueWriteBuffer"},
	readsRows:    {"clEnqueueReadBufferRect"},
	writesRows:   {"clEnqueueWriteBufferRect"},
	readsPixels:  {"clEnqueueReadImage"},
	writesPixels: {"clEnqueueWriteImage"},
	finishes:     {"clFinish"},
	awaitsEvents: {"clWaitForEvents"},
}

// api has the functions that the guard calls of its own accord.
var api struct {
	createContext, createQueue, releaseQueue, getImageInfo uintptr
	getEventInfo, retainEvent, releaseEvent, waitForEvents uintptr
}

func (g *guard) findFunctions() (err error) {
	for kind, names := range callKinds {
		for _, name := range names {
			function, err := opencl.Function(name)
			if err != nil {
				return err
			}
			g.kinds[function] = kind
		}
	}
	for name, function := range map[string]*uintptr{
		"clCreateContext":       &api.createContext,
		"clCreateCommandQueue":  &api.createQueue,
		"clReleaseCommandQueue": &api.releaseQueue,
		"clGetImageInfo":        &api.getImageInfo,
		"clGetEventInfo":        &api.getEventInfo,
		"clRetainEvent":         &api.retainEvent,
		"clReleaseEvent":        &api.releaseEvent,
		"clWaitForEvents":       &api.waitForEvents,
	} {
		*function, err = opencl.Function(name)
		if err != nil {
			return err
		}
	}
	return nil
}
