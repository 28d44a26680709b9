package main

// #include "bridge.h"
import "C"

import (
	"errors"
	"fmt"
	"math"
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
				name: b.text(d.Name), platform: b.text(d.Platform), _type: b.text(d.Type),
				memory: C.uint64_t(d.Memory), number: C.uint32_t(d.Number), compute_units: C.uint32_t(d.ComputeUnits),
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

func readOptions(c *C.hpart_options) (o hpart.Options, reports bool, err error) {
	if c == nil {
		return o, false, nil
	}
	if err := checkSize("hpart_options", c); err != nil {
		return o, false, err
	}
	if unknown := c.flags &^ (C.HPART_REPORT | C.HPART_DISCRETE | C.HPART_REFERENCE | C.HPART_REPRODUCIBLE); unknown != 0 {
		return o, false, fmt.Errorf("the flags %#x need a newer libhpart", unknown)
	}
	o = hpart.Options{
		Devices: C.GoString(c.devices), Model: C.GoString(c.model), CacheDir: C.GoString(c.cache_dir),
		PoolBytes: int64(min(c.pool_bytes, math.MaxInt64)), Threads: int(c.threads),
		Discrete: c.flags&C.HPART_DISCRETE != 0, Reference: c.flags&C.HPART_REFERENCE != 0,
		Reproducible: c.flags&C.HPART_REPRODUCIBLE != 0,
	}
	if o.Split, err = hpart.ParseSplit(C.GoString(c.split)); err != nil {
		return o, false, err
	}
	o.Scheduler, err = hpart.ParseScheduler(C.GoString(c.scheduler))
	return o, c.flags&C.HPART_REPORT != 0, err
}

//export hpartOpen
func hpartOpen(thread *C.thread_state, options *C.hpart_options, out **C.hpart_context) C.hpart_status {
	return serve(thread, func() error {
		if out == nil {
			return errors.New("the place for the context is NULL")
		}
		o, reports, err := readOptions(options)
		if err != nil {
			return err
		}
		opened, err := hpart.Open(o)
		if err != nil {
			return err
		}
		ctx := &context{Context: opened, reports: reports}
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
		o, reports, err := readOptions(options)
		if err != nil {
			return err
		}
		if o.Devices+o.Model+o.CacheDir != "" || o.PoolBytes != 0 || o.Threads != 0 || o.Discrete || o.Reference || o.Reproducible {
			return errors.New("a view can set only split, scheduler and HPART_REPORT")
		}
		overrides := ctx.overrides
		if o.Split != nil || o.Scheduler != "" {
			overrides = hpart.Overrides{Split: o.Split, Scheduler: o.Scheduler}
		}
		(&context{Context: ctx.With(overrides), overrides: overrides, reports: reports, isView: true}).register(out)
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

//export hpartAlloc
func hpartAlloc(thread *C.thread_state, c *C.hpart_context, count, elementSize C.size_t, address *C.uintptr_t) C.hpart_status {
	return serveContext(thread, c, func(ctx *context) error {
		size, err := product(count, elementSize)
		if err != nil {
			return err
		}
		p, err := ctx.RawAlloc(max(size, 1)) // NULL must mean failure
		*address = C.uintptr_t(uintptr(p))   // the context holds on to the memory
		return err
	})
}

//export hpartFree
func hpartFree(thread *C.thread_state, c *C.hpart_context, memory unsafe.Pointer) C.hpart_status {
	return serveContext(thread, c, func(ctx *context) error { return ctx.RawFree(memory) })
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
