package evaluate

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hpart/hpart/internal/network"
	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/fit"
	"github.com/hpart/hpart/model"
)

// A method is a way to choose a split, other than the model.
type method string

// The baselines.
const (
	cpuOnly    method = cpuAlone
	gpuOnly    method = gpuAlone
	evenSplit  method = "even_split"
	bestFixed  method = "best_fixed_split"
	roofline   method = "roofline"
	neighbours method = "nearest_neighbour"
	classifier method = "pca_classifier"
)

// The ablations.
const (
	noNetwork     method = "no_network"
	noCalibration method = "no_calibration"
	noPCA         method = "no_pca"
	noSynthetic   method = "no_synthetic"
)

var (
	baselineMethods = []method{cpuOnly, gpuOnly, evenSplit, bestFixed, roofline, neighbours, classifier}
	ablationMethods = []method{noNetwork, noCalibration, noPCA, noSynthetic}
)

// The settings that baselines try. Each is reported at whichever scores best on the
// held-out launches, a favour that the model does not get.
var (
	rooflineCautions = []float64{0, 0.03, 0.06, 0.1, 0.15, 0.25}
	neighbourCounts  = []int{1, 3, 7, 15, 31, 63}
	classifierNoise  = []float64{0.1, 0.8}
)

// nearlyAll is the share of the variance that the baselines' principal components keep.
const nearlyAll = 0.99

// maxClasses is the widest layer that inference takes.
const maxClasses = 128

func (f *fold) baselines(opts fit.Options) error {
	for _, caution := range rooflineCautions {
		if err := f.record(roofline, model.Parameters{Prior: model.NominalPrior(), Caution: caution}); err != nil {
			return err
		}
	}
	var machines []string
	for _, l := range f.test {
		l.noteFixedSplits()
		machines = append(machines, l.Row.Machine.ID())
	}
	// The remaining baselines learn a machine's splits as labels, so each machine has its own.
	// One that is left out of training takes those of machines with as many devices.
	for _, id := range slices.Compact(slices.Sorted(slices.Values(machines))) {
		local := fold{
			test: slices.DeleteFunc(slices.Clone(f.test), func(l *launch) bool { return l.Row.Machine.ID() != id }),
		}
		devices := len(local.test[0].Row.Machine.Devices)
		alike := slices.DeleteFunc(slices.Clone(f.train), func(e fit.Example) bool { return e.Row.Partial || len(e.Row.Machine.Devices) != devices })
		if local.train = slices.DeleteFunc(slices.Clone(alike), func(e fit.Example) bool { return e.Row.Machine.ID() != id }); len(local.train) == 0 {
			local.train = alike
		}
		if len(local.train) > 0 {
			if err := local.learnLabels(opts); err != nil {
				return err
			}
		}
	}
	return nil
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

// A labelled set is training launches for the baselines that choose among a fixed list of
// splits. They see the same inputs as the model's network, those of the untrained roofline too.
type labelled struct {
	projection network.Projection
	components [][]float64
	// regrets has each launch's log time at each split of the list, less that of its best.
	regrets [][]float64
}

func label(examples []fit.Example, grid []sweepfile.Point) (set labelled, err error) {
	inputs := make([][]float64, len(examples))
	set.regrets = make([][]float64, len(examples))
	for i := range examples {
		row := examples[i].Row
		t := newTiming(row, 0, 1)
		for _, p := range grid {
			set.regrets[i] = append(set.regrets[i], math.Log(t.of(pointFor(row, p.Split))/t.of(t.best)))
		}
		inputs[i] = nominalInputs(&examples[i])
	}
	set.projection, set.components, err = fit.Project(inputs, nearlyAll)
	return set, err
}

func nominalInputs(e *fit.Example) []float64 {
	prior := model.NominalPrior()
	return prior.Inputs(&e.Features, e.Devices())
}

// place returns a launch's principal components.
func (s *labelled) place(l *launch) []float64 {
	return s.projection.Apply(nominalInputs(l.Example))
}

// leastRegret returns the split that loses least on some of the launches together.
func (s *labelled) leastRegret(launches []int) int {
	lost := make([]float64, len(s.regrets[0]))
	for _, i := range launches {
		floats.Add(lost, s.regrets[i])
	}
	return floats.MinIdx(lost)
}

// classifiers returns a network for each classifierNoise, or none if the splits do not suit one.
func (s *labelled) classifiers(opts fit.Options) ([]network.Network, error) {
	classes := len(s.regrets[0])
	if classes < 2 || classes > maxClasses {
		return nil, nil
	}
	labels := make([]int, len(s.regrets))
	for i, regrets := range s.regrets {
		labels[i] = floats.MinIdx(regrets)
	}
	var networks []network.Network
	for _, noise := range classifierNoise {
		n, err := fit.Classifier(s.components, labels, classes, noise, opts)
		if err != nil {
			return nil, err
		}
		networks = append(networks, n)
	}
	return networks, nil
}

// learnLabels runs the baselines that learn from a labelled set.
func (f *fold) learnLabels(opts fit.Options) error {
	grid := f.train[0].Row.Points
	all, err := label(f.train, grid)
	if err != nil {
		return err
	}
	written := all
	if examples := withoutSynthetic(f.train); len(examples) > 0 {
		if written, err = label(examples, grid); err != nil {
			return err
		}
	}
	networks, err := all.classifiers(opts)
	if err != nil {
		return err
	}
	every := make([]int, len(written.regrets))
	for i := range every {
		every[i] = i
	}
	fixed := written.leastRegret(every)
	for _, l := range f.test {
		note := func(name method, split int) { l.note(name, pointFor(l.Row, grid[split].Split)) }
		for _, set := range []*labelled{&all, &written} {
			nearest := byDistance(set.components, set.place(l))
			for _, k := range neighbourCounts {
				note(neighbours, set.leastRegret(nearest[:min(k, len(nearest))]))
			}
		}
		note(bestFixed, fixed)
		for _, n := range networks {
			note(classifier, floats.MaxIdx(n.Apply(all.place(l))))
		}
	}
	return nil
}

func withoutSynthetic(examples []fit.Example) []fit.Example {
	return slices.DeleteFunc(slices.Clone(examples), func(e fit.Example) bool { return e.Row.Synthetic })
}

// byDistance returns the indices of the points, the nearest to x first.
func byDistance(points [][]float64, x []float64) []int {
	distances, order := make([]float64, len(points)), make([]int, len(points))
	for i, p := range points {
		distances[i] = floats.Distance(p, x, 2)
	}
	floats.ArgsortStable(distances, order)
	return order
}
