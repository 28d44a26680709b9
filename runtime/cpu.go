package hpart

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/drivers"
)

// A Backend is the way in which a device runs kernels.
type Backend string

// The back ends.
const (
	// BackendNative runs the C that the compiler wrote for a kernel. Only this machine's CPU has it.
	BackendNative Backend = "native"
	// BackendOpenCL is the device's driver.
	BackendOpenCL Backend = "opencl"
)

// preferredBackend is that of a CPU which has both.
const preferredBackend = BackendNative

// ParseBackend returns the back end of that name. The empty name and "auto" stand for the default.
func ParseBackend(name string) (Backend, error) {
	switch b := Backend(keyword(name)); b {
	case "", BackendNative, BackendOpenCL:
		return b, nil
	case "auto":
		return "", nil
	}
	return "", fmt.Errorf("unknown back end %q: use auto, native or opencl", name)
}

func backendOf(d *device.Device) Backend {
	if d.IsNative() {
		return BackendNative
	}
	return BackendOpenCL
}

// usualBackend returns the back end of a device that works in place, for kernels that have
// native code, and why the machine cannot build that, if the device is its CPU.
func usualBackend(info *opencl.DeviceInfo, pinned Backend, builder *native.Builder) (_ Backend, notNative string) {
	if !drivers.IsHostCPU(info) || pinned == BackendOpenCL && !device.DescribesNative(info) {
		return BackendOpenCL, ""
	}
	if err := builder.Missing(); err != nil {
		notNative = err.Error()
	}
	switch {
	case device.DescribesNative(info) || pinned == BackendNative:
		return BackendNative, notNative
	case notNative != "":
		return BackendOpenCL, notNative
	}
	return preferredBackend, ""
}

// nativeFolder returns where built native code is kept, or "".
func (o *Options) nativeFolder() string {
	switch o.CacheDir {
	case "off":
		return ""
	case "":
		dir, err := os.UserCacheDir()
		if err != nil {
			return native.SpareFolder()
		}
		return filepath.Join(dir, "hpart", "native")
	}
	return filepath.Join(o.CacheDir, "native")
}

// pinBackend returns what describes a device that is being opened, on the back end that
// the options allow it, with the cores that they allow.
func (o *Options) pinBackend(info *opencl.DeviceInfo) (*opencl.DeviceInfo, error) {
	driverless := device.DescribesNative(info)
	switch {
	case o.CPU == BackendOpenCL && driverless:
		return nil, fmt.Errorf("%w for the CPU, which is pinned to opencl: %w", ErrNoDevice, drivers.Remedy(DriverProblems(), drivers.InstallPoCL))
	case o.CPU != BackendNative && !driverless || !drivers.IsHostCPU(info):
		if device.MayShareMemory(info) {
			info = info.Limit(cmp.Or(o.Threads, runtime.NumCPU()))
		}
		return info, nil
	case native.Unsupported != nil:
		return nil, fmt.Errorf("the CPU is pinned to native: %w", native.Unsupported)
	case info == o.adopted:
		return nil, errors.New("the CPU is pinned to native, but the adopted queue's buffers are its OpenCL driver's")
	}
	return o.nativeInfo(), nil
}

func (o *Options) nativeInfo() *opencl.DeviceInfo {
	return device.LimitNative(cmp.Or(o.Threads, runtime.GOMAXPROCS(0)))
}

// openNative gives the latest device its native back end, if it can have one. A device with
// memory of its own stands in for a GPU, and so keeps to its driver if it has one.
func (e *engine) openNative(listed *opencl.DeviceInfo) {
	o, last := &e.options, len(e.devices)-1
	d, described := e.devices[last], &e.described[last]
	var twin *device.Device
	switch {
	case d.IsNative():
		twin = d
	case d.InPlace && drivers.IsHostCPU(listed) && listed != o.adopted && cmp.Or(o.CPU, preferredBackend) == BackendNative && native.Unsupported == nil:
		twin = device.New(o.nativeInfo(), 0)
		twin.InPlace = true
	}
	e.natives = append(e.natives, twin)
	described.Backend, described.NotNative = BackendOpenCL, ""
	if twin != nil {
		described.Backend, described.NotNative = usualBackend(listed, o.CPU, e.builder)
	}
	if described.Backend == BackendNative {
		described.ComputeUnits = twin.Info.ComputeUnits
	}
}

// usual returns the d-th device, on the back end that its description names.
func (e *engine) usual(d int) *device.Device {
	if e.described[d].Backend == BackendNative {
		return e.natives[d]
	}
	return e.devices[d]
}

// findAddedCPU notes where the CPU that no driver lists stands among the context's devices,
// if a split that was written for the drivers' devices alone can be told from one for all.
func (e *engine) findAddedCPU(infos []*opencl.DeviceInfo) {
	e.addedCPU = slices.IndexFunc(e.described, func(d Device) bool { return device.DescribesNative(infos[d.Number]) })
	if e.addedCPU != len(e.described)-1 && !strings.Contains(keyword(e.options.Devices), "local") {
		e.addedCPU = -1
	}
}

// fullSplit checks a split, and returns it with a share for each device: nothing for an
// added CPU that it does not reach. It may build that in room.
func (e *engine) fullSplit(split, room []float64) ([]float64, error) {
	if e.addedCPU >= 0 && len(split) > 0 && len(split) == len(e.devices)-1 {
		split = slices.Insert(append(room[:0], split...), e.addedCPU, 0)
	}
	return split, checkSplit(split, len(e.devices))
}
