package main

// #include "bridge.h"
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	hpart "github.com/hpart/hpart/runtime"
)

//export hpartRun
func hpartRun(thread *C.thread_state, c *C.hpart_context, cp *C.hpart_program, name *C.char,
	nd *C.hpart_range, cArgs *C.hpart_arg, count C.size_t,
) C.hpart_status {
	request := takeRequest(thread)
	return serveProgram(thread, c, cp, func(ctx *context, p *program) error {
		if name == nil || nd == nil || cArgs == nil && count > 0 {
			return errors.New("the kernel's name, the range or the arguments are NULL")
		}
		var r hpart.Range
		for d := range r.Global {
			r.Global[d], r.Local[d], r.Offset[d] = int(nd.global[d]), int(nd.local[d]), int(nd.offset[d])
		}
		given := unsafe.Slice(cArgs, count)
		args := make([]hpart.Arg, len(given))
		for i := range given {
			var err error
			if args[i], err = readArg(&given[i]); err != nil {
				return fmt.Errorf("kernel %s, argument %d of %d: %w", C.GoString(name), i+1, count, err)
			}
		}
		view, report := ctx.launchView(thread)
		view = request.view(view)
		if request.out != nil {
			return request.conclude(view.Submit(p.kernel(name), r, args...), true)
		}
		err := view.Run(p.kernel(name), r, args...)
		if err == nil && report != nil {
			thread.report = publishReport(report)
		}
		return err
	})
}

// launchView returns the view for a thread's next launch, and the report that it fills in, if any.
func (ctx *context) launchView(thread *C.thread_state) (*hpart.Context, *hpart.Report) {
	if !ctx.reports && thread.after == nil && thread.done == nil {
		return ctx.Context, nil
	}
	overrides := ctx.overrides
	overrides.After = slices.Clone(unsafe.Slice((*uintptr)(unsafe.Pointer(thread.after)), thread.after_count))
	overrides.Done = (*uintptr)(unsafe.Pointer(thread.done))
	if ctx.reports {
		overrides.Report = new(hpart.Report)
	}
	return ctx.With(overrides), overrides.Report
}

//export hpartSetEvents
func hpartSetEvents(thread *C.thread_state, count C.size_t, after, done *C.uintptr_t) C.hpart_status {
	return serve(thread, func() error {
		size, err := product(count, C.sizeof_uintptr_t)
		if err != nil {
			return err
		}
		if count > 0 {
			if after == nil || slices.Contains(unsafe.Slice(after, count), 0) {
				return errors.New("the list of events, or one in it, is NULL")
			}
			thread.after = (*C.uintptr_t)(C.CBytes(unsafe.Slice((*byte)(unsafe.Pointer(after)), size)))
		}
		thread.after_count, thread.done = count, done
		return nil
	})
}

func readArg(a *C.hpart_arg) (hpart.Arg, error) {
	size, err := product(a.count, a.element_size)
	switch {
	case err != nil:
		return hpart.Arg{}, err
	case a.kind == C.HPART_ARG_LOCAL:
		return hpart.Local(size), nil
	case a.data == nil && size > 0:
		return hpart.Arg{}, fmt.Errorf("it is NULL, but its size is %d bytes", size)
	case a.kind == C.HPART_ARG_VALUE:
		return hpart.RawValue(unsafe.Slice((*byte)(a.data), size)), nil
	case a.kind == C.HPART_ARG_BUFFER:
		return hpart.RawBuffer(a.data, size), nil
	case a.kind == C.HPART_ARG_IMAGE && size == C.sizeof_hpart_image:
		image := (*C.hpart_image)(a.data)
		if image.pixels == nil {
			return hpart.Arg{}, errors.New("the image's pixels are NULL")
		}
		return hpart.RawImage(hpart.ImageLayout{
			Order: hpart.ChannelOrder(image.channel_order), Type: hpart.ChannelType(image.channel_type),
			Width: int(image.width), Height: int(image.height), Depth: int(image.depth),
		}, image.pixels, int(image.bytes)), nil
	case a.kind == C.HPART_ARG_SAMPLER && size == C.sizeof_hpart_sampler:
		s := (*C.hpart_sampler)(a.data)
		return hpart.Sampler(s.normalized != 0, hpart.Addressing(s.addressing), hpart.Filter(s.filter)), nil
	}
	return hpart.Arg{}, fmt.Errorf("there is no argument of kind %d and %d bytes", a.kind, size)
}

// publishReport returns an hpart_report that is one block of C memory.
func publishReport(r *hpart.Report) *C.hpart_report {
	return build(func(b *block) *C.hpart_report {
		report := &place[C.hpart_report](b, 1)[0]
		devices := place[C.hpart_device_report](b, len(r.Devices))
		pointers := place[*C.hpart_device_report](b, len(r.Devices))
		for i, d := range r.Devices {
			pointers[i] = &devices[i]
			devices[i] = C.hpart_device_report{
				size: C.sizeof_hpart_device_report, name: b.text(d.Name), backend: b.text(string(d.Backend)),
				share: C.double(d.Share), seconds: C.double(d.Time.Seconds()),
				work_groups: C.uint64_t(d.WorkGroups), pieces: C.uint64_t(d.Pieces),
				bytes_in: C.uint64_t(d.BytesIn), bytes_out: C.uint64_t(d.BytesOut), cores: C.uint32_t(d.Cores),
			}
			if d.NotNative != "" {
				devices[i].not_native = b.text(d.NotNative)
			}
			if d.LeftOut != "" {
				devices[i].left_out = b.text(d.LeftOut)
			}
		}
		buffers := place[*C.hpart_buffer_report](b, len(r.Buffers))
		for i, buffer := range r.Buffers {
			buffers[i] = &place[C.hpart_buffer_report](b, 1)[0]
			*buffers[i] = C.hpart_buffer_report{size: C.sizeof_hpart_buffer_report, name: b.text(buffer.Name), strategy: b.text(buffer.Strategy)}
		}
		*report = C.hpart_report{
			size: C.sizeof_hpart_report, kernel: b.text(r.Kernel), reason: b.text(r.Reason),
			scheduler: b.text(string(r.Scheduler)), warnings: b.text(strings.Join(r.Warnings, "\n")),
			seconds: C.double(r.Time.Seconds()), device_count: C.size_t(len(devices)), devices: unsafe.SliceData(pointers),
			buffer_count: C.size_t(len(buffers)), buffers: unsafe.SliceData(buffers),
		}
		if r.Trial {
			report.trial = 1
		}
		return report
	})
}
