package tune

// This file finds the calls that are slower than later ones will be, and so do not count.

// noteFirstUse reports whether one of a step's first calls may have paid for something that later
// ones will not: drivers compile, allocate and pin at first use. It marks the devices as having run.
func (t *Tuner) noteFirstUse(m *mix, s *Sample) (cold bool) {
	// Pools of memory fill over up to fillingCalls, each under fillingRatio times the one before.
	// A plan that allocates at every call does not get faster, and so is charged for it.
	const fillingCalls, fillingRatio = 3, 0.8
	step := m.step
	filling := step.runs == 1 || step.runs <= fillingCalls && s.Seconds < fillingRatio*step.lastSeconds
	step.lastSeconds = s.Seconds
	for i, d := range m.devices {
		if filling && t.wasSlowedByAllocating(m, i, s) {
			cold = true
		}
		if s.Shares[d] == 0 || step.runs > 1 {
			continue
		}
		if t.wasSlowInNewStep(m, i, s) {
			cold = true
		}
		t.hasRun[t.owner(d)] = true
	}
	return cold
}

// wasSlowedByAllocating reports whether a mix's i-th device allocated, and took much of the
// call and longer than its line says.
func (t *Tuner) wasSlowedByAllocating(m *mix, i int, s *Sample) bool {
	const slow = 1.3
	d := m.devices[i]
	l := &m.lines[i]
	if s.Allocated == nil || !s.Allocated[d] || !l.measured {
		return false
	}
	expected := min(l.at(s.Shares[d]), max(l.seconds, t.Devices[d].at(s.Shares[d])))
	return s.Times[d] > s.Seconds/2 && s.Times[d] > slow*expected
}

// wasSlowInNewStep reports whether a mix's i-th device was suspiciously slow in a step's first call.
func (t *Tuner) wasSlowInNewStep(m *mix, i int, s *Sample) bool {
	const (
		// A device's very first run is suspect if it takes over firstRunPart of a call.
		firstRunPart = 0.25
		// A later one is suspect from verySlow times its line. With a share that has grown by over
		// muchLarger it is from slow times, since staging memory may have been pinned for it.
		verySlow, slow, muchLarger = 1.8, 1.1, 4
		// Pinning explains no more than so many seconds.
		mostPinning = 30e-3
	)
	d := m.devices[i]
	l := &m.lines[i]
	if !t.hasRun[t.owner(d)] {
		return s.Times[d] > firstRunPart*t.deviceSeconds()
	}
	if t.rechecking && m == t.challenger {
		return false // a recheck is expected to be slow, and each of its calls is dear
	}
	limit := verySlow
	if len(m.devices) > 1 && s.Shares[d] > muchLarger*l.share {
		limit = slow
	}
	delayedCall := s.Times[d] > slow*min(m.step.Seconds, t.best.seconds)
	expected := l.at(s.Shares[d])
	return delayedCall && s.Times[d] > limit*expected && s.Times[d] < limit*expected+mostPinning
}

// noteWarmUp reports whether a brief call of the challenger may be slow only because other devices
// ran before it: threads wake and caches fill over a few calls. Such a call lengthens a first trial.
// switched says that the call before was another mix's.
func (t *Tuner) noteWarmUp(s *Sample, switched bool) bool {
	const (
		// A warm-up takes at most slowest times the best mix's time, and at most falling
		// times the call before. In a retrial, both limits on the best's time are raised by retrialSlack.
		slowest, falling, retrialSlack = 2.5, 0.95, 1.15
	)
	m := t.challenger
	best := t.best.seconds
	switch {
	case m.losses > 0 && (switched || !t.addsDevice(m)):
		// A retrial skips its first call whatever that took: to skip only slow ones would flatter the mix.
		t.warmUpSeconds = s.Seconds
		return switched && best < briefCall
	case m.losses > 0:
		best *= retrialSlack
	case len(m.devices) > len(t.best.devices) && t.addedDevicesWereEarly(s):
		return false
	}
	slower := s.Seconds >= best && s.Seconds <= slowest*best
	if best > briefCall || !slower || s.Seconds > falling*t.warmUpSeconds {
		t.warmUpSeconds = 0
		return false
	}
	t.warmUpSeconds = s.Seconds
	t.trialBeganAt++
	return true
}
