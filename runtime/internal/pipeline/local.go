package pipeline

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// LocalChoice says who chooses the work-group size.
type LocalChoice int

// The choices. The kernel cannot tell what was chosen, unless it is Fixed.
const (
	Fixed     LocalChoice = iota // the launch's, on every device
	Preferred                    // the launch's, on devices that have room for it
	Free                         // each device's own
)

// Fits reports whether a device takes a local size, in groups of up to maxGroup.
func Fits(d *opencl.DeviceInfo, local [3]int64, maxGroup int64) bool {
	return local[0] <= d.MaxLocal[0] && local[1] <= d.MaxLocal[1] && local[2] <= d.MaxLocal[2] &&
		local[0]*local[1]*local[2] <= maxGroup
}

// OwnLocal chooses a local size for a kernel that cannot see it, or zeros for the
// driver's choice. A driver must choose a divisor, which for a prime is 1; here a
// tail of the first dimension can be left to a second enqueue. CPU drivers compile
// a variant for each local size, so there are only a few to choose from.
func OwnLocal(k *artifact.Kernel, d *opencl.DeviceInfo, maxGroup int64, slice region.Slice) (local [3]int64, tail int64) {
	const worthTwoEnqueues = 1 << 12
	width, height, items := slice.Hi[0]-slice.Lo[0], slice.Hi[1]-slice.Lo[1], slice.Items()
	sizes, units := [...]int64{256, 128, 64, 32}, int64(max(d.ComputeUnits, 1))
	if d.Type == "cpu" {
		sizes = [...]int64{4096, 256, 32, 8}
	}
	for _, size := range sizes {
		local, tail = [3]int64{size, 1, 1}, width%size
		if d.Type != "cpu" && height > 1 {
			if local[1] = sizes[0] / size; height%local[1] != 0 || size > 64 && height%4 == 0 && width%64 == 0 {
				continue // a tile shares more of its neighbours' reads than a row does
			}
			for size == 32 && local[1] > 2 && items/(size*local[1]) < units {
				local[1] /= 2 // so that a small range still spreads over the device
			}
		}
		groups := items / (size * local[1])
		enough := groups >= units || size == sizes[len(sizes)-1]
		if d.Type == "cpu" { // cores must get equal loads, or nearly
			enough = groups >= 32*units || isBrief(k) && (groups >= 8*units || groups >= units && groups%units == 0)
		}
		if enough && Fits(d, local, maxGroup) && (tail == 0 || items >= worthTwoEnqueues && 64*tail <= width) {
			return local, tail
		}
	}
	switch local = [3]int64{1, 1, 1}; {
	case d.Type != "cpu", width < 8 && items >= worthTwoEnqueues:
		local = [3]int64{}
	case width < items && items >= worthTwoEnqueues:
		local[0] = width // slabs of rows all have the same
	case width%8 == 0 && items >= 8*units:
		local[0] = 8
	}
	if !Fits(d, local, maxGroup) {
		local = [3]int64{}
	}
	return local, 0
}

// isBrief reports whether a work-item does so little that handing out more groups
// would cost a CPU more than the last, uneven ones do.
func isBrief(k *artifact.Kernel) bool {
	return !slices.ContainsFunc(k.Blocks, func(b artifact.Block) bool {
		return b.Counts[artifact.LoopIteration]+b.Counts[artifact.FloatSpecial]+b.Counts[artifact.DoubleSpecial] > 0
	})
}
