package evaluate

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/hpart/hpart/internal/training/fit"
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

// A Result is the outcome of a cross-validation. Its Score covers every launch.
type Result struct {
	Score
	// HeldOut is "family", or "program" if the sweep has a single family.
	HeldOut string `json:"held_out"`
	Folds   int    `json:"folds"`
	// Machines were scored, and TrainedOn were learnt from.
	Machines  []string `json:"machines"`
	TrainedOn []string `json:"trained_on"`
	// Settings has what each fold chose for itself, as an object whose keys go with the trainer.
	Settings []json.RawMessage `json:"settings"`
	// Live is set by RunLive.
	Live *Live `json:"live,omitempty"`

	// OracleRepeat is the OracleShare that the oracle of half of the repeats gets on
	// the other half: what noise in the measurements leaves to be reached.
	OracleRepeat float64 `json:"oracle_repeat"`
	// TimeError is the median factor between a predicted time and a measured one.
	TimeError float64 `json:"time_error"`
	// Ablations is the OracleShare of the model without one of its parts.
	Ablations map[string]float64 `json:"ablations"`
	// Chosen and Best count launches by the kind of split ("cpu_only", "gpu_only" or
	// "mix") that the model chose and that was measured to be best.
	Chosen map[string]int `json:"chosen"`
	Best   map[string]int `json:"best"`

	// Sealed and Open cover the sealed families and the others, and Mixes the
	// launches whose best split is a mix. Each is nil if there are no such launches.
	Sealed         *Score   `json:"sealed,omitempty"`
	SealedFamilies []string `json:"sealed_families"`
	Open           *Score   `json:"open,omitempty"`
	Mixes          *Score   `json:"mixes,omitempty"`

	// MixesOracleRepeat is OracleRepeat for the launches of Mixes.
	MixesOracleRepeat float64 `json:"mixes_oracle_repeat,omitempty"`

	// BySize has the classes "small", "medium" and "large": best times under 0.3 ms,
	// under 3 ms, and above.
	BySize    map[string]*Score `json:"by_size"`
	ByMemory  map[string]*Score `json:"by_memory"`
	ByFamily  map[string]*Score `json:"by_family"`
	ByProgram map[string]*Score `json:"by_program"`
	// ByBackend has "native" for machines whose CPU ran native code, and "opencl" for the others.
	ByBackend map[string]*Score `json:"by_backend"`

	launches []*launch
}

// Ranked returns the keys of some scores, the lowest OracleShare first.
func Ranked(scores map[string]*Score) []string {
	return slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(scores))), func(a, b string) int {
		return cmp.Compare(scores[a].OracleShare, scores[b].OracleShare)
	})
}

// settings has the index of the best setting of each method that ran on every launch.
type settings map[method]int

func bestSettings(launches []*launch) settings {
	best := settings{}
	for name, choices := range launches[0].others {
		if slices.ContainsFunc(launches, func(l *launch) bool { return len(l.others[name]) != len(choices) }) {
			continue
		}
		top := 0.0
		for i := range choices {
			if s := shareOf(launches, name, i); s > top {
				best[name], top = i, s
			}
		}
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
	slices.Sort(shares)
	return &Score{
		Programs:    len(programs),
		Launches:    len(launches),
		OracleShare: stat.GeometricMean(shares, nil),
		Percentile5: stat.Quantile(0.05, stat.Empirical, shares, nil),
		Worst:       shares[0],
		RetimedShare: geometricMean(launches, func(l *launch) float64 {
			chosen, _ := crossShares(l.Row, l.chosen)
			return chosen
		}),
		Baselines: s.shares(launches, baselineMethods),
	}
}

// by scores each group of launches that have the same key.
func (s settings) by(launches []*launch, key func(*launch) string) map[string]*Score {
	groups := map[string][]*launch{}
	for _, l := range launches {
		groups[key(l)] = append(groups[key(l)], l)
	}
	scores := map[string]*Score{}
	for name, group := range groups {
		scores[name] = s.score(group)
	}
	return scores
}

func summarise(launches []*launch) *Result {
	s := bestSettings(launches)
	r := &Result{
		Score:          *s.score(launches),
		Ablations:      s.shares(launches, ablationMethods),
		Chosen:         map[string]int{cpuAlone: 0, gpuAlone: 0, mix: 0},
		Best:           map[string]int{cpuAlone: 0, gpuAlone: 0, mix: 0},
		SealedFamilies: slices.Clone(sealedFamilies),
		Mixes:          s.by(launches, func(l *launch) string { return kindOf(l.Row, l.Row.Best()) })[mix],
		BySize:         s.by(launches, func(l *launch) string { return sizeClass(l.Row) }),
		ByMemory:       s.by(launches, func(l *launch) string { return string(l.Row.Memory) }),
		ByFamily:       s.by(launches, func(l *launch) string { return l.Row.Family }),
		ByProgram:      s.by(launches, func(l *launch) string { return l.Row.Program }),
		ByBackend:      s.by(launches, func(l *launch) string { return backendOf(l.Row) }),
		launches:       launches,
	}
	bySeal := s.by(launches, func(l *launch) string { return strconv.FormatBool(l.sealed) })
	r.Sealed, r.Open = bySeal["true"], bySeal["false"]
	repeated := func(l *launch) float64 {
		_, oracle := crossShares(l.Row, l.chosen)
		return oracle
	}
	r.OracleRepeat = geometricMean(launches, repeated)
	if r.Mixes != nil {
		unmixed := func(l *launch) bool { return kindOf(l.Row, l.Row.Best()) != mix }
		r.MixesOracleRepeat = geometricMean(slices.DeleteFunc(slices.Clone(launches), unmixed), repeated)
	}

	var errs []float64
	for _, l := range launches {
		r.Chosen[kindOf(l.Row, &l.Row.Points[l.chosen])]++
		r.Best[kindOf(l.Row, l.Row.Best())]++
		if id := l.Row.Machine.ID(); !slices.Contains(r.Machines, id) {
			r.Machines = append(r.Machines, id)
		}
		for i := range l.Row.Points {
			if p := &l.Row.Points[i]; p.Measured() {
				errs = append(errs, math.Abs(math.Log(l.forecast.Seconds(fit.Shares(p))/p.Median())))
			}
		}
	}
	slices.Sort(errs)
	r.TimeError = math.Exp(stat.Quantile(0.5, stat.Empirical, errs, nil))
	return r
}
