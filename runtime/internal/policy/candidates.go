package policy

import (
	"cmp"
	"errors"
	"slices"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/tune"
)

// candidates returns the layouts worth considering for resident data, the fastest first: the split
// that was given; or else each device alone, the model's split, the best subset, and if
// need be a split by the devices' memory.
func (p *planner) candidates() ([]*layout, error) {
	cores := p.limitedCores()
	if given := p.givenSplit(); given != nil {
		return []*layout{p.layOrGather(split{shares: given, cores: cores}, byCaller)}, nil
	}
	if len(p.usable) == 1 {
		return []*layout{p.layOrGather(p.alone(p.usable[0], cores), byDefault)}, nil
	}
	if err := p.predict(); err != nil {
		return nil, err
	}
	var all []*layout
	for _, d := range p.fastestDevices() {
		all = append(all, p.layOrGather(p.alone(d, cores), byModel))
	}
	add := func(weights []float64, reason string) {
		if l := p.layOrGather(split{shares: p.spread(weights), cores: cores}, reason); len(l.targets) > 1 {
			all = append(all, l)
		}
	}
	if shares := p.forecast.Shares(); p.blocker == "" && slices.Max(shares) < 1 {
		add(shares, byModel)
	}
	if shares := p.bestSubset(); shares != nil {
		add(shares, byRank)
	}
	if slices.ContainsFunc(all, func(l *layout) bool { return l.tooLarge }) {
		capacities := make([]float64, len(p.usable))
		for i, d := range p.usable {
			capacities[i] = float64(p.devices[d].Capacity)
		}
		add(capacities, byCapacity)
	}
	slices.SortStableFunc(all, func(a, b *layout) int { return cmp.Compare(p.predictedSeconds(a), p.predictedSeconds(b)) })
	return all, nil
}

// predictedSeconds returns the model's time for a step of a loop on a resident layout.
func (s *shape) predictedSeconds(l *layout) float64 {
	if s.forecast == nil {
		return 0
	}
	return s.forecast.Seconds(s.usableShares(l)) + l.exchange
}

// fastestDevices returns the usable devices that are worth a layout of their own.
func (p *planner) fastestDevices() (devices []int) {
	const most = 16
	order := make([]int, len(p.usable))
	for i := range order {
		order[i] = i
	}
	curves := p.forecast.Devices
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(curves[a].Seconds(1), curves[b].Seconds(1)) })
	for rank, i := range order {
		if rank < most || p.usable[i] == p.launch.Home() {
			devices = append(devices, p.usable[i])
		}
	}
	return devices
}

// layOrGather plans a split of resident data. If the launch cannot be cut so, the device
// with the largest share gets it all.
func (p *planner) layOrGather(asked split, reason string) *layout {
	l, err := p.lay(asked, smallIndexes)
	if err != nil {
		largest := slices.Index(asked.shares, slices.Max(asked.shares))
		l, _ = p.lay(p.alone(largest, asked.cores), smallIndexes) // one part meets no obstacle
	}
	var obstacle *plan.Obstacle
	switch {
	case p.blocker != "":
		l.reason = byObstacle + p.blocker
	case errors.As(err, &obstacle):
		l.reason = byObstacle + obstacle.Reason
	default:
		l.reason = reason
	}
	return l
}

// bestSubset returns the shares of the usable devices in the subset that ranking likes best,
// or nil if that is one device or all. It is where a loop's data should go first.
func (p *planner) bestSubset() []float64 {
	if len(p.usable) < 3 || p.blocker != "" || p.policy.Search != tune.Rank || p.predicted() < 2*model.ExchangeSeconds {
		return nil
	}
	targets := p.wholeTargets()
	config := tune.Config{Devices: p.tunerDevices(targets, p.forecast), Distance: p.distance(targets)}
	config.Price = tune.Pricer(config.Devices, config.Devices, p.stepPricer(targets, config.Devices))
	shares := tune.FirstShares(config)
	if !slices.Contains(shares, 0) || slices.Contains(shares, 1) {
		return nil
	}
	return shares
}
