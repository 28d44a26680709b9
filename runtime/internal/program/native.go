package program

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/internal/abi"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/drivers"
	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/machine"
	"github.com/hpart/hpart/runtime/internal/policy"
)

var errBuilding = errors.New("its native code is being built")

// UseVariant is part of policy.Code.
func (c *Code) UseVariant(d, variant int) { c.use(d, c.devices[d], variant) }

// library returns that of the variant which a device is to run natively.
func (c *Code) library(d int) *native.Library {
	usual := &c.kernel.natives[d]
	for _, other := range usual.others {
		if other.variant == c.described[d].Variant {
			return other.library
		}
	}
	return usual.library
}

// Specialise is part of policy.Code.
func (c *Code) Specialise(r *policy.Request, local [3]int64, evaluators []*region.Evaluator, leftOut []string) (changed bool) {
	if c.local == local {
		return false
	}
	c.local = local
	for d, on := range c.devices {
		if leftOut[d] != "" || !on.IsNative() {
			continue
		}
		facts := c.proved(r.Launch, evaluators[c.described[d].Variant])
		kernel, err := c.request(r, d, facts)
		if err != nil {
			onNative := c.described[d]
			c.fallBack(r, d, err.Error())
			if c.awaitsNative(d) && isOffered(r, d) {
				c.described[d].Awaited = &onNative
			}
			changed = true
		}
		c.natives[d] = kernel
	}
	return changed
}

// proved returns what native code may take for granted in every launch of the shape.
func (c *Code) proved(l *launch.Launch, evaluator *region.Evaluator) abi.Variant {
	if l.Ragged {
		return abi.Variant{}
	}
	facts := abi.Variant{Local: c.local}
	for i, slot := range l.Slots {
		if l.Args[i].Kind == launch.ImageArg {
			image := l.Memory[slot.Buffer].Image
			facts.KnowFormat(i, image.Order, image.Type, uint32(image.PixelSize))
		}
	}
	if c.machine.Options.Reference {
		return facts
	}
	for i, bounded := range evaluator.Bounded(l.Aliased()) {
		if bounded && i < 64 && l.Args[i].Size < abi.MaxProvedSize {
			facts.Proved |= 1 << i
		}
	}
	return facts
}

// request returns the best native code that a device has for some facts, and may start a
// build of better. It waits for that only if the caller's options or split say so, or if the
// launch is urgent and has no code at all.
func (c *Code) request(r *policy.Request, d int, facts abi.Variant) (*device.Kernel, error) {
	library := c.library(d)
	wanted := isOffered(r, d) || c.urgent
	code, build, err := library.Request(facts, wanted)
	if build != nil && (wanted && c.machine.WaitsForBuilds(r.Split) || c.urgent && code == nil) {
		start := time.Now()
		<-build.Done()
		r.Waited += time.Since(start)
		code, build, err = library.Request(facts, wanted)
	}
	if build != nil {
		c.pending = append(c.pending, build)
	}
	if failure := library.NewFailure(); failure != nil {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s: %v", c.machine.Described[d].Name, failure))
	}
	if code == nil {
		c.unasked = c.unasked || !wanted
		return nil, cmp.Or(err, errBuilding)
	}
	return c.devices[d].NativeKernel(code)
}

// isOffered reports whether a request's split, if it has one, gives a device anything.
func isOffered(r *policy.Request, d int) bool { return len(r.Split) == 0 || r.Split[d] > 0 }

// fallBack leaves a launch that native code cannot run to the CPU's driver, if it has one.
func (c *Code) fallBack(r *policy.Request, d int, reason string) {
	m := c.machine
	c.notNative[d] = reason
	if !m.Devices[d].IsNative() {
		c.useDriver(r, d)
		return
	}
	c.use(d, m.Devices[d], c.kernel.natives[d].variant)
	pinned := m.Options.CPU == machine.PinNative
	if pinned && isOffered(r, d) {
		c.err = fmt.Errorf("the CPU is pinned to native: %s", reason)
	}
	if !pinned && c.kernel.natives[d].err != nil {
		reason += "; to run it through a driver, " + drivers.InstallPoCL
	}
	c.described[d].Unfit = reason
}

// awaitsNative reports whether a device has fallen back only until the C compiler is through.
func (c *Code) awaitsNative(d int) bool { return c.notNative[d] == errBuilding.Error() }

// AwaitNative is part of policy.Code. A driver builds all of a program's kernels at once, and the
// C compiler one by one, so the kernels share the time that they may wait.
func (c *Code) AwaitNative(r *policy.Request) bool {
	awaited := &c.kernel.Program.awaitedNative
	patience := expectedBuild() - time.Duration(awaited.Load())
	if patience <= 0 {
		return false
	}
	start := time.Now()
	select {
	case <-c.nativeBuilt():
	case <-time.After(patience):
	}
	waited := time.Since(start)
	awaited.Add(int64(waited))
	r.Waited += waited
	return c.Outdated()
}

// nativeBuilt returns a channel that is closed when the first pending build ends, or nil if there is none.
func (c *Code) nativeBuilt() <-chan struct{} {
	if len(c.pending) == 0 {
		return nil
	}
	return c.pending[0].Done()
}

// CouldWait is part of policy.Code.
func (c *Code) CouldWait() bool { return len(c.pending) > 0 || c.unasked }

// Outdated is part of policy.Code.
func (c *Code) Outdated() bool { return slices.ContainsFunc(c.pending, (*native.Build).Ended) }

// Backend reports whether a device runs the shape as native code. If it has that back end and
// does not use it, it also says why.
func (c *Code) Backend(d int) (isNative bool, notNative string) {
	return c.devices[d].IsNative(), c.notNative[d]
}
