package dropin

import (
	"strings"
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/cmd/internal/dropin/driver"
	"github.com/hpart/hpart/compiler/artifact"
	hpart "github.com/hpart/hpart/runtime"
)

type argumentKind uint8

const (
	unsetArgument argumentKind = iota
	valueArgument
	localArgument
	nullArgument
	memoryArgument
	samplerArgument
	sharedArgument
)

// An argument holds no resource, and its value does not change.
type argument struct {
	kind    argumentKind
	size    int
	value   []byte
	memory  *memory
	sampler *sampler
	shared  uintptr
}

// A setting is what clSetKernelArg is given.
type setting struct {
	size  int
	value unsafe.Pointer
}

const handleSize = int(unsafe.Sizeof(handle(0)))

// handle returns the setting as a handle, or 0.
func (s setting) handle() handle {
	if s.size != handleSize || s.value == nil {
		return 0
	}
	return *(*handle)(s.value)
}

// asValue does not copy the value, which kernel.set does if it is new.
func (s setting) asValue() argument {
	return argument{kind: valueArgument, size: s.size, value: bytesAt(s.value, s.size)}
}

func setKernelArg(a struct {
	kernel handle
	index  uint32
	setting
}) error {
	k, err := find[*kernel](a.kernel)
	if err != nil {
		return err
	}
	if int(a.index) >= k.Arguments {
		return cl.InvalidArgIndex
	}
	var arg argument
	if k.taken != nil {
		arg, err = a.forParam(&k.analysis.Params[a.index])
	} else {
		arg, err = a.forDriver(k.function, a.index)
	}
	if err != nil {
		return err
	}
	if arg.memory != nil && arg.memory.context != k.program.context {
		return cl.InvalidMemObject
	}
	k.set(a.index, arg)
	return nil
}

func (s setting) forParam(p *artifact.Param) (argument, error) {
	size := handleSize
	if p.Kind == artifact.Value {
		size = int(p.Type.Size)
	}
	switch {
	case (s.value == nil) != (p.Kind == artifact.Local) && !p.IsBuffer():
		return argument{}, cl.InvalidArgValue
	case p.Kind == artifact.Local && s.size > 0:
		return argument{kind: localArgument, size: s.size}, nil
	case p.Kind == artifact.Local || s.size != size:
		return argument{}, cl.InvalidArgSize
	case p.Kind == artifact.Value:
		return s.asValue(), nil
	case p.Kind == artifact.Sampler:
		found, err := find[*sampler](s.handle())
		return argument{kind: samplerArgument, sampler: found}, err
	case p.IsBuffer() && s.handle() == 0:
		return argument{kind: nullArgument, size: s.size}, nil
	}
	m, err := find[*memory](s.handle())
	switch {
	case err != nil || m.kind != memoryKind(p):
		return argument{}, cl.InvalidMemObject
	case p.Kind == artifact.Image && p.ReadOnly && m.flags&cl.MemWriteOnly != 0:
		return argument{}, cl.InvalidArgValue
	case p.Kind == artifact.Image && !p.ReadOnly && m.flags&cl.MemReadOnly != 0:
		return argument{}, cl.InvalidArgValue
	}
	return argument{kind: memoryArgument, memory: m}, nil
}

var imageKinds = map[string]uint32{
	"image1d_t": cl.MemObjectImage1D, "image1d_buffer_t": cl.MemObjectImage1DBuffer, "image1d_array_t": cl.MemObjectImage1DArray,
	"image2d_t": cl.MemObjectImage2D, "image2d_array_t": cl.MemObjectImage2DArray, "image3d_t": cl.MemObjectImage3D,
}

// memoryKind returns the cl_mem_object_type that a parameter takes, or 0.
func memoryKind(p *artifact.Param) uint32 {
	if p.IsBuffer() {
		return cl.MemObjectBuffer
	}
	return imageKinds[strings.Replace(p.Type.Name, "_depth", "", 1)]
}

// forDriver tells an object by its handle, since a driver need not describe a binary's parameters.
func (s setting) forDriver(f *function, index uint32) (argument, error) {
	built, _ := f.onDriver() // the kernel was made from it
	space := uint32(0)
	if s.handle() != 0 {
		space = built.AddressSpace(index)
	}
	m, err := find[*memory](s.handle())
	if err == nil && space != cl.KernelArgAddressPrivate {
		return argument{kind: memoryArgument, memory: m}, nil
	}
	if space == cl.KernelArgAddressGlobal || space == cl.KernelArgAddressConstant {
		return argument{}, cl.InvalidMemObject
	}
	if found, err := find[*sampler](s.handle()); err == nil {
		return argument{kind: samplerArgument, sampler: found}, nil
	}
	if err := built.Accepts(index, s.size, s.value); err != nil {
		return argument{}, err
	}
	switch {
	case s.value != nil:
		return s.asValue(), nil
	case s.size == handleSize && built.AddressSpace(index) != cl.KernelArgAddressLocal:
		return argument{kind: nullArgument, size: s.size}, nil
	}
	return argument{kind: localArgument, size: s.size}, nil
}

// forRuntime is for any argument but one in shared virtual memory.
func (a *argument) forRuntime() hpart.Arg {
	switch m, s := a.memory, a.sampler; {
	case a.kind == valueArgument:
		return hpart.RawValue(a.value)
	case a.kind == localArgument:
		return hpart.Local(a.size)
	case s != nil:
		return hpart.Sampler(s.Normalized != 0, hpart.Addressing(s.Addressing), hpart.Filter(s.Filter))
	case m == nil:
		return hpart.RawBuffer(nil, 0)
	case m.kind == cl.MemObjectBuffer:
		return hpart.RawBuffer(m.data, m.size+m.slack)
	default:
		return hpart.RawImage(m.layout, m.data, m.size)
	}
}

func (a *argument) forPassing() driver.Arg {
	arg := driver.Arg{Value: a.value, Size: a.size, Shared: a.shared}
	if a.sampler != nil {
		arg.Sampler = &a.sampler.Sampler
	}
	if a.memory != nil {
		arg.Host, arg.Image = a.memory.bytes(), a.memory.image()
	}
	return arg
}
