package evaluate

import (
	"slices"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/fit"
	"github.com/hpart/hpart/model"
)

// The ablations. Each keeps the settings that its fold chose for the whole model.
const (
	noNetwork     method = "no_network"
	noCalibration method = "no_calibration"
	noPCA         method = "no_pca"
	noSynthetic   method = "no_synthetic"
)

var ablationMethods = []method{noNetwork, noCalibration, noPCA, noSynthetic}

// ablate records the choices of the trained model without each of its parts.
func (f *fold) ablate(trained model.Parameters, opts protocol) error {
	priorAlone := trained
	priorAlone.Head = nil
	if err := f.record(noNetwork, priorAlone); err != nil {
		return err
	}
	if err := f.withholdCalibration(opts.training); err != nil {
		return err
	}
	if !opts.Ablations {
		return nil
	}
	parameters, err := fit.TrainWith(withoutSynthetic(f.train), f.settings, opts.training)
	if err != nil {
		return err
	}
	if err := f.record(noSynthetic, parameters); err != nil {
		return err
	}
	opts.training.NoPCA = true
	trained.Head, err = fit.TrainHead(f.train, &trained.Prior, f.settings, opts.training)
	if err != nil {
		return err
	}
	return f.record(noPCA, f.settings.Finish(trained))
}

// withholdCalibration trains and predicts with no measured rate. It would not be enough
// to hide the rates from the predictions: training makes the rates that it sees its guesses.
func (f *fold) withholdCalibration(opts fit.Options) error {
	if !slices.ContainsFunc(f.test, func(l *launch) bool { return slices.ContainsFunc(l.Row.Machine.Devices, isCalibrated) }) {
		return nil
	}
	train := make([]fit.Example, len(f.train))
	for i, e := range f.train {
		train[i] = uncalibrated(e)
	}
	parameters, err := fit.TrainWith(train, f.settings, opts)
	if err != nil {
		return err
	}
	m, err := model.New(parameters)
	if err != nil {
		return err
	}
	for _, l := range f.test {
		e := uncalibrated(*l.Example)
		forecast := m.Predict(&e.Features, e.Devices())
		l.note(noCalibration, l.pick(&forecast))
	}
	return nil
}

func isCalibrated(d sweepfile.Device) bool { return d.Rates != model.Rates{} }

// uncalibrated returns an example as a machine without a profile would have recorded it.
func uncalibrated(e fit.Example) fit.Example {
	row := *e.Row
	row.Machine.Devices = slices.Clone(row.Machine.Devices)
	for i := range row.Machine.Devices {
		d := &row.Machine.Devices[i]
		d.Rates = model.Rates{}
		d.Speeds = nil
	}
	e.Row = &row
	return e
}

func withoutSynthetic(examples []fit.Example) []fit.Example {
	return slices.DeleteFunc(slices.Clone(examples), func(e fit.Example) bool { return e.Row.Synthetic })
}
