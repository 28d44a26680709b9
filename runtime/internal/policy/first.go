package policy

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/schedule"
	"github.com/hpart/hpart/runtime/internal/tune"
)

// The reasons for a layout, as reports give them.
const (
	byModel     = "the model's choice"
	byCaller    = "the split was given"
	byDefault   = "the only usable device"
	byQueue     = "packets from a queue"
	bySearch    = "measured times"
	byLesson    = "earlier launches of the kernel"
	byLeader    = "where the loop has its data"
	byRank      = "the best of the subsets, by the cost model"
	byCapacity  = "the data is spread over the devices' memory"
	byObstacle  = "one device: "
	tooFewParts = "the range cannot be cut finely enough for a split to gain"
)

// firstLayout returns the layout for a launch on the host's data before any has been timed.
// A device that turns out to lack room is left out, and the rest try again.
func (p *planner) firstLayout() (*layout, error) {
	for {
		l, err := p.modelledLayout()
		var noRoom *plan.NoRoom
		if !errors.As(err, &noRoom) {
			return l, err
		}
		p.leftOut[noRoom.Device] = noRoom.Reason
		p.forecast = nil
		if err := p.listUsable(); err != nil {
			return nil, err
		}
	}
}

func (p *planner) modelledLayout() (*layout, error) {
	if p.blocker != "" {
		return p.onOneDevice(p.blocker)
	}
	asked, reason, err := p.firstSplit()
	if err != nil {
		return nil, err
	}
	l := p.withProbeShares(asked)
	if l == nil {
		l, err = p.lay(asked, smallIndexes)
	}
	var obstacle *plan.Obstacle
	switch {
	case errors.As(err, &obstacle):
		return p.onOneDevice(obstacle.Reason)
	case err != nil:
		return nil, err
	case p.isCutTooCoarsely(l):
		return p.onOneDevice(tooFewParts)
	}
	l.reason = reason
	return l, nil
}

// givenSplit returns the caller's shares for the usable devices, or nil if they have none.
func (p *planner) givenSplit() []float64 {
	if len(p.request.Split) == 0 {
		return nil
	}
	shares := make([]float64, len(p.devices))
	for _, d := range p.usable {
		shares[d] = p.request.Split[d]
	}
	if slices.Max(shares) == 0 {
		return nil
	}
	return shares
}

// firstSplit returns the caller's split or the model's.
func (p *planner) firstSplit() (asked split, reason string, err error) {
	asked = split{shares: p.givenSplit(), cores: p.limitedCores(), schedule: p.request.Schedule}
	if len(p.usable) == 1 {
		asked.shares = p.spread([]float64{1})
		return asked, byDefault, nil
	}
	if asked.shares != nil {
		return asked, byCaller, nil
	}
	if err := p.predict(); err != nil {
		return asked, "", err
	}
	if asked.schedule == schedule.Dynamic || asked.schedule == schedule.Guided {
		asked.shares = p.spread(p.packetWeights())
		return asked, byQueue, nil
	}
	shares := p.forecast.Shares()
	asked.shares = p.spread(shares)
	asked.schedule = scheduleFor(p.forecast.Seconds(shares), asked.schedule)
	return asked, byModel, nil
}

// scheduleFor returns the caller's scheduler, unless a call of so many seconds is too brief for stealing.
func scheduleFor(seconds float64, asked schedule.Policy) schedule.Policy {
	if seconds < tune.WorthStealing {
		return schedule.Static
	}
	return asked
}

// packetWeights returns the power of each usable device that could finish a packet before
// the fastest had done the whole launch.
func (s *shape) packetWeights() []float64 {
	const packet = 1.0 / 32
	curves := s.forecast.Devices
	best := s.forecast.Fastest()
	weights := make([]float64, len(curves))
	for i := range curves {
		if i == best || curves[i].Seconds(packet) < curves[best].Seconds(1) {
			weights[i] = 1 / max(curves[i].Work, 1e-12)
		}
	}
	return weights
}

// isCutTooCoarsely reports whether rounding the model's shares to whole work-groups has given
// a slow device so much that the fastest would do better alone.
func (s *shape) isCutTooCoarsely(l *layout) bool {
	if s.forecast == nil || len(l.plan.Pieces) == 1 || l.plan.Policy == schedule.Dynamic || l.plan.Policy == schedule.Guided {
		return false
	}
	shares := s.usableShares(l)
	return slices.Max(shares) < 1 && s.forecast.Seconds(shares) > s.predicted()
}

// withProbeShares adds to the model's split a probe share for each device that it only just left
// out, and whose code is ready. One that turns out faster than predicted then steals its way to
// a real share, in the very first call. It returns nil if there is no such layout.
func (p *planner) withProbeShares(asked split) *layout {
	const (
		maxDevices = 8    // beyond which one more makes little difference
		minShare   = 0.03 // that a device must be able to take
		nearMiss   = 1.1  // the most that the model may expect of the mix
	)
	f := p.forecast
	if f == nil || asked.schedule != schedule.Steal || len(p.usable) > maxDevices {
		return nil
	}
	shares := f.Shares()
	seconds := f.Seconds(shares)
	inTime := func(i int, share float64) bool { return f.Devices[i].Seconds(share) < seconds/2 }
	probing := slices.Clone(shares)
	for i, d := range p.usable {
		fair := seconds / (seconds + f.Devices[i].Seconds(1))
		if shares[i] > 0 || fair < minShare || !inTime(i, tune.ProbeShare) || !p.code.Ready(d) {
			continue
		}
		mixed := slices.Clone(shares)
		for j := range mixed {
			mixed[j] *= 1 - fair/2
		}
		mixed[i] = fair / 2
		if f.Seconds(mixed) < nearMiss*seconds {
			probing[i] = tune.ProbeShare
		}
	}
	if slices.Equal(probing, shares) {
		return nil
	}
	asked.shares = p.spread(probing)
	l, err := p.lay(asked, smallIndexes)
	if err != nil || l.plan.Policy != schedule.Steal {
		return nil
	}
	for i, share := range p.usableShares(l) {
		if probing[i] != shares[i] && !inTime(i, share) {
			return nil
		}
	}
	return l
}

// onOneDevice plans the launch on the best single device.
func (p *planner) onOneDevice(reason string) (*layout, error) {
	d, err := p.bestDevice()
	if err != nil {
		return nil, err
	}
	l, err := p.lay(p.alone(d, p.limitedCores()), smallIndexes)
	if err != nil {
		return nil, err
	}
	l.reason = byObstacle + reason
	return l, nil
}

func (p *planner) bestDevice() (int, error) {
	if d := p.stateDevice(); d >= 0 && p.leftOut[d] != "" {
		return 0, fmt.Errorf("its program-scope variables are on %s, which cannot run it: %s", p.devices[d].Name, p.leftOut[d])
	} else if d >= 0 {
		return d, nil
	}
	if len(p.usable) == 1 || p.policy.Reference {
		return p.usable[0], nil
	}
	if given := p.givenSplit(); given != nil {
		return slices.Index(given, slices.Max(given)), nil
	}
	if p.launch.Kernel.KeepsState {
		// The program's other kernels must follow its variables, and one may need a warp.
		leftOut := slices.Clone(p.leftOut)
		if keepToWarps(p.devices, leftOut) {
			return slices.Index(leftOut, ""), nil
		}
	}
	if err := p.predict(); err != nil {
		return 0, err
	}
	return p.usable[p.forecast.Fastest()], nil
}
