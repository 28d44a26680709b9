// Package plain runs a kernel as a competent user of OpenCL would without hpart:
// from its own source, on one device and one queue, with buffers that are made
// once. It shares no code with the runtime.
//
// Devices and kernels last until the process ends. Nothing here is safe for
// concurrent use, except on different devices.
package plain

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"time"
	"unsafe"
)

// A Device has a context and a queue of its own.
type Device struct {
	id, context, queue uintptr
	// pinned is the buffer that is mapped at mapping.
	pinned, mapping uintptr
}

// Open opens a device by its name and its platform's, after skipping so many namesakes.
func Open(platform, name string, skip int) (*Device, error) {
	if err := load(); err != nil {
		return nil, err
	}
	d := &Device{id: find(platform, name, skip)}
	if d.id == 0 {
		return nil, fmt.Errorf("the platform %q has no device %q", platform, name)
	}
	var err error
	if d.context, err = createContext.create(0, 1, uintptr(unsafe.Pointer(&d.id)), 0, 0); err != nil {
		return nil, err
	}
	d.queue, err = createQueue.create(d.context, d.id, 0)
	return d, err
}

func find(platform, name string, skip int) uintptr {
	const most = 64
	var platforms, devices [most]uintptr
	var count uint32
	if getPlatformIDs.call(most, uintptr(unsafe.Pointer(&platforms)), uintptr(unsafe.Pointer(&count))) != nil {
		return 0
	}
	for _, p := range platforms[:min(count, most)] {
		if text(getPlatformInfo, p, platformName) != platform ||
			getDeviceIDs.call(p, allDevices, most, uintptr(unsafe.Pointer(&devices)), uintptr(unsafe.Pointer(&count))) != nil {
			continue
		}
		for _, id := range devices[:min(count, most)] {
			if text(getDeviceInfo, id, deviceName) == name {
				if skip--; skip < 0 {
					return id
				}
			}
		}
	}
	return 0
}

func text(f *function, object, what uintptr) string {
	var buffer [1024]byte
	if f.call(object, what, uintptr(len(buffer)), uintptr(unsafe.Pointer(&buffer)), 0) != nil {
		return ""
	}
	value, _, _ := bytes.Cut(buffer[:], []byte{0})
	return string(bytes.TrimSpace(value))
}

// Pin returns pinned host memory, and frees what it returned before.
func (d *Device) Pin(size int) ([]byte, error) {
	if d.pinned != 0 {
		err := errors.Join(enqueueUnmap.call(d.queue, d.pinned, d.mapping, 0, 0, 0), finish.call(d.queue), releaseMemObject.call(d.pinned))
		if d.pinned = 0; err != nil {
			return nil, err
		}
	}
	buffer, err := createBuffer.create(d.context, readWrite|allocHostPtr, uintptr(size), 0)
	if err != nil {
		return nil, err
	}
	if d.mapping, err = enqueueMap.create(d.queue, buffer, 1, mapReadWrite, 0, uintptr(size), 0, 0, 0); err != nil {
		return nil, errors.Join(err, releaseMemObject.call(buffer))
	}
	d.pinned = buffer
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&d.mapping)), size), nil
}

func (d *Device) copy(f *function, buffer uintptr, host []byte, blocking bool) error {
	var block uintptr
	if blocking {
		block = 1
	}
	return f.call(d.queue, buffer, block, 0, uintptr(len(host)), uintptr(unsafe.Pointer(&host[0])), 0, 0, 0)
}

// LinkRates returns the best bytes a second at which host goes to the device and back.
func (d *Device) LinkRates(host []byte) (up, down float64, err error) {
	buffer, err := createBuffer.create(d.context, readWrite, uintptr(len(host)), 0)
	if err != nil {
		return 0, 0, err
	}
	rate := func(f *function) float64 {
		best := math.Inf(1)
		for i := 0; i < 5 && err == nil; i++ {
			start := time.Now()
			err = errors.Join(d.copy(f, buffer, host, false), finish.call(d.queue))
			best = min(best, time.Since(start).Seconds())
		}
		return float64(len(host)) / best
	}
	up, down = rate(enqueueWrite), rate(enqueueRead)
	return up, down, errors.Join(err, releaseMemObject.call(buffer))
}
