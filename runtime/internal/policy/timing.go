package policy

import (
	"slices"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/measured"
	"github.com/hpart/hpart/runtime/internal/schedule"
)

// A lesson takes a settled search. Until there is one, a kernel's new shapes are laid out by
// the model and one earlier timing, of any size.

// A timing is one warm call on the host's data. Its slices have an entry for each usable device.
type timing struct {
	epoch           int64
	setting         setting
	forecast        *model.Forecast
	shares, seconds []float64
}

// noteTiming keeps the second and third call of a shape, if they were usual and long enough to go by.
func (s *shape) noteTiming(d *Decision, sample *Sample) {
	const least = 4 * measured.ColdCall
	if d.number < 2 || d.number > 3 || !s.adapts || len(s.usable) < 2 || s.forecast == nil || sample.Seconds < least {
		return
	}
	limited := slices.ContainsFunc(d.Targets, func(t Target) bool { return t.Cores > 0 })
	if limited || d.Trial || d.Planned || d.Tactic != model.NoTactic || slices.Contains(sample.Allocated, true) {
		return
	}
	s.kernel.timing.Store(&timing{
		epoch: s.epoch, setting: s.setting(), forecast: s.forecast,
		shares: s.byUsable(d.Targets, sample.Shares), seconds: s.byUsable(d.Targets, sample.Times),
	})
}

// timedLayout returns the layout that the kernel's timing speaks for. It is nil if that
// has the model's own shares, or would have to wait for a build.
func (s *shape) timedLayout(r *Request) *layout {
	t := s.kernel.timing.Load()
	if t == nil || t.epoch != s.epoch || !s.adapts || s.forecast == nil {
		return nil
	}
	if own := s.setting(); own.Memory != t.setting.Memory || own.Devices != t.setting.Devices {
		return nil
	}
	after := s.forecast.AfterTiming(t.forecast, t.shares, t.seconds, model.UsualGain)
	shares := after.Shares()
	if slices.Equal(shares, s.forecast.Shares()) {
		return nil
	}
	asked := split{shares: s.spread(shares), schedule: scheduleFor(after.Seconds(shares), schedule.Steal)}
	l, err := s.planner(r).lay(asked, smallIndexes)
	if err != nil || !slices.EqualFunc(s.usableShares(l), shares, isNear) {
		return nil
	}
	if s.needsBuild(l) {
		return nil
	}
	l.reason = byLesson
	return l
}
