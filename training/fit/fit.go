// Package fit trains a model from sweeps.
//
// It fits the prior's constants to the measured times, takes the principal
// components of the network's inputs, and trains networks to correct the prior
// where that loses time. The same examples and options give the same model.
package fit

import (
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/hpart/hpart/model"
)

// Options says how to train. The zero value is what `hpart train` uses.
type Options struct {
	Seed uint64
	// NoPCA gives the networks the scaled inputs themselves.
	NoPCA bool
	// Steps is the number of batches that each network sees, or 0 for the usual number.
	Steps int
}

// The settings of training. With a few dozen programs to learn from, a network
// that is held less firmly to the prior does worse on programs that it has not seen.
const (
	syntheticWeight = 0.25 // of a generated kernel's launch, beside a real program's
	stiffness       = 1.0  // the pull of the prior's constants towards their nominal values
	keptVariance    = 0.99 // of the inputs, by the principal components

	members     = 4  // networks whose outputs are averaged
	hiddenWidth = 24 // of each of two layers
	usualSteps  = 600
	firstRate   = 0.01
	weightDecay = 0.1
	inputNoise  = 0.8 // in standard deviations of a scaled input

	temperature   = 0.06 // the difference in predicted log time that makes a choice e times likelier
	outputPenalty = 0.2  // the pull towards no correction
)

// Train returns the parameters of a model fitted to the examples.
func Train(examples []Example, opts Options) (model.Parameters, error) {
	if len(examples) == 0 {
		return model.Parameters{}, errors.New("there are no launches to train on")
	}
	samples := newSamples(examples)
	p := model.Parameters{Origin: origin(examples, opts.Seed), Prior: fitPrior(samples)}

	inputs := make([][]float64, len(samples))
	estimates := make([]model.Estimate, len(samples))
	for i, s := range samples {
		in := p.Prior.Inputs(&s.Features)
		inputs[i] = in[:]
		p.Prior.Estimate(&estimates[i], &s.Features, s.devices)
	}
	projection, components, err := Project(inputs, !opts.NoPCA)
	if err != nil {
		return p, err
	}

	p.Head = &model.Head{Projection: projection, Networks: make([]model.Network, members)}
	errs := make([]error, members)
	var group sync.WaitGroup
	for i := range members {
		group.Go(func() {
			loss := timeLoss{samples: samples, estimates: estimates}
			p.Head.Networks[i], errs[i] = trainNetwork(task{
				inputs: components, outputs: model.Outputs, gradient: loss.gradient,
				steps: opts.Steps, noise: inputNoise, seed: [2]uint64{opts.Seed, uint64(i)},
			})
		})
	}
	group.Wait()
	return p, errors.Join(errs...)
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
func Classifier(inputs [][]float64, labels []int, classes int, noise float64, opts Options) (model.Network, error) {
	return trainNetwork(task{
		inputs: inputs, outputs: classes, steps: opts.Steps, noise: noise, seed: [2]uint64{opts.Seed},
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
