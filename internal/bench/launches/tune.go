package launches

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hpart/hpart/internal/bench/timing"
	"github.com/hpart/hpart/internal/plain"
)

// A tuning is how plain OpenCL runs a trial best on one device.
type tuning struct {
	// local may be zero, for the driver's choice. ranked has the others that work, best first.
	local  [3]int
	ranked [][3]int
	// kernel is the time with the data in place.
	kernel time.Duration
	// hopeless says that kernel is an estimate, and too long to run.
	hopeless bool
}

// The local sizes to try, by type of device and for one or more dimensions. Each
// costs a CPU driver a compilation.
var (
	cpuLines  = [][3]int{{16, 1, 1}, {64, 1, 1}, {256, 1, 1}, {1024, 1, 1}, {4096, 1, 1}}
	cpuPlanes = [][3]int{{8, 8, 1}, {32, 8, 1}, {128, 1, 1}, {256, 4, 1}, {1024, 1, 1}}
	gpuLines  = [][3]int{{32, 1, 1}, {64, 1, 1}, {128, 1, 1}, {256, 1, 1}, {512, 1, 1}, {1024, 1, 1}}
	gpuPlanes = [][3]int{{8, 8, 1}, {16, 16, 1}, {32, 4, 1}, {32, 8, 1}, {32, 16, 1}, {64, 4, 1}, {128, 1, 1}, {256, 1, 1}}
)

// localSizes returns the candidates for a device: the workload's own local size,
// or else the driver's choice and those that divide the range.
func (t *trial) localSizes(d int) [][3]int {
	r := t.plainRange([3]int{})
	device := t.worker.devices[d]
	if r.Local[0] != 0 {
		return [][3]int{r.Local}
	}
	lines, planes := gpuLines, gpuPlanes
	if device.Type == "cpu" {
		lines, planes = cpuLines, cpuPlanes
	}
	if r.Dims > 1 {
		lines = planes
	}
	return append([][3]int{{}}, slices.DeleteFunc(slices.Clone(lines), func(local [3]int) bool {
		return r.Global[0]%local[0] != 0 || r.Global[1]%local[1] != 0 || local[0]*local[1] > device.MaxWorkGroup
	})...)
}

func (t *trial) tune(d int) (tuning, error) {
	candidates := t.localSizes(d)
	explicit := func() [][3]int {
		return slices.DeleteFunc(candidates, func(local [3]int) bool { return local[0] == 0 })
	}
	if t.size != Small {
		if estimate, err := t.estimate(d); err != nil || estimate > t.worker.Longest {
			return tuning{ranked: explicit(), kernel: estimate, hopeless: true}, err
		}
	}
	var err error
	times := map[[3]int]time.Duration{}
	candidates = slices.DeleteFunc(candidates, func(local [3]int) bool {
		times[local], err = timing.WarmLeast(timing.Stopwatch(func() error { return t.bound[d].Compute(t.plainRange(local)) }))
		return err != nil // a local size may be too large for the kernel
	})
	if len(candidates) == 0 {
		return tuning{}, err
	}
	slices.SortFunc(candidates, func(a, b [3]int) int { return cmp.Compare(times[a], times[b]) })
	best := candidates[0]
	return tuning{local: best, ranked: explicit(), kernel: times[best]}, nil
}

const stripeCount = 4

// stripes returns samples of the range, spread evenly along its last dimension, so
// that uneven work is sampled fairly. At scale 1 each can just occupy the device.
func (t *trial) stripes(d, scale int) []plain.Range {
	candidates := t.localSizes(d)
	whole := t.plainRange(candidates[min(1, len(candidates)-1)])
	last := whole.Dims - 1
	unit, across := max(whole.Local[last], 1), 1
	for dim := range last {
		across *= whole.Global[dim] / max(whole.Local[dim], 1)
	}
	layers := whole.Global[last] / unit
	thickness := scale * max(layers/1024, 2*t.worker.devices[d].ComputeUnits/across, 1)
	if 2*stripeCount*thickness > layers {
		return nil
	}
	var stripes []plain.Range
	for i := range stripeCount {
		stripe := whole
		stripe.Global[last] = thickness * unit
		stripe.Offset[last] = (2*i + 1) * layers / (2 * stripeCount) * unit
		stripes = append(stripes, stripe)
	}
	return stripes
}

// estimate guesses the kernel's time from ever thicker stripes, until they take long
// enough to be trusted. It returns 0 if even the thickest are quick.
func (t *trial) estimate(d int) (time.Duration, error) {
	enough := t.worker.Longest / 16
	for scale := 1; ; scale *= 4 {
		stripes := t.stripes(d, scale)
		if stripes == nil {
			return 0, nil
		}
		sample := timing.Stopwatch(func() error { return t.bound[d].Compute(stripes...) })
		elapsed, err := sample()
		if err == nil && elapsed > enough {
			elapsed, err = sample() // the first may have included a compilation
		}
		if err != nil || elapsed > enough {
			last := stripes[0].Dims - 1
			return time.Duration(float64(elapsed) * float64(t.launch.Global[last]) / float64(stripeCount*stripes[0].Global[last])), err
		}
	}
}

// tunedPlain returns plain OpenCL on a device, with the faster kind of copies.
func (t *trial) tunedPlain(d int) *timing.Runner {
	r, launch := t.plainRunner(d), t.bound[d]
	r.Setting = "the driver's local size"
	if local := launch.Range.Local; local[0] != 0 {
		r.Setting = fmt.Sprint("local size ", local[:launch.Range.Dims])
	}
	if d == cpu {
		return r
	}
	var times [2]time.Duration
	for i := range times {
		var err error
		launch.Blocking = i == 1
		times[i], err = timing.WarmLeast(timing.Stopwatch(launch.Call))
		if err != nil {
			return timing.Failed(r.Name, err)
		}
	}
	launch.Blocking = times[1] < times[0]
	if launch.Blocking {
		r.Setting += ", blocking copies"
	}
	return r
}

// bestSplit returns hpart at the fixed split that a search finds fastest.
func (t *trial) bestSplit(earlier []*timing.Runner) *timing.Runner {
	alone := [2]time.Duration{t.tuned[cpu].kernel, t.tuned[gpu].kernel}
	for _, r := range earlier {
		if d := slices.Index(hpartOn[:], Contender(r.Name)); d >= 0 && !r.Retired {
			r.Once(true)
			alone[d] = r.Least
		}
	}
	percent, err := searchSplit(alone, func(percent int) (time.Duration, error) {
		t.worker.announce(BestSplit)
		call := t.hpartRunner(BestSplit, split(percent)).Call
		elapsed, err := timing.WarmLeast(func() (time.Duration, error) { return call(true) })
		if err != nil {
			err = fmt.Errorf("with %d%% on the GPU: %w", percent, err)
		}
		return elapsed, err
	})
	if err != nil {
		return timing.Failed(string(BestSplit), err)
	}
	r := t.hpartRunner(BestSplit, split(percent))
	r.Setting = fmt.Sprintf("%d%% on the GPU", percent)
	return r
}

// searchSplit returns the GPU's percentage at which measure is least, given each
// device's time alone. It tries every tenth, the most promising first, and then
// closes in. A split is not tried if one device's share of its time alone already
// exceeds the best time by a margin: beside a GPU that takes 10 ms, a CPU that
// takes 1 s is given 1% at most.
func searchSplit(alone [2]time.Duration, measure func(percent int) (time.Duration, error)) (int, error) {
	const margin = 1.15
	bound := func(percent int) time.Duration {
		return max(alone[cpu]*time.Duration(100-percent), alone[gpu]*time.Duration(percent)) / 100
	}
	times, best := map[int]time.Duration{}, -1
	try := func(percents ...int) error {
		slices.SortStableFunc(percents, func(a, b int) int { return cmp.Compare(bound(a), bound(b)) })
		for _, percent := range percents {
			if _, tried := times[percent]; tried || percent < 0 || percent > 100 ||
				best >= 0 && float64(bound(percent)) > margin*float64(times[best]) {
				continue
			}
			elapsed, err := measure(percent)
			if err != nil {
				return err
			}
			times[percent] = elapsed
			if best < 0 || elapsed < times[best] {
				best = percent
			}
		}
		return nil
	}
	err := try(0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100)
	for _, step := range []int{5, 2, 1} {
		// Single percents matter only where they are much of one device's share.
		if err == nil && (step > 1 || min(best, 100-best) < 10) {
			err = try(best-step, best+step)
		}
	}
	// One lucky call must not decide, so the leaders are timed again.
	leaders := slices.SortedFunc(maps.Keys(times), func(a, b int) int { return cmp.Compare(times[a], times[b]) })
	if len(leaders) > 0 {
		best = leaders[0]
	}
	leaders = leaders[:min(len(leaders), 3)]
	for i := 0; len(leaders) > 1 && i < len(leaders) && err == nil; i++ {
		var elapsed time.Duration
		elapsed, err = measure(leaders[i])
		times[leaders[i]] += elapsed
		if times[leaders[i]] < times[best] {
			best = leaders[i]
		}
	}
	return best, err
}
