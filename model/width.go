package model

import "strings"

// fullGPULanes is the single-precision lanes of the compute unit that a GPU's constants are for.
const fullGPULanes = 128

// unitLanes has the single-precision lanes of what each vendor's driver calls a compute unit,
// by the start of its CL_DEVICE_VENDOR. Where generations differ, it has the usual figure.
// Only NVIDIA's has been checked against a measurement.
var unitLanes = []struct {
	vendor string
	lanes  float64
}{
	{"NVIDIA", 128},        // a streaming multiprocessor
	{"Intel", 8},           // an execution unit
	{"Advanced Micro", 64}, // a compute unit
	{"AMD", 64},            // the same, under Mesa and macOS
	{"Apple", 128},         // a core
	{"ARM", 32},            // a shader core
	{"Qualcomm", 128},      // a shader processor
}

// integratedLanes is for an integrated GPU of any other vendor. It is low, since too
// small a share for a device costs less than too large a one.
const integratedLanes = 16

// width returns the lanes of the device's compute unit, over those that its class's constants are for.
func (d *Device) width() float64 {
	switch d.class() {
	case nativeClass:
		return float64(d.Lanes) / fullLanes
	case gpuClass:
		return d.gpuLanes() / fullGPULanes
	}
	return 1
}

func (d *Device) gpuLanes() float64 {
	for _, u := range unitLanes {
		if len(d.Vendor) >= len(u.vendor) && strings.EqualFold(d.Vendor[:len(u.vendor)], u.vendor) {
			return u.lanes
		}
	}
	if d.UnifiedMemory {
		return integratedLanes
	}
	return fullGPULanes
}
