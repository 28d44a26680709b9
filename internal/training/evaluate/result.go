package evaluate

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/hpart/hpart/datasets"
	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/fit"
)

// An Outcome compares the model with the baselines on a set of launches.
type Outcome struct {
	Comparison
	// OneTiming is nil if there are no launches.
	OneTiming *OneTiming `json:"one_timing,omitempty"`
	// Ablations is the OracleShare of the model without one of its parts.
	Ablations map[string]float64 `json:"ablations"`
	// WholeChoice is nil if there are no launches.
	WholeChoice *WholeChoice `json:"whole_choice,omitempty"`
	// NativeTimeError is for a CPU that runs native code alone, or nil if none did.
	NativeTimeError *TimeError `json:"native_time_error,omitempty"`
}

// A TimeError has quantiles of the factor between predicted and measured times.
type TimeError struct {
	Launches     int     `json:"launches"`
	Median       float64 `json:"median"`
	Percentile90 float64 `json:"percentile_90"`
}

// A Result is the outcome of a cross-validation. Its Outcome covers every launch.
type Result struct {
	Outcome
	// Contested covers the launches whose two fastest single devices are within 4 times of each other.
	Contested Outcome `json:"contested"`

	// Simulated has each composed machine by name. It is empty unless the sweeps time kernels apart.
	Simulated map[string]*Simulated `json:"simulated,omitempty"`
	// Lone has, by machine, the errors in time on those with a single device. Unless the sweeps
	// have no others, their launches are in no share, since there is nothing to choose.
	Lone map[string]*Lone `json:"lone,omitempty"`
	// Cores is nil unless the sweeps have mixes on some of a CPU's cores.
	Cores *CoreGains `json:"cores,omitempty"`
	// Doubt sets the model's doubt beside its errors.
	Doubt []DoubtClass `json:"doubt"`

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
	// ContestedByBackend divides Contested in the same way.
	ContestedByBackend map[string]Comparison `json:"contested_by_backend"`

	launches []*launch
}

// Ranked returns the keys of some scores, the lowest OracleShare first.
func Ranked(scores map[string]*Score) []string {
	return slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(scores))), func(a, b string) int {
		return cmp.Compare(scores[a].OracleShare, scores[b].OracleShare)
	})
}

// summariseAll is summarise, with simulated machines and lone devices apart.
func summariseAll(launches []*launch) *Result {
	measured := filter(launches, func(l *launch) bool { return l.simulated == "" })
	scored := filter(measured, func(l *launch) bool { return !isLone(l) })
	if len(scored) == 0 {
		scored = measured
	}
	r := summarise(scored)
	r.Simulated = compareSimulated(filter(launches, func(l *launch) bool { return l.simulated != "" }))
	r.Lone = compareLone(filter(measured, isLone))
	return r
}

func summarise(launches []*launch) *Result {
	s := bestSettings(launches)
	contested := contestedOf(launches)
	backend := func(l *launch) string { return backendOf(l.Row) }
	bySeal := s.by(launches, func(l *launch) string { return strconv.FormatBool(l.sealed) })
	r := &Result{
		Outcome:            outcomeOf(launches),
		Contested:          outcomeOf(contested),
		Cores:              coreGains(contested),
		Doubt:              doubtClasses(launches),
		OracleRepeat:       geometricMean(launches, oracleRepeat),
		Chosen:             map[string]int{cpuAlone: 0, gpuAlone: 0, mix: 0},
		Best:               map[string]int{cpuAlone: 0, gpuAlone: 0, mix: 0},
		Sealed:             bySeal["true"],
		SealedFamilies:     slices.Clone(datasets.SealedFamilies),
		Open:               bySeal["false"],
		BySize:             s.by(launches, func(l *launch) string { return sizeClass(l.Row) }),
		ByMemory:           s.by(launches, func(l *launch) string { return string(l.Row.Memory) }),
		ByFamily:           s.by(launches, func(l *launch) string { return l.Row.Family }),
		ByProgram:          s.by(launches, func(l *launch) string { return l.Row.Program }),
		ByBackend:          s.by(launches, backend),
		ContestedByBackend: map[string]Comparison{},
		launches:           launches,
	}
	for name, group := range groupBy(contested, backend) {
		r.ContestedByBackend[name] = compare(group)
	}
	mixes := filter(launches, func(l *launch) bool { return kindOf(l.Row, l.Row.Best()) == mix })
	if len(mixes) > 0 {
		r.Mixes = s.score(mixes)
		r.MixesOracleRepeat = geometricMean(mixes, oracleRepeat)
	}
	for _, l := range launches {
		r.Chosen[kindOf(l.Row, &l.Row.Points[l.chosen])]++
		r.Best[kindOf(l.Row, l.Row.Best())]++
		if id := l.Row.Machine.ID(); !slices.Contains(r.Machines, id) {
			r.Machines = append(r.Machines, id)
		}
	}
	r.TimeError = timeError(launches, func(*sweepfile.Row, *sweepfile.Point) bool { return true }).Median
	return r
}

func contestedOf(launches []*launch) []*launch {
	return filter(launches, func(l *launch) bool { return isContested(l.Row) })
}

func outcomeOf(launches []*launch) Outcome {
	o := Outcome{Comparison: compare(launches), Ablations: map[string]float64{}}
	if len(launches) > 0 {
		o.OneTiming = compareAfterTiming(launches)
		o.Ablations = bestSettings(launches).shares(launches, ablationMethods)
		o.WholeChoice = wholeChoice(launches)
		o.NativeTimeError = timeError(launches, isNativeAlone)
	}
	return o
}

func oracleRepeat(l *launch) float64 {
	_, oracle := crossShares(l.Row, l.chosen)
	return oracle
}

func isNativeAlone(row *sweepfile.Row, p *sweepfile.Point) bool {
	return aloneOn(row, p) == nativeCPU
}

// timeError covers the measured points that count. It returns nil if there are none.
func timeError(launches []*launch, counts func(*sweepfile.Row, *sweepfile.Point) bool) *TimeError {
	var factors []float64
	for _, l := range launches {
		for i := range l.Row.Points {
			p := &l.Row.Points[i]
			if p.Measured() && counts(l.Row, p) {
				ratio := l.forecast.Seconds(fit.Shares(p)) / p.Median()
				factors = append(factors, max(ratio, 1/ratio))
			}
		}
	}
	return timeErrorOf(factors)
}

func timeErrorOf(factors []float64) *TimeError {
	if len(factors) == 0 {
		return nil
	}
	return &TimeError{Launches: len(factors), Median: quantile(0.5, factors), Percentile90: quantile(0.9, factors)}
}
