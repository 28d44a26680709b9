package evaluate

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A Score says how near the model came to the oracle on some launches.
type Score struct {
	Programs int `json:"programs"`
	Launches int `json:"launches"`
	// OracleShare is the geometric mean of the best measured time over the time of
	// the chosen split. Percentile5 and Worst are of the same ratio.
	OracleShare float64 `json:"oracle_share"`
	Percentile5 float64 `json:"percentile_5"`
	Worst       float64 `json:"worst"`
	// RetimedShare is OracleShare with the oracle picked on half of the repeats, and
	// both it and the chosen split timed on the other half.
	RetimedShare float64 `json:"retimed_share"`
	// Baselines is the OracleShare of other ways to choose, by name.
	Baselines map[string]float64 `json:"baselines"`
}

// A Comparison is a Score with its uncertainty. Each baseline has the setting that is
// best on these very launches. If there are no launches, every number is zero.
type Comparison struct {
	Score
	// Families is how many families the intervals resample. With few, they are too narrow.
	Families int `json:"families"`
	// Interval is that of OracleShare, and Intervals has that of each baseline.
	Interval  Interval            `json:"interval"`
	Intervals map[string]Interval `json:"intervals"`
	// Leads has the interval of OracleShare less each baseline's share, and Lead
	// that for BestBaseline.
	BestBaseline string              `json:"best_baseline"`
	Lead         Interval            `json:"lead"`
	Leads        map[string]Interval `json:"leads"`
	// BetterDevice is the share of each launch's fastest single device. It takes
	// hindsight, so it is a reference and no baseline.
	BetterDevice float64 `json:"better_device"`
}

// RankedBaselines returns the names of the baselines, the best first.
func (c *Comparison) RankedBaselines() []string {
	return slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(c.Baselines))), func(a, b string) int {
		return cmp.Compare(c.Baselines[b], c.Baselines[a])
	})
}

// verdict says how the model stands to the best baseline, by the interval of its lead.
func (c *Comparison) verdict() string {
	switch {
	case c.Families < 2: // the interval has no width
		return "cannot be told from"
	case c.Lead[0] > 0:
		return "beats"
	case c.Lead[1] < 0:
		return "loses to"
	}
	return "ties with"
}

// Summary is a sentence, without its subject, that sets the model beside the best baseline.
func (c *Comparison) Summary() string {
	return fmt.Sprintf("gets %.3f of the oracle, and %s the best baseline, %s, at %.3f",
		c.OracleShare, c.verdict(), c.BestBaseline, c.Baselines[c.BestBaseline])
}

func compare(launches []*launch) Comparison {
	c := Comparison{Intervals: map[string]Interval{}, Leads: map[string]Interval{}}
	if len(launches) == 0 {
		c.Baselines = map[string]float64{}
		return c
	}
	best := bestSettings(launches)
	c.Score = *best.score(launches)
	c.BetterDevice = geometricMean(launches, func(l *launch) float64 { return l.Row.Best().Median() / betterDevice(l) })

	b := newBootstrap(launches)
	c.Families = len(b.families)
	own := b.shares(func(l *launch) int { return l.chosen })
	c.Interval = intervalOf(own)
	for name := range c.Baselines {
		setting := best[method(name)]
		theirs := b.shares(func(l *launch) int { return l.others[method(name)][setting] })
		c.Intervals[name] = intervalOf(theirs)
		c.Leads[name] = intervalOf(floats.SubTo(theirs, own, theirs))
	}
	c.BestBaseline = c.RankedBaselines()[0]
	c.Lead = c.Leads[c.BestBaseline]
	return c
}

// betterDevice returns the time of a launch's fastest single device. If the sweep ran
// none alone, it is the time that any skipped split scores as.
func betterDevice(l *launch) float64 {
	times := singleTimes(l.Row)
	if len(times) == 0 {
		return newTiming(l.Row, 0, 1).worst
	}
	return times[0]
}

// settings has the index of the best setting of each method that ran on every launch.
type settings map[method]int

func bestSettings(launches []*launch) settings {
	best := settings{}
	for name, choices := range launches[0].others {
		if slices.ContainsFunc(launches, func(l *launch) bool { return len(l.others[name]) != len(choices) }) {
			continue
		}
		shares := make([]float64, len(choices))
		for setting := range shares {
			shares[setting] = shareOf(launches, name, setting)
		}
		best[name] = floats.MaxIdx(shares)
	}
	return best
}

func shareOf(launches []*launch, name method, setting int) float64 {
	return geometricMean(launches, func(l *launch) float64 { return share(l.Row, l.others[name][setting]) })
}

func geometricMean(launches []*launch, of func(*launch) float64) float64 {
	sum := 0.0
	for _, l := range launches {
		sum += math.Log(of(l))
	}
	return math.Exp(sum / float64(len(launches)))
}

func (s settings) shares(launches []*launch, methods []method) map[string]float64 {
	shares := map[string]float64{}
	for _, name := range methods {
		if setting, ok := s[name]; ok {
			shares[string(name)] = shareOf(launches, name, setting)
		}
	}
	return shares
}

func (s settings) score(launches []*launch) *Score {
	programs := map[string]bool{}
	var shares []float64
	for _, l := range launches {
		programs[l.Row.Program] = true
		shares = append(shares, share(l.Row, l.chosen))
	}
	return &Score{
		Programs:    len(programs),
		Launches:    len(launches),
		OracleShare: stat.GeometricMean(shares, nil),
		Percentile5: quantile(0.05, shares),
		Worst:       slices.Min(shares),
		RetimedShare: geometricMean(launches, func(l *launch) float64 {
			chosen, _ := crossShares(l.Row, l.chosen)
			return chosen
		}),
		Baselines: s.shares(launches, baselineMethods),
	}
}

// by scores each group of launches that have the same key.
func (s settings) by(launches []*launch, key func(*launch) string) map[string]*Score {
	scores := map[string]*Score{}
	for name, group := range groupBy(launches, key) {
		scores[name] = s.score(group)
	}
	return scores
}

func groupBy(launches []*launch, key func(*launch) string) map[string][]*launch {
	groups := map[string][]*launch{}
	for _, l := range launches {
		groups[key(l)] = append(groups[key(l)], l)
	}
	return groups
}

func filter(launches []*launch, keep func(*launch) bool) []*launch {
	return slices.DeleteFunc(slices.Clone(launches), func(l *launch) bool { return !keep(l) })
}
