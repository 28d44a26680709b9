package policy

import (
	"math"
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/features"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/model/partition"
	"github.com/hpart/hpart/runtime/internal/launch"
)

// predict gives the shape its forecast, unless it has one.
func (p *planner) predict() (err error) {
	if p.forecast == nil {
		p.forecast, err = p.predictOn(p.wholeTargets())
	}
	return err
}

// wholeTargets returns a target for each usable device.
func (s *shape) wholeTargets() []Target {
	targets := make([]Target, len(s.usable))
	for i, d := range s.usable {
		targets[i] = s.target(split{}, d)
	}
	return targets
}

// predictOn asks the model about some targets. Each is priced by the features of its own variant.
func (p *planner) predictOn(targets []Target) (*model.Forecast, error) {
	m, err := p.kernel.Program.Model()
	if err != nil {
		return nil, err
	}
	devices := make([]model.Device, len(targets))
	for i, t := range targets {
		devices[i] = p.modelDevice(t)
	}
	var forecast *model.Forecast
	for variant := range p.launch.Kernel.Variants {
		if !slices.ContainsFunc(targets, func(t Target) bool { return t.Variant == variant }) {
			continue
		}
		vector := p.features(variant)
		own := m.Predict(&vector, devices)
		if forecast == nil {
			forecast = &own
		}
		for i, t := range targets {
			if t.Variant == variant {
				forecast.Devices[i] = own.Devices[i]
			}
		}
	}
	for i, t := range targets {
		if p.resident && !p.devices[t.Device].HostMemory { // it takes none of the host's cores
			forecast.Devices[i].Load = 0
			forecast.Devices[i].Sensitivity = 0
		}
	}
	return forecast, nil
}

// chooseVariants gives each device that has several the one that the model has fastest on it.
func (p *planner) chooseVariants() {
	for _, d := range p.usable {
		device := &p.devices[d]
		if len(device.OtherVariants) == 0 {
			continue
		}
		best, least := device.Variant, math.Inf(1)
		for _, variant := range append([]int{best}, device.OtherVariants...) {
			forecast, err := p.predictOn([]Target{{Device: d, Variant: variant}})
			if err == nil && forecast.Devices[0].Seconds(1) < least {
				best, least = variant, forecast.Devices[0].Seconds(1)
			}
		}
		p.code.UseVariant(d, best)
	}
}

// wouldBeFastest reports whether the model has a device ahead of all the usable ones, for data on the host.
func (p *planner) wouldBeFastest(device *Device) bool {
	m, err := p.kernel.Program.Model()
	if err != nil || p.predict() != nil {
		return false
	}
	vector := p.features(device.Variant)
	forecast := m.Predict(&vector, []model.Device{device.Device})
	return forecast.Devices[0].Seconds(1) < p.predicted()
}

func (s *shape) modelDevice(t Target) model.Device {
	device := s.devices[t.Device].Device
	if t.Cores > 0 {
		device = device.WithCores(t.Cores)
	}
	if s.resident && !device.HostMemory {
		device = device.Resident()
	}
	return device
}

func (p *planner) features(variant int) features.Vector {
	l := p.launch
	memory := make([]features.Memory, len(l.Args))
	for i, slot := range l.Slots {
		if slot.Buffer >= 0 && l.Buffers[slot.Buffer].Pinned {
			memory[i] = features.Pinned
		}
	}
	kernel := l.Kernel.Variants[variant]
	evaluator := p.evaluators()[variant]
	vector := features.Extract(kernel, &p.sizes, evaluator, memory)
	// The host's copy of resident data may be stale, and a reproducible split must not depend
	// on which launch of a shape came first.
	if !p.resident && !p.policy.Reproducible {
		vector.Localise(kernel, &p.sizes, evaluator, func(param int, offset, size int64) []byte {
			if arg := &l.Args[param]; arg.Kind == launch.BufferArg && arg.Data != nil && offset+size <= arg.Size {
				return arg.Bytes()[offset:][:size]
			}
			return nil
		})
	}
	return vector
}

// atomics describes the launch's atomics on global memory.
func (p *planner) atomics() model.Atomics {
	evaluator := p.evaluators()[0]
	whole := p.sizes.Whole()
	atomics := model.Atomics{Count: evaluator.Profile().Counts[artifact.GlobalAtomic] * float64(whole.Items())}
	for i, traffic := range evaluator.Traffic(whole) {
		isAtomic := func(a artifact.Access) bool { return a.Param == i && a.Kind == artifact.Atomic }
		if slices.ContainsFunc(p.launch.Kernel.Accesses, isAtomic) {
			atomics.Bytes += float64(traffic.Out)
		}
	}
	return atomics
}

// estimate fills in a resident layout's predicted times.
func (p *planner) estimate(l *layout) {
	l.seconds = make([]float64, len(l.targets))
	if p.forecast == nil {
		return
	}
	for i, t := range l.targets {
		at, _ := slices.BinarySearch(p.usable, t.Device)
		l.seconds[i] = p.forecast.Devices[at].Seconds(l.shares[i])
	}
	l.exchange = p.exchange(p.haloProblem(), l.targets, l.shares)
}

// haloProblem returns the launch as the cost model sees it, without devices.
func (p *planner) haloProblem() partition.Problem {
	return partition.Problem{Kernel: p.launch.Kernel.Variants[0], Launch: &p.sizes, Resident: true}
}

// exchange returns the seconds that the targets with a share take, between the steps of a
// loop, to send each other what the next step reads.
func (s *shape) exchange(problem partition.Problem, targets []Target, shares []float64) float64 {
	network := s.policy.Network()
	for i, share := range shares {
		if share > 0 {
			problem.Shares = append(problem.Shares, share)
		}
		if share > 0 && network != nil {
			problem.Devices = append(problem.Devices, network.Places[targets[i].Device])
		}
	}
	switch {
	case len(problem.Shares) < 2:
		return 0
	case network == nil:
		return model.ExchangeSeconds
	}
	problem.Platform = network.Platform
	return model.ExchangeSeconds + model.HaloSeconds(&problem)
}

// linkSeconds estimates the time to move bytes between the host and a device.
func (s *shape) linkSeconds(d int, bytes int64) float64 {
	if bytes == 0 || s.devices[d].Limits.InPlace {
		return 0
	}
	network := s.policy.Network()
	if network == nil {
		return 0
	}
	return network.Routes[d].Seconds(float64(bytes))
}

// moveSeconds returns the time of some bytes on the slowest link of a usable device.
func (s *shape) moveSeconds(bytes int64) (seconds float64) {
	for _, d := range s.usable {
		seconds = max(seconds, s.linkSeconds(d, bytes))
	}
	return seconds
}
