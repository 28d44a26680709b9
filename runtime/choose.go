package hpart

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/features"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/schedule"
	"github.com/hpart/hpart/runtime/internal/tune"
)

// A choice is all that is decided for one shape of launch.
type choice struct {
	plan          *plan.Plan
	local         [3]int64
	localChoice   launch.LocalChoice
	probes        []region.Probes
	reason        string
	buildFailures []string
	backends      *backends
	// For each device:
	kernels []*device.Kernel
	leftOut []string
	parts   []*device.Device // nil, or for a device that uses all its cores

	// learner is nil unless measured times may correct this choice.
	learner *learner
	trial   bool

	// checked has the contents of buffers with which the shape last passed checkOverruns.
	checked atomic.Pointer[[]region.Probes]
	// failures counts the launches in a row in which a device failed.
	failures atomic.Int32
}

// A chooser makes a choice.
type chooser struct {
	*call
	*choice
	launchShape region.Launch
	evaluator   *region.Evaluator
	usable      []int
	forecast    *model.Forecast // for the usable devices
	whole       bool            // the launch cannot be split
	unread      bool            // the host's copy of its buffers may be stale, or changing

	evaluated      []*region.Evaluator
	evaluatedLocal [3]int64
}

// commonGroup is the work-group size to aim at when all devices need the same.
const commonGroup = 256

// choose plans the call on the devices that have no reason in banned. A device
// that turns out to lack room, or fails to build, is left out and the rest try again.
func (c *call) choose(banned []string) (*choice, error) {
	ch, err := c.chooseAmong(c.fitBackends(false), banned)
	if c.backends.mayRescue(err) {
		return c.chooseAmong(c.fitBackends(true), banned)
	}
	return ch, err
}

func (c *call) chooseAmong(unfit, banned []string) (*choice, error) {
	e := c.engine
	ch := &chooser{call: c, choice: &choice{backends: c.backends, leftOut: unfit, kernels: make([]*device.Kernel, len(e.devices))}}
	for d, reason := range banned {
		ch.leftOut[d] = cmp.Or(reason, unfit[d])
	}
	for groupLimit := int64(commonGroup); ; {
		ch.usable, ch.forecast = ch.usable[:0], nil
		for d, reason := range ch.leftOut {
			if reason == "" {
				ch.usable = append(ch.usable, d)
			}
		}
		if err := c.cannotRun(ch.leftOut); err != nil {
			return nil, err
		}
		ch.chooseLocal(groupLimit)
		if !c.stateIsHeld() && ch.needsWarp() && e.keepToWarps(ch.leftOut) {
			continue
		}
		if ch.requestNative(ch.leftOut) {
			continue
		}
		ch.parts = c.limited()
		err := ch.makePlan()
		if noRoom := (*plan.NoRoom)(nil); errors.As(err, &noRoom) {
			ch.leftOut[noRoom.Device] = noRoom.Reason
			continue
		} else if err != nil {
			return nil, err
		}
		if !ch.build() {
			continue
		}
		if limit := ch.groupLimit(); c.localChoice != ch.choice.localChoice && limit < ch.local[0]*ch.local[1]*ch.local[2] {
			groupLimit = limit
			continue
		}
		if c.kernel.KeepsState && !ch.holdState() {
			continue
		}
		ch.learner = ch.newLearner()
		return ch.choice, nil
	}
}

// stateIsHeld reports whether the kernel uses program-scope variables that are already on a device.
func (c *call) stateIsHeld() bool { return c.kernel.KeepsState && c.kernel.program.stateOn.Load() != 0 }

// holdState ties the program's variables to the plan's device, unless another
// launch has just tied them elsewhere.
func (ch *chooser) holdState() bool {
	d := int32(slices.IndexFunc(ch.plan.Devices, func(d schedule.Assignment) bool { return d.Depth > 0 }))
	state := &ch.kernel.program.stateOn
	return state.CompareAndSwap(0, d+1) || state.Load() == d+1
}

// chooseLocal gives a kernel that can see its local size one for all devices.
func (ch *chooser) chooseLocal(limit int64) {
	ch.local, ch.choice.localChoice = ch.shape.Local, ch.call.localChoice
	if ch.call.localChoice == launch.Free && (ch.kernel.SeesGroups || ch.engine.options.Reproducible) {
		ch.choice.localChoice = launch.Fixed
		for dim := range ch.shape.Dims {
			size := min(limit, ch.shape.Global[dim])
			for _, d := range ch.usable {
				info := ch.call.backends.devices[d].Info
				limit = min(limit, max(info.MaxGroup, 1))
				size = min(size, limit, max(info.MaxLocal[dim], 1))
			}
			for ch.shape.Global[dim]%size != 0 {
				size--
			}
			ch.local[dim], limit = size, limit/size
		}
	}
	ch.launchShape = ch.shape
	ch.launchShape.Local = ch.local
}

// groupLimit returns the largest work-group that all built kernels are sure to run.
func (ch *chooser) groupLimit() int64 {
	limit := int64(commonGroup)
	for _, k := range ch.kernels {
		if k != nil {
			limit = min(limit, k.MaxGroup)
		}
	}
	return limit
}

// evaluators returns one for each version of the kernel, none of which has read a buffer.
func (ch *chooser) evaluators() []*region.Evaluator {
	if ch.evaluated == nil || ch.evaluatedLocal != ch.launchShape.Local {
		ch.evaluated, ch.evaluatedLocal = nil, ch.launchShape.Local
		for _, version := range ch.kernel.versions {
			ch.evaluated = append(ch.evaluated, region.New(version, &ch.launchShape))
		}
	}
	for _, evaluator := range ch.evaluated {
		evaluator.Reset()
	}
	return ch.evaluated
}

// request returns what planning needs, but for the devices and the policy.
func (ch *chooser) request() *plan.Request {
	k, opts := ch.kernel, &ch.engine.options
	request := &plan.Request{
		Kernel: k.Kernel, Launch: &ch.launchShape, Evaluators: ch.evaluators(), FreeLocal: ch.choice.localChoice == launch.Free,
		Buffers: slices.Clone(ch.buffers), Blind: opts.Reference || ch.ragged, Wary: opts.Discrete, Tuning: ch.engine.tuning,
	}
	for b := range request.Buffers {
		buffer := &request.Buffers[b]
		buffer.Members, buffer.Aligned = slices.Clone(buffer.Members), buffer.Aligned && !ch.imageAlias
	}
	ch.evaluator, request.OnePiece = request.Evaluators[0], ch.blocker() != ""
	return request
}

func (ch *chooser) makePlan() error {
	consulted, err := ch.checkOverruns()
	if err != nil {
		return err
	}
	ch.checked.Store(&consulted)
	request := ch.request()
	if reason := ch.blocker(); reason != "" {
		ch.whole = true
		return ch.planOnOne(request, reason)
	}
	shares, err := ch.shares(request)
	if err != nil {
		return err
	}
	if ch.planSlivers(request, shares) {
		return nil
	}
	err = ch.planShares(request, shares)
	if obstacle := (*plan.Obstacle)(nil); errors.As(err, &obstacle) {
		ch.whole = true
		return ch.planOnOne(request, obstacle.Reason)
	}
	if err == nil && ch.cutTooCoarsely() {
		return ch.planOnOne(request, "the range cannot be cut finely enough for a split to gain")
	}
	return err
}

// cutTooCoarsely reports whether rounding the model's shares to whole work-groups
// has given a slow device so much that the fastest would do better alone.
func (ch *chooser) cutTooCoarsely() bool {
	p, f := ch.plan, ch.forecast
	if f == nil || len(p.Pieces) == 1 || p.Policy == schedule.Dynamic || p.Policy == schedule.Guided {
		return false
	}
	shares := ch.planned(ch.usable)
	return slices.Max(shares) < 1 && f.Seconds(shares) > f.Devices[f.Fastest()].Seconds(1)
}

// planned returns the shares that the plan starts some devices with.
func (ch *choice) planned(devices []int) []float64 {
	p, shares := ch.plan, make([]float64, len(devices))
	for i, d := range devices {
		shares[i] = float64(p.Starts[p.Devices[d].End]-p.Starts[p.Devices[d].First]) / float64(p.Starts[len(p.Pieces)])
	}
	return shares
}

// planSlivers tries to add to the model's shares a sliver for each device that it
// only just left out. One that turns out faster than predicted then steals its way
// to a real share, in the very first call.
func (ch *chooser) planSlivers(request *plan.Request, shares []float64) bool {
	const (
		maxDevices = 8    // beyond which one more makes little difference
		minShare   = 0.03 // that it must be able to take
		nearMiss   = 1.1  // the most that the model may expect of the mix
	)
	f := ch.forecast
	if f == nil || request.Policy != schedule.Steal || len(shares) > maxDevices || !slices.Contains(shares, 0) {
		return false
	}
	seconds, with := f.Seconds(shares), slices.Clone(shares)
	inTime := func(i int, share float64) bool { return f.Devices[i].Seconds(share) < seconds/2 }
	for i := range shares {
		fair := seconds / (seconds + f.Devices[i].Seconds(1))
		if shares[i] > 0 || fair < minShare || !inTime(i, tune.Sliver) {
			continue
		}
		mix := slices.Clone(shares)
		for j := range mix {
			mix[j] *= 1 - fair/2
		}
		if mix[i] = fair / 2; f.Seconds(mix) < nearMiss*seconds {
			with[i] = tune.Sliver
		}
	}
	if slices.Equal(with, shares) {
		return false
	}
	defer ch.evaluators()
	defer ch.showContents(false)
	if ch.planShares(request, with) != nil || ch.plan.Policy != schedule.Steal {
		return false
	}
	for i, share := range ch.planned(ch.usable) {
		if with[i] != shares[i] && !inTime(i, share) {
			return false
		}
	}
	return true
}

// blocker says why the launch must run in one piece, or "".
func (ch *chooser) blocker() string {
	switch {
	case ch.engine.options.Reference:
		return "a reference run"
	case len(ch.kernel.Blockers) > 0:
		return ch.kernel.Blockers[0].String()
	case ch.kernel.KeepsState || ch.kernel.NeedsWarp:
		return fmt.Sprintf("%s: the kernel depends on the device that runs it", ch.kernel.Pos)
	case ch.ragged:
		return "the global size is not a multiple of the local size"
	case ch.imageAlias:
		return "an image shares memory with another argument, and one of them is written"
	}
	return ch.race()
}

// planOnOne plans the launch on the best single device.
func (ch *chooser) planOnOne(request *plan.Request, reason string) error {
	if on := int(ch.kernel.program.stateOn.Load()) - 1; ch.kernel.KeepsState && on >= 0 {
		if ch.leftOut[on] != "" {
			return fmt.Errorf("its program-scope variables are on %s, which cannot run it: %s", ch.engine.described[on].Name, ch.leftOut[on])
		}
		ch.usable = []int{on}
	}
	best := 0
	switch {
	case len(ch.usable) == 1 || ch.engine.options.Reference:
	case len(ch.split) > 0:
		for i, d := range ch.usable {
			if ch.split[d] > ch.split[ch.usable[best]] {
				best = i
			}
		}
	case ch.kernel.KeepsState && ch.warpDevice() >= 0:
		// The program's other kernels must follow its variables, and one may need a warp.
		best = ch.warpDevice()
	default:
		if err := ch.predict(); err != nil {
			return err
		}
		best = ch.forecast.Fastest()
	}
	shares := make([]float64, len(ch.usable))
	shares[best], ch.reason = 1, "one device: "+reason
	return ch.planShares(request, shares)
}

func (ch *chooser) predict() error {
	if ch.forecast != nil {
		return nil
	}
	devices := make([]model.Device, len(ch.usable))
	for i, d := range ch.usable {
		devices[i] = ch.modelDevice(d)
	}
	var err error
	ch.forecast, err = ch.predictOn(devices)
	return err
}

func (ch *chooser) predictOn(devices []model.Device) (*model.Forecast, error) {
	m, err := ch.kernel.program.model()
	if err != nil {
		return nil, err
	}
	memory := make([]features.Memory, len(ch.args))
	for _, buffer := range ch.buffers {
		for _, member := range buffer.Members {
			if buffer.Pinned {
				memory[member.Param] = features.Pinned
			}
		}
	}
	vector := features.Extract(ch.kernel.versions[0], &ch.launchShape, ch.evaluator, memory)
	if !ch.unread {
		ch.localise(&vector)
	}
	forecast := m.Predict(&vector, devices)
	return &forecast, nil
}

var policies = map[Scheduler]schedule.Policy{Auto: schedule.Steal, Static: schedule.Static, Dynamic: schedule.Dynamic, HGuided: schedule.Guided}

// shares returns a weight for each usable device, and sets the request's policy.
func (ch *chooser) shares(request *plan.Request) ([]float64, error) {
	request.Policy = policies[ch.scheduler]
	shares := make([]float64, len(ch.usable))
	if len(shares) == 1 {
		ch.reason = "the only usable device"
		return []float64{1}, nil
	}
	if len(ch.split) > 0 {
		for i, d := range ch.usable {
			shares[i] = ch.split[d]
		}
		if ch.reason = "the split was given"; slices.Max(shares) > 0 {
			return shares, nil
		}
	}
	if err := ch.predict(); err != nil {
		return nil, err
	}
	f := ch.forecast
	if request.Policy == schedule.Dynamic || request.Policy == schedule.Guided {
		// A device takes part if it could finish a packet before the best has done it all.
		best := f.Fastest()
		for i := range f.Devices {
			if i == best || f.Devices[i].Seconds(1.0/32) < f.Devices[best].Seconds(1) {
				shares[i] = 1 / max(f.Devices[i].Work, 1e-12)
			}
		}
		ch.reason = "packets from a queue"
		return shares, nil
	}
	if shares = f.Shares(); f.Seconds(shares) < tune.WorthStealing {
		request.Policy = schedule.Static
	}
	ch.reason = "the model's choice"
	return shares, nil
}

// smallLaunch is the bytes below which it is cheaper to move all of a buffer
// than to look in the others for which part is needed.
const smallLaunch = 256 << 10

func (ch *chooser) planShares(request *plan.Request, shares []float64) (err error) {
	sum, bytes, active, moves := 0.0, int64(0), 0, false
	for _, share := range shares {
		sum += share
	}
	request.Devices = make([]plan.Device, len(ch.engine.devices))
	for i, d := range ch.usable {
		dev := ch.call.backends.devices[d]
		if ch.parts != nil && ch.parts[d] != nil {
			dev = ch.parts[d]
		}
		perUnit := int64(256) // a GPU hides latency only with many work-items a unit
		if dev.Info.Type == "cpu" {
			perUnit = 16
		}
		request.Devices[d] = plan.Device{
			Share: shares[i] / sum, InPlace: dev.InPlace, Reaches: dev.HostAccess != device.NoHostAccess,
			MinItems: int64(dev.Info.ComputeUnits) * max(perUnit, ch.local[0]*ch.local[1]*ch.local[2]),
			Memory:   dev.Info.Memory / 10 * 9, MaxAllocation: dev.Info.MaxAllocation, ConstantMemory: dev.Info.ConstantMemory,
		}
		if shares[i] > 0 {
			active, moves = active+1, moves || !dev.InPlace
		}
	}
	for _, buffer := range ch.buffers {
		bytes += buffer.Size
	}
	// What the analysis reads in a buffer has to be read again at every launch.
	if active > 1 || moves && bytes > smallLaunch {
		ch.showContents(true)
		request.Evaluators = ch.evaluators()
	}
	request.Tiling = ch.tiling(request.Policy, shares)
	ch.plan, err = plan.Build(request)
	ch.probes = nil
	for _, evaluator := range request.Evaluators {
		if probes := evaluator.Probes(); probes.Len() > 0 {
			ch.probes = append(ch.probes, probes)
		}
	}
	return err
}

// build builds the kernel, in parallel, for the devices in the plan. It reports
// whether all succeeded, and leaves out those that did not.
func (ch *chooser) build() bool {
	failures := make([]error, len(ch.kernels))
	var group sync.WaitGroup
	for d, part := range ch.plan.Devices {
		switch {
		case part.Depth == 0:
		case ch.call.backends.isBuilt(ch.kernel.program, d):
			ch.kernels[d], failures[d] = ch.kernelOn(d)
		default:
			group.Go(ch.engine.devices[d].BuildCopyKernels)
			group.Go(func() {
				defer ch.engine.learning.noteBuild(time.Now())
				ch.kernels[d], failures[d] = ch.kernel.on(d)
			})
		}
	}
	group.Wait()
	for d, err := range failures {
		if err != nil {
			ch.leftOut[d] = err.Error()
			ch.buildFailures = append(ch.buildFailures, fmt.Sprintf("%s: %v", ch.engine.described[d].Name, err))
		}
	}
	return cmp.Or(failures...) == nil
}

// on returns the kernel as built by a device's driver.
func (k *loadedKernel) on(d int) (*device.Kernel, error) {
	program, err := k.program.builds[d].run()
	if err != nil {
		return nil, err
	}
	return program.Kernel(k.Name)
}
