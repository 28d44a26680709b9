package main

// #include "bridge.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime/cgo"
	"sync"
	"unsafe"

	hpart "github.com/hpart/hpart/runtime"
)

// A context is the Go side of an hpart_context.
type context struct {
	*hpart.Context
	overrides hpart.Overrides
	reports   bool
	isView    bool
}

// openContexts has a key for each open *context that is not a view.
var openContexts sync.Map

func contextOf(c *C.hpart_context) (*context, error) {
	if c == nil {
		return nil, errors.New("the context is NULL")
	}
	return cgo.Handle(c.handle).Value().(*context), nil
}

// publish returns an hpart_context that is one block of C memory.
func (ctx *context) publish() *C.hpart_context {
	devices := ctx.Devices()
	return build(func(b *block) *C.hpart_context {
		c := &place[C.hpart_context](b, 1)[0]
		list := place[C.hpart_device](b, len(devices))
		for i, d := range devices {
			list[i] = C.hpart_device{
				size: C.sizeof_hpart_device,
				name: b.text(d.Name), platform: b.text(d.Platform), _type: b.text(d.Type), node: b.text(d.Node),
				memory: C.uint64_t(d.Memory), number: C.uint32_t(d.Number), compute_units: C.uint32_t(d.ComputeUnits),
				backend: b.text(string(d.Backend)),
			}
		}
		c.device_count, c.devices = C.size_t(len(list)), unsafe.SliceData(list)
		return c
	})
}

func (ctx *context) register(out **C.hpart_context) {
	*out = ctx.publish()
	(*out).handle = C.uintptr_t(cgo.NewHandle(ctx))
}

// viewFlags are those that a view may set.
const viewFlags = C.HPART_REPORT | C.HPART_ASYNC

// grown returns a copy of options that are too short, with zeros for what they lack.
func grown(short *C.hpart_options) *C.hpart_options {
	whole := new(C.hpart_options)
	copy(unsafe.Slice((*byte)(unsafe.Pointer(whole)), short.size), unsafe.Slice((*byte)(unsafe.Pointer(short)), short.size))
	whole.size = C.sizeof_hpart_options
	return whole
}

func readOptions(c *C.hpart_options) (o hpart.Options, err error) {
	if c == nil {
		return o, nil
	}
	if c.size == C.size_t(unsafe.Offsetof(c.cpu)) { // from an earlier hpart.h
		c = grown(c)
	}
	if err := checkSize("hpart_options", c); err != nil {
		return o, err
	}
	if unknown := c.flags &^ (viewFlags | C.HPART_DISCRETE | C.HPART_REFERENCE | C.HPART_REPRODUCIBLE | C.HPART_PEERS | C.HPART_WAIT_FOR_BUILDS); unknown != 0 {
		return o, fmt.Errorf("the flags %#x need a newer libhpart", unknown)
	}
	o = hpart.Options{
		Devices: C.GoString(c.devices), Model: C.GoString(c.model), CacheDir: C.GoString(c.cache_dir),
		Adapt: hpart.Adaptation(C.GoString(c.adapt)), Learned: C.GoString(c.learned), Nodes: C.GoString(c.nodes),
		PoolBytes: int64(min(c.pool_bytes, math.MaxInt64)), ManagedBytes: int64(min(c.managed_bytes, math.MaxInt64)),
		Threads:  int(c.threads),
		Discrete: c.flags&C.HPART_DISCRETE != 0, Reference: c.flags&C.HPART_REFERENCE != 0,
		Reproducible: c.flags&C.HPART_REPRODUCIBLE != 0, Peers: c.flags&C.HPART_PEERS != 0,
		CPU: hpart.Backend(C.GoString(c.cpu)), WaitForBuilds: c.flags&C.HPART_WAIT_FOR_BUILDS != 0,
	}
	if o.Split, err = hpart.ParseSplit(C.GoString(c.split)); err != nil {
		return o, err
	}
	o.Scheduler, err = hpart.ParseScheduler(C.GoString(c.scheduler))
	return o, err
}

// newContext applies those of the options, which may be nil, that a view can set too.
func newContext(base *hpart.Context, overrides hpart.Overrides, c *C.hpart_options) *context {
	var flags C.uint32_t
	if c != nil {
		flags, overrides.Cores = c.flags, cmp.Or(int(min(c.cores, math.MaxInt32)), overrides.Cores)
	}
	overrides.Async = flags&C.HPART_ASYNC != 0
	return &context{Context: base.With(overrides), overrides: overrides, reports: flags&viewFlags == C.HPART_REPORT}
}

//export hpartOpen
func hpartOpen(thread *C.thread_state, adopt C.int, queue C.uintptr_t, options *C.hpart_options, out **C.hpart_context) C.hpart_status {
	return serve(thread, func() error {
		if out == nil {
			return errors.New("the place for the context is NULL")
		}
		o, err := readOptions(options)
		if err != nil {
			return err
		}
		var opened *hpart.Context
		if adopt != 0 {
			opened, err = hpart.Adopt(uintptr(queue), o)
		} else {
			opened, err = hpart.Open(o)
		}
		if err != nil {
			return err
		}
		ctx := newContext(opened, hpart.Overrides{}, options)
		openContexts.Store(ctx, nil)
		ctx.register(out)
		return nil
	})
}

//export hpartWith
func hpartWith(thread *C.thread_state, c *C.hpart_context, options *C.hpart_options, out **C.hpart_context) C.hpart_status {
	return serveContext(thread, c, func(ctx *context) error {
		if out == nil {
			return errors.New("the place for the view is NULL")
		}
		o, err := readOptions(options)
		if err != nil {
			return err
		}
		overrides := ctx.overrides
		if o.Split != nil || o.Scheduler != "" {
			overrides.Split, overrides.Scheduler = o.Split, o.Scheduler
		}
		if o.Split, o.Scheduler = nil, ""; !reflect.ValueOf(o).IsZero() {
			return errors.New("a view can set only split, scheduler, cores, HPART_REPORT and HPART_ASYNC")
		}
		view := newContext(ctx.Context, overrides, options)
		view.isView = true
		view.register(out)
		return nil
	})
}

//export hpartClose
func hpartClose(thread *C.thread_state, c *C.hpart_context) C.hpart_status {
	return serveContext(thread, c, func(ctx *context) error {
		cgo.Handle(c.handle).Delete()
		C.free(unsafe.Pointer(c))
		if ctx.isView {
			return nil
		}
		openContexts.Delete(ctx)
		return ctx.Close()
	})
}

func serveContext(thread *C.thread_state, c *C.hpart_context, body func(*context) error) C.hpart_status {
	return serve(thread, func() error {
		ctx, err := contextOf(c)
		if err != nil {
			return err
		}
		return body(ctx)
	})
}

func product(count, elementSize C.size_t) (int, error) {
	if elementSize != 0 && count > math.MaxInt/elementSize {
		return 0, fmt.Errorf("%d elements of %d bytes are more than memory can hold", count, elementSize)
	}
	return int(count * elementSize), nil
}
