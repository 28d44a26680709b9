package opencl

import (
	"regexp"
	"strings"

	"github.com/hpart/hpart/internal/buildoption"
)

// Capabilities is all that hpart knows of a driver beyond what OpenCL lets it ask. The
// zero value suits a driver that keeps to the standard, and is trusted in nothing else.
type Capabilities struct {
	// Rank chooses among the platforms that list one device: the highest is used.
	Rank int
	// OptionVendor names the vendor whose build options the driver's compiler takes, or is "".
	OptionVendor string

	// Synchronous says that the device has no queues: each command is a call, and has ended
	// when it returns. Only native code is so.
	Synchronous bool
	// FinishWaits says that clFinish is known to wait for all of a queue's commands.
	FinishWaits bool
	// FinishReportsFaults says that waiting for a later command reports a failed
	// kernel. Elsewhere only the kernel's own event may.
	FinishReportsFaults bool
	// StartsUnflushed says that a command starts without clFlush.
	StartsUnflushed bool
	// WritesSideBySide says that several queues may write different bytes of one buffer.
	// OpenCL leaves that undefined, and a driver that moves whole buffers would lose writes.
	WritesSideBySide bool
	// KernelQueues, if not 0, is how many queues are worth giving independent kernels. It needs WritesSideBySide.
	KernelQueues int
	// NeedsNoStaging says that the device's memory is the host's, so that pinned staging would
	// spare no link, and only add a second copy.
	NeedsNoStaging bool
	// CachesBuilds says that the driver keeps built programs itself, and that asking it
	// for a binary compiles every kernel a second time.
	CachesBuilds bool
	// InlinePTX says that the driver's compiler takes NVIDIA's assembly language.
	InlinePTX bool
	// NVML says that NVIDIA's management library counts the device's energy.
	NVML bool
	// Remote says that the device is on another machine, behind PoCL-Remote.
	Remote bool

	// NeedsKernelLock says that the driver aborts if one kernel runs twice at once with different sizes.
	NeedsKernelLock bool
	// OneCallAtATime says that the driver is not thread-safe.
	OneCallAtATime bool
	// KernelsOnCaller says that kernels run on the thread that enqueues them, and may trap there.
	KernelsOnCaller bool
	// WaiterWorks says that a thread that waits for a kernel runs some of its work-groups.
	WaiterWorks bool
	// SubDevicesJoinContext says that a context takes queues only on the sub-devices that it was made with.
	SubDevicesJoinContext bool
	// SubDevicesLackImages says that the driver aborts if a sub-device's queue copies to or from an image.
	SubDevicesLackImages bool
	// CutsBufferImages says that the driver takes the width of an image1d_buffer_t for its bytes.
	CutsBufferImages bool
	// MaxIterations, if not 0, is how many iterations of loops a work-item gets before they silently end.
	MaxIterations int
	// MiscompilesLoopedBarriers says that a kernel with both a barrier and a loop may give wrong results.
	MiscompilesLoopedBarriers bool
	// SkipsZeroArguments says that the driver sends a node a kernel's arguments only if they differ
	// from the last, and takes those to be zeros at first.
	SkipsZeroArguments bool
	// WaitsOnlyByDefault says that the driver aborts on wait_group_events if it is told to build OpenCL C 1.x.
	WaitsOnlyByDefault bool
}

var firstLanguages = regexp.MustCompile(`-cl-std=CL1\.\d`)

// buildOptions returns the options with which the driver can build a source, which is preprocessed already.
func (c *Capabilities) buildOptions(options string, source func() string) string {
	if c.WaitsOnlyByDefault && strings.Contains(source(), "wait_group_events") {
		return firstLanguages.ReplaceAllString(options, "")
	}
	return options
}

// drivers is the one place where drivers are told apart. Every row that matches a
// device applies, in order.
var drivers = []struct {
	matches func(*DeviceInfo) bool
	set     func(*Capabilities)
}{
	{platform("NVIDIA"), func(c *Capabilities) {
		c.FinishWaits = true
		c.FinishReportsFaults = true
		c.StartsUnflushed = true
		c.WritesSideBySide = true
		c.KernelQueues = 16 // more were slower on an H100
		c.InlinePTX = true
		c.NVML = true
		c.OptionVendor = buildoption.NVIDIA
	}},
	{platform(pocl), func(c *Capabilities) {
		c.Rank = -1
		c.FinishWaits = true
		c.StartsUnflushed = true
		c.CachesBuilds = true
	}},
	{poclRemote, func(c *Capabilities) {
		c.Remote = true
		c.SkipsZeroArguments = true
	}},
	{poclCPU, func(c *Capabilities) {
		c.WritesSideBySide = true
		c.NeedsKernelLock = true
		c.SubDevicesLackImages = true
	}},
	{poclWithoutThreads, func(c *Capabilities) {
		c.KernelsOnCaller = true
	}},
	{poclCPUBefore6, func(c *Capabilities) {
		// The default method at times miscompiles barriers in a branch or a loop that are followed by a loop
		// whose length differs between work-items. The method "cbs" gets other such kernels wrong.
		c.MiscompilesLoopedBarriers = true
	}},
	{func(d *DeviceInfo) bool { return poclRemote(d) || poclCPU(d) && pocl4To6.MatchString(d.Driver) }, func(c *Capabilities) {
		c.WaitsOnlyByDefault = true
	}},
	{intelCPU, func(c *Capabilities) {
		c.FinishWaits = true
		c.WaiterWorks = true
		c.SubDevicesJoinContext = true
	}},
	{platform("rusticl"), func(c *Capabilities) {
		c.Rank = -2
	}},
	{platform("AMD Accelerated"), func(c *Capabilities) {
		c.OptionVendor = buildoption.AMD
	}},
	{platform("ARM"), func(c *Capabilities) {
		c.OptionVendor = buildoption.Arm
	}},
	{platform("QUALCOMM"), func(c *Capabilities) {
		c.OptionVendor = buildoption.Qualcomm
	}},
	{func(d *DeviceInfo) bool { return platform("Intel")(d) && d.Type == "gpu" }, func(c *Capabilities) {
		c.OptionVendor = buildoption.IntelGPU
	}},
	{rusticl22, func(c *Capabilities) {
		c.CutsBufferImages = true
	}},
	{func(d *DeviceInfo) bool { return rusticl22(d) && strings.HasPrefix(d.Name, "llvmpipe") }, func(c *Capabilities) {
		c.MaxIterations = 65535
	}},
	{integratedGPU, func(c *Capabilities) {
		c.NeedsNoStaging = true
	}},
	{platform("Clover"), func(c *Capabilities) {
		c.Rank = -3
	}},
	{platform("Oclgrind"), func(c *Capabilities) {
		c.FinishWaits = true
		c.OneCallAtATime = true
	}},
}

const pocl = "Portable Computing Language"

var (
	poclBefore6 = regexp.MustCompile(`^[1-5]\.`)
	pocl4To6    = regexp.MustCompile(`^[4-6]\.`)
)

func platform(prefix string) func(*DeviceInfo) bool {
	return func(d *DeviceInfo) bool { return strings.HasPrefix(d.Platform, prefix) }
}

func poclRemote(d *DeviceInfo) bool {
	return d.Platform == pocl && strings.Contains(d.versionText, "pocl-remote")
}

func poclCPU(d *DeviceInfo) bool { return d.Platform == pocl && d.Type == "cpu" && !poclRemote(d) }

func poclWithoutThreads(d *DeviceInfo) bool {
	return poclCPU(d) && (strings.HasPrefix(d.Name, "basic-") || strings.HasPrefix(d.Name, "cpu-minimal-"))
}

func poclCPUBefore6(d *DeviceInfo) bool { return poclCPU(d) && poclBefore6.MatchString(d.Driver) }

func rusticl22(d *DeviceInfo) bool {
	return d.Platform == "rusticl" && strings.HasPrefix(d.Driver, "22.")
}

func intelCPU(d *DeviceInfo) bool { return strings.HasPrefix(d.Platform, "Intel") && d.Type == "cpu" }

func integratedGPU(d *DeviceInfo) bool { return d.Type == "gpu" && d.UnifiedMemory && !poclRemote(d) }

func capabilitiesOf(d *DeviceInfo) Capabilities {
	var c Capabilities
	for _, row := range drivers {
		if row.matches(d) {
			row.set(&c)
		}
	}
	return c
}

// PlatformCapabilities returns what holds for every device of the platform with a name.
func PlatformCapabilities(name string) Capabilities {
	return capabilitiesOf(&DeviceInfo{Platform: name})
}
