package hpart

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"sync"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/model/cost"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/tune"
)

// A unit is what a tuner calls a device: one of the context's, or some of its cores.
type unit struct {
	device int
	part   *opencl.DeviceInfo // nil for the whole
}

// cores returns how many the unit has, or 0 for a whole device.
func (u unit) cores() int {
	if u.part == nil {
		return 0
	}
	return u.part.ComputeUnits
}

// subDevices are the parts of a context's CPUs, each made at first need.
type subDevices struct {
	mu     sync.Mutex
	sizes  map[*device.Device][]*opencl.DeviceInfo
	opened map[unit]*device.Device // nil if the driver refused
}

// coreCounts returns the numbers of cores worth trying, short of all: powers of two,
// three quarters, and whole NUMA domains.
func coreCounts(cores, domains int) (counts []int) {
	for n := 1; n < cores; n *= 2 {
		counts = append(counts, n)
	}
	if cores >= 8 {
		counts = append(counts, cores*3/4)
	}
	for n := 1; n < domains && cores%domains == 0; n *= 2 {
		counts = append(counts, cores/domains*n)
	}
	slices.Sort(counts)
	return slices.Compact(counts)
}

// divisible reports whether a device is a CPU of which fewer cores could run.
func (e *engine) divisible(d int) bool { return e.isHost(d) && e.devices[d].Info.ComputeUnits > 1 }

// isHost reports whether a device is the cores on which this process runs.
func (e *engine) isHost(d int) bool { return e.devices[d].InPlace && e.devices[d].Info.Type == "cpu" }

// parts returns the parts of a device that a search may choose on one of its back
// ends, the smallest first.
func (e *engine) parts(d int, on *device.Device) []*opencl.DeviceInfo {
	if !e.divisible(d) {
		return nil
	}
	s, whole := &e.learning.subDevices, on.Info
	s.mu.Lock()
	defer s.mu.Unlock()
	parts, known := s.sizes[on]
	if known {
		return parts
	}
	// Where the driver knows no domains, the first so many cores are the first domain.
	nodes, _ := filepath.Glob("/sys/devices/system/node/node[0-9]*")
	parts = slices.Clone(on.Backend.Domains(whole))
	for _, cores := range coreCounts(whole.ComputeUnits, len(nodes)) {
		isDomain := slices.ContainsFunc(parts, func(p *opencl.DeviceInfo) bool { return p.ComputeUnits == cores })
		if part := on.Backend.Limit(whole, cores); part != whole && !isDomain {
			parts = append(parts, part)
		}
	}
	slices.SortStableFunc(parts, func(a, b *opencl.DeviceInfo) int { return cmp.Compare(a.ComputeUnits, b.ComputeUnits) })
	if s.sizes == nil {
		s.sizes = map[*device.Device][]*opencl.DeviceInfo{}
	}
	s.sizes[on] = parts
	return parts
}

// part returns the device that runs a unit with a part, or nil if there can be none.
func (e *engine) part(u unit) *device.Device {
	s := &e.learning.subDevices
	s.mu.Lock()
	defer s.mu.Unlock()
	part, known := s.opened[u]
	if !known {
		whole := e.devices[u.device]
		if device.DescribesNative(u.part) {
			whole = e.natives[u.device]
		}
		part, _ = whole.SubDevice(u.part) // the whole device still serves
		if s.opened == nil {
			s.opened = map[unit]*device.Device{}
		}
		s.opened[u] = part
	}
	return part
}

// limited returns, for each device, its part with at most the call's cores. It is nil
// for one that stays whole, and so is the list if the call has no limit.
func (c *call) limited() []*device.Device {
	if c.cores <= 0 {
		return nil
	}
	parts := make([]*device.Device, len(c.backends.devices))
	for d, whole := range c.backends.devices {
		if !c.engine.divisible(d) {
			continue
		}
		if info := whole.Backend.Limit(whole.Info, c.cores); info != whole.Info {
			parts[d] = c.engine.part(unit{d, info})
		}
	}
	return parts
}

func (s *subDevices) close() {
	for _, part := range s.opened {
		if part != nil {
			part.Close()
		}
	}
}

// search returns the context's way to look for subsets.
func (e *engine) search() tune.Search {
	switch e.options.Adapt {
	case "", AdaptRank:
		return tune.Rank
	case AdaptWalk:
		return tune.Walk
	}
	return tune.NoSearch
}

// hasChoices reports whether some devices can run a launch in more ways than one.
func (e *engine) hasChoices(usable []int) bool {
	return len(usable) > 1 || e.search() != tune.NoSearch && e.divisible(usable[0])
}

// units returns some devices and then their parts, with what the model knows of each.
func (c *call) units(usable []int) (units []unit, devices []model.Device) {
	e := c.engine
	for _, d := range usable {
		units, devices = append(units, unit{device: d}), append(devices, c.modelDevice(d))
	}
	for i := 0; i < len(usable) && e.search() != tune.NoSearch; i++ {
		whole := c.backends.devices[usable[i]]
		for _, part := range e.parts(usable[i], whole) {
			m, fraction := devices[i], float64(part.ComputeUnits)/float64(whole.Info.ComputeUnits)
			r := &m.Rates
			m.ComputeUnits, r.Flops, r.FlatFlops, r.Specials = part.ComputeUnits, r.Flops*fraction, r.FlatFlops*fraction, r.Specials*fraction
			r.Memory *= min(2*fraction, 1) // about half the cores fill the memory's channels
			units, devices = append(units, unit{usable[i], part}), append(devices, m)
		}
	}
	return units, devices
}

// tunerDevices returns the units with their predicted times.
func (e *engine) tunerDevices(units []unit, f *model.Forecast) []tune.Device {
	devices := make([]tune.Device, len(units))
	for i, u := range units {
		fixed := f.Devices[i].Seconds(0)
		devices[i] = tune.Device{Fixed: fixed, Work: max(f.Devices[i].Seconds(1)-fixed, 1e-12), Host: e.isHost(u.device)}
		if u.part != nil {
			devices[i].Of = slices.Index(units, unit{device: u.device})
			devices[i].Part = float64(u.part.ComputeUnits) / float64(e.devices[u.device].Info.ComputeUnits)
		}
	}
	return devices
}

// topology returns the context's devices and links, with each device's name, or nil.
func (e *engine) topology() (*cost.Platform, []string) {
	l := &e.learning
	l.mapped.Do(func() {
		platform, places, err := e.platform()
		l.routes = make([]cost.Route, len(places))
		for d := 0; d < len(places) && err == nil; d++ {
			l.routes[d], err = platform.Route(cost.Host, places[d])
		}
		if err != nil {
			e.logf("warning: transfers are taken to be free: %v", err)
			return
		}
		l.platform, l.places = platform, places
	})
	return l.platform, l.places
}

// latency returns the seconds that a device takes to start a kernel.
func (e *engine) latency(d int) float64 {
	platform, places := e.topology()
	if platform == nil {
		return 0
	}
	return platform.Place(places[d]).Launch
}

// distance returns the function that a tuner needs, for some units.
func (e *engine) distance(units []unit) func(a, b int) float64 {
	return func(a, b int) float64 {
		platform, places := e.topology()
		if platform == nil {
			return 0
		}
		return tune.Distance(platform, places[units[a].device], places[units[b].device])
	}
}

// onCores returns the units' times with what the model, which was trained on whole
// devices, does not know of cores. Fewer wake sooner. And atomics on a few cache lines
// do not get faster with more: the cores only take the lines from each other.
func (ch *chooser) onCores(units []unit, modelled []tune.Device) []tune.Device {
	const (
		waking              = 0.35 // of the fixed time
		lineBytes           = 64
		uncontended, handed = 10e-9, 30e-9 // seconds for an atomic
	)
	bytes := int64(0)
	for i, t := range ch.evaluator.Traffic(ch.launchShape.Whole()) {
		if slices.ContainsFunc(ch.kernel.Accesses, func(a artifact.Access) bool { return a.Param == i && a.Kind == artifact.Atomic }) {
			bytes += t.Out
		}
	}
	atomics := ch.evaluator.Profile().Counts[artifact.GlobalAtomic] * float64(ch.launchShape.Whole().Items())
	devices, lines := slices.Clone(modelled), math.Ceil(float64(bytes)/lineBytes)
	for i, u := range units {
		d, whole := &devices[i], modelled[i]
		if d.Part > 0 {
			whole = modelled[d.Of]
			d.Fixed = whole.Fixed * (1 - waking*(1-d.Part))
		}
		info := cmp.Or(u.part, ch.engine.devices[u.device].Info)
		all := float64(ch.engine.devices[u.device].Info.ComputeUnits)
		if cores := float64(info.ComputeUnits); info.Type == "cpu" && lines > 0 && lines < 4*all {
			clash := atomics * handed / min(cores, max(lines/2, 1))
			if cores == 1 {
				clash = atomics * uncontended
			}
			// The model's time for the whole device may be mostly these atomics already.
			d.Work = clash + max(whole.Work-atomics*handed/min(all, max(lines/2, 1)), 0)*all/cores
		}
	}
	return devices
}

// pricer returns the function that a tuner ranks sets by. seconds prices a split among
// the modelled devices; the better ones correct that.
func pricer(modelled, better []tune.Device, seconds func(shares []float64) float64) func([]int) float64 {
	return func(set []int) float64 {
		shares := tune.Together(better, set)
		if shares == nil {
			return math.Inf(1)
		}
		return tune.Last(better, shares) + max(seconds(shares)-tune.Last(modelled, shares), 0)
	}
}
