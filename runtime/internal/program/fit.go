package program

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/machine"
	"github.com/hpart/hpart/runtime/internal/policy"
)

// fitDriver says why a device's driver cannot take part in a launch, or "".
func (c *Code) fitDriver(r *policy.Request, d int) string {
	k, m := c.kernel, c.machine
	info := m.Devices[d].Info
	if health := info.Health(); health != nil && health.Err() != nil {
		return health.Err().Error()
	}
	isLocal := func(other machine.Description) bool { return other.Node == "" }
	if info.Node() != "" && slices.ContainsFunc(k.Blockers, prints) && slices.ContainsFunc(m.Described, isLocal) {
		return "what the kernel prints would stay on the node"
	}
	if unfit := k.Program.builds[d].unfitFor(k.Name); unfit != "" {
		return unfit
	}
	if limit := info.MaxIterations; limit > 0 && c.iterations(r) > float64(limit) {
		return fmt.Sprintf("its driver ends a work-item's loops after %d iterations", limit)
	}
	if info.MiscompilesLoopedBarriers && hasLoopedBarriers(k.Kernel.Kernel) && c.hasAnotherWay(r, d) {
		return "its driver may miscompile a kernel with barriers and loops"
	}
	return fitLimits(r.Launch, m.Devices[d])
}

// fitNative says why native code cannot run a launch on a device, or "".
func (c *Code) fitNative(r *policy.Request, d int) string {
	if err := c.kernel.natives[d].err; err != nil {
		return err.Error()
	}
	return fitLimits(r.Launch, c.machine.Natives[d])
}

func prints(blocker artifact.Note) bool { return strings.Contains(blocker.Message, "printf") }

func hasLoopedBarriers(k *artifact.Kernel) bool {
	has := func(op artifact.Operation) bool {
		return slices.ContainsFunc(k.Blocks, func(b artifact.Block) bool { return b.Counts[op] > 0 })
	}
	return has(artifact.Barrier) && has(artifact.LoopIteration)
}

// hasAnotherWay reports whether a launch can do without a driver that the caller has not insisted
// on: by waiting for native code, or on a device that compiles it rightly.
func (c *Code) hasAnotherWay(r *policy.Request, d int) bool {
	isSound := func(other *device.Device) bool { return !other.Info.MiscompilesLoopedBarriers }
	elsewhere := len(r.Split) == 0 && slices.ContainsFunc(c.machine.Devices, isSound)
	return c.machine.Options.CPU != machine.PinOpenCL && (c.awaitsNative(d) || elsewhere)
}

// iterations returns how many iterations of loops a device with a limit on them must be able
// to run: the most that any work-item can. If the caller has chosen such a device, by a
// split or by opening no other, it is an estimate for the mean work-item.
func (c *Code) iterations(r *policy.Request) (most float64) {
	sizes := &r.Launch.Range
	isUnlimited := func(d *device.Device) bool { return d.Info.MaxIterations == 0 }
	if len(r.Split) > 0 || !slices.ContainsFunc(c.machine.Devices, isUnlimited) {
		return region.New(c.kernel.Variants[0], sizes).Profile().Counts[artifact.LoopIteration]
	}
	for _, variant := range c.kernel.Variants {
		most = max(most, region.MostIterations(variant, sizes))
	}
	return most
}

// fitLimits says which limit of a device a launch exceeds, or "".
func fitLimits(l *launch.Launch, d *device.Device) string {
	info, dims := d.Info, l.Range.Dims
	if l.LocalChoice == launch.Fixed && !device.Fits(info, l.Range.Local, info.MaxGroup) {
		return fmt.Sprintf("a work-group of %s is too large: it takes %d work-items, and at most %s",
			launch.SizeText(l.Range.Local, dims), info.MaxGroup, launch.SizeText(info.MaxLocal, dims))
	}
	localBytes := l.Kernel.LocalBytes
	for i := range l.Args {
		switch l.Args[i].Kind {
		case launch.LocalArg:
			localBytes += min(l.Args[i].Size, 1<<48)
		case launch.ImageArg, launch.SamplerArg:
			if !info.Images {
				return "it has no images"
			}
		}
	}
	if localBytes > info.LocalMemory {
		return fmt.Sprintf("a work-group needs %d bytes of local memory, and it has %d", localBytes, info.LocalMemory)
	}
	for b := range l.Memory {
		if !l.Memory[b].IsImage() {
			continue
		}
		if err := d.CheckImage(DriverImage(&l.Memory[b])); err != nil {
			return err.Error()
		}
	}
	return ""
}

var imageKinds = map[string]opencl.ImageKind{
	"image1d_t": opencl.Image1D, "image1d_buffer_t": opencl.Image1DBuffer, "image1d_array_t": opencl.Image1DArray,
	"image2d_t": opencl.Image2D, "image2d_depth_t": opencl.Image2D,
	"image2d_array_t": opencl.Image2DArray, "image2d_array_depth_t": opencl.Image2DArray, "image3d_t": opencl.Image3D,
}

// DriverImage describes an image as the back ends take it. For a buffer it returns the zero value.
func DriverImage(m *launch.Memory) opencl.Image {
	if !m.IsImage() {
		return opencl.Image{}
	}
	image := &m.Image
	return opencl.Image{
		Kind: imageKinds[image.TypeName], Order: image.Order, Type: image.Type,
		Extent: image.Extent, PixelSize: image.PixelSize, Read: image.Read, Written: image.Written,
	}
}
