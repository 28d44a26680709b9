package main

// #include "bridge.h"
import "C"

import (
	"errors"
	"runtime/cgo"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	hpart "github.com/hpart/hpart/runtime"
)

// A program is the Go side of an hpart_program.
type program struct {
	*hpart.Program
	description *C.char // nil unless it came from hpart_compile

	mu      sync.RWMutex
	kernels map[string]*hpart.Kernel
}

// programOf keeps its handle in the struct, and not in a table by address: after
// dlclose another launcher may come to lie at the same place.
func programOf(c *C.hpart_program) (*program, error) {
	if c == nil {
		return nil, errors.New("the program is NULL")
	}
	state := (*atomic.Uintptr)(unsafe.Pointer(&c.state))
	if state.Load() == 0 {
		if err := checkSize("hpart_program", c); err != nil {
			return nil, err
		}
		handle := cgo.NewHandle(&program{
			Program: hpart.Embed(join(c.artifact), join(c.model)),
			kernels: map[string]*hpart.Kernel{},
		})
		if !state.CompareAndSwap(0, uintptr(handle)) {
			handle.Delete()
		}
	}
	return cgo.Handle(state.Load()).Value().(*program), nil
}

// join concatenates a list of strings that ends in NULL.
func join(pieces **C.char) string {
	var text strings.Builder
	for ; pieces != nil && *pieces != nil; pieces = (**C.char)(unsafe.Add(unsafe.Pointer(pieces), unsafe.Sizeof(*pieces))) {
		text.WriteString(C.GoString(*pieces))
	}
	return text.String()
}

// kernel finds a kernel without copying its name, after the first time.
func (p *program) kernel(name *C.char) *hpart.Kernel {
	length := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(name), length)) != 0 {
		length++
	}
	p.mu.RLock()
	k := p.kernels[unsafe.String((*byte)(unsafe.Pointer(name)), length)]
	p.mu.RUnlock()
	if k == nil {
		owned := C.GoString(name)
		k = p.Kernel(owned)
		p.mu.Lock()
		p.kernels[owned] = k
		p.mu.Unlock()
	}
	return k
}

//export hpartLoad
func hpartLoad(thread *C.thread_state, c *C.hpart_context, cp *C.hpart_program) C.hpart_status {
	return serveProgram(thread, c, cp, func(ctx *context, p *program) error { return ctx.Load(p.Program) })
}

//export hpartUnload
func hpartUnload(thread *C.thread_state, c *C.hpart_context, cp *C.hpart_program) C.hpart_status {
	return serveProgram(thread, c, cp, func(ctx *context, p *program) error {
		ctx.Unload(p.Program)
		return nil
	})
}

func serveProgram(thread *C.thread_state, c *C.hpart_context, cp *C.hpart_program, body func(*context, *program) error) C.hpart_status {
	return serveContext(thread, c, func(ctx *context) error {
		p, err := programOf(cp)
		if err != nil {
			return err
		}
		return body(ctx, p)
	})
}
