// Libhpart is the runtime as a C library; hpart.h is its reference. "make" builds
// it with -buildmode=c-shared.
package main

// #include "bridge.h"
import "C"

import (
	"errors"
	"fmt"
	"runtime/debug"
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin"
	"github.com/hpart/hpart/internal/background"
	hpart "github.com/hpart/hpart/runtime"
)

func main() {}

//export hpartAwaitBackground
func hpartAwaitBackground() {
	dropin.Settle()
	background.Wait()
}

// errInTask refuses a call that might wait for the very task that makes it.
var errInTask = errors.New("a task cannot call hpart")

// serve runs the body of an entry point, and turns its error or panic into a
// status and the thread's message.
func serve(thread *C.thread_state, body func() error) (status C.hpart_status) {
	fail := func(message string) {
		C.free(unsafe.Pointer(thread.error))
		thread.error = C.CString(message)
	}
	defer func() {
		if cause := recover(); cause != nil {
			status = C.HPART_INTERNAL
			fail(fmt.Sprintf("internal error: %v\n%s", cause, debug.Stack()))
		}
	}()
	err := errInTask
	if thread.in_task == 0 {
		err = body()
	}
	if err == nil {
		return C.HPART_OK
	}
	fail(err.Error())
	return statusOf(err)
}

func statusOf(err error) C.hpart_status {
	switch {
	case err == nil:
		return C.HPART_OK
	case errors.Is(err, hpart.ErrDataLost):
		return C.HPART_DATA_LOST
	case errors.Is(err, hpart.ErrNoDevice):
		return C.HPART_NO_DEVICE
	}
	return C.HPART_FAILED
}

// sizedArray returns the elements of an array of structs that start with their
// size, which is also the distance between them.
func sizedArray[T any](name string, first *T, count C.size_t) ([]*T, error) {
	if first == nil && count > 0 {
		return nil, fmt.Errorf("the array of %s is NULL", name)
	}
	var list []*T
	for p := first; C.size_t(len(list)) < count; {
		if err := checkSize(name, p); err != nil {
			return nil, err
		}
		if list = append(list, p); C.size_t(len(list)) < count {
			p = (*T)(unsafe.Add(unsafe.Pointer(p), sizeOf(p)))
		}
	}
	return list, nil
}

// checkSize checks a struct that starts with its size and may come from a newer
// hpart.h, whose additions are acceptable only while they are zero.
func checkSize[T any](name string, p *T) error {
	err := checkRoom(name, p)
	if err != nil {
		return err
	}
	for _, b := range unsafe.Slice((*byte)(unsafe.Pointer(p)), sizeOf(p))[unsafe.Sizeof(*p):] {
		if b != 0 {
			return fmt.Errorf("an %s sets a member that needs a newer libhpart", name)
		}
	}
	return nil
}

// checkRoom is checkSize for a struct that the library fills in. What a newer hpart.h adds is left alone.
func checkRoom[T any](name string, p *T) error {
	const implausible = 4096
	if p == nil {
		return fmt.Errorf("the place for the %s is NULL", name)
	}
	size, known := sizeOf(p), C.size_t(unsafe.Sizeof(*p))
	if size < known || size > implausible {
		return fmt.Errorf("the size in an %s is %d, not %d: it was not initialized", name, size, known)
	}
	return nil
}

// sizeOf returns the size with which a struct starts.
func sizeOf[T any](p *T) C.size_t { return *(*C.size_t)(unsafe.Pointer(p)) }
