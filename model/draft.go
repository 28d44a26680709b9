package model

import (
	"encoding/json"

	"github.com/hpart/hpart/features"
)

// A Draft is a model's formulas as a trainer sees them: constants to fit, inputs for
// a network, and factors for that network to predict. The number and meaning of each
// may differ between releases. To train a model, call training.Train.
//
// A Draft comes from NewDraft, and assignment copies it.
type Draft struct{ prior prior }

// NewDraft returns the draft from which training starts. It prices a device without
// a calibration like the average of the given ones, if there are any.
func NewDraft(calibrated []Device) Draft {
	d := Draft{nominalPrior()}
	d.prior.Expect(calibrated)
	return d
}

// Constants returns the draft's own constants, for the caller to change. All must stay positive.
func (d *Draft) Constants() []float64 { return d.prior[:] }

// StandsIn reports whether the i-th constant only stands in for a rate that was not measured.
func (d *Draft) StandsIn(i int) bool {
	if i < nativeConstants {
		return i%classConstants >= usualFlops
	}
	return i >= usualPinnedUp
}

// Inputs returns what a network sees of a launch.
func (d *Draft) Inputs(v *features.Vector, devices []Device) []float64 {
	seen := seenBy(devices, v)
	inputs := d.prior.Inputs(&seen)
	return inputs[:]
}

// Factors returns the number of factors that Correct takes. A network predicts the
// logarithm of each.
func (d *Draft) Factors() int { return numOutputs }

// Predict stores in f the forecast of the formulas alone. It reuses the storage of f.
func (d *Draft) Predict(f *Forecast, v *features.Vector, devices []Device) {
	seen, none := seenBy(devices, v), noCorrection()
	d.prior.Estimate(&f.estimate, &seen, devices)
	f.estimate.Forecast(f, &none)
}

// Correct stores in f the forecast that Predict stored in from, with its terms
// multiplied by the factors. It reuses the storage of f.
func (d *Draft) Correct(f, from *Forecast, factors []float64) {
	from.estimate.Forecast(f, (*correction)(factors))
}

// Model returns the model that has the draft's constants. rest is the JSON of a model
// file's "parameters", which may leave out "prior".
func (d *Draft) Model(rest []byte) (*Model, error) {
	p := parameters{Prior: d.prior}
	if err := json.Unmarshal(rest, &p); err != nil {
		return nil, err
	}
	return newModel(p)
}
