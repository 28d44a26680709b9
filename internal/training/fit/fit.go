// Package fit trains a model from sweeps.
//
// It fits the prior's constants to the measured times, takes the principal
// components of the network's inputs, and trains networks to correct the prior
// where that loses time. It chooses its settings by cross-validation on the examples
// that it is given, so that a fold of an evaluation tunes for itself. The same
// examples and options give the same model.
package fit

import (
	"errors"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/hpart/hpart/internal/network"
	"github.com/hpart/hpart/model"
)

// Options says how to train. The zero value is what `hpart train` uses.
type Options struct {
	Seed uint64
	// NoPCA gives the networks the scaled inputs themselves.
	NoPCA bool
	// Linear makes the head one affine map of the components, in place of the networks.
	Linear bool
	// Steps is the number of batches that each network sees, or 0 for the usual number.
	Steps int
}

// The shape of the networks and of their training. Settings has the rest.
const (
	members     = 4 // networks whose outputs are averaged
	usualSteps  = 400
	firstRate   = 0.01
	weightDecay = 0.1
	temperature = 0.06 // the difference in predicted log time that makes a choice e times likelier
)

var hiddenWidths = []int{24, 24}

// Train tunes the settings on the examples, and returns the parameters of a model
// fitted to them.
func Train(examples []Example, opts Options) (model.Parameters, error) {
	settings, err := Tune(examples, opts)
	if err != nil {
		return model.Parameters{}, err
	}
	return TrainWith(examples, settings, opts)
}

// TrainWith is Train with given settings.
func TrainWith(examples []Example, settings Settings, opts Options) (model.Parameters, error) {
	if len(examples) == 0 {
		return model.Parameters{}, errors.New("there are no launches to train on")
	}
	prior := newPriorFit(newSamples(examples)).fit(settings)
	head, err := TrainHead(examples, &prior, settings, opts)
	if err != nil {
		return model.Parameters{}, err
	}
	tactician, err := trainTactician(examples, &prior, opts)
	if err != nil {
		return model.Parameters{}, err
	}
	return settings.Finish(model.Parameters{Origin: origin(examples, opts.Seed), Prior: prior, Head: head, Tactician: tactician}), nil
}

// TrainHead returns a head that corrects a prior. Settings.Finish has yet to be applied to it.
func TrainHead(examples []Example, prior *model.Prior, settings Settings, opts Options) (*network.Head, error) {
	networks := members
	if opts.Linear { // a mean of affine maps is just another
		networks = 1
	}
	return trainHead(newSamples(examples), prior, settings, opts, networks)
}

func trainHead(samples []sample, prior *model.Prior, settings Settings, opts Options, networks int) (*network.Head, error) {
	inputs := make([][]float64, len(samples))
	estimates := make([]model.Forecast, len(samples))
	for i, s := range samples {
		inputs[i] = prior.Inputs(&s.Features, s.devices)
		prior.Predict(&estimates[i], &s.Features, s.devices)
	}
	if opts.NoPCA {
		settings.Variance = 0
	}
	projection, components, err := projectWeighted(inputs, settings.Variance, settings.inputWeight)
	if err != nil {
		return nil, err
	}
	hidden := hiddenWidths
	if opts.Linear {
		hidden = nil
	}
	return trainEnsemble(projection, networks, opts, func() task {
		loss := timeLoss{samples: samples, estimates: estimates, settings: settings}
		return task{inputs: components, hidden: hidden, outputs: model.NumFactors, gradient: loss.gradient, noise: settings.Noise}
	})
}

// trainEnsemble trains some networks side by side, each on a task of its own and from its own seed.
func trainEnsemble(projection network.Projection, networks int, opts Options, newTask func() task) (*network.Head, error) {
	head := &network.Head{Projection: projection, Networks: make([]network.Network, networks)}
	var group errgroup.Group
	for i := range networks {
		t := newTask()
		t.steps = opts.Steps
		t.seed = [2]uint64{opts.Seed, uint64(i)}
		group.Go(func() (err error) {
			head.Networks[i], err = trainNetwork(t)
			return err
		})
	}
	return head, group.Wait()
}

func newSamples(examples []Example) []sample {
	samples := make([]sample, len(examples))
	for i := range examples {
		samples[i] = newSample(&examples[i])
	}
	return samples
}

func origin(examples []Example, seed uint64) model.Origin {
	o := model.Origin{Launches: len(examples), Seed: seed}
	programs := map[string]bool{}
	for _, e := range examples {
		programs[e.Row.Program] = true
		if id := e.Row.Machine.ID(); !slices.Contains(o.Machines, id) {
			o.Machines = append(o.Machines, id)
		}
	}
	o.Programs = len(programs)
	return o
}

// Classifier trains a network whose largest output is an input's label, by
// cross-entropy, on inputs with the given noise. It is the classic way to choose a
// split, kept as a baseline.
func Classifier(inputs [][]float64, labels []int, classes int, noise float64, opts Options) (network.Network, error) {
	return trainNetwork(task{
		inputs: inputs, hidden: hiddenWidths, outputs: classes, steps: opts.Steps, noise: noise, seed: [2]uint64{opts.Seed},
		gradient: func(i int, outputs, gradient []float64) {
			copy(gradient, outputs)
			softmax(gradient)
			gradient[labels[i]]--
		},
	})
}

// softmax replaces scores by probabilities.
func softmax(x []float64) {
	top, sum := slices.Max(x), 0.0
	for i := range x {
		x[i] = math.Exp(x[i] - top)
		sum += x[i]
	}
	for i := range x {
		x[i] /= sum
	}
}
