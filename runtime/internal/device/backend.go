package device

import (
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A Backend is how a device holds data and runs kernels: through its OpenCL driver, or
// natively. A CPU that has both is two Devices on the same memory, one for each.
//
// The engines give a kernel to either as an execute.Invocation. A driver's commands are
// enqueued, and end later. Native ones are calls, which have ended when they return.
type Backend interface {
	// Limit describes at most so many of a device's compute units. It returns info
	// itself if the device has no more than that, or cannot be divided.
	Limit(info *opencl.DeviceInfo, units int) *opencl.DeviceInfo
	// Domains describes each of its NUMA domains, if it can be divided so.
	Domains(info *opencl.DeviceInfo) []*opencl.DeviceInfo

	newMemory(d *Device, key memoryKey) (Memory, error)
	pin(d *Device, size int64) (memory []byte, free func(), err error)
	checkImage(d *Device, image opencl.Image) error
	// openPart readies a part to run the whole's kernels on its memory.
	openPart(whole, part *Device) error
}

// IsNative reports whether the device's back end is native code.
func (d *Device) IsNative() bool { return d.Backend == nativeBackend{} }

// Pin returns host memory that the device copies at full speed, and the function
// that frees it.
func (d *Device) Pin(size int64) (memory []byte, free func(), err error) {
	return d.Backend.pin(d, size)
}

// CheckImage returns an error if the device cannot hold such an image.
func (d *Device) CheckImage(image opencl.Image) error { return d.Backend.checkImage(d, image) }

// SubDevice returns some of the device's cores as a device, which runs the device's kernels on
// the device's memory. It must be closed first. The error is that of a driver that does not allow it.
func (d *Device) SubDevice(info *opencl.DeviceInfo) (*Device, error) {
	part := New(info, 0)
	part.InPlace, part.HostAccess, part.Poison, part.Fault = d.InPlace, d.HostAccess, d.Poison, d.Try
	if err := d.Backend.openPart(d, part); err != nil {
		part.Close()
		return nil, err
	}
	return part, nil
}
