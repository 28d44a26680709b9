package dropin

import (
	"math"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	hpart "github.com/hpart/hpart/runtime"
)

// limits are the least of the devices', so that whatever keeps within them can run on any.
type limits struct {
	memory, allocation, localMemory int
	constant                        int
	group                           int
	groupSizes                      [3]int
	// alignment is that of sub-buffers, in bytes.
	alignment int

	image2D      [2]int
	image3D      [3]int
	imageBuffer  int
	imageArray   int
	computeUnits int
	clockMHz     int
	// A kernel that needs doubles or images runs on the devices that have them, so one is enough.
	doubles, images bool
	// native says that native code can run, which takes every format of image.
	native bool
	// hostMemory says that every device works on the host's memory.
	hostMemory bool
	// shared has the best device's kinds of shared virtual memory, if the host may touch that at any time.
	shared uint64
}

func (m *openMachine) findLimits() limits {
	l := limits{memory: math.MaxInt, allocation: math.MaxInt, localMemory: math.MaxInt, group: math.MaxInt, hostMemory: true, alignment: 128}
	for _, d := range m.devices {
		l.memory = min(l.memory, int(d.Memory))
		l.allocation = min(l.allocation, int(d.MaxAllocation))
		l.localMemory = min(l.localMemory, int(d.LocalMemory))
		l.group = min(l.group, d.MaxWorkGroup)
		l.computeUnits += d.ComputeUnits
		l.clockMHz = max(l.clockMHz, d.ClockMHz)
		l.doubles = l.doubles || d.Doubles
		l.images = l.images || d.Images
		l.native = l.native || d.Backend == hpart.BackendNative
		l.hostMemory = l.hostMemory && d.HostMemory
	}
	l.groupSizes = [3]int{l.group, l.group, l.group}
	for _, d := range m.drivers {
		l.alignment = max(l.alignment, int(d.Number(cl.DeviceMemBaseAddrAlign)/8))
		for dim, size := range d.WorkItemSizes() {
			l.groupSizes[dim] = min(l.groupSizes[dim], max(int(size), 1))
		}
	}
	l.constant = m.least(cl.DeviceMaxConstantBufferSize, l.allocation)
	l.image2D = [2]int{m.least(cl.DeviceImage2DMaxWidth, 1<<16), m.least(cl.DeviceImage2DMaxHeight, 1<<16)}
	l.image3D = [3]int{m.least(cl.DeviceImage3DMaxWidth, 1<<14), m.least(cl.DeviceImage3DMaxHeight, 1<<14), m.least(cl.DeviceImage3DMaxDepth, 1<<14)}
	l.imageBuffer = m.least(cl.DeviceImageMaxBufferSize, 1<<29)
	l.imageArray = m.least(cl.DeviceImageMaxArraySize, 1<<11)
	if m.best != nil && m.best.Number(cl.DeviceSvmCapabilities)&cl.DeviceSvmFineGrainBuffer != 0 {
		l.shared = m.best.Number(cl.DeviceSvmCapabilities) &^ cl.DeviceSvmFineGrainSystem
	}
	return l
}

// least returns the least value that a driver gives a property, and at most a bound, which
// serves for native code. A driver that gives 0 lacks the feature, and does not count.
func (m *openMachine) least(name uint32, bound int) int {
	for _, d := range m.drivers {
		if value := d.Number(name); value != 0 {
			bound = int(min(uint64(bound), value))
		}
	}
	return bound
}

// common is least for a property that is a set of bits.
func (m *openMachine) common(name uint32, bits uint64) uint64 {
	for _, d := range m.drivers {
		if value := d.Number(name); value != 0 {
			bits &= value
		}
	}
	return bits
}
