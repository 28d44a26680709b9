package policy

import (
	"cmp"
	"errors"
	"slices"
)

// GiveUpAfter is how many launches in a row must see a device fail before their shape stops
// being offered to it.
const GiveUpAfter = 3

// failures is what a shape knows of the devices that have failed it.
type failures struct {
	// counts has each device's failures in a row, and reasons the latest.
	counts  []int
	reasons []string
	// without is the shape that leaves out the devices with a reason in avoided.
	without *shape
	avoided []string
}

// withoutFailures returns s, or a shape like it that leaves out the devices which have failed
// this launch. Those that keep failing are left out too, unless no other is left.
func (s *shape) withoutFailures(r *Request) (*shape, error) {
	if s.comesHome {
		return s, nil
	}
	if avoided := s.avoided(r); avoided != nil {
		other, err := s.without(r, avoided)
		var none *NoDevice
		if !errors.As(err, &none) {
			return other, err
		}
	}
	if r.Failed == nil {
		return s, nil
	}
	return s.without(r, r.Failed)
}

// avoided returns r.Failed with the reasons of the devices that keep failing, or nil if none does.
func (s *shape) avoided(r *Request) (reasons []string) {
	if s.policy.Reproducible || s.stateDevice() >= 0 {
		return nil
	}
	for _, d := range s.usable {
		reason := ""
		if s.failures.counts != nil && s.failures.counts[d] >= GiveUpAfter {
			reason = s.failures.reasons[d]
		} else if s.resident {
			reason = r.Resident.Unsound(d)
		}
		if reason == "" {
			continue
		}
		if reasons == nil {
			reasons = make([]string, len(s.devices))
			copy(reasons, r.Failed)
		}
		reasons[d] = cmp.Or(reasons[d], reason)
	}
	return reasons
}

func (s *shape) without(r *Request, reasons []string) (*shape, error) {
	f := &s.failures
	alike := func(a, b string) bool { return (a == "") == (b == "") }
	if f.without != nil && slices.EqualFunc(f.avoided, reasons, alike) && !f.without.code.Outdated() {
		return f.without, nil
	}
	other, err := s.kernel.newShape(r, reasons, false)
	if err != nil {
		return nil, err
	}
	f.without = other
	f.avoided = slices.Clone(reasons)
	return other, nil
}

// Fail notes that a device has failed the launch. A trial that fails is not repeated.
func (d *Decision) Fail(device int, reason string) {
	if d.Trial {
		d.refuse()
		return
	}
	s := d.root
	s.mu.Lock()
	defer s.mu.Unlock()
	f := &s.failures
	if f.counts == nil {
		f.counts = make([]int, len(s.devices))
		f.reasons = make([]string, len(s.devices))
	}
	f.counts[device]++
	f.reasons[device] = reason
	s.failing.Store(true)
}

// Succeed notes that the launch has ended, and no device has failed it.
func (d *Decision) Succeed() {
	s := d.root
	if !s.failing.Load() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	counts := s.failures.counts
	for i := 0; i < len(d.Targets) && counts != nil; i++ {
		counts[d.Targets[i].Device] = 0
	}
	s.failing.Store(slices.ContainsFunc(counts, func(n int) bool { return n > 0 }))
}

// NoRoom notes that a device could not hold its part of a resident launch.
func (d *Decision) NoRoom() {
	s := d.shape
	s.mu.Lock()
	defer s.mu.Unlock()
	d.layout.refused = true
	// The search would plan the same layout anew, and ask for it for ever.
	s.search = nil
	s.untunable = true
}

// refuse ends a trial for good.
func (d *Decision) refuse() {
	s := d.shape
	s.mu.Lock()
	defer s.mu.Unlock()
	if d.step != nil && d.epoch == s.epoch && s.search != nil && d.step != s.search.tuner.Best() {
		s.search.tuner.Round(d.step, nil)
	}
}
