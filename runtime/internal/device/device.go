// Package device keeps what launches reuse on one device: its context, lanes,
// memory and built programs. Everything is created at first need.
package device

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A DeviceInfo is safe for concurrent use, once its fields are set.
type Device struct {
	Info    *opencl.DeviceInfo
	Backend Backend
	// InPlace says that kernels on it address the host's memory. Such a device
	// is given no buffer for an argument, only a distance from its lane's anchor.
	InPlace bool
	// HostAccess says which of the host's memory its kernels may address, if it is not InPlace.
	HostAccess HostAccess
	// Poison says to spoil memory before each use.
	Poison bool
	// Cache, if not nil, keeps built programs between runs.
	Cache *Cache
	// Fault, if not nil, is asked before each step whether to fail it. Tests set it.
	Fault func(Step) error

	laneCount   atomic.Int64
	allocations atomic.Int64
	mover       mover

	mu       sync.Mutex
	context  opencl.Context
	lanes    []*Queue
	samplers map[[3]uint32]opencl.Sampler
	memory   pool[memoryKey, Memory]
}

// A Step is something that can fail on a device.
type Step string

// The steps.
const (
	Build    Step = "build"
	Allocate Step = "allocate"
	Upload   Step = "upload"
	Run      Step = "run"
	Download Step = "download"
	Finish   Step = "finish"
)

// New returns a device that keeps at most poolBytes of idle memory.
func New(info *opencl.DeviceInfo, poolBytes int64) *Device {
	d := &Device{Info: info, Backend: driverBackend{}}
	if DescribesNative(info) {
		d.Backend = nativeBackend{}
	}
	d.memory.limit, d.memory.free = poolBytes, Memory.Free
	return d
}

// Try returns the error that a test has planted for a step.
func (d *Device) Try(step Step) error {
	if d.Fault == nil {
		return nil
	}
	return d.Fault(step)
}

var errNoDriver = errors.New("it runs native code, and no OpenCL driver")

// open returns the device's context.
func (d *Device) open() (context opencl.Context, err error) {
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

// UseContext makes the device work in a context that it did not create, and that
// it retains. It must not be in use.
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

// Context returns the device's context, which it owns.
func (d *Device) Context() (opencl.Context, error) { return d.open() }

// Close frees all that is idle, which must be everything.
func (d *Device) Close() {
	d.memory.drain()
	for _, l := range d.lanes {
		l.Discard()
	}
	d.mover.release()
	for _, s := range d.samplers {
		s.Release()
	}
	d.context.Release()
	d.context, d.lanes, d.samplers = 0, nil, nil
}

// Sampler returns the sampler with these settings, which the device owns.
func (d *Device) Sampler(settings [3]uint32) (opencl.Sampler, error) {
	context, err := d.open()
	if err != nil {
		return 0, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.samplers[settings] == 0 {
		sampler, err := context.NewSampler(settings[0], settings[1], settings[2])
		if err != nil {
			return 0, err
		}
		if d.samplers == nil {
			d.samplers = map[[3]uint32]opencl.Sampler{}
		}
		d.samplers[settings] = sampler
	}
	return d.samplers[settings], nil
}
