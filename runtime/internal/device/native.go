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

// nativeBackend runs native code on the worker pool. It is Synchronous, and makes no OpenCL
// call. Its Run is in native_run.go.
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
		Capabilities: opencl.Capabilities{Synchronous: true},
	}
})

// DescribesNative reports whether info is NativeInfo, or a sub-device of it.
func DescribesNative(info *opencl.DeviceInfo) bool { return info.Platform == abi.Platform }

// nativeSubDevices has one description for each number of cores, so that they can be compared.
var nativeSubDevices sync.Map

func (nativeBackend) Limit(info *opencl.DeviceInfo, units int) *opencl.DeviceInfo {
	if units >= info.ComputeUnits {
		return info
	}
	sub := *NativeInfo()
	sub.ComputeUnits = units
	known, _ := nativeSubDevices.LoadOrStore(units, &sub)
	return known.(*opencl.DeviceInfo)
}

// LimitNative describes at most so many of the host's cores.
func LimitNative(cores int) *opencl.DeviceInfo { return nativeBackend{}.Limit(NativeInfo(), cores) }

func (nativeBackend) Domains(*opencl.DeviceInfo) []*opencl.DeviceInfo { return nil }

func (nativeBackend) OpenSubDevice(_, _ *Device) error { return nil }

// Build only wraps the source's Native code, which package native has compiled.
func (nativeBackend) Build(d *Device, source Source) (*Program, error) {
	if source.Native == nil {
		return nil, errNoDriver
	}
	p := &Program{device: d}
	k := &Kernel{MaxGroup: d.Info.MaxGroup, Native: source.Native, Cores: d.Info.ComputeUnits, program: p}
	p.kernels = map[string]*Kernel{nativeEntry: k}
	return p, nil
}

// nativeEntry names the one kernel of a native program.
const nativeEntry = ""

// NativeKernel returns native code as a kernel of the device.
func (d *Device) NativeKernel(code *native.Kernel) (*Kernel, error) {
	p, err := d.Build(Source{Native: code})
	if err != nil {
		return nil, err
	}
	return p.Kernel(nativeEntry)
}

func (nativeBackend) Allocate(d *Device, format Format) (Memory, error) {
	if m, ok := d.reuse(format); ok {
		return m, nil
	}
	pages, err := AllocatePages(format.size)
	return Memory{Bytes: pages, format: format}, err
}

func (nativeBackend) CheckImage(_ *Device, image opencl.Image) error {
	if max(image.Extent[0], image.Extent[1], image.Extent[2]) > math.MaxInt32 {
		return errors.New("the image is too large")
	}
	return nil
}

func (nativeBackend) Pin(_ *Device, size int64) (memory []byte, free func(), err error) {
	memory, err = AllocatePages(size)
	return memory, func() { FreePages(memory) }, err
}

func (nativeBackend) Staging(*Queue, int64) ([]byte, error) { return nil, errNoDriver }

func (nativeBackend) Transfer(_ *opencl.Chain, t Transfer) error {
	own := t.Memory.Bytes[t.Offset:]
	if t.Direction == opencl.ToHost {
		copyRows(t.Host, t.HostPitch, own, t.Rows)
		return nil
	}
	hostRows := opencl.Rows{Width: t.Width, Count: t.Count, Pitch: t.HostPitch}
	copyRows(own, t.Pitch, t.Host, hostRows)
	return nil
}

func (nativeBackend) CopyBuffer(_ *opencl.Chain, from *Memory, source opencl.Rows, to *Memory, target opencl.Rows) error {
	copyRows(to.Bytes[target.Offset:], target.Pitch, from.Bytes[source.Offset:], source)
	return nil
}

// copyRows copies rows that begin at the start of from, whatever their Offset, to rows toPitch apart.
func copyRows(to []byte, toPitch int64, from []byte, rows opencl.Rows) {
	for row := range rows.Count {
		copy(to[row*toPitch:][:rows.Width], from[row*rows.Pitch:])
	}
}

func (nativeBackend) Poison(_ *opencl.Chain, m *Memory) error {
	PoisonBytes(m.Bytes)
	return nil
}

func (nativeBackend) Outcome(*opencl.Caller, []opencl.Event) error { return nil }

func (nativeBackend) Drain(*Queue) error { return nil }
