package evaluate

import (
	"cmp"
	"slices"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/fit"
	"github.com/hpart/hpart/model"
)

// A method is a way to choose a split, other than the model.
type method string

// The baselines.
const (
	cpuOnly       method = cpuAlone
	gpuOnly       method = gpuAlone
	evenSplit     method = "even_split"
	bestFixed     method = "best_fixed_split"
	roofline      method = "roofline"       // the prior with its nominal constants
	refittedPrior method = "prior_refitted" // the prior with constants fitted to the fold
	linearHead    method = "linear_head"    // that prior, corrected by one affine map
	neighbours    method = "nearest_neighbour"
	classifier    method = "pca_classifier"
)

var (
	baselineMethods = []method{cpuOnly, gpuOnly, evenSplit, bestFixed, roofline, refittedPrior, linearHead, neighbours, classifier}
	// timedMethods are also scored after one timing.
	timedMethods = []method{roofline, refittedPrior}
)

// The settings that baselines try. Each is reported at whichever scores best on the
// held-out launches, a favour that the model does not get.
var (
	cautions        = []float64{0, 0.03, 0.06, 0.1, 0.15, 0.25}
	linearTrusts    = []float64{1, 0.5, 0.25}
	neighbourCounts = []int{1, 3, 7, 15, 31, 63}
	classifierNoise = []float64{0.1, 0.8}
)

// formulaBaselines runs the baselines that predict times. fitted is the prior of the fold's model.
func (f *fold) formulaBaselines(fitted model.Prior, opts fit.Options) error {
	opts.Linear = true
	linear, err := fit.TrainHead(f.train, &fitted, f.settings, opts)
	if err != nil {
		return err
	}
	for _, caution := range cautions {
		if err := f.record(roofline, model.Parameters{Prior: model.NominalPrior(), Caution: caution}); err != nil {
			return err
		}
		if err := f.record(refittedPrior, model.Parameters{Prior: fitted, Caution: caution}); err != nil {
			return err
		}
		for _, trust := range linearTrusts {
			s := fit.Settings{Trust: trust, Caution: caution}
			if err := f.record(linearHead, s.Finish(model.Parameters{Prior: fitted, Head: linear})); err != nil {
				return err
			}
		}
	}
	return nil
}

// splitBaselines runs the baselines that name a split. Those that learn take a machine's
// splits as labels, so each machine has its own.
func (f *fold) splitBaselines(opts fit.Options) error {
	for _, l := range f.test {
		l.noteFixedSplits()
	}
	for _, launches := range groupBy(f.test, func(l *launch) string { return l.Row.Machine.ID() }) {
		local := fold{train: f.labelledFor(&launches[0].Row.Machine), test: launches}
		if len(local.train) == 0 {
			continue
		}
		if err := local.learnLabels(opts); err != nil {
			return err
		}
	}
	return nil
}

// labelledFor returns the training examples from a machine. For one that is left out of
// training, it returns those of machines with as many devices.
func (f *fold) labelledFor(machine *sweepfile.Machine) []fit.Example {
	var own, alike []fit.Example
	id := machine.ID()
	for _, e := range f.train {
		if e.Row.Partial || len(e.Row.Machine.Devices) != len(machine.Devices) {
			continue
		}
		alike = append(alike, e)
		if e.Row.Machine.ID() == id {
			own = append(own, e)
		}
	}
	if len(own) > 0 {
		return own
	}
	return alike
}

func (l *launch) noteFixedSplits() {
	devices := l.Row.Machine.Devices
	isCPU := func(d sweepfile.Device) bool { return d.Type == model.CPU }
	if i := slices.IndexFunc(devices, isCPU); i >= 0 {
		l.note(cpuOnly, pointFor(l.Row, alone(len(devices), i)))
	}
	if i := slices.IndexFunc(devices, func(d sweepfile.Device) bool { return !isCPU(d) }); i >= 0 {
		l.note(gpuOnly, pointFor(l.Row, alone(len(devices), i)))
	}
	evenest := slices.MinFunc(l.Row.Points, func(a, b sweepfile.Point) int {
		return cmp.Compare(slices.Max(a.Split)-slices.Min(a.Split), slices.Max(b.Split)-slices.Min(b.Split))
	})
	l.note(evenSplit, pointFor(l.Row, evenest.Split))
}
