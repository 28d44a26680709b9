package adaptive

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hpart/hpart/internal/bench/timing"
	hpart "github.com/hpart/hpart/runtime"
)

// A table gathers text whose cells are separated by tabs.
type table struct{ text strings.Builder }

func (t *table) line(format string, args ...any) { fmt.Fprintf(&t.text, format+"\n", args...) }

func (t *table) aligned() string { return timing.Align(t.text.String()) }

func (t *table) machine(devices [2]hpart.Device, skipped int) {
	t.line("cpu: %s, %d cores\ngpu: %s", devices[0].Name, devices[0].ComputeUnits, devices[1].Name)
	if devices[1].Type == "cpu" {
		t.line("The second device is a CPU that stands in for a GPU.")
	}
	if skipped > 0 {
		t.line("%d cases were skipped for lack of time.", skipped)
	}
}

// String returns the result as tables.
func (a *Adaptation) String() string {
	var t table
	t.machine(a.Devices, a.Skipped)
	only := func(rows []Recovery, managed bool) []Recovery {
		return slices.DeleteFunc(slices.Clone(rows), func(r Recovery) bool { return (r.Memory == Managed) != managed })
	}
	for _, part := range []struct {
		title  string
		rows   []Recovery
		target float64
	}{
		{fmt.Sprintf("from a wrong model, after %d calls", wrongCalls), a.Wrong, 0.97},
		{fmt.Sprintf("%d calls after a load starts", loadCalls), only(a.Loaded, false), 1 / 1.1},
		{fmt.Sprintf("%d calls after it stops", loadCalls), only(a.Unloaded, false), 1 / 1.1},
		{"managed loops, after a load starts", only(a.Loaded, true), 1 / 1.1},
		{"managed loops, after it stops", only(a.Unloaded, true), 1 / 1.1},
	} {
		if len(part.rows) == 0 {
			continue
		}
		t.line("\n%s\tbefore\tms\tafter\tms\toracle\tms\tof the oracle", part.title)
		var before, after []float64
		for _, r := range part.rows {
			name := fmt.Sprint(r.Case)
			if r.Favours != "" {
				name += ", favours " + r.Favours
			} else if r.Load > 0 {
				name += fmt.Sprintf(", %d processes", r.Load)
			}
			before = append(before, r.Oracle.Seconds/r.Before.Seconds)
			after = append(after, r.Oracle.Seconds/r.After.Seconds)
			t.line("%s\t%v\t%.3g\t%v\t%.3g\t%v\t%.3g\t%.2f", name, r.Before.Way, 1e3*r.Before.Seconds,
				r.After.Way, 1e3*r.After.Seconds, r.Oracle.Way, 1e3*r.Oracle.Seconds, after[len(after)-1])
		}
		t.line("geometric mean: %.2f of the oracle before and %.3f after, which %s %.2f; %d of %d rows reach that, and the least is %.2f",
			timing.GeometricMean(before), timing.GeometricMean(after), timing.Verdict(timing.GeometricMean(after) >= part.target), part.target,
			len(slices.DeleteFunc(slices.Clone(after), func(x float64) bool { return x < part.target })), len(after), slices.Min(after))
	}
	return t.aligned()
}

func (c *Choice) best() Set {
	return slices.MinFunc(c.Sets, func(a, b Set) int { return cmp.Compare(a.Seconds, b.Seconds) })
}

// place returns 1 for a set that is the best, 2 for the second best, and so on. Sets
// whose times agree to a thousandth share a place.
func (c *Choice) place(s Set) int {
	const tie = 1.001
	var faster []float64
	for _, other := range c.Sets {
		if other.Seconds*tie < s.Seconds {
			faster = append(faster, other.Seconds)
		}
	}
	slices.Sort(faster)
	return 1 + len(slices.CompactFunc(faster, func(a, b float64) bool { return max(a, b) < tie*min(a, b) }))
}

// A score sums up a contender's picks.
type score struct {
	cases int
	// topTwo and within are percentages: best or second best, and at most 5% slower.
	topTwo, within float64
	// The factors over the best set's time: the mean and the worst, and the mean of whole runs.
	mean, worst, spent float64
}

func scoreOf(choices []Choice, contender string) (s score) {
	var factors, spent []float64
	for _, c := range choices {
		pick, ok := c.Picks[contender]
		if !ok {
			continue
		}
		factor := pick.Seconds / c.best().Seconds
		factors = append(factors, factor)
		spent = append(spent, cmp.Or(pick.Spent, pick.Seconds)/c.best().Seconds)
		s.worst = max(s.worst, factor)
		if c.place(pick.Set) <= 2 {
			s.topTwo++
		}
		if factor <= 1.05 {
			s.within++
		}
	}
	s.cases = len(factors)
	s.mean = timing.GeometricMean(factors)
	s.spent = timing.GeometricMean(spent)
	s.topTwo = 100 * s.topTwo / float64(max(s.cases, 1))
	s.within = 100 * s.within / float64(max(s.cases, 1))
	return s
}

func (t *table) choices(title string, choices []Choice) {
	if len(choices) == 0 {
		return
	}
	contenders := []string{string(hpart.AdaptRank), string(hpart.AdaptWalk), allDevices, gpuOnly, searchAgain}
	t.line("\n%s\tbest set\tms\t%s", title, strings.Join(contenders[:4], "\t"))
	for _, c := range choices {
		row := fmt.Sprintf("%s\t%s\t%.3g", c.Name, c.best().Name, 1e3*c.best().Seconds)
		for i, name := range contenders[:4] {
			switch pick, ok := c.Picks[name]; {
			case !ok:
				row += "\t-"
			case i < len(heuristics):
				row += fmt.Sprintf("\t%.2f %s", pick.Seconds/c.best().Seconds, pick.Name)
			default:
				row += fmt.Sprintf("\t%.2f", pick.Seconds/c.best().Seconds)
			}
		}
		t.line("%s", row)
	}
	t.line("\n%s\tcases\tbest or second\twithin 5%%\tmean\tworst\twith the trials", title)
	for i, name := range contenders {
		s := scoreOf(choices, name)
		topTwo, worst := "", ""
		if i < len(heuristics) {
			topTwo, worst = " "+timing.Verdict(s.topTwo >= 99), " "+timing.Verdict(s.worst <= 1.05)
		}
		if s.cases > 0 {
			t.line("%s\t%d\t%.1f%%%s\t%.1f%%\t%.3f\t%.2f%s\t%.3f", name, s.cases, s.topTwo, topTwo, s.within, s.mean, s.worst, worst, s.spent)
		}
	}
}

// oneCoreHistograms says how often each heuristic did as well as one core, on the histograms where that is best.
func (t *table) oneCoreHistograms(choices []Choice) {
	oneCore := setName(Way{CPU: 100, Cores: 1})
	histograms := slices.DeleteFunc(slices.Clone(choices), func(c Choice) bool { return !c.Histogram || c.best().Name != oneCore })
	t.line("One core is the best set for %d histograms.", len(histograms))
	if len(histograms) == 0 {
		return
	}
	for _, a := range heuristics {
		s := scoreOf(histograms, string(a))
		t.line("%s comes within 5%% of that in %.0f%% of them, and takes at worst %.2f times as long.", a, s.within, s.worst)
	}
}

// String returns the result as tables. Times are given as factors over the best set's.
func (s *Subsets) String() string {
	var t table
	if len(s.Measured) > 0 || s.Skipped > 0 {
		t.machine(s.Devices, s.Skipped)
		t.choices("measured", s.Measured)
		fewer := slices.DeleteFunc(slices.Clone(s.Measured), func(c Choice) bool { return !c.FewerCores })
		clearly := slices.DeleteFunc(slices.Clone(fewer), func(c Choice) bool {
			return slices.ContainsFunc(c.Sets, func(s Set) bool { return !strings.Contains(s.Name, "/") && s.Seconds < 1.05*c.best().Seconds })
		})
		t.line("Some of the cores beat all and none in %d cases, by more than 5%% in %d.", len(fewer), len(clearly))
		t.oneCoreHistograms(s.Measured)
	}
	for _, use := range s.Energy {
		t.line("\n%s: %v", use.Name, use.Energy)
		if use.Calls > 0 {
			t.line("%d calls, %.3g mJ each", use.Calls, 1e3*use.Energy.Joules/float64(use.Calls))
		}
	}
	t.choices("SIMULATED", s.Simulated)
	return t.aligned()
}
