package policy

import (
	"cmp"
	"slices"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/launch"
)

// decide is Kernel.Decide for the shape that leaves out no device for a failure.
func (s *shape) decide(r *Request, d *Decision) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh(r)
	sound, err := s.withoutFailures(r)
	if err != nil {
		return err
	}
	if sound != s {
		sound.mu.Lock()
		defer sound.mu.Unlock()
		sound.refresh(r)
	}
	*d = Decision{
		Local: sound.local, LocalChoice: sound.localChoice, Code: sound.code, LeftOut: sound.leftOut,
		Lead: -1, shape: sound, root: s, epoch: sound.epoch, pace: 1,
	}
	if sound.comesHome {
		return nil
	}
	return sound.choose(r, d)
}

// refresh starts a shape's learning, if it is new or the policy has been told to forget.
func (s *shape) refresh(r *Request) {
	epoch := s.policy.epoch.Load()
	if s.epoch == epoch {
		return
	}
	s.learned = learned{epoch: epoch, timedAt: r.Now}
	s.streaks.end(func(int) bool { return true })
	if s.comesHome {
		return
	}
	taught := s.taughtLayout(r)
	switch {
	case s.resident:
		s.beginPlacement(r, taught)
	case taught != nil:
		s.latest = taught
	default:
		s.latest = cmp.Or(s.timedLayout(r), s.modelled[0])
	}
}

// choose finds the launch a layout, and sees that its plan holds and its code is built.
func (s *shape) choose(r *Request, d *Decision) error {
	s.launches++
	d.number = s.launches
	var l *layout
	looping := true
	if s.resident {
		l, looping = s.place(r, d)
	} else {
		l = s.repeat(r, d)
	}
	if l == nil {
		return nil
	}
	if err := s.followContents(r, l); err != nil {
		return err
	}
	if err := s.build(r, l); err != nil {
		return err
	}
	d.layout = l
	d.Plan = l.plan
	d.Targets = l.targets
	d.Reason = l.reason
	d.Tactic = l.tactic
	if s.resident {
		d.Stages = s.stagesOf(r, l)
	}
	if d.Stages == nil {
		s.regroup(r, d, looping)
	}
	d.Timed = d.Timed || s.lacksTimesToSave(d)
	if d.Timed {
		s.record.describe(s, r.Launch)
	}
	return nil
}

// repeat returns the layout for a launch on the host's data.
func (s *shape) repeat(r *Request, d *Decision) *layout {
	if !s.adapts {
		return s.latest
	}
	if l := s.searched(r, d); l != nil {
		return l
	}
	// Times are wanted for starting the search, and if there is none only for saving.
	const first, often, seldom = 8, 4, 256
	d.Timed = s.launches <= first || s.launches%often == 0 && (!s.untunable || s.launches < seldom) || s.launches%seldom == 0
	return s.latest
}

// build waits for a layout's code, which only that of a trial is sure to have.
func (s *shape) build(r *Request, l *layout) error {
	if l.built {
		return nil
	}
	if s.shouldAwaitNative(r, l) && s.code.AwaitNative(r) {
		return errOutdated
	}
	if !s.code.Build(r, l.targets) || s.code.Outdated() {
		return errOutdated
	}
	for _, t := range l.targets {
		if !s.takesLocal(r.Launch, t.Device) {
			s.kernel.groupLimit.Store(s.code.MaxGroup(t.Device))
			return errOutdated
		}
		if !s.holdState(t.Device) {
			return errOutdated
		}
	}
	l.built = true
	return nil
}

// shouldAwaitNative reports whether a layout needs a driver's build, and would give way to native
// code that is being built. The launch has to wait in any case, and that driver's build would only
// take cores from the C compiler, and then serve a few slow calls.
func (s *shape) shouldAwaitNative(r *Request, l *layout) bool {
	if !s.needsBuild(l) {
		return false
	}
	for d := range s.devices {
		awaited := s.devices[d].Awaited
		if awaited == nil {
			continue
		}
		standsIn := len(l.targets) == 1 && l.targets[0].Device == d
		// Resident data may keep a launch on a device that is slower.
		if standsIn || !s.resident && s.planner(r).wouldBeFastest(awaited) {
			return true
		}
	}
	return false
}

// needsBuild reports whether some target of a layout has no code yet.
func (s *shape) needsBuild(l *layout) bool {
	return slices.ContainsFunc(l.targets, func(t Target) bool { return !s.code.Ready(t.Device) })
}

// isReady reports whether build would neither wait nor fail. If not, it starts what is missing.
func (s *shape) isReady(bound *launch.Launch, l *layout) bool {
	ready := true
	for i := 0; i < len(l.targets) && !l.built; i++ {
		d := l.targets[i].Device
		if !s.code.Ready(d) {
			s.code.Prepare(d)
			ready = false
		}
		ready = ready && s.takesLocal(bound, d)
	}
	return ready
}

// Observe takes in the time of a launch that was Timed, and in which no device failed.
func (d *Decision) Observe(sample *Sample) {
	s := d.shape
	s.mu.Lock()
	defer s.mu.Unlock()
	if d.epoch != s.epoch {
		return
	}
	seconds := sample.Seconds
	if s.resident {
		s.addLatencies(d.Targets, sample.Times)
		seconds = slices.Max(sample.Times)
	}
	if d.groups != nil {
		s.observeGroup(d, seconds)
		return
	}
	if d.size == 0 && d.Tactic == model.NoTactic {
		s.record.add(d, sample)
	}
	if s.resident {
		s.placement.observe(d.layout, seconds)
	} else {
		s.elapse(d, seconds)
		s.noteTiming(d, sample)
	}
	if d.step != nil && s.search != nil {
		s.observeStep(d, sample)
	}
}

// addLatencies adds to the times of kernels what their devices take to start them.
func (s *shape) addLatencies(targets []Target, times []float64) {
	for i, t := range targets {
		times[i] += s.latency(t.Device)
	}
}

func (s *shape) latency(d int) float64 {
	network := s.policy.Network()
	if network == nil {
		return 0
	}
	return network.Platform.Place(network.Places[d]).Launch
}

// elapse counts the time of a call on the host's data, and of the untimed ones before it. A first
// call may have built and allocated, so it counts for no more than the model could be wrong by.
func (s *shape) elapse(d *Decision, seconds float64) {
	const doubt = 4
	if d.number == 1 {
		seconds = min(seconds, doubt*s.predicted())
	} else {
		s.fastest = min(cmp.Or(s.fastest, seconds), seconds)
	}
	s.elapsed += seconds * float64(max(d.number-s.elapsedTo, 1))
	s.elapsedTo = d.number
}

// predicted returns the model's time on the fastest device, or 0 if it was not asked.
func (s *shape) predicted() float64 {
	if s.forecast == nil {
		return 0
	}
	return s.forecast.Devices[s.forecast.Fastest()].Seconds(1)
}
