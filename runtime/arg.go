package hpart

import (
	"unsafe"

	"github.com/hpart/hpart/runtime/internal/launch"
)

// A Range is the work-items of a launch, as clEnqueueNDRangeKernel takes them.
// Its dimensions are the leading entries of Global that are not zero; a range
// without any does nothing. A zero Local leaves the work-group size open.
type Range struct {
	Global, Local, Offset [3]int
}

// Range1D returns a range of x work-items.
func Range1D(x int) Range { return Range{Global: [3]int{x}} }

// Range2D returns a range of x by y work-items.
func Range2D(x, y int) Range {
	if x == 0 || y == 0 {
		return Range{}
	}
	return Range{Global: [3]int{x, y}}
}

// Range3D returns a range of x by y by z work-items.
func Range3D(x, y, z int) Range {
	if x == 0 || y == 0 || z == 0 {
		return Range{}
	}
	return Range{Global: [3]int{x, y, z}}
}

// WithLocal returns r with a work-group size, one number for each dimension.
// Numbers after the third are ignored.
func (r Range) WithLocal(size ...int) Range {
	r.Local = [3]int{}
	copy(r.Local[:], size)
	return r
}

// WithOffset returns r with a global offset, one number for each dimension.
// Numbers after the third are ignored.
func (r Range) WithOffset(offset ...int) Range {
	r.Offset = [3]int{}
	copy(r.Offset[:], offset)
	return r
}

// An Arg is one argument of a launch. Types given to its constructors must have
// the device's layout and contain no Go pointers.
type Arg struct{ arg launch.Arg }

// Value passes a scalar, a vector or a struct.
func Value[T any](v T) Arg {
	return RawValue(unsafe.Slice((*byte)(unsafe.Pointer(&v)), unsafe.Sizeof(v)))
}

// RawValue passes a copy of data as a scalar, a vector or a struct.
func RawValue(data []byte) Arg {
	a := launch.Arg{Kind: launch.ValueArg, Size: int64(len(data))}
	if len(data) > int(unsafe.Sizeof(a.Inline)) {
		a.Data = unsafe.Pointer(unsafe.SliceData(make([]byte, len(data))))
	}
	copy(a.Bytes(), data)
	return Arg{a}
}

// Buffer passes s as global or constant memory, and an empty slice as a null
// pointer. Buffers may overlap. The caller must leave s alone until the launch ends.
func Buffer[T any](s []T) Arg {
	return RawBuffer(unsafe.Pointer(unsafe.SliceData(s)), len(s)*sizeOf[T]())
}

// RawBuffer is [Buffer] for size bytes at p, which need not be Go memory.
func RawBuffer(p unsafe.Pointer, size int) Arg {
	if size == 0 {
		p = nil
	}
	return Arg{launch.Arg{Kind: launch.BufferArg, Data: p, Size: int64(size)}}
}

// Local gives each work-group size bytes of local memory.
func Local(size int) Arg { return Arg{launch.Arg{Kind: launch.LocalArg, Size: int64(size)}} }
