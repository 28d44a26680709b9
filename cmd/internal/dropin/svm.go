package dropin

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
)

// Shared virtual memory is the best device's, and kernels that use it are passed through. All
// of it is fine-grained, so the host copies and fills it, and a map does nothing.

// sharedMemory has the size of each allocation, by its address.
var sharedMemory = struct {
	sync.RWMutex
	sizes map[uintptr]int
}{sizes: map[uintptr]int{}}

func isShared(p unsafe.Pointer) bool {
	if p == nil {
		return false
	}
	sharedMemory.RLock()
	defer sharedMemory.RUnlock()
	for first, size := range sharedMemory.sizes {
		if uintptr(p)-first < uintptr(size) {
			return true
		}
	}
	return false
}

// svmAlloc has no way to return an error.
func svmAlloc(a struct {
	context   handle
	flags     uint64
	size      int
	alignment uint32
}) (handle, error) {
	if _, err := find[*context](a.context); err != nil || machine.limits.shared == 0 {
		return 0, nil
	}
	address := machine.best.AllocShared(a.flags|cl.MemSvmFineGrainBuffer, a.size, a.alignment)
	if address != 0 {
		sharedMemory.Lock()
		defer sharedMemory.Unlock()
		sharedMemory.sizes[address] = a.size
	}
	return handle(address), nil
}

func freeShared(address uintptr) {
	sharedMemory.Lock()
	_, known := sharedMemory.sizes[address]
	delete(sharedMemory.sizes, address)
	sharedMemory.Unlock()
	if known {
		machine.best.FreeShared(address)
	}
}

func svmFree(a struct {
	context handle
	address uintptr
}) error {
	freeShared(a.address)
	return nil
}

func findSharingKernel(h handle) (*kernel, error) {
	k, err := find[*kernel](h)
	if err == nil && machine.limits.shared == 0 {
		err = cl.InvalidOperation
	}
	return k, err
}

func setKernelArgSVMPointer(a struct {
	kernel  handle
	index   uint32
	address uintptr
}) error {
	k, err := findSharingKernel(a.kernel)
	switch {
	case err != nil:
		return err
	case int(a.index) >= k.Arguments:
		return cl.InvalidArgIndex
	case k.taken != nil && !k.analysis.Params[a.index].IsBuffer():
		return cl.InvalidArgValue
	case a.address == 0:
		k.set(a.index, argument{kind: nullArgument, size: handleSize})
	default:
		k.set(a.index, argument{kind: sharedArgument, shared: a.address})
	}
	return nil
}

func setKernelExecInfo(a struct {
	kernel handle
	name   uint32
	setting
}) error {
	k, err := findSharingKernel(a.kernel)
	switch {
	case err != nil:
		return err
	case a.value == nil:
		return cl.InvalidValue
	case a.name == cl.KernelExecInfoSvmFineGrainSystem && a.size == 4 && *(*uint32)(a.value) == 0:
		return nil
	case a.name == cl.KernelExecInfoSvmFineGrainSystem && a.size == 4:
		return cl.InvalidOperation
	case a.name != cl.KernelExecInfoSvmPtrs || a.size < 0 || a.size%handleSize != 0:
		return cl.InvalidValue
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.indirect = slices.Clone(unsafe.Slice((*uintptr)(a.value), a.size/handleSize))
	k.bound = nil
	return nil
}

// enqueueShared enqueues a command on shared virtual memory, unless its arguments have a fault.
// The task, which may be nil, runs alone.
func enqueueShared(kind uint32, queue handle, blocking uint32, w waits, fault error, task func()) error {
	c, err := newCommand(queue, w)
	switch {
	case err != nil:
		return err
	case machine.limits.shared == 0:
		return cl.InvalidOperation
	case fault != nil:
		return fault
	case task == nil:
		return c.enqueue(kind, blocking != 0, work{})
	}
	return c.enqueue(kind, blocking != 0, work{alone: func() error {
		task()
		return nil
	}})
}

func invalidUnless(valid bool) error {
	if valid {
		return nil
	}
	return cl.InvalidValue
}

func enqueueSVMFree(a struct {
	queue     handle
	addresses list[uintptr]
	free      callback
	waits
}) error {
	if !a.addresses.isSound() {
		return cl.InvalidValue
	}
	addresses := slices.Clone(a.addresses.items())
	return enqueueShared(cl.CommandSvmFree, a.queue, 0, a.waits, nil, func() {
		if a.free.function != 0 {
			a.free.call(uintptr(a.queue), uintptr(len(addresses)), uintptr(unsafe.Pointer(unsafe.SliceData(addresses))))
			return
		}
		for _, address := range addresses {
			freeShared(address)
		}
	})
}

func enqueueSVMMemcpy(a struct {
	queue          handle
	blocking       uint32
	target, source unsafe.Pointer
	size           int
	waits
}) error {
	fault := invalidUnless(a.target != nil && a.source != nil && within(0, a.size, maxBytes))
	if fault == nil && shared(bytesAt(a.target, a.size), bytesAt(a.source, a.size)) != nil {
		fault = cl.MemCopyOverlap
	}
	return enqueueShared(cl.CommandSvmMemcpy, a.queue, a.blocking, a.waits, fault, func() {
		copy(bytesAt(a.target, a.size), bytesAt(a.source, a.size))
	})
}

func enqueueSVMMemFill(a struct {
	queue   handle
	target  unsafe.Pointer
	pattern pattern
	size    int
	waits
}) error {
	fault := invalidUnless(a.target != nil && within(0, a.size, maxBytes) && a.pattern.fits(int(uintptr(a.target)), a.size))
	var repeated []byte
	if fault == nil {
		repeated = a.pattern.clone()
	}
	return enqueueShared(cl.CommandSvmMemfill, a.queue, 0, a.waits, fault, func() {
		all := bytesAt(a.target, a.size)
		for filled := copy(all, repeated); filled < len(all); {
			filled += copy(all[filled:], all[:filled])
		}
	})
}

func enqueueSVMMap(a struct {
	queue    handle
	blocking uint32
	flags    uint64
	address  uintptr
	size     int
	waits
}) error {
	return enqueueShared(cl.CommandSvmMap, a.queue, a.blocking, a.waits, invalidUnless(a.address != 0 && a.size > 0), nil)
}

func enqueueSVMUnmap(a struct {
	queue   handle
	address uintptr
	waits
}) error {
	return enqueueShared(cl.CommandSvmUnmap, a.queue, 0, a.waits, invalidUnless(a.address != 0), nil)
}

func enqueueSVMMigrateMem(a struct {
	queue     handle
	addresses list[uintptr]
	sizes     *int
	flags     uint64
	waits
}) error {
	return enqueueShared(cl.CommandSvmMigrateMem, a.queue, 0, a.waits, invalidUnless(a.addresses.isFilled()), nil)
}
