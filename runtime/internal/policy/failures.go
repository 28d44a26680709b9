package policy

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
)

// GiveUpAfter is how many times in a row a device must fail before it stops being offered work:
// that of one shape if its launches have seen the failures, and all resident data if queued work has.
const GiveUpAfter = 3

// streaks has the failures in a row of each device that has any. It is safe for concurrent use.
type streaks struct {
	mu       sync.Mutex
	byDevice map[int]streak
	// some spares the lock while no device has any.
	some atomic.Bool
}

type streak struct {
	count  int
	latest string
}

func (s *streaks) fail(d int, reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byDevice == nil {
		s.byDevice = map[int]streak{}
	}
	s.byDevice[d] = streak{s.byDevice[d].count + 1, reason}
	s.some.Store(true)
}

// end forgets the failures of the devices that match.
func (s *streaks) end(matches func(d int) bool) {
	if !s.some.Load() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for d := range s.byDevice {
		if matches(d) {
			delete(s.byDevice, d)
		}
	}
	s.some.Store(len(s.byDevice) > 0)
}

// givenUp returns why a device gets no more work, or "".
func (s *streaks) givenUp(d int) string {
	if !s.some.Load() {
		return ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if own := s.byDevice[d]; own.count >= GiveUpAfter {
		return own.latest
	}
	return ""
}

// NoteQueued takes in how some queued work has ended on a device: a failure of any kind, or with
// nil a kernel's success. By then its launch has long been decided, and it may have had none.
func (p *Policy) NoteQueued(device int, err error) {
	if err != nil {
		p.queued.fail(device, "it failed: "+err.Error())
	} else {
		p.queued.end(func(d int) bool { return d == device })
	}
}

// failures is what a shape keeps of the devices that it leaves out.
type failures struct {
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
		reason := s.streaks.givenUp(d)
		if s.resident {
			reason = cmp.Or(reason, r.Resident.Unsound(d), s.policy.queued.givenUp(d))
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
	d.root.streaks.fail(device, reason)
}

// Succeed notes that the launch has ended, and no device has failed it.
func (d *Decision) Succeed() {
	d.root.streaks.end(func(device int) bool {
		return slices.ContainsFunc(d.Targets, func(t Target) bool { return t.Device == device })
	})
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
