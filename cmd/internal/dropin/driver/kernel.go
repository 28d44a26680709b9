package driver

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	hpart "github.com/hpart/hpart/runtime"
)

// A Kernel is a cl_kernel. It is safe for concurrent use, and is released when it is collected.
type Kernel struct {
	device *Device
	id     uintptr
	// arguments is held from the setting of a launch's arguments until it is enqueued.
	arguments sync.Mutex
	// lastRange is that of the latest launch, for which the driver has compiled.
	lastRange atomic.Pointer[hpart.Range]
}

// Kernel is clCreateKernel.
func (p *Program) Kernel(name string) (*Kernel, error) {
	defer runtime.KeepAlive(p)
	id, err := create("clCreateKernel", p.id, uintptr(unsafe.Pointer(cString(name))))
	if err != nil {
		return nil, err
	}
	k := &Kernel{device: p.device, id: id}
	runtime.AddCleanup(k, func(id uintptr) { _ = call("clReleaseKernel", id) }, id)
	return k, nil
}

// Info is clGetKernelInfo.
func (k *Kernel) Info(name uint32) ([]byte, error) {
	defer runtime.KeepAlive(k)
	return query("clGetKernelInfo", k.id, uintptr(name))
}

// GroupInfo is clGetKernelWorkGroupInfo.
func (k *Kernel) GroupInfo(name uint32) ([]byte, error) {
	defer runtime.KeepAlive(k)
	return query("clGetKernelWorkGroupInfo", k.id, k.device.id, uintptr(name))
}

// ArgInfo is clGetKernelArgInfo.
func (k *Kernel) ArgInfo(index, name uint32) ([]byte, error) {
	defer runtime.KeepAlive(k)
	return query("clGetKernelArgInfo", k.id, uintptr(index), uintptr(name))
}

// Facts is what launches must know of a kernel.
type Facts struct {
	Arguments, MaxGroup, LocalBytes int
	RequiredLocal                   [3]int
}

// Facts asks the driver for them.
func (k *Kernel) Facts() Facts {
	arguments, _ := k.Info(cl.KernelNumArgs)
	group, _ := k.GroupInfo(cl.KernelWorkGroupSize)
	local, _ := k.GroupInfo(cl.KernelLocalMemSize)
	facts := Facts{Arguments: int(number(arguments)), MaxGroup: int(number(group)), LocalBytes: int(number(local))}
	required, _ := k.GroupInfo(cl.KernelCompileWorkGroupSize)
	for dim := range min(len(required)/8, 3) {
		facts.RequiredLocal[dim] = int(number(required[8*dim:]))
	}
	return facts
}

// AddressSpace returns an argument's cl_kernel_arg_address_qualifier, or 0 if the driver does not say.
func (k *Kernel) AddressSpace(index uint32) uint32 {
	data, _ := k.ArgInfo(index, cl.KernelArgAddressQualifier)
	return uint32(number(data))
}

// Accepts returns the driver's error, if any, for an argument that is a value, or with nil
// a size of local memory or a null buffer.
func (k *Kernel) Accepts(index uint32, size int, value unsafe.Pointer) error {
	k.arguments.Lock()
	defer k.arguments.Unlock()
	return call("clSetKernelArg", k.id, uintptr(index), uintptr(size), uintptr(value))
}
