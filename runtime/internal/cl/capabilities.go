package cl

import "strings"

// Capabilities is all that hpart knows of a driver beyond what OpenCL lets it ask. The
// zero value suits a driver that keeps to the standard, and is trusted in nothing else.
type Capabilities struct {
	// Rank chooses among the platforms that list one device: the highest is used.
	Rank int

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
	// CachesBuilds says that the driver keeps built programs itself, and that asking it
	// for a binary compiles every kernel a second time.
	CachesBuilds bool
	// InlinePTX says that its compiler takes NVIDIA's assembly language.
	InlinePTX bool
	// NVML says that NVIDIA's management library counts the device's energy.
	NVML bool
	// Relays says that the device is on another machine, behind PoCL-Remote.
	Relays bool

	// KernelsTakeTurns says that it aborts if one kernel runs twice at once with different sizes.
	KernelsTakeTurns bool
	// OneCallAtATime says that it is not thread-safe.
	OneCallAtATime bool
}

// drivers is the one place where drivers are told apart. Every row that matches a
// device applies, in order.
var drivers = []struct {
	matches func(*Device) bool
	set     func(*Capabilities)
}{
	{platform("NVIDIA"), func(c *Capabilities) {
		c.FinishWaits = true
		c.FinishReportsFaults = true
		c.StartsUnflushed = true
		c.WritesSideBySide = true
		c.InlinePTX = true
		c.NVML = true
	}},
	{platform(pocl), func(c *Capabilities) {
		c.Rank = -1
		c.FinishWaits = true
		c.StartsUnflushed = true
		c.CachesBuilds = true
	}},
	{poclRemote, func(c *Capabilities) {
		c.Relays = true
	}},
	{poclCPU, func(c *Capabilities) {
		c.WritesSideBySide = true
		c.KernelsTakeTurns = true
	}},
	{platform("rusticl"), func(c *Capabilities) {
		c.Rank = -2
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

func platform(prefix string) func(*Device) bool {
	return func(d *Device) bool { return strings.HasPrefix(d.Platform, prefix) }
}

func poclRemote(d *Device) bool {
	return d.Platform == pocl && strings.Contains(d.versionText, "pocl-remote")
}

func poclCPU(d *Device) bool { return d.Platform == pocl && d.Type == "cpu" && !poclRemote(d) }

func capabilitiesOf(d *Device) Capabilities {
	var c Capabilities
	for _, row := range drivers {
		if row.matches(d) {
			row.set(&c)
		}
	}
	return c
}

// PlatformCapabilities returns what holds for every device of the platform with a name.
func PlatformCapabilities(name string) Capabilities { return capabilitiesOf(&Device{Platform: name}) }
