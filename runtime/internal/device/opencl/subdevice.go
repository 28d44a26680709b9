package opencl

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/hpart/hpart/internal/signals"
	"github.com/hpart/hpart/runtime/internal/address"
)

const (
	devicePartitions = 0x1044

	byCounts, byAffinity = 0x1087, 0x1088
	numaDomain           = 1 << 0
)

// Sub-devices are kept for the life of the process, as devices are: a driver's
// threads may still refer to one after its context has gone.
var subDevices = struct {
	sync.Mutex
	byUnits  map[[2]uintptr]*DeviceInfo
	byDomain map[uintptr][]*DeviceInfo
}{byUnits: map[[2]uintptr]*DeviceInfo{}, byDomain: map[uintptr][]*DeviceInfo{}}

// divide returns the sub-devices that some properties describe, or none.
func (d *DeviceInfo) divide(properties [4]uintptr) (subs []*DeviceInfo) {
	if !lists(query(api.getDeviceInfo, d.root, devicePartitions), properties[0]) {
		return nil // Rusticl 22 would call a null pointer
	}
	ids, count := address.Stable[uintptr](64), address.Stable[uint32](1)
	var status uintptr
	signals.Preserve(func() { // Intel's runtime starts here, unless a context has started it
		status = call(api.createSubDevices, d.root, uintptr(unsafe.Pointer(&properties)), uintptr(len(ids)), address.Of(ids), address.Of(count))
	})
	if int32(status) != 0 {
		return nil
	}
	for _, id := range ids[:min(int(count[0]), len(ids))] {
		sub := *d
		sub.id = id
		sub.ComputeUnits = int(number(query(api.getDeviceInfo, id, deviceComputeUnits)))
		subs = append(subs, &sub)
	}
	return subs
}

// lists reports whether a query's answer has a handle or a property.
func lists(answer []byte, wanted uintptr) bool {
	for entry := range slices.Chunk(answer, int(unsafe.Sizeof(wanted))) {
		if uintptr(number(entry)) == wanted {
			return true
		}
	}
	return false
}

// allSubDevices returns all that Limit and Domains can.
func (d *DeviceInfo) allSubDevices() []*DeviceInfo {
	subs := slices.Clone(d.Domains())
	for units := 1; units < d.ComputeUnits; units++ {
		subs = append(subs, d.Limit(units))
	}
	return subs
}

// buildTarget returns the device for which to build, given the query that lists an object's
// devices. Where sub-devices join a context, only what is built for the whole serves them all.
func (d *DeviceInfo) buildTarget(function, object, devices uintptr) uintptr {
	if d.SubDevicesJoinContext && lists(query(function, object, devices), d.root) {
		return d.root
	}
	return d.id
}

// Limit returns a sub-device with at most so many compute units, or the
// device itself if it has no more than that or cannot be divided.
func (d *DeviceInfo) Limit(units int) *DeviceInfo {
	if units >= d.ComputeUnits {
		return d
	}
	subDevices.Lock()
	defer subDevices.Unlock()
	key := [2]uintptr{d.root, uintptr(units)}
	if subDevices.byUnits[key] == nil {
		subs := d.divide([4]uintptr{byCounts, uintptr(units)})
		if len(subs) == 0 {
			return d
		}
		subs[0].ComputeUnits = units
		subDevices.byUnits[key] = subs[0]
	}
	return subDevices.byUnits[key]
}

// Domains returns a sub-device for each of its NUMA domains, or none if it
// has only one, is itself a sub-device, or the driver does not tell them apart.
func (d *DeviceInfo) Domains() []*DeviceInfo {
	if d.id != d.root {
		return nil
	}
	subDevices.Lock()
	defer subDevices.Unlock()
	domains, asked := subDevices.byDomain[d.id]
	if !asked {
		domains = d.divide([4]uintptr{byAffinity, numaDomain})
		if len(domains) < 2 {
			domains = nil
		}
		subDevices.byDomain[d.id] = domains
	}
	return domains
}
