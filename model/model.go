// Package model predicts how long a launch takes on each device, and plans its split.
//
//	m, err := model.Find("", nil)
//	v := features.Extract(kernel, launch, evaluator, memory)
//	forecast := m.Predict(&v, devices)
//	shares := forecast.Shares() // or forecast.Fastest(), if it cannot be split
//
// A prediction has three steps. A prior prices the launch on each device with a
// roofline and a link. A head (scaling, principal components, a network) corrects
// the terms of that price. A Forecast turns the corrected times into shares that
// finish together. The head sees only the CPU and the fastest other device, so one
// model serves any number and kind of them.
package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/hpart/hpart/features"
	"github.com/hpart/hpart/internal/network"
)

// Parameters is everything that training produces.
type Parameters struct {
	Origin Origin `json:"origin"`
	Prior  Prior  `json:"prior"`
	// Caution is the least share of the time that a mix must be predicted to save.
	Caution float64 `json:"caution"`
	// DoubtScale, unless it is 0, multiplies each Curve.Doubt. A head learns its errors on the
	// programs that it was trained on, and those on others are larger.
	DoubtScale float64 `json:"doubt_scale,omitempty"`
	// Head is nil in a model that is the prior alone.
	Head *network.Head `json:"head,omitempty"`
	// Tactician is nil unless the sweeps showed tactics that gain.
	Tactician *Tactician `json:"tactician,omitempty"`
}

// Origin says what a model was trained on.
type Origin struct {
	Machines []string `json:"machines,omitempty"`
	Programs int      `json:"programs"`
	Launches int      `json:"launches"`
	Seed     uint64   `json:"seed"`
}

// A Model is safe for concurrent use.
type Model struct {
	parameters Parameters
	source     string
}

// New returns a model with the given parameters, which must not change afterwards.
func New(p Parameters) (*Model, error) {
	if err := p.Prior.check(); err != nil {
		return nil, err
	}
	if !(p.Caution >= 0 && p.Caution <= 1) {
		return nil, fmt.Errorf("the caution %g is not from 0 to 1", p.Caution)
	}
	if !(p.DoubtScale >= 0 && p.DoubtScale <= 100) {
		return nil, fmt.Errorf("the scale of doubts, %g, is not from 0 to 100", p.DoubtScale)
	}
	if p.Head != nil {
		if err := p.Head.Check(numInputs, NumFactors); err != nil {
			return nil, err
		}
	}
	if p.Tactician != nil {
		if err := p.Tactician.check(); err != nil {
			return nil, err
		}
	}
	return &Model{parameters: p, source: "memory"}, nil
}

// nominal returns the model that has learnt nothing: the prior's formulas with
// round constants.
func nominal() *Model {
	return &Model{parameters: Parameters{Prior: NominalPrior(), Caution: 0.03}, source: "untrained roofline"}
}

// Origin returns what the model was trained on.
func (m *Model) Origin() Origin { return m.parameters.Origin }

// Predict returns the predicted times of a launch on the devices.
func (m *Model) Predict(v *features.Vector, devices []Device) Forecast {
	seen := seenBy(devices, v)
	var f Forecast
	m.parameters.Prior.estimate(&f.estimate, &seen, devices)
	c := noCorrection()
	inputs := m.parameters.Prior.inputs(&seen, devices, &f.estimate)
	if head := m.parameters.Head; head != nil {
		head.Factors(c[:], inputs[:])
	}
	for _, own := range factorsOf {
		c[own.doubt] *= cmp.Or(m.parameters.DoubtScale, 1)
	}
	f.estimate.forecast(&f, &c)
	f.addBends(&seen, devices)
	f.caution = m.parameters.Caution
	if tactician := m.parameters.Tactician; tactician != nil {
		tactician.advise(&f, inputs[:], devices)
	}
	return f
}

// Predict stores in f the forecast of the prior alone, for devices of one speed. It reuses
// the storage of f, since training predicts each launch many times.
func (p *Prior) Predict(f *Forecast, v *features.Vector, devices []Device) {
	seen := seenBy(devices, v)
	none := noCorrection()
	p.estimate(&f.estimate, &seen, devices)
	f.estimate.forecast(f, &none)
}

// Correct makes f the forecast that Prior.Predict stored in from, with its terms
// multiplied by NumFactors factors. It reuses the storage of f.
func (f *Forecast) Correct(from *Forecast, factors []float64) {
	from.estimate.forecast(f, (*correction)(factors))
}

// seenBy returns the features that matter to some devices. Pinning only changes how
// memory is moved, so if all of them work in place, all memory counts as ordinary.
// Resident data is never staged, and so counts as pinned.
func seenBy(devices []Device, v *features.Vector) features.Vector {
	seen := *v
	switch {
	case slices.ContainsFunc(devices, func(d Device) bool { return d.resident }):
		seen[features.PinnedIn] = 1
		seen[features.PinnedOut] = 1
	case allInPlace(devices):
		seen[features.PinnedIn] = 0
		seen[features.PinnedOut] = 0
	}
	return seen
}

func allInPlace(devices []Device) bool {
	return !slices.ContainsFunc(devices, func(d Device) bool { return !d.HostMemory })
}

// An Influence says how much one feature matters to a prediction.
type Influence struct {
	Feature features.Feature
	// Weight is the largest change in the logarithm of a device's predicted time
	// when the feature is halved.
	Weight float64
}

// Influences returns the features that matter to a launch, the weightiest first.
func (m *Model) Influences(v *features.Vector, devices []Device) []Influence {
	base := m.Predict(v, devices)
	var all []Influence
	for f := range v {
		changed := *v
		changed[f] /= 2
		weight := 0.0
		for i, c := range m.Predict(&changed, devices).Devices {
			weight = max(weight, math.Abs(math.Log(c.Seconds(1)/base.Devices[i].Seconds(1))))
		}
		if weight > 0 {
			all = append(all, Influence{features.Feature(f), weight})
		}
	}
	slices.SortStableFunc(all, func(a, b Influence) int { return cmp.Compare(b.Weight, a.Weight) })
	return all
}
