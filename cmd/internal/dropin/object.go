package dropin

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
)

// A handle is a pointer as the program has it: a cl_mem, a cl_event and so on.
type handle uint64

// An object is what every kind of resource starts with.
type object struct {
	// handle is 0 for an event that the program has not asked for.
	handle handle
	// references counts the program's. holds counts those and other objects' too.
	references, holds atomic.Int32

	destructing sync.Mutex
	destructors []callback
}

func (o *object) base() *object { return o }

func (o *object) referenceCount() uint32 { return uint32(o.references.Load()) }

// A resource is an object that the program counts references to.
type resource interface {
	base() *object
	// invalid returns the error for a handle that is not of this kind. Its receiver may be nil.
	invalid() cl.Status
	// destroy drops what the resource holds.
	destroy()
}

// handles gives out words of memory that point to the dispatch table, as loaders require.
// Nothing is read through a handle, so a stale or a foreign one is only an error.
var handles = struct {
	sync.Mutex
	resources map[handle]resource
	// free is used oldest first, and is never short, so that a stale handle stays invalid for a while.
	free []handle
	// pages keeps the words from the collector, which does not move them.
	pages [][]uintptr
}{resources: map[handle]resource{}}

const handlesInPage = 1 << 12

// publish gives a new resource a handle, and the program a reference to it.
func publish(r resource) handle {
	h := &handles
	h.Lock()
	defer h.Unlock()
	if len(h.free) < handlesInPage {
		page := slices.Repeat([]uintptr{*(*uintptr)(shim.Platform)}, handlesInPage)
		h.pages = append(h.pages, page)
		for i := range page {
			h.free = append(h.free, pointerTo(unsafe.Pointer(&page[i])))
		}
	}
	o := r.base()
	o.handle = h.free[0]
	o.references.Add(1)
	o.holds.Add(1)
	h.free = h.free[1:]
	h.resources[o.handle] = r
	return o.handle
}

// find returns the resource of a kind that a handle stands for.
func find[R resource](h handle) (R, error) {
	handles.Lock()
	r, ok := handles.resources[h].(R)
	handles.Unlock()
	if !ok {
		return r, r.invalid()
	}
	return r, nil
}

// all returns the resources of a kind.
func all[R resource]() (found []R) {
	handles.Lock()
	defer handles.Unlock()
	for _, r := range handles.resources {
		if r, ok := r.(R); ok {
			found = append(found, r)
		}
	}
	return found
}

// hold keeps a resource until drop. It returns its argument.
func hold[R resource](r R) R {
	r.base().holds.Add(1)
	return r
}

func drop(r resource) {
	o := r.base()
	if o.holds.Add(-1) > 0 {
		return
	}
	handles.Lock()
	delete(handles.resources, o.handle)
	handles.free = append(handles.free, o.handle)
	handles.Unlock()
	r.destroy()
}

// callDestructors calls the latest first.
func (o *object) callDestructors() {
	for _, destructor := range slices.Backward(o.destructors) {
		destructor.call(uintptr(o.handle))
	}
}

func retain[R resource](h handle) error {
	r, err := find[R](h)
	if err != nil {
		return err
	}
	hold(r).base().references.Add(1)
	return nil
}

// An abandoner wants to know when the program has released it, while other objects hold it.
type abandoner interface{ abandon() }

func release[R resource](h handle) error {
	r, err := find[R](h)
	if err != nil {
		return err
	}
	o := r.base()
	left := o.references.Add(-1)
	if left < 0 {
		o.references.Add(1)
		return r.invalid()
	}
	if a, ok := any(r).(abandoner); ok && left == 0 && o.holds.Load() > 1 {
		a.abandon()
	}
	drop(r)
	return nil
}

func setDestructor[R resource](a struct {
	object     handle
	destructor callback
}) error {
	r, err := find[R](a.object)
	if err != nil {
		return err
	}
	if a.destructor.function == 0 {
		return cl.InvalidValue
	}
	o := r.base()
	o.destructing.Lock()
	defer o.destructing.Unlock()
	o.destructors = append(o.destructors, a.destructor)
	return nil
}
