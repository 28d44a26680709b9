package dropin

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime/debug"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/internal/icd"
)

// Words are a call's arguments. One of 32 bits has anything in its upper half.
type Words [14]uint64

// An entry serves one of OpenCL's functions.
type entry struct {
	// arguments leaves out the errcode_ret of a function that makes an object.
	arguments int
	serve     func(*Words) (handle, error)
}

// makes returns the entry for a function that returns a pointer. The fields of A, and those
// of the structs in it, are the function's parameters in order.
func makes[A any](f func(A) (handle, error)) entry {
	fields := flatten(reflect.TypeFor[A](), 0)
	return entry{len(fields), func(words *Words) (handle, error) {
		var a A
		for i, field := range fields {
			at := unsafe.Add(unsafe.Pointer(&a), field.offset)
			if field.size == 4 {
				*(*uint32)(at) = uint32(words[i])
			} else {
				*(*uint64)(at) = words[i] // no pointer from C needs a write barrier
			}
		}
		return f(a)
	}}
}

// does is makes for a function that returns a status.
func does[A any](f func(A) error) entry {
	return makes(func(a A) (handle, error) { return 0, f(a) })
}

type field struct{ offset, size uintptr }

func flatten(t reflect.Type, offset uintptr) []field {
	if t.Kind() != reflect.Struct {
		return []field{{offset, t.Size()}}
	}
	var fields []field
	for i := range t.NumField() {
		fields = append(fields, flatten(t.Field(i).Type, offset+t.Field(i).Offset)...)
	}
	return fields
}

// fails returns the entry for an optional function that has one answer here.
func fails(status cl.Status) entry {
	return entry{serve: func(*Words) (handle, error) { return 0, status }}
}

// dispatch has the entries by their place in the dispatch table.
var dispatch []entry

func fillDispatch() {
	served := entries()
	for _, f := range icd.Functions() {
		e, ok := served[f.Name]
		if !ok {
			e = fails(cl.InvalidOperation) // of an extension or a feature that the device does not advertise
		}
		dispatch = append(dispatch, e)
	}
}

// calls counts all. Programs install signal handlers at any time, and looking for them takes microseconds.
// guarded is when that was last done, counted from epoch.
var calls, guarded atomic.Int64

const guardEvery, guardPause = 256, 10 * time.Millisecond

func guardNowAndThen() {
	if calls.Add(1)%guardEvery != 0 {
		return
	}
	if now := time.Since(epoch); now-time.Duration(guarded.Load()) >= guardPause {
		guarded.Store(int64(now))
		shim.Guard()
	}
}

// Call serves the function at a place in the dispatch table. It returns the pointer that
// the function makes, if any, and its status.
func Call(slot int, words *Words) (made uint64, status cl.Status) {
	if machine == nil {
		return 0, cl.DeviceNotAvailable // Start has said why
	}
	guardNowAndThen()
	defer func() {
		if cause := recover(); cause != nil {
			complain(fmt.Errorf("internal error in %s: %v\n%s", icd.Functions()[slot].Name, cause, debug.Stack()))
			made, status = 0, cl.OutOfResources
		}
	}()
	result, err := dispatch[slot].serve(words)
	if err == nil {
		return uint64(result), 0
	}
	if !errors.As(err, new(cl.Status)) {
		complain(err)
	}
	return uint64(result), statusOf(err)
}

// statusOf returns the code that stands for an error.
func statusOf(err error) cl.Status {
	status := cl.OutOfResources
	errors.As(err, &status)
	return status
}

// complain tells the user what no error code can.
func complain(err error) {
	_, _ = fmt.Fprintln(os.Stderr, "hpart: error:", err) // there is nowhere else to say it
}
