package model

import (
	"strings"

	"github.com/hpart/hpart/model/cost"
)

// DeviceType is a device's OpenCL type.
type DeviceType string

// The types of device. Any type other than CPU is priced as a GPU is.
const (
	CPU         DeviceType = "cpu"
	GPU         DeviceType = "gpu"
	Accelerator DeviceType = "accelerator"
)

// UnmarshalText takes a type in any case, since "CPU" in an edited file would be priced as a GPU.
func (t *DeviceType) UnmarshalText(text []byte) error {
	*t = DeviceType(strings.ToLower(strings.Trim(string(text), " .")))
	return nil
}

// A Device is what the model knows of a device.
type Device struct {
	Type         DeviceType `json:"type"`
	ComputeUnits int        `json:"compute_units"`
	ClockMHz     int        `json:"clock_mhz"`
	// Vendor is the driver's CL_DEVICE_VENDOR, which says how wide a GPU's compute units are.
	Vendor string `json:"vendor,omitempty"`
	// UnifiedMemory says that the device has no memory but the host's, as an integrated GPU.
	// Unless HostMemory is set too, its data is copied there all the same.
	UnifiedMemory bool `json:"unified_memory,omitempty"`
	// Lanes is the work-items in one vector of a CPU that runs native code: 16 with AVX-512,
	// and 8 with AVX2. It is 0 for a device on its OpenCL driver.
	Lanes int `json:"lanes,omitempty"`
	// HostMemory says that the device works on the caller's memory in place, so
	// that nothing is moved for it.
	HostMemory bool `json:"in_place"`
	// HostCores is the cores that the process may use, which stage the device's
	// transfers, or 0 if that is unknown.
	HostCores int   `json:"host_cores,omitempty"`
	Rates     Rates `json:"rates,omitzero"`
	// Speeds, if not nil, says how its speed changes with the size of its share.
	Speeds *Speeds `json:"speeds,omitempty"`
	// Topology, if not nil, has the device under the name Place. Its routes then price
	// the device's transfers, and say which devices share a link.
	Topology *cost.Platform `json:"-"`
	Place    string         `json:"-"`

	// resident says that HostMemory was set by Resident, for a device with memory of its own.
	resident bool
}

// Guessed returns the device's rates, with an untrained model's guess for each that
// was not measured.
func (d Device) Guessed() Rates {
	p := NominalPrior()
	return p.rates(&d)
}

// Resident returns the device as it is for data that lies in its memory already:
// nothing is moved for it, and that memory keeps its own speed.
func (d Device) Resident() Device {
	if !d.HostMemory {
		d.Rates.Memory = d.Guessed().Memory
		d.HostMemory = true
		d.resident = true
	}
	return d
}

// class is the kind of processor: each has its own constants and corrections.
type class int

const (
	cpuClass class = iota // on its OpenCL driver
	gpuClass
	nativeClass // a CPU on native code
	classes
)

func (d *Device) class() class {
	switch {
	case d.Type != CPU:
		return gpuClass
	case d.Lanes > 0:
		return nativeClass
	}
	return cpuClass
}

func (d *Device) units() float64 { return float64(max(d.ComputeUnits, 1)) }

// hertz returns the clock, or a usual one where the driver reports nonsense.
func (d *Device) hertz() float64 {
	if d.ClockMHz < 100 {
		return 2e9
	}
	return float64(d.ClockMHz) * 1e6
}

func (d *Device) cores() float64 {
	if d.HostCores < 1 {
		return usualCores
	}
	return float64(d.HostCores)
}
