// Package plain runs kernels as a competent user of OpenCL would without hpart: from
// their own source, on one device. It shares no code with the runtime, so benchmarks
// use it as their baseline, and tests to tell a driver's faults from the runtime's.
//
// Nothing here is safe for concurrent use, except on different devices.
package plain

import (
	"bytes"
	"errors"
	"fmt"
	"unsafe"

	"github.com/hpart/hpart/internal/icd"
)

// A Device has a context and a queue of its own.
type Device struct {
	id, context uintptr
	queue       *Queue
	// pinned is the buffer that is mapped at mapping.
	pinned, mapping uintptr
}

// Open opens a device by its name and its platform's, after skipping so many namesakes.
// An empty name matches every device.
func Open(platform, name string, skip int) (*Device, error) {
	if err := load(); err != nil {
		return nil, err
	}
	if icd.Bypassed() { // under `hpart exec`, so that the same baselines measure the drop-in
		platform, name, skip = icd.PlatformName, "", 0
	}
	ids := find(platform, name)
	if skip >= len(ids) {
		return nil, fmt.Errorf("the OpenCL platform %q is missing, or has no device %q", platform, name)
	}
	d := &Device{id: ids[skip]}
	var err error
	d.context, err = createContext.create(0, 1, uintptr(unsafe.Pointer(&d.id)), 0, 0)
	if err != nil {
		return nil, err
	}
	d.queue, err = d.NewQueue()
	if err != nil {
		return nil, errors.Join(err, releaseContext.call(d.context))
	}
	return d, nil
}

// close frees the device's context and its own queue. Only a handle that is not one fails.
func (d *Device) close() {
	_ = releaseQueue.call(d.queue.id)
	_ = releaseContext.call(d.context)
}

func find(platform, name string) (ids []uintptr) {
	const most = 64
	var platforms, devices [most]uintptr
	var count uint32
	if getPlatformIDs.call(most, uintptr(unsafe.Pointer(&platforms)), uintptr(unsafe.Pointer(&count))) != nil {
		return nil
	}
	for _, p := range platforms[:min(count, most)] {
		if text(getPlatformInfo, p, platformName) != platform {
			continue
		}
		if getDeviceIDs.call(p, allDevices, most, uintptr(unsafe.Pointer(&devices)), uintptr(unsafe.Pointer(&count))) != nil {
			continue
		}
		for _, id := range devices[:min(count, most)] {
			if name == "" || text(getDeviceInfo, id, deviceName) == name {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func text(f *function, object, what uintptr) string {
	var buffer [1024]byte
	if f.call(object, what, uintptr(len(buffer)), uintptr(unsafe.Pointer(&buffer)), 0) != nil {
		return ""
	}
	return goString(buffer[:])
}

func goString(terminated []byte) string {
	value, _, _ := bytes.Cut(terminated, []byte{0})
	return string(bytes.TrimSpace(value))
}

func cString(s string) *byte { return unsafe.StringData(s + "\x00") }

// Pin returns pinned host memory, and frees what it returned before.
func (d *Device) Pin(size int) ([]byte, error) {
	if err := d.unpin(); err != nil {
		return nil, err
	}
	buffer, err := createBuffer.create(d.context, readWrite|allocHostPtr, uintptr(size), 0)
	if err != nil {
		return nil, err
	}
	d.mapping, err = enqueueMap.create(d.queue.id, buffer, 1, mapReadWrite, 0, uintptr(size), 0, 0, 0)
	if err != nil {
		return nil, errors.Join(err, releaseMemObject.call(buffer))
	}
	d.pinned = buffer
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&d.mapping)), size), nil
}

func (d *Device) unpin() error {
	buffer := d.pinned
	if buffer == 0 {
		return nil
	}
	d.pinned = 0
	return errors.Join(enqueueUnmap.call(d.queue.id, buffer, d.mapping, 0, 0, 0), d.queue.Finish(), releaseMemObject.call(buffer))
}

// Queue returns the device's own queue, on which its launches run.
func (d *Device) Queue() *Queue { return d.queue }
