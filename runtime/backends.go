package hpart

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/abi"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/drivers"
)

// backends says on which back end each device runs one shape of launch.
//
// It is kept with the shape's plans and measured times. When a build that it was made
// without ends, all three are dropped, so no time is ever taken for another back end's.
type backends struct {
	// For each device: itself on its back end, its kernel if that is native, and if it
	// has a native back end that does not run the shape, the reason.
	devices   []*device.Device
	kernels   []*device.Kernel
	notNative []string
	// local is the local size for which the kernels were asked for.
	local [3]int64
	// pending has the builds that the compiler is at work on. urgent says to wait for
	// them, since no device can run the shape meanwhile.
	pending []*native.Build
	urgent  bool
	// unasked says that a build was not started, since a split gives its device nothing.
	unasked bool
	// err is set if a back end that is pinned cannot be had.
	err error
}

// outdated reports whether better native code has come.
func (b *backends) outdated() bool { return slices.ContainsFunc(b.pending, (*native.Build).Ended) }

// mayRescue reports whether waiting for the compiler could mend a failure to place a launch.
func (b *backends) mayRescue(err error) bool {
	return !b.urgent && (len(b.pending) > 0 || b.unasked) && errors.Is(err, errNoDeviceFits)
}

// A nativeVersion is a kernel's native code for one device, or why it has none.
type nativeVersion struct {
	library *native.Library
	// version is the place of its analysis in the kernel's versions.
	version int
	err     error
}

// nativeVersion returns that of the d-th device.
func (e *engine) nativeVersion(k *loadedKernel, d int) nativeVersion {
	b := k.program.builds[d]
	if e.natives[d] == nil {
		return nativeVersion{}
	}
	if b.forDriver && !e.devices[d].IsNative() {
		return nativeVersion{err: errors.New("its variant has options or a binary for the driver")}
	}
	analysis := b.main.Kernel(k.Name)
	v := nativeVersion{version: slices.Index(k.versions, analysis)}
	v.library = k.program.libraries[analysis]
	if v.library == nil {
		v.library, v.err = e.builder.Library(b.main, analysis)
	}
	if v.library != nil {
		k.program.libraries[analysis] = v.library
	}
	return v
}

// fitBackends gives the call its backends, and returns each device's reason not to take
// part, or "". Before any plan is made, requestNative must follow.
func (c *call) fitBackends(urgent bool) (unfit []string) {
	e, n := c.engine, len(c.engine.devices)
	c.backends = &backends{devices: slices.Clone(e.devices), kernels: make([]*device.Kernel, n), notNative: make([]string, n), urgent: urgent}
	unfit = make([]string, n)
	for d := range unfit {
		if e.natives[d] == nil {
			unfit[d] = c.fitLaunch(d)
			continue
		}
		c.backends.devices[d] = e.natives[d]
		if reason := c.fitNative(d); reason != "" {
			unfit[d] = c.fallBack(d, reason)
		}
	}
	return unfit
}

// fitNative says why native code cannot run the call on a device, or "".
func (c *call) fitNative(d int) string {
	if err := c.kernel.natives[d].err; err != nil {
		return err.Error()
	}
	if c.ragged && c.kernel.SeesGroups {
		return "native code needs work-groups of one size"
	}
	return c.fitLimits(c.engine.natives[d])
}

// fallBack leaves the call to a CPU's driver. It says why that cannot run it either, or "".
func (c *call) fallBack(d int, reason string) string {
	e, b := c.engine, c.backends
	b.devices[d], b.kernels[d], b.notNative[d] = e.devices[d], nil, reason
	if !e.devices[d].IsNative() {
		return c.fitLaunch(d)
	}
	switch pinned := e.options.CPU == BackendNative; {
	case pinned && c.offers(d):
		b.err = fmt.Errorf("the CPU is pinned to native: %s", reason)
	case !pinned && c.kernel.natives[d].err != nil:
		return reason + "; to run it through a driver, " + drivers.InstallPoCL
	}
	return reason
}

// cannotRun returns the error, if any, of a call whose devices have these reasons not to take part.
func (c *call) cannotRun(unfit []string) error {
	if c.backends.err != nil || slices.Contains(unfit, "") {
		return c.backends.err
	}
	return c.engine.noDevice(unfit)
}

// offers reports whether the call's split, if it has one, gives a device anything.
func (c *call) offers(d int) bool { return len(c.split) == 0 || c.split[d] > 0 }

// waitsForBuilds reports whether launches with some split wait for the C compiler.
func (o *Options) waitsForBuilds(split []float64) bool {
	return o.WaitForBuilds || o.CPU == BackendNative || o.Reproducible || len(split) > 0
}

// requestNative finds the native code for the chooser's local size. It reports whether
// any device had to fall back, which may have given it a reason in unfit.
func (ch *chooser) requestNative(unfit []string) (changed bool) {
	b := ch.call.backends
	if b.local == ch.local {
		return false
	}
	b.local = ch.local
	for d, dev := range b.devices {
		if unfit[d] != "" || !dev.IsNative() {
			continue
		}
		code, err := ch.nativeCode(d)
		if err == nil {
			b.kernels[d], err = dev.NativeKernel(code)
		}
		if err != nil {
			unfit[d] = ch.fallBack(d, err.Error())
			changed = true
		}
	}
	return changed
}

var errBuilding = errors.New("its native code is being built")

func (ch *chooser) nativeCode(d int) (*native.Kernel, error) {
	b, v := ch.call.backends, &ch.kernel.natives[d]
	facts, wanted := ch.variant(v.version), ch.offers(d) || b.urgent
	code, build, err := v.library.Request(facts, wanted)
	if build != nil && (wanted && ch.engine.options.waitsForBuilds(ch.split) || b.urgent && code == nil) {
		start := time.Now()
		build.Wait()
		ch.launch.Start = ch.launch.Start.Add(time.Since(start)) // schedulers judge speed by it
		code, build, err = v.library.Request(facts, wanted)
	}
	if build != nil {
		b.pending = append(b.pending, build)
	}
	if failure := v.library.NewFailure(); failure != nil {
		ch.warn(fmt.Sprintf("%s: %v", ch.engine.described[d].Name, failure))
	}
	b.unasked = b.unasked || code == nil && !wanted
	if code == nil {
		return nil, cmp.Or(err, errBuilding)
	}
	return code, nil
}

// variant returns what native code may take for granted in every launch of the call's shape.
func (ch *chooser) variant(version int) abi.Variant {
	facts := abi.Variant{Local: ch.local}
	if ch.engine.options.Reference {
		return facts
	}
	aliased := ch.imageAlias
	for b := range ch.buffers {
		aliased = aliased || len(ch.buffers[b].Members) > 1 && ch.writes(b)
	}
	for i, bounded := range ch.evaluators()[version].Bounded(aliased) {
		if bounded && i < 64 && ch.args[i].size < abi.MaxProvedSize {
			facts.Proved |= 1 << i
		}
	}
	return facts
}

// warn adds a warning that came while the call was being planned.
func (c *call) warn(warning string) {
	c.warnings = append(c.warnings, warning)
	if c.queued() { // any other call logs its warnings when it ends
		c.engine.logf("warning: %s: %s", c.kernel.Name, warning)
	}
}

// kernelOn returns the call's kernel as built for a device.
func (c *call) kernelOn(d int) (*device.Kernel, error) {
	if k := c.backends.kernels[d]; k != nil {
		return k, nil
	}
	return c.kernel.on(d)
}

// isBuilt reports whether kernelOn would return at once.
func (b *backends) isBuilt(p *loadedProgram, d int) bool {
	return b.kernels[d] != nil || p.builds[d].built.Load() != nil
}

// nativeKernels counts those of a program that have native code.
func nativeKernels(p *artifact.Program) (n int) {
	for _, k := range p.Kernels {
		if native.Refusal(k) == nil {
			n++
		}
	}
	return n
}
