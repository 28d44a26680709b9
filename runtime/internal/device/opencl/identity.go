package opencl

import "fmt"

const (
	deviceUUID    = 0x106A // cl_khr_device_uuid
	devicePCI     = 0x410F // cl_khr_pci_bus_info
	nvidiaBus     = 0x4008 // cl_nv_device_attribute_query
	nvidiaSlot    = 0x4009
	nvidiaDomain  = 0x400A
	amdTopology   = 0x4037 // cl_amd_device_attribute_query
	amdTopologyAt = 21     // where a cl_device_topology_amd has the bus, the device and the function
)

// An identity is what a driver says of the hardware behind a device. Either may be "".
type identity struct{ uuid, pci string }

func identify(d *DeviceInfo, info func(name uintptr) []byte) identity {
	var id identity
	if d.Has("cl_khr_device_uuid") {
		if uuid := info(deviceUUID); len(uuid) == 16 && [16]byte(uuid) != [16]byte{} {
			id.uuid = string(uuid)
		}
	}
	switch {
	case d.Has("cl_khr_pci_bus_info"):
		if at := info(devicePCI); len(at) == 16 {
			id.pci = pciAddress(number(at[:4]), number(at[4:8]), number(at[8:12]), number(at[12:]))
		}
	case d.Has("cl_nv_device_attribute_query"):
		if bus := info(nvidiaBus); bus != nil {
			slot := number(info(nvidiaSlot))
			id.pci = pciAddress(number(info(nvidiaDomain)), number(bus), slot>>3, slot&7)
		}
	case d.Has("cl_amd_device_attribute_query"):
		if topology := info(amdTopology); len(topology) == amdTopologyAt+3 {
			at := topology[amdTopologyAt:]
			id.pci = pciAddress(0, int64(at[0]), int64(at[1]), int64(at[2]))
		}
	}
	return id
}

// pciAddress returns "" for the address of the host bridge, which drivers give when they know none.
func pciAddress(domain, bus, device, function int64) string {
	if domain|bus|device|function == 0 {
		return ""
	}
	return fmt.Sprintf("%04x:%02x:%02x.%x", domain, bus, device, function)
}

// Repeats reports whether other is the same hardware as d, as a platform lists it that
// is to be preferred. Devices of one platform are distinct, whatever they share.
func (d *DeviceInfo) Repeats(other *DeviceInfo) bool {
	if d.platformIndex == other.platformIndex || !d.sameHardware(other) {
		return false
	}
	if d.Rank != other.Rank {
		return d.Rank < other.Rank
	}
	return d.platformIndex > other.platformIndex
}

func (d *DeviceInfo) sameHardware(other *DeviceInfo) bool {
	switch {
	case d.Remote || other.Remote:
		return false
	case d.Type == "cpu" || other.Type == "cpu":
		return d.Type == other.Type
	case d.identity.uuid != "" && d.identity.uuid == other.identity.uuid:
		return true
	}
	return d.identity.pci != "" && d.identity.pci == other.identity.pci
}
