package evaluate

import (
	"math"
	"slices"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/fit"
	"github.com/hpart/hpart/model"
)

// pick returns the point that a forecast prefers, among all that the runtime could
// be told to run: those that the sweep skipped as hopeless too.
func (l *launch) pick(f *model.Forecast) int {
	var points []int
	var splits [][]float64
	for i := range l.Row.Points {
		if p := &l.Row.Points[i]; p.Skipped != sweepfile.Unsplittable {
			points = append(points, i)
			splits = append(splits, fit.Shares(p))
		}
	}
	return points[f.Pick(splits)]
}

// pointFor returns the point that runs when a split is asked for, or -1. Where the
// launch cannot be split, the device with the largest share takes it all.
func pointFor(row *sweepfile.Row, split []int) int {
	find := func(split []int) int {
		return slices.IndexFunc(row.Points, func(p sweepfile.Point) bool { return slices.Equal(p.Split, split) })
	}
	i := find(split)
	if i >= 0 && row.Points[i].Skipped == sweepfile.Unsplittable {
		return find(alone(len(split), slices.Index(split, slices.Max(split))))
	}
	return i
}

// alone returns the split that gives everything to one device.
func alone(devices, device int) []int {
	split := make([]int, devices)
	split[device] = 100
	return split
}

// A timing is each point's time in one set of a row's repeats. A skipped point
// has the worst of the row's times and estimates.
type timing struct {
	seconds []float64
	best    int
	worst   float64
}

// newTiming takes the median of every stride-th repeat, from first on. A point
// that was too slow to be repeated has its one time in every set.
func newTiming(row *sweepfile.Row, first, stride int) timing {
	t := timing{seconds: make([]float64, len(row.Points))}
	for i, p := range row.Points {
		var repeats []float64
		for j := min(first, max(len(p.Seconds)-1, 0)); j < len(p.Seconds); j += stride {
			repeats = append(repeats, p.Seconds[j])
		}
		t.seconds[i] = (&sweepfile.Point{Seconds: repeats}).Median()
		if t.seconds[i] < t.seconds[t.best] {
			t.best = i
		}
		if p.Measured() {
			t.worst = max(t.worst, t.seconds[i])
		} else {
			t.worst = max(t.worst, p.Estimate)
		}
	}
	return t
}

func (t *timing) of(point int) float64 {
	if point < 0 {
		return t.worst
	}
	return min(t.seconds[point], t.worst)
}

// share returns the best measured time of a row over the time of a point.
func share(row *sweepfile.Row, point int) float64 {
	t := newTiming(row, 0, 1)
	return t.of(t.best) / t.of(point)
}

// crossShares picks the oracle on the even repeats and times it on the odd ones,
// and the other way round. The least of eleven noisy times is lower than that
// split's true time; a second measurement is not. It returns the oracle's time
// over the point's, and the second set's own best time over the oracle's.
func crossShares(row *sweepfile.Row, point int) (chosen, oracle float64) {
	even, odd := newTiming(row, 0, 2), newTiming(row, 1, 2)
	picked := odd.of(even.best) * even.of(odd.best)
	return math.Sqrt(picked / (odd.of(point) * even.of(point))), math.Sqrt(odd.of(odd.best) * even.of(even.best) / picked)
}

// The kinds of split.
const (
	cpuAlone = "cpu_only"
	gpuAlone = "gpu_only"
	mix      = "mix"
)

func kindOf(row *sweepfile.Row, point *sweepfile.Point) string {
	shares := fit.Shares(point)
	switch device := slices.Index(shares, 1); {
	case device < 0:
		return mix
	case row.Machine.Devices[device].Type == model.CPU:
		return cpuAlone
	}
	return gpuAlone
}

// The kinds of device, as the report names them.
const (
	nativeCPU   = "CPU on native code"
	driverCPU   = "CPU on its driver"
	otherDevice = "GPU or accelerator"
)

// aloneOn returns the kind of the device that has all the work at a point, or "" for a mix.
func aloneOn(row *sweepfile.Row, p *sweepfile.Point) string {
	if p.Only() < 0 {
		return ""
	}
	switch d := &row.Machine.Devices[p.Only()]; {
	case d.Native():
		return nativeCPU
	case d.Type == model.CPU:
		return driverCPU
	}
	return otherDevice
}

// singleTimes returns the measured times of single devices, the shortest first.
func singleTimes(row *sweepfile.Row) []float64 {
	var times []float64
	for i := range row.Points {
		if p := &row.Points[i]; p.Measured() && p.Only() >= 0 {
			times = append(times, p.Median())
		}
	}
	slices.Sort(times)
	return times
}

// isContested reports whether a launch's two fastest single devices are within 4 times of each other.
func isContested(row *sweepfile.Row) bool {
	times := singleTimes(row)
	return len(times) >= 2 && times[1] <= 4*times[0]
}

func backendOf(row *sweepfile.Row) string {
	if slices.ContainsFunc(row.Machine.Devices, sweepfile.Device.Native) {
		return "native"
	}
	return "opencl"
}

// sizeClass classes a launch by its best time.
func sizeClass(row *sweepfile.Row) string {
	switch seconds := row.Best().Median(); {
	case seconds < 0.3e-3:
		return "small"
	case seconds < 3e-3:
		return "medium"
	}
	return "large"
}
