package hpart

import (
	"github.com/hpart/hpart/runtime/internal/drivers"
	"github.com/hpart/hpart/runtime/internal/machine"
)

// ErrNoDevice is wrapped by the error for a machine that has no OpenCL device, and
// cannot or may not run native code.
var ErrNoDevice = drivers.ErrNoDevice

// A Device describes an OpenCL device, or the CPU if no driver lists that.
type Device struct {
	// Number selects the device in Options.Devices.
	Number int `json:"number"`
	// Name ends in " on " and the Node, if there is one.
	Name string `json:"name"`
	// Node is the machine that has it, as Options.Nodes names it, or "" for this one.
	Node     string `json:"node,omitempty"`
	Platform string `json:"platform"`
	// Type is "cpu", "gpu" or "accelerator".
	Type   string `json:"type"`
	Driver string `json:"driver"`
	// Backend is how it runs kernels. A CPU that has a driver may use that for some launches.
	Backend Backend `json:"backend"`
	// NotNative says what this machine's CPU lacks for building native code, if anything.
	NotNative string `json:"not_native,omitempty"`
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
	// Duplicate says that another platform lists the same hardware, and is preferred. A
	// list of devices that takes both leaves this one out, unless it gives its number.
	Duplicate bool `json:"duplicate,omitempty"`
}

// Devices lists the devices of all OpenCL platforms, and after them those of the
// process's nodes: the ones in HPART_NODES, unless a context has named others.
// If no driver lists this machine's CPU, it comes last.
func Devices() ([]Device, error) {
	all, err := machine.List()
	return describe(all), err
}

// Devices returns the context's devices, in the order of a split's shares.
func (c *Context) Devices() []Device {
	if c == nil || c.engine == nil {
		return nil
	}
	return describe(c.engine.Described)
}

func describe(all []machine.Description) (devices []Device) {
	for _, d := range all {
		info := d.Listed
		devices = append(devices, Device{
			Number: d.Number, Name: d.Name, Node: d.Node, Platform: info.Platform, Type: d.Type, Driver: info.Driver,
			Backend: backend(d.Native), NotNative: d.NotNative, Language: info.Language, ComputeUnits: d.ComputeUnits, ClockMHz: info.ClockMHz,
			Memory: info.Memory, MaxAllocation: info.MaxAllocation, LocalMemory: info.LocalMemory, MaxWorkGroup: int(info.MaxGroup),
			HostMemory: d.HostMemory, Images: info.Images, Doubles: info.Has("cl_khr_fp64"), Duplicate: d.Duplicate,
		})
	}
	return devices
}

// DriverProblems says why OpenCL drivers that are installed give no device: one cannot be
// loaded, or write its cache, or the address space is limited. Other devices may still work.
func DriverProblems() []error { return drivers.Problems() }

// A Backend is the way in which a device runs kernels.
type Backend string

// The back ends.
const (
	// BackendNative runs the C that the compiler wrote for a kernel. Only this machine's CPU has it.
	BackendNative Backend = "native"
	// BackendOpenCL is the device's driver.
	BackendOpenCL Backend = "opencl"
)

// ParseBackend returns the back end of that name. The empty name and "auto" stand for the default.
func ParseBackend(name string) (Backend, error) {
	pin, err := machine.ParsePin(name)
	return Backend(pin), err
}

func backend(isNative bool) Backend {
	if isNative {
		return BackendNative
	}
	return BackendOpenCL
}
