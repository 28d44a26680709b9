package opencl

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/hpart/hpart/internal/signals"
	"github.com/hpart/hpart/runtime/internal/address"
)

// A DeviceInfo is what a driver says of one of its devices.
type DeviceInfo struct {
	id, platform uintptr
	root         uintptr // the device that this is a sub-device of, or id

	Name, Vendor, Driver      string
	Platform, PlatformVersion string
	// Type is "cpu", "gpu" or "accelerator".
	Type string
	// Version is that of OpenCL, and Language the newest OpenCL C, such as 120.
	Version, Language int
	// Extensions also holds the names of optional OpenCL C features.
	Extensions []string

	// AllUnits is ComputeUnits before any Limit.
	ComputeUnits, AllUnits, ClockMHz, AddressBits      int
	Memory, MaxAllocation, LocalMemory, ConstantMemory int64
	MaxGroup                                           int64
	MaxLocal                                           [3]int64
	UnifiedMemory, Images, LittleEndian, Embedded      bool

	Capabilities

	versionText string
	identity    identity
	// platformIndex is the place of its platform in the loader's list.
	platformIndex int
}

// Has reports whether the device has an extension or a feature.
func (d *DeviceInfo) Has(extension string) bool { return slices.Contains(d.Extensions, extension) }

// Devices returns the available devices of all platforms. It asks only once:
// some drivers crash when two threads make the first call.
var Devices = sync.OnceValues(func() (devices []*DeviceInfo, err error) {
	signals.Preserve(func() { devices, err = findDevices() })
	return devices, err
})

func findDevices() ([]*DeviceInfo, error) {
	if err := load(); err != nil {
		return nil, err
	}
	platforms := listPlatforms()
	if len(platforms) == 0 {
		return nil, errors.New("the OpenCL loader found no driver that works")
	}
	listed.platforms = len(platforms)
	var devices []*DeviceInfo
	for index, platform := range platforms {
		const allTypes = 0xFFFFFFFF
		var ids [256]uintptr
		var count uint32
		if int32(call(api.getDeviceIDs, platform, allTypes, uintptr(len(ids)), uintptr(unsafe.Pointer(&ids)), uintptr(unsafe.Pointer(&count)))) != 0 {
			listed.empty = append(listed.empty, text(query(api.getPlatformInfo, platform, platformName)))
			continue // as a rule, a driver whose hardware is absent
		}
		for _, id := range ids[:min(int(count), len(ids))] {
			if number(query(api.getDeviceInfo, id, deviceAvailable)) != 0 {
				d := describe(platform, id)
				d.platformIndex = index
				devices = append(devices, d)
			}
		}
	}
	if len(devices) == 0 {
		return nil, errors.New("the installed OpenCL drivers found no device")
	}
	return devices, nil
}

const (
	platformVersion = 0x0901
	platformName    = 0x0902

	deviceType           = 0x1000
	deviceComputeUnits   = 0x1002
	deviceMaxGroup       = 0x1004
	deviceMaxLocal       = 0x1005
	deviceClock          = 0x100C
	deviceAddressBits    = 0x100D
	deviceMaxAllocation  = 0x1010
	deviceImages         = 0x1016
	deviceMemory         = 0x101F
	deviceConstantMemory = 0x1020
	deviceLocalMemory    = 0x1023
	deviceLittleEndian   = 0x1026
	deviceAvailable      = 0x1027
	deviceName           = 0x102B
	deviceVendor         = 0x102C
	deviceDriver         = 0x102D
	deviceProfile        = 0x102E
	deviceVersion        = 0x102F
	deviceExtensions     = 0x1030
	deviceUnifiedMemory  = 0x1035
	deviceParent         = 0x1042
	deviceLanguage       = 0x103D
	deviceAllLanguages   = 0x1066
	deviceFeatures       = 0x106F

	typeCPU = 1 << 1
	typeGPU = 1 << 2

	// nameVersionSize is the size of a cl_name_version: a version, then a name.
	nameVersionSize = 4 + 64
)

func describe(platform, id uintptr) *DeviceInfo {
	info := func(name uintptr) []byte { return query(api.getDeviceInfo, id, name) }
	d := &DeviceInfo{
		id: id, root: id, platform: platform,
		Name: text(info(deviceName)), Vendor: text(info(deviceVendor)), Driver: text(info(deviceDriver)),
		Platform:        text(query(api.getPlatformInfo, platform, platformName)),
		PlatformVersion: text(query(api.getPlatformInfo, platform, platformVersion)),
		versionText:     text(info(deviceVersion)),
		Type:            "accelerator",
		Version:         version(text(info(deviceVersion)), "OpenCL %d.%d"),
		Language:        version(text(info(deviceLanguage)), "OpenCL C %d.%d"),
		Extensions:      strings.Fields(text(info(deviceExtensions))),
		ComputeUnits:    int(number(info(deviceComputeUnits))),
		ClockMHz:        int(number(info(deviceClock))),
		AddressBits:     int(number(info(deviceAddressBits))),
		Memory:          number(info(deviceMemory)),
		MaxAllocation:   number(info(deviceMaxAllocation)),
		LocalMemory:     number(info(deviceLocalMemory)),
		ConstantMemory:  number(info(deviceConstantMemory)),
		MaxGroup:        number(info(deviceMaxGroup)),
		MaxLocal:        [3]int64{1, 1, 1},
		UnifiedMemory:   number(info(deviceUnifiedMemory)) != 0,
		Images:          number(info(deviceImages)) != 0,
		LittleEndian:    number(info(deviceLittleEndian)) != 0,
		Embedded:        text(info(deviceProfile)) == "EMBEDDED_PROFILE",
	}
	d.AllUnits = d.ComputeUnits
	switch bits := number(info(deviceType)); {
	case bits&typeGPU != 0:
		d.Type = "gpu"
	case bits&typeCPU != 0:
		d.Type = "cpu"
	}
	for i, size := range slices.Collect(slices.Chunk(info(deviceMaxLocal), 8)) {
		if i < len(d.MaxLocal) {
			d.MaxLocal[i] = number(size)
		}
	}
	if d.Version >= 300 {
		for entry := range slices.Chunk(info(deviceAllLanguages), nameVersionSize) {
			packed := int(number(entry[:4]))
			d.Language = max(d.Language, packed>>22*100+packed>>12&1023*10)
		}
		for entry := range slices.Chunk(info(deviceFeatures), nameVersionSize) {
			d.Extensions = append(d.Extensions, text(entry[4:]))
		}
	}
	d.identity = identify(d, info)
	d.Capabilities = capabilitiesOf(d)
	return d
}

// query calls a clGet*Info function whose leading arguments are given. It
// returns nil if the driver does not know the answer.
func query(function uintptr, leading ...uintptr) []byte {
	// The buffers' addresses go through a slice, so they must be on the heap.
	size := address.Stable[uintptr](1)
	if int32(call(function, append(leading, 0, 0, address.Of(size))...)) != 0 || size[0] == 0 {
		return nil
	}
	data := address.Stable[byte](int(size[0]))
	if int32(call(function, append(leading, size[0], address.Of(data), 0)...)) != 0 {
		return nil
	}
	return data
}

func number(data []byte) int64 {
	switch len(data) {
	case 4:
		return int64(binary.NativeEndian.Uint32(data))
	case 8:
		return int64(min(binary.NativeEndian.Uint64(data), 1<<62))
	}
	return 0
}

func text(data []byte) string {
	data, _, _ = bytes.Cut(data, []byte{0})
	return strings.TrimSpace(string(data))
}

func version(s, format string) int {
	var major, minor int
	if _, err := fmt.Sscanf(s, format, &major, &minor); err != nil {
		return 100
	}
	return major*100 + minor*10
}
