package program

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/machine"
	"github.com/hpart/hpart/runtime/internal/measured"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/policy"
)

// A Code is a kernel's code for one shape of launch. It implements policy.Code, whose methods
// are documented there.
type Code struct {
	kernel  *Kernel
	machine *machine.Machine

	// For each device: what the policy is told; itself on its back end; its kernel if that is
	// native; and if it has a native back end that does not run the shape, the reason.
	described []policy.Device
	devices   []*device.Device
	natives   []*device.Kernel
	notNative []string

	// local is the local size for which native code was asked for.
	local [3]int64
	// pending has the builds that the C compiler is at work on. urgent says to wait for them.
	pending []*native.Build
	urgent  bool
	// unasked says that a build was not started, since a split gives its device nothing.
	unasked bool
	err     error
}

// NewCode settles on which back end each device would run a request's launch.
func (k *Kernel) NewCode(r *policy.Request, urgent bool) policy.Code {
	m := k.Program.machine
	n := len(m.Devices)
	c := &Code{
		kernel: k, machine: m, urgent: urgent,
		described: make([]policy.Device, n), devices: make([]*device.Device, n),
		natives: make([]*device.Kernel, n), notNative: make([]string, n),
	}
	for d := range n {
		if m.Natives[d] == nil {
			c.useDriver(r, d)
		} else if reason := c.fitNative(r, d); reason != "" {
			c.fallBack(r, d, reason)
		} else {
			c.use(d, m.Natives[d], k.natives[d].variant)
			for _, other := range k.natives[d].others {
				c.described[d].OtherVariants = append(c.described[d].OtherVariants, other.variant)
			}
		}
	}
	return c
}

// use puts a device on a back end.
func (c *Code) use(d int, on *device.Device, variant int) {
	info := on.Info
	c.devices[d] = on
	c.described[d] = policy.Device{
		Calibration: c.machine.Calibration(d, on),
		Variant:     variant,
		Limits: plan.Device{
			InPlace: on.InPlace, AddressesPinned: on.HostAccess != device.NoHostAccess,
			Memory: info.Memory / 10 * 9, MaxAllocation: info.MaxAllocation, ConstantMemory: info.ConstantMemory,
		},
		Memory: c.machine.Described[d].Listed.Memory, Capacity: c.machine.Capacity(d),
		Units: info.ComputeUnits, MaxGroup: info.MaxGroup, MaxLocal: info.MaxLocal, Integrated: info.UnifiedMemory,
	}
}

func (c *Code) useDriver(r *policy.Request, d int) {
	own := &c.kernel.drivers[d]
	c.use(d, c.machine.Devices[d], own.variant)
	c.described[d].Unfit = c.fitDriver(r, d)
	if own.ended.Load() && own.err != nil {
		c.described[d].Failed = own.err.Error()
	}
}

// Devices is part of policy.Code.
func (c *Code) Devices() []policy.Device { return c.described }

// Err is part of policy.Code.
func (c *Code) Err() error { return c.err }

// Build is part of policy.Code. It builds on several devices in parallel, and gives up on them
// if native code comes first: a driver can take several times as long as the C compiler.
func (c *Code) Build(r *policy.Request, targets []policy.Target) bool {
	var builds []<-chan struct{}
	for _, t := range targets {
		if !c.Ready(t.Device) {
			builds = append(builds, c.kernel.startBuild(t.Device))
		}
	}
	for _, built := range builds {
		select {
		case <-built:
		case <-c.nativeBuilt():
			return false
		}
	}
	ok := true
	for _, t := range targets {
		if _, err := c.Kernel(t.Device); err != nil {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s: %v", c.machine.Described[t.Device].Name, err))
			ok = false
		} else if c.natives[t.Device] == nil {
			c.kernel.drivers[t.Device].used.Store(true)
		}
	}
	return ok
}

// Kernel returns a device's code, for which it may have to wait.
func (c *Code) Kernel(d int) (*device.Kernel, error) {
	if k := c.natives[d]; k != nil {
		return k, nil
	}
	own := c.kernel.onDriver(d)
	return own.kernel, own.err
}

// Device returns the device, or the part of one, that runs a target.
func (c *Code) Device(t policy.Target) *device.Device {
	whole := c.devices[t.Device]
	if t.Cores == 0 {
		return whole
	}
	return cmp.Or(c.machine.Part(whole, t.Cores), whole)
}

// Ready is part of policy.Code.
func (c *Code) Ready(d int) bool { return c.MaxGroup(d) > 0 }

// MaxGroup is part of policy.Code.
func (c *Code) MaxGroup(d int) int64 {
	if k := c.natives[d]; k != nil {
		return k.MaxGroup
	}
	if c.devices[d].IsNative() || c.described[d].Unfit != "" {
		return 0
	}
	if own := c.kernel.ifBuilt(d); own != nil && own.err == nil {
		return own.kernel.MaxGroup
	}
	return 0
}

// Prepare is part of policy.Code. A CPU whose native code is on its way needs no other.
func (c *Code) Prepare(d int) {
	if !c.Ready(d) && !c.awaitsNative(d) {
		c.kernel.prepare(d)
	}
}

// firstTransfer estimates the seconds for making a device's queues and pinning its staging memory.
const firstTransfer = 5e-3

// Setup is part of policy.Code.
func (c *Code) Setup(d int) (build, firstRun float64) {
	own := &c.kernel.drivers[d]
	switch {
	case c.Ready(d):
	case c.awaitsNative(d) || own.ended.Load():
		return math.Inf(1), 0
	default:
		build = expectedBuild().Seconds()
	}
	switch on := c.devices[d]; {
	case on.IsNative() || own.used.Load():
	case on.Info.Type == "cpu":
		firstRun = measured.FirstCompile
	case on.Allocations() == 0:
		firstRun = firstTransfer
	}
	return build, firstRun
}

// OwnLocal is part of policy.Code.
func (c *Code) OwnLocal(d int, slice region.Slice) [3]int64 {
	local, _ := device.OwnLocal(c.kernel.Kernel.Kernel, c.devices[d].Info, c.MaxGroup(d), slice)
	return local
}

// CoreCounts is part of policy.Code.
func (c *Code) CoreCounts(d int) []int { return slices.Clip(c.machine.CoreCounts(c.devices[d])) }

// LimitCores is part of policy.Code.
func (c *Code) LimitCores(d, most int) int {
	if part := c.machine.Part(c.devices[d], most); part != nil {
		return part.Info.ComputeUnits
	}
	return 0
}
