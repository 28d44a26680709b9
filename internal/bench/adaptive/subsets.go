package adaptive

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hpart/hpart/internal/bench/pair"
	"github.com/hpart/hpart/internal/bench/timing"
	hpart "github.com/hpart/hpart/runtime"
)

// Subsets is the result of [RunSubsets].
type Subsets struct {
	Devices [2]hpart.Device `json:"devices"`
	// Measured has the cases on those devices, and Simulated those on a simulated clock.
	Measured  []Choice `json:"measured"`
	Simulated []Choice `json:"simulated"`
	// Skipped counts the cases for which there was no time.
	Skipped int `json:"skipped"`
	// Energy compares ways to run one loop.
	Energy []Use `json:"energy,omitempty"`
}

// A Choice is one case: every set with its time, and the set that each contender took.
type Choice struct {
	Name  string          `json:"name"`
	Sets  []Set           `json:"sets"`
	Picks map[string]Pick `json:"picks"`
	// FewerCores says that the best set has some of the CPU's cores but not all.
	FewerCores bool `json:"fewer_cores,omitempty"`
	// Histogram says that the kernel's work-items all add to a few words.
	Histogram bool `json:"histogram,omitempty"`
}

// A Set is some devices and cores, with the seconds of their best split.
type Set struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
}

// A Pick is a contender's set.
type Pick struct {
	Set
	// Spent, for a heuristic, is the mean time of its calls, trials and all.
	Spent float64 `json:"spent,omitempty"`
	// Path has the sets that it ran in turn, each with its calls and their median microseconds.
	Path string `json:"path,omitempty"`
}

// A Use is the energy of many calls.
type Use struct {
	Name   string       `json:"name"`
	Calls  int          `json:"calls"`
	Energy hpart.Energy `json:"energy"`
}

// The contenders, besides the heuristics.
const (
	allDevices = "all devices"
	gpuOnly    = "GPU only"
	// searchAgain is the winner of a second exhaustive search: what noise leaves of a perfect choice.
	searchAgain = "search again"
)

var heuristics = []hpart.Adaptation{hpart.AdaptRank, hpart.AdaptWalk}

// subsetCalls is how many calls a heuristic gets.
const subsetCalls = 400

// RunSubsets compares the heuristics' sets with an exhaustive search, on this machine
// and on simulated ones. It returns what it has measured even with an error.
func RunSubsets(ctx context.Context, o Options) (result *Subsets, err error) {
	start := time.Now()
	devices, options, err := o.machine()
	if err != nil {
		return nil, err
	}
	result = &Subsets{Devices: devices}
	// benches has one for each heuristic, without the GPU and then with it.
	var benches []*bench
	defer func() {
		for _, b := range benches {
			err = errors.Join(err, b.ctx.Close())
		}
	}()
	for _, options := range []hpart.Options{{Devices: fmt.Sprint(devices[pair.CPU].Number)}, options} {
		for _, options.Adapt = range heuristics {
			b, err := openBench(options)
			if err != nil {
				return nil, err
			}
			benches = append(benches, b)
		}
	}
	cases := o.subsetCases()
	for i, c := range cases {
		allowance := time.Second
		if o.Budget > 0 {
			allowance = min(allowance, (o.Budget*9/10-time.Since(start))/time.Duration(len(cases)-i))
		}
		if ctx.Err() != nil || allowance < 0 {
			result.Skipped++
			continue
		}
		o.progress("%v on %d devices", c.Case, c.devices)
		choice, err := choose(benches[(c.devices-1)*len(heuristics):][:len(heuristics)], c, time.Now().Add(allowance))
		if err != nil {
			return result, fmt.Errorf("%v: %w", c.Case, err)
		}
		result.Measured = append(result.Measured, choice)
	}
	if ctx.Err() == nil && (o.Budget == 0 || o.Budget-time.Since(start) > 3*meterTime) {
		err = result.meter(benches[len(heuristics)].launch(Case{o.suite().halos, o.items(21), Managed}))
	}
	return result, err
}

// setOf returns a way with its share reduced to none, some or all.
func setOf(w Way) Way {
	if w.CPU > 0 && w.CPU < 100 {
		w.CPU = 50
	}
	return w
}

func setName(w Way) string {
	if w.CPU > 0 && w.CPU < 100 {
		return Way{100, w.Cores}.String() + "+gpu"
	}
	return w.String()
}

// path returns a line such as "cpu 12x104, cpu/4? 3x81, cpu/4 385x80", where ? marks a trial.
func path(calls []Call) string {
	var stretches []string
	for len(calls) > 0 {
		first, seconds := calls[0], []float64(nil)
		for ; len(calls) > 0 && setOf(calls[0].Way) == setOf(first.Way) && calls[0].Trial == first.Trial; calls = calls[1:] {
			seconds = append(seconds, calls[0].Seconds)
		}
		name := setName(first.Way)
		if first.Trial {
			name += "?"
		}
		stretches = append(stretches, fmt.Sprintf("%s %dx%.0f", name, len(seconds), 1e6*timing.Median(seconds)))
	}
	return strings.Join(stretches, ", ")
}

// choose runs the heuristics on a case, and then times every set until the deadline.
func choose(benches []*bench, c subsetCase, deadline time.Time) (Choice, error) {
	choice := Choice{Name: c.String(), Histogram: c.counts(), Picks: map[string]Pick{}}
	picked := map[string]Way{allDevices: {CPU: 100}}
	spent := map[string]float64{}
	paths := map[string]string{}
	if c.devices == 2 {
		choice.Name += ", with the GPU"
		picked[allDevices] = Way{CPU: 50}
		picked[gpuOnly] = Way{}
	}
	var l *launch
	for i, b := range benches {
		l = b.launch(c.Case)
		l.call(l.overrides(Way{CPU: 100})) // so that the driver has compiled it
		l.ctx.Forget()
		seconds, way := l.adapt(subsetCalls)
		l.check(hpart.Overrides{})
		if l.err != nil {
			return choice, l.err
		}
		name := string(heuristics[i])
		picked[name], paths[name] = way, path(l.calls)
		for _, s := range seconds[1:] {
			spent[name] += s / float64(len(seconds)-1)
		}
	}
	ways := l.everySet(picked)
	isPicked := func(w Way) bool {
		return slices.ContainsFunc(heuristics, func(a hpart.Adaptation) bool { return setOf(picked[string(a)]) == setOf(w) })
	}
	seconds, again := l.timeSets(ways, isPicked, deadline)
	picked[searchAgain] = again
	if l.err != nil {
		return choice, l.err
	}
	for i, w := range ways {
		choice.Sets = append(choice.Sets, Set{setName(w), seconds[i]})
		for name, way := range picked {
			if setOf(way) == setOf(w) {
				choice.Picks[name] = Pick{choice.Sets[i], spent[name], paths[name]}
			}
		}
	}
	choice.FewerCores = ways[slices.Index(seconds, slices.Min(seconds))].Cores > 0
	return choice, nil
}

// coreCounts returns 0 for all cores, the powers of two, and three quarters.
func (b *bench) coreCounts() []int {
	all, counts := b.ctx.Devices()[pair.CPU].ComputeUnits, []int{0}
	for n := 1; n < all; n *= 2 {
		counts = append(counts, n)
	}
	if all >= 8 {
		counts = append(counts, all*3/4)
	}
	return counts
}

// everySet returns each number of cores, alone and beside the GPU with its best split,
// and the GPU alone. The numbers are the usual ones, and any other that was picked.
func (l *launch) everySet(picked map[string]Way) (ways []Way) {
	devices, counts := l.ctx.Devices(), l.coreCounts()
	for _, way := range picked {
		counts = append(counts, way.Cores)
	}
	slices.Sort(counts)
	gpu := math.Inf(1)
	if len(devices) == 2 {
		_, gpu = l.fastest([]Way{{}}, 1, 3)
		ways = append(ways, Way{})
	}
	for _, cores := range slices.Compact(counts) {
		ways = append(ways, Way{100, cores})
		if len(devices) == 1 {
			continue
		}
		_, cpu := l.fastest([]Way{{100, cores}}, 1, 1)
		// Around the share with which the two would finish together if nothing were fixed.
		var splits []Way
		for _, odds := range []float64{0.4, 0.7, 1, 1.5} {
			share := 100 * odds * gpu / (odds*gpu + cpu)
			splits = append(splits, Way{min(max(math.Round(share), 2), 98), cores})
		}
		for _, way := range picked {
			if setOf(way) == (Way{50, cores}) {
				splits = append(splits, way)
			}
		}
		best, _ := l.fastest(slices.Compact(splits), 1, 2)
		ways = append(ways, best)
	}
	return ways
}

// timeSets returns the median seconds of each way, and the winner of other, independent
// rounds. Ways that are far behind leave after the first, unless they are wanted.
func (l *launch) timeSets(ways []Way, wanted func(Way) bool, deadline time.Time) (seconds []float64, again Way) {
	const farBehind, burst, minRounds, maxRounds = 2, 4, 4, 200
	seconds = l.race(ways, 1, 3)
	var near []Way
	for i, way := range ways {
		if seconds[i] < farBehind*slices.Min(seconds) || wanted(way) {
			near = append(near, way)
		}
	}
	runners := l.runners(near)
	timing.Race{MinRounds: minRounds, MaxRounds: maxRounds, Deadline: deadline, Burst: burst}.Run(runners...)
	least := math.Inf(1)
	for i, r := range runners {
		even, odd := alternate(r.Samples, burst)
		seconds[slices.Index(ways, near[i])] = timing.Median(even)
		if median := timing.Median(odd); median < least {
			again, least = near[i], median
		}
	}
	return seconds, again
}

// alternate parts the samples of the even rounds from those of the odd ones.
func alternate(samples []float64, burst int) (even, odd []float64) {
	for i, sample := range samples {
		if i/burst%2 == 0 {
			even = append(even, sample)
		} else {
			odd = append(odd, sample)
		}
	}
	return even, odd
}

// meterTime is long enough for a counter that moves ten times a second.
const meterTime = time.Second

// meter measures the energy of a loop on all devices, and on the chosen ones.
func (s *Subsets) meter(l *launch) error {
	_, chosen := l.adapt(subsetCalls)
	all, _ := l.fastest([]Way{{CPU: 2}, {CPU: 5}, {CPU: 15}, {CPU: 50}}, 1, 3)
	for _, way := range []Way{all, chosen} {
		use := Use{Name: fmt.Sprintf("%v on %v", l.Case, way)}
		o := l.overrides(way)
		l.call(o)
		meter := l.ctx.Meter()
		if len(meter.Read().Counters) == 0 {
			s.Energy = []Use{{Name: fmt.Sprint(l.Case), Energy: meter.Read()}}
			break
		}
		use.Calls, l.err = timing.Repeat(meterTime, func() error {
			l.call(o)
			return l.err
		})
		use.Energy = meter.Read()
		s.Energy = append(s.Energy, use)
	}
	return l.err
}
