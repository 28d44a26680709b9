// Package device is the one interface through which the engines reach a device, its
// [Backend], with two implementations: an OpenCL driver, and native code.
//
// A [Device] also keeps what launches reuse: its context, queues, memory and built
// programs. Each is created at first need.
package device

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A Device is safe for concurrent use, once its fields are set.
type Device struct {
	Info    *opencl.DeviceInfo
	Backend Backend
	// InPlace says that the device's kernels address all of the host's memory, so that
	// arguments need no copies. See [Queue.HostWindow].
	InPlace bool
	// HostAccess says which of the host's memory its kernels may address, if it is not InPlace.
	HostAccess HostAccess
	// Poison says to fill memory with PoisonByte before each use.
	Poison bool
	// Cache, if not nil, keeps built programs between runs.
	Cache *Cache

	queueCount  atomic.Int64
	allocations atomic.Int64
	copyKernels copyKernels
	idleMemory  freeList[Format, Memory]

	mu         sync.Mutex
	context    opencl.Context
	idleQueues []*Queue
	samplers   map[[3]uint32]opencl.Sampler
}

// New returns a device that keeps at most idleBytes of unused memory.
func New(info *opencl.DeviceInfo, idleBytes int64) *Device {
	d := &Device{Info: info, Backend: driverBackend{}}
	if DescribesNative(info) {
		d.Backend = nativeBackend{}
	}
	d.idleMemory.limit = idleBytes
	d.idleMemory.free = Memory.Free
	return d
}

// IsNative reports whether the device's back end is native code.
func (d *Device) IsNative() bool { return DescribesNative(d.Info) }

// SubDevice returns some of d's cores as a device, which runs d's kernels on d's memory, and
// must be closed before d. The error is that of a driver that does not allow sub-devices.
func (d *Device) SubDevice(info *opencl.DeviceInfo) (*Device, error) {
	sub := New(info, 0)
	sub.Backend = d.Backend
	sub.InPlace = d.InPlace
	sub.HostAccess = d.HostAccess
	sub.Poison = d.Poison
	err := d.Backend.OpenSubDevice(d, sub)
	if err != nil {
		sub.Close()
		return nil, err
	}
	return sub, nil
}

var errNoDriver = errors.New("it runs native code, and no OpenCL driver")

// Context returns the device's OpenCL context, which the device owns.
func (d *Device) Context() (context opencl.Context, err error) {
	if d.IsNative() {
		return 0, errNoDriver
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.context == 0 {
		d.context, err = d.Info.NewContext()
	}
	return d.context, err
}

// UseContext retains a context, and makes the device work in it. The device must not be in use.
func (d *Device) UseContext(context opencl.Context) {
	context.Retain()
	d.Close()
	d.context = context
}

// ShareContext puts devices of one platform, none yet in use, in one context, so
// that they can copy to each other directly.
func ShareContext(devices ...*Device) error {
	if len(devices) < 2 {
		return nil
	}
	var others []*opencl.DeviceInfo
	for _, d := range devices[1:] {
		others = append(others, d.Info)
	}
	context, err := devices[0].Info.NewContext(others...)
	if err != nil {
		return err
	}
	defer context.Release()
	for _, d := range devices {
		d.UseContext(context)
	}
	return nil
}

// Close frees all that the device keeps, none of which may be in use.
func (d *Device) Close() {
	d.idleMemory.shrink(0)
	for _, q := range d.idleQueues {
		q.Discard()
	}
	d.copyKernels.release()
	for _, s := range d.samplers {
		s.Release()
	}
	d.context.Release()
	d.context = 0
	d.idleQueues = nil
	d.samplers = nil
}

// sampler returns the sampler with these settings, which the device owns.
func (d *Device) sampler(settings [3]uint32) (opencl.Sampler, error) {
	context, err := d.Context()
	if err != nil {
		return 0, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if sampler, ok := d.samplers[settings]; ok {
		return sampler, nil
	}
	sampler, err := context.NewSampler(settings[0], settings[1], settings[2])
	if err != nil {
		return 0, err
	}
	if d.samplers == nil {
		d.samplers = map[[3]uint32]opencl.Sampler{}
	}
	d.samplers[settings] = sampler
	return sampler, nil
}
