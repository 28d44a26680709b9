package machine

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/drivers"
)

// A Pin keeps the CPU to one back end. The zero value prefers native code, and falls back on a driver.
type Pin string

// The pins.
const (
	PinNative Pin = "native"
	PinOpenCL Pin = "opencl"
)

// ParsePin returns the pin of that name. The empty name and "auto" stand for none.
func ParsePin(name string) (Pin, error) {
	switch pin := Pin(strings.ToLower(strings.TrimSpace(name))); pin {
	case "", PinNative, PinOpenCL:
		return pin, nil
	case "auto":
		return "", nil
	}
	return "", fmt.Errorf("unknown back end %q: use auto, native or opencl", name)
}

// usualBackend reports whether a device that works in place runs native code where a kernel has
// any. If it is this machine's CPU, it also says why that cannot be built.
func usualBackend(info *opencl.DeviceInfo, pin Pin, builder *native.Builder) (isNative bool, notNative string) {
	driverless := device.DescribesNative(info)
	if !drivers.IsHostCPU(info) || pin == PinOpenCL && !driverless {
		return false, ""
	}
	if err := builder.Missing(); err != nil {
		return driverless || pin == PinNative, err.Error()
	}
	return true, ""
}

// pinBackend returns what describes a device that is being opened, on the back end that
// the options allow it, with the cores that they allow.
func (o *Options) pinBackend(info *opencl.DeviceInfo) (*opencl.DeviceInfo, error) {
	driverless := device.DescribesNative(info)
	switch {
	case o.CPU == PinOpenCL && driverless:
		return nil, fmt.Errorf("%w for the CPU, which is pinned to opencl: %w", drivers.ErrNoDevice, drivers.Remedy(drivers.Problems(), drivers.InstallPoCL))
	case o.CPU != PinNative && !driverless || !drivers.IsHostCPU(info):
		if device.MayShareMemory(info) {
			info = info.Limit(cmp.Or(o.Threads, runtime.NumCPU()))
		}
		return info, nil
	case native.Unsupported != nil:
		return nil, fmt.Errorf("the CPU is pinned to native: %w", native.Unsupported)
	case info == o.Adopted:
		return nil, errors.New("the CPU is pinned to native, but the adopted queue's buffers are its OpenCL driver's")
	}
	return o.nativeInfo(), nil
}

func (o *Options) nativeInfo() *opencl.DeviceInfo {
	return device.LimitNative(cmp.Or(o.Threads, runtime.GOMAXPROCS(0)))
}

// openNative returns a device on its native back end, or nil if it has none. A device with
// memory of its own stands in for a GPU, and so keeps to its driver if it has one.
func (m *Machine) openNative(d *device.Device, described *Description) *device.Device {
	o := &m.Options
	twin := d
	if !d.IsNative() {
		listed := described.Listed
		if !d.InPlace || !drivers.IsHostCPU(listed) || listed == o.Adopted || o.CPU == PinOpenCL || native.Unsupported != nil {
			described.Native = false
			described.NotNative = ""
			return nil
		}
		twin = device.New(o.nativeInfo(), 0)
		twin.InPlace = true
	}
	described.Native, described.NotNative = usualBackend(described.Listed, o.CPU, m.Builder)
	if described.Native {
		described.ComputeUnits = twin.Info.ComputeUnits
	}
	return twin
}

// Usual returns the d-th device, on the back end that its description names.
func (m *Machine) Usual(d int) *device.Device {
	if m.Described[d].Native {
		return m.Natives[d]
	}
	return m.Devices[d]
}

// WaitsForBuilds reports whether launches with some split wait for the C compiler.
func (m *Machine) WaitsForBuilds(split []float64) bool {
	o := &m.Options
	return o.WaitForBuilds || o.CPU == PinNative || o.Reproducible || len(split) > 0
}
