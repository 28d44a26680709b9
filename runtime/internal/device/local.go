package device

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// Fits reports whether a device takes a local size, in groups of up to maxGroup.
func Fits(d *opencl.DeviceInfo, local [3]int64, maxGroup int64) bool {
	return local[0] <= d.MaxLocal[0] && local[1] <= d.MaxLocal[1] && local[2] <= d.MaxLocal[2] &&
		local[0]*local[1]*local[2] <= maxGroup
}

// itemsWorthATail is the size of slice from which a second enqueue costs less than a poor local size.
const itemsWorthATail = 1 << 12

// OwnLocal chooses a local size for a kernel that cannot see it, or zeros for the driver's
// choice. A driver must choose a divisor of the range, which for a prime is 1. OwnLocal can
// instead leave a tail of the first dimension, of the width that it returns, to a second enqueue.
func OwnLocal(k *artifact.Kernel, d *opencl.DeviceInfo, maxGroup int64, slice region.Slice) (local [3]int64, tail int64) {
	s := localSearch{
		device: d, maxGroup: maxGroup, units: int64(max(d.ComputeUnits, 1)),
		width: slice.Hi[0] - slice.Lo[0], height: slice.Hi[1] - slice.Lo[1], items: slice.Items(),
	}
	if d.Type == "cpu" {
		local = s.forCPU(k)
	} else {
		local = s.forGPU()
	}
	if local[0] == 0 {
		return local, 0
	}
	return local, s.width % local[0]
}

// A localSearch looks for a local size for one slice on one device.
type localSearch struct {
	device               *opencl.DeviceInfo
	maxGroup, units      int64
	width, height, items int64
}

// allows reports whether the device takes a local size, and any tail that it leaves is small.
func (s *localSearch) allows(local [3]int64) bool {
	tail := s.width % local[0]
	return Fits(s.device, local, s.maxGroup) && (tail == 0 || s.items >= itemsWorthATail && 64*tail <= s.width)
}

// forCPU gives the cores equal loads, or nearly. CPU drivers compile a variant for each local
// size, so it chooses from few.
func (s *localSearch) forCPU(k *artifact.Kernel) [3]int64 {
	for _, size := range [...]int64{4096, 256, 32, 8} {
		local := [3]int64{size, 1, 1}
		groups := s.items / size
		evenEnough := groups >= 8*s.units || groups >= s.units && groups%s.units == 0
		if (groups >= 32*s.units || evenEnough && isBrief(k)) && s.allows(local) {
			return local
		}
	}
	local := [3]int64{1, 1, 1}
	switch {
	case s.width < 8 && s.items >= itemsWorthATail:
		return [3]int64{}
	case s.width < s.items && s.items >= itemsWorthATail:
		local[0] = s.width // all slabs of rows have the same width, and so share a variant
	case s.width%8 == 0 && s.items >= 8*s.units:
		local[0] = 8
	}
	if !Fits(s.device, local, s.maxGroup) {
		return [3]int64{}
	}
	return local
}

// forGPU prefers the widest group that still gives each compute unit one.
func (s *localSearch) forGPU() [3]int64 {
	const widest, narrowest = 256, 32
	for size := int64(widest); size >= narrowest; size /= 2 {
		local := [3]int64{size, 1, 1}
		if s.height > 1 {
			local[1] = widest / size
			// A tile of 64 by 4 shares more of its neighbours' reads than a flatter one does.
			tileIsBetter := size > 64 && s.height%4 == 0 && s.width%64 == 0
			if s.height%local[1] != 0 || tileIsBetter {
				continue
			}
			for size == narrowest && local[1] > 2 && s.items/(size*local[1]) < s.units {
				local[1] /= 2 // so that a small range still spreads over the device
			}
		}
		groups := s.items / (size * local[1])
		if (groups >= s.units || size == narrowest) && s.allows(local) {
			return local
		}
	}
	return [3]int64{}
}

// isBrief reports whether a work-item does so little that handing out more groups
// would cost a CPU more than the last, uneven ones do.
func isBrief(k *artifact.Kernel) bool {
	return !slices.ContainsFunc(k.Blocks, func(b artifact.Block) bool {
		return b.Counts[artifact.LoopIteration]+b.Counts[artifact.FloatSpecial]+b.Counts[artifact.DoubleSpecial] > 0
	})
}
