package device

import (
	"errors"
	"math"
	"runtime"
	"sync"

	"github.com/hpart/hpart/internal/abi"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// nativeBackend runs native code on the crew. It makes no OpenCL call, and has no lanes.
type nativeBackend struct{}

// NativeInfo describes the host's cores as a driver would.
var NativeInfo = sync.OnceValue(func() *opencl.DeviceInfo {
	host := native.Host()
	return &opencl.DeviceInfo{
		Name: host.Name, Platform: abi.Platform, Driver: abi.Version, Type: "cpu",
		Version: 120, Language: 120, Extensions: []string{"cl_khr_fp64"},
		ComputeUnits: runtime.NumCPU(), AllUnits: runtime.NumCPU(), ClockMHz: host.ClockMHz, AddressBits: 64,
		Memory: host.Memory, MaxAllocation: host.Memory, ConstantMemory: host.Memory, LocalMemory: 4 << 20,
		MaxGroup: abi.MaxGroup, MaxLocal: [3]int64{abi.MaxGroup, abi.MaxGroup, abi.MaxGroup},
		UnifiedMemory: true, Images: true, LittleEndian: true,
	}
})

// DescribesNative reports whether info is NativeInfo, or a part of it.
func DescribesNative(info *opencl.DeviceInfo) bool { return info.Platform == abi.Platform }

// nativeParts has one description for each number of cores, so that they can be compared.
var nativeParts sync.Map

func (nativeBackend) Limit(info *opencl.DeviceInfo, units int) *opencl.DeviceInfo {
	if units >= info.ComputeUnits {
		return info
	}
	part := *NativeInfo()
	part.ComputeUnits = units
	known, _ := nativeParts.LoadOrStore(units, &part)
	return known.(*opencl.DeviceInfo)
}

// LimitNative describes at most so many of the host's cores.
func LimitNative(cores int) *opencl.DeviceInfo { return nativeBackend{}.Limit(NativeInfo(), cores) }

func (nativeBackend) Domains(*opencl.DeviceInfo) []*opencl.DeviceInfo { return nil }

func (nativeBackend) newMemory(_ *Device, key memoryKey) (Memory, error) {
	pages, err := AllocatePages(key.size)
	return Memory{Bytes: pages, key: key}, err
}

func (nativeBackend) pin(_ *Device, size int64) (memory []byte, free func(), err error) {
	memory, err = AllocatePages(size)
	return memory, func() { FreePages(memory) }, err
}

func (nativeBackend) checkImage(_ *Device, image opencl.Image) error {
	if max(image.Extent[0], image.Extent[1], image.Extent[2]) > math.MaxInt32 {
		return errors.New("the image is too large")
	}
	return nil
}

func (nativeBackend) openPart(_, _ *Device) error { return nil }

// NativeKernel returns native code as a kernel of the device.
func (d *Device) NativeKernel(code *native.Kernel) *Kernel {
	return &Kernel{MaxGroup: d.Info.MaxGroup, Native: code, Cores: d.Info.ComputeUnits}
}
