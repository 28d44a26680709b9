package model

// DeviceType is a device's OpenCL type.
type DeviceType string

// The types of device. Any type other than CPU is priced as a GPU is.
const (
	CPU         DeviceType = "cpu"
	GPU         DeviceType = "gpu"
	Accelerator DeviceType = "accelerator"
)

// A Device is what the model knows of a device.
type Device struct {
	Type         DeviceType `json:"type"`
	ComputeUnits int        `json:"compute_units"`
	ClockMHz     int        `json:"clock_mhz"`
	// HostMemory says that the device works on the caller's memory in place, so
	// that nothing is moved for it.
	HostMemory bool  `json:"host_memory"`
	Rates      Rates `json:"rates,omitzero"`
}

// Rates are measurements of a device. Each replaces what the model would infer
// from the device's type, compute units and clock; zero means not measured.
type Rates struct {
	// Flops is the peak of single-precision operations a second.
	Flops float64 `json:"flops,omitempty"`
	// Memory is the bytes a second that a streaming kernel reads and writes.
	Memory float64 `json:"memory,omitempty"`
	// Pinned and Ordinary are the bytes a second of a large transfer between
	// the device and each kind of host memory.
	Pinned   float64 `json:"pinned,omitempty"`
	Ordinary float64 `json:"ordinary,omitempty"`
	// Latency is the seconds that a launch of an empty kernel takes.
	Latency float64 `json:"latency,omitempty"`
}

// class is the kind of processor: each has its own constants and corrections.
type class int

const (
	cpuClass class = iota
	gpuClass
	classes
)

func (d *Device) class() class {
	if d.Type == CPU {
		return cpuClass
	}
	return gpuClass
}

func (d *Device) units() float64 { return float64(max(d.ComputeUnits, 1)) }

// hertz returns the clock, or a usual one where the driver reports nonsense.
func (d *Device) hertz() float64 {
	if d.ClockMHz < 100 {
		return 2e9
	}
	return float64(d.ClockMHz) * 1e6
}

// measuredOr returns a rate if it was measured, and otherwise the estimate.
func measuredOr(rate, estimate float64) float64 {
	if rate > 0 {
		return rate
	}
	return estimate
}
