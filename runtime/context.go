package hpart

import (
	"errors"
	"unsafe"
)

// ErrNoDevice is wrapped by the error for a machine without an OpenCL device.
var ErrNoDevice = errors.New("no OpenCL device")

// ErrDataLost is wrapped by the error of a launch that failed after it had begun
// to change the caller's buffers. Any other error leaves them as they were.
var ErrDataLost = errors.New("the buffers that the kernel writes are left incomplete")

// A Device describes an OpenCL device.
type Device struct {
	// Number selects the device in Options.Devices.
	Number   int    `json:"number"`
	Name     string `json:"name"`
	Platform string `json:"platform"`
	// Type is "cpu", "gpu" or "accelerator".
	Type   string `json:"type"`
	Driver string `json:"driver"`
	// Language is the newest OpenCL C that it builds, such as 120.
	Language     int `json:"language"`
	ComputeUnits int `json:"compute_units"`
	ClockMHz     int `json:"clock_mhz"`
	// Memory, MaxAllocation and LocalMemory are in bytes.
	Memory        int64 `json:"memory"`
	MaxAllocation int64 `json:"max_allocation"`
	LocalMemory   int64 `json:"local_memory"`
	MaxWorkGroup  int   `json:"max_work_group"`
	// HostMemory says that it works on the host's memory in place.
	HostMemory bool `json:"host_memory"`
	Images     bool `json:"images"`
	Doubles    bool `json:"doubles"`
}

// Devices lists the devices of all OpenCL platforms.
func Devices() ([]Device, error) { return nil, ErrNoDevice }

// A Context runs kernels on a set of devices. It is safe for concurrent use.
type Context struct{ overrides Overrides }

// Open returns a context.
func Open(opts Options) (*Context, error) {
	if err := opts.complete(); err != nil {
		return nil, err
	}
	return nil, ErrNoDevice
}

// Close waits for running launches and frees everything, memory from Alloc too.
func (c *Context) Close() error { return nil }

// Devices returns the context's devices, in the order of a split's shares.
func (c *Context) Devices() []Device { return nil }

// With returns a view of c whose launches follow o. It shares all else with c,
// and needs no Close of its own.
func (c *Context) With(o Overrides) *Context { return &Context{o} }

// Load builds p for every device now, in parallel, and not at its first launch.
// It fails if no device can build it.
func (c *Context) Load(p *Program) error { return ErrNoDevice }

// Unload frees what the context holds for p, once its launches have ended.
func (c *Context) Unload(p *Program) {}

// Run launches a kernel and waits for it.
func (c *Context) Run(k *Kernel, r Range, args ...Arg) error { return ErrNoDevice }

// A Job is a launch that has been submitted.
type Job struct{}

// Submit starts a launch. Its errors reach whoever waits.
func (c *Context) Submit(k *Kernel, r Range, args ...Arg) *Job { return &Job{} }

// Wait blocks until the launch has ended and its buffers are complete.
func (j *Job) Wait() error { return ErrNoDevice }

// Alloc returns n zeroed elements of pinned memory, valid until Free or Close.
func Alloc[T any](c *Context, n int) ([]T, error) { return nil, ErrNoDevice }

// Free releases a slice that Alloc returned.
func Free[T any](c *Context, s []T) error { return nil }

// RawAlloc is Alloc for size bytes.
func (c *Context) RawAlloc(size int) (unsafe.Pointer, error) { return nil, ErrNoDevice }

// RawFree releases what RawAlloc returned.
func (c *Context) RawFree(p unsafe.Pointer) error { return nil }
