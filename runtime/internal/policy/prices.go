package policy

import (
	"slices"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/tune"
)

// This file puts the model's prices in a tuner's terms. The functions that it returns outlive
// the launch, and so refer to nothing of the caller's.

// leastWork keeps a tuner from dividing by zero.
const leastWork = 1e-12

// tunerDevices returns some targets with their predicted times. The first are the usable devices.
func (s *shape) tunerDevices(targets []Target, f *model.Forecast) []tune.Device {
	devices := make([]tune.Device, len(targets))
	for i, t := range targets {
		fixed := f.Devices[i].Seconds(0)
		device := &s.devices[t.Device]
		devices[i] = tune.Device{Fixed: fixed, Work: max(f.Devices[i].Seconds(1)-fixed, leastWork), Host: device.isHost()}
		devices[i].WorstError = f.Devices[i].WorstError()
		if t.Cores > 0 {
			devices[i].Of = slices.Index(s.usable, t.Device)
			devices[i].Part = float64(t.Cores) / float64(device.Units)
		}
	}
	return devices
}

// onCores returns the tuner's devices with what the model knows of a CPU's cores.
func (p *planner) onCores(targets []Target, f *model.Forecast, modelled []tune.Device) []tune.Device {
	devices := slices.Clone(modelled)
	atomics := p.atomics()
	for i, t := range targets {
		device := &p.devices[t.Device]
		if device.Type != model.CPU {
			continue
		}
		whole, cores := i, device.Units
		if t.Cores > 0 {
			whole, cores = devices[i].Of, t.Cores
		}
		fixed, work := model.OnCores(&f.Devices[whole], &f.Devices[i], cores, device.Units, atomics)
		devices[i].Fixed = fixed
		devices[i].Work = max(work, leastWork)
	}
	return devices
}

// stepPricer returns the function that prices a step of a loop, given a share for each target.
func (p *planner) stepPricer(targets []Target, devices []tune.Device) func(shares []float64) float64 {
	s := p.shape
	sizes := p.sizes
	sizes.Args = slices.Clone(p.launch.Range.Args)
	for i := range sizes.Args {
		if kind := p.launch.Args[i].Kind; kind == launch.ValueArg || kind == launch.SamplerArg {
			sizes.Args[i].Data = slices.Clone(sizes.Args[i].Data)
		}
	}
	problem := p.haloProblem()
	problem.Launch = &sizes
	return func(shares []float64) float64 {
		return tune.FinishTime(devices, shares) + s.exchange(problem, targets, shares)
	}
}

// distance returns the function that says how far apart two of some targets are.
func (s *shape) distance(targets []Target) func(a, b int) float64 {
	return func(a, b int) float64 {
		network := s.policy.Network()
		if network == nil {
			return 0
		}
		return model.Distance(network.Platform, network.Places[targets[a].Device], network.Places[targets[b].Device])
	}
}
