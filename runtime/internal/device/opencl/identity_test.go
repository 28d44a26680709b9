package opencl

import (
	"encoding/binary"
	"slices"
	"testing"
)

func words(values ...uint32) (data []byte) {
	for _, v := range values {
		data = binary.NativeEndian.AppendUint32(data, v)
	}
	return data
}

// madeUp returns a device of the platform at an index, whose driver has one extension and these answers.
func madeUp(index int, platform, kind, extension string, answers map[uintptr][]byte) *DeviceInfo {
	d := &DeviceInfo{platformIndex: index, Platform: platform, Type: kind, Extensions: []string{extension}}
	d.identity = identify(d, func(name uintptr) []byte { return answers[name] })
	d.Capabilities = capabilitiesOf(d)
	return d
}

func TestOneOfThePlatformsThatListADeviceIsPreferred(t *testing.T) {
	onBus := func(index int, platform string, bus uint32) *DeviceInfo {
		return madeUp(index, platform, "gpu", "cl_khr_pci_bus_info", map[uintptr][]byte{devicePCI: words(0, bus, 0, 0)})
	}
	withUUID := func(index int, platform string, first uint32) *DeviceInfo {
		return madeUp(index, platform, "gpu", "cl_khr_device_uuid", map[uintptr][]byte{deviceUUID: words(first, 0, 0, 0)})
	}
	cpu := func(index int, platform string) *DeviceInfo { return madeUp(index, platform, "cpu", "", nil) }
	nvidia := madeUp(1, "NVIDIA CUDA", "gpu", "cl_nv_device_attribute_query", map[uintptr][]byte{nvidiaBus: words(5)})
	amd := madeUp(1, "AMD", "gpu", "cl_amd_device_attribute_query", map[uintptr][]byte{amdTopology: append(make([]byte, amdTopologyAt), 0x83, 0, 0)})
	remote := cpu(0, pocl)
	remote.Remote = true
	for name, test := range map[string]struct {
		devices  []*DeviceInfo
		repeated []int
	}{
		"three drivers of the CPU": {[]*DeviceInfo{cpu(0, "rusticl"), cpu(1, pocl), cpu(2, "Intel(R) OpenCL")}, []int{0, 1}},
		"two copies of a driver":   {[]*DeviceInfo{cpu(0, pocl), cpu(1, pocl)}, []int{1}},
		"one platform's CPUs":      {[]*DeviceInfo{cpu(0, pocl), cpu(0, pocl)}, nil},
		"another machine's CPU":    {[]*DeviceInfo{remote, cpu(1, "Intel(R) OpenCL")}, nil},
		"NVIDIA's address":         {[]*DeviceInfo{onBus(0, "rusticl", 5), onBus(0, "rusticl", 6), nvidia}, []int{0}},
		"AMD's address":            {[]*DeviceInfo{onBus(0, "rusticl", 0x83), amd}, []int{0}},
		"one UUID":                 {[]*DeviceInfo{withUUID(0, pocl, 7), withUUID(1, "NVIDIA CUDA", 7), withUUID(2, "rusticl", 8)}, []int{0}},
		"answers of zeros":         {[]*DeviceInfo{withUUID(0, "A", 0), withUUID(1, "B", 0), onBus(2, "C", 0), onBus(3, "D", 0)}, nil},
	} {
		var repeated []int
		for i, d := range test.devices {
			if slices.ContainsFunc(test.devices, d.Repeats) {
				repeated = append(repeated, i)
			}
		}
		if !slices.Equal(repeated, test.repeated) {
			t.Errorf("%s: devices %v repeat others, want %v", name, repeated, test.repeated)
		}
	}
}
