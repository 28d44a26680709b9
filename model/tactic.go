package model

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hpart/hpart/internal/network"
)

// A Tactic is one departure from the usual way to run a split. None can change a result.
type Tactic int

// The tactics.
const (
	NoTactic Tactic = iota
	// The CPU runs the launch alone, on some of its cores.
	HalfCores
	QuarterCores
	OneCore
	// In a mix, some of the CPU's cores compute, and the others are left to copy.
	MixOnMostCores
	MixOnHalfCores
	MixOnQuarterCores
	// A device with memory of its own runs the launch alone, and the data takes this path.
	ByCopyEngine
	ByCopyKernel
	ByMapping
	// A GPU runs it alone, with this local size.
	Groups512
	Groups1024
	Groups256x1
	Groups128x2
	Groups32x8

	numTactics
)

// A splitKind says which devices run a launch: the host's CPU, the fastest device with memory of its own, or both.
type splitKind int

const (
	anySplit splitKind = iota
	hostAlone
	hostAndGuest
	guestAlone
)

var tactics = [numTactics]struct {
	name string
	on   splitKind
	// part is that of the cores which computes, of which there is at least one.
	part  float64
	local [3]int64
}{
	NoTactic:          {name: ""},
	HalfCores:         {name: "half_cores", on: hostAlone, part: 0.5},
	QuarterCores:      {name: "quarter_cores", on: hostAlone, part: 0.25},
	OneCore:           {name: "one_core", on: hostAlone},
	MixOnMostCores:    {name: "mix_on_most_cores", on: hostAndGuest, part: 0.75},
	MixOnHalfCores:    {name: "mix_on_half_cores", on: hostAndGuest, part: 0.5},
	MixOnQuarterCores: {name: "mix_on_quarter_cores", on: hostAndGuest, part: 0.25},
	ByCopyEngine:      {name: "copy_engine", on: guestAlone},
	ByCopyKernel:      {name: "copy_kernel", on: guestAlone},
	ByMapping:         {name: "mapping", on: guestAlone},
	Groups512:         {name: "groups_512", on: guestAlone, local: [3]int64{512, 1, 1}},
	Groups1024:        {name: "groups_1024", on: guestAlone, local: [3]int64{1024, 1, 1}},
	Groups256x1:       {name: "groups_256x1", on: guestAlone, local: [3]int64{256, 1, 1}},
	Groups128x2:       {name: "groups_128x2", on: guestAlone, local: [3]int64{128, 2, 1}},
	Groups32x8:        {name: "groups_32x8", on: guestAlone, local: [3]int64{32, 8, 1}},
}

// PathTactics lists those that choose a path for the data.
func PathTactics() []Tactic { return []Tactic{ByCopyEngine, ByCopyKernel, ByMapping} }

// GroupTactics lists those that choose a local size, for a range of one row or of several.
func GroupTactics(rows int64) []Tactic {
	if rows > 1 {
		return []Tactic{Groups256x1, Groups128x2, Groups32x8}
	}
	return []Tactic{Groups512, Groups1024}
}

// CoreTactics lists those that choose the cores of a CPU that runs alone or in a mix, the most cores first.
func CoreTactics(inMix bool) []Tactic {
	if inMix {
		return []Tactic{MixOnMostCores, MixOnHalfCores, MixOnQuarterCores}
	}
	return []Tactic{HalfCores, QuarterCores, OneCore}
}

// LimitsCores reports whether the tactic is one of CoreTactics.
func (t Tactic) LimitsCores() bool {
	return tactics[t].on == hostAlone || tactics[t].on == hostAndGuest
}

// Cores returns how many of all a CPU's cores compute under such a tactic.
func (t Tactic) Cores(all int) int { return max(int(tactics[t].part*float64(all)), 1) }

// Local returns the tactic's local size, or zeros.
func (t Tactic) Local() [3]int64 { return tactics[t].local }

// String returns the tactic's name in files and reports.
func (t Tactic) String() string { return tactics[t].name }

// MarshalText writes the name.
func (t Tactic) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads a name.
func (t *Tactic) UnmarshalText(text []byte) error {
	for known := range numTactics {
		if known.String() == string(text) {
			*t = known
			return nil
		}
	}
	return fmt.Errorf("unknown tactic %q", text)
}

// LeastGain is the logarithm of the factor by which a tactic must be predicted to gain.
const LeastGain = 0.04

// A Tactician predicts the time with each of some tactics, over that of the same devices without it.
type Tactician struct {
	Tactics []Tactic     `json:"tactics"`
	Head    network.Head `json:"head"`
}

// KnowsTactics reports whether any of the model's forecasts can have Tactics.
func (m *Model) KnowsTactics() bool { return m.parameters.Tactician != nil }

func (t *Tactician) check() error {
	if len(t.Tactics) >= int(numTactics) || slices.Contains(t.Tactics, NoTactic) {
		return errors.New("the list of tactics is malformed")
	}
	return t.Head.Check(numInputs, len(t.Tactics))
}

// advise stores in f the tactics that should gain.
func (t *Tactician) advise(f *Forecast, inputs []float64, devices []Device) {
	f.host = slices.IndexFunc(devices, func(d Device) bool { return d.Type == CPU && d.HostMemory && !d.resident })
	f.guest = -1
	for i := range devices {
		if !devices[i].HostMemory && (f.guest < 0 || f.alone(i) < f.alone(f.guest)) {
			f.guest = i
		}
	}
	var ratios [numTactics]float64
	t.Head.Factors(ratios[:len(t.Tactics)], inputs)
	for i, tactic := range t.Tactics {
		if ratios[i] < math.Exp(-LeastGain) {
			f.advice[tactic] = ratios[i]
		}
	}
}

// A Choice is a way to run a launch.
type Choice struct {
	Tactic Tactic
	// Shares has a number for each device.
	Shares []float64
	// Seconds is the predicted time, and for a mix the margin too.
	Seconds float64
}

// Tactics returns the choices that should be faster than some shares are with no tactic, the fastest first.
func (f *Forecast) Tactics(usual []float64) (choices []Choice) {
	for tactic, ratio := range f.advice {
		if ratio == 0 {
			continue
		}
		shares, seconds := f.splitFor(Tactic(tactic))
		if shares != nil && seconds*ratio < f.WithMargin(usual) {
			choices = append(choices, Choice{Tactic(tactic), shares, seconds * ratio})
		}
	}
	slices.SortStableFunc(choices, func(a, b Choice) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return choices
}

// splitFor returns the shares that go with a tactic, or nil if there are none, and the time of such a split without it.
func (f *Forecast) splitFor(t Tactic) (shares []float64, seconds float64) {
	shares = make([]float64, len(f.Devices))
	switch on := tactics[t].on; {
	case on == hostAlone && f.host >= 0:
		shares[f.host] = 1
	case on == guestAlone && f.guest >= 0:
		shares[f.guest] = 1
	case on == hostAndGuest && f.host >= 0 && f.guest >= 0 && f.slabs > 1:
		f.bestStep(f.host, f.guest, shares)
		seconds = f.WithMargin(shares)
		f.onPartOfHost(tactics[t].part).bestStep(f.host, f.guest, shares)
		return shares, seconds
	default:
		return nil, 0
	}
	return shares, f.WithMargin(shares)
}

// onPartOfHost returns the forecast as it is when a part of the CPU's cores compute.
func (f *Forecast) onPartOfHost(part float64) *Forecast {
	fewer := *f
	fewer.Devices = slices.Clone(f.Devices)
	memoryBound := f.estimate.devices[f.host].memoryBound
	host := &fewer.Devices[f.host]
	host.Work *= memoryBound/bandwidthOf(part) + (1-memoryBound)/part
	host.Load *= part
	return &fewer
}
