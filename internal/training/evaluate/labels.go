package evaluate

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hpart/hpart/internal/network"
	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/fit"
	"github.com/hpart/hpart/model"
)

// nearlyAll is the share of the variance that the baselines' principal components keep.
const nearlyAll = 0.99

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
	if classes < 2 || classes > network.MaxWidth {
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
		written, err = label(examples, grid)
		if err != nil {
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

// byDistance returns the indices of the points, the nearest to x first.
func byDistance(points [][]float64, x []float64) []int {
	distances := make([]float64, len(points))
	order := make([]int, len(points))
	for i, p := range points {
		distances[i] = floats.Distance(p, x, 2)
	}
	floats.ArgsortStable(distances, order)
	return order
}
