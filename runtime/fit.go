package hpart

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/launch"
)

// fitProgram says why the code analysed is not the code that a device would run,
// or "". Assumptions that only its compiler can answer come back as guards, which
// fail the build there.
func fitProgram(d *opencl.DeviceInfo, p *artifact.Program) (unfit, guards string) {
	switch {
	case !d.LittleEndian:
		return "it is big-endian", ""
	case d.AddressBits != 64:
		return fmt.Sprintf("its addresses have %d bits, and the analysis is for 64", d.AddressBits), ""
	case d.Language < p.Language:
		return fmt.Sprintf("it has OpenCL C %s, and the program needs %s", versionText(d.Language), versionText(p.Language)), ""
	}
	for _, a := range p.Assumptions {
		want, test := "is defined", "defined("+a.Macro+")"
		if !a.Defined {
			want, test = "is not defined", "!"+test
		} else if a.Max != 0 {
			want, test = fmt.Sprintf("is from %d to %d", a.Min, a.Max), fmt.Sprintf("%s && %s >= %d && %[2]s <= %[4]d", test, a.Macro, a.Min, a.Max)
		}
		value, known := deviceMacro(d, a.Macro)
		if !known {
			guards += fmt.Sprintf("#if !(%s)\n#error the program was compiled for devices on which %s %s\n#endif\n", test, a.Macro, want)
		} else if a.Defined != (value != 0) || a.Defined && a.Max != 0 && (value < a.Min || value > a.Max) {
			return fmt.Sprintf("%s assumes that %s %s", a.Pos, a.Macro, want), ""
		}
	}
	if guards != "" {
		guards += "#line 1\n"
	}
	return "", guards
}

func versionText(v int) string { return fmt.Sprintf("%d.%d", v/100, v/10%10) }

// deviceMacro returns a macro's value on a device, or 0 if it is not defined.
func deviceMacro(d *opencl.DeviceInfo, name string) (value int64, known bool) {
	defined := false
	switch {
	case name == "__OPENCL_VERSION__":
		return int64(d.Version), true
	case name == "__ENDIAN_LITTLE__":
		defined = d.LittleEndian
	case name == "__IMAGE_SUPPORT__":
		defined = d.Images
	case name == "__EMBEDDED_PROFILE__":
		defined = d.Embedded
	case strings.HasPrefix(name, "cl_"), strings.HasPrefix(name, "cles_"), strings.HasPrefix(name, "__opencl_c_") && d.Version >= 300:
		defined = d.Has(name)
	default:
		return 0, false
	}
	if defined {
		return 1, true
	}
	return 0, true
}

// fitLaunch says why a device's driver cannot take part in a call, or "".
func (c *call) fitLaunch(d int) string {
	k, dev := c.kernel, c.engine.devices[d]
	if fate := dev.Info.Health(); fate != nil && fate.Err() != nil {
		return fate.Err().Error()
	}
	if dev.Info.Node() != "" && slices.ContainsFunc(k.Blockers, prints) &&
		slices.ContainsFunc(c.engine.described, func(d Device) bool { return d.Node == "" }) {
		return "what the kernel prints would stay on the node"
	}
	if unfit := k.program.builds[d].unfitFor(k.Name); unfit != "" {
		return unfit
	}
	if limit := dev.Info.MaxIterations; limit > 0 && c.iterations() > float64(limit) {
		return fmt.Sprintf("its driver ends a work-item's loops after %d iterations", limit)
	}
	if dev.Info.MiscompilesLoopedBarriers && hasLoopedBarriers(k.Kernel) && c.hasAnotherWay(d) {
		return "its driver may miscompile a kernel with barriers and loops"
	}
	return c.fitLimits(dev)
}

func hasLoopedBarriers(k *artifact.Kernel) bool {
	has := func(op artifact.Operation) bool {
		return slices.ContainsFunc(k.Blocks, func(b artifact.Block) bool { return b.Counts[op] > 0 })
	}
	return has(artifact.Barrier) && has(artifact.LoopIteration)
}

// hasAnotherWay reports whether a call can do without a driver that the caller has not insisted on:
// by waiting for native code, or on a device that compiles it rightly.
func (c *call) hasAnotherWay(d int) bool {
	sound := func(other *device.Device) bool { return !other.Info.MiscompilesLoopedBarriers }
	building := c.backends.notNative[d] == errBuilding.Error()
	return c.engine.options.CPU != BackendOpenCL && (building || len(c.split) == 0 && slices.ContainsFunc(c.engine.devices, sound))
}

// iterations returns how many iterations of loops a device with a limit on them must be able
// to run: the most that any work-item can. If the caller has chosen such a device, by a
// split or by opening no other, it is an estimate for the mean work-item.
func (c *call) iterations() float64 {
	unlimited := func(d *device.Device) bool { return d.Info.MaxIterations == 0 }
	if len(c.split) == 0 && slices.ContainsFunc(c.engine.devices, unlimited) {
		var most float64
		for _, version := range c.kernel.versions {
			most = max(most, region.MostIterations(version, &c.shape))
		}
		return most
	}
	return region.New(c.kernel.versions[0], &c.shape).Profile().Counts[artifact.LoopIteration]
}

// fitLimits says which limit of a device the call exceeds, or "".
func (c *call) fitLimits(dev *device.Device) string {
	k := c.kernel
	if local := c.shape.Local; c.localChoice == launch.Fixed && !device.Fits(dev.Info, local, dev.Info.MaxGroup) {
		return fmt.Sprintf("a work-group of %s is too large: it takes %d work-items, and at most %s",
			sizeText(local, c.shape.Dims), dev.Info.MaxGroup, sizeText(dev.Info.MaxLocal, c.shape.Dims))
	}
	localBytes := k.LocalBytes
	for i := range k.Params {
		switch k.Params[i].Kind {
		case artifact.Local:
			localBytes += min(c.shape.Args[i].Size, 1<<48)
		case artifact.Image, artifact.Sampler:
			if !dev.Info.Images {
				return "it has no images"
			}
		}
	}
	if localBytes > dev.Info.LocalMemory {
		return fmt.Sprintf("a work-group needs %d bytes of local memory, and it has %d", localBytes, dev.Info.LocalMemory)
	}
	for _, buffer := range c.launch.Buffers {
		if buffer.Image.Kind != 0 {
			if err := dev.CheckImage(buffer.Image); err != nil {
				return err.Error()
			}
		}
	}
	return ""
}

func prints(blocker artifact.Note) bool { return strings.Contains(blocker.Message, "printf") }

func sizeText(size [3]int64, dims int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(size[:dims]), "[]"), " ", "x")
}
