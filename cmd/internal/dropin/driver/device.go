// Package driver runs a program's own code on a real OpenCL device, for what hpart cannot take.
package driver

import (
	"encoding/binary"
	"strings"
	"sync"
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/internal/icd"
	"github.com/hpart/hpart/internal/signals"
)

// A Device is one of a driver's.
type Device struct {
	id, platform uintptr

	// The first call of open sets the rest.
	opening        sync.Once
	context, queue uintptr
	err            error
}

// Devices returns the available ones, in the order in which the runtime numbers them.
func Devices() []*Device {
	var devices []*Device
	for _, platform := range icd.Platforms() {
		var ids [256]uintptr
		var count uint32
		if call("clGetDeviceIDs", platform, cl.DeviceTypeAll, uintptr(len(ids)), uintptr(unsafe.Pointer(&ids)), uintptr(unsafe.Pointer(&count))) != nil {
			continue
		}
		for _, id := range ids[:min(int(count), len(ids))] {
			d := &Device{id: id, platform: platform}
			if d.Number(cl.DeviceAvailable) != 0 {
				devices = append(devices, d)
			}
		}
	}
	return devices
}

// Number returns a property of the device, or 0 if its driver does not know it.
func (d *Device) Number(name uint32) uint64 {
	data, _ := query("clGetDeviceInfo", d.id, uintptr(name))
	return number(data)
}

// Text is Number for a property that is a string.
func (d *Device) Text(name uint32) string {
	data, _ := query("clGetDeviceInfo", d.id, uintptr(name))
	return text(data)
}

// WorkItemSizes returns the largest work-group in each dimension.
func (d *Device) WorkItemSizes() (sizes [3]uint64) {
	data, _ := query("clGetDeviceInfo", d.id, cl.DeviceMaxWorkItemSizes)
	_, _ = binary.Decode(data, binary.NativeEndian, &sizes) // zeros stand for unknown
	return sizes
}

func (d *Device) open() error {
	d.opening.Do(func() {
		signals.Preserve(func() {
			properties := [...]uintptr{cl.ContextPlatform, d.platform, 0}
			d.context, d.err = create("clCreateContext", uintptr(unsafe.Pointer(&properties)), 1, uintptr(unsafe.Pointer(&d.id)), 0, 0)
			if d.err == nil {
				d.queue, d.err = create("clCreateCommandQueue", d.context, d.id, 0)
			}
		})
	})
	return d.err
}

// ImageFormats returns the formats, as order and type, of one kind of image.
func (d *Device) ImageFormats(flags uint64, kind uint32) ([][2]uint32, error) {
	if err := d.open(); err != nil {
		return nil, err
	}
	var formats [512][2]uint32
	var count uint32
	err := call("clGetSupportedImageFormats", d.context, uintptr(flags), uintptr(kind), uintptr(len(formats)),
		uintptr(unsafe.Pointer(&formats)), uintptr(unsafe.Pointer(&count)))
	return formats[:min(int(count), len(formats))], err
}

// AllocShared returns shared virtual memory, or 0.
func (d *Device) AllocShared(flags uint64, size int, alignment uint32) uintptr {
	if d.open() != nil {
		return 0
	}
	return icd.Call(icd.Slot("clSVMAlloc"), d.context, uintptr(flags), uintptr(size), uintptr(alignment))
}

// FreeShared frees what AllocShared returned.
func (d *Device) FreeShared(address uintptr) { icd.Call(icd.Slot("clSVMFree"), d.context, address) }

//go:uintptrescapes
func call(function string, args ...uintptr) error {
	return cl.Check(icd.Call(icd.Slot(function), args...))
}

// create calls a function that returns an object, and its status through one more argument.
//
//go:uintptrescapes
func create(function string, args ...uintptr) (uintptr, error) {
	status := onHeap[int32](1)
	object := icd.Call(icd.Slot(function), append(args, address(status))...)
	return object, cl.Check(uintptr(status[0]))
}

// query calls a clGet*Info function whose leading arguments are given.
func query(function string, leading ...uintptr) ([]byte, error) {
	size := onHeap[uintptr](1)
	if err := call(function, append(leading, 0, 0, address(size))...); err != nil || size[0] == 0 {
		return nil, err
	}
	data := onHeap[byte](int(size[0]))
	return data, call(function, append(leading, size[0], address(data), 0)...)
}

// onHeap returns a slice that does not move, so that its address stays good while it is in use.
//
//go:noinline
func onHeap[T any](n int) []T { return make([]T, n) }

func address[T any](s []T) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

func number(data []byte) uint64 {
	var word [8]byte
	copy(word[:], data)
	return binary.LittleEndian.Uint64(word[:])
}

func text(data []byte) string { return strings.TrimSpace(strings.TrimRight(string(data), "\x00")) }
