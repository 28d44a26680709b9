package main

// #include "bridge.h"
import "C"

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	hpart "github.com/hpart/hpart/runtime"
)

//export hpartAlloc
func hpartAlloc(thread *C.thread_state, c *C.hpart_context, managed C.int, count, elementSize C.size_t, address *C.uintptr_t) C.hpart_status {
	return serveContext(thread, c, func(ctx *context) error {
		size, err := product(count, elementSize)
		if err != nil {
			return err
		}
		allocate := ctx.RawAlloc
		if managed != 0 {
			allocate = ctx.RawAllocManaged
		}
		p, err := allocate(max(size, 1))   // NULL must mean failure
		*address = C.uintptr_t(uintptr(p)) // the context holds on to the memory
		return err
	})
}

//export hpartAdoptBuffer
func hpartAdoptBuffer(thread *C.thread_state, c *C.hpart_context, buffer C.uintptr_t, address *C.uintptr_t, bytes *C.size_t) C.hpart_status {
	return serveContext(thread, c, func(ctx *context) error {
		p, size, err := ctx.RawAdoptBuffer(uintptr(buffer))
		if *address = C.uintptr_t(uintptr(p)); bytes != nil {
			*bytes = C.size_t(size)
		}
		return err
	})
}

//export hpartFree
func hpartFree(thread *C.thread_state, c *C.hpart_context, memory unsafe.Pointer) C.hpart_status {
	return serveContext(thread, c, func(ctx *context) error { return ctx.RawFree(memory) })
}

//export hpartManage
func hpartManage(thread *C.thread_state, c *C.hpart_context, memory unsafe.Pointer, bytes C.size_t) C.hpart_status {
	return serveContext(thread, c, func(ctx *context) error { return ctx.RawManage(memory, int(bytes)) })
}

//export hpartCopy
func hpartCopy(thread *C.thread_state, c *C.hpart_context, to, from *C.hpart_rect) C.hpart_status {
	request := takeRequest(thread)
	return serveContext(thread, c, func(ctx *context) error {
		if to == nil || from == nil {
			return errors.New("a rectangle is NULL")
		}
		return request.conclude(request.view(ctx.Context).Copy(readRect(to), readRect(from)), ctx.overrides.Async)
	})
}

//export hpartFill
func hpartFill(thread *C.thread_state, c *C.hpart_context, to *C.hpart_rect, pattern unsafe.Pointer, patternBytes C.size_t) C.hpart_status {
	const maxPattern = 128
	request := takeRequest(thread)
	return serveContext(thread, c, func(ctx *context) error {
		switch {
		case to == nil || pattern == nil:
			return errors.New("the rectangle or the pattern is NULL")
		case patternBytes > maxPattern:
			return fmt.Errorf("a pattern has at most %d bytes, and not %d", maxPattern, patternBytes)
		}
		job := request.view(ctx.Context).Fill(readRect(to), unsafe.Slice((*byte)(pattern), patternBytes))
		return request.conclude(job, ctx.overrides.Async)
	})
}

func readRect(c *C.hpart_rect) hpart.Rect {
	return hpart.Rect{
		Data: c.data, Width: int(c.width), Height: int(c.height), Depth: int(c.depth),
		RowPitch: int(c.row_pitch), SlicePitch: int(c.slice_pitch),
	}
}

//export hpartTraffic
func hpartTraffic(thread *C.thread_state, c *C.hpart_context, index C.size_t, out *C.hpart_traffic) C.hpart_status {
	return serveContext(thread, c, func(ctx *context) error {
		err := checkRoom("hpart_traffic", out)
		if err != nil {
			return err
		}
		all := ctx.Traffic()
		if index >= C.size_t(len(all)) {
			return fmt.Errorf("the context has no device at position %d", index)
		}
		t := all[index]
		*out = C.hpart_traffic{
			size: out.size, bytes_in: C.uint64_t(t.BytesIn), bytes_out: C.uint64_t(t.BytesOut), bytes_direct: C.uint64_t(t.BytesDirect),
			bytes_held: C.uint64_t(t.Held), evictions: C.uint64_t(t.Evictions), kernels: C.uint64_t(t.Kernels),
		}
		return nil
	})
}

//export hpartAcquire
func hpartAcquire(thread *C.thread_state, c *C.hpart_context, first *C.hpart_use, count C.size_t) C.hpart_status {
	return serveContext(thread, c, func(ctx *context) error {
		uses, err := readUses(first, count)
		if err != nil {
			return err
		}
		return ctx.Acquire(uses...)
	})
}

//export hpartQueueTask
func hpartQueueTask(thread *C.thread_state, c *C.hpart_context, task C.hpart_task, argument C.uintptr_t, first *C.hpart_use, count C.size_t) C.hpart_status {
	request := takeRequest(thread)
	return serveContext(thread, c, func(ctx *context) error {
		uses, err := readUses(first, count)
		if err != nil {
			return err
		}
		if task == nil {
			return errors.New("the task is NULL")
		}
		job := request.view(ctx.Context).Go(func() error {
			// The message may be the thread's own, as that of hpart_error is.
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			if failure := C.run_task(task, argument); failure != nil {
				return errors.New(C.GoString(failure))
			}
			return nil
		}, uses...)
		if request.out != nil { // even a refused task's failure is for whoever waits
			request.publish(job)
		}
		return nil
	})
}

//export hpartWait
func hpartWait(thread *C.thread_state, c *C.hpart_context) C.hpart_status {
	return serveContext(thread, c, func(ctx *context) error { return ctx.Wait() })
}

var accesses = map[C.uint32_t]hpart.Access{C.HPART_READ: hpart.Read, C.HPART_WRITE: hpart.Write, C.HPART_OVERWRITE: hpart.Overwrite}

func readUses(first *C.hpart_use, count C.size_t) ([]hpart.Use, error) {
	given, err := sizedArray("hpart_use", first, count)
	if err != nil {
		return nil, err
	}
	uses := make([]hpart.Use, len(given))
	for i, u := range given {
		if uses[i], err = readUse(u); err != nil {
			return nil, fmt.Errorf("use %d of %d: %w", i+1, count, err)
		}
	}
	return uses, nil
}

func readUse(c *C.hpart_use) (use hpart.Use, err error) {
	access, known := accesses[c.access]
	size, err := product(c.bytes, 1)
	switch {
	case err != nil:
		return use, err
	case !known:
		return use, fmt.Errorf("there is no access %d", c.access)
	case c.data == nil && size > 0:
		return use, fmt.Errorf("it is NULL, but its size is %d bytes", size)
	case c.width == 0 && c.pitch == 0:
		return hpart.RawUse(c.data, size, access), nil
	case c.width == 0 || c.width > c.pitch || int(c.pitch) < 0:
		return use, fmt.Errorf("there are no rows of %d bytes in every %d", c.width, c.pitch)
	}
	return hpart.RawUse(c.data, size, access).Rows(int(c.width), int(c.pitch)), nil
}
