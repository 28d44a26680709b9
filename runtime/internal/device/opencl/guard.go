package opencl

import (
	"runtime"
	"slices"
	"unsafe"

	"github.com/hpart/hpart/runtime/internal/address"
)

// Any call on an object of another node may wait for that node, and PoCL waits for
// ever. The guard makes such a call on a goroutine of its own, and leaves it behind
// if the node is lost; the caller gets a status that names the node, as do all
// later calls. It learns whose each object is from the calls that create them.
//
// Invariant: a call that was left behind writes no memory of its caller's. Its
// results go to memory of the guard's, and so does the data of its transfers. It may
// look at its events at any later time, so it has its own list of them, and no object
// of a lost site is freed.

// A callKind says where a function keeps its results.
type callKind int

const (
	// asks is answered in this process. A function of no kind may wait for the node,
	// and returns just a status.
	asks callKind = iota + 1
	asksEvent
	builds
	// creates returns an object, and a status through its last argument.
	creates
	createsContext
	createsQueue
	retainsQueue
	releasesQueue
	retains
	releases
	// releasesEvent frees nothing on the node: an event that has ended holds no buffer.
	releasesEvent
	releasesContext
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
	createsQueue: {"clCreateCommandQueue"}, retainsQueue: {"clRetainCommandQueue"}, releasesQueue: {"clReleaseCommandQueue"},
	createsContext:  {"clCreateContext"},
	retains:         {"clRetainMemObject", "clRetainEvent"},
	releases:        {"clReleaseSampler", "clReleaseProgram", "clReleaseKernel", "clReleaseMemObject"},
	releasesEvent:   {"clReleaseEvent"},
	releasesContext: {"clRetainContext", "clReleaseContext"},
	enqueues: {
		"clEnqueueNDRangeKernel", "clEnqueueFillBuffer", "clEnqueueCopyBuffer", "clEnqueueCopyBufferRect",
		"clEnqueueMarkerWithWaitList", "clEnqueueBarrierWithWaitList", "clEnqueueMigrateMemObjects",
	},
	reads: {"clEnqueueReadBuffer"}, writes: {"clEnqueueWriteBuffer"},
	readsRows: {"clEnqueueReadBufferRect"}, writesRows: {"clEnqueueWriteBufferRect"},
	readsPixels: {"clEnqueueReadImage"}, writesPixels: {"clEnqueueWriteImage"},
	finishes:     {"clFinish"},
	awaitsEvents: {"clWaitForEvents"},
}

func (c *cluster) findFunctions() error {
	library, err := openLibrary()
	if err != nil {
		return err
	}
	c.kinds = map[uintptr]callKind{}
	for kind, names := range callKinds {
		for _, name := range names {
			function, err := findSymbol(library, name)
			if err != nil {
				return err
			}
			c.kinds[function] = kind
		}
	}
	if c.retainEvent, err = findSymbol(library, "clRetainEvent"); err != nil {
		return err
	}
	c.getImageInfo, err = findSymbol(library, "clGetImageInfo")
	return err
}

func (c *cluster) siteOf(handle uintptr) *site {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.owners[handle].site
}

// count changes the references to an object, and returns how many are left. With
// none, its address is free to become that of another device's object.
func (c *cluster) count(s *site, handle uintptr, change int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	references := c.owners[handle].references + change
	if c.owners[handle] = (owner{s, references}); references <= 0 {
		delete(c.owners, handle)
	}
	return references
}

// invokeRemote makes a call if it concerns another node, and reports whether it did.
func invokeRemote(function uintptr, args []uintptr) (result uintptr, remote bool) {
	c := attached.Load()
	if c == nil {
		return 0, false
	}
	kind := c.kinds[function]
	var s *site
	switch kind {
	case createsContext:
		if n := c.devices[*(*uintptr)(address.Pointer(args[2]))]; n != nil {
			s = n.site
		}
	case awaitsEvents:
		if args[0] > 0 {
			s = c.siteOf(*(*uintptr)(address.Pointer(args[1])))
		}
	default:
		s = c.siteOf(args[0])
	}
	if s == nil {
		return 0, false
	}
	return c.invoke(s, kind, function, args), true
}

func (c *cluster) invoke(s *site, kind callKind, function uintptr, args []uintptr) uintptr {
	switch kind {
	case createsContext:
		store[int32](args[len(args)-1], 0)
		return uintptr(s.context)
	case releasesContext:
		return 0
	case createsQueue:
		return c.createQueue(s, function, args)
	case retainsQueue:
		c.count(s, args[0], 1)
		return 0
	case releasesQueue:
		if c.count(s, args[0], -1) == 0 {
			s.queues.put(args[0])
		}
		return 0
	case creates:
		return c.create(s, function, args)
	case enqueues:
		event, status := s.enqueue(function, args, args[len(args)-1] != 0)
		if event != 0 {
			c.count(s, event, 1)
			store(args[len(args)-1], event)
		}
		return status
	case reads, writes, readsRows, writesRows, readsPixels, writesPixels:
		return c.transfer(s, kind, function, args)
	case retains:
		c.count(s, args[0], 1)
		fallthrough
	case asks, asksEvent:
		if s.Err() != nil {
			return s.settle(s.status)
		}
		status := direct(function, args...)
		if kind == asksEvent {
			s.polls.Add(1)
			return s.settle(status)
		}
		return status
	case releasesEvent:
		if c.count(s, args[0], -1); s.Err() != nil {
			return s.status
		}
		return direct(function, args...)
	case awaitsEvents:
		own := slices.Clone(args)
		status, _ := s.run(function, own, copyEvents(own))
		return s.settle(status)
	case finishes:
		status, _ := s.run(function, slices.Clone(args))
		return s.settle(status)
	case releases:
		c.count(s, args[0], -1)
	case builds:
		s.building.Add(1)
		defer s.building.Add(-1)
		before := s.refusals()
		status, _ := s.run(function, slices.Clone(args))
		if int32(status) != 0 {
			s.explain(before)
		}
		return status
	}
	status, _ := s.run(function, slices.Clone(args))
	return status
}

// copyEvents makes two arguments, a count and a list of events, refer to a copy of the
// list, which it returns.
func copyEvents(args []uintptr) []uintptr {
	events := address.Stable[uintptr](int(args[0]))
	if len(events) > 0 {
		copy(events, unsafe.Slice((*uintptr)(address.Pointer(args[1])), len(events)))
		args[1] = address.Of(events)
	}
	return events
}

// store writes a result where the caller asked for it, if it did.
func store[T any](at uintptr, value T) {
	if at != 0 {
		*(*T)(address.Pointer(at)) = value
	}
}

func (c *cluster) create(s *site, function uintptr, args []uintptr) uintptr {
	own, status, before := slices.Clone(args), address.Stable[int32](1), s.refusals()
	own[len(own)-1] = address.Of(status)
	handle, ok := s.run(function, own, status)
	if !ok {
		store(args[len(args)-1], int32(s.status))
		return 0
	}
	if store(args[len(args)-1], status[0]); status[0] == 0 {
		c.count(s, handle, 1)
	} else {
		s.explain(before)
	}
	return handle
}

// enqueue makes a call whose last arguments are the events to wait for, and one to return.
func (s *site) enqueue(function uintptr, args []uintptr, wantEvent bool, used ...any) (event, status uintptr) {
	own, result, before := slices.Clone(args), address.Stable[uintptr](1), s.refusals()
	if wantEvent {
		own[len(own)-1] = uintptr(unsafe.Pointer(&result[0]))
	}
	if status, _ = s.run(function, own, result, copyEvents(own[len(own)-3:]), used); int32(status) != 0 {
		s.explain(before) // a buffer is allocated at its first use
		return 0, status
	}
	return result[0], 0
}

// run makes a call, unless the site is lost before it ends. It keeps what the call
// uses alive for as long as the call lasts.
func (s *site) run(function uintptr, args []uintptr, used ...any) (result uintptr, ok bool) {
	if s.Err() != nil {
		return s.status, false
	}
	s.waiting.Add(1)
	defer s.waiting.Add(-1)
	done := make(chan uintptr, 1)
	go func() {
		s.Call(func() { done <- direct(function, args...) })
		runtime.KeepAlive(used)
	}()
	select {
	case result := <-done:
		return result, true
	case <-s.Lost():
		return s.status, false
	}
}
